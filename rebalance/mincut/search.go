package mincut

import (
	"math"

	"github.com/outlierprobe/outlierprobe/rebalance/internal/bulk"
)

// search finds augmenting paths by incremental breadth-first search (Goldberg,
// Hed, Kaplan, Tarjan and Werneck, 2011). One forest grows from the nodes with an
// excess and one from those with a deficit, a level at a time; an arc between them
// completes a shortest path, after which the forests are repaired, not regrown.
// It takes O(nodes² arcs) time whatever the capacities.
type search[C Capacity, L layout] struct {
	network[C, L]
	places       []place
	source, sink forest
	flow         tally

	// Scratch of repair: nodes by depth, the depths in use, and the nodes that lost their level.
	buckets   [][]int32
	low, high int32
	lost      []int32
}

// tally sums amounts that are not negative.
type tally struct {
	sum        int64
	overflowed bool
}

func (t *tally) add(amount int64) {
	t.sum += amount
	t.overflowed = t.overflowed || t.sum < 0
}

// place is where a node stands in the forests.
type place struct {
	level  int32 // its depth from 1, times its forest's sign; 0 in neither forest
	parent int32 // the arc that leads to its parent, or noParent
}

const noParent = -1

// forest holds the nodes that the source can reach, or that can reach the sink.
// No usable arc leaves the forest from a node less deep than front.
type forest struct {
	sign  int32 // of its levels and of its roots' excess
	sense int   // in which it uses the arc from a parent to a child
	depth int32
	front []int32 // the nodes at depth, and some that have left it since
	spare []int32
}

// run makes the flow maximal, and returns the nodes that the source still reaches.
func (s *search[C, L]) run() []bool {
	s.plant()
	for len(s.source.front) > 0 {
		s.growSmaller()
	}
	reached := make([]bool, len(s.places))
	for v, p := range s.places {
		reached[v] = p.level > 0
	}
	return reached
}

func (s *search[C, L]) growSmaller() {
	if n := len(s.sink.front); n > 0 && n < len(s.source.front) {
		s.grow(&s.sink)
	} else {
		s.grow(&s.source)
	}
}

// fillDirect fills the paths of one arc, which is far cheaper without forests to repair. Where the widest
// arc to a later node takes all of a node's remaining excess or deficit, that goes along it. This changes no
// cut's capacity, and leaves fewer and larger roots, which take fewer paths to use up.
func (s *search[C, L]) fillDirect() {
	excess := s.excess
	for v := range excess {
		if excess[v] == 0 {
			continue
		}
		sign, sense := C(1), outwards
		if excess[v] < 0 {
			sign, sense = -1, inwards
		}
		left, widest, widestArc := excess[v]*sign, C(0), 0
		for a, end := s.arcsOf(v); a < end; a++ {
			w := s.head(v, a)
			if uint(w) >= uint(len(excess)) || w < v {
				continue
			}
			room := s.capacity(v, a, w, sense)
			amount := max(0, min(left, -excess[w]*sign, room))
			s.send(v, a, w, amount*sign)
			s.flow.add(int64(amount))
			left, excess[w] = left-amount, excess[w]+amount*sign
			if room-amount > widest {
				widest, widestArc = room-amount, a
			}
		}
		if left > 0 && left <= widest {
			if w := s.head(v, widestArc); excess[w]*sign <= largest[C]()-left {
				s.send(v, widestArc, w, left*sign)
				left, excess[w] = 0, excess[w]+left*sign
			}
		}
		excess[v] = left * sign
	}
}

func (s *search[C, L]) plant() {
	s.places = resize(s.places, len(s.excess))
	s.source = forest{sign: 1, sense: outwards, depth: 1, front: s.source.front[:0], spare: s.source.spare}
	s.sink = forest{sign: -1, sense: inwards, depth: 1, front: s.sink.front[:0], spare: s.sink.spare}
	s.low, s.high = math.MaxInt32, 0
	for v, e := range s.excess {
		if e == 0 {
			continue
		}
		f := &s.source
		if e < 0 {
			f = &s.sink
		}
		s.places[v] = place{f.sign, noParent}
		f.front = bulk.Append(f.front, int32(v))
	}
}

// grow adds a level to f.
func (s *search[C, L]) grow(f *forest) {
	places, sign, sense, level := s.places, f.sign, f.sense, f.sign*f.depth
	f.front, f.spare = f.spare[:0], f.front
	f.depth++
	for len(s.buckets) <= int(f.depth) {
		s.buckets = append(s.buckets, nil)
	}
	for _, node := range f.spare {
		v := int(node)
		if places[v].level != level {
			continue
		}
		for a, end := s.arcsOf(v); a < end; a++ {
			w := s.head(v, a)
			if uint(w) >= uint(len(places)) || places[w].level*sign > 0 || s.capacity(v, a, w, sense) == 0 {
				continue
			}
			if places[w].level == 0 {
				places[w] = place{level + sign, int32(s.reverse(a))}
				f.front = bulk.Append(f.front, int32(w))
				continue
			}
			if sense == outwards {
				s.augment(v, a, w)
			} else {
				s.augment(w, s.reverse(a), v)
			}
			if places[v].level != level {
				break
			}
			a-- // the arc may have capacity left
		}
	}
}

