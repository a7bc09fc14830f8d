package monitor

import (
	"math"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"gonum.org/v1/gonum/floats"
)

// Ranks of one process that outnumber its cores wait on Go's run queue, where no clock can tell them from ranks that
// sleep. So their times come with bounds, and rank 0 counts only what the queue cannot explain.

const (
	// maxLockedRanks keeps the threads within what containers allow.
	maxLockedRanks = 256
	// timeSlice is how long Go lets a goroutine run while others wait. One without a thread of its own is taken to have run so long.
	timeSlice = 10 * time.Millisecond
	oneMoment = time.Millisecond / 4
	// A goroutine that so many looks in a row find running or queued is taken not to sleep.
	convincingLooks = 8
)

// span is a length of time. Its parts are 0 unless ranks crowd one process.
type span struct {
	total  time.Duration
	offCPU time.Duration // in which the goroutine was blocked or queued
	asleep time.Duration // of that, the least that it was blocked: other goroutines cannot have held all cores for longer
	parked time.Duration // how long it was seen blocked. That is too long, as Go wakes no sleeper while others hold the cores.
	queued time.Duration // beside the total: how long the kernel kept it from a core, while it held one of Go's processors
}

func (s *span) add(t span) {
	*s = span{s.total + t.total, s.offCPU + t.offCPU, s.asleep + t.asleep, s.parked + t.parked, s.queued + t.queued}
}

func (s span) minus(t span) span {
	return span{max(s.total-t.total, 0), max(s.offCPU-t.offCPU, 0), max(s.asleep-t.asleep, 0), max(s.parked-t.parked, 0), max(s.queued-t.queued, 0)}
}

// sharedSpan is a span to which many goroutines add.
type sharedSpan struct{ total, offCPU, asleep, parked, queued atomic.Int64 }

func (s *sharedSpan) add(t span) {
	s.total.Add(int64(t.total))
	if t.offCPU > 0 || t.queued > 0 {
		s.offCPU.Add(int64(t.offCPU))
		s.asleep.Add(int64(t.asleep))
		s.parked.Add(int64(t.parked))
		s.queued.Add(int64(t.queued))
	}
}

func (s *sharedSpan) load() span {
	of := func(part *atomic.Int64) time.Duration { return time.Duration(part.Load()) }
	return span{of(&s.total), of(&s.offCPU), of(&s.asleep), of(&s.parked), of(&s.queued)}
}

// crowdedClock adds up the parts of a goroutine's span.
type crowdedClock struct {
	parts span // but for its total, which the computeClock keeps

	isLocked       bool     // the goroutine has a thread to itself
	scheduler      *os.File // of that thread
	firstThreadCPU time.Duration

	elapsed, processCPU, threadCPU, queued, allQueued time.Duration // at the last reading

	looks, looksBlocked int // of the parkWatch, since the last reading
}

// see notes a look that stands for so much time.
func (c *crowdedClock) see(isBlocked bool, interval time.Duration) {
	c.looks++
	if isBlocked {
		c.looksBlocked++
		c.parts.parked += interval
	}
}

// mayHaveSlept asks the looks. allQueued lags until the others read their clocks, so on a busy host it shows sleep where there is none.
func (c *crowdedClock) mayHaveSlept(ownCPU, queued time.Duration) bool {
	isHostBusy := queued > ownCPU/4
	return c.looksBlocked > 0 || c.looks == 0 || c.looks < convincingLooks && !isHostBusy
}

// allQueued is how long the kernel has kept all locked goroutines from a core. They hold Go's processors meanwhile.
var allQueued atomic.Int64

// lock keeps the calling goroutine on its thread for good, so that the thread's clocks are its own.
func (c *crowdedClock) lock() {
	runtime.LockOSThread()
	c.isLocked, c.scheduler = true, openScheduler("thread-self")
	c.readThread()
	c.firstThreadCPU = c.threadCPU
}

