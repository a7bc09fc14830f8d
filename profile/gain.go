package profile

import (
	"cmp"
	"math"
	"slices"

	"github.com/outlierprobe/outlierprobe/outlier"
	"github.com/outlierprobe/outlierprobe/selectk"
)

const (
	// A job is imbalanced, whatever its totals, if even work in every step would save this share of the run.
	imbalancedGainShare = 0.10
	// An imbalance is steady if even totals would bring this share of the gain.
	steadyShare = 0.6
	// So is one of which a single rank causes this share, as a master can without the most work.
	soleCulpritShare = 0.85
	// Where they would bring this share, a rank that works alone has more to do, and the ranks do not merely take turns.
	totalsExplainShare = 0.85
	// Episodes are at most so many stretches of the run, which together take at most this share of it.
	maxEpisodes, maxEpisodeShare = 8, 0.8
	// More episodes than this, which even totals would end, are the long steps of a steady imbalance.
	maxSteadyEpisodes = 4
	// Episodes of different ranks that hold more than this share of all work are the job itself, with only calls between them.
	// So are any that hold as much of each rank's own, and maxEpisodeShare of all.
	maxEpisodeWorkShare = 0.5
	// Where transfers take this share of the work, their jitter passes for waiting, and the gain is only a bound.
	longTransferShare = 0.5
	// So it is where work comes in smaller pieces than this: the messages that spreading it takes would eat up much of the gain.
	minSecondsPerCall = 20e-6
	// The last and least ranks that hold this share of the blame are noise.
	noiseShare = 0.05
	// On shared cores, so is a rank with less than this share of the first one's.
	schedulingShare = 0.2
	maxCulprits     = 1000
)

// Pattern says how an imbalance behaves over time.
type Pattern string

// The patterns.
const (
	Steady  Pattern = "steady"  // the same ranks are slow throughout
	Moving  Pattern = "moving"  // the slow rank changes
	Episode Pattern = "episode" // it is confined to a part of the run, such as a set-up or a checkpoint
)

// Culprit is a rank that holds up the job.
type Culprit struct {
	Rank    int     `json:"rank"`
	Seconds float64 `json:"seconds"` // its share of the gain

	// These share its seconds as in [Explanation], and are empty where that is unknown.
	Cause     Cause             `json:"cause,omitempty"` // the largest of Causes
	Causes    map[Cause]float64 `json:"causes,omitempty"`
	Functions []Function        `json:"functions,omitempty"`
	Libraries []Library         `json:"libraries,omitempty"`
	WaitSites []WaitSite        `json:"wait_sites,omitempty"`
}

// Stretch is a part of the run in which time is lost.
type Stretch struct {
	Start float64 `json:"start"`
	End   float64 `json:"end"`
	Lost  float64 `json:"lost_seconds"` // its share of the gain
	Rank  int     `json:"rank"`         // the one that holds up the job most in it
	// Delays shares Lost among that rank, the next few and Others, the largest first.
	Delays []Delay `json:"-"`
}

// Span is a time within the run.
type Span struct {
	Start float64 `json:"start"`
	End   float64 `json:"end"`
}

// Totals of ranks that compute on shared cores overstate the gain by about this factor, as the work can be spread only over the cores.
const contentionMargin = 1.5

