package waits

import (
	"slices"

	"github.com/outlierprobe/outlierprobe/profile"
)

const (
	// If ranks on shared cores are at work together for over this share of the time, it may be the scheduler that runs them one after
	// another. Each is then passed over for about as long as it keeps the others waiting, or by chance so many times less.
	maxTogetherShare, schedulingMargin = 0.02, 2
	// Bursts of fewer seconds can be run one after another although no rank is passed over.
	longestTimeSlice = 0.01
	// Ranks are said to run one after another only if most of them are at work for less than this share. Ranks that meet in smaller
	// groups have many short bursts, each of which looks like a turn to one that waits for them all.
	maxMostTogetherShare = 0.25
	// A rank goes its own way if its bursts and its calls are this many times shorter than the call that waits for it.
	ownWayRatio = 4
	// Where the exact time in MPI and the instants differ by more than this factor, they count different threads.
	maxSamplingError = 1.2
	// Jitter in transfers makes ranks wait for up to these shares of the time that the transfers take: as a rule, and at worst.
	jitterShare, worstJitterShare = 0.5, 0.75
	// Even jobs seldom seem to lose the first share of the run. From the second, no error of sampling brings a loss below the threshold.
	unevenShare, clearShare = 0.02, 0.12
	// A share of the run is worth a doubt from the first of these. From the second, a loss makes the job imbalanced whatever else is in doubt.
	minDoubtShare, decisiveShare = 0.05, 0.1
)

// steps turns the counts into seconds.
//
// Waiting for a heavier rank is lost. So is the waiting that this passes on through ranks of equal work, but no more
// than all ranks can lose while a heavy one works. Beyond that, waiting for a rank that works one after the other is
// lost, unless that rank is only late from its own transfers.
func (c *counter) steps() *profile.Steps {
	job, ranks := c.job, float64(len(c.job.Ranks))
	var waiting, direct, inTurn, perhapsInTurn, inLoops float64
	for _, t := range c.tallies {
		waiting, direct, inLoops = waiting+sum(t.waiting[:]), direct+t.waiting[heavier], inLoops+t.inLoop
	}
	for i := range c.holdups {
		if h := &c.holdups[i]; h.InTurn {
			sure, doubtful := c.shareNotFromTransfers(*h)
			perhapsInTurn += doubtful * float64(h.Seconds)
			h.Seconds *= float32(sure)
			inTurn += float64(h.Seconds)
		}
	}
	throughHeavy := c.heavyInstants * (ranks - 1)
	if job.isBoundByCores() { // excess work can then be spread only over the cores
		throughHeavy = c.excessInstants * ranks * (1 - 1/job.Cores)
	}
	passedOn := max(0, min(waiting, throughHeavy)-direct)
	serial := max(0, inTurn-passedOn)
	seconds := c.secondsPerInstantInMPI()
	sure, all := min(passedOn, c.surelyPassedOn(waiting, direct)), ranks*float64(len(job.Instants))
	if !job.SharedCores && direct+sure+serial < decisiveShare*all && passedOn-sure >= minDoubtShare*all {
		passedOn, c.doubted = sure, (passedOn-sure)*seconds
	}
	total := direct + passedOn + serial
	// Where work is known to be uneven, it is the likelier cause of a lag, so jitter gets little credit.
	if total >= unevenShare*all && total < clearShare*all {
		c.doubted = max(c.doubted, (min(c.lagging, waiting-total)-jitterShare/4*c.transferring())*seconds)
	}
	floor := job.Floor * (1 - share(inLoops, inLoops+c.allWorking))
	most := max(0, job.Length-floor) * ranks
	if job.SharedCores {
		c.doubted = min(perhapsInTurn*seconds, most-total*seconds)
	}
	if total*seconds > most {
		seconds = most / total
	}

	for i := range c.holdups {
		h := &c.holdups[i]
		if h.InTurn {
			h.Seconds *= float32(seconds * share(serial, inTurn))
		} else {
			h.Seconds *= float32(seconds * share(direct+passedOn, direct))
		}
		start, end := job.Burst(*h)
		c.tally.Blame(int(h.Culprit), start, end, float64(h.Seconds))
	}
	for rank, t := range c.tallies {
		c.tally.Lose(rank, seconds*(t.waiting[heavier]+(passedOn+serial)*share(t.waiting[outOfStep]+t.waiting[oneAfterOther], waiting-direct)))
	}
	s := c.tally.Steps()
	s.InTurn, s.SharedCores = serial > total/2 && c.worksMostlyAlone(), job.SharedCores
	c.splitMPI(s)
	if slices.ContainsFunc(c.tallies, func(t tally) bool { return t.polling > 0 }) {
		for _, t := range c.tallies {
			s.Polling = append(s.Polling, job.Length*t.polling/t.all)
		}
	}
	return s
}

