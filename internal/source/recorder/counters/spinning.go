package counters

import "github.com/outlierprobe/outlierprobe/internal/source/recorder/symbols"

// Only code that is run a lot is worth reading: a block with this share of the run, and several samples.
const blockBytes, minBlockShare, minBlockSamples = 128, 0.01, 4

// secondsSpinning returns the time in loops that only wait, less what the rank's other threads run: those may spin, or be waited for.
func (e *explainer) secondsSpinning(r *Record) float64 {
	s := &r.sampled
	each := s.secondsPerSample()
	var inKernel, spinning, yielding float64
	inBlock := map[uint64]float64{}
	for _, sample := range s.kept {
		if sample.activity() == runsProgram {
			inBlock[sample.address()/blockBytes] += each
		} else if sample.activity() == runsKernel {
			inKernel += each
		}
	}
	least := max(minBlockShare*e.p.Elapsed, minBlockSamples*each)
	for _, sample := range s.kept {
		if sample.activity() != runsProgram || inBlock[sample.address()/blockBytes] < least {
			continue
		}
		switch e.loopAt(s.locate(sample.address())) {
		case spins:
			spinning += each
		case yields:
			spinning, yielding = spinning+each, inKernel
		}
	}
	return max(0, spinning+yielding-s.otherThreadsCPU())
}

// loopKind is how code waits, if it does.
type loopKind uint8

const (
	works loopKind = iota
	spins
	yields
)

func (e *explainer) loopAt(address symbols.Address) loopKind {
	kind, known := e.loops[address]
	if known {
		return kind
	}
	switch f := address.File; {
	case f.IsOfMPI() || f.IsOpenMPRuntime() || f.IsGPUDriver() || f.CommunicatesBesideMPI():
	case e.resolver.Spins(address):
		kind = spins
	case e.resolver.Function(address).Name == "sched_yield":
		kind = yields
	}
	e.loops[address] = kind
	return kind
}
