package outlier

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/stat"
)

// Stats summarizes a set of loads.
type Stats[T Number] struct {
	Count        int64
	Min, Max     T
	Mean, StdDev float64 // the deviation is that of the population
}

// Describe returns the statistics of x, without a verdict.
func Describe[T Number](x []T) (Stats[T], error) {
	if len(x) == 0 {
		return Stats[T]{}, ErrEmpty
	}
	_, least, most, err := selectLoad(x, 0)
	if err != nil {
		return Stats[T]{}, err
	}
	mean, stdDev := moments(x, float64(least), float64(most))
	return Stats[T]{int64(len(x)), least, most, mean, stdDev}, nil
}

// momentBlock holds loads as the float64s that gonum takes, few enough to stay in the first-level cache.
type momentBlock [1024]float64

var momentBlocks = sync.Pool{New: func() any { return new(momentBlock) }}

// moments returns the mean and the population standard deviation of x, whose extremes are given.
// Saved profiles hold its results, so another order of summing would change their last digits.
func moments[T Number](x []T, least, most float64) (mean, stdDev float64) {
	if least == most {
		return most, 0
	}
	if len(x) == 2 {
		half := (most - least) / 2
		return least + half, half
	}
	// Squares of loads near the ends of float64's range would overflow or vanish.
	// A power of two rescales them exactly.
	scale := 1.0
	if most > 0x1p400 {
		scale = 0x1p-600
	} else if most < 0x1p-400 {
		scale = 0x1p600
	}
	buffer := momentBlocks.Get().(*momentBlock)
	var count, squares float64
	for len(x) > 0 {
		block := buffer[:min(len(x), len(buffer))]
		for i, v := range x[:len(block)] {
			block[i] = float64(v) * scale
		}
		x = x[len(block):]
		// Blocks merge by the pairwise update of Chan, Golub and LeVeque.
		blockMean, blockVariance := stat.PopMeanVariance(block, nil)
		n, shift := float64(len(block)), blockMean-mean
		share := n / (count + n)
		squares += n*blockVariance + shift*shift*count*share
		mean += shift * share
		count += n
	}
	momentBlocks.Put(buffer)
	return min(max(mean/scale, least), most), math.Sqrt(max(squares, 0)/count) / scale
}
