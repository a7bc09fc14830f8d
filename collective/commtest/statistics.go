package commtest

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/outlierprobe/outlierprobe/collective"
	"github.com/outlierprobe/outlierprobe/outlier"
	"github.com/outlierprobe/outlierprobe/selectk"
)

func randomInts(seed, n int) []int64 {
	random, values := rand.New(rand.NewPCG(uint64(seed), 1)), make([]int64, n)
	for i := range values {
		values[i] = random.Int64()
	}
	return values
}

func check(r *rank) {
	r.checksRight(func(rank int) int64 { return 1<<53 + int64(rank) }, outlier.Rule{})
	r.checksRight(func(rank int) uint8 { return uint8(1 + rank/max(r.size-1, 1)*200) }, outlier.Rule{Quantile: 0.9})
	r.checksRight(func(rank int) float32 { return float32(rank) / 3 }, outlier.Rule{Threshold: 1.5})
}

func (r *rank) checksRight[T outlier.Number](loadOf func(rank int) T, rule outlier.Rule) {
	want, _ := outlier.Analyze(r.everyRank(loadOf), rule)
	got, err := collective.Check(r, loadOf(r.self), rule)
	r.succeeds("Check", err)
	r.equal("Check", got, want)
}

func faults(r *rank) {
	last := r.size - 1

	_, err := collective.Check(r, r.onLast(math.NaN(), 1), outlier.Rule{})
	r.blames(err, last, "NaN")
	_, err = collective.Ratio(r, []float64{1, r.onLast(-3.0, 2)}, 0.5)
	r.blames(err, last, "index 1: -3")
	_, err = collective.Summarize(r, []float64{r.onLast(math.Inf(1), 2)})
	r.blames(err, last, "index 0: +Inf")
	r.blames(collective.Agree(r, r.onLast(errors.New("no such file"), nil)), last, "no such file")

	_, err = collective.Check(r, 1, outlier.Rule{Quantile: 90})
	r.fails("Check at quantile 90", err, outlier.ErrQuantile)
	_, err = collective.Check(r, 1, outlier.Rule{Threshold: r.onLast(2.0, 0)})
	r.succeeds("a default that one rank spells out", err)
	if r.size == 1 {
		return
	}

	_, err = collective.Check(r, 1, outlier.Rule{Threshold: r.onLast(3.0, 2)})
	r.blames(err, last, "threshold 3")
	r.fails("different thresholds", err, collective.ErrMismatch)
	_, err = collective.Select(r, []int{1}, int64(r.onLast(1, 0)))
	r.blames(err, last, "k 1")
	if r.self == last {
		_, _, err = collective.Allgatherv(r, []int32{1, 2})
	} else {
		_, _, err = collective.Allgatherv(r, []int64{1})
	}
	r.blames(err, last, "int32")
	if r.self == last {
		_, err = collective.Select(r, []int{1}, 0)
	} else {
		_, err = collective.Check(r, 1, outlier.Rule{})
	}
	r.blames(err, last, "Select")
}

func selection(r *rank) {
	const n = 30_000
	r.selectsRight("a few values", func(rank int) []int16 { return []int16{int16(-rank), 7} }, 0, 1)
	r.selectsRight("even ranks", func(rank int) []int64 { return randomInts(rank, n/r.size) }, 0, 0.5, 1)
	r.selectsRight("all on one rank", func(rank int) []int64 { return randomInts(rank, n*((rank+1)/r.size)) }, 0.9)
	r.selectsRight("ties", func(rank int) []uint8 { return slices.Repeat([]uint8{uint8(rank % 2)}, n/r.size) }, 0.25, 1)
	r.selectsRight("NaN and infinities", func(int) []float64 {
		return slices.Repeat([]float64{math.Inf(1), math.NaN(), math.Inf(-1), -2.5}, n/r.size)
	}, 0.1, 0.3, 1)

	_, err := collective.Select(r, []int(nil), 0)
	r.fails("Select of nothing", err, selectk.ErrEmpty)
	_, err = collective.Select(r, []int{1}, int64(r.size))
	r.fails("Select past the end", err, selectk.ErrRange)
}

// selectsRight compares Select with a sort, at the given shares of the way from the first value to the last.
func (r *rank) selectsRight[T outlier.Number](what string, valuesOf func(rank int) []T, shares ...float64) {
	sorted := slices.Concat(r.everyRank(valuesOf)...)
	slices.Sort(sorted)
	local := valuesOf(r.self)
	for _, share := range shares {
		k := int64(share * float64(len(sorted)-1))
		got, err := collective.Select(r, local, k)
		r.expect(err == nil && cmp.Compare(got, sorted[k]) == 0, "%s, k %d: got %v and error %v, want %v", what, k, got, err, sorted[k])
	}
	r.expect(slices.Compare(local, valuesOf(r.self)) == 0, "%s: Select changed its input", what)
}

func statistics(r *rank) {
	valuesOf := func(rank int) []int64 { return randomInts(rank, (rank+1)%2*24_000/r.size) }
	local, all := valuesOf(r.self), slices.Concat(r.everyRank(valuesOf)...)

	wantLow, _ := outlier.Quantile(all, 0.07)
	quantiles, err := collective.Quantiles(r, local, []float64{0.07, 1})
	r.succeeds("Quantiles", err)
	r.equal("Quantiles", quantiles, []int64{wantLow, slices.Max(all)})
	_, err = collective.Quantile(r, local, 0)
	r.fails("Quantile 0", err, outlier.ErrQuantile)

	wantRatio, _ := outlier.Ratio(all, 0.5)
	ratio, err := collective.Ratio(r, local, 0.5)
	r.succeeds("Ratio", err)
	r.equal("Ratio", ratio, wantRatio)

	want, _ := outlier.Analyze(all, outlier.Rule{})
	got, err := collective.Summarize(r, local)
	r.succeeds("Summarize", err)
	r.equal("count, minimum and maximum", []int64{got.Count, got.Min, got.Max}, []int64{int64(len(all)), slices.Min(all), slices.Max(all)})
	r.expect(math.Abs(got.Mean/want.Mean-1) < 1e-12 && math.Abs(got.StdDev/want.StdDev-1) < 1e-12,
		"mean and deviation: got %v and %v, want %v and %v", got.Mean, got.StdDev, want.Mean, want.StdDev)
	_, err = collective.Summarize(r, []int(nil))
	r.fails("Summarize of nothing", err, outlier.ErrEmpty)
}
