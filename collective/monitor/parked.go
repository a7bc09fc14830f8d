package monitor

import (
	"bytes"
	"regexp"
	"runtime"
	"slices"
	"sync"
	"time"
)

const (
	// A look stops the world for about 10 µs a goroutine, and the next one waits this long for each.
	intervalPerGoroutine = 500 * time.Microsecond
	// A dump of more goroutines would stop the world for over a tenth of a second.
	maxDumped = 1 << 14
)

// parkWatch looks now and then which crowded ranks are blocked rather than queued. Only a dump of all goroutines says so.
var parkWatch watch

type watch struct {
	mu     sync.Mutex
	clocks []watchedClock // the watch runs while there are any
	last   time.Time
	buffer []byte
}

type watchedClock struct {
	*computeClock
	goroutineID string
}

var (
	goroutineHeader = regexp.MustCompile(`^goroutine (\d+) [^[\n]*\[([^],]+)`)
	// The other states are a wait for a core, or the runtime's own doing.
	blockedState = regexp.MustCompile(`^(sleep|IO wait|syscall|chan |select|sync\.)`)
)

// add watches the calling goroutine, whose clock that is, until it ends.
func (w *watch) add(c *computeClock) {
	own := make([]byte, 256)
	header := goroutineHeader.FindSubmatch(own[:runtime.Stack(own, false)])
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.clocks) == 0 {
		w.last = time.Now()
		w.lookLater()
	}
	w.clocks = append(w.clocks, watchedClock{c, string(header[1])})
}

// look counts the time since the last look for each rank that is blocked now.
func (w *watch) look() {
	w.mu.Lock()
	defer w.mu.Unlock()
	reads := make([]int64, len(w.clocks))
	for i, c := range w.clocks {
		reads[i] = c.reads.Load()
	}
	start := time.Now()
	isBlocked := w.states()
	for i, c := range w.clocks {
		// After a reading, the time would go to something that the rank has begun since.
		if c.mu.TryLock() {
			if c.reads.Load() == reads[i] {
				c.crowded.see(isBlocked[c.goroutineID], start.Sub(w.last))
			}
			c.mu.Unlock()
		}
	}
	w.last, w.clocks = start, slices.DeleteFunc(w.clocks, func(c watchedClock) bool {
		_, lives := isBlocked[c.goroutineID]
		return !lives
	})
	if len(w.clocks) > 0 {
		w.lookLater()
	}
}

func (w *watch) lookLater() {
	time.AfterFunc(time.Duration(runtime.NumGoroutine())*intervalPerGoroutine, w.look)
}

// states says of each living goroutine whether it is blocked or, where there are too many, that all may be.
func (w *watch) states() map[string]bool {
	isBlocked := map[string]bool{}
	if runtime.NumGoroutine() > maxDumped {
		for _, c := range w.clocks {
			isBlocked[c.goroutineID] = true
		}
		return isBlocked
	}
	w.buffer = dumpGoroutines(w.buffer)
	for stack := range bytes.SplitSeq(w.buffer, []byte("\n\n")) {
		if header := goroutineHeader.FindSubmatch(stack); header != nil {
			// Reading a CPU clock blocks on nothing, but on a busy host it often ends the thread's time slice.
			isBlocked[string(header[1])] = blockedState.Match(header[2]) && !bytes.Contains(stack, []byte("unix.ClockGettime("))
		}
	}
	return isBlocked
}

// dumpGoroutines returns all goroutines' states and stacks, in buffer if they fit.
func dumpGoroutines(buffer []byte) []byte {
	for size := max(cap(buffer), 1<<16); ; size *= 2 {
		buffer = slices.Grow(buffer[:0], size)[:size]
		if n := runtime.Stack(buffer, true); n < size {
			return buffer[:n]
		}
	}
}

// mayHaveCoroutine reports whether an iter.Pull may be under way. Go ends the process if its goroutine is locked to a thread meanwhile.
func mayHaveCoroutine() bool {
	return runtime.NumGoroutine() > maxDumped || bytes.Contains(dumpGoroutines(nil), []byte(" [coroutine"))
}
