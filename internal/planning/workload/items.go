package workload

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/outlierprobe/outlierprobe/internal/text/display"
	"github.com/outlierprobe/outlierprobe/internal/text/files"
	"github.com/outlierprobe/outlierprobe/internal/text/table"
	"github.com/outlierprobe/outlierprobe/rebalance"
)

// The names of a table's columns, the preferred first.
var (
	itemNames   = []string{"item", "itemid", "id", "name", "task", "block", "patch", "file"}
	rankNames   = []string{"rank", "owner", "mpirank", "part", "partition", "process"}
	weightNames = []string{"weight", "load", "cost", "work", "time", "seconds"}
	sizeNames   = []string{"size", "bytes", "data"}
)

// columns holds places in a table; item and size may be -1.
type columns struct{ item, rank, weight, size int }

func findColumns(r *table.Reader) (columns, error) {
	if !r.HasHeader {
		// A fourth column could be a size, or the decimals after a comma.
		if len(r.Columns) != 3 {
			return columns{}, fmt.Errorf("a table without a header has the 3 columns item, rank and weight, and this has %d: add a header", len(r.Columns))
		}
		return columns{0, 1, 2, -1}, nil
	}
	c := columns{r.Column(itemNames...), r.Column(rankNames...), r.Column(weightNames...), r.Column(sizeNames...)}
	if c.rank < 0 || c.weight < 0 {
		var names []string
		for _, column := range r.Columns {
			names = append(names, column.Name)
		}
		return c, fmt.Errorf("want the columns item, rank and weight, and perhaps size, but the header has %s", display.Clip(fmt.Sprintf("%q", names), 200))
	}
	if c.item < 0 && !slices.Contains([]int{c.rank, c.weight, c.size}, 0) {
		c.item = 0 // whatever the user calls an item
	}
	return c, nil
}

// readTable reads a table with a row for each item.
func readTable(in *files.Input) (*Workload, error) {
	r, err := table.NewOfNames(in, slices.Concat(itemNames, rankNames, weightNames, sizeNames)...)
	if err != nil {
		return nil, err
	}
	c, err := findColumns(r)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", in.Name, err)
	}
	w := &Workload{Title: in.Name, items: origin{file: in.Name}}
	for place, column := range r.Columns {
		// An earlier plan's previous_rank gives way to this one's.
		if !slices.Contains([]int{c.item, c.rank, c.weight, c.size, r.Column("previousrank")}, place) {
			w.others = append(w.others, otherColumn{place: place, name: column.Name})
		}
	}
	var above sums
	var last rowKind // of the last row that was taken as an item
	for r.Next() {
		kind := c.kindOf(r, above)
		if kind == totalsRow {
			continue
		}
		if err := w.addItem(r, c); err != nil {
			return nil, err
		}
		last = kind
		above.add(w.Owners[above.items], w.Weights[above.items])
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	if len(w.names) == 0 {
		return nil, fmt.Errorf("%s: there are no items in it", in.Name)
	}
	if last == unclearRow {
		item := len(w.names) - 1
		return nil, w.items.blame(item, fmt.Errorf("%q may be an item or the totals of the rows above: delete the row or its rank, or else move it up", w.names[item]))
	}
	// A separator at the end of each line makes no column.
	w.others = slices.DeleteFunc(w.others, func(c otherColumn) bool { return c.name == "" && slices.Max(c.cells) == "" })
	w.owners = w.items
	w.weightName, w.weightUnit = toBase(w.Weights, "weight", r.Columns[c.weight].Unit)
	if c.size >= 0 {
		w.sizeName, w.sizeUnit = toBase(w.Sizes, "size", r.Columns[c.size].Unit)
	}
	return w, w.checkNames()
}

// sums totals the items so far.
type sums struct {
	items, ranks, highestRank int
	weight                    float64
}

func (s *sums) add(rank int, weight float64) {
	*s = sums{s.items + 1, s.ranks + rank, max(s.highestRank, rank), s.weight + weight}
}

type rowKind int

const (
	itemRow rowKind = iota
	totalsRow
	unclearRow // an item if others follow
)

// kindOf knows a row of totals. Its label is not enough, since an item may be called "sum".
func (c columns) kindOf(r *table.Reader, above sums) rowKind {
	if r.IsSummary(c.rank) {
		return totalsRow
	}
	rank, rankErr := r.Number(c.rank)
	weight, weightErr := r.Number(c.weight)
	lacksRank := rankErr == nil && math.IsNaN(rank)
	weighsAsAbove := weightErr == nil && above.items >= 2 && math.Abs(weight-above.weight) < 1e-3*above.weight
	switch {
	case !lacksRank && !weighsAsAbove, !r.IsSummary(max(c.item, 0)): // the label last, since it is slow to match
		return itemRow
	case lacksRank, strings.Contains(strings.ToLower(r.Text(max(c.item, 0))), "total"):
		return totalsRow
	case rank == float64(above.ranks) && above.ranks > above.highestRank+1: // a spreadsheet has summed the ranks too
		return totalsRow
	}
	return unclearRow
}

// toBase converts a column to bytes or seconds, and returns a header that says so.
func toBase(values []float64, name string, unit table.Unit) (string, table.Measure) {
	suffix, ok := map[table.Measure]string{table.Size: " (bytes)", table.Time: " (s)"}[unit.Measures]
	if ok {
		for i, v := range values {
			values[i] = unit.ToBase(v)
		}
	}
	return name + suffix, unit.Measures
}

func (w *Workload) addItem(r *table.Reader, c columns) error {
	if len(w.names) == rebalance.MaxItems {
		return r.Blame(fmt.Errorf("more than the limit of %d items", rebalance.MaxItems))
	}
	var name string
	if c.item < 0 {
		name = strconv.Itoa(len(w.names))
	} else {
		name = r.Text(c.item)
	}
	if name == "" {
		return r.Blame(errors.New("the item has no name"))
	}
	rank, err := r.Index(c.rank, rebalance.MaxRanks)
	if err != nil {
		return err
	}
	weight, err := amount(r, c.weight, "weight")
	if err != nil {
		return err
	}
	if c.size >= 0 {
		size, err := amount(r, c.size, "size")
		if err != nil {
			return err
		}
		w.Sizes = append(w.Sizes, size)
	}
	w.names, w.Owners, w.Weights = append(w.names, name), append(w.Owners, rank), append(w.Weights, weight)
	w.items.lines = append(w.items.lines, int32(r.Line()))
	for i, column := range w.others {
		w.others[i].cells = append(w.others[i].cells, r.Text(column.place))
	}
	return nil
}

func amount(r *table.Reader, column int, what string) (float64, error) {
	value, err := r.Number(column)
	switch {
	case err != nil:
		return 0, err
	case math.IsNaN(value):
		return 0, r.Blame(fmt.Errorf("the item has no %s", what))
	case value < 0:
		return 0, r.Blame(fmt.Errorf("the %s is %v, and cannot be negative", what, value))
	}
	return value, nil
}

func (w *Workload) checkNames() error {
	first := make(map[string]int32, len(w.names))
	for item, name := range w.names {
		if line, again := first[name]; again {
			return w.items.blame(item, fmt.Errorf("item %.60q is on line %d too", name, line))
		}
		first[name] = w.items.lines[item]
	}
	return nil
}
