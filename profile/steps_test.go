package profile_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/outlierprobe/outlierprobe/internal/testkit/testenv"
	"github.com/outlierprobe/outlierprobe/outlier"
	"github.com/outlierprobe/outlierprobe/profile"
)

func init() { testenv.SeedProperties() }

// stepped returns a job whose ranks end each step together.
func stepped(ranks, steps int, work func(step, rank int) float64) *profile.Profile {
	tally, totals := profile.NewStepTally(ranks, 0), make([]float64, ranks)
	for step := range steps {
		seconds := make([]float64, ranks)
		for rank := range seconds {
			seconds[rank] = work(step, rank)
			totals[rank] += seconds[rank]
		}
		tally.AddStep(seconds)
	}
	p := timed(0, totals...)
	p.Steps = tally.Steps()
	p.Elapsed = p.Steps.Length
	return p
}

func slowIf(slow bool, seconds, otherwise float64) float64 {
	if slow {
		return seconds
	}
	return otherwise
}

func rotating(slow float64) *profile.Profile {
	return stepped(4, 40, func(step, rank int) float64 { return slowIf(step%4 == rank, slow, 0.003) })
}

// rotatingBetweenCalls returns four steps, each of which is followed by a call as long as itself.
func rotatingBetweenCalls() *profile.Profile {
	tally := profile.NewStepTally(4, 8)
	for slow := range 4 {
		start := 2 * float64(slow)
		tally.Blame(slow, start, start+1, 3*0.9)
		for rank := range 4 {
			tally.Spend(rank, start, start+slowIf(rank == slow, 1, 0.1), false)
		}
	}
	p := timed(8, 1.3, 1.3, 1.3, 1.3)
	p.Steps = tally.Steps()
	return p
}

// betweenSlowCalls returns a second in which rank 0 works, and rank 1 a share of each quarter. Calls take as long around it.
func betweenSlowCalls(share float64) *profile.Profile {
	tally := profile.NewStepTally(2, 2)
	for start := 0.5; start < 1.5; start += 0.25 {
		tally.Blame(0, start, start+0.25, 0.25*(1-share))
		tally.Spend(0, start, start+0.25, false)
		tally.Spend(1, start, start+0.25*share, false)
	}
	p := timed(2, 1, share)
	p.Steps = tally.Steps()
	return p
}

func culpritRanks(a *profile.Analysis) (ranks []int) {
	for _, c := range a.Culprits {
		ranks = append(ranks, c.Rank)
	}
	slices.Sort(ranks)
	return ranks
}

func TestPatterns(t *testing.T) {
	for name, c := range map[string]struct {
		p        *profile.Profile
		pattern  profile.Pattern
		share    float64
		culprits []int
	}{
		"rotating": {rotating(0.03), profile.Moving, 0.675, []int{0, 1, 2, 3}},
		"steady":   {stepped(4, 40, func(_, rank int) float64 { return slowIf(rank == 2, 0.02, 0.01) }), profile.Steady, 0.375, []int{2}},
		"mild":     {stepped(4, 40, func(_, rank int) float64 { return slowIf(rank == 2, 0.0118, 0.01) }), profile.Steady, 0.114, []int{2}},
		"set-up":   {stepped(2, 101, func(step, rank int) float64 { return slowIf(step+rank == 0, 0.61, 0.01) }), profile.Episode, 0.186, []int{0}},
		"checkpoints": {
			stepped(4, 300, func(step, rank int) float64 { return slowIf(step%100 == 50 && rank == 3, 0.41, 0.01) }), profile.Episode, 0.214, []int{3},
		},
		"six long steps": {
			stepped(2, 600, func(step, rank int) float64 { return slowIf(step%100 == 50 && rank == 0, 1.01, 0.01) }), profile.Steady, 0.25, []int{0},
		},
		"set-up, then another rank": {
			stepped(2, 61, func(step, rank int) float64 {
				return slowIf(step+rank == 0, 0.61, slowIf(step > 0 && rank == 1, 0.02, 0.01))
			}),
			profile.Moving, 0.331, []int{0, 1},
		},
		"set-up and output on different ranks": {
			stepped(2, 100, func(step, rank int) float64 { return slowIf(step == 99*rank, 0.41, 0.01) }), profile.Episode, 0.222, []int{0, 1},
		},
		"rotating, with long calls between the steps": {rotatingBetweenCalls(), profile.Moving, 0.338, []int{0, 1, 2, 3}},
		"steady, between slow calls":                  {betweenSlowCalls(0.25), profile.Steady, 0.1875, []int{0}},
		"one rank alone, between slow calls":          {betweenSlowCalls(0), profile.Episode, 0.25, []int{0}},
		"even":                                        {stepped(4, 40, func(step, rank int) float64 { return slowIf(step%4 == rank, 0.0104, 0.01) }), "", 0.029, nil},
	} {
		a := analyze(t, c.p)
		assert.Equal(t, c.pattern, a.Pattern, name)
		assert.Equal(t, c.pattern != "", a.Imbalanced, name)
		assert.InDelta(t, c.share, a.Timing.Gain/c.p.Elapsed, 0.001, name)
		assert.Equal(t, c.culprits, culpritRanks(a), name)
	}
}

