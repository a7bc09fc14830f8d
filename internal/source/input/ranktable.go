package input

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/outlierprobe/outlierprobe/internal/text/files"
	"github.com/outlierprobe/outlierprobe/internal/text/table"
	"github.com/outlierprobe/outlierprobe/profile"
)

// rankTable reads the rows of tables into figures.
type rankTable struct {
	*figures
	columns         // of the current file
	layout   string // the names and units of the first file's measured columns
	files    int
	rows     int
	sizeCell string // of the column of the number of ranks
	stepName []byte
	flows    flowTally
	costs    []float64
	// Of the first measured column, to know a row that sums up the others.
	total, highest float64
}

func (t *rankTable) read(in *files.Input, r *table.Reader, c columns) error {
	t.expectedRows = min(int(in.SizeHint())/(4*len(r.Columns)), profile.MaxRanks/max(1, len(c.measured)))
	if err := t.startFile(r, c); err != nil {
		return fmt.Errorf("%s: %w", in.Name, err)
	}
	restarts, run, firstRow := -1, "", t.rows
	var gaps listGaps
	for r.Next() {
		if len(r.Columns) == 1 {
			gaps.addRow(r)
		}
		if t.isSummary(r) {
			t.leaveOut(fmt.Sprintf("the summary on line %d", r.Line()))
			continue
		}
		if r.Restarts != restarts && (c.step < 0 || restarts < 0) || c.run >= 0 && string(r.Bytes(c.run)) != run {
			restarts, run = r.Restarts, r.Text(c.run)
			t.sections.id(fmt.Appendf(nil, "file %d (%s), under its header %d%s", t.files, in.Name, restarts+1, runOf(r, c.run)))
		}
		rank, err := t.readRank(r, t.rows-firstRow)
		if err != nil {
			return err
		}
		if err := t.claimRow(r, rank); err != nil {
			return r.Blame(err)
		}
		if err := t.readRow(r, rank); err != nil {
			return err
		}
	}
	if r.FooterLine > 0 {
		t.leaveOut(fmt.Sprintf("the text from line %d on", r.FooterLine))
	}
	if gaps.count > 0 && gaps.rows != (gaps.count+1)*gaps.rowsAbove && r.Err() == nil {
		return in.At(gaps.firstLine, errors.New("this empty line may stand for a missing rank; delete it, or write NA"))
	}
	return r.Err()
}

// listGaps counts the places where only empty lines stand between a list's numbers. A spreadsheet saves an empty cell so.
type listGaps struct {
	rows, line, empties  int // up to the last row
	count                int
	firstLine, rowsAbove int // of the first gap
}

func (g *listGaps) addRow(r *table.Reader) {
	if between := r.Line() - g.line - 1; g.rows > 0 && between > 0 && between == r.EmptyLines()-g.empties {
		g.count, g.firstLine, g.rowsAbove = g.count+1, cmp.Or(g.firstLine, g.line+1), cmp.Or(g.rowsAbove, g.rows)
	}
	g.rows, g.line, g.empties = g.rows+1, r.Line(), r.EmptyLines()
}

func (t *rankTable) startFile(r *table.Reader, c columns) error {
	if len(c.measured) == 0 {
		return t.errNothingToJudge()
	}
	var layout string
	for i := range c.measured {
		m := &c.measured[i]
		layout += fmt.Sprint(m.Name, m.Unit)
		if c.timer >= 0 && (m.role.isTime() || m.Key == "value" || m.Key == "") {
			m.byTimer = map[string]*series{}
		} else {
			m.whole = t.seriesOf(m.series)
		}
	}
	t.columns, t.files, t.layout, r.AllowsFooter = c, t.files+1, cmp.Or(t.layout, layout), c.rankIsNamed
	if layout != t.layout {
		return fmt.Errorf("its columns or their units are not those of the files before it; %w", errOneRun)
	}
	if c.step >= 0 {
		t.stepSource = "the column " + cmp.Or(r.Columns[c.step].Name, fmt.Sprint(c.step+1))
	}
	t.rowsAreItems = c.peer >= 0 || c.item >= 0
	return nil
}