// augment fills the path through arc a, from v in the source's forest to w in the sink's.
func (s *search[C, L]) augment(v, a, w int) {
	amount := min(s.capacity(v, a, w, outwards), s.narrowest(&s.source, v), s.narrowest(&s.sink, w))
	s.flow.add(int64(amount))
	s.send(v, a, w, amount)
	s.carry(&s.source, v, amount)
	s.carry(&s.sink, w, amount)
}

// narrowest returns how much can pass between v and its root's terminal.
func (s *search[C, L]) narrowest(f *forest, v int) C {
	least, up := largest[C](), f.sense^1
	for a := int(s.places[v].parent); a != noParent; a = int(s.places[v].parent) {
		w := s.head(v, a)
		least = min(least, s.capacity(v, a, w, up))
		v = w
	}
	return min(least, s.excess[v]*C(f.sign))
}

// carry passes amount between v and its root's terminal, and repairs f where that fills an arc.
func (s *search[C, L]) carry(f *forest, v int, amount C) {
	amount *= C(-f.sign)
	up := f.sense ^ 1
	for a := int(s.places[v].parent); a != noParent; a = int(s.places[v].parent) {
		w := s.head(v, a)
		s.send(v, a, w, amount)
		if s.capacity(v, a, w, up) == 0 {
			s.file(v, s.places[v].level*f.sign)
		}
		v = w
	}
	s.excess[v] += amount
	if s.excess[v] == 0 {
		s.file(v, 1)
	}
	if s.high > 0 {
		s.detachOrphans(f)
		s.reattach(f)
	}
}

func (s *search[C, L]) file(v int, depth int32) {
	s.buckets[depth] = append(s.buckets[depth], int32(v))
	s.low, s.high = min(s.low, depth), max(s.high, depth)
}

// detachOrphans gives each filed node another parent at the same depth. A node that
// has none leaves the forest for s.lost, and its children are filed in turn.
func (s *search[C, L]) detachOrphans(f *forest) {
	places, sign, up := s.places, f.sign, f.sense^1
	s.lost = s.lost[:0]
	for depth := s.low; depth <= s.high; depth++ {
		level := depth * sign
	orphans:
		for _, node := range s.buckets[depth] {
			v := int(node)
			if places[v].level != level {
				continue // filed twice
			}
			first, end := s.arcsOf(v)
			if depth > 1 {
				// Going on from the last parent keeps a node with many arcs from rescanning them.
				a := int(places[v].parent)
				for range end - first {
					if a++; a == end {
						a = first
					}
					if w := s.head(v, a); uint(w) < uint(len(places)) && places[w].level == level-sign && s.capacity(v, a, w, up) > 0 {
						places[v].parent = int32(a)
						continue orphans
					}
				}
			}
			places[v] = place{}
			s.lost = append(s.lost, node)
			for a := first; a < end; a++ {
				if w := s.head(v, a); uint(w) < uint(len(places)) && places[w] == (place{level + sign, int32(s.reverse(a))}) {
					s.file(w, depth+1)
				}
			}
		}
		s.buckets[depth] = s.buckets[depth][:0]
	}
	s.low, s.high = math.MaxInt32, 0
}

// reattach puts back, each at its least depth, the lost nodes that f still reaches.
func (s *search[C, L]) reattach(f *forest) {
	places, sign, up := s.places, f.sign, f.sense^1
	for _, node := range s.lost {
		v, best, parent := int(node), f.depth, noParent
		for a, end := s.arcsOf(v); a < end; a++ {
			if w := s.head(v, a); uint(w) < uint(len(places)) {
				if depth := places[w].level * sign; uint32(depth-1) < uint32(best-1) && s.capacity(v, a, w, up) > 0 {
					best, parent = depth, a
				}
			}
		}
		if parent != noParent {
			places[v] = place{(best + 1) * sign, int32(parent)}
			s.file(v, best+1)
		}
	}
	for depth := s.low; depth <= s.high; depth++ {
		for _, node := range s.buckets[depth] {
			switch v := int(node); {
			case places[v].level != depth*sign: // it has found a shorter way since
			case depth == f.depth:
				f.front = bulk.Append(f.front, int32(v))
			case len(s.lost) > 1:
				s.offerParent(f, v, depth)
			}
		}
		s.buckets[depth] = s.buckets[depth][:0]
	}
	s.low, s.high = math.MaxInt32, 0
}

// offerParent makes v the parent of the neighbours that are free or would be less deep under it.
func (s *search[C, L]) offerParent(f *forest, v int, depth int32) {
	places := s.places
	for a, end := s.arcsOf(v); a < end; a++ {
		if w := s.head(v, a); uint(w) < uint(len(places)) {
			if has := places[w].level * f.sign; (has == 0 || has > depth+1) && s.capacity(v, a, w, f.sense) > 0 {
				places[w] = place{(depth + 1) * f.sign, int32(s.reverse(a))}
				s.file(w, depth+1)
			}
		}
	}
}

// resize returns n zeros, in the memory of s if they fit.
func resize[E any](s []E, n int) []E {
	if cap(s) < n {
		return make([]E, n)
	}
	clear(s[:n])
	return s[:n]
}
