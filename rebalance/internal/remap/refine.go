package remap

import (
	"context"
	"slices"

	"github.com/outlierprobe/outlierprobe/rebalance/internal/bulk"
	"github.com/outlierprobe/outlierprobe/rebalance/taskgraph"
)

// refine makes each pass over the boundaries. After the first it visits only those of ranks that changed.
func (l *layout) refine(passes ...func(p *pair, boundary []int32)) {
	changed := slices.Repeat([]bool{true}, len(l.load))
	for _, pass := range passes {
		boundaries := slices.DeleteFunc(l.boundaries(), func(b boundary) bool {
			return !changed[b.ranks[0]] && !changed[b.ranks[1]] || l.onlyNearMoves && !slices.ContainsFunc(b.items, l.isAway)
		})
		moved := make([][]int32, len(boundaries))
		l.forEach(boundaries, func(i int) {
			p := l.openPair(boundaries[i].ranks, false)
			pass(p, boundaries[i].items)
			moved[i] = p.close()
		})
		clear(changed)
		for i, b := range boundaries {
			if len(moved[i]) > 0 {
				changed[b.ranks[0]], changed[b.ranks[1]] = true, true
				l.expose(moved[i])
			}
		}
	}
}

func (l *layout) isAway(v int32) bool { return l.owner[v] != l.Home[v] }

// forEach calls do for each boundary, after the earlier ones of its ranks.
func (l *layout) forEach(boundaries []boundary, do func(i int)) {
	if l.threads == 1 || len(boundaries) < 2 {
		bulk.InParallel(len(boundaries), 1, do)
		return
	}
	var waits []taskgraph.Edge
	latest := slices.Repeat([]int{none}, len(l.load))
	for i, b := range boundaries {
		for _, rank := range b.ranks {
			if latest[rank] != none {
				waits = append(waits, taskgraph.Edge{From: latest[rank], To: i})
			}
			latest[rank] = i
		}
	}
	g, err := taskgraph.New(len(boundaries), waits)
	must(err)
	must(g.Run(context.Background(), l.threads, func(i int) error {
		do(i)
		return nil
	}))
}

// must is for calls whose limits are wider than those of a Graph.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