// isSummary knows a row of totals. It has no rank, and it has a label such as "Total" or else the sum of the
// rows above. A host may be named "max", so where no column has the rank, such a row must also be what it says.
func (t *rankTable) isSummary(r *table.Reader) bool {
	rank := r.Bytes(t.rank)
	if len(r.Columns) == 1 || len(rank) > 0 {
		return len(rank) > 0 && rank[0]-'0' > 9 && r.IsSummary(t.rank)
	}
	is := func(want float64) bool {
		value, _ := r.Number(t.measured[0].source) // a bad cell equals nothing
		return t.rows > 1 && math.Abs(value-want) <= 1e-3*want
	}
	for i := range r.Columns {
		if r.IsSummary(i) && (i == 0 || i == t.host || t.rank >= 0) {
			return t.rank >= 0 || t.rows > 0 && (!strings.EqualFold(r.Text(i), "max") || is(t.highest))
		}
	}
	return len(r.Bytes(max(0, t.rank, t.host))) == 0 && is(t.total)
}

func (t *rankTable) readRank(r *table.Reader, row int) (int, error) {
	if t.rank < 0 {
		return row, nil
	}
	rank, err := r.Index(t.rank, profile.MaxRanks)
	switch {
	case err == nil && rank >= t.firstRank:
		return rank - t.firstRank, nil
	case len(r.Bytes(t.rank)) == 0:
		return 0, r.Blame(errors.New("the row has no rank"))
	case !t.rankIsNamed:
		return 0, r.Blame(errNotRanks)
	}
	if match := rankLabel.FindSubmatch(r.Bytes(t.rank)); match != nil {
		return strconv.Atoi(string(match[1]))
	}
	return 0, err
}

var errNotRanks = fmt.Errorf("the first column does not look like ranks; %w", errNoRank)

func runOf(r *table.Reader, column int) string {
	if column < 0 {
		return ""
	}
	return fmt.Sprintf(" and with %q in the column %q", r.Bytes(column), r.Columns[column].Name)
}

func (t *rankTable) claimRow(r *table.Reader, rank int) error {
	if size := r.Bytes(t.ranks); string(size) != t.sizeCell {
		if t.rows > 0 {
			return fmt.Errorf("the column %q is %s here and %s above, so the rows are of several runs; %w", r.Columns[t.ranks].Name, size, t.sizeCell, errOneRun)
		}
		t.sizeCell = string(size)
	}
	t.rows++
	if t.pid >= 0 {
		t.readProcess(rank, r.Bytes(t.pid))
	}
	return t.claim(rank, r.Bytes(t.host))
}

func (t *rankTable) readRow(r *table.Reader, rank int) error {
	step, flow := int32(noStep), profile.Flow{From: rank, Messages: 1}
	if t.step >= 0 {
		t.stepName = append(append(append(t.stepName[:0], r.Bytes(t.epoch)...), ' '), r.Bytes(t.step)...)
		step = t.stepNames.id(t.stepName)
	}
	for i := range t.measured {
		m := &t.measured[i]
		if r.Kind(m.source) != table.Numbers {
			continue
		}
		value, err := r.Number(m.source)
		if err != nil {
			return err
		}
		s := m.whole
		if s == nil {
			s = t.timerOf(m, r.Bytes(t.timer))
		}
		switch {
		case s.role == labelRole:
			continue
		case value < 0:
			return r.Blame(s.errNegative(rank, value))
		case t.peer < 0 || math.IsNaN(value):
		case m.source == t.bytes:
			flow.Bytes = whole(m.Unit.ToBase(value))
		case m.source == t.messages:
			flow.Messages = whole(value)
		}
		s.add(rank, step, value)
		if i == 0 && value > 0 {
			t.total += value
		}
		if i == 0 && value > t.highest {
			t.highest = value
		}
	}
	if max(t.peer, t.status, t.group, t.interrupted) < 0 {
		return nil
	}
	return cmp.Or(t.readReport(r, rank), t.readPeer(r, flow))
}

