package selectk

// spreadSize is the length of a spread, which is the sample of a short input.
const spreadSize = 16

// spreadPlace is in 1024ths of the input. Each lies in its own stratum, where the golden ratio puts it as for a sampler.
func spreadPlace(i int) int { return 64*i + (26+39*i)%64 }

// kthShort is a round of pair without its provisions for ties and long inputs, which would
// take a fifth of the time. It gives up if it would keep too much.
func (s selector[W]) kthShort(x []W, o order, k, depth int) (key int64, found bool) {
	from, to := bracketIndices(len(x), k, spreadSize, 1)
	lo, hi, _ := s.pick(address(x), -len(x), o.flip, o.bias, max(from, 0), min(to, spreadSize-1))
	kept := s.buffer[W](depth, len(x)+maxLanes)
	if from < 0 {
		lo = leastKey[W]()
	}
	if to >= spreadSize {
		hi = greatestKey[W]()
	}
	p := s.startPass(o, lo, lo, hi, hi)
	p.prefetchBytes = prefetchFor(x, depth)
	count := s.keep(address(kept), address(x), len(x), &p.sieve)
	within := k - (len(x) - p.overOuterLo)
	if outside(count, within) {
		if within < 0 {
			lo, hi = leastKey[W](), p.outerLo
		} else {
			lo, hi = p.outerHi, greatestKey[W]()
		}
		s.startPass(o, lo, lo, hi, hi)
		count = s.keep(address(kept), address(x), len(x), &p.sieve)
		within = k - (len(x) - p.overOuterLo)
	}
	if outside(count, within) || count > len(x)/4*3 && count > s.networkMax {
		return 0, false
	}
	if count > s.networkMax {
		return s.kth(kept[:count], order{}, within, depth+1), true
	}
	key, _, _ = s.pick(address(kept), count, 0, 0, within, within)
	return key, true
}
