package selectk

import (
	"sync"
	"unsafe"
)

// workspace is the memory that one call needs, kept between calls.
type workspace struct {
	pass pass
	// levels holds a buffer for each depth of recursion. They shrink geometrically.
	levels            [][]uint64
	crew              crew
	siftJob, splitJob any // of the last word size
	// The arguments and results of a selection of many places.
	places, scratchPlaces []int
	keys                  []int64
	bucketed              bucketed
	rowPlans              [2]rowPlan
	marks                 [2]marks
	lastWeights           [weightBlock]float64
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// buffer returns the buffer for a depth, at least n words long. Growing it keeps its contents.
func (w *workspace) buffer[W Number](depth, n int) []W {
	const perCell = 8
	size := int(unsafe.Sizeof(W(0)))
	if depth >= len(w.levels) || len(w.levels[depth])*perCell < n*size {
		w.grow(depth, (n*size+perCell-1)/perCell)
	}
	return unsafe.Slice((*W)(address(w.levels[depth])), len(w.levels[depth])*perCell/size)
}

// extend appends more to list, which is empty or starts the buffer of the given depth.
func (w *workspace) extend[W Number](depth int, list, more []W) []W {
	return append(w.roomFor(depth, list, len(more)), more...)
}

// roomFor is slices.Grow for such a list.
func (w *workspace) roomFor[W Number](depth int, list []W, more int) []W {
	if cap(list) >= len(list)+more {
		return list
	}
	return w.buffer[W](depth, len(list)+len(list)/2+more)[:len(list)]
}

func (w *workspace) grow(depth, cells int) {
	for depth >= len(w.levels) {
		w.levels = append(w.levels, nil)
	}
	grown := make([]uint64, max(cells, 2*min(len(w.levels[depth]), 512)))
	copy(grown, w.levels[depth])
	w.levels[depth] = grown
}
