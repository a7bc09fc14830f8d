package waits

import (
	"math"
	"slices"

	"github.com/outlierprobe/outlierprobe/selectk"
)

const (
	// An offset is taken for real from so many collectives, and from so many seconds.
	minClockSamples = 3
	minClockOffset  = 10e-6
	// Clocks drift, so the offset at a collective comes from only so many before and after it.
	clockWindow = 8
	// Ranks end a collective some time apart. An anchored state is stretched by half its length to cover that, up to so many seconds.
	maxEndSpread = 1e-3
	// The clocks' own instants, which are more, are kept if aligning them leaves at most this share of the states unseen.
	maxLostShare = 0.02
)

func (job *Job) firstHeard() *Rank {
	if i := slices.IndexFunc(job.Ranks, func(r Rank) bool { return r.States != nil }); i >= 0 {
		return &job.Ranks[i]
	}
	return nil
}

func (job *Job) hasManyMachines() bool {
	first := job.firstHeard()
	return slices.ContainsFunc(job.Ranks, func(r Rank) bool { return r.States != nil && r.Machine != first.Machine })
}

// clock says how far the clock of a rank's machine is ahead of the reference's. Without times, that is not known.
type clock struct {
	rank           *Rank
	times, offsets []float64
}

func (c clock) offsetAt(time float64) float64 {
	if c.times == nil {
		return 0
	}
	next, _ := slices.BinarySearch(c.times, time)
	return c.offsets[min(next, len(c.offsets)-1)]
}

// alignment compares all clocks with that of one rank, by the anchored instants that they share.
type alignment struct {
	job       *Job
	reference []Anchored       // that rank's
	anchored  []float64        // its instants
	places    map[uint64]int   // of those, by key
	clocks    map[uint64]clock // by machine
}

// alignClocks moves all states to the clock of the machine with the first rank, and says whether every clock could be compared with it.
func (job *Job) alignClocks() trust {
	if !job.hasManyMachines() {
		return clocksChecked
	}
	reference := job.firstHeard()
	a := &alignment{job: job, reference: reference.Anchored, places: map[uint64]int{}, clocks: map[uint64]clock{}}
	for i, s := range reference.Anchored {
		a.places[s.Key], a.anchored = i, append(a.anchored, min(max(0, s.Seconds-reference.Ahead), job.Length))
	}
	for rank := range job.Ranks {
		if r := &job.Ranks[rank]; r.States != nil && a.clocks[r.Machine].times == nil {
			a.clocks[r.Machine] = a.clockOf(r)
		}
	}
	clocks := clocksChecked
	for _, c := range a.clocks {
		if c.times == nil {
			clocks = clocksUnchecked
		}
	}
	instants, places := a.bestInstants(clocks)
	for rank := range job.Ranks {
		if r := &job.Ranks[rank]; r.States != nil {
			r.States, r.Instants, r.Anchored = a.statesAt(r, instants, places), nil, nil
			r.Ahead += a.clocks[r.Machine].offsetAt(job.Length / 2)
		}
	}
	job.Instants = instants
	return clocks
}

// clockOf takes a running median of when the rank and the reference ended the same collectives. An offset within the noise is 0.
func (a *alignment) clockOf(r *Rank) clock {
	var times, seen []float64
	var anchor uint32
	for _, s := range r.Anchored {
		if place, shared := a.places[s.Key]; shared && s.Anchor != anchor {
			times, seen, anchor = append(times, a.anchored[place]), append(seen, s.Seconds-r.Ahead-a.anchored[place]), s.Anchor
		}
	}
	if len(seen) < minClockSamples {
		return clock{}
	}
	offsets := make([]float64, len(seen))
	for i := range seen {
		near := seen[max(0, i-clockWindow):min(len(seen), i+clockWindow+1)]
		quartiles, _ := selectk.Quantiles(near, []float64{0.25, 0.5, 0.75}, selectk.Linear) // there are some, and no NaN
		if noise := 2 * (quartiles[2] - quartiles[0]) / math.Sqrt(float64(len(near))); math.Abs(quartiles[1]) >= max(noise, minClockOffset) {
			offsets[i] = quartiles[1]
		}
	}
	return clock{r, times, offsets}
}

