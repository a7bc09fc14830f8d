package selectk

import (
	"math/bits"
	"slices"
	"strings"
)

// selectPlaces selects numbers at the workspace's places, which may be in any order and may repeat.
func selectPlaces[E any](w *workspace, e *engine, x []E) wanted {
	slices.Sort(w.places)
	places := slices.Compact(w.places)
	w.keys = slices.Grow(w.keys[:0], len(places))[:len(places)]
	w.scratchPlaces = append(w.scratchPlaces[:0], places...)
	e.many(e, w, address(x), len(x), w.scratchPlaces, w.keys)
	return wanted{places, w.keys}
}

// partitionStrings partitions x at each of the ascending places, of which x starts at offset.
func partitionStrings(x []string, offset int, places []int) {
	if len(places) == 0 {
		return
	}
	middle := len(places) / 2
	k := places[middle] - offset
	partitionCompared(x, k, strings.Compare)
	partitionStrings(x[:k], offset, places[:middle])
	partitionStrings(x[k+1:], offset+k+1, places[middle+1:])
}

// wanted is ascending places, and room for the key at each.
type wanted struct {
	places []int
	keys   []int64
}

func (w wanted) keyAt(place int) int64 {
	i, _ := slices.BinarySearch(w.places, place)
	return w.keys[i]
}

// divide separates the places before the given one from the others, which then count from there.
func (w wanted) divide(place int) (before, after wanted) {
	i, _ := slices.BinarySearch(w.places, place)
	for j := i; j < len(w.places); j++ {
		w.places[j] -= place
	}
	return wanted{w.places[:i], w.keys[:i]}, wanted{w.places[i:], w.keys[i:]}
}

// many finds the wanted keys of x, which it may reorder if it owns it. It overwrites the places.
func (s selector[W]) many(x []W, o order, w wanted, depth int, owned bool) {
	s.manyWithin(x, o, w, depth, owned, 2*bits.Len(uint(len(w.places))))
}

// manyWithin first tries to copy only what is near the places. Then it cuts the copy among them.
// Beyond the given number of levels it cuts exactly, so the time is O(n log places).
func (s selector[W]) manyWithin(x []W, o order, w wanted, depth int, owned bool, levels int) {
	count := len(w.places)
	switch {
	case count == 0:
		return
	case count == 1 || count == 2 && (w.places[1]-w.places[0] <= len(x)/4 || len(x) <= s.networkMax):
		w.keys[0], w.keys[count-1] = s.pair(x, o, w.places[0], w.places[count-1], depth, nil)
		return
	case len(x) > s.networkMax && s.allEqual(x):
		for i := range w.keys {
			w.keys[i] = keyOf(x[0], o)
		}
		return
	case !owned && (s.manyByGates(x, o, w, depth) || s.manyByBuckets(x, o, w, depth)):
		return
	}
	src := x
	if !owned {
		x, depth = s.buffer[W](depth, len(x))[:len(x)], depth+1
	}
	if len(x) <= s.networkMax {
		copy(x, src)
		s.sort(address(x), len(x), o)
		for i, place := range w.places {
			w.keys[i] = keyOf(x[place], o)
		}
		return
	}
	// An interpolated quantile has two adjacent places, which are best left together.
	middle := count / 2
	if count > 2 && w.places[middle]-w.places[middle-1] == 1 {
		middle++
	}
	var small int
	if levels > 0 {
		pivot := s.pivotNear(src, o, (w.places[middle-1]+w.places[middle])/2, depth)
		small = s.cutInto(x, src, o, pivot, depth)
		if small == 0 { // the pivot is the least key, and not the only one
			small = s.cut(x, o, pivot+1, depth)
		}
	} else {
		small = w.places[middle]
		copy(x, src)
		s.partition(x, o, small, depth)
	}
	before, after := w.divide(small)
	s.manyWithin(x[:small], o, before, depth, true, levels-1)
	s.manyWithin(x[small:], o, after, depth, true, levels-1)
}
