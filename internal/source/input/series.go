package input

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/outlierprobe/outlierprobe/internal/text/table"
	"github.com/outlierprobe/outlierprobe/profile"
)

const noStep = -1 // of a row that names none

// series is one kind of figure of all ranks: a column, a timer's rows, or a number of a printed line.
type series struct {
	table.Column // its name, words and unit
	role         role
	byUser       bool // the role is
	isUnnamed    bool
	above        remarks // that stood above its first row
	source       int     // the same for all timers of a column
	expectedRows int     // a guess
	rows         int
	hasSteps     bool  // a row has named one
	banners      []int // how many rows it had at each line that may start a run
	held         []sample
	values       []float64
	hasRow       []bool // by rank
	// Kept from the moment that a rank comes again, or a row names its step:
	counts  []int32 // by rank, its rows
	samples []sample
	// Even if no row names its step. A table's sizes may be millions of messages.
	keepsSamples bool
}

type sample struct {
	rank, step int32
	value      float64
}

// add holds some rows back, since rows in any order wait far less for memory when they are entered together.
func (s *series) add(rank int, step int32, value float64) {
	s.held, s.rows = append(s.held, sample{int32(rank), step, value}), s.rows+1
	if len(s.held) == 256 {
		s.flush()
	}
}

func (s *series) flush() {
	for _, x := range s.held {
		s.enter(int(x.rank), x.step, x.value)
	}
	s.held = s.held[:0]
}

// enter sums a rank's rows. Its nth row is its nth step, unless the row names one.
func (s *series) enter(rank int, step int32, value float64) {
	if rank >= len(s.values) {
		s.values, s.hasRow = grown(s.values, rank+1, s.expectedRows), grown(s.hasRow, rank+1, s.expectedRows)
	}
	if s.counts == nil && !s.hasRow[rank] && step == noStep {
		s.values[rank], s.hasRow[rank] = value, true
		return
	}
	if s.counts == nil {
		s.counts, s.keepsSamples = make([]int32, len(s.values)), s.keepsSamples || s.role.isTime() || s.isUnknown()
		for rank, hasRow := range s.hasRow {
			if hasRow {
				s.counts[rank], s.samples = 1, append(s.samples, sample{int32(rank), 0, s.values[rank]})
			}
		}
	}
	s.counts = grown(s.counts, len(s.values), s.expectedRows)
	s.hasSteps = s.hasSteps || step != noStep
	if s.hasSteps || s.keepsSamples {
		if step == noStep {
			step = s.counts[rank]
		}
		s.samples = grown(s.samples, len(s.samples)+1, s.expectedRows)
		s.samples[len(s.samples)-1] = sample{int32(rank), step, value}
	}
	s.values[rank], s.hasRow[rank] = s.values[rank]+value, true // one empty cell makes the sum unknown
	s.counts[rank]++
}

func (s *series) errNegative(rank int, value float64) error {
	return fmt.Errorf("%s of rank %d is %v, and a load cannot be negative; if it is none, add %s", s.Name, rank, value, flag(s.Name, labelRole))
}

// grown returns s with at least n elements. A long one gets room for all that are expected, as room that is never written costs no memory.
func grown[E any](s []E, n, expected int) []E {
	const short = 1 << 12
	if n > cap(s) {
		s = append(make([]E, 0, max(n, 2*len(s), expected*min(1, n/short))), s...)
	}
	return s[:max(n, len(s))]
}

// rowRange returns the fewest and the most rows that a rank has, and whether no rank has more than one before it.
func (s *series) rowRange() (fewest, most int32, falls bool) {
	counts := slices.DeleteFunc(slices.Clone(s.counts), func(n int32) bool { return n == 0 })
	if len(counts) == 0 {
		return 1, 1, true
	}
	return slices.Min(counts), slices.Max(counts), slices.IsSortedFunc(counts, func(a, b int32) int { return int(b - a) })
}

// rises returns how often a rank's value is higher than its last, or 0 if one is ever lower.
func (s *series) rises() (n int) {
	last := profile.Compute.Unknown(len(s.counts)).Values
	for _, x := range s.samples {
		if x.value < last[x.rank] {
			return 0
		}
		if x.value > last[x.rank] {
			n++
		}
		last[x.rank] = x.value
	}
	return n
}

// figures is what the rows of tables, or the lines of logs, say of the ranks.
type figures struct {
	Options
	profile.Profile
	series    []*series
	named     map[string]*series
	usedRoles map[string]bool
	leftOut   []string // what is, for the note
	doubt     string   // why even figures would not prove a balance

	expectedRows int     // a guess
	hosts        []int32 // by rank, among hostNames
	hostNames    interner
	sections     interner // the last is the current one
	owners       []int32  // by rank: its section, or 0 before its first row; nil while there is one section
	stepNames    interner
	stepSource   string // what names the steps, if anything does
	rowsAreItems bool   // a rank's rows are messages or pieces of work, and no steps

	isLoad          bool    // whatever its name, the only figure: of a list, or of a CSV report
	roundsMayBeRuns bool    // a log does not say what a rank's lines are
	restatedAt      int     // the line that states the job's size a second time
	hasSeveralRuns  bool    // a line has ended one, or a rank has had two processes
	pids            []int32 // by rank

	above    remarks  // that stand above the current line
	outcomes []string // lines that state a result
}

