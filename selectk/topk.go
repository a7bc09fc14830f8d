package selectk

import (
	"cmp"
	"fmt"
	"math/bits"
	"reflect"
	"slices"
)

// TopK returns the indices of the k largest elements of x, the largest first
// and ties by index, and leaves x untouched. k is from 0 to len(x). NaN counts as
// less than any number. It takes O(n + k log k) time.
func TopK[S ~[]E, E cmp.Ordered](x S, k int) ([]int, error) {
	switch {
	case k == 0:
		return []int{}, nil
	case len(x) == 0:
		return nil, ErrEmpty
	case k < 0 || k > len(x):
		return nil, fmt.Errorf("%w: %d is not in [0, %d]", ErrRange, k, len(x))
	}
	e := &engines[reflect.TypeFor[E]().Kind()]
	if e.algorithms == nil {
		return topCompared(x, k), nil
	}
	indices := make([]int, k)
	e.top(e, address(x), len(x), indices)
	return indices, nil
}

// topCompared is TopK for strings.
func topCompared[E cmp.Ordered](x []E, k int) []int {
	last, _ := Select(x, len(x)-k)
	top := make([]int, 0, k)
	var ties []int
	for i, v := range x {
		if c := cmp.Compare(v, last); c > 0 {
			top = append(top, i)
		} else if c == 0 && len(ties) < k {
			ties = append(ties, i)
		}
	}
	slices.SortFunc(top, func(a, b int) int { return cmp.Or(cmp.Compare(x[b], x[a]), a-b) })
	return append(top, ties[:k-len(top)]...)
}

// narrowEntryBits is the most bits that an index and k take together for a ranking in 32 bits,
// which sorts twice as fast. What is left then tells most of the k keys apart.
const narrowEntryBits = 27

// top fills indices with those of the greatest keys.
func (s selector[W]) top(x []W, o order, indices []int) {
	indexBits := bits.Len(uint(len(x) - 1))
	if indexBits+bits.Len(uint(len(indices))) <= narrowEntryBits {
		ranking[W, int32]{s, selector[int32]{&engines[reflect.Int32].kernels, s.workspace}, x, o, indexBits}.fill(indices)
	} else {
		ranking[W, int64]{s, selector[int64]{&engines[reflect.Int64].kernels, s.workspace}, x, o, indexBits}.fill(indices)
	}
}

// ranking orders elements of x by sorting entries of type P. An entry has an element's
// index in its low bits, and above them as much of its distance from the greatest key as fits.
type ranking[W, P word] struct {
	selector[W]
	sorter    selector[P]
	x         []W
	o         order
	indexBits int
}

// The buffers of a ranking. Its selections and sorts use those from rankingDepth on.
const entryDepth, keyDepth, rankingDepth = 0, 1, 2

// fill lets a few more candidates than it needs through the lower end of a bracket, and ranks those.
func (r ranking[W, P]) fill(indices []int) {
	n, k := len(r.x), len(indices)
	threshold := leastKey[W]()
	if n > max(2*k, r.networkMax) {
		threshold = r.bracketOf(r.x, r.o, n-k, n-k, rankingDepth, 0, 1).lo
	}
	entries := r.candidates(threshold, k)
	if len(entries) < k {
		entries = r.candidates(r.kth(r.x, r.o, n-k, rankingDepth), k)
	}
	r.rank(indices, entries)
}

// candidates returns the ascending indices of the elements from threshold up. Once a thread has k, it takes no more that only equal the threshold.
func (r ranking[W, P]) candidates(threshold int64, k int) (indices []P) {
	workers := workersFor(r.x)
	if workers == 1 {
		return r.candidatesIn(r.selector, 0, len(r.x), threshold, k)
	}
	for _, part := range inParts(r.selector, workers, len(r.x), markedWords, func(own selector[W], from, to int) []P {
		return r.candidatesIn(own, from, to, threshold, k)
	}) {
		indices = extend(r.workspace, entryDepth, indices, part)
	}
	return indices
}

