package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/outlierprobe/outlierprobe/internal/report/page"
	"github.com/outlierprobe/outlierprobe/internal/text/display"
	"github.com/outlierprobe/outlierprobe/profile"
)

func finding(status profile.Status, sentences []string) page.Finding {
	return page.Finding{Word: string(status), Tone: status, Sentences: sentences}
}

func (s *subject) heading() string {
	facts := display.Count(s.Profile.Ranks, "rank")
	if s.Profile.Elapsed > 0 {
		facts += ", " + display.Seconds(s.Profile.Elapsed)
	}
	if s.Jobs != nil {
		facts += fmt.Sprintf(" (job %d of %d)", s.Profile.Job, len(s.Jobs))
	}
	if s.Profile.Title == "" {
		return facts
	}
	return display.Clip(s.Profile.Title, 72) + ": " + facts
}

func (s *subject) findings() []page.Finding {
	switch {
	case s.Imbalanced && s.Complete:
		return []page.Finding{finding(profile.Imbalanced, append(s.whyImbalanced(), s.caveats()...))}
	case s.Imbalanced:
		return []page.Finding{finding(profile.Imbalanced, s.whyImbalanced()), finding(profile.Incomplete, s.whyIncomplete())}
	case s.Complete && s.Undecided:
		return []page.Finding{finding(profile.Incomplete, append(s.whyUndecided(), s.caveats()...))}
	case s.Complete:
		return []page.Finding{finding(profile.Balanced, slices.Concat(s.whyEven(), s.hiddenByTotals(), s.caveats()))}
	}
	return []page.Finding{finding(profile.Incomplete, append(s.whyIncomplete(), "What was measured shows no outlier."))}
}

func (s *subject) rankName(rank int) string {
	if rank == profile.Others {
		return "many ranks"
	}
	if host := s.Profile.Record(rank).Host; host != "" {
		return fmt.Sprintf("rank %d (%s)", rank, s.shortHost(host))
	}
	return fmt.Sprintf("rank %d", rank)
}

// worstRank compares the highest load with the baseline.
func (s *subject) worstRank() string {
	d := s.Decider
	name := s.rankName(slices.Index(d.Values, d.Max))
	if math.IsInf(d.Ratio, 0) {
		return fmt.Sprintf("%s has %s (%s) where the %s rank has none", name, s.quantity.format(d.Max), s.quantity.label, baselineName(d))
	}
	return name + " " + s.quantity.comparison(d.Ratio, baselineName(d))
}

func (s *subject) whyImbalanced() []string {
	d := s.Decider
	sentences := []string{s.whoIsSlow()}
	switch {
	case s.isHeldUpIdly(): // both sentences are long
		sentences = append(sentences, s.gain())
	case d.Role == profile.Work && s.Profile.Kind != profile.HealthCheck:
		sentences[0] += " " + s.gain()
	}
	sentences = append(sentences, s.advice()...)
	if len(s.SlowHosts) > 0 {
		sentences = append(sentences, s.wholeHosts())
	}
	if len(d.Outliers) > 1 && s.Groups == nil && s.Pattern != profile.Moving {
		sentences = append(sentences, fmt.Sprintf("%d outliers, above %gx the %s: %s.",
			len(d.Outliers), d.Rule.Threshold, baselineName(d), strings.TrimPrefix(display.Ranks(d.Outliers), "ranks ")))
	}
	return sentences
}

