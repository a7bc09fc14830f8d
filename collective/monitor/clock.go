package monitor

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/outlierprobe/outlierprobe/collective/internal/goroutine"
)

// computeClock is one goroutine's. It stands still while that is inside the monitored Comm or, where all ranks take turns on cores, waits for one.
type computeClock struct {
	stood    atomic.Int64 // nanoseconds
	mu       sync.Mutex   // a timer may be stopped by another goroutine
	coreWait coreWait
}

// reading is the time since New, and how much of it a clock has run.
type reading struct {
	clock            *computeClock
	elapsed, onClock time.Duration
}

func (m *Monitor) read(c *computeClock) reading {
	if m.sharesCores {
		c.mu.Lock()
		c.stood.Add(int64(c.coreWait.sinceLast(m.hasOwnProcess)))
		c.mu.Unlock()
	}
	elapsed := time.Since(m.start)
	return reading{c, elapsed, elapsed - time.Duration(c.stood.Load())}
}

// ownClock returns the clock of the calling goroutine.
func (m *Monitor) ownClock() *computeClock {
	id := goroutine.Current()
	clock, known := m.clocks.Load(id)
	if !known {
		clock, _ = m.clocks.LoadOrStore(id, new(computeClock))
	}
	return clock.(*computeClock)
}

// entry is the start of a call of the monitored Comm.
type entry struct {
	reading
	inBackground          bool          // there are no timers, and the caller is not the goroutine of Step
	processCPU, threadCPU time.Duration // if so
}

func (m *Monitor) enter() entry {
	e := entry{reading: m.read(m.ownClock())}
	e.inBackground = e.clock != m.stepClock.Load() && m.work.Load() == 0
	if e.inBackground {
		runtime.LockOSThread()
		e.processCPU, e.threadCPU = m.rankCPU(processClock), m.rankCPU(threadClock)
	}
	return e
}

func (m *Monitor) leave(e entry) {
	now := m.read(e.clock)
	e.clock.stood.Add(int64(now.onClock - e.onClock))
	m.waited.Add(int64(now.elapsed - e.elapsed))
	if e.inBackground {
		cpu, spun := m.rankCPU(processClock), m.rankCPU(threadClock)-e.threadCPU
		runtime.UnlockOSThread()
		m.background.idle.Add(int64(max(now.onClock-e.onClock-(cpu-e.processCPU-spun), 0)))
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
func (m *Monitor) outsideOfComm(now reading) time.Duration {
	outside, idle := now.onClock-m.log.onClock, time.Duration(m.background.idle.Swap(0))
	// A rank that stayed off the CPU after the last call was not waiting for that, but for a file or the like, unless for a core.
	if idle > 0 && (m.sharesCores && m.hasOwnProcess || now.elapsed-m.rankCPU(processClock)-time.Duration(m.background.offCPU.Load()) < idle/16) {
		return outside - idle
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
	merged         int     // so many steps make one entry
	steps          int     // that the entries hold
	timed, outside []int64 // nanoseconds: as recorded, and outside the monitored Comm
	totalOutside   int64

	// Where the last step ended.
	reading
	waited, work time.Duration
}

// endStep logs the work since the end of the last step.
func (m *Monitor) endStep() {
	l, now := &m.log, m.read(m.ownClock())
	waited, work := time.Duration(m.waited.Load()), time.Duration(m.work.Load())
	outside := max(m.outsideOfComm(now), 0)
	if now.clock != l.clock { // the step began on another goroutine
		outside = max((now.elapsed-l.elapsed)-(waited-l.waited), 0)
		m.stepClock.Store(now.clock)
	}
	if l.steps%l.merged == 0 {
		l.timed, l.outside = append(l.timed, 0), append(l.outside, 0)
	}
	l.steps++
	l.timed[len(l.timed)-1] += int64(work - l.work)
	l.outside[len(l.outside)-1] += int64(outside)
	l.totalOutside += int64(outside)
	l.reading, l.waited, l.work = now, waited, work
}
