package outlier

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"
)

func analyze[T Number](t *testing.T, x []T, r Rule) Summary {
	t.Helper()
	s, err := Analyze(x, r)
	require.NoError(t, err)
	return s
}

func ratio[T Number](t *testing.T, x []T, q float64) float64 {
	t.Helper()
	r, err := Ratio(x, q)
	require.NoError(t, err)
	return r
}

func TestOneOutlierAmongTiesInAnyPlace(t *testing.T) {
	for place := range 10 {
		x := slices.Repeat([]int{1}, 10)
		x[place] = 100
		for _, q := range []float64{0.5, 0.8, 0.9} {
			assert.InDelta(t, 100, ratio(t, x, q), 0)
			s := analyze(t, x, Rule{Quantile: q})
			assert.InDelta(t, 100, s.Ratio, 0)
			assert.Equal(t, []int{place}, s.Outliers)
		}
	}
}

func TestTheBaselineIsNeverTheMaximum(t *testing.T) {
	for _, q := range []float64{0.9, 1} {
		s := analyze(t, []int{1, 1, 1, 100}, Rule{Quantile: q})
		assert.InDelta(t, 1, s.Baseline, 0)
		assert.True(t, s.Imbalanced)
	}
}

func TestOneValueAndNone(t *testing.T) {
	assert.InDelta(t, 1, ratio(t, []int{7}, 0.5), 0)
	assert.Equal(t, Summary{Max: 7, Baseline: 7, Mean: 7, Ratio: 1, Balance: 1, N: 1, Min: 7, Rule: Rule{0.5, 2}}, analyze(t, []int{7}, Rule{}))
	_, err := Ratio([]int{}, 0.5)
	require.ErrorIs(t, err, ErrEmpty)
	_, err = Analyze([]int{}, Rule{})
	require.ErrorIs(t, err, ErrEmpty)
}

func TestZeros(t *testing.T) {
	for _, zero := range []float64{0, math.Copysign(0, -1)} {
		s := analyze(t, []float64{zero, zero, 5}, Rule{})
		assert.True(t, math.IsInf(s.Ratio, 1))
		assert.True(t, s.Imbalanced)
		assert.Equal(t, []int{2}, s.Outliers)
		assert.Equal(t, []int{0, 1}, s.Idle)

		s = analyze(t, []float64{zero, 0}, Rule{})
		assert.Equal(t, []float64{1, 1}, []float64{s.Ratio, s.Balance})
		assert.False(t, s.Imbalanced)
		assert.Empty(t, s.Idle)
	}
}

func TestBadRulesAreErrors(t *testing.T) {
	x := []int{1, 2}
	for _, q := range []float64{math.NaN(), 0, -0.1, 1.5, 90} {
		_, err := Quantile(x, q)
		require.ErrorIs(t, err, ErrQuantile)
		_, err = Ratio(x, q)
		require.ErrorIs(t, err, ErrQuantile)
		if q != 0 {
			_, err = Analyze(x, Rule{Quantile: q})
			require.ErrorIs(t, err, ErrQuantile)
		}
	}
	for _, threshold := range []float64{math.NaN(), math.Inf(1), -2, 0.5} {
		_, err := Analyze(x, Rule{Threshold: threshold})
		require.ErrorIs(t, err, ErrThreshold)
	}
}

func TestABadLoadIsNamed(t *testing.T) {
	for _, n := range []int{3, 70, 5000} {
		for _, bad := range []float64{math.NaN(), -math.NaN(), math.Inf(1), math.Inf(-1), -1e-300} {
			x := slices.Repeat([]float64{1}, n)
			x[n-2] = bad
			_, err := Ratio(x, 0.5)
			var load *LoadError
			require.ErrorAs(t, err, &load)
			assert.Equal(t, n-2, load.Index)
		}
	}
	_, err := Analyze([]int8{3, -4}, Rule{})
	assert.ErrorContains(t, err, "index 1: -4")
}

