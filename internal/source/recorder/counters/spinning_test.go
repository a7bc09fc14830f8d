package counters

import (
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

// A third of a short run is in code that cannot be read, with its samples so many bytes apart.
func TestScatteredSamplesAreNoLongLoop(t *testing.T) {
	idle := func(apart uint64) float64 {
		s := &sampled{PeriodNanos: 5e6, Taken: 60}
		s.mappings = []mapping{{start: inEven, end: inEven + 60*apart, file: unique.Make(symbols.File{Path: "/none/gone.so"})}}
		for i := range s.Taken {
			s.kept = append(s.kept, sample{place: uint64(runsProgram)<<activityShift | (inEven + i*apart)})
		}
		e := &explainer{p: &profile.Profile{Elapsed: 1}, loops: map[symbols.Address]symbols.Loop{}}
		_, idles := e.secondsInLoops(s, s.tally(false), true)
		return idles
	}
	assert.Zero(t, idle(nearBytes/2))
	assert.InDelta(t, 0.3, idle(2*blockBytes), 0.02)
}

// Each rank's first thread waits for a tenth of the run for another, which interprets for twice as long.
func TestAThreadThatIsWaitedForMayPollSharedMemory(t *testing.T) {
	p := takingTurns.explain(func(w world) {
		for _, r := range w {
			s := &r.sampled
			r.flags, s.CPUNanos = flagSharesMemory, 20e9
			s.mappings[2].file = unique.Make(symbols.File{Path: "python3"})
			for i, k := range s.kept {
				switch {
				case k.activity() == blockedAsleep:
					s.kept[i].place = uint64(blockedOnThreads) << activityShift
				case k.address() == inExtra:
					s.kept[i].place |= ofOtherThread
				default:
					s.kept[i].place = uint64(runsUnseen) << activityShift
				}
			}
		}
	})
	assert.InDelta(t, 10, sum(p.Usage.MayWait)/2, 1)
}

// Each rank's first thread waits for a tenth of the run for others, which run for twice as long.
func TestThreadsThatEndTooSoonToBeSampledMayPoll(t *testing.T) {
	mayWait := func(flags, kernelNanos uint64) float64 {
		p := takingTurns.explain(func(w world) {
			for _, r := range w {
				s := &r.sampled
				r.flags, s.CPUNanos, s.KernelNanos = flags, 20e9, kernelNanos
				for i, k := range s.kept {
					s.kept[i].place = uint64(runsUnseen) << activityShift
					if k.activity() == blockedAsleep {
						s.kept[i].place = uint64(blockedOnThreads) << activityShift
					} else if k.address() == inExtra {
						s.kept[i].place |= ofOtherThread
					}
				}
			}
		})
		return sum(p.Usage.MayWait) / 2
	}
	assert.Zero(t, mayWait(0, 0))
	assert.InDelta(t, 5, mayWait(0, 10e9), 1)
	assert.InDelta(t, 10, mayWait(flagSharesMemory, 0), 1)
	assert.Zero(t, mayWait(flagLoopsWork, 10e9))
}
