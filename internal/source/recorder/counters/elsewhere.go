package counters

import (
	"slices"

	"github.com/outlierprobe/outlierprobe/internal/source/recorder/symbols"
	"github.com/outlierprobe/outlierprobe/profile"
)

// This file finds the time outside MPI in which a rank may wait for another by other means.

// mayWait returns those seconds by rank, or nil if there are none. Ranks that sleep or wait for devices all alike do so as a part of their work.
func (e *explainer) mayWait(w world, u *profile.Usage) []float64 {
	work, seconds := e.work(), make([]float64, e.p.Ranks)
	usualShare, most := 1.0, slices.Max(work)
	for _, r := range w {
		seconds[r.rank] = u.Blocked[r.rank] * r.sampled.shareBlockedOnOthers()
		if work[r.rank] > most/2 {
			usualShare = min(usualShare, seconds[r.rank]/work[r.rank])
		}
	}
	for _, r := range w {
		if slices.ContainsFunc(r.sampled.mappings, func(m mapping) bool { return m.file.Value().CommunicatesBesideMPI() }) {
			seconds[r.rank] += max(0, r.sampled.secondsCommunicating()-r.whole.mpi)
		} else {
			seconds[r.rank] -= usualShare * work[r.rank]
		}
		seconds[r.rank] = max(0, min(seconds[r.rank], work[r.rank]))
	}
	if sum(seconds) < minLossShare*e.p.Elapsed*float64(e.p.Ranks) {
		return nil
	}
	return seconds
}

// shareBlockedOnOthers returns the part of the blocked time that is not known to be for files or for the rank's own threads.
func (s *sampled) shareBlockedOnOthers() float64 {
	var own, all float64
	for _, sample := range s.kept {
		switch doing := sample.activity(); {
		case doing == blockedOnFile || doing == blockedOnThreads:
			own, all = own+1, all+1
		case doing > blockedOnFile:
			all++
		}
	}
	return 1 - own/max(1, all)
}

// secondsCommunicating includes a GPU's driver, in which a rank spins for its peers' kernels as for its own.
func (s *sampled) secondsCommunicating() float64 {
	return s.secondsIn(func(f symbols.File) bool { return f.CommunicatesBesideMPI() || f.IsOfMPI() || f.IsGPUDriver() })
}
