package heft

import (
	"math"
	"slices"

	"github.com/outlierprobe/outlierprobe/rebalance/internal/bulk"
)

// CriticalPath returns the longest chain of tasks and its length, with each task on its
// quickest device and no time for transfers.
func (p *Problem) CriticalPath() (tasks []int, length float64) {
	// Summed from the roots, as a schedule is, so that rounding cannot put it above one.
	finish, via := make([]float64, len(p.order)), make([]int32, len(p.order))
	scratch, last := make([]float64, p.Devices()), int32(-1)
	for task := range finish {
		_, costs := p.options(int32(task), scratch)
		finish[task] = slices.Min(costs)
	}
	for _, task := range p.order {
		start := 0.0
		via[task] = -1
		for _, parent := range p.parents.of(task) {
			if via[task] < 0 || finish[parent.task] > start {
				start, via[task] = finish[parent.task], parent.task
			}
		}
		finish[task] += start
		if finish[task] >= length {
			length, last = finish[task], task
		}
	}
	for ; last >= 0; last = via[last] {
		tasks = append(tasks, int(last))
	}
	slices.Reverse(tasks)
	return tasks, length
}

// LowerBound returns a time that no schedule beats, but for rounding: the largest of the
// critical path, all work spread perfectly, and the tasks pinned to any one device.
func (p *Problem) LowerBound() float64 {
	// For any weights w, makespan * sum(w) >= sum over tasks of min(w[d] * cost[d]).
	// Equal weights suit tasks with costs, and the speeds suit tasks with work.
	var byCount, bySpeed float64
	pinned, scratch := make([]float64, p.Devices()), make([]float64, p.Devices())
	for task := range p.order {
		first, costs := p.options(int32(task), scratch)
		least, weighted := math.Inf(1), math.Inf(1)
		for i, cost := range costs {
			least, weighted = min(least, cost), min(weighted, float64(cost*p.speeds[first+i]))
		}
		byCount, bySpeed = byCount+least, bySpeed+weighted
		if len(costs) == 1 {
			pinned[first] += least
		}
	}
	_, chain := p.CriticalPath()
	return max(chain, byCount/float64(p.Devices()), bySpeed/bulk.Sum(p.speeds), slices.Max(pinned))
}
