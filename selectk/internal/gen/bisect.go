package main

import "fmt"

// bisectMax is the most keys that bisect takes: beyond, a sampled bracket costs less. Its frame holds a byte for each.
func (v vector) bisectMax() int { return map[int]int{1: 8 << 10, 2: 5 << 10}[v.size] }

// bisection is the registers of the bisect kernel.
type bisection struct {
	kernel
	bias, spare string
	keys        [2]string
}

const (
	bisectSrc, bisectLast = "SI", "DX" // the latter is the address of the last two vectors
	bisectAt, bisectEnd   = "BX", "R13"
	// A key's byte is (key - bisectBase) >> bisectShift, less 128.
	bisectBase, bisectShift = "R8", "CX"
	bisectUnrolled          = 4
)

// bisect writes the kernel that reduces keys of 8 or 16 bits to a byte each, and
// finds the byte at a place one bit at a time, by counting those below a guess.
func (k kernel) bisect() {
	b := bisection{kernel: k, bias: k.reg(0), spare: k.reg(1), keys: [2]string{k.reg(2), k.reg(3)}}
	k.function("bisect", "(src unsafe.Pointer, n int, bias int64, i int) (lo, hi int64)", k.frameBytes(k.bisectMax()/k.bytes+bisectUnrolled), bisectSrc, bisectLast, b.bias)
	k.op("LEAQ", fmt.Sprintf("%d(%s)(%s*%d)", -2*k.bytes, bisectSrc, bisectLast, k.size), bisectLast)
	k.alignFrame()
	if k.size == 1 {
		k.op("MOVQ", "$-128", bisectBase)
		k.op("XORL", bisectShift, bisectShift)
		b.storeBytes(func(string) {})
	} else {
		b.storeBytes(b.scaleToRange())
	}
	found, width := b.search()
	k.op("SHLQ", bisectShift, found)
	k.op("ADDQ", bisectBase, found)
	k.op("MOVQ", found, k.argument("lo"))
	k.op("SHLQ", bisectShift, width)
	k.op("LEAQ", fmt.Sprintf("-1(%s)(%s*1)", found, width), "AX")
	k.op("MOVQ", "AX", k.argument("hi"))
	k.ret()
}

// eachPair runs step on the keys of each two vectors before the last two, and leaves those in b.keys.
func (b bisection) eachPair(step func()) {
	load := func(addr string) {
		for i, key := range b.keys {
			b.typed("VPADD", mem(i*b.bytes, addr), b.bias, key)
		}
	}
	loop := b.newLabel("pair")
	b.op("MOVQ", b.argument("src"), bisectSrc)
	b.label(loop)
	load(bisectSrc)
	step()
	b.op("ADDQ", imm(2*b.bytes), bisectSrc)
	b.op("CMPQ", bisectSrc, bisectLast)
	b.op("JLO", loop)
	load(bisectLast)
}

// scaleToRange sets the base and the shift that spread the keys over a byte, and returns the code that applies the shift.
func (b bisection) scaleToRange() (apply func(key string)) {
	least, most, shift := b.reg(4), b.reg(5), b.reg(6)
	b.broadcast(least, b.extreme(+1))
	b.broadcast(most, b.extreme(-1))
	widen := func() {
		b.minMax(b.spare, b.keys[0], b.keys[1])
		b.lower(least, b.spare)
		b.raise(most, b.keys[1])
	}
	b.eachPair(widen)
	widen()
	b.reduce(least, b.spare, b.lower, bisectBase)
	b.reduce(most, b.spare, b.raise, bisectShift)
	b.op("SUBQ", bisectBase, bisectShift)
	b.op("ORQ", "$128", bisectShift)
	b.op("BSRQ", bisectShift, bisectShift)
	b.op("SUBQ", "$7", bisectShift)
	b.broadcast(shift, bisectShift)
	b.op("MOVQ", "$128", "AX")
	b.op("SHLQ", bisectShift, "AX")
	b.op("ADDQ", bisectBase, "AX")
	b.broadcast(b.spare, "AX")
	b.typed("VPSUB", b.spare, b.bias, b.bias)
	return func(key string) { b.op("VPSRAVW", shift, key, key) }
}

