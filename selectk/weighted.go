package selectk

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"reflect"
	"slices"
)

// ErrWeights is returned, wrapped, for weights that define no quantile.
var ErrWeights = errors.New("selectk: bad weights")

// WeightedQuantile returns the least element of x at which the weights, summed in
// ascending order of x, reach q times their total. That is gonum's stat.Quantile with
// stat.Empirical, but x need not be sorted, and stays untouched. The result is NaN if
// any element is; see [WithoutNaNWeighted].
//
// Weights are finite, not negative and not all zero; nil weighs every element alike.
// They are not summed in sorted order. So where a sum is within rounding of
// the goal, the result may be the neighbour of gonum's. Whole weights with a total
// below 2^53 are exact.
func WeightedQuantile[S ~[]E, E Number](x S, weights []float64, q float64) (E, error) {
	if err := checkQuantile(q); err != nil {
		return 0, err
	}
	switch {
	case len(x) == 0:
		return 0, ErrEmpty
	case weights == nil:
		k, _, _ := Empirical.neighbours(len(x), q)
		kth, least, _, err := SelectWithExtremes(x, k)
		if isNaN(least) {
			return least, err
		}
		return kth, err
	case len(weights) != len(x):
		return 0, fmt.Errorf("%w: %d for %d elements", ErrWeights, len(weights), len(x))
	}
	e := &engines[reflect.TypeFor[E]().Kind()]
	key, err := e.weighted(e, address(x), weights, q)
	if err != nil {
		return 0, err
	}
	return number[E](key, e.order), nil
}

func isBadWeight(weight float64) bool { return !(weight >= 0 && weight <= math.MaxFloat64) }

// WithoutNaNWeighted is [WithoutNaN] that also leaves out the weight of each NaN.
// Weights of the wrong length come back as they are, for [WeightedQuantile] to refuse.
func WithoutNaNWeighted[S ~[]E, E Number](x S, weights []float64) (S, []float64) {
	numbers := WithoutNaN(x)
	if len(numbers) == len(x) || weights == nil {
		return numbers, weights
	}
	if len(weights) != len(x) {
		return x, weights
	}
	kept := make([]float64, 0, len(numbers))
	for i, v := range x {
		if !isNaN(v) {
			kept = append(kept, weights[i])
		}
	}
	return numbers, kept
}

// weighted is some elements with their weights.
type weighted[W word] struct {
	x       []W
	o       order
	weights []float64
	// blocks has the sum of each weightBlock weights, and total the sum of those.
	blocks []float64
	total  float64
}

// part takes a start that is a multiple of weightBlock.
func (w *weighted[W]) part(from, to int) *weighted[W] {
	return &weighted[W]{x: w.x[from:to], o: w.o, weights: w.weights[from:to], blocks: w.blocks[from/weightBlock:]}
}

// weightedWidth widens a bracket, since a miss copies all of one side.
const weightedWidth = 1.35

// weightBlock is as many weights as a word has marks.
const weightBlock = 64

// The buffers of a weighted selection. Its rounds take turns between two pairs from
// weightedKept on, and selections among its elements use those from weightedDepth on.
const (
	weightedBlocks = iota
	weightedSample
	weightedKept
	weightedDepth = weightedKept + 4
)

func (s selector[W]) weightedQuantile(x []W, o order, weights []float64, q float64) (int64, error) {
	all := weighted[W]{x: x, o: o, weights: weights}
	anySign := s.sumBlocks(&all)
	if anySign || !(all.total <= math.MaxFloat64) {
		if i := slices.IndexFunc(weights, isBadWeight); i >= 0 {
			return 0, fmt.Errorf("%w: weights[%d] is %v, and must be finite and not negative", ErrWeights, i, weights[i])
		}
	}
	if all.total == 0 || math.IsInf(all.total, 1) {
		return 0, fmt.Errorf("%w: their sum is %v", ErrWeights, all.total)
	}
	goal := float64(q * all.total)
	if goal == 0 || o.flip != 0 {
		least := s.kth(x, o, 0, weightedDepth)
		if _, lastNaN := equalKeys[W](leastKey[W](), o); goal == 0 || least <= lastNaN {
			return least, nil
		}
	}
	return s.reach(all, goal), nil
}

// reach returns the least key at which the weights reach goal, which is positive.
//
// A bracket holds little of the weight, but may hold most of the elements. After a
// round that keeps over half, the next cuts at the median, so the whole is linear.
func (s selector[W]) reach(from weighted[W], goal float64) int64 {
	const sampledMin = 32
	for round, halved := 0, true; ; round++ {
		var lo, hi int64
		if halved && len(from.x) >= sampledMin {
			lo, hi = s.weightedBracket(&from, goal)
		} else {
			lo = s.kth(from.x, from.o, len(from.x)/2, weightedDepth)
			hi = lo
		}
		level := weightedKept + round%2*2
		kept, below := s.siftWeighted(&from, lo, hi, level)
		switch {
		case goal <= below:
			kept, _ = s.siftWeighted(&from, leastKey[W](), lo-1, level)
		case goal-below > kept.total && hi < greatestKey[W]():
			goal = goal - below - kept.total
			kept, _ = s.siftWeighted(&from, hi+1, greatestKey[W](), level)
		case lo == hi && kept.total > 0:
			return lo
		default:
			goal -= below
		}
		if kept.total == 0 { // rounding has left the goal beyond the last weight
			return from.lastWeighted()
		}
		from, halved = kept, len(kept.x) <= len(from.x)/2
	}
}

