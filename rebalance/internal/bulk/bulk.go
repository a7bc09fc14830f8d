// Package bulk has the loops over long slices that the planners and solvers share.
package bulk

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"sync/atomic"
)

// Append doubles a full slice. The built-in append grows a long one by a quarter,
// which leaves four times its size in garbage.
func Append[E any](s []E, e E) []E {
	if len(s) == cap(s) {
		s = slices.Grow(s, len(s)+1)
	}
	return append(s, e)
}

// Sum adds in order, so that it rounds alike on every machine.
func Sum(values []float64) (total float64) {
	for _, v := range values {
		total += v
	}
	return total
}

// InParallel calls do for 0 to jobs-1, on at most that many threads.
func InParallel(jobs, threads int, do func(job int)) {
	var next atomic.Int64
	work := func() {
		for job := int(next.Add(1)) - 1; job < jobs; job = int(next.Add(1)) - 1 {
			do(job)
		}
	}
	var others sync.WaitGroup
	for range min(jobs, threads) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
}

// SortByKey sorts items in place by rising key, stably and in linear time.
func SortByKey(items []int32, key func(item int32) float64) []int32 {
	const digitBits, few = 11, 128
	if len(items) < few {
		slices.SortStableFunc(items, func(a, b int32) int { return cmp.Compare(key(a), key(b)) })
		return items
	}
	type entry struct {
		bits uint64
		item int32
	}
	entries, spare := make([]entry, len(items)), make([]entry, len(items))
	for i, item := range items {
		bits := math.Float64bits(key(item) + 0) // -0 + 0 is 0
		entries[i] = entry{bits ^ (uint64(int64(bits)>>63) | 1<<63), item}
	}
	for shift := 0; shift < 64; shift += digitBits {
		var next [1 << digitBits]int32
		digit := func(e entry) uint64 { return e.bits >> (shift & 63) % uint64(len(next)) }
		for _, e := range entries {
			next[digit(e)]++
		}
		total := int32(0)
		for d := range next {
			next[d], total = total, total+next[d]
		}
		for _, e := range entries {
			spare[next[digit(e)]] = e
			next[digit(e)]++
		}
		entries, spare = spare, entries
	}
	for i, e := range entries {
		items[i] = e.item
	}
	return items
}
