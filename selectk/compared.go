package selectk

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

// This file selects among elements that have no integer key: strings, and those of PartitionFunc.

// partitionCompared chooses its pivots as selector.partition does, from a sample that it gathers at the front of x.
func partitionCompared[E any](x []E, k int, compare func(a, b E) int) {
	const insertionMax = 8
	for budget := passBudget * int64(len(x)); len(x) > insertionMax; budget -= int64(len(x)) {
		if budget < 0 {
			mediansFunc(x, k, compare)
			return
		}
		size := 4
		if len(x) > 64 {
			size = sampleSize(len(x))
		}
		from := newSampler(size, 0)
		for i := range size {
			j := from.index(len(x))
			x[i], x[j], from = x[j], x[i], from.advanced()
		}
		// The end of k's bracket that cuts off more, but not beyond the middle, finds the median in about 1.5 passes.
		lo, hi := bracketIndices(len(x), k, size, 1)
		pivot := max(lo, size/2)
		if k < len(x)/2 {
			pivot = min(hi, size/2)
		}
		partitionCompared(x[:size], pivot, compare)
		x, k = narrowFunc(x, k, pivot, compare)
	}
	insertionSortFunc(x, compare)
}

var stringBuffers = sync.Pool{New: func() any { return new([]string) }}

// kthString is selector.kth for strings, with one bracket and then a whole copy.
func kthString(x []string, k int) string {
	pooled := stringBuffers.Get().(*[]string)
	work := (*pooled)[:0]
	defer func() {
		clear(work[:min(cap(work), len(x))]) // the pool must not keep the caller's strings alive
		*pooled = work
		stringBuffers.Put(pooled)
	}()
	if len(x) > 1024 {
		size := sampleSize(len(x))
		for from := newSampler(size, 0); len(work) < size; from = from.advanced() {
			work = append(work, x[from.index(len(x))])
		}
		i, j := bracketIndices(len(x), k, size, 1)
		slices.Sort(work)
		lo, hi := work[max(i, 0)], work[min(j, size-1)]
		if i < 0 {
			lo = ""
		}
		if j >= size {
			hi = slices.Max(x)
		}
		var t Tally[string]
		work, t = betweenCompared(slices.Grow(work[:0], (j-i+2)*(len(x)/size)), x, lo, hi)
		switch within := k - t.Below - t.AtLo; {
		case k < t.Below || within >= len(work)+t.AtHi:
		case within < 0:
			return lo
		case within >= len(work):
			return hi
		default:
			partitionCompared(work, within, strings.Compare)
			return work[within]
		}
	}
	work = append(work[:0], x...)
	partitionCompared(work, k, strings.Compare)
	return work[k]
}

// betweenCompared is Between without the extremes.
func betweenCompared[S ~[]E, E cmp.Ordered](dst, x S, lo, hi E) (S, Tally[E]) {
	var t Tally[E]
	for _, v := range x {
		if c := cmp.Compare(v, lo); c <= 0 {
			t.Below += bit(c < 0)
			t.AtLo += bit(c == 0)
		} else if c = cmp.Compare(v, hi); c < 0 {
			dst = append(dst, v)
		} else {
			t.AtHi += bit(c == 0)
		}
	}
	return dst, t
}

// asStrings and selectString are for an E whose kind is string.
func asStrings[E any](x []E) []string { return unsafe.Slice((*string)(address(x)), len(x)) }

func selectString[E any](x []E, k int) E {
	kth := kthString(asStrings(x), k)
	return *(*E)(unsafe.Pointer(&kth))
}
