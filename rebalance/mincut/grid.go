package mincut

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"

	"github.com/outlierprobe/outlierprobe/internal/text/display"
)

// MaxGridBytes is the most memory that a [Grid] may need to be solved. A node
// takes 29 bytes with int16 capacities, 45 with int32 and 77 with int64.
const MaxGridBytes = 16_000_000_000

// Axis is one of a grid's three directions.
type Axis int

// The axes. Nodes that are next to each other along X are so in memory too.
const (
	X Axis = iota
	Y
	Z
)

// Method says how a grid is solved.
type Method int

const (
	// WavesThenPaths moves most of the flow in waves and the rest by augmenting paths. It is exact.
	WavesThenPaths Method = iota
	// PathsOnly is exact too.
	PathsOnly
	// WavesOnly approximates: the minimum lies between the cut's Flow and its Capacity.
	// Its result depends on whether the processor has AVX2, but not on the number of threads.
	WavesOnly
)

// MaxSweeps is the most sweeps that the waves make.
const MaxSweeps = 4096

// Options tune the solution of a grid. The zero value is exact, and the fastest.
type Options struct {
	Method  Method
	Threads int // 0 means GOMAXPROCS
	Sweeps  int // of the waves, rounded up to an even number; 0 means until the flow stalls
}

func (o Options) check() error {
	if o.Method < WavesThenPaths || o.Method > WavesOnly || o.Threads < 0 || o.Sweeps < 0 || o.Sweeps > MaxSweeps {
		return fmt.Errorf("options %+v: want a known method, 0 or more threads, and 0 to %d sweeps", o, MaxSweeps)
	}
	return nil
}

func (o Options) threads() int { return cmp.Or(o.Threads, runtime.GOMAXPROCS(0)) }

// Grid is a box of nodes, each joined to its six neighbours, the source and the sink.
// It stores nothing of an arc but its capacity, as a C; narrower is faster. It is
// not safe for concurrent use.
type Grid[C Capacity] struct {
	size   [3]int
	net    network[C, implicit]
	margin int   // the zeros before and after each array, which let a wave ignore the borders
	supply int64 // the capacity that leaves the source
	solved bool
}

var errSolved = errors.New("the grid has been solved, and its capacities are used up")

// NewGrid returns a grid of nx by ny by nz nodes with all capacities 0.
func NewGrid[C Capacity](nx, ny, nz int) (*Grid[C], error) {
	if nx < 1 || ny < 1 || nz < 1 {
		return nil, fmt.Errorf("a grid cannot be %d x %d x %d", nx, ny, nz)
	}
	// Six capacities, an excess and a stamp; a place in the search, one in its lists, and a side.
	nodeBytes := (directions+2)*sizeOf[C]() + 8 + 4 + 1
	if need := float64(nx) * float64(ny) * float64(nz) * float64(nodeBytes); need > MaxGridBytes {
		return nil, fmt.Errorf("a grid of %d x %d x %d is %w: it needs %s, and the memory limit is %s",
			nx, ny, nz, ErrTooLarge, display.Bytes(need), display.Bytes(MaxGridBytes))
	}
	g := &Grid[C]{size: [3]int{nx, ny, nz}}
	nodes := 1
	for axis, size := range g.size {
		if size > 1 {
			g.net.step[2*axis], g.net.step[2*axis+1], g.margin = nodes, -nodes, nodes
		}
		nodes *= size
	}
	g.margin = roundUp(g.margin, cellBytes) + cellBytes
	// Planes a whole number of pages apart would all compete for one set of the cache.
	g.net.plane = roundUp(nodes+g.margin, 2048) + 160
	g.net.excess = g.withMargins(nodes)
	g.net.room = g.withMargins(directions * g.net.plane)
	return g, nil
}

func (g *Grid[C]) withMargins(n int) []C { return make([]C, n+2*g.margin)[g.margin:][:n] }

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// MaxCapacity returns the largest capacity that g takes: 4,095 as int16, 2^28 - 1
// as int32 and 2^32 as int64. That leaves a node room for all that can flow into it.
func (g *Grid[C]) MaxCapacity() C { return C(min(int64(largest[C]())/8, 1<<32)) }

// Node returns the index of a node in [Cut.SourceSide].
func (g *Grid[C]) Node(x, y, z int) int { return x + g.size[X]*(y+g.size[Y]*z) }

func (g *Grid[C]) checkNode(x, y, z int) error {
	if g.solved {
		return errSolved
	}
	if uint(x) >= uint(g.size[X]) || uint(y) >= uint(g.size[Y]) || uint(z) >= uint(g.size[Z]) {
		return fmt.Errorf("node (%d, %d, %d) is outside the grid of %d x %d x %d", x, y, z, g.size[X], g.size[Y], g.size[Z])
	}
	return nil
}

// AddTerminals adds to the capacities from the source to a node and from it to the sink.
func (g *Grid[C]) AddTerminals(x, y, z int, source, sink C) error {
	if err := g.checkNode(x, y, z); err != nil {
		return err
	}
	excess := &g.net.excess[g.Node(x, y, z)]
	have := int64(*excess)
	if err := checkCapacities(int64(source), int64(sink), max(have, 0), max(-have, 0), int64(g.MaxCapacity())); err != nil {
		return fmt.Errorf("node (%d, %d, %d): %w", x, y, z, err)
	}
	*excess += source - sink
	g.supply += int64(source)
	return nil
}

// AddEdge adds to the capacities from a node to the next one along axis, and back.
func (g *Grid[C]) AddEdge(x, y, z int, axis Axis, forward, backward C) error {
	if err := g.checkNode(x, y, z); err != nil {
		return err
	}
	if axis < X || axis > Z || [3]int{x, y, z}[axis] == g.size[axis]-1 {
		return fmt.Errorf("node (%d, %d, %d) has no next node along axis %d", x, y, z, axis)
	}
	out, in := g.edge(g.Node(x, y, z), axis)
	if err := checkCapacities(int64(forward), int64(backward), int64(*out), int64(*in), int64(g.MaxCapacity())); err != nil {
		return fmt.Errorf("edge from (%d, %d, %d): %w", x, y, z, err)
	}
	*out += forward
	*in += backward
	return nil
}

func (g *Grid[C]) edge(v int, axis Axis) (out, in *C) {
	n, d := &g.net, 2*int(axis)
	return &n.room[d*n.plane+v], &n.room[(d+1)*n.plane+v+n.step[d]]
}

// Solve returns a minimum cut. The flow stays in the grid, which then takes no more
// capacities; a second call goes on from it, and so can make an approximation exact.
func (g *Grid[C]) Solve(o Options) (*Cut, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	g.solved = true
	cut := new(Cut)
	var gap int64
	if o.Method != PathsOnly {
		w := newWaves(g)
		w.run(o.Sweeps, o.threads())
		if o.Method == WavesOnly {
			cut.SourceSide, gap = w.bestCut()
		}
	}
	if o.Method != WavesOnly {
		s := search[C, implicit]{network: g.net}
		if o.Method == PathsOnly { // after the waves, few short paths are left
			s.fillRegions(max(2*regionNodes, 4*g.margin), o.threads())
		}
		cut.SourceSide = s.run()
	}
	cut.Flow = g.supply
	for _, e := range g.net.excess {
		cut.Flow -= int64(max(e, 0))
	}
	cut.Capacity = cut.Flow + gap
	return cut, nil
}
