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

// The buffers of top. Its selections and sorts use those from topDepth on.
const (
	topEntries = iota
	topKeys
	topDepth
)

// top fills indices with those of the greatest keys. The lower end of a bracket
// lets a few more candidates through than are needed, and the rest of the work is on them.
func (s selector[W]) top(x []W, o order, indices []int) {
	n, k := len(x), len(indices)
	var found []int64
	if n <= 2*k {
		found = s.candidates(x, o, leastKey[W](), k)
	} else if n > s.networkMax {
		found = s.candidates(x, o, s.bracketOf(x, o, n-k, n-k, topDepth, 0, 1).lo, k)
	}
	if len(found) < k {
		found = s.candidates(x, o, s.kth(x, o, n-k, topDepth), k)
	}
	s.rank(indices, found, x, o)
}

// candidates returns the ascending indices of the elements from threshold up.
func (s selector[W]) candidates(x []W, o order, threshold int64, k int) (indices []int64) {
	workers := workersFor(x)
	if workers == 1 || k > len(x)/64 { // joining that many would cost more than threads save
		return s.candidatesFrom(0, x, o, threshold, k)
	}
	parts := inParts(s, workers, len(x), markedWords, func(own selector[W], from, to int) []int64 {
		return own.candidatesFrom(from, x[:to], o, threshold, k)
	})
	for _, part := range parts {
		indices = extend(s.workspace, topEntries, indices, part)
	}
	return indices
}

// candidatesFrom is candidates on one thread. Once it has k, it takes no more that only equal the threshold.
func (s selector[W]) candidatesFrom(start int, x []W, o order, threshold int64, k int) (indices []int64) {
	first, last := equalKeys[W](threshold, o)
	indices = roomFor(s.workspace, topEntries, indices, k+k/8+min(len(x), markedWords))
	for ; start < len(x); start += markedWords {
		chunk := x[start:min(start+markedWords, len(x))]
		var marked []uint64
		if len(indices) < k {
			marked = s.markFrom(&s.marks[0], chunk, o, first)
		} else {
			marked = s.markAbove(&s.marks[0], chunk, o, last)
		}
		indices = appendMarks(roomFor(s.workspace, topEntries, indices, len(chunk)+markSlack), marked, start, k > len(x)/256)
	}
	return indices
}

// rank fills indices with the greatest of the elements that entries name in ascending order. An entry has an index in
// its low bits. Above them, rank writes as much of the element's distance from the greatest key as fits, and sorts the entries.
func (s selector[W]) rank(indices []int, entries []int64, x []W, o order) {
	indexBits, place := bits.Len(uint(len(x))), len(entries)-len(indices)
	mask := int64(1)<<indexBits - 1
	keys := buffer[W](s.workspace, topKeys, len(entries))[:len(entries)]
	varying := gatherKeys(keys, x, o, entries, mask)
	var ends extremes
	last, _ := s.pair(keys, order{}, place, place, topDepth, &ends)
	if o.flip != 0 && last <= o.bias { // both zeros are ties, and so are all NaNs
		for i, key := range keys {
			first, _ := equalKeys[W](int64(key), o)
			keys[i] = W(first)
		}
		last, _ = equalKeys[W](last, o)
		varying = 1
	}
	spareBits := bits.LeadingZeros64(uint64(ends.most - last))
	entries = packAbove(entries, indices, keys, last, ends.most, mask, spareBits)
	selector[int64]{&engines[reflect.Int64].kernels, s.workspace}.sortDistinct(entries, 2*indexBits)
	for i, entry := range entries {
		indices[i] = int(entry & mask)
	}
	if spareBits+bits.TrailingZeros64(varying) > indexBits { // the indices have displaced no bit that matters
		return
	}
	// Keys that now look alike are ranked again among themselves.
	for start, end := 0, 1; end < len(entries); start, end = end, end+1 {
		for end < len(entries) && entries[end]^entries[start] <= mask {
			end++
		}
		if end-start > 1 {
			s.rank(indices[start:end], entries[start:end], x, o)
		}
	}
}

// gatherKeys sets keys to those of the entries' elements, and returns the bits in which any two differ.
// Inlined, its loop would run out of registers.
//
//go:noinline
func gatherKeys[W word](keys, x []W, o order, entries []int64, mask int64) (varying uint64) {
	first := o.key(int64(x[entries[0]&mask]))
	for i, entry := range entries[:len(keys)] {
		key := o.key(int64(x[entry&mask]))
		keys[i], varying = W(key), varying|uint64(key^first)
	}
	return varying
}

// packAbove returns the entries whose keys are above last, with their distances from most.
// Those at last need no sorting, and go straight to the end of indices.
func packAbove[W word](entries []int64, indices []int, keys []W, last, most, mask int64, spareBits int) []int64 {
	count, ties := 0, 0
	for i, key := range keys[:len(entries)] {
		index := entries[i] & mask
		if int64(key) == last && ties < len(indices) {
			indices[ties] = int(index)
			ties++
		}
		entries[count] = int64(uint64(most-int64(key))<<(spareBits&63)>>1)&^mask | index
		count += bit(int64(key) > last)
	}
	copy(indices[count:], indices[:ties])
	return entries[:count]
}

// sortDistinct is a quicksort of keys that all differ, which gives up after the given number of levels.
func (s selector[W]) sortDistinct(keys []W, levels int) {
	for ; len(keys) > s.networkMax; levels-- {
		if levels == 0 {
			slices.Sort(keys)
			return
		}
		small := s.cut(keys, order{}, s.pivotNear(keys, order{}, len(keys)/2, topDepth), topDepth)
		s.sortDistinct(keys[:small], levels-1)
		keys = keys[small:]
	}
	if len(keys) > 1 {
		s.sort(address(keys), len(keys), order{})
	}
}