// timerOf returns the series of a timer's rows. The timer's name gives the role, with the column's name if that says more than "time".
func (t *rankTable) timerOf(m *measuredColumn, timer []byte) *series {
	if s := m.byTimer[string(timer)]; s != nil {
		return s
	}
	text := string(timer)
	if m.role == workRole || m.role == waitingRole || slices.ContainsFunc(t.measured, func(o measuredColumn) bool { return o.byTimer != nil && o.source != m.source }) {
		text += " " + strings.Join(m.Words, " ")
	}
	column := table.NewColumn(strings.ToLower(text))
	column.Words, column.Unit, column.HasFractions = table.NewColumn(text).Words, cmp.Or(m.Unit, column.Unit), m.HasFractions
	if m.role.isTime() {
		column.Unit.Measures = table.Time
	}
	given, byUser := t.userRole(column.Key, table.NewColumn(string(timer)).Key)
	if m.byUser && m.role != timeRole || m.role == workRole || m.role == waitingRole {
		given = cmp.Or(given, m.role)
	}
	m.byTimer[string(timer)] = t.seriesOf(series{Column: column, role: cmp.Or(given, roleOf(column, true)), byUser: byUser || m.byUser, source: m.source})
	return m.byTimer[string(timer)]
}

// readReport reads what the CSV report says of a rank besides its metrics.
func (t *rankTable) readReport(r *table.Reader, rank int) (err error) {
	if string(r.Bytes(t.status)) == "ignored" {
		t.Ignored = append(t.Ignored, rank)
	}
	if t.interrupted >= 0 && r.Columns[t.interrupted].Kind == table.Words {
		t.Interrupted = cmp.Or(t.Interrupted, r.Text(t.interrupted))
	}
	if t.group >= 0 {
		t.Records = extended(t.Records, rank+1)
		t.Records[rank].Group = r.Text(t.group)
	}
	if t.columns.costs >= 0 {
		t.costs = extended(t.costs, rank+1)
		t.costs[rank], err = r.Number(t.columns.costs)
	}
	return err
}

func (t *rankTable) readPeer(r *table.Reader, flow profile.Flow) (err error) {
	// MPI_PROC_NULL is negative in every library.
	if cell := r.Bytes(t.peer); len(cell) == 0 || cell[0] == '-' || t.bytes < 0 || t.rank < 0 {
		return nil
	}
	flow.To, err = r.Index(t.peer, profile.MaxRanks)
	t.Ranks = max(t.Ranks, flow.To+1)
	t.flows.add(flow)
	return err
}

// finish takes what the text around the tables says.
func (t *rankTable) finish(around *rankLog) (*profile.Profile, error) {
	if t.rows == 0 || len(t.series) == 0 {
		return nil, errors.New("the table has no row of a rank")
	}
	given := t.ranksGiven()
	lacksFirst := len(t.series[0].hasRow) == 0 || !t.series[0].hasRow[0]
	switch {
	case t.rank < 0 && t.rows == 1 && t.measured[0].Key != "":
		return nil, errors.New("it has a single row and no rank, so nothing was measured rank by rank")
	case t.rank >= 0 && !t.rankIsNamed && (2*given <= t.Ranks || t.rows > given && lacksFirst):
		return nil, errNotRanks
	case t.rank < 0 && len(t.series) > 1 && t.rows > table.SampleRows && t.total == float64(t.rows*(t.rows-1)/2) && t.highest == float64(t.rows-1):
		return nil, fmt.Errorf("the column %q seems to number the rows; %w", t.series[0].Name, errNoRank)
	case t.rank >= 0 && t.sizeCell != "":
		t.Ranks = max(t.Ranks, new(fields).rank([]byte(t.sizeCell), profile.MaxRanks)) // 0 if it is no count
	}
	if t.rank >= 0 || t.host < 0 {
		t.Ranks = max(around.sizeOfJob(t.Ranks), t.sizeAsRanks())
	}
	if t.Ranks == 1 && t.rows > 1 && t.sizeCell == "" {
		t.Interrupted = cmp.Or(t.Interrupted, "only rank 0 has rows, as when it prints for all or for several runs")
	}
	if t.firstRank == 1 {
		t.Notes = append(t.Notes, "The first column counts from 1, so its 1 is rank 0 here.")
	}
	for _, s := range t.series {
		s.above = around.above
	}
	t.outcomes = around.outcomes
	t.Source, t.Traffic = "table", t.flows.sorted()
	form := "a table"
	if t.rank < 0 {
		form += " of the ranks in order"
	}
	p, err := t.profile(form)
	if err == nil && t.costs != nil {
		p.Metrics[0].Role = profile.Work
		p.Steps = stepsOfCosts(p, extended(t.costs, p.Ranks))
	}
	return p, err
}
