package input

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/outlierprobe/outlierprobe/profile"
)

// reading is one way to get the ranks' work from the figures: the sum of some, less the sum of others.
type reading struct {
	plus, minus []*series
	perRow      bool // as if every rank had as many rows as any
	// Its being even proves nothing, as of elapsed times when ranks wait for each other.
	onlyIfUneven bool
}

func (r reading) String() string {
	return strings.TrimSuffix(namesIn(r.plus, " + ")+" minus "+namesIn(r.minus, " and "), " minus ")
}

func namesIn(list []*series, between string) string {
	var names []string
	for _, s := range list {
		names = append(names, s.Name)
	}
	return joinSome(names, between)
}

func joinSome(names []string, between string) string {
	const most = 5
	if len(names) > most+1 {
		names = append(names[:most:most], fmt.Sprint(len(names)-most, " more"))
	}
	return strings.Join(names, between)
}

var needsQuotes = regexp.MustCompile(`(?s)^.*[^\pL\pN_.-].*$`)

func shellWord(name string) string {
	return needsQuotes.ReplaceAllString(strings.ReplaceAll(name, "'", " "), "'$0'")
}

func flag(name string, r role) string { return fmt.Sprintf("--column %s=%s", shellWord(name), r) }

// flags returns those that choose the reading.
func (r reading) flags() string {
	if r.minus != nil && r.minus[0].role != waitingRole {
		return flag(r.minus[0].Name, waitingRole)
	}
	if r.minus != nil {
		return flag(r.plus[0].Name, elapsedRole)
	}
	if !r.plus[0].role.isTime() {
		return "--metric " + shellWord(r.plus[0].Name)
	}
	var flags []string
	for _, s := range r.plus {
		flags = append(flags, flag(s.Name, workRole))
	}
	return joinSome(flags, " ")
}

// sumOf adds up series by rank. A rank that lacks the longest of them has no sum; any other part it may lack.
func sumOf(list []*series) []float64 {
	if len(list) == 1 {
		return list[0].values
	}
	main := longest(list)
	sum := slices.Clone(main.values)
	for _, s := range list {
		for rank, value := range s.values {
			if s != main && value > 0 {
				sum[rank] += value
			}
		}
	}
	return sum
}

func longest(list []*series) *series {
	return slices.MaxFunc(list, func(a, b *series) int { return cmp.Compare(totalOf(a.values), totalOf(b.values)) })
}

// totalOf and highestOf pass over missing ranks.
func totalOf(values []float64) (total float64) {
	for _, value := range values {
		if value > 0 {
			total += value
		}
	}
	return total
}

func highestOf(values []float64) (highest float64) {
	for _, value := range values {
		if value > highest {
			highest = value
		}
	}
	return highest
}

// includes says whether the parts could lie within the whole on every rank, allowing for rounding.
func includes(whole, parts []*series) bool {
	if len(parts) == 0 {
		return true
	}
	inner := sumOf(parts)
	for rank, outer := range sumOf(whole) {
		if inner[rank] > 1.02*outer {
			return false
		}
	}
	return true
}

func without(list []*series, others ...*series) []*series {
	return filter(list, func(s *series) bool { return !slices.Contains(others, s) })
}

func filter(list []*series, keep func(*series) bool) []*series {
	return slices.DeleteFunc(slices.Clone(list), func(s *series) bool { return !keep(s) })
}

// narrowed keeps only what is preferred, unless nothing is.
func narrowed(list []*series, isPreferred func(*series) bool) []*series {
	if preferred := filter(list, isPreferred); len(preferred) > 0 {
		return preferred
	}
	return list
}

// withRole returns those of list that add up to all time in a role: the ones that the user named, or else a total, or else all.
func withRole(list []*series, r role) []*series {
	list = narrowed(filter(list, func(s *series) bool { return s.role == r }), func(s *series) bool { return s.byUser && r != timeRole })
	return narrowed(list, func(s *series) bool { return !s.byUser && r != timeRole && wordsOf(s.Column).has("total") })
}

// times sorts the times that may decide by their role.
type times struct{ work, waiting, elapsed, plain, parts []*series }

