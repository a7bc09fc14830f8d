package monitor

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/outlierprobe/outlierprobe/internal/text/display"
	"github.com/outlierprobe/outlierprobe/outlier"
)

// Measure is what a finding is about. The names are those in a saved profile.
type Measure string

// The measures.
const (
	Time  Measure = "compute_seconds"
	Bytes Measure = "bytes_sent"
)

// Pattern says how a finding compares with earlier ones on the same measure and phase.
type Pattern string

// The patterns.
const (
	Balanced   Pattern = "balanced"
	Undecided  Pattern = "undecided"  // none was seen, but ranks that crowd one process sleep, or work in other goroutines, unevenly
	Unsettled  Pattern = "unsettled"  // imbalanced, but fewer than three times so far
	Persistent Pattern = "persistent" // this rank stood out in three quarters of the last eight imbalances
	Moving     Pattern = "moving"     // the slow rank changes within this stretch, or several have each been slow for a while
	Wandering  Pattern = "wandering"  // other ranks stood out before, each for a moment
)

// Finding is the judgement of one measure over the steps since the last verdict.
// Times that are too short to tell from noise are carried over into the next one.
type Finding struct {
	Phase   string // "" for the whole job
	Measure Measure
	// Summary is of the ranks' totals, but Imbalanced also holds where those are even and the single steps are not.
	outlier.Summary
	Rank    int // the rank with the largest load or, where none stands out, the one that held up the job most
	Host    string
	Pattern Pattern
	// For times: the seconds that even work would have saved, and their share of the stretch.
	Gain, GainShare float64
}

func (f Finding) String() string {
	where := ""
	if f.Phase != "" {
		where = fmt.Sprintf(" in %q", f.Phase)
	}
	if !f.Imbalanced {
		return fmt.Sprintf("%s%s: %s", f.Measure, where, f.Pattern)
	}
	if len(f.Outliers) == 0 {
		return fmt.Sprintf("%s%s: even work in every step would save %s; rank %d costs most (%s)", f.Measure, where, f.percent(), f.Rank, f.Pattern)
	}
	return fmt.Sprintf("%s%s: rank %d has %.3g times the baseline (%s)", f.Measure, where, f.Rank, f.Ratio, f.Pattern)
}

func (f Finding) percent() string { return fmt.Sprintf("%.0f%%", 100*f.GainShare) }

// Verdict is the state of the job at a step.
type Verdict struct {
	Step int64
	// Decider is the whole job's time or, if none is recorded, its bytes. It is nil if nothing is.
	// Bytes follow a rank's neighbours, so they may well be uneven in a balanced job.
	Decider    *Finding
	Imbalanced bool      // the Decider is
	Findings   []Finding // the whole job's, and then each phase's by name
}

func newVerdict(step int64, findings []Finding) *Verdict {
	v := &Verdict{Step: step, Findings: findings}
	if len(findings) > 0 {
		v.Decider, v.Imbalanced = &findings[0], findings[0].Imbalanced
	}
	return v
}

// log warns of what costs time. Uneven bytes next to known times are only information.
func (v *Verdict) log(logger *slog.Logger) {
	if v.Decider != nil && v.Decider.Pattern == Undecided {
		logger.Warn("undecided", "step", v.Step, "cause", whyUndecided)
	} else if !v.Imbalanced {
		logger.Info("balanced", "step", v.Step)
	}
	for _, f := range v.Findings {
		if !f.Imbalanced {
			continue
		}
		level := slog.LevelInfo
		if f.Measure == v.Decider.Measure {
			level = slog.LevelWarn
		}
		attrs := []any{"step", v.Step, "measure", string(f.Measure)}
		if f.Phase != "" {
			attrs = append(attrs, "phase", f.Phase)
		}
		// As text, because JSON has no infinity and a million ranks would not fit a line.
		attrs = append(attrs, "rank", f.Rank, "host", f.Host, "ratio", fmt.Sprintf("%.3g", f.Ratio), "pattern", string(f.Pattern))
		if f.Measure == Time {
			attrs = append(attrs, "gain", f.percent())
		}
		if len(f.Outliers) > 1 {
			attrs = append(attrs, "outliers", display.Ranks(f.Outliers))
		}
		logger.Log(context.Background(), level, "imbalanced", attrs...)
	}
}
