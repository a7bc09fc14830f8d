package counters

import (
	"cmp"

	"github.com/outlierprobe/outlierprobe/internal/source/cores"
	"github.com/outlierprobe/outlierprobe/internal/source/recorder/waits"
	"github.com/outlierprobe/outlierprobe/profile"
)

// starved returns the ranks that wait for a core far more than the others.
func (w world) starved(job *waits.Job) []int {
	if job.SharedCores {
		return nil
	}
	u := profile.Usage{Running: make([]float64, len(job.Ranks)), WaitingForCore: make([]float64, len(job.Ranks))}
	for _, r := range w {
		inCalls := min(r.whole.mpi, job.Length*shareQueuedInCalls(job.Ranks[r.rank].States))
		u.Running[r.rank], u.WaitingForCore[r.rank] = r.running()+r.whole.mpi-inCalls, r.queued+inCalls
	}
	return u.Starved()
}

// shareQueuedInCalls returns the share of the run in which a rank waited for a core inside MPI. One that yields while it waits does so nowhere else.
func shareQueuedInCalls(states []waits.State) (share float64) {
	for i := range states {
		if s := &states[i]; s.QueuedInCall > 0 {
			share += float64(min(1, s.QueuedInCall/(s.Since+s.Until))) / float64(len(states))
		}
	}
	return share
}

// running returns the seconds outside MPI in which the rank had a core.
func (r *Record) running() float64 { return max(0, r.whole.elapsed-r.whole.mpi-r.queued-r.blocked) }

// moveQueuedTime counts what starved ranks waited for a core in MPI as their own time. Otherwise it would pass for transfer,
// and a job that hands out work as ranks come free would have its healthy ranks blamed, for taking more of it.
func (w world) moveQueuedTime(p *profile.Profile, job *waits.Job) {
	compute, inMPI := p.Values(profile.Compute), p.Values(profile.MPI)
	kept := make([]float64, p.Ranks) // the share of a rank's time in MPI that stays there
	for _, r := range w {
		seconds := min(job.Ranks[r.rank].QueuedInMPI, r.whole.mpi, inMPI[r.rank])
		kept[r.rank] = 1 - seconds/cmp.Or(inMPI[r.rank], 1)
		compute[r.rank], inMPI[r.rank] = compute[r.rank]+seconds, inMPI[r.rank]-seconds
		r.queued, r.whole.mpi = r.queued+seconds, r.whole.mpi-seconds
	}
	for i := range p.Calls {
		p.Calls[i].Seconds *= kept[p.Calls[i].Rank]
	}
}

// crowds returns the sets of CPUs to which more ranks are confined than they have CPUs.
func (w world) crowds() []cores.Crowd {
	bindings := cores.Bindings[uint64]{}
	for _, r := range w {
		bindings.Add(r.rank, r.machine, r.cpus)
	}
	return bindings.Crowds()
}

// allShareCores says that waiting for a core is the lot of every rank, and so nobody's fault.
func (w world) allShareCores(crowds []cores.Crowd) bool { return len(cores.RanksIn(crowds)) == len(w) }

// leastTime returns how many cores there are and how long they need for the work of all ranks, where all share them; else 0.
func (w world) leastTime(crowds []cores.Crowd) (cpus, seconds float64) {
	if !w.allShareCores(crowds) {
		return 0, 0
	}
	running := make([]float64, w[0].ranks)
	for _, r := range w {
		running[r.rank] = r.running()
	}
	work := 0.0
	for _, crowd := range crowds {
		cpus += float64(crowd.Cores.Count())
		for _, rank := range crowd.Ranks {
			work += running[rank]
		}
	}
	return cpus, work / cpus
}
