package mincut

import (
	"sync"

	"github.com/outlierprobe/outlierprobe/rebalance/internal/bulk"
)

// regionNodes is about the number of nodes whose arcs fit the second-level cache.
const regionNodes = 1 << 15

// region returns the part of n between two nodes. A search ignores the arcs that leave it.
func (n *network[C, L]) region(first, end int) network[C, L] {
	part := *n
	part.excess, part.base = n.excess[first:end], first
	if n.first != nil {
		part.first = n.first[first:]
	} else {
		part.room = n.room[first:]
	}
	return part
}

// fillRegions finds the paths that lie within runs of that many nodes. Where neighbours
// have near numbers those are most paths, and this finds them in parallel and in the cache.
func (s *search[C, L]) fillRegions(size, threads int) {
	nodes := len(s.excess)
	if nodes <= size {
		s.fillDirect()
		return
	}
	var total sync.Mutex
	searches := sync.Pool{New: func() any { return new(search[C, L]) }}
	bulk.InParallel((nodes+size-1)/size, threads, func(i int) {
		part := searches.Get().(*search[C, L])
		defer searches.Put(part)
		part.network, part.flow = s.region(i*size, min((i+1)*size, nodes)), tally{}
		part.fillDirect()
		for part.plant(); len(part.source.front) > 0 && len(part.sink.front) > 0; {
			part.growSmaller()
		}
		total.Lock()
		defer total.Unlock()
		s.flow.add(part.flow.sum)
		s.flow.overflowed = s.flow.overflowed || part.flow.overflowed
	})
}
