package waits_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/outlierprobe/outlierprobe/internal/source/recorder/waits"
	"github.com/outlierprobe/outlierprobe/profile"
)

const instants = 1000

// jobOf returns a job of one second, whose ranks are in the given state at each time.
func jobOf(ranks ...func(now float32) waits.State) *waits.Job {
	job := &waits.Job{Length: 1, Ranks: make([]waits.Rank, len(ranks))}
	for i := range instants {
		now := (float32(i) + 0.5) / instants
		job.Instants = append(job.Instants, float64(now))
		for rank, stateAt := range ranks {
			r, state := &job.Ranks[rank], stateAt(now)
			r.States = append(r.States, state)
			if state.Kind != waits.Working {
				r.InMPI += 1.0 / instants
			}
		}
	}
	return job
}

func working(now, start, end float32) waits.State {
	return waits.State{Kind: waits.Working, Since: now - start, Until: end - now, Work: end - start}
}

// inBarrier is a call that follows work from 0 to start, and ends with the job.
func inBarrier(now, start float32) waits.State {
	return waits.State{Kind: waits.OnAllMembers, Call: 1, Comm: waits.World, Sequence: 1, Since: now - start, Until: 1 - now, Work: start}
}

func worksUntil(end float32) func(float32) waits.State {
	return func(now float32) waits.State {
		if now < end {
			return working(now, 0, end)
		}
		return inBarrier(now, end)
	}
}

func TestAStarvedRankOwnsItsWaitForACoreInMPI(t *testing.T) {
	// Rank 1 spends the second half in the barrier, and waits for a core for 0.4 s of that.
	queued := func(now float32) waits.State {
		s := worksUntil(0.5)(now)
		s.QueuedInCall = 0.4
		return s
	}
	for name, c := range map[string]struct {
		otherWorks     float32
		starved        bool
		queued, caused float64
	}{
		"the other waits for it":   {0.5, true, 0.4, 0.4},
		"it waits for the other":   {1, true, 0, 0},
		"its core is mostly there": {0.5, false, 0, 0},
	} {
		job := jobOf(worksUntil(c.otherWorks), queued)
		job.Ranks[1].Starved = c.starved
		steps, _ := waits.Find(job)
		assert.InDelta(t, c.queued, job.Ranks[1].QueuedInMPI, 0.002, name)
		assert.InDelta(t, c.caused, steps.Caused[1], 0.002, name)
		assert.InDelta(t, 0.5, steps.Waiting[1]+steps.Transfer[1]+job.Ranks[1].QueuedInMPI, 0.002, name)
	}
}

func TestAStarvedRankMayWaitForOneThatWasNotSeen(t *testing.T) {
	job := jobOf(func(float32) waits.State { return waits.State{Kind: waits.Unknown} }, func(now float32) waits.State {
		s := inBarrier(now, 0)
		s.QueuedInCall = 0.5
		return s
	})
	job.Ranks[1].Starved = true
	waits.Find(job)
	assert.Zero(t, job.Ranks[1].QueuedInMPI)
}

// The recorder leaves the poll's call in the state of a pause that turns out to be work.
func TestAPauseBetweenPollsIsNoWaitForACore(t *testing.T) {
	job := jobOf(worksUntil(1), func(now float32) waits.State {
		s := worksUntil(0.5)(now)
		s.Call = 1
		return s
	})
	steps, _ := waits.Find(job)
	assert.Zero(t, job.Ranks[1].QueuedInMPI)
	assert.InDelta(t, 0.5, steps.Waiting[1], 0.002)
}

func TestShortBurstsOfAnotherPoolAreNoTurns(t *testing.T) {
	inShortBursts := func(from float32) func(float32) waits.State {
		return func(now float32) waits.State {
			if now < from {
				return waits.State{Kind: waits.OnPeers, Call: 1, Peers: [4]int32{0, waits.NoPeer, waits.NoPeer, waits.NoPeer}, Since: now, Until: from - now, Work: 0.5}
			}
			return working(now, now-0.0004, now+0.0004)
		}
	}
	for from, inTurn := range map[float32]bool{0: false, 0.5: true} {
		steps, _ := waits.Find(jobOf(worksUntil(0.5), inShortBursts(from)))
		assert.InDelta(t, 0.5, steps.Caused[1], 0.002)
		assert.Equal(t, inTurn, steps.InTurn, "rank 1 works from %v s on", from)
	}
}

