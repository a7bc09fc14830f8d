// Package diff shows the comparison of two runs.
package diff

import (
	"encoding/csv"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/outlierprobe/outlierprobe/internal/report"
	"github.com/outlierprobe/outlierprobe/internal/text/display"
	"github.com/outlierprobe/outlierprobe/internal/text/files"
	"github.com/outlierprobe/outlierprobe/profile"
)

const schema = 1

// Report is a comparison, and the names that the user gave its runs.
type Report struct {
	*profile.Comparison
	NameBefore, NameAfter string
}

// Write writes the comparison to w, which is a buffer that keeps the first write error.
func (c Report) Write(w io.Writer, format report.Format) error {
	switch format {
	case report.JSON:
		return c.writeJSON(w)
	case report.CSV:
		return c.writeCSV(w)
	case report.HTML:
		return c.page().Write(w)
	}
	color := format == report.ColorText
	fmt.Fprintln(w, c.heading())
	report.WriteFinding(w, c.finding(), color)
	fmt.Fprintln(w)
	c.table(maxCalls).Write(w, color)
	for _, remark := range c.remarks() {
		fmt.Fprintln(w, remark)
	}
	return nil
}

type savedRun struct {
	Name       string         `json:"name"`
	Ranks      int            `json:"ranks"`
	Complete   bool           `json:"complete"`
	Imbalanced bool           `json:"imbalanced"`
	DecidedBy  string         `json:"decided_by"`
	Elapsed    float64        `json:"elapsed_seconds,omitzero"`
	Max        float64        `json:"max"`
	Ratio      files.Nullable `json:"ratio"`
	Balance    float64        `json:"balance"`
	Outliers   []int          `json:"outliers"`
}

func saveRun(name string, a *profile.Analysis) savedRun {
	d := a.Decider
	return savedRun{name, a.Profile.Ranks, a.Complete, a.Imbalanced, d.Name, a.Profile.Elapsed, d.Max, files.Nullable(d.Ratio), a.Balance(), d.Outliers}
}

func (c Report) writeJSON(w io.Writer) error {
	return json.MarshalEncode(jsontext.NewEncoder(w, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true)), struct {
		Schema    int              `json:"schema"`
		Outcome   profile.Outcome  `json:"outcome"`
		Before    savedRun         `json:"before"`
		After     savedRun         `json:"after"`
		Gone      []int            `json:"outliers_gone"`
		New       []int            `json:"outliers_new"`
		Stayed    []int            `json:"outliers_stayed"`
		Calls     []profile.Change `json:"calls"`
		Causes    []profile.Change `json:"causes"`
		Functions []profile.Change `json:"functions"`
	}{schema, c.Outcome, saveRun(c.NameBefore, c.Before), saveRun(c.NameAfter, c.After), c.OutliersGone, c.OutliersNew, c.OutliersStayed, c.Calls, c.Causes, c.Functions})
}

func (c Report) writeCSV(w io.Writer) error {
	number := func(v float64) string {
		if math.IsInf(v, 0) {
			return ""
		}
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	rows := [][]string{{"measure", "before", "after"}, {"outcome", "", string(c.Outcome)}}
	add := func(name string, cell func(*profile.Analysis) string) {
		rows = append(rows, []string{name, cell(c.Before), cell(c.After)})
	}
	add("verdict", func(a *profile.Analysis) string { return string(a.Status()) })
	add("decided_by", func(a *profile.Analysis) string { return display.Cell(a.Decider.Name) })
	add("ranks", func(a *profile.Analysis) string { return strconv.Itoa(a.Profile.Ranks) })
	if c.comparesElapsed() {
		rows = append(rows, []string{"elapsed_seconds", number(c.SecondsBefore), number(c.SecondsAfter)})
	}
	add("max", func(a *profile.Analysis) string { return number(a.Decider.Max) })
	add("ratio", func(a *profile.Analysis) string { return number(a.Decider.Ratio) })
	add("balance", func(a *profile.Analysis) string { return number(a.Balance()) })
	add("outliers", func(a *profile.Analysis) string { return strconv.Itoa(len(a.Decider.Outliers)) })
	addChanges := func(changes []profile.Change, suffix string) {
		for _, change := range changes {
			rows = append(rows, []string{display.Cell(change.Name + suffix), number(change.Before), number(change.After)})
		}
	}
	addChanges(c.Calls, " seconds per rank")
	addChanges(c.Causes, " cause seconds")
	addChanges(c.Functions, " excess seconds")
	return csv.NewWriter(w).WriteAll(rows)
}
