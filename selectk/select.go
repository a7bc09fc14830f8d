package selectk

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unsafe"
)

var (
	// ErrEmpty is returned for a slice with no elements.
	ErrEmpty = errors.New("selectk: empty slice")
	// ErrRange is returned, wrapped, for a k outside [0, len(x)).
	ErrRange = errors.New("selectk: k out of range")
)

func outside(n, k int) bool { return uint(k) >= uint(n) }

// errOutside says why k is no place among n elements.
func errOutside(n, k int) error {
	if n == 0 {
		return ErrEmpty
	}
	return fmt.Errorf("%w: %d is not in [0, %d)", ErrRange, k, n)
}

// Select returns the k-th smallest element of x and leaves x untouched.
func Select[S ~[]E, E cmp.Ordered](x S, k int) (kth E, err error) {
	if outside(len(x), k) {
		return kth, errOutside(len(x), k)
	}
	if len(x) <= 4 {
		if a, b, c, d := sortFour(x); !isNaN(a) {
			return [4]E{a, b, c, d}[k], nil
		}
	}
	var key int64
	e := &engines[reflect.TypeFor[E]().Kind()]
	switch {
	case len(x) <= e.pickOneMax:
		key = e.pickOne(address(x), len(x), e.flip, e.bias, k)
	case len(x) <= e.networkMax:
		key, _, _ = e.pick(address(x), len(x), e.flip, e.bias, k, k)
	case e.algorithms == nil:
		return selectString(x, k), nil
	case looksConstant(x) && e.differs(address(x), len(x)) == 0:
		return x[0], nil
	default:
		key = e.kth(e, address(x), len(x), k)
	}
	return number[E](key, e.order), nil
}

// looksConstant says that x fits one call of a kernel and may well be all equal, which then costs less to find out than reaching an algorithm does.
// It first reads only neighbours, which cost one wait for memory.
func looksConstant[E cmp.Ordered](x []E) bool {
	return len(x) <= chunkWords && bit(x[0] == x[1])&bit(x[0] == x[2])&bit(x[0] == x[3]) != 0 && x[0] == x[len(x)-1]
}

func isNaN[E cmp.Ordered](v E) bool { return v != v } //nolint:gocritic // only NaN differs from itself

// sortFour sorts one to four elements, padded with their greatest, in less time than
// reaching a kernel takes. A NaN spreads to every place, and such input is left to the kernels.
func sortFour[E cmp.Ordered](x []E) (E, E, E, E) {
	last := len(x) - 1
	a, b := min(x[0], x[last]), max(x[0], x[last])
	if last < 2 {
		return a, b, b, b
	}
	// Go 1.27 for arm64 would load a constant x[1] together with x[0], above the test, and fault where one element ends a mapping.
	c, d := min(x[last/2], x[last-1]), max(x[last/2], x[last-1])
	p, q := max(a, c), min(b, d)
	if last == 2 {
		return min(a, c), min(b, p), max(b, d), max(b, d)
	}
	return min(a, c), min(p, q), max(p, q), max(b, d)
}

// SelectWithExtremes is Select that finds the first and last element of the
// sorted order in the same pass. So least is NaN if any element is.
func SelectWithExtremes[S ~[]E, E cmp.Ordered](x S, k int) (kth, least, most E, err error) {
	if outside(len(x), k) {
		return kth, least, most, errOutside(len(x), k)
	}
	if len(x) <= 4 {
		if a, b, c, d := sortFour(x); !isNaN(a) {
			return [4]E{a, b, c, d}[k], a, d, nil
		}
	}
	var key int64
	var ends extremes
	e := &engines[reflect.TypeFor[E]().Kind()]
	switch {
	case len(x) <= e.networkMax:
		key, ends.most, ends.least = e.pick(address(x), len(x), e.flip, e.bias, k, len(x)-1)
	case e.algorithms == nil:
		return selectString(x, k), slices.Min(x), slices.Max(x), nil
	default:
		key, _, ends = e.pair(e, address(x), len(x), k, k, true)
	}
	return number[E](key, e.order), number[E](ends.least, e.order), number[E](ends.most, e.order), nil
}

