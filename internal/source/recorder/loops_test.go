package recorder_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/outlierprobe/outlierprobe/internal/testkit/playback"
	"github.com/outlierprobe/outlierprobe/profile"
)

const end = 10 * time.Second // of the jobs that have one long loop

// polling returns ten steps. Rank 1 works for all of each and sends. Rank 0 works for a fifth, and then polls
// for that message with the given pause. Any further ranks work for a fifth, and wait for rank 1 in an Allreduce.
func polling(size int, pause time.Duration) []playback.Rank {
	const step = 50 * ms
	ranks := make([]playback.Rank, size)
	for start := time.Duration(0); start < 10*(step+ms); start += step + ms {
		sent, met := start+step, start+step+ms
		ranks[0].Events = append(ranks[0].Events, playback.Event{Enters: start + step/5, Leaves: sent, Call: playback.Poll, Peers: [2]int32{1}, PollNanos: int32(pause)})
		ranks[1].Events = append(ranks[1].Events, playback.Event{Enters: sent, Leaves: sent, Call: playback.Send})
		for rank := range ranks {
			enters := start + step/5
			if rank < 2 {
				enters = sent + pause
			}
			ranks[rank].Events = append(ranks[rank].Events, playback.Event{Enters: enters, Leaves: met, Call: playback.Allreduce})
		}
	}
	for rank := range ranks {
		ranks[rank].Events = append(ranks[rank].Events, playback.Event{Enters: 10 * (step + ms), Call: playback.Finalize})
	}
	return ranks
}

func (p played) testBusyLoops(t *testing.T) {
	for _, pause := range []time.Duration{2 * us, 400 * us} {
		a := analyzeFolder(t, p.play(t, polling(2, pause)))
		assert.Equal(t, profile.Incomplete, a.Status(), pause)
		assert.Equal(t, []int{0}, a.Pollers, pause)
		assert.InDelta(t, 0.2, a.Timing.Polling, 0.02, pause)
		assert.InDelta(t, 0.5, a.Profile.Values(profile.Compute)[0], 0.01, pause)
	}

	a := analyzeFolder(t, p.play(t, polling(5, 2*us)))
	assert.Equal(t, []int{1}, a.Decider.Outliers, "rank 0 may only be waiting")
	assert.Less(t, a.Profile.Steps.Caused[0], 0.01*a.Profile.Steps.Caused[1])

	interrupted := playback.Rank{Events: []playback.Event{
		{Enters: end / 5, Leaves: end - 5*ms, Call: playback.Poll, Peers: [2]int32{1, playback.InVain}, PollNanos: int32(20 * us)},
		{Enters: end, Leaves: end, Call: playback.Poll, Peers: [2]int32{1}}, {Enters: end, Call: playback.Finalize},
	}}
	a = analyzeFolder(t, p.play(t, []playback.Rank{interrupted, worker()}))
	assert.InDelta(t, 4, a.Timing.Polling, 0.05, "its last pause is long")

	apart := polling(2, 20*us)
	apart[1].Machine, apart[1].ClockAhead = 1, 7*ms
	a = analyzeFolder(t, p.play(t, apart))
	assert.Equal(t, []int{0}, a.Pollers, "on two hosts")
	assert.InDelta(t, 0.2, a.Timing.Polling, 0.02, "on two hosts")

	both := polling(2, 20*us)
	for i := 0; i < len(both[1].Events)-1; i += 2 {
		both[1].Events[i] = both[0].Events[i]
		both[1].Events[i].Peers[0] = 0
	}
	assert.Equal(t, profile.Balanced, analyzeFolder(t, p.play(t, both)).Status(), "ranks that poll for each other are at work")

	gaveUp := polling(2, 20*us)
	gaveUp[0].Events[0].Peers[1] = playback.InVain
	assert.Equal(t, profile.Incomplete, analyzeFolder(t, p.play(t, gaveUp)).Status(), "a loop that waits may time out once")
	for _, step := range []int{3, 6, 9} {
		gaveUp[0].Events[2*step].Peers[1] = playback.InVain
	}
	assert.Equal(t, profile.Incomplete, analyzeFolder(t, p.play(t, gaveUp)).Status(), "or often")
	for step := range 10 {
		gaveUp[0].Events[2*step].Peers[1] = playback.InVain
	}
	assert.Equal(t, profile.Balanced, analyzeFolder(t, p.play(t, gaveUp)).Status(), "a loop that never gets its message has work to do")
}