// userRole returns the role that the user gave to one of a column's keys.
func (f *figures) userRole(keys ...string) (role, bool) {
	for _, key := range keys {
		if r, ok := f.roles[key]; ok {
			f.usedRoles[key] = true
			return r, true
		}
	}
	return "", false
}

// seriesOf returns the series of that name, which it starts if there is none.
func (f *figures) seriesOf(s series) *series {
	if f.named[s.Name] == nil {
		s.expectedRows, s.above = f.expectedRows, f.above
		f.named[s.Name], f.series = &s, append(f.series, &s)
	}
	return f.named[s.Name]
}

// claim notes that a rank exists, with its host unless that is empty, and refuses a row of another run than those before it.
//
// A section is a file, or the part of one that a repeated header or another value in a run column sets off. All of a
// rank's rows must be in one section, so that files of some ranks each can be joined, and files of two runs cannot.
func (f *figures) claim(rank int, host []byte) error {
	f.Ranks = max(f.Ranks, rank+1)
	if f.Ranks > profile.MaxRanks || len(f.series) > table.MaxColumns || f.Ranks*len(f.series) > maxValues {
		return fmt.Errorf("%d ranks and %d columns or timers pass the limit of %d ranks, %d columns, or %d for their product", f.Ranks, len(f.series), profile.MaxRanks, table.MaxColumns, maxValues)
	}
	if section := f.sections.last; section > 1 || f.owners != nil {
		if err := f.claimForSection(rank, section); err != nil {
			return err
		}
	}
	if len(host) == 0 {
		return nil
	}
	f.hosts = grown(f.hosts, f.Ranks, f.expectedRows)
	id, before := f.hostNames.id(host), f.hosts[rank]
	if before != 0 && before != id {
		return fmt.Errorf("rank %d is on %q here and on %q above; %w", rank, host, f.hostNames.names[before], errOneRun)
	}
	f.hosts[rank] = id
	return nil
}

func (f *figures) claimForSection(rank int, section int32) error {
	if f.owners == nil {
		f.owners = make([]int32, f.Ranks)
		for rank, hasRow := range f.haveRows() {
			if hasRow {
				f.owners[rank] = 1
			}
		}
	}
	f.owners = extended(f.owners, f.Ranks)
	f.owners[rank] = cmp.Or(f.owners[rank], section)
	if f.owners[rank] != section {
		return fmt.Errorf("rank %d was already given by %s; %w", rank, f.sections.names[f.owners[rank]], errOneRun)
	}
	return nil
}

// haveRows says by rank whether it has a row in any series.
func (f *figures) haveRows() []bool {
	all := make([]bool, f.Ranks)
	for _, s := range f.series {
		s.flush()
		for rank, hasRow := range s.hasRow {
			all[rank] = all[rank] || hasRow
		}
	}
	return all
}

func (f *figures) ranksGiven() int {
	return len(slices.DeleteFunc(f.haveRows(), func(hasRow bool) bool { return !hasRow }))
}

// sizeAsRanks returns the value of a column "size" that MPI_Comm_size may have filled: it is constant, and near the number of ranks.
func (f *figures) sizeAsRanks() int {
	s := f.named["size"]
	if s == nil || s.byUser || len(f.series) < 2 || s.HasFractions || s.Unit.Measures != "" || s.rows == 0 || !s.hasRow[0] {
		return 0
	}
	size := s.values[0]
	if s.counts != nil {
		size /= float64(s.counts[0])
	}
	if size <= float64(f.Ranks) || size > float64(2*f.Ranks) || totalOf(s.values) != size*float64(s.rows) {
		return 0
	}
	f.Notes = append(f.Notes, "The column size is taken for the number of ranks; if it is not, add --column size=size.")
	return int(size)
}

// complete gives the series a value or NaN for each rank, with times in seconds.
func (s *series) complete(ranks int) {
	s.flush()
	s.values, s.hasRow = extended(s.values, ranks), extended(s.hasRow, ranks)
	converts := (s.role.isTime() || s.Key == "bytessent") && s.Unit.ToBase(1) != 1
	for rank, value := range s.values {
		if !s.hasRow[rank] {
			s.values[rank] = math.NaN()
		} else if converts {
			s.values[rank] = s.Unit.ToBase(value)
		}
	}
}

// complete completes every series, and drops those that have no value.
func (f *figures) complete() {
	f.series = slices.DeleteFunc(f.series, func(s *series) bool {
		s.complete(f.Ranks)
		isEmpty := !slices.ContainsFunc(s.values, isKnown)
		if isEmpty && s.role.isTime() {
			f.leftOut = append(f.leftOut, s.Name+" (empty)")
		}
		return isEmpty
	})
	if f.hosts != nil || f.Records != nil {
		f.Records = extended(f.Records, f.Ranks)
		for rank, id := range f.hosts {
			f.Records[rank].Host = f.hostNames.names[id]
		}
	}
}
