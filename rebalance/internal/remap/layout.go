package remap

import (
	"cmp"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/outlierprobe/outlierprobe/rebalance/internal/bulk"
)

// layout gives each item of a graph an owner. Its cost is the cut, plus price for
// each unit of size that is away from home.
type layout struct {
	*Graph
	owner []int32
	load  []float64 // by rank
	limit []float64 // by rank
	price float64

	threads       int
	onlyNearMoves bool // leave alone the boundaries that no move has touched

	// exposed marks at least the items that have a neighbour on another rank.
	exposed []bool
	slots   []slot
}

func newLayout(g *Graph, owner []int32, limit []float64, price float64) *layout {
	l := &layout{
		Graph: g, owner: owner, load: make([]float64, len(limit)), limit: limit, price: price, threads: runtime.GOMAXPROCS(0),
		exposed: slices.Repeat([]bool{true}, len(owner)), slots: make([]slot, len(owner)),
	}
	for v, rank := range owner {
		l.load[rank] += g.Weight[v]
	}
	return l
}

// project returns the same layout on the next finer graph.
func (l *layout) project(to level, limit []float64) *layout {
	owner := make([]int32, len(to.group))
	for v, c := range to.group {
		owner[v] = l.owner[c]
	}
	finer := newLayout(to.Graph, owner, limit, l.price)
	finer.onlyNearMoves = l.onlyNearMoves
	for v, c := range to.group {
		finer.exposed[v] = l.exposed[c]
	}
	return finer
}

// ownerOf may be called while other pairs of ranks trade items. All that a pair
// learns of those is that they are not its own, so the result is deterministic.
func (l *layout) ownerOf(v int32) int32 { return atomic.LoadInt32(&l.owner[v]) }

func (l *layout) move(v, from, to int32) {
	atomic.StoreInt32(&l.owner[v], to)
	l.load[from] -= l.Weight[v]
	l.load[to] += l.Weight[v]
}

// expose keeps exposed true after items have moved.
func (l *layout) expose(moved []int32) {
	for _, v := range moved {
		l.exposed[v] = true
		for _, e := range l.edgesOf(v) {
			l.exposed[e.To] = true
		}
	}
}

// homeGain is what moving v saves in the price of being away from home.
func (l *layout) homeGain(v, from, to int32) float64 {
	switch l.Home[v] {
	case from:
		return -l.price * l.Size[v]
	case to:
		return l.price * l.Size[v]
	}
	return 0
}

// gain is what moving v saves in all.
func (l *layout) gain(v, from, to int32) float64 {
	gain := l.homeGain(v, from, to)
	for _, e := range l.edgesOf(v) {
		switch l.ownerOf(e.To) {
		case to:
			gain += float64(e.Weight)
		case from:
			gain -= float64(e.Weight)
		}
	}
	return gain
}

func (l *layout) over(rank int32) float64 { return max(0, l.load[rank]-l.limit[rank]) }

func (l *layout) overload() (sum float64) {
	for rank := range l.load {
		sum += l.over(int32(rank))
	}
	return sum
}

// moved returns the size that is away from home.
func (l *layout) moved() (size float64) {
	for v, rank := range l.owner {
		if rank != l.Home[v] {
			size += l.Size[v]
		}
	}
	return size
}

// boundary is where two ranks meet.
type boundary struct {
	ranks [2]int32 // ascending
	cut   float64
	items []int32 // of either rank, that touch the other
}

// boundaries returns all of them, the heaviest first.
func (l *layout) boundaries() []boundary {
	exposed := make([][]int32, len(l.load))
	for v, is := range l.exposed {
		if is {
			exposed[l.owner[v]] = append(exposed[l.owner[v]], int32(v))
		}
	}
	// Each rank finds its own side of its boundaries.
	sides := make([][]boundary, len(l.load))
	bulk.InParallel(l.threads, l.threads, func(thread int) {
		place := make([]int32, len(l.load))
		for rank := thread; rank < len(l.load); rank += l.threads {
			sides[rank] = l.sidesOf(int32(rank), exposed[rank], place)
		}
	})
	var all []boundary
	for rank, own := range sides {
		for _, b := range own {
			if other := sides[b.ranks[1]]; int(b.ranks[1]) > rank {
				i, _ := slices.BinarySearchFunc(other, int32(rank), func(o boundary, rank int32) int { return int(o.ranks[1] - rank) })
				b.items = append(b.items, other[i].items...)
				all = append(all, b)
			}
		}
	}
	slices.SortFunc(all, func(a, b boundary) int {
		if a.cut != b.cut {
			return cmp.Compare(b.cut, a.cut)
		}
		return slices.Compare(a.ranks[:], b.ranks[:])
	})
	return all
}

// sidesOf sorts a rank's exposed items by the ranks that they touch. place is all zeros before and after.
func (l *layout) sidesOf(rank int32, exposed, place []int32) (sides []boundary) {
	for _, v := range exposed {
		touches := false
		for _, e := range l.edgesOf(v) {
			other := l.owner[e.To]
			if other == rank {
				continue
			}
			if place[other] == 0 {
				sides = append(sides, boundary{ranks: [2]int32{rank, other}, items: make([]int32, 0, 16)})
				place[other] = int32(len(sides))
			}
			b := &sides[place[other]-1]
			b.cut += float64(e.Weight)
			if n := len(b.items); n == 0 || b.items[n-1] != v {
				b.items, touches = append(b.items, v), true
			}
		}
		if !touches {
			l.exposed[v] = false
		}
	}
	for _, b := range sides {
		place[b.ranks[1]] = 0
	}
	slices.SortFunc(sides, func(a, b boundary) int { return int(a.ranks[1] - b.ranks[1]) })
	return sides
}

func (l *layout) cut() (cut float64) {
	for v := range l.items() {
		if !l.exposed[v] {
			continue
		}
		for _, e := range l.edgesOf(v) {
			if l.owner[e.To] != l.owner[v] {
				cut += float64(e.Weight)
			}
		}
	}
	return cut / 2
}
