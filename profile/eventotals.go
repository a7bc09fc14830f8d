package profile

import (
	"math"
	"regexp"
	"slices"
)

// Transfers take no longer than on gigabit Ethernet.
const (
	latencyPerHop = 100e-6 // seconds
	slowestLink   = 100e6  // bytes a second
)

// Nor do their bytes take much longer than in the shortest of the same calls, but for a turn on a shared core.
const (
	timesTheFastest = 2
	turnOnACore     = 1e-3 // seconds
)

// Calls by the bytes that one rank may move in them. Others, such as those on files, have more to do than to move bytes.
var (
	movesOwnBytes = regexp.MustCompile(`^MPI_(Barrier|Allreduce|Reduce|Scan|Exscan)`)
	movesAllBytes = regexp.MustCompile(`^MPI_(Bcast|Allgather|Alltoall|Gather|Scatter|Neighbor)`)
	movesMessages = regexp.MustCompile(`^MPI_(Wait|Recv|Mrecv|Send|Ssend|Probe|Mprobe|Win_fence)`)
)

// judgeEvenTotals bounds what they may hide, and doubts them if every rank waits long, as a steadily slow one would not.
func (a *Analysis) judgeEvenTotals(work *Judged, serves []bool, o Options) {
	p, t := a.Profile, a.Timing
	if p.Steps != nil || p.Elapsed == 0 || a.Imbalanced || a.Decider != work || work.N == 1 {
		return
	}
	// At worst, one rank works at a time.
	if most := min(t.Elapsed, work.Mean*float64(work.N)) - work.Max; !t.Stepwise && t.Gain+most >= imbalancedGainShare*t.Elapsed {
		t.Unseen = most
	}
	if p.Calls == nil {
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

// waitsInCalls returns by rank the seconds in calls that no transfer explains.
// Bytes that were not counted, as mpiP leaves out persistent sends, explain nothing.
func (p *Profile) waitsInCalls() []float64 {
	sent, sentIn := make([]float64, p.Ranks), map[string]float64{}
	for _, c := range p.Calls {
		sent[c.Rank] += float64(c.BytesSent)
		sentIn[c.Name] += float64(c.BytesSent)
	}
	most, movable := slices.Max(sent), map[string]float64{}
	for name, bytes := range sentIn {
		switch {
		case movesOwnBytes.MatchString(name):
			movable[name] = bytes / float64(p.Ranks)
		case movesAllBytes.MatchString(name):
			movable[name] = bytes
		case movesMessages.MatchString(name), name == AllCalls:
			movable[name] = most
		}
	}
	latency, waited := latencyPerHop*math.Log2(float64(p.Ranks)), make([]float64, p.Ranks)
	for _, c := range p.Calls {
		bytes, known := movable[c.Name]
		if !known {
			continue
		}
		moving := bytes / slowestLink
		if c.FastestSeconds > 0 {
			moving = min(moving, timesTheFastest*c.FastestSeconds+turnOnACore*float64(c.Count))
		}
		waited[c.Rank] += max(0, c.Seconds-latency*float64(c.Count)-moving)
	}
	return waited
}
