package outlier

import (
	"math"
	"slices"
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

const momentBlock = 1024

// moments returns the mean and the population standard deviation of x, whose extremes are given.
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
	// Each block is measured from the mean of those before, as Welford's method measures each load, and the first from its own.
	first := x[:min(len(x), momentBlock)]
	total, _ := sumsAround(first, scale, 0)
	count, squares := 0.0, 0.0
	mean = total / float64(len(first))
	for block := range slices.Chunk(x, momentBlock) {
		excess, blockSquares := sumsAround(block, scale, mean)
		count += float64(len(block))
		squares += blockSquares - excess*excess/count
		if count > momentBlock {
			mean += excess / count
		}
	}
	return min(max(mean/scale, least), most), math.Sqrt(max(squares, 0)/count) / scale
}

// sumsAround sums the distances of the scaled loads from centre, and their squares.
func sumsAround[T Number](x []T, scale, centre float64) (sum, squares float64) {
	if len(x)%2 == 1 {
		sum = float64(x[0])*scale - centre
		squares = sum * sum
	}
	// In pairs, half as many additions wait for each other.
	for i := 1 + len(x)%2; i < len(x); i += 2 {
		a, b := float64(x[i-1])*scale-centre, float64(x[i])*scale-centre
		sum, squares = sum+(a+b), squares+(a*a+b*b)
	}
	return sum, squares
}
