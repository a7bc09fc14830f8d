package recorder_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outlierprobe/outlierprobe/internal/source/recorder/counters"
	"github.com/outlierprobe/outlierprobe/internal/testkit/playback"
	"github.com/outlierprobe/outlierprobe/internal/testkit/testenv"
	"github.com/outlierprobe/outlierprobe/profile"
)

const (
	us = time.Microsecond
	ms = time.Millisecond
)

type played struct{ player *playback.Player }

// TestPlayedJobs runs the recorder under AddressSanitizer, on a driven clock.
func TestPlayedJobs(t *testing.T) {
	player, err := playback.Build(testenv.Tool(t, "gcc"), t.TempDir(), "-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-g")
	require.NoError(t, err)
	p := played{player}
	t.Run("gain", p.testGain)
	t.Run("even jobs", p.testEvenJobs)
	t.Run("one guilty rank", p.testOneGuiltyRank)
	t.Run("pools", p.testPools)
	t.Run("exact times", p.testExactTimes)
	t.Run("busy loops", p.testBusyLoops)
	t.Run("slow loops", p.testSlowLoops)
	t.Run("a quick loop on a busy host", p.testQuickLoopOnBusyHost)
	t.Run("short loops", p.testShortLoops)
	t.Run("a culprit with short bursts", p.testCulpritWithShortBursts)
	t.Run("work in a loop's last pause", p.testWorkInALoopsLastPause)
	t.Run("a loop on a busy host", p.testLoopOnBusyHost)
	t.Run("a slow rank that polls", p.testPollingCulprit)
	t.Run("sending loops", p.testSendingLoops)
	t.Run("loops that time out", p.testTimeouts)
	t.Run("loops that hear from others", p.testLoopsThatReceive)
	t.Run("loops of two paces", p.testPaces)
	t.Run("stolen time", p.testStolenTime)
	t.Run("long run", p.testLongRun)
	t.Run("clocks", p.testClocks)
	t.Run("hosts in turn", p.testHostsInTurn)
	t.Run("out of step", p.testOutOfStep)
	t.Run("drawn jobs", p.testDrawnJobs)
	t.Run("lag behind slow ranks", p.testLagBehindSlowRanks)
	t.Run("steps of many lengths", p.testStepsOfManyLengths)
	t.Run("lag from transfers", p.testLagFromTransfers)
	t.Run("unheard rank", p.testUnheardRank)
	t.Run("killed", p.testKilled)
}

func (p played) play(t *testing.T, ranks []playback.Rank) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, p.player.Play(dir, ranks))
	return dir
}

func analyzeFolder(t *testing.T, dir string) *profile.Analysis {
	t.Helper()
	run, err := counters.Read(dir)
	require.NoError(t, err)
	a, err := profile.Analyze(run, profile.Options{})
	require.NoError(t, err)
	return a
}

func (p played) analyze(t *testing.T, job playback.Job) *profile.Analysis {
	t.Helper()
	ranks, _ := job.Simulate()
	return analyzeFolder(t, p.play(t, ranks))
}

func gainShare(a *profile.Analysis) float64 { return a.Timing.Gain / a.Profile.Elapsed }

// jittered varies a time by the given share of it.
func jittered(mean time.Duration, share float64, stream int) func(step, rank int) time.Duration {
	return func(step, rank int) time.Duration {
		return time.Duration(float64(mean) * (1 + share*playback.Noise(2*step+stream, rank)))
	}
}

// planted returns a job in which the slow ranks have three times the work.
func planted(ranks, steps int, via playback.Call, step time.Duration, isSlow func(step, rank int) bool) playback.Job {
	work := jittered(step, 0.02, 0)
	return playback.Job{Ranks: ranks, Steps: steps, Via: via, Transfer: jittered(step/50, 0.5, 1), Work: func(step, rank int) time.Duration {
		if isSlow(step, rank) {
			return 3 * work(step, rank)
		}
		return work(step, rank)
	}}
}

func rotating(ranks, steps int, via playback.Call, step time.Duration) playback.Job {
	return planted(ranks, steps, via, step, func(step, rank int) bool { return step%ranks == rank })
}