// worksMostlyAlone says that most ranks are seldom at work together, and not just because one of them then goes on for longer.
// A waiter's state cannot tell: after two calls in a row it shows its largest recent burst, which may not be the one beside its root's.
func (c *counter) worksMostlyAlone() bool {
	return c.mostWorking < maxMostTogetherShare*c.anyWorking && c.overhanging < (c.anyWorking-c.mostWorking)/2
}

// secondsInMPI includes the loops that count as waiting.
func (c *counter) secondsInMPI(rank int) float64 {
	return c.job.Ranks[rank].InMPI + c.job.Length*share(c.tallies[rank].inLoop, c.tallies[rank].all)
}

// secondsPerInstantInMPI goes by the exact time in MPI if nearly all of it was seen, which takes out most of the error of sampling.
func (c *counter) secondsPerInstantInMPI() float64 {
	var exact, seen, unseen float64
	for rank, t := range c.tallies {
		if c.job.Ranks[rank].States != nil {
			exact, seen, unseen = exact+c.secondsInMPI(rank), seen+t.inMPI(), unseen+t.unseen
		}
	}
	even := c.job.Length / float64(len(c.job.Instants))
	if unseen >= maxLostShare*seen {
		return even
	}
	return min(max(exact/seen, even/maxSamplingError), even*maxSamplingError)
}

// surelyPassedOn leaves out what jitter in transfers may have caused. That puts ranks out of step, and then one in a short
// step seems to wait for a heavier one, although all have such bursts in their turn.
func (c *counter) surelyPassedOn(waiting, direct float64) float64 {
	return max(direct, min(waiting, c.rareInstants*float64(len(c.tallies)-1)), waiting-worstJitterShare*c.transferring()) - direct
}

func (c *counter) transferring() (instants float64) {
	for _, t := range c.tallies {
		instants += t.transfer + t.unattributed
	}
	return instants
}

// shareNotFromTransfers returns the part of the waiting for a rank's turn that is lost, and a part that may be.
func (c *counter) shareNotFromTransfers(h Holdup) (sure, doubtful float64) {
	t, waiter, root := &c.tallies[h.Culprit], &c.job.Ranks[h.Waiter].States[h.Instant], &c.job.Ranks[h.Culprit].States[h.Instant]
	if c.job.SharedCores && c.manyWorking > maxTogetherShare*c.anyWorking {
		unexplained := max(0, t.keptWaitingAlone-schedulingMargin*t.passedOver) / t.keptWaitingInTurn
		if root.Work-root.Queued < longestTimeSlice {
			return 0, unexplained
		}
		return unexplained, 0
	}
	// A rank that is late from a transfer has just left a long call. One that goes its own way, as in another pool, has more to do.
	if waiter.Since+waiter.Until > ownWayRatio*max(root.Work, root.LongestCall) {
		return 1, 0
	}
	return max(0, 1-(t.transfer+t.unattributed)/t.keptWaitingInTurn), 0
}

func share(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}

// splitMPI shares out each rank's exact time in MPI as its instants there do.
func (c *counter) splitMPI(s *profile.Steps) {
	for rank, t := range c.tallies {
		inMPI := c.secondsInMPI(rank)
		waiting, seen := sum(t.waiting[:]), t.inMPI()
		if t.unseen > 0 { // long states are seen more often, so the seen ones are no sample of the rest
			t.unattributed += min(t.unseen, max(0, share(inMPI, c.job.Length)*t.all-seen))
		}
		if seen == 0 && t.unattributed == 0 { // calls too short to be met by an instant wait for nothing
			t.transfer = 1
		}
		all := t.inMPI()
		c.job.Ranks[rank].QueuedInMPI = inMPI * t.queuedInCall / all
		s.Waiting, s.Transfer = append(s.Waiting, inMPI*waiting/all), append(s.Transfer, inMPI*t.transfer/all)
		s.Files, s.Unattributed = append(s.Files, inMPI*t.inFile/all), append(s.Unattributed, inMPI*t.unattributed/all)
	}
}

// doubtWaiting calls waiting unattributed if it is neither lost nor explained by transfers, in a job whose bursts vary. Ranks that have
// fallen out of step through uneven work, such as halves of a ring that are slow in turn, wait just as after a rare long transfer.
func (job *Job) doubtWaiting(s *profile.Steps, atLeast float64) {
	waiting, lost, all := sum(s.Waiting), sum(s.Caused), job.Length*float64(len(job.Ranks))
	doubtful := max(atLeast, waiting-lost-jitterShare*sum(s.Transfer))
	if job.SharedCores { // the rest is waiting for the scheduler
		doubtful = atLeast
	}
	mayDecide := lost < decisiveShare*all && lost+doubtful+sum(s.Unattributed) >= decisiveShare*all && doubtful > 0
	if doubtful < minDoubtShare*all && !mayDecide || waiting == 0 || !job.SharedCores && !job.burstsVary() {
		return
	}
	s.EvenBursts = false
	for rank, seconds := range s.Waiting {
		moved := seconds * min(1, doubtful/waiting)
		s.Waiting[rank], s.Unattributed[rank] = seconds-moved, s.Unattributed[rank]+moved
	}
}

func sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}
