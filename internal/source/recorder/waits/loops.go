package waits

// This file tells which busy loops may be waiting. The others are work, and ranks may wait for that.

const (
	manyPolls = 8
	// A loop that breaks off for other calls may only be waiting for a burst of this many of its pauses. One that feeds a rank keeps its pace.
	minPeriods = 1.5
	// Of loops that wait for each other, one that polls this many times as often as another may have nothing to do.
	paceRatio = 4
)

func (c *chains) breaksOff(rank, instant int) bool {
	return c.job.Ranks[rank].States[instant].Kind == Working
}

// mayPollForRoot says whether a busy loop may only be waiting. Its root must stay outside MPI for many of its polls, or be in
// one burst since the loop began: polling in vain itself if the loop is long, else outside MPI to its end. Ranks that all poll between small tasks are neither.
func (c *chains) mayPollForRoot(rank, instant int) bool {
	if c.root[rank] == noRank {
		return false
	}
	loop, root := &c.states[rank], &c.states[c.root[rank]]
	pause := loop.PollPause
	if c.breaksOff(rank, instant) { // a root that polls for its messages as it works may only be hearing signs of life
		return root.Work > minPeriods*pause || root.polls
	}
	isLong, endsWithRoot := loop.Since+loop.Until > manyPolls*pause && loop.Until > pause, root.Until > pause && loop.Until < root.Until+2*pause
	return root.Until > manyPolls*pause || root.Since >= loop.Since && (isLong || endsWithRoot)
}

// waitedBefore says whether the loop counted as waiting at the previous instant. Its last pause outlasts its root's work.
func (c *chains) waitedBefore(rank, instant int) bool {
	return instant > 0 && c.job.Ranks[rank].States[instant-1].WasLoop && float64(c.states[rank].Since) > c.job.Instants[instant]-c.job.Instants[instant-1]
}

// findWorkingLoops picks the roots among loops that wait for no working rank. Beside a loop that goes on through other
// calls, they are those that do not. Otherwise they are those that poll far less often than a long one does.
func (c *chains) findWorkingLoops(instant int) {
	var rootless []int
	quickest, anyBreaksOff, found := Never, false, false
	for rank := range c.states {
		s := &c.states[rank]
		if s.PollPause == 0 || c.root[rank] != noRank {
			continue
		}
		rootless, anyBreaksOff = append(rootless, rank), anyBreaksOff || c.breaksOff(rank, instant)
		if s.Since+s.Until > manyPolls*s.PollPause {
			quickest = min(quickest, s.PollPause)
		}
	}
	for _, rank := range rootless {
		if anyBreaksOff && !c.breaksOff(rank, instant) || !anyBreaksOff && c.states[rank].PollPause > paceRatio*quickest {
			c.putToWork(rank, instant)
			found = true
		}
	}
	if found {
		c.spreadFromWorking()
	}
}

func (c *chains) putToWork(rank, instant int) {
	recorded := &c.job.Ranks[rank].States[instant]
	if recorded.Kind != Working {
		*recorded = recorded.asLoopWork()
	}
	recorded.Call, recorded.PollPause, recorded.polls = 0, 0, true
	c.states[rank] = *recorded
}
