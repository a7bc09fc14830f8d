package report

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/outlierprobe/outlierprobe/profile"
)

func TestPageHasEveryPart(t *testing.T) {
	page := render(t, HTML, skewed(), profile.Options{})
	for _, want := range []string{
		"rank 2 (node0) computes 4.6x", "Load by rank: compute", "median 0.56 s", "threshold 0.67 s (1.2x)",
		"Compute against waiting", "rank 2 to rank 3: 44.9 MB in 1940 messages", "16 KiB to under 32 KiB: 7000", "Top calls",
	} {
		assert.Contains(t, page, want)
	}
	assert.NotRegexp(t, `(?i)https?:|src=|href=|url\(|ZgotmplZ`, page)
}

func TestBinningHidesNoOutlier(t *testing.T) {
	page := render(t, HTML, large(100_000), profile.Options{})
	assert.Less(t, len(page), 2_000_000)
	assert.Regexp(t, `class="outlier"/>\n(<rect[^\n]*\n){2}[^\n]*data-link="rank=777"><title>ranks \d+-\d+: from \S+ s \(rank \d+\) to 29.00 s \(rank 777\)`, page)
	assert.Contains(t, page, "from 0.00 s (rank 900)")
	assert.Contains(t, page, "<title>rank 777 (node24): 29.00 s of compute")
	assert.Regexp(t, `opacity="1" data-link="rank=4321"><title>rank 4321 to rank \d+: 5.0 GB`, page)
	assert.Regexp(t, `; ranks 0-\d+: 1 without a value`, page)
}

func TestChartsStayInsideTheirFrame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		load := rapid.OneOf(rapid.Float64Range(0, 10), rapid.Float64Min(0), rapid.Just(0.0), rapid.Just(math.NaN()))
		p := of(profile.Compute, append(rapid.SliceOfN(load, 0, 300).Draw(t, "loads"), rapid.Float64Min(0).Draw(t, "last"))...)
		p.Metrics = append(p.Metrics, profile.MPI.Of(p.Metrics[0].Values...))
		v, err := profile.Analyze(p, profile.Options{})
		require.NoError(t, err)
		for _, c := range newSubject(v).charts() {
			for _, b := range c.Boxes {
				require.True(t, b.X >= 0 && b.Y >= 0 && b.Height >= 0 && b.X+b.Width <= 1+1e-9 && b.Y+b.Height <= c.Height, "%s: %+v", c.Title, b)
			}
			for _, l := range c.Labels {
				require.True(t, l.X >= 0 && l.Y >= 0 && l.X <= 1+1e-9 && l.Y <= c.Height, "%s: %+v", c.Title, l)
			}
		}
	})
}

func TestHeatMapRowsAreSenders(t *testing.T) {
	p := skewed()
	p.Traffic = []profile.Flow{{From: 0, To: 3, Bytes: 1, Messages: 1}}
	a, err := profile.Analyze(p, profile.Options{})
	require.NoError(t, err)
	c := newSubject(a).trafficChart()
	cell := c.Boxes[1]
	assert.Equal(t, "rank 0 to rank 3: 1 B in 1 message", cell.Tip)
	assert.InDeltaSlice(t, []float64{c.Top, 1}, []float64{cell.Y, cell.X + cell.Width}, 1e-9)
}

func TestCallsNameTheRankThatSpentLongest(t *testing.T) {
	assert.Regexp(t, `MPI_Send</td><td[^>]*>2.88 s<.*<td[^>]*>rank 3 \(node0\)</td><td[^>]*>2.32 s<`, render(t, HTML, skewed(), profile.Options{}))
}