func (s *subject) whoIsSlow() string {
	d := s.Decider
	switch {
	case s.isHeldUpIdly():
		return s.whoIsIdle()
	case s.Pattern == profile.Moving && s.InTurn:
		return "the ranks wait for each other's work: they run one after another."
	case s.Pattern != profile.Steady && len(s.Culprits) > 1 && s.isHeldUpByStarved():
		return s.rankName(s.Culprits[0].Rank) + " holds up the job most, and other ranks do at times."
	case s.Pattern == profile.Episode:
		return s.episodes()
	case s.Pattern == profile.Moving:
		return "the slow rank changes as the run goes on."
	case s.Pattern == profile.Steady && d.Values[s.Culprits[0].Rank] <= d.Mean:
		return "the others wait for " + s.rankName(s.Culprits[0].Rank) + ", though it has no more to do than they."
	case s.Pattern == profile.Steady && slices.Contains(s.Pollers, slices.Index(d.Values, d.Max)):
		return "the others wait for " + s.rankName(s.Culprits[0].Rank) + "."
	case s.BetweenGroups:
		return s.busiestGroup()
	case len(d.Outliers) > 0 && s.Groups != nil && d.Role == profile.Work:
		return s.worstInGroup()
	case len(d.Outliers) == 0 && d.Baseline-d.Min > d.Max-d.Baseline:
		return s.underloaded()
	}
	return s.worstRank() + "."
}

// underloaded explains an imbalance in which no rank stands out above the baseline.
func (s *subject) underloaded() string {
	d := s.Decider
	cause := s.rankName(slices.Index(d.Values, d.Min)) + " computes only " + s.quantity.format(d.Min)
	switch {
	case len(d.Idle) == 1:
		cause = s.rankName(d.Idle[0]) + " is idle"
	case len(d.Idle) > 1:
		cause = display.Ranks(d.Idle) + " are idle"
	}
	return fmt.Sprintf("%s, so the busiest computes %s as long as the mean.", cause, display.Times(d.Max/d.Mean))
}

func (s *subject) wholeHosts() string {
	first := s.SlowHosts[0]
	name := s.shortHost(first.Name)
	if len(s.SlowHosts) == 1 {
		return fmt.Sprintf("The whole host %s stands out: %d of its %d ranks are outliers.", name, first.Outliers, len(first.Ranks))
	}
	return fmt.Sprintf("%d whole hosts stand out, %s most of all.", len(s.SlowHosts), name)
}

func (s *subject) whyEven() []string {
	d := s.Decider
	why := fmt.Sprintf("at the top, %s; the threshold is %gx.", s.worstRank(), d.Rule.Threshold)
	switch {
	case d.N == 1:
		return []string{"there is only one rank, and nothing to compare it with."}
	case d.Max == d.Min:
		why = fmt.Sprintf("every rank has the same load: %s (%s).", s.quantity.format(d.Max), s.quantity.label)
	case d.Role == profile.Work && d.Ratio > d.Rule.Threshold:
		why = fmt.Sprintf("at the top, %s, but that costs too little to matter.", s.worstRank())
	}
	if d.Role != profile.Work || s.Profile.Kind == profile.HealthCheck {
		return []string{why}
	}
	if s.Timing.Unseen > 0 {
		why = "in total: " + why
	}
	return []string{why, s.gain()}
}

// hiddenByTotals warns of imbalances that cancel out over the whole run: in its phases, or unseen in its time in MPI.
func (s *subject) hiddenByTotals() []string {
	uneven := len(slices.DeleteFunc(slices.Clone(s.Phases), func(p profile.JudgedPhase) bool { return !p.Analysis.Imbalanced }))
	switch t := s.Timing; {
	case uneven > 1:
		return []string{fmt.Sprintf("But %d phases are imbalanced, %s most of all.", uneven, display.Clip(s.Phases[0].Name, maxName))}
	case uneven == 1:
		return []string{fmt.Sprintf("But the phase %s is imbalanced.", display.Clip(s.Phases[0].Name, maxName))}
	case t != nil && t.Unseen > 0:
		return []string{fmt.Sprintf(`Totals cannot show ranks that take turns at being slow, which could cost up to %s more; "outlierprobe run" can.`, percent(t.Unseen/t.Elapsed))}
	}
	return nil
}

