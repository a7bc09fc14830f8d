package collective

import (
	"fmt"
	"slices"

	"github.com/outlierprobe/outlierprobe/collective/internal/raw"
	"github.com/outlierprobe/outlierprobe/outlier"
)

// Allgather returns every rank's value, by rank.
func Allgather[T outlier.Number](c Comm, local T) (all []T, err error) {
	err = openWithValues(c, callOn[T]("Allgather"), local, nil, func(values []T) { all = slices.Clone(values) })
	return all, err
}

// Allgatherv returns all ranks' values in rank order, and how many came from each.
// Blocks that are far larger than the rest go separately, where that is faster.
// To repeat a gather into one buffer, use a [Plan].
func Allgatherv[T outlier.Number](c Comm, local []T) (all []T, counts []int, err error) {
	counts, err = openCounts(c, callOn[T]("Allgatherv"), len(local))
	if err != nil {
		return nil, nil, err
	}
	r, err := newRoute(c, byteSizes[T](counts))
	if err != nil {
		return nil, nil, err
	}
	all = raw.Uncleared[T](int(sum(counts)))
	if err := r.run(raw.Bytes(local), raw.Bytes(all)); err != nil {
		return nil, nil, err
	}
	return all, counts, nil
}

// Plan is an [Allgatherv] whose counts are fixed, to be run many times without allocating.
type Plan[T outlier.Number] struct {
	route  route
	what   call
	counts []int
	total  int
}

// NewPlan prepares a gather in which the calling rank contributes count values.
func NewPlan[T outlier.Number](c Comm, count int) (*Plan[T], error) {
	counts, err := openCounts(c, callOn[T]("NewPlan"), count)
	if err != nil {
		return nil, err
	}
	p := &Plan[T]{what: callOn[T]("Plan.Run"), counts: counts, total: int(sum(counts))}
	for rank, count := range counts {
		if count < 0 {
			return nil, &RankError{Rank: rank, Err: fmt.Errorf("a count of %d is negative", count)}
		}
		p.what.digest = mix(p.what.digest, uint64(count))
	}
	p.what.args = func() string { return fmt.Sprintf("a plan for %d values", p.total) }
	p.route, err = newRoute(c, byteSizes[T](counts))
	if err != nil {
		return nil, err
	}
	return p, nil
}

// Counts returns how many values come from each rank.
func (p *Plan[T]) Counts() []int { return slices.Clone(p.counts) }

// Total returns the length of the result.
func (p *Plan[T]) Total() int { return p.total }

// Separated returns the ranks whose blocks go separately, largest first.
func (p *Plan[T]) Separated() []int { return slices.Clone(p.route.separated) }

// Run fills all with every rank's local, in rank order. The two have the planned lengths, and do not overlap.
func (p *Plan[T]) Run(local, all []T) error {
	c := p.route.comm
	var fault error
	if count := p.counts[c.Rank()]; len(local) != count || len(all) != p.total {
		fault = fmt.Errorf("the plan is for %d values into %d, not %d into %d", count, p.total, len(local), len(all))
	} else if raw.Overlap(raw.Bytes(local), raw.Bytes(all)) {
		fault = errOverlap
	}
	if err := open(c, p.what, fault); err != nil {
		return err
	}
	return p.route.run(raw.Bytes(local), raw.Bytes(all))
}

// AllgatherText returns every rank's text, such as its host's name, by rank.
func AllgatherText(c Comm, local string) ([]string, error) {
	joined, lengths, err := Allgatherv(c, []byte(local))
	if err != nil {
		return nil, err
	}
	return splitText(joined, lengths), nil
}

func splitText(joined []byte, lengths []int) []string {
	all, rest := make([]string, len(lengths)), string(joined)
	for rank, length := range lengths {
		all[rank], rest = rest[:length], rest[length:]
	}
	return all
}

// openCounts opens a call and returns every rank's count.
func openCounts(c Comm, what call, count int) (counts []int, err error) {
	err = openWithValues(c, what, count, nil, func(values []int) { counts = slices.Clone(values) })
	return counts, err
}

func byteSizes[T outlier.Number](counts []int) []int {
	sizes := make([]int, len(counts))
	for rank, count := range counts {
		sizes[rank] = count * raw.Size[T]()
	}
	return sizes
}
