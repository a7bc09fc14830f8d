package report

import (
	"encoding/csv"
	"io"
	"math"
	"strconv"

	"github.com/outlierprobe/outlierprobe/internal/text/display"
	"github.com/outlierprobe/outlierprobe/profile"
)

// writeCSV writes one row a rank, in a form that analyze reads back.
func writeCSV(w io.Writer, a *profile.Analysis) error {
	p := a.Profile
	header := []string{"rank"}
	columns := []func(rank int) string{strconv.Itoa}
	add := func(name string, cell func(rank int) string) {
		header, columns = append(header, display.Cell(name)), append(columns, cell)
	}
	addNumbers := func(name string, values []float64) {
		add(name, func(rank int) string { return csvNumber(values[rank]) })
	}
	if p.Records != nil {
		add("host", func(rank int) string { return display.Cell(p.Record(rank).Host) })
	}
	if a.Groups != nil {
		groups := make([]string, p.Ranks)
		for _, g := range a.Groups {
			for _, rank := range g.Ranks {
				groups[rank] = display.Cell(g.Name)
			}
		}
		add("group", func(rank int) string { return groups[rank] })
	}
	for _, m := range p.Metrics {
		addNumbers(m.Name, m.Values)
	}
	if p.Speeds != nil {
		addNumbers("relative_speed", p.Speeds)
	}
	if d := a.Decider; d.Role == profile.Work && (d.Unit != profile.Seconds || a.Imbalanced && a.Timing.Stepwise && !d.Imbalanced) { // the metrics alone would not give this verdict
		costs := make([]float64, p.Ranks)
		for _, c := range a.Culprits {
			costs[c.Rank] = c.Seconds
		}
		addNumbers("costs", costs)
	}
	marks := marksOf(a)
	add("status", func(rank int) string { return marks[rank].String() })
	reason := display.Cell(p.Interrupted)
	if reason == "" && a.Undecided { // the totals alone would read back as balanced
		reason = "these totals may hide an imbalance"
	}
	if reason != "" {
		add("interrupted", func(int) string { return reason })
	}

	out := csv.NewWriter(w)
	if err := out.Write(header); err != nil {
		return err
	}
	row := make([]string, len(columns))
	for rank := range p.Ranks {
		for i, cell := range columns {
			row[i] = cell(rank)
		}
		if err := out.Write(row); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

func csvNumber(v float64) string {
	switch {
	case math.IsNaN(v):
		return ""
	case v == math.Trunc(v) && v < 1<<63:
		return strconv.FormatInt(int64(v), 10)
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}
