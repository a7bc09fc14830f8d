package profile

import (
	"cmp"
	"iter"
	"math"
	"slices"
)

// A run is cut into at most this many stretches, each of which names this many ranks.
const (
	maxStretches     = 64
	maxStretchDelays = 4
	maxActivityRows  = 32
)

// A rank with less than this share of a step's blame counts as Others in its stretch, which keeps that small on many ranks.
const minNamedShare = 0.001

// Others stands for the ranks that a stretch does not name.
const Others = -1

// Steps says who held up whom as the run went on, which totals cannot show. All times are seconds.
type Steps struct {
	Lost   []float64 `json:"lost_seconds"`   // by rank: its waiting that even work in every step would end
	Caused []float64 `json:"caused_seconds"` // by rank: what all others lost through it
	Delays []Delay   `json:"delays"`         // the same losses by stretch of the run, in order

	// Each rank's time in MPI: waiting for another's work, moving data, in file calls, and what could not be told.
	// They are nil where not measured.
	Waiting      []float64 `json:"waiting_seconds,omitempty"`
	Transfer     []float64 `json:"transfer_seconds,omitempty"`
	Files        []float64 `json:"file_seconds,omitempty"`
	Unattributed []float64 `json:"unattributed_seconds,omitempty"`
	// Polling is the part of each rank's work that may be waiting instead: a loop that ran between polls
	// until another rank had done its work. It is nil where there is none.
	Polling []float64 `json:"polling_seconds,omitempty"`

	Activity *Activity `json:"activity,omitzero"` // nil where not measured

	Length      float64 `json:"length_seconds"`        // of the time that the delays lie in
	InTurn      bool    `json:"in_turn,omitzero"`      // most is lost because ranks work one after another
	SharedCores bool    `json:"shared_cores,omitzero"` // all ranks take turns on fewer cores
	// EvenBursts says that the job has several hosts, and that no rank works long enough at a time to explain the unattributed time.
	EvenBursts bool `json:"even_bursts,omitzero"`
}

// Delay is what all ranks together lost through the work that one did in a stretch of the run.
type Delay struct {
	Start   float64 `json:"start"`
	End     float64 `json:"end"`
	Rank    int     `json:"rank"` // or Others
	Seconds float64 `json:"seconds"`
}

// Activity says what the ranks did as the run went on. A row is RanksPerRow ranks in order, and has a percentage
// of their time for each stretch of StretchSeconds.
type Activity struct {
	RanksPerRow    int      `json:"ranks_per_row"`
	StretchSeconds float64  `json:"stretch_seconds"`
	Working        [][]byte `json:"working_percent"`
	Waiting        [][]byte `json:"waiting_percent"`
}

// shareOfWorkIn returns the share of all work that is done in the spans, and the least of any row's. They are 0 where not known.
func (a *Activity) shareOfWorkIn(spans []Span) (overall, least float64) {
	if a == nil {
		return 0, 0
	}
	var allInside, all float64
	least = 1
	for _, row := range a.Working {
		var inside, whole float64
		for i, percent := range row {
			middle := (float64(i) + 0.5) * a.StretchSeconds
			whole += float64(percent)
			if slices.ContainsFunc(spans, func(s Span) bool { return s.Start <= middle && middle < s.End }) {
				inside += float64(percent)
			}
		}
		allInside, all, least = allInside+inside, all+whole, min(least, inside/max(whole, 1))
	}
	return allInside / max(all, 1), least
}

// StepTally makes [Steps] in memory that does not grow with the length of the run.
type StepTally struct {
	steps     Steps
	width     float64 // of a stretch; it doubles as the run grows
	stretches [maxStretches]map[int]float64
	spent     *[2][maxActivityRows][maxStretches]float64 // seconds of work, and of waiting
}

// NewStepTally returns a tally for so many ranks. length is that of the run if it is known, or else 0.
func NewStepTally(ranks int, length float64) *StepTally {
	return &StepTally{steps: Steps{Lost: make([]float64, ranks), Caused: make([]float64, ranks), Length: length}, width: length / maxStretches}
}

// AddStep adds a step that all ranks end together. work has each rank's seconds, or NaN if it took no part.
func (t *StepTally) AddStep(work []float64) {
	var ranks, sum, most float64
	for _, seconds := range work {
		if !math.IsNaN(seconds) {
			ranks, sum, most = ranks+1, sum+seconds, max(most, seconds)
		}
	}
	start, mean, excess := t.steps.Length, sum/ranks, 0.0
	t.steps.Length += most
	for rank, seconds := range work {
		if seconds < most {
			t.Lose(rank, most-seconds)
		}
		t.Spend(rank, start, start+seconds, false)
		t.Spend(rank, start+seconds, start+most, true)
		if seconds > mean {
			excess += cube(seconds - mean)
		}
	}
	// The cube leaves little to a rank that is just above the mean, as the others would wait as long without it.
	unnamed := 0.0
	for rank, seconds := range work {
		if !(seconds > mean && excess > 0) {
			continue
		}
		share := cube(seconds-mean) / excess
		if lost := (most - mean) * ranks * share; share >= minNamedShare || seconds == most {
			t.Blame(rank, start, start+most, lost)
		} else {
			t.steps.Caused[rank], unnamed = t.steps.Caused[rank]+lost, unnamed+lost
		}
	}
	t.spread(Others, start, start+most, unnamed)
}

func cube(x float64) float64 { return x * x * x }

// Lose adds to what a rank lost by waiting.
func (t *StepTally) Lose(rank int, seconds float64) { t.steps.Lost[rank] += seconds }

