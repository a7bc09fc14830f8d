package remap

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
)

// transfer is weight that one rank passes to another.
type transfer struct {
	from, to int32
	weight   float64
	along    []int32 // the boundary; empty where the weight starts an island
}

// routing prices the ways in which load can travel, in units of hopCost.
type routing struct {
	islandHops float64    // to a rank that is no neighbour, which starts an island
	random     *rand.Rand // varies the prices and shapes of boundaries; nil for none
	margin     float64    // room that a rank must keep free
}

const hopCost = 8

// transfers returns the cheapest way to pass all overload to ranks with room.
func (l *layout) transfers(r routing) []transfer {
	boundaries := l.boundaries()
	hub := int32(len(l.load)) // all load that starts an island passes through it
	surplus := make([]float64, hub+1)
	for rank, load := range l.load {
		surplus[rank] = load - l.limit[rank]
		if surplus[rank] < 0 {
			surplus[rank] = min(0, surplus[rank]+r.margin)
		}
	}
	f := newFlowNetwork(surplus, 1e-13*slices.Max(l.load))
	unlimited := math.Inf(1)
	for i, cost := range l.crossingCosts(boundaries, r.random) {
		ranks := boundaries[i].ranks
		f.add(ranks[0], ranks[1], cost, unlimited)
		f.add(ranks[1], ranks[0], cost, unlimited)
	}
	firstToHub := int32(len(f.arcs))
	for rank := range hub {
		f.add(rank, hub, int32(r.islandHops*hopCost), unlimited)
		f.add(hub, rank, 0, unlimited)
	}
	f.solve()

	var all, givers, takers []transfer
	for i, b := range boundaries {
		for side := range 2 {
			if weight := f.carried(int32(4*i + 2*side)); weight > f.noise {
				all = append(all, transfer{b.ranks[side], b.ranks[1-side], weight, b.items})
			}
		}
	}
	var unplaced float64 // what the flow had no time for starts islands too
	for _, surplus := range f.surplus {
		unplaced += max(surplus, 0)
	}
	for rank := range hub {
		room := min(unplaced, max(-f.surplus[rank], 0))
		unplaced -= room
		net := f.carried(firstToHub+4*rank) - f.carried(firstToHub+4*rank+2) + max(f.surplus[rank], 0) - room
		if net > f.noise {
			givers = append(givers, transfer{from: rank, weight: net})
		} else if net < -f.noise {
			takers = append(takers, transfer{to: rank, weight: -net})
		}
	}
	return append(all, matchIslands(givers, takers)...)
}

// crossingCosts returns what a unit of weight pays to cross each boundary.
func (l *layout) crossingCosts(boundaries []boundary, random *rand.Rand) []int32 {
	outline := make([]float64, len(l.load))
	for _, b := range boundaries {
		outline[b.ranks[0]] += b.cut
		outline[b.ranks[1]] += b.cut
	}
	costs, usual := make([]int32, len(boundaries)), l.sizePerWeight()
	for i, b := range boundaries {
		// Weight that crosses a narrow boundary makes a bulge, which lengthens the cut.
		share := b.cut / (min(outline[b.ranks[0]], outline[b.ranks[1]]) + tiny)
		cost := hopCost * (1 + 1.5*max(0, 1-2*math.Sqrt(share)))
		// Where items are heavy for their size, less has to move.
		var size, weight float64
		for _, v := range b.items {
			size, weight = size+l.Size[v], weight+l.Weight[v]
		}
		cost *= min((size+tiny)/(weight*usual+tiny), 3)
		if random != nil {
			cost *= 1 + random.Float64()
		}
		costs[i] = max(int32(cost), 1)
	}
	return costs
}

// matchIslands pairs the large with the large, for few islands.
func matchIslands(givers, takers []transfer) (islands []transfer) {
	largestFirst := func(a, b transfer) int { return cmp.Compare(b.weight, a.weight) }
	slices.SortStableFunc(givers, largestFirst)
	slices.SortStableFunc(takers, largestFirst)
	for len(givers) > 0 && len(takers) > 0 {
		weight := min(givers[0].weight, takers[0].weight)
		islands = append(islands, transfer{from: givers[0].from, to: takers[0].to, weight: weight})
		givers[0].weight -= weight
		takers[0].weight -= weight
		if givers[0].weight == 0 {
			givers = givers[1:]
		}
		if takers[0].weight == 0 {
			takers = takers[1:]
		}
	}
	return islands
}

