package counters

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/outlierprobe/outlierprobe/internal/source/recorder/waits"
)

const (
	stateBytes  = 64
	stateIsOpen = 0x80
	stateDozes  = 0x40
	stateFlags  = 0xe0
	maxInstants = 1 << 16
	siteSlots   = 512

	// Of a state of work.
	stateInLoop = 0x40
	stateServes = 0x20
)

// snapshotsHead is followed by the state now, the counts of siteSlots, and a state for each instant.
type snapshotsHead struct {
	Shift, First, Count, Capacity uint64
	IsDoubling, HasEnded          uint64
	Queued, Blocked               uint64 // ticks outside MPI
	Receives, Wildcards           uint64
	NowWork                       uint64
}

// snapshots is the timeline of one thread, or of all where they call MPI in turn.
type snapshots struct {
	snapshotsHead
	now    []byte
	sites  []byte
	states []byte
}

func (f *file) decodeSnapshots(body []byte) error {
	var s snapshots
	n, err := binary.Decode(body, binary.LittleEndian, &s.snapshotsHead)
	statesAt := uint64(n) + stateBytes + 4*siteSlots
	switch {
	case err != nil:
		return err
	case s.Shift == 0: // the block has just been made
		return nil
	case s.Shift < finestShift || s.Shift > maxShift || s.Count > s.Capacity || s.Capacity < 2 || s.Capacity > maxInstants || statesAt+s.Count*stateBytes > uint64(len(body)):
		return errors.New("its instants do not fit")
	}
	s.now, s.sites, s.states = body[n:], body[n+stateBytes:statesAt], body[statesAt:]
	f.snapshots = append(f.snapshots, s)
	return nil
}

// decodeState reads a struct state of ../c/format.h. One that was copied while its rank wrote it may be torn, and is then Unknown.
func (f *file) decodeState(data []byte) waits.State {
	word := func(i int) uint32 { return binary.LittleEndian.Uint32(data[4*i:]) }
	whole := true
	seconds := func(i int) float32 {
		s := math.Float32frombits(word(i)) * float32(f.SecondsPerTick)
		whole = whole && s >= 0 && s <= math.MaxFloat32
		return s
	}
	isPeer := func(rank int32) bool { return rank >= waits.NoPeer && int64(rank) < int64(f.Ranks) }
	s := waits.State{
		Kind: waits.Kind(data[0] &^ stateFlags), Phase: data[1] % maxPhases, Call: binary.LittleEndian.Uint16(data[2:]),
		Since: seconds(1), Until: seconds(2), Work: seconds(3), Comm: word(7), Sequence: word(8), Site: binary.LittleEndian.Uint64(data[56:]),
	}
	if s.Kind < waits.Local {
		s.Queued, s.Blocked, s.InFile, s.LongestCall = seconds(4), seconds(5), seconds(6), seconds(13)
		if s.Kind == waits.Working && data[0]&stateInLoop != 0 {
			s.Peers[0], s.PollPause, s.EarlierEnd, s.LoopUntil = int32(word(9)), seconds(10), seconds(11), seconds(12)
			s.Serves, whole = data[0]&stateServes != 0, whole && (isPeer(s.Peers[0]) || s.Peers[0] == waits.AnyRank)
		}
	} else {
		s.Earlier, s.EarlierEnd, s.QueuedInCall = seconds(4), seconds(5), seconds(6)
		s.Dozes = data[0]&stateDozes != 0
	}
	if data[0]&stateIsOpen != 0 && s.Kind != waits.Working {
		s.Until = waits.Never
	}
	for i := 0; i < len(s.Peers) && s.Kind == waits.OnPeers; i++ {
		s.Peers[i] = int32(word(9 + i))
		whole = whole && isPeer(s.Peers[i])
	}
	if !whole || s.Kind >= waits.Kinds || uint64(s.Call) > f.Calls {
		return waits.State{Kind: waits.Unknown}
	}
	return s
}

// timeline is what a rank was doing at the instants of a grid.
type timeline struct {
	grid
	capacity uint64
	states   []waits.State
	last     waits.State // when its counters end
}

// on returns the states at the instants of a grid that is no finer. Those that the timeline lacks are Absent.
func (t *timeline) on(g grid) []waits.State {
	if skipped := g.first - t.first; g.shift == t.shift && g.first >= t.first && skipped+g.count <= t.count {
		return t.states[skipped : skipped+g.count]
	}
	states := make([]waits.State, g.count)
	for i := range g.count {
		if at := g.keptCell(i, t.shift) - t.first; at < t.count {
			states[i] = t.states[at]
		}
	}
	return states
}

