package collective

import (
	"fmt"
	"math"
	"slices"

	"github.com/outlierprobe/outlierprobe/outlier"
)

// Quantile returns the nearest-rank quantile of all ranks' values together, as [outlier.Quantile] defines it.
// It works as [Select] does. Values may be negative; one that is NaN or infinite is a [RankError] that gives its index.
func Quantile[T outlier.Number](c Comm, local []T, q float64) (T, error) {
	values, err := finiteQuantiles(c, "Quantile", local, []float64{q})
	if err != nil {
		return 0, err
	}
	return values[0], nil
}

// Quantiles is [Quantile] for each of qs, in one set of rounds.
func Quantiles[T outlier.Number](c Comm, local []T, qs []float64) ([]T, error) {
	return finiteQuantiles(c, "Quantiles", local, qs)
}

func finiteQuantiles[T outlier.Number](c Comm, name string, local []T, qs []float64) ([]T, error) {
	values, own, err := quantiles(c, name, local, qs)
	if err == nil {
		err = Agree(c, checkFinite(local, own))
	}
	if err != nil {
		return nil, err
	}
	return values, nil
}

// Ratio is [outlier.Ratio] of all ranks' loads together: their maximum over their [Quantile].
// A load that is NaN, infinite or negative is a [RankError] that gives its index.
func Ratio[T outlier.Number](c Comm, local []T, q float64) (float64, error) {
	values, own, err := quantiles(c, "Ratio", local, []float64{q})
	if err != nil {
		return 0, err
	}
	_, fault := outlier.Quantile([]T{own.least, own.most}, 1)
	if fault != nil {
		_, fault = outlier.Quantile(local, 1)
	}
	if err := Agree(c, fault); err != nil {
		return 0, err
	}
	most := []T{own.most}
	if err := allreduce(c, Comm.Exchange, most, Max); err != nil {
		return 0, err
	}
	return outlier.RatioOf(float64(most[0]), float64(values[0])), nil
}

// quantiles copes with any number, so that its own pass can find the extremes by which the caller checks them.
func quantiles[T outlier.Number](c Comm, name string, local []T, qs []float64) (values []T, own extremes[T], err error) {
	what := callOn[T](name)
	what.args = func() string { return fmt.Sprint("q ", qs) }
	for _, q := range qs {
		what.digest = mix(what.digest, math.Float64bits(q))
	}
	total, err := openWithTotal(c, what, len(local), nil)
	if err != nil {
		return nil, own, err
	}
	ks := make([]int64, len(qs))
	for i, q := range qs {
		ks[i], err = outlier.QuantileIndex(total, q)
		if err != nil {
			return nil, own, err
		}
	}
	return selectPlaces(c, local, total, ks)
}

func checkFinite[T outlier.Number](x []T, own extremes[T]) error {
	notFinite := func(v T) bool { return !(math.Abs(float64(v)) <= math.MaxFloat64) }
	if !notFinite(own.least) && !notFinite(own.most) {
		return nil
	}
	i := slices.IndexFunc(x, notFinite)
	return fmt.Errorf("index %d: %v is not a finite number", i, x[i])
}

// Summarize returns the statistics of all ranks' values together. Values may be negative.
// One that is NaN or infinite is a [RankError], and no values at all are [outlier.ErrEmpty].
func Summarize[T outlier.Number](c Comm, local []T) (outlier.Stats[T], error) {
	own, fault := describe(local)
	if err := open(c, callOn[T]("Summarize"), fault); err != nil {
		return outlier.Stats[T]{}, err
	}
	all := []outlier.Stats[T]{own}
	if err := treeOf(c).reduce(all, func(into, from []outlier.Stats[T]) { into[0] = merge(into[0], from[0]) }); err != nil {
		return outlier.Stats[T]{}, err
	}
	if all[0].Count == 0 {
		return all[0], outlier.ErrEmpty
	}
	return all[0], nil
}

// describe is [outlier.Describe] for values of either sign, or none.
func describe[T outlier.Number](x []T) (outlier.Stats[T], error) {
	stats, err := outlier.Describe(x)
	if err == nil || len(x) == 0 {
		return stats, nil
	}
	own := extremesOf(x)
	if err := checkFinite(x, own); err != nil {
		return stats, err
	}
	// The magnitudes of each sign are loads. Shifting all values instead would round the small ones away.
	positive, negative := make([]float64, min(len(x), blockLength)), make([]float64, min(len(x), blockLength))
	var all outlier.Stats[float64]
	for block := range slices.Chunk(x, blockLength) {
		negatives := 0
		for i, v := range block {
			positive[i-negatives], negative[negatives] = float64(v), -float64(v)
			negatives += int(math.Float64bits(float64(v)) >> 63)
		}
		above, _ := outlier.Describe(positive[:len(block)-negatives]) // none give a count of 0
		below, _ := outlier.Describe(negative[:negatives])
		below.Mean = -below.Mean
		all = merge(all, merge(above, below))
	}
	return outlier.Stats[T]{Count: all.Count, Min: own.least, Max: own.most, Mean: all.Mean, StdDev: all.StdDev}, nil
}

// merge pools two sets. Hypot keeps the squares from overflowing, and halving the difference of the means.
func merge[T outlier.Number](a, b outlier.Stats[T]) outlier.Stats[T] {
	if a.Count == 0 {
		return b
	}
	if b.Count == 0 {
		return a
	}
	count := a.Count + b.Count
	shareA, shareB, halfShift := float64(a.Count)/float64(count), float64(b.Count)/float64(count), b.Mean/2-a.Mean/2
	within := math.Hypot(math.Sqrt(shareA)*a.StdDev, math.Sqrt(shareB)*b.StdDev)
	return outlier.Stats[T]{
		Count: count, Min: min(a.Min, b.Min), Max: max(a.Max, b.Max),
		Mean: a.Mean + halfShift*shareB + halfShift*shareB, StdDev: math.Hypot(within, 2*math.Sqrt(shareA*shareB)*halfShift),
	}
}
