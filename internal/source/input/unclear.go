package input

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/outlierprobe/outlierprobe/profile"
	"github.com/outlierprobe/outlierprobe/selectk"
)

// This file finds the readings that names leave open and that the numbers suggest.

// isUnknown says whether a series is a size only because nothing says what it is.
func (s *series) isUnknown() bool {
	return s.role == sizeRole && !s.byUser && s.Unit.Measures == "" && !wordsOf(s.Column).isAmount() && profile.MeasureNamed(s.Name).Role != profile.Cost
}

// positions returns the series of unknown meaning that say where a rank's part lies: it starts where the part of the rank before it ends.
func (f *figures) positions() []*series {
	const minRanks = 3
	betweenAllRanks := func(holds func(before int) bool) bool {
		for before := range f.Ranks - 1 {
			if !holds(before) {
				return false
			}
		}
		return true
	}
	starts := filter(f.series, func(s *series) bool {
		return f.Ranks >= minRanks && s.values[0] <= 1 && s.isUnknown() && betweenAllRanks(func(r int) bool { return s.values[r+1] > s.values[r] })
	})
	found := map[*series]bool{}
	for _, start := range starts {
		for _, other := range f.series {
			s, o := start.values, other.values
			switch {
			case betweenAllRanks(func(r int) bool { return o[r] > s[r] && (s[r+1] == o[r] || s[r+1] == o[r]+1) }) && other.isUnknown():
				found[start], found[other] = true, true
			case other != start && betweenAllRanks(func(r int) bool { return s[r+1] == s[r]+o[r] }):
				found[start] = true
			}
		}
	}
	return filter(f.series, func(s *series) bool { return found[s] && !strings.EqualFold(s.Name, f.Judging.Metric) })
}

// lossOf returns how much longer the sum of some times takes than if it were even, step by step where there are steps.
func (f *figures) lossOf(list ...*series) float64 {
	sum := sumOf(list)
	length := highestOf(sum)
	if _, most, _ := list[0].rowRange(); most > 1 && !f.rowsAreItems {
		length = cmp.Or(stepsOf(reading{plus: list}, f.Ranks), &profile.Steps{Length: length}).Length
	}
	return length - totalOf(sum)/float64(len(slices.DeleteFunc(slices.Clone(sum), func(value float64) bool { return !isKnown(value) })))
}

// evensOut says whether others fill most of the gaps of an uneven series, as waiting does for work and work for waiting.
func (f *figures) evensOut(uneven *series, others ...*series) bool {
	const least = 0.02 // of the time; a smaller loss changes no verdict
	all, loss := append([]*series{uneven}, others...), f.lossOf(uneven)
	return loss > least*highestOf(sumOf(all)) && f.lossOf(all...) < loss/2
}

// correctRoles takes a series of unknown meaning for a time if it evens one out, and an elapsed time for work if waiting evens it out.
func (f *figures) correctRoles() {
	const most = 16 // times that are tried; the cost is their product with the unknown series
	times := filter(f.series, func(s *series) bool { return s.role.isTime() })
	for _, s := range filter(f.series, (*series).isUnknown) {
		if slices.ContainsFunc(times[:min(most, len(times))], func(time *series) bool { return f.evensOut(time, s) }) {
			s.role = timeRole
		}
	}
	elapsed, waiting := withRole(times, elapsedRole), withRole(times, waitingRole)
	if len(elapsed) == 1 && !elapsed[0].byUser && len(waiting) > 0 && f.evensOut(elapsed[0], waiting...) {
		elapsed[0].role = workRole
	}
}

// checkParts refuses times that even each other out, when their names do not say which of them is waiting.
func (f *figures) checkParts(t times) error {
	if len(t.parts) < 2 || len(t.work) > 0 || slices.ContainsFunc(t.parts, func(s *series) bool { return s.byUser }) || f.Judging.Metric != "" {
		return nil
	}
	inTurn := 0.0 // how long they take if each is work that ends together on all ranks
	for _, s := range t.parts {
		inTurn += highestOf(s.values)
	}
	a := highestBy(t.parts, func(s *series) float64 { return f.lossOf(s) })
	others := without(t.parts, a)
	if len(t.elapsed) > 0 && longest(t.parts).counts == nil && inTurn <= highestOf(sumOf(t.elapsed)) || !f.evensOut(a, others...) {
		return nil
	}
	b := highestBy(others, func(s *series) float64 { return -f.lossOf(a, s) })
	first, second := f.judge(t, reading{plus: without(t.parts, b)}), f.judge(t, reading{plus: others})
	if !first.Imbalanced && !second.Imbalanced {
		return nil
	}
	return fmt.Errorf("%s and %s even each other out, as work and waiting do: with %s, %s, and with %s, %s\nif neither is waiting, add %s",
		a.Name, b.Name, flag(b.Name, waitingRole), verdictOf(first), flag(a.Name, waitingRole), verdictOf(second), flag(a.Name, timeRole))
}

