package selectk

import (
	"runtime"
	"sync"
	"unsafe"
)

// bytesPerWorker is the least input that repays waking a thread. Tests lower it.
var bytesPerWorker = 8 << 20

// maxWorkers is enough to saturate a socket's memory.
const maxWorkers = 16

func workersFor[E any](x []E) int {
	bytes := len(x) * int(unsafe.Sizeof(x[0]))
	if bytes < 2*bytesPerWorker {
		return 1
	}
	return min(bytes/bytesPerWorker, runtime.GOMAXPROCS(0), maxWorkers)
}

// job is work for several threads, each of which has an index and its own workspace.
type job interface {
	work(index int, own *workspace)
}

type jobFunc func(index int, own *workspace)

func (f jobFunc) work(index int, own *workspace) { f(index, own) }

// reused returns the job in slot if it is a J, or else puts a new one there, for the caller to fill in.
func reused[J any](slot *any) *J {
	if _, ok := (*slot).(*J); !ok {
		*slot = new(J)
	}
	return (*slot).(*J)
}

// crew runs jobs. It is kept with its workspace, so that a run allocates nothing.
type crew struct {
	job     job
	members []*member
	done    sync.WaitGroup
}

type member struct {
	own   workspace
	start func()
}

func (c *crew) run(j job, workers int) {
	for index := len(c.members); index < workers; index++ {
		m := new(member)
		m.start = func() {
			defer c.done.Done()
			c.job.work(index, &m.own)
		}
		c.members = append(c.members, m)
	}
	c.job = j
	c.done.Add(workers)
	for _, m := range c.members[:workers] {
		go m.start()
	}
	c.done.Wait()
	c.job = nil // the pool must not keep the caller's input alive
}

// inParts cuts [0, n) at multiples of unit, works on each part on its own thread, and returns the results in order.
// work escapes to the heap, so callers make it only if there are several workers.
func inParts[W word, R any](s selector[W], workers, n, unit int, work func(own selector[W], from, to int) R) []R {
	units := (n + unit - 1) / unit
	results := make([]R, min(workers, units))
	s.crew.run(jobFunc(func(i int, own *workspace) {
		results[i] = work(selector[W]{s.kernels, own}, i*units/len(results)*unit, min(n, (i+1)*units/len(results)*unit))
	}), len(results))
	return results
}
