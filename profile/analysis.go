package profile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/outlierprobe/outlierprobe/outlier"
)

// Options override how a profile is judged. The zero value is the default.
type Options struct {
	Metric string // the name of the metric that decides
	Rule   outlier.Rule
	Ignore []int // ranks to leave out
	// Groups has the ranks of each kind by its name, in place of the groups that the source found. The ranks in none are one more.
	Groups map[string][]int
}

// Status is the verdict in one word.
type Status string

// A job that is not complete, or is undecided, is never called balanced.
const (
	Imbalanced Status = "imbalanced"
	Balanced   Status = "balanced"
	Incomplete Status = "incomplete"
)

// Analysis is the judgement of a profile: all that any report says of it.
type Analysis struct {
	Profile    *Profile
	Imbalanced bool
	Complete   bool  // no rank is missing and the run ended normally
	Undecided  bool  // no imbalance was seen, but the time that could not be attributed, that of Pollers or [Timing.MayWait] may hold one
	Missing    []int // ranks without a value in the metric that decided

	Decider    *Judged   // the entry of Metrics that decided
	Metrics    []Judged  // in the profile's order
	AlsoUneven []*Judged // the other entries that count and have outliers
	Timing     *Timing   // nil when the ranks' work is unknown

	// Where work decides. Only an imbalanced job has culprits, and a pattern only if its steps are known.
	Pattern  Pattern
	Culprits []Culprit // they share the gain, the largest first
	Cause    Cause     // the largest of all theirs, or "" where that is unknown
	Timeline []Stretch // these share the gain too, in order
	Episodes []Span    // of that pattern
	InTurn   bool      // the ranks work one after another

	Groups        []Group // nil where all ranks are peers; the busiest first
	BetweenGroups bool    // the groups differ, and no rank stands out within its own
	Ignored       []int
	Starved       []Starved // the ranks that often wait for a core, unless the culprits say so
	Pollers       []int     // the ranks whose [Steps.Polling] matters to the verdict or the gain, the longest first
	Margins       []Margin
	Stall         *Stall
	// Jobs has all that one command ran, in order, if they are several. This analysis
	// is then that of the worst, but it is complete only if all of them are.
	Jobs []*Analysis

	SlowHosts   []SlowHost    // the slowest first
	Phases      []JudgedPhase // the imbalanced ones by their gain, and then the others by their length
	Whereabouts []Place       // of a job that was stopped, the odd ones out first
}

// Status returns the verdict in one word.
func (a *Analysis) Status() Status {
	switch {
	case a.Imbalanced:
		return Imbalanced
	case a.Complete && !a.Undecided:
		return Balanced
	}
	return Incomplete
}

// IsTimed says whether the work is known in seconds. Otherwise, as for a count of cells, the amounts of
// Timing, Culprits and Timeline are in the work's own unit, and only their shares of Timing.Elapsed say anything of time.
func (a *Analysis) IsTimed() bool {
	work := a.first(Work)
	return work != nil && work.Unit == Seconds
}

// Balance returns the mean load over the highest. For work whose steps are known, the highest is taken step by step.
func (a *Analysis) Balance() float64 {
	if d := a.Decider; d.Role == Work && a.Timing.Stepwise {
		return outlier.RatioOf(d.Mean, d.Mean+a.Timing.Gain)
	}
	return a.Decider.Balance
}

// Analyze judges p, which it does not change.
func Analyze(p *Profile, o Options) (*Analysis, error) {
	if err := p.Validate(); err != nil {
		return nil, err
	}
	jobs := append([]*Profile{p}, p.OtherJobs...)
	if err := o.checkRanks(slices.MaxFunc(jobs, func(a, b *Profile) int { return a.Ranks - b.Ranks }).Ranks); err != nil {
		return nil, err
	}
	var all []*Analysis
	for _, job := range jobs {
		a, err := judgeJob(job, o)
		if err != nil {
			return nil, err
		}
		all = append(all, a)
	}
	if len(all) == 1 {
		return all[0], nil
	}
	return worstOf(all), nil
}

// worstOf goes by the status, and then by the core time that is lost or, if none is, used.
func worstOf(jobs []*Analysis) *Analysis {
	severity := map[Status]int{Balanced: 0, Incomplete: 1, Imbalanced: 2}
	weight := func(a *Analysis) float64 {
		if a.Imbalanced && a.Timing != nil {
			return a.Timing.Gain * float64(a.Profile.Ranks)
		}
		return a.Profile.Elapsed * float64(a.Profile.Ranks)
	}
	slices.SortStableFunc(jobs, func(a, b *Analysis) int { return a.Profile.Job - b.Profile.Job })
	worst := slices.MaxFunc(jobs, func(a, b *Analysis) int {
		return cmp.Or(severity[a.Status()]-severity[b.Status()], cmp.Compare(weight(a), weight(b)))
	})
	whole, p := *worst, *worst.Profile
	whole.Profile, whole.Jobs, p.OtherJobs = &p, jobs, nil
	for _, job := range jobs {
		whole.Complete = whole.Complete && job.Complete
		if job != worst {
			other := *job.Profile
			other.OtherJobs = nil
			p.OtherJobs = append(p.OtherJobs, &other)
		}
	}
	return &whole
}