func (c *crowdedClock) readThread() {
	c.threadCPU = readClock(threadClock)
	if queued, err := timeQueued(c.scheduler); err == nil {
		c.queued = queued
	}
}

// advance takes in the time since the last reading, and returns how long the kernel has kept the goroutine from a core.
func (c *crowdedClock) advance(m *Monitor, isOwner bool) (queued time.Duration) {
	last := *c
	// Reading a CPU clock often ends a time slice, and all figures must be of one moment.
	for tries := 0; tries == 0 || tries < 3 && time.Since(m.start)-c.elapsed > oneMoment; tries++ {
		c.elapsed, c.processCPU = time.Since(m.start), readClock(processClock)
		if c.isLocked && isOwner {
			c.readThread()
		}
	}
	queued = min(c.queued-last.queued, c.elapsed-last.elapsed)
	total, ownCPU := c.elapsed-last.elapsed-queued, timeSlice
	if c.isLocked && isOwner {
		ownCPU = max(c.threadCPU-last.threadCPU, 0)
	}
	ownCPU = min(ownCPU, total)
	c.allQueued = time.Duration(allQueued.Add(int64(queued)))
	crowded := max(c.processCPU-last.processCPU-ownCPU+c.allQueued-last.allQueued-queued, 0) / time.Duration(m.cores)
	c.parts.offCPU += total - ownCPU
	c.parts.queued += queued
	if c.mayHaveSlept(ownCPU, queued) {
		c.parts.asleep += max(total-ownCPU-crowded, 0)
	}
	c.looks, c.looksBlocked = 0, 0
	if !c.isLocked { // nobody looks at it
		c.parts.parked += total - ownCPU
	}
	return queued
}

// spans has one for each rank. It is nil if no rank knows it.
type spans []span

func (s *spans) add(rank, ranks int, t span) {
	if t.total == unknown {
		return
	}
	if *s == nil {
		*s = make(spans, ranks)
	}
	(*s)[rank].add(t)
}

const whyUndecided = "the ranks outnumber their process's cores, so no clock shows how long each sleeps or its other goroutines work; use more cores or MPI"

// since returns what has been added to an earlier state, which may be nil.
func (s spans) since(before spans) spans {
	grown := slices.Clone(s)
	for rank := range before {
		grown[rank] = grown[rank].minus(before[rank])
	}
	return grown
}

// asSeen returns the ranks' seconds if each was blocked for as long as it seemed to be, or nil if none was off the CPU.
func (s spans) asSeen() column {
	if !slices.ContainsFunc(s, func(rank span) bool { return rank.offCPU > 0 }) {
		return nil
	}
	work := make(column, len(s))
	for i, rank := range s {
		work[i] = max(rank.total-max(rank.offCPU-max(rank.asleep, rank.parked), 0), 0).Seconds()
	}
	return work
}

// hides reports whether the time that work leaves out is enough to hold an imbalance.
func (s spans) hides(work column) bool {
	const enough = 1.1
	var total time.Duration
	for _, rank := range s {
		total += rank.total
	}
	return total.Seconds() > enough*floats.Sum(work)
}

// work returns the ranks' seconds, less the waiting on the run queue. As the ranks may all block
// alike, each keeps as much of its time off the CPU as some rank is known to have been blocked.
func (s spans) work(cores int) column {
	if s == nil {
		return nil
	}
	var blocked, held time.Duration
	leastOffCPU := time.Duration(math.MaxInt64)
	for _, rank := range s {
		blocked, leastOffCPU = max(blocked, rank.asleep), min(leastOffCPU, rank.offCPU)
		held += rank.total - rank.offCPU + rank.queued
	}
	// What the ranks' own hold on the cores does not explain, they have waited for goroutines that work for them.
	blocked = max(blocked, leastOffCPU-held/time.Duration(cores))
	work := make(column, len(s))
	for i, rank := range s {
		work[i] = max(rank.total-max(rank.offCPU-blocked, 0), 0).Seconds()
	}
	return work
}
