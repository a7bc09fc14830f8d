package taskgraph

import (
	"errors"
	"runtime/debug"

	"golang.org/x/sys/cpu"
)

// none stands for no position.
const none = -1

var errGoexit = errors.New("it called runtime.Goexit")

// worker runs the tasks of one pool. All that it has yet to start lies in span and
// ready, where the others can take it while this one is held up in a task.
type worker struct {
	_     cpu.CacheLinePad
	span  span
	ready stack

	run         *run
	pool        *pool
	index, slot int
	current     int32   // the position being run
	prefix      int32   // all positions before it have finished
	block       int32   // the block of the latest tasks
	inBlock     int32   // tasks finished in it and not yet in run.finishedIn
	uncounted   int64   // tasks finished and not yet in pool.finished
	batch       []int32 // scratch
	patience    int     // how many more looks at unfinished parents this chunk is worth
	_           cpu.CacheLinePad
}

func (w *worker) work() {
	returned := false
	defer func() {
		if value := recover(); value != nil {
			w.fail(&PanicError{value, debug.Stack()})
		} else if !returned {
			w.fail(errGoexit)
		}
	}()
	w.loop()
	returned = true
}

func (w *worker) fail(err error) { w.run.stop(&TaskError{int(w.run.Task[w.current]), err}) }

func (w *worker) loop() {
	r := w.run
	for position := int32(none); !r.stopped(); {
		if position == none {
			position = w.nextOwn()
		}
		if position == none {
			position = w.nextOfOthers()
			if position == none && !w.awaitWork() {
				return
			}
			continue
		}
		if r.ctx != nil && r.ctx.Err() != nil {
			r.stop(r.ctx.Err())
			return
		}
		w.current = position
		if err := r.do(w.slot, int(r.Task[position])); err != nil {
			w.fail(err)
			return
		}
		if block := position / blockSize; block != w.block {
			w.leaveBlock()
			w.block = block
		}
		w.inBlock++
		if parked := r.state[position].Swap(finished); parked != 0 {
			position = w.release(parked)
		} else {
			position = none
		}
	}
}

// nextOwn returns a ready task from the worker's own stack or span.
func (w *worker) nextOwn() int32 {
	if w.ready.size.Load() > 0 {
		w.batch = w.ready.pop(w.batch[:0], false)
		if len(w.batch) > 0 {
			return w.batch[0]
		}
	}
	return w.sweep(&w.span)
}

// sweep returns the first ready task of a span, and parks those before it.
func (w *worker) sweep(s *span) int32 {
	r := w.run
	for !s.empty() {
		position, ok := s.take()
		if !ok {
			break
		}
		if w.pool.members != nil {
			position = w.pool.members[position]
		}
		if r.Horizon[position] <= w.prefix || w.parentsFinishSoon(position) || r.readyOrPark(position) {
			return position
		}
	}
	return none
}

// parentsFinishSoon waits some microseconds a chunk for a task's parents. Without that, a worker that
// catches up with another on short tasks parks all that follows, at the price of a cache miss each.
func (w *worker) parentsFinishSoon(position int32) bool {
	r := w.run
	for _, parent := range r.Parents[r.First[position]:r.First[position+1]] {
		for r.state[parent].Load() != finished {
			if w.patience <= 0 {
				return false
			}
			w.patience--
		}
	}
	return true
}

// nextOfOthers returns a ready task from another's stack, from the pool's unclaimed
// members or from another's span.
func (w *worker) nextOfOthers() int32 {
	p := w.pool
	for w.extendPrefix(); p.claimed.Load() < p.size; w.extendPrefix() {
		if end := p.claimed.Add(p.chunk); end-p.chunk < p.size {
			w.span.set(end-p.chunk, min(end, p.size))
			w.patience = patienceSpins * w.run.spins * int(p.chunk) / blockSize
			p.wakeOne()
			if position := w.nextOwn(); position != none {
				return position
			}
		}
	}
	for i := range p.workers {
		other, position := p.workers[(w.index+i)%len(p.workers)], int32(none)
		if other.ready.size.Load() > 0 {
			position = w.keepOne(other.ready.pop(w.batch[:0], true))
		}
		if position == none {
			position = w.sweep(&other.span)
		}
		if position != none {
			// The wakeup that led here may have stood for more than this task.
			if p.sleepers.Load() > 0 && p.hasWork() {
				p.wakeOne()
			}
			return position
		}
	}
	return none
}

// release looks again at a list of parked tasks, and returns one that this worker is to run next.
func (w *worker) release(parked int32) int32 {
	r, own := w.run, w.batch[:0]
	for parked != 0 {
		position := parked - 1
		parked = r.parked[position].next
		if !r.readyOrPark(position) {
			continue
		}
		if r.group == nil || r.pools[r.group[position]] == w.pool {
			own = append(own, position)
		} else {
			p := r.pools[r.group[position]]
			p.workers[0].ready.push(position)
			p.wakeOne()
		}
	}
	return w.keepOne(own)
}

// keepOne returns the last of some ready tasks and offers the others to the pool.
func (w *worker) keepOne(ready []int32) int32 {
	w.batch = ready
	last := len(ready) - 1
	if last < 0 {
		return none
	}
	if last > 0 {
		w.ready.push(ready[:last]...)
		w.pool.wakeOne()
	}
	return ready[last]
}

func (w *worker) leaveBlock() {
	if w.inBlock > 0 {
		w.run.finishedIn[w.block].Add(w.inBlock)
		w.uncounted += int64(w.inBlock)
		w.inBlock = 0
	}
}

func (w *worker) extendPrefix() {
	w.leaveBlock()
	for w.run.finishedIn[w.prefix/blockSize].Load() == blockSize {
		w.prefix += blockSize
	}
}

// awaitWork waits for work, and returns false when there will be no more.
func (w *worker) awaitWork() bool {
	p := w.pool
	if w.uncounted > 0 && p.finished.Add(w.uncounted) == p.size {
		p.wakeAll()
	}
	w.uncounted = 0
	return p.await(w.run)
}
