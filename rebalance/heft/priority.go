package heft

import (
	"slices"

	"github.com/outlierprobe/outlierprobe/rebalance/internal/bulk"
)

// byPriority lists the tasks, always taking next the most urgent of those whose parents
// are listed. A plain sort does that only if every parent is more urgent than its children;
// but with costs of 0 its priority may be equal, and in PEFT lower.
func (p *Problem) byPriority(priorities []float64) []int32 {
	order, waiting := make([]int32, 0, len(priorities)), make([]int32, len(priorities))
	if !slices.ContainsFunc(p.workflow.Edges, func(e Edge) bool { return priorities[e.From] <= priorities[e.To] }) {
		for task := range priorities {
			order = append(order, int32(task))
		}
		return bulk.SortByKey(order, func(task int32) float64 { return -priorities[task] })
	}
	var ready candidates
	for task, priority := range priorities {
		waiting[task] = int32(len(p.parents.of(int32(task))))
		if waiting[task] == 0 {
			ready.push(candidate{priority, int32(task)})
		}
	}
	for len(ready) > 0 {
		task := ready.pop()
		order = append(order, task)
		for _, child := range p.children.of(task) {
			waiting[child.task]--
			if waiting[child.task] == 0 {
				ready.push(candidate{priorities[child.task], child.task})
			}
		}
	}
	return order
}

type candidate struct {
	priority float64
	task     int32
}

func (c candidate) before(other candidate) bool {
	return c.priority > other.priority || c.priority == other.priority && c.task < other.task
}

// candidates is a binary heap. container/heap would allocate for every task.
type candidates []candidate

func (h *candidates) push(c candidate) {
	*h = append(*h, c)
	h.raise(len(*h)-1, c)
}

func (h *candidates) raise(hole int, c candidate) {
	heap := *h
	for ; hole > 0 && c.before(heap[(hole-1)/2]); hole = (hole - 1) / 2 {
		heap[hole] = heap[(hole-1)/2]
	}
	heap[hole] = c
}

func (h *candidates) pop() int32 {
	heap, last, hole := *h, len(*h)-1, 0
	top := heap[0].task
	for child := 1; child < last; hole, child = child, 2*child+1 {
		if child+1 < last && heap[child+1].before(heap[child]) {
			child++
		}
		heap[hole] = heap[child]
	}
	h.raise(hole, heap[last])
	*h = heap[:last]
	return top
}
