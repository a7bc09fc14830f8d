package probe

import (
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// threadsByCore returns the hardware threads that this process may run on, by the first thread of their physical core.
var threadsByCore = sync.OnceValue(func() map[int][]int {
	var allowed unix.CPUSet
	_ = unix.SchedGetaffinity(os.Getpid(), &allowed) // an empty set stands for unknown cores
	threads := map[int][]int{}
	for cpu, left := 0, allowed.Count(); left > 0; cpu++ {
		if allowed.IsSet(cpu) {
			core := cpu
			siblings, _ := os.ReadFile(fmt.Sprintf("/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu))
			_, _ = fmt.Sscanf(string(siblings), "%d", &core) // without the list, each thread counts as a core
			threads[core] = append(threads[core], cpu)
			left--
		}
	}
	return threads
})

func allowedCores() []int { return slices.Sorted(maps.Keys(threadsByCore())) }

// bind keeps the calling goroutine on the n-th of the allowed cores until it calls release. Where that is refused, it stays free.
func bind(n int) (release func()) {
	var before, core unix.CPUSet
	for _, cpu := range threadsByCore()[allowedCores()[n]] {
		core.Set(cpu)
	}
	runtime.LockOSThread()
	_ = unix.SchedGetaffinity(0, &before)
	_ = unix.SchedSetaffinity(0, &core)
	return func() {
		_ = unix.SchedSetaffinity(0, &before)
		runtime.UnlockOSThread()
	}
}
