package commtest

import (
	"bytes"
	"log/slog"
	"slices"
	"time"

	"github.com/outlierprobe/outlierprobe/collective"
	"github.com/outlierprobe/outlierprobe/collective/monitor"
)

func gathers(r *rank) {
	huge := map[int]int{r.size / 2: 5 << 20, 9: 4 << 20}
	for _, countOf := range []func(rank int) int{
		func(int) int { return 0 },
		func(rank int) int { return rank%3 + huge[rank] },
	} {
		blocks := r.everyRank(func(rank int) []byte { return pattern(rank, countOf(rank)) })
		local, want := blocks[r.self], slices.Concat(blocks...)

		// The Comm itself, since r hides whether it is a Pipeliner.
		all, counts, err := collective.Allgatherv(r.Comm, local)
		r.expect(err == nil && bytes.Equal(all, want), "Allgatherv: wrong values, or error %v", err)
		r.equal("counts", counts, r.everyRank(countOf))

		plan, err := collective.NewPlan[byte](r, len(local))
		if !r.succeeds("NewPlan", err) {
			continue
		}
		all = make([]byte, plan.Total())
		tooLong := make([]byte, len(local)+(r.self+1)/r.size)
		r.blames(plan.Run(tooLong, all), r.size-1, "the plan is for")
		for range 2 {
			clear(all)
			err := plan.Run(local, all)
			r.expect(err == nil && bytes.Equal(all, want), "Plan.Run: wrong values, or error %v", err)
		}
	}
}

func monitoring(r *rank) {
	m, err := monitor.New(r.Comm, monitor.Options{Every: 2, Logger: slog.New(slog.DiscardHandler)})
	if !r.succeeds("monitor.New", err) {
		return
	}
	straggler := r.size - 1
	var last *monitor.Verdict
	for step := 1; step <= 6; step++ {
		m.Phase("solve").Time(time.Hour)
		if r.self == straggler {
			m.Phase("only here").Time(2 * time.Hour)
		}
		last, err = m.Step()
		r.expect(err == nil && (last != nil) == (step%2 == 0), "step %d: got verdict %v and error %v", step, last, err)
	}
	if last == nil || r.size == 1 {
		return
	}
	d := last.Decider
	r.expect(last.Imbalanced && d.Rank == straggler && d.Pattern == monitor.Persistent, "got %v, want rank %d as persistent", d, straggler)
}
