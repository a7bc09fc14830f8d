package counters

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/outlierprobe/outlierprobe/internal/source/recorder/symbols"
	"github.com/outlierprobe/outlierprobe/internal/source/recorder/waits"
	"github.com/outlierprobe/outlierprobe/internal/text/display"
	"github.com/outlierprobe/outlierprobe/profile"
	"github.com/outlierprobe/outlierprobe/selectk"
)

const (
	maxExplained = 40   // ranks, by their blame
	maxByTotals  = 4    // more, by their time outside MPI
	maxListed    = 10   // functions or wait sites of a rank
	minLossShare = 0.02 // of the run; a job that loses less is not worth reading any symbols for
	minPartShare = 0.01 // of a rank's blame, for a cause, a function or a wait site
	minHintShare = 0.05 // of the run, for code that is worth telling how to name
	minLineShare = 0.05 // for a function's line, as debug information is slow to read
	// Threads whose samples outside MPI are less than this share of the time that another waits for them do no work.
	minWorkingShare = 0.05
	// Short bursts are also compared in so many equal stretches of the run.
	wideWindows = 64
)

// explainer says why and where the ranks of one job hold up the others.
type explainer struct {
	job     *waits.Job
	p       *profile.Profile
	records []*Record // by rank
	namer

	loops           map[symbols.Address]symbols.Loop
	isInWorkingLoop map[symbols.Address]bool // also in the functions that it calls
	calls           map[symbols.Address]callKind
}

// explain adds to p what the samples and the bursts say of its culprits.
func (w world) explain(p *profile.Profile, job *waits.Job, holdups []waits.Holdup) {
	e := &explainer{
		job: job, p: p, records: make([]*Record, p.Ranks), loops: map[symbols.Address]symbols.Loop{}, isInWorkingLoop: map[symbols.Address]bool{},
		calls: map[symbols.Address]callKind{}, places: map[symbols.Address]place{}, changed: map[string]bool{}, stripped: map[string]bool{},
	}
	defer e.resolver.Close()
	for _, r := range w {
		e.records[r.rank] = r
		e.splitOpenBurst(r)
	}
	p.Usage = e.usage(w)
	p.Notes = append(p.Notes, w.samplingNotes()...)
	if p.Steps == nil {
		return
	}
	byCulprit := map[int][]waits.Holdup{}
	for _, h := range holdups {
		byCulprit[int(h.Culprit)] = append(byCulprit[int(h.Culprit)], h)
	}
	for _, rank := range e.worthExplaining() {
		if a := e.account(rank, byCulprit[rank]); a.seconds > 0 {
			p.Explanations = append(p.Explanations, e.explanation(rank, a))
		}
	}
	p.Notes = append(p.Notes, e.namingNotes()...)
}

// namingNotes says why code has no name, and what to do about it.
func (e *explainer) namingNotes() (notes []string) {
	stripped := map[string]bool{}
	for _, x := range e.p.Explanations {
		for _, f := range x.Functions {
			if e.stripped[f.Library] && f.Name == unnamedCode(f.Library) && f.Seconds >= minHintShare*e.p.Elapsed {
				stripped[f.Library] = true
			}
		}
	}
	note := func(format string, files map[string]bool) {
		if len(files) > 0 {
			notes = append(notes, fmt.Sprintf(format, display.Clip(strings.Join(slices.Sorted(maps.Keys(files)), ", "), 120)))
		}
	}
	note("No function is named in %s: the file that ran is not here, or has changed since.", e.changed)
	note("To name the code in %s, install the debug symbols, or use a build that is not stripped.", stripped)
	return notes
}

// worthExplaining returns the ranks with most blame, and those that are longest outside MPI.
func (e *explainer) worthExplaining() (ranks []int) {
	caused, work, least := e.p.Steps.Caused, e.work(), minLossShare*e.p.Elapsed
	if sum(caused) >= least*float64(e.p.Ranks) {
		ranks, _ = selectk.TopK(caused, min(len(caused), maxExplained)) // that many always exist
		ranks = slices.DeleteFunc(ranks, func(rank int) bool { return caused[rank] <= minPartShare*caused[ranks[0]] })
	}
	longest, _ := selectk.TopK(work, min(len(work), maxByTotals)) // likewise
	for _, rank := range longest {
		if work[rank]-sum(work)/float64(len(work)) >= least && !slices.Contains(ranks, rank) {
			ranks = append(ranks, rank)
		}
	}
	return ranks
}

