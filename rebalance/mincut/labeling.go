package mincut

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/outlierprobe/outlierprobe/rebalance/internal/bulk"
)

// MaxCost is the largest magnitude of an [Energy]'s data cost.
const MaxCost = 1 << 32

// Energy prices each way d to give the pixels of an image a label from 0 to Labels-1:
//
//	E(d) = sum over pixels p of Cost(p, d(p))
//	     + Smoothness * sum over pairs of 4-neighbours p, q of |d(p) - d(q)|
type Energy struct {
	Width, Height, Labels int
	Smoothness            int64 // not negative; Smoothness * Labels is at most 2^30

	// Cost may have any shape and sign. It is called from several goroutines at once.
	Cost func(x, y, label int) int64
}

// Labeling is a label for each pixel. LowerBound <= the least energy <= Energy,
// and they are equal unless the method was [WavesOnly].
type Labeling struct {
	Labels     []int // pixel (x, y) is at y*Width + x
	Energy     int64
	LowerBound int64
}

// Minimize returns the labelling of least energy. It cuts Ishikawa's layered graph,
// a [Grid] of Width by Labels-1 by Height in which each pixel is a chain from the
// source to the sink, and the link that is cut is its label.
func Minimize(e Energy, o Options) (*Labeling, error) {
	if err := cmp.Or(e.check(), o.check()); err != nil {
		return nil, err
	}
	// A node takes in at most two barriers along its chain, and less than one from the side.
	switch most := 3 * e.barrier(); {
	case most <= int64(largest[int16]()):
		return e.minimize[int16](o)
	case most <= int64(largest[int32]()):
		return e.minimize[int32](o)
	}
	return e.minimize[int64](o)
}

func (e *Energy) check() error {
	switch {
	case e.Width < 1 || e.Height < 1 || e.Labels < 1:
		return fmt.Errorf("cannot label %d x %d pixels with %d labels", e.Width, e.Height, e.Labels)
	case e.Cost == nil:
		return fmt.Errorf("the energy has no Cost")
	case e.Smoothness < 0:
		return fmt.Errorf("smoothness: %w %d", ErrNegative, e.Smoothness)
	case e.Smoothness > 1<<30/int64(e.Labels):
		return fmt.Errorf("smoothness %d is %w: with %d labels the limit is %d", e.Smoothness, ErrTooLarge, e.Labels, 1<<30/e.Labels)
	}
	return nil
}

// barrier is more than a pixel can save in smoothness by any change of label. So it
// serves as infinity: no label that costs this much over the pixel's cheapest is chosen,
// and no minimum cut crosses a chain backwards.
func (e *Energy) barrier() int64 { return 4*e.Smoothness*int64(e.Labels-1) + 1 }

func (e *Energy) minimize[C Capacity](o Options) (*Labeling, error) {
	layers := max(e.Labels-1, 1)
	g, err := NewGrid[C](e.Width, layers, e.Height)
	if err != nil {
		return nil, fmt.Errorf("%d x %d pixels with %d labels: %w", e.Width, e.Height, e.Labels, err)
	}
	rows := make([]chainRow, e.Height)
	bulk.InParallel(e.Height, o.threads(), func(y int) { rows[y] = fillChains(g, e, y) })
	result := &Labeling{Labels: make([]int, e.Width*e.Height)}
	for _, row := range rows {
		if row.err != nil {
			return nil, row.err
		}
		result.LowerBound += row.cheapest
		g.supply += row.supply
	}
	cut, err := g.Solve(o)
	if err != nil {
		return nil, err
	}
	result.LowerBound += cut.Flow
	for y := range e.Height {
		for x := range e.Width {
			label := 0
			for label < e.Labels-1 && cut.SourceSide[g.Node(x, label, y)] {
				label++
			}
			result.Labels[y*e.Width+x] = label
		}
	}
	result.Energy = e.of(result.Labels)
	return result, nil
}

// chainRow totals a row of pixels: their least costs, which the chains leave out, and what the source gives them.
type chainRow struct {
	cheapest, supply int64
	err              error
}

// fillChains sets the capacities of the pixels in row y, and of the arcs to row y+1.
func fillChains[C Capacity](g *Grid[C], e *Energy, y int) (row chainRow) {
	barrier, layers := e.barrier(), g.size[Y]
	costs := make([]int64, e.Labels)
	for x := range e.Width {
		for label := range costs {
			cost := e.Cost(x, y, label)
			if cost < -MaxCost || cost > MaxCost {
				row.err = fmt.Errorf("cost %d of label %d at (%d, %d) is %w: the limit is ±%d", cost, label, x, y, ErrTooLarge, int64(MaxCost))
				return row
			}
			costs[label] = cost
		}
		cheapest := slices.Min(costs)
		link := func(label int) C { return C(min(costs[label]-cheapest, barrier)) }
		row.cheapest += cheapest
		row.supply += int64(link(0))
		g.net.excess[g.Node(x, 0, y)] += link(0)
		g.net.excess[g.Node(x, layers-1, y)] -= link(e.Labels - 1)
		for layer := range layers - 1 {
			out, in := g.edge(g.Node(x, layer, y), Y)
			*out, *in = link(layer+1), C(barrier)
		}
	}
	smoothness := C(min(e.Smoothness, barrier))
	for layer := range layers {
		start := g.Node(0, layer, y)
		g.fillEdges(start, e.Width-1, X, smoothness)
		if y+1 < e.Height {
			g.fillEdges(start, e.Width, Z, smoothness)
		}
	}
	return row
}

// fillEdges sets both ways of the edges along axis from n consecutive nodes.
func (g *Grid[C]) fillEdges(first, n int, axis Axis, capacity C) {
	for v := first; v < first+n; v++ {
		out, in := g.edge(v, axis)
		*out, *in = capacity, capacity
	}
}

// of returns the energy of labels.
func (e *Energy) of(labels []int) int64 {
	var data, steps int64
	distance := func(a, b int) int64 { return int64(max(a-b, b-a)) }
	for y := range e.Height {
		for x := range e.Width {
			p := y*e.Width + x
			data += e.Cost(x, y, labels[p])
			if x > 0 {
				steps += distance(labels[p], labels[p-1])
			}
			if y > 0 {
				steps += distance(labels[p], labels[p-e.Width])
			}
		}
	}
	return data + e.Smoothness*steps
}
