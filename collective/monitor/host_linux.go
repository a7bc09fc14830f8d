package monitor

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/outlierprobe/outlierprobe/collective/internal/raw"
	"github.com/outlierprobe/outlierprobe/internal/source/cores"
)

func allowedCores() cores.Set {
	var mask unix.CPUSet
	_ = unix.SchedGetaffinity(0, &mask) // an empty set stands for unknown
	return cores.FromMask(raw.As[uint64](mask[:]))
}

const processClock, threadClock = unix.CLOCK_PROCESS_CPUTIME_ID, unix.CLOCK_THREAD_CPUTIME_ID

func readClock(clock int32) time.Duration {
	var spent unix.Timespec
	_ = unix.ClockGettime(clock, &spent) // every Linux has these clocks
	return time.Duration(spent.Nano())
}

// coreWait reads how long the kernel has kept a goroutine from a core.
type coreWait struct {
	thread         int
	queued, offCPU time.Duration
}

// sinceLast returns the waits of all threads, as far as the process was off the CPU. In a process with other
// ranks, it can only follow the thread that made the last call.
func (w *coreWait) sinceLast(hasOwnProcess bool) time.Duration {
	last := *w
	if !hasOwnProcess {
		w.thread = unix.Gettid()
		w.queued = timeQueued(w.thread)
		if w.thread == last.thread {
			return w.queued - last.queued
		}
		return max(timeQueued(last.thread)-last.queued, 0)
	}
	if readClock(unix.CLOCK_MONOTONIC)-readClock(processClock)-last.offCPU > time.Millisecond { // beside that, looking for new threads costs little
		threads, _ := os.ReadDir("/proc/self/task")
		for _, thread := range threads {
			id, _ := strconv.Atoi(thread.Name())
			timeQueued(id)
		}
	}
	// Reading a CPU clock often ends a time slice, and all figures must be of one moment.
	for tries, start := 0, time.Duration(0); tries < 3 && readClock(unix.CLOCK_MONOTONIC)-start > time.Millisecond/4; tries++ {
		start = readClock(unix.CLOCK_MONOTONIC)
		*w = coreWait{offCPU: start - readClock(processClock)}
		for thread := range schedulerFiles.Range {
			w.queued += timeQueued(thread.(int))
		}
	}
	return max(min(w.queued-last.queued, w.offCPU-last.offCPU), 0)
}

// schedulerFiles keeps each thread's open, since opening takes ten times as long as reading.
var schedulerFiles sync.Map

// timeQueued is 0 for a thread that has ended, or where the kernel keeps no such count.
func timeQueued(thread int) time.Duration {
	file, isOpen := schedulerFiles.Load(thread)
	if !isOpen {
		opened, _ := os.Open(fmt.Sprintf("/proc/self/task/%d/schedstat", thread)) // a nil file fails to read
		file, _ = schedulerFiles.LoadOrStore(thread, opened)
	}
	var text [64]byte
	n, err := file.(*os.File).ReadAt(text[:], 0)
	if errors.Is(err, unix.ESRCH) {
		schedulerFiles.Delete(thread)
	}
	_, rest, _ := bytes.Cut(text[:n], []byte(" "))
	second, _, _ := bytes.Cut(rest, []byte(" "))
	nanoseconds, _ := strconv.ParseInt(string(second), 10, 64)
	return time.Duration(nanoseconds)
}
