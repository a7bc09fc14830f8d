package diff

import (
	"fmt"
	"math"
	"path"
	"strconv"
	"strings"

	"github.com/outlierprobe/outlierprobe/internal/report"
	"github.com/outlierprobe/outlierprobe/internal/report/page"
	"github.com/outlierprobe/outlierprobe/internal/text/display"
	"github.com/outlierprobe/outlierprobe/profile"
)

const (
	maxName        = 40
	maxCalls       = 3
	minChangeShare = 0.05 // of the longest time in the same list
)

var tones = map[profile.Outcome]profile.Status{profile.Improved: profile.Balanced, profile.Regressed: profile.Imbalanced, profile.Inconclusive: profile.Incomplete}

func (c Report) heading() string {
	return display.Clip(c.NameBefore, maxName) + " → " + display.Clip(c.NameAfter, maxName)
}

func (c Report) finding() page.Finding {
	sentences := []string{c.headline()}
	for _, group := range []struct {
		label string
		ranks []int
	}{{"No longer an outlier", c.OutliersGone}, {"New outlier", c.OutliersNew}, {"Still an outlier", c.OutliersStayed}} {
		if len(group.ranks) > 0 && c.Outcome != profile.Inconclusive {
			sentences = append(sentences, group.label+": "+display.Ranks(group.ranks)+".")
		}
	}
	if b, a := c.Before.Starved, c.After.Starved; b != nil && a == nil && c.After.Profile.Usage != nil && c.After.Cause != profile.CauseCore {
		sentences = append(sentences, fmt.Sprintf("Rank %d no longer waits for a core.", b[0].Rank))
	}
	if b, a := c.Before.Cause, c.After.Cause; b != "" && a != "" && a != b {
		sentences = append(sentences, fmt.Sprintf("The cause was %s, and is now %s.", report.CauseWord(b), report.CauseWord(a)))
	}
	return page.Finding{Word: string(c.Outcome), Tone: tones[c.Outcome], Sentences: sentences}
}

func (c Report) headline() string {
	before, after := c.SecondsBefore, c.SecondsAfter
	time := map[profile.Outcome]string{
		profile.Unchanged: "the time is about the same, and ",
		profile.Improved:  fmt.Sprintf("the run takes %s less (%s), and ", display.Seconds(before-after), change(before, after)),
		profile.Regressed: fmt.Sprintf("the run takes %s more (%s), and ", display.Seconds(after-before), change(before, after)),
	}[c.Time]
	switch b, a := c.Before, c.After; {
	case !a.Complete:
		return "the run after is incomplete."
	case !b.Complete:
		return "the run before is incomplete."
	case a.Undecided || b.Undecided:
		return time + "the balance is not known for both runs."
	case c.Balance == profile.Inconclusive:
		return time + fmt.Sprintf("the balance of %s cannot be compared with that of %s.", display.Clip(b.Decider.Name, maxName), display.Clip(a.Decider.Name, maxName))
	case b.Imbalanced != a.Imbalanced:
		return time + fmt.Sprintf("the job is now %s.", a.Status())
	case c.Balance == profile.Regressed:
		return time + "the imbalance has grown."
	case c.Balance == profile.Improved:
		return time + "the imbalance has shrunk."
	}
	return time + fmt.Sprintf("the job is still %s.", c.After.Status())
}

func (c Report) comparesElapsed() bool {
	return c.Time != profile.Inconclusive && c.Before.Profile.Elapsed > 0 && c.After.Profile.Elapsed > 0
}

func change(before, after float64) string {
	if before == 0 {
		return ""
	}
	return fmt.Sprintf("%+.0f%%", 100*(after-before)/before)
}

