package collective_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"github.com/outlierprobe/outlierprobe/collective"
	"github.com/outlierprobe/outlierprobe/collective/local"
	"github.com/outlierprobe/outlierprobe/outlier"
)

// deal cuts values among ranks at random places, so that some get none and some nearly all.
func deal[T any](random *rand.Rand, values []T, ranks int) [][]T {
	hands := make([][]T, ranks)
	for rank := range ranks - 1 {
		n := []int{0, random.IntN(len(values) + 1), len(values) / (ranks - rank)}[random.IntN(3)]
		hands[rank], values = values[:n], values[n:]
	}
	hands[ranks-1] = values
	return hands
}

func selectsLikeSort[T outlier.Number](t *testing.T, special ...T) {
	t.Helper()
	random := rand.New(rand.NewPCG(7, uint64(len(special))))
	for range 8 {
		values := make([]T, 1+random.IntN(60_000))
		tieShare, span := random.Float64(), []int64{3, 1000, math.MaxInt64}[random.IntN(3)]
		for i := range values {
			if values[i] = T(random.Int64N(span) - span/2); random.Float64() < tieShare {
				values[i] = special[random.IntN(len(special))]
			}
		}
		sorted := slices.Sorted(slices.Values(values))
		if random.IntN(3) == 0 {
			values = sorted
		}
		hands := deal(random, values, 1+random.IntN(9))
		ks := []int{0, len(values) - 1, len(values) / 2, random.IntN(len(values)), random.IntN(len(values))}
		require.NoError(t, local.Run(len(hands), func(c collective.Comm) error {
			for _, k := range ks {
				got, err := collective.Select(c, hands[c.Rank()], int64(k))
				if err != nil {
					return err
				}
				assert.Zero(t, cmp.Compare(got, sorted[k]), "%T, k %d of %d: got %v, want %v", got, k, len(values), got, sorted[k])
			}
			return nil
		}))
	}
}

func TestSelectAgreesWithSort(t *testing.T) {
	for _, pivots := range []string{"sampled", "median of medians"} {
		t.Run(pivots, func(t *testing.T) {
			if pivots != "sampled" {
				collective.SpoilSampling(t)
			}
			negativeZero := math.Copysign(0, -1)
			selectsLikeSort(t, math.NaN(), math.Inf(-1), math.Inf(1), 0, negativeZero)
			selectsLikeSort(t, 0, float32(negativeZero))
			selectsLikeSort[int64](t, math.MinInt64, math.MaxInt64, 1<<53, 1<<53+1)
			selectsLikeSort[uint64](t, 0, math.MaxUint64, 1<<63)
			selectsLikeSort[int8](t, math.MinInt8)
		})
	}
}

func quantilesLikeSort[T outlier.Number](t *testing.T, draw func(*rand.Rand) T) {
	t.Helper()
	random := rand.New(rand.NewPCG(5, 6))
	for _, places := range []int{0, 2, 8, 9, 99, 3000} {
		values, qs := make([]T, 1+random.IntN(100_000)), make([]float64, places)
		for i := range values {
			values[i] = draw(random)
		}
		sorted, want := slices.Sorted(slices.Values(values)), make([]T, places)
		for i := range qs {
			qs[i] = []float64{1 - random.Float64(), 1, 1e-9}[max(random.IntN(20)-17, 0)]
			k, err := outlier.QuantileIndex(int64(len(values)), qs[i])
			require.NoError(t, err)
			want[i] = sorted[k]
		}
		if random.IntN(3) == 0 {
			values = sorted
		}
		hands := deal(random, values, 1+random.IntN(11))
		require.NoError(t, local.Run(len(hands), func(c collective.Comm) error {
			got, err := collective.Quantiles(c, hands[c.Rank()], qs)
			assert.True(t, slices.Equal(want, got), "%d places among %d of %T", places, len(values), got)
			return err
		}))
	}
}

