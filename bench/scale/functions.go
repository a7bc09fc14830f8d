package main

import (
	"bytes"
	"cmp"
	"context"
	"log/slog"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/outlierprobe/outlierprobe/bench/internal/harness"
	"github.com/outlierprobe/outlierprobe/collective"
	"github.com/outlierprobe/outlierprobe/collective/local"
	"github.com/outlierprobe/outlierprobe/collective/monitor"
	"github.com/outlierprobe/outlierprobe/outlier"
	"github.com/outlierprobe/outlierprobe/profile"
	"github.com/outlierprobe/outlierprobe/rebalance"
	"github.com/outlierprobe/outlierprobe/rebalance/heft"
	"github.com/outlierprobe/outlierprobe/rebalance/mincut"
	"github.com/outlierprobe/outlierprobe/rebalance/taskgraph"
	"github.com/outlierprobe/outlierprobe/selectk"
)

var functions = []function{
	onLoads("selectk.Select", func(x []float64) { harness.Must(selectk.Select(x, len(x)/2)) }),
	onLoads("selectk.SelectMany, 9 places", func(x []float64) {
		harness.Must(selectk.SelectMany(x, many(9, func(i int) int { return (i + 1) * len(x) / 10 })))
	}),
	onLoads("selectk.Median", func(x []float64) { harness.Must(selectk.Median(x)) }),
	onLoads("selectk.Quantiles, 99", func(x []float64) { harness.Must(selectk.Quantiles(x, percentiles, selectk.Linear)) }),
	onLoads("selectk.TopK, 10", func(x []float64) { harness.Must(selectk.TopK(x, 10)) }),
	onLoads("selectk.TopK, a tenth", func(x []float64) { harness.Must(selectk.TopK(x, len(x)/10)) }),
	onLoads("selectk.WeightedQuantile", func(x []float64) { harness.Must(selectk.WeightedQuantile(x, x, 0.5)) }),
	{"selectk.SelectRows, rows of 10", "values", 1_000_000, func(n int) func() {
		x, medians := loads(n), make([]float64, n/10)
		return func() { harness.Check(selectk.SelectRows(medians, x, 5)) }
	}},
	onLoads("selectk.Between", func(x []float64) { selectk.Between(nil, x, 390, 410) }),
	onCopy("selectk.Partition", selectk.Partition[[]float64]),
	onCopy("selectk.PartitionFunc", func(x []float64, k int) (float64, error) { return selectk.PartitionFunc(x, k, cmp.Compare[float64]) }),
	onCopy("selectk.MedianOfMedians", selectk.MedianOfMedians[[]float64]),
	{"selectk.Select of int16", "values", 1_000_000, selecting(func(int) int16 { return int16(load()) })},
	{"selectk.Select of strings", "values", 100_000, selecting(func(int) string { return "file-" + strconv.Itoa(random.Int()) })},
	onLoads("outlier.Ratio", func(x []float64) { harness.Must(outlier.Ratio(x, 0.9)) }),
	onLoads("outlier.Describe", func(x []float64) { harness.Must(outlier.Describe(x)) }),
	onLoads("outlier.Analyze", func(x []float64) { harness.Must(outlier.Analyze(x, outlier.Rule{})) }),

	{"profile.Read", "ranks", 10_000, func(n int) func() {
		saved := savedProfile(n)
		return func() { harness.Must(profile.Read(bytes.NewReader(saved))) }
	}},
	{"profile.Analyze", "ranks", 10_000, func(n int) func() {
		p := jobProfile(n)
		return func() { harness.Must(profile.Analyze(p, profile.Options{})) }
	}},
	{"profile.Compare", "ranks", 10_000, func(n int) func() {
		before, after := jobProfile(n), jobProfile(n)
		return func() { harness.Must(profile.Compare(before, after, profile.Options{})) }
	}},

	{"collective.Check, in-process", "ranks", 400, func(n int) func() {
		return onRanks(n, func(c collective.Comm) { harness.Must(collective.Check(c, c.Rank(), outlier.Rule{})) })
	}},
	{"monitor, 100 steps and a verdict", "ranks", 100, func(n int) func() { return onRanks(n, monitorSteps) }},
	onFourRanks("collective.Select", func(c collective.Comm, x []float64) {
		total := int64(4 * harness.Must(collective.Allgather(c, len(x)))[0])
		harness.Must(collective.Select(c, x, total/2))
	}),
	onFourRanks("collective.Quantiles, 3", func(c collective.Comm, x []float64) {
		harness.Must(collective.Quantiles(c, x, []float64{0.5, 0.9, 0.99}))
	}),
	onFourRanks("collective.Summarize", func(c collective.Comm, x []float64) { harness.Must(collective.Summarize(c, x)) }),
	onFourRanks("collective.Allgatherv", func(c collective.Comm, x []float64) {
		_, _, err := collective.Allgatherv(c, x)
		harness.Check(err)
	}),
	onFourRanks("collective.Allreduce", func(c collective.Comm, x []float64) {
		harness.Check(collective.Allreduce(c, x, collective.Max))
	}),
	onFourRanks("collective.Alltoallv", func(c collective.Comm, x []float64) {
		harness.Must(collective.Alltoallv(c, many(4, func(rank int) []float64 { return quarter(x, rank) })))
	}),

	{"taskgraph.New and Run", "tasks", 100_000, runTasks},
	{"heft.NewProblem and HEFT", "tasks", 10_000, scheduling(func(p *heft.Problem) { p.HEFT() })},
	{"heft.NewProblem and PEFT", "tasks", 10_000, scheduling(func(p *heft.Problem) { harness.Must(p.PEFT()) })},
	{"mincut.Graph, built and solved", "nodes", 100_000, cutGraph},
	{"mincut.Minimize, 16 labels", "pixels", 30_000, label},
	{"rebalance.NewPlan", "items", 100_000, func(n int) func() {
		p := rebalance.Problem{Weights: loads(n), Owners: many(n, func(i int) int { return ownerOf(i, n) })}
		return func() { harness.Must(rebalance.NewPlan(p)) }
	}},
	{"rebalance.Collective, 4 ranks", "items", 100_000, func(n int) func() {
		items := many(n, func(i int) rebalance.Item { return rebalance.Item{ID: i, Weight: load()} })
		return onRanks(4, func(c collective.Comm) {
			r := c.Rank()
			harness.Must(rebalance.Collective(c, rebalance.Local{Items: items[n*r*r/16 : n*(r+1)*(r+1)/16]}))
		})
	}},
	{"rebalance.Migrate, 1 kB each, 4 ranks", "moves", 10_000, migrate},
}