// table has a row for each measure, and then at most so many each for the causes, functions and calls that moved most.
func (c Report) table(rows int) display.Table {
	t := display.Table{Numeric: []bool{false, true, true, true}}
	add := func(cells ...string) { t.Rows = append(t.Rows, display.Row{Cells: cells}) }
	add("", "before", "after", "change")
	t.Rows[0].Style = display.Faint

	b, a := c.Before.Decider, c.After.Decider
	add("verdict", string(c.Before.Status()), string(c.After.Status()))
	if c.Before.Profile.Ranks != c.After.Profile.Ranks {
		add("ranks", strconv.Itoa(c.Before.Profile.Ranks), strconv.Itoa(c.After.Profile.Ranks))
	}
	if c.comparesElapsed() {
		add("elapsed", display.Seconds(c.SecondsBefore), display.Seconds(c.SecondsAfter), change(c.SecondsBefore, c.SecondsAfter))
	}
	if c.Balance != profile.Inconclusive {
		add("highest "+display.Clip(a.Name, maxName), report.Amount(b.Unit, b.Max), report.Amount(a.Unit, a.Max), change(b.Max, a.Max))
		add("highest / baseline", display.Times(b.Ratio), display.Times(a.Ratio))
		was, is := c.Before.Balance(), c.After.Balance()
		add("balance", fmt.Sprintf("%.2f", was), fmt.Sprintf("%.2f", is), fmt.Sprintf("%+.2f", is-was))
	}
	if b, a := c.Before.Timing, c.After.Timing; c.Before.IsTimed() && c.After.IsTimed() && b != nil && a != nil && b.Stepwise && a.Stepwise {
		add("gain from even work", display.Seconds(b.Gain), display.Seconds(a.Gain))
	}
	addChanges := func(changes []profile.Change, label func(name string) string) {
		longest := 0.0
		for _, change := range changes {
			longest = max(longest, change.Before, change.After)
		}
		for _, change := range changes[:min(rows, len(changes))] {
			moved, sign := change.After-change.Before, ""
			if moved > 0 {
				sign = "+"
			}
			if math.Abs(moved) > minChangeShare*longest {
				add(label(change.Name), display.Seconds(change.Before), display.Seconds(change.After), sign+display.Seconds(moved))
			}
		}
	}
	addChanges(c.Causes, func(name string) string { return "held up by " + report.CauseWord(profile.Cause(name)) })
	addChanges(c.Functions, func(name string) string { return "held up in " + report.ShortName(name) })
	addChanges(c.Calls, func(name string) string { return display.Clip(name, maxName) + ", per rank" })
	return t
}

// commandOf returns "" for a file that names none.
func commandOf(a *profile.Analysis, file string) string {
	if a.Profile.Title == file || a.Profile.Source == "table" {
		return ""
	}
	return a.Profile.Title
}

func programOf(command string) string {
	program, _, _ := strings.Cut(command, " ")
	return path.Base(program)
}

func (c Report) remarks() []string {
	var remarks []string
	if before, after := commandOf(c.Before, c.NameBefore), commandOf(c.After, c.NameAfter); before != "" && after != "" && programOf(before) != programOf(after) {
		remarks = append(remarks, fmt.Sprintf("These are different programs: %s, and then %s.", display.Clip(before, 2*maxName), display.Clip(after, 2*maxName)))
	}
	if b, a := c.Before.Profile, c.After.Profile; b.Ranks != a.Ranks && len(c.OutliersGone)+len(c.OutliersNew)+len(c.OutliersStayed) > 0 {
		remarks = append(remarks, "The numbers of ranks differ, so one rank's work is not the same in both runs.")
	}
	for _, p := range []*profile.Profile{c.Before.Profile, c.After.Profile} {
		if (p.Source == "table" || p.Source == "log") && len(p.Notes) > 0 { // how it was read
			remarks = append(remarks, display.Clip(p.Title, 72)+": "+display.Clip(p.Notes[0], 300))
		}
	}
	if c.Before.Timing == nil || c.After.Timing == nil {
		remarks = append(remarks, "Compute times are not known for both runs, so this says nothing of their balance.")
	}
	return remarks
}