func TestAnInterruptionIsNoEpisode(t *testing.T) {
	a := analyze(t, stepped(2, 61, func(step, rank int) float64 {
		return slowIf(step+rank == 0, 0.61, slowIf(step == 40 && rank == 1, 0.035, 0.01))
	}))
	require.Len(t, a.Episodes, 1)
	assert.InDelta(t, 0.61, a.Episodes[0].End, 0.05)
}

func TestAGainOfATenthIsImbalanced(t *testing.T) {
	assert.True(t, analyze(t, rotating(0.00347)).Imbalanced)
	assert.False(t, analyze(t, rotating(0.00345)).Imbalanced)
	for threshold, want := range map[float64]bool{3: true, 3.1: false} {
		a, err := profile.Analyze(rotating(0.03), profile.Options{Rule: outlier.Rule{Threshold: threshold}})
		require.NoError(t, err)
		assert.Equal(t, want, a.Imbalanced, "in each step the slowest takes 3.08 times the mean")
	}
}

func TestGainAgreesWithEvenWork(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ranks := rapid.IntRange(1, 9).Draw(t, "ranks")
		work := rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom([]float64{0, 0.1, 0.11, 1, 30}), ranks, ranks), 1, 100).Draw(t, "work")
		want := 0.0
		for _, step := range work {
			for _, seconds := range step {
				want += (slices.Max(step) - seconds) / float64(ranks)
			}
		}
		a, err := profile.Analyze(stepped(ranks, len(work), func(step, rank int) float64 { return work[step][rank] }), profile.Options{})
		require.NoError(t, err)
		assert.InDelta(t, want, a.Timing.Gain, 1e-9)
		var byCulprit, byStretch float64
		for _, c := range a.Culprits {
			byCulprit += c.Seconds
		}
		for _, s := range a.Timeline {
			byStretch += s.Lost
		}
		assert.InDelta(t, want, byStretch, 1e-9)
		assert.InDelta(t, slowIf(a.Imbalanced, want, 0), byCulprit, 1e-9)
	})
}

func TestTotalsHaveCulpritsToo(t *testing.T) {
	assert.Equal(t, []profile.Culprit{{Rank: 2, Seconds: 3}}, analyze(t, timed(10, 4, 4, 8, 4)).Culprits)
	assert.Equal(t, []int{0, 1, 3}, culpritRanks(analyze(t, timed(1, 1, 1, 0, 1))))
}

func TestPhasesCountAsSteps(t *testing.T) {
	withPhases := func(elapsed float64, phases ...[]float64) *profile.Analysis {
		p := timed(elapsed, 4, 4)
		for _, work := range phases {
			p.Phases = append(p.Phases, profile.Phase{Metrics: []profile.Metric{profile.Compute.Of(work...)}})
		}
		return analyze(t, p)
	}
	a := withPhases(6, []float64{3, 1}, []float64{1, 3})
	assert.Equal(t, profile.Moving, a.Pattern)
	assert.Equal(t, []profile.Culprit{{Rank: 0, Seconds: 1}, {Rank: 1, Seconds: 1}}, a.Culprits)
	assert.False(t, withPhases(4.1, []float64{3, 1}, []float64{1, 3}).Imbalanced, "nobody waited")
	assert.False(t, withPhases(6, []float64{4, 4}, []float64{3, 1}).Imbalanced, "one lies inside the other")
}

