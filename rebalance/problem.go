package rebalance

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// Limits of a [Problem].
const (
	MaxItems = 1 << 28
	MaxEdges = 1 << 29
	MaxRanks = 1 << 20

	// MaxValue bounds every weight, size and speed, and 1/MaxValue every speed, so that no sum overflows.
	MaxValue = 1e100
)

// DefaultTolerance lets the slowest rank take 3% longer than under perfect balance.
const DefaultTolerance = 0.03

// Problem describes a job's work. Items and ranks are numbered from 0.
type Problem struct {
	Weights []float64 // by item: its work, in any unit
	Owners  []int     // by item: its rank

	// The rest is optional.

	Sizes     []float64 // by item: the data that moves with it; nil means 1 each
	Graph     *Graph    // what the items exchange
	Speeds    []float64 // by rank: work done in a unit of time; nil means equal, up to the highest owner
	Tolerance float64   // 0 means DefaultTolerance

	// MoveCost is the weight of cut edges that moving one unit of size is worth: a plan with a Graph seeks
	// the least cut + MoveCost * size moved. 0 picks a cost at which the cut stays short over many plans;
	// from a poor partition that may move most items.
	MoveCost float64
}

// ItemError says what is wrong with one item.
type ItemError struct {
	Item int
	Err  error
}

func (e *ItemError) Error() string { return fmt.Sprintf("item %d: %v", e.Item, e.Err) }

func (e *ItemError) Unwrap() error { return e.Err }

func checkAmount(what string, v float64) error {
	if v >= 0 && v <= MaxValue {
		return nil
	}
	return fmt.Errorf("%s %v is not between 0 and %v", what, v, MaxValue)
}

// resolve checks p, and returns it with its defaults filled in.
func (p Problem) resolve() (Problem, error) {
	n := len(p.Weights)
	switch {
	case n == 0:
		return p, errors.New("there are no items")
	case n > MaxItems || len(p.Speeds) > MaxRanks:
		return p, fmt.Errorf("%d items on %d ranks: the limits are %d and %d", n, len(p.Speeds), MaxItems, MaxRanks)
	case len(p.Owners) != n:
		return p, fmt.Errorf("there are %d weights but %d owners", n, len(p.Owners))
	case p.Sizes != nil && len(p.Sizes) != n:
		return p, fmt.Errorf("there are %d weights but %d sizes", n, len(p.Sizes))
	case !(p.Tolerance >= 0 && p.Tolerance < math.Inf(1)):
		return p, fmt.Errorf("tolerance %v is not a finite number of 0 or more", p.Tolerance)
	}
	if err := checkAmount("move cost", p.MoveCost); err != nil {
		return p, err
	}
	p.Tolerance = cmp.Or(p.Tolerance, DefaultTolerance)
	if p.Sizes == nil {
		p.Sizes = slices.Repeat([]float64{1}, n)
	}
	if len(p.Speeds) == 0 {
		p.Speeds = slices.Repeat([]float64{1}, min(max(slices.Max(p.Owners), 0), MaxRanks-1)+1)
	}
	for rank, speed := range p.Speeds {
		if !(speed >= 1/MaxValue && speed <= MaxValue) {
			return p, fmt.Errorf("rank %d: speed %v is not between %v and %v", rank, speed, 1/MaxValue, MaxValue)
		}
	}
	for item := range n {
		if err := p.checkItem(item); err != nil {
			return p, &ItemError{item, err}
		}
	}
	if p.Graph != nil {
		return p, p.Graph.check(n)
	}
	return p, nil
}

func (p *Problem) checkItem(item int) error {
	if rank := p.Owners[item]; rank < 0 || rank >= len(p.Speeds) {
		return fmt.Errorf("rank %d is not between 0 and %d", rank, len(p.Speeds)-1)
	}
	return cmp.Or(checkAmount("weight", p.Weights[item]), checkAmount("size", p.Sizes[item]))
}