func (p played) testGain(t *testing.T) {
	for name, c := range map[string]struct {
		job     playback.Job
		pattern profile.Pattern
	}{
		"short steps":       {rotating(2, 20_000, playback.Allreduce, 50*us), profile.Moving},
		"long steps":        {rotating(2, 30, playback.Halo, 100*ms), profile.Moving},
		"64 ranks":          {rotating(64, 200, playback.Allreduce, ms), profile.Moving},
		"half of them slow": {planted(16, 200, playback.Allreduce, ms, func(_, rank int) bool { return rank%2 == 0 }), profile.Steady},
		"a drifting spot":   {planted(16, 400, playback.Halo, ms, func(step, rank int) bool { return step/25 == rank }), profile.Moving},
		"a slow start":      {planted(8, 400, playback.Halo, ms, func(step, rank int) bool { return step < 100 && rank == 3 }), profile.Episode},
	} {
		a := p.analyze(t, c.job)
		assert.InDelta(t, c.job.Gain(), gainShare(a), 0.03, name)
		assert.Equal(t, c.pattern, a.Pattern, name)
		if name == "half of them slow" {
			assert.Len(t, a.Culprits, 8)
		}
	}
}

func (p played) testEvenJobs(t *testing.T) {
	for _, via := range []playback.Call{playback.Allreduce, playback.Halo} {
		for _, ranks := range []int{2, 16} {
			for _, transfer := range []time.Duration{10 * us, ms, 5 * ms} {
				a := p.analyze(t, playback.Job{Ranks: ranks, Steps: 500, Via: via, Work: jittered(ms, 0.05, 0), Transfer: jittered(transfer, 0.9, 1)})
				assert.Less(t, gainShare(a), 0.05, "%d ranks, call %d, transfers of %v", ranks, via, transfer)
				if transfer != ms {
					assert.Equal(t, transfer > ms, a.Timing.BoundByCommunication, "%d ranks, call %d, transfers of %v", ranks, via, transfer)
				}
			}
		}
	}
}

func (p played) testOneGuiltyRank(t *testing.T) {
	job := planted(8, 300, playback.Halo, ms, func(_, rank int) bool { return rank == 5 })
	a := p.analyze(t, job)
	assert.InDelta(t, job.Gain(), gainShare(a), 0.03)
	assert.Equal(t, 5, a.Culprits[0].Rank)
	assert.Greater(t, a.Culprits[0].Seconds, 0.9*a.Timing.Gain)
}

// Two pools of four ranks exchange among themselves, and meet now and then. In turn, each has twice as many steps to do.
func (p played) testPools(t *testing.T) {
	const work, transfer, steps = 200 * us, 60 * us, 50
	ranks, start := make([]playback.Rank, 8), time.Duration(0)
	for round := range 20 {
		end := start + 2*steps*(work+transfer) + work
		for rank := range ranks {
			pool, now, events := rank/4, start, &ranks[rank].Events
			for range steps << ((round + pool) % 2) {
				peers := [2]int32{int32(4*pool + (rank+1)%4), int32(4*pool + (rank+3)%4)}
				*events = append(*events, playback.Event{Enters: now + work, Leaves: now + work + transfer, Call: playback.Halo, Peers: peers})
				now += work + transfer
			}
			*events = append(*events, playback.Event{Enters: now + work, Leaves: end + transfer, Call: playback.Allreduce})
		}
		start = end + transfer
	}
	for rank := range ranks {
		ranks[rank].Events = append(ranks[rank].Events, playback.Event{Enters: start, Call: playback.Finalize})
	}
	a := analyzeFolder(t, p.play(t, ranks))
	assert.InDelta(t, 0.25, gainShare(a), 0.07)
	assert.Equal(t, profile.Moving, a.Pattern)
	assert.False(t, a.InTurn)
}