// Each rank is slow in one of two steps. The other's state in its second call in a row shows only its own slow step.
func TestALightBurstBesideTheSlowOneIsNoTurn(t *testing.T) {
	slowIn := func(step int, light float32) func(float32) waits.State {
		return func(now float32) waits.State {
			start, work := float32(int(2*now))/2, light
			if int(2*now) == step {
				work = 0.5
			}
			if now < start+work {
				return working(now, start, start+work)
			}
			return waits.State{
				Kind: waits.OnPeers, Call: 1, Peers: [4]int32{int32(1 - step), waits.NoPeer, waits.NoPeer, waits.NoPeer},
				Since: now - start - work, Until: start + 0.5 - now, Earlier: 0.5 + work, EarlierEnd: now - start,
			}
		}
	}
	for light, inTurn := range map[float32]bool{0: true, 0.005: true, 0.05: false} {
		steps, _ := waits.Find(jobOf(slowIn(0, light), slowIn(1, light)))
		assert.InDelta(t, 0.5-light, steps.Caused[1], 0.002)
		assert.Equal(t, inTurn, steps.InTurn, "light bursts of %v s", light)
	}
}

// On each of two cores, two ranks run one after the other. Rank 0 does twice the work of the others, so even work would end 1/6 s sooner.
func TestExcessWorkIsSpreadOverTheCores(t *testing.T) {
	runs := func(start, end, earlier float32) func(float32) waits.State {
		return func(now float32) waits.State {
			switch {
			case now < start: // it has had no core since the last barrier
				return waits.State{Kind: waits.OnAllMembers, Call: 1, Comm: waits.World, Since: now, Until: start - now, Work: end - start, Earlier: earlier}
			case now < end:
				return working(now, start, end)
			}
			s := inBarrier(now, end)
			s.Work, s.Earlier, s.EarlierEnd = end-start, earlier, now+1
			return s
		}
	}
	// Others may have been the heavy one in the last steps.
	for _, earlier := range []float32{0, 1} {
		job := jobOf(runs(0, 2.0/3, earlier), runs(2.0/3, 1, earlier), runs(0, 1.0/3, earlier), runs(1.0/3, 0.66, earlier))
		job.SharedCores, job.Cores, job.Floor = true, 2, 0.6
		steps, _ := waits.Find(job)
		assert.InDelta(t, 1.0/6, steps.Caused[0]/4, 0.01, earlier)
	}
}

// Three ranks on two cores work together for a tenth of the run, and then each alone.
func TestTurnsOnSharedCoresAreALossUnlessTheSchedulerMakesThem(t *testing.T) {
	find := func(awaitsToken bool, burst float32) *profile.Steps {
		takesTurn := func(rank int32) func(float32) waits.State {
			start := 0.1 + 0.3*float32(rank)
			return func(now float32) waits.State {
				switch {
				case now < 0.1:
					return working(now, 0, 0.1)
				case now < start && awaitsToken:
					peers := [4]int32{rank - 1, waits.NoPeer, waits.NoPeer, waits.NoPeer}
					return waits.State{Kind: waits.OnPeers, Call: 1, Peers: peers, Since: now - 0.1, Until: start - now, Work: 0.1, Earlier: 0.3, EarlierEnd: now + 1}
				case now < start:
					return waits.State{Kind: waits.Local, Call: 1, Since: now - 0.1, Until: start - now, Work: 0.1}
				case now < start+0.3:
					s := working(now, start, start+0.3)
					s.Work = burst
					return s
				}
				s := inBarrier(now, start+0.3)
				s.Work = 0.3
				return s
			}
		}
		job := jobOf(takesTurn(0), takesTurn(1), takesTurn(2))
		job.SharedCores, job.Cores, job.Floor = true, 2, 0.1
		steps, _ := waits.Find(job)
		return steps
	}
	mean := func(seconds []float64) float64 { return (seconds[0] + seconds[1] + seconds[2]) / 3 }
	assert.InDelta(t, 0.6, mean(find(true, 0.3).Caused), 0.01)
	assert.Zero(t, mean(find(false, 0.3).Caused))
	inShortBursts := find(true, 0.001)
	assert.Zero(t, mean(inShortBursts.Caused))
	assert.InDelta(t, 0.6, mean(inShortBursts.Unattributed), 0.01)
}
