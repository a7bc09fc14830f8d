package pack

import "slices"

// maxSwapSteps bounds the search, which matters only where ranks have few items.
const maxSwapSteps = 20_000_000

// swap relieves the slowest rank again and again, by giving one of its items away or
// exchanging it for a lighter one, until it meets the deadline or nothing helps.
func (p Problem) swap(owner []int32, deadline float64) []int32 {
	owner = slices.Clone(owner)
	load := p.Loads(owner)
	for steps := 0; steps < maxSwapSteps; {
		slowest := int32(0)
		for rank := range int32(len(load)) {
			if load[rank]/p.Speed[rank] > load[slowest]/p.Speed[slowest] {
				slowest = rank
			}
		}
		earliest := load[slowest] / p.Speed[slowest] * (1 - 1e-9)
		if earliest <= deadline {
			break
		}
		var best exchange
		try := func(e exchange) {
			if finish := max((load[slowest]-e.weight)/p.Speed[slowest], (load[e.rank]+e.weight)/p.Speed[e.rank]); finish < earliest {
				best, earliest = e, finish
			}
		}
		for out := 0; out < len(owner) && steps < maxSwapSteps; out++ {
			if owner[out] != slowest {
				continue
			}
			for rank := range int32(len(load)) {
				try(exchange{out, -1, rank, p.Weight[out]})
			}
			for in, rank := range owner {
				try(exchange{out, in, rank, p.Weight[out] - p.Weight[in]})
			}
			steps += len(load) + len(owner)
		}
		if best.weight == 0 {
			break
		}
		owner[best.out] = best.rank
		if best.in >= 0 {
			owner[best.in] = slowest
		}
		load[slowest] -= best.weight
		load[best.rank] += best.weight
	}
	return owner
}

// exchange sends item out to a rank, and takes item in from it unless that is -1.
type exchange struct {
	out, in int
	rank    int32
	weight  float64 // that the rank gains
}
