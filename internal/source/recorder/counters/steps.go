package counters

import (
	"math"
	"slices"
	"time"

	"github.com/outlierprobe/outlierprobe/internal/source/cores"
	"github.com/outlierprobe/outlierprobe/internal/source/recorder/waits"
	"github.com/outlierprobe/outlierprobe/profile"
)

// Beyond this many partners for the mean rank, they say no more than "anyone".
const maxMeanPartners = 64

// job puts the ranks' timelines on common instants, and takes them from the records. It returns nil if there are none.
func (w world) job(p *profile.Profile) *waits.Job {
	starts := map[uint64]time.Time{} // by machine
	shift, anchoredShift, capacity := uint64(0), uint64(0), uint64(math.MaxUint64)
	for _, r := range w {
		if start, known := starts[r.machine]; !known || r.started.Before(start) {
			starts[r.machine] = r.started
		}
		anchoredShift = max(anchoredShift, r.anchored.shift)
		if r.timeline != nil {
			shift, capacity = max(shift, r.timeline.shift), min(capacity, r.timeline.capacity)
		}
	}
	if shift == 0 {
		return nil
	}
	start, length := starts[w[0].machine], time.Duration(min(p.Elapsed*1e9, 1<<maxShift))
	common := gridOver(start.UnixNano(), start.Add(length).UnixNano(), shift, capacity)
	job := &waits.Job{Ranks: make([]waits.Rank, p.Ranks), Length: p.Elapsed, Instants: common.secondsFrom(start)}
	ended := !slices.ContainsFunc(w, func(r *Record) bool { return r.state != stateFinalized })
	ownInstants := map[uint64][]float64{}
	for _, r := range w {
		if r.timeline == nil {
			continue
		}
		g, origin, instants := common, start, job.Instants
		rank := waits.Rank{Machine: r.machine, Comms: append(r.comms, waits.Final), InMPI: p.Values(profile.MPI)[r.rank]}
		if own := starts[r.machine]; own.Sub(start).Abs().Seconds() > waits.MaxUnnoticedOffset {
			g, origin = gridOver(own.UnixNano(), own.Add(length).UnixNano(), common.shift, math.MaxUint64), own
			if ownInstants[r.machine] == nil {
				ownInstants[r.machine] = g.secondsFrom(own)
			}
			instants, rank.Instants = ownInstants[r.machine], ownInstants[r.machine]
		}
		rank.States, rank.Ahead = r.timeline.on(g), origin.Sub(r.started).Seconds()
		r.waitInFinalize(rank.States, instants, r.started.Sub(origin).Seconds()+r.whole.elapsed, ended)
		rank.Anchored = r.anchored.at(anchoredShift)
		r.timeline.states, r.anchored.states, job.Ranks[r.rank] = nil, nil, rank
	}
	if p.OmittedTraffic.Pairs == 0 {
		setPartners(job, p.Traffic)
	}
	return job
}

func (g grid) secondsFrom(start time.Time) []float64 {
	seconds := make([]float64, g.count)
	for i := range g.count {
		seconds[i] = float64(g.instant(i)-start.UnixNano()) / 1e9
	}
	return seconds
}

// waitInFinalize fills the instants after the rank's own end, at which it waited for all the others.
func (r *Record) waitInFinalize(states []waits.State, instants []float64, end float64, allEnded bool) {
	if r.state != stateFinalized {
		return
	}
	last := &r.timeline.last
	last.Kind, last.Comm, last.Sequence = waits.OnMembers, waits.Final, 1
	first, _ := slices.BinarySearch(instants, end)
	for i := first; i < len(states); i++ {
		states[i] = *last
		states[i].Since = float32(instants[i] - end)
		if allEnded {
			states[i].Until = float32(instants[len(instants)-1]*2 + 1)
		}
	}
}

func setPartners(job *waits.Job, traffic []profile.Flow) {
	if len(traffic) > maxMeanPartners*len(job.Ranks) {
		return
	}
	for _, f := range traffic {
		job.Ranks[f.From].Partners = append(job.Ranks[f.From].Partners, int32(f.To))
		job.Ranks[f.To].Partners = append(job.Ranks[f.To].Partners, int32(f.From))
	}
	for i := range job.Ranks {
		slices.Sort(job.Ranks[i].Partners)
		job.Ranks[i].Partners = slices.Compact(job.Ranks[i].Partners)
	}
}

// addSteps finds who waited for whom, in the run and at its end.
func (w world) addSteps(p *profile.Profile, crowds []cores.Crowd) {
	job := w.job(p)
	if job == nil {
		return
	}
	job.SharedCores = w.allShareCores(crowds)
	job.Cores, job.Floor = w.leastTime(crowds)
	for _, rank := range w.starved(job) {
		job.Ranks[rank].Starved = true
	}
	job.LoopsWait = w.flagged(flagLoopsWait) != nil
	steps, holdups := waits.Find(job)
	p.Steps = steps
	if job.LoopsWait {
		for _, r := range w {
			r.moveLoopTime(job.Ranks[r.rank].States)
		}
		w.setTotals(p, crowds)
	}
	w.moveQueuedTime(p, job)
	w.explain(p, job, holdups)
	if p.LastCalls == nil {
		return
	}
	last := make([]waits.State, p.Ranks)
	for _, r := range w {
		if r.timeline != nil && (r.state == stateRunning || r.state == stateFinalized) {
			last[r.rank] = r.timeline.last
		}
	}
	needed, unknown := job.Needed(last)
	for i := range p.LastCalls {
		c := &p.LastCalls[i]
		c.WaitsFor, c.Unattributed = needed[c.Rank], unknown[c.Rank]
	}
}