// Rank 1 works for 10 s. Rank 0 looks for its message once, works for 2 s, and then polls with a delay.
func (p played) testSlowLoops(t *testing.T) {
	for _, pause := range []time.Duration{ms, 2 * ms, 20 * ms, 400 * ms} {
		ranks := []playback.Rank{
			{Events: []playback.Event{
				{Enters: ms, Leaves: 2 * ms, Call: playback.Poll, Peers: [2]int32{1, playback.InVain}, PollNanos: int32(ms)},
				{Enters: end / 5, Leaves: end, Call: playback.Poll, Peers: [2]int32{1}, PollNanos: int32(pause)}, {Enters: end, Call: playback.Finalize},
			}},
			worker(),
		}
		p.assertUserDecides(t, ranks, pause.String())
	}
}

// Rank 0 polls every 2 ms from 2 s on, but a busy host keeps it from its core for most of every other second.
func (p played) testLoopOnBusyHost(t *testing.T) {
	var r playback.Rank
	for at := end / 5; at < end; at += 2 * time.Second {
		r.Events = append(r.Events,
			playback.Event{Enters: at, Leaves: at + 10*ms, Call: playback.Poll, Peers: [2]int32{1, playback.InVain}, PollNanos: int32(2 * ms)},
			playback.Event{Enters: at + 10*ms, Leaves: at + time.Second, Call: playback.LackCore},
			playback.Event{Enters: at + time.Second, Leaves: at + 2*time.Second, Call: playback.Poll, Peers: [2]int32{1, playback.InVain}, PollNanos: int32(2 * ms)},
			playback.Event{Enters: at + 2*time.Second, Leaves: at + 2*time.Second, Call: playback.Send, Peers: [2]int32{1}})
	}
	r.Events = append(r.Events, playback.Event{Enters: end, Leaves: end, Call: playback.Recv, Peers: [2]int32{1}}, playback.Event{Enters: end, Call: playback.Finalize})
	assert.InDelta(t, 4, analyzeFolder(t, p.play(t, []playback.Rank{r, worker()})).Timing.Polling, 0.05)
}

// Rank 0 polls every 20 µs from 2 s on, and makes other calls in between. It has its core for a quarter of the time.
func (p played) testQuickLoopOnBusyHost(t *testing.T) {
	const period = 20 * ms
	var r playback.Rank
	for at := end / 5; at < end; at += period {
		r.Events = append(r.Events,
			playback.Event{Enters: at, Leaves: at + period/4, Call: playback.Poll, Peers: [2]int32{1, playback.InVain}, PollNanos: int32(20 * us)},
			playback.Event{Enters: at + period/4, Leaves: at + period, Call: playback.LackCore},
			playback.Event{Enters: at + period, Leaves: at + period, Call: playback.Send, Peers: [2]int32{1}})
	}
	r.Events = append(r.Events, playback.Event{Enters: end, Leaves: end, Call: playback.Poll, Peers: [2]int32{1}}, playback.Event{Enters: end, Call: playback.Finalize})
	assert.InDelta(t, 4, analyzeFolder(t, p.play(t, []playback.Rank{r, worker()})).Timing.Polling, 0.05)
}

// Rank 0 polls only a few times in each wait, and rank 1 looks in vain for other messages as it works.
func (p played) testShortLoops(t *testing.T) {
	for _, pause := range []time.Duration{6 * ms, 10 * ms} {
		ranks := polling(2, pause)
		var events []playback.Event
		for _, e := range ranks[1].Events {
			if e.Call == playback.Send {
				events = append(events, playback.Event{Enters: e.Enters - 45*ms, Leaves: e.Enters, Call: playback.Poll, Peers: [2]int32{1, playback.InVain}, PollNanos: int32(ms)})
			}
			events = append(events, e)
		}
		ranks[1].Events = events
		a := analyzeFolder(t, p.play(t, ranks))
		assert.NotEqual(t, profile.Balanced, a.Status(), pause)
		assert.Equal(t, []int{0}, a.Pollers, pause)
	}
}

// Rank 1's work comes in bursts that are shorter than rank 0's pauses, as it keeps in step with others.
func (p played) testCulpritWithShortBursts(t *testing.T) {
	for _, pause := range []time.Duration{2 * ms, 10 * ms} {
		ranks := polling(2, pause)
		var events []playback.Event
		for _, e := range ranks[1].Events {
			for at := e.Enters - 48*ms; e.Call == playback.Send && at < e.Enters; at += ms {
				events = append(events, playback.Event{Enters: at, Leaves: at, Call: playback.Recv, Peers: [2]int32{1}})
			}
			events = append(events, e)
		}
		ranks[1].Events = events
		assert.Equal(t, []int{0}, analyzeFolder(t, p.play(t, ranks)).Pollers, pause)
	}
}

