package main

import (
	"errors"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/outlierprobe/outlierprobe/internal/planning/workload"
	"github.com/outlierprobe/outlierprobe/internal/report"
	"github.com/outlierprobe/outlierprobe/internal/text/files"
	"github.com/outlierprobe/outlierprobe/rebalance"
)

type rebalanceFlags struct {
	workload.Sources
	tolerance, moveCost float64
	owners, summary     outputFlags
}

func newRebalanceCommand() *cobra.Command {
	var f rebalanceFlags
	cmd := &cobra.Command{
		Use:   "rebalance (--items FILE | --graph FILE --parts FILE) [--speeds LIST | --profile FILE] --out FILE",
		Short: "Plan which work items move to which rank",
		Long: `Plan which work items move to which rank, so that all ranks finish together and little moves.

--items is a table with the columns item, rank and weight, and perhaps size: the data that
moves with the item. --graph and --parts are METIS's graph and partition files; the plan
then keeps the cut short too. --out gets the new table or partition file, and standard
output a summary.

Ranks are equally fast unless --speeds or --profile says otherwise. A saved probe has
speeds. In a profile of the job itself, a rank's speed is its weight over its compute time.`,
		Example: `  outlierprobe rebalance --items blocks.csv --out new-blocks.csv
  outlierprobe rebalance --graph mesh.graph --parts mesh.graph.part.4 --speeds 1,1,0.5,1 --out new.part
  outlierprobe rebalance --items blocks.csv --profile run.json --out new-blocks.csv --format json`,
		Args:                  cobra.NoArgs,
		DisableFlagsInUseLine: true,
		RunE:                  func(*cobra.Command, []string) error { return f.run() },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.Items, "items", "", "table `FILE` of item, rank and weight")
	flags.StringVar(&f.Graph, "graph", "", "METIS graph `FILE`")
	flags.StringVar(&f.Parts, "parts", "", "METIS partition `FILE`: the rank of each vertex")
	registerSpeeds(cmd, &f.Speeds, "`LIST` of the ranks' speeds, as in 1,1,0.5 or 15x1,0.5")
	flags.StringVar(&f.Profile, "profile", "", "take the speeds from the saved probe or profile in `FILE`")
	flags.Func("first-rank", "the files count ranks from this `NUMBER`, 0 or 1 (needed only if no item is on rank 0)", f.setFirstRank)
	flags.Func("tolerance", "the slowest rank may take this `SHARE` longer than under perfect balance (default 3%)", f.setTolerance)
	flags.Func("move-cost", "with a graph, moving a unit of size is worth this `WEIGHT` of cut edges (default: what keeps the cut short over many plans)", f.setMoveCost)
	flags.StringVar(&f.owners.out, "out", "", "write the new table or partition to `FILE`")
	flags.Func("format", "`FORMAT` of the summary: text or json (default text)", f.setFormat)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions([]string{"text", "json"}, cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}

func (f *rebalanceFlags) setFirstRank(text string) error {
	first, known := map[string]int{"0": 0, "1": 1}[text]
	if !known {
		return errors.New("want 0 or 1")
	}
	f.FirstRank = &first
	return nil
}

func (f *rebalanceFlags) setTolerance(text string) (err error) {
	number, percent := strings.CutSuffix(text, "%")
	f.tolerance, err = strconv.ParseFloat(strings.TrimSpace(number), 64)
	if percent {
		f.tolerance /= 100
	}
	if err != nil || !(f.tolerance > 0 && f.tolerance < 1) {
		return errors.New("want a share above 0 and below 1, as in 0.05 or 5%")
	}
	return nil
}

func (f *rebalanceFlags) setMoveCost(text string) (err error) {
	f.moveCost, err = strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !(f.moveCost > 0 && f.moveCost <= rebalance.MaxValue) {
		return errors.New("want a number above 0, as in 0.1 or 2")
	}
	return nil
}

func (f *rebalanceFlags) setFormat(name string) (err error) {
	f.summary.format, err = report.ParseFormat(name)
	if err != nil || f.summary.format != report.Text && f.summary.format != report.JSON {
		return errors.New("the summary is text or json")
	}
	return nil
}

func (f *rebalanceFlags) checkUsage(inputs []string) error {
	switch {
	case (f.Items == "") == (f.Graph == "") || (f.Graph == "") != (f.Parts == ""):
		return errors.New("give either --items, or --graph and --parts")
	case f.Speeds != nil && f.Profile != "":
		return errors.New("give --speeds or --profile, not both")
	case f.moveCost > 0 && f.Graph == "":
		return errors.New("--move-cost weighs moves against edges, so it needs --graph")
	case f.owners.out == "":
		return errors.New("give --out, the file for the new owners")
	}
	return checkStandardInput(inputs)
}

func (f *rebalanceFlags) run() error {
	inputs := []string{f.Items, f.Graph, f.Parts, f.Profile}
	if err := f.checkUsage(inputs); err != nil {
		return usageError{err}
	}
	if err := errors.Join(f.owners.validate(inputs...), f.summary.validate()); err != nil {
		return err
	}
	w, err := workload.Read(f.Sources)
	if err != nil {
		return err
	}
	w.Tolerance, w.MoveCost = f.tolerance, f.moveCost
	plan, err := w.Plan()
	if err != nil {
		return err
	}
	if err := f.owners.write(nil, inputs, func(out io.Writer) error { return w.WriteOwners(out, plan) }); err != nil {
		return err
	}
	dest := os.Stdout
	if f.owners.stream(nil) == os.Stdout {
		dest = os.Stderr
	}
	return files.Buffered(dest, func(out io.Writer) error {
		if f.summary.format == report.JSON {
			return w.WriteJSON(out, plan)
		}
		w.WriteText(out, plan, f.summary.formatFor(dest) == report.ColorText)
		return nil
	})
}
