package collective

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/outlierprobe/outlierprobe/outlier"
)

// Check judges one load from each rank by r. The indices in the summary are
// ranks. A load that is NaN, infinite or negative is a [RankError].
//
// Up to 256 ranks it takes a single round. On more, rank 0 judges, and a
// typical rank receives only the verdict.
func Check[T outlier.Number](c Comm, local T, r outlier.Rule) (s outlier.Summary, err error) {
	// A bad rule stays as it is: either all ranks have it and refuse it, or they disagree.
	resolved, ruleErr := r.Resolve()
	if ruleErr == nil {
		r = resolved
	}
	what := callOn[T]("Check")
	what.digest = mix(0, math.Float64bits(r.Quantile)) ^ math.Float64bits(r.Threshold)
	what.args = func() string { return fmt.Sprintf("quantile %v and threshold %v", r.Quantile, r.Threshold) }
	if c.Size() > flatRanks {
		if err := open(c, what, nil); err != nil {
			return s, err
		}
		if ruleErr != nil {
			return s, ruleErr
		}
		return checkAtRoot(treeOf(c), local, r)
	}
	if err := openWithValues(c, what, local, nil, func(loads []T) { s, err = outlier.Analyze(loads, r) }); err != nil {
		return s, err
	}
	if bad, ok := errors.AsType[*outlier.LoadError](err); ok {
		err = badLoad(*bad)
	}
	return s, err
}

// verdict travels down the tree. Its Summary's lists are nil, so that it holds no pointer.
type verdict struct {
	outlier.Summary
	outliers, idle int
	failed         bool
	bad            outlier.LoadError
}

func checkAtRoot[T outlier.Number](t tree, local T, r outlier.Rule) (outlier.Summary, error) {
	loads, err := t.gather(local)
	if err != nil {
		return outlier.Summary{}, err
	}
	var s outlier.Summary
	found := make([]verdict, 1)
	v := &found[0]
	if t.rank == 0 {
		s, err = outlier.Analyze(loads, r)
		*v = verdict{Summary: s, outliers: len(s.Outliers), idle: len(s.Idle)}
		v.Outliers, v.Idle = nil, nil
		if bad, ok := errors.AsType[*outlier.LoadError](err); ok {
			v.failed, v.bad = true, *bad
		}
	}
	if err := t.broadcast(found); err != nil {
		return outlier.Summary{}, err
	}
	if v.failed {
		return outlier.Summary{}, badLoad(v.bad)
	}
	if t.rank != 0 {
		s = v.Summary
		s.Outliers, s.Idle = append([]int(nil), make([]int, v.outliers)...), append([]int(nil), make([]int, v.idle)...)
	}
	return s, cmp.Or(t.broadcast(s.Outliers), t.broadcast(s.Idle))
}

func badLoad(bad outlier.LoadError) error {
	return &RankError{Rank: bad.Index, Err: rankLoadError{&bad}}
}

// rankLoadError leaves out the index, which is the rank.
type rankLoadError struct{ *outlier.LoadError }

func (e rankLoadError) Error() string { return e.Reason() }

func (e rankLoadError) Unwrap() error { return e.LoadError }