// judgeSteps raises the gain from what even totals would save to what even work in every
// step would, and finds the culprits.
func (a *Analysis) judgeSteps(work *Judged, serves []bool, o Options) {
	// The work could be spread over these.
	peers := func(rank int) bool { return !math.IsNaN(work.Values[rank]) && (serves == nil || !serves[rank]) }
	p, t := a.Profile, a.Timing
	ofTotals, steps := t.Gain, p.Steps
	if steps == nil {
		steps = p.stepsOfPhases(work.Metric)
	}
	var caused []float64
	inTurn := false
	if steps != nil {
		caused = steps.among(peers)
		for _, rank := range a.Ignored {
			caused[rank] = 0
		}
		if p.Elapsed == 0 {
			t.Elapsed = max(t.Elapsed, steps.Length)
		}
		ofSteps := min(sum(caused)/float64(work.N), t.Elapsed-work.Mean)
		t.Gain, t.Stepwise = max(ofTotals, ofSteps), true
		inTurn = steps.InTurn && ofTotals < totalsExplainShare*t.Gain
		t.AtMost = steps != p.Steps || steps.SharedCores || inTurn
		t.BoundByCommunication = t.BoundByCommunication && !steps.SharedCores && work.Mean+t.Gain < minBusyShare*t.Elapsed
		a.splitMPI(steps, work, peers)
		if ofSteps < ofTotals/2 { // the totals know more, as when a rank works while the others transfer
			caused, t.AtMost = nil, true
		}
	}
	// Where ranks share cores, one may get more work only because it got more of a core. Then nobody waits for it.
	if p.Steps != nil && p.Steps.SharedCores && p.Steps.Waiting != nil {
		t.Gain = min(t.Gain, t.Waiting+t.Unattributed)
		margin := 1.0
		if u := p.Usage; u != nil && sum(u.Running) > sum(u.Blocked) {
			margin = contentionMargin
		}
		if min(t.Gain, ofTotals) < margin*minGainShare*t.Elapsed {
			work.Imbalanced, work.Outliers = false, nil
			a.Imbalanced = a.Decider.Imbalanced
		}
	}
	if a.Decider != work {
		return
	}
	a.Imbalanced = a.Imbalanced || t.isCostly(t.Gain, work.Mean, o) && (p.Elapsed > 0 || steps != nil)
	a.Undecided = !a.Imbalanced && t.MayHideMore && !steps.EvenBursts && work.N > 1 && t.isCostly(t.Gain+t.Unattributed, work.Mean, o)
	if caused != nil {
		a.Timeline = steps.timeline(caused, t.Gain)
	}
	if !a.Imbalanced {
		return
	}
	steady := ofTotals >= steadyShare*t.Gain
	if steady || work.Imbalanced {
		a.outliersByGroup(work)
	}
	if caused == nil {
		a.Culprits = culpritsOfTotals(work, peers, t.Gain)
		return
	}
	a.Culprits, a.Episodes, a.InTurn = culpritsOf(steps.beyondScheduling(caused), t.Gain), episodes(a.Timeline, steps.Length), inTurn
	sameRanks := steady || a.Culprits[0].Seconds >= soleCulpritShare*t.Gain
	ofAllWork, ofEachRanks := steps.Activity.shareOfWorkIn(a.Episodes)
	areTheJob := ofAllWork > maxEpisodeWorkShare && !sameRanks || ofAllWork > maxEpisodeShare && ofEachRanks > maxEpisodeWorkShare
	if areTheJob || steady && len(a.Episodes) > maxSteadyEpisodes {
		a.Episodes = nil
	}
	switch {
	case a.Episodes != nil:
		a.Pattern = Episode
	case sameRanks:
		a.Pattern = Steady
	default:
		a.Pattern = Moving
	}
}

// isCostly says whether a job that could gain so much is imbalanced, whatever its totals.
func (t *Timing) isCostly(gain, meanWork float64, o Options) bool {
	return gain >= max(imbalancedGainShare*t.Elapsed, minGainSeconds) && 1+gain/meanWork > o.Rule.Threshold
}

func (a *Analysis) splitMPI(steps *Steps, work *Judged, peers func(rank int) bool) {
	t := a.Timing
	if steps.Transfer == nil {
		return
	}
	calls := 0.0
	for _, c := range a.Profile.Calls {
		calls += float64(c.Count)
	}
	for rank, seconds := range steps.Transfer {
		if peers(rank) {
			t.Transfer += seconds / float64(work.N)
			t.Waiting += steps.Waiting[rank] / float64(work.N)
			t.Files += steps.Files[rank] / float64(work.N)
			t.Unattributed += steps.Unattributed[rank] / float64(work.N)
		}
	}
	t.AtMost = t.AtMost || t.Transfer >= longTransferShare*work.Mean || work.Mean*float64(work.N) < minSecondsPerCall*calls
	// On shared cores, a rank in MPI may only be waiting for its turn.
	// Elsewhere, waiting that even work would not end comes from other ranks' transfers.
	throughTransfers := t.Transfer + max(0, t.Waiting-t.Gain)
	t.BoundByCommunication = a.Complete && !steps.SharedCores && t.Transfer > work.Mean && throughTransfers > (1-minBusyShare)*t.Elapsed
	costly := imbalancedGainShare * t.Elapsed
	t.MayHideMore = t.Gain+t.Unattributed >= costly && (t.Gain < costly || t.Unattributed >= minGainShare*t.Elapsed)
}

func sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}

// among returns by rank what it made the peers lose. What other ranks lost is taken from the peers' blame in proportion.
func (s *Steps) among(peers func(rank int) bool) []float64 {
	var byPeers, lostByRest float64
	for rank := range s.Caused {
		if peers(rank) {
			byPeers += s.Caused[rank]
		} else {
			lostByRest += s.Lost[rank]
		}
	}
	caused := slices.Clone(s.Caused)
	for rank := range caused {
		if peers(rank) && byPeers > 0 {
			caused[rank] *= max(0, 1-lostByRest/byPeers)
		}
	}
	return caused
}

