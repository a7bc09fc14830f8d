package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/outlierprobe/outlierprobe/internal/report/page"
	"github.com/outlierprobe/outlierprobe/internal/text/display"
	"github.com/outlierprobe/outlierprobe/profile"
)

const (
	maxCodeName    = 48  // characters of a function's name in a line of text
	maxPageName    = 160 // and on the page
	whereWidth     = 72
	minShownShare  = 0.05 // of a culprit's cost, for a function or a wait site in the text
	minCauseShare  = 0.15
	leadingShare   = 0.25 // a function or a library with this share stands out
	idleCoresShare = 0.75 // a job that uses less of its cores is told so
)

// wording has a cause's word in a table, what a rank then spends its time on, and what to do about it.
type wording struct{ word, doing, advice string }

var wordings = map[profile.Cause]wording{
	profile.CauseCompute: {"computing", "", "If its work is the same as the others', \"outlierprobe probe\" finds a slow core."},
	profile.CauseIO:      {"file I/O", "on file I/O", "Read or write less often, from all ranks at once, or while the work goes on."},
	profile.CauseSleep:   {"sleeping", "asleep", "Shorten the sleep, or wait for the event itself."},
	profile.CauseCore:    {"waiting for a core", "waiting for a core", "Its core is shared or throttled: look for other processes there, and check the binding and any CPU quota."},
	profile.CauseLock:    {"waiting for a lock", "waiting for a lock", "None of its threads works meanwhile: find what holds the lock or should signal the condition."},
	profile.CauseBlocked: {"blocked", "blocked in the kernel", "It waits for something outside the job, such as a device, a socket or another process."},
}

func wordingOf(cause profile.Cause) wording {
	word := display.Clip(string(cause), maxName)
	return cmp.Or(wordings[cause], wording{word, "on " + word, ""})
}

// CauseWord writes a cause for a table.
func CauseWord(cause profile.Cause) string { return wordingOf(cause).word }

// culpritTable is empty where only totals are known, as the table of ranks then says it all.
func (s *subject) culpritTable(limit int) display.Table {
	if s.Pattern == "" && s.Cause == "" {
		return display.Table{}
	}
	shown := s.Culprits[:min(limit, len(s.Culprits))]
	columns := []column[profile.Culprit]{
		{"holds up the job", false, func(c profile.Culprit) string { return s.rankName(c.Rank) }},
		{"costs", true, func(c profile.Culprit) string { return s.partOfRun(c.Seconds) }},
	}
	for _, optional := range []column[profile.Culprit]{{"why", false, why}, {"where", false, where}} {
		if slices.ContainsFunc(shown, func(c profile.Culprit) bool { return optional.cell(c) != "" }) {
			columns = append(columns, optional)
		}
	}
	return withRest(tabulate(columns, shown), len(s.Culprits))
}

func why(c profile.Culprit) string {
	var parts []string
	for _, cause := range profile.CausesBySize(c.Causes) {
		if share := c.Causes[cause] / c.Seconds; share >= minCauseShare {
			parts = append(parts, CauseWord(cause)+" "+percent(share))
		}
	}
	if len(parts) <= 1 {
		return CauseWord(c.Cause)
	}
	return strings.Join(parts, ", ")
}

// place is a part of a culprit's cost, in words.
type place struct {
	text    string
	seconds float64
}

// placesOf returns the functions. Where none stands out, as among FFTW's many, it returns the libraries with their first.
func placesOf(c profile.Culprit) (places []place) {
	isSpread := len(c.Functions) == 0 || c.Functions[0].Seconds < leadingShare*c.Seconds
	if !isSpread || len(c.Libraries) == 0 || c.Libraries[0].Seconds < leadingShare*c.Seconds {
		for _, f := range c.Functions {
			places = append(places, place{shortCode(f.Code), f.Seconds})
		}
		return places
	}
	for _, l := range c.Libraries {
		name, _, _ := strings.Cut(l.Name, ".so")
		text := display.Clip(name, maxName)
		if i := slices.IndexFunc(c.Functions, func(f profile.Function) bool { return f.Library == l.Name && !strings.Contains(f.Name, name) }); i >= 0 {
			text += " (" + ShortName(c.Functions[i].Name) + ", …)"
		}
		places = append(places, place{text, l.Seconds})
	}
	return places
}

