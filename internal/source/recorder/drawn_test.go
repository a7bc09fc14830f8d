package recorder_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/outlierprobe/outlierprobe/internal/testkit/playback"
	"github.com/outlierprobe/outlierprobe/profile"
)

var (
	drawnJobs = flag.Int("jobs", 16, "how many jobs to draw")
	firstSeed = flag.Uint64("seed", 1, "of the first job that is drawn")
)

// drawJob returns a job, its machines' clocks, and a description of both.
func drawJob(seed uint64) (playback.Job, []time.Duration, string) {
	r := rand.New(rand.NewPCG(seed, 0))
	between := func(low, high float64) float64 { return low * math.Pow(high/low, r.Float64()) }
	ranks, work := int(between(2, 65)), time.Duration(between(30e3, 10e6))
	steps, stay, width := int(between(300, 3000)), int(between(1, 200)), 1+r.IntN(ranks/2)
	factor, levels := between(1.5, 6), 1+3*r.IntN(2)
	patterns := []struct {
		name   string
		isSlow func(step, rank int) bool
	}{
		{"even", func(int, int) bool { return false }},
		{"even", func(int, int) bool { return false }},
		{"steady", func(_, rank int) bool { return rank < width }},
		{"rotating", func(step, rank int) bool { return (rank+step/stay*width)%ranks < width }},
		{"random", func(step, rank int) bool { return playback.Noise(-1-step/stay, rank/width) > 0.6 }},
	}
	pattern, even := patterns[r.IntN(len(patterns))], jittered(work, 0.03, 0)
	transfer, jitter := time.Duration(float64(work)*between(0.01, 2)), between(0.05, 0.9)
	job := playback.Job{Ranks: ranks, Steps: steps, Via: []playback.Call{playback.Allreduce, playback.Halo}[r.IntN(2)], Transfer: jittered(transfer, jitter, 1)}
	job.Work = func(step, rank int) time.Duration {
		if pattern.isSlow(step, rank) {
			return time.Duration(factor * float64(even(step, rank)>>(step%levels)))
		}
		return even(step, rank) >> (step % levels)
	}
	clocks, offset := make([]time.Duration, 1+r.IntN(2)*r.IntN(min(ranks, 8))), between(10e3, 100e6)
	for i := range clocks {
		clocks[i] = time.Duration(offset * r.Float64())
	}
	return job, clocks, fmt.Sprintf("seed %d: %d ranks, call %d, %s (%d wide, for %d steps, %.1fx), work %v in %d levels, transfer %v ± %.2f, %d machines within %v",
		seed, ranks, job.Via, pattern.name, width, stay, factor, work, levels, transfer, jitter, len(clocks), time.Duration(offset))
}

// The slow rank of a ring moves on now and then, and the steps differ so much that ranks seldom wait for a heavier one.
func (p played) testLagBehindSlowRanks(t *testing.T) {
	for _, seed := range []uint64{970, 1589, 2677, 3409, 3754, 3779, 8501, 10917} {
		job, clocks, name := drawJob(seed)
		assert.Greater(t, job.Gain(), 0.1, name)
		assert.NotEqual(t, profile.Balanced, p.onMachines(t, job, clocks...).Status(), name)
	}
}

// The steps of a ring are uneven, but its transfers vary so much that even work would save next to nothing.
func (p played) testLagFromTransfers(t *testing.T) {
	for _, seed := range []uint64{1432, 6160, 6624} {
		job, clocks, name := drawJob(seed)
		assert.Less(t, job.Gain(), 0.06, name)
		assert.NotEqual(t, profile.Imbalanced, p.onMachines(t, job, clocks...).Status(), name)
	}
}

// Steps differ in length, and the slow rank changes often. Its earlier bursts are no part of the step in which it first waits.
func (p played) testStepsOfManyLengths(t *testing.T) {
	for _, seed := range []uint64{332, 429, 1848, 2578} {
		job, clocks, name := drawJob(seed)
		assert.InDelta(t, job.Gain(), gainShare(p.onMachines(t, job, clocks...)), 0.03, name)
	}
}

// hasHeavyRank says whether some rank has more to do than another over the whole run.
func hasHeavyRank(job playback.Job) bool {
	totals := make([]float64, job.Ranks)
	for i := range job.Steps * job.Ranks {
		totals[i%job.Ranks] += job.Work(i/job.Ranks, i%job.Ranks).Seconds()
	}
	return slices.Max(totals) > 1.2*slices.Min(totals)
}

// A job's twin with even work is the reference. Around the threshold of a tenth, either verdict is right.
func (p played) testDrawnJobs(t *testing.T) {
	counts := map[string]int{}
	for seed := *firstSeed; seed < *firstSeed+uint64(*drawnJobs); seed++ {
		job, clocks, name := drawJob(seed)
		a, gain := p.onMachines(t, job, clocks...), job.Gain()
		kind := "near the threshold"
		switch {
		case gain < 0.03 && hasHeavyRank(job):
			kind = "a heavy rank that transfers hide"
			assert.True(t, !a.Imbalanced || a.Timing.AtMost, "%s: %.2f of %.2f is not given as a bound", name, gainShare(a), gain)
		case gain < 0.03:
			kind = "even"
			assert.NotEqual(t, profile.Imbalanced, a.Status(), "%s: %.2f of %.2f", name, gainShare(a), gain)
		case gain > 0.15 && gain*a.Profile.Elapsed > 0.02:
			kind = "uneven"
			assert.NotEqual(t, profile.Balanced, a.Status(), "%s: %.2f of %.2f", name, gainShare(a), gain)
		}
		if len(clocks) > 1 {
			kind += []string{", on several machines", ", on several machines without collectives"}[job.Via]
		}
		counts[fmt.Sprintf("%s: %s", kind, a.Status())]++
	}
	t.Log(counts)
}
