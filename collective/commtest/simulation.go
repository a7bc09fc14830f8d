package commtest

import (
	"math"
	"slices"

	"github.com/outlierprobe/outlierprobe/collective"
	"github.com/outlierprobe/outlierprobe/outlier"
)

func allreduce(r *rank) {
	for _, n := range []int{0, 1, 3000, large/4 + 1} {
		r.reducesRight(func(rank int) []int64 { return randomInts(rank, n) })
	}
	r.reducesRight(func(rank int) []uint8 { return pattern(rank, 40_001) })
	r.reducesRight(func(rank int) []uint64 { return []uint64{1 << 63 >> rank, math.MaxUint64} })
	r.reducesRight(func(rank int) []float32 {
		return slices.Repeat([]float32{float32(rank), -0.5, float32(math.Inf(1))}, 1001)
	})
	r.reducesRight(func(rank int) []float64 {
		return slices.Repeat([]float64{float64(-rank), 0.25, map[int]float64{r.size / 2: math.NaN()}[rank]}, 5001)
	})

	// These sums round, so they depend on the order, which must be one for all ranks.
	x := make([]float64, 5000)
	for i, v := range randomInts(r.self, len(x)) {
		x[i] = 1 / float64(v)
	}
	r.succeeds("Allreduce", collective.Allreduce(r.Comm, x, collective.Sum))
	first, err := collective.Broadcast(r, x)
	r.expect(err == nil && slices.Equal(x, first), "Allreduce: the sums are not those of rank 0, or error %v", err)

	r.blames(collective.Allreduce(r.Comm, x, r.onLast(7, collective.Max)), r.size-1, "Op(7)")
	if r.size > 1 {
		r.blames(collective.Allreduce(r.Comm, x[:r.onLast(3, 2)], collective.Sum), r.size-1, "Sum of 3 values")
	}
}

func (r *rank) reducesRight[T outlier.Number](valuesOf func(rank int) []T) {
	all := r.everyRank(valuesOf)
	for op, combine := range []func(a, b T) T{
		collective.Sum: func(a, b T) T { return a + b },
		collective.Min: func(a, b T) T { return min(a, b) },
		collective.Max: func(a, b T) T { return max(a, b) },
	} {
		want, got := slices.Clone(all[0]), slices.Clone(all[r.self])
		for _, values := range all[1:] {
			for i, v := range values {
				want[i] = combine(want[i], v)
			}
		}
		err := collective.Allreduce(r.Comm, got, collective.Op(op))
		r.expect(err == nil && slices.Compare(got, want) == 0, "Allreduce: a wrong %v of %d %T, or error %v", collective.Op(op), len(got), got, err)
	}
}

func alltoallv(r *rank) {
	reused := make([][]int64, r.size)
	for _, lengthOf := range []func(from, to int) int{
		func(_, _ int) int { return 0 },
		func(from, _ int) int { return from + 1 },
		func(from, to int) int { return (from + 2*to) % 3 * large / 4 / r.size },
		func(from, to int) int { return (3*from + to) % 7 },
	} {
		block := func(from, to int) []int64 { return randomInts(from*r.size+to, lengthOf(from, to)) }
		send := r.everyRank(func(to int) []int64 { return block(r.self, to) })
		want := r.everyRank(func(from int) []int64 { return block(from, r.self) })
		got, err := collective.Alltoallv(r.Comm, send)
		r.expect(err == nil && slices.EqualFunc(got, want, slices.Equal), "Alltoallv: wrong blocks, or error %v", err)
		err = collective.AlltoallvInto(r.Comm, send, reused)
		r.expect(err == nil && slices.EqualFunc(reused, want, slices.Equal), "AlltoallvInto: wrong blocks, or error %v", err)

		// Each block has the capacity to grow over the next.
		flat := make([]int64, r.size+len(slices.Concat(want...)))
		got = r.everyRank(func(from int) []int64 { return flat[from : from+1] })
		err = collective.AlltoallvInto(r.Comm, send, got)
		r.expect(err == nil && slices.EqualFunc(got, want, slices.Equal), "AlltoallvInto one array: wrong blocks, or error %v", err)
		err = collective.AlltoallvInto(r.Comm, send, send)
		r.expect(err == nil && slices.EqualFunc(send, want, slices.Equal), "AlltoallvInto in place: wrong blocks, or error %v", err)
	}
	r.blames(errorOf(collective.Alltoallv(r.Comm, make([][]int, r.size+r.onLast(1, 0)))), r.size-1, "a block for each")
}

// startedExchanges has two halo exchanges under way around a collective call, and waits for the later one first.
func startedExchanges(r *rank) {
	next, previous := (r.self+1)%r.size, (r.self+r.size-1)%r.size
	lengths := []int{large / 8, 3}
	var started []*collective.Pending
	var halos [][]int64
	for _, n := range lengths {
		halo := make([]int64, n)
		pending, err := collective.StartExchange(r.Comm,
			[]collective.Block[int64]{{Peer: next, Data: randomInts(r.self, n)}}, []collective.Block[int64]{{Peer: previous, Data: halo}})
		if !r.succeeds("StartExchange", err) {
			return
		}
		started, halos = append(started, pending), append(halos, halo)
	}
	r.succeeds("Allreduce meanwhile", collective.Allreduce(r.Comm, []int{1}, collective.Sum))
	r.succeeds("Bcast meanwhile", r.Bcast(make([]byte, 3), 0))
	for i, pending := range slices.Backward(started) {
		r.succeeds("Wait", pending.Wait())
		r.succeeds("a second Wait", pending.Wait())
		r.expect(slices.Equal(halos[i], randomInts(previous, lengths[i])), "StartExchange: a wrong halo of %d values", lengths[i])
	}
}

func rooted(r *rank) {
	valuesOf := func(rank int) []int64 { return randomInts(rank, rank%3*1000) }
	all, counts, err := collective.Gatherv(r, valuesOf(r.self))
	r.succeeds("Gatherv", err)
	want := slices.Concat(r.everyRank(valuesOf)...)
	if r.self == 0 {
		r.equal("counts", counts, r.everyRank(func(rank int) int { return len(valuesOf(rank)) }))
	} else {
		r.expect(all == nil && counts == nil, "Gatherv gave a result to another rank than 0")
	}
	all, err = collective.Broadcast(r, all)
	r.expect(err == nil && slices.Equal(all, want), "Gatherv and Broadcast: wrong values, or error %v", err)
}