// where lists the first place, and as many more as fit.
func where(c profile.Culprit) (text string) {
	for i, p := range placesOf(c) {
		next := p.text + " " + percent(p.seconds/c.Seconds)
		switch {
		case p.seconds < minShownShare*c.Seconds || i > 0 && display.Width(text+next) > whereWidth:
			return text
		case i > 0:
			text += ", "
		}
		text += next
	}
	return text
}

// isHeldUpIdly says whether the culprits lose their time on something else than work.
func (s *subject) isHeldUpIdly() bool { return s.Cause != "" && s.Cause != profile.CauseCompute }

// isHeldUpByStarved says that the first culprit mostly lacks a core, whatever the culprits do all together.
func (s *subject) isHeldUpByStarved() bool {
	return len(s.Culprits) > 0 && s.Culprits[0].Cause == profile.CauseCore &&
		slices.ContainsFunc(s.Starved, func(r profile.Starved) bool { return r.Rank == s.Culprits[0].Rank })
}

// whoIsIdle takes the place of the sentences that speak of computing.
func (s *subject) whoIsIdle() string {
	doing := wordingOf(s.Cause).doing
	switch {
	case s.Pattern == profile.Episode:
		return s.episodes() + " That time is spent " + doing + "."
	case s.Pattern == profile.Moving && s.InTurn:
		return "the ranks wait for each other: they run one after another, and spend their turns " + doing + "."
	case s.Pattern == profile.Moving:
		return "the slow rank changes as the run goes on, and spends its extra time " + doing + "."
	case s.BetweenGroups:
		return s.busiestGroup() + " The extra time is spent " + doing + "."
	}
	worst := slices.MaxFunc(s.Culprits, func(a, b profile.Culprit) int { return cmp.Compare(a.Causes[s.Cause], b.Causes[s.Cause]) })
	return fmt.Sprintf("%s holds up the job, and spends its extra time %s.", s.rankName(worst.Rank), doing)
}

func (s *subject) advice() []string {
	advice := wordingOf(s.Cause).advice
	switch {
	case s.Cause != profile.CauseCompute:
	case s.InTurn || s.BetweenGroups || s.Profile.Steps != nil && s.Profile.Steps.SharedCores:
		advice = "" // the sentence before it says more
	case s.isHeldUpByStarved():
		advice = "" // its core comes first, as the caveats say
	case s.Pattern == profile.Moving:
		advice = "Rebalance as the load moves: no fixed split of the work would help."
	case s.Pattern == profile.Episode:
		advice = "Spread the work of that part of the run over all ranks."
	default:
		advice = s.whatToMove() + " " + advice
	}
	if advice == "" {
		return nil
	}
	return []string{advice}
}

// whatToMove gives the share of the first culprit's work that lies above the mean, if its totals show the imbalance.
func (s *subject) whatToMove() string {
	rank := s.Culprits[0].Rank
	share := 1 - s.Decider.Mean/s.Decider.Values[rank]
	if !(share >= minShownShare) {
		return fmt.Sprintf("Move work off rank %d.", rank)
	}
	return fmt.Sprintf("Move %s of rank %d's work to the others.", percent(share), rank)
}

// waitLine names the calls in which the others wait most, or is nil.
func (s *subject) waitLine() []string {
	const most = 2
	var parts []string
	total, sites := 0.0, s.WaitSites()
	for _, c := range s.Culprits {
		if c.WaitSites != nil {
			total += c.Seconds
		}
	}
	for _, site := range sites[:min(most, len(sites))] {
		text := display.Clip(site.Call, maxName)
		if site.Name != "" {
			text += " from " + shortCode(site.Code)
		}
		if site.Seconds >= minShownShare*total && total > 0 {
			parts = append(parts, text+" "+percent(site.Seconds/total))
		}
	}
	if parts == nil {
		return nil
	}
	return []string{"the others wait in " + strings.Join(parts, ", ")}
}

