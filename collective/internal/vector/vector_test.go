package vector_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/outlierprobe/outlierprobe/collective/internal/vector"
	"github.com/outlierprobe/outlierprobe/outlier"
)

// combinesLikeGo tries every pair of values, at every length. Printing tells -0 from 0, and not one NaN from another.
func combinesLikeGo[T outlier.Number](t *testing.T, values ...T) {
	t.Helper()
	var as, bs, sums, least, most []T
	for _, a := range values {
		for _, b := range values {
			as, bs, sums, least, most = append(as, a), append(bs, b), append(sums, a+b), append(least, min(a, b)), append(most, max(a, b))
		}
	}
	for n := range len(as) + 1 {
		for op, want := range [][]T{vector.Sum: sums, vector.Min: least, vector.Max: most} {
			got := slices.Clone(as)
			vector.Combine(op, got[:n], bs)
			assert.Equal(t, fmt.Sprint(slices.Concat(want[:n], as[n:])), fmt.Sprint(got))
		}
	}
}

func TestCombining(t *testing.T) {
	negativeZero := math.Copysign(0, -1)
	combinesLikeGo(t, 0, negativeZero, math.NaN(), math.Inf(1), math.Inf(-1), 1.5, -3)
	combinesLikeGo(t, 0, float32(negativeZero), float32(math.NaN()), float32(math.Inf(1)), 1.5, -3)
	combinesLikeGo[int64](t, 0, math.MaxInt64, math.MinInt64, -1, 1<<32)
	combinesLikeGo[uint32](t, 0, math.MaxUint32, 1<<31, 1)
	combinesLikeGo[int8](t, 0, 127, -128, -1, 5, 100)
}

// A slice of one element is too short for any kernel.
func TestBucketsAreThoseOfThePlainLoops(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	m := &vector.BucketMap{Center: 0.3, Scale: 7}
	for i := 1; i < len(m.Octaves); i++ {
		m.Octaves[i] = vector.Octave{First: m.Octaves[i-1].First + m.Octaves[i-1].Buckets, Buckets: uint16(random.IntN(250))}
	}
	x := []float64{math.Inf(-1), math.Inf(1), 0.3}
	for range 1000 {
		x = append(x, random.NormFloat64()*math.Pow(10, 15*random.NormFloat64()))
	}
	slices.Sort(x)
	buckets := make([]uint16, len(x))
	m.Classify(buckets, x)
	assert.True(t, slices.IsSorted(buckets))
	for i := range x {
		var alone [1]uint16
		m.Classify(alone[:], x[i:i+1])
		assert.Equal(t, alone[0], buckets[i])
	}
}