// work returns each rank's seconds outside MPI, and 0 for one that was not heard from.
func (e *explainer) work() []float64 {
	work := slices.Clone(e.p.Values(profile.Compute))
	for rank, seconds := range work {
		if math.IsNaN(seconds) {
			work[rank] = 0
		}
	}
	return work
}

func sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}

// account is a rank's blame, in seconds of all waiters together.
type account struct {
	seconds   float64
	causes    map[profile.Cause]float64
	functions map[profile.Code]float64
	libraries map[string]float64
	addresses map[profile.Code]map[symbols.Address]float64 // of each function's samples
	sites     map[callSite]float64
}

// callSite is a call of MPI, by its name and its return address.
type callSite struct {
	call string
	from symbols.Address
}

// stratum is a part of a rank's blame, and the ways in which its samples can be set against its waiters'.
type stratum struct {
	split
	fileCalls map[string]float64 // shares split.inFile
	windows   [][]window         // alternatives, each in order and without overlap
}

// account takes long and short bursts apart, as the instants meet every long one but only a few of the short.
func (e *explainer) account(rank int, holdups []waits.Holdup) *account {
	a := &account{causes: map[profile.Cause]float64{}, functions: map[profile.Code]float64{}, libraries: map[string]float64{},
		addresses: map[profile.Code]map[symbols.Address]float64{}, sites: map[callSite]float64{}}
	var long, short []burst
	var latest burst
	for _, h := range holdups {
		waiter, state := e.records[h.AnyWaiter], &e.job.Ranks[h.AnyWaiter].States[h.Instant]
		a.sites[callSite{waiter.callName(state.Call), waiter.sampled.locate(state.Site - 1)}] += float64(h.Seconds)
		if latest.state == nil || e.job.Instants[h.Instant] > latest.end {
			latest = e.wholeBurst(h)
		}
		latest.Holdup = h
		if (latest.end-latest.start)*float64(len(e.job.Instants)) >= e.job.Length {
			long = append(long, latest)
		} else {
			short = append(short, latest)
		}
	}
	// The totals know more where a rank works while the others transfer.
	if whole := e.wholeRun(rank); whole.total() > 2*e.p.Steps.Caused[rank] {
		e.add(a, rank, whole)
		clear(a.sites)
		return a
	}
	longStratum, shortStratum := e.stratum(long, false), e.stratum(short, true)
	shortStratum.windows = append(shortStratum.windows, without(e.wide(short), longStratum.windows[0]))
	e.add(a, rank, longStratum)
	e.add(a, rank, shortStratum)
	return a
}

// burst is a holdup with all that is known of the culprit's burst.
type burst struct {
	waits.Holdup
	start, end float64
	state      *waits.State // the last one in it
}

// wholeBurst looks ahead, since a state knows its burst only up to the next call of MPI, which need not end it.
func (e *explainer) wholeBurst(h waits.Holdup) burst {
	states, last := e.job.Ranks[h.Culprit].States, h
	for i := h.Instant + 1; int(i) < len(states); i++ {
		if states[i].Kind == waits.Local {
			continue
		}
		if states[i].Kind < waits.Working || states[i].Kind > waits.Local || e.job.Instants[i]-float64(states[i].Since) > e.job.Instants[h.Instant] {
			break
		}
		last.Instant = i
	}
	start, end := e.job.Burst(last)
	return burst{h, start, end, &states[last.Instant]}
}

