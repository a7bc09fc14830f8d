package counters

import (
	"slices"

	"github.com/outlierprobe/outlierprobe/internal/source/recorder/symbols"
	"github.com/outlierprobe/outlierprobe/internal/source/recorder/waits"
	"github.com/outlierprobe/outlierprobe/profile"
)

// This file finds the time outside MPI in which a rank may wait for another by other means.

// A rank that sleeps this often between two calls of MPI may be looking for something each time.
const minNapsPerBurst = 3

// mayWait returns those seconds by rank, or nil if there are none.
func (e *explainer) mayWait(w world, u *profile.Usage) []float64 {
	work, seconds := e.work(), make([]float64, e.p.Ranks)
	usualShare, most := 1.0, slices.Max(work)
	busy := make([]float64, e.p.Ranks)
	for _, r := range w {
		own := r.sampled.shareOfBlocked(blockedOnFile, blockedOnThreads)
		seconds[r.rank] = u.Blocked[r.rank] * (1 - own)
		busy[r.rank] = u.Running[r.rank] + u.WaitingForCore[r.rank] + u.Blocked[r.rank]*own
		if work[r.rank] > most/2 {
			usualShare = min(usualShare, seconds[r.rank]/work[r.rank])
		}
	}
	allBusy, polled := sum(busy), e.channels(w)
	for _, r := range w {
		s, blocked := &r.sampled, seconds[r.rank]
		running, throughThreads := e.secondsSpinning(r, polled)
		if s.hasMapped(symbols.File.CommunicatesBesideMPI) {
			running += s.secondsCommunicating()
		} else {
			if running > 0 {
				running += s.secondsIn(symbols.File.IsOfMPI)
			}
			// Ranks that are blocked all alike are at work, unless they can be taking turns.
			blocked = max(blocked-usualShare*work[r.rank], min(u.Blocked[r.rank]*e.shareAwaitingTurn(r, polled), allBusy-busy[r.rank]))
		}
		// Samples count the time on a core, and include those inside MPI's calls.
		if u.Running[r.rank] > 0 {
			running *= 1 + u.WaitingForCore[r.rank]/u.Running[r.rank]
		}
		seconds[r.rank] = min(blocked+throughThreads+max(0, running-r.whole.mpi), work[r.rank])
	}
	if sum(seconds) < minLossShare*e.p.Elapsed*float64(e.p.Ranks) {
		return nil
	}
	return seconds
}

func (s *sampled) hasMapped(isWanted func(symbols.File) bool) bool {
	return slices.ContainsFunc(s.mappings, func(m mapping) bool { return isWanted(m.file.Value()) })
}

// shareOfBlocked returns the part of the blocked time that is known to be of these kinds.
func (s *sampled) shareOfBlocked(kinds ...activity) float64 {
	var wanted, all float64
	for _, sample := range s.kept {
		if sample.activity() >= blockedOnFile {
			all++
			if slices.Contains(kinds, sample.activity()) {
				wanted++
			}
		}
	}
	return wanted / max(1, all)
}

// shareAwaitingTurn returns the part of the blocked time that another rank can end.
func (e *explainer) shareAwaitingTurn(r *Record, c channels) float64 {
	if c.loopsWork {
		return 0
	}
	// An instant meets a burst with a chance that follows its length.
	bursts := 0.0
	for _, state := range e.job.Ranks[r.rank].States {
		if state.Kind == waits.Working && state.Blocked > 0 {
			bursts += e.job.Length / float64(len(e.job.Instants)) / float64(state.Work)
		}
	}
	if float64(r.sampled.TimesBlocked) >= minNapsPerBurst*max(1, bursts) {
		return r.sampled.shareOfBlocked(blockedOnLock, blockedOtherwise, blockedAsleep)
	}
	return r.sampled.shareOfBlocked(blockedOnLock, blockedOtherwise)
}

// secondsCommunicating includes a GPU's driver, in which a rank spins for its peers' kernels as for its own.
func (s *sampled) secondsCommunicating() float64 {
	return s.secondsIn(func(f symbols.File) bool { return f.CommunicatesBesideMPI() || f.IsOfMPI() || f.IsGPUDriver() })
}
