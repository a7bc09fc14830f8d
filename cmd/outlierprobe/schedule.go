package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/outlierprobe/outlierprobe/internal/planning/schedulereport"
	"github.com/outlierprobe/outlierprobe/internal/text/files"
	"github.com/outlierprobe/outlierprobe/rebalance/heft"
	"github.com/outlierprobe/outlierprobe/rebalance/heft/heftio"
)

var algorithms = []string{"best", "heft", "peft"}

type scheduleFlags struct {
	outputFlags
	platformFlags
	algorithm string
	search    heft.Search
	given     string // a schedule to validate
}

func newScheduleCommand() *cobra.Command {
	var f scheduleFlags
	cmd := &cobra.Command{
		Use:   "schedule FILE",
		Short: "Place a graph of tasks on devices of unequal speed",
		Long: `Place a graph of tasks on devices of unequal speed, so that the last task finishes early.

FILE is a WfCommons 1.5 workflow, a task graph as text, or JSON in which each task has
one cost for each device, or work to be divided by the device's speed:

  {"tasks": [{"id": "a", "cost": [14, 16, 9]}, {"id": "b", "work": 12, "pin": 1}],
   "edges": [{"from": "a", "to": "b", "data": 18}]}

"best" searches on from the schedules of HEFT and PEFT, and is never worse than either.
The same input gives the same schedule on every machine.`,
		Example: `  outlierprobe schedule tasks.json --speeds 1,1,0.5
  outlierprobe schedule workflow.json --profile probe.json --out gantt.html
  outlierprobe schedule graph.txt --speeds 16x1 --algorithm heft --format csv
  outlierprobe schedule tasks.json --validate schedule.json`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd.Context(), args[0]) },
	}
	f.outputFlags.register(cmd)
	f.platformFlags.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.algorithm, "algorithm", "best", "`NAME` of the scheduler: heft, peft or best")
	flags.Uint64Var(&f.search.Seed, "seed", 0, "seed `N` of the search (default 0)")
	flags.Float64Var(&f.search.Effort, "effort", 1, "search `X` times as much; 1 is about a second of one core")
	flags.StringVar(&f.given, "validate", "", "check the schedule in `FILE`, and report on it, instead of making one")
	cmd.MarkFlagsMutuallyExclusive("algorithm", "validate")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("algorithm", cobra.FixedCompletions(algorithms, cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}

func (f *scheduleFlags) run(ctx context.Context, path string) error {
	f.algorithm = strings.ToLower(f.algorithm)
	if !slices.Contains(algorithms, f.algorithm) {
		return usageError{fmt.Errorf("--algorithm: %q is not one of heft, peft and best", f.algorithm)}
	}
	if f.search.Effort == 0 || f.search.Validate() != nil {
		return usageError{fmt.Errorf("--effort must be above 0 and at most %d", int(heft.MaxEffort))}
	}
	inputs := []string{path, f.platform, f.profile, f.given}
	if err := checkStandardInput(inputs); err != nil {
		return usageError{err}
	}
	if err := f.validate(inputs...); err != nil {
		return err
	}
	setup, err := f.readSetup()
	if err != nil {
		return err
	}
	var result schedulereport.Result
	workflow, err := readScheduleInput(path, func(name string, r io.Reader) (*heftio.Workflow, error) {
		result.Title = name
		return heftio.ReadWorkflow(name, r)
	})
	if err != nil {
		return err
	}
	platform := setup.For(workflow)
	result.Devices, result.Seconds, result.Notes = platform.Devices, platform.Seconds, platform.Notes
	result.Problem, err = heftio.NewProblem(workflow, platform.Platform)
	if err != nil {
		return platform.Explain(err)
	}
	result.Schedule, result.Algorithm, err = f.schedule(ctx, result.Problem)
	if err != nil {
		return err
	}
	return f.write(os.Stdout, inputs, func(w io.Writer) error { return schedulereport.Write(w, f.formatFor(os.Stdout), result) })
}

func (f *scheduleFlags) schedule(ctx context.Context, p *heft.Problem) (s *heft.Schedule, madeBy string, err error) {
	switch {
	case f.given != "":
		s, err = readScheduleInput(f.given, func(name string, r io.Reader) (*heft.Schedule, error) { return heftio.ReadSchedule(name, r, p) })
		return s, schedulereport.Given, err
	case f.algorithm == "heft":
		s = p.HEFT()
	case f.algorithm == "peft":
		s, err = p.PEFT()
	default:
		s, err = p.Best(ctx, f.search)
	}
	return s, f.algorithm, err
}

func readScheduleInput[T any](path string, read func(name string, r io.Reader) (T, error)) (result T, err error) {
	in, err := files.Open(path)
	if err != nil {
		return result, err
	}
	defer in.Close()
	return read(in.Name, in)
}