func (e *explainer) stratum(bursts []burst, isShort bool) stratum {
	s := stratum{fileCalls: map[string]float64{}}
	var windows []window
	for _, b := range bursts {
		state, own := &e.job.Ranks[b.Culprit].States[b.Instant], e.job.Ranks[b.AnyWaiter].States[b.Instant].Work
		if b.InTurn { // all of the burst is waited for, and it differs from the waiter's only by noise
			own = 0
		}
		inFile := state.Kind == waits.OwnFile || state.Kind == waits.SharedFile
		if inFile {
			s.fileCalls[e.records[b.Culprit].callName(state.Call)] += float64(b.Seconds)
		}
		whole := splitOf(b.state)
		// No later instant tells how a short burst went on, but the instants meet its file calls in proportion.
		switch {
		case isShort && inFile:
			whole = split{inFile: whole.inFile}
		case isShort:
			whole.inFile = 0
		}
		extra := whole.beyond(e.habitual(int(b.AnyWaiter)), float64(own), e.job.SharedCores)
		s.split = s.plus(extra, float64(b.Seconds)/extra.total())
		windows = append(windows, window{b.start, b.end, int(b.AnyWaiter)})
	}
	s.windows = [][]window{merged(windows)}
	return s
}

// wide returns the stretches of the run that hold the bursts. Those of a slow rank that stays the same need no finer windows.
func (e *explainer) wide(bursts []burst) (windows []window) {
	width := e.job.Length / wideWindows
	for _, b := range bursts {
		start := math.Floor(b.start/width) * width
		windows = append(windows, window{start, start + width, int(b.AnyWaiter)})
	}
	return merged(windows)
}

// wholeRun sets a rank against the median one, or against the other of two.
func (e *explainer) wholeRun(rank int) stratum {
	work := e.work()
	upper, _ := selectk.TopK(work, len(work)/2+1) // that many always exist
	median := upper[len(upper)-1]
	if e.records[median] == nil || work[rank] <= work[median] {
		return stratum{}
	}
	extra := e.habitual(rank).beyond(e.habitual(median), work[median], e.job.SharedCores)
	return stratum{split: split{}.plus(extra, (work[rank]-work[median])/extra.total()), windows: [][]window{{{0, e.job.Length, median}}}}
}

// add shares out a stratum by the samples of the windows in which the rank stands out most clearly.
func (e *explainer) add(a *account, rank int, s stratum) {
	if !(s.total() > 0) {
		return
	}
	var best excess
	for _, windows := range s.windows {
		if x := e.excess(rank, windows); best == nil || x.namedSamples() > best.namedSamples() {
			best = x
		}
	}
	a.seconds += s.total()
	a.causes[profile.CauseCore] += s.queued
	a.causes[profile.CauseIO] += s.inFile
	inCalls := sum(slices.Collect(maps.Values(s.fileCalls)))
	for call, seconds := range s.fileCalls {
		a.functions[profile.Code{Name: call}] += s.inFile * seconds / inCalls
	}
	if inCalls == 0 { // nobody waited during the calls themselves, or the whole run is compared
		a.functions[profile.Code{Name: e.longestFileCall(rank)}] += s.inFile
	}

	blocked := best.where(func(p place) bool { return p.activity >= blockedOnFile })
	running := best.where(func(p place) bool { return p.activity < blockedOnFile })
	if s.inFile >= minLineShare*s.total() { // these samples are then those of the calls above
		blocked = blocked.where(func(p place) bool { return p.activity != blockedOnFile })
		running = running.where(func(p place) bool { return p.activity != runsFileIO })
	}
	if blocked.total() == 0 { // the looks at a blocked thread are few, and may all have missed the windows
		blocked = e.excess(rank, []window{{0, e.job.Length, noWaiter}}).where(func(p place) bool { return p.activity >= blockedOnFile })
	}
	// A thread that waits for the rank's other threads does what they do, unless they only spin in MPI.
	onThreads := blocked.where(func(p place) bool { return p.activity == blockedOnThreads })
	if running.total() < minWorkingShare*onThreads.total() {
		onThreads = nil
	}
	delegated := s.blocked * onThreads.total() / cmp.Or(blocked.total(), 1)
	a.share(s.blocked-delegated, blocked.where(func(p place) bool { return p.activity != blockedOnThreads }), profile.CauseBlocked)
	a.share(s.running+delegated, running, profile.CauseCompute)
}

