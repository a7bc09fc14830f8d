package monitor

import (
	"bytes"
	"os"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/outlierprobe/outlierprobe/collective/internal/goroutine"
)

// computeClock is one goroutine's. It stands still while that is inside the monitored Comm or, where all ranks take turns on cores, waits for one.
type computeClock struct {
	owner uintptr      // the goroutine
	stood atomic.Int64 // nanoseconds
	reads atomic.Int64 // of a crowded one

	mu       sync.Mutex // a timer may be stopped by another goroutine
	coreWait coreWait
	crowded  crowdedClock

	// Only the owner uses these.
	timers int  // that are running
	timed  span // by those that have stopped
}

// reading is the time since New, and how much of it a clock has run.
type reading struct {
	clock   *computeClock
	elapsed time.Duration
	onClock span
}

func (m *Monitor) read(c *computeClock) reading {
	if !m.sharesCores {
		return c.at(time.Since(m.start))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if m.hasOwnProcess {
		c.stood.Add(int64(c.coreWait.sinceLast()))
		return c.at(time.Since(m.start))
	}
	c.stood.Add(int64(c.crowded.advance(m, c.owner == goroutine.Current())))
	c.reads.Add(1)
	now := c.at(c.crowded.elapsed)
	now.onClock.add(c.crowded.parts)
	return now
}

func (c *computeClock) at(elapsed time.Duration) reading {
	return reading{c, elapsed, span{total: elapsed - time.Duration(c.stood.Load())}}
}

// threadCPU is that of a locked goroutine from New to the last reading, and 0 for any other.
func (c *computeClock) threadCPU() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.crowded.threadCPU - c.crowded.firstThreadCPU
}

// ownClock returns the clock of the calling goroutine.
func (m *Monitor) ownClock() *computeClock {
	id := goroutine.Current()
	clock, known := m.clocks.Load(id)
	if !known {
		clock, _ = m.clocks.LoadOrStore(id, &computeClock{owner: id})
	}
	return clock.(*computeClock)
}

// openScheduler opens the count that Linux keeps of a thread's waiting for a core. Without one it returns nil, which fails to read.
func openScheduler(thread string) *os.File {
	file, _ := os.Open("/proc/" + thread + "/schedstat")
	return file
}

func timeQueued(scheduler *os.File) (time.Duration, error) {
	var text [64]byte
	n, err := scheduler.ReadAt(text[:], 0)
	if n == 0 {
		return 0, err
	}
	_, rest, _ := bytes.Cut(text[:n], []byte(" "))
	second, _, _ := bytes.Cut(rest, []byte(" "))
	nanoseconds, err := strconv.ParseInt(string(second), 10, 64)
	return time.Duration(nanoseconds), err
}

// entry is the start of a call of the monitored Comm.
type entry struct {
	reading
	inBackground          bool          // there are no timers, and the caller is not the goroutine of Step
	processCPU, threadCPU time.Duration // if so
}

func (m *Monitor) enter() entry {
	e := entry{reading: m.read(m.ownClock())}
	e.inBackground = e.clock != m.stepClock.Load() && m.work.total.Load() == 0
	if e.inBackground {
		runtime.LockOSThread()
		e.processCPU, e.threadCPU = m.rankCPU(processClock), m.rankCPU(threadClock)
	}
	return e
}

func (m *Monitor) leave(e entry) {
	now := m.read(e.clock)
	inside := now.onClock.minus(e.onClock)
	e.clock.stood.Add(int64(inside.total))
	if inside.offCPU > 0 || inside.queued > 0 {
		e.clock.mu.Lock()
		e.clock.crowded.parts = e.clock.crowded.parts.minus(inside)
		e.clock.mu.Unlock()
	}
	m.waited.Add(int64(now.elapsed - e.elapsed))
	if e.inBackground {
		cpu, spun := m.rankCPU(processClock), m.rankCPU(threadClock)-e.threadCPU
		runtime.UnlockOSThread()
		m.background.idle.Add(int64(max(inside.total-(cpu-e.processCPU-spun), 0)))
		m.background.offCPU.Store(int64(now.elapsed - cpu))
	}
}

// rankCPU reads a CPU clock, unless that is other ranks' as well.
func (m *Monitor) rankCPU(clock int32) time.Duration {
	if !m.hasOwnProcess {
		return 0
	}
	return readClock(clock)
}

// background sums up the calls of other goroutines than that of Step, in nanoseconds.
type background struct {
	idle   atomic.Int64 // in this step, while no other thread computed
	offCPU atomic.Int64 // the elapsed time less the process's CPU time, when the last one ended
}

// outsideOfComm returns the time of a step that the rank has not spent waiting, in the Comm or for a goroutine in there.
func (m *Monitor) outsideOfComm(now reading) span {
	outside, idle := now.onClock.minus(m.log.onClock), time.Duration(m.background.idle.Swap(0))
	// A rank that stayed off the CPU after the last call was not waiting for that, but for a file or the like, unless for a core.
	if idle > 0 && (m.sharesCores && m.hasOwnProcess || now.elapsed-m.rankCPU(processClock)-time.Duration(m.background.offCPU.Load()) < idle/16) {
		return outside.minus(span{total: idle, offCPU: idle, asleep: idle, parked: idle})
	}
	return outside
}

// Limits on the steps that are kept between two verdicts. Past them, neighbouring steps are added up and count as one.
const (
	maxRankSteps = 1 << 16
	maxJobSteps  = 1 << 22 // of all ranks together, which rank 0 receives
	minRankSteps = 16
)

// stepLog has the rank's work in each step since it last reported. Only the goroutine that calls Step uses it.
type stepLog struct {
	merged         int    // so many steps make one entry
	steps          int    // that the entries hold
	timed, outside []span // as recorded, and outside the monitored Comm
	totalOutside   span

	// Where the last step ended.
	reading
	waited time.Duration
	work   span
}

// endStep logs the work since the end of the last step.
func (m *Monitor) endStep() {
	l, now := &m.log, m.read(m.ownClock())
	waited, work := time.Duration(m.waited.Load()), m.work.load()
	outside := m.outsideOfComm(now)
	if now.clock != l.clock { // the step began on another goroutine
		outside = span{total: max((now.elapsed-l.elapsed)-(waited-l.waited), 0)}
		m.stepClock.Store(now.clock)
	}
	if l.steps%l.merged == 0 {
		l.timed, l.outside = append(l.timed, span{}), append(l.outside, span{})
	}
	l.steps++
	l.timed[len(l.timed)-1].add(work.minus(l.work))
	l.outside[len(l.outside)-1].add(outside)
	l.totalOutside.add(outside)
	l.reading, l.waited, l.work = now, waited, work
}