// noisy is a stencil whose every figure is random, and so cannot be compressed.
func noisy(ranks int) *profile.Profile {
	random, p := rand.New(rand.NewPCG(1, 2)), drifting(ranks, 777, ranks/2)
	sent, inMPI := make([]float64, ranks), make([]float64, ranks)
	for rank := range ranks {
		p.Metrics[0].Values[rank] *= 1 + random.Float64()/10
		sent[rank], inMPI[rank] = float64(random.Int64N(1e10)), 1+random.Float64()
		p.Records = append(p.Records, profile.Record{Host: fmt.Sprintf("ip-10-0-%d-%d.us-east-2.compute.internal", rank/64/256, rank/64%256)})
		for _, step := range []int{1, 50, 2500} {
			p.Traffic = append(p.Traffic, profile.Flow{From: rank, To: (rank + step) % ranks, Bytes: random.Int64N(1e9), Messages: random.Int64N(1e4)})
			p.Calls = append(p.Calls, profile.Call{Rank: rank, Name: fmt.Sprint("MPI_Call", step), Seconds: random.Float64(), Count: 64})
		}
	}
	sent[ranks-1], p.Traffic[0].Bytes = 12_345_678_901, 9_876_543_210
	p.Metrics = append(p.Metrics, profile.MPI.Of(inMPI...), profile.BytesSent.Of(sent...))
	p.Explanations = []profile.Explanation{{
		Rank: 777, Seconds: 1, Causes: map[profile.Cause]float64{profile.CauseCompute: 1},
		Functions: []profile.Function{{Name: "relax_grid", File: "solver.c", Line: 40, Seconds: 1}},
	}}
	return p
}

func axisLabels(page string) (labels []string) {
	for _, match := range regexp.MustCompile(`dx="-8"[^>]*>([^<]*)<`).FindAllStringSubmatch(page, -1) {
		labels = append(labels, match[1])
	}
	return labels
}

func TestAnAxisHasOneUnit(t *testing.T) {
	for want, p := range map[string]*profile.Profile{
		"0,50 ms,100 ms,150 ms": of(profile.Compute, 0.05, 0.16),
		"0,10 h,20 h,30 h":      of(profile.Compute, 1000, 130_000),
		"0,5G,10G,15G,20G":      of(profile.BareSize, 1e9, 2.1e10),
		"0,1 B,2 B,3 B":         of(profile.BytesSent, 1, 3),
	} {
		assert.Equal(t, want, strings.Join(axisLabels(render(t, HTML, p, profile.Options{})), ","))
	}
	assert.Contains(t, text(t, of(profile.Compute, 1000, 130_000)), "36.1 h")
}

func TestTheDrawnThresholdIsTheOneApplied(t *testing.T) {
	tiny := of(profile.Compute, 9, 0.05, 0.001, 0.001, 0.001)
	tiny.Elapsed = 10
	assert.Contains(t, render(t, HTML, tiny, profile.Options{}), "threshold 0.10 s (1% of the run above the median)")

	bound := of(profile.Compute, 1, 1, 3)
	bound.Elapsed = 100
	page := render(t, HTML, bound, profile.Options{})
	assert.NotContains(t, page, `<span class="key threshold">`)
	assert.Contains(t, page, "No rank is an outlier, since")
	assert.Regexp(t, `(?s)class="verdict balanced">[^§]*?<li>Communication bounds this job[^<]*</li></ul>\n</section>`, page)
}

func TestHostsKeepWhatTellsThemApart(t *testing.T) {
	for want, format := range map[string]string{
		"(ip-10-0-12-102)":           "ip-10-0-12-10%d.us-east-2.compute.internal",
		"(…orker-2-of-the-second-…)": "a-long-name-for-every-worker-%d-of-the-second-partition",
		"(…e.rack2.machine-room.e…)": "node.rack%d.machine-room.example.org",
	} {
		p := of(profile.BareSize, 1, 1, 9)
		p.Records = profile.OnHosts([]string{fmt.Sprintf(format, 0), fmt.Sprintf(format, 1), fmt.Sprintf(format, 2)})
		assert.Contains(t, text(t, p), "rank 2 "+want)
	}
}
