package waits

import (
	"math/rand/v2"
	"slices"

	"github.com/outlierprobe/outlierprobe/profile"
	"github.com/outlierprobe/outlierprobe/selectk"
)

const (
	// A burst is heavier than another from this ratio. Below it, a wait may come from jitter in transfers.
	heavierRatio = 1.1
	// A waiter that worked for less than this share of its root's burst did nothing beside it.
	idleShare = 0.02
	// A burst of less than this share of the work shortly before it is a part of the same step.
	sliverShare = 0.125
	// Two bursts ran at the same time if they overlap by this share. A message can arrive before its sender has made its last call.
	minOverlapShare = 0.1
	// Where more than this share of the ranks is unseen, nobody's time in MPI can be called transfer.
	maxUnseenShare = 0.1
)

// Holdup is what ranks lost at one instant through one culprit's burst.
type Holdup struct {
	Instant, Culprit int32
	Waiter           int32   // one of those that waited
	AnyWaiter        int32   // one of them by an even draw
	Seconds          float32 // of all waiters together; the holdups sum to the steps' Caused
	InTurn           bool    // the culprit has no more to do than its waiters, but does it after them
}

// reason says why a rank waits for its root.
type reason int

const (
	outOfStep     reason = iota // both do the same work at about the same time, the root a little later
	heavier                     // the root has more to do
	oneAfterOther               // the root does as much, but only after the waiter
)

// tally counts a rank's instants.
type tally struct {
	waiting                        [3]float64 // by reason
	transfer, inFile, unattributed float64
	queuedInCall, polling, inLoop  float64
	unseen, all, keptWaitingInTurn float64
	keptWaitingAlone               float64 // those of the last at which no other rank works
	passedOver                     float64 // in a call that waits for nobody, while another rank works
}

func (t *tally) inMPI() float64 {
	return sum(t.waiting[:]) + t.transfer + t.inFile + t.unattributed + t.queuedInCall
}

type counter struct {
	*chains
	tallies        []tally
	holdups        []Holdup
	draw           *rand.Rand
	heavyInstants  float64 // at which a waiter's root is heavier than the waiter and than the median rank
	rareInstants   float64 // those of them at which it is also heavier than usualBurst
	excessInstants float64 // at which hasExcessWork, if the job is bound by its cores
	usualBurst     float32
	lagging        float64 // instants of all ranks at which they wait for no heavier rank, and in no collective
	doubted        float64 // seconds of all ranks that may be passed on from a heavy rank, or from transfers
	allWorking     float64
	anyWorking     float64
	manyWorking    float64
	mostWorking    float64
	overhanging    float64 // instants for which one burst goes on after those that most ranks ran beside it
	tally          *profile.StepTally
}

// Find returns who held up whom, or nil if there is no instant. It changes the job's states where clocks differ or a rank is starved.
func Find(job *Job) (*profile.Steps, []Holdup) {
	if len(job.Instants) == 0 {
		return nil, nil
	}
	// Aligning the clocks drops short states.
	evenBursts := job.hasManyMachines() && !job.burstsVary() && !job.callsMayHideBursts()
	c := count(job, job.alignClocks())
	steps := c.steps()
	// By clocks that are far apart, ranks seem to take turns, and a few calls seem to wait for a heavier rank by chance.
	if c.clocks == clocksUnchecked && 2*c.lostToHeavier() < sum(steps.Waiting)+sum(steps.Unattributed) {
		c = count(job, clocksApart)
		steps = c.steps()
	}
	steps.EvenBursts = evenBursts
	job.doubtWaiting(steps, c.doubted)
	return steps, slices.DeleteFunc(c.holdups, func(h Holdup) bool { return h.Seconds == 0 })
}

func count(job *Job, clocks trust) *counter {
	c := &counter{chains: newChains(job, clocks), draw: rand.New(rand.NewPCG(0, 0)), tallies: make([]tally, len(job.Ranks))}
	c.tally, c.usualBurst = profile.NewStepTally(len(job.Ranks), job.Length), job.usualLongBurst()
	for instant := range job.Instants {
		c.follow(instant)
		c.countStates()
		c.noteActivity(instant)
		c.countHoldups(int32(instant))
		if job.isBoundByCores() && c.hasExcessWork() {
			c.excessInstants++
		}
	}
	return c
}

