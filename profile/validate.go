package profile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// Validate says what is wrong with a profile. What it
// accepts, [Analyze] and the reports can index without further checks.
func (p *Profile) Validate() error {
	switch {
	case p.Ranks < 1 || p.Ranks > MaxRanks:
		return fmt.Errorf("the number of ranks is %d; it must be from 1 to %d", p.Ranks, MaxRanks)
	case len(p.Metrics) == 0:
		return errors.New("there is no metric with values")
	case !isAmount(p.MeanCompute):
		return fmt.Errorf("the mean compute time is %v", p.MeanCompute)
	case slices.ContainsFunc(p.Ignored, func(rank int) bool { return !p.isRank(rank) }):
		return fmt.Errorf("a rank that is to be ignored cannot be in a job of %d", p.Ranks)
	case p.Records != nil && len(p.Records) != p.Ranks:
		return fmt.Errorf("there are %d records for %d ranks", len(p.Records), p.Ranks)
	}
	if err := p.validatePhase(Phase{Elapsed: p.Elapsed, Metrics: p.Metrics}); err != nil {
		return err
	}
	for _, m := range p.Metrics {
		if !slices.ContainsFunc(m.Values, isAmount) {
			return fmt.Errorf("no rank has a value for %s", m.Name)
		}
	}
	for name, values := range map[string][]float64{"speeds": p.Speeds, "before_init_seconds": p.BeforeInit, "after_finalize_seconds": p.AfterFinalize} {
		if err := p.validateMetric(Measure{Name: name, Role: Label}.Of(values...)); values != nil && err != nil {
			return err
		}
	}
	for _, other := range p.OtherJobs {
		if err := other.Validate(); err != nil {
			return fmt.Errorf("job %d: %w", other.Job, err)
		}
	}
	for _, phase := range p.Phases {
		if err := p.validatePhase(phase); err != nil {
			return fmt.Errorf("phase %q: %w", phase.Name, err)
		}
	}
	return cmp.Or(p.validateMessages(), p.validateSteps(), p.validateExplanations(), p.validateUsage())
}

func (p *Profile) isRank(rank int) bool { return rank >= 0 && rank < p.Ranks }

func (a *Activity) fits(ranks int, length float64) bool {
	rows := slices.Concat(a.Working, a.Waiting)
	return a.RanksPerRow > 0 && a.RanksPerRow <= ranks && a.StretchSeconds > 0 && len(a.Working) <= maxActivityRows &&
		len(a.Working) == (ranks+a.RanksPerRow-1)/a.RanksPerRow && len(a.Waiting) == len(a.Working) &&
		len(rows[0]) <= maxStretches && float64(len(rows[0])-1)*a.StretchSeconds < length &&
		!slices.ContainsFunc(rows, func(row []byte) bool { return len(row) != len(rows[0]) })
}

func (p *Profile) validateSteps() error {
	s := p.Steps
	if s == nil {
		return nil
	}
	columns := [][]float64{s.Lost, s.Caused}
	if s.Waiting != nil || s.Transfer != nil || s.Files != nil || s.Unattributed != nil {
		columns = append(columns, s.Waiting, s.Transfer, s.Files, s.Unattributed)
	}
	if s.Polling != nil {
		columns = append(columns, s.Polling)
	}
	for _, values := range columns {
		if len(values) != p.Ranks || !areAmounts(values) || !isAmount(s.Length) {
			return fmt.Errorf("the steps need a length, and seconds that are finite and not negative for each of %d ranks", p.Ranks)
		}
	}
	if a := s.Activity; a != nil && !a.fits(p.Ranks, s.Length) {
		return errors.New("the activity does not fit these ranks and their steps")
	}
	for _, d := range s.Delays {
		isCulprit := d.Rank == Others || p.isRank(d.Rank) && s.Caused[d.Rank] > 0
		if !isCulprit || !isAmount(d.Start) || d.End <= d.Start || d.End > s.Length || !isAmount(d.Seconds) {
			return fmt.Errorf("the delay %+v cannot be in these steps", d)
		}
	}
	return nil
}

func (p *Profile) validatePhase(phase Phase) error {
	if !isAmount(phase.Elapsed) {
		return fmt.Errorf("the elapsed time is %v", phase.Elapsed)
	}
	for _, m := range phase.Metrics {
		if err := p.validateMetric(m); err != nil {
			return err
		}
	}
	return nil
}

func (p *Profile) validateMetric(m Metric) error {
	if len(m.Values) != p.Ranks {
		return fmt.Errorf("%s has %d values for %d ranks", m.Name, len(m.Values), p.Ranks)
	}
	if !slices.Contains([]Role{Work, Waiting, Elapsed, Size, Cost, Label}, m.Role) {
		return fmt.Errorf("%s has the unknown role %q", m.Name, m.Role)
	}
	for rank, value := range m.Values {
		if !isAmount(value) && !math.IsNaN(value) {
			return fmt.Errorf("%s of rank %d is %v; it must be finite and not negative", m.Name, rank, value)
		}
	}
	return nil
}

func (p *Profile) validateMessages() error {
	for _, c := range p.Calls {
		if !p.isRank(c.Rank) || c.Count < 0 || c.BytesSent < 0 || !isAmount(c.Seconds) || !isAmount(c.FastestSeconds) {
			return fmt.Errorf("the call %+v cannot be in a job of %d ranks", c, p.Ranks)
		}
	}
	for _, f := range p.Traffic {
		if !p.isRank(f.From) || !p.isRank(f.To) || f.Bytes < 0 || f.Messages < 0 {
			return fmt.Errorf("the traffic %+v cannot be in a job of %d ranks", f, p.Ranks)
		}
	}
	if o := p.OmittedTraffic; min(o.Pairs, o.Bytes, o.Messages) < 0 {
		return fmt.Errorf("the omitted traffic %+v is negative", o)
	}
	for _, c := range p.LastCalls {
		if !p.isRank(c.Rank) || !isAmount(c.Seconds) || slices.ContainsFunc(c.WaitsFor, func(rank int) bool { return !p.isRank(rank) }) {
			return fmt.Errorf("the last call %+v cannot be in a job of %d ranks", c, p.Ranks)
		}
	}
	for _, b := range p.MessageSizes {
		if b.MinBytes < 0 || b.MinBytes&(b.MinBytes-1) != 0 || b.Messages < 0 {
			return fmt.Errorf("the message sizes %+v need a power of two and a count", b)
		}
	}
	return nil
}

func isAmount(v float64) bool { return v >= 0 && v <= math.MaxFloat64 }