func TestGroups(t *testing.T) {
	grouped := func(o profile.Options, groups string, work ...float64) *profile.Analysis {
		p := timed(10, work...)
		for _, name := range groups {
			p.Records = append(p.Records, profile.Record{Group: string(name)})
		}
		a, err := profile.Analyze(p, o)
		require.NoError(t, err)
		return a
	}
	var o profile.Options
	master := grouped(o, "mwww", 0.89, 9, 9, 9)
	assert.False(t, master.Imbalanced)
	assert.Equal(t, []bool{false, true}, []bool{master.Groups[0].Serves, master.Groups[1].Serves})
	assert.True(t, grouped(o, "mwww", 0.91, 9, 9, 9).BetweenGroups, "it has work of its own, and could take more")
	assert.True(t, grouped(o, "mw", 0.1, 9).Imbalanced, "half of the ranks are not a few")
	assert.Equal(t, []int{0}, grouped(o, "mwww", 9, 3, 3, 3).Decider.Outliers)

	busy := timed(10, 5, 9, 9, 9)
	busy.Records, busy.Masters = master.Profile.Records, []int{0}
	assert.False(t, analyze(t, busy).Imbalanced, "a master that hands out work need not be idle")

	within := grouped(o, "aaabbb", 6, 6, 9, 2, 2, 4)
	assert.Equal(t, []int{2}, within.Decider.Outliers, "rank 5 holds up nobody")
	assert.False(t, within.BetweenGroups)

	assert.True(t, grouped(profile.Options{Groups: map[string][]int{"all": {0, 1, 2, 3}}}, "mwww", 0, 9, 9, 9).Imbalanced)
	assert.False(t, grouped(profile.Options{Groups: map[string][]int{"io": {3}}}, "", 9, 9, 9, 0).Imbalanced)
	_, err := profile.Analyze(timed(1, 1, 1), profile.Options{Groups: map[string][]int{"a": {0}, "b": {0}}})
	assert.EqualError(t, err, `rank 0 is in the groups "a" and "b"`)
}

func TestRanksCanBeLeftOut(t *testing.T) {
	for _, odd := range []float64{0, 0.05} {
		p := stepped(4, 40, func(_, rank int) float64 { return slowIf(rank == 0, odd, 0.01) })
		require.True(t, analyze(t, p).Imbalanced)
		a, err := profile.Analyze(p, profile.Options{Ignore: []int{0}})
		require.NoError(t, err)
		assert.Equal(t, profile.Balanced, a.Status())
		assert.InDelta(t, 0, a.Timing.Gain, 1e-9)
	}
	_, err := profile.Analyze(timed(1, 1, 1), profile.Options{Ignore: []int{2}})
	require.EqualError(t, err, "there is no rank 2 in a job of 2")
	_, err = profile.Analyze(timed(1, 1, 1), profile.Options{Ignore: []int{0, 1}})
	assert.ErrorContains(t, err, "left out")
}

func TestTheWorstJobSetsTheStatus(t *testing.T) {
	long, uneven, aborted := timed(100, 99, 99), timed(1, 0.1, 1), timed(1, 1, 1)
	long.Job, uneven.Job, aborted.Job, aborted.Interrupted = 3, 1, 2, "rank 0 called MPI_Abort"
	long.OtherJobs = []*profile.Profile{aborted}
	assert.Equal(t, profile.Incomplete, analyze(t, long).Status())

	long.OtherJobs = []*profile.Profile{aborted, uneven}
	var saved bytes.Buffer
	require.NoError(t, analyze(t, long).WriteJSON(&saved))
	again, err := profile.Read(&saved)
	require.NoError(t, err)
	a := analyze(t, again)
	assert.True(t, a.Imbalanced && !a.Complete)
	assert.Equal(t, 1, a.Profile.Job)
	var statuses []profile.Status
	for _, job := range a.Jobs {
		statuses = append(statuses, job.Status())
	}
	assert.Equal(t, []profile.Status{profile.Imbalanced, profile.Incomplete, profile.Balanced}, statuses)
}

