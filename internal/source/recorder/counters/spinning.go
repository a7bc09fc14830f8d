package counters

import (
	"slices"

	"github.com/outlierprobe/outlierprobe/internal/source/recorder/symbols"
	"github.com/outlierprobe/outlierprobe/profile"
)

// Only code that is run a lot is worth reading: a block with this share of the run, and several samples.
const blockBytes, minBlockShare, minBlockSamples = 128, 0.01, 4

// A long loop is spread over many blocks, each with at least this share of the run.
// Its samples still lie close together, while those of any program's odds and ends are scattered.
const minLongLoopShare, nearBytes = 0.001, 4096

// An interpreter takes up to this many times as long to make a system call as the kernel does to answer it.
const maxPassedPerPoll = 5

// So long a time in calls may be a rank's opening its files, and is too little to be multiplied.
const setUpSeconds = 0.01

// After these calls, another rank can change a rank's memory while that makes no call of MPI.
var opensMemory = []string{"MPI_Win_allocate_shared", "MPI_Win_allocate_shared_c", "MPI_Win_lock", "MPI_Win_lock_all"}

// channels are the means by which a job's ranks can poll for each other without MPI.
type channels struct {
	loopsWork      bool // the user says that there are none
	sharedMemory   bool
	unwatchedShare float64 // of the time in the kernel whose calls are not known
}

func (e *explainer) channels(w world) channels {
	if slices.ContainsFunc(w, func(r *Record) bool { return r.flags&flagLoopsWork != 0 }) {
		return channels{loopsWork: true}
	}
	return channels{sharedMemory: w.sharesMemory(), unwatchedShare: e.shareOfUnwatched(w)}
}

func (w world) sharesMemory() bool {
	mapped := map[[2]uint64]bool{}
	for _, r := range w {
		if r.flags&flagSharesMemory != 0 || slices.ContainsFunc(r.calls, func(c profile.Call) bool { return slices.Contains(opensMemory, c.Name) }) {
			return true
		}
		for _, inode := range r.sampled.SharedFiles {
			if inode == 0 {
				break
			}
			file := [2]uint64{r.machine, inode}
			if mapped[file] {
				return true
			}
			mapped[file] = true
		}
	}
	return false
}

// secondsSpinning returns the time in loops that may wait for another rank: that of the thread which started MPI, and that in
// which it waits for other threads in such loops. At other times those may be a pool, which spins when it is idle.
func (e *explainer) secondsSpinning(r *Record, c channels) (own, throughOthers float64) {
	s := &r.sampled
	main, othersCPU := s.tally(false), s.otherThreadsCPU()
	spins, polls := e.secondsPolling(r, main, c)
	if own = spins + polls; !c.sharedMemory {
		own = max(0, own-othersCPU) // those may be what it waits for
	}
	idle := s.secondsOf(main, runsProgram, symbols.File.IsOpenMPRuntime) + s.secondsOf(main, blockedOnThreads, anyFile)
	if idle < minLossShare*e.p.Elapsed || othersCPU <= 0 {
		return own, 0
	}
	others := s.tally(true)
	if spins, polls = e.secondsPolling(r, others, c); c.sharedMemory {
		polls += spins
	}
	return own, idle * min(1, polls/min(idle, othersCPU)+s.secondsUnsampled(main, others, c)/othersCPU)
}

// secondsUnsampled returns the time in which threads that ended too soon to be sampled may have polled.
func (s *sampled) secondsUnsampled(main, others tally, c channels) float64 {
	unsampled, inKernel := 0.0, 1e-9*float64(s.KernelNanos)
	for _, t := range []tally{main, others} {
		for k, seconds := range t {
			switch doing := k.activity(); {
			case k.place&ofOtherThread != 0 && k.address() == 0 && (doing == runsUnseen || doing == runsKernel):
				unsampled += seconds
			case doing == runsKernel, doing == runsFileIO:
				inKernel -= seconds
			}
		}
	}
	switch {
	case c.loopsWork:
		return 0
	case c.sharedMemory:
		return unsampled
	}
	return min(unsampled, max(0, inKernel))
}

// secondsPolling returns the time in loops that surely wait for something, and in other code that may poll for a rank.
func (e *explainer) secondsPolling(r *Record, t tally, c channels) (spins, polls float64) {
	s := &r.sampled
	spins, idles := e.secondsInLoops(s, t, c.sharedMemory)
	if c.loopsWork {
		return spins, 0
	}
	looking, passing := e.secondsInCalls(s, t, c)
	passing += s.secondsOf(t, runsProgram, hidesLoops)
	if !c.sharedMemory {
		own := max(0, looking-r.whole.mpi-setUpSeconds) // MPI polls the kernel too
		return spins, looking + min(passing, maxPassedPerPoll*own)
	}
	if s.Method != samplingPerf {
		passing += s.secondsOf(t, runsUnseen, anyFile)
	}
	return spins, looking + passing + idles
}

func anyFile(symbols.File) bool { return true }

func isClock(f symbols.File) bool { return f.Path == "[vdso]" }

// hidesLoops says whether the file's code is the same for a loop that waits as for one that works.
func hidesLoops(f symbols.File) bool { return isClock(f) || f.Path == "" || f.Interprets() != "" }

// secondsInLoops returns the time in loops that spin, and, if all are wanted, in other code that is not seen to work.
func (e *explainer) secondsInLoops(s *sampled, t tally, all bool) (spins, idles float64) {
	inBlock := map[uint64]float64{}
	for k, its := range t {
		if k.activity() == runsProgram {
			inBlock[k.place/blockBytes] += its
		}
	}
	several := (minBlockSamples - 0.5) * s.secondsPerSample()
	least := max(minBlockShare*e.p.Elapsed, several)
	if all {
		least = minLongLoopShare * e.p.Elapsed
	}
	hot := map[symbols.Address]float64{}
	for k, its := range t {
		if inBlock[k.place/blockBytes] > least {
			hot[s.locate(k.address())] = its
			e.readLoopAt(s.locate(k.address()))
		}
	}
	idleNear := map[symbols.Address]float64{}
	for at, its := range hot {
		switch loop := e.loops[at]; {
		case loop == symbols.Spins:
			spins += its
		case loop == symbols.Idles, loop != symbols.Works && !e.isInWorkingLoop[at]:
			at.Offset /= nearBytes
			idleNear[at] += its
		}
	}
	for _, its := range idleNear {
		if its > several {
			idles += its
		}
	}
	return spins, idles
}

func (e *explainer) readLoopAt(address symbols.Address) {
	if _, known := e.loops[address]; known {
		return
	}
	if f := address.File; f.IsOfMPI() || f.IsOpenMPRuntime() || f.IsGPUDriver() || f.CommunicatesBesideMPI() || hidesLoops(f) {
		e.loops[address] = symbols.Works // these are counted by file
		return
	}
	loop, code := e.resolver.LoopAt(address)
	e.loops[address] = loop
	for _, at := range code {
		e.isInWorkingLoop[at] = true
	}
}