// timeline merges the threads' snapshots up to the tick end. It returns nil if there are none.
func (f *file) timeline(end uint64) *timeline {
	if len(f.snapshots) == 0 || f.snapshots[0].IsDoubling != 0 {
		return nil
	}
	shift, elapsed := uint64(0), f.seconds(ticksBetween(f.Start, end))
	for _, s := range f.snapshots {
		shift = max(shift, s.Shift)
	}
	t := &timeline{capacity: f.snapshots[0].Capacity}
	t.grid = gridOver(f.StartUnixNanos, f.StartUnixNanos+int64(min(elapsed*1e9, 1<<maxShift)), shift, t.capacity)
	for i := range f.snapshots {
		states, last := f.statesOf(i, t.grid, end)
		if i == 0 {
			t.states, t.last = states, last
			continue
		}
		mostlyInMPI := shareInMPI(states, anyPhase) > helperShare
		for at := range states {
			t.states[at] = decisive(t.states[at], states[at], mostlyInMPI)
		}
		if t.last.Kind == waits.Working && last.Kind > waits.Working && !mostlyInMPI {
			t.last = last
		}
	}
	return t
}

// statesOf returns the i-th snapshots at the instants of g, and at the tick end. A thread
// writes only when it enters or leaves MPI, so its last state fills the rest.
func (f *file) statesOf(i int, g grid, end uint64) (states []waits.State, last waits.State) {
	s := &f.snapshots[i]
	states = make([]waits.State, g.count)
	if s.IsDoubling != 0 {
		return states, last
	}
	if s.HasEnded == 0 {
		last = f.lastState(i, end)
	}
	endNanos := f.StartUnixNanos + int64(f.seconds(ticksBetween(f.Start, end))*1e9)
	for at := range g.count {
		if cell := g.keptCell(at, s.Shift) - s.First; cell < s.Count {
			states[at] = f.decodeState(s.states[cell*stateBytes:])
			continue
		}
		before := float32(endNanos-g.instant(at)) / 1e9
		states[at] = last
		states[at].Since = max(0, last.Since-before)
		if last.Kind == waits.Working && f.State != stateRunning {
			states[at].Until = before
		}
	}
	return states, last
}

// lastState returns what the threads of the i-th snapshots were doing at the tick end.
func (f *file) lastState(i int, end uint64) waits.State {
	threads := f.threads
	if len(f.snapshots) > 1 && i < len(threads) { // each thread has its own, in the same order
		threads = threads[i : i+1]
	}
	call, since := f.callInProgress(threads, end)
	s := f.decodeState(f.snapshots[i].now)
	s.Since, s.Until = float32(f.seconds(ticksBetween(since, end))), waits.Never
	s.Work = float32(f.seconds(f.snapshots[i].NowWork))
	switch {
	case call == 0:
		s.Kind, s.Call, s.Work = waits.Working, 0, s.Since
	case s.Kind < waits.Local:
		s.Work, s.InFile = s.Since, s.Since
	}
	return s
}

// decisive returns, of two threads' states, the one that stands for their rank: that of the thread that next enters or leaves MPI.
// So a thread that sits in MPI to listen, or outside it to join the others, decides nothing. first may be the main thread's.
func decisive(first, other waits.State, otherIsMostlyInMPI bool) waits.State {
	isAsleep := func(s waits.State) bool { return s.Kind == waits.Working && s.Blocked > s.Work/2 }
	switch {
	case first.Kind <= waits.Unknown:
		return other
	case other.Kind <= waits.Unknown:
		return first
	case isAsleep(other) && first.Kind > waits.Working: // it wakes now and then, as one of a pool does
		return first
	case otherIsMostlyInMPI && first.Kind == waits.Working && !isAsleep(first): // it only drives the messages
		return first
	case max(other.Until, other.LoopUntil) < max(first.Until, first.LoopUntil):
		first, other = other, first
	}
	if first.Kind == waits.Working && other.Kind == waits.Working && other.Since < first.Since && isAsleep(first) {
		// The rank's burst began when the other thread left MPI, and this one has taken over.
		first.Since, first.Work = other.Since, min(first.Work, other.Since+first.Until)
		first.Blocked = min(first.Blocked, first.Work)
	}
	return first
}

const anyPhase = -1

// shareInMPI returns the share of the instants in a phase at which the rank was in MPI.
func shareInMPI(states []waits.State, phase int) float64 {
	var seen, inside float64
	for i := range states {
		if s := &states[i]; s.Kind > waits.Unknown && (phase == anyPhase || int(s.Phase) == phase) {
			seen++
			if s.Kind != waits.Working {
				inside++
			}
		}
	}
	return inside / max(1, seen)
}
