package input

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/outlierprobe/outlierprobe/internal/text/table"
	"github.com/outlierprobe/outlierprobe/profile"
)

// columns says which column of a table is what. An absent one is -1.
type columns struct {
	rank, peer, host, group, step, run, ranks, timer, item int
	status, interrupted, costs                             int // as the CSV report writes them
	pid                                                    int // which changes from run to run
	epoch                                                  int // within which the steps may count anew
	bytes, messages                                        int // of a row that is a flow to its peer

	rankIsNamed bool
	firstRank   int // 1 where a column that only numbers the rows starts there
	measured    []measuredColumn
}

type measuredColumn struct {
	series                     // without values
	byTimer map[string]*series // of a column that the timers divide
	whole   *series
}

var (
	rankLabel  = regexp.MustCompile(`(?i)^(?:rank|proc|process|pe|task)[ _=#-]?(\d{1,8}):?$`)
	hasDate    = regexp.MustCompile(`\d[-/:]\d+[-/:]\d`)
	namesARank = regexp.MustCompile(`^(rank|proc|pe|task)?\d+$`)
	// Such names say so only if they count up, unlike p50 and p99.
	mayNameARank = regexp.MustCompile(`^(?:p|r|id|mpi|mpirank|process|processor|worker|node|gpu)(\d+)$`)

	errNoRank     = errors.New("--column NAME=rank says which column is the rank, by its name or its number")
	errNoRanks    = errors.New(`it has only the minimum, mean and maximum over the ranks, which name no rank; "outlierprobe run" measures each`)
	errTransposed = errors.New("the ranks seem to run across the table; give each rank a row")
)

// findColumns gives each column its role: the user's, or else that of its name, or else that of its words.
func (f *figures) findColumns(r *table.Reader) (columns, error) {
	nameByWords(r)
	roles, byUser := make([]role, len(r.Columns)), make([]bool, len(r.Columns))
	for i, column := range r.Columns {
		roles[i], byUser[i] = f.userRole(strconv.Itoa(i+1), column.Key)
	}
	find := func(wanted role, fits func(column int) bool) int {
		for _, key := range namesOf[wanted] {
			at := slices.IndexFunc(r.Columns, func(c table.Column) bool { return c.Key == key && c.Unit == table.Unit{} })
			if at >= 0 && roles[at] == "" && !slices.Contains(roles, wanted) && (fits == nil || fits(at)) {
				roles[at] = wanted
			}
		}
		return slices.Index(roles, wanted)
	}
	isNumeric := func(column int) bool { return r.Columns[column].Kind == table.Numbers }
	isWhole := func(column int) bool { return !r.Columns[column].HasFractions }
	hasLabels := func(column int) bool { return rankLabel.MatchString(firstCell(r, column)) }
	c := columns{status: r.Column("status"), interrupted: r.Column("interrupted"), pid: r.Column("pid"), costs: -1, messages: r.Column("messages", "msgs", "count"), bytes: -1}
	if c.status >= 0 {
		c.costs = r.Column("costs")
	}
	c.rank = find(rankRole, func(at int) bool { return isNumeric(at) || hasLabels(at) || r.Columns[at].Key == "rank" })
	for i, column := range r.Columns {
		if c.rank < 0 && roles[i] == "" && (i == 0 && hasLabels(0) || strings.HasSuffix(column.Name, ".rank")) {
			c.rank, roles[i] = i, rankRole
		}
	}
	c.peer, c.host, c.group, c.run = find(peerRole, isNumeric), find(hostRole, nil), find(groupRole, nil), find(runRole, nil)
	c.step, c.ranks, c.item = find(stepRole, func(at int) bool { return !isDuration(r.Columns[at]) }), find(ranksRole, isNumeric), find(itemRole, isWhole)
	c.epoch = slices.IndexFunc(r.Columns, func(other table.Column) bool {
		return c.step >= 0 && other.Key != r.Columns[c.step].Key && slices.Contains(namesOf[stepRole], other.Key) && !other.HasFractions && other.Unit == table.Unit{}
	})
	c.rankIsNamed = c.rank >= 0
	if !c.rankIsNamed {
		if err := cmp.Or(checkRows(r, c.host), c.findUnnamedRank(r, roles)); err != nil {
			return c, err
		}
	}
	c.timer = find(timerRole, func(at int) bool { return c.rank >= 0 && namesTimers(r, at, c.rank, true) })
	for i, column := range r.Columns {
		switch {
		case roles[i] != "" || column.Kind != table.Words || i == c.status:
		case c.timer < 0 && c.rank >= 0 && namesTimers(r, i, c.rank, false):
			c.timer, roles[i] = i, timerRole
		case !r.HasHeader && c.host < 0 && roleOf(table.NewColumn(firstCell(r, i)), false) == sizeRole: // unlike "took"
			c.host, roles[i] = i, hostRole
		}
	}
	return c, f.findMeasured(r, &c, roles, byUser)
}

