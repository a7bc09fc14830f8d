package input

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/outlierprobe/outlierprobe/internal/report"
	"github.com/outlierprobe/outlierprobe/profile"
)

func madeUpFiles(t testing.TB, name string) []txtar.File {
	t.Helper()
	archive, err := txtar.ParseFile("../../../testdata/tables/" + name)
	require.NoError(t, err)
	return archive.Files
}

func optionsOf(t *testing.T, flags ...string) (o Options) {
	t.Helper()
	for flag := range slices.Chunk(flags, 2) {
		switch flag[0] {
		case "--column":
			require.NoError(t, o.SetRole(flag[1]))
		case "--pattern":
			require.NoError(t, o.SetPattern(flag[1]))
		default:
			o.Judging.Metric = flag[1]
		}
	}
	return o
}

func verdictIn(t *testing.T, p *profile.Profile, o profile.Options) (string, *profile.Analysis) {
	t.Helper()
	a, err := profile.Analyze(p, o)
	require.NoError(t, err)
	switch {
	case !a.Imbalanced:
		return string(a.Status()), a
	case !a.Complete:
		return "imbalanced and incomplete", a
	case a.Decider.Outliers == nil && a.Pattern != profile.Moving:
		return "imbalanced", a
	case a.Pattern == profile.Moving:
		return "moving", a
	}
	return fmt.Sprint("rank ", a.Decider.Outliers[0]), a
}

func TestVerdictsOnTablesAndLogs(t *testing.T) {
	for _, file := range slices.Concat(madeUpFiles(t, "tables.txtar"), madeUpFiles(t, "logs.txtar")) {
		command, want, _ := strings.Cut(file.Name, " => ")
		t.Run(command, func(t *testing.T) {
			o := optionsOf(t, strings.Split(command, "|")[1:]...)
			p, err := o.Read(filepath.Join(folderOf(t, "in", strings.TrimSuffix(string(file.Data), "<cut>\n")), "in"))
			if cause, isError := strings.CutPrefix(want, "error: "); isError {
				require.ErrorContains(t, err, cause)
				return
			}
			require.NoError(t, err)
			got, a := verdictIn(t, p, o.Judging)
			assert.Equal(t, want, got, p.Notes)
			assert.Regexp(t, `^Read as a (table|log)`, p.Notes[0])

			var sheet bytes.Buffer
			require.NoError(t, report.Write(&sheet, report.CSV, a))
			p, err = Options{Judging: o.Judging}.Read(filepath.Join(folderOf(t, "in", sheet.String()), "in"))
			require.NoError(t, err, sheet.String())
			got, _ = verdictIn(t, p, o.Judging)
			assert.Equal(t, want, got, sheet.String())
		})
	}
}

func TestALogsLinesMayComeLate(t *testing.T) {
	p := mustRead(t, strings.Repeat("iter 1 residual 0.5\n", 300_000)+"Rank 1 on n1 took 400 ms\nRank 0 on n0 took 1.5 s\n")
	assert.Equal(t, []float64{1.5, 0.4}, p.Metrics[0].Values)
	assert.Equal(t, profile.OnHosts([]string{"n0", "n1"}), p.Records)
}

func TestLongLinesAreReadAtBothEnds(t *testing.T) {
	long := strings.Repeat("0.5, ", 2000)
	p := mustRead(t, "Rank 0 took 1 s; "+long+"\nRank 1 took 2 s; x = 1, "+long+"\nRank 2 has "+long+"took 3 s\n")
	assert.Equal(t, []float64{1, 2, 3}, p.Metrics[0].Values)
}

func TestColorsMakeNoDifference(t *testing.T) {
	assert.Equal(t, []float64{1, 4}, mustRead(t, "\x1b[1;31mRank\x1b[0m 1 took 4 s\nRank\u00a00 took \x1b[32m1\x1b[0m s\n").Metrics[0].Values)
}

func TestALogThatEndsInsideANumberLacksThatRank(t *testing.T) {
	p := mustRead(t, "Rank 0 time: 10.5\nRank 1 time: 10.5\nRank 2 time: 1")
	assert.Equal(t, []float64{10.5, 10.5, absent}, values(p.Metrics[0].Values))
}

func TestAFolderOfFilesByRank(t *testing.T) {
	p, err := Read(folderOf(t, "out.0", "Rank 0 took 1 s\n", "out.1", "Rank 1 took 1 s\n", "out.2", "", "stderr", ""))
	require.NoError(t, err)
	assert.Equal(t, []float64{1, 1, absent}, values(p.Metrics[0].Values))

	p, err = Read(folderOf(t, "0.json", `{"rank": 0, "losses": [1, 9], "times": {"solve": 2}}`, "1.json", `{"rank": 1, "losses": [1, 1], "times": {"solve": 5}}`))
	require.NoError(t, err)
	assert.Equal(t, []float64{2, 5}, p.Metrics[0].Values)
}

