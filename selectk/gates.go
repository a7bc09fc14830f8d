package selectk

import "slices"

// gate is one bracket of the keepMany kernel, which adds to its count.
type gate struct {
	outerLo, outerHi int64
	overOuterLo      int
}

const (
	// gateSlots is one more than the most brackets in a pass. More cost more than a cut does.
	gateSlots = 16
	// manyVectors is how many vectors keepMany takes at a time, at most.
	manyVectors = 8
	// manyMin is the least input whose sample gives brackets that are narrow enough.
	manyMin = 16 << 10
	// manyWidth widens the brackets, since one miss wastes the pass for all.
	manyWidth = 1.35
)

// manyByGates is many by one pass that keeps a bracket around each place. It returns
// false, with the places as they were, if they need too many brackets or one has missed.
func (s selector[W]) manyByGates(x []W, o order, w wanted, depth int) bool {
	if len(x) < manyMin {
		return false
	}
	expected, found := s.placeGates(x, o, w.places, depth)
	if !found {
		return false
	}
	s.startGates(o)
	kept := s.sift(keepGates, x, expected, depth)
	if len(kept) > len(x)/2 {
		return false
	}
	// A gate that has i keys below it in x and j in kept moves its places down by i - j.
	inX, last := s.pass.gates, s.pass.gateCount-1
	s.siftInPlace(kept, order{})
	among := &s.pass.gates
	moved := func(place int) (int, bool) {
		g := last
		for g > 0 && len(x)-inX[g].overOuterLo > place {
			g--
		}
		within, end := place-(len(x)-inX[g].overOuterLo), among[g].overOuterLo
		if g < last {
			end -= among[g+1].overOuterLo
		}
		return len(kept) - among[g].overOuterLo + within, within >= 0 && within < end
	}
	for _, place := range w.places {
		if _, inside := moved(place); !inside {
			return false
		}
	}
	for i, place := range w.places {
		w.places[i], _ = moved(place)
	}
	s.many(kept, order{}, w, depth+1, true)
	return true
}

// placeGates gives the workspace's pass a gate around each place, and guesses how many
// keys they keep. It finds none if they do not fit, or would keep too much.
func (s selector[W]) placeGates(x []W, o order, places []int, depth int) (expected int, found bool) {
	size := 4 * sampleSize(len(x)) << bit(len(x) < 1<<19)
	var endRoom [2 * gateSlots]int
	ends, covered := endRoom[:0], 0
	for _, place := range places {
		from, to := bracketIndices(len(x), place, size, manyWidth)
		from, to = max(from, 0), min(to, size-1)
		switch last := len(ends) - 1; {
		case last > 0 && from <= ends[last]:
			covered += max(0, to-ends[last])
			ends[last] = max(to, ends[last])
		case len(ends) == 2*len(s.pass.gates):
			return 0, false
		default:
			covered += to - from
			ends = append(ends, from, to)
		}
	}
	if covered > size/3 {
		return 0, false
	}
	fromLeast, toGreatest := ends[0] == 0, ends[len(ends)-1] == size-1
	var keys [2 * gateSlots]int64
	sample := s.draw(x, size, depth, 0)
	s.many(sample, o, wanted{ends, keys[:len(ends)]}, depth+1, true)
	if fromLeast {
		keys[0] = leastKey[W]()
	}
	if toGreatest {
		keys[len(ends)-1] = greatestKey[W]()
	}
	s.pass.gateCount = len(ends) / 2
	for i := range s.pass.gateCount {
		p := s.startPass(o, keys[2*i], keys[2*i], keys[2*i+1], keys[2*i+1])
		p.gates[i].outerLo, p.gates[i].outerHi = p.outerLo, p.outerHi
	}
	// Ties make a bracket keep more than its places in the sample.
	covered = s.siftInPlace(sample, o)
	return (covered + covered/8) * (len(x) / size), covered <= size/5*2
}

// startGates prepares another pass through the same gates.
func (s selector[W]) startGates(o order) {
	s.pass.flip, s.pass.bias = o.flip, o.bias
	for i := range s.pass.gates {
		s.pass.gates[i].overOuterLo = 0
	}
}

// siftInPlace makes a pass that writes the keys within the gates over x, and returns their count.
func (s selector[W]) siftInPlace(x []W, o order) (kept int) {
	s.startGates(o)
	for chunk := range slices.Chunk(x, chunkWords) {
		kept += s.runGates(x[kept:], chunk)
	}
	return kept
}

// runGates is the keepMany kernel for a chunk of any length.
func (s selector[W]) runGates(dst, x []W) (kept int) {
	p, whole := &s.pass, len(x)&-(manyVectors*s.lanes)
	first, last := &p.gates[0], &p.gates[p.gateCount-1]
	if whole > 0 {
		kept = s.keepMany(address(dst), address(x), whole, first, last, p.flip, p.bias)
	}
	if whole < len(x) {
		kept += portableKeepMany[W](address(dst[kept:]), address(x[whole:]), len(x)-whole, first, last, p.flip, p.bias)
	}
	return kept
}
