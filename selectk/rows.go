package selectk

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"unsafe"
)

// ErrRows is returned, wrapped, for elements that do not divide into the given number of rows.
var ErrRows = errors.New("selectk: rows of unequal length")

// SelectRows sets dst[i] to the k-th smallest element of row i, where x holds
// len(dst) rows of one length, one after another. It leaves x untouched, unless
// dst is a part of it. No rows and no elements is no error.
func SelectRows[S ~[]E, E cmp.Ordered](dst, x S, k int) error {
	if len(dst) == 0 && len(x) == 0 {
		return nil
	}
	if len(dst) == 0 || len(x)%len(dst) != 0 {
		return fmt.Errorf("%w: %d elements in %d rows", ErrRows, len(x), len(dst))
	}
	n := len(x) / len(dst)
	if outside(n, k) {
		return errOutside(n, k)
	}
	if overlaps(dst, x) {
		x = slices.Clone(x)
	}
	e := &engines[reflect.TypeFor[E]().Kind()]
	if e.algorithms != nil {
		e.selectRows(e, address(dst), address(x), len(dst), n, k)
		return nil
	}
	for i := range dst {
		dst[i] = selectString(x[i*n:][:n], k)
	}
	return nil
}

func overlaps[E any](a, b []E) bool {
	return uintptr(address(a)) <= uintptr(address(b[len(b)-1:])) && uintptr(address(b)) <= uintptr(address(a[len(a)-1:]))
}

// rowWidth widens the brackets of rows, whose misses start over.
const rowWidth = 1.3

// bracketedRowMax is the longest row whose sample is sorted in a lane. Longer ones gain nothing from it.
const bracketedRowMax = 4096

// rowsTogether is selectRows on several threads, unless each row is long enough for them by itself.
func (s selector[W]) rowsTogether(dst, x []W, o order, k int) {
	n, workers := len(x)/len(dst), workersFor(x)
	if workers == 1 || workersFor(x[:n]) > 1 {
		s.selectRows(dst, x, o, k)
		return
	}
	inParts(s, workers, len(dst), 1, func(own selector[W], from, to int) (none struct{}) {
		own.selectRows(dst[from:to], x[from*n:to*n], o, k)
		return none
	})
}

func (s selector[W]) selectRows(dst, x []W, o order, k int) {
	n, done := len(x)/len(dst), 0
	switch {
	case s.rows == nil || len(dst) < s.lanes/2:
	case n <= rowMax:
		s.shortRows(dst, x, o, k)
		return
	case n <= bracketedRowMax:
		for suited := true; suited && done+s.lanes <= len(dst); done += s.lanes {
			suited = s.bracketRows(dst[done:][:s.lanes], x[done*n:][:s.lanes*n], o, k)
		}
	}
	for ; done < len(dst); done++ {
		dst[done] = W(s.kth(x[done*n:][:n], o, k, 0))
	}
	fromKeys(dst, o)
}

// shortRows selects by the rows kernel alone.
func (s selector[W]) shortRows(dst, x []W, o order, k int) {
	n, size := len(x)/len(dst), int(unsafe.Sizeof(x[0]))
	p, group := &s.rowPlans[0], s.lanes*n
	p.prepare(n, k, s.lanes*size)
	p.rowBytes, p.tileBytes, p.prefetchBytes = n*size, tileBytes, max(prefetchBytes, group*size)
	for len(x) >= group+rowBlock {
		groups := min(len(x)-rowBlock, chunkWords) / group
		s.rows(address(dst), address(x), groups, p, o.flip, o.bias)
		dst, x = dst[groups*s.lanes:], x[groups*group:]
	}
	// The last rows are copied to where the kernel may read beyond them.
	groups := (len(dst) + s.lanes - 1) / s.lanes
	padded, results := s.buffer[W](0, groups*group+rowBlock), s.buffer[W](1, groups*s.lanes)
	copy(padded, x)
	s.rows(address(results), address(padded), groups, p, o.flip, o.bias)
	copy(dst, results)
}

// rowGroup is what is left of some rows: each starts stride after the one before, and holds the wanted key at its place.
type rowGroup[W word] struct {
	x               []W
	stride          int
	lengths, places [16]int
}

func (g *rowGroup[W]) row(i int) []W { return g.x[i*g.stride:][:g.lengths[i]] }

// bracketRows sets keys to the k-th key of as many rows as there are lanes. They go through the rounds of
// a selection together, so that their samples are sorted at once. It says whether most brackets served.
func (s selector[W]) bracketRows(keys, x []W, o order, k int) bool {
	const rounds = len(s.rowPlans)
	g := rowGroup[W]{x: x, stride: len(x) / len(keys)}
	for i := range keys {
		g.lengths[i], g.places[i] = g.stride, k
	}
	failed, shortest, round := 0, g.stride, 0
	for ; round < rounds && shortest > rowMax && failed <= len(keys)/2; round++ {
		size := min(2*sampleSize(shortest), rowMax)
		samples := s.sortSamples(&s.rowPlans[round], &g, o, shortest, size)
		stride := g.stride/2 + maxLanes
		// All of the last row might be kept, and any other overruns only the rows after it.
		kept := s.buffer[W](round, len(keys)*stride+g.stride)
		shortest = g.stride
		for i := range keys {
			row, place := g.row(i), g.places[i]
			if len(row) == 0 {
				continue
			}
			from, to := bracketIndices(len(row), place, size, rowWidth)
			lo, hi := leastKey[W](), greatestKey[W]()
			if from >= 0 {
				lo = int64(samples[from*len(keys)+i])
			}
			if to < size {
				hi = int64(samples[to*len(keys)+i])
			}
			p := s.startPass(o, lo, lo, hi, hi)
			p.prefetchBytes = len(x) * int(unsafe.Sizeof(x[0])) * bit(round == 0) // the next group's sample comes before its pass
			count := s.runKernel(keepKeys, kept[i*stride:], row)
			if place < p.below || place >= p.below+count || count > stride-maxLanes {
				keys[i], g.lengths[i] = W(s.kth(row, o, place, rounds)), 0
				failed++
				continue
			}
			g.lengths[i], g.places[i], shortest = count, place-p.below, min(shortest, count)
		}
		g.x, g.stride, o = kept, stride, order{}
	}
	for i := range keys {
		if row := g.row(i); len(row) > 0 {
			keys[i] = W(s.kth(row, o, g.places[i], rounds))
		}
	}
	return failed <= len(keys)/2
}

// sortSamples draws size keys evenly from the first n of each row. The i-th least of row r is at i*lanes + r.
func (s selector[W]) sortSamples(p *rowPlan, g *rowGroup[W], o order, n, size int) []W {
	wordBytes := int(unsafe.Sizeof(W(0)))
	tile := tileBytes / wordBytes
	// An odd spacing does not fall into step with data whose period is a power of two.
	tiles := size / tile
	spacing := (n/tiles - 1) | 1
	p.prepare(size, sortWhole, s.lanes*wordBytes)
	p.rowBytes, p.tileBytes, p.prefetchBytes = g.stride*wordBytes, spacing*wordBytes, 0
	first := (n - (tiles-1)*spacing - tile) / 2
	s.rows(address(s.marks[0][:]), address(g.x[first:]), 1, p, o.flip, o.bias)
	return unsafe.Slice((*W)(p.slots), size*s.lanes)
}
