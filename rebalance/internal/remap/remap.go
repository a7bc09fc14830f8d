// Package remap brings the ranks of a partitioned graph under their limits, at a low
// cost: the cut, plus a price for each unit of size that moves.
//
// It merges neighbours on one rank into ever coarser graphs. On the coarsest, a flow of least cost says
// how much load passes between which ranks: across their boundary or, where room is far away, as an
// island. It tries several such flows, and keeps the cheapest result. On the way back it removes the
// overload that coarse items left, and shortens each boundary by local search and minimum cuts.
package remap

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"

	"github.com/outlierprobe/outlierprobe/rebalance/internal/bulk"
)

// Owners returns a new owner for each item. Items that are heavy next to the
// room that the limits leave may keep a rank over its limit.
func Owners(g *Graph, limit []float64) []int32 {
	s := newSearch(g, wholeItems(g, limit))
	l := s.bestTrial()
	l.price = s.refining
	for depth := len(s.levels) - 2; depth >= 0; depth-- {
		l.refine((*pair).improve)
		l = l.project(s.levels[depth], s.limitAt(depth))
		l.removeOverload(depth == 0)
	}
	l.refine((*pair).improve, (*pair).straighten)
	return l.owner
}

// Shorten returns owners with a lower cost, and no more overload.
func Shorten(g *Graph, owner []int32, limit []float64) []int32 {
	l := newLayout(g, slices.Clone(owner), limit, priceOf(g, newLayout(g, g.Home, limit, 0)).refining)
	l.refine((*pair).improve, (*pair).straighten, (*pair).improve)
	return l.owner
}

// wholeItems rounds the limits down to what items of one weight can fill.
func wholeItems(g *Graph, limit []float64) []float64 {
	unit := g.Weight[0]
	if slices.ContainsFunc(g.Weight, func(w float64) bool { return w != unit }) {
		return limit
	}
	limit = slices.Clone(limit)
	for rank := range limit {
		limit[rank] = math.Floor(limit[rank]/unit) * unit
	}
	return limit
}

type search struct {
	levels []level // the finest first
	limit  []float64
	price

	ranksShort int // how many ranks the overload would fill
}

func newSearch(g *Graph, limit []float64) *search {
	levels := hierarchy(g, limit)
	coarsest := levels[len(levels)-1].Graph
	before := newLayout(coarsest, coarsest.Home, limit, 0)
	ranksShort := math.Round(before.overload() / (slices.Max(limit) + tiny))
	return &search{levels, limit, priceOf(g, before), int(ranksShort)}
}

// tiny keeps a divisor from being 0.
const tiny = 1e-150

// limitAt gives coarse items some leeway, which finer ones take back.
func (s *search) limitAt(depth int) []float64 {
	if depth == 0 {
		return s.limit
	}
	limit := slices.Clone(s.limit)
	leeway := 0.4 * s.levels[depth].typicalWeight()
	for rank := range limit {
		limit[rank] += leeway
	}
	return limit
}

// bestTrial balances the coarsest graph in several ways, and returns the cheapest result.
func (s *search) bestTrial() *layout {
	const minTrials, maxTrials, spareEdges = 2, 24, 50_000
	g := s.levels[len(s.levels)-1].Graph
	// Together the trials take about as long as one on the finest graph would, or a few milliseconds.
	count := min(max((len(s.levels[0].Edges)+spareEdges)/(len(g.Edges)+1), minTrials), maxTrials)
	trials, costs := make([]*layout, count), make([]float64, count)
	bulk.InParallel(count, runtime.GOMAXPROCS(0), func(i int) {
		trials[i] = s.trial(i)
		costs[i] = s.cost(trials[i])
	})
	best := trials[slices.Index(costs, slices.Min(costs))]
	best.threads = runtime.GOMAXPROCS(0)
	return best
}

// cost adds to a trial's own cost what it leaves for later: overload, and islands.
func (s *search) cost(l *layout) float64 {
	const islandShare = 0.2 // of the cut for each rank
	cut := l.cut()
	if s.reshapes() {
		_, pieces := l.pieces()
		piecesPerRank := float64(len(pieces)) / float64(len(l.load))
		cut *= 1 + islandShare*min(max(piecesPerRank-1, 0), 1)
	}
	// Overload may have to be passed along, and so move twice.
	return cut + s.perSize*(l.moved()+2*l.overload()*l.sizePerWeight())
}

// trial balances the coarsest graph. Its number varies the way.
func (s *search) trial(number int) *layout {
	top := len(s.levels) - 1
	g := s.levels[top].Graph
	l := newLayout(g, slices.Clone(g.Home), s.limitAt(top), s.perSize)
	l.threads, l.onlyNearMoves = 1, !s.reshapes()

	random := rand.New(rand.NewPCG(uint64(number), 0))
	r := routing{islandHops: s.islandHops(number)}
	if number >= 3 {
		r.random = random
	}
	// Some trials keep the islands, since a graph may have no connected partition.
	dissolves := s.reshapes() && number%8 != 3
	if dissolves {
		l.relocate(number%(s.ranksShort+2), random)
	}
	l.shift(r)
	l.refine((*pair).improve)
	if dissolves {
		l.dissolveIslands(nil)
	}
	l.removeOverload(top == 0)
	if s.reshapes() {
		l.refine((*pair).improve)
	}
	return l
}
