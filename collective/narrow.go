package collective

import (
	"cmp"
	"math"
	"slices"

	"github.com/outlierprobe/outlierprobe/outlier"
	"github.com/outlierprobe/outlierprobe/selectk"
)

const (
	gatherLimit = 8192 // candidates that are cheaper to gather than to narrow down further
	maxRedraws  = 2    // how often a search draws a new sample when its pivots have missed
	fewPlaces   = 8    // up to here, a pass for each place is cheaper than a histogram
)

// place is a wanted position among a search's sorted candidates, and the index of its value in the result.
type place struct {
	k     int64
	index int
}

// search looks for some places among candidates that lie on all ranks. All ranks agree on all of it but local.
type search[T outlier.Number] struct {
	local    []T
	total    int64
	places   []place // ascending
	byMedian bool    // sampling has failed to halve the candidates
	redraws  int
}

func (s *search[T]) isSmall() bool { return s.total <= gatherLimit }

// extremes are the first and last of a rank's own values in sorted order.
type extremes[T outlier.Number] struct{ least, most T }

func extremesOf[T outlier.Number](x []T) extremes[T] {
	_, tally := selectk.Between(nil, x, 0, 0)
	return extremes[T]{tally.Min, tally.Max}
}

// selection is one call's searches, which take their steps together and so share their rounds.
type selection[T outlier.Number] struct {
	tree     tree
	scratch  *scratch
	searches []search[T]
	step     int
	values   []T
	own      *extremes[T] // known once a pass has read all of the rank's values
}

// selectPlaces returns the ks[i]-th smallest of all ranks' total values, and the extremes of the caller's.
//
// In each step rank 0 picks two pivots from a sample, and the ranks count their candidates around them. That keeps
// 2 to 10%, so 100 billion values take 5 steps. After a step that fails to halve the candidates, the weighted median of medians discards at least
// a quarter, so there are O(log n) steps on any data.
func selectPlaces[T outlier.Number](c Comm, local []T, total int64, ks []int64) ([]T, extremes[T], error) {
	whole := search[T]{local: local, total: total, places: make([]place, len(ks))}
	for i, k := range ks {
		whole.places[i] = place{k, i}
	}
	slices.SortFunc(whole.places, func(a, b place) int { return cmp.Compare(a.k, b.k) })
	s := selection[T]{tree: treeOf(c), scratch: newScratch(), values: make([]T, len(ks))}
	defer s.scratch.release()
	var err error
	if len(ks) > fewPlaces && !whole.isSmall() {
		err = s.splitByHistogram(whole)
	} else if len(ks) > 0 {
		s.add(whole)
	}
	for ; err == nil && len(s.searches) > 0; s.step++ {
		err = s.narrow()
	}
	if s.own == nil {
		s.own = new(extremesOf(local))
	}
	return s.values, *s.own, err
}

// add queues a search, as several if its places are too far apart for one pair of pivots to discard much.
func (s *selection[T]) add(next search[T]) {
	if next.isSmall() || next.byMedian {
		s.searches = append(s.searches, next)
		return
	}
	for rest := next.places; len(rest) > 0; {
		next.places = placesBefore(&rest, rest[0].k+next.total/8)
		s.searches = append(s.searches, next)
	}
}

// placesBefore takes the places below end off the front of places.
func placesBefore(places *[]place, end int64) []place {
	n, _ := slices.BinarySearchFunc(*places, end, func(p place, end int64) int { return cmp.Compare(p.k, end) })
	return cut(places, n)
}

// shifted returns places as they count once so many candidates below them are gone.
func shifted(places []place, gone int64) []place {
	places = slices.Clone(places)
	for i := range places {
		places[i].k -= gone
	}
	return places
}

// The zones into which two pivots cut the candidates, in ascending order.
const (
	belowLo = iota
	atLo
	between
	atHi
	aboveHi
	zones
)

// bracket is a search that has been cut at two pivots.
type bracket[T outlier.Number] struct {
	search[T]
	lo, hi T
	inside []T // the rank's candidates strictly between them
}

// narrow takes one step of all searches.
func (s *selection[T]) narrow() error {
	answers, err := s.askRoot()
	if err != nil {
		return err
	}
	var brackets []bracket[T]
	var counts []int64
	for _, search := range s.searches {
		if search.isSmall() {
			for i, value := range cut(&answers, len(search.places)) {
				s.values[search.places[i].index] = value
			}
			continue
		}
		// No value compares with a NaN pivot. NaNs are all that is below the lowest number.
		pivots := cut(&answers, 2)
		b := bracket[T]{search: search, lo: notNaN(pivots[0]), hi: notNaN(pivots[1])}
		var tally selectk.Tally[T]
		b.inside, tally = selectk.Between(s.scratch.borrow[T](search.expectedInside())[:0], search.local, b.lo, b.hi)
		if s.own == nil {
			s.own = &extremes[T]{tally.Min, tally.Max}
		}
		above := len(search.local) - tally.Below - tally.AtLo - len(b.inside) - tally.AtHi
		brackets = append(brackets, b)
		counts = append(counts, int64(tally.Below), int64(tally.AtLo), int64(len(b.inside)), int64(tally.AtHi), int64(above))
	}
	if err := allreduce(s.tree.comm, Comm.Exchange, counts, Sum); err != nil {
		return err
	}
	s.searches = s.searches[:0]
	for _, b := range brackets {
		s.follow(b, cut(&counts, zones))
	}
	return nil
}

// follow takes each place into its zone, given all ranks' counts of the zones.
func (s *selection[T]) follow(b bracket[T], counts []int64) {
	before, rest := int64(0), b.places
	for zone, count := range counts {
		if places := placesBefore(&rest, before+count); len(places) > 0 {
			s.enterZone(b, zone, places, before, count)
		}
		before += count
	}
}

func (s *selection[T]) enterZone(b bracket[T], zone int, places []place, before, count int64) {
	candidates := b.inside
	switch {
	case zone == atLo:
		s.found(places, b.lo)
		return
	case zone == atHi:
		s.found(places, b.hi)
		return
	case zone == belowLo && b.lo == lowest[T]():
		s.found(places, T(math.NaN()))
		return
	case zone != between && !b.byMedian && b.redraws < maxRedraws:
		// The same step again costs one more pass. Copying all of one side would cost thirty.
		s.add(search[T]{local: b.local, total: b.total, places: places, redraws: b.redraws + 1})
		return
	case zone == belowLo:
		candidates = slices.DeleteFunc(slices.Clone(b.local), func(v T) bool { return v >= b.lo })
	case zone == aboveHi:
		candidates = slices.DeleteFunc(slices.Clone(b.local), func(v T) bool { return !cmp.Less(b.hi, v) })
	}
	s.add(search[T]{
		local: candidates, total: count, places: shifted(places, before),
		byMedian: !b.byMedian && count > b.total/2, redraws: b.redraws,
	})
}

func (s *selection[T]) found(places []place, value T) {
	for _, p := range places {
		s.values[p.index] = value
	}
}
