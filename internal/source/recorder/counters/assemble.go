package counters

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/outlierprobe/outlierprobe/internal/source/cores"
	"github.com/outlierprobe/outlierprobe/internal/text/display"
	"github.com/outlierprobe/outlierprobe/profile"
)

// ErrNoCalls is the error of a job of which no rank has counted anything.
var ErrNoCalls = errors.New("no MPI call was seen")

// ForeignError is the error of a job that uses an MPI library whose ABI the recorder does not know.
type ForeignError struct{ Library string }

func (e *ForeignError) Error() string {
	return fmt.Sprintf("the program uses %s, whose ABI is not Open MPI's, MPICH's or the standard's, so nothing was recorded", e.Library)
}

// Assemble makes the profile of a command from the records of its processes, which it uses up. If it ran several jobs, that is the largest.
// Of two records of one process, the later in the list counts.
func Assemble(records []*Record, running bool) (*profile.Profile, error) {
	worlds := splitWorlds(records)
	if len(worlds) == 0 {
		if len(records) > 0 {
			return nil, &ForeignError{Library: records[0].command}
		}
		return nil, ErrNoCalls
	}
	slices.SortStableFunc(worlds, func(a, b world) int { return a[0].started.Compare(b[0].started) })
	jobs := make([]*profile.Profile, len(worlds))
	for i, w := range worlds {
		jobs[i] = w.profile(running)
	}
	p := slices.MaxFunc(jobs, func(a, b *profile.Profile) int {
		return cmp.Compare(a.Elapsed*float64(a.Ranks), b.Elapsed*float64(b.Ranks))
	})
	switch {
	case len(jobs) == 1:
	case !slices.ContainsFunc(jobs, func(job *profile.Profile) bool { return job.Ranks > 1 }):
		p.Interrupted = fmt.Sprintf("%d processes each ran as a job of one rank, as they do when the launcher belongs to another MPI than the program", len(worlds))
	default:
		for i, job := range jobs {
			job.Job = i + 1
		}
		p.OtherJobs = slices.DeleteFunc(jobs, func(job *profile.Profile) bool { return job == p })
	}
	return p, nil
}

// NoteExit adds the exit status of the command that ran p's jobs. One that failed is not complete, even if all ranks reached MPI_Finalize.
func NoteExit(p *profile.Profile, status int) {
	jobs := append([]*profile.Profile{p}, p.OtherJobs...)
	explained := slices.ContainsFunc(jobs, func(job *profile.Profile) bool { return job.Interrupted != "" })
	for _, job := range jobs {
		job.ExitStatus = cmp.Or(status, job.ExitStatus)
		if status != 0 && !explained {
			job.Interrupted = fmt.Sprintf("the command exited with status %d", status)
		}
	}
}

// world holds the ranks of one MPI_COMM_WORLD that were heard from, in order.
type world []*Record

// splitWorlds tells apart the launches of a script, and spawned jobs. Where the launcher
// gives them no name, the n-th process to start with a rank belongs to the n-th world.
func splitWorlds(records []*Record) []world {
	latest := map[uint64]*Record{}
	for _, r := range records {
		if r.state != stateForeign {
			latest[r.instance] = r
		}
	}
	type key struct {
		world    uint64
		ranks, n int
	}
	var worlds []world
	seen, index := map[key]int{}, map[key]int{}
	for _, r := range slices.SortedFunc(maps.Values(latest), func(a, b *Record) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), a.started.Compare(b.started), cmp.Compare(a.instance, b.instance))
	}) {
		rank := key{r.world, r.ranks, r.rank}
		launch := key{r.world, r.ranks, seen[rank]}
		seen[rank]++
		if _, known := index[launch]; !known {
			index[launch], worlds = len(worlds), append(worlds, nil)
		}
		worlds[index[launch]] = append(worlds[index[launch]], r)
	}
	return worlds
}

func (w world) elapsed() float64 {
	longest := 0.0
	for _, r := range w {
		longest = max(longest, r.whole.elapsed)
	}
	return longest
}

// finalWait returns how long r waited in MPI_Finalize for the last rank. Its own clock
// stops on entry, so that the library's shutdown is no part of the run.
func (r *Record) finalWait(elapsed float64) float64 {
	if r.state != stateFinalized {
		return 0
	}
	return elapsed - r.whole.elapsed
}

func (w world) profile(running bool) *profile.Profile {
	p := &profile.Profile{Title: w[0].command, Source: "run", Ranks: w[0].ranks, Elapsed: w.elapsed()}
	crowds := w.crowds()
	w.setTotals(p, crowds)
	p.Records = make([]profile.Record, p.Ranks)
	var sizes profile.SizeCounts
	for _, r := range w {
		p.Records[r.rank].Host = r.host
		for bin, n := range r.sizes {
			sizes[bin] = add(sizes[bin], uint64(n))
		}
	}
	p.MessageSizes = sizes.Bins()
	p.Interrupted, p.Notes = w.interruption(running), w.notes(crowds)
	if slices.ContainsFunc(w, func(r *Record) bool { return r.state != stateFinalized }) {
		p.LastCalls = w.lastCalls()
	}
	w.addTraffic(p)
	w.addGroups(p)
	w.addMargins(p)
	w.addSteps(p, crowds)
	return p
}

