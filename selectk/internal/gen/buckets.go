package main

import "fmt"

// bucketBits mirrors the constant of selectk's buckets.go.
const bucketBits = 12

// classify writes the AVX-512 kernel that gives each key the number of its bucket.
// A binary search of one register finds its segment, within which buckets are of one width.
func (k kernel) classify() {
	const dst, src, remaining, scale = "DI", "SI", "CX", "DX"
	flip, bias, starts, shifts, floor, lastOffset := k.reg(0), k.reg(1), k.reg(2), k.reg(3), k.reg(4), k.reg(5)
	key, segment, tried, spare := k.reg(6), k.reg(7), k.reg(8), k.reg(9)
	segmentBits := log2(k.lanes())
	// Step i adds its bit to the segment if the key has reached the start that lies so far on.
	stepBit := func(i int) string { return k.reg(10 + 2*i) }
	stepStarts := func(i int) string { return k.reg(11 + 2*i) }
	constant := func(register string, value int) {
		k.op("MOVQ", imm(value), "AX")
		k.broadcast(register, "AX")
	}
	k.function("classify", "(dst *uint16, src unsafe.Pointer, n int, scale unsafe.Pointer, flip, bias int64)", 0, dst, src, remaining, scale, flip, bias)
	k.move(starts, mem(0, scale))
	k.move(shifts, mem(k.bytes, scale))
	k.broadcast(floor, mem(0, scale))
	constant(lastOffset, 1<<(bucketBits-segmentBits)-1)
	for i := range segmentBits {
		constant(stepBit(i), 1<<i)
		k.move(stepStarts(i), mem(k.size<<i, scale))
	}
	k.broadcast(stepStarts(segmentBits-1), mem(k.bytes/2, scale))

	k.label("loop")
	k.prefetch(0)
	k.move(spare, mem(0, src))
	k.toKey(key, spare, flip, bias, "")
	k.raise(key, floor)
	const notLess = "$5"
	k.typed("VPCMP", notLess, stepStarts(segmentBits-1), key, k.mask(0))
	k.loadWhere(segment, stepBit(segmentBits-1), k.mask(0))
	for i := segmentBits - 2; i >= 0; i-- {
		k.typed("VPERM", stepStarts(i), segment, tried)
		k.typed("VPCMP", notLess, tried, key, k.mask(0))
		k.typed("VPOR", stepBit(i), segment, k.mask(0), segment)
	}
	k.typed("VPERM", starts, segment, tried)
	k.typed("VPERM", shifts, segment, spare)
	k.typed("VPSUB", tried, key, key)
	k.typed("VPSRLV", spare, key, key)
	k.typed("VPMINU", lastOffset, key, key)
	k.typed("VPSLL", imm(bucketBits-segmentBits), segment, segment)
	k.typed("VPOR", segment, key, key)
	k.op("VPMOV"+k.suffix()+"W", key, mem(0, dst))
	k.op("ADDQ", imm(2*k.lanes()), dst)
	k.op("ADDQ", imm(k.bytes), src)
	k.op("SUBQ", imm(k.lanes()), remaining)
	k.op("JGT", "loop")
	k.ret()
}

// keepBuckets writes the AVX-512 kernel that copies the keys whose buckets have their bits set. It looks up 16 at a time, in registers.
func (k kernel) keepBuckets() {
	const dst, src, remaining, buckets = "DI", "SI", "CX", "DX"
	const tableVectors = 1 << bucketBits / 512
	flip, bias, bucket, index, key, raw := k.reg(0), k.reg(1), k.reg(2), k.reg(3), k.reg(4), k.reg(5)
	found := func(i int) string { return k.reg(6 + i) }
	table := func(i int) string { return k.reg(16 + i) }
	wanted := k.mask(0)
	// The mask is set where the given bit of a 32-bit lane is.
	testBit := func(mask, v string, bit int) {
		k.op("VPTESTMD.BCST", k.table("bits", 4*bit, bucketBits, 4, func(i int) int { return 1 << i }), v, mask)
	}
	k.function("keepBuckets", "(dst, src unsafe.Pointer, n int, buckets *uint16, wanted *bucketSet, flip, bias int64) (kept int)", 0, dst, src, remaining, buckets, "AX", flip, bias)
	for i := range tableVectors {
		k.move(table(i), mem(i*k.bytes, "AX"))
	}

	k.label("loop")
	k.op("VPMOVZXWD", mem(0, buckets), bucket)
	k.op("VPSRLD", "$5", bucket, index)
	for i := range tableVectors / 2 {
		k.move(found(i), index)
		k.op("VPERMI2D", table(2*i+1), table(2*i), found(i))
	}
	for apart, bit := 1, 10; apart < tableVectors/2; apart, bit = 2*apart, bit+1 {
		testBit(k.mask(1), bucket, bit)
		for i := 0; i < tableVectors/2; i += 2 * apart {
			k.op("VPBLENDMD", found(i+apart), found(i), k.mask(1), found(i))
		}
	}
	k.op("VPRORVD", bucket, found(0), found(0))
	testBit(wanted, found(0), 0)
	for i := range 16 / k.lanes() {
		if i > 0 {
			k.op("KSHIFTRW", imm(k.lanes()), wanted, wanted)
		}
		k.prefetch(i * k.bytes)
		k.move(raw, mem(i*k.bytes, src))
		k.toKey(key, raw, flip, bias, "")
		k.compress(raw, key, wanted, "")
		k.move(mem(0, dst), raw)
		k.bits("AX", wanted)
		k.op("ANDL", fmt.Sprintf("$%#x", 1<<k.lanes()-1), "AX")
		k.op("POPCNTL", "AX", "AX")
		k.advance(dst, "AX")
	}
	k.op("ADDQ", "$32", buckets)
	k.op("ADDQ", imm(16*k.size), src)
	k.op("SUBQ", "$16", remaining)
	k.op("JGT", "loop")
	k.returnKept(dst)
}
