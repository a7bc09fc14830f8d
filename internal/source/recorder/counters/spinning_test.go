package counters

import (
	"slices"
	"testing"
	"unique"

	"github.com/stretchr/testify/assert"

	"github.com/outlierprobe/outlierprobe/internal/source/recorder/symbols"
	"github.com/outlierprobe/outlierprobe/profile"
)

var takingTurns = simulatedJob{0.1, func(step int) int { return step % 2 }}

func TestWhenRanksShareMemory(t *testing.T) {
	for name, c := range map[string]struct {
		change func(r *Record)
		shares bool
	}{
		"nothing":            {func(*Record) {}, false},
		"one file":           {func(r *Record) { r.sampled.SharedFiles = [8]uint64{uint64(1 + r.rank), 7} }, true},
		"a file each":        {func(r *Record) { r.sampled.SharedFiles[0] = uint64(1 + r.rank) }, false},
		"one inode, 2 hosts": {func(r *Record) { r.sampled.SharedFiles[0], r.machine = 7, uint64(r.rank) }, false},
		"a segment":          {func(r *Record) { r.flags = flagSharesMemory * uint64(r.rank) }, true},
		"a locked window":    {func(r *Record) { r.calls = []profile.Call{{Name: "MPI_Win_lock_all"}} }, true},
		"a fenced window":    {func(r *Record) { r.calls = []profile.Call{{Name: "MPI_Win_fence"}} }, false},
	} {
		w := world{{rank: 0}, {rank: 1}}
		c.change(w[0])
		c.change(w[1])
		assert.Equal(t, c.shares, w.sharesMemory(), name)
	}
}

// Each rank spends a fifth of the run in the file, and the rest of its running time in OpenMP's runtime or in MPI.
func TestCodeThatHidesItsLoopsMayPollSharedMemory(t *testing.T) {
	mayWait := func(path string, flags, whose uint64) float64 {
		p := takingTurns.explain(func(w world) {
			for _, r := range w {
				r.flags = flags
				for i := range r.sampled.kept {
					r.sampled.kept[i].place |= whose
				}
				r.sampled.mappings[1].file = unique.Make(symbols.File{Path: "/none/libgomp.so.1"})
				r.sampled.mappings[2].file = unique.Make(symbols.File{Path: path})
			}
		})
		return sum(p.Usage.MayWait) / 2
	}
	for _, path := range []string{"/none/python3.13", "[vdso]", "", "/none/gone.so"} {
		assert.InDelta(t, 20, mayWait(path, flagSharesMemory, 0), 1.5, path)
		assert.Zero(t, mayWait(path, flagSharesMemory, ofOtherThread), path)
		assert.Zero(t, mayWait(path, 0, 0), path)
		assert.Zero(t, mayWait(path, flagSharesMemory|flagLoopsWork, 0), path)
	}
}

// Each rank spends a fifth of the run in the kernel, with no sample at a return from it.
func TestKernelTimeThatPageFaultsDoNotExplainMayBePolling(t *testing.T) {
	for name, c := range map[string]struct {
		callNanos uint64
		from      string
		want      float64
	}{
		"few faults":  {19e9, "libc.so.6", 19},
		"many faults": {0, "libc.so.6", 0},
		"a CPU clock": {20e9, "[vdso]", 0},
	} {
		p := takingTurns.explain(func(w world) {
			for _, r := range w {
				r.sampled.CallNanos, r.sampled.mappings[2].file = c.callNanos, unique.Make(symbols.File{Path: c.from})
				for i, s := range r.sampled.kept {
					if s.address() == inExtra {
						r.sampled.kept[i].place = uint64(runsKernel)<<activityShift | inExtra
					}
				}
			}
		})
		assert.InDelta(t, c.want, sum(p.Usage.MayWait)/2, 1.5, name)
	}
}

// Each rank spends a fifth of the run in an interpreter, and a tenth of that in the kernel.
func TestAnInterpreterThatPollsTheKernelTakesLongerThanItsCalls(t *testing.T) {
	p := takingTurns.explain(func(w world) {
		for _, r := range w {
			r.whole.mpi, r.sampled.CallNanos, r.sampled.mappings[2].file = 0, 2e9, unique.Make(symbols.File{Path: "python3"})
			r.sampled.mappings[0].file = unique.Make(symbols.File{Path: "/none/libgomp.so.1"})
			for i, s := range r.sampled.kept {
				if s.address() == inExtra && i%10 == 0 {
					r.sampled.kept[i].place = uint64(runsKernel) << activityShift
				}
			}
		}
	})
	assert.InDelta(t, 2+2*maxInterpretedPerPoll, sum(p.Usage.MayWait)/2, 1.5)
}

func TestAStraySampleOfFileIOExcusesNoPolling(t *testing.T) {
	share := func(inFiles int) float64 {
		r := &Record{sampled: sampled{samplesHead: samplesHead{PeriodNanos: 5e6, Taken: uint64(20 + inFiles), CallNanos: uint64(20+inFiles) * 5e6}}}
		for doing, count := range map[activity]int{runsKernel: 20, runsFileIO: inFiles} {
			r.sampled.kept = append(r.sampled.kept, slices.Repeat([]sample{{place: uint64(doing) << activityShift}}, count)...)
		}
		return (&explainer{p: &profile.Profile{Elapsed: 1}}).sharePollingKernel(world{r}, false)
	}
	assert.InDelta(t, 1, share(1), 0.01)
	assert.Zero(t, share(10), "so much may be a slow file system")
}
