package workload

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/outlierprobe/outlierprobe/internal/text/display"
	"github.com/outlierprobe/outlierprobe/internal/text/table"
	"github.com/outlierprobe/outlierprobe/rebalance"
)

// The text stays one screen long.
const (
	maxTransfers = 10
	maxNamed     = 5
	maxName      = 60
)

// amounts totals some items. Without sizes, each item's is 1.
type amounts struct {
	Items  int     `json:"items"`
	Weight float64 `json:"weight"`
	Size   float64 `json:"size"`
}

type transfer struct {
	From int `json:"from"`
	To   int `json:"to"`
	amounts
}

// transfers totals the moves by pair of ranks, the heaviest first.
func (w *Workload) transfers(plan *rebalance.Plan) []transfer {
	var all []transfer
	places := map[[2]int]int{}
	for _, m := range plan.Moves {
		place, known := places[[2]int{m.From, m.To}]
		if !known {
			place, places[[2]int{m.From, m.To}], all = len(all), len(all), append(all, transfer{From: w.firstRank + m.From, To: w.firstRank + m.To})
		}
		t, size := &all[place], 1.0
		if w.Sizes != nil {
			size = w.Sizes[m.Item]
		}
		t.Items, t.Weight, t.Size = t.Items+1, t.Weight+w.Weights[m.Item], t.Size+size
	}
	slices.SortFunc(all, func(a, b transfer) int { return cmp.Or(cmp.Compare(b.Weight, a.Weight), a.From-b.From, a.To-b.To) })
	return all
}

func quantity(v float64, unit table.Measure) string {
	switch unit {
	case table.Size:
		return display.Bytes(v)
	case table.Time:
		return display.Seconds(v)
	}
	return display.Number(v)
}

// WriteText writes the plan's summary for people. It leaves errors to out, which is a buffer that keeps them.
func (w *Workload) WriteText(out io.Writer, plan *rebalance.Plan, color bool) {
	fmt.Fprintf(out, "%s: %s on %s\n", display.Text(w.Title), display.Count(len(w.Owners), "item"), display.Count(len(plan.After.Loads), "rank"))
	w.writeVerdict(out, plan, color)
	if !plan.After.Balanced {
		w.writeObstacles(out, plan, color)
	}

	states := display.Table{Numeric: []bool{false, true, true, true}, Rows: []display.Row{{Cells: []string{"", "balance", "slowest rank"}}}}
	if w.Graph != nil {
		states.Rows[0].Cells = append(states.Rows[0].Cells, "cut")
	}
	for i, s := range []rebalance.State{plan.Before, plan.After} {
		cells := []string{[]string{"before", "after"}[i], fmt.Sprintf("%.3f", s.Balance), w.rankName(s.Slowest), display.Number(s.Cut)}
		states.Rows = append(states.Rows, display.Row{Cells: cells[:len(states.Rows[0].Cells)]})
	}
	fmt.Fprintln(out)
	states.Write(out, color)

	if len(plan.Moves) > 0 {
		fmt.Fprintln(out)
		w.writeTransfers(out, plan, color)
	}
	if len(w.Notes) > 0 {
		fmt.Fprintln(out)
	}
	for _, note := range w.Notes {
		fmt.Fprintln(out, display.Text(note))
	}
}

func (w *Workload) writeVerdict(out io.Writer, plan *rebalance.Plan, color bool) {
	switch {
	case plan.Before.Balanced:
		fmt.Fprintln(out, display.Good.Paint("BALANCED", color), " Nothing needs to move.")
		return
	case len(plan.Moves) == 0:
		fmt.Fprintln(out, "Nothing moves, since no move was found that helps.")
		return
	}
	total := floats.Sum(plan.Before.Loads)
	fmt.Fprintf(out, "%s  %s, %.1f%% of the work", display.Warning.Paint("MOVE", color), display.Count(len(plan.Moves), "item"), 100*plan.MovedWeight/total)
	if plan.After.Balanced {
		fmt.Fprintf(out, " (at least %.1f%% must)", 100*plan.LeastWeight/total)
	}
	if w.Sizes != nil {
		fmt.Fprintf(out, ", %s of data", quantity(plan.MovedSize, w.sizeUnit))
	}
	fmt.Fprintf(out, ". Compute should then run %s as fast.\n", display.Times(plan.After.Balance/plan.Before.Balance))
	if plan.MovedWeight > 2*plan.LeastWeight && plan.After.Cut < 0.9*plan.Before.Cut {
		fmt.Fprintln(out, "The other moves shorten the cut. A higher --move-cost spares them.")
	}
}