func (c *counter) lostToHeavier() (seconds float64) {
	for _, h := range c.holdups {
		if !h.InTurn {
			seconds += float64(h.Seconds)
		}
	}
	return seconds
}

func (c *counter) countStates() {
	unseen := 0
	for rank := range c.states {
		if c.isUnseen(int32(rank)) {
			unseen++
		}
	}
	for rank := range c.states {
		s, t := &c.states[rank], &c.tallies[rank]
		t.all++
		if s.WasLoop {
			t.inLoop++
		}
		switch {
		case s.Kind == Unknown:
			t.unseen++
		case s.Kind == OwnFile:
			t.inFile++
		case s.wasCall:
			t.queuedInCall++
		case !s.inTransit() || c.root[rank] != noRank || s.PollPause > 0:
		case s.Kind != Local && (s.Dozes || float64(unseen) > maxUnseenShare*float64(len(c.states)) || c.mayBeWaiting(rank)):
			t.unattributed++
		default:
			t.transfer++
		}
		if s.inTransit() && c.root[rank] == noRank && len(c.working) > 0 {
			t.passedOver++
		}
	}
	c.allWorking += float64(len(c.working))
	c.anyWorking += float64(min(1, len(c.working)))
	c.manyWorking += float64(min(1, len(c.working)/2))
	if 2*len(c.working) > len(c.states) {
		c.mostWorking++
		c.overhanging += c.overhang()
	}
}

// overhang returns by how many times its length the longest burst at work outlasts the median one, unless that is next to nothing.
func (c *counter) overhang() float64 {
	work := make([]float32, len(c.working))
	for i, rank := range c.working {
		work[i], _ = c.burst(rank)
	}
	median, _, longest, _ := selectk.SelectWithExtremes(work, (len(work)-1)/2) // a rank is at work
	if median <= idleShare*longest {
		return 0
	}
	return float64(longest/median - 1)
}

// noteActivity lets each instant stand for an equal part of the run.
func (c *counter) noteActivity(instant int) {
	part := c.job.Length / float64(len(c.job.Instants))
	start, end := float64(instant)*part, min(c.job.Length, float64(instant+1)*part)
	for rank, root := range c.root {
		if kind := c.states[rank].Kind; root != noRank || kind == Working || kind == OwnFile {
			c.tally.Spend(rank, start, end, root != noRank && c.states[rank].PollPause == 0)
		}
	}
}

// A rank that sleeps between polls for something that has come neither waits, nor works, nor moves data.
func (c *counter) isUnseen(rank int32) bool {
	return c.states[rank].Kind == Unknown || c.states[rank].Dozes && c.root[rank] == noRank || c.job.Ranks[rank].States == nil
}

// mayBeWaiting says whether a call for which no root was found cannot be called transfer either.
func (c *counter) mayBeWaiting(rank int) bool {
	s := &c.states[rank]
	if s.Kind != OnPeers {
		return s.Until == Never || s.Kind == OnAnotherJob || c.clocks != clocksChecked
	}
	return s.Until == Never || slices.ContainsFunc(s.Peers[:], func(peer int32) bool {
		return peer != NoPeer && (c.isUnseen(peer) || c.clocks != clocksChecked && c.job.Ranks[peer].Machine != c.job.Ranks[rank].Machine)
	})
}

// burst returns the work of a root's burst, and how much of it is done.
func (c *counter) burst(root int32) (work, done float32) {
	s := &c.states[root]
	work, done = s.Work, s.Work
	if s.Until != Never {
		done -= s.Until
	}
	if c.job.SharedCores && work > 0 { // waiting for a core is no work then
		return work - s.Queued, done * (work - s.Queued) / work
	}
	return work, done
}

// ownWork returns what a waiter did while its root's burst ran, or else last.
func (c *counter) ownWork(waiter, root int32) float32 {
	w := &c.states[waiter]
	switch {
	case w.Kind == SharedFile:
		return w.Work - w.InFile - w.Queued
	case w.Earlier > 0 && c.states[root].overlaps(w.Earlier, w.EarlierEnd):
		return w.Earlier
	}
	return w.Work
}

