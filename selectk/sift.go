package selectk

// chunkWords bounds one call of a kernel, because assembly cannot be preempted.
const chunkWords = 32 << 10

// prefetchBytes is how far ahead of its loads a kernel asks for memory.
const prefetchBytes = 8192

// prefetchFor spares a short buffer, which is in cache: asking for an untouched page beyond it walks the page tables each time.
func prefetchFor[W word](x []W, depth int) int {
	return prefetchBytes * bit(depth == 0 || len(x) > chunkWords)
}

// pass is one reading of the input, which sorts its keys into five classes:
//
//	below <= outerLo < atLo <= innerLo < kept < innerHi <= atHi < outerHi <= above
type pass struct {
	sieve
	below, atLo, above int
	// A pass for many places has gates or buckets instead.
	gates     [gateSlots - 1]gate
	gateCount int
	buckets   *bucketed
}

// startPass prepares the workspace's pass, whose two ties are the given ranges of keys.
// No key lies outside the least and the greatest, so those two count as below and above.
func (s selector[W]) startPass(o order, loFirst, loLast, hiFirst, hiLast int64) *pass {
	p := &s.pass
	p.flip, p.bias, p.prefetchBytes = o.flip, o.bias, 0
	p.outerLo, p.outerHi = max(loFirst, leastKey[W]()+1)-1, min(hiLast, greatestKey[W]()-1)+1
	p.innerLo, p.innerHi = min(loLast, p.outerHi-1), max(hiFirst, p.outerLo+1)
	p.least, p.most = greatestKey[W](), leastKey[W]()
	p.below, p.atLo, p.above = 0, 0, 0
	return p
}

// sieveKind chooses among the sieve kernels.
type sieveKind int

const (
	keepKeys        sieveKind = iota // keeps the ties with the keys between them
	keepKeysAndEnds                  // also finds the extremes
	countKeys                        // keeps nothing, so all between below and above counts as atHi
	tallyKeys                        // tells all five classes apart, and finds the extremes
	keepGates                        // keeps what lies within any gate, and counts only in the gates
	keepBuckets                      // keeps the wanted buckets, and counts nothing
)

// sift makes the pass over x and returns the kept keys, in the buffer of its depth.
func (s selector[W]) sift(how sieveKind, x []W, expected, depth int) []W {
	s.pass.prefetchBytes = prefetchFor(x, depth)
	if len(x) <= smallInput {
		dst := s.buffer[W](depth, len(x)+maxLanes)
		return dst[:s.runKernel(how, dst, x)]
	}
	if workers := workersFor(x); workers > 1 {
		return s.siftTogether(how, x, expected, depth, workers)
	}
	// A chunk is no longer than the room that is left, since all of it might be kept.
	const minChunk = 2048
	dst, kept := s.buffer[W](depth, min(len(x), expected+minChunk)+maxLanes), 0
	for len(x) > 0 {
		n := min(len(x), chunkWords)
		if room := len(dst) - maxLanes - kept; room < min(n, minChunk/2) {
			dst = s.buffer[W](depth, kept+min(len(x), kept/8+minChunk)+maxLanes)
			continue
		} else if room < n {
			n = room &^ (manyVectors*maxLanes - 1)
		}
		kept += s.runKernel(how, dst[kept:], x[:n])
		x = x[n:]
	}
	return dst[:kept]
}

// runKernel sifts one chunk into dst and adds its counts to the pass.
func (s selector[W]) runKernel(how sieveKind, dst, x []W) (kept int) {
	p := &s.pass
	switch how {
	case keepGates:
		return s.runGates(dst, x)
	case keepBuckets:
		return s.runBuckets(dst, x)
	case tallyKeys:
		kept = s.tally(address(dst), address(x), len(x), &p.sieve)
		p.atLo += p.overOuterLo - p.overInnerLo
	case countKeys:
		s.count(nil, address(x), len(x), &p.sieve)
	case keepKeys, keepKeysAndEnds:
		keep := s.keep
		if how == keepKeysAndEnds {
			keep = s.keepEnds
		}
		kept = keep(address(dst), address(x), len(x), &p.sieve)
		p.underOuterHi = len(x) - p.overOuterLo + kept
	}
	p.below += len(x) - p.overOuterLo
	p.above += len(x) - p.underOuterHi
	return kept
}
