package pack

import (
	"math"
	"slices"
)

// A problem this small is searched by branch and bound, for at most this many steps a deadline.
const (
	maxExhaustItems = 64
	maxExhaustSteps = 1_000_000
)

// exhaustive tries each item, the heaviest first, at home and then on every other rank.
type exhaustive struct {
	*packer
	owner, best []int32
	room        []float64 // by rank, beside the items that have been placed
	waiting     []float64 // by rank: the weight of its items that have not
	rate        float64   // the least size that a unit of weight has
	leastMoved  float64
	steps       int
}

// exhaust returns owners that meet the deadline and move less than best, which may be nil; or else best.
func (k *packer) exhaust(deadline float64, best []int32) []int32 {
	if len(k.Owner) > maxExhaustItems {
		return best
	}
	e := exhaustive{packer: k, owner: slices.Clone(k.Owner), best: best, waiting: slices.Clone(k.load), rate: math.Inf(1), leastMoved: math.Inf(1)}
	if best != nil {
		e.leastMoved = k.moved(best)
	}
	for _, speed := range k.Speed {
		e.room = append(e.room, deadline*speed)
	}
	for _, v := range k.heaviestFirst() {
		e.rate = min(e.rate, k.Size[v]/k.Weight[v])
	}
	e.place(k.heaviestFirst(), 0)
	return e.best
}

func (e *exhaustive) place(items []int32, moved float64) {
	if len(items) == 0 {
		if moved < e.leastMoved {
			e.best, e.leastMoved = slices.Clone(e.owner), moved
		}
		return
	}
	// Room that is less than the lightest item is lost.
	var over, spare float64
	for rank, room := range e.room {
		over += max(0, e.waiting[rank]-room)
		spare -= e.waiting[rank]
		if room >= e.Weight[items[len(items)-1]] {
			spare += room
		}
	}
	v := items[0]
	home, weight := e.Owner[v], e.Weight[v]
	e.steps += len(e.room)
	if spare < -1e-9*weight || moved+over*e.rate >= e.leastMoved {
		return
	}
	waiting := e.waiting[home]
	e.waiting[home] -= weight
	for i := int32(0); int(i) < len(e.room) && e.steps < maxExhaustSteps; i++ {
		rank, cost := (home+i)%int32(len(e.room)), e.Size[v]*float64(min(i, 1))
		if room := e.room[rank]; room >= weight && moved+cost < e.leastMoved {
			e.owner[v], e.room[rank] = rank, room-weight
			e.place(items[1:], moved+cost)
			e.room[rank] = room
		}
	}
	e.waiting[home] = waiting
}
