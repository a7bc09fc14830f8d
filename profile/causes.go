package profile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// Cause says what a rank does in the time by which it holds up the others. A later release may add words.
type Cause string

// The causes.
const (
	CauseCompute Cause = "compute" // on any of its threads
	CauseIO      Cause = "io"      // reads or writes files, also through MPI or into the page cache
	CauseSleep   Cause = "sleep"
	CauseCore    Cause = "core"    // waits for one, behind a neighbour or a CPU quota
	CauseLock    Cause = "lock"    // waits for a lock or a condition, while none of its threads works
	CauseBlocked Cause = "blocked" // waits for anything else, such as a device, a socket or a child process
)

// Code is a place in a program.
type Code struct {
	// Name is a function's, or says in words what has none, as in "the Python interpreter" or "code in libblas.so.3".
	Name    string `json:"name"`
	Library string `json:"library,omitempty"` // the file's name, without its folder
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitzero"`
}

// Function is code in which a rank spends more time than the ranks that wait for it. Its line is the one with most of that time.
type Function struct {
	Code
	Seconds float64 `json:"excess_seconds"`
}

// Library is a file of code, or the program itself, with the excess of all its functions.
type Library struct {
	Name    string  `json:"name"`
	Seconds float64 `json:"excess_seconds"`
}

// WaitSite is a call of MPI in which ranks wait. Its code is empty where the caller is unknown.
type WaitSite struct {
	Call string `json:"call"`
	Code
	Seconds float64 `json:"seconds"`
}

// Explanation says why and where a rank holds up the others. Each of its parts shares Seconds,
// the largest first, and may leave out what is small or unknown.
type Explanation struct {
	Rank      int               `json:"rank"`
	Seconds   float64           `json:"seconds"`
	Causes    map[Cause]float64 `json:"causes,omitempty"`
	Functions []Function        `json:"functions,omitempty"`
	Libraries []Library         `json:"libraries,omitempty"`
	WaitSites []WaitSite        `json:"wait_sites,omitempty"`
}

// CausesBySize returns the causes, the one with most seconds first.
func CausesBySize(seconds map[Cause]float64) []Cause {
	return slices.SortedFunc(maps.Keys(seconds), func(a, b Cause) int { return cmp.Or(cmp.Compare(seconds[b], seconds[a]), cmp.Compare(a, b)) })
}

func mainCause(seconds map[Cause]float64) Cause {
	if len(seconds) == 0 {
		return ""
	}
	return CausesBySize(seconds)[0]
}

// explainCulprits gives each culprit its explanation, scaled to its share of the gain.
func (a *Analysis) explainCulprits() {
	byRank := map[int]Explanation{}
	for _, e := range a.Profile.Explanations {
		byRank[e.Rank] = e
	}
	for i := range a.Culprits {
		c := &a.Culprits[i]
		e := byRank[c.Rank]
		if e.Seconds == 0 {
			continue
		}
		scaled := func(seconds float64) float64 { return min(1, seconds/e.Seconds) * c.Seconds }
		c.Cause, c.Causes = mainCause(e.Causes), maps.Clone(e.Causes)
		for cause, seconds := range c.Causes {
			c.Causes[cause] = scaled(seconds)
		}
		for _, f := range e.Functions {
			c.Functions = append(c.Functions, Function{f.Code, scaled(f.Seconds)})
		}
		for _, l := range e.Libraries {
			c.Libraries = append(c.Libraries, Library{l.Name, scaled(l.Seconds)})
		}
		for _, site := range e.WaitSites {
			c.WaitSites = append(c.WaitSites, WaitSite{site.Call, site.Code, scaled(site.Seconds)})
		}
	}
	a.Cause = mainCause(a.Causes())
}

// judgeAvoidable finds what ending the culprits' extra time would save. The gain would only spread it, and leave each rank its part.
func (a *Analysis) judgeAvoidable(work *Judged) {
	if a.Cause == "" || a.Cause == CauseCompute || work.N < 2 {
		return
	}
	t, ranks := a.Timing, float64(work.N)
	t.Avoidable = max(t.Gain, min(max(t.Gain*ranks/(ranks-1), work.Max-work.Baseline), t.Elapsed-work.Min))
}

// Causes sums those of the culprits.
func (a *Analysis) Causes() map[Cause]float64 {
	sums := map[Cause]float64{}
	for _, c := range a.Culprits {
		for cause, seconds := range c.Causes {
			sums[cause] += seconds
		}
	}
	return sums
}

// WaitSites sums those of the culprits, the largest first.
func (a *Analysis) WaitSites() []WaitSite {
	var sites []WaitSite
	index := map[WaitSite]int{}
	for _, c := range a.Culprits {
		for _, site := range c.WaitSites {
			key := WaitSite{Call: site.Call, Code: site.Code}
			if _, known := index[key]; !known {
				index[key], sites = len(sites), append(sites, key)
			}
			sites[index[key]].Seconds += site.Seconds
		}
	}
	slices.SortStableFunc(sites, func(x, y WaitSite) int { return cmp.Compare(y.Seconds, x.Seconds) })
	return sites
}

func (p *Profile) validateExplanations() error {
	for _, e := range p.Explanations {
		seconds := slices.AppendSeq([]float64{e.Seconds}, maps.Values(e.Causes))
		for _, f := range e.Functions {
			seconds = append(seconds, f.Seconds)
		}
		for _, l := range e.Libraries {
			seconds = append(seconds, l.Seconds)
		}
		for _, site := range e.WaitSites {
			seconds = append(seconds, site.Seconds)
		}
		if !p.isRank(e.Rank) || !areAmounts(seconds) {
			return fmt.Errorf("the explanation of rank %d needs one of the %d ranks, and seconds that are finite and not negative", e.Rank, p.Ranks)
		}
	}
	return nil
}

func areAmounts(values []float64) bool { return isAmount(sum(values)) && slices.Min(values) >= 0 }

// compareExplanations says nothing of what a run with culprits did not measure, since that would pass for a cure.
func (c *Comparison) compareExplanations() {
	c.Causes = excessChanges(c.Before, c.After, func(culprit Culprit, add func(string, float64)) {
		for cause, seconds := range culprit.Causes {
			add(string(cause), seconds)
		}
	})
	c.Functions = excessChanges(c.Before, c.After, func(culprit Culprit, add func(string, float64)) {
		for _, f := range culprit.Functions {
			add(f.Name, f.Seconds)
		}
	})
}

func excessChanges(before, after *Analysis, parts func(c Culprit, add func(name string, seconds float64))) []Change {
	sums := [2]map[string]float64{{}, {}}
	for i, a := range []*Analysis{before, after} {
		for _, culprit := range a.Culprits {
			parts(culprit, func(name string, seconds float64) { sums[i][name] += seconds })
		}
		if a.Undecided || a.Imbalanced && len(sums[i]) == 0 || !a.Complete {
			return nil
		}
	}
	byName := map[string]Change{}
	for _, sum := range sums {
		for name := range sum {
			byName[name] = Change{name, sums[0][name], sums[1][name]}
		}
	}
	return slices.SortedFunc(maps.Values(byName), byMovement)
}
