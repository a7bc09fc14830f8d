package waits

import (
	"cmp"
	"slices"
)

const (
	noRank = -1
	// Ranks under one kernel agree on the time to within this many seconds.
	clockSlack = 1e-6
	// Between machines, a call may seem to end this share of its length too early.
	crossMachineSlack = 0.25
)

// trust says how far different machines' states can be taken to be of one time.
type trust int

const (
	clocksChecked trust = iota
	clocksUnchecked
	clocksApart
)

// gathering is the ranks that wait in one collective, or for anyone.
type gathering struct {
	comm, sequence uint32
	anyone         bool
	needsProgress  bool    // also of the members that have entered it
	waiters        []int32 // the one whose call ends last first
	reached        int     // so many of them have been offered a root
	late           []int32 // the members that are still working
}

// chains finds, at one instant, the working rank at the end of each waiter's chain. That is its root.
type chains struct {
	job    *Job
	states []State // by rank
	root   []int32
	via    []*gathering // by rank: the gathering in which it waits directly for its root, or nil

	looping []int // by rank: its instants in loops of polls; nil until one is met

	firstWaiter []int32 // by rank: the first entry of the list of those that name it as a peer, or noRank
	nextWaiter  []int32 // by entry, which is a waiter times len(Peers) plus the peer's place
	gatherings  map[uint32][]*gathering
	anyone      *gathering
	working     []int32
	reached     []int32
	slack       float32 // between machines, as a share of a call
	clocks      trust
}

func newChains(job *Job, clocks trust) *chains {
	n := len(job.Ranks)
	c := &chains{
		job: job, clocks: clocks, states: make([]State, n), root: make([]int32, n), via: make([]*gathering, n),
		firstWaiter: make([]int32, n), nextWaiter: make([]int32, n*len(State{}.Peers)), gatherings: map[uint32][]*gathering{},
	}
	if job.hasManyMachines() {
		c.slack = crossMachineSlack
	}
	return c
}

// follow finds the roots at an instant. A waiter gets the one that comes back to MPI last, as that one ends its wait.
func (c *chains) follow(instant int) {
	anyLoop := false
	for rank := range c.states {
		c.states[rank] = State{}
		if states := c.job.Ranks[rank].States; states != nil {
			c.states[rank] = states[instant]
		}
		if s := &c.states[rank]; s.PollPause > 0 {
			*s, anyLoop = s.asLoopCall(), true
		}
	}
	c.spreadFromWorking()
	if anyLoop {
		if c.looping == nil { // no loop has been put to work yet
			c.looping = c.job.countLooping()
		}
		c.findWorkingLoops(instant)
	}
	// Three kinds of call are work if they wait for nobody, and others may wait for that.
	again, allSeen := false, !slices.ContainsFunc(c.states, func(s State) bool { return s.Kind <= Unknown })
	for rank := range c.states {
		s, r := &c.states[rank], &c.job.Ranks[rank]
		switch {
		case s.PollPause > 0 && !c.mayPollForRoot(rank, instant):
			c.putToWork(rank, instant)
			again = true
		case s.PollPause > 0 && c.job.LoopsWait:
			s.WasLoop, s.PollPause = true, 0
			r.States[instant] = *s
		case c.root[rank] != noRank:
		case s.Kind == SharedFile:
			s.Kind, again = OwnFile, true
		case r.Starved && allSeen && s.inTransit() && s.Kind != OnAnotherJob && s.Until < s.QueuedInCall: // a call ends soon after its rank gets the core back
			*s, again = s.asQueuedWork(), true
			r.States[instant] = *s
		}
	}
	if again {
		c.spreadFromWorking()
	}
}

func (c *chains) spreadFromWorking() {
	c.index()
	slices.SortFunc(c.working, func(a, b int32) int { return cmp.Compare(c.states[b].Until, c.states[a].Until) })
	for _, root := range c.working {
		c.reached = append(c.reached[:0], root)
		for i := 0; i < len(c.reached); i++ {
			c.spread(c.reached[i], root)
		}
	}
}

