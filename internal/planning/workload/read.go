package workload

import (
	"cmp"

	"github.com/outlierprobe/outlierprobe/internal/planning/platform"
	"github.com/outlierprobe/outlierprobe/internal/source/input"
	"github.com/outlierprobe/outlierprobe/internal/text/files"
)

// Sources say where a workload comes from: Items, or Graph and Parts; and at most one of Speeds and Profile.
type Sources struct {
	Items, Graph, Parts, Profile string // paths
	Speeds                       []float64
	FirstRank                    *int // 0 or 1; nil to tell from the files
}

// Read reads the items, their owners and the ranks' speeds.
func Read(s Sources) (*Workload, error) {
	w, err := s.readItems()
	switch {
	case err != nil:
		return nil, err
	case s.Speeds != nil:
		w.Speeds = s.Speeds
		return w, w.numberRanks(s.FirstRank, len(s.Speeds), "--speeds")
	case s.Profile != "":
		return w, w.readSpeeds(s.Profile, s.FirstRank)
	}
	return w, w.numberRanks(s.FirstRank, 0, "")
}

func (s Sources) readItems() (*Workload, error) {
	first, err := files.Open(cmp.Or(s.Items, s.Graph))
	if err != nil {
		return nil, err
	}
	defer first.Close()
	if s.Items != "" {
		return readTable(first)
	}
	parts, err := files.Open(s.Parts)
	if err != nil {
		return nil, err
	}
	defer parts.Close()
	return readMETIS(first, parts)
}

// readSpeeds takes the speeds from a saved probe, or works them out from a run of the job.
func (w *Workload) readSpeeds(path string, firstRank *int) error {
	p, err := input.Read(path)
	if err != nil {
		return err
	}
	if err := w.numberRanks(firstRank, p.Ranks, path); err != nil {
		return err
	}
	if len(p.Speeds) == 0 {
		return w.measureSpeeds(p, path)
	}
	w.Speeds, err = platform.SpeedsOf(path, p)
	return err
}
