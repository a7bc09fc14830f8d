package report

import (
	"math"
	"slices"

	"github.com/outlierprobe/outlierprobe/internal/text/display"
	"github.com/outlierprobe/outlierprobe/profile"
	"github.com/outlierprobe/outlierprobe/selectk"
)

// subject is an analysis with what the text and the page both need to show it.
type subject struct {
	*profile.Analysis
	quantity  quantity // of the decider
	marks     []mark
	hosts     []string // each once, in the order of their ranks
	shortHost func(string) string
}

func newSubject(a *profile.Analysis) *subject {
	s := &subject{Analysis: a, quantity: quantityOf(a.Decider.Measure), marks: marksOf(a)}
	seen, previous := map[string]bool{"": true}, ""
	for _, r := range a.Profile.Records {
		if r.Host != previous && !seen[r.Host] {
			seen[r.Host], s.hosts = true, append(s.hosts, r.Host)
		}
		previous = r.Host
	}
	s.shortHost = display.Shorten(s.hosts, maxName)
	if s.isHeldUpIdly() {
		s.quantity.label = "outside MPI"
	}
	return s
}

// mark is what the verdict says of one rank.
type mark uint8

const (
	ordinary mark = iota
	idle
	missing
	ignored
	outlying
)

func (m mark) String() string { return [...]string{"", "idle", "missing", "ignored", "outlier"}[m] }

func marksOf(a *profile.Analysis) []mark {
	marks := make([]mark, a.Profile.Ranks)
	for m, ranks := range [...][]int{idle: a.Decider.Idle, missing: a.Missing, ignored: a.Ignored, outlying: a.Decider.Outliers} {
		for _, rank := range ranks {
			marks[rank] = mark(m)
		}
	}
	return marks
}

// extremes returns the ranks of the n highest values (sign 1) or the n lowest
// (sign -1), the most extreme first, and the lower rank first among equals.
func extremes(values []float64, n int, sign float64) []int {
	signed := values
	if sign < 0 {
		signed = make([]float64, len(values))
		for rank, value := range values {
			signed[rank] = -value
		}
	}
	ranks, _ := selectk.TopK(signed, min(n, len(signed))) // that many always exist
	return slices.DeleteFunc(ranks, func(rank int) bool { return math.IsNaN(values[rank]) })
}
