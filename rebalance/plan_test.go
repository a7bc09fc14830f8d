package rebalance

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outlierprobe/outlierprobe/rebalance/internal/bulk"
)

func ones(n int) []float64 { return slices.Repeat([]float64{1}, n) }

// tiles is a square mesh in across by across equal square parts.
func tiles(t testing.TB, side, across int) Problem {
	p := Problem{Weights: ones(side * side), Speeds: ones(across * across)}
	var edges []Edge
	for v := range side * side {
		x, y := v%side, v/side
		p.Owners = append(p.Owners, y*across/side*across+x*across/side)
		if x > 0 {
			edges = append(edges, Edge{v, v - 1, 1})
		}
		if y > 0 {
			edges = append(edges, Edge{v, v - side, 1})
		}
	}
	var err error
	p.Graph, err = NewGraph(side*side, edges)
	require.NoError(t, err)
	return p
}

// overrun is the longest time over the perfect one.
func overrun(p Problem, owners []int) (worst float64) {
	loads := make([]float64, len(p.Speeds))
	for item, rank := range owners {
		loads[rank] += p.Weights[item]
	}
	for rank, load := range loads {
		worst = max(worst, load/p.Speeds[rank])
	}
	if worst == 0 {
		return 1
	}
	return worst * bulk.Sum(p.Speeds) / bulk.Sum(p.Weights)
}

// checkedPlan makes a plan, and checks all that it says of itself.
func checkedPlan(t *testing.T, p Problem) *Plan {
	t.Helper()
	before := slices.Clone(p.Owners)
	plan, err := NewPlan(p)
	require.NoError(t, err)
	require.Equal(t, before, p.Owners)

	var moves []Move
	var weight, size, cut float64
	for item, rank := range plan.Owners {
		if rank != p.Owners[item] {
			moves, weight, size = append(moves, Move{item, p.Owners[item], rank}), weight+p.Weights[item], size+1
			if p.Sizes != nil {
				size += p.Sizes[item] - 1
			}
		}
		if g := p.Graph; g != nil {
			for i := g.Start[item]; i < g.Start[item+1]; i++ {
				if to := int(g.Neighbors[i]); to < item && plan.Owners[to] != rank {
					cut += g.Weights[i]
				}
			}
		}
	}
	require.Equal(t, moves, plan.Moves)
	require.InDeltaSlice(t, []float64{weight, size, cut, 1 / overrun(p, p.Owners), 1 / overrun(p, plan.Owners)},
		[]float64{plan.MovedWeight, plan.MovedSize, plan.After.Cut, plan.Before.Balance, plan.After.Balance}, 1e-6)
	require.Equal(t, overrun(p, plan.Owners) < 1.03+1e-9, plan.After.Balanced)
	if len(moves) > 0 {
		require.False(t, plan.Before.Balanced)
		require.Greater(t, plan.After.Balance, plan.Before.Balance)
	}
	if plan.After.Balanced {
		require.GreaterOrEqual(t, weight+1e-9, plan.LeastWeight)
	}
	return plan
}

func randomProblem(t *testing.T, r *rand.Rand, items, ranks int, withGraph bool) Problem {
	p := Problem{Speeds: ones(ranks)}
	for rank := range p.Speeds {
		p.Speeds[rank] += float64(r.IntN(3)) * float64(r.IntN(2))
	}
	weights := []func() float64{
		func() float64 { return 0.1 }, func() float64 { return float64(r.IntN(10)) }, r.ExpFloat64,
	}[r.IntN(3)]
	used, sized := 1+r.IntN(ranks), r.IntN(2) == 0
	for item := range items {
		p.Weights, p.Owners = append(p.Weights, weights()), append(p.Owners, item*used/items)
		if sized {
			p.Sizes = append(p.Sizes, float64(r.IntN(20)))
		}
	}
	if withGraph {
		var edges []Edge // with loops, repeats, free edges, hubs and items that have none
		reach, hub := []int{4, items}[r.IntN(2)], r.IntN(4) == 0
		for range r.IntN(4 * items) {
			v := r.IntN(items)
			if edges = append(edges, Edge{v, (v + r.IntN(reach)) % items, float64(r.IntN(5))}); hub {
				edges = append(edges, Edge{0, v, 1})
			}
		}
		var err error
		p.Graph, err = NewGraph(items, edges)
		require.NoError(t, err)
	}
	return p
}

