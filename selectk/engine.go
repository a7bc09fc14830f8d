package selectk

import (
	"reflect"
	"unsafe"

	"golang.org/x/sys/cpu"
)

// engine selects among the numbers of one kind.
type engine struct {
	kernels
	order
	algorithms // nil for strings
}

// algorithms takes numbers by address and returns keys, so that all types of one size share its code.
type algorithms interface {
	kth(e *engine, x unsafe.Pointer, n, k int) int64
	pair(e *engine, x unsafe.Pointer, n, i, j int, withEnds bool) (ith, jth int64, ends extremes)
	// many sets keys[i] to the key at places[i]. The places ascend, and it overwrites them.
	many(e *engine, w *workspace, x unsafe.Pointer, n int, places []int, keys []int64)
	top(e *engine, x unsafe.Pointer, n int, indices []int)
	selectRows(e *engine, dst, x unsafe.Pointer, rows, n, k int)
	weighted(e *engine, x unsafe.Pointer, weights []float64, q float64) (int64, error)
	partition(e *engine, x unsafe.Pointer, n, k int)
	// between is Between on the bits lo and hi. The kept numbers lie in w.
	between(e *engine, w *workspace, x unsafe.Pointer, n int, lo, hi int64) (kept unsafe.Pointer, count int, t Tally[int64])
}

// engines is indexed by reflect.Kind.
var engines = enginesOn(paths[0])

func enginesOn(p path) (all [reflect.String + 1]engine) {
	all[reflect.Int8], all[reflect.Uint8] = integers[int8](p.bits8)
	all[reflect.Int16], all[reflect.Uint16] = integers[int16](p.bits16)
	all[reflect.Int32], all[reflect.Uint32] = integers[int32](p.bits32)
	all[reflect.Int64], all[reflect.Uint64] = integers[int64](p.bits64)
	all[reflect.Float32] = engine{*p.bits32, float32Order, words[int32]{}}
	all[reflect.Float64] = engine{*p.bits64, float64Order, words[int64]{}}
	signed, unsigned := all[reflect.Int64], all[reflect.Uint64]
	if unsafe.Sizeof(0) == 4 {
		signed, unsigned = all[reflect.Int32], all[reflect.Uint32]
	}
	all[reflect.Int], all[reflect.Uint], all[reflect.Uintptr] = signed, unsigned, unsigned
	return all
}

func integers[W word](k *kernels) (signed, unsigned engine) {
	return engine{*k, order{}, words[W]{}}, engine{*k, order{bias: leastKey[W]()}, words[W]{}}
}

// words is the algorithms for one size.
type words[W word] struct{}

func (words[W]) kth(e *engine, x unsafe.Pointer, n, k int) int64 {
	w := workspaces.Get().(*workspace)
	key := selector[W]{&e.kernels, w}.kth(unsafe.Slice((*W)(x), n), e.order, k, 0)
	workspaces.Put(w)
	return key
}

func (words[W]) pair(e *engine, x unsafe.Pointer, n, i, j int, withEnds bool) (ith, jth int64, ends extremes) {
	var found *extremes
	if withEnds {
		found = &ends
	}
	w := workspaces.Get().(*workspace)
	ith, jth = selector[W]{&e.kernels, w}.pair(unsafe.Slice((*W)(x), n), e.order, i, j, 0, found)
	workspaces.Put(w)
	return ith, jth, ends
}

func (words[W]) many(e *engine, w *workspace, x unsafe.Pointer, n int, places []int, keys []int64) {
	selector[W]{&e.kernels, w}.many(unsafe.Slice((*W)(x), n), e.order, wanted{places, keys}, 0, false)
}

func (words[W]) top(e *engine, x unsafe.Pointer, n int, indices []int) {
	w := workspaces.Get().(*workspace)
	selector[W]{&e.kernels, w}.top(unsafe.Slice((*W)(x), n), e.order, indices)
	workspaces.Put(w)
}

func (words[W]) selectRows(e *engine, dst, x unsafe.Pointer, rows, n, k int) {
	w := workspaces.Get().(*workspace)
	selector[W]{&e.kernels, w}.rowsTogether(unsafe.Slice((*W)(dst), rows), unsafe.Slice((*W)(x), rows*n), e.order, k)
	workspaces.Put(w)
}

func (words[W]) weighted(e *engine, x unsafe.Pointer, weights []float64, q float64) (int64, error) {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	return selector[W]{&e.kernels, w}.weightedQuantile(unsafe.Slice((*W)(x), len(weights)), e.order, weights, q)
}

func (words[W]) partition(e *engine, x unsafe.Pointer, n, k int) {
	s, r := selector[W]{kernels: &e.kernels}, newRegion(unsafe.Slice((*W)(x), n), k)
	if isShort(r.x) && s.partitionShort(&r, e.order) {
		return
	}
	s.workspace = workspaces.Get().(*workspace)
	s.partitionRegion(&r, e.order, 0)
	workspaces.Put(s.workspace)
}

func (words[W]) between(e *engine, w *workspace, x unsafe.Pointer, n int, lo, hi int64) (unsafe.Pointer, int, Tally[int64]) {
	loFirst, loLast := equalKeys[W](keyOf(W(lo), e.order), e.order)
	hiFirst, hiLast := equalKeys[W](keyOf(W(hi), e.order), e.order)
	s := selector[W]{&e.kernels, w}
	p := s.startPass(e.order, loFirst, loLast, hiFirst, hiLast)
	kept := s.sift(tallyKeys, unsafe.Slice((*W)(x), n), min(n, chunkWords), 0)
	fromKeys(kept, e.order)

	// A pass counts the least and the greatest key as outside, even when they are lo and hi.
	if loFirst == leastKey[W]() {
		p.below, p.atLo = 0, p.below+p.atLo
	}
	if hiLast == greatestKey[W]() {
		p.above = 0
	}
	t := Tally[int64]{Below: p.below, AtLo: p.atLo, Min: p.least, Max: p.most}
	t.AtHi = n - p.below - p.atLo - len(kept) - p.above
	if loFirst == hiFirst {
		t.AtLo, t.AtHi = t.AtLo+t.AtHi, 0
	}
	return address(kept), len(kept), t
}

// number returns the number of any type that has the given key.
func number[E any](key int64, o order) (v E) {
	bits := key - o.bias
	return fromBits[E](bits ^ bits<<(64-8*min(8, unsafe.Sizeof(v)))>>63&o.flip)
}

// fromBits and toBits convert between a number and its bits, which are the low bytes of an int64.
func fromBits[E any](bits int64) (v E) {
	return *(*E)(unsafe.Add(unsafe.Pointer(&bits), lowBytes(unsafe.Sizeof(v))))
}

func toBits[E any](v E) (bits int64) {
	*(*E)(unsafe.Add(unsafe.Pointer(&bits), lowBytes(unsafe.Sizeof(v)))) = v
	return bits
}

func lowBytes(size uintptr) uintptr {
	if cpu.IsBigEndian {
		return 8 - size
	}
	return 0
}