func (r ranking[W, P]) candidatesIn(s selector[W], from, to int, threshold int64, k int) (indices []P) {
	first, last := equalKeys[W](threshold, r.o)
	for ; from < to; from += markedWords {
		chunk := r.x[from:min(from+markedWords, to)]
		mark := s.markFrom
		if len(indices) >= k {
			mark, first = s.markAbove, last
		}
		indices = roomFor(s.workspace, entryDepth, indices, len(chunk)+listSlack)
		indices = appendMarks(indices, mark(&s.marks[0], chunk, r.o, first), from, k > len(r.x)/256)
	}
	return indices
}

// rank fills indices with the greatest of the entries, whose indices ascend. It overwrites them.
func (r ranking[W, P]) rank(indices []int, entries []P) {
	mask := P(1)<<r.indexBits - 1
	keys := buffer[W](r.workspace, keyDepth, len(entries))[:len(entries)]
	varying := gatherKeys(keys, r.x, r.o, entries, mask)
	var ends extremes
	last, _ := r.pair(keys, order{}, len(keys)-len(indices), len(keys)-len(indices), rankingDepth, &ends)
	if r.o.flip != 0 && last <= r.o.bias { // both zeros, and all NaNs, are ties
		for i, key := range keys {
			first, _ := equalKeys[W](int64(key), r.o)
			keys[i] = W(first)
		}
		last, _ = equalKeys[W](last, r.o)
		varying = 1
	}
	cutBits := max(0, bits.Len64(uint64(ends.most-last))+r.indexBits-bits.Len64(uint64(greatestKey[P]())))
	entries = packAbove(entries, indices, keys, last, ends.most, cutBits, r.indexBits)
	r.sorter.sortDistinct(entries, rankingDepth, 2*r.indexBits)
	for i, entry := range entries {
		indices[i] = int(entry & mask)
	}
	if cutBits <= bits.TrailingZeros64(varying) {
		return
	}
	// Keys that were cut to look alike are ranked again among themselves.
	for end := 1; end < len(entries); end++ {
		if start := end - 1; entries[end]^entries[start] <= mask {
			for end < len(entries) && entries[end]^entries[start] <= mask {
				end++
			}
			r.rank(indices[start:end], entries[start:end])
		}
	}
}

// gatherKeys sets keys to those of the entries' elements, and returns the bits in which any two differ.
//
//go:noinline
func gatherKeys[W, P word](keys, x []W, o order, entries []P, mask P) (varying uint64) {
	first := o.key(int64(x[entries[0]&mask]))
	for i, entry := range entries[:len(keys)] {
		key := o.key(int64(x[entry&mask]))
		keys[i], varying = W(key), varying|uint64(key^first)
	}
	return varying
}

// packAbove returns the entries whose keys are above last, with their distances from most.
// Those at last need no sorting, and go straight to the end of indices.
//
//go:noinline
func packAbove[W, P word](entries []P, indices []int, keys []W, last, most int64, cutBits, indexBits int) []P {
	mask, count, ties := P(1)<<indexBits-1, 0, indices[:0:len(indices)]
	for i, key := range keys[:len(entries)] {
		index := entries[i] & mask
		if int64(key) == last && len(ties) < cap(ties) {
			ties = append(ties, int(index))
		}
		entries[count] = P(uint64(most-int64(key))>>(cutBits&63)<<(indexBits&63)) | index
		count += bit(int64(key) > last)
	}
	copy(indices[count:], ties)
	return entries[:count]
}

// sortDistinct is a quicksort of keys that all differ, which gives up after the given number of levels.
func (s selector[W]) sortDistinct(keys []W, depth, levels int) {
	for ; len(keys) > s.networkMax; levels-- {
		if levels == 0 {
			slices.Sort(keys)
			return
		}
		small := s.cut(keys, order{}, s.pivotNear(keys, order{}, len(keys)/2, depth), depth)
		s.sortDistinct(keys[:small], depth, levels-1)
		keys = keys[small:]
	}
	if len(keys) > 1 {
		s.sort(address(keys), len(keys), order{})
	}
}
