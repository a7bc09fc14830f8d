package profile_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/outlierprobe/outlierprobe/profile"
)

func TestWhatEvenTotalsMayHide(t *testing.T) {
	assert.InDelta(t, 4, analyze(t, timed(10, 6, 6)).Timing.Unseen, 1e-9, "the time in MPI")
	assert.InDelta(t, 2, analyze(t, timed(10, 1, 1, 1)).Timing.Unseen, 1e-9, "the others' work")
	assert.Zero(t, analyze(t, timed(10, 9.5, 9.5)).Timing.Unseen, "too little time in MPI")
	assert.Zero(t, analyze(t, timed(10, 0.1, 0.1, 0.2)).Timing.Unseen, "too little work")
}

func TestEvenPhasesLeaveLongCallsInDoubt(t *testing.T) {
	p := timed(10, 6, 6)
	p.Calls = []profile.Call{{Name: "MPI_Barrier", Count: 40, Seconds: 4}, {Rank: 1, Name: "MPI_Barrier", Count: 40, Seconds: 4}}
	for _, name := range []string{"setup", "solve"} {
		p.Phases = append(p.Phases, profile.Phase{Name: name, Elapsed: 5, Metrics: []profile.Metric{profile.Compute.Of(3, 3)}})
	}
	a := analyze(t, p)
	assert.True(t, a.Timing.Stepwise)
	assert.Equal(t, profile.Incomplete, a.Status())
}

// Rank 0 waits for 4 of 10 s in barriers, and rank 1 makes the calls of each case.
func TestEvenTotalsWithWaitsOnEveryRank(t *testing.T) {
	call := func(name string, count, bytes int64, seconds float64) profile.Call {
		return profile.Call{Rank: 1, Name: "MPI_" + name, Count: count, BytesSent: bytes, Seconds: seconds}
	}
	atBest := func(seconds float64, c profile.Call) profile.Call {
		c.FastestSeconds = seconds
		return c
	}
	for name, c := range map[string]struct {
		calls []profile.Call
		want  profile.Status
	}{
		"barriers":                  {[]profile.Call{call("Barrier", 40, 0, 4)}, profile.Incomplete},
		"many quick barriers":       {[]profile.Call{call("Barrier", 1e5, 0, 4)}, profile.Balanced},
		"barriers that hide little": {[]profile.Call{call("Barrier", 40, 0, 0.9)}, profile.Balanced},
		"a small reduction":         {[]profile.Call{call("Allreduce", 40, 320, 3), call("Send", 40, 1e9, 1)}, profile.Incomplete},
		"a large reduction":         {[]profile.Call{call("Allreduce", 40, 1e9, 4)}, profile.Balanced},
		"one that is always slow":   {[]profile.Call{atBest(2, call("Allreduce", 40, 1e9, 4))}, profile.Balanced},
		"one that can be quick":     {[]profile.Call{atBest(0.2, call("Allreduce", 40, 1e9, 4))}, profile.Incomplete},
		"many on shared cores":      {[]profile.Call{atBest(0.2, call("Allreduce", 4000, 1e9, 4))}, profile.Balanced},
		"calls without names":       {[]profile.Call{{Rank: 1, Name: profile.AllCalls, Count: 40, Seconds: 4}}, profile.Incomplete},
		"unknown sizes":             {[]profile.Call{call("Allreduce", 40, 0, 4)}, profile.Incomplete},
		"steps of 2 ms":             {[]profile.Call{call("Allreduce", 5000, 4e4, 4)}, profile.Incomplete},
		"a small transpose":         {[]profile.Call{call("Alltoall", 40, 1e6, 4)}, profile.Incomplete},
		"a large transpose":         {[]profile.Call{call("Alltoall", 40, 1e9, 4)}, profile.Balanced},
		"a small halo":              {[]profile.Call{call("Isend", 40, 320, 0), call("Waitall", 40, 0, 4)}, profile.Incomplete},
		"a large halo":              {[]profile.Call{call("Isend", 40, 1e9, 0), call("Waitall", 40, 0, 4)}, profile.Balanced},
		"an uncounted halo":         {[]profile.Call{call("Bcast", 1, 8, 0), call("Startall", 40, 0, 0), call("Waitall", 40, 0, 4)}, profile.Incomplete},
		"files":                     {[]profile.Call{call("Bcast", 1, 8, 0), call("File_write_all", 40, 0, 4)}, profile.Balanced},
	} {
		p := timed(10, 6, 6)
		p.Calls = append([]profile.Call{{Name: "MPI_Barrier", Count: 40, Seconds: 4}}, c.calls...)
		assert.Equal(t, c.want, analyze(t, p).Status(), name)
	}

	alone := timed(10, 6)
	alone.Calls = []profile.Call{{Name: "MPI_Barrier", Count: 40, Seconds: 4}}
	assert.Equal(t, profile.Balanced, analyze(t, alone).Status(), "a single rank waits for nobody")
}