func (s *subject) whyIncomplete() []string {
	var sentences []string
	if s.Profile.Interrupted != "" {
		sentences = append(sentences, strings.TrimSuffix(display.Clip(s.Profile.Interrupted, 160), ".")+".")
	}
	if absent := s.Missing; len(absent) > 0 {
		sentences = append(sentences, fmt.Sprintf("%d of %d ranks missing, and not counted as zero: %s.", len(absent), s.Profile.Ranks, display.Ranks(absent)))
	}
	if len(sentences) == 0 {
		sentences = []string{"another job of the command did not end normally, or lacks ranks."}
	}
	return append(sentences, s.stall()...)
}

// efficiency returns the line on the cost of the imbalance, or says that it is not known.
func (s *subject) efficiency() string {
	switch t := s.Timing; {
	case t == nil:
		return fmt.Sprintf("Judged by %s alone: the balance of compute is unknown.", display.Clip(s.Decider.Name, maxName))
	case s.Profile.Kind == profile.HealthCheck:
		return ""
	case (s.Pattern == profile.Moving || s.Cause == profile.CauseIO && t.Stepwise) && t.Communication > 0: // its totals may be even, and its waiting is no communication
		return fmt.Sprintf("load balance %.2f step by step, parallel efficiency %.2f", s.Balance(), t.Parallel)
	case s.Pattern == profile.Moving:
		return fmt.Sprintf("load balance %.2f step by step", s.Balance())
	case t.Communication == 0:
		return fmt.Sprintf("load balance %.2f", t.LoadBalance)
	case t.Cores != nil && t.Cores.Held > 1:
		return fmt.Sprintf("load balance %.2f × communication %.2f × threads %.2f = parallel efficiency %.2f",
			t.LoadBalance, t.Communication, t.Threads, t.Parallel)
	default:
		return fmt.Sprintf("load balance %.2f × communication %.2f = parallel efficiency %.2f",
			t.LoadBalance, t.Communication, t.Parallel)
	}
}

// remarks returns what the verdict leaves out, and then the profile's own notes. The text report has room for the first of those, which says how a table was read.
func (s *subject) remarks() []string {
	remarks := s.coresLine()
	if t := s.Timing; t != nil && t.BoundByCommunication {
		remarks = append(remarks, communicationBound(t))
	}
	if len(s.Ignored) > 0 {
		remarks = append(remarks, "Left out: "+display.Ranks(s.Ignored)+".")
	}
	for _, m := range s.AlsoUneven {
		remarks = append(remarks, fmt.Sprintf("Also uneven: %s, up to %s the %s, on %s.",
			quantityOf(m.Measure).label, display.Times(m.Ratio), baselineName(m), display.Ranks(m.Outliers)))
	}
	if len(remarks) >= maxTextNotes {
		remarks = append(remarks[:maxTextNotes-2], fmt.Sprintf("And %s.", display.Count(len(remarks)-(maxTextNotes-2), "more finding")))
	}
	for _, note := range s.Profile.Notes {
		remarks = append(remarks, display.Clip(note, 300))
	}
	return remarks
}

// limited returns at most n of lines, and then a line that counts the rest.
func limited(lines []string, n int, noun string) []string {
	if len(lines) <= n+1 {
		return lines
	}
	return append(lines[:n:n], fmt.Sprintf("And %s.", display.Count(len(lines)-n, "more "+noun)))
}

func (s *subject) whereabouts() []string {
	places := s.Whereabouts
	lines := make([]string, len(places))
	for i, p := range places {
		who, where, long := s.rankName(p.Ranks[0]), "in "+display.Clip(p.Call, 2*maxName), "for"
		if len(p.Ranks) > 1 {
			who, long = display.Ranks(p.Ranks), "for up to"
		}
		if p.Call == "" {
			where = "outside MPI"
		}
		lines[i] = fmt.Sprintf("%s: %s %s %s", who, where, long, display.Seconds(p.Longest))
		if p.Call == "" && len(places) > 1 && s.Stall == nil {
			lines[i] += "; the others may be waiting for this"
		}
	}
	return limited(lines, 4, "call")
}
