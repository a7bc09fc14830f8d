package selectk

import "math/bits"

// markedWords is how many keys are marked at a time, few enough to stay in the first-level cache.
const markedWords = 2048

// marks has a bit for each of some keys.
type marks [markedWords / 64]uint64

// markAbove marks the keys of x that are above threshold, and returns the part of m that covers x.
func (s selector[W]) markAbove(m *marks, x []W, o order, threshold int64) []uint64 {
	whole := len(x) &^ 63
	if whole > 0 {
		s.mark(&m[0], address(x), whole, threshold, o.flip, o.bias)
	}
	if whole < len(x) {
		portableMark[W](&m[whole/64], address(x[whole:]), len(x)-whole, threshold, o.flip, o.bias)
	}
	return m[:(len(x)+63)/64]
}

// markFrom is markAbove that also marks the keys at threshold.
func (s selector[W]) markFrom(m *marks, x []W, o order, threshold int64) []uint64 {
	if threshold > leastKey[W]() {
		return s.markAbove(m, x, o, threshold-1)
	}
	all := m[:(len(x)+63)/64]
	for i := range all {
		all[i] = ^uint64(0)
	}
	all[len(all)-1] >>= -len(x) & 63
	return all
}

// markSlack is how much room appendMarks needs beyond what it appends.
const markSlack = 4

// appendMarks appends first plus the number of each marked bit to list, which has the room.
// Where marks are dense it writes four at a time, as a branch on each would be mispredicted.
func appendMarks(list []int64, marked []uint64, first int, dense bool) []int64 {
	count := len(list)
	for i, set := range marked {
		if !dense && set == 0 {
			continue
		}
		at, base := count, int64(first+64*i)
		count += bits.OnesCount64(set)
		for {
			four := (*[markSlack]int64)(list[at : at+markSlack])
			four[0], set = base+int64(bits.TrailingZeros64(set)), set&(set-1)
			four[1], set = base+int64(bits.TrailingZeros64(set)), set&(set-1)
			four[2], set = base+int64(bits.TrailingZeros64(set)), set&(set-1)
			four[3], set = base+int64(bits.TrailingZeros64(set)), set&(set-1)
			at += markSlack
			if at >= count {
				break
			}
		}
	}
	return list[:count]
}
