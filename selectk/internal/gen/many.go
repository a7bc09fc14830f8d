package main

// keepMany writes the kernel that sifts several brackets in one read. A batch of vectors
// meets each bracket in turn, and every key takes on the upper end of the last one that it has entered.
func (k kernel) keepMany() {
	const dst, src, remaining, bracket, end, over = "DI", "SI", "CX", "DX", "R8", "R9"
	flip, bias, lo, hi, least := k.reg(0), k.reg(1), k.reg(2), k.reg(3), k.reg(4)
	batch := 1 << log2((k.freeRegisters()-5)/2)
	key := func(i int) string { return k.reg(5 + i) }
	limit := func(i int) string { return k.reg(5 + batch + i) }
	k.function("keepMany", "(dst, src unsafe.Pointer, n int, first, last *gate, flip, bias int64) (kept int)", 0, dst, src, remaining, "", end, flip, bias)
	k.broadcast(least, k.extreme(-1))
	k.prepareShuffles()

	k.label("batch")
	for i := range batch {
		k.prefetch(i * k.bytes)
		k.move(key(i), mem(i*k.bytes, src))
		k.toKey(key(i), key(i), flip, bias, lo)
		k.move(limit(i), least)
	}
	k.op("MOVQ", k.argument("first"), bracket)
	k.label("bracket")
	k.broadcast(lo, "gate_outerLo("+bracket+")")
	k.broadcast(hi, "gate_outerHi("+bracket+")")
	k.op("MOVQ", "gate_overOuterLo("+bracket+")", over)
	for i := range batch {
		k.greater(k.mask(0), key(i), lo)
		k.fillWhere(limit(i), hi, k.mask(0))
		k.bits("AX", k.mask(0))
		k.op("POPCNTQ", "AX", "AX")
		k.op("ADDQ", "AX", over)
	}
	k.op("MOVQ", over, "gate_overOuterLo("+bracket+")")
	k.op("ADDQ", "$gate__size", bracket)
	k.op("CMPQ", bracket, end)
	k.op("JLS", "bracket")

	for i := range batch {
		k.greater(k.mask(0), limit(i), key(i))
		k.bits("AX", k.mask(0))
		k.compress(limit(i), key(i), k.mask(0), "AX")
		k.move(mem(0, dst), limit(i))
		k.op("POPCNTQ", "AX", "AX")
		k.advance(dst, "AX")
	}
	k.op("ADDQ", imm(batch*k.bytes), src)
	k.op("SUBQ", imm(batch*k.lanes()), remaining)
	k.op("JGT", "batch")
	k.returnKept(dst)
}