func (w *Workload) writeObstacles(out io.Writer, plan *rebalance.Plan, color bool) {
	label := display.Bad.Paint("IMBALANCED", color)
	describe := func(item int) string {
		return fmt.Sprintf("item %s (weight %s)", display.Clip(w.name(item), maxName), quantity(w.Weights[item], w.weightUnit))
	}
	for _, item := range plan.TooLarge[:min(len(plan.TooLarge), maxNamed)] {
		fmt.Fprintf(out, "%s  %s is too large: it is more than any rank's share. Split it.\n", label, describe(item))
	}
	if more := len(plan.TooLarge) - maxNamed; more > 0 {
		fmt.Fprintf(out, "So are %d more, which --format json lists.\n", more)
	}
	if len(plan.TooLarge) == 0 {
		heaviest := slices.Index(plan.Owners, plan.After.Slowest)
		for item, rank := range plan.Owners {
			if rank == plan.After.Slowest && w.Weights[item] > w.Weights[heaviest] {
				heaviest = item
			}
		}
		fmt.Fprintf(out, "%s  the items are too large to share out evenly. Split the slowest rank's heaviest, %s.\n", label, describe(heaviest))
	}
}

func (w *Workload) writeTransfers(out io.Writer, plan *rebalance.Plan, color bool) {
	header := []string{"from", "to", "items", "work"}
	if w.Sizes != nil {
		header = append(header, "data")
	}
	rows := display.Table{Numeric: []bool{true, true, true, true, true}, Rows: []display.Row{{Cells: header}}}
	all := w.transfers(plan)
	for _, t := range all[:min(len(all), maxTransfers)] {
		cells := []string{strconv.Itoa(t.From), strconv.Itoa(t.To), strconv.Itoa(t.Items), quantity(t.Weight, w.weightUnit), quantity(t.Size, w.sizeUnit)}
		rows.Rows = append(rows.Rows, display.Row{Cells: cells[:len(header)]})
	}
	rows.Write(out, color)
	if more := len(all) - maxTransfers; more > 0 {
		fmt.Fprintf(out, "and %s\n", display.Count(more, "smaller transfer"))
	}
}

type savedState struct {
	Balanced bool      `json:"balanced"`
	Balance  float64   `json:"balance"`
	Slowest  int       `json:"slowest"`
	Cut      *float64  `json:"cut,omitzero"`
	Loads    []float64 `json:"loads"`
}

type savedMove struct {
	Item string `json:"item"`
	From int    `json:"from"`
	To   int    `json:"to"`
}

type savedPlan struct {
	Schema      int         `json:"schema"`
	Items       int         `json:"items"`
	Ranks       int         `json:"ranks"`
	FirstRank   int         `json:"first_rank"`
	Speeds      []float64   `json:"speeds,omitzero"`
	Before      savedState  `json:"before"`
	After       savedState  `json:"after"`
	Moved       amounts     `json:"moved"`
	LeastWeight float64     `json:"least_weight"`
	TooLarge    []string    `json:"too_large"`
	Notes       []string    `json:"notes"`
	Transfers   []transfer  `json:"transfers"`
	Moves       []savedMove `json:"moves"`
}

// WriteJSON writes the whole plan for programs.
func (w *Workload) WriteJSON(out io.Writer, plan *rebalance.Plan) error {
	save := func(s rebalance.State) savedState {
		saved := savedState{s.Balanced, s.Balance, w.firstRank + s.Slowest, nil, s.Loads}
		if w.Graph != nil {
			saved.Cut = &s.Cut
		}
		return saved
	}
	saved := savedPlan{
		Schema: 1, Items: len(w.Owners), Ranks: len(plan.After.Loads), FirstRank: w.firstRank, Speeds: w.Speeds,
		Before: save(plan.Before), After: save(plan.After),
		Moved: amounts{len(plan.Moves), plan.MovedWeight, plan.MovedSize}, LeastWeight: plan.LeastWeight, Notes: w.Notes, Transfers: w.transfers(plan),
	}
	for _, item := range plan.TooLarge {
		saved.TooLarge = append(saved.TooLarge, w.name(item))
	}
	for _, m := range plan.Moves {
		saved.Moves = append(saved.Moves, savedMove{w.name(m.Item), w.firstRank + m.From, w.firstRank + m.To})
	}
	return json.MarshalEncode(jsontext.NewEncoder(out, jsontext.AllowInvalidUTF8(true), jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true)), saved)
}
