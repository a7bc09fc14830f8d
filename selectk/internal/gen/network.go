package main

import "slices"

// network compares the keys in some registers, or in slots of the frame where there are too few.
type network struct {
	kernel
	*allocator
	data       []*value
	flip, bias string
	spares     [3]string
}

// Registers that all networks share.
const (
	frame   = "DI" // aligned, with a slot for each vector
	hasKeys = "R8" // zero if the elements are their own keys
)

// newNetwork leaves the low registers, which every instruction can name, for a network's other needs.
func newNetwork(k kernel, vectors int) *network {
	k.crowded = k.crowded || vectors >= 8
	k = newKernel(k.vector)
	w := &network{kernel: k, allocator: newAllocator(k, 5), flip: k.reg(0), bias: k.reg(1), spares: [3]string{k.reg(2), k.reg(3), k.reg(4)}}
	for r := range vectors {
		w.data = append(w.data, &value{slot: mem(r*k.bytes, frame)})
	}
	return w
}

func (k kernel) frameBytes(vectors int) int { return (vectors + 1) * k.bytes }

// alignFrame points frame at the function's own stack.
func (k kernel) alignFrame() {
	k.op("LEAQ", mem(k.bytes-1, "SP"), frame)
	k.op("ANDQ", imm(-k.bytes), frame)
}

// noteKeys sets hasKeys from the function's arguments.
func (k kernel) noteKeys() {
	k.op("MOVQ", k.argument("flip"), hasKeys)
	k.op("ORQ", k.argument("bias"), hasKeys)
}

// convert calls change on each of values, unless the elements are signed integers.
func (w *network) convert(values []*value, change func(register string)) {
	for some := range slices.Chunk(values, len(w.free)+len(w.resident)) {
		w.fetch(some...)
		done := w.newLabel("converted")
		w.op("TESTQ", hasKeys, hasKeys)
		w.op("JZ", done)
		for _, v := range some {
			change(v.register)
		}
		w.label(done)
	}
}

func (w *network) toKeys(values []*value) {
	w.convert(values, func(register string) { w.toKey(register, register, w.flip, w.bias, w.spares[0]) })
}

// save puts all values in their slots, and leaves them in their registers.
func (w *network) save() {
	for _, v := range w.data {
		if v.register != "" {
			w.move(v.slot, v.register)
		}
	}
}

// sortColumns sorts each lane across the vectors, by Batcher's odd-even merges.
func (w *network) sortColumns() {
	n := len(w.data)
	for run := 1; run < n; run *= 2 {
		for distance := run; distance > 0; distance /= 2 {
			var pairs [][2]*value
			for i := distance % run; i+distance < n; i++ {
				if (i-distance%run)&distance == 0 && i/(2*run) == (i+distance)/(2*run) {
					pairs = append(pairs, [2]*value{w.data[i], w.data[i+distance]})
				}
			}
			w.compare(pairs, 0)
		}
	}
}

// sortAll is a bitonic sort of all the keys. Neighbours in the order share a lane
// and not a register: most comparisons are between neighbours, and so need no shuffle.
func (w *network) sortAll() {
	w.sortColumns()
	for span := 2 * len(w.data); span <= len(w.data)*w.lanes(); span *= 2 {
		w.stage(span - 1)
		w.halve(span / 4)
	}
}

// halve makes the stages of a bitonic merge from the given distance down.
func (w *network) halve(distance int) {
	for ; distance > 0; distance /= 2 {
		w.stage(distance)
	}
}

// stage orders each pair of positions i and i^distance.
func (w *network) stage(distance int) {
	across, within := distance%len(w.data), distance/len(w.data)
	var pairs [][2]*value
	for i, a := range w.data {
		if i <= i^across {
			pairs = append(pairs, [2]*value{a, w.data[i^across]})
		}
	}
	w.compare(pairs, within)
}

// compare orders lane i of each pair's first vector with lane i^within of its second, those that are in registers first.
func (w *network) compare(pairs [][2]*value, within int) {
	slices.SortStableFunc(pairs, func(p, q [2]*value) int { return spilled(p[:]) - spilled(q[:]) })
	s := &w.spares
	for _, pair := range pairs {
		w.fetch(pair[:]...)
		a, b := &pair[0].register, &pair[1].register
		if within == 0 {
			w.minMax(s[0], *a, *b)
		} else {
			w.swapLanes(s[1], *b, within)
			w.exchange(s[0], *a, s[1], s[2], log2(within), false)
			if a != b {
				w.exchange(*b, *a, s[1], s[2], log2(within), true)
				w.swapLanes(s[1], *b, within)
				*b, s[1] = s[1], *b
			}
		}
		*a, s[0] = s[0], *a
	}
}

// transpose brings the neighbours of sortAll's order into the same vector.
func (w *network) transpose() {
	half := len(w.data) / 2
	for range log2(len(w.data)) {
		var next []*value
		for i, a := range w.data[:half] {
			b := w.data[half+i]
			w.fetch(a, b)
			w.interleave(w.spares[0], a.register, b.register, w.spares[1])
			a.register, b.register, w.spares[0] = w.spares[0], a.register, b.register
			next = append(next, a, b)
		}
		w.data = next
	}
}