// setTotals sets the times and the bytes of the run, of its phases and of its calls.
func (w world) setTotals(p *profile.Profile, crowds []cores.Crowd) {
	allShare := w.allShareCores(crowds)
	p.Metrics = w.metrics(func(r *Record) span {
		s := span{r.whole.elapsed + r.finalWait(p.Elapsed), r.whole.mpi + r.finalWait(p.Elapsed), r.whole.bytes}
		if allShare { // whom the scheduler keeps waiting says nothing of the ranks' work
			s.elapsed = max(s.mpi, s.elapsed-r.queued)
		}
		return s
	})
	p.Phases, p.Calls = w.phases(), nil
	for _, r := range w {
		for _, call := range r.calls {
			if call.Name == r.last.Name {
				call.Seconds += r.finalWait(p.Elapsed)
			}
			p.Calls = append(p.Calls, call)
		}
	}
}

// addMargins adds what the ranks did before and after the run.
func (w world) addMargins(p *profile.Profile) {
	if math.IsNaN(w[0].beforeInit) {
		return
	}
	p.BeforeInit, p.AfterFinalize = profile.Compute.Unknown(p.Ranks).Values, profile.Compute.Unknown(p.Ranks).Values
	for _, r := range w {
		p.BeforeInit[r.rank], p.AfterFinalize[r.rank], p.ExitStatus = r.beforeInit, r.afterFinalize, cmp.Or(p.ExitStatus, r.exitStatus)
	}
}

func (w world) metrics(of func(*Record) span) []profile.Metric {
	ranks := w[0].ranks
	compute, mpi, sent := profile.Compute.Unknown(ranks), profile.MPI.Unknown(ranks), profile.BytesSent.Unknown(ranks)
	for _, r := range w {
		s := of(r)
		compute.Values[r.rank], mpi.Values[r.rank], sent.Values[r.rank] = s.elapsed-s.mpi, s.mpi, s.bytes
	}
	return []profile.Metric{compute, mpi, sent}
}

func (w world) phases() []profile.Phase {
	elapsed := map[phaseID]float64{}
	for _, r := range w {
		for id, s := range r.phases {
			elapsed[id] = max(elapsed[id], s.elapsed)
		}
	}
	ids := slices.SortedFunc(maps.Keys(elapsed), func(a, b phaseID) int { return cmp.Or(cmp.Compare(a.level, b.level), cmp.Compare(a.name, b.name)) })
	var phases []profile.Phase
	for _, id := range ids[:min(len(ids), maxPhases)] {
		phases = append(phases, profile.Phase{
			Name: cmp.Or(id.name, fmt.Sprintf("MPI_Pcontrol(%d)", id.level)), Elapsed: elapsed[id],
			Metrics: w.metrics(func(r *Record) span { return r.phases[id] }),
		})
	}
	return phases
}

func (w world) ranksWhere(is func(*Record) bool) []int {
	var ranks []int
	for _, r := range w {
		if is(r) {
			ranks = append(ranks, r.rank)
		}
	}
	return ranks
}

func (w world) flagged(flag uint64) []int {
	return w.ranksWhere(func(r *Record) bool { return r.flags&flag != 0 })
}

func (w world) interruption(running bool) string {
	in := func(state uint64) []int { return w.ranksWhere(func(r *Record) bool { return r.state == state }) }
	switch aborted, exited, unfinished := in(stateAborted), in(stateExited), in(stateRunning); {
	case len(aborted) > 0:
		return display.Ranks(aborted) + " called MPI_Abort"
	case running && len(unfinished) > 0:
		return "the job is still running"
	case len(exited) > 0:
		return display.Ranks(exited) + " exited without MPI_Finalize"
	case len(unfinished) > 0:
		return display.Ranks(unfinished) + " did not reach MPI_Finalize"
	}
	if i := slices.IndexFunc(w, func(r *Record) bool { return r.exitStatus != 0 }); i >= 0 {
		failed := w.ranksWhere(func(r *Record) bool { return r.exitStatus == w[i].exitStatus })
		return fmt.Sprintf("%s exited with status %d", display.Ranks(failed), w[i].exitStatus)
	}
	if short := w.flagged(flagOutOfMemory); short != nil {
		return "memory ran out on " + display.Ranks(short) + ", so some calls or bytes were not counted"
	}
	return ""
}

func (w world) lastCalls() []profile.LastCall {
	elapsed := w.elapsed()
	calls := make([]profile.LastCall, len(w))
	for i, r := range w {
		calls[i] = r.last
		calls[i].Seconds += r.finalWait(elapsed)
	}
	return calls
}

func (w world) notes(crowds []cores.Crowd) []string {
	var notes []string
	remark := func(format string, ranks []int) {
		if len(ranks) > 0 {
			notes = append(notes, fmt.Sprintf(format, display.Ranks(ranks)))
		}
	}
	remark("Times include scheduling, because %s share cores.", cores.RanksIn(crowds))
	remark("Threads of %s were in MPI at once; a rank counts as doing what the thread does that moves on next.", w.flagged(flagOverlap))
	remark("Only the first five threads of %s that call MPI were watched for waiting.", w.flagged(flagManyThreads))
	remark(fmt.Sprintf("Only the first %d phases of %%s were told apart.", maxPhases-1), w.flagged(flagManyPhases))
	return notes
}