// nameByWords names a column without a header by a telling word that every row has before it, as in "3 wait 0.5".
func nameByWords(r *table.Reader) {
	for i := 2; i < len(r.Columns) && !r.HasHeader; i++ {
		c := &r.Columns[i]
		if c.Kind != table.Numbers || r.Columns[i-1].Kind != table.Words {
			continue
		}
		cells := slices.Compact(r.Sample(i - 1))
		named := table.NewColumn(firstCell(r, i-1))
		if len(cells) == 1 && (name{named.Key}.has(slices.Concat(workWords, waitingWords, resultWords)...) || namesCollective.MatchString(named.Name)) {
			c.Name, c.Words, c.Key = strings.Trim(named.Name, ":="), named.Words, named.Key
		}
	}
}

// isDuration tells the time that a step took from its number, under a name such as t_step.
func isDuration(c table.Column) bool { return c.Key == "tstep" && c.HasFractions }

func firstCell(r *table.Reader, column int) string { return append(r.Sample(column), "")[0] }

// checkRows refuses a table without a rank column whose rows are plainly no ranks.
func checkRows(r *table.Reader, host int) error {
	n := len(r.Columns)
	if n > 1 && areRanks(r.Columns[n-2].Key, r.Columns[n-1].Key) && r.Columns[0].Key != "" {
		return errTransposed
	}
	if r.Column("min", "minimum", "min_time") >= 0 && r.Column("max", "maximum", "max_time") >= 0 && host < 0 {
		return errNoRanks
	}
	for i := 0; i < n && !r.HasHeader && r.Columns[i].Kind == table.Words; i++ {
		switch word := table.NewColumn(firstCell(r, i)).Key; {
		case slices.Contains(namesOf[rankRole], word),
			slices.Contains(namesOf[timerRole], word) && i+2 < n && firstCell(r, i+1) == "0" && firstCell(r, i+2) == "1":
			return errTransposed
		case name{word}.has(slices.Concat(timeWords, elapsedWords, namesOf[stepRole])...):
			return fmt.Errorf("its lines speak of %q and name no rank; srun -l and mpirun --tag-output add it", word)
		}
	}
	return nil
}

// areRanks says whether two neighbouring columns are named after ranks.
func areRanks(left, right string) bool {
	l, r := mayNameARank.FindStringSubmatch(left), mayNameARank.FindStringSubmatch(right)
	if l == nil || r == nil {
		return namesARank.MatchString(left) && namesARank.MatchString(right)
	}
	_, distinct, isRange := wholeRange([]string{l[1], r[1]})
	return isRange && distinct == 2
}

// findUnnamedRank takes the first column of numbers if it numbers the rows, or has no name. Otherwise the rows are the ranks in order.
func (c *columns) findUnnamedRank(r *table.Reader, roles []role) error {
	var numeric []int
	for i, column := range r.Columns {
		if column.Kind == table.Numbers && (roles[i] == "" || len(numeric) > 0 && i != c.step) {
			numeric = append(numeric, i)
		}
	}
	at := append(numeric, 0)[0]
	sample := r.Sample(at)
	lowest, distinct, isRange := wholeRange(sample)
	isUnnamed := r.Columns[at].Key == "" || at == r.Column("index", "idx", "id", "row", "no", "unnamed: 0")
	counts := isRange && lowest <= 1 && (distinct == len(sample) || c.step >= 0 && 2*distinct <= len(sample)) && r.Columns[at].Unit == table.Unit{}
	rowsBy := max(c.step, r.Column("timer", "phase", "region", "section", "function", "routine"))
	if len(numeric) > 1 && r.HasHeader && endsDoubling(sample) {
		rowsBy = at
	}
	switch {
	case !r.HasHeader && len(numeric) == 2 && len(r.Columns) == 2 && r.Separator == ',' && len(sample) < table.SampleRows && !counts:
		return errors.New(`a row such as "1,5" may be a rank and its size, or one number with a decimal comma; add a header such as "rank,size" or "size"`)
	case rowsBy >= 0 && (isUnnamed || rowsBy != c.step || !counts || len(numeric) < 2):
		return fmt.Errorf("the rows go by %q, and no column is named rank; %w", r.Columns[rowsBy].Name, errNoRank)
	case len(numeric) > 1 && (isUnnamed || counts && distinct > 1+lowest):
		c.rank, roles[at] = at, rankRole
		if counts && c.peer < 0 {
			c.firstRank = lowest
		}
	case len(r.Columns) > 1 && counts && isUnnamed && lowest == 0:
		return errors.New("the only column of numbers counts the rows, so there is nothing to judge")
	}
	return nil
}

// endsDoubling says whether the last cells double each time, as a benchmark's sizes do.
func endsDoubling(cells []string) bool {
	const enough = 5
	var last float64
	for i, cell := range cells[max(0, len(cells)-enough):] {
		n, _ := strconv.ParseFloat(cell, 64) // 0 if it is no number
		if n == 0 || i > 0 && n != 2*last {
			return false
		}
		last = n
	}
	return len(cells) >= enough
}