// Rank 1 works for a second, while rank 0 works for a tenth and then polls in a tight loop.
func (p played) testExactTimes(t *testing.T) {
	a := analyzeFolder(t, p.play(t, []playback.Rank{
		{Events: []playback.Event{
			{Enters: 100 * ms, Leaves: time.Second, Call: playback.Poll, Peers: [2]int32{1}, PollNanos: 400},
			{Enters: time.Second, Leaves: 1200 * ms, Call: playback.Recv, Peers: [2]int32{1}}, {Enters: 1200 * ms, Call: playback.Finalize},
		}},
		{Events: []playback.Event{{Enters: time.Second, Leaves: 1200 * ms, Call: playback.Send}, {Enters: 1200 * ms, Call: playback.Finalize}}},
	}))
	assert.InDeltaSlice(t, []float64{0.1, 1}, a.Profile.Values(profile.Compute), 1e-9)
	assert.InDeltaSlice(t, []float64{0.9, 0}, a.Profile.Steps.Waiting, 0.002)
	assert.InDeltaSlice(t, []float64{0.2, 0.2}, a.Profile.Steps.Transfer, 0.002)
	assert.InDeltaSlice(t, []float64{0, 0.9}, a.Profile.Steps.Caused, 0.002)
}

// Rank 1's virtual core runs for half of the time, so the same work takes it twice as long.
func (p played) testStolenTime(t *testing.T) {
	ranks, _ := playback.Job{
		Ranks: 2, Steps: 50, Via: playback.Allreduce, Transfer: jittered(us, 0, 0),
		Work: func(_, rank int) time.Duration { return time.Duration(1+rank) * 10 * ms },
	}.Simulate()
	ranks[1].StolenPercent = 50
	a := analyzeFolder(t, p.play(t, ranks))
	require.Len(t, a.Culprits, 1)
	assert.Equal(t, profile.CauseCore, a.Culprits[0].Cause)
}

func (p played) testLongRun(t *testing.T) {
	job := rotating(2, 3000, playback.Allreduce, 5*time.Minute)
	ranks, _ := job.Simulate()
	dir := p.play(t, ranks)
	assert.InDelta(t, job.Gain(), gainShare(analyzeFolder(t, dir)), 0.03)
	files, err := filepath.Glob(filepath.Join(dir, "*.counters"))
	require.NoError(t, err)
	info, err := os.Stat(files[0])
	require.NoError(t, err)
	assert.Less(t, info.Size(), int64(600<<10), "a month takes no more room than a second")
}

// onMachines spreads a job evenly over machines with these clocks.
func (p played) onMachines(t *testing.T, job playback.Job, ahead ...time.Duration) *profile.Analysis {
	t.Helper()
	ranks, _ := job.Simulate()
	for rank := range ranks {
		machine := rank * len(ahead) / len(ranks)
		ranks[rank].Machine, ranks[rank].ClockAhead = uint64(machine), ahead[machine]
	}
	return analyzeFolder(t, p.play(t, ranks))
}

func (p played) testClocks(t *testing.T) {
	for _, via := range []playback.Call{playback.Allreduce, playback.Halo} {
		for _, ahead := range []time.Duration{0, 100 * us, -7 * ms, 3 * time.Minute} {
			job := rotating(2, 100, via, 10*ms)
			if a := p.onMachines(t, job, 0, ahead); via == playback.Halo && ahead == -7*ms {
				assert.True(t, a.Timing.MayHideMore, "without a collective, nothing shows an offset that is below the spread of MPI_Init")
			} else {
				assert.InDelta(t, job.Gain(), gainShare(a), 0.04, "call %d, %v ahead", via, ahead)
			}
			even := playback.Job{Ranks: 4, Steps: 2000, Via: via, Work: jittered(500*us, 0.05, 0), Transfer: jittered(100*us, 0.5, 1)}
			assert.Equal(t, profile.Balanced, p.onMachines(t, even, 0, ahead).Status(), "call %d, %v ahead", via, ahead)
		}
	}
}