func TestStalls(t *testing.T) {
	stall := func(seconds float64, waitsFor ...[]int) *profile.Stall {
		p := timed(100, make([]float64, len(waitsFor))...)
		for rank, peers := range waitsFor {
			p.LastCalls = append(p.LastCalls, profile.LastCall{Rank: rank, Seconds: seconds, WaitsFor: peers})
		}
		return analyze(t, p).Stall
	}
	assert.Equal(t, &profile.Stall{Ranks: []int{2}}, stall(1, []int{1}, []int{2}, nil, []int{0}))
	assert.Equal(t, &profile.Stall{Ranks: []int{1, 2}, Cycle: true}, stall(1, []int{1}, []int{2}, []int{1}))
	assert.Nil(t, stall(0.9, []int{1}, []int{0}))
}

func TestWorkOutsideTheRunIsNamed(t *testing.T) {
	p := timed(1, 1, 1, 1)
	p.BeforeInit, p.AfterFinalize = []float64{0.1, 0.1, 0.34}, []float64{0, 1, 0}
	assert.Equal(t, []profile.Margin{{Rank: 1, After: true, Seconds: 1}}, analyze(t, p).Margins)
}

func TestUnattributedTimeIsNeverBalanced(t *testing.T) {
	unattributed := func(seconds float64) *profile.Profile {
		p, none := timed(10, 7, 7), make([]float64, 2)
		p.Steps = &profile.Steps{Lost: none, Caused: none, Waiting: none, Transfer: none, Files: none, Unattributed: []float64{seconds, seconds}, Length: 10}
		return p
	}
	assert.Equal(t, profile.Balanced, analyze(t, unattributed(0.9)).Status())
	assert.Equal(t, profile.Incomplete, analyze(t, unattributed(3)).Status())

	a, err := profile.Analyze(unattributed(3), profile.Options{Rule: outlier.Rule{Threshold: 1.5}})
	require.NoError(t, err)
	assert.Equal(t, profile.Balanced, a.Status(), "even all of it would be allowed")

	for before, want := range map[float64]profile.Outcome{10: profile.Unchanged, 12: profile.Improved} {
		c, err := profile.Compare(timed(before, 2, 9), unattributed(3), profile.Options{})
		require.NoError(t, err)
		assert.Equal(t, want, c.Outcome, "only the time can tell")
	}
}

func TestRanksTakeTurnsOnlyIfTheTotalsDoNotExplainIt(t *testing.T) {
	for second, want := range map[float64]bool{0.05: false, 1: true} {
		p := stepped(2, 20, func(step, rank int) float64 { return slowIf(step%2 == rank, slowIf(rank == 0, 1, second), 0) })
		p.Steps.InTurn = true
		a := analyze(t, p)
		assert.Equal(t, want, a.InTurn)
		assert.Equal(t, want, a.Timing.AtMost)
	}
}

func TestTimeThatIsNoComputingCanBeAvoided(t *testing.T) {
	for cause, want := range map[profile.Cause]float64{profile.CauseCompute: 0, profile.CauseIO: 2} {
		p := stepped(2, 20, func(_, rank int) float64 { return slowIf(rank == 0, 0.15, 0.05) })
		p.Explanations = []profile.Explanation{{Rank: 0, Seconds: 1, Causes: map[profile.Cause]float64{cause: 1}}}
		timing := analyze(t, p).Timing
		assert.InDelta(t, 1, timing.Gain, 1e-9)
		assert.InDelta(t, want, timing.Avoidable, 1e-9, cause)
	}
}

