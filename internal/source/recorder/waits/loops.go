package waits

// This file tells which loops of polls may be waiting. The others are work, and ranks may wait for that.

const (
	manyPolls = 8
	// A loop may only be waiting for a burst of this many of its pauses. One that feeds a rank keeps its pace.
	minPauses = 1.5
	// Of loops that wait for each other, one may have nothing to do if it lasts, or else polls, this many times as long or as often.
	lengthRatio, paceRatio = 8, 4
)

// mayPollForRoot says whether a loop may only be waiting, and is not merely looking for news between small tasks as its root is.
func (c *chains) mayPollForRoot(rank int) bool {
	if c.root[rank] == noRank {
		return false
	}
	loop, root := &c.states[rank], &c.states[c.root[rank]]
	pause := loop.PollPause
	switch {
	case root.Until > manyPolls*pause || loop.Serves:
		return true
	case loop.isLongLoop():
		rootPolls := root.LoopUntil > 0
		return root.Work > minPauses*pause || rootPolls
	}
	return root.Work > minPauses*pause && root.Since >= loop.Since
}

func (s *State) isLongLoop() bool { return s.Since+s.Until > manyPolls*s.PollPause }

// findWorkingLoops picks the roots among loops that wait for no working rank: those that are far shorter or slower than a
// long one, or else that hear nothing while it hears news of their progress.
func (c *chains) findWorkingLoops(instant int) {
	var rootless []int
	longest, quickest, anyServes := float32(0), Never, false
	for rank := range c.states {
		if s := &c.states[rank]; s.PollPause > 0 && c.root[rank] == noRank {
			rootless = append(rootless, rank)
			if s.isLongLoop() {
				longest, quickest, anyServes = max(longest, s.Since+s.Until), min(quickest, s.PollPause), anyServes || s.Serves
			}
		}
	}
	for _, works := range []func(*State) bool{
		func(s *State) bool { return lengthRatio*(s.Since+s.Until) < longest },
		func(s *State) bool { return s.PollPause > paceRatio*quickest },
		func(s *State) bool { return anyServes && !s.Serves },
	} {
		found := false
		for _, rank := range rootless {
			if works(&c.states[rank]) {
				c.putToWork(rank, instant)
				found = true
			}
		}
		if found {
			c.spreadFromWorking()
			return
		}
	}
}

func (c *chains) putToWork(rank, instant int) {
	recorded := &c.job.Ranks[rank].States[instant]
	recorded.Call, recorded.PollPause = 0, 0
	c.states[rank] = *recorded
}
