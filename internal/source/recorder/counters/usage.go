package counters

import (
	"fmt"
	"math/bits"

	"github.com/outlierprobe/outlierprobe/internal/source/recorder/symbols"
	"github.com/outlierprobe/outlierprobe/internal/source/recorder/waits"
	"github.com/outlierprobe/outlierprobe/internal/text/display"
	"github.com/outlierprobe/outlierprobe/profile"
)

// split divides the time that a rank works, in the wide sense of not waiting for another.
type split struct{ running, queued, blocked, inFile float64 }

func splitOf(s *waits.State) split {
	return split{float64(max(0, s.Work-s.Queued-s.Blocked-s.InFile)), float64(s.Queued), float64(s.Blocked), float64(s.InFile)}
}

func (s split) total() float64 { return s.running + s.queued + s.blocked + s.inFile }

func (s split) plus(other split, times float64) split {
	return split{s.running + times*other.running, s.queued + times*other.queued, s.blocked + times*other.blocked, s.inFile + times*other.inFile}
}

// beyond returns what is left of s after a waiter's own work, which is divided as its habit is. The result is never empty.
// A busy host keeps every rank from its core, so only what exceeds the waiter's proportion counts as waiting for one.
func (s split) beyond(habit split, own float64, sharedCores bool) split {
	if habit.running > 0 {
		s.queued = max(0, s.queued-s.running*habit.queued/habit.running)
	}
	if sharedCores {
		s.queued = 0
	}
	left := s
	if whole := habit.total() - habit.queued; whole > 0 {
		left = split{
			max(0, s.running-own*habit.running/whole), s.queued,
			max(0, s.blocked-own*habit.blocked/whole), max(0, s.inFile-own*habit.inFile/whole),
		}
	}
	for _, result := range []split{left, s} { // the waiter may have done as much
		if result.total() > 0 {
			return result
		}
	}
	return split{running: 1}
}

// habitual returns a rank's split over the whole run.
func (e *explainer) habitual(rank int) split {
	u := e.p.Usage
	s := split{u.Running[rank], u.WaitingForCore[rank], u.Blocked[rank], 0}
	if files := e.p.Steps.Files; files != nil {
		s.inFile = files[rank]
	}
	return s
}

// splitOpenBurst fills in the last burst of a rank that ended outside MPI, which only the samples have seen.
func (e *explainer) splitOpenBurst(r *Record) {
	if r.timeline == nil || r.timeline.last.Kind != waits.Working || r.state == stateFinalized {
		return
	}
	length := float64(r.timeline.last.Since)
	var running, blocked float64
	for _, s := range r.sampled.between(r.whole.elapsed-length, r.whole.elapsed) {
		if s.activity() >= blockedOnFile {
			blocked += r.sampled.secondsPerSample()
		} else {
			running += r.sampled.secondsPerSample()
		}
	}
	if running+blocked == 0 {
		return
	}
	// Less than this is what the samples miss at the ends.
	const minQueuedShare = 0.25
	queued := length - running - blocked
	if queued < minQueuedShare*length {
		queued, blocked = 0, min(length, blocked*length/min(length, running+blocked))
	}
	r.queued, r.blocked = r.queued+queued, r.blocked+blocked
	rank := &e.job.Ranks[r.rank]
	for i := range rank.States {
		if s := &rank.States[i]; s.Kind == waits.Working && e.job.Instants[i]+rank.Ahead >= r.whole.elapsed-length {
			s.Queued, s.Blocked = s.Work*float32(queued/length), s.Work*float32(blocked/length)
		}
	}
}

// outsideMPI returns a rank's split. Where several threads are in MPI at once, only the instants know it.
func (e *explainer) outsideMPI(r *Record) split {
	outside := r.whole.elapsed - r.whole.mpi
	s := split{running: r.running(), queued: r.queued, blocked: r.blocked}
	if r.flags&flagOverlap == 0 {
		return s
	}
	var shares split
	for _, state := range e.job.Ranks[r.rank].States {
		if burst := splitOf(&state); state.Kind == waits.Working && burst.total() > 0 {
			shares = shares.plus(burst, 1/burst.total())
		}
	}
	shares.inFile = 0
	if shares.total() > 0 {
		s = split{}.plus(shares, outside/shares.total())
	}
	return s
}

func (e *explainer) usage(w world) *profile.Usage {
	column := func() []float64 { return make([]float64, e.p.Ranks) }
	u := &profile.Usage{Running: column(), WaitingForCore: column(), Blocked: column()}
	for _, r := range w {
		s := e.outsideMPI(r)
		u.Running[r.rank], u.WaitingForCore[r.rank], u.Blocked[r.rank] = s.running, s.queued, s.blocked
	}
	u.MayWait = e.mayWait(w, u)
	if w.ranksWhere(func(r *Record) bool { return r.sampled.Threads > 1 }) == nil {
		return u
	}
	u.Threads, u.CoresHeld, u.CoresUsed = column(), column(), column()
	for rank, share := range w.coreShares() {
		r := e.records[rank]
		u.Threads[rank] = float64(r.sampled.Threads)
		u.CoresHeld[rank] = min(share, u.Threads[rank])
		if outside := r.whole.elapsed - r.whole.mpi; outside > 0 {
			used := u.Running[rank] + r.sampled.otherThreadsCPU() - r.sampled.secondsIn(symbols.File.IsOpenMPRuntime)
			u.CoresUsed[rank] = min(u.CoresHeld[rank], max(0, used)/outside)
		}
	}
	return u
}

// otherThreadsCPU returns the seconds beside the main thread's.
func (s *sampled) otherThreadsCPU() float64 {
	return 1e-9 * (float64(s.CPUNanos) - float64(s.MainCPUNanos))
}

// coreShares divides each CPU among the ranks that may run on it, and returns each rank's cores.
func (w world) coreShares() map[int]float64 {
	type cpu struct {
		machine uint64
		number  int
	}
	eachCPU := func(visit func(*Record, cpu)) {
		for _, r := range w {
			for i, word := range r.sampled.CPUs {
				for ; word != 0; word &= word - 1 {
					visit(r, cpu{r.machine, 64*i + bits.TrailingZeros64(word)})
				}
			}
		}
	}
	users, shares := map[cpu]float64{}, map[int]float64{}
	eachCPU(func(_ *Record, c cpu) { users[c]++ })
	eachCPU(func(r *Record, c cpu) { shares[r.rank] += 1 / users[c] / float64(max(1, r.sampled.ThreadsPerCore)) })
	return shares
}

// samplingNotes has a line for each reason for which ranks could not be sampled.
func (w world) samplingNotes() (notes []string) {
	for _, refusal := range []struct {
		method uint64
		reason string
	}{
		{samplingOldKernel, "on this kernel a timer could cut a sleep short"},
		{samplingSignalTaken, "the program handles or blocks the timer's signal, SIGURG"},
	} {
		if ranks := w.ranksWhere(func(r *Record) bool { return r.sampled.Method == refusal.method }); ranks != nil {
			notes = append(notes, fmt.Sprintf("Functions could not be sampled on %s: perf events are forbidden, and %s.", display.Ranks(ranks), refusal.reason))
		}
	}
	return notes
}