func TestDecimalQuantilesAreExact(t *testing.T) {
	for _, n := range []int{100, 1000} {
		x := make([]int, n)
		for i := range x {
			x[i] = i + 1
		}
		for want := 1; want <= n; want++ {
			got, err := Quantile(x, float64(want)/float64(n))
			require.NoError(t, err)
			require.Equal(t, want, got)
		}
	}
}

func TestHugeAndTinyLoads(t *testing.T) {
	top, err := Quantile([]int64{1 << 53, 1<<53 + 1}, 1)
	require.NoError(t, err)
	assert.Equal(t, int64(1<<53+1), top)

	assert.InEpsilon(t, 0x1p64*2/3, analyze(t, []uint64{math.MaxUint64, math.MaxUint64, 0}, Rule{}).Mean, 1e-15)
	for _, unit := range []float64{math.MaxFloat64 / 3, 1e-300} {
		s := analyze(t, []float64{unit, 2.5 * unit}, Rule{})
		assert.InEpsilon(t, 1.75*unit, s.Mean, 1e-15)
		assert.InEpsilon(t, 0.75*unit, s.StdDev, 1e-15)
	}
}

func TestDeviationOfLargeLoadsThatHardlyDiffer(t *testing.T) {
	for _, n := range []int{3, 1024, 1025, 100_001} {
		x := make([]int64, n)
		for i := range x {
			x[i] = 1e12 + int64(i)
		}
		stats, err := Describe(x)
		require.NoError(t, err)
		assert.InEpsilon(t, 1e12+float64(n-1)/2, stats.Mean, 1e-15)
		assert.InEpsilon(t, math.Sqrt((float64(n)*float64(n)-1)/12), stats.StdDev, 1e-9)
	}
}

func TestManyHugeOutliersStayInExactOrder(t *testing.T) {
	x, want := slices.Repeat([]uint64{1}, 1000), make([]int, 300)
	for i := range want {
		x[i], want[len(want)-1-i] = 1<<63+uint64(i), i
	}
	assert.Equal(t, want, analyze(t, x, Rule{}).Outliers)
}

func TestOutliersAreJudgedByTheirRatio(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		baseline, threshold := math.Ldexp(1+r.Float64(), r.IntN(2090)-1074), 1+3*r.Float64()
		edge := threshold * baseline
		x := append([]float64{math.Nextafter(edge, math.Inf(1)), edge, math.Nextafter(edge, 0)}, slices.Repeat([]float64{baseline}, 5)...)
		var want []int
		for i, v := range x {
			if v/baseline > threshold {
				want = append(want, i)
			}
		}
		require.Equal(t, want, analyze(t, x, Rule{Threshold: threshold}).Outliers)
	}
}

func TestAgreesWithGonum(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		x := make([]float64, 2+r.IntN(1<<r.IntN(14)))
		for i := range x {
			x[i] = math.Floor(math.Exp(3 + r.NormFloat64()))
		}
		original, sorted := slices.Clone(x), slices.Sorted(slices.Values(x))
		rule := Rule{Quantile: 1 - r.Float64(), Threshold: 1 + 3*r.Float64()}

		want := stat.Quantile(rule.Quantile, stat.Empirical, sorted, nil)
		got, err := Quantile(x, rule.Quantile)
		require.NoError(t, err)
		require.InDelta(t, want, got, 0)

		s := analyze(t, x, rule)
		require.InDelta(t, min(want, sorted[len(x)-2]), s.Baseline, 0)
		mean, stdDev := stat.PopMeanStdDev(x, nil)
		require.InDeltaSlice(t, []float64{sorted[0], sorted[len(x)-1], mean, stdDev}, []float64{s.Min, s.Max, s.Mean, s.StdDev}, 1e-9)
		var outliers []int
		for i, v := range x {
			if v > rule.Threshold*s.Baseline {
				outliers = append(outliers, i)
			}
		}
		slices.SortStableFunc(outliers, func(a, b int) int { return int(x[b] - x[a]) })
		require.Equal(t, outliers, s.Outliers)
		require.Equal(t, len(outliers) > 0, s.Imbalanced)
		require.Equal(t, original, x)
	}
}
