package waits

import (
	"maps"
	"math"
	"slices"

	"github.com/outlierprobe/outlierprobe/selectk"
)

// An offset is taken for real from so many collectives, and from so many seconds.
const (
	minClockSamples = 3
	minClockOffset  = 10e-6
)

func (job *Job) hasManyMachines() bool {
	first := slices.IndexFunc(job.Ranks, func(r Rank) bool { return r.States != nil })
	return slices.ContainsFunc(job.Ranks, func(r Rank) bool { return r.States != nil && r.Machine != job.Ranks[first].Machine })
}

// Over all machines together, a rank may hold up its own machine's for this share of the run in a job that is even.
const maxHeldUpShare = 0.1

// isEvenWithinMachines compares only ranks that share a clock, so it holds however short the steps are.
// It is false if a rank is alone on its machine.
func (c *counter) isEvenWithinMachines() bool {
	machines := map[uint64][]int32{}
	for rank, r := range c.job.Ranks {
		if r.States != nil {
			machines[r.Machine] = append(machines[r.Machine], int32(rank))
		}
	}
	heldUp := 0.0
	for _, ranks := range machines {
		instants := len(c.job.Ranks[ranks[0]].States)
		for instant := range instants {
			if len(ranks) == 1 || c.isHeldUp(ranks, instant) {
				heldUp += 1 / float64(instants)
			}
		}
		if heldUp >= maxHeldUpShare {
			return false
		}
	}
	return true
}

// isHeldUp says whether at least half of the ranks stay in MPI until one of them has done its extra work.
func (c *counter) isHeldUp(ranks []int32, instant int) bool {
	last := int32(noRank)
	for _, rank := range ranks {
		s := &c.states[rank]
		*s = c.job.Ranks[rank].States[instant]
		if s.Kind == Working && (last == noRank || s.Until > c.states[last].Until) {
			last = rank
		}
	}
	waiters := 0
	for _, rank := range ranks {
		s := &c.states[rank]
		if last != noRank && s.inTransit() && s.Until >= c.states[last].Until && c.reason(rank, last) != outOfStep {
			waiters++
		}
	}
	return 2*waiters >= len(ranks)
}

// alignClocks moves all states to the clock of the machine with the first rank, and says whether
// every clock could be compared with it. All ranks end a barrier, and calls like it, at one time.
func (job *Job) alignClocks() (checked bool) {
	if !job.hasManyMachines() {
		return true
	}
	ends := map[uint64]map[uint32]float64{} // by machine and by sequence
	var reference map[uint32]float64
	for _, r := range job.Ranks {
		if r.States != nil && ends[r.Machine] == nil {
			ends[r.Machine] = map[uint32]float64{}
		}
		if reference == nil {
			reference = ends[r.Machine]
		}
		instants := job.instantsOf(&r)
		for i := range r.States {
			if s := &r.States[i]; s.Kind == OnAllMembers && s.Comm == World && s.Until != Never {
				ends[r.Machine][s.Sequence] = instants[i] + float64(s.Until)
			}
		}
	}
	sequences, offsets := slices.Sorted(maps.Keys(reference)), map[uint64]float64{}
	checked = true
	for machine, own := range ends {
		offset, known := clockOffset(own, reference, sequences)
		offsets[machine], checked = offset, checked && known
	}
	for rank, r := range job.Ranks {
		job.Ranks[rank].Ahead += offsets[r.Machine]
		if offset := offsets[r.Machine]; r.States != nil && (offset != 0 || r.Instants != nil) {
			job.Ranks[rank].States, job.Ranks[rank].Instants = job.shifted(r.States, job.instantsOf(&r), offset), nil
		}
	}
	return checked
}

func (job *Job) instantsOf(r *Rank) []float64 {
	if r.Instants != nil {
		return r.Instants
	}
	return job.Instants
}

// clockOffset returns how far a clock is ahead of the reference, or 0 if that is within the noise.
// A collective that the reference was not seen in is placed between those that it was.
func clockOffset(own, reference map[uint32]float64, sequences []uint32) (offset float64, known bool) {
	var exact, placed []float64
	for sequence, end := range own {
		switch i, found := slices.BinarySearch(sequences, sequence); {
		case found:
			exact = append(exact, end-reference[sequence])
		case i > 0 && i < len(sequences):
			before, after := sequences[i-1], sequences[i]
			along := float64(sequence-before) / float64(after-before)
			placed = append(placed, end-reference[before]-along*(reference[after]-reference[before]))
		}
	}
	if len(exact) < minClockSamples {
		exact = append(exact, placed...)
	}
	quartiles, err := selectk.Quantiles(exact, []float64{0.25, 0.5, 0.75}, selectk.Linear)
	if err != nil || len(exact) < minClockSamples {
		return 0, false
	}
	noise := 2 * (quartiles[2] - quartiles[0]) / math.Sqrt(float64(len(exact)))
	if math.Abs(quartiles[1]) < max(noise, minClockOffset) {
		return 0, true
	}
	return quartiles[1], true
}

// shifted returns what a rank whose clock is ahead by offset was doing at the reference's instants. A state
// that it recorded tells that if it lasted over the instant; otherwise the rank was not seen.
func (job *Job) shifted(states []State, own []float64, offset float64) []State {
	moved := make([]State, len(job.Instants))
	for i, instant := range job.Instants {
		moved[i].Kind = Unknown
		next, _ := slices.BinarySearch(own, instant+offset)
		for j := max(0, next-1); j <= min(next, len(states)-1); j++ {
			s, later := states[j], float32(instant+offset-own[j])
			if s.Kind > Unknown && later >= -s.Since && later <= s.Until {
				s.Since, s.Until, s.EarlierEnd = s.Since+later, s.Until-later, s.EarlierEnd+later
				moved[i] = s
			}
		}
	}
	return moved
}