func highestBy(list []*series, score func(*series) float64) *series {
	var scores []float64
	for _, s := range list {
		scores = append(scores, score(s))
	}
	return list[max(0, slices.Index(scores, slices.Max(scores)))]
}

// spread returns NaN for the least if a rank is missing.
func (s *series) spread() (least, median, most float64) {
	median, _ = selectk.Select(s.values, (len(s.values)-1)/2) // there is a rank
	return slices.Min(s.values), median, highestOf(s.values)
}

// mayBeWaiting says whether the only part looks as a wait for a slow rank does: far shorter on a few ranks than on most, or nearly 0 on one.
func mayBeWaiting(parts []*series) bool {
	s := parts[0]
	if len(parts) > 1 || s.byUser || wordsOf(s.Column).has(phaseWords...) || wordsOf(s.Column).isPlainTime() {
		return false
	}
	least, median, most := s.spread()
	return median-least > max(most-median, most/5) || least < most/10
}

// looksLikeWaiting says whether a file's only time has the shape of a wait, and a name that does not rule that out.
// A bare "time" is nearly always work, so it must be as at a barrier: next to nothing on the last rank to come, but measured.
func looksLikeWaiting(parts []*series) bool {
	const barrierSeconds = 1e-3 // at most, for the last rank
	s, words := parts[0], wordsOf(parts[0].Column)
	if words.isNumbered() {
		return mayBeWaiting(parts)
	}
	if !words.isPlainTime() {
		isKnownName := words.has(timeWords...) || words.has(elapsedWords...) || words.has("cpu", "gpu")
		return !isKnownName && mayBeWaiting(parts)
	}
	least, median, most := s.spread()
	return len(parts) == 1 && !s.byUser && least > 0 && least < min(barrierSeconds, median/100) && most < 2*median
}

// decidingSizes returns those that may decide where there is no time. It refuses a verdict that would rest on a size
// of unknown meaning, unless that is a count or all of a list, and no other size disagrees.
func (f *figures) decidingSizes(sizes []*series) ([]*series, error) {
	if len(sizes) == 0 {
		return nil, f.errNothingToJudge()
	}
	unknown := filter(sizes, (*series).isUnknown)
	if len(unknown) == 0 || f.keepsAllSizes || f.Judging.Metric != "" {
		return sizes, nil
	}
	if s := unknown[0]; len(sizes) == 1 && (!s.HasFractions || f.isLoad) {
		return sizes, nil
	}
	known, verdicts := without(sizes, unknown...), map[*series]string{}
	var uneven []*series
	for _, s := range slices.Concat(known, unknown) {
		a := f.judge(times{}, reading{plus: []*series{s}})
		verdicts[s] = verdictOf(a)
		if a.Imbalanced {
			uneven = append(uneven, s)
		}
	}
	first := append(uneven, unknown[0])[0]
	other := slices.IndexFunc(sizes, func(s *series) bool {
		return verdicts[s] != verdicts[first] && (s.Key != "" || slices.Contains(uneven, s))
	})
	worst := highestBy(unknown, func(s *series) float64 { return f.lossOf(s) })
	switch {
	case len(known) > 0 && (len(uneven) == 0 || !first.isUnknown()):
		return known, nil
	case other >= 0:
		return nil, fmt.Errorf("the names do not say what the load is: by %s, %s, and by %s, %s\n%s",
			first.Name, verdicts[first], sizes[other].Name, verdicts[sizes[other]], howToName(first, sizes[other]))
	case f.evensOut(worst, without(unknown, worst)...) && highestOf(worst.values) > 1.2*slices.Min(worst.values):
		return nil, fmt.Errorf("%s even each other out, as work and waiting do\n%s", namesIn(unknown, " and "), howToName(unknown...))
	case first.HasFractions && first.Key != "":
		return nil, fmt.Errorf("nothing says that %s is a load, and no result or waiting\n%s", first.Name, howToName(first))
	}
	return sizes, nil
}

func howToName(list ...*series) string {
	var metrics []string
	for _, s := range list {
		metrics = append(metrics, "--metric "+shellWord(s.Name))
	}
	return fmt.Sprintf("judge a size with %s, or a time of work as in %s", joinSome(metrics, " or "), list[0].flag(workRole))
}
