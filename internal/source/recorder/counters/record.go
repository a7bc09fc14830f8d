package counters

import (
	"math"
	"slices"
	"time"

	"github.com/outlierprobe/outlierprobe/internal/source/cores"
	"github.com/outlierprobe/outlierprobe/internal/source/recorder/waits"
	"github.com/outlierprobe/outlierprobe/profile"
)

// A thread that is inside MPI for more than this share of the time, while others call MPI too,
// only listens or drives progress: its waiting does not keep the rank from computing.
const helperShare = 0.9

// Record is what one process counted.
type Record struct {
	instance, world, machine uint64
	rank, ranks              int
	state, flags             uint64
	started                  time.Time
	host, command            string
	cpus                     cores.Set

	whole           span
	queued, blocked float64 // seconds outside MPI that it waited for a core, and that it was blocked
	phases          map[phaseID]span
	phaseIDs        map[uint8]phaseID // by the number in a state
	calls           []profile.Call
	traffic         []profile.Flow
	omitted         profile.OmittedTraffic
	sizes           profile.SizeCounts
	last            profile.LastCall

	timeline                  *timeline // nil if it took no snapshots
	anchored                  anchored
	comms                     []uint32
	habits                    habits
	beforeInit, afterFinalize float64 // seconds; NaN where unknown
	exitStatus                int
	sampled                   sampled
	callNames                 []string // one list serves all ranks
}

// phaseID is the level given to MPI_Pcontrol, or else the name.
type phaseID struct {
	level uint64
	name  string
}

// span totals a stretch of one rank's run.
type span struct{ elapsed, mpi, bytes float64 }

// Parse reads the contents of a counters file.
func Parse(data []byte) (*Record, error) {
	f, err := decode(data)
	if err != nil {
		return nil, err
	}
	r := &Record{
		instance: f.Instance, world: f.World, machine: f.Machine, rank: int(f.Rank), ranks: int(f.Ranks),
		state: f.State, flags: f.Flags, started: time.Unix(0, f.StartUnixNanos),
		host: text(f.Host[:]), command: text(f.Command[:]), cpus: cores.FromMask(f.CPUs[:]),
	}
	end := f.end()
	r.last = f.lastCall(end)
	r.timeline, r.anchored, r.habits = f.timeline(end), f.ownAnchored(), f.habits()
	f.closeOpenCalls(end)
	r.whole = f.span(ticksBetween(f.Start, end), anyPhase, r.timeline)
	r.phases, r.phaseIDs = f.phases(r.timeline)
	r.readProcess(f)
	r.readSamples(f)
	r.calls, r.traffic = f.callTotals(), f.traffic()
	for i := range f.threads {
		for bin, n := range f.threads[i].Sizes {
			r.sizes[bin] = add(r.sizes[bin], n)
		}
	}
	return r, nil
}

func (r *Record) readProcess(f *file) {
	r.beforeInit, r.afterFinalize = math.NaN(), math.NaN()
	if len(f.snapshots) > 0 && f.Flags&flagOverlap == 0 {
		r.queued, r.blocked = f.seconds(f.snapshots[0].Queued), f.seconds(f.snapshots[0].Blocked)
	}
	if p := f.process; p != nil {
		r.beforeInit, r.afterFinalize, r.exitStatus = float64(p.NanosBeforeInit)/1e9, float64(p.NanosAfterFinalize)/1e9, int(p.ExitStatus%256)
		for _, comm := range p.Comms {
			if comm.Key > waits.World {
				r.comms = append(r.comms, comm.Key)
			}
		}
	}
}

func ticksBetween(from, to uint64) uint64 { return max(from, to) - from }

func (f *file) seconds(ticks uint64) float64 { return float64(ticks) * f.SecondsPerTick }

// end returns the last moment at which the rank is known to have lived.
func (f *file) end() uint64 {
	end := f.Beat
	if f.State == stateRunning {
		for i := range f.threads {
			end = max(end, f.threads[i].Since)
		}
	}
	return end
}

