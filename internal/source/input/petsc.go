package input

import (
	"bytes"
	"cmp"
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
	var stages []int
	lines := in.Lines()
	for f.err == nil && lines.Scan() {
		line := lines.Bytes()
		_, summary, isSummary := bytes.Cut(line, []byte(",summary,"))
		cells := bytes.Split(summary, []byte(",")) // rank, count, time, messages, their length, reductions, FLOP
		switch isHeader := bytes.HasPrefix(line, []byte(petscHeader)); {
		case isHeader && flop != nil:
			f.err = fmt.Errorf("a second report starts here; %w", errOneRun)
		case isHeader: // it ends in the number of ranks
			ranks := max(1, f.rank(line[bytes.LastIndexByte(line, ',')+1:], profile.MaxRanks+1))
			flop, stages = make([]float64, ranks), make([]int, ranks)
		case isSummary && flop != nil && len(cells) >= 7 && lines.HasEnd:
			rank := f.rank(cells[0], len(flop))
			flop[rank], stages[rank] = flop[rank]+f.amount(cells[6]), stages[rank]+1
		}
	}
	switch {
	case f.err != nil || lines.Err() != nil:
		return nil, cmp.Or(lines.Err(), lines.Blame(f.err))
	case len(slices.Compact(stages)) != 1:
		return nil, lines.Blame(fmt.Errorf("%w: some ranks lack the summary of a stage", files.ErrTruncated))
	case highestOf(flop) == 0:
		return nil, lines.Blame(errors.New(`PETSc counted no operations, and its times include waiting; "outlierprobe run" measures each rank`))
	}
	return &profile.Profile{
		Source: "PETSc", Ranks: len(flop), Metrics: []profile.Metric{profile.Measure{Name: "flop", Role: profile.Work}.Of(flop...)},
		Notes: []string{"Read as PETSc's log: the operations that it counted are the work, as its times include waiting."},
	}, nil
}
