package main

// weigh writes the kernel that sums blocks of 64 weights, without those that are marked.
func (k kernel) weigh() {
	const sums, src, blocks, skipped = "DI", "SI", "CX", "DX"
	signs, marks, sum, weights, spare, zero := k.reg(0), k.reg(1), k.reg(2), k.reg(3), k.reg(4), k.reg(5)
	k.function("weigh", "(sums, weights *float64, blocks int, skipped *uint64) (signs int64)", 0, sums, src, blocks, skipped)
	k.op(k.logic("VPXOR"), zero, zero, zero)
	k.move(signs, zero)
	// Each lane's mark is shifted to its sign bit.
	shifts := k.table("markShifts", 0, 64, 8, func(i int) int { return 63 - i })
	k.op("LEAQ", shifts, "BX")
	k.label("block")
	k.broadcast(marks, mem(0, skipped))
	k.move(sum, zero)
	for i := range 64 / k.lanes() {
		k.prefetch(i * k.bytes)
		k.move(weights, mem(i*k.bytes, src))
		k.op(k.logic("VPOR"), weights, signs, signs)
		k.op("VPSLLVQ", mem(i*k.bytes, "BX"), marks, spare)
		k.greater(k.mask(0), zero, spare)
		k.fillWhere(weights, zero, k.mask(0))
		k.op("VADDPD", weights, sum, sum)
	}
	k.reduce(sum, spare, func(dst, src string) { k.op("VADDPD", src, dst, dst) }, mem(0, sums))
	k.op("ADDQ", "$8", sums)
	k.op("ADDQ", "$8", skipped)
	k.op("ADDQ", imm(64*k.size), src)
	k.op("DECQ", blocks)
	k.op("JNZ", "block")
	k.reduce(signs, spare, func(dst, src string) { k.op(k.logic("VPOR"), src, dst, dst) }, k.argument("signs"))
	k.ret()
}
