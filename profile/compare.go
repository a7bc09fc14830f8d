package profile

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
)

// Changes smaller than these are taken for noise.
const (
	minTimeShare    = 0.05
	minTimeSeconds  = 0.010
	minBalanceShare = 0.10
)

// Outcome says in one word whether a change helped.
type Outcome string

// Inconclusive is for a run that is incomplete, and for runs that have no measure in common.
const (
	Improved     Outcome = "improved"
	Unchanged    Outcome = "unchanged"
	Regressed    Outcome = "regressed"
	Inconclusive Outcome = "inconclusive"
)

// Change is the time that went to one thing in each of two runs.
type Change struct {
	Name   string  `json:"name"`
	Before float64 `json:"before_seconds"`
	After  float64 `json:"after_seconds"`
}

// Comparison is what changed between two runs, which may differ in their source and in their ranks.
type Comparison struct {
	Outcome       Outcome
	Before, After *Analysis

	// The times that are compared: the elapsed ones, or else the longest work. Both are 0 where unknown.
	SecondsBefore, SecondsAfter float64
	Time                        Outcome // Inconclusive where they are unknown
	Balance                     Outcome // Inconclusive where the runs have no metric in common, or one is undecided

	OutliersGone, OutliersNew, OutliersStayed []int

	// In each list, the one that moved most is first.
	Calls             []Change // the mean rank's time in each MPI function
	Causes, Functions []Change // what the culprits cost through each, which is 0 in a balanced run
}

// Compare judges both runs by one metric, and says whether the change helped. Time
// decides where both runs have it and it moved. Otherwise balance does.
func Compare(before, after *Profile, o Options) (*Comparison, error) {
	c := &Comparison{Time: Inconclusive, Balance: Inconclusive}
	if err := c.analyze(before, after, o); err != nil {
		return nil, err
	}
	shared := c.sharedMetric()
	if o.Metric == "" && shared != "" && c.Before.Decider.Name != c.After.Decider.Name {
		o.Metric = shared
		if err := c.analyze(before, after, o); err != nil {
			return nil, err
		}
	}
	c.compareTimes()
	c.compareBalance()
	c.compareExplanations()
	c.Calls = callChanges(c.Before.Profile, c.After.Profile)
	switch {
	case !c.Before.Complete || !c.After.Complete: // a run that was killed early is not a faster run
		c.Outcome = Inconclusive
	case c.Time == Improved || c.Time == Regressed || c.Balance == Inconclusive:
		c.Outcome = c.Time
	default:
		c.Outcome = c.Balance
	}
	return c, nil
}

func (c *Comparison) analyze(before, after *Profile, o Options) (err error) {
	c.Before, err = Analyze(before, o)
	if err != nil {
		return fmt.Errorf("the run before: %w", err)
	}
	c.After, err = Analyze(after, o)
	if err != nil {
		return fmt.Errorf("the run after: %w", err)
	}
	return nil
}

// sharedMetric prefers the metric that shows a new imbalance, and then the one that showed the old.
func (c *Comparison) sharedMetric() string {
	metrics := []Metric{c.Before.Decider.Metric, c.After.Decider.Metric}
	if c.After.Imbalanced {
		slices.Reverse(metrics)
	}
	for _, m := range append(metrics, c.Before.Profile.Metrics...) {
		if m.Role != Waiting && m.Role != Label && c.Before.Profile.Values(m.Measure) != nil && c.After.Profile.Values(m.Measure) != nil {
			return m.Name
		}
	}
	return ""
}

func (c *Comparison) compareTimes() {
	switch b, a := c.Before, c.After; {
	case b.Profile.Kind == HealthCheck || a.Profile.Kind == HealthCheck: // it takes as long as it is told to
		return
	case b.Profile.Elapsed > 0 && a.Profile.Elapsed > 0:
		c.SecondsBefore, c.SecondsAfter = b.Profile.allElapsed(), a.Profile.allElapsed()
	case b.Decider.Role == Work && a.Decider.Role == Work && b.IsTimed() && a.IsTimed() && b.Decider.Max > 0:
		c.SecondsBefore, c.SecondsAfter = b.Decider.Max, a.Decider.Max
	default:
		return
	}
	noise := max(minTimeShare*c.SecondsBefore, minTimeSeconds)
	c.Time = outcome(c.SecondsAfter-c.SecondsBefore >= noise, c.SecondsBefore-c.SecondsAfter >= noise)
}

func (c *Comparison) compareBalance() {
	b, a := c.Before.Decider, c.After.Decider
	if c.Before.Undecided || c.After.Undecided {
		return
	}
	// A bare list may be any other measure of size.
	if a.Name == b.Name || (a.Measure == BareSize || b.Measure == BareSize) && a.Role != Work && b.Role != Work {
		c.Balance = outcome(isWorse(c.After, c.Before), isWorse(c.Before, c.After))
		c.OutliersGone, c.OutliersStayed = partition(b.Outliers, a.Outliers)
		c.OutliersNew, _ = partition(a.Outliers, b.Outliers)
	}
}

func outcome(worse, better bool) Outcome {
	switch {
	case worse:
		return Regressed
	case better:
		return Improved
	}
	return Unchanged
}

func isWorse(a, than *Analysis) bool {
	return a.Imbalanced && (!than.Imbalanced || a.Balance() < (1-minBalanceShare)*than.Balance())
}

// allElapsed sums the jobs of one command.
func (p *Profile) allElapsed() float64 {
	seconds := p.Elapsed
	for _, other := range p.OtherJobs {
		seconds += other.Elapsed
	}
	return seconds
}

// partition splits ranks by whether they are among others.
func partition(ranks []int, others []int) (absent, present []int) {
	others = slices.Sorted(slices.Values(others))
	for _, rank := range ranks {
		if _, found := slices.BinarySearch(others, rank); found {
			present = append(present, rank)
		} else {
			absent = append(absent, rank)
		}
	}
	return absent, present
}

func callChanges(before, after *Profile) []Change {
	if len(before.Calls) == 0 || len(after.Calls) == 0 {
		return nil
	}
	byName := map[string]Change{}
	for _, t := range before.CallTotals() {
		byName[t.Name] = Change{t.Name, t.Seconds / float64(before.Ranks), 0}
	}
	for _, t := range after.CallTotals() {
		byName[t.Name] = Change{t.Name, byName[t.Name].Before, t.Seconds / float64(after.Ranks)}
	}
	return slices.SortedFunc(maps.Values(byName), byMovement)
}

func byMovement(x, y Change) int {
	return cmp.Or(cmp.Compare(math.Abs(y.After-y.Before), math.Abs(x.After-x.Before)), cmp.Compare(x.Name, y.Name))
}
