package outlier

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/outlierprobe/outlierprobe/selectk"
)

const (
	defaultQuantile  = 0.5
	defaultThreshold = 2
	// idleShare is the share of the baseline up to which a load counts as idle.
	idleShare = 0.05
)

// ErrThreshold is returned, wrapped, for a threshold that is below 1 or not finite.
var ErrThreshold = errors.New("the threshold must be a finite number of at least 1")

// Rule calls a set of loads imbalanced when its maximum is more than Threshold
// times its Quantile. A zero field means 0.5, and 2.
type Rule struct{ Quantile, Threshold float64 }

// Resolve returns r with its defaults filled in, or says what is wrong with it.
func (r Rule) Resolve() (Rule, error) {
	r = Rule{cmp.Or(r.Quantile, defaultQuantile), cmp.Or(r.Threshold, defaultThreshold)}
	if err := checkQuantile(r.Quantile); err != nil {
		return Rule{}, err
	}
	if !(r.Threshold >= 1 && r.Threshold <= math.MaxFloat64) {
		return Rule{}, fmt.Errorf("%w, not %v", ErrThreshold, r.Threshold)
	}
	return r, nil
}

// BaselineIndex returns where r's baseline stands, counting from 0, among n
// sorted loads. It is the quantile's place, but at most the second largest: the
// 90th percentile of nine loads is their maximum, which would hide any outlier.
func (r Rule) BaselineIndex(n int64) (int64, error) {
	k, err := QuantileIndex(n, cmp.Or(r.Quantile, defaultQuantile))
	return max(0, min(k, n-2)), err
}

// Summary is the verdict on a set of loads.
type Summary struct {
	Max, Baseline, Mean, Ratio float64

	Balance    float64 // Mean / Max, and 1 when all loads are 0
	Outliers   []int   // indices above Threshold * Baseline, largest load first
	Imbalanced bool    // Ratio > Threshold

	N      int
	Min    float64
	StdDev float64 // of the population
	Idle   []int   // indices with at most 5% of the baseline while another has work, ascending
	Rule   Rule    // as applied, with its defaults filled in
}

// String gives the verdict in one line.
func (s Summary) String() string {
	if len(s.Outliers) == 0 {
		return fmt.Sprintf("balanced: the maximum is %.3g times the baseline", s.Ratio)
	}
	return fmt.Sprintf("imbalanced: rank %d has %.3g times the baseline (%d of %d above %g times)",
		s.Outliers[0], s.Ratio, len(s.Outliers), s.N, s.Rule.Threshold)
}

// Analyze judges the loads x by r. With more than one load, the baseline is at
// most the second largest.
func Analyze[T Number](x []T, r Rule) (Summary, error) {
	r, err := r.Resolve()
	if err != nil {
		return Summary{}, err
	}
	k, err := r.BaselineIndex(int64(len(x)))
	if err != nil {
		return Summary{}, err
	}
	baseline, least, most, err := selectLoad(x, int(k))
	if err != nil {
		return Summary{}, err
	}
	s := Summary{N: len(x), Min: float64(least), Max: float64(most), Baseline: float64(baseline), Rule: r}
	s.Mean, s.StdDev = moments(x, s.Min, s.Max)
	s.Ratio = RatioOf(s.Max, s.Baseline)
	s.Balance = RatioOf(s.Mean, s.Max)
	s.Imbalanced = s.Ratio > r.Threshold
	if idle := idleShare * s.Baseline; s.Imbalanced || s.Min <= idle && s.Max > 0 {
		var outliers int
		s.Idle, outliers = findExtremes(x, idle, greatestWithin(r.Threshold, s.Baseline))
		if outliers == 1 && len(x) <= 256 { // a search takes less time than reaching TopK's kernels
			s.Outliers = []int{slices.Index(x, most)}
		} else if outliers > 0 {
			s.Outliers, _ = selectk.TopK(x, outliers) // that many exist
		}
	}
	return s, nil
}

// greatestWithin returns the greatest load whose ratio to baseline is at most threshold. Their product may be a rounding away from it.
func greatestWithin(threshold, baseline float64) float64 {
	load := threshold * baseline
	for RatioOf(load, baseline) <= threshold {
		load = math.Nextafter(load, math.Inf(1))
	}
	for RatioOf(load, baseline) > threshold {
		load = math.Nextafter(load, 0)
	}
	return load
}

// findExtremes returns the indices of the loads up to low, and counts those above high.
func findExtremes[T Number](x []T, low, high float64) (lows []int, highs int) {
	for i := 0; i < len(x); i++ {
		// Without the append, the inner loop keeps all that it needs in registers.
		for ; i < len(x) && float64(x[i]) > low; i++ {
			if float64(x[i]) > high {
				highs++
			}
		}
		if i < len(x) {
			lows = append(lows, i)
		}
	}
	return lows, highs
}
