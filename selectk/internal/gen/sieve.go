package main

// sieveKind names a sieve kernel. selectk's kernels.go says what each one does.
type sieveKind string

const (
	keepOnly  sieveKind = "keep"
	keepEnds  sieveKind = "keepEnds"
	countOnly sieveKind = "count"
	fullTally sieveKind = "tally"
)

func (kind sieveKind) findsEnds() bool { return kind == keepEnds || kind == fullTally }

// sieveLoop is the registers of a sieve kernel.
type sieveLoop struct {
	kernel
	kind                               sieveKind
	flip, bias                         string
	outerLo, innerLo, innerHi, outerHi string
	least, most, key                   string
}

const (
	sieveDst, sieveSrc, sieveLeft, sieveState = "DI", "SI", "CX", "DX"
	overOuterLo, overInnerLo, underOuterHi    = "R8", "R9", "R10"
	validBits                                 = "R11"
)

func field(name string) string { return "sieve_" + name + "(" + sieveState + ")" }

func (k kernel) sieve(kind sieveKind) {
	k.function(string(kind), "(dst, src unsafe.Pointer, n int, s *sieve) (kept int)", 0, sieveDst, sieveSrc, sieveLeft, sieveState)
	r := k.reg
	l := sieveLoop{kernel: k, kind: kind, flip: r(0), bias: r(1), outerLo: r(2), outerHi: r(3), key: r(4)}
	free := 5
	if kind.findsEnds() {
		l.least, l.most, free = r(free), r(free+1), free+2
	}
	if kind == fullTally {
		l.innerLo, l.innerHi, free = r(free), r(free+1), free+2
	}
	registers := k.streamRegisters(free)
	if kind == countOnly { // it stores nothing, so its loads need not run far ahead
		registers = registers[:4]
	}
	l.setUp()
	k.op("MOVQ", imm(k.bytes), "BX")
	k.op("MOVQ", field("prefetchBytes"), ahead)
	k.stream(sieveSrc, sieveLeft, "BX", registers, func(raw string) { l.step(raw, false) })
	l.tail(registers[0])
	l.finish()
}

func (l sieveLoop) setUp() {
	l.broadcast(l.flip, field("flip"))
	l.broadcast(l.bias, field("bias"))
	l.broadcast(l.outerLo, field("outerLo"))
	l.broadcast(l.outerHi, field("outerHi"))
	if l.kind == fullTally {
		l.broadcast(l.innerLo, field("innerLo"))
		l.broadcast(l.innerHi, field("innerHi"))
	}
	if l.kind.findsEnds() {
		l.broadcast(l.least, field("least"))
		l.broadcast(l.most, field("most"))
	}
	for _, counter := range []string{overOuterLo, overInnerLo, underOuterHi} {
		l.op("XORL", counter, counter)
	}
	l.prepareShuffles()
}

// tail handles the last, partial vector. Its empty lanes repeat the first, which leaves the extremes right.
func (l sieveLoop) tail(raw string) {
	l.op("TESTQ", sieveLeft, sieveLeft)
	l.op("JZ", "done")
	l.broadcastFrom(l.key, sieveLeft)
	l.greater(l.mask(0), l.key, l.indices(l.size))
	l.bits(validBits, l.mask(0))
	l.loadWhere(raw, mem(0, sieveSrc), l.mask(0))
	l.broadcast(l.key, mem(0, sieveSrc))
	l.fillElsewhere(raw, l.key, l.mask(0))
	l.step(raw, true)
	l.label("done")
}

func (l sieveLoop) step(raw string, partial bool) {
	over, inside := l.mask(0), l.mask(1)
	popcount := func() {
		if partial {
			l.op("ANDQ", validBits, "AX")
		}
		l.op("POPCNTQ", "AX", "AX")
	}
	countGreater := func(counter, a, b string) {
		l.greater(over, a, b)
		l.bits("AX", over)
		popcount()
		l.op("ADDQ", "AX", counter)
	}
	l.toKey(l.key, raw, l.flip, l.bias, "")
	if l.kind == countOnly || l.kind == fullTally {
		countGreater(underOuterHi, l.outerHi, l.key)
	}
	countGreater(overOuterLo, l.key, l.outerLo)
	hi := l.outerHi
	switch l.kind {
	case countOnly:
		return
	case fullTally:
		countGreater(overInnerLo, l.key, l.innerLo)
		hi = l.innerHi
	}
	if l.kind.findsEnds() {
		l.lower(l.least, l.key)
		l.raise(l.most, l.key)
	}
	l.greaterWhere(inside, hi, l.key, over)
	l.bits("AX", inside)
	l.compress(raw, l.key, inside, "AX")
	l.move(mem(0, sieveDst), raw)
	popcount()
	l.advance(sieveDst, "AX")
}

func (l sieveLoop) finish() {
	l.op("MOVQ", overOuterLo, field("overOuterLo"))
	l.op("MOVQ", overInnerLo, field("overInnerLo"))
	l.op("MOVQ", underOuterHi, field("underOuterHi"))
	if l.kind.findsEnds() {
		l.reduce(l.least, l.key, l.lower, field("least"))
		l.reduce(l.most, l.key, l.raise, field("most"))
	}
	l.returnKept(sieveDst)
}

// returnKept returns how many elements the pointer has moved on from the argument dst.
func (k kernel) returnKept(pointer string) {
	k.op("SUBQ", k.argument("dst"), pointer)
	k.op("SHRQ", imm(log2(k.size)), pointer)
	k.op("MOVQ", pointer, k.argument("kept"))
	k.ret()
}

// reduce folds the lanes of v into all of them, and stores the result as an int64.
func (k kernel) reduce(v, spare string, fold func(dst, src string), result string) {
	for distance := 1; distance < k.lanes(); distance *= 2 {
		k.swapLanes(spare, v, distance)
		fold(v, spare)
	}
	k.op("VMOVQ", low(v), "AX")
	k.widen("AX", "AX")
	k.op("MOVQ", "AX", result)
}