// SelectMany returns the ks[i]-th smallest element of x for each i, and leaves
// x untouched. ks may be in any order and may repeat. It takes O(n log len(ks))
// time, and may copy x.
func SelectMany[S ~[]E, E cmp.Ordered](x S, ks []int) ([]E, error) {
	if len(x) == 0 {
		return nil, ErrEmpty
	}
	for _, k := range ks {
		if outside(len(x), k) {
			return nil, errOutside(len(x), k)
		}
	}
	out, e := make([]E, len(ks)), &engines[reflect.TypeFor[E]().Kind()]
	if e.algorithms == nil {
		partitioned := slices.Clone(x)
		partitionStrings(asStrings(partitioned), 0, slices.Compact(slices.Sorted(slices.Values(ks))))
		for i, k := range ks {
			out[i] = partitioned[k]
		}
		return out, nil
	}
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	w.places = append(w.places[:0], ks...)
	found := selectPlaces(w, e, x)
	for i, k := range ks {
		out[i] = number[E](found.keyAt(k), e.order)
	}
	return out, nil
}

// Partition reorders x so that x[:k] <= x[k] <= x[k+1:], and returns x[k].
// x stays a permutation of itself bit for bit, NaNs and signed zeros included.
func Partition[S ~[]E, E cmp.Ordered](x S, k int) (kth E, err error) {
	if outside(len(x), k) {
		return kth, errOutside(len(x), k)
	}
	if len(x) <= 4 {
		if a, b, c, d := sortFour(x); !isNaN(a) {
			last := len(x) - 1
			x[0], x[min(1, last)], x[min(2, last)], x[last] = a, b, c, d
			return x[k], nil
		}
	}
	e := &engines[reflect.TypeFor[E]().Kind()]
	switch {
	case len(x) <= e.networkMax:
		e.sort(address(x), len(x), e.order)
	case e.algorithms == nil:
		partitionCompared(asStrings(x), k, strings.Compare)
	case looksConstant(x) && e.differs(address(x), len(x)) == 0:
	default:
		e.partition(e, address(x), len(x), k)
	}
	return x[k], nil
}

// PartitionFunc is Partition in the order that cmp defines, as for [slices.SortFunc].
func PartitionFunc[S ~[]E, E any](x S, k int, cmp func(a, b E) int) (kth E, err error) {
	if outside(len(x), k) {
		return kth, errOutside(len(x), k)
	}
	partitionCompared(x, k, cmp)
	return x[k], nil
}

// MedianOfMedians is Partition by the algorithm of Blum, Floyd, Pratt, Rivest
// and Tarjan, with groups of five. It neither samples nor allocates.
func MedianOfMedians[S ~[]E, E cmp.Ordered](x S, k int) (kth E, err error) {
	if outside(len(x), k) {
		return kth, errOutside(len(x), k)
	}
	mediansOrdered(x, k)
	return x[k], nil
}

// Tally is what Between learns besides the elements that it keeps.
type Tally[E cmp.Ordered] struct {
	Below, AtLo int
	AtHi        int // 0 when lo equals hi
	// Min and Max are the first and last element of the sorted order, and zero for an empty slice.
	Min, Max E
	NaN      bool // some element is NaN, and so is Min
}

// Between appends to dst, in any order, the elements of x that lie strictly
// between lo and hi, and counts those below lo and those equal to either. A hi
// below lo is taken as lo. It is the pass that Select is built on, for callers
// whose data is in several places.
func Between[S ~[]E, E cmp.Ordered](dst, x S, lo, hi E) (S, Tally[E]) {
	if len(x) == 0 {
		return dst, Tally[E]{}
	}
	if cmp.Less(hi, lo) {
		hi = lo
	}
	e := &engines[reflect.TypeFor[E]().Kind()]
	if e.algorithms == nil {
		dst, t := betweenCompared(dst, x, lo, hi)
		t.Min, t.Max = slices.Min(x), slices.Max(x)
		return dst, t
	}
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	kept, count, t := e.between(e, w, address(x), len(x), toBits(lo), toBits(hi))
	least := number[E](t.Min, e.order)
	return append(dst, unsafe.Slice((*E)(kept), count)...),
		Tally[E]{t.Below, t.AtLo, t.AtHi, least, number[E](t.Max, e.order), isNaN(least)}
}
