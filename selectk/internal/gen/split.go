package main

import "fmt"

// shortBytes mirrors the constant of selectk's kernels.go.
const shortBytes = 12 << 10

const splitLeft, splitRight, splitSrc, splitCount, splitStride = "DI", "DX", "SI", "CX", "BX"

// split writes the kernel that deals elements to two ends.
func (k kernel) split() {
	k.function("split", "(left, right, src unsafe.Pointer, n, direction int, pivot, flip, bias int64) (small int)", 0, splitLeft, splitRight, splitSrc, splitCount, splitStride)
	k.op("IMUL3Q", imm(prefetchBytes), splitStride, ahead)
	k.deal()
}

// splitShort writes the kernel that copies its input to the frame, and deals it back from there.
func (k kernel) splitShort() {
	const at, last = "AX", "BX"
	k.function("splitShort", "(src unsafe.Pointer, n int, pivot, flip, bias int64) (small int)", k.frameBytes(shortBytes/k.bytes), "", splitCount)
	k.alignFrame()
	k.op("MOVQ", frame, splitSrc)
	k.op("MOVQ", k.argument("src"), splitLeft)
	k.op("LEAQ", fmt.Sprintf("%d(%s)(%s*%d)", -k.size, splitLeft, splitCount, k.size), splitRight)
	k.op("IMUL3Q", imm(k.size), splitCount, last)
	k.op("SUBQ", imm(k.bytes), last)
	copyVector := func(offset string) {
		k.move(k.reg(0), fmt.Sprintf("(%s)(%s*1)", splitLeft, offset))
		k.move(fmt.Sprintf("(%s)(%s*1)", splitSrc, offset), k.reg(0))
	}
	copyVector(last)
	k.op("XORL", at, at)
	k.label("copy")
	k.op("PREFETCHT0", fmt.Sprintf("%d(%s)(%s*1)", prefetchBytes, splitLeft, at))
	copyVector(at)
	k.op("ADDQ", imm(k.bytes), at)
	k.op("CMPQ", at, last)
	k.op("JLT", "copy")
	k.op("MOVQ", "$1", splitStride)
	k.op("XORL", ahead, ahead)
	k.deal()
}

// deal writes the rest of a split. Each step stores
// one whole vector at both ends, with the small lanes at its bottom and the others at its top.
func (k kernel) deal() {
	const left, right, src, remaining, stride = splitLeft, splitRight, splitSrc, splitCount, splitStride
	flip, bias, pivot, key, raw := k.reg(0), k.reg(1), k.reg(2), k.reg(3), k.reg(4)
	small := k.mask(0)
	k.broadcast(pivot, k.argument("pivot"))
	k.broadcast(flip, k.argument("flip"))
	k.broadcast(bias, k.argument("bias"))
	k.prepareShuffles()
	// The right end is at right plus the number of small elements so far, in R8, which shortens each step.
	k.op("XORL", "R8", "R8")
	step := func(raw string) {
		k.greater(small, pivot, key)
		k.bits("AX", small)
		k.separate(key, raw, small, "AX")
		k.op("POPCNTQ", "AX", "AX")
		k.move(fmt.Sprintf("(%s)(R8*%d)", left, k.size), key)
		k.move(fmt.Sprintf("%d(%s)(R8*%d)", k.size-k.bytes, right, k.size), key)
		k.op("ADDQ", "AX", "R8")
		k.op("SUBQ", imm(k.bytes), right)
	}

	// The partial vector goes first, while the ends are far apart. Its empty lanes
	// pass for the last of the small ones, and are then taken back.
	k.op("MOVQ", remaining, "R9")
	k.op("ANDQ", imm(k.lanes()-1), "R9")
	k.op("JZ", "whole")
	k.op("SUBQ", "R9", remaining)
	k.broadcastFrom(key, "R9")
	k.greater(k.mask(1), key, k.indices(k.size))
	k.loadWhere(raw, fmt.Sprintf("(%s)(%s*%d)", src, remaining, k.size), k.mask(1))
	k.toKey(key, raw, flip, bias, "")
	k.broadcast(k.reg(5), k.extreme(-1))
	k.fillElsewhere(key, k.reg(5), k.mask(1))
	step(raw)
	k.op("SUBQ", imm(k.lanes()), "R9")
	k.op("ADDQ", "R9", "R8")
	k.op("NEGQ", "R9")
	k.advance(right, "R9")

	k.label("whole")
	k.op("SHLQ", imm(log2(k.bytes)), stride)
	k.op("JPL", "forward")
	k.op("LEAQ", fmt.Sprintf("%d(%s)(%s*%d)", -k.bytes, src, remaining, k.size), src)
	k.label("forward")
	k.stream(src, remaining, stride, k.streamRegisters(4), func(raw string) {
		k.toKey(key, raw, flip, bias, "")
		step(raw)
	})
	k.op("MOVQ", "R8", k.argument("small"))
	k.ret()
}
