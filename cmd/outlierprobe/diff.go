package main

import (
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/outlierprobe/outlierprobe/internal/report/diff"
	"github.com/outlierprobe/outlierprobe/internal/source/input"
	"github.com/outlierprobe/outlierprobe/profile"
)

func newDiffCommand() *cobra.Command {
	var flags reportFlags
	var reading readFlags
	cmd := &cobra.Command{
		Use:   "diff BEFORE AFTER",
		Short: "Say whether a change helped, from the measurements of two runs",
		Long: `diff compares two runs: their time, their balance, which outliers came and went, and which
MPI calls moved most. Each is anything that "analyze" reads, and their ranks may differ.

A regression is a run that takes at least 5% and 10 ms longer. Where the time did not
move or is not known, it is a new imbalance, or one whose balance fell by a tenth.`,
		Example: `  outlierprobe diff before.json after.json
  outlierprobe diff main.mpiP branch.mpiP --check      fail a CI job on a regression`,
		RunE: func(_ *cobra.Command, paths []string) error {
			if len(paths) != 2 {
				return usageError{errors.New("give two runs: the one before the change, and the one after it")}
			}
			if err := checkStandardInput(paths); err != nil {
				return usageError{err}
			}
			return compareRuns(&flags, &reading, paths)
		},
	}
	flags.register(cmd)
	reading.register(cmd)
	cmd.Flags().Lookup("check").Usage = "exit with status 3 on a regression"
	return cmd
}

func compareRuns(flags *reportFlags, reading *readFlags, paths []string) error {
	inputs, err := input.Files(paths...)
	if err != nil {
		return err
	}
	if err := flags.validate(inputs...); err != nil {
		return err
	}
	var runs [2]*profile.Profile
	for i, path := range paths {
		runs[i], err = reading.read(flags.options(), path)
		if err != nil {
			return err
		}
	}
	comparison, err := profile.Compare(runs[0], runs[1], flags.options())
	if err != nil {
		return err
	}
	result := diff.Report{Comparison: comparison, NameBefore: paths[0], NameAfter: paths[1]}
	err = flags.write(os.Stdout, inputs, func(w io.Writer) error { return result.Write(w, flags.formatFor(os.Stdout)) })
	switch {
	case err != nil || !flags.check:
		return err
	case comparison.Outcome == profile.Regressed:
		return statusImbalanced
	case comparison.Outcome == profile.Inconclusive:
		return errors.New("--check cannot pass: the comparison is inconclusive")
	}
	return nil
}