// longestFileCall returns the name of the call of MPI-IO in which a rank spent most time.
func (e *explainer) longestFileCall(rank int) string {
	var longest profile.Call
	for _, call := range e.records[rank].calls {
		if strings.HasPrefix(call.Name, "MPI_File_") && call.Seconds > longest.Seconds {
			longest = call
		}
	}
	return cmp.Or(longest.Name, "MPI-IO")
}

var causeOf = [activities]profile.Cause{
	runsProgram: profile.CauseCompute, runsKernel: profile.CauseCompute, runsUnseen: profile.CauseCompute,
	runsFileIO: profile.CauseIO, blockedOnFile: profile.CauseIO,
	blockedAsleep: profile.CauseSleep, blockedOnLock: profile.CauseLock, blockedOtherwise: profile.CauseBlocked, blockedOnChild: profile.CauseBlocked,
}

// share divides seconds as the excess is divided. If that is empty, they go to the given cause.
func (a *account) share(seconds float64, x excess, otherwise profile.Cause) {
	total := x.total()
	if total == 0 {
		a.causes[otherwise] += seconds
		return
	}
	for p, count := range x {
		part := seconds * count.seconds / total
		if p.Name == "pthread_spin_lock" {
			a.causes[profile.CauseLock] += part
		} else {
			a.causes[causeOf[p.activity]] += part
		}
		if p.Name != "" {
			a.functions[p.Code] += part
		}
		if p.Library != "" {
			a.libraries[p.Library] += part
		}
		for address, samples := range count.addresses {
			if a.addresses[p.Code] == nil {
				a.addresses[p.Code] = map[symbols.Address]float64{}
			}
			a.addresses[p.Code][address] += samples
		}
	}
}

// explanation names what is worth naming. Its seconds are those of the mean rank.
func (e *explainer) explanation(rank int, a *account) profile.Explanation {
	ranks := float64(e.p.Ranks)
	x := profile.Explanation{Rank: rank, Seconds: a.seconds / ranks, Causes: map[profile.Cause]float64{}}
	for _, cause := range largest(a.causes, minPartShare*a.seconds, cmp.Compare) {
		x.Causes[cause] = a.causes[cause] / ranks
	}
	for _, code := range largest(a.functions, minPartShare*a.seconds, compareCode) {
		f := profile.Function{Code: code, Seconds: a.functions[code] / ranks}
		if a.functions[code] >= minLineShare*a.seconds {
			f.File, f.Line = e.busiestLine(a.addresses[code])
		}
		x.Functions = append(x.Functions, f)
	}
	for _, library := range largest(a.libraries, minPartShare*a.seconds, cmp.Compare) {
		x.Libraries = append(x.Libraries, profile.Library{Name: library, Seconds: a.libraries[library] / ranks})
	}
	// The same source may be at several addresses, and in several ranks' files.
	sites := map[profile.WaitSite]float64{}
	for site, seconds := range a.sites {
		if seconds >= minPartShare*a.seconds && site.call != "" {
			sites[profile.WaitSite{Call: site.call, Code: e.caller(site.from)}] += seconds
		}
	}
	for _, site := range largest(sites, 0, func(a, b profile.WaitSite) int {
		return cmp.Or(cmp.Compare(a.Call, b.Call), compareCode(a.Code, b.Code))
	}) {
		site.Seconds = sites[site] / ranks
		x.WaitSites = append(x.WaitSites, site)
	}
	return x
}

func compareCode(a, b profile.Code) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Library, b.Library), cmp.Compare(a.File, b.File), a.Line-b.Line)
}

// largest returns at most maxListed keys whose values are above least, the largest first.
func largest[K comparable](values map[K]float64, least float64, tie func(a, b K) int) []K {
	keys := slices.DeleteFunc(slices.Collect(maps.Keys(values)), func(key K) bool { return !(values[key] > least) })
	slices.SortFunc(keys, func(a, b K) int { return cmp.Or(cmp.Compare(values[b], values[a]), tie(a, b)) })
	return keys[:min(len(keys), maxListed)]
}