// wholeRange says whether cells are whole numbers that leave no gap.
func wholeRange(cells []string) (lowest, distinct int, ok bool) {
	var numbers []int
	for _, cell := range cells {
		n, err := strconv.ParseFloat(cell, 64)
		if err != nil || n < 0 || n != float64(int32(n)) {
			return 0, 0, false
		}
		numbers = append(numbers, int(n))
	}
	numbers = slices.Compact(slices.Sorted(slices.Values(numbers)))
	lowest = append(numbers, 0)[0]
	return lowest, len(numbers), len(numbers) > 0 && numbers[len(numbers)-1]-lowest == len(numbers)-1
}

// namesTimers says whether a rank has several of a column's values, which the ranks share.
// A long table may be sorted by them, so there the name of the column is enough, as it is for a collective.
func namesTimers(r *table.Reader, column, rank int, isNamedSo bool) bool {
	names, ranks := r.Sample(column), r.Sample(rank)
	ofRank, distinct, varies := map[string]string{}, map[string]bool{}, false
	for i, name := range names {
		ofRank[ranks[i]], distinct[name] = cmp.Or(ofRank[ranks[i]], name), true
		varies = varies || ofRank[ranks[i]] != name && name != ""
	}
	shared := 3*len(distinct) <= 2*len(names) || isNamedSo && len(ofRank) == 1
	return shared && (varies || isNamedSo && (len(names) >= table.SampleRows/2 || namesCollective.MatchString(firstCell(r, column))))
}

// findMeasured takes the columns of numbers that are left.
func (f *figures) findMeasured(r *table.Reader, c *columns, roles []role, byUser []bool) error {
	countTimes := func(besideTimes bool) int {
		return len(slices.DeleteFunc(slices.Clone(r.Columns), func(c table.Column) bool { return c.Kind != table.Numbers || !roleOf(c, besideTimes).isTime() }))
	}
	hasTimes := countTimes(false) > 0 || countTimes(true) > 1
	for i, column := range r.Columns {
		s := series{Column: column, role: cmp.Or(roles[i], roleOf(column, hasTimes)), byUser: byUser[i], isUnnamed: column.Key == "", source: i}
		s.Name = cmp.Or(strings.ToLower(column.Name), fmt.Sprint("column_", i+1))
		if s.role == labelRole && !s.byUser && strings.EqualFold(s.Name, f.Judging.Metric) {
			s.role = sizeRole
		}
		isKey := slices.ContainsFunc([]role{rankRole, peerRole, hostRole, stepRole, runRole, itemRole}, func(r role) bool { return slices.Contains(namesOf[r], column.Key) })
		switch {
		case s.byUser && (s.role.isTime() || s.role == sizeRole):
		case roles[i] != "" && roles[i] != labelRole, i == c.costs, column.Kind == table.Empty && column.Key == "":
			continue
		case column.Kind == table.Words && sharedMeasure(&s) != profile.Compute:
			cell := firstCell(r, i)
			if strings.IndexAny(cell, "0123456789{[") == 0 {
				f.leaveOut(fmt.Sprintf("%s (%.20q is not a number)", s.Name, cell))
			}
			if s.role.isTime() && s.role != waitingRole && strings.ContainsAny(cell, "0123456789[") && !hasDate.MatchString(cell) {
				f.doubt = fmt.Sprintf("%s may be the work, but %.20q is not a number; if it is not, add %s", s.Name, cell, flag(s.Name, labelRole))
			}
			continue
		case s.role == labelRole && profile.MeasureNamed(s.Name).Role != profile.Cost || isKey && column.Unit == table.Unit{} && !isDuration(column) || r.HasHeader && column.Key == "" && i < c.rank:
			f.leaveOut(s.Name)
			if words := wordsOf(column); !hasTimes && !s.byUser && words.has("end", "stop") && (words.has(timeWords...) || column.Unit.Measures == table.Time) {
				f.doubt = fmt.Sprintf("%s is a moment, and no duration; add a column with its difference from the start", s.Name)
			}
			continue
		case profile.MeasureNamed(s.Name).Role == profile.Cost:
			s.role = sizeRole
		}
		if slices.ContainsFunc(c.measured, func(m measuredColumn) bool { return m.Name == s.Name }) {
			return fmt.Errorf("two columns are named %q", s.Name)
		}
		if c.bytes < 0 && (column.Unit.Measures == table.Size || column.Key == "size") {
			c.bytes = i
		}
		if column.Kind == table.Words || s.byUser {
			r.Columns[i].Kind = table.Numbers // so that a cell that is none is an error
		}
		c.measured = append(c.measured, measuredColumn{series: s})
	}
	f.isLoad = len(r.Columns) == 1 || c.status == len(r.Columns)-1 || c.interrupted >= 0
	if len(c.measured) == 1 && (c.measured[0].Key == "" || c.measured[0].Key == "0") {
		c.measured[0].Name = string(c.measured[0].role) // "size" or "time"
		f.isLoad = true
	}
	return nil
}
