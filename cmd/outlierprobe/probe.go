package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/outlierprobe/outlierprobe/collective"
	"github.com/outlierprobe/outlierprobe/collective/local"
	"github.com/outlierprobe/outlierprobe/internal/source/input"
	"github.com/outlierprobe/outlierprobe/internal/source/probe"
	"github.com/outlierprobe/outlierprobe/internal/text/display"
	"github.com/outlierprobe/outlierprobe/profile"
)

const (
	maxLocalHealthRanks = 4096 // every rank holds every other's values, so memory grows with the square
	maxDuration         = 10 * time.Minute
)

type probeFlags struct {
	reportFlags
	size              *probe.Load
	sizes, file       string
	local             int
	duration, timeout time.Duration
}

func newProbeCommand() *cobra.Command {
	var f probeFlags
	cmd := &cobra.Command{
		Use:   "probe [--size N | --sizes FILE | --file PATTERN] [--local N]",
		Short: "Compare the ranks of a live job: their sizes, or the health of their hardware",
		Long: `Run under mpirun or srun, or on in-process ranks with --local.

Given a size for each rank, probe gathers them and names the outliers. Given none, it checks
the allocation for about two seconds: compute, memory bandwidth, latency and link bandwidth.`,
		Example: `  mpirun -n 16 outlierprobe probe                              find slow ranks and hosts
  mpirun -n 16 outlierprobe probe --file 'shard-{rank}.dat'    compare the ranks' input files
  outlierprobe probe --local 16 --sizes sizes.csv              without MPI`,
		RunE: func(cmd *cobra.Command, args []string) error { return f.launch(cmd, f.checkUsage(cmd, args)) },
	}
	// Cobra would have every rank print a bad flag.
	cmd.SetFlagErrorFunc(f.launch)
	f.register(cmd)
	flags := cmd.Flags()
	flags.Func("size", "this rank's size `N`, such as 4096 or 8MB", func(text string) error {
		load, err := probe.ParseSize(text)
		f.size = &load
		return err
	})
	flags.StringVar(&f.sizes, "sizes", "", "`FILE` with one size for each rank, in any form that analyze reads")
	flags.StringVar(&f.file, "file", "", "take the size of the file `PATTERN`, with {rank} or {rank:4} for the rank")
	flags.IntVar(&f.local, "local", 0, "run `N` ranks in this process, without MPI")
	flags.DurationVar(&f.duration, "duration", probe.DefaultDuration, "`TIME` for which the health check measures, as in 5s")
	flags.DurationVar(&f.timeout, "timeout", 0, "abort the job when one MPI call lasts this `TIME` (default 1m, plus 10ms a rank)")
	return cmd
}

func (f *probeFlags) checkUsage(cmd *cobra.Command, args []string) error {
	given := 0
	for _, name := range []string{"size", "sizes", "file"} {
		if flag := cmd.Flags().Lookup(name); flag.Changed {
			given++
			if name != "size" && flag.Value.String() == "" {
				return fmt.Errorf("--%s is empty", name)
			}
		}
	}
	switch {
	case len(args) > 0:
		return fmt.Errorf("probe takes no arguments; for a file of sizes, write --sizes %s", args[0])
	case given > 1:
		return errors.New("give only one of --size, --sizes and --file")
	case cmd.Flags().Changed("local") && (f.local < 1 || f.local > local.MaxRanks):
		return fmt.Errorf("--local must be from 1 to %d, not %d", local.MaxRanks, f.local)
	case given == 0 && f.local > maxLocalHealthRanks:
		return fmt.Errorf("--local must be at most %d for the health check, not %d", maxLocalHealthRanks, f.local)
	case f.duration <= 0 || f.duration > maxDuration:
		return fmt.Errorf("--duration must be above 0 and at most %v, not %v", maxDuration, f.duration)
	case f.timeout < 0:
		return fmt.Errorf("--timeout must not be negative, as %v is", f.timeout)
	}
	return nil
}

func (f *probeFlags) isHealthCheck() bool { return f.size == nil && f.sizes == "" && f.file == "" }

// settings are the flags that must not differ between ranks.
func (f *probeFlags) settings() string {
	text := "probe of sizes"
	if f.isHealthCheck() {
		text = fmt.Sprintf("probe --duration %v", f.duration)
	} else if f.sizes == "-" {
		text = "probe --sizes -"
	}
	if f.metric != "" {
		text += " --metric " + f.metric
	}
	if f.rule.Quantile != 0 {
		text += fmt.Sprint(" --quantile ", f.rule.Quantile)
	}
	if f.rule.Threshold != 0 {
		text += fmt.Sprint(" --threshold ", f.rule.Threshold)
	}
	if f.ignore != nil {
		text += " --ignore " + display.Ranks(f.ignore)
	}
	for _, name := range slices.Sorted(maps.Keys(f.groups)) {
		text += fmt.Sprintf(" --group %s=%s", name, display.Ranks(f.groups[name]))
	}
	if f.check {
		text += " --check"
	}
	return text
}

// job returns what each of so many ranks runs. All of them return the same error.
func (f *probeFlags) job(ranks int) func(c collective.Comm) error {
	// In-process ranks share one reading of the file.
	column := sync.OnceValues(func() (profile.Metric, error) {
		p, err := input.Read(f.sizes)
		if err != nil {
			return profile.Metric{}, err
		}
		return probe.Column(p, f.options(), f.sizes, ranks)
	})
	settings := f.settings()
	return func(c collective.Comm) error {
		if err := collective.Same(c, settings); err != nil {
			return err
		}
		if err := onFirstRank(c, func() error { return f.validate(f.inputs(ranks)...) }); err != nil {
			return err
		}
		p, err := f.measure(c, column)
		if err != nil {
			return err
		}
		return onFirstRank(c, func() error { return f.emit(os.Stdout, p, f.inputs(ranks)...) })
	}
}

func (f *probeFlags) inputs(ranks int) []string {
	if f.file == "" {
		return []string{f.sizes}
	}
	paths := make([]string, ranks)
	for rank := range paths {
		paths[rank] = probe.PathOf(f.file, rank)
	}
	return paths
}

func (f *probeFlags) measure(c collective.Comm, read func() (profile.Metric, error)) (*profile.Profile, error) {
	var load probe.Load
	var column profile.Metric
	var err error
	switch {
	case f.isHealthCheck():
		return probe.Health(c, f.duration)
	case f.size != nil:
		load = *f.size
	case f.file != "":
		load, err = probe.FileSize(probe.PathOf(f.file, c.Rank()))
	case f.sizes == "-" && f.local == 0:
		column, err = probe.FromFirst(c, read)
		if err != nil {
			return nil, err
		}
	default:
		column, err = read()
	}
	if f.sizes != "" && err == nil {
		load, err = probe.Row(column, f.sizes, c.Rank())
	}
	return probe.Sizes(c, cmp.Or(f.sizes, f.file, "probe"), load, err)
}
