package input

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/outlierprobe/outlierprobe/internal/text/files"
	"github.com/outlierprobe/outlierprobe/profile"
)

const petscHeader = "Stage Name,Event Name,Rank,Count,Time,Num Messages,Message Length,Num Reductions,FLOP"

func isPETSc(head []byte) bool { return hasLine(head, petscHeader) }

// readPETSc sums the stages in the CSV of -log_view. Each of its times includes waiting, so the operations are the work.
func readPETSc(in *files.Input) (*profile.Profile, error) {
	var f fields
	var flop []float64
	var rows []int     // summaries, by rank
	isSummary := false // the last row; in a whole file, events follow it
	err := f.scan(in, func(line []byte) {
		cells := bytes.Split(line, []byte(","))
		switch isHeader := bytes.HasPrefix(line, []byte(petscHeader)); {
		case isHeader && flop != nil:
			f.err = errSecondRun
		case isHeader: // it ends in the number of ranks
			ranks := max(1, f.rank(cells[len(cells)-1], profile.MaxRanks+1))
			flop, rows = make([]float64, ranks), make([]int, ranks)
		case flop != nil && len(cells) > 8:
			isSummary = string(cells[len(cells)-8]) == "summary"
			if isSummary {
				rank := f.rank(cells[len(cells)-7], len(flop))
				flop[rank], rows[rank] = flop[rank]+f.amount(cells[len(cells)-1]), rows[rank]+1
			}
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
