package counters

import (
	"slices"

	"github.com/outlierprobe/outlierprobe/internal/source/recorder/waits"
	"github.com/outlierprobe/outlierprobe/profile"
)

// moveLoopTime moves into MPI what the rank spent in loops that count as waiting. The recorder's totals have that as work.
func (r *Record) moveLoopTime(states []waits.State) {
	var outside float64
	outsideIn := map[phaseID]float64{}
	for i := range states {
		if s := &states[i]; s.Kind == waits.Working || s.WasLoop {
			outside++
			outsideIn[r.phaseIDs[s.Phase]]++
		}
	}
	seconds, queued := (r.whole.elapsed-r.whole.mpi)/outside, r.queued/outside // of one instant
	secondsIn := map[phaseID]float64{}
	for id, phase := range r.phases {
		secondsIn[id] = (phase.elapsed - phase.mpi) / outsideIn[id]
	}
	for i := range states {
		s := &states[i]
		if !s.WasLoop {
			continue
		}
		r.whole.mpi, r.queued = r.whole.mpi+seconds, r.queued-queued
		if s.Dozes {
			r.blocked = max(0, r.blocked-seconds)
		}
		id := r.phaseIDs[s.Phase]
		if phase, known := r.phases[id]; known {
			phase.mpi = min(phase.elapsed, phase.mpi+secondsIn[id])
			r.phases[id] = phase
		}
		if at := slices.IndexFunc(r.calls, func(c profile.Call) bool { return c.Name == r.callName(s.Call) }); at >= 0 {
			r.calls[at].Seconds += seconds
		}
	}
	r.whole.mpi, r.queued = min(r.whole.mpi, r.whole.elapsed), max(0, r.queued)
}