// The steps are far shorter than the clocks' offsets.
func (p played) testHostsInTurn(t *testing.T) {
	clocks := []time.Duration{0, 40 * ms, -3 * ms, time.Minute}
	for name, c := range map[string]struct {
		isSlow   func(step, rank int) bool
		culprits int
	}{
		"whole hosts":       {func(step, rank int) bool { return step%4 == rank/2 }, 8},
		"ranks of one host": {func(step, rank int) bool { return 4+step%2 == rank }, 2},
	} {
		job := planted(8, 10_000, playback.Allreduce, 100*us, c.isSlow)
		job.Transfer = jittered(10*us, 0.5, 1)
		a := p.onMachines(t, job, clocks...)
		assert.InDelta(t, job.Gain(), gainShare(a), 0.04, name)
		assert.Len(t, a.Culprits, c.culprits, name)

		job.Via = playback.Halo
		a = p.onMachines(t, job, clocks...)
		assert.NotEqual(t, profile.Balanced, a.Status(), "%s: without a collective they cannot be lined up", name)
		assert.Less(t, a.Timing.Transfer, 0.1*a.Profile.Elapsed, "%s: waiting is not called transfer", name)
	}

	levels := playback.Job{Ranks: 8, Steps: 10_000, Via: playback.Allreduce, Transfer: jittered(40*us, 0.1, 1)}
	levels.Work = func(step, rank int) time.Duration { return jittered(50*us<<(step%4), 0.02, 0)(step, rank) }
	a := p.onMachines(t, levels, clocks...)
	assert.Equal(t, profile.Balanced, a.Status(), "all ranks' steps vary alike")
	assert.Less(t, a.Timing.Unattributed+a.Timing.Gain, 0.03*a.Profile.Elapsed)
}

// Without a collective, ranks fall out of step, and it is no longer plain what each waits for.
func (p played) testOutOfStep(t *testing.T) {
	halves := planted(64, 1000, playback.Halo, 200*us, func(step, rank int) bool { return step%2 == rank/32 })
	halves.Transfer = jittered(20*us, 0.3, 1)
	require.Greater(t, halves.Gain(), 0.3)
	assert.NotEqual(t, profile.Balanced, p.analyze(t, halves).Status())

	levels := playback.Job{Ranks: 64, Steps: 1000, Via: playback.Halo, Transfer: jittered(2*ms, 0.9, 1)}
	levels.Work = func(step, rank int) time.Duration { return jittered(ms>>(step%4), 0.03, 0)(step, rank) }
	require.Less(t, levels.Gain(), 0.01)
	assert.NotEqual(t, profile.Imbalanced, p.analyze(t, levels).Status())
	assert.NotEqual(t, profile.Imbalanced, p.onMachines(t, levels, 0, 30*ms, -20*ms, 50*ms).Status())

	regular := playback.Job{Ranks: 2, Steps: 1000, Via: playback.Halo, Work: jittered(ms, 0, 0), Transfer: jittered(ms, 0, 1)}
	assert.NotEqual(t, profile.Imbalanced, p.onMachines(t, regular, 0, ms).Status(), "by these clocks, they work one after another")
	regular.Steps, regular.Transfer = 200, jittered(10*us, 0, 1)
	assert.NotEqual(t, profile.Imbalanced, p.onMachines(t, regular, 0, 150*ms).Status(), "by these clocks, one ends long before the other")
}

func (p played) testUnheardRank(t *testing.T) {
	ranks, _ := planted(2, 100, playback.Halo, ms, func(_, rank int) bool { return rank == 1 }).Simulate()
	dir := p.play(t, ranks)
	lost, err := filepath.Glob(filepath.Join(dir, "*-1-*.counters"))
	require.NoError(t, err)
	require.NoError(t, os.Remove(lost[0]))
	a := analyzeFolder(t, dir)
	assert.Equal(t, profile.Incomplete, a.Status())
	assert.Zero(t, a.Timing.Transfer)
	assert.Greater(t, a.Timing.Unattributed, 0.6*a.Profile.Elapsed)
}

func (p played) testKilled(t *testing.T) {
	job := rotating(2, 100, playback.Allreduce, 10*ms)
	ranks, end := job.Simulate()
	for rank := range ranks {
		ranks[rank].Events[job.Steps] = playback.Event{Enters: end + time.Second, Call: playback.Kill}
	}
	a := analyzeFolder(t, p.play(t, ranks))
	assert.False(t, a.Complete)
	assert.InDelta(t, job.Gain()*end.Seconds(), a.Timing.Gain, 0.05)
	assert.InDelta(t, end.Seconds()+1, a.Profile.Elapsed, 1e-6)
}
