package counters

import (
	"slices"
	"testing"
	"unique"

	"github.com/stretchr/testify/assert"

	"github.com/outlierprobe/outlierprobe/internal/source/recorder/symbols"
	"github.com/outlierprobe/outlierprobe/profile"
)

// Each rank spends a fifth of the run in the kernel, with no sample at a return from it.
func TestWhichTimeInTheKernelMayBePolling(t *testing.T) {
	for name, c := range map[string]struct {
		doing   activity
		address uint64
		from    string
		head    samplesHead
		want    float64
	}{
		"a call":                   {runsKernel, inExtra, "libc.so.6", samplesHead{}, 20},
		"page faults":              {runsKernel, forMemory, "libc.so.6", samplesHead{}, 0},
		"a CPU clock":              {runsKernel, inExtra, "[vdso]", samplesHead{}, 0},
		"calls that nothing saw":   {runsKernel, 0, "libc.so.6", samplesHead{}, 0},
		"a rank without a sampler": {runsKernel, 0, "libc.so.6", samplesHead{Method: samplingOff}, 20},
		"writing":                  {runsFileIO, inExtra, "libc.so.6", samplesHead{Writes: 1e6, NewBytes: 1e6}, 0},
		"reading a disk":           {runsFileIO, inExtra, "libc.so.6", samplesHead{Reads: 1e6, BytesRead: 4e9, NewBytes: 4e9}, 0},
		"rereading a flag":         {runsFileIO, inExtra, "libc.so.6", samplesHead{Reads: 1e6, BytesRead: 4e6, Writes: 10, NewBytes: 1e7}, 20},
		"rereading a large file":   {runsFileIO, inExtra, "libc.so.6", samplesHead{Reads: 1e5, BytesRead: 1e11, Writes: 10, NewBytes: 1e7}, 20},
	} {
		p := takingTurns.explain(func(w world) {
			for _, r := range w {
				s := &r.sampled
				c.head.Method, c.head.PeriodNanos, c.head.Taken = max(c.head.Method, s.Method), s.PeriodNanos, s.Taken
				s.samplesHead, s.mappings[2].file = c.head, unique.Make(symbols.File{Path: c.from})
				for i, k := range s.kept {
					if k.address() == inExtra {
						s.kept[i].place = uint64(c.doing)<<activityShift | c.address
					}
				}
			}
		})
		assert.InDelta(t, c.want, sum(p.Usage.MayWait)/2, 1.5, name)
	}
}

func TestWhatACallIsFor(t *testing.T) {
	for kind, names := range map[callKind][]string{
		looks:      {"access", "fstatat64", "__open64_nocancel", "recv", "__poll", "select", "getdents64", "ioctl", "mkdir", "flock"},
		movesData:  {"read", "__read_nocancel", "pread64", "preadv2", "__syscall_cancel_arch", "internal/runtime/syscall.Syscall6", ""},
		passesTime: {"sched_yield", "clock_gettime", "getrusage", "runtime.osyield"},
		changes:    {"munmap", "brk", "runtime.madvise", "write", "__pwrite64", "fdatasync", "pthread_cond_signal"},
	} {
		for _, name := range names {
			assert.Equal(t, kind, callNamed(name), name)
		}
	}
}

// Each rank spends a fifth of the run in an interpreter, and a tenth of that in the kernel.
func TestAnInterpreterThatPollsTheKernelTakesLongerThanItsCalls(t *testing.T) {
	p := takingTurns.explain(func(w world) {
		for _, r := range w {
			r.whole.mpi, r.sampled.mappings[2].file = 0, unique.Make(symbols.File{Path: "python3"})
			r.sampled.mappings[0].file = unique.Make(symbols.File{Path: "/none/libgomp.so.1"})
			for i, s := range r.sampled.kept {
				if s.address() == inExtra && i%10 == 0 {
					r.sampled.kept[i].place = uint64(runsKernel)<<activityShift | inExtra
				}
			}
		}
	})
	assert.InDelta(t, 2+2*maxPassedPerPoll, sum(p.Usage.MayWait)/2, 1.5)
}

func TestAFewCallsAreNotMultiplied(t *testing.T) {
	r := &Record{sampled: sampled{mappings: []mapping{{start: inEven, end: inEven + 1, file: unique.Make(symbols.File{Path: "python3"})}}}}
	e := &explainer{p: &profile.Profile{Elapsed: 1}, loops: map[symbols.Address]symbols.Loop{}}
	inKernel, interpreting := sample{place: uint64(runsKernel) << activityShift}, sample{place: uint64(runsProgram)<<activityShift | inEven}
	_, polls := e.secondsPolling(r, tally{inKernel: 0.01, interpreting: 0.99}, channels{unwatchedShare: 1})
	assert.InDelta(t, 0.01, polls, 1e-9)
}

func TestTheStartBeforeCallsAreWatchedIsNoPolling(t *testing.T) {
	share := func(unwatched int) float64 {
		head := samplesHead{Method: samplingPerf, PeriodNanos: 5e6, Taken: uint64(unwatched)}
		r := &Record{sampled: sampled{samplesHead: head, kept: slices.Repeat([]sample{{place: uint64(runsKernel) << activityShift}}, unwatched)}}
		return (&explainer{p: &profile.Profile{Elapsed: 0.6}}).shareOfUnwatched(world{r})
	}
	assert.Zero(t, share(4))
	assert.InDelta(t, 1, share(20), 0, "so few samples cannot clear it")
}