// overlaps says whether this burst ran at the same time as other work, which ended so long before the instant.
func (s *State) overlaps(work, ended float32) bool {
	return s.Since-ended > minOverlapShare*min(work, s.Work)
}

func (c *counter) reason(waiter, root int32) reason {
	w, own := &c.states[waiter], c.ownWork(waiter, root)
	work, done := c.burst(root)
	alongside := w.Kind == SharedFile || c.states[root].overlaps(own, w.Since) && own >= idleShare*work
	switch {
	case !alongside && work <= heavierRatio*max(own, w.Earlier):
		return oneAfterOther
	case work > heavierRatio*own && done > own:
		return heavier
	case !alongside:
		return oneAfterOther
	}
	return outOfStep
}

func (c *counter) countHoldups(instant int32) {
	type account struct {
		root   int32
		via    *gathering
		inTurn bool
	}
	var accounts []account
	sums := map[account]*Holdup{}
	for i, root := range c.root {
		if root == noRank {
			continue
		}
		waiter := int32(i)
		why := c.reason(waiter, root)
		if c.states[waiter].PollPause > 0 { // whether it works or waits, it is no later than its root
			if why != outOfStep {
				c.tallies[waiter].polling++
			}
			continue
		}
		c.tallies[waiter].waiting[why]++
		if why != heavier && !c.states[waiter].inCollective() {
			c.lagging++
		}
		if why == outOfStep {
			continue
		}
		key := account{root, c.via[waiter], why == oneAfterOther}
		if sums[key] == nil {
			sums[key], accounts = &Holdup{instant, root, waiter, waiter, 0, key.inTurn}, append(accounts, key)
		}
		sums[key].Seconds++
		if c.draw.IntN(int(sums[key].Seconds)) == 0 {
			sums[key].AnyWaiter = waiter
		}
	}
	var heaviest float32
	for _, key := range accounts {
		h, culprits := *sums[key], []int32{key.root}
		if work, _ := c.burst(key.root); key.inTurn {
			c.tallies[key.root].keptWaitingInTurn++
			if len(c.working) == 1 {
				c.tallies[key.root].keptWaitingAlone++
			}
		} else {
			heaviest = max(heaviest, work)
		}
		// A collective would wait as long for any of the members that are late and have too much to do.
		if key.via != nil && !key.inTurn {
			culprits = slices.DeleteFunc(slices.Clone(key.via.late), func(late int32) bool { return c.reason(h.Waiter, late) != heavier })
		}
		h.Seconds /= float32(len(culprits))
		for _, h.Culprit = range culprits {
			c.holdups = append(c.holdups, h)
		}
	}
	if heaviest > 0 && heaviest > heavierRatio*c.medianWork() {
		c.heavyInstants++
		if heaviest > heavierRatio*c.usualBurst {
			c.rareInstants++
		}
	}
}

func (c *counter) medianWork() float32 {
	work := make([]float32, len(c.states))
	for rank, root := range c.root {
		work[rank] = max(c.states[rank].Work, c.states[rank].Earlier)
		if root != noRank && c.reason(int32(rank), root) == heavier {
			work[rank] = c.ownWork(int32(rank), root)
		}
	}
	median, _ := selectk.Select(work, (len(work)-1)/2) // there is a rank, and no NaN
	return median
}

// hasExcessWork says whether a rank is at work beyond the median burst. One that thereby keeps another from its core ends no chain of waits.
func (c *counter) hasExcessWork() bool {
	work := make([]float32, len(c.states))
	for rank, s := range c.states {
		switch {
		case s.Kind == Working:
			work[rank], _ = c.burst(int32(rank))
		case s.Work < sliverShare*s.Earlier:
			work[rank] = s.Earlier
		default:
			work[rank] = s.Work
		}
	}
	median, _ := selectk.Select(work, (len(work)-1)/2) // there is a rank, and no NaN
	return slices.ContainsFunc(c.working, func(rank int32) bool {
		work, done := c.burst(rank)
		return work > heavierRatio*median && done > median
	})
}

// Burst returns the start and the end, within the run, of the culprit's burst in a holdup.
func (job *Job) Burst(h Holdup) (start, end float64) {
	s, at := &job.Ranks[h.Culprit].States[h.Instant], job.Instants[h.Instant]
	return max(0, at-float64(s.Since)), min(job.Length, at+float64(s.Until))
}
