package report

import (
	"bytes"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outlierprobe/outlierprobe/profile"
)

// drifting has a slow rank that changes halfway.
func drifting(ranks, first, second int) *profile.Profile {
	tally, p := profile.NewStepTally(ranks, 0), of(profile.Compute, make([]float64, ranks)...)
	for step := range 64 {
		work := make([]float64, ranks)
		for rank := range work {
			work[rank] = 1.0 / 64
			if rank == []int{first, second}[step/32] {
				work[rank] *= 4
			}
			p.Metrics[0].Values[rank] += work[rank]
		}
		tally.AddStep(work)
	}
	p.Steps, p.Elapsed = tally.Steps(), 4
	return p
}

func TestTextOfAMovingImbalance(t *testing.T) {
	p := drifting(2, 0, 1)
	p.Steps.Waiting, p.Steps.Transfer, p.Steps.Files, p.Steps.Unattributed = []float64{1.2, 1.4}, []float64{0.1, 0.1}, []float64{0, 0}, []float64{0.2, 0}
	assert.Equal(t, `2 ranks, 4.00 s
IMBALANCED  the slow rank changes as the run goes on. Even work in every step would save about 1.50 s (38%).

holds up the job   costs
rank 0            0.75 s
rank 1            0.75 s

over time  ████████████████████████████████│
rank       00000000000000001111111111111111
of 1.50 s a rank in MPI, 1.30 s is waiting and 0.10 s is transfer; 0.10 s could not be attributed

rank  compute              of median
   0   2.50 s  ██████████      1.00x
   1   2.50 s  ██████████      1.00x

load balance 0.62 step by step, parallel efficiency 0.62
`, text(t, p))
	assert.Contains(t, render(t, HTML, p, profile.Options{}), "2.00 s to 2.06 s: 23.4 ms lost, most through rank 1")
	assert.Contains(t, text(t, drifting(200, 7, 123)), "\nrank       7···············123·············\n")
}

func TestALoopOfPollsIsNamedWithItsCost(t *testing.T) {
	p, none := of(profile.Compute, 5, 5), []float64{0, 0}
	p.Elapsed, p.Steps = 5, &profile.Steps{Lost: none, Caused: none, Polling: []float64{4, 0}, Length: 5}
	report := text(t, p)
	assert.Contains(t, report, "INCOMPLETE  rank 0 spends 80% of the run in a loop that polls")
	assert.Contains(t, report, "about 2.00 s (40%) is lost")

	p.Steps.Polling[0] = 0.5
	assert.Contains(t, text(t, p), "BALANCED", "the job is even in either view")

	p = of(profile.Compute, 5, 4.9, 1, 1, 1)
	p.Elapsed, p.Steps = 5, &profile.Steps{Lost: []float64{0, 0, 4, 4, 4}, Caused: []float64{0, 12, 0, 0, 0}, Polling: []float64{4, 0, 0, 0, 0}, Length: 5}
	report = text(t, p)
	assert.Contains(t, report, "IMBALANCED  the others wait for rank 1.")
	assert.Contains(t, report, "about 0.80 s (16%) more is lost")
}

func TestUnattributedTimeStandsBesideTheVerdict(t *testing.T) {
	p, none := of(profile.Compute, 1, 1), []float64{0, 0}
	p.Elapsed, p.Steps = 4, &profile.Steps{Lost: none, Caused: none, Waiting: none, Transfer: none, Files: none, Unattributed: []float64{3, 3}, Length: 4}
	report := text(t, p)
	assert.Contains(t, report, "INCOMPLETE  for 3.00 s (75%), it could not be told")
	assert.NotContains(t, report, "Communication bounds")

	lost := []float64{0.39, 0.39}
	p = of(profile.Compute, 3.5, 3.5)
	p.Elapsed, p.Steps = 4, &profile.Steps{Lost: lost, Caused: lost, Waiting: lost, Transfer: none, Files: none, Unattributed: []float64{0.015, 0.015}, Length: 4}
	report = text(t, p)
	assert.Contains(t, report, "INCOMPLETE  the job is near the limit of imbalance. Even work in every step would save about 0.39 s (10%).")
	assert.Contains(t, report, "More may be lost: for 15.0 ms (0%), it could not be told")
}

