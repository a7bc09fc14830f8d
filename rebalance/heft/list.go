package heft

import (
	"fmt"
	"math"
	"slices"

	"github.com/outlierprobe/outlierprobe/rebalance/internal/bulk"
)

// MaxTable is the most tasks times devices for which PEFT keeps its table, of 8 bytes each.
const MaxTable = 1 << 29

// HEFT returns the schedule of Heterogeneous Earliest Finish Time (Topcuoglu, Hariri and
// Wu, 2002). By falling upward rank, each task goes to the device that finishes it
// first, into an idle gap where one fits. Ties go to the first task and the first device.
func (p *Problem) HEFT() *Schedule { return p.listSchedule(p.UpwardRanks(), nil) }

// UpwardRanks returns HEFT's priorities, by task:
//
//	rank(t) = mean cost(t) + max over children c of (mean transfer(t, c) + rank(c))
//
// Costs are averaged over the devices that may run the task, and transfer times over all pairs.
func (p *Problem) UpwardRanks() []float64 {
	ranks, scratch := make([]float64, len(p.order)), make([]float64, p.Devices())
	for task := range ranks {
		_, costs := p.options(int32(task), scratch)
		ranks[task] = mean(costs)
	}
	for _, task := range slices.Backward(p.order) {
		longest := 0.0
		for _, child := range p.children.of(task) {
			longest = later(longest, p.network.mean.time(child.data)+ranks[child.task])
		}
		ranks[task] += longest
	}
	return ranks
}

// PEFT returns the schedule of Predict Earliest Finish Time (Arabnejad and Barbosa, 2014).
// It looks ahead by an optimistic cost table, whose row means are the priorities:
//
//	OCT(t, d) = max over children c of min over devices e of
//	            (OCT(c, e) + cost(c, e) + mean transfer(t, c) if e is not d)
//
// Each task goes where its finish plus OCT is least. Only a table over [MaxTable] is an error.
func (p *Problem) PEFT() (*Schedule, error) {
	if err := p.checkTable(); err != nil {
		return nil, err
	}
	return p.peft(), nil
}

func (p *Problem) peft() *Schedule {
	tasks, devices := len(p.order), p.Devices()
	table, priorities := make([]float64, tasks*devices), make([]float64, tasks)
	scratch, stay := make([]float64, devices), make([]float64, devices)
	for _, task := range slices.Backward(p.order) {
		row := table[int(task)*devices:][:devices]
		first, costs := p.options(task, scratch)
		priorities[task] = mean(row[first:][:len(costs)])
		least := math.Inf(1)
		for d := range stay {
			stay[d] = math.Inf(1)
			if i := d - first; i >= 0 && i < len(costs) {
				stay[d] = row[d] + costs[i]
				least = min(least, stay[d])
			}
		}
		for _, parent := range p.parents.of(task) {
			move, above := least+p.network.mean.time(parent.data), table[int(parent.task)*devices:][:devices]
			for d := range above {
				above[d] = max(above[d], min(stay[d], move))
			}
		}
	}
	return p.listSchedule(priorities, table)
}

func (p *Problem) checkTable() error {
	if int64(len(p.order))*int64(p.Devices()) > MaxTable {
		return fmt.Errorf("%d tasks on %d devices are too many for PEFT and for the search, whose limit is %d for their product: use HEFT",
			len(p.order), p.Devices(), MaxTable)
	}
	return nil
}

func mean(x []float64) float64 { return bulk.Sum(x) / float64(len(x)) }

// listSchedule places each task where its finish, plus its entry in lookahead if there is one, is least.
func (p *Problem) listSchedule(priorities, lookahead []float64) *Schedule {
	b, devices := p.newBoard(), p.Devices()
	ahead := make([]float64, devices)
	order := p.byPriority(priorities)
	for i, task := range order {
		p.prefetch(order, i, &p.parents, b.placed)
		if lookahead != nil {
			ahead = lookahead[int(task)*devices:][:devices]
		}
		p.network.arrivals(b.ready, p.parents.of(task), b.placed)
		first, costs := p.options(task, b.scratch)
		// Going after a device's last task always works, so it bounds the search for gaps.
		least := math.Inf(1)
		for i, cost := range costs {
			d := first + i
			least = min(least, later(b.ready[d], b.timelines[d].free)+cost+ahead[d])
		}
		chosen := Placement{Device: -1}
		for i, cost := range costs {
			d := first + i
			if b.ready[d]+cost+ahead[d] > least {
				continue
			}
			start := b.timelines[d].earliest(b.ready[d], cost, least)
			if score := start + cost + ahead[d]; score < least || score == least && chosen.Device < 0 {
				least, chosen = score, Placement{d, start, start + cost}
			}
		}
		b.place(task, chosen)
	}
	return &Schedule{b.makespan(), b.placed}
}

// board is a schedule in the making.
type board struct {
	placed         []Placement // by task
	timelines      []timeline  // by device
	ready, scratch []float64   // by device
}

func (p *Problem) newBoard() *board {
	devices := p.Devices()
	b := &board{make([]Placement, len(p.order)), make([]timeline, devices), make([]float64, devices), make([]float64, devices)}
	for d := range b.timelines {
		b.timelines[d].shortest = math.Inf(1)
		b.timelines[d].reset()
	}
	for task := range p.order {
		first, costs := p.options(int32(task), b.scratch)
		for i, cost := range costs {
			if t := &b.timelines[first+i]; cost < t.shortest {
				t.shortest = cost
			}
		}
	}
	return b
}

func (b *board) place(task int32, at Placement) {
	b.placed[task] = at
	b.timelines[at.Device].occupy(at.Start, at.Finish)
}

func (b *board) makespan() float64 {
	last := 0.0
	for d := range b.timelines {
		last = later(last, b.timelines[d].free)
	}
	return last
}