// lastWeighted returns the greatest key that has any weight.
func (w *weighted[W]) lastWeighted() int64 {
	last := leastKey[W]()
	for i, v := range w.x {
		if w.weights[i] > 0 {
			last = max(last, keyOf(v, w.o))
		}
	}
	return last
}

// weightedBracket samples the elements at even steps of their summed weight, so that no heavy one is overlooked.
func (s selector[W]) weightedBracket(w *weighted[W], goal float64) (lo, hi int64) {
	// The sampler works on whole numbers, so the total is cut into this many units.
	const units = 1 << 30
	size := max(16, sampleSize(len(w.x))/2)
	sample := s.buffer[W](weightedSample, size)[:size]
	from, unit := newSampler(size, 0), w.total/units
	block, passed := 0, 0.0
	for i := range sample {
		point := float64(float64(from.index(units)) * unit)
		for ; block < len(w.blocks)-1 && passed+w.blocks[block] <= point; block++ {
			passed += w.blocks[block]
		}
		at, left := block*weightBlock, point-passed
		for end := min(at+weightBlock, len(w.x)) - 1; at < end && w.weights[at] <= left; at++ {
			left -= w.weights[at]
		}
		sample[i], from = w.x[at], from.advanced()
	}
	i, j := bracketIndices(units, int(min(goal/w.total, 1)*(units-1)), size, weightedWidth)
	lo, hi = s.pair(sample, w.o, max(i, 0), min(j, size-1), weightedDepth, nil)
	if i < 0 {
		lo = leastKey[W]()
	}
	if j >= size {
		hi = greatestKey[W]()
	}
	return lo, hi
}

// siftWeighted copies the keys from lo to hi and their weights to the buffers of a level, and sums the weights below.
// Sums go block by block in one order, so they are the same on any number of threads.
func (s selector[W]) siftWeighted(w *weighted[W], lo, hi int64, level int) (kept weighted[W], below float64) {
	if workers := workersFor(w.weights); workers == 1 {
		s.siftPart(&kept, w, lo, hi, level)
	} else {
		all := *w // so that w stays on the stack
		parts := inParts(s, workers, len(w.x), markedWords, func(own selector[W], from, to int) (part weighted[W]) {
			own.siftPart(&part, all.part(from, to), lo, hi, 0)
			return part
		})
		for _, part := range parts {
			kept.x, kept.weights = s.extend(level, kept.x, part.x), s.extend(level+1, kept.weights, part.weights)
		}
	}
	below = sum(w.blocks)
	s.sumBlocks(&kept)
	return kept, below
}

// siftPart is siftWeighted on one thread. It leaves the weight below in w's blocks.
func (s selector[W]) siftPart(kept, w *weighted[W], lo, hi int64, level int) {
	for start := 0; start < len(w.x); start += markedWords {
		chunk := w.part(start, min(start+markedWords, len(w.x)))
		keys, weights := s.roomFor(level, kept.x, len(chunk.x)), s.roomFor(level+1, kept.weights, len(chunk.x))
		fromLo, above := s.markFrom(&s.marks[0], chunk.x, w.o, lo), s.markAbove(&s.marks[1], chunk.x, w.o, hi)
		for i, set := range fromLo {
			for set &^= above[i]; set != 0; set &= set - 1 {
				at := 64*i + bits.TrailingZeros64(set)
				keys, weights = append(keys, W(keyOf(chunk.x[at], w.o))), append(weights, chunk.weights[at])
			}
		}
		kept.x, kept.weights = keys, weights
		s.weighBlocks(chunk, &s.marks[0])
	}
}

// sumBlocks sets w's blocks and total, and says whether any weight has its sign bit set.
func (s selector[W]) sumBlocks(w *weighted[W]) (anySign bool) {
	count := (len(w.weights) + weightBlock - 1) / weightBlock
	w.blocks = s.buffer[float64](weightedBlocks, count+1)[:count]
	if workers := workersFor(w.weights); workers == 1 {
		anySign = s.weighBlocks(w, &noMarks)
	} else {
		all := *w
		signs := inParts(s, workers, len(w.x), markedWords, func(own selector[W], from, to int) bool {
			return own.weighBlocks(all.part(from, to), &noMarks)
		})
		anySign = slices.Contains(signs, true)
	}
	w.total = sum(w.blocks)
	return anySign
}

var noMarks marks

func sum(x []float64) (total float64) {
	for _, v := range x {
		total += v
	}
	return total
}

// weighBlocks sets w's blocks to the sums of their weights, but for those that are marked within each markedWords.
func (s selector[W]) weighBlocks(w *weighted[W], skipped *marks) (anySign bool) {
	weigh, whole := engines[reflect.Float64].weigh, len(w.weights)/weightBlock
	var signs int64
	for i := 0; i < whole; i += len(skipped) {
		signs |= weigh(&w.blocks[i], &w.weights[i*weightBlock], min(len(skipped), whole-i), &skipped[0])
	}
	if rest := w.weights[whole*weightBlock:]; len(rest) > 0 {
		padded := &s.lastWeights
		clear(padded[copy(padded[:], rest):])
		signs |= weigh(&w.blocks[whole], &padded[0], 1, &skipped[whole%len(skipped)])
	}
	return signs < 0
}
