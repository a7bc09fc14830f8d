package main

// mark writes the kernel that sets a bit for each key above a threshold, 64 keys a round.
func (k kernel) mark() {
	const dst, src, remaining, marks = "DI", "SI", "CX", "BX"
	flip, bias, threshold, key, raw := k.reg(0), k.reg(1), k.reg(2), k.reg(3), k.reg(4)
	k.function("mark", "(dst *uint64, src unsafe.Pointer, n int, threshold, flip, bias int64)", 0, dst, src, remaining, threshold, flip, bias)
	k.label("loop")
	for i := range 64 / k.lanes() {
		k.prefetch(i * k.bytes)
		k.move(raw, mem(i*k.bytes, src))
		k.toKey(key, raw, flip, bias, "")
		k.greater(k.mask(0), key, threshold)
		if i == 0 {
			k.bits(marks, k.mask(0))
			continue
		}
		k.bits("AX", k.mask(0))
		k.op("SHLQ", imm(i*k.lanes()), "AX")
		k.op("ORQ", "AX", marks)
	}
	k.op("MOVQ", marks, mem(0, dst))
	k.op("ADDQ", "$8", dst)
	k.op("ADDQ", imm(64*k.size), src)
	k.op("SUBQ", "$64", remaining)
	k.op("JGT", "loop")
	k.ret()
}
