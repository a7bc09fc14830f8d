package main

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/outlierprobe/outlierprobe/bench/internal/harness"
	"github.com/outlierprobe/outlierprobe/outlier"
	"github.com/outlierprobe/outlierprobe/selectk"
)

// contender works on each n elements of batch. It returns its time, and the sum
// of its answers, or NaN if they do not compare with the others'.
type contender[T element] func(batch []T, n, k int) (answers float64, elapsed time.Duration)

// work is a row of the table: ours, then the peers, at several values of k.
type work[T element] struct {
	ks         func(n int) []int
	inPlace    bool
	contenders []contender[T]
}

func fourPlaces(n int) []int { return []int{n / 2, n / 10, n * 9 / 10, n * 99 / 100} }
func middle(n int) []int     { return []int{n / 2} }
func topCounts(n int) []int  { return []int{min(n, 1000), min(n, 100), min(n, 10)} }

func only(k int) func(int) []int { return func(int) []int { return []int{k} } }

func works[T element]() map[string]work[T] {
	against := func(ours contender[T], method highwayMethod, numpyMethod numpyMethod) []contender[T] {
		if !*withNumpy {
			return []contender[T]{ours, highway[T](method)}
		}
		return []contender[T]{ours, highway[T](method), numpy[T](numpyMethod, nil)}
	}
	even := func() float64 { return 0.5 + rand.Float64() }
	heavy := func() float64 { return 1 / (1 - rand.Float64()) }
	return map[string]work[T]{
		"select":         {fourPlaces, false, against(runSelect[T], copyAndVQSelect, numpyPartition)},
		"partition":      {fourPlaces, true, against(runPartition[T], vqSelect, numpyInPlace)},
		"rows":           {middle, false, against(runRows[T](), copyAndVQSelect, numpyPartition)},
		"median":         {middle, false, against(each(median[T]), vqMedian, numpyMedian)},
		"quantiles9":     {only(9), false, against(each(quantiles[T]), recursiveVQSelect, numpyQuantiles)},
		"quantiles99":    {only(99), false, against(each(quantiles[T]), recursiveVQSelect, numpyQuantiles)},
		"ratio":          {fourPlaces, false, against(each(ratio[T]), copyAndVQSelect, numpyPartition)},
		"topk":           {topCounts, false, []contender[T]{runTop[T], numpy[T](numpyTop, nil)}},
		"weighted":       {fourPlaces, false, weighted[T](even)},
		"weighted-heavy": {fourPlaces, false, weighted[T](heavy)},
		"analyze":        {middle, false, []contender[T]{each(analyze[T]), each(ratio[T])}},
		"sort":           {middle, false, []contender[T]{runSelect[T], each(sortAndQuantile[T]())}},
	}
}

// each makes a contender of a call that is too long for one more indirection to show.
func each[T element](call func(x []T, k int) float64) contender[T] {
	return func(batch []T, n, k int) (sum float64, _ time.Duration) {
		start := time.Now()
		for ; len(batch) >= n; batch = batch[n:] {
			sum += call(batch[:n], k)
		}
		return sum, time.Since(start)
	}
}

func runSelect[T element](batch []T, n, k int) (sum float64, _ time.Duration) {
	start := time.Now()
	for ; len(batch) >= n; batch = batch[n:] {
		kth, _ := selectk.Select(batch[:n], k)
		sum += float64(kth)
	}
	return sum, time.Since(start)
}

func runPartition[T element](batch []T, n, k int) (sum float64, _ time.Duration) {
	start := time.Now()
	for ; len(batch) >= n; batch = batch[n:] {
		kth, _ := selectk.Partition(batch[:n], k)
		sum += float64(kth)
	}
	return sum, time.Since(start)
}

func runRows[T element]() contender[T] {
	var dst []T
	return func(batch []T, n, k int) (sum float64, elapsed time.Duration) {
		dst = append(dst[:0], make([]T, len(batch)/n)...)
		start := time.Now()
		harness.Check(selectk.SelectRows(dst, batch, k))
		elapsed = time.Since(start)
		for _, kth := range dst {
			sum += float64(kth)
		}
		return sum, elapsed
	}
}

func median[T element](x []T, _ int) float64 { return harness.Must(selectk.Median(x)) }

// quantiles interpolates, which takes twice the places that the peers are asked for.
func quantiles[T element](x []T, count int) float64 {
	qs := make([]float64, count)
	for i := range qs {
		qs[i] = float64(i+1) / float64(count+1)
	}
	harness.Must(selectk.Quantiles(x, qs, selectk.Linear))
	return math.NaN()
}

// runTop sums its answers off the clock, as the peer does.
func runTop[T element](batch []T, n, k int) (sum float64, elapsed time.Duration) {
	tops := make([][]int, len(batch)/n)
	start := time.Now()
	for i := range tops {
		tops[i] = harness.Must(selectk.TopK(batch[i*n:][:n], k))
	}
	elapsed = time.Since(start)
	for i, top := range tops {
		for _, index := range top {
			sum += float64(batch[i*n+index])
		}
	}
	return sum, elapsed
}

func quantileAt(n, k int) float64 { return (float64(k) + 0.5) / float64(n) }

func weighted[T element](draw func() float64) []contender[T] {
	var weights []float64
	weightsFor := func(n int) []float64 {
		for len(weights) < n {
			weights = append(weights, draw())
		}
		return weights[:n]
	}
	ours := func(batch []T, n, k int) (float64, time.Duration) {
		weights := weightsFor(n)
		return each(func(x []T, k int) float64 {
			return float64(harness.Must(selectk.WeightedQuantile(x, weights, quantileAt(n, k))))
		})(batch, n, k)
	}
	theirs := func(batch []T, n, k int) (float64, time.Duration) {
		return numpy[T](numpyWeighted, weightsFor(n))(batch, n, k)
	}
	return []contender[T]{ours, theirs}
}

func ratio[T element](x []T, k int) float64 {
	harness.Must(outlier.Ratio(x, quantileAt(len(x), k)))
	return math.NaN()
}

func analyze[T element](x []T, _ int) float64 {
	harness.Must(outlier.Analyze(x, outlier.Rule{}))
	return math.NaN()
}

func sortAndQuantile[T element]() func(x []T, k int) float64 {
	var sorted []float64
	return func(x []T, k int) float64 {
		sorted = sorted[:0]
		for _, v := range x {
			sorted = append(sorted, float64(v))
		}
		slices.Sort(sorted)
		return stat.Quantile(quantileAt(len(x), k), stat.Empirical, sorted, nil)
	}
}
