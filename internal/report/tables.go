package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/outlierprobe/outlierprobe/internal/text/display"
	"github.com/outlierprobe/outlierprobe/outlier"
	"github.com/outlierprobe/outlierprobe/profile"
)

const (
	barWidth      = 10
	maxMetrics    = 4  // columns of the table of ranks
	gap           = -1 // stands for the ranks left out of a table
	lowestRanks   = 2
	abridgedExtra = lowestRanks + 3 // with the baseline's row and two gaps
)

// column is a column of a table whose rows are T.
type column[T any] struct {
	header  string
	numeric bool
	cell    func(T) string
}

func tabulate[T any](columns []column[T], rows []T) display.Table {
	t := display.Table{Rows: make([]display.Row, 1+len(rows))}
	t.Rows[0].Style = display.Faint
	for _, c := range columns {
		t.Numeric = append(t.Numeric, c.numeric)
		t.Rows[0].Cells = append(t.Rows[0].Cells, c.header)
		for i, row := range rows {
			t.Rows[1+i].Cells = append(t.Rows[1+i].Cells, c.cell(row))
		}
	}
	return t
}

// shownRanks picks at most limit rows, highest load first: every rank if they
// fit, and otherwise the highest, the baseline and the lowest.
func (s *subject) shownRanks(limit int) []int {
	d := s.Decider
	if len(d.Values)-len(s.Missing)-len(s.Ignored) <= limit {
		return extremes(d.Values, limit, 1)
	}
	ranks := extremes(d.Values, max(1, limit-abridgedExtra), 1)
	lowest := extremes(d.Values, lowestRanks, -1)
	slices.Reverse(lowest)
	baseline := slices.Index(d.Values, d.Baseline)
	if baseline >= 0 && !slices.Contains(ranks, baseline) && !slices.Contains(lowest, baseline) {
		ranks = append(ranks, gap, baseline)
	}
	lowest = slices.DeleteFunc(lowest, func(rank int) bool { return slices.Contains(ranks, rank) })
	return slices.Concat(ranks, []int{gap}, lowest)
}

func (s *subject) rankTable(limit int) display.Table {
	ranks := s.shownRanks(limit)
	listed := slices.DeleteFunc(slices.Clone(ranks), func(rank int) bool { return rank == gap })
	t := tabulate(s.rankColumns(listed), listed)
	for i, rank := range ranks {
		switch {
		case rank == gap:
			t.Rows = slices.Insert(t.Rows, 1+i, display.Row{Cells: []string{"⋮"}, Style: display.Faint})
		case s.marks[rank] == outlying:
			t.Rows[1+i].Style = display.Bad
		}
	}
	return t
}

func (s *subject) rankColumns(ranks []int) []column[int] {
	d := s.Decider
	columns := []column[int]{{"rank", true, strconv.Itoa}}
	if slices.ContainsFunc(s.Profile.Records, func(r profile.Record) bool { return r.Host != s.Profile.Records[0].Host }) {
		columns = append(columns, column[int]{"host", false, func(rank int) string { return s.shortHost(s.Profile.Record(rank).Host) }})
	}
	columns = append(columns, metricColumn(d.Metric, s.quantity), column[int]{"", false, func(rank int) string { return bar(d.Values[rank], d.Max) }})
	if len(s.Metrics) == 1 && d.Baseline > 0 {
		columns = append(columns, column[int]{"of " + baselineName(d), true, func(rank int) string { return display.Times(d.Values[rank] / d.Baseline) }})
	}
	for _, m := range s.otherMetrics() {
		columns = append(columns, metricColumn(m, quantityOf(m.Measure)))
	}
	if s.Profile.Speeds != nil {
		columns = append(columns, column[int]{"speed", true, func(rank int) string {
			return strings.Replace(fmt.Sprintf("%.2f", s.Profile.Speeds[rank]), "NaN", unknown, 1)
		}})
	}
	if longest := s.longestCalls(ranks); len(longest) > 0 {
		columns = append(columns,
			column[int]{"most time in", false, func(rank int) string { return display.Clip(longest[rank].Name, maxName) }},
			column[int]{"", true, func(rank int) string {
				if call, ok := longest[rank]; ok {
					return display.Seconds(call.Seconds)
				}
				return ""
			}})
	}
	return append(columns, column[int]{"", false, func(rank int) string {
		if s.marks[rank] == ordinary && len(ranks) < d.N && d.Values[rank] == d.Baseline {
			return baselineName(d)
		}
		return s.marks[rank].String()
	}})
}

