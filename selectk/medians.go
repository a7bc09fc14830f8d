package selectk

import "slices"

// mediansFunc partitions x around its k-th element. The median of the medians
// of five leaves at least 3/10 of x on either side, so T(n) <= T(n/5) + T(7n/10) + O(n).
func mediansFunc[E any](x []E, k int, compare func(a, b E) int) {
	for len(x) > 5 {
		groups := len(x) / 5
		for g := range groups {
			insertionSortFunc(x[5*g:5*g+5], compare)
			x[g], x[5*g+2] = x[5*g+2], x[g]
		}
		mediansFunc(x[:groups], groups/2, compare)
		most := len(x) - 3*(groups/2)
		x, k = narrowFunc(x, k, groups/2, compare)
		if len(x) > most {
			// Only a comparison that is no order, such as one that never admits a tie, breaks the bound.
			slices.SortFunc(x, compare)
			return
		}
	}
	insertionSortFunc(x, compare)
}

// narrowFunc partitions x three ways around x[pivot] and returns the side that
// holds place k, with k's place in it. That is nothing if k is among the ties.
func narrowFunc[E any](x []E, k, pivot int, compare func(a, b E) int) ([]E, int) {
	// The pivot is never compared with itself, so x shrinks whatever the comparisons answer.
	x[0], x[pivot] = x[pivot], x[0]
	value, ties, larger := x[0], 0, len(x)
	for i := 1; i < larger; {
		switch c := compare(x[i], value); {
		case c < 0:
			x[i], x[ties] = x[ties], x[i]
			ties++
			i++
		case c > 0:
			larger--
			x[i], x[larger] = x[larger], x[i]
		default:
			i++
		}
	}
	switch {
	case k < ties:
		return x[:ties], k
	case k >= larger:
		return x[larger:], k - larger
	}
	return nil, 0
}

func insertionSortFunc[E any](x []E, compare func(a, b E) int) {
	for i := 1; i < len(x); i++ {
		for j := i; j > 0 && compare(x[j], x[j-1]) < 0; j-- {
			x[j], x[j-1] = x[j-1], x[j]
		}
	}
}
