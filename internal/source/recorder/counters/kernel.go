package counters

import "github.com/outlierprobe/outlierprobe/internal/source/recorder/symbols"

// This file tells system calls that may only look for something from the rest of the time in the kernel.

// For each sample at its return, a brief system call has about this many in the kernel.
const minKernelPerReturn, maxKernelPerReturn = 8, 20

// So many samples say too little to be multiplied.
const byChance = 2

// A parallel file system or a terminal may take this many times as long as the recorder allows for a read or a write.
const slowFileFactor = 20

// sharePollingKernel is for the whole job, as one rank has too few samples. It counts samples in two ways, and each falls short:
// by the returns in a short run, and by what page faults do not explain where those never cease.
func (e *explainer) sharePollingKernel(w world, orClock bool) float64 {
	var inKernel, inFiles, returning, unexplained float64
	inProgram := map[symbols.Address]float64{}
	for _, r := range w {
		s := &r.sampled
		if s.secondsDoing(runsKernel) < minLossShare*e.p.Elapsed {
			continue
		}
		inFiles, unexplained = inFiles+s.countDoing(runsFileIO), unexplained+1e-9*float64(s.CallNanos)/s.secondsPerSample()
		for address, count := range s.countsByAddress(runsKernel) {
			if inKernel += count; !orClock && isClock(s.locate(address).File) {
				unexplained -= count
			}
		}
		for address, count := range s.countsByAddress(runsProgram) {
			inProgram[s.locate(address)] += count
		}
	}
	returning -= inFiles / minKernelPerReturn
	unexplained -= max(inFiles, slowFileFactor*(inFiles-byChance))
	for address, count := range inProgram {
		switch inClock := isClock(address.File); {
		case inClock && !orClock:
			unexplained -= maxKernelPerReturn * count
		case count > byChance && (inClock || e.resolver.FollowsSystemCall(address)):
			returning += count
		}
	}
	return min(1, max(0, unexplained, maxKernelPerReturn*returning)/max(1, inKernel))
}