// timeline shares the gain among the stretches, with each rank's blame scaled to caused.
func (s *Steps) timeline(caused []float64, gain float64) []Stretch {
	var stretches []Stretch
	var total, most float64
	overall := sum(caused) / sum(s.Caused)
	for _, d := range s.Delays {
		if d.Rank == Others {
			d.Seconds *= overall
		} else {
			d.Seconds *= caused[d.Rank] / s.Caused[d.Rank]
		}
		if !(d.Seconds > 0) {
			continue
		}
		if len(stretches) == 0 || stretches[len(stretches)-1].Start != d.Start {
			stretches, most = append(stretches, Stretch{Start: d.Start, End: d.End, Rank: d.Rank}), 0
		}
		last := &stretches[len(stretches)-1]
		last.Lost, last.Delays, total = last.Lost+d.Seconds, append(last.Delays, d), total+d.Seconds
		if d.Rank != Others && d.Seconds > most {
			last.Rank, most = d.Rank, d.Seconds
		}
	}
	for i, stretch := range stretches {
		stretches[i].Lost *= gain / total
		for j := range stretch.Delays {
			stretch.Delays[j].Seconds *= gain / total
		}
		slices.SortStableFunc(stretch.Delays, func(a, b Delay) int { return cmp.Compare(b.Seconds, a.Seconds) })
	}
	return stretches
}

// episodes returns the parts of the run that hold nearly all of the loss, or nil if it is spread over the run.
func episodes(timeline []Stretch, length float64) []Span {
	const nearlyAll = 0.85
	byRate := slices.SortedStableFunc(slices.Values(timeline), func(a, b Stretch) int {
		return cmp.Compare(b.Lost/(b.End-b.Start), a.Lost/(a.End-a.Start))
	})
	var total, held, taken float64
	for _, s := range timeline {
		total += s.Lost
	}
	var lowestRate float64
	for _, s := range byRate {
		if held < nearlyAll*total {
			held, lowestRate = held+s.Lost, s.Lost/(s.End-s.Start)
		}
	}
	var spans []Span
	// One interruption of a rank can fill a stretch, and is no episode.
	spare := (1 - nearlyAll) * total
	for _, s := range joinedFrom(lowestRate/3, timeline) {
		if s.Lost < min(spare, noiseShare*total) {
			spare -= s.Lost
			continue
		}
		spans, taken = append(spans, Span{s.Start, s.End}), taken+s.End-s.Start
	}
	if len(spans) > maxEpisodes || taken > maxEpisodeShare*length {
		return nil
	}
	return spans
}

// joinedFrom returns the stretches that lose at that rate or more, with neighbours as one.
func joinedFrom(rate float64, timeline []Stretch) (joined []Stretch) {
	for _, s := range timeline {
		switch n := len(joined); {
		case s.Lost/(s.End-s.Start) < rate:
		case n > 0 && joined[n-1].End >= s.Start:
			joined[n-1].End, joined[n-1].Lost = s.End, joined[n-1].Lost+s.Lost
		default:
			joined = append(joined, s)
		}
	}
	return joined
}

// beyondScheduling leaves out the small blame that every rank gets where all take turns on the cores.
func (s *Steps) beyondScheduling(blame []float64) []float64 {
	if !s.SharedCores {
		return blame
	}
	least, blame := schedulingShare*slices.Max(blame), slices.Clone(blame)
	for rank := range blame {
		if blame[rank] < least {
			blame[rank] = 0
		}
	}
	return blame
}

// culpritsOfTotals blames the outliers by their excess, or else all ranks above the mean.
func culpritsOfTotals(work *Judged, peers func(rank int) bool, gain float64) []Culprit {
	excess := make([]float64, len(work.Values))
	for _, rank := range work.Outliers {
		excess[rank] = max(0, work.Values[rank]-work.Mean)
	}
	if sum(excess) == 0 {
		for rank, seconds := range work.Values {
			if peers(rank) {
				excess[rank] = max(0, seconds-work.Mean)
			}
		}
	}
	return culpritsOf(excess, gain)
}

// culpritsOf shares the gain in proportion to the ranks' blame.
func culpritsOf(blame []float64, gain float64) []Culprit {
	ranks, _ := selectk.TopK(blame, min(len(blame), maxCulprits)) // that many always exist
	total, named := sum(blame), 0.0
	var culprits []Culprit
	for _, rank := range ranks {
		if blame[rank] == 0 || named >= (1-noiseShare)*total && blame[rank] < blame[ranks[0]]/2 {
			total = named
			break
		}
		culprits, named = append(culprits, Culprit{Rank: rank, Seconds: blame[rank]}), named+blame[rank]
	}
	for i := range culprits {
		culprits[i].Seconds *= gain / total
	}
	return culprits
}

// Margin is one rank's time before MPI_Init or after MPI_Finalize, where that far exceeds the other ranks'.
type Margin struct {
	Rank    int     `json:"rank"`
	After   bool    `json:"after_finalize"`
	Seconds float64 `json:"excess_seconds"` // beyond the median rank's
}

// Launchers start ranks tens of milliseconds apart.
const minMarginSeconds = 0.25

func (p *Profile) margins() []Margin {
	var margins []Margin
	for after, seconds := range [][]float64{p.BeforeInit, p.AfterFinalize} {
		s, err := summarize(seconds, outlier.Rule{})
		if excess := s.Max - s.Baseline; err == nil && excess >= max(minMarginSeconds, minGainShare*p.Elapsed) {
			margins = append(margins, Margin{slices.Index(seconds, s.Max), after == 1, excess})
		}
	}
	return margins
}
