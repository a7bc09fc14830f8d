package remap

import (
	"cmp"
	"slices"

	"github.com/outlierprobe/outlierprobe/rebalance/internal/bulk"
)

// price says how much cut a move is worth.
type price struct {
	perSize  float64 // in edge weight, for a unit of size
	relative float64 // the same, as the share of the cut for an equal share of all the size
	refining float64 // perSize once the best trial is chosen
}

// The relative prices come from bench/rebalance. Unlike a price for each item, they suit graphs of any size.
const (
	// At lastingPrice, each plan pays back about as much cut as the next one adds.
	lastingPrice = 0.6
	// A job's first plan may be its only one, so it moves next to the least. One price cannot serve both:
	// at lastingPrice such a plan moves 1.5 to 2 times as much, for a cut that is a few percent shorter.
	firstPrice = 5
	// Below reshapePrice, it can pay to move items that balance does not require.
	reshapePrice = 3
	// maxPrice keeps the cut from being lost in the rounding of a cost.
	maxPrice = 1e9
)

// priceOf returns g's own price, or the default. before has the items at home, on g or a coarser graph.
func priceOf(g *Graph, before *layout) price {
	var edges float64
	for _, e := range g.Edges {
		edges += float64(e.Weight)
	}
	meanEdge := cmp.Or(edges/float64(max(len(g.Edges), 1)), 1)
	cut, size := before.cut(), bulk.Sum(before.Size)+tiny
	cutPerSize := cmp.Or(cut, meanEdge) / size

	at := func(relative float64) price { return price{relative * cutPerSize, relative, relative * cutPerSize} }
	switch {
	case g.MoveCost > 0:
		return at(min(g.MoveCost/cutPerSize, maxPrice))
	case cut == 0 || looksFresh(g, before):
		p := at(firstPrice)
		// Refining would otherwise polish the partitioner's own boundaries, one move for one edge.
		p.refining = max(p.perSize, 1.1*meanEdge*float64(g.items())/size)
		return p
	}
	return at(lastingPrice)
}

// looksFresh says whether a partition is as a partitioner leaves it: the ranks have equal
// loads or equally many items, mostly in one piece. A plan that moves much ends that.
func looksFresh(g *Graph, l *layout) bool {
	const maxSpread, maxPiecesPerRank = 0.06, 1.25
	even := func(amounts []float64) bool {
		mean := bulk.Sum(amounts) / float64(len(amounts))
		return slices.Min(amounts) >= (1-maxSpread)*mean && slices.Max(amounts) <= (1+maxSpread)*mean
	}
	counts := make([]float64, len(l.load))
	for _, rank := range g.Home {
		counts[rank]++
	}
	if !even(l.load) && !even(counts) {
		return false
	}
	_, pieces := l.pieces()
	return float64(len(pieces)) <= maxPiecesPerRank*float64(len(l.load))
}

func (p price) reshapes() bool { return p.relative < reshapePrice }

// islandHops is the cost of passing load to a rank that is no neighbour. It moves the
// load only once, but its island lengthens the cut. Trials differ on how much.
func (p price) islandHops(trial int) float64 {
	factors := []float64{1, 0.3, 2.5}
	return 1 + factors[trial%len(factors)]*min(8/p.relative, 2)
}
