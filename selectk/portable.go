package selectk

import (
	"bytes"
	"math"
	"math/bits"
	"unsafe"
)

// The loops here count with bit instead of branching, because a selection's comparisons cannot be predicted.

func portableKernels[W word]() *kernels {
	return &kernels{
		lanes: 1,
		keep:  portableKeep[W], keepEnds: portableKeepEnds[W], count: portableCount[W], tally: portableTally[W],
		split: portableSplit[W], splitShort: portableSplitShort[W], differs: portableDiffers[W],
		pick: portablePick[W], networkMax: portableNetworkMax,
		mark: portableMark[W], weigh: portableWeigh, keepMany: portableKeepMany[W],
	}
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// addIfLess compiles to a subtraction and an addition of its carry.
func addIfLess(count, a, b uint64) (sum, difference uint64) {
	difference, borrow := bits.Sub64(a, b, 0)
	sum, _ = bits.Add64(count, 0, borrow)
	return sum, difference
}

func portableKeep[W word](dst, src unsafe.Pointer, n int, s *sieve) int {
	size := unsafe.Sizeof(W(0))
	// With words at the top of 64 bits and the sign bit inverted, keys compare as unsigned numbers.
	shift := 64 - 8*size
	o := order{s.flip << shift, s.bias<<shift ^ math.MinInt64}
	// outerLo is never the greatest key, so one more does not overflow.
	first, width := uint64(s.outerLo+1)<<shift^1<<63, uint64(max(s.outerHi, s.outerLo+1)-s.outerLo-1)<<shift
	var under, kept, offset uint64
	step := func(v W) {
		*(*W)(unsafe.Add(dst, uintptr(kept)*size)) = v
		under, offset = addIfLess(under, uint64(o.key(int64(v)<<shift)), first)
		kept, _ = addIfLess(kept, offset, width)
	}
	// Four loads go ahead of the stores, whose places depend on the data and may hold up later loads.
	x := unsafe.Slice((*W)(src), n)
	for ; len(x) >= 4; x = x[4:] {
		a, b, c, d := x[0], x[1], x[2], x[3]
		step(a)
		step(b)
		step(c)
		step(d)
	}
	for _, v := range x {
		step(v)
	}
	s.overOuterLo = n - int(under)
	toKeys(unsafe.Slice((*W)(dst), kept), order{s.flip, s.bias})
	return int(kept)
}

func portableCount[W word](_, src unsafe.Pointer, n int, s *sieve) int {
	o, lo, hi := order{s.flip, s.bias}, W(s.outerLo), W(s.outerHi)
	over, under := 0, 0
	for _, v := range unsafe.Slice((*W)(src), n) {
		key := W(o.key(int64(v)))
		over += bit(key > lo)
		under += bit(key < hi)
	}
	s.overOuterLo, s.underOuterHi = over, under
	return 0
}

// portableKeepEnds and portableTally take several loops, because one would not fit the registers.
func portableKeepEnds[W word](dst, src unsafe.Pointer, n int, s *sieve) int {
	o, least, most := order{s.flip, s.bias}, W(s.least), W(s.most)
	for _, v := range unsafe.Slice((*W)(src), n) {
		if key := W(o.key(int64(v))); key < least || key > most {
			least, most = min(least, key), max(most, key)
		}
	}
	s.least, s.most = int64(least), int64(most)
	return portableKeep[W](dst, src, n, s)
}

func portableTally[W word](dst, src unsafe.Pointer, n int, s *sieve) (kept int) {
	within := portableKeepEnds[W](dst, src, n, s)
	inner := sieve{outerLo: s.innerLo, outerHi: s.innerHi}
	kept = portableKeep[W](dst, dst, within, &inner)
	s.overInnerLo = s.overOuterLo - within + inner.overOuterLo
	s.underOuterHi = n - s.overOuterLo + within
	return kept
}

func portableSplit[W word](left, right, src unsafe.Pointer, n, direction int, pivot, flip, bias int64) (small int) {
	size := int(unsafe.Sizeof(W(0)))
	o, from := order{flip, bias}, bit(direction < 0)*(n-1)
	for dealt := range n {
		v := *(*W)(unsafe.Add(src, from*size))
		from += direction
		*(*W)(unsafe.Add(left, small*size)) = v
		*(*W)(unsafe.Add(right, (small-dealt)*size)) = v
		small += bit(W(o.key(int64(v))) < W(pivot))
	}
	return small
}

func portableSplitShort[W word](src unsafe.Pointer, n int, pivot, flip, bias int64) (small int) {
	o, x := order{flip, bias}, unsafe.Slice((*W)(src), n)
	for i, v := range x {
		first := (*W)(unsafe.Add(src, uintptr(small)*unsafe.Sizeof(v)))
		x[i], *first = *first, v
		small += bit(W(o.key(int64(v))) < W(pivot))
	}
	return small
}

func portableDiffers[W word](src unsafe.Pointer, n int) int {
	size := int(unsafe.Sizeof(W(0)))
	all := unsafe.Slice((*byte)(src), n*size)
	return bit(!bytes.Equal(all[size:], all[:len(all)-size]))
}

// portableMark takes any n.
func portableMark[W word](dst *uint64, src unsafe.Pointer, n int, threshold, flip, bias int64) {
	o, x, marks := order{flip, bias}, unsafe.Slice((*W)(src), n), unsafe.Slice(dst, (n+63)/64)
	for i := range marks {
		var set uint64
		for j := min(n, 64*i+64) - 1; j >= 64*i; j-- {
			set = 2*set + uint64(bit(W(o.key(int64(x[j]))) > W(threshold)))
		}
		marks[i] = set
	}
}

func portableWeigh(sums, weights *float64, blocks int, skipped *uint64) (signs int64) {
	all, out := unsafe.Slice((*[weightBlock]int64)(unsafe.Pointer(weights)), blocks), unsafe.Slice(sums, blocks)
	for i, skip := range unsafe.Slice(skipped, blocks) {
		var even, odd float64
		for j := 0; j < weightBlock; j += 2 {
			a, b := all[i][j], all[i][j+1]
			even += math.Float64frombits(uint64(a) & (skip&1 - 1))
			odd += math.Float64frombits(uint64(b) & (skip>>1&1 - 1))
			signs, skip = signs|a|b, skip>>2
		}
		out[i] = even + odd
	}
	return signs
}

// portableKeepMany takes any n.
func portableKeepMany[W word](dst, src unsafe.Pointer, n int, first, last *gate, flip, bias int64) (kept int) {
	gates := unsafe.Slice(first, 1+(uintptr(unsafe.Pointer(last))-uintptr(unsafe.Pointer(first)))/unsafe.Sizeof(*first))
	// A key that has entered i gates is kept if it is below limits[i].
	var entries, limits [gateSlots]int64
	var counts [gateSlots]int
	for i := range entries {
		entries[i], limits[i] = math.MaxInt64, math.MinInt64
	}
	for i, g := range gates {
		entries[i+1], limits[i+1] = g.outerLo, g.outerHi
	}
	o, out := order{flip, bias}, unsafe.Slice((*W)(dst), n)
	for _, v := range unsafe.Slice((*W)(src), n) {
		key := int64(W(o.key(int64(v))))
		entered := 8 * bit(key > entries[8])
		entered += 4 * bit(key > entries[(entered+4)%gateSlots])
		entered += 2 * bit(key > entries[(entered+2)%gateSlots])
		entered += bit(key > entries[(entered+1)%gateSlots])
		counts[entered]++
		out[kept] = W(key)
		kept += bit(key < limits[entered])
	}
	for i, over := len(gates), 0; i > 0; i-- {
		over += counts[i]
		gates[i-1].overOuterLo += over
	}
	return kept
}
