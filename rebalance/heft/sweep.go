package heft

import (
	"math"
	"math/rand/v2"
	"slices"
)

// draft is a schedule with an order of its tasks in which parents come first.
type draft struct {
	makespan float64
	placed   []Placement
	order    []int32
}

func (d *draft) set(from *draft) {
	*d = draft{from.makespan, append(d.placed[:0], from.placed...), append(d.order[:0], from.order...)}
}

// sweeper schedules all tasks again with time reversed, and so turns about at each sweep.
// A task's finish in the sweep before is then how long the schedule goes on after its
// start. That prices every device for it exactly, in O(edges + devices), as the longest
// path through it; one sweep reconsiders every task for the cost of evaluating a schedule.
type sweeper struct {
	problem *Problem
	*board
	random   rand.PCG
	prices   []float64  // by device
	from, to *adjacency // parents and children, in the direction of the last sweep
	span     float64    // the last sweep's makespan
	order    []int32    // in which the last sweep placed the tasks
	before   []Placement

	spare, counts []int32   // for sorting
	perTask       []float64 // by task: its key while sorting, then its device's queue once it has left
	queue         []float64 // by device: the longest path from a task that is still to leave it
	after         []float64 // by device: the longest path on through the children of the task in hand
}

// shake says how far a sweep strays from the shortest path.
type shake struct {
	noise  float64 // the most that chance adds to a device's score
	jitter float64 // the most that chance moves a task in the order, as a time
	thrift float64 // the weight of a task's own cost, which delays other tasks too
	trust  float64 // the weight of the sweep before; under 1, a group of tasks can move together
}

// bucketsPerTask sets how finely a sweep sorts by time.
const bucketsPerTask = 4

func newSweeper(p *Problem, prices []float64) sweeper {
	tasks, devices := len(p.order), p.Devices()
	return sweeper{
		problem: p, board: p.newBoard(), prices: prices, from: &p.parents, to: &p.children,
		order: make([]int32, tasks), before: make([]Placement, tasks),
		spare: make([]int32, tasks), counts: make([]int32, bucketsPerTask*tasks+2), perTask: make([]float64, tasks),
		queue: make([]float64, devices), after: make([]float64, devices),
	}
}

func (s *sweeper) draft() draft { return draft{s.span, s.placed, s.order} }

func (s *sweeper) load(d *draft) {
	s.span = d.makespan
	copy(s.placed, d.placed)
	copy(s.order, d.order)
}

func (s *sweeper) between(low, high float64) float64 {
	return low + float64((high-low)*float64(int64(s.random.Uint64()>>11))*0x1p-53)
}

func (s *sweeper) sweep(how shake) {
	s.before, s.placed = s.placed, s.before
	s.sortLatestFirst(how.jitter)
	s.from, s.to = s.to, s.from
	clear(s.queue)
	for _, task := range slices.Backward(s.order) {
		at := &s.before[task]
		s.perTask[task] = s.queue[at.Device]
		s.queue[at.Device] = max(s.queue[at.Device], at.Finish)
	}
	for d := range s.timelines {
		s.timelines[d].reset()
	}
	for i, task := range s.order {
		s.problem.prefetch(s.order, i, s.from, s.placed)
		s.problem.prefetch(s.order, i, s.to, s.before)
		s.queue[s.before[task].Device] = s.perTask[task]
		s.place(task, s.choose(task, how))
	}
	s.span = s.makespan()
}

func (s *sweeper) choose(task int32, how shake) Placement {
	s.problem.network.arrivals(s.ready, s.from.of(task), s.placed)
	s.problem.network.arrivals(s.after, s.to.of(task), s.before)
	first, costs := s.problem.options(task, s.scratch)
	least, chosen := math.Inf(1), Placement{}
	for i, cost := range costs {
		d := first + i
		t, rest := &s.timelines[d], s.after[d]
		start := t.earliest(s.ready[d], cost, math.MaxFloat64)
		if start >= t.free { // in a gap it would hold up no other task of the device
			rest = max(rest, s.queue[d])
		}
		score := start + cost + float64(how.trust*rest) + float64(how.thrift*cost*s.prices[d]) + s.between(0, how.noise)
		if score < least {
			least, chosen = score, Placement{d, start, start + cost}
		}
	}
	return chosen
}

// sortLatestFirst orders the tasks by falling finish, roughly, in linear time. A child
// still comes before its parent: its key is no smaller, and the sort is stable.
func (s *sweeper) sortLatestFirst(jitter float64) {
	last, limit := int32(len(s.counts)-2), s.span+jitter
	clear(s.counts)
	for _, task := range s.order {
		key := s.before[task].Finish + s.between(0, jitter)
		for _, parent := range s.from.of(task) {
			key = max(key, s.perTask[parent.task])
		}
		s.perTask[task] = key
	}
	bucket := func(task int32) int32 {
		if key := s.perTask[task]; key < limit {
			return last - int32(key/limit*float64(last))
		}
		return 0
	}
	for _, task := range s.order {
		s.counts[bucket(task)+1]++
	}
	total := int32(0)
	for i, count := range s.counts {
		total += count
		s.counts[i] = total
	}
	for _, task := range slices.Backward(s.order) {
		next := &s.counts[bucket(task)]
		s.spare[*next] = task
		*next++
	}
	s.order, s.spare = s.spare, s.order
}
