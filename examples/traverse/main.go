// Command traverse runs a random task graph in which each task adds two vectors of
// 1,024 ints, checks the sums, and prints the time for each number of workers and lanes.
//
//	go run ./examples/traverse --tasks 100000 --workers 1,2,4 --lanes 0,2
package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/outlierprobe/outlierprobe/rebalance/taskgraph"
)

type options struct {
	shape          taskgraph.Shape
	workers, lanes []int
	graph, save    string
}

func main() {
	if newCommand().Execute() != nil {
		os.Exit(1)
	}
}

func newCommand() *cobra.Command {
	o := options{shape: taskgraph.Shape{Shuffle: true}}
	cmd := &cobra.Command{
		Use:          "traverse",
		Short:        "Run a task graph in which each task adds two vectors, check the sums and print the times",
		Example:      "  traverse --tasks 100000 --workers 1,2,4 --lanes 0,2\n  traverse --graph graph.txt",
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !cmd.Flags().Changed("edges") {
				o.shape.Edges = 4 * o.shape.Tasks
			}
			return o.run(cmd.Context(), cmd.OutOrStdout())
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&o.shape.Tasks, "tasks", 100_000, "number of tasks")
	flags.IntVar(&o.shape.Edges, "edges", 0, "number of edges (default: 4 a task)")
	flags.IntVar(&o.shape.OneIn, "one-in", 8, "with lanes, one task in this many is bound to a random lane")
	flags.Uint64Var(&o.shape.Seed, "seed", 1, "seed of the graph")
	flags.IntSliceVar(&o.workers, "workers", slices.Compact([]int{1, runtime.GOMAXPROCS(0)}), "numbers of workers to time")
	flags.IntSliceVar(&o.lanes, "lanes", []int{0}, "numbers of device lanes to time")
	flags.StringVar(&o.graph, "graph", "", "run the task graph text in `FILE`, with the lanes that it names")
	flags.StringVar(&o.save, "save", "", "write the last graph as text to `FILE`")
	for _, generating := range []string{"tasks", "edges", "one-in", "seed", "lanes", "save"} {
		cmd.MarkFlagsMutuallyExclusive("graph", generating)
	}
	return cmd
}

func (o *options) run(ctx context.Context, out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "tasks\tedges\tworkers\tlanes\ttime\ta task\tsums\t")
	var spec *taskgraph.Spec
	for _, lanes := range o.lanes {
		var err error
		spec, err = o.spec(lanes)
		if err != nil {
			return err
		}
		g, err := spec.Graph()
		if err != nil {
			return fmt.Errorf("%s: %w", o.graph, err) // a random graph has no cycle
		}
		for _, workers := range o.workers {
			elapsed, err := traverse(ctx, g, workers)
			if err != nil {
				return err
			}
			fmt.Fprintf(table, "%d\t%d\t%d\t%d\t%v\t%v\tcorrect\t\n", g.Tasks(), len(spec.Edges), workers, g.Lanes(),
				elapsed.Round(time.Microsecond), elapsed/time.Duration(max(1, g.Tasks())))
		}
	}
	if err := table.Flush(); err != nil || o.save == "" {
		return err
	}
	var text bytes.Buffer
	if err := spec.WriteText(&text); err != nil {
		return err
	}
	return os.WriteFile(o.save, text.Bytes(), 0o666)
}

func (o *options) spec(lanes int) (*taskgraph.Spec, error) {
	if o.graph == "" {
		o.shape.Lanes = lanes
		return taskgraph.Random(o.shape)
	}
	text, err := os.ReadFile(o.graph)
	if err != nil {
		return nil, err
	}
	return taskgraph.ReadText(o.graph, bytes.NewReader(text))
}

// traverse runs the graph once, and returns the time that it took if the sums are right.
func traverse(ctx context.Context, g *taskgraph.Graph, workers int) (time.Duration, error) {
	if workers < 1 || workers > taskgraph.MaxWorkers {
		return 0, fmt.Errorf("the number of workers must be from 1 to %d, not %d", taskgraph.MaxWorkers, workers)
	}
	// Each lane and each worker adds into a vector of its own, so the tasks need no lock.
	sums := make([]vector, g.Lanes()+workers)
	var addend vector
	for i := range addend {
		addend[i] = int32(i + 1)
	}
	start := time.Now()
	err := g.RunSlots(ctx, workers, func(slot, _ int) error {
		sums[slot].add(&addend)
		return nil
	})
	elapsed := time.Since(start)
	if err != nil {
		return 0, err
	}
	var total vector
	for slot := range sums {
		total.add(&sums[slot])
	}
	for i, got := range total {
		want := addend[i] * int32(g.Tasks()) // wraps around as the sum does
		if got != want {
			return 0, fmt.Errorf("element %d sums to %d, not %d", i, got, want)
		}
	}
	return elapsed, nil
}

type vector [1024]int32

func (sum *vector) add(x *vector) {
	for i := range sum {
		sum[i] += x[i]
	}
}
