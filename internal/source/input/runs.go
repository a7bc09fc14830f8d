package input

import (
	"fmt"
	"slices"

	"github.com/outlierprobe/outlierprobe/internal/text/table"
)

const (
	fewRuns  = 3   // that a file is suspected of holding, unless it shows that it has several. More rounds are steps.
	manyRuns = 100 // that are compared where it does
)

// markBanner notes in every series that a run may start here.
func (f *figures) markBanner() {
	for _, s := range f.series {
		if !slices.Contains(s.banners[max(0, len(s.banners)-1):], s.rows) {
			s.banners = append(s.banners, s.rows)
		}
	}
}

// readProcess takes a rank's new process ID for the start of a run.
func (f *figures) readProcess(rank int, text []byte) {
	pid, _ := table.Digits(text)
	f.pids = grown(f.pids, rank+1, f.expectedRows)
	if f.pids[rank] != 0 && f.pids[rank] != int32(pid) {
		f.hasSeveralRuns = true
		f.markBanner()
	}
	f.pids[rank] = int32(pid)
}

// runStarts returns the first samples at which a series may start over. There the ranks have come equally often, and one
// comes again with the first step or, in a series without steps, after a banner. With inRounds, it needs no banner.
func (s *series) runStarts(inRounds bool, most int) []int {
	starts := []int{0}
	rows := make([]int32, len(s.counts))                                  // by rank, in this run
	first, last := make([]int, len(s.counts)), make([]int, len(s.counts)) // by rank, from 1: its latest sample of the first step, and of any
	isWhole := func() bool {
		counts := slices.DeleteFunc(slices.Clone(rows), func(n int32) bool { return n == 0 })
		return len(counts) > 1 && (slices.Min(counts) == slices.Max(counts) || s.hasSteps && slices.Min(counts)+1 == slices.Max(counts))
	}
	for i, x := range s.samples {
		before, mayStart := last[x.rank], !s.hasSteps || x.step == s.samples[0].step
		if mayStart && first[x.rank] > starts[len(starts)-1] {
			next, _ := slices.BinarySearch(s.banners, before)
			hasBanner := next < len(s.banners) && s.banners[next] <= i
			switch {
			case !hasBanner && (s.hasSteps && s.samples[before-1].step == x.step || !s.hasSteps && !inRounds):
			case !isWhole():
				return nil
			case len(starts) > most:
				return starts
			default:
				starts = append(starts, i)
				clear(rows)
			}
		}
		if mayStart {
			first[x.rank] = i + 1
		}
		last[x.rank] = i + 1
		rows[x.rank]++
	}
	if !s.hasSteps && !isWhole() {
		return nil
	}
	return starts
}

// checkRuns refuses a file that starts over, if each part states the job's size or if the parts have different verdicts.
func (f *figures) checkRuns(r reading) error {
	main := longest(r.plus)
	if main.counts == nil || main.byUser || f.rowsAreItems || !main.hasSteps && !f.roundsMayBeRuns && main.banners == nil {
		return nil
	}
	inRounds := f.roundsMayBeRuns && main.Unit.Measures != table.Size && slices.Max(main.counts) <= fewRuns
	most := fewRuns
	if f.hasSeveralRuns {
		most = manyRuns
	}
	starts := main.runStarts(inRounds, most)
	remedy := fmt.Errorf("%w; if these are steps of one, add %s", errOneRun, flag(main.Name, main.role))
	if len(starts) > 1 && f.restatedAt > 0 {
		return fmt.Errorf("line %d states the job's size again, and the ranks start over\n%w", f.restatedAt, remedy)
	}
	if len(starts) < 2 || len(starts) > fewRuns && !f.hasSeveralRuns {
		return nil
	}
	plus, minus := f.byRun(r.plus, inRounds, most), f.byRun(r.minus, inRounds, most)
	var verdicts []string
	for run := range min(len(starts), most) {
		if len(plus[run]) > 0 {
			verdicts = slices.Compact(append(verdicts, verdictOf(f.judge(times{}, reading{plus: plus[run], minus: minus[run]}))))
		}
	}
	if len(verdicts) > 1 {
		return fmt.Errorf("the ranks start over, as in another run or phase: first %s, and then %s\n%w", verdicts[0], verdicts[1], remedy)
	}
	return nil
}

// byRun returns the parts that the series have in each of the first runs.
func (f *figures) byRun(list []*series, inRounds bool, most int) [][]*series {
	parts := make([][]*series, most)
	for _, s := range list {
		bounds := append(s.runStarts(inRounds, most), len(s.samples))
		for run := 0; run < min(most, len(bounds)-1) && s.samples != nil; run++ {
			part := &series{Column: s.Column, role: s.role}
			for _, x := range s.samples[bounds[run]:bounds[run+1]] {
				if !s.hasSteps {
					x.step = noStep
				}
				part.add(int(x.rank), x.step, x.value)
			}
			part.complete(f.Ranks)
			parts[run] = append(parts[run], part)
		}
	}
	return parts
}
