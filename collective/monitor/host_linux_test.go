package monitor

import (
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outlierprobe/outlierprobe/collective"
	"github.com/outlierprobe/outlierprobe/collective/local"
	"github.com/outlierprobe/outlierprobe/profile"
)

// With eight ranks to a core, each spends most of its time waiting for one. Other load only adds to that.
func TestWaitingForASharedCoreIsNotCompute(t *testing.T) {
	const work = 20 * time.Millisecond
	ranks := 8 * allowedCores().Count()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(ranks))
	require.NoError(t, local.Run(ranks, func(c collective.Comm) error {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		m, err := New(c, Options{})
		if err != nil {
			return err
		}
		timer := m.Start()
		for end := readClock(threadClock) + work; readClock(threadClock) < end; {
			_ = time.Now()
		}
		timer.Stop()
		p, err := m.Profile()
		if err == nil && c.Rank() == 0 {
			loads := slices.Sorted(slices.Values(p.Values(profile.Compute)))
			assert.Greater(t, loads[ranks/2], 0.9*work.Seconds())
			assert.Less(t, loads[ranks/2], p.Elapsed/2)
		}
		return err
	}))
}
