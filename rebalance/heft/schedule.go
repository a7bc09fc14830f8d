package heft

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/outlierprobe/outlierprobe/rebalance/internal/bulk"
	"github.com/outlierprobe/outlierprobe/rebalance/taskgraph"
)

// Schedule says where and when each task runs.
type Schedule struct {
	Makespan float64     // the last finish
	Tasks    []Placement // in the order of the workflow's tasks
}

// Placement is one task's device and time.
type Placement struct {
	Device        int
	Start, Finish float64
}

// tolerance is the relative error that a time may have from rounding.
const tolerance = 1e-12

func notAfter(a, b float64) bool { return a <= b+float64(tolerance*b) }
func same(a, b float64) bool     { return notAfter(a, b) && notAfter(b, a) }

// Validate returns the first fault of a schedule from any source, or nil. Each task must
// be on a device that may run it, last as long as it costs there, start at or after 0
// and after its parents' data has arrived, and overlap no other on its device. The makespan
// must be the last finish. Times may be off by one part in 10^12. A task's fault is an [*EntryError].
func (p *Problem) Validate(s *Schedule) error {
	_, err := p.validQueues(s)
	return err
}

// validQueues validates a schedule and returns each device's tasks in order.
func (p *Problem) validQueues(s *Schedule) ([][]int32, error) {
	if s == nil || len(s.Tasks) != len(p.order) {
		return nil, fmt.Errorf("the schedule must place each of the workflow's %d tasks once", len(p.order))
	}
	last := 0.0
	for task, at := range s.Tasks {
		if fault := p.placementFault(task, at); fault != "" {
			return nil, blame(TaskPart, task, "task %s %s", p.quoted(task), fault)
		}
		last = max(last, at.Finish)
	}
	for _, e := range p.workflow.Edges {
		from, to := s.Tasks[e.From], s.Tasks[e.To]
		if arrival := from.Finish + p.Transfer(from.Device, to.Device, e.Data); !notAfter(arrival, to.Start) {
			return nil, blame(TaskPart, e.To, "task %s starts at %v, before the data of its parent %s arrives at %v",
				p.quoted(e.To), to.Start, p.quoted(e.From), arrival)
		}
	}
	queues := make([][]int32, p.Devices())
	for _, task := range p.inTimeOrder(s) {
		at := s.Tasks[task]
		queue := queues[at.Device]
		if len(queue) > 0 {
			if previous := int(queue[len(queue)-1]); !notAfter(s.Tasks[previous].Finish, at.Start) {
				return nil, blame(TaskPart, int(task), "task %s starts at %v on device %d, and overlaps task %s, which runs until %v",
					p.quoted(int(task)), at.Start, at.Device, p.quoted(previous), s.Tasks[previous].Finish)
			}
		}
		queues[at.Device] = append(queue, task)
	}
	if !same(s.Makespan, last) {
		return nil, fmt.Errorf("the makespan is given as %v, but the last task finishes at %v", s.Makespan, last)
	}
	return queues, nil
}

func (p *Problem) placementFault(task int, at Placement) string {
	switch pin := p.workflow.Tasks[task].Pin; {
	case at.Device < 0 || at.Device >= p.Devices():
		return fmt.Sprintf("is on device %d, but the devices are 0 to %d", at.Device, p.Devices()-1)
	case pin != nil && *pin != at.Device:
		return fmt.Sprintf("is on device %d, but is pinned to device %d", at.Device, *pin)
	case !(at.Start >= 0 && at.Start <= math.MaxFloat64):
		return fmt.Sprintf("starts at %v, which is not a time from 0 on", at.Start)
	case !same(at.Start+p.Cost(task, at.Device), at.Finish):
		return fmt.Sprintf("runs from %v to %v, but takes %v on device %d", at.Start, at.Finish, p.Cost(task, at.Device), at.Device)
	}
	return ""
}

// inTimeOrder sorts the tasks by the middle of their time, which puts one that takes no
// time before a longer one that starts with it. A parent always precedes its child.
func (p *Problem) inTimeOrder(s *Schedule) []int32 {
	middles := make([]float64, len(p.order))
	for task, at := range s.Tasks {
		middles[task] = at.Start + at.Finish
	}
	for _, task := range p.order {
		for _, parent := range p.parents.of(task) {
			middles[task] = later(middles[task], middles[parent.task])
		}
	}
	return bulk.SortByKey(slices.Clone(p.order), func(task int32) float64 { return middles[task] })
}

// Graph validates a schedule and returns it as a graph to run: each device is a lane,
// and runs its tasks in the schedule's order.
func (p *Problem) Graph(s *Schedule) (*taskgraph.Graph, error) {
	queues, err := p.validQueues(s)
	if err != nil {
		return nil, err
	}
	spec := taskgraph.Spec{Lanes: make([]int, len(s.Tasks)), Edges: make([]taskgraph.Edge, 0, len(p.workflow.Edges)+len(s.Tasks))}
	for _, e := range p.workflow.Edges {
		spec.Edges = append(spec.Edges, taskgraph.Edge{From: e.From, To: e.To})
	}
	for device, queue := range queues {
		for i, task := range queue {
			spec.Lanes[task] = device
			if i > 0 {
				spec.Edges = append(spec.Edges, taskgraph.Edge{From: int(queue[i-1]), To: int(task)})
			}
		}
	}
	return spec.Graph()
}

// Run carries a schedule out, with one OS thread a device. A task starts as soon as its
// parents and the task before it on its device have finished, whatever the clock says.
// Failures are those of [taskgraph.Graph.Run].
func (p *Problem) Run(ctx context.Context, s *Schedule, do func(device, task int) error) error {
	g, err := p.Graph(s)
	if err != nil {
		return err
	}
	return g.RunSlots(ctx, 0, do)
}