// shift moves items as the transfers say. A rank gives only after it has received,
// so it can make up for what whole items have added to its share.
func (l *layout) shift(r routing) {
	outgoing, awaited := make([][]transfer, len(l.load)), make([]int, len(l.load))
	for _, t := range l.transfers(r) {
		outgoing[t.from] = append(outgoing[t.from], t)
		awaited[t.to]++
	}
	var ready []int32
	for rank, n := range awaited {
		if n == 0 {
			ready = append(ready, int32(rank))
		}
	}
	members := itemsByRank{layout: l}
	for ; len(ready) > 0; ready = ready[1:] {
		transfers := outgoing[ready[0]]
		// Narrow boundaries go first, before a wide one has swept them away; islands go last.
		slices.Reverse(transfers)
		slices.SortStableFunc(transfers, func(a, b transfer) int { return min(len(b.along), 1) - min(len(a.along), 1) })
		var planned float64
		for _, t := range transfers {
			planned += t.weight
		}
		for i, t := range transfers {
			last := i == len(transfers)-1
			share := 1.0
			if !last {
				share = t.weight / max(planned, t.weight)
			}
			planned -= t.weight
			t.weight = share * l.over(t.from)
			if r.random != nil && r.random.IntN(2) == 0 {
				t.along = l.onePoint(t, r.random)
			}
			l.carryOut(t, last, &members)
			awaited[t.to]--
			if awaited[t.to] == 0 {
				ready = append(ready, t.to)
			}
		}
	}
}

// onePoint picks one of the giver's items on the boundary. Setting out from there gives it another shape.
func (l *layout) onePoint(t transfer, random *rand.Rand) []int32 {
	own := slices.DeleteFunc(slices.Clone(t.along), func(v int32) bool { return l.owner[v] != t.from })
	if len(own) == 0 {
		return nil
	}
	return own[random.IntN(len(own)):][:1]
}

// removeOverload passes on what overload is left, which is too little to be worth an island. Finer
// levels will correct a coarse one. The finest tries again, leaving room for whole items, and
// makes islands ever cheaper, since each rank on the way adds its own rounding.
func (l *layout) removeOverload(finest bool) {
	hops := []float64{12, 6, 3, 1.5, 1, 1}
	for round := 0; l.overload() > 0 && (round == 0 || finest && round < len(hops)); round++ {
		l.shift(routing{islandHops: hops[round], margin: l.typicalWeight() * float64(round) / 2})
	}
}

// carryOut pushes a boundary forward, by the items that lengthen it least, until
// about t.weight has crossed; or, if fully, at least that.
func (l *layout) carryOut(t transfer, fully bool, members *itemsByRank) {
	p := l.openPair([2]int32{t.from, t.to}, true)
	offer := func(items []int32) {
		for _, v := range items {
			if l.owner[v] == t.from {
				p.offer(v, 0)
			}
		}
	}
	offer(t.along)
	for left, everywhere := t.weight, false; left > 0; {
		if len(p.queues[0].entries) == 0 {
			if everywhere {
				break
			}
			everywhere = true
			offer(members.of(t.from))
			continue
		}
		v := p.queues[0].pop()
		if l.Weight[v] > l.limit[t.to] || l.Weight[v] == 0 && l.slots[v].gain < 0 && everywhere {
			continue
		}
		if !fully && l.Weight[v] > 2*left {
			break
		}
		left -= l.Weight[v]
		p.take(v, 0)
	}
	moved := p.close()
	l.expose(moved)
	members.add(t.to, moved)
}

// itemsByRank lists each rank's items, and some that have left it, from when they are first needed.
type itemsByRank struct {
	*layout
	byRank [][]int32
}

func (r *itemsByRank) of(rank int32) []int32 {
	if r.byRank == nil {
		r.byRank = make([][]int32, len(r.load))
		for v, owner := range r.owner {
			r.byRank[owner] = append(r.byRank[owner], int32(v))
		}
	}
	return r.byRank[rank]
}

func (r *itemsByRank) add(rank int32, items []int32) {
	if r.byRank != nil {
		r.byRank[rank] = append(r.byRank[rank], items...)
	}
}
