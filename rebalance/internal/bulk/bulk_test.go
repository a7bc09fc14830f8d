package bulk

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSortByKeyIsAStableSort(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	ties := []float64{0, math.Copysign(0, -1), 1, -1, math.Inf(1), math.Inf(-1)}
	for _, n := range []int{0, 1, 127, 128, 5000} {
		keys, items := make([]float64, n), make([]int32, n)
		for i, item := range r.Perm(n) {
			keys[i], items[i] = r.NormFloat64(), int32(item)
			if r.IntN(2) == 0 {
				keys[i] = ties[r.IntN(len(ties))]
			}
		}
		want := slices.Clone(items)
		slices.SortStableFunc(want, func(a, b int32) int { return cmp.Compare(keys[a], keys[b]) })
		require.Equal(t, want, SortByKey(items, func(item int32) float64 { return keys[item] }))
	}
}