func TestQuantilesAgreeWithSort(t *testing.T) {
	for _, pivots := range []string{"sampled", "median of medians"} {
		t.Run(pivots, func(t *testing.T) {
			if pivots != "sampled" {
				collective.SpoilSampling(t)
			}
			quantilesLikeSort(t, (*rand.Rand).NormFloat64)
			quantilesLikeSort(t, func(r *rand.Rand) float64 { return (2*r.Float64() - 1) * math.MaxFloat64 })
			quantilesLikeSort(t, func(r *rand.Rand) float32 { return float32(r.IntN(10)/9) * float32(r.NormFloat64()) })
			quantilesLikeSort(t, func(r *rand.Rand) int64 { return int64(r.IntN(3)-1)<<62 + r.Int64N(500) })
			quantilesLikeSort(t, func(r *rand.Rand) int8 { return int8(r.Int()) })
		})
	}
}

func TestSummarizeSpansTheWholeRange(t *testing.T) {
	require.NoError(t, local.Run(2, func(c collective.Comm) error {
		got, err := collective.Summarize(c, [][]float64{{-math.MaxFloat64}, {math.MaxFloat64}}[c.Rank()])
		assert.Zero(t, got.Mean)
		assert.InEpsilon(t, math.MaxFloat64, got.StdDev, 1e-15)
		return err
	}))
}

func TestSummarizeAgreesWithGonum(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, scale := range []float64{1, 1e300, 1e-300, -1} {
		values, scaled := make([]float64, 5000), make([]float64, 5000)
		for i := range values {
			values[i] = 1e6 + random.ExpFloat64()
			scaled[i] = values[i] * scale
		}
		mean, deviation := stat.PopMeanStdDev(values, nil)
		hands := deal(random, scaled, 7)
		require.NoError(t, local.Run(len(hands), func(c collective.Comm) error {
			got, err := collective.Summarize(c, hands[c.Rank()])
			assert.InEpsilon(t, mean*scale, got.Mean, 1e-12)
			assert.InEpsilon(t, deviation*math.Abs(scale), got.StdDev, 1e-8)
			return err
		}))
	}
}

func TestStatisticsOfMixedSigns(t *testing.T) {
	const n, ranks = 20_000, 4
	require.NoError(t, local.Run(ranks, func(c collective.Comm) error {
		var own []float64
		for i := c.Rank(); i < n; i += ranks {
			own = append(own, float64(i-n/2))
		}
		s, err := collective.Summarize(c, own)
		assert.InDeltaSlice(t, []float64{-n / 2, n/2 - 1, -0.5, math.Sqrt((n*n - 1) / 12.0)}, []float64{s.Min, s.Max, s.Mean, s.StdDev}, 1e-9)
		if c.Rank() == 2 {
			own[7] = math.NaN()
		}
		_, refused := collective.Quantiles(c, own, percentiles(99))
		assert.ErrorContains(t, refused, "rank 2: index 7: NaN")
		return err
	}))
}

func TestRatioFindsABadLoadInLargeData(t *testing.T) {
	for _, bad := range []float64{math.NaN(), math.Inf(1), -1} {
		err := local.Run(3, func(c collective.Comm) error {
			loads := slices.Repeat([]float64{1, 2}, 10_000)
			if c.Rank() == 1 {
				loads[12345] = bad
			}
			_, err := collective.Ratio(c, loads, 0.5)
			return err
		})
		assert.ErrorContains(t, err, "rank 1: index 12345: ")
	}
}

func TestAMisleadingSampleDoesNotCopyTheData(t *testing.T) {
	const n = 2_000_000
	x := make([]int, n)
	for i := range x {
		x[i] = i
	}
	require.NoError(t, local.Run(1, func(c collective.Comm) error {
		for _, place := range collective.FirstSample(c, x) {
			x[place] += n
		}
		want := slices.Sorted(slices.Values(x))[n/2]
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got, err := collective.Select(c, x, n/2)
		runtime.ReadMemStats(&after)
		assert.Equal(t, want, got)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(8*n/2))
		return err
	}))
}