func (f *figures) times() (t times) {
	all := filter(f.series, func(s *series) bool { return s.role.isTime() && (s.role == waitingRole || highestOf(s.values) > 0) })
	all = narrowed(all, func(s *series) bool { return s.byUser || !wordsOf(s.Column).has(extremeWords...) })
	// What one rank alone has measured says nothing of the balance.
	all = narrowed(all, func(s *series) bool {
		return s.byUser || sharedMeasure(s) == profile.Compute || slices.ContainsFunc(s.values[slices.IndexFunc(s.values, isKnown)+1:], isKnown)
	})
	t = times{work: withRole(all, workRole), waiting: withRole(all, waitingRole), elapsed: withRole(all, elapsedRole), parts: withRole(all, timeRole)}
	t.work = narrowed(t.work, func(s *series) bool { return !s.byUser && sharedMeasure(s) == profile.Compute })
	if len(t.elapsed) > 1 {
		source := longest(t.elapsed).source // its timers add up, unlike other columns
		t.elapsed = filter(t.elapsed, func(s *series) bool { return s.source == source })
	}
	if len(t.parts) > 0 {
		main := []*series{longest(t.parts)}
		others := slices.Concat(t.work, without(t.parts, main...))
		switch isPlain := wordsOf(main[0].Column).isPlainTime() && len(t.elapsed) == 0; {
		case isPlain && len(others) > 0 && includes(main, []*series{longest(others)}):
			t.elapsed, t.parts = main, without(t.parts, main...)
		case isPlain && len(others) == 0:
			t.plain = main
		}
	}
	// A wait that lies within another must not count twice.
	if len(t.elapsed) > 0 && !includes(t.elapsed, t.waiting) {
		t.waiting = []*series{longest(t.waiting)}
	}
	return t
}

func isKnown(value float64) bool { return value >= 0 }

// readings returns the reading that the rules give, and then those that they cannot rule out. There is none without a time of work.
func (f *figures) readings(t times, sizes []*series) ([]reading, error) {
	sumOrLongest := func(list []*series) []reading {
		main := []*series{longest(list)}
		if len(list) == 1 || list[0].byUser || !includes(main, without(list, main...)) || len(t.elapsed) > 0 && includes(t.elapsed, list) {
			return []reading{{plus: list}}
		}
		return []reading{{plus: list}, {plus: main}}
	}
	wanted := filter(f.series, func(s *series) bool {
		return s.role.isTime() && s.role != waitingRole && strings.EqualFold(s.Name, f.Judging.Metric)
	})
	switch {
	case len(wanted) > 0:
		return []reading{{plus: wanted}}, nil
	case len(t.work) > 0 && (len(t.parts) == 0 || t.work[0].byUser || t.work[0].Name == profile.Compute.Name):
		return sumOrLongest(t.work), nil
	case len(t.work) > 0:
		return append(sumOrLongest(t.work), reading{plus: slices.Concat(t.work, t.parts), onlyIfUneven: true}), nil
	case len(t.elapsed) > 0 && !includes(t.elapsed, t.waiting):
		return nil, fmt.Errorf("%s is longer than %s, which should include it; if that is the work alone, add %s", t.waiting[0].Name, t.elapsed[0].Name, flag(t.elapsed[0].Name, workRole))
	case len(t.elapsed) > 0 && len(t.waiting) > 0:
		return []reading{{plus: t.elapsed, minus: t.waiting}}, nil
	case len(t.plain) > 0 && len(t.waiting) > 0 && includes(t.plain, t.waiting):
		return []reading{{plus: t.plain}, {plus: t.plain, minus: t.waiting}}, nil
	case len(t.parts) > 0 && len(t.elapsed)+len(t.waiting) == 0 && looksLikeWaiting(t.parts):
		return nil, fmt.Errorf("%s looks like waiting, of which the slow rank has least; if it is work, add %s", t.parts[0].Name, t.parts[0].flag(workRole))
	case len(t.parts) > 0 && len(t.elapsed) == 0:
		return sumOrLongest(t.parts), nil
	case len(t.parts) > 0 && mayBeWaiting(t.parts) && areAlike(sumOf(t.elapsed)) && includes(t.elapsed, t.parts):
		return []reading{{plus: t.parts}, {plus: t.elapsed, minus: t.parts}}, nil
	case len(t.parts) > 0 && f.judge(t, reading{plus: t.parts}).Imbalanced:
		return append(sumOrLongest(t.parts), reading{plus: t.elapsed, onlyIfUneven: true}), nil
	case len(t.elapsed) > 0:
		all := []reading{{plus: t.elapsed}}
		for i := 0; i < len(sizes) && len(t.parts) == 0; i++ {
			all = append(all, reading{plus: sizes[i : i+1], onlyIfUneven: true})
		}
		return all, nil
	}
	return nil, nil
}