func TestAnEpisodeNearAnEdgeIsAtIt(t *testing.T) {
	for slowStep, want := range map[int]string{5: "at the start", 40: "from", 75: "at the end"} {
		tally := profile.NewStepTally(2, 0)
		for step := range 81 {
			work := []float64{0.01, 0.01}
			if step == slowStep {
				work[0] = 0.8
			}
			tally.AddStep(work)
		}
		p := of(profile.Compute, 1.6, 0.81)
		p.Steps, p.Elapsed = tally.Steps(), 1.6
		assert.Contains(t, text(t, p), "in an episode "+want)
	}
}

func TestAnEpisodeIsPutDownOnlyToItsOwnCulprits(t *testing.T) {
	for _, c := range []struct {
		setUp []float64
		want  string
	}{{[]float64{0.8, 0.01, 0.01}, "rank 0 holds"}, {[]float64{0.8, 0.01, 0.7}, "ranks 0, 2 hold"}} {
		tally := profile.NewStepTally(3, 0)
		tally.AddStep(c.setUp)
		for range 80 {
			tally.AddStep([]float64{0.01, 0.0106, 0.01})
		}
		p := of(profile.Compute, c.setUp[0]+0.8, c.setUp[1]+0.848, c.setUp[2]+0.8)
		p.Steps, p.Elapsed = tally.Steps(), 1.648
		report := text(t, p)
		assert.Contains(t, report, c.want+" up the job in an episode at the start")
		assert.Contains(t, report, "\nrank 1 ", "it stays in the table")
	}
}

func TestAStarvedRankStandsBesideTheVerdict(t *testing.T) {
	p := of(profile.Compute, 4, 4)
	p.Elapsed, p.Usage = 4, &profile.Usage{Running: []float64{4, 2}, WaitingForCore: []float64{0, 2}, Blocked: []float64{0, 0}}
	assert.Contains(t, text(t, p), "But rank 1 waits for a core for 50% of its time, which costs about 1.00 s (25%).")
}

func TestNoWorkIsMovedOffACulpritThatLacksACore(t *testing.T) {
	report := func(core float64) string {
		p := drifting(2, 0, 1)
		p.Usage = &profile.Usage{Running: []float64{2, 4}, WaitingForCore: []float64{2, 0}, Blocked: []float64{0, 0}}
		p.Explanations = []profile.Explanation{
			{Rank: 0, Seconds: 1, Causes: map[profile.Cause]float64{profile.CauseCore: core, profile.CauseCompute: 1 - core}},
			{Rank: 1, Seconds: 1, Causes: map[profile.Cause]float64{profile.CauseCompute: 1}},
		}
		return text(t, p)
	}
	assert.NotContains(t, report(0.7), "Rebalance")
	assert.Contains(t, report(0.7), "But rank 0 waits for a core for 50% of its time, which costs about 1.52 s (38%).", "half of its wait, and 70% of its share of the gain")
	assert.Contains(t, report(0.7), "IMBALANCED  rank 0 holds up the job most")
	assert.Contains(t, report(0.2), "Rebalance")
}

func FuzzSavedSteps(f *testing.F) {
	p := drifting(3, 0, 2)
	p.Steps.Delays, p.Records = p.Steps.Delays[30:34], []profile.Record{{Group: "a"}, {Group: "b"}, {Group: "b"}}
	p.LastCalls, p.OtherJobs = []profile.LastCall{{Seconds: 2, WaitsFor: []int{1}}}, []*profile.Profile{of(profile.Compute, 1)}
	f.Add([]byte(render(f, JSON, p, profile.Options{})))
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := profile.Read(bytes.NewReader(data))
		if err != nil {
			return
		}
		a, err := profile.Analyze(p, profile.Options{})
		if err != nil {
			return
		}
		for _, format := range []Format{Text, HTML, CSV} {
			require.NoError(t, Write(io.Discard, format, a))
		}
	})
}
