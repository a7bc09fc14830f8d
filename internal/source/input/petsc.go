package input

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/outlierprobe/outlierprobe/internal/text/files"
	"github.com/outlierprobe/outlierprobe/profile"
)

// A spreadsheet may have saved the file with other separators, or with quotes.
var (
	petscHeader = regexp.MustCompile(`Stage Name\W+Event Name\W+Rank\W+Count\W+Time\W+Num Messages\W.*\W(\d+)\W*(?m:$)`) // it ends in the number of ranks
	// The rank, and after the count, the time, the messages, their length and the reductions, the operations.
	petscSummary = regexp.MustCompile(`\Wsummary[,;\s"]+(\d+)(?:[,;\s"]+([^,;\s"]+)){6}[,;\s"]*$`)
)

// readPETSc sums the stages in the CSV of -log_view. Each of its times includes waiting, so the operations are the work.
func readPETSc(in *files.Input) (*profile.Profile, error) {
	var f fields
	var flop []float64
	var rows []int     // summaries, by rank
	isSummary := false // the last row; in a whole file, events follow it
	err := f.scan(in, func(line []byte) {
		isSummary = bytes.Contains(line, []byte("summary"))
		if !isSummary && !bytes.Contains(line, []byte("Stage Name")) { // as for nearly all, which saves two searches
			return
		}
		header, summary := petscHeader.FindSubmatch(line), petscSummary.FindSubmatch(line)
		switch {
		case header != nil && flop != nil:
			f.err = errSecondRun
		case header != nil:
			ranks := max(1, f.rank(header[1], profile.MaxRanks+1))
			flop, rows = make([]float64, ranks), make([]int, ranks)
		case summary != nil && flop != nil:
			rank := f.rank(summary[1], len(flop))
			flop[rank], rows[rank] = flop[rank]+f.amount(summary[2]), rows[rank]+1
		}
	}, func() error {
		switch {
		case isSummary || len(slices.Compact(rows)) != 1:
			return fmt.Errorf("%w: some ranks lack a stage", files.ErrTruncated)
		case highestOf(flop) == 0:
			return errors.New(`PETSc counted no operations, and its times include waiting; "outlierprobe run" measures each rank`)
		}
		return nil
	})
	return &profile.Profile{
		Source: "PETSc", Ranks: len(flop), Metrics: []profile.Metric{profile.Measure{Name: "flop", Role: profile.Work}.Of(flop...)},
		Notes: []string{"Read as PETSc's log: the operations that it counted are the work, as its times include waiting."},
	}, err
}
