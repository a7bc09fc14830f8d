// Package waits finds who waits for whom, from what all ranks of a job were doing at the same instants.
//
// A rank in MPI is waiting if a chain of calls leads from it to a rank that is working, and its own call
// ends only after that rank has come back to MPI. All its other time in MPI is transfer. No message is
// matched, so the rule holds for every kind of call.
package waits

import "math"

// Kind says what a rank is doing. The recorder writes these numbers.
type Kind uint8

// The kinds. From Local on, the rank is in a call that moves data.
const (
	Absent            Kind = iota // the rank had not started, or was not heard from
	Unknown                       // it ran, but was not seen at this instant
	Working                       // outside MPI
	OwnFile                       // in a file call that needs no other rank
	SharedFile                    // in a collective file call
	Local                         // in a call that needs no other rank
	OnPeers                       // it needs some of Peers
	OnPartners                    // it needs some of the ranks that it exchanges messages with
	OnAnyone                      // it may need any rank
	OnAnotherJob                  // it needs a process that is no rank of this job
	OnMembers                     // it needs some members of Comm to enter the collective Sequence
	OnAllMembers                  // it needs all of them, so they end the call at about one time
	OnMembersProgress             // it needs them to enter a nonblocking one, and then perhaps to be in MPI again
	Kinds
)

// World is the Comm of every communicator that holds all ranks.
const World = 1

// Final is the Comm of MPI_Finalize as a collective. The recorder's keys are World or have their top bit set.
const Final = World + 1

// NoPeer fills the unused places of Peers.
const NoPeer = -1

// AnyRank is what a loop polls for if that is no message.
const AnyRank = -2

// MaxUnnoticedOffset is the seconds by which machines' clocks may differ without any collective showing it.
// All ranks leave MPI_Init at about one time, so a machine that seems to do so this much later has another clock.
const MaxUnnoticedOffset = 0.25

// Never is the Until of a state that lasted as long as the rank.
var Never = float32(math.Inf(1))

// State is one rank at one instant. All times are seconds.
//
// A burst is a rank's work between two calls that may wait. Calls that cannot, such as MPI_Isend, do not end it.
type State struct {
	Kind  Kind
	Phase uint8
	Call  uint16 // from 1; outside MPI 0, or the poll of a loop
	// Since is how long before the instant the burst or the call began. Until is how long
	// after it the rank next entered or left MPI, or ended a run of polls.
	Since, Until float32
	// Work is the burst up to Until or, in a call that moves data, the burst that led up to it, less any wait for a core.
	Work float32

	// Of a burst, the parts in which the rank waited for a core, was blocked, or was in file calls.
	Queued, Blocked, InFile float32
	LongestCall             float32 // of the last few before a burst
	// In a call: the work back to the start of a far larger burst shortly before, if any, and how long before the instant that one ended.
	Earlier, EarlierEnd float32
	QueuedInCall        float32 // the part of the call in which the rank waited for a core

	Comm, Sequence uint32   // the collective that is waited for, or else the latest one entered
	Peers          [4]int32 // world ranks
	Dozes          bool     // it sleeps between two polls
	Serves         bool     // its loop finds several other things meanwhile
	WasLoop        bool     // it is the call that [Find] made of a busy loop
	wasCall        bool     // it is the work that asQueuedWork made of a call
	// PollPause is above 0 for work in a loop that polls for one thing until it gets it, with about so long between two polls. That may
	// be work or only bookkeeping. The loop began at EarlierEnd, and polls for the rank Peers[0], for a partner (NoPeer), or for AnyRank.
	PollPause, LoopUntil float32
	Site                 uint64 // the return address of the call
}

func (s *State) inTransit() bool { return s.Kind >= Local }

func (s *State) inCollective() bool { return s.Kind >= OnMembers }

// asQueuedWork returns a call's state as the end of the burst before it, spent waiting for a core.
func (s *State) asQueuedWork() State {
	work := State{Kind: Working, Phase: s.Phase, Since: s.Since + s.Work, Until: s.Until, Work: s.Work + s.QueuedInCall, Queued: s.QueuedInCall}
	work.Comm, work.Sequence, work.wasCall = s.Comm, s.Sequence, true
	if s.inCollective() { // the other members still need its part
		work.Sequence--
	}
	return work
}

// asLoopCall returns the work in a loop as a wait for what it polls for.
func (s *State) asLoopCall() State {
	call := State{Kind: OnPeers, Phase: s.Phase, Call: s.Call, Site: s.Site, Comm: s.Comm, Sequence: s.Sequence, Peers: [4]int32{s.Peers[0], NoPeer, NoPeer, NoPeer}}
	call.Since, call.Until, call.Work = s.EarlierEnd, s.LoopUntil, max(0, s.Since-s.EarlierEnd)
	call.PollPause, call.Serves, call.Dozes = s.PollPause, s.Serves, s.Blocked > s.Work/2
	switch s.Peers[0] {
	case NoPeer:
		call.Kind = OnPartners
	case AnyRank: // no call need end a burst that a flag ends, so the work before the loop is not known
		call.Kind, call.Work = OnAnyone, 0
	}
	return call
}

// hasEntered says whether the rank is known to have entered that collective. Sequences wrap around.
func (s *State) hasEntered(comm, sequence uint32) bool {
	return s.Comm == comm && int32(s.Sequence-sequence) >= 0
}

// Anchored is a rank's state at an instant that all ranks count from the end of one collective, so that it needs no common clock.
type Anchored struct {
	State
	Key     uint64  // the same on all ranks for one instant
	Seconds float64 // since the rank's own start
	Anchor  uint32  // the number of that collective, or 0 for MPI_Init
}

// Rank is what one rank recorded.
type Rank struct {
	States   []State    // by instant; nil for a rank that was not heard from
	Instants []float64  // those of its States, where they are not the job's
	Anchored []Anchored // in order
	Ahead    float64    // added to a time of the job, it gives the seconds since this rank's own start
	Machine  uint64     // ranks with the same one share a clock
	Partners []int32    // the ranks that it sends to or receives from; nil where all have too many to tell
	Comms    []uint32   // those besides World on which it made a collective call
	InMPI    float64    // its exact seconds there

	// Starved says that the rank, unlike the others, often waits for a core. What a call loses that way while it waits for
	// nobody is then the rank's own time, and [Find] sets QueuedInMPI to its seconds.
	Starved     bool
	QueuedInMPI float64
}

// Job is all ranks at the same instants.
type Job struct {
	Ranks    []Rank
	Instants []float64 // seconds from the start of the run, by each machine's own clock
	Length   float64   // of the run
	// SharedCores says that all ranks take turns on fewer cores, so many in all. They then need at least Floor seconds for their work.
	SharedCores  bool
	Cores, Floor float64
	// LoopsWait says that a busy loop waits wherever it may. It is then no longer in doubt.
	LoopsWait bool
}

// isBoundByCores says that shared cores are busy with the ranks' work for most of the run.
func (job *Job) isBoundByCores() bool { return job.Floor > job.Length/2 }