func TestRandomProblems(t *testing.T) {
	for seed := range uint64(240) {
		r := rand.New(rand.NewPCG(seed, 1))
		p := randomProblem(t, r, 1+r.IntN([]int{12, 200, 2500}[seed%3]), 1+r.IntN(9), seed%2 == 0)
		plan := checkedPlan(t, p)
		// Adding items to whichever rank has most room succeeds if all the ranks' slack holds one each.
		if slices.Max(p.Weights)*float64(len(p.Speeds)) <= 0.03*bulk.Sum(p.Weights) {
			require.True(t, plan.After.Balanced, "seed %d", seed)
		}
		if p.Owners = plan.Owners; plan.After.Balanced {
			require.Empty(t, checkedPlan(t, p).Moves)
		}
	}
}

func TestExtremeMagnitudes(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 4))
		p := randomProblem(t, r, 2+r.IntN(300), 2+r.IntN(4), true)
		for _, values := range [][]float64{p.Weights, p.Sizes, p.Graph.Weights} {
			scales := []float64{0, 1e-320, 1e-160, 1e-30, 1, 1e98}
			a, b := scales[r.IntN(len(scales))], scales[r.IntN(len(scales))]
			for i, v := range values {
				if values[i] = a * v; v > 2 {
					values[i] = b * v
				}
			}
		}
		p.Speeds[0] = []float64{1e-100, 1, 1e100}[r.IntN(3)]
		p.MoveCost = []float64{0, 0, 1e-320, 1, 1e100}[r.IntN(5)]
		plan, err := NewPlan(p)
		require.NoError(t, err)
		require.GreaterOrEqual(t, plan.After.Balance, plan.Before.Balance, "seed %d", seed)
	}
}

func TestSmallTablesAgreeWithBruteForce(t *testing.T) {
	for seed := range uint64(150) {
		r := rand.New(rand.NewPCG(seed, 2))
		items, ranks := 2+r.IntN(7), 2+r.IntN(2)
		p := randomProblem(t, r, items, ranks, false)
		if p.Sizes == nil {
			p.Sizes = ones(items)
		}
		best, leastSize := math.Inf(1), math.Inf(1)
		owners := make([]int, items)
		for code := range int(math.Pow(float64(ranks), float64(items))) {
			var size float64
			for item := range owners {
				if owners[item], code = code%ranks, code/ranks; owners[item] != p.Owners[item] {
					size += p.Sizes[item]
				}
			}
			if best = min(best, overrun(p, owners)); overrun(p, owners) <= 1.03 {
				leastSize = min(leastSize, size)
			}
		}
		plan := checkedPlan(t, p)
		require.LessOrEqual(t, overrun(p, plan.Owners), max(1.03, 1.002*best), "seed %d", seed)
		if best <= 1.03 {
			require.InDelta(t, leastSize, plan.MovedSize, 1e-9, "seed %d", seed)
		}
	}
}

func TestLargeTableMovesNearlyTheLeast(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	p := Problem{Speeds: ones(50)}
	for item := range 5000 {
		p.Owners, p.Weights = append(p.Owners, item%50), append(p.Weights, r.ExpFloat64()*float64(1+item%50/40))
	}
	plan := checkedPlan(t, p)
	assert.True(t, plan.After.Balanced)
	assert.Less(t, plan.MovedWeight, 1.05*plan.LeastWeight)
}

func TestMeshKeepsItsCutShort(t *testing.T) {
	p := tiles(t, 120, 4)
	for rank := 0; rank < len(p.Speeds); rank += 5 {
		p.Speeds[rank] = 0.5
	}
	plan := checkedPlan(t, p)
	assert.True(t, plan.After.Balanced)
	assert.Less(t, plan.MovedWeight, 1.5*plan.LeastWeight)
	assert.Less(t, plan.After.Cut, 1.3*plan.Before.Cut)

	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, threads := range []int{1, 5} {
		runtime.GOMAXPROCS(threads)
		assert.Equal(t, plan, checkedPlan(t, p), "on %d threads", threads)
	}
}