// Blame adds what all others lost through the work that a rank did from start to end.
func (t *StepTally) Blame(rank int, start, end, seconds float64) {
	t.steps.Caused[rank] += seconds
	t.spread(rank, start, end, seconds)
}

func (t *StepTally) spread(rank int, start, end, seconds float64) {
	for stretch, part := range t.partsOf(start, end) {
		t.add(stretch, rank, seconds*part/(end-start))
	}
}

// Spend notes that a rank worked, or else waited, from start to end. It is only for [Steps.Activity].
func (t *StepTally) Spend(rank int, start, end float64, waited bool) {
	if t.spent == nil {
		t.spent = new([2][maxActivityRows][maxStretches]float64)
	}
	row := &t.spent[0][rank/t.ranksPerRow()]
	if waited {
		row = &t.spent[1][rank/t.ranksPerRow()]
	}
	for stretch, part := range t.partsOf(start, end) {
		row[stretch] += part
	}
}

func (t *StepTally) ranksPerRow() int {
	return (len(t.steps.Lost) + maxActivityRows - 1) / maxActivityRows
}

// partsOf yields the seconds from start to end that lie in each stretch.
func (t *StepTally) partsOf(start, end float64) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		if !(end > start && start >= 0 && end <= math.MaxFloat64) {
			return
		}
		t.width = cmp.Or(t.width, end/maxStretches, end)
		for end > t.width*maxStretches {
			t.widen()
		}
		for i := int(start / t.width); i < maxStretches && float64(i)*t.width < end; i++ {
			if !yield(i, min(end, float64(i+1)*t.width)-max(start, float64(i)*t.width)) {
				return
			}
		}
	}
}

func (t *StepTally) add(stretch, rank int, seconds float64) {
	if t.stretches[stretch] == nil {
		t.stretches[stretch] = map[int]float64{}
	}
	t.stretches[stretch][rank] += seconds
}

func (t *StepTally) widen() {
	narrow := t.stretches
	t.width, t.stretches = 2*t.width, [maxStretches]map[int]float64{}
	for i, stretch := range narrow {
		for rank, seconds := range stretch {
			t.add(i/2, rank, seconds)
		}
	}
	for i := 0; t.spent != nil && i < 2*maxActivityRows; i++ {
		row := &t.spent[i%2][i/2]
		for stretch, seconds := range *row {
			row[stretch] = 0
			row[stretch/2] += seconds
		}
	}
}

func (t *StepTally) activity() *Activity {
	if t.spent == nil || t.width == 0 {
		return nil
	}
	a, ranks := &Activity{RanksPerRow: t.ranksPerRow(), StretchSeconds: t.width}, len(t.steps.Lost)
	for row := 0; row*a.RanksPerRow < ranks; row++ {
		var percent [2][]byte
		for i := 0; i < maxStretches && float64(i)*t.width < t.steps.Length; i++ {
			all := min(t.width, t.steps.Length-float64(i)*t.width) * float64(min(a.RanksPerRow, ranks-row*a.RanksPerRow))
			for kind := range percent {
				percent[kind] = append(percent[kind], byte(min(100, math.Round(100*t.spent[kind][row][i]/all))))
			}
		}
		a.Working, a.Waiting = append(a.Working, percent[0]), append(a.Waiting, percent[1])
	}
	return a
}

// Steps returns what has been added so far.
func (t *StepTally) Steps() *Steps {
	s := t.steps
	s.Lost, s.Caused = slices.Clone(s.Lost), slices.Clone(s.Caused)
	s.Activity = t.activity()
	for i, stretch := range t.stretches {
		if float64(i)*t.width < s.Length {
			s.Delays = append(s.Delays, delaysOf(stretch, float64(i)*t.width, min(float64(i+1)*t.width, s.Length))...)
		}
	}
	return &s
}

// delaysOf names the ranks with most blame, and then sums the rest.
func delaysOf(blame map[int]float64, start, end float64) (delays []Delay) {
	for rank, seconds := range blame {
		if seconds > 0 && rank != Others {
			delays = append(delays, Delay{start, end, rank, seconds})
		}
	}
	slices.SortFunc(delays, func(a, b Delay) int { return cmp.Or(cmp.Compare(b.Seconds, a.Seconds), a.Rank-b.Rank) })
	named, rest := min(len(delays), maxStretchDelays), Delay{start, end, Others, blame[Others]}
	for _, d := range delays[named:] {
		rest.Seconds += d.Seconds
	}
	if rest.Seconds == 0 {
		return delays
	}
	return append(delays[:named], rest)
}

// stepsOfPhases takes each phase for a step, or returns nil where that is not borne out: the
// elapsed time must be known, to bound the gain, and no phase may lie inside another.
func (p *Profile) stepsOfPhases(work Metric) *Steps {
	if p.Elapsed == 0 || len(p.Phases) < 2 {
		return nil
	}
	tally, left := NewStepTally(p.Ranks, 0), slices.Clone(work.Values)
	for _, phase := range p.Phases {
		values := (&Profile{Metrics: phase.Metrics}).Values(work.Measure)
		for rank, seconds := range values {
			left[rank] -= zeroIfNaN(seconds)
			if left[rank] < -minExcessShare*p.Elapsed {
				return nil
			}
		}
		if values != nil {
			tally.AddStep(values)
		}
	}
	steps := tally.Steps()
	steps.Delays, steps.Activity = nil, nil // phases have no order in time
	return steps
}

func zeroIfNaN(x float64) float64 {
	if math.IsNaN(x) {
		return 0
	}
	return x
}
