package pack

import (
	"math"
	"slices"
)

// attempt is one try at a deadline.
type attempt struct {
	*packer
	owner []int32
	state []state
	shed  []int32
	limit []float64
	free  tournament // by rank: its limit less all that it holds
	steps int
}

type state uint8

const (
	staying state = iota
	leaving
	settled
)

// attempt has each late rank shed its overload, if it can in items no heavier than that share of the largest room.
func (k *packer) attempt(deadline, share float64) *attempt {
	a := &attempt{packer: k, owner: slices.Clone(k.Owner), state: make([]state, len(k.Owner)), limit: make([]float64, len(k.Speed))}
	room := make([]float64, len(k.Speed))
	for rank, speed := range k.Speed {
		a.limit[rank] = deadline * speed
		room[rank] = a.limit[rank] - k.load[rank]
	}
	a.free = newTournament(room)
	heaviest := share * room[a.free.winner()]
	for rank := range int32(len(room)) {
		if room[rank] < 0 && !a.relieve(rank, heaviest) {
			a.relieve(rank, math.Inf(1))
		}
	}
	return a
}

// relieve picks items of little size that cover a rank's overload, and says whether there are any.
// It takes items in order of value while they fall short. Each one that would not is a way to finish,
// and the cheapest way costs at most twice the optimum (Csirik, Frenk, Labbé and Zhang, 1991).
func (a *attempt) relieve(rank int32, heaviest float64) bool {
	first, end, last := len(a.shed), 0, int32(-1)
	need, size := -a.free.values[rank], 0.0
	leastSize, leastSurplus := math.Inf(1), 0.0
	for _, v := range a.bestValueFirst(rank) {
		a.steps++
		switch total, surplus := size+a.Size[v], a.Weight[v]-need; {
		case a.state[v] != staying || a.Weight[v] > heaviest:
		case surplus < -1e-14*a.load[rank]:
			a.shed, need, size = append(a.shed, v), -surplus, total
		case total < leastSize || total == leastSize && surplus < leastSurplus:
			end, last, leastSize, leastSurplus = len(a.shed), v, total, surplus
		}
	}
	if last < 0 {
		a.shed = a.shed[:first]
		return false
	}
	a.shed = append(a.shed[:end], last)
	for _, v := range a.shed[first:] {
		a.state[v] = leaving
	}
	a.free.add(rank, leastSurplus-a.free.values[rank])
	return true
}

func (a *attempt) place(v, rank int32) {
	a.owner[v], a.state[v] = rank, settled
	a.free.add(rank, -a.Weight[v])
}

// placeInFreeRoom puts each shed item, the heaviest first, where there is most room, and says whether all fit.
func (a *attempt) placeInFreeRoom() bool {
	for _, v := range a.sortByWeight(a.shed) {
		rank := a.free.winner()
		if a.free.values[rank] < a.Weight[v] {
			return false
		}
		a.place(v, rank)
	}
	return true
}

// placeByDisplacing settles all items, the heaviest first. One that fits nowhere goes to
// the rank with most room beside the settled items, which sheds lighter ones in turn.
func (a *attempt) placeByDisplacing() bool {
	unsettled := newTournament(slices.Clone(a.limit))
	maxSteps := 20*len(a.owner) + 1e6 // keeps the time linear when displacements form a long chain
	for items := a.heaviestFirst(); len(items) > 0; {
		weight, n := a.Weight[items[0]], 0
		// Items that stay settle before others of their weight, which have nothing to gain by displacing them.
		for ; n < len(items) && a.Weight[items[n]] == weight; n++ {
			if v := items[n]; a.state[v] == staying {
				a.state[v] = settled
				unsettled.add(a.owner[v], -weight)
			}
		}
		for _, v := range items[:n] {
			if a.state[v] != leaving {
				continue
			}
			rank := a.free.winner()
			if a.free.values[rank] < weight {
				rank = unsettled.winner()
			}
			a.place(v, rank)
			unsettled.add(rank, -weight)
			if a.free.values[rank] < 0 && (a.steps > maxSteps || !a.relieve(rank, weight)) {
				return false
			}
		}
		items = items[n:]
	}
	return true
}

// tournament knows the largest of its values.
type tournament struct {
	values  []float64
	winners []int32 // a binary tree whose root is 1 and whose leaves start at len(values)
}

func newTournament(values []float64) tournament {
	n := len(values)
	t := tournament{values, make([]int32, 2*n)}
	for i := range n {
		t.winners[n+i] = int32(i)
	}
	for node := n - 1; node > 0; node-- {
		t.play(node)
	}
	return t
}

func (t tournament) play(node int) {
	a, b := t.winners[2*node], t.winners[2*node+1]
	if t.values[b] > t.values[a] {
		a = b
	}
	t.winners[node] = a
}

func (t tournament) winner() int32 { return t.winners[1] }

func (t tournament) add(i int32, change float64) {
	t.values[i] += change
	for node := (len(t.values) + int(i)) / 2; node > 0; node /= 2 {
		t.play(node)
	}
}