// coresLine is nil for a job without threads.
func (s *subject) coresLine() []string {
	if s.Timing == nil || s.Timing.Cores == nil {
		return nil
	}
	c := s.Timing.Cores
	if c.Held <= 1 && c.Used < idleCoresShare*c.Held { // the causes say why its one core is idle
		return nil
	}
	line := fmt.Sprintf("A rank has %.0f threads, and uses %.1f of the %s cores that it holds.", c.Threads, c.Used, display.Number(math.Round(10*c.Held)/10))
	if s.Timing.Threads < idleCoresShare {
		line += " Its threads are often idle: try more ranks with fewer threads."
	}
	return []string{strings.Replace(line, "the 1 cores", "the 1 core", 1)}
}

func lineOrLibrary(c profile.Code) string {
	return cmp.Or(sourceLine(c), display.Clip(c.Library, maxCodeName))
}

// causeSections has what the page says beyond the table of culprits.
func (s *subject) causeSections() []page.Section {
	type row struct {
		profile.Function
		culprit profile.Culprit
	}
	var rows []row
	for _, c := range s.Culprits {
		for _, f := range c.Functions {
			rows = append(rows, row{f, c})
		}
	}
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(b.Seconds, a.Seconds) })
	functions := tabulate([]column[row]{
		{"rank", true, func(r row) string { return strconv.Itoa(r.culprit.Rank) }},
		{"costs", true, func(r row) string { return display.Seconds(r.Seconds) }},
		{"of its cost", true, func(r row) string { return percent(r.Seconds / r.culprit.Seconds) }},
		{"function", false, func(r row) string { return display.Clip(r.Name, maxPageName) }},
		{"in", false, func(r row) string { return lineOrLibrary(r.Code) }},
	}, rows[:min(len(rows), maxPageCalls)])
	sites := s.WaitSites()
	waits := tabulate([]column[profile.WaitSite]{
		{"call", false, func(w profile.WaitSite) string { return display.Clip(w.Call, 2*maxName) }},
		{"lost", true, func(w profile.WaitSite) string { return display.Seconds(w.Seconds) }},
		{"called from", false, func(w profile.WaitSite) string { return display.Clip(w.Name, maxPageName) }},
		{"in", false, func(w profile.WaitSite) string { return lineOrLibrary(w.Code) }},
	}, sites[:min(len(sites), maxPageCalls)])
	return []page.Section{
		{Title: "Where the extra time goes", Table: withRest(functions, len(rows))},
		{Title: "Where the others wait", Table: withRest(waits, len(sites))},
	}
}

// usageTable has the ranks that are longest outside MPI.
func (s *subject) usageTable() display.Table {
	u, work := s.Profile.Usage, s.Profile.Values(profile.Compute)
	if u == nil || work == nil {
		return display.Table{}
	}
	seconds := func(header string, values []float64) column[int] {
		return column[int]{header, true, func(rank int) string { return display.Seconds(values[rank]) }}
	}
	count := func(header string, values []float64) column[int] {
		return column[int]{header, true, func(rank int) string { return fmt.Sprintf("%.1f", values[rank]) }}
	}
	columns := []column[int]{{"rank", true, strconv.Itoa}, seconds("running", u.Running), seconds("waiting for a core", u.WaitingForCore), seconds("blocked", u.Blocked)}
	if u.CoresHeld != nil {
		columns = append(columns, count("cores used", u.CoresUsed), count("cores held", u.CoresHeld))
	}
	return withRest(tabulate(columns, extremes(work, maxPageCalls, 1)), len(work))
}
