// Package pack moves items that exchange nothing, so that all ranks finish by a
// deadline and little data moves. The problem is NP-hard, so all but small ones get a heuristic:
// each late rank sheds the items with most weight for their size, which go where there is room or displace lighter ones.
package pack

import (
	"slices"

	"github.com/outlierprobe/outlierprobe/rebalance/internal/bulk"
)

// Problem lists items and the ranks that own them.
type Problem struct {
	Weight []float64
	Size   []float64
	Owner  []int32
	Speed  []float64 // by rank
}

// Owners returns owners that meet the deadline or, failing that, the earliest one found.
func Owners(p Problem, deadline float64) []int32 {
	k := newPacker(p)
	if owner := k.cheapest(deadline); owner != nil {
		return owner
	}
	best, missed, met := p.Owner, deadline, p.Finish(p.Owner)
	for halvings := 0; halvings < 64 && met > 1.002*missed; halvings++ {
		middle := missed + (met-missed)/2
		if owner := k.cheapest(middle); owner != nil {
			best, met = owner, min(middle, p.Finish(owner))
		} else {
			missed = middle
		}
	}
	if swapped := p.swap(best, deadline); p.Finish(swapped) < met*(1-1e-9) {
		return swapped
	}
	return best
}

// Loads returns the weight on each rank, under the given owners.
func (p Problem) Loads(owner []int32) []float64 {
	loads := make([]float64, len(p.Speed))
	for v, rank := range owner {
		loads[rank] += p.Weight[v]
	}
	return loads
}

// Finish returns when the slowest rank is done, under the given owners.
func (p Problem) Finish(owner []int32) (latest float64) {
	for rank, load := range p.Loads(owner) {
		latest = max(latest, load/p.Speed[rank])
	}
	return latest
}

// moved returns the size of the items that the given owners move.
func (p Problem) moved(owner []int32) (size float64) {
	for v, rank := range owner {
		if rank != p.Owner[v] {
			size += p.Size[v]
		}
	}
	return size
}

// packer holds what does not depend on the deadline.
type packer struct {
	Problem
	load     []float64
	byRank   [][]int32
	ordered  []bool  // by rank: whether byRank has most weight for its size first
	byWeight []int32 // all items, the heaviest first; nil until needed
}

func newPacker(p Problem) *packer {
	k := &packer{Problem: p, load: p.Loads(p.Owner), byRank: make([][]int32, len(p.Speed)), ordered: make([]bool, len(p.Speed))}
	for v, rank := range p.Owner {
		if p.Weight[v] > 0 {
			k.byRank[rank] = append(k.byRank[rank], int32(v))
		}
	}
	return k
}

func (k *packer) bestValueFirst(rank int32) []int32 {
	if !k.ordered[rank] {
		k.ordered[rank] = true
		bulk.SortByKey(k.byRank[rank], func(v int32) float64 { return -k.Weight[v] / k.Size[v] })
	}
	return k.byRank[rank]
}

func (k *packer) heaviestFirst() []int32 {
	if k.byWeight == nil {
		k.byWeight = k.sortByWeight(slices.Concat(k.byRank...))
	}
	return k.byWeight
}

func (k *packer) sortByWeight(items []int32) []int32 {
	return bulk.SortByKey(items, func(v int32) float64 { return -k.Weight[v] })
}

// cheapest returns owners that meet the deadline, or nil. Heavy items make for few moves,
// but light ones fit without displacing others; so it tries ever lighter ones.
func (k *packer) cheapest(deadline float64) (best []int32) {
	for _, share := range []float64{1, 0.5, 0.25} {
		a := k.attempt(deadline, share)
		fitsFreely := a.placeInFreeRoom()
		fits := fitsFreely
		if !fits {
			a = k.attempt(deadline, share)
			fits = a.placeByDisplacing()
		}
		if fits && (best == nil || k.moved(a.owner) < k.moved(best)) {
			best = a.owner
		}
		if fitsFreely {
			break
		}
	}
	return k.exhaust(deadline, best)
}
