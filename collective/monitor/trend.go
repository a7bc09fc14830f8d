package monitor

import (
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/outlierprobe/outlierprobe/profile"
)

const (
	// conclusiveSeconds is the stretch from which a costly imbalance of times is
	// also above the floor of noise: profile.Analyze wants a gain of 5%, and of 10 ms.
	conclusiveSeconds = 0.2

	minImbalances = 3 // before a pattern is named
	remembered    = 8 // the bits of trend.stoodOut
)

// subject is what a trend follows.
type subject struct {
	phase   string
	measure Measure
}

// mark is a subject's totals at one time. The slices are by rank.
type mark struct {
	loads, cpu []float64
	elapsed    float64
	measured   spans
}

func (m mark) since(start mark) mark {
	minus := func(now, before []float64) []float64 {
		grown := slices.Clone(now)
		floats.Sub(grown[:len(before)], before)
		return grown
	}
	return mark{minus(m.loads, start.loads), minus(m.cpu, start.cpu), m.elapsed - start.elapsed, m.measured.since(start.measured)}
}

// trend is what is remembered of a subject between verdicts.
type trend struct {
	start mark               // of the stretch that the next finding is about
	steps *profile.StepTally // of that stretch; nil where they are unknown

	// By rank, a bit for each of the last imbalances: that it stood out, and that it was the worst for longer than noise lasts.
	stoodOut, stayed []uint8
	imbalances       int // up to remembered

	lastWorst      int   // in the last stretch, if that was imbalanced; or else noRank
	slowInLastStep int   // or noRank
	slowTwice      []int // the ranks that were slow in two steps in a row, in this stretch
}

const noRank = -1

func newTrend(ranks int) *trend {
	return &trend{stoodOut: make([]uint8, ranks), stayed: make([]uint8, ranks), lastWorst: noRank, slowInLastStep: noRank}
}

func (t *trend) addStep(work []float64) {
	if t.steps == nil {
		t.steps = profile.NewStepTally(len(work), 0)
	}
	t.steps.AddStep(work)
	slow := slowRank(work)
	if slow != noRank && slow == t.slowInLastStep && !slices.Contains(t.slowTwice, slow) {
		t.slowTwice = append(t.slowTwice, slow)
	}
	t.slowInLastStep = slow
}

// slowRank returns the rank that holds up a step, or noRank if none does by much.
func slowRank(work []float64) int {
	const byMuch = 1.2 // times the mean
	if slices.Max(work) <= byMuch*stat.Mean(work, nil) {
		return noRank
	}
	return floats.MaxIdx(work)
}

// update returns the finding on the stretch up to now, and starts a new stretch unless that was too short to tell.
func (t *trend) update(a *profile.Analysis, now mark) Finding {
	f := Finding{Summary: a.Decider.Summary, Rank: slices.Index(a.Decider.Values, a.Decider.Max), Pattern: Balanced}
	f.Imbalanced = a.Imbalanced
	if a.Timing != nil && a.Timing.Elapsed > 0 {
		f.Gain, f.GainShare = a.Timing.Gain, a.Timing.Gain/a.Timing.Elapsed
	}
	if len(a.Culprits) > 0 && len(f.Outliers) == 0 {
		f.Rank = a.Culprits[0].Rank
	}
	switch {
	case f.Imbalanced:
		t.remember(f.Rank, f.Outliers)
		f.Pattern, t.lastWorst = t.pattern(f.Rank, a.Pattern), f.Rank
	case a.Timing != nil && a.Timing.Elapsed < conclusiveSeconds:
		return f
	default:
		t.lastWorst = noRank
	}
	t.start, t.steps, t.slowTwice = now, nil, t.slowTwice[:0]
	return f
}

func (t *trend) remember(worst int, outliers []int) {
	for rank := range t.stoodOut {
		t.stoodOut[rank] <<= 1
		t.stayed[rank] <<= 1
	}
	for _, rank := range outliers {
		t.stoodOut[rank] |= 1
	}
	t.stoodOut[worst] |= 1
	if worst == t.lastWorst || slices.Contains(t.slowTwice, worst) {
		t.stayed[worst] |= 1
	}
	t.imbalances = min(t.imbalances+1, remembered)
}

// pattern sets the worst rank against the imbalances before. withinStretch is what the analysis has found.
func (t *trend) pattern(worst int, withinStretch profile.Pattern) Pattern {
	ranksThatStayed := 0
	for _, stayed := range t.stayed {
		ranksThatStayed += int(min(stayed, 1))
	}
	switch {
	case withinStretch == profile.Moving:
		return Moving
	case t.imbalances < minImbalances:
		return Unsettled
	case 4*bits.OnesCount8(t.stoodOut[worst]) >= 3*t.imbalances:
		return Persistent
	case ranksThatStayed > 1:
		return Moving
	}
	return Wandering
}
