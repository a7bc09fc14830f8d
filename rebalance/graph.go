package rebalance

import (
	"cmp"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/outlierprobe/outlierprobe/rebalance/internal/bulk"
)

// Graph says which items exchange data, in the form of METIS's xadj, adjncy and
// adjwgt. Each edge is listed at both its ends, with one weight.
type Graph struct {
	Start     []int32   // the neighbours of item i are Neighbors[Start[i]:Start[i+1]]
	Neighbors []int32   // numbered from 0
	Weights   []float64 // beside Neighbors: how much is exchanged; nil means 1 each
}

// Edge says how much two items exchange, both ways together.
type Edge struct {
	A, B   int
	Weight float64
}

// NewGraph returns the graph of that many items with the given edges. Repeated edges add up.
func NewGraph(items int, edges []Edge) (*Graph, error) {
	if items < 0 || items > MaxItems || len(edges) > MaxEdges {
		return nil, fmt.Errorf("a graph of %d items and %d edges: the limits are %d and %d", items, len(edges), MaxItems, MaxEdges)
	}
	// Counting two places ahead leaves start right once the edges are placed.
	start := make([]int32, items+2)
	for _, e := range edges {
		if e.A < 0 || e.A >= items || e.B < 0 || e.B >= items {
			return nil, fmt.Errorf("edge between items %d and %d: there are %d items, numbered from 0", e.A, e.B, items)
		}
		if err := checkAmount("weight", e.Weight); err != nil {
			return nil, fmt.Errorf("edge between items %d and %d: %w", e.A, e.B, err)
		}
		start[e.A+2]++
		start[e.B+2]++
	}
	for i := 2; i < len(start); i++ {
		start[i] += start[i-1]
	}
	g := &Graph{Start: start[:items+1], Neighbors: make([]int32, 2*len(edges)), Weights: make([]float64, 2*len(edges))}
	list := func(from, to int, weight float64) {
		g.Neighbors[start[from+1]], g.Weights[start[from+1]] = int32(to), weight
		start[from+1]++
	}
	for _, e := range edges {
		list(e.A, e.B, e.Weight)
		list(e.B, e.A, e.Weight)
	}
	return g, nil
}

// OneWayError is an edge that item From lists, but item To does not, or with another weight.
type OneWayError struct{ From, To int }

func (e *OneWayError) Error() string {
	return fmt.Sprintf("item %d lists item %d as a neighbour, but that does not list it with the same weight", e.From, e.To)
}

func (g *Graph) weight(i int32) float64 {
	if g.Weights == nil {
		return 1
	}
	return g.Weights[i]
}

func (g *Graph) check(items int) error {
	switch {
	case len(g.Start) != items+1:
		return fmt.Errorf("the graph has %d items, but there are %d weights", len(g.Start)-1, items)
	case len(g.Neighbors) > 2*MaxEdges:
		return fmt.Errorf("the graph has %d edges: the limit is %d", len(g.Neighbors)/2, MaxEdges)
	case g.Start[0] != 0 || int(g.Start[items]) != len(g.Neighbors) || !slices.IsSorted(g.Start):
		return fmt.Errorf("the graph's Start must rise from 0 to the length of Neighbors, %d", len(g.Neighbors))
	case g.Weights != nil && len(g.Weights) != len(g.Neighbors):
		return fmt.Errorf("the graph has %d neighbours but %d weights", len(g.Neighbors), len(g.Weights))
	}
	blame := func(entry int, err error) error {
		next, _ := slices.BinarySearch(g.Start, int32(entry+1))
		return &ItemError{next - 1, err}
	}
	if i := slices.IndexFunc(g.Neighbors, func(to int32) bool { return uint32(to) >= uint32(items) }); i >= 0 {
		return blame(i, fmt.Errorf("neighbour %d is not between 0 and %d", g.Neighbors[i], items-1))
	}
	for i, weight := range g.Weights {
		if err := checkAmount("edge weight", weight); err != nil {
			return blame(i, err)
		}
	}
	const batch = 4096
	var unmatched atomic.Uint64
	bulk.InParallel(items/batch+1, runtime.GOMAXPROCS(0), func(job int) {
		var sum uint64
		for v := int32(job * batch); v < int32(min((job+1)*batch, items)); v++ {
			for i := g.Start[v]; i < g.Start[v+1]; i++ {
				sum += g.token(v, i)
			}
		}
		unmatched.Add(sum)
	})
	if unmatched.Load() != 0 {
		return g.findOneWay()
	}
	return nil
}

// token hashes entry i of item v so that it cancels that of the edge's other end.
// Summing tokens checks symmetry in one pass and no memory.
func (g *Graph) token(v, i int32) uint64 {
	to := g.Neighbors[i]
	h := (uint64(min(v, to))<<32 | uint64(max(v, to))) * 0x9e3779b97f4a7c15
	h = (h ^ h>>32 ^ math.Float64bits(math.Abs(g.weight(i)))) * 0xd6e8feb86659fd93
	h = (h ^ h>>32) * 0xd6e8feb86659fd93
	return (h ^ h>>32) * uint64(int64(min(max(to-v, -1), 1)))
}

// findOneWay is for a graph whose tokens do not cancel.
func (g *Graph) findOneWay() error {
	items := int32(len(g.Start) - 1)
	unmatched := make([]uint64, items) // by the lower end
	for v := range items {
		for i := g.Start[v]; i < g.Start[v+1]; i++ {
			unmatched[min(v, g.Neighbors[i])] += g.token(v, i)
		}
	}
	isRest := func(sum uint64) bool { return sum != 0 }
	low := int32(slices.IndexFunc(unmatched, isRest))
	clear(unmatched)                // now by the higher end, of low's edges
	surplus := make([]int32, items) // how much more often low lists that end than it lists low
	for v := low; v < items; v++ {
		for i := g.Start[v]; i < g.Start[v+1]; i++ {
			if to := g.Neighbors[i]; min(v, to) == low {
				unmatched[max(v, to)] += g.token(v, i)
				surplus[max(v, to)] += int32(cmp.Compare(to, v))
			}
		}
	}
	high := slices.IndexFunc(unmatched, isRest)
	if surplus[high] < 0 {
		return &OneWayError{high, int(low)}
	}
	return &OneWayError{int(low), high}
}

// cut returns the weight of the edges between items of different owners.
func (g *Graph) cut(owners []int32) (sum float64) {
	for v, own := range owners {
		for i := g.Start[v]; i < g.Start[v+1]; i++ {
			if owners[g.Neighbors[i]] != own {
				sum += g.weight(i)
			}
		}
	}
	return sum / 2
}
