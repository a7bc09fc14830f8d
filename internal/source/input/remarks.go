package input

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/outlierprobe/outlierprobe/internal/text/table"
)

// This file finds what other lines say of a figure whose own name says nothing.

const (
	collectives = `i?(barriers?|all[_ -]?(reduce|gatherv?|to[_ -]?allv?)|bcast)|mpi_(i?(reduce|gather|scatter|recv)|wait)\w*`
	waits       = `(mpi_)?(` + collectives + `|broadcast|wait(ing)?|idle|comm|communication|synchroni[sz]ation)`
)

// These match a line's shape.
var (
	namesCollective = regexp.MustCompile(`(?i)(\b|_)(` + collectives + `)\b`)
	timesWait       = regexp.MustCompile(`(?i)\b` + waits + `(\(\))?[ -](tim(es?|ings?)\b|latenc|duration|benchmark)|` +
		`\b(tim(es?|ings?)|latency|seconds)( \(\w+\))?( spent| taken| per rank)?( (in|at|for|of|on|inside))?( the| an?)? ` + waits + `\b|\b(time|spent) in mpi\b`)
	// A line that has its own figure, or sets one time against another, is no title of a wait.
	isNoTitle     = regexp.MustCompile(`(?i)0\.0|0 ?[mun]?s(ec\w*)?\b|(time|latency|\))[\s:=]*0|[:=]\s*0\s*$|time.*time|\b(before|until|between|(in|ex)clud\w+|minus|plus|and)\b`)
	titlesResult  = regexp.MustCompile(`(?i)^\W*(\w+ )?(residual|norm|integral|checksum)s?\b[^0]*$|\b(partial results?|(partial|local) sums?)\b|\brandom (number|value|integer)s?\b|\b(value|estimate)s? of pi\b`)
	showsProgress = regexp.MustCompile(`(?i)ing\b|0 random`) // as in "Sorting 9 random numbers"
	statesResult  = regexp.MustCompile(`(?i)\w.*\bsum\b|\b(pi|integral|result|dot product|norm|residual)\b`)
	plainNumber   = regexp.MustCompile(`[\d.]+([eE][-+]?\d+)?`)
)

// remarks are lines that may say what the figures below them are.
type remarks struct {
	timedWait  string // as "Time in MPI_Barrier"
	collective string // as "Rank 3 enters the barrier"
	result     string // as "Partial sums"
}

// readRemark takes the first line of each shape.
func (l *rankLog) readRemark(shape string) {
	const most = 500 // shapes; these expressions are slow
	l.shapes++
	if l.shapes > most || !strings.ContainsFunc(shape, isLetter) {
		return
	}
	line, words := strings.Trim(string(l.line), "# \t"), wordsOf(table.NewColumn(shape))
	switch namesWork := words.has(workWords...) || words.has(phaseWords...) || words.has(denialWords...); {
	case namesWork && words.has(timeWords...):
		l.above.timedWait = ""
	case !namesWork && timesWait.MatchString(shape) && !isNoTitle.MatchString(shape):
		l.above.timedWait = line
	}
	if namesCollective.MatchString(shape) {
		l.above.collective = line
	}
	namesLoad := words.has(timeWords...) || slices.ContainsFunc(words, func(word string) bool { return word != "number" && word != "n" && slices.Contains(countWords, word) })
	switch {
	case namesLoad:
		l.above.result = ""
	case titlesResult.MatchString(shape) && !showsProgress.MatchString(shape):
		l.above.result = line
	case statesResult.MatchString(shape):
		l.outcomes = append(l.outcomes, line)
	}
}

// checkMeaning refuses to judge by a figure that has no telling name, if the file shows it to be waiting or a result.
func (f *figures) checkMeaning(s *series) error {
	if s.byUser || f.Judging.Metric != "" || f.keepsAllSizes {
		return nil
	}
	isPlain := s.role.isTime() && slices.DeleteFunc(wordsOf(s.Column), func(word string) bool {
		return slices.Contains(elapsedWords, word) || word == "avg" || word == "average" || word == "mean"
	}).isPlainTime()
	wait := s.above.timedWait
	// The last rank to reach a collective hardly waits.
	short := highestOf(s.values) / 10
	if wait == "" && slices.ContainsFunc(s.values, func(value float64) bool { return value < short }) {
		wait = s.above.collective
	}
	if wait != "" && (isPlain || s.isUnnamed && s.Unit.Measures != table.Size) && !slices.ContainsFunc(f.series, func(o *series) bool { return o.role == waitingRole }) {
		return fmt.Errorf("by the line %.80q, %s may be waiting, of which the slow rank has least; if it is work, add %s", wait, s.Name, s.flag(workRole))
	}
	if !s.isUnnamed || s.Unit.Measures != "" {
		return nil
	}
	if sign := f.signOfResults(s); sign != "" {
		return fmt.Errorf("the numbers have no name, and seem to be results and no load: %s\n%s", sign, howToName(s))
	}
	return nil
}

// signOfResults returns what shows that a series holds the program's results, or "".
func (f *figures) signOfResults(s *series) string {
	total := totalOf(s.values)
	yields := func(want float64) bool {
		return math.Abs(total/want-1) < 1e-4 || math.Abs(total/float64(f.Ranks)/want-1) < 1e-4
	}
	switch {
	case s.above.result != "":
		return fmt.Sprintf("they follow the line %.80q", s.above.result)
	case highestOf(s.values) < 1e-6:
		return "all are below a millionth"
	case yields(math.Pi):
		return "their sum or their mean is pi"
	}
	for _, line := range f.outcomes {
		for _, text := range plainNumber.FindAllString(line, -1) {
			if value, err := strconv.ParseFloat(text, 64); err == nil && yields(value) {
				return fmt.Sprintf("their sum or their mean is in the line %.80q", line)
			}
		}
	}
	return ""
}

// flag returns the one that gives the series a role.
func (s *series) flag(r role) string { return flag(cmp.Or(s.Key, fmt.Sprint(s.source+1)), r) }
