package rebalance

import (
	"cmp"
	"slices"
	"sync"

	"github.com/outlierprobe/outlierprobe/rebalance/internal/bulk"
	"github.com/outlierprobe/outlierprobe/rebalance/internal/pack"
	"github.com/outlierprobe/outlierprobe/rebalance/internal/remap"
)

// Plan says which items move where, and what that gains.
type Plan struct {
	Owners []int  // by item: its rank after the plan; see also [Plan.Owner]
	Moves  []Move // in order of item

	MovedWeight float64
	MovedSize   float64
	LeastWeight float64 // no plan that is Balanced moves less weight

	Before, After State

	// TooLarge lists the items, heaviest first, that alone keep even the fastest rank
	// busy beyond the tolerance. No plan is Balanced until they are split.
	TooLarge []int

	ids []int // by item, where they are not 0 to n-1
}

// Owner returns the rank, after the plan, of the item with the given number or [Item.ID]; or -1 if there is none.
func (p *Plan) Owner(id int) int {
	item, known := numbering{len(p.Owners), p.ids}.find(id)
	if !known {
		return -1
	}
	return p.Owners[item]
}

// useIDs names the items by ids, unless that is nil.
func (p *Plan) useIDs(ids []int) {
	if ids == nil {
		return
	}
	p.ids = ids
	for i, move := range p.Moves {
		p.Moves[i].Item = ids[move.Item]
	}
	for i, item := range p.TooLarge {
		p.TooLarge[i] = ids[item]
	}
}

// Move is an item's change of rank.
type Move struct{ Item, From, To int }

// State describes a job under one choice of owners. A rank's time is its load divided by its speed.
type State struct {
	Loads    []float64 // by rank: the weight of its items
	Slowest  int       // the rank with the longest time
	Balance  float64   // the time under perfect balance, divided by the longest; at most 1
	Balanced bool      // the longest time is within the tolerance of the perfect one
	Cut      float64   // the weight of the graph's edges between ranks
}

// NewPlan returns a plan that balances p, or comes as near to that as it can. It leaves p as it is.
func NewPlan(p Problem) (*Plan, error) {
	j, err := newJob(p)
	if err != nil {
		return nil, err
	}
	return j.describe(j.solve()), nil
}

// job is a problem that has been checked.
type job struct {
	Problem
	loose   pack.Problem // the items without their graph
	home    []int32
	fastest float64
	perfect float64 // the time of every rank if work could be divided at will
}

func newJob(p Problem) (*job, error) {
	p, err := p.resolve()
	if err != nil {
		return nil, err
	}
	j := &job{Problem: p, home: make([]int32, len(p.Owners)), fastest: slices.Max(p.Speeds), perfect: bulk.Sum(p.Weights) / bulk.Sum(p.Speeds)}
	for item, rank := range p.Owners {
		j.home[item] = int32(rank)
	}
	j.loose = pack.Problem{Weight: p.Weights, Size: p.Sizes, Owner: j.home, Speed: p.Speeds}
	return j, nil
}

// rounding is the relative error that is forgiven in a sum of weights.
const rounding = 1 + 1e-12

func (j *job) allowed() float64 { return j.perfect * (1 + j.Tolerance) }

// solve returns the new owners.
func (j *job) solve() []int32 {
	// Nothing is gained by moving work off ranks that finish before the heaviest item can.
	deadline := max(j.allowed(), slices.Max(j.Weights)/j.fastest*rounding)
	inTime := func(owners []int32) bool { return j.loose.Finish(owners) <= deadline*rounding }
	if inTime(j.home) {
		return j.home
	}
	if j.Graph == nil {
		return pack.Owners(j.loose, deadline)
	}
	g := j.remapGraph()
	owners := remap.Owners(g, j.limits(deadline))
	if inTime(owners) {
		return owners
	}
	// The items are too coarse for boundaries alone. Packing finds a deadline that can be met.
	packed := pack.Owners(j.loose, deadline)
	if !inTime(packed) {
		deadline = j.loose.Finish(packed) * rounding
		if inTime(j.home) {
			return j.home
		}
		owners = remap.Owners(g, j.limits(deadline))
	}
	nearly := j.loose
	nearly.Owner = owners
	owners = pack.Owners(nearly, deadline)
	if !inTime(owners) {
		owners = packed
	}
	return remap.Shorten(g, owners, j.limits(deadline))
}

// limits returns the load that each rank can finish by the deadline.
func (j *job) limits(deadline float64) []float64 {
	limits := make([]float64, len(j.Speeds))
	for rank, speed := range j.Speeds {
		limits[rank] = deadline * speed
	}
	return limits
}

// remapGraph drops the loops, and scales the edges' weights to fit a float32.
func (j *job) remapGraph() *remap.Graph {
	from := j.Graph
	heaviest := 1.0
	if len(from.Weights) > 0 {
		heaviest = max(slices.Max(from.Weights), 1/MaxValue)
	}
	start, edges := make([]int32, len(from.Start)), make([]remap.Edge, 0, len(from.Neighbors))
	for v := range int32(len(j.home)) {
		for i := from.Start[v]; i < from.Start[v+1]; i++ {
			if to := from.Neighbors[i]; to != v {
				edges = append(edges, remap.Edge{To: to, Weight: float32(from.weight(i) / heaviest)})
			}
		}
		start[v+1] = int32(len(edges))
	}
	return &remap.Graph{Start: start, Edges: edges, Weight: j.Weights, Size: j.Sizes, Home: j.home, MoveCost: j.MoveCost / heaviest}
}

func (j *job) describe(owners []int32) *Plan {
	plan := &Plan{Owners: make([]int, len(owners))}
	var before sync.WaitGroup
	before.Go(func() { plan.Before = j.state(j.home) })
	plan.After = j.state(owners)
	before.Wait()
	for item, rank := range owners {
		plan.Owners[item] = int(rank)
		if rank != j.home[item] {
			plan.Moves = append(plan.Moves, Move{item, j.Owners[item], int(rank)})
			plan.MovedWeight += j.Weights[item]
			plan.MovedSize += j.Sizes[item]
		}
		if j.Weights[item] > j.fastest*j.allowed()*rounding {
			plan.TooLarge = append(plan.TooLarge, item)
		}
	}
	slices.SortStableFunc(plan.TooLarge, func(a, b int) int { return cmp.Compare(j.Weights[b], j.Weights[a]) })
	for rank, load := range plan.Before.Loads {
		plan.LeastWeight += max(0, load-j.Speeds[rank]*j.allowed())
	}
	return plan
}

func (j *job) state(owners []int32) State {
	s := State{Loads: j.loose.Loads(owners), Balance: 1}
	var longest float64
	for rank, load := range s.Loads {
		if time := load / j.Speeds[rank]; time > longest {
			s.Slowest, longest, s.Balance = rank, time, min(1, j.perfect/time)
		}
	}
	s.Balanced = longest <= j.allowed()*rounding
	if j.Graph != nil {
		s.Cut = j.Graph.cut(owners)
	}
	return s
}
