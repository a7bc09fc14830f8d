package main

import "fmt"

// differs writes the kernel that looks for an element unlike the first.
func (k kernel) differs() {
	const src, last = "SI", "DI"
	step := min(8, k.networkVectors()) // vectors between looks at the result
	first, a, b := k.reg(0), k.reg(1), k.reg(2)
	k.function("differs", "(src unsafe.Pointer, n int) (found int)", 0, src, "AX")
	k.op("LEAQ", fmt.Sprintf("%d(%s)(AX*%d)", -step*k.bytes, src, k.size), last)
	k.broadcast(first, mem(0, src))
	k.label("loop")
	// The last round overlaps the one before.
	k.op("CMPQ", src, last)
	k.op("CMOVQHI", last, src)
	k.op(k.logic("VPXOR"), mem(0, src), first, a)
	for i := 1; i < step; i++ {
		k.op(k.logic("VPXOR"), mem(i*k.bytes, src), first, b)
		k.op(k.logic("VPOR"), a, b, a)
	}
	k.testZero(a)
	k.op("JNZ", "found")
	k.op("CMPQ", src, last)
	k.op("JEQ", "none")
	k.op("ADDQ", imm(step*k.bytes), src)
	k.op("ANDQ", imm(-k.bytes), src) // loads within a cache line are twice as fast
	k.op("JMP", "loop")
	k.label("none")
	k.op("MOVQ", "$0", k.argument("found"))
	k.ret()
	k.label("found")
	k.op("MOVQ", "$1", k.argument("found"))
	k.ret()
}