func (f *file) lastCall(end uint64) profile.LastCall {
	call, since := f.callInProgress(f.threads, end)
	last := profile.LastCall{Rank: int(f.Rank), Seconds: f.seconds(ticksBetween(since, end))}
	if call != 0 {
		last.Name = f.names[call-1]
	}
	return last
}

// callInProgress returns the call, from 1, of the first thread that is in one, or else 0; and since when that is so.
func (f *file) callInProgress(threads []thread, end uint64) (call, since uint64) {
	// A rank that waits by polling is between two polls for part of the time.
	const pollPause = 0.05
	left := f.Start
	for i := range threads {
		t := &threads[i]
		call, since = t.Call, t.Since
		if t.Poll != 0 && (call == t.Poll || call == 0 && f.seconds(ticksBetween(since, end)) < pollPause) {
			call, since = t.Poll, t.PollSince
		}
		if call != 0 {
			return call, since
		}
		left = max(left, since)
	}
	return 0, left
}

// closeOpenCalls counts the calls and the phase in progress as if they ended now.
func (f *file) closeOpenCalls(end uint64) {
	f.Phases[f.Phase].Ticks += ticksBetween(f.PhaseSince, end)
	for i := range f.threads {
		if t := &f.threads[i]; t.Call != 0 {
			t.calls[t.Call-1].Count++
			t.calls[t.Call-1].Ticks += ticksBetween(t.Since, end)
			t.Phases[f.Phase].Ticks += ticksBetween(t.Since, end)
		}
	}
}

// span totals one phase, or all, which took the given ticks.
func (f *file) span(ticks uint64, phase int, t *timeline) span {
	s := span{elapsed: f.seconds(ticks)}
	first, limit := phase, phase+1
	if phase == anyPhase {
		first, limit = 0, maxPhases
	}
	for i := range f.threads {
		inside := 0.0
		for _, total := range f.threads[i].Phases[first:limit] {
			inside += f.seconds(total.Ticks)
			s.bytes += float64(total.Bytes)
		}
		switch {
		case f.Flags&flagOverlap == 0:
			s.mpi += inside
		case i == 0 || inside < helperShare*s.elapsed:
			s.mpi = max(s.mpi, inside)
		}
	}
	if f.Flags&(flagOverlap|flagManyThreads) == flagOverlap && t != nil { // the threads' totals cannot tell when all of them waited
		s.mpi = shareInMPI(t.states, phase) * s.elapsed
	}
	s.mpi = min(s.mpi, s.elapsed)
	return s
}

func (f *file) phases(t *timeline) (phases map[phaseID]span, ids map[uint8]phaseID) {
	named := slices.ContainsFunc(f.phaseNames, func(name phaseName) bool { return name.Holds })
	for i := 1; i < maxPhases && f.Phases[i].Level != 0; i++ {
		id := phaseID{level: f.Phases[i].Level}
		if named && f.phaseNames[i].Text[0] != 0 {
			id = phaseID{name: text(f.phaseNames[i].Text[:])}
		}
		if phases == nil {
			phases, ids = map[phaseID]span{}, map[uint8]phaseID{}
		}
		ids[uint8(i)] = id
		s, before := f.span(f.Phases[i].Ticks, i, t), phases[id]
		phases[id] = span{before.elapsed + s.elapsed, before.mpi + s.mpi, before.bytes + s.bytes}
	}
	return phases, ids
}

func (f *file) callTotals() []profile.Call {
	var calls []profile.Call
	for id := range f.names {
		call := profile.Call{Rank: int(f.Rank)}
		for i := range f.threads {
			total := f.threads[i].calls[id]
			call.Count, call.BytesSent = add(call.Count, total.Count), add(call.BytesSent, total.Bytes)
			call.Seconds += f.seconds(total.Ticks)
		}
		if call.Count > 0 {
			call.Name = f.names[id]
			calls = append(calls, call)
		}
	}
	return calls
}
