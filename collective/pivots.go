package collective

import (
	"math"
	"math/bits"

	"github.com/outlierprobe/outlierprobe/collective/internal/raw"
	"github.com/outlierprobe/outlierprobe/outlier"
	"github.com/outlierprobe/outlierprobe/selectk"
)

// maxSample bounds the values that all ranks together contribute to one step of a search. Tests lower it.
var maxSample = 16384

// askRoot has rank 0 answer all searches at once: a small one with the values
// of its places, and any other with two pivots. All ranks get the answers.
func (s *selection[T]) askRoot() ([]T, error) {
	var offers lists[T]
	var weights lists[float64]
	length := 0
	for i := range s.searches {
		search := &s.searches[i]
		switch {
		case search.isSmall():
			offers.add(search.local...)
			length += len(search.places)
			continue
		case search.byMedian:
			median, _ := selectk.Select(search.local, len(search.local)/2) // a rank without candidates has no weight
			offers.add(notNaN(median))
			weights.add(float64(len(search.local)))
		default:
			offers.add(s.draw(search, search.sampleSize())...)
		}
		length += 2
	}
	offers, err := s.tree.gatherLists(offers)
	if err == nil && weights.lengths != nil {
		weights, err = s.tree.gatherLists(weights)
	}
	if err != nil {
		return nil, err
	}
	answers := make([]T, 0, length)
	if s.tree.rank == 0 {
		answers = s.answer(answers, offers, weights)
	}
	return answers[:length], s.tree.broadcast(answers[:length])
}

func (s *selection[T]) answer(answers []T, offers lists[T], weights lists[float64]) []T {
	for _, search := range s.searches {
		switch {
		case search.isSmall():
			answers = appendPlaces(answers, offers.next(), search.places)
		case search.byMedian:
			// At least a quarter of the candidates are not above the weighted median of the ranks' medians, and a quarter not below.
			median, _ := selectk.WeightedQuantile(offers.next(), weights.next(), 0.5)
			answers = append(answers, median, median)
		default:
			lo, hi := search.pivotsFrom(offers.next())
			answers = append(answers, lo, hi)
		}
	}
	return answers
}

// appendPlaces appends the values of places among all of a search's candidates, which it may reorder.
func appendPlaces[T outlier.Number](values, candidates []T, places []place) []T {
	if len(places) == 1 {
		value, _ := selectk.Partition(candidates, int(places[0].k)) // a place is among the candidates
		return append(values, value)
	}
	ks := make([]int, len(places))
	for i, p := range places {
		ks[i] = int(p.k)
	}
	many, _ := selectk.SelectMany(candidates, ks)
	return append(values, many...)
}

func (s *search[T]) sampleSize() int {
	return min(max(int(math.Pow(float64(s.total), 2.0/3)/2), 1024), maxSample)
}

// draw returns the rank's share of a sample of about size values: one from each of so many equal strata of its candidates.
// The share is rounded up or down at random, so that every candidate has the same chance however few a rank has.
func (s *selection[T]) draw(from *search[T], size int) []T {
	seed := mix(uint64(s.step)<<32, uint64(s.tree.rank))
	share := float64(size) * float64(len(from.local)) / float64(from.total)
	sample := make([]T, min(int(share+float64(seed>>11)/(1<<53)), len(from.local)))
	if len(sample) == 0 {
		return nil
	}
	width, wider := len(from.local)/len(sample), len(from.local)%len(sample)
	for stratum := range sample {
		start, span := stratum*width+min(stratum, wider), width
		if stratum < wider {
			span++
		}
		offset, _ := bits.Mul64(mix(seed, uint64(stratum)), uint64(span))
		sample[stratum] = from.local[start+int(offset)]
	}
	return sample
}

// sampleBounds returns the positions in a sorted sample between which the search's places very likely lie.
// The number of sampled values below a place is at worst binomial. Three
// deviations miss once in 400 steps, and a miss costs only further steps.
func (s *search[T]) sampleBounds(size int) (low, high float64) {
	around := func(p place) (middle, margin float64) {
		share := (float64(p.k) + 0.5) / float64(s.total)
		return share * float64(size), 3*math.Sqrt(float64(size)*share*(1-share)) + 2
	}
	first, below := around(s.places[0])
	last, above := around(s.places[len(s.places)-1])
	return first - below, last + above
}

func (s *search[T]) pivotsFrom(sample []T) (lo, hi T) {
	low, high := s.sampleBounds(len(sample))
	lo, hi = lowest[T](), highest[T]()
	if i := int(high); i < len(sample) {
		hi, _ = selectk.Partition(sample, i)
		sample = sample[:i+1]
	}
	if low >= 0 {
		lo, _ = selectk.Partition(sample, int(low))
	}
	return lo, hi
}

// expectedInside is room for the rank's candidates between the pivots, if it has its share of them.
func (s *search[T]) expectedInside() int {
	if s.byMedian {
		return 0
	}
	size := s.sampleSize()
	low, high := s.sampleBounds(size)
	return int(min(1.25*(high-low)/float64(size), 1) * float64(len(s.local)))
}

func isFloat[T outlier.Number]() bool { return T(1)/2 != 0 }

func highest[T outlier.Number]() T {
	if isFloat[T]() {
		return T(math.Inf(1))
	}
	return lowest[T]() - 1 // wraps around
}

func lowest[T outlier.Number]() T {
	var zero T
	switch {
	case isFloat[T]():
		return T(math.Inf(-1))
	case zero-1 > 0:
		return 0
	}
	return T(int64(-1) << (8*raw.Size[T]() - 1))
}

func notNaN[T outlier.Number](v T) T {
	if math.IsNaN(float64(v)) {
		return lowest[T]()
	}
	return v
}
