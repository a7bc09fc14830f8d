package input

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/outlierprobe/outlierprobe/internal/text/files"
	"github.com/outlierprobe/outlierprobe/profile"
)

var (
	decomposeParStart = regexp.MustCompile(`(^|[\r\n])(Exec +: (\S*/)?decomposePar\b|Processor 0\s+Number of cells = )`)
	decomposeParLine  = regexp.MustCompile(`^(Decomposing mesh|Processor|Number of cells =|Number of processor faces =|Max number of cells =) *(\S*)(?: \(.*)?$`)

	meshCells   = profile.Measure{Name: "cells", Role: profile.Work} // a solver's work is in proportion to them
	sharedFaces = profile.Measure{Name: "processor_faces", Role: profile.Size}
)

// readDecomposePar reads what OpenFOAM's decomposePar prints of each mesh: a block for each processor, and then their maximum.
func readDecomposePar(in *files.Input) (*profile.Profile, error) {
	p := &profile.Profile{Source: "decomposePar", Notes: []string{"Read as a log of decomposePar: cells are the work, though no time was measured."}}
	var f fields
	mesh, inBlock := "", false
	var cells, allCells, allFaces []float64
	err := f.scan(in, func(line []byte) {
		m := decomposeParLine.FindSubmatch(line)
		if m == nil {
			return
		}
		switch key, value, last := string(m[1]), m[2], len(cells)-1; {
		case key == "Decomposing mesh":
			mesh = string(value)
		case key == "Processor" && string(value) != fmt.Sprint(len(cells)):
			f.fail(value, fmt.Sprint("processor ", len(cells)))
		case key == "Number of cells =":
			cells, allCells, allFaces = append(cells, f.amount(value)), extended(allCells, last+2), extended(allFaces, last+2)
			allCells[last+1], inBlock = allCells[last+1]+cells[last+1], true
		case key == "Number of processor faces =" && inBlock: // their sum follows the blocks
			allFaces[last], inBlock = allFaces[last]+f.amount(value), false
		case key == "Max number of cells =":
			if slices.ContainsFunc(p.Phases, func(other profile.Phase) bool { return other.Name == mesh || p.Ranks != len(cells) }) {
				f.err = fmt.Errorf("another decomposition ends here; %w", errOneRun)
			}
			p.Ranks, p.Phases = len(cells), append(p.Phases, profile.Phase{Name: mesh, Metrics: []profile.Metric{meshCells.Of(cells...)}})
			mesh, cells, inBlock = "", nil, false
		}
	}, func() error {
		switch {
		case cells != nil:
			return fmt.Errorf(`%w: there is no "Max number of cells"`, files.ErrTruncated)
		case p.Ranks == 0:
			return errors.New("decomposePar printed no processor's cells, as when it fails or has -dry-run")
		}
		return nil
	})
	if len(p.Phases) == 1 {
		p.Phases = nil
	}
	p.Metrics = []profile.Metric{meshCells.Of(allCells...), sharedFaces.Of(allFaces...)}
	return p, err
}
