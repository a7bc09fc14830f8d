package remap

import (
	"runtime"
	"slices"

	"github.com/outlierprobe/outlierprobe/rebalance/internal/bulk"
)

// Graph holds the items and what they exchange. Each edge is listed at both its ends.
type Graph struct {
	Start  []int32 // the edges of v are Edges[Start[v]:Start[v+1]]
	Edges  []Edge
	Weight []float64 // the work
	Size   []float64 // the data that moves with the item
	Home   []int32   // the owner before the plan

	MoveCost float64 // the edge weight that moving a unit of size is worth; 0 means the default
}

// none stands for no item, group, piece or rank.
const none = -1

// Edge leads to a neighbour.
type Edge struct {
	To     int32
	Weight float32
}

func (g *Graph) edgesOf(v int32) []Edge { return g.Edges[g.Start[v]:g.Start[v+1]] }

func (g *Graph) items() int32 { return int32(len(g.Weight)) }

func (g *Graph) sizePerWeight() float64 { return bulk.Sum(g.Size) / (bulk.Sum(g.Weight) + tiny) }

// typicalWeight is that of the item to which a random unit of work belongs.
func (g *Graph) typicalWeight() float64 {
	var squares float64
	for _, w := range g.Weight {
		squares += w * w
	}
	return squares / bulk.Sum(g.Weight)
}

// level is a graph in a hierarchy.
type level struct {
	*Graph
	group []int32 // by item: what it is part of in the next coarser graph
}

const (
	maxGroup  = 4
	maxChunks = 8 // of a graph that are merged at once; each needs an array as long as the result
	// Coarsening ends at about this many items a rank, or in all, or when it stops working.
	coarsePerRank = 50
	coarseInAll   = 400
	leastShrink   = 0.8
)

// hierarchy returns g and ever coarser graphs.
func hierarchy(g *Graph, limit []float64) []level {
	ranks := float64(len(limit))
	perRank := max(coarsePerRank, coarseInAll/ranks)
	heaviest := make([]float64, len(limit))
	for rank := range limit {
		heaviest[rank] = 2 * limit[rank] / perRank
	}
	var levels []level
	for float64(g.items()) > 2*perRank*ranks {
		coarse, group := g.coarsen(heaviest)
		if float64(coarse.items()) > leastShrink*float64(g.items()) {
			break
		}
		g, levels = coarse, append(levels, level{g, group})
	}
	return append(levels, level{Graph: g})
}

// coarsen merges small groups of neighbours that have one home and together weigh at most
// heaviest[home]. It returns the graph of the groups, and each item's group.
func (g *Graph) coarsen(heaviest []float64) (*Graph, []int32) {
	group, members, starts := g.group(heaviest)
	n := len(starts) - 1
	coarse := &Graph{Start: make([]int32, n+1), Weight: make([]float64, n), Size: make([]float64, n), Home: make([]int32, n)}
	chunks := min(runtime.GOMAXPROCS(0), maxChunks)
	parts := make([][]Edge, chunks)
	bulk.InParallel(chunks, chunks, func(i int) {
		slot := make([]int32, n) // one past where the current group's edge to each other group is
		edges := make([]Edge, 0, len(g.Edges)*3/4/chunks)
		for c := i * n / chunks; c < (i+1)*n/chunks; c++ {
			start := int32(len(edges))
			for _, v := range members[starts[c]:starts[c+1]] {
				coarse.Weight[c] += g.Weight[v]
				coarse.Size[c] += g.Size[v]
				for _, e := range g.edgesOf(v) {
					to := group[e.To]
					if at := slot[to]; at > start {
						edges[at-1].Weight += e.Weight
					} else if to != int32(c) {
						edges = append(edges, Edge{to, e.Weight})
						slot[to] = int32(len(edges))
					}
				}
			}
			coarse.Home[c], coarse.Start[c+1] = g.Home[members[starts[c]]], int32(len(edges))-start
		}
		parts[i] = edges
	})
	for c := range n {
		coarse.Start[c+1] += coarse.Start[c]
	}
	coarse.Edges = slices.Concat(parts...)
	return coarse, group
}

// group returns each item's group, the items in order of group, and where each group starts among them.
func (g *Graph) group(heaviest []float64) (group, members, starts []int32) {
	group, members = slices.Repeat([]int32{none}, len(g.Weight)), make([]int32, 0, g.items())
	for seed := range g.items() {
		if group[seed] != none {
			continue
		}
		home, first := g.Home[seed], len(members)
		room := heaviest[home]
		starts = append(starts, int32(first))
		for v := seed; v != none; {
			group[v], members, room = int32(len(starts)-1), append(members, v), room-g.Weight[v]
			v = none
			if len(members)-first == maxGroup {
				break
			}
			var strongest float64
			for _, u := range members[first:] {
				for _, e := range g.edgesOf(u) {
					if group[e.To] == none && g.Home[e.To] == home && g.Weight[e.To] <= room {
						if bond := float64(e.Weight) / (g.Weight[e.To] + tiny); bond > strongest {
							v, strongest = e.To, bond
						}
					}
				}
				if v != none {
					break
				}
			}
		}
	}
	return group, members, append(starts, int32(len(members)))
}
