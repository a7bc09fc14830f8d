package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/outlierprobe/outlierprobe/internal/report"
	"github.com/outlierprobe/outlierprobe/internal/source/input"
	"github.com/outlierprobe/outlierprobe/internal/text/display"
	"github.com/outlierprobe/outlierprobe/internal/text/files"
	"github.com/outlierprobe/outlierprobe/outlier"
	"github.com/outlierprobe/outlierprobe/profile"
)

// outputFlags say how and where a result is written.
type outputFlags struct {
	format report.Format // final after validate
	out    string        // "" for the command's own stream
}

func (f *outputFlags) register(cmd *cobra.Command) {
	cmd.Flags().Func("format", "`FORMAT` of the result: text, json, csv or html (default: by the extension of --out, else text)",
		func(name string) (err error) {
			f.format, err = report.ParseFormat(name)
			return err
		})
	cmd.Flags().StringVar(&f.out, "out", "", "write the result to `FILE`")
	formats := cobra.FixedCompletions([]string{"text", "json", "csv", "html"}, cobra.ShellCompDirectiveNoFileComp)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("format", formats))
}

// validate settles the format, and refuses an output that could not be written.
func (f *outputFlags) validate(inputs ...string) error {
	if f.format == "" {
		f.format = report.Text
		if format, err := report.ParseFormat(strings.TrimPrefix(filepath.Ext(f.out), ".")); err == nil {
			f.format = format
		}
	}
	if f.out == "-" {
		f.out = os.Stdout.Name()
	}
	if f.out == "" {
		return nil
	}
	return files.CheckOutput(f.out, inputs)
}

// checkStandardInput refuses inputs of which more than one is "-".
func checkStandardInput(inputs []string) error {
	if first := slices.Index(inputs, "-"); first >= 0 && slices.Contains(inputs[first+1:], "-") {
		return errors.New("only one file can be standard input")
	}
	return nil
}

// write sends what fill writes to --out, or else to dest.
func (f *outputFlags) write(dest *os.File, inputs []string, fill func(io.Writer) error) error {
	dest = f.stream(dest)
	if dest != nil {
		return files.Buffered(dest, fill)
	}
	return files.Write(f.out, inputs, fill)
}

// stream returns where the result goes, or nil if that is a file of its own.
func (f *outputFlags) stream(dest *os.File) *os.File {
	switch f.out {
	case "":
		return dest
	case os.Stdout.Name():
		return os.Stdout
	}
	return nil
}

// formatFor returns the format, with color if the result is text for a terminal.
func (f *outputFlags) formatFor(dest *os.File) report.Format {
	dest = f.stream(dest)
	if f.format == report.Text && dest != nil && display.WantsColor(dest) {
		return report.ColorText
	}
	return f.format
}

// reportFlags are the flags of every command that judges a profile.
type reportFlags struct {
	outputFlags
	metric string
	rule   outlier.Rule
	ignore []int
	groups map[string][]int
	check  bool
}

func (f *reportFlags) register(cmd *cobra.Command) {
	f.outputFlags.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.metric, "metric", "", "`NAME` of the metric that decides (default: compute_seconds, else the most uneven)")
	flags.Func("quantile", "the baseline is this quantile `Q` of the ranks, above 0 and at most 1 (default 0.5)", f.setQuantile)
	flags.Func("threshold", "a rank above `X` times the baseline is an outlier (default 1.2 for compute times, else 2)", f.setThreshold)
	flags.Func("ignore", "leave out these `RANKS`, as in 0 or 0-3,8", func(list string) error {
		ranks, err := input.ParseRanks(list)
		f.ignore = append(f.ignore, ranks...)
		return err
	})
	flags.Func("group", "`NAME=RANKS` do one kind of work, as in io=0-3; repeat it for more groups", f.addGroup)
	flags.BoolVar(&f.check, "check", false, "exit with status 3 if the job is imbalanced")
}

// A zero in a Rule means the default, so an explicit zero has to be refused here.
func (f *reportFlags) setQuantile(text string) error {
	q, err := strconv.ParseFloat(text, 64)
	if err == nil && q > 0 && q <= 1 {
		f.rule.Quantile = q
		return nil
	}
	if percentile, err := strconv.ParseFloat(strings.Trim(text, "pP%"), 64); err == nil && percentile >= 2 && percentile <= 100 {
		return fmt.Errorf("%w; did you mean %.10g?", outlier.ErrQuantile, percentile/100)
	}
	return outlier.ErrQuantile
}

func (f *reportFlags) setThreshold(text string) error {
	x, err := strconv.ParseFloat(strings.TrimSuffix(text, "x"), 64)
	if err != nil || x == 0 {
		return outlier.ErrThreshold
	}
	f.rule.Threshold = x
	_, err = outlier.Rule{Threshold: x}.Resolve()
	return err
}

func (f *reportFlags) addGroup(text string) error {
	name, list, named := strings.Cut(text, "=")
	if !named || name == "" {
		return errors.New("want a name and ranks, as in io=0-3")
	}
	if f.groups == nil {
		f.groups = map[string][]int{}
	}
	ranks, err := input.ParseRanks(list)
	f.groups[name] = append(f.groups[name], ranks...)
	return err
}

func (f *reportFlags) options() profile.Options {
	return profile.Options{Metric: f.metric, Rule: f.rule, Ignore: f.ignore, Groups: f.groups}
}

// emit judges p, and writes the report to --out or else to dest.
func (f *reportFlags) emit(dest *os.File, p *profile.Profile, inputs ...string) error {
	a, err := profile.Analyze(p, f.options())
	if err != nil {
		return err
	}
	return f.show(dest, a, inputs)
}

func (f *reportFlags) show(dest *os.File, a *profile.Analysis, inputs []string) error {
	err := f.write(dest, inputs, func(w io.Writer) error { return report.Write(w, f.formatFor(dest), a) })
	if err != nil || !f.check {
		return err
	}
	return map[profile.Status]error{profile.Imbalanced: statusImbalanced, profile.Incomplete: errIncomplete}[a.Status()]
}

var errIncomplete = errors.New("--check cannot pass: the profile is incomplete")