func judgeJob(p *Profile, o Options) (*Analysis, error) {
	a := &Analysis{Profile: p}
	o.Ignore = slices.Concat(o.Ignore, p.Ignored)
	ignored := o.ignored(p.Ranks)
	if i := slices.IndexFunc(p.Metrics, func(m Metric) bool { return m.Role == Work }); i >= 0 {
		a.Groups = p.groups(without(p.Metrics[i].Values, ignored), o)
	}
	serves := servers(a.Groups, p.Ranks)
	if err := a.judgeMetrics(o, ignored, serves); err != nil {
		return nil, err
	}
	if work := a.first(Work); work != nil && p.Kind != HealthCheck {
		a.judgeSteps(work, serves, o)
		a.judgeEvenTotals(work, serves, o)
		a.judgePolling(work, serves, o)
		a.judgeWaitsOutsideMPI(work, serves, o)
		a.explainCulprits()
		a.judgeAvoidable(work)
		a.judgeCores()
		a.judgeThreads(work)
	}
	a.SlowHosts, a.Phases, a.Margins = a.slowHosts(), a.judgePhases(ignored, serves), p.margins()
	a.Whereabouts, a.Stall = whereabouts(p.LastCalls), p.stall()
	return a, nil
}

// judgeMetrics leaves out the ranks that are ignored, and compares none with those that only serve. Either may be nil.
func (a *Analysis) judgeMetrics(o Options, ignored, serves []bool) error {
	p := a.Profile
	for _, m := range p.Metrics {
		values := without(m.Values, ignored)
		judged, timing, err := p.judge(m.Of(without(values, serves)...), o.Rule)
		if err != nil && ignored != nil && !slices.ContainsFunc(values, isAmount) {
			err = errors.New("every rank that has a value is left out")
		}
		if err != nil {
			return fmt.Errorf("%s: %w", m.Name, err)
		}
		judged.Values = values
		a.Metrics, a.Timing = append(a.Metrics, judged), cmp.Or(a.Timing, timing)
	}
	var err error
	a.Decider, err = a.decider(o.Metric)
	if err != nil {
		return err
	}
	for rank, value := range a.Decider.Values {
		if ignored != nil && ignored[rank] {
			a.Ignored = append(a.Ignored, rank)
		} else if math.IsNaN(value) {
			a.Missing = append(a.Missing, rank)
		}
	}
	a.Imbalanced, a.Complete = a.Decider.Imbalanced, len(a.Missing) == 0 && p.Interrupted == ""
	if a.Timing != nil {
		a.Timing.BoundByCommunication = a.Timing.BoundByCommunication && a.Complete
	}
	for i := range a.Metrics {
		m := &a.Metrics[i]
		// Bytes follow a rank's neighbours, so beside known work they may well be uneven.
		m.Counts = m == a.Decider || m.Role == Work || m.Role == Cost || m.Role == Size && a.Timing == nil
		if m != a.Decider && m.Counts && len(m.Outliers) > 0 {
			a.AlsoUneven = append(a.AlsoUneven, m)
		}
	}
	return nil
}

func (a *Analysis) decider(wanted string) (*Judged, error) {
	if wanted != "" {
		return a.named(wanted)
	}
	work, cost, size := a.first(Work), a.mostUneven(Cost), a.mostUneven(Size, Elapsed, Cost)
	switch {
	case work != nil && !work.Imbalanced && cost != nil && cost.Imbalanced:
		return cost, nil
	case work != nil:
		return work, nil
	case size != nil:
		return size, nil
	}
	return nil, errors.New("nothing to judge: time in MPI shows who waits, not who is slow; add compute_seconds or a size")
}

func (a *Analysis) named(name string) (*Judged, error) {
	names := make([]string, len(a.Metrics))
	for i := range a.Metrics {
		if strings.EqualFold(a.Metrics[i].Name, name) {
			return &a.Metrics[i], nil
		}
		names[i] = a.Metrics[i].Name
	}
	return nil, fmt.Errorf("no metric is named %q; there are %q", name, names)
}

func (a *Analysis) first(role Role) *Judged {
	if i := slices.IndexFunc(a.Metrics, func(m Judged) bool { return m.Role == role }); i >= 0 {
		return &a.Metrics[i]
	}
	return nil
}

func (a *Analysis) mostUneven(roles ...Role) *Judged {
	var found *Judged
	for i := range a.Metrics {
		if m := &a.Metrics[i]; slices.Contains(roles, m.Role) && (found == nil || m.Ratio > found.Ratio) {
			found = m
		}
	}
	return found
}