func TestAStarvedRankIsNamedThoughNobodyWaitsForIt(t *testing.T) {
	starved := func(queued ...float64) []profile.Starved {
		p := timed(10, 10, 10, 10, 10)
		p.Usage = &profile.Usage{WaitingForCore: queued, Blocked: make([]float64, 4)}
		for _, seconds := range queued {
			p.Usage.Running = append(p.Usage.Running, 10-seconds)
		}
		return analyze(t, p).Starved
	}
	assert.Equal(t, []profile.Starved{{Rank: 2, Share: 0.5, Seconds: 1.25}}, starved(0, 0.1, 5, 0.9))
	assert.Empty(t, starved(3, 4, 5, 4), "the whole host is busy")
}

func TestAStarvedRankOfABalancedJobAlsoCostsWhatOthersLoseThroughIt(t *testing.T) {
	p := timed(10, 9.4, 10)
	p.Usage = &profile.Usage{Running: []float64{9.4, 5}, WaitingForCore: []float64{0, 5}, Blocked: []float64{0, 0}}
	p.Explanations = []profile.Explanation{{Rank: 1, Seconds: 0.3, Causes: map[profile.Cause]float64{profile.CauseCore: 0.2, profile.CauseCompute: 0.1}}}
	a := analyze(t, p)
	assert.False(t, a.Imbalanced)
	require.Len(t, a.Starved, 1)
	assert.InDelta(t, 2.5+0.2, a.Starved[0].Seconds, 1e-9)
}

func TestSchedulingMakesNoCulprits(t *testing.T) {
	p := stepped(4, 40, func(step, rank int) float64 {
		return slowIf(rank == 2 && step%10 > 0 || rank == 1 && step%10 == 0, 0.02, 0.01)
	})
	assert.Equal(t, []int{1, 2}, culpritRanks(analyze(t, p)))
	p.Steps.SharedCores = true
	assert.Equal(t, []int{2}, culpritRanks(analyze(t, p)))
}

func TestTotalsOfRanksThatContendForCoresMustDifferMore(t *testing.T) {
	status := func(slow, running float64) profile.Status {
		p := stepped(4, 40, func(_, rank int) float64 { return slowIf(rank == 2, slow, 1) })
		each := func(seconds float64) []float64 { return slices.Repeat([]float64{seconds}, 4) }
		s := p.Steps
		s.SharedCores, s.Waiting, s.Transfer, s.Files, s.Unattributed = true, each(20), each(0), each(0), each(0)
		p.Usage = &profile.Usage{Running: each(running), WaitingForCore: each(0), Blocked: each(40 - running)}
		p.Elapsed *= 2.5
		return analyze(t, p).Status()
	}
	assert.Equal(t, profile.Balanced, status(1.25, 40), "6% of the run")
	assert.Equal(t, profile.Imbalanced, status(1.25, 0), "sleepers need no core")
	assert.Equal(t, profile.Imbalanced, status(1.4, 40), "8.6%")
}

func TestSmallBlameIsKeptAsOthers(t *testing.T) {
	steps := stepped(3000, 2, func(_, rank int) float64 { return slowIf(rank == 7, 3, float64(1+rank%2)) }).Steps
	var caused, delayed float64
	for _, seconds := range steps.Caused {
		caused += seconds
	}
	for _, d := range steps.Delays {
		delayed += d.Seconds
		assert.Contains(t, []int{7, profile.Others}, d.Rank)
	}
	assert.InDelta(t, 2*(1500*2+1499), caused, 1e-6)
	assert.InDelta(t, caused, delayed, 1e-6)
}

func TestWaitsOutsideMPIAreNeverBalanced(t *testing.T) {
	for mayWait, want := range map[float64]profile.Status{1: profile.Balanced, 6: profile.Incomplete} {
		p, none := timed(10, 10, 10), []float64{0, 0}
		p.Usage = &profile.Usage{Running: []float64{10 - mayWait, 10}, WaitingForCore: none, Blocked: []float64{mayWait, 0}, MayWait: []float64{mayWait, 0}}
		assert.Equal(t, want, analyze(t, p).Status(), mayWait)
	}
}