// chooseReading returns the reading of the work, which is zero if there is none, or says how two of them differ.
func (f *figures) chooseReading(t times, sizes []*series) (reading, error) {
	all, err := f.readings(t, sizes)
	if len(all) == 0 {
		return reading{}, err
	}
	main := all[0]
	if err := cmp.Or(f.checkRuns(main), f.checkParts(t)); err != nil {
		return main, err
	}
	fewest, most, falls := longest(main.plus).rowRange()
	if fewest < most && (falls || f.stepSource != "") && !f.rowsAreItems && !main.plus[0].byUser {
		all = append(all, reading{plus: main.plus, minus: main.minus, perRow: true})
	}
	if len(all) == 1 || f.Judging.Metric != "" {
		return main, nil
	}
	a := f.judge(t, main)
	for _, other := range all[1:] {
		b := f.judge(t, other)
		agrees := slices.ContainsFunc(a.Culprits, func(c profile.Culprit) bool { return len(b.Culprits) > 0 && c.Rank == b.Culprits[0].Rank })
		switch {
		case other.onlyIfUneven && (a.Imbalanced || !b.Imbalanced), !a.Imbalanced && !b.Imbalanced:
		case agrees && (!other.perRow || most < 2*fewest || f.stepSource != ""):
		case other.perRow:
			return main, fmt.Errorf("the ranks have from %d to %d rows each, as when a file holds several runs or is cut short: summed, %s, and row by row, %s\n"+
				"name the column of the run with --column NAME=run, or sum the rows with %s", fewest, most, verdictOf(a), verdictOf(b), flag(main.plus[0].Name, main.plus[0].role))
		default:
			return main, fmt.Errorf("the names do not say what the work is: by %s, %s, and by %s, %s\nchoose the first with %s, or the second with %s",
				main, verdictOf(a), other, verdictOf(b), main.flags(), other.flags())
		}
	}
	return main, nil
}

// countInTurns takes a count for the work if its totals hide that the ranks take turns, since only work is judged step by step.
func (f *figures) countInTurns(sizes []*series) reading {
	const threshold = 1.5 // between that for work and that for sizes, which two ranks that take turns can never reach
	if f.stepSource == "" || len(sizes) == 0 || sizes[0].Unit.Measures != "" || f.Judging.Metric != "" && !strings.EqualFold(sizes[0].Name, f.Judging.Metric) {
		return reading{}
	}
	r, o := reading{plus: sizes[:1]}, f.Judging
	o.Rule.Threshold, o.Metric = cmp.Or(o.Rule.Threshold, threshold), ""
	a, err := profile.Analyze(f.profileOf(times{}, r, profile.Compute), o)
	if err != nil || !a.Imbalanced || a.Decider.Imbalanced {
		return reading{}
	}
	return r
}

// judge returns an empty analysis where there can be none: the command then fails with the reason.
func (f *figures) judge(t times, r reading) *profile.Analysis {
	measure, o := profile.Compute, f.Judging
	if !r.plus[0].role.isTime() {
		measure = profile.BareSize
	}
	o.Metric = ""
	a, _ := profile.Analyze(f.profileOf(t, r, measure), o)
	return cmp.Or(a, &profile.Analysis{})
}

func verdictOf(a *profile.Analysis) string {
	switch {
	case len(a.Culprits) > 0:
		return fmt.Sprintf("rank %d is slow", a.Culprits[0].Rank)
	case a.Imbalanced:
		return fmt.Sprintf("rank %d stands out", a.Decider.Outliers[0])
	}
	return "the ranks are even"
}

func (f *figures) leaveOut(what string) {
	if len(f.leftOut) < 1000 && !slices.Contains(f.leftOut, what) {
		f.leftOut = append(f.leftOut, what)
	}
}

func (f *figures) errNothingToJudge() error {
	if waits := filter(f.series, func(s *series) bool { return s.role == waitingRole }); len(waits) > 0 {
		return fmt.Errorf("nothing to judge: %s is waiting, of which the slow rank has least; add a time of work or the elapsed time, or if it is work, %s", namesIn(waits, ", "), flag(waits[0].Name, workRole))
	}
	if len(f.series) > 0 {
		return fmt.Errorf("nothing was measured: %s is 0 on every rank", namesIn(f.series, ", "))
	}
	if len(f.leftOut) > 0 {
		return fmt.Errorf("nothing to judge without %s; --column NAME=work or NAME=size has one judged", joinSome(f.leftOut, ", "))
	}
	return errors.New("nothing to judge: no column holds numbers")
}