func TestTaggedPiecesMayInterleaveInAnyWay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tag := rapid.SampledFrom([]string{"[%d] ", "[1,%d]<stdout>:"}).Draw(t, "tag")
		want := []float64{1, 4, 2}
		pieces := make([][]string, len(want))
		for rank, seconds := range want {
			pieces[rank] = []string{"step 1 ", fmt.Sprintf("took %v s", seconds), "\n"}
		}
		text := ""
		for _, rank := range rapid.Permutation([]int{0, 0, 0, 1, 1, 1, 2, 2, 2}).Draw(t, "order") {
			text, pieces[rank] = text+fmt.Sprintf(tag, rank)+pieces[rank][0], pieces[rank][1:]
		}
		p, err := readText(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, p.Metrics[0].Values, text)
	})
}

func TestAWaitUnderAnyNameNeverGetsAWrongVerdict(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SampledFrom([]string{"t1,t2", "phase_a,phase_b", "alpha,beta", "solve_time,b", "a_s,b_s", "compute,b", "a,sync"}).Draw(t, "names")
		work := rapid.SliceOfN(rapid.Float64Range(1, 1.1), 2, 20).Draw(t, "work")
		slow := rapid.IntRange(0, len(work)-1).Draw(t, "slow")
		work[slow] = rapid.Float64Range(1.5, 9).Draw(t, "most")
		text := "rank," + names + "\n"
		for rank, seconds := range work {
			text += fmt.Sprintf("%d,%.3f,%.3f\n", rank, seconds+0.001, work[slow]-seconds+rapid.Float64Range(0.001, 0.05).Draw(t, "transfer"))
		}
		p, err := readText(text)
		if err != nil {
			require.ErrorContains(t, err, "--column", text)
			return
		}
		a, err := profile.Analyze(p, profile.Options{})
		require.NoError(t, err)
		assert.Equal(t, []int{slow}, a.Decider.Outliers, text)
	})
}

func TestStepsAgreeWithAPlainSumOfMaxima(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ranks, steps := rapid.IntRange(2, 5).Draw(t, "ranks"), rapid.IntRange(2, 6).Draw(t, "steps")
		form := rapid.SampledFrom([][2]string{
			{"step,rank,compute_ms\n", "%d,%d,%[3]d\n"}, {"step rank wait_ms wall_ms\n", "%d %d %[4]d 1000\n"},
			{"step,rank,timer,ms\n", "%d,%d,solve,%d\n%[1]d,%[2]d,barrier,%[4]d\n"}, {"", "[Rank %[2]d] step %[1]d took %[3]d ms\n"},
		}).Draw(t, "form")
		var rows []string
		want := 0.0
		for step := range steps {
			work := rapid.SliceOfN(rapid.IntRange(1, 1000), ranks, ranks).Draw(t, "work")
			want += float64(slices.Max(work)) / 1000
			for rank, ms := range work {
				rows = append(rows, fmt.Sprintf(form[1], step, rank, ms, 1000-ms))
			}
		}
		p, err := readText(form[0] + strings.Join(rapid.Permutation(rows).Draw(t, "order"), ""))
		require.NoError(t, err)
		assert.InDelta(t, want, p.Steps.Length, 1e-9)
	})
}

func TestTheJobsSizeCountsAnywhereInATable(t *testing.T) {
	rows := func(from, to int) string {
		var text strings.Builder
		for rank := from; rank < to; rank++ {
			fmt.Fprintf(&text, "%d,1.5\n", rank)
		}
		return text.String()
	}
	const header, size = "rank,time\n", "Ran on 40001 processes\n"
	filler := strings.Repeat("# nothing of note\n", 10_000)
	for name, text := range map[string]string{
		"footer":      header + rows(0, 40_000) + size,
		"long footer": header + rows(0, 40_000) + size + strings.Repeat("nothing of note\n", 10_000),
		"late title":  filler + size + header + rows(0, 40_000),
		"comment":     header + rows(0, 20_000) + "# " + size + rows(20_000, 40_000),
		"JSON":        `{"times": [` + strings.Repeat("1.5, ", 39_999) + `1.5], "world_size": 40001}`,
	} {
		assert.Equal(t, 40_001, mustRead(t, text).Ranks, name)
	}
}

func TestANumberThatEndsWithABufferIsCut(t *testing.T) {
	for _, end := range []string{"\nrank,cells\n0,1000\n1,1010\n2,1020", "\nRank 0 cells: 1000\nRank 1 cells: 1010\nRank 2 cells: 1020"} {
		text := strings.Repeat("#", 8192-len(end)) + end
		_, err := readText(text)
		require.ErrorContains(t, err, "the file is truncated")
		assert.Equal(t, []float64{1000, 1010, 1020}, mustRead(t, text[1:]).Metrics[0].Values)
	}
}
