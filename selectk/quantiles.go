package selectk

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
)

// Number is every integer and float kind.
type Number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 |
		~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr |
		~float32 | ~float64
}

var (
	// ErrQuantile is returned, wrapped, for a q outside [0, 1].
	ErrQuantile = errors.New("selectk: q must be from 0 to 1")
	// ErrMethod is returned, wrapped, for a Method that is none of the constants.
	ErrMethod = errors.New("selectk: unknown method")
)

// Method is a definition of the q-quantile of n elements. Places count from 0 in ascending order.
type Method int

const (
	// Linear interpolates at place q(n-1). It is the default of numpy, pandas and R (type 7).
	Linear Method = iota
	// Empirical is the element at place ceil(qn)-1: gonum's stat.Empirical, and numpy's "inverted_cdf".
	Empirical
	// LinInterp interpolates at place qn-1: gonum's stat.LinInterp.
	LinInterp
	// Lower is the element at or before place q(n-1).
	Lower
	// Higher is the element at or after place q(n-1).
	Higher
	// Nearest is the element nearest to place q(n-1), and of two the one at an even place.
	Nearest
	// Midpoint is halfway between Lower and Higher.
	Midpoint
)

// Median returns the middle element of x, or the mean of the middle two, and
// leaves x untouched. It is NaN if any element is; see [WithoutNaN].
func Median[S ~[]E, E Number](x S) (float64, error) {
	if len(x) == 0 {
		return 0, ErrEmpty
	}
	lower, upper, nan := selectPair(x, (len(x)-1)/2, len(x)/2)
	if nan {
		return math.NaN(), nil
	}
	a, b := float64(lower), float64(upper)
	if math.IsInf(a+b, 0) {
		return a/2 + b/2, nil
	}
	return (a + b) / 2, nil
}

// Quantiles returns the qs[i]-quantile of x by method m for each i, and leaves x
// untouched. qs may be in any order. All results are NaN if any element is; see [WithoutNaN].
//
// Each method rounds as the library that it comes from does on amd64. Where that library's
// formula overflows, or makes NaN of one infinite neighbour, the result is the true value instead.
func Quantiles[S ~[]E, E Number](x S, qs []float64, m Method) ([]float64, error) {
	if m < Linear || m > Midpoint {
		return nil, fmt.Errorf("%w: %d", ErrMethod, m)
	}
	if len(x) == 0 {
		return nil, ErrEmpty
	}
	for _, q := range qs {
		if err := checkQuantile(q); err != nil {
			return nil, err
		}
	}
	if len(qs) == 1 {
		before, after, t := m.neighbours(len(x), qs[0])
		a, b, nan := selectPair(x, before, after)
		if nan {
			return []float64{math.NaN()}, nil
		}
		return []float64{interpolate(m, a, b, before == after, t)}, nil
	}
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	w.places = w.places[:0]
	if isFloat[E]() {
		w.places = append(w.places, 0) // where a NaN would be
	}
	for _, q := range qs {
		before, after, _ := m.neighbours(len(x), q)
		w.places = append(w.places, before, after)
	}
	e := &engines[reflect.TypeFor[E]().Kind()]
	found := selectPlaces(w, e, x)
	if isFloat[E]() && isNaN(number[E](found.keys[0], e.order)) {
		return slices.Repeat([]float64{math.NaN()}, len(qs)), nil
	}
	results := make([]float64, len(qs))
	for i, q := range qs {
		before, after, t := m.neighbours(len(x), q)
		results[i] = interpolate(m, number[E](found.keyAt(before), e.order), number[E](found.keyAt(after), e.order), before == after, t)
	}
	return results, nil
}

// selectPair returns the elements at two places that are equal or adjacent, and whether x has a NaN.
func selectPair[E Number](x []E, i, j int) (ith, jth E, nan bool) {
	var first, second int64
	var ends extremes
	e := &engines[reflect.TypeFor[E]().Kind()]
	if len(x) <= e.networkMax {
		first, second, ends.least = e.pick(address(x), len(x), e.flip, e.bias, i, j)
	} else {
		first, second, ends = e.pair(e, address(x), len(x), i, j, isFloat[E]())
	}
	return number[E](first, e.order), number[E](second, e.order), isNaN(number[E](ends.least, e.order))
}

func isFloat[E Number]() bool { return E(1)/2 != 0 }

func checkQuantile(q float64) error {
	if q >= 0 && q <= 1 {
		return nil
	}
	return fmt.Errorf("%w, not %v", ErrQuantile, q)
}

// neighbours returns the places around the q-quantile, which are equal or adjacent, and
// the share t that m's formula takes: that of the element before for LinInterp, else that of the one after.
func (m Method) neighbours(n int, q float64) (before, after int, t float64) {
	// The conversions keep a product from fusing with a later sum, which would round differently.
	place, count := float64(q*float64(n-1)), float64(q*float64(n))
	before, after = int(place), int(math.Ceil(place))
	switch m {
	case Empirical, LinInterp:
		after, t = max(0, int(math.Ceil(count))-1), math.Ceil(count)-count
		return after - bit(m == LinInterp && after > 0 && t > 0), after, t
	case Lower:
		return before, before, 0
	case Higher:
		return after, after, 0
	case Nearest:
		nearest := int(math.RoundToEven(place))
		return nearest, nearest, 0
	case Midpoint:
		return before, after, 0.5
	}
	return before, after, place - float64(before)
}

// interpolate takes a <= b, and unless they are from the same place 0 < t < 1.
func interpolate[E Number](m Method, a, b E, samePlace bool, t float64) float64 {
	if samePlace {
		return float64(a)
	}
	if m == LinInterp {
		return float64(t*float64(a)) + float64((1-t)*float64(b))
	}
	// numpy subtracts in the elements' own type, and measures from the nearer end.
	gap := float64(b - a)
	switch {
	case !(gap >= 0 && gap <= math.MaxFloat64): // an overflow, or an infinite element
		return float64((1-t)*float64(a)) + float64(t*float64(b))
	case t < 0.5:
		return float64(a) + float64(gap*t)
	}
	return float64(b) - float64(gap*(1-t))
}

// WithoutNaN returns x itself if it has no NaN, and else a copy that leaves them out.
// So Median(WithoutNaN(x)) is numpy's nanmedian.
func WithoutNaN[S ~[]E, E Number](x S) S {
	if !isFloat[E]() || !slices.ContainsFunc(x, isNaN) {
		return x
	}
	kept, count := make(S, len(x)), 0
	for _, v := range x {
		kept[count] = v
		count += bit(!isNaN(v))
	}
	return kept[:count]
}