// index lists for each rank and communicator who waits on it.
func (c *chains) index() {
	clear(c.gatherings)
	clear(c.via)
	c.anyone, c.working = &gathering{anyone: true}, c.working[:0]
	for rank := range c.states {
		c.root[rank], c.firstWaiter[rank] = noRank, noRank
	}
	all, byCollective := []*gathering{c.anyone}, map[[2]uint32]*gathering{}
	var latest *gathering // neighbours are mostly in the same one
	for i := range c.states {
		switch s, rank := &c.states[i], int32(i); {
		case s.Kind == Working || s.Kind == OwnFile:
			c.working = append(c.working, rank)
		case s.Kind == OnPeers:
			c.listUnderPeers(rank)
		case s.Kind == OnAnyone || s.Kind == SharedFile || s.Kind == OnPartners && len(c.job.Ranks[rank].Partners) == 0:
			c.anyone.waiters = append(c.anyone.waiters, rank)
		case s.inCollective():
			if latest == nil || latest.comm != s.Comm || latest.sequence != s.Sequence {
				latest = byCollective[[2]uint32{s.Comm, s.Sequence}]
			}
			if latest == nil {
				latest = &gathering{comm: s.Comm, sequence: s.Sequence, needsProgress: s.Kind == OnMembersProgress}
				byCollective[[2]uint32{s.Comm, s.Sequence}], all = latest, append(all, latest)
				c.gatherings[s.Comm] = append(c.gatherings[s.Comm], latest)
			}
			latest.waiters = append(latest.waiters, rank)
		}
	}
	for _, g := range all {
		slices.SortFunc(g.waiters, func(a, b int32) int { return cmp.Compare(c.latestEnd(b), c.latestEnd(a)) })
	}
}

func (c *chains) listUnderPeers(waiter int32) {
	peers := &c.states[waiter].Peers
	for place, peer := range peers {
		if peer != NoPeer {
			entry := waiter*int32(len(peers)) + int32(place)
			c.nextWaiter[entry], c.firstWaiter[peer] = c.firstWaiter[peer], entry
		}
	}
}

// latestEnd returns when the waiter's call may have ended by another rank's clock.
func (c *chains) latestEnd(waiter int32) float32 {
	s := &c.states[waiter]
	if s.Until == Never {
		return Never
	}
	return s.Until + clockSlack + c.slack*(s.Since+s.Until)
}

// spread offers root to all that wait directly for rank.
func (c *chains) spread(rank, root int32) {
	for entry := c.firstWaiter[rank]; entry != noRank; entry = c.nextWaiter[entry] {
		c.offer(entry/int32(len(State{}.Peers)), rank, root)
	}
	for _, partner := range c.job.Ranks[rank].Partners {
		if c.states[partner].Kind == OnPartners {
			c.offer(partner, rank, root)
		}
	}
	c.offerToGathering(c.anyone, rank, root)
	for _, g := range c.gatherings[World] {
		c.offerToGathering(g, rank, root)
	}
	for _, comm := range c.job.Ranks[rank].Comms {
		for _, g := range c.gatherings[comm] {
			c.offerToGathering(g, rank, root)
		}
	}
}

func (c *chains) offerToGathering(g *gathering, member, root int32) {
	if !g.anyone && !g.needsProgress && c.states[member].hasEntered(g.comm, g.sequence) {
		return
	}
	for ; g.reached < len(g.waiters) && c.latestEnd(g.waiters[g.reached]) >= c.states[root].Until; g.reached++ {
		waiter := g.waiters[g.reached]
		taken := c.offer(waiter, root, root)
		if taken && member == root && !g.anyone {
			c.via[waiter] = g
		}
	}
	if member == root && !g.anyone && g.reached > 0 {
		g.late = append(g.late, root)
	}
}

// offer makes root the waiter's, unless it has one, or its call ends too early to have needed a later
// call of the rank that leads to root: then that rank had sent all that the waiter needs.
func (c *chains) offer(waiter, leading, root int32) bool {
	end := c.latestEnd(waiter)
	if c.job.Ranks[waiter].Machine == c.job.Ranks[leading].Machine {
		end = c.states[waiter].Until + clockSlack
	}
	if c.root[waiter] != noRank || end < c.states[leading].Until || c.mayBeByClocks(waiter, root) {
		return false
	}
	c.root[waiter], c.reached = root, append(c.reached, waiter)
	return true
}

// mayBeByClocks says that the waiter may only seem to wait for a short burst on another machine. By a clock that is behind, it even seems to end early.
func (c *chains) mayBeByClocks(waiter, root int32) bool {
	inDoubt := c.clocks == clocksApart || c.clocks == clocksUnchecked && c.states[waiter].Comm == Final
	return inDoubt && c.job.Ranks[waiter].Machine != c.job.Ranks[root].Machine && c.states[root].Work < MaxUnnoticedOffset
}
