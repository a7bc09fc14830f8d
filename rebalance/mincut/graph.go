package mincut

import (
	"fmt"
	"math"
	"runtime"
)

// Limits of a [Graph].
const (
	MaxNodes    = 1 << 28
	MaxEdges    = 1 << 29
	MaxCapacity = math.MaxInt64 / 2 // of an arc, and of all that joins one node to one terminal
)

// Graph is a directed graph of numbered nodes, any of which may be joined to the
// source and to the sink. It is not safe for concurrent use.
type Graph struct {
	terminals [][2]int64 // from the source, to the sink
	edges     []edge
	widest    int64 // the most that a residual capacity can become

	// The searches keep their memory from one Solve to the next.
	narrow search[int32, listed]
	wide   search[int64, listed]
}

type edge struct {
	from, to          int32
	forward, backward int64
}

// NewGraph returns a graph of nodes numbered from 0, with no arcs.
func NewGraph(nodes int) (*Graph, error) {
	g := new(Graph)
	if err := g.Reset(nodes); err != nil {
		return nil, err
	}
	return g, nil
}

// Reset makes g a new graph that reuses the old one's memory.
func (g *Graph) Reset(nodes int) error {
	if nodes < 0 {
		return fmt.Errorf("a graph cannot have %d nodes", nodes)
	}
	if nodes > MaxNodes {
		return fmt.Errorf("a graph of %d nodes is %w: the limit is %d", nodes, ErrTooLarge, MaxNodes)
	}
	g.terminals, g.edges, g.widest = resize(g.terminals, nodes), g.edges[:0], 0
	return nil
}

// Grow makes room for that many more edges, so that adding them copies nothing.
func (g *Graph) Grow(edges int) {
	if n := len(g.edges); edges > cap(g.edges)-n {
		g.edges = append(make([]edge, 0, n+min(edges, MaxEdges-n)), g.edges...)
	}
}

// AddEdge adds an arc of capacity forward from one node to another, and one of capacity backward in return.
func (g *Graph) AddEdge(from, to int, forward, backward int64) error {
	if uint(from) >= uint(len(g.terminals)) || uint(to) >= uint(len(g.terminals)) {
		return fmt.Errorf("edge from %d to %d: the graph has %d nodes, numbered from 0", from, to, len(g.terminals))
	}
	if uint64(forward|backward) > MaxCapacity {
		return fmt.Errorf("edge from %d to %d: %w", from, to, checkCapacities(forward, backward, 0, 0, MaxCapacity))
	}
	if from == to {
		return nil // no cut holds a loop
	}
	if len(g.edges) == MaxEdges {
		return fmt.Errorf("the graph is %w: the limit is %d edges", ErrTooLarge, MaxEdges)
	}
	if len(g.edges) == cap(g.edges) {
		g.Grow(len(g.edges) + 16)
	}
	g.edges = append(g.edges, edge{int32(from), int32(to), forward, backward})
	g.widest = max(g.widest, forward+backward)
	return nil
}

// AddTerminals adds to the capacities from the source to node and from node to the sink.
func (g *Graph) AddTerminals(node int, source, sink int64) error {
	if uint(node) >= uint(len(g.terminals)) {
		return fmt.Errorf("node %d: the graph has %d nodes, numbered from 0", node, len(g.terminals))
	}
	t := &g.terminals[node]
	if err := checkCapacities(source, sink, t[0], t[1], MaxCapacity); err != nil {
		return fmt.Errorf("node %d: %w", node, err)
	}
	t[0] += source
	t[1] += sink
	g.widest = max(g.widest, t[0], t[1])
	return nil
}

// Solve returns an exact minimum cut. It leaves the graph as it is, and fails only
// if the flow is more than an int64 holds.
func (g *Graph) Solve() (*Cut, error) {
	if g.widest <= math.MaxInt32 {
		return g.solve(&g.narrow)
	}
	return g.solve(&g.wide)
}

func (g *Graph) solve[C Capacity](s *search[C, listed]) (*Cut, error) {
	g.listArcs(&s.network)
	s.flow = tally{}
	s.fillRegions(regionNodes, runtime.GOMAXPROCS(0))
	side := s.run()
	for _, t := range g.terminals {
		s.flow.add(min(t[0], t[1]))
	}
	if s.flow.overflowed {
		return nil, fmt.Errorf("the flow is %w: the limit is %d", ErrTooLarge, int64(math.MaxInt64))
	}
	return &Cut{Flow: s.flow.sum, Capacity: s.flow.sum, SourceSide: side}, nil
}

// listArcs sorts the arcs of g into n by the node that they leave.
func (g *Graph) listArcs[C Capacity](n *network[C, listed]) {
	n.excess = resize(n.excess, len(g.terminals))
	for v, t := range g.terminals {
		n.excess[v] = C(t[0] - t[1])
	}
	// Counting two places ahead leaves first right once the arcs are placed.
	first := resize(n.first, len(g.terminals)+2)
	for i := range g.edges {
		first[g.edges[i].from+2]++
		first[g.edges[i].to+2]++
	}
	for v := 2; v < len(first); v++ {
		first[v] += first[v-1]
	}
	arcs := resize(n.arcs, 2*len(g.edges))
	for _, e := range g.edges {
		a, b := first[e.from+1], first[e.to+1]
		first[e.from+1], first[e.to+1] = a+1, b+1
		arcs[a] = arc[C]{e.to, b, [2]C{C(e.forward), C(e.backward)}}
		arcs[b] = arc[C]{e.from, a, [2]C{C(e.backward), C(e.forward)}}
	}
	n.first, n.arcs = first, arcs
}
