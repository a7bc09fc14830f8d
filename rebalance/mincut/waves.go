package mincut

import (
	"slices"
	"sync/atomic"

	"github.com/outlierprobe/outlierprobe/rebalance/internal/bulk"
)

// waves is the method of Oguri and Shibata (arXiv 1803.01516). Each sweep stamps
// the nodes that have a deficit with the time. Stamps spread backwards along arcs
// that have capacity left, and a node pushes its excess to a neighbour with a newer stamp.
//
// Here a stamp also ages by one for each arc that it crosses. Without that, all the
// nodes that one sweep reaches have equal stamps, and excess has no slope to follow.
// A node pushes only to its newest neighbours, since excess can circle among the others.
type waves[C Capacity] struct {
	*network[C, implicit]
	stamps []C
	block  int // nodes in a block; a sweep of one touches no block but the two beside it
}

const (
	// A sweep takes the nodes a cell at a time, and a cell fills a vector register.
	cellBytes = 32
	// blockBytes lets a block's return sweep find it in the second-level cache.
	blockBytes = 512 << 10

	// The first time leaves stamps room to age, and the last fits an int16.
	firstTime = 8192

	// Sweeps stop when the last checkEvery of them filled less than one typical arc for each
	// nodesPerArc nodes. By bench/mincut, augmenting paths are faster from then on.
	checkEvery    = 4
	nodesPerArc   = 50_000
	maxAutoSweeps = 1000
)

// pushOrder serves the way to the sink of a layered graph first, and the way back last.
var pushOrder = [directions]int{2, 0, 1, 4, 5, 3}

func newWaves[C Capacity](g *Grid[C]) *waves[C] {
	cached := blockBytes / ((directions + 2) * sizeOf[C]())
	return &waves[C]{network: &g.net, stamps: g.withMargins(len(g.net.excess)), block: max(2*g.margin, cached)}
}

// run makes the given number of sweeps, or for 0 as many as pay.
func (w *waves[C]) run(sweeps, threads int) {
	if sweeps > 0 {
		for done := 0; done < sweeps; done += 2 {
			w.sweepTwice(done, threads, false)
		}
		return
	}
	start, worthwhile := deficit(w.excess), w.typicalCapacity()*int64(len(w.excess))/nodesPerArc
	for done, before := 0, start; done < maxAutoSweeps && before > 0; done += 2 {
		check := (done+2)%checkEvery == 0
		if left := w.sweepTwice(done, threads, check); check {
			// A layered graph's first flow arrives only when it has crossed all the layers.
			if waiting := left == start && done < maxAutoSweeps/10; !waiting && before-left <= worthwhile {
				return
			}
			before = left
		}
	}
}

// typicalCapacity returns the median of a sample of the capacities that are not 0.
func (w *waves[C]) typicalCapacity() int64 {
	sample := []C{1}
	for i := 0; i < len(w.room); i += len(w.room)/1021 | 1 {
		if w.room[i] > 0 {
			sample = append(sample, w.room[i])
		}
	}
	slices.Sort(sample)
	return int64(sample[len(sample)/2])
}

// sweepTwice sweeps each block up and down: first the even blocks, in parallel, then the odd.
// If asked to measure, it returns about how much the sink can still take.
func (w *waves[C]) sweepTwice(done, threads int, measure bool) int64 {
	var left atomic.Int64
	blocks := (len(w.excess) + w.block - 1) / w.block
	now := C(firstTime + done)
	for parity := range 2 {
		bulk.InParallel((blocks+1-parity)/2, threads, func(i int) {
			first := (2*i + parity) * w.block
			end := min(first+w.block, len(w.excess))
			w.sweep(first, end, 1, now)
			w.sweep(first, end, -1, now+1)
			if measure {
				left.Add(deficit(w.excess[first:end]))
			}
		})
	}
	return left.Load()
}

func deficit[C Capacity](excess []C) (sum int64) {
	for _, e := range excess {
		sum -= int64(min(e, 0))
	}
	return sum
}

// sweepNodes visits nodes first to end-1, upwards if way is 1 and downwards if it is -1.
// The vector kernels do the same to a cell of nodes at once.
func (w *waves[C]) sweepNodes(first, end, way int, now C) {
	excess, stamps := w.excess, w.stamps
	v := first
	if way < 0 {
		v = end - 1
	}
	for range end - first {
		stamp, newest := stamps[v], w.newest(v)
		if excess[v] > 0 && newest > stamp {
			for _, d := range &pushOrder {
				if u, room := w.head(v, d), w.room[d*w.plane+v]; room > 0 && stamps[u] == newest {
					amount := min(excess[v], room)
					w.send(v, d, u, amount)
					excess[v] -= amount
					excess[u] += amount
				}
			}
			newest = w.newest(v)
		}
		if excess[v] < 0 {
			stamp = now
		}
		stamps[v] = max(stamp, newest-1)
		v += way
	}
}

// newest returns the newest stamp of the neighbours to which v can push.
func (w *waves[C]) newest(v int) (stamp C) {
	for d := range directions {
		if w.room[d*w.plane+v] > 0 {
			stamp = max(stamp, w.stamps[v+w.step[d]])
		}
	}
	return stamp
}

// bestCut tries every time as the one before which a stamp means the source's side.
// It returns the best of those cuts, and by how much its capacity exceeds the flow.
func (w *waves[C]) bestCut() (sourceSide []bool, gap int64) {
	// change[t] is what the gap gains when the nodes stamped t join the source's side.
	change := make([]int64, firstTime+MaxSweeps+1)
	for v, stamp := range w.stamps {
		gap += int64(max(w.excess[v], 0))
		gain := -int64(w.excess[v])
		for d := range directions {
			if u := w.head(v, d); uint(u) < uint(len(w.stamps)) {
				if w.stamps[u] > stamp {
					gain += int64(w.capacity(v, d, u, outwards))
				} else if w.stamps[u] < stamp {
					gain -= int64(w.capacity(v, d, u, inwards))
				}
			}
		}
		change[stamp] += gain
	}
	newest, running := -1, gap
	for t, gain := range change {
		running += gain
		if running < gap {
			newest, gap = t, running
		}
	}
	sourceSide = make([]bool, len(w.stamps))
	for v, stamp := range w.stamps {
		sourceSide[v] = int(stamp) <= newest
	}
	return sourceSide, gap
}
