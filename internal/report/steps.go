package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/outlierprobe/outlierprobe/internal/text/display"
	"github.com/outlierprobe/outlierprobe/profile"
)

// timelineWidth is the characters of the text's timeline.
const timelineWidth = 32

// noticeableShare is the part of the run from which a kind of time in MPI is named.
const noticeableShare = 0.002

// A second figure is worth its words from this many times the first.
const notablyMore = 1.1

func (s *subject) gain() string {
	t := s.Timing
	amount := s.timeAndShare(t.Gain)
	if t.AtMost {
		amount = "at most " + amount
	} else {
		amount = "about " + amount
	}
	switch {
	case t.Avoidable > notablyMore*t.Gain:
		return fmt.Sprintf("Spreading that time evenly would save %s, and ending it %s.", amount, s.timeAndShare(t.Avoidable))
	case s.isHeldUpIdly():
		return "The imbalance costs " + amount + "."
	case !t.Stepwise:
		return "Even totals would save " + amount + "."
	}
	return "Even work in every step would save " + amount + "."
}

func (s *subject) timeAndShare(amount float64) string {
	if !s.IsTimed() {
		return s.partOfRun(amount)
	}
	return fmt.Sprintf("%s (%s)", display.Seconds(amount), percent(s.shareOfRun(amount)))
}

// partOfRun writes a time, or only its share where the work is not in seconds.
func (s *subject) partOfRun(amount float64) string {
	if s.IsTimed() {
		return display.Seconds(amount)
	}
	return percent(s.shareOfRun(amount))
}

func (s *subject) shareOfRun(seconds float64) float64 {
	if seconds == 0 {
		return 0
	}
	return seconds / s.Timing.Elapsed
}

// culpritsOfEpisodes leaves out the lesser ones that mostly hold up the job at other times.
func (s *subject) culpritsOfEpisodes() (ranks []int) {
	outside := map[int]float64{}
	for _, stretch := range s.Timeline {
		if !slices.ContainsFunc(s.Episodes, func(e profile.Span) bool { return e.Start <= stretch.Start && stretch.Start < e.End }) {
			for _, d := range stretch.Delays {
				outside[d.Rank] += d.Seconds
			}
		}
	}
	for i, c := range s.Culprits {
		if i == 0 || outside[c.Rank] < c.Seconds/2 {
			ranks = append(ranks, c.Rank)
		}
	}
	return ranks
}

func (s *subject) episodes() string {
	ranks := s.culpritsOfEpisodes()
	who := s.rankName(ranks[0]) + " holds"
	if len(ranks) > 1 {
		who = display.Ranks(ranks) + " hold"
	}
	const edge = 0.05 // of the run; a job makes a few calls before its set-up and after its output
	first, length := s.Episodes[0], s.Profile.Steps.Length
	when := fmt.Sprintf("in an episode from %s to %s", s.partOfRun(first.Start), s.partOfRun(first.End))
	switch {
	case len(s.Episodes) > 1:
		when = fmt.Sprintf("in %d episodes, the first at %s", len(s.Episodes), s.partOfRun(first.Start))
	case first.Start <= edge*length:
		when = "in an episode at the start, for " + s.partOfRun(first.End-first.Start)
	case first.End >= (1-edge)*length:
		when = "in an episode at the end, for " + s.partOfRun(first.End-first.Start)
	}
	return who + " up the job " + when + "."
}

func communicationBound(t *profile.Timing) string {
	if t.Transfer > 0 {
		return fmt.Sprintf("Communication bounds this job: transfers alone take %s of the run.", percent(t.Transfer/t.Elapsed))
	}
	proviso := ""
	if t.Unseen > 0 {
		proviso = ", unless its ranks take turns"
	}
	return fmt.Sprintf("Communication bounds this job%s: even the busiest rank computes for only %s of the run.", proviso, percent(t.Communication))
}

// caveats says what the verdict does not cover.
func (s *subject) caveats() (sentences []string) {
	if t := s.Timing; t != nil && t.MayHideMore && (!s.Undecided || s.Pollers != nil) {
		sentences = append(sentences, "More may be lost: "+s.unattributed())
	}
	if s.Pollers != nil && !s.Undecided {
		sentences = append(sentences, s.polling("Besides, ", " more")...)
	}
	if s.Starved != nil {
		sentences = append(sentences, s.starved(), wordings[profile.CauseCore].advice)
	}
	for _, m := range s.Margins {
		when := "before MPI_Init"
		if m.After {
			when = "after MPI_Finalize"
		}
		sentences = append(sentences, fmt.Sprintf("Outside these figures, %s takes %s longer than the others %s.", s.rankName(m.Rank), display.Seconds(m.Seconds), when))
	}
	return sentences
}

func (s *subject) unattributed() string {
	return fmt.Sprintf("for %s, it could not be told what ranks in MPI were waiting for.", s.timeAndShare(s.Timing.Unattributed))
}

// whyUndecided names the time that may hold an imbalance.
func (s *subject) whyUndecided() []string {
	if s.Pollers != nil {
		return s.polling("", "")
	}
	if t := s.Timing; t.MayWait > 0 {
		return []string{
			fmt.Sprintf("the totals are even, but ranks may wait for each other outside MPI for %s of the run.", percent(s.shareOfRun(t.MayWait))),
			"Some sleep, block or run loops that may be polling, or they use NCCL or SHMEM. Put an MPI_Barrier before such waits, or time the work and analyze that.",
			"If they wait for each other only in MPI, run with --polls work.",
		}
	}
	if s.Profile.Steps == nil {
		return []string{
			fmt.Sprintf("the totals are even, but no transfer explains %s of the run that every rank spends in MPI.", percent(s.shareOfRun(s.Timing.Unattributed))),
			`The ranks take turns at being slow, or this input lacks the slow one or some bytes. "outlierprobe run" tells which.`,
		}
	}
	if t := s.Timing; t.Gain > t.Unattributed {
		return []string{"the job is near the limit of imbalance. " + s.gain(), "More may be lost: " + s.unattributed()}
	}
	return []string{s.unattributed(), "The totals are even, but the ranks may take turns at being slow."}
}

