package waits

// This file tells which loops of polls may be waiting. The others are work, and ranks may wait for that.

const (
	manyPolls = 8
	// A loop that feeds a rank keeps pace with it: the bursts of both are shorter than so many of its pauses.
	minPauses = 1.5
	// Of loops that wait for each other, one may have nothing to do if it lasts, or else polls, this many times as long or as often.
	lengthRatio, paceRatio = 8, 4
	// Ranks that pass tasks to each other are all in loops at times. One that is so this many times as much as another may only wait for it.
	loopingRatio = 8
	// Processes load the same code at addresses that differ by whole pages.
	pageSize = 4096
)

// mayPollForRoot says whether a loop may only be waiting, and is not merely looking for news between small tasks as its root is.
func (c *chains) mayPollForRoot(rank, instant int) bool {
	if c.root[rank] == noRank {
		return false
	}
	loop, root := &c.states[rank], &c.states[c.root[rank]]
	pause := loop.PollPause
	switch {
	case root.Until > manyPolls*pause || loop.Serves:
		return true
	case loop.isLongLoop():
		rootPolls, forFlag := root.LoopUntil > 0, loop.Kind == OnAnyone // the lock on a flag ends bursts as feeding does
		ownBurst := c.job.Ranks[rank].States[instant].Work
		return max(root.Work, ownBurst) > minPauses*pause || rootPolls || forFlag
	}
	return root.Work > minPauses*pause && root.Since >= loop.Since || c.looping[rank] > loopingRatio*c.looping[c.root[rank]]
}

// countLooping returns at how many instants each rank is in a loop.
func (job *Job) countLooping() []int {
	counts := make([]int, len(job.Ranks))
	for rank, r := range job.Ranks {
		for i := range r.States {
			if r.States[i].PollPause > 0 {
				counts[rank]++
			}
		}
	}
	return counts
}

func (s *State) isLongLoop() bool { return s.Since+s.Until > manyPolls*s.PollPause }

// findWorkingLoops picks the roots among loops that wait for no working rank: those that are far shorter or slower than a
// long one, or else that hear nothing while it hears news of their progress, or else that run other code and outlast it.
func (c *chains) findWorkingLoops(instant int) {
	var rootless []int
	var lastEnd float32
	var lastSite uint64
	longest, quickest, anyServes := float32(0), Never, false
	for rank := range c.states {
		if s := &c.states[rank]; s.PollPause > 0 && c.root[rank] == noRank {
			rootless = append(rootless, rank)
			if s.isLongLoop() {
				longest, quickest, anyServes = max(longest, s.Since+s.Until), min(quickest, s.PollPause), anyServes || s.Serves
			}
			if s.Until > lastEnd {
				lastEnd, lastSite = s.Until, s.Site%pageSize
			}
		}
	}
	for _, works := range []func(*State) bool{
		func(s *State) bool { return lengthRatio*(s.Since+s.Until) < longest },
		func(s *State) bool { return s.PollPause > paceRatio*quickest },
		func(s *State) bool { return anyServes && !s.Serves },
		func(s *State) bool { return s.Site%pageSize == lastSite },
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
