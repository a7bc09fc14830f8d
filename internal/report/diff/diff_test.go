package diff

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outlierprobe/outlierprobe/internal/report"
	"github.com/outlierprobe/outlierprobe/profile"
)

func sized(sizes ...float64) *profile.Profile {
	return &profile.Profile{Ranks: len(sizes), Metrics: []profile.Metric{profile.BytesSent.Of(sizes...)}}
}

func heldUp(cause profile.Cause, function string, work float64) *profile.Profile {
	return &profile.Profile{Ranks: 2, Elapsed: work, Metrics: []profile.Metric{profile.Compute.Of(1, work)}, Explanations: []profile.Explanation{{
		Rank: 1, Seconds: 1, Causes: map[profile.Cause]float64{cause: 1}, Functions: []profile.Function{{Name: function, Seconds: 0.5}},
	}}}
}

func TestCausesAndFunctions(t *testing.T) {
	compare := func(before, after *profile.Profile) *profile.Comparison {
		c, err := profile.Compare(before, after, profile.Options{})
		require.NoError(t, err)
		return c
	}
	before := heldUp(profile.CauseCompute, "app::Pair::compute(int)", 5)
	c := compare(before, heldUp(profile.CauseIO, "write", 3))
	assert.Equal(t, []profile.Change{{Name: "compute", Before: 2}, {Name: "io", After: 1}}, c.Causes)
	for format, want := range map[report.Format]string{
		report.Text: `(?s)The cause was computing, and is now file I/O\..*held up by file I/O +0.00 s +1.00 s +\+1.00 s\nheld up in Pair::compute +1.00 s +0.00 s +-1.00 s\n`,
		report.CSV:  `\nio cause seconds,0,1\n.*\nwrite excess seconds,0,0.5\n`,
		report.HTML: `held up in write`,
		report.JSON: `"functions": \[\s+{\s+"name": "app::Pair::compute\(int\)",\s+"before_seconds": 1,`,
	} {
		var out strings.Builder
		require.NoError(t, Report{Comparison: c}.Write(&out, format))
		assert.Regexp(t, want, out.String())
	}

	assert.Equal(t, []profile.Change{{Name: "compute", Before: 2}}, compare(before, heldUp(profile.CauseIO, "write", 1)).Causes, "it is balanced now")
	unsampled := heldUp(profile.CauseCompute, "", 5)
	unsampled.Explanations[0].Functions = nil
	assert.Empty(t, compare(before, unsampled).Functions, "what was not measured has not gone")
}

func TestOutliersAndCallsInEveryFormat(t *testing.T) {
	before, after := sized(9, 8, 1, 1, 1), sized(1, 8, 7, 1, 1, 1, 1, 1, 1, 1)
	before.Calls = []profile.Call{{Name: "MPI_Send", Seconds: 5}, {Name: "MPI_Wait", Seconds: 10}}
	after.Calls = []profile.Call{{Name: "MPI_Send", Seconds: 10}, {Name: "=cmd<script>\x1b", Seconds: 5}}
	c, err := profile.Compare(before, after, profile.Options{})
	require.NoError(t, err)
	assert.Equal(t, []profile.Change{{Name: "MPI_Wait", Before: 2}, {Name: "=cmd<script>\x1b", After: 0.5}, {Name: "MPI_Send", Before: 1, After: 1}}, c.Calls)

	for format, wants := range map[report.Format][]string{
		report.Text: {`=cmd<script>\x1b, per rank`, "No longer an outlier: rank 0.", "New outlier: rank 2.", "Still an outlier: rank 1."},
		report.CSV:  {`'=cmd<script>\x1b seconds per rank,0,0.5`, "\nmax,9,8\n"},
		report.HTML: {"=cmd&lt;script&gt;", "New outlier: rank 2."},
		report.JSON: {`"name": "=cmd<script>\u001b"`, "\"outliers_gone\": [\n    0\n", "\"outliers_new\": [\n    2\n", "\"outliers_stayed\": [\n    1\n"},
	} {
		var out strings.Builder
		require.NoError(t, Report{Comparison: c}.Write(&out, format))
		for _, want := range wants {
			assert.Contains(t, out.String(), want)
		}
	}
}

func TestDifferentProgramsAreBothShown(t *testing.T) {
	before, after := sized(9, 1, 1), sized(1, 1, 1)
	before.Title, after.Title = "lmp -in in.skewed", "gmx mdrun"
	c, err := profile.Compare(before, after, profile.Options{})
	require.NoError(t, err)
	for _, format := range []report.Format{report.Text, report.HTML} {
		var out strings.Builder
		require.NoError(t, Report{c, "a.json", "b.json"}.Write(&out, format))
		assert.Contains(t, out.String(), "These are different programs: lmp -in in.skewed, and then gmx mdrun.")
		assert.Equal(t, format == report.HTML, strings.Contains(out.String(), "After. Load by rank"))
	}
}

func TestAStarvedRankThatGotItsCore(t *testing.T) {
	queued := func(seconds float64) *profile.Profile {
		return &profile.Profile{Ranks: 2, Elapsed: 4 + seconds, Metrics: []profile.Metric{profile.Compute.Of(4+seconds, 4+seconds)},
			Usage: &profile.Usage{Running: []float64{4, 4}, WaitingForCore: []float64{0, seconds}, Blocked: []float64{0, 0}}}
	}
	c, err := profile.Compare(queued(2), queued(0), profile.Options{})
	require.NoError(t, err)
	assert.Contains(t, Report{Comparison: c}.finding().Sentences, "Rank 1 no longer waits for a core.")
}