var percentiles = many(99, func(i int) float64 { return float64(i+1) / 100 })

func onLoads(name string, call func(x []float64)) function {
	return function{name, "values", 1_000_000, func(n int) func() {
		x := loads(n)
		return func() { call(x) }
	}}
}

func onCopy(name string, partition func(x []float64, k int) (float64, error)) function {
	var work []float64
	return onLoads(name+" of a copy", func(x []float64) {
		work = append(work[:0], x...)
		harness.Must(partition(work, len(x)/2))
	})
}

func selecting[E cmp.Ordered](draw func(int) E) func(n int) func() {
	return func(n int) func() {
		x := many(n, draw)
		return func() { harness.Must(selectk.Select(x, n/2)) }
	}
}

func onRanks(ranks int, call func(c collective.Comm)) func() {
	return func() {
		harness.Check(local.Run(ranks, func(c collective.Comm) error {
			call(c)
			return nil
		}))
	}
}

func onFourRanks(name string, call func(c collective.Comm, own []float64)) function {
	return onLoads(name+", 4 ranks", func(x []float64) {
		onRanks(4, func(c collective.Comm) { call(c, quarter(x, c.Rank())) })()
	})
}

func quarter(x []float64, i int) []float64 { return x[i*(len(x)/4):][:len(x)/4] }

func monitorSteps(c collective.Comm) {
	m := harness.Must(monitor.New(c, monitor.Options{Logger: slog.New(slog.DiscardHandler)}))
	for range 100 {
		m.Time(time.Duration(10+c.Rank()) * time.Millisecond)
		harness.Must(m.Step())
	}
}

func runTasks(n int) func() {
	var edges []taskgraph.Edge
	for from, to := range dependencies(n) {
		edges = append(edges, taskgraph.Edge{From: from, To: to})
	}
	return func() {
		harness.Check(harness.Must(taskgraph.New(n, edges)).Run(context.Background(), 0, func(int) error { return nil }))
	}
}

func scheduling(call func(*heft.Problem)) func(n int) func() {
	return func(n int) func() {
		w := heft.Workflow{Tasks: many(n, func(int) heft.Task { return heft.Task{Work: load()} })}
		for from, to := range dependencies(n) {
			w.Edges = append(w.Edges, heft.Edge{From: from, To: to, Data: load()})
		}
		platform := heft.Speeds(slices.Repeat([]float64{1, 0.5}, 4)...)
		return func() { call(harness.Must(heft.NewProblem(w, platform))) }
	}
}

func cutGraph(n int) func() {
	capacities := many(n+1, func(int) int64 { return int64(load()) })
	return func() {
		g := harness.Must(mincut.NewGraph(n))
		for a, b := range mesh(n) {
			harness.Check(g.AddEdge(a, b, capacities[b]/2, capacities[a]/2))
		}
		for v := range n {
			harness.Check(g.AddTerminals(v, capacities[v], capacities[n-v]))
		}
		harness.Must(g.Solve())
	}
}

func migrate(n int) func() {
	plan := &rebalance.Plan{Moves: many(n, func(i int) rebalance.Move { return rebalance.Move{Item: i, From: i % 4, To: (i + 1) % 4} })}
	data := make([]byte, 1000)
	return onRanks(4, func(c collective.Comm) {
		harness.Check(rebalance.Migrate(c, plan, func(int) ([]byte, error) { return data, nil }, func(int, []byte) error { return nil }))
	})
}

// label smooths noisy concentric rings.
func label(n int) func() {
	side := int(math.Sqrt(float64(n)))
	seen := many(side*side, func(i int) int {
		return int(math.Hypot(float64(i%side), float64(i/side))/20)%12 + random.IntN(5)
	})
	e := mincut.Energy{Width: side, Height: side, Labels: 16, Smoothness: 8, Cost: func(x, y, label int) int64 {
		return int64(10 * min(4, max(label-seen[y*side+x], seen[y*side+x]-label)))
	}}
	return func() { harness.Must(mincut.Minimize(e, mincut.Options{})) }
}
