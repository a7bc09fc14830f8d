package heft

import (
	"errors"
	"slices"
	"strconv"
	"sync"

	"github.com/outlierprobe/outlierprobe/rebalance/internal/dag"
)

// Problem is a workflow and a platform that have been checked. It is safe for concurrent use.
type Problem struct {
	workflow          Workflow
	speeds            []float64
	network           network
	order             []int32 // the tasks, parents first
	parents, children adjacency
}

// arc is an edge as seen from one of its ends.
type arc struct {
	task int32 // the other end
	data float64
}

type adjacency struct {
	first []int32
	arcs  []arc
}

func (a *adjacency) of(task int32) []arc { return a.arcs[a.first[task]:a.first[task+1]] }

// newAdjacency groups the edges by the task that they lead to, or that they leave.
func newAdjacency(w Workflow, leaving bool) adjacency {
	ends := func(e Edge) (own, other int) {
		if leaving {
			return e.From, e.To
		}
		return e.To, e.From
	}
	a := adjacency{make([]int32, len(w.Tasks)+1), make([]arc, len(w.Edges))}
	for _, e := range w.Edges {
		own, _ := ends(e)
		a.first[own]++
	}
	for task := range w.Tasks {
		a.first[task+1] += a.first[task]
	}
	// Finding the slots apart from filling them lets the cache misses overlap.
	var slots [batchSize]int32
	for batch := range slices.Chunk(w.Edges, batchSize) {
		for i, e := range batch {
			own, _ := ends(e)
			a.first[own]--
			slots[i] = a.first[own]
		}
		for i, e := range batch {
			_, other := ends(e)
			a.arcs[slots[i]] = arc{int32(other), e.Data}
		}
	}
	return a
}

// NewProblem checks a workflow and a platform. The problem refers to the workflow's
// slices, which must not change afterwards. An error about one task, edge, device or
// link is an [*EntryError]; a cycle is blamed on the edge that closes it.
func NewProblem(w Workflow, platform Platform) (*Problem, error) {
	if err := platform.check(); err != nil {
		return nil, err
	}
	for i := range w.Tasks {
		if fault := w.Tasks[i].fault(len(platform.Devices)); fault != "" {
			return nil, blame(TaskPart, i, "task %q: %s", w.Name(i), fault)
		}
	}
	pairs, totalData := make([]dag.Edge, len(w.Edges)), 0.0
	for i, e := range w.Edges {
		if err := dag.CheckEdge(len(w.Tasks), e.From, e.To); err != nil {
			return nil, blame(EdgePart, i, "edge %d: %v", i, err)
		}
		if !isAmount(e.Data) {
			return nil, blame(EdgePart, i, "the edge from %q to %q: %s", w.Name(e.From), w.Name(e.To), notAmount("its data", e.Data))
		}
		pairs[i], totalData = dag.Edge{From: e.From, To: e.To}, totalData+e.Data
	}
	sorted, err := dag.Sort(len(w.Tasks), pairs)
	if cycle, ok := errors.AsType[dag.Cycle](err); ok {
		closing := slices.Index(pairs, dag.Edge{From: cycle[len(cycle)-1], To: cycle[0]})
		return nil, &EntryError{EdgePart, closing, cycle.Describe(w.Name)}
	}
	if err != nil {
		return nil, err
	}
	p := &Problem{workflow: w, order: sorted.Task}
	p.network, err = newNetwork(platform, totalData/float64(max(1, len(w.Edges))))
	if err != nil {
		return nil, err
	}
	for _, d := range platform.Devices {
		p.speeds = append(p.speeds, d.Speed)
	}
	var other sync.WaitGroup
	other.Go(func() { p.parents = newAdjacency(w, false) })
	p.children = newAdjacency(w, true)
	other.Wait()
	return p, nil
}

// Workflow returns the problem's workflow, which must not be changed.
func (p *Problem) Workflow() Workflow { return p.workflow }

// Devices returns the number of devices.
func (p *Problem) Devices() int { return len(p.speeds) }

// Cost returns the time that a task takes on a device.
func (p *Problem) Cost(task, device int) float64 {
	t := &p.workflow.Tasks[task]
	if t.Cost != nil {
		return t.Cost[device]
	}
	return t.Work / p.speeds[device]
}

// Transfer returns the time that data takes from one device to another.
func (p *Problem) Transfer(from, to int, data float64) float64 {
	return p.network.transfer(from, to, data)
}

// options returns a task's costs on the devices that may run it, which start at first.
// It may use scratch, which has room for every device.
func (p *Problem) options(task int32, scratch []float64) (first int, costs []float64) {
	t := &p.workflow.Tasks[task]
	switch {
	case t.Pin != nil:
		scratch[0] = p.Cost(int(task), *t.Pin)
		return *t.Pin, scratch[:1]
	case t.Cost != nil:
		return 0, t.Cost
	}
	for d, speed := range p.speeds {
		scratch[d] = t.Work / speed
	}
	return 0, scratch
}

func (p *Problem) quoted(task int) string { return strconv.Quote(p.workflow.Name(task)) }
