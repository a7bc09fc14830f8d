package heft

import (
	"math"
	"slices"
)

// timeline records when a device is idle. Its gaps lie in a B-tree that knows the longest
// gap under each node, so that finding the first one that fits takes logarithmic time.
type timeline struct {
	free     float64 // the end of its last task
	gaps     gap     // the root
	shortest float64 // no task on this device takes less, so shorter gaps are not kept
}

// gap is an idle interval or, if it has parts, the hull of some. Gaps of no length count,
// since a task that takes no time fits between two others.
type gap struct {
	start, end float64
	longest    float64 // at least the longest cost that fits
	parts      *[]gap  // in order of time
}

const maxParts = 32

func newGap(start, end float64) gap {
	// A cost fits if start+cost <= end after rounding, which end-start may just miss.
	return gap{start: start, end: end, longest: end - start + float64(end*0x1p-50)}
}

func (t *timeline) reset() {
	parts := t.gaps.parts
	if parts == nil {
		parts = new([]gap)
	}
	*parts = (*parts)[:0]
	t.free, t.gaps = 0, gap{end: -1, parts: parts}
}

// earliest returns the first start, from ready on, at which a task of that cost fits.
// If that is after limit, it may return a later one.
func (t *timeline) earliest(ready, cost, limit float64) float64 {
	if ready+cost <= t.gaps.end && cost <= t.gaps.longest {
		if start, found := t.gaps.fit(ready, cost, limit); found {
			return start
		}
	}
	return later(ready, t.free)
}

func (g *gap) fit(ready, cost, limit float64) (start float64, found bool) {
	parts := *g.parts
	for i := firstEnding(parts, ready+cost); i < len(parts) && parts[i].start <= limit; i++ {
		switch part := &parts[i]; {
		case cost > part.longest:
		case part.parts != nil:
			if start, found := part.fit(ready, cost, limit); found {
				return start, true
			}
		default:
			if start := later(ready, part.start); start+cost <= part.end {
				return start, true
			}
		}
	}
	return 0, false
}

// firstEnding returns the first part that ends at or after a time. It looks from the
// back, where most tasks go.
func firstEnding(parts []gap, time float64) int {
	i := len(parts)
	for i > 0 && parts[i-1].end >= time {
		i--
	}
	return i
}

// occupy books an interval that earliest has offered.
func (t *timeline) occupy(start, finish float64) {
	if start >= t.free {
		if t.free+t.shortest <= start {
			t.gaps.add(newGap(t.free, start))
		}
		t.free = finish
	} else {
		t.gaps.cut(start, finish, t.shortest)
	}
	if len(*t.gaps.parts) > maxParts {
		root := []gap{t.gaps}
		t.gaps.parts = &root
		t.gaps.rebalance(0)
	}
}

// add appends a gap that follows all others.
func (g *gap) add(next gap) {
	if last := len(*g.parts) - 1; last >= 0 && (*g.parts)[last].parts != nil {
		(*g.parts)[last].add(next)
		g.rebalance(last)
	} else {
		*g.parts = append(*g.parts, next)
	}
	g.start, g.end, g.longest = (*g.parts)[0].start, next.end, later(g.longest, next.longest)
}

// cut takes an interval out of the gap that holds it.
func (g *gap) cut(start, finish, shortest float64) {
	i := firstEnding(*g.parts, finish)
	if part := &(*g.parts)[i]; part.parts != nil {
		part.cut(start, finish, shortest)
		g.rebalance(i)
	} else {
		rest := make([]gap, 0, 2)
		for _, piece := range [...]gap{newGap(part.start, start), newGap(finish, part.end)} {
			if piece.start+shortest <= piece.end {
				rest = append(rest, piece)
			}
		}
		*g.parts = slices.Replace(*g.parts, i, i+1, rest...)
	}
	*g = hull(g.parts)
}

// rebalance drops part i if it is empty, and halves it if it is too full.
func (g *gap) rebalance(i int) {
	inner := (*g.parts)[i].parts
	switch n := len(*inner); {
	case n == 0:
		*g.parts = slices.Delete(*g.parts, i, i+1)
	case n > maxParts:
		upper := append(make([]gap, 0, maxParts+1), (*inner)[n/2:]...)
		*inner = (*inner)[:n/2]
		*g.parts = slices.Replace(*g.parts, i, i+1, hull(inner), hull(&upper))
	}
}

func hull(parts *[]gap) gap {
	g := gap{end: math.Inf(-1), parts: parts}
	for i := range *parts {
		g.longest = later(g.longest, (*parts)[i].longest)
	}
	if n := len(*parts); n > 0 {
		g.start, g.end = (*parts)[0].start, (*parts)[n-1].end
	}
	return g
}
