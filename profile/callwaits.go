package profile

import (
	"regexp"
	"slices"
	"strings"
)

// A call that takes longer than these allow has waited for another rank.
const (
	longestLatency = 1e-3 // seconds
	slowestLink    = 20e6 // bytes a second
)

// In other calls, a rank may receive far more than any rank sends.
var movesWhatIsSent = regexp.MustCompile(`^MPI_(Allreduce|Bcast|Wait|Recv|Send|Ssend|Probe)`)

// judgeCallWaits doubts even totals if every rank waits long, as a steadily slow one would not.
func (a *Analysis) judgeCallWaits(work *Judged, serves []bool, o Options) {
	p, t := a.Profile, a.Timing
	if p.Steps != nil || p.Calls == nil || p.Elapsed == 0 || a.Imbalanced || a.Decider != work {
		return
	}
	least, waited := t.Elapsed, p.waitsInCalls()
	for rank, seconds := range without(work.Values, serves) {
		if isAmount(seconds) {
			least = min(least, waited[rank])
		}
	}
	if least >= minGainShare*t.Elapsed && t.isCostly(t.Gain+least, work.Mean, o) {
		t.Unattributed, t.MayHideMore, t.BoundByCommunication, a.Undecided = least, true, false, true
	}
}

// waitsInCalls returns by rank the seconds in functions that took longer than any transfer can explain.
func (p *Profile) waitsInCalls() []float64 {
	sent, waited := make([]float64, p.Ranks), make([]float64, p.Ranks)
	uncounted := false // as mpiP leaves persistent sends
	for _, c := range p.Calls {
		sent[c.Rank] += float64(c.BytesSent)
		uncounted = uncounted || strings.HasPrefix(c.Name, "MPI_Start") && c.BytesSent == 0
	}
	most := slices.Max(sent)
	for _, c := range p.Calls {
		beyondLatency := c.Seconds - longestLatency*float64(c.Count)
		switch {
		case beyondLatency <= 0:
		case c.Name == "MPI_Barrier",
			c.Name == "MPI_Allreduce" && c.BytesSent > 0 && beyondLatency > float64(c.BytesSent)/slowestLink,
			most > 0 && !uncounted && beyondLatency > most/slowestLink && movesWhatIsSent.MatchString(c.Name):
			waited[c.Rank] += c.Seconds
		}
	}
	return waited
}