func TestNewRanksGetWork(t *testing.T) {
	p := tiles(t, 64, 1)
	p.Speeds = ones(4)
	plan := checkedPlan(t, p)
	assert.True(t, plan.After.Balanced)
	assert.Less(t, plan.After.Cut, 1.5*128, "four squares have a cut of 128")
}

func TestFarMoreRanksThanItems(t *testing.T) {
	plan := checkedPlan(t, Problem{Weights: []float64{5, 4, 4, 3, 3, 2}, Owners: make([]int, 6), Speeds: ones(100_000)})
	assert.InDelta(t, 5, slices.Max(plan.After.Loads), 0)
}

func TestItemTooLarge(t *testing.T) {
	p := Problem{Weights: []float64{1, 20, 1, 1, 30, 1}, Owners: []int{0, 0, 1, 2, 1, 3}, Speeds: ones(4)}
	plan := checkedPlan(t, p)
	assert.Equal(t, []int{4, 1}, plan.TooLarge)
	assert.False(t, plan.After.Balanced)
	require.Len(t, plan.Moves, 1, "only the heaviest item's companion is worth moving")
	assert.Equal(t, 2, plan.Moves[0].Item)
}

func TestNewPlanRefuses(t *testing.T) {
	two, owners := ones(2), []int{0, 1}
	withGraph := func(start, neighbors []int32, weights ...float64) Problem {
		return Problem{Weights: two, Owners: owners, Graph: &Graph{start, neighbors, weights}}
	}
	for want, p := range map[string]Problem{
		"there are no items":                    {},
		"there are 2 weights but 1 owners":      {Weights: two, Owners: []int{0}},
		"there are 2 weights but 1 sizes":       {Weights: two, Owners: owners, Sizes: ones(1)},
		"item 1: weight NaN is not":             {Weights: []float64{1, math.NaN()}, Owners: owners},
		"item 0: size -1 is not":                {Weights: two, Owners: owners, Sizes: []float64{-1, 1}},
		"item 1: rank 1 is not between 0 and 0": {Weights: two, Owners: owners, Speeds: ones(1)},
		"item 0: rank -2 is not":                {Weights: two, Owners: []int{-2, -1}},
		"rank 1: speed 0 is not":                {Weights: two, Owners: owners, Speeds: []float64{1, 0}},
		"tolerance -0.1 is not":                 {Weights: two, Owners: owners, Tolerance: -0.1},
		"move cost NaN is not":                  {Weights: two, Owners: owners, MoveCost: math.NaN()},
		"the graph has 1 items":                 withGraph([]int32{0, 0}, nil),
		"Start must rise":                       withGraph([]int32{0, 3, 2}, []int32{1, 0}),
		"has 2 neighbours but 1 weights":        withGraph([]int32{0, 1, 2}, []int32{1, 0}, 1),
		"item 1: neighbour 2 is not":            withGraph([]int32{0, 1, 2}, []int32{1, 2}),
		"item 1: edge weight -1 is not":         withGraph([]int32{0, 1, 2}, []int32{1, 0}, 1, -1),
		"item 1 lists item 0 as a neighbour":    withGraph([]int32{0, 0, 1}, []int32{0}),
		"item 0 lists item 1 as a neighbour":    withGraph([]int32{0, 1, 2}, []int32{1, 0}, 1, 2),
	} {
		_, err := NewPlan(p)
		assert.ErrorContains(t, err, want)
	}
}

func TestMeasuredSpeeds(t *testing.T) {
	// Rank 1 is busy, rank 2 is slow, and ranks 4 to 6 have shown nothing.
	speeds, err := MeasuredSpeeds([]float64{10, 20, 10, 10, 0, 0.1, 10}, []float64{1, 2, 2, 1, 0.3, 0.3, 0.003})
	require.NoError(t, err)
	assert.Equal(t, []float64{1, 1, 0.5, 1, 1, 1, 1}, speeds)

	_, err = MeasuredSpeeds([]float64{1, 1}, []float64{1, math.NaN()})
	require.ErrorContains(t, err, "rank 1: time NaN")
	_, err = MeasuredSpeeds([]float64{1, 0}, []float64{0, 1})
	require.ErrorContains(t, err, "no speed is known")
}
