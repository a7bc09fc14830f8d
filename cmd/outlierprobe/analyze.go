package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/outlierprobe/outlierprobe/internal/source/input"
)

func newAnalyzeCommand() *cobra.Command {
	var flags reportFlags
	var reading readFlags
	cmd := &cobra.Command{
		Use:   "analyze FILE|DIR|- ...",
		Short: "Judge saved measurements: a table, a log, a profile, or another tool's files",
		Long: `analyze names the outlier in the measurements of one run. It knows a file by its content:

  a list of numbers, one for each rank
  a table with a rank column and one or more metrics, as text or JSON
  a log in which the ranks print their times, as in "Rank 3 took 4.1 s"
  a profile from "run --save" or "--format json", or the folder that a run recorded into
  an mpiP report, IPM's XML, or TALP's JSON or CSV
  a log of OpenFOAM's decomposePar, or the CSV of PETSc's -log_view
  TAU's profile.N.0.0 files, or their folder
  Open MPI's monitoring files: one by one, as a folder, or by their prefix

Any of the files may be compressed with gzip. "-" is standard input.

A column's name and unit give its role, and the report says how it read them. With --column,
the roles are work, waiting, elapsed, time (any other), size and label (left out) for figures,
and rank, host, group, peer, step, timer, item, run and ranks for what tells rows apart.`,
		Example: `  outlierprobe analyze sizes.csv
  outlierprobe analyze slurm-4711.out
  outlierprobe analyze times.csv --column t_all=elapsed --column t_halo=waiting
  outlierprobe analyze app.mpiP --out report.html
  outlierprobe analyze results/app                  results/app.0.prof, results/app.1.prof, ...
  echo 10 12 11 95 | outlierprobe analyze - --check`,
		RunE: func(_ *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				return usageError{errors.New(`give a file, a folder, or "-" for standard input`)}
			}
			inputs, err := input.Files(paths...)
			if err != nil {
				return err
			}
			if err := flags.validate(inputs...); err != nil {
				return err
			}
			p, err := reading.read(flags.options(), paths...)
			if err != nil {
				return err
			}
			return flags.emit(os.Stdout, p, inputs...)
		},
	}
	flags.register(cmd)
	reading.register(cmd)
	return cmd
}