func (s *subject) polling(opening, more string) []string {
	first, others := s.Pollers[0], ""
	if len(s.Pollers) > 1 {
		others = ", and " + display.Count(len(s.Pollers)-1, "other rank") + " too"
	}
	return []string{
		fmt.Sprintf("%s%s spends %s of the run in a loop that polls until another rank has done its work%s.",
			opening, s.rankName(first), percent(s.shareOfRun(s.Profile.Steps.Polling[first])), others),
		fmt.Sprintf("If that loop only waits, about %s%s is lost. Say which it does with --polls wait or --polls work.", s.timeAndShare(s.Timing.Polling), more),
	}
}

func (s *subject) starved() string {
	worst, seconds := s.Starved[0], 0.0
	text := fmt.Sprintf("But %s waits for a core for %s of its time", s.rankName(worst.Rank), percent(worst.Share))
	if len(s.Starved) > 1 {
		text += ", and " + display.Count(len(s.Starved)-1, "other rank") + " often too"
	}
	if s.Imbalanced && !s.isHeldUpByStarved() { // it may have time to spare
		return text + "."
	}
	for _, rank := range s.Starved {
		seconds += rank.Seconds
	}
	return text + ", which costs about " + s.timeAndShare(seconds) + "."
}

func (s *subject) stall() []string {
	switch {
	case s.Stall == nil:
		return nil
	case s.Stall.Cycle:
		const shown = 8
		var steps []string
		for _, rank := range s.Stall.Ranks[:min(shown, len(s.Stall.Ranks))] {
			steps = append(steps, strconv.Itoa(rank))
		}
		if len(s.Stall.Ranks) > shown {
			steps = append(steps, "…")
		}
		return []string{fmt.Sprintf("The ranks wait for each other in a cycle: %s → %s.", strings.Join(steps, " → "), steps[0])}
	case len(s.Stall.Ranks) == 1:
		return []string{"The others wait for " + s.rankName(s.Stall.Ranks[0]) + "."}
	}
	return []string{"The others wait for " + display.Ranks(s.Stall.Ranks) + "."}
}

// timeInMPI splits the mean rank's time in MPI, or returns "" where that was not measured.
func (s *subject) timeInMPI() string {
	t := s.Timing
	if t == nil || s.Profile.Steps == nil || t.Waiting+t.Transfer+t.Files+t.Unattributed == 0 {
		return ""
	}
	transfer := "transfer"
	if s.Profile.Steps.SharedCores {
		transfer = "transfer or scheduling"
	}
	text := fmt.Sprintf("of %s a rank in MPI, %s is waiting and %s is %s",
		display.Seconds(t.Waiting+t.Transfer+t.Files+t.Unattributed), display.Seconds(t.Waiting), display.Seconds(t.Transfer), transfer)
	if t.Files > noticeableShare*t.Elapsed {
		text += "; " + display.Seconds(t.Files) + " is file I/O"
	}
	if t.Unattributed > noticeableShare*t.Elapsed {
		text += "; " + display.Seconds(t.Unattributed) + " could not be attributed"
	}
	return text
}

// overTime draws how much is lost as the run goes on, and below it through which rank.
func (s *subject) overTime() (lines []string) {
	if s.Imbalanced && len(s.Timeline) > 0 {
		lost, ranks := s.timelineColumns()
		var bars strings.Builder
		for _, share := range lost {
			bars.WriteRune([]rune(" ▁▂▃▄▅▆▇█")[int(math.Round(8*share))])
		}
		lines = []string{"over time  " + bars.String() + "│", strings.TrimRight("rank       "+labelRuns(ranks), " ")}
	}
	if split := s.timeInMPI(); split != "" {
		lines = append(lines, split)
	}
	return lines
}

// timelineColumns returns each column's loss as a share of the largest, and its culprit, or Others where little is lost.
func (s *subject) timelineColumns() (lost [timelineWidth]float64, ranks [timelineWidth]int) {
	width, most := s.Profile.Steps.Length/timelineWidth, 0.0
	for column := range lost {
		start, largest := float64(column)*width, 0.0
		for _, stretch := range s.Timeline {
			part := stretch.Lost * max(0, min(stretch.End, start+width)-max(stretch.Start, start)) / (stretch.End - stretch.Start)
			lost[column] += part
			if part > largest {
				ranks[column], largest = stretch.Rank, part
			}
		}
		most = max(most, lost[column])
	}
	for column := range lost {
		lost[column] /= most
		if !(lost[column] >= 1.0/16) {
			lost[column], ranks[column] = 0, profile.Others
		}
	}
	return lost, ranks
}

// labelRuns writes a digit for each column, or, for larger ranks, the number at the start of each run that has room for it.
func labelRuns(ranks [timelineWidth]int) string {
	digits := true
	for _, rank := range ranks {
		digits = digits && rank < 10
	}
	var line []rune
	labelled := profile.Others
	for column, rank := range ranks {
		switch {
		case len(line) > column:
		case rank == profile.Others:
			line, labelled = append(line, ' '), rank
		case digits:
			line = append(line, rune('0'+rank))
		case rank == labelled:
			line = append(line, '·')
		default:
			line, labelled = append(line, []rune(strconv.Itoa(rank)+"·")...), rank
		}
	}
	return string(line)
}
