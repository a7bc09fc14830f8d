package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/outlierprobe/outlierprobe/internal/source/launch"
	"github.com/outlierprobe/outlierprobe/internal/text/files"
	"github.com/outlierprobe/outlierprobe/profile"
)

type runFlags struct {
	reportFlags
	job     launch.Job
	save    string
	checked error // the outcome of --check
}

func newRunCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run [flags] -- COMMAND...",
		Short: "Profile an unmodified MPI program and name the rank that holds it up",
		Long: `Run an MPI job untouched, and report which rank holds it up, what that costs, why, and in which functions.

The report goes to standard error. The job keeps its input, output, signals and exit status.
A job that aborts, hangs or is killed gets a report too, with the call that each rank was in.`,
		Example: `  outlierprobe run -- mpirun -n 4 lmp -in in.skewed
  outlierprobe run --save before.json --out report.html -- mpirun -n 4 ./app
  mpirun -n 4 outlierprobe run -- ./app                  the same from behind any launcher
  outlierprobe run --dir counters -- srun ./app          "outlierprobe analyze counters" works while it runs`,
		RunE: f.run,
	}
	f.register(cmd)
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.StringVar(&f.save, "save", "", "also write the profile as JSON to `FILE`, for analyze, diff and rebalance")
	flags.StringVar(&f.job.Dir, "dir", "", "keep the ranks' counters in `DIR`, best shared by all hosts (default: a temporary folder)")
	flags.StringVar(&f.job.Compiler, "mpicc", "", "C compiler `PROGRAM` for the recorder, which a release archive has ready-made (default: any)")
	flags.BoolVar(&f.job.NoSampling, "no-sampling", false, "do not sample the ranks, and so name no functions")
	flags.StringVar(&f.job.Polls, "polls", "", "whether loops `wait|work` between their polls (default: say where that matters)")
	return cmd
}

func (f *runFlags) run(cmd *cobra.Command, command []string) error {
	if len(command) == 0 {
		return usageError{errors.New("name the job to run, as in: outlierprobe run -- mpirun -n 4 ./app")}
	}
	if !slices.Contains([]string{"", "wait", "work"}, f.job.Polls) {
		return usageError{fmt.Errorf("--polls is wait or work, not %q", f.job.Polls)}
	}
	f.job.Command, f.job.Ready, f.job.Report = command, f.ready, f.report
	status, err := f.job.Run()
	switch {
	case status != 0:
		_ = conclude(cmd, err, true) // the job's status comes first
		f.job.DieLikeRank()
		return exitStatus(status)
	case err != nil:
		return err
	}
	return f.checked
}

// ready refuses now what would otherwise fail only after the job. An output must not replace a file that the job names.
func (f *runFlags) ready() error {
	if err := f.validate(f.job.Command...); err != nil {
		return err
	}
	sample := profile.Profile{Ranks: 1, Metrics: []profile.Metric{profile.Compute.Of(0), profile.MPI.Of(0), profile.BytesSent.Of(0)}}
	if _, err := profile.Analyze(&sample, profile.Options{Metric: f.metric, Rule: f.rule}); err != nil {
		return usageError{err}
	}
	switch {
	case f.save == "":
		return nil
	case f.save == "-":
		return usageError{errors.New("--save needs a file: standard output is the job's")}
	case f.out != "" && filepath.Clean(f.save) == filepath.Clean(f.out):
		return usageError{errors.New("--save and --out name the same file")}
	}
	return files.CheckOutput(f.save, f.job.Command)
}

func (f *runFlags) report(p *profile.Profile, kept string) error {
	a, err := profile.Analyze(p, f.options())
	if err != nil {
		return err
	}
	var saved error
	if f.save != "" {
		saved = files.Write(f.save, f.job.Command, a.WriteJSON)
	}
	if kept != "" {
		a.Profile.Notes = append(a.Profile.Notes, fmt.Sprintf("The counters are kept in %s.", kept))
	}
	err = f.show(os.Stderr, a, f.job.Command)
	if errors.Is(err, syscall.EPIPE) && !f.check {
		err = nil // its reader, such as head, has seen enough
	}
	if errors.Is(err, statusImbalanced) || errors.Is(err, errIncomplete) {
		f.checked, err = err, nil
	}
	return errors.Join(saved, err)
}
