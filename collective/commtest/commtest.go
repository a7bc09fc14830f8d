// Package commtest checks that a [collective.Comm] keeps its promises, and that
// everything built on it gives right results there. It does not depend on
// package testing, so it runs in any program under any launcher.
package commtest

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/outlierprobe/outlierprobe/collective"
)

var cases = []struct {
	name string
	run  func(*rank)
}{
	{"Allgather", allgather},
	{"Allgatherv", allgatherv},
	{"Bcast", bcast},
	{"Exchange", exchange},
	{"buffers inside a struct", embeddedBuffers},
	{"bad arguments", badArguments},
	{"Split", split},
	{"Check", check},
	{"one rank's fault", faults},
	{"Select", selection},
	{"statistics", statistics},
	{"gathers with outliers", gathers},
	{"Gatherv and Broadcast", rooted},
	{"Allreduce", allreduce},
	{"Alltoallv", alltoallv},
	{"started exchanges", startedExchanges},
	{"monitor", monitoring},
}

// Run runs the suite on c. All ranks call it, and all get the same error, which
// names the first case and rank that failed. It is meant for 1 to about 64 ranks;
// from 5 it covers every algorithm.
func Run(c collective.Comm) error {
	for _, test := range cases {
		r := &rank{Comm: c, self: c.Rank(), size: c.Size()}
		test.run(r)
		// The Comm is under test, so a rank's own finding counts even if Agree loses it.
		if err := collective.Agree(c, r.failure); err != nil {
			return fmt.Errorf("%s: %w", test.name, err)
		} else if r.failure != nil {
			return fmt.Errorf("%s: rank %d: %w", test.name, r.self, r.failure)
		}
	}
	return nil
}

// rank is one rank's run of a case. A failed expectation does not stop it, since the other ranks go on.
type rank struct {
	collective.Comm
	self, size int
	failure    error
}

func (r *rank) expect(holds bool, format string, args ...any) bool {
	if !holds && r.failure == nil {
		r.failure = fmt.Errorf(format, args...)
	}
	return holds
}

func (r *rank) succeeds(what string, err error) bool {
	return r.expect(err == nil, "%s: %v", what, err)
}

func (r *rank) fails(what string, err, want error) {
	r.expect(errors.Is(err, want), "%s: got error %v, want %v", what, err, want)
}

// blames expects an error that names the culprit and quotes text.
func (r *rank) blames(err error, culprit int, text string) {
	fault, ok := errors.AsType[*collective.RankError](err)
	r.expect(ok && fault.Rank == culprit && strings.Contains(err.Error(), text), "got error %v, want %q from rank %d", err, text, culprit)
}

func (r *rank) equal[T any](what string, got, want T) {
	if !reflect.DeepEqual(got, want) {
		r.expect(false, "%s: got %.200s, want %.200s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

// onLast returns odd on the last rank, and usual on the others.
func (r *rank) onLast[T any](odd, usual T) T {
	if r.self == r.size-1 {
		return odd
	}
	return usual
}

// everyRank returns what f gives for each rank. Inputs are functions of the rank, so each rank can work out the right answer alone.
func (r *rank) everyRank[T any](f func(rank int) T) []T {
	all := make([]T, r.size)
	for rank := range all {
		all[rank] = f(rank)
	}
	return all
}
