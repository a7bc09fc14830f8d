package profile

import (
	"fmt"
	"math"
	"slices"

	"github.com/outlierprobe/outlierprobe/outlier"
)

// A starved rank waits for a core for this share of the time in which it could run, and this many times as much as the median rank.
const minStarvedShare, minStarvedRatio = 0.1, 2

// A shorter wait for a core may be the launcher's, as the job starts.
const minStarvedSeconds = 0.1

// Usage says by rank what became of its time outside MPI.
type Usage struct {
	// The seconds of the thread that calls MPI.
	Running        []float64 `json:"running_seconds"`
	WaitingForCore []float64 `json:"core_wait_seconds"`
	Blocked        []float64 `json:"blocked_seconds"`
	// MayWait is the part in which it may wait for another rank without MPI, as on a socket, a flag or in NCCL. It is nil where there is next to none.
	MayWait []float64 `json:"may_wait_seconds,omitempty"`

	// These are nil unless a rank has several threads. It holds its share of the cores that it may run on,
	// but no more than it has threads. Those that it uses are a mean over its time outside MPI.
	Threads   []float64 `json:"threads,omitempty"`
	CoresHeld []float64 `json:"cores_held,omitempty"`
	CoresUsed []float64 `json:"cores_used,omitempty"`
}

// Cores is the mean rank of a job with threads, as in [Usage].
type Cores struct {
	Threads float64 `json:"threads"`
	Held    float64 `json:"held"`
	Used    float64 `json:"used"`
}

// Starved is a rank whose core is shared or throttled.
type Starved struct {
	Rank  int     `json:"rank"`
	Share float64 `json:"share"` // of the time in which it could run, it waits for a core
	// Seconds is what a core of its own would save: its wait, spread over all ranks, and what the others lose through it.
	Seconds float64 `json:"seconds"`
}

func (u *Usage) coreWaitShare(rank int) float64 {
	return u.WaitingForCore[rank] / (u.WaitingForCore[rank] + u.Running[rank])
}

// Starved returns the ranks that wait for a core far more than the others, the worst first.
func (u *Usage) Starved() []int {
	shares := make([]float64, len(u.Running))
	for rank := range shares {
		shares[rank] = u.coreWaitShare(rank)
	}
	s, _ := summarize(shares, outlier.Rule{Threshold: minStarvedRatio}) // without any share, there is no outlier
	return slices.DeleteFunc(s.Outliers, func(rank int) bool { return shares[rank] < minStarvedShare })
}

// judgeWaitsOutsideMPI doubts even work if enough of it may be waiting.
func (a *Analysis) judgeWaitsOutsideMPI(work *Judged, serves []bool, o Options) {
	u, t := a.Profile.Usage, a.Timing
	if u == nil || u.MayWait == nil || a.Imbalanced || a.Decider != work || work.N == 1 {
		return
	}
	mean := 0.0
	for rank, seconds := range without(work.Values, serves) {
		if isAmount(seconds) {
			mean += min(seconds, u.MayWait[rank]) / float64(work.N)
		}
	}
	if mean >= minGainShare*t.Elapsed && t.isCostly(t.Gain+mean, max(0, work.Mean-mean), o) {
		t.MayWait, a.Undecided = mean, true
	}
}

// judgeCores finds starved ranks for which nobody waits, as when the job gives them less work.
func (a *Analysis) judgeCores() {
	p := a.Profile
	if p.Usage == nil || a.Cause == CauseCore || p.Steps != nil && p.Steps.SharedCores {
		return
	}
	caused := map[int]float64{}
	for _, e := range p.Explanations { // a balanced job has no culprits
		caused[e.Rank] = min(e.Causes[CauseCore], a.Timing.Gain)
	}
	for _, c := range a.Culprits {
		caused[c.Rank] = c.Causes[CauseCore]
	}
	for _, rank := range p.Usage.Starved() {
		if p.Usage.WaitingForCore[rank] >= max(imbalancedGainShare*a.Timing.Elapsed, minStarvedSeconds) {
			a.Starved = append(a.Starved, Starved{rank, p.Usage.coreWaitShare(rank), p.Usage.WaitingForCore[rank]/float64(p.Ranks) + caused[rank]})
		}
	}
}

// judgeThreads weighs each rank by its work, as a rank that hardly leaves MPI has no threads to keep busy.
func (a *Analysis) judgeThreads(work *Judged) {
	u, t := a.Profile.Usage, a.Timing
	if u == nil || u.CoresHeld == nil {
		return
	}
	var total, offered, taken float64
	var mean Cores
	for rank, seconds := range work.Values {
		if math.IsNaN(seconds) || u.CoresHeld[rank] == 0 {
			continue
		}
		total += seconds
		mean.Threads += seconds * u.Threads[rank]
		mean.Held += seconds * u.CoresHeld[rank]
		mean.Used += seconds * u.CoresUsed[rank]
		// A rank's first core is accounted for by the load balance and the causes.
		offered += seconds * max(1, u.CoresHeld[rank])
		taken += seconds * max(1, min(u.CoresUsed[rank], u.CoresHeld[rank]))
	}
	if !isAmount(offered+mean.Threads+mean.Used) || total == 0 {
		return
	}
	t.Cores, t.Threads = &Cores{mean.Threads / total, mean.Held / total, mean.Used / total}, taken/offered
	t.Parallel *= t.Threads
}

func (p *Profile) validateUsage() error {
	u := p.Usage
	if u == nil {
		return nil
	}
	columns := [][]float64{u.Running, u.WaitingForCore, u.Blocked}
	if u.MayWait != nil {
		columns = append(columns, u.MayWait)
	}
	if u.Threads != nil || u.CoresHeld != nil || u.CoresUsed != nil {
		columns = append(columns, u.Threads, u.CoresHeld, u.CoresUsed)
	}
	for _, values := range columns {
		if len(values) != p.Ranks || !areAmounts(values) {
			return fmt.Errorf("the usage needs values that are finite and not negative for each of %d ranks", p.Ranks)
		}
	}
	return nil
}
