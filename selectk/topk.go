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

// shortlist is the elements that may be among the greatest.
type shortlist[W word] struct {
	entries []int64 // each has an index in its low bits, and these ascend
	keys    []W     // of the first entries
	varying uint64  // the bits in which any of keys differs from that of the input's first element
}

// top fills indices with those of the greatest keys. The lower end of a bracket
// lets a few more candidates through than are needed, and the rest of the work is on them.
func (s selector[W]) top(x []W, o order, indices []int) {
	n, k := len(x), len(indices)
	var found shortlist[W]
	if n <= 2*k {
		s.candidates(&found, x, o, leastKey[W](), k)
	} else if n > s.networkMax {
		b, _ := s.bracketOf(x, o, n-k, n-k, topDepth, 0, 1)
		s.candidates(&found, x, o, b.lo, k)
	}
	if len(found.entries) < k {
		found = shortlist[W]{}
		s.candidates(&found, x, o, s.kth(x, o, n-k, topDepth), k)
	}
	s.rank(indices, &found, x, o)
}

// candidates fills an empty list with the elements from threshold up.
func (s selector[W]) candidates(l *shortlist[W], x []W, o order, threshold int64, k int) {
	workers := workersFor(x)
	if workers == 1 || k > len(x)/64 { // joining that many would cost more than threads save
		s.candidatesFrom(l, 0, x, o, threshold, k)
		return
	}
	parts := inParts(s, workers, len(x), markedWords, func(own selector[W], from, to int) (part shortlist[W]) {
		own.candidatesFrom(&part, from, x[:to], o, threshold, k)
		own.gather(&part, x, o, -1)
		return part
	})
	for _, part := range parts {
		l.entries, l.keys = s.extend(topEntries, l.entries, part.entries), s.extend(topKeys, l.keys, part.keys)
		l.varying |= part.varying
	}
}

// gatherBatch is how many keys repay a gather. By the end of a long input, the first would have left the cache.
const gatherBatch = 256

// candidatesFrom is candidates on one thread. Once it has k, it takes no more that only equal the threshold.
func (s selector[W]) candidatesFrom(l *shortlist[W], start int, x []W, o order, threshold int64, k int) {
	first, last := equalKeys[W](threshold, o)
	l.entries = s.roomFor(topEntries, l.entries, k+k/8+min(len(x), markedWords))
	for ; start < len(x); start += markedWords {
		if len(l.entries)-len(l.keys) >= gatherBatch {
			l.keys = s.roomFor(topKeys, l.keys, k+k/8-len(l.keys)) // at once, not step by step
			s.gather(l, x, o, -1)
		}
		chunk := x[start:min(start+markedWords, len(x))]
		var marked []uint64
		if len(l.entries) < k {
			marked = s.markFrom(&s.marks[0], chunk, o, first)
		} else {
			marked = s.markAbove(&s.marks[0], chunk, o, last)
		}
		l.entries = appendMarks(s.roomFor(topEntries, l.entries, len(chunk)+markSlack), marked, start, k > len(x)/256)
	}
}

// gather reads the keys that l lacks. mask is the bits of an entry's index.
func (s selector[W]) gather(l *shortlist[W], x []W, o order, mask int64) {
	known := len(l.keys)
	l.keys = s.roomFor(topKeys, l.keys, len(l.entries)-known)[:len(l.entries)]
	l.varying |= gatherKeys(l.keys[known:], x, o, l.entries[known:], mask)
}

// rank fills indices with the greatest elements of l. Above each entry's index it writes as much of the
// element's distance from the greatest key as fits, and sorts the entries.
func (s selector[W]) rank(indices []int, l *shortlist[W], x []W, o order) {
	indexBits, place := bits.Len(uint(len(x))), len(l.entries)-len(indices)
	mask := int64(1)<<indexBits - 1
	s.gather(l, x, o, mask)
	entries, keys, varying := l.entries, l.keys, l.varying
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
			s.rank(indices[start:end], &shortlist[W]{entries: entries[start:end]}, x, o)
		}
	}
}

// gatherKeys sets keys to those of the entries' elements, and returns the bits in which any differs from x[0]'s.
// Inlined, its loop would run out of registers.
//
//go:noinline
func gatherKeys[W word](keys, x []W, o order, entries []int64, mask int64) (varying uint64) {
	first := o.key(int64(x[0]))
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