// otherMetrics returns as many of the metrics that did not decide as there is room for.
func (s *subject) otherMetrics() []profile.Metric {
	others := slices.DeleteFunc(slices.Clone(s.Profile.Metrics), func(m profile.Metric) bool { return m.Name == s.Decider.Name })
	if i := slices.IndexFunc(others, func(m profile.Metric) bool { return m.Role == profile.Waiting }); i > 0 {
		others = slices.Concat(others[i:i+1], others[:i], others[i+1:])
	}
	return others[:min(len(others), maxMetrics-1)]
}

func metricColumn(m profile.Metric, q quantity) column[int] {
	return column[int]{q.label, true, func(rank int) string { return q.format(m.Values[rank]) }}
}

func (s *subject) longestCalls(ranks []int) map[int]profile.Call {
	longest := map[int]profile.Call{}
	for _, c := range s.Profile.Calls {
		if slices.Contains(ranks, c.Rank) && c.Name != profile.AllCalls && c.Seconds > longest[c.Rank].Seconds {
			longest[c.Rank] = c
		}
	}
	return longest
}

func bar(value, most float64) string {
	if !(most > 0) {
		return ""
	}
	eighths := int(math.Round(min(1, value/most) * barWidth * 8))
	return strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}

func (s *subject) hostTable(limit int) display.Table {
	return withRest(tabulate([]column[profile.SlowHost]{
		{"host", false, func(g profile.SlowHost) string { return s.shortHost(g.Name) }},
		{"mean " + s.quantity.label, true, func(g profile.SlowHost) string { return s.quantity.format(g.Mean) }},
		{"of " + baselineName(s.Decider), true, func(g profile.SlowHost) string { return display.Times(outlier.RatioOf(g.Mean, s.Decider.Baseline)) }},
		{"outliers", true, func(g profile.SlowHost) string { return fmt.Sprintf("%d of %d", g.Outliers, len(g.Ranks)) }},
		{"", false, func(g profile.SlowHost) string { return display.Ranks(g.Ranks) }},
	}, s.SlowHosts[:min(limit, len(s.SlowHosts))]), len(s.SlowHosts))
}

func (s *subject) phaseTable(limit int) display.Table {
	phases := s.Phases
	shown := phases[:min(limit, len(phases))]
	t := tabulate([]column[profile.JudgedPhase]{
		{"phase", false, func(p profile.JudgedPhase) string { return display.Clip(p.Name, maxName) }},
		{"elapsed", true, func(p profile.JudgedPhase) string { return secondsIfKnown(p.Elapsed) }},
		{"ratio", true, func(p profile.JudgedPhase) string { return display.Times(p.Analysis.Decider.Ratio) }},
		{"balance", true, func(p profile.JudgedPhase) string { return fmt.Sprintf("%.2f", p.Analysis.Decider.Balance) }},
		{"gain", true, func(p profile.JudgedPhase) string {
			if !s.IsTimed() {
				return ""
			}
			return secondsIfKnown(p.Gain)
		}},
		{"", false, phaseVerdict},
	}, shown)
	for i, p := range shown {
		if p.Analysis.Imbalanced {
			t.Rows[1+i].Style = display.Bad
		}
	}
	return withRest(t, len(phases))
}

// withRest adds a row that counts those of all that t leaves out.
func withRest(t display.Table, all int) display.Table {
	if rest := all - (len(t.Rows) - 1); rest > 0 {
		t.Rows = append(t.Rows, display.Row{Cells: []string{fmt.Sprintf("and %d more", rest)}, Style: display.Faint})
	}
	return t
}

func phaseVerdict(p profile.JudgedPhase) string {
	switch {
	case len(p.Analysis.Decider.Outliers) > 0:
		return "imbalanced: " + display.Ranks(p.Analysis.Decider.Outliers)
	case p.Analysis.Imbalanced:
		return fmt.Sprintf("imbalanced: rank %d has too little to do", slices.Index(p.Analysis.Decider.Values, p.Analysis.Decider.Min))
	case !p.Analysis.Complete:
		return "no outlier among " + display.Count(p.Analysis.Decider.N, "rank")
	}
	return string(profile.Balanced)
}

func secondsIfKnown(seconds float64) string {
	if seconds == 0 {
		return unknown
	}
	return display.Seconds(seconds)
}