// The ranks work in turn. In the other's turn, each polls for its result, and also for news that it gets only after its own next turn.
func (p played) testWorkInALoopsLastPause(t *testing.T) {
	const turn, pause, anySource = end / 10, 5 * ms, -2
	ranks := make([]playback.Rank, 2)
	for i := range time.Duration(10) {
		r, other := &ranks[i%2], int32(1-i%2)
		r.Events = append(r.Events, playback.Event{Enters: i * turn, Leaves: i * turn, Call: playback.Poll, Peers: [2]int32{anySource}})
		for at := i*turn + turn/5; at < (i+1)*turn; at += pause {
			for _, source := range []int32{other, anySource} {
				r.Events = append(r.Events, playback.Event{Enters: at, Leaves: at + pause, Call: playback.Poll, Peers: [2]int32{source, playback.InVain}, PollNanos: int32(pause)})
			}
		}
		r.Events = append(r.Events, playback.Event{Enters: (i + 1) * turn, Leaves: (i + 1) * turn, Call: playback.Poll, Peers: [2]int32{other}})
	}
	for rank := range ranks {
		ranks[rank].Events = append(ranks[rank].Events, playback.Event{Enters: end, Call: playback.Finalize})
	}
	assert.InDelta(t, 4, analyzeFolder(t, p.play(t, ranks)).Timing.Polling, 0.05)
}

// assertUserDecides takes a job of 10 s in which rank 0 works for 2 s, and then runs in a loop of polls while rank 1 works.
func (p played) assertUserDecides(t *testing.T, ranks []playback.Rank, loop string) {
	t.Helper()
	t.Setenv("OUTLIERPROBE_POLLS", "")
	a := analyzeFolder(t, p.play(t, ranks))
	assert.Equal(t, profile.Incomplete, a.Status(), loop)
	assert.InDelta(t, 4, a.Timing.Polling, 0.05, loop)

	t.Setenv("OUTLIERPROBE_POLLS", "wait")
	a = analyzeFolder(t, p.play(t, ranks))
	assert.InDeltaSlice(t, []float64{2, 10}, a.Profile.Values(profile.Compute), 0.01, loop)
	assert.InDeltaSlice(t, []float64{0, 8}, a.Profile.Steps.Caused, 0.05, loop)

	t.Setenv("OUTLIERPROBE_POLLS", "work")
	assert.Equal(t, profile.Balanced, analyzeFolder(t, p.play(t, ranks)).Status(), loop)
}

// Rank 1's burst is known only as far as its next poll, so it is the heavier from 1.1 times rank 0's 2 s on.
func (p played) testPollingCulprit(t *testing.T) {
	const pause = int32(100 * us)
	ranks := []playback.Rank{
		{Events: []playback.Event{{Enters: end / 5, Leaves: end, Call: playback.Poll, Peers: [2]int32{1}, PollNanos: pause}, {Enters: end, Call: playback.Finalize}}},
		{Events: []playback.Event{
			{Leaves: end, Call: playback.Poll, Peers: [2]int32{0, playback.InVain}, PollNanos: pause},
			{Enters: end, Leaves: end, Call: playback.Send}, {Enters: end, Call: playback.Finalize},
		}},
	}
	a := analyzeFolder(t, p.play(t, ranks))
	assert.Equal(t, profile.Incomplete, a.Status())
	assert.InDelta(t, 3.9, a.Timing.Polling, 0.05)

	t.Setenv("OUTLIERPROBE_POLLS", "wait")
	a = analyzeFolder(t, p.play(t, ranks))
	assert.InDeltaSlice(t, []float64{2, 10}, a.Profile.Values(profile.Compute), 0.01)
	assert.InDeltaSlice(t, []float64{0, 7.8}, a.Profile.Steps.Caused, 0.05)
}

// sending returns a rank that works until start, and then sends to rank 1 after each period of polls, until rank 1's message comes at the end.
func sending(start, period, pause time.Duration) (r playback.Rank) {
	for ; start+period < end; start += period {
		r.Events = append(r.Events,
			playback.Event{Enters: start, Leaves: start + period, Call: playback.Poll, Peers: [2]int32{1, playback.InVain}, PollNanos: int32(pause)},
			playback.Event{Enters: start + period, Leaves: start + period, Call: playback.Send, Peers: [2]int32{1}})
	}
	r.Events = append(r.Events,
		playback.Event{Enters: start, Leaves: end, Call: playback.Poll, Peers: [2]int32{1}, PollNanos: int32(pause)}, playback.Event{Enters: end, Call: playback.Finalize})
	return r
}

