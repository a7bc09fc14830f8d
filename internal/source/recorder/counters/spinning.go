package counters

import (
	"regexp"
	"slices"

	"github.com/outlierprobe/outlierprobe/internal/source/recorder/symbols"
	"github.com/outlierprobe/outlierprobe/profile"
)

// Only code that is run a lot is worth reading: a block with this share of the run, and several samples.
const blockBytes, minBlockShare, minBlockSamples = 128, 0.01, 4

// A loop that only calls a small function gets few samples itself: at least this share of that.
const minCallerShare = 0.1

// An interpreter takes up to this many times as long to make a system call as the kernel does to answer it.
const maxInterpretedPerPoll = 5

var (
	// After these calls, another rank can change a rank's memory while that makes no call of MPI.
	opensMemory = []string{"MPI_Win_allocate_shared", "MPI_Win_allocate_shared_c", "MPI_Win_lock", "MPI_Win_lock_all"}
	// A loop that retries one of these spends its time in it.
	retried = regexp.MustCompile(`^_*(pthread_\w+_try|sem_trywait|atomic_|aarch64_(cas|swp|ld))`)
)

// channels are the means by which a job's ranks can poll for each other without MPI.
type channels struct {
	sharedMemory bool
	kernelShare  float64 // of the time in the kernel
}

func (e *explainer) channels(w world) channels {
	if slices.ContainsFunc(w, func(r *Record) bool { return r.flags&flagLoopsWork != 0 }) {
		return channels{}
	}
	shares := w.sharesMemory()
	return channels{shares, e.sharePollingKernel(w, shares)}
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

// secondsSpinning returns the time in loops that may wait for another rank. It leaves out other threads, whose pools spin when idle.
func (e *explainer) secondsSpinning(r *Record, c channels) float64 {
	s := r.sampled.ofMainThread()
	inLoops, polling := e.secondsInLoops(s, c.sharedMemory), c.kernelShare*s.secondsDoing(runsKernel)
	seconds := inLoops[symbols.Spins] + polling
	if c.sharedMemory {
		if !s.hasAddresses() {
			seconds += s.secondsDoing(runsUnseen)
		}
		return seconds + inLoops[symbols.Idles] + s.secondsIn(hidesLoops)
	}
	if own := polling - r.whole.mpi; own > 0 { // MPI polls the kernel too
		seconds += min(s.secondsIn(hidesLoops), maxInterpretedPerPoll*own)
	}
	return max(0, seconds-s.otherThreadsCPU()) // those may be what it waits for
}

func isClock(f symbols.File) bool { return f.Path == "[vdso]" }

// hidesLoops says whether the file's code is the same for a loop that waits as for one that works.
func hidesLoops(f symbols.File) bool { return isClock(f) || f.Path == "" || f.Interprets() != "" }

func (e *explainer) secondsInLoops(s *sampled, withCallers bool) (seconds [symbols.Spins + 1]float64) {
	counts, inBlock := s.countsByAddress(runsProgram), map[uint64]float64{}
	for address, count := range counts {
		inBlock[address/blockBytes] += count
	}
	least := max(minBlockShare*e.p.Elapsed/s.secondsPerSample(), minBlockSamples)
	for address := range counts {
		if samples := inBlock[address/blockBytes]; samples >= least || withCallers && samples >= minCallerShare*least {
			e.readLoopAt(s.locate(address))
		}
	}
	for address, count := range counts {
		if inBlock[address/blockBytes] < least {
			continue
		}
		at := s.locate(address)
		loop := e.loops[at]
		if loop == symbols.NoLoop && e.isInIdleLoop[at] {
			loop = symbols.Idles
		}
		seconds[loop] += count * s.secondsPerSample()
	}
	return seconds
}

func (e *explainer) readLoopAt(address symbols.Address) {
	if _, known := e.loops[address]; known {
		return
	}
	if f := address.File; f.IsOfMPI() || f.IsOpenMPRuntime() || f.IsGPUDriver() || f.CommunicatesBesideMPI() || hidesLoops(f) {
		e.loops[address] = symbols.NoLoop // these are counted by file
		return
	}
	loop, code := e.resolver.LoopAt(address)
	if loop == symbols.NoLoop && retried.MatchString(e.resolver.Function(address).Name) {
		loop = symbols.Idles
	}
	e.loops[address] = loop
	for _, at := range code {
		e.isInIdleLoop[at] = true
	}
}
