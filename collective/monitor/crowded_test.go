//go:build linux || darwin

package monitor

import (
	"iter"
	"log/slog"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/outlierprobe/outlierprobe/collective"
	"github.com/outlierprobe/outlierprobe/collective/local"
	"github.com/outlierprobe/outlierprobe/profile"
)

func TestOnlyWhatTheRunQueueCannotExplainIsWork(t *testing.T) {
	const s = time.Second
	for name, test := range map[string]struct {
		measured spans
		want     column
	}{
		"one of three equal ranks is queued": {spans{{s, 0, 0, 0, 0}, {2 * s, s, 0, 0, 0}, {s, 0, 0, 0, 0}}, column{1, 1, 1}},
		"a queued rank hides no slow one":    {spans{{2 * s, 0, 0, 0, 0}, {2 * s, s, 0, 0, 0}, {s, 0, 0, 0, 0}}, column{2, 1, 1}},
		"all may sleep as long as one does":  {spans{{2 * s, s, 0, 0, 0}, {3 * s, 2 * s, 0, 0, 0}, {2 * s, s, s, 0, 0}}, column{2, 2, 2}},
		"only one sleeps":                    {spans{{s, 0, 0, 0, 0}, {2 * s, s, 0, 0, 0}, {4 * s, 3 * s, 3 * s, 0, 0}}, column{1, 2, 4}},
		"other goroutines do the work":       {spans{{2 * s, 2 * s, 0, 0, 0}, {3 * s, 3 * s, 0, 0, 0}, {4 * s, 4 * s, 0, 0, 0}}, column{2, 2, 2}},
		"the host starves them all":          {spans{{4 * s, 3 * s, 0, 0, 2 * s}, {4 * s, 3 * s, 0, 0, 2 * s}, {5 * s, 3 * s, 0, 0, 2 * s}}, column{1, 1, 2}},
	} {
		assert.Equal(t, test.want, test.measured.work(2), name)
	}
}

func TestOneLongSleepExcusesNoLaterWaiting(t *testing.T) {
	const s = time.Second
	before := &columns{measured: spans{{9 * s, 9 * s, 9 * s, 0, 0}, {}}}
	before.settle(nil, 1)
	now := &columns{measured: spans{{10 * s, 9 * s, 9 * s, 0, 0}, {2 * s, s, 0, 0, 0}}}
	now.settle(before, 1)
	assert.Equal(t, column{10, 1}, now.compute)
}

func TestOnlyARankThatMayHaveBeenBlockedHasSlept(t *testing.T) {
	asleep := func(looks int, isBlocked bool) time.Duration {
		m, c := &Monitor{start: time.Now().Add(-time.Hour), cores: 1}, &crowdedClock{}
		for range looks {
			c.see(isBlocked, time.Second)
		}
		c.advance(m, true)
		return c.parts.asleep
	}
	assert.Zero(t, asleep(convincingLooks, false))
	assert.Positive(t, asleep(convincingLooks-1, false))
	assert.Positive(t, asleep(convincingLooks, true))
	assert.False(t, (&crowdedClock{looks: 1}).mayHaveSlept(time.Second, time.Second), "on a busy host it must be seen blocked")
}

func compute(cpu time.Duration) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	for end := readClock(threadClock) + cpu; readClock(threadClock) < end; {
		for range 1000 {
			_ = time.Now()
		}
	}
}

// crowd runs one step of eight ranks on one core.
func crowd(t *testing.T, step func(m *Monitor, rank int)) (v *Verdict, p *profile.Profile) {
	t.Helper()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	require.NoError(t, local.Run(8, func(c collective.Comm) error {
		m, err := New(c, Options{Every: 1, Logger: slog.New(slog.DiscardHandler)})
		if err != nil {
			return err
		}
		step(m, c.Rank())
		verdict, err := m.Step()
		if err != nil {
			return err
		}
		whole, err := m.Profile()
		if c.Rank() == 0 {
			v, p = verdict, whole
		}
		return err
	}))
	return v, p
}

// A pause of the whole process adds the same to all ranks, so the test goes by their differences.
func TestWaitingOnTheRunQueueIsNotCompute(t *testing.T) {
	const work = 30 * time.Millisecond
	for _, timed := range []bool{false, true} {
		_, p := crowd(t, func(m *Monitor, rank int) {
			if timed {
				defer m.Start().Stop()
			}
			compute(work * time.Duration(1+4*(rank/7)))
			assert.NoError(t, collective.Agree(m.Comm(), nil))
		})
		loads := p.Values(profile.Compute)
		assert.Empty(t, p.Interrupted)
		assert.Greater(t, slices.Min(loads), 0.9*work.Seconds())
		assert.InDelta(t, 4*work.Seconds(), loads[7]-slices.Max(loads[:7]), work.Seconds()/3)
		assert.Less(t, slices.Min(loads), p.Elapsed-3*work.Seconds())
	}
}

func TestWorkInOtherGoroutinesOfACrowdIsNeverCalledBalanced(t *testing.T) {
	v, p := crowd(t, func(m *Monitor, rank int) {
		defer m.Start().Stop()
		var wg sync.WaitGroup
		wg.Go(func() { compute(time.Duration(1+rank) * 5 * time.Millisecond) })
		wg.Wait()
	})
	a, err := profile.Analyze(p, profile.Options{})
	require.NoError(t, err)
	assert.NotEqual(t, profile.Balanced, a.Status())
	assert.NotEqual(t, Balanced, v.Decider.Pattern)
}

// The others keep the core busy for longer than the first rank to start is blocked.
func TestARankThatBlocksBehindBusyOnesIsNeverCalledBalanced(t *testing.T) {
	const pause = 350 * time.Millisecond
	for name, block := range map[string]func(){
		"sleep":   func() { time.Sleep(pause) },
		"channel": func() { <-time.After(pause) },
		"kernel":  func() { _, _ = unix.Poll(nil, int(pause.Milliseconds())) },
	} {
		var taken atomic.Bool
		v, p := crowd(t, func(m *Monitor, _ int) {
			defer m.Start().Stop()
			if !taken.Swap(true) {
				block()
			}
			compute(pause / 6)
		})
		a, err := profile.Analyze(p, profile.Options{})
		require.NoError(t, err)
		assert.NotEqual(t, profile.Balanced, a.Status(), name)
		assert.NotEqual(t, Balanced, v.Decider.Pattern, name)
	}
}

func TestTheWatchEndsWithTheRanks(t *testing.T) {
	crowd(t, func(m *Monitor, _ int) { m.Time(time.Second) })
	assert.Eventually(t, func() bool {
		parkWatch.mu.Lock()
		defer parkWatch.mu.Unlock()
		return len(parkWatch.clocks) == 0
	}, time.Minute, time.Millisecond)
}

func TestAPulledIteratorSurvivesNew(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	require.NoError(t, local.Run(2, func(c collective.Comm) error {
		next, stop := iter.Pull(slices.Values([]int{7}))
		defer stop()
		_, err := New(c, Options{})
		first, _ := next()
		assert.Equal(t, 7, first)
		return err
	}))
}