func (p played) testSendingLoops(t *testing.T) {
	for _, loop := range []struct{ period, pause time.Duration }{{100 * ms, 100 * ms}, {100 * ms, 20 * us}, {time.Second, 10 * ms}, {5 * time.Second, 10 * ms}} {
		p.assertUserDecides(t, []playback.Rank{sending(end/5, loop.period, loop.pause), worker()}, fmt.Sprint(loop))
	}

	t.Setenv("OUTLIERPROBE_POLLS", "")
	const period = 100 * ms
	a := analyzeFolder(t, p.play(t, []playback.Rank{sending(end/5, 10*ms, 400), worker()}))
	assert.InDeltaSlice(t, []float64{0, 8}, a.Profile.Steps.Caused, 0.05, "a loop that only polls and sends is waiting")

	var consumer playback.Rank
	for at := period; at < end; at += period {
		consumer.Events = append(consumer.Events, playback.Event{Enters: at, Leaves: at, Call: playback.Recv})
	}
	consumer.Events = append(consumer.Events, worker().Events...)
	a = analyzeFolder(t, p.play(t, []playback.Rank{sending(0, period, period), consumer}))
	assert.Equal(t, profile.Balanced, a.Status(), "a rank that feeds another, and looks for its word to stop, is at work")
	assert.Zero(t, a.Timing.Polling)
}

// worker returns a rank that works until the end, and then sends to rank 0.
func worker() playback.Rank {
	return playback.Rank{Events: []playback.Event{{Enters: end, Leaves: end, Call: playback.Send}, {Enters: end, Call: playback.Finalize}}}
}

// Rank 0's loop gives up before rank 1's message comes, and blocks for it.
func (p played) testTimeouts(t *testing.T) {
	timeout := end - 10*ms
	timingOut := func(pause time.Duration, source int32) []playback.Rank {
		return []playback.Rank{{Events: []playback.Event{
			{Enters: end / 5, Leaves: timeout, Call: playback.Poll, Peers: [2]int32{source, playback.InVain}, PollNanos: int32(pause)},
			{Enters: timeout, Leaves: end, Call: playback.Recv, Peers: [2]int32{1}}, {Enters: end, Call: playback.Finalize},
		}}, worker()}
	}
	for _, pause := range []time.Duration{20 * us, 5 * ms} {
		p.assertUserDecides(t, timingOut(pause, 1), pause.String())
	}

	t.Setenv("OUTLIERPROBE_POLLS", "")
	a := analyzeFolder(t, p.play(t, timingOut(400, 1)))
	assert.InDeltaSlice(t, []float64{0, 8}, a.Profile.Steps.Caused, 0.05, "a loop that only polls is waiting")

	a = analyzeFolder(t, p.play(t, append(timingOut(20*us, 2), worker())))
	assert.Equal(t, profile.Balanced, a.Status(), "it has looked for another rank's message as it worked")

	timeout = end - 500*ms
	t.Setenv("OUTLIERPROBE_POLLS", "wait")
	a = analyzeFolder(t, p.play(t, timingOut(5*ms, 1)))
	assert.InDeltaSlice(t, []float64{0, 8}, a.Profile.Steps.Caused, 0.05, "the blocking is lost as well")
}

// Rank 0 takes a message of its own after each period of polls for rank 1's.
func (p played) testLoopsThatReceive(t *testing.T) {
	const period = 100 * ms
	receiving := func(pause time.Duration) []playback.Rank {
		r := sending(end/5, period, pause)
		for i := range r.Events {
			if e := &r.Events[i]; e.Call == playback.Send {
				e.Call, e.Peers[0] = playback.Recv, 0
			}
		}
		return []playback.Rank{r, worker()}
	}
	p.assertUserDecides(t, receiving(20*us), "busy")

	t.Setenv("OUTLIERPROBE_POLLS", "")
	assert.InDeltaSlice(t, []float64{0, 8}, analyzeFolder(t, p.play(t, receiving(400))).Profile.Steps.Caused, 0.05)
}

// Rank 1 polls as it works, and finds each of the signs of life that rank 0 sends from its own loop.
func (p played) testPaces(t *testing.T) {
	const period = 100 * ms
	var listener playback.Rank
	for at := time.Duration(0); at < end; at += period {
		listener.Events = append(listener.Events, playback.Event{Enters: at, Leaves: at + period, Call: playback.Poll, PollNanos: int32(ms / 2)})
	}
	listener.Events = append(listener.Events, worker().Events...)
	for _, pause := range []time.Duration{20 * us, ms / 2, period} {
		a := analyzeFolder(t, p.play(t, []playback.Rank{sending(end/5, period, pause), listener}))
		assert.Equal(t, profile.Incomplete, a.Status(), pause)
		assert.Contains(t, a.Pollers, 0, pause)
	}

	waiter := playback.Rank{Events: []playback.Event{{Enters: end / 5, Leaves: end, Call: playback.Poll, Peers: [2]int32{1}, PollNanos: int32(20 * us)}, {Enters: end, Call: playback.Finalize}}}
	a := analyzeFolder(t, p.play(t, []playback.Rank{waiter, listener}))
	assert.Contains(t, a.Pollers, 0, "it polls far more often than rank 1")
}