// bestInstants returns the job's own, or else the anchored ones with their places.
func (a *alignment) bestInstants(clocks trust) ([]float64, map[uint64]int) {
	own := a.job.Instants
	if clocks != clocksChecked || slices.Max(a.anchored) <= a.job.Length/2 {
		return own, nil
	}
	// Each instant stands for an equal part of the run, which goes on after the reference's last call.
	anchored, last := slices.Clip(a.anchored), slices.Max(a.anchored)
	for spacing := last / float64(len(a.anchored)); last+spacing < a.job.Length; last += spacing {
		anchored = append(anchored, last+spacing)
	}
	if lost := a.unseenShare(own, nil); lost <= maxLostShare || lost <= a.unseenShare(anchored, a.places) {
		return own, nil
	}
	return anchored, a.places
}

func (a *alignment) unseenShare(instants []float64, places map[uint64]int) float64 {
	unseen := 0
	for _, c := range a.clocks {
		for _, s := range a.statesAt(c.rank, instants, places) {
			if s.Kind == Unknown {
				unseen++
			}
		}
	}
	return float64(unseen) / float64(len(a.clocks)*len(instants))
}

// statesAt returns what a rank was doing at the reference's instants. A state that it
// recorded tells that if it lasted over the instant; otherwise the rank was not seen.
func (a *alignment) statesAt(r *Rank, instants []float64, places map[uint64]int) []State {
	clock, own := a.clocks[r.Machine], r.Instants
	if own == nil {
		own = a.job.Instants
	}
	if r.Instants == nil && places == nil && !slices.ContainsFunc(clock.offsets, func(offset float64) bool { return offset != 0 }) {
		return r.States
	}
	moved := make([]State, len(instants))
	for i, instant := range instants {
		moved[i].Kind, instant = Unknown, instant+clock.offsetAt(instant)
		next, _ := slices.BinarySearch(own, instant)
		for j := max(0, next-1); j <= min(next, len(r.States)-1); j++ {
			r.States[j].moveTo(&moved[i], instant-own[j], 0)
		}
	}
	if places != nil {
		a.fillFromAnchored(moved, r)
	}
	return moved
}

// fillFromAnchored gives the unseen states at the anchored instants.
func (a *alignment) fillFromAnchored(moved []State, r *Rank) {
	clock, hasInstant := a.clocks[r.Machine], make([]bool, len(a.anchored))
	for j := range r.Anchored {
		s := &r.Anchored[j]
		if i, shared := a.places[s.Key]; shared && moved[i].Kind == Unknown {
			slack := min(max(minClockOffset, (s.Since+s.Until)/2), maxEndSpread)
			s.moveTo(&moved[i], a.anchored[i]+clock.offsetAt(a.anchored[i])-(s.Seconds-r.Ahead), slack)
			hasInstant[i] = true
		}
	}
	// A rank that is quicker from one collective to the next than the reference lacks the last instants: it has just ended that call.
	for i := range a.reference {
		s := &a.reference[i]
		if !hasInstant[i] && moved[i].Kind == Unknown && s.Kind == OnAllMembers && s.Comm == World && s.Until < maxEndSpread && r.Anchored != nil {
			moved[i] = s.State
			moved[i].Until, moved[i].QueuedInCall = 0, 0
		}
	}
}

// moveTo writes the state as it was so many seconds later, if it lasted until then or nearly so.
func (s *State) moveTo(moved *State, seconds float64, slack float32) {
	later := float32(seconds)
	since, until := s.Since, s.Until
	if s.PollPause > 0 { // all of a loop is alike
		since, until = s.EarlierEnd, max(until, s.LoopUntil)
	}
	if s.Kind > Unknown && later >= -since-slack && later <= until+slack {
		*moved, later = *s, min(max(later, -since), until)
		moved.Since, moved.Until, moved.EarlierEnd = max(0, s.Since+later), max(0, s.Until-later), s.EarlierEnd+later
		if s.PollPause > 0 {
			moved.Until, moved.LoopUntil = s.Until, until-later
		}
	}
}