// storeBytes fills the frame with a byte for each key, in any order, and pads it with the greatest.
func (b bisection) storeBytes(scale func(key string)) {
	store := func() {
		if b.size == 1 {
			b.move(mem(b.bytes, bisectAt), b.keys[1])
		} else {
			b.op("VPACKSSWB", b.keys[1], b.keys[0], b.keys[0])
		}
		b.move(mem(0, bisectAt), b.keys[0])
		b.op("ADDQ", imm(2*b.lanes()), bisectAt)
	}
	b.op("MOVQ", frame, bisectAt)
	b.eachPair(func() {
		for i, key := range b.keys {
			b.op("PREFETCHT0", mem(nextArrayBytes+i*b.bytes, bisectSrc))
			scale(key)
		}
		store()
	})
	// The last vectors overlap those before, and their repeated lanes are padded. Packing saturates 0x7f7f.
	b.op("MOVQ", "$0x7f", "AX")
	b.op("VPBROADCASTB", "AX", b.spare)
	b.op("LEAQ", b.repeatedBytes(), "AX")
	b.op("SUBQ", bisectSrc, bisectLast)
	for i, key := range b.keys {
		scale(key)
		b.fillBytes(key, b.spare, fmt.Sprintf("%d(AX)(%s*1)", i*b.bytes, bisectLast))
	}
	store()
	for i := range bisectUnrolled - 1 {
		b.move(mem(i*b.bytes, bisectAt), b.spare)
	}
	b.op("MOVQ", bisectAt, bisectEnd)
}

// search returns the registers that hold the first of some bytes, plus 128, and their number. The
// wanted place is among those. Unless bytes are whole keys, it stops once a short network can take the rest.
func (b bisection) search() (found, width string) {
	const tried, before, through, fewKeys = bisectSrc, bisectLast, "R14", 80
	found, width = "R9", "R10"
	below := [2]string{"R11", "R12"} // one sum would take a cycle for each vector
	bytes := b.vector
	bytes.size = 1
	k, guess := newKernel(bytes), b.spare
	k.op("MOVQ", "$-128", found)
	k.op("MOVQ", "$256", width)
	k.op("XORL", before, before)
	k.op("MOVQ", b.argument("n"), through)
	k.label("guess")
	k.op("SHRQ", "$1", width)
	k.op("LEAQ", fmt.Sprintf("(%s)(%s*1)", found, width), tried)
	k.broadcast(guess, tried)
	k.op("XORL", below[0], below[0])
	k.op("XORL", below[1], below[1])
	k.op("MOVQ", frame, bisectAt)
	k.label("count")
	for i := range bisectUnrolled {
		k.greater(k.mask(0), guess, mem(i*k.bytes, bisectAt))
		k.bits("AX", k.mask(0))
		k.op("POPCNTQ", "AX", "AX")
		k.op("ADDQ", "AX", below[i%2])
	}
	k.op("ADDQ", imm(bisectUnrolled*k.bytes), bisectAt)
	k.op("CMPQ", bisectAt, bisectEnd)
	k.op("JLO", "count")
	k.op("ADDQ", below[1], below[0])
	k.op("CMPQ", below[0], b.argument("i"))
	k.op("CMOVQLE", tried, found)
	if b.size > 1 {
		k.op("CMOVQLE", below[0], before)
		k.op("CMOVQGT", below[0], through)
		k.op("TESTQ", bisectShift, bisectShift)
		k.op("JZ", "next")
		k.op("LEAQ", mem(fewKeys, before), "AX")
		k.op("CMPQ", through, "AX")
		k.op("JLE", "found")
		k.label("next")
	}
	k.op("CMPQ", width, "$1")
	k.op("JNE", "guess")
	k.label("found")
	k.op("ADDQ", "$128", found)
	return found, width
}
