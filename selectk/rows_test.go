package selectk

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"
)

func checkRows[E cmp.Ordered](t *testing.T, dst, x []E, ks []int, what string) {
	t.Helper()
	n, sorted, before := len(x)/len(dst), slices.Clone(x), slices.Clone(x)
	for row := range slices.Chunk(sorted, n) {
		slices.Sort(row)
	}
	for _, k := range ks {
		require.NoError(t, SelectRows(dst, x, k))
		what := fmt.Sprintf("%s, %T, %d rows of %d, k %d", what, x, len(dst), n, k)
		for i, got := range dst {
			requireSame(t, sorted[i*n+k], got, what)
		}
	}
	require.True(t, slices.EqualFunc(before, x, same), "%s: the input changed", what)
}

func checkRowsOfEveryLength[E cmp.Ordered](t *testing.T, step int) {
	t.Helper()
	r := rand.New(rand.NewPCG(1, 2))
	for n := 1; n < 3000; n += step + n/140*n/2 {
		for _, shape := range []string{"any bits", []string{"edges", "ascending", "half tied", "few values", "one apart"}[r.IntN(5)]} {
			rows := 17 + r.IntN(20)
			checkRows(t, make([]E, rows), generate[E](r, shape, rows*n), []int{0, n / 2, r.IntN(n), n - 1}, shape)
		}
	}
}

func TestRowsAgreeWithSorting(t *testing.T) {
	eachPath(t, func(t *testing.T) {
		checkRowsOfEveryLength[float32](t, 1)
		checkRowsOfEveryLength[float64](t, 1)
		checkRowsOfEveryLength[int32](t, 12)
		checkRowsOfEveryLength[uint64](t, 12)
		checkRowsOfEveryLength[uint8](t, 24)
		checkRowsOfEveryLength[int16](t, 24)
	})
	checkRows(t, make([]name, 20), generate[name](rand.New(rand.NewPCG(1, 2)), "any bits", 100), []int{0, 2}, "strings")
}

func TestRowsAgreeWithGonum(t *testing.T) {
	const rows, n = 3000, 25
	x, medians := converted[float64](rand.New(rand.NewPCG(1, 2)).Perm(rows*n)), make([]float64, rows)
	eachPath(t, func(t *testing.T) {
		require.NoError(t, SelectRows(medians, x, n/2))
		for i, got := range medians {
			requireSame(t, stat.Quantile(0.5, stat.Empirical, slices.Sorted(slices.Values(x[i*n:][:n])), nil), got, "a row's median")
		}
	})
}

func TestBadRowsAreErrors(t *testing.T) {
	require.ErrorIs(t, SelectRows(make([]int, 2), make([]int, 5), 0), ErrRows)
	require.ErrorIs(t, SelectRows(nil, make([]int, 5), 0), ErrRows)
	require.ErrorIs(t, SelectRows(make([]int, 2), nil, 0), ErrEmpty)
	require.ErrorIs(t, SelectRows(make([]int, 2), make([]int, 6), 3), ErrRange)
	require.ErrorIs(t, SelectRows(make([]int, 2), make([]int, 6), -1), ErrRange)
	assert.NoError(t, SelectRows[[]int](nil, nil, 0))
}

func TestResultsMayOverwriteTheRows(t *testing.T) {
	const rows = 100
	for _, n := range []int{1, 5, 300} {
		original, want := rand.New(rand.NewPCG(1, 2)).Perm(rows*n), make([]int, rows)
		require.NoError(t, SelectRows(want, original, n/2))
		for _, start := range []int{0, rows * (n - 1) / 2, rows * (n - 1)} {
			x := slices.Clone(original)
			require.NoError(t, SelectRows(x[start:][:rows], x, n/2))
			require.Equal(t, want, x[start:][:rows])
		}
	}
}
