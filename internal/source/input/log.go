package input

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/outlierprobe/outlierprobe/internal/text/files"
	"github.com/outlierprobe/outlierprobe/internal/text/table"
	"github.com/outlierprobe/outlierprobe/profile"
)

const (
	maxLogLine = 4096   // of a longer line, so much of its two ends is read
	maxForms   = 10_000 // that are kept; each costs much to find again, but a log may have any number
)

var (
	// Without one of these a line has no rank, which spares most other output the search for one.
	rankHints      = strings.Fields("rank proc pe task worker node <std myid world mpi srun np size")
	runEndHints    = strings.Fields("finali real program job run simulation")
	runEnd         = regexp.MustCompile(`(?i)^\W*((mpi.)?finali[sz]ed?\W*$|real\s+0m|(program|job|run|simulation)( 0)? (finished|completed?|ended|done)\b)`)
	startsWithRank = regexp.MustCompile(`(?i)^\W*(p|id)?\W*0`)
	digitRun       = regexp.MustCompile(`\d+`)
	colorCode      = regexp.MustCompile(`\x1b\[[\d;]*m`)
	summarizes     = regexp.MustCompile(`(?i)\bmin\b.*\bmax\b|\bmax\b.*\bmin\b`)
)

// rankLog reads the lines that name their rank, among any other output.
type rankLog struct {
	*figures
	forms        map[string]*form
	line         []byte
	shape        []byte
	places       []int // by place in shape: that in line
	match        []int // of the pattern, if there is one
	heading      int   // the rank of the indented lines that follow, or -1
	jobSize      int
	used, all    int   // lines
	shapes       int   // that have come so far
	endsInFigure bool  // the file's last line has no line end, and a figure stands last in it
	hasRange     bool  // some line speaks of a minimum and a maximum
	isOpen       bool  // the line is the file's last, and has no line end
	negative     error // about the first such figure
	// Other lines show ranks that printed no figure: by stating their number, or by naming them as the figures' lines do.
	stated, hinted int
	named          [rankKinds]int
	isUsed         [rankKinds]bool
	// The shapes of the lines that may start a run: the first, and the first that states the job's size.
	firstShape, sizeShape string
	hasStepHeadings       bool
}

func newRankLog(f *figures) *rankLog {
	l := &rankLog{figures: f, forms: map[string]*form{}}
	if l.pattern != nil {
		l.forms[""] = l.pattern.form()
	}
	return l
}

func (l *rankLog) read(in *files.Input) error {
	head, _ := in.Head() // it has been read before
	joiner := newTagJoiner(head)
	m := watchMargins(in, nil)
	lines := in.Lines()
	l.sections.id(fmt.Appendf(nil, "file %d (%s)", max(1, len(l.sections.names)), in.Name))
	l.heading, l.endsInFigure, l.expectedRows = -1, false, min(int(in.SizeHint())/16, profile.MaxRanks/4)
	var err error
	for err == nil && lines.Scan() {
		l.isOpen = !lines.HasEnd
		err = l.readText(joiner.join(lines.Bytes()), lines)
	}
	for _, line := range joiner.rest() {
		err = cmp.Or(err, l.readText(line, lines))
	}
	if cut := m.checkEnd(); cut != nil && l.endsInFigure {
		err = cmp.Or(err, lines.Blame(cut))
	}
	return cmp.Or(err, lines.Err())
}

// readText reads a line, or several of one form that ranks printed without a line end between them.
func (l *rankLog) readText(text []byte, lines *files.Lines) error {
	if bytes.IndexByte(text, '\x1b') >= 0 {
		text = colorCode.ReplaceAll(text, nil)
	}
	for len(bytes.TrimSpace(text)) > 0 {
		if text[0] != ' ' && text[0] != '\t' {
			l.heading = -1
		}
		f, rest := l.formOfText(text), text[:0]
		if f != nil && f.repeatsAt > 0 {
			rest = text[l.places[f.repeatsAt]:]
			f = l.formOfText(text[:len(text)-len(rest)])
		}
		l.all, text = l.all+1, rest
		used := l.used
		if err := l.readLine(f); err != nil {
			return lines.Blame(err)
		}
		if l.used == used && l.pattern == nil {
			l.readBanner(f, lines.Number)
		}
	}
	return nil
}

// readBanner marks the place in every series if the current line ends a run, or is like one that stood above all figures.
func (l *rankLog) readBanner(f *form, line int) {
	switch isSize := l.sizeShape == string(l.shape); {
	case l.used > 0 && f != nil && f.endsRun:
		l.hasSeveralRuns = true
		l.markBanner()
	case l.used == 0 && l.sizeShape == "" && f != nil && f.stated.to > 0:
		l.sizeShape = string(l.shape)
	case l.used == 0 && l.firstShape == "" && bytes.ContainsFunc(l.shape, isLetter) && !stepHeading.Match(l.shape):
		l.firstShape = string(l.shape)
	case l.used > 0 && (isSize || l.firstShape == string(l.shape)):
		if isSize {
			l.restatedAt = cmp.Or(l.restatedAt, line)
		}
		l.markBanner()
	}
}

// formOfText makes text the current line and returns its form, or nil if it can say nothing of a rank.
func (l *rankLog) formOfText(text []byte) *form {
	l.line = text
	if len(text) > maxLogLine && l.pattern == nil {
		l.line = slices.Concat(text[:maxLogLine/2], []byte{passedOver}, text[len(text)-maxLogLine/2:])
	}
	if l.pattern != nil {
		l.match = l.pattern.FindSubmatchIndex(l.line)
		if l.match == nil {
			return nil
		}
		return l.forms[""]
	}
	shape, places, inDigits := l.shape[:0], l.places[:0], false
	for i, b := range l.line {
		isDigit := b-'0' < 10
		if isDigit {
			b = '0'
		}
		if !isDigit || !inDigits {
			shape, places = append(shape, b), append(places, i)
		}
		inDigits = isDigit
	}
	places = append(places, len(l.line))
	l.shape, l.places = shape, places
	f, known := l.forms[string(l.shape)]
	if known && (f != nil || l.heading < 0) {
		return f
	}
	return l.newForm(string(shape))
}

func (l *rankLog) newForm(shape string) (f *form) {
	if len(l.forms) == maxForms {
		clear(l.forms)
	}
	lower := strings.ToLower(shape)
	has := func(word string) bool { return strings.Contains(lower, word) }
	l.hasRange = l.hasRange || has("min") && summarizes.MatchString(shape)
	l.hasStepHeadings = l.hasStepHeadings || stepHeading.MatchString(shape)
	if has("0") && (l.heading >= 0 || slices.ContainsFunc(rankHints, has) || startsWithRank.MatchString(shape)) {
		f = formOf(shape, l.heading >= 0)
	}
	if f == nil && slices.ContainsFunc(runEndHints, has) && runEnd.MatchString(shape) {
		f = &form{endsRun: true}
	}
	l.readRemark(shape)
	if f != nil && l.isOpen && f.repeatsAt == 0 && l.hasLonger(shape) {
		f.figures = nil // the line is cut short
	}
	if f != nil && l.places[f.repeatsAt] > maxLogLine/2 {
		f.repeatsAt = 0
	}
	l.forms[shape] = f
	return f
}

func (l *rankLog) hasLonger(shape string) bool {
	for other, f := range l.forms {
		if f != nil && f.repeatsAt == 0 && strings.HasPrefix(other, shape) {
			return true
		}
	}
	return false
}

func (l *rankLog) text(s span) []byte {
	switch {
	case s.to == 0:
		return nil
	case l.pattern != nil:
		return l.line[l.match[2*s.to]:l.match[2*s.to+1]]
	}
	return l.line[l.places[s.from]:l.places[s.to]]
}

// readSize notes what the current line says of the number of ranks.
func (l *rankLog) readSize(f *form) {
	if f.stated.to > 0 {
		l.stated = max(l.stated, new(fields).rank(l.text(f.stated), profile.MaxRanks+1))
	}
	if f.hinted.to > 0 {
		l.hinted = max(l.hinted, new(fields).rank(l.text(f.hinted), profile.MaxRanks+1))
	}
}

func (l *rankLog) readLine(f *form) error {
	if f == nil {
		return nil
	}
	var numbers fields
	rank, size := l.heading, l.jobSize
	l.readSize(f)
	if f.ranks.to > 0 {
		size = numbers.rank(l.text(f.ranks), profile.MaxRanks+1)
	}
	if f.rank.to > 0 {
		rank, l.heading = numbers.rank(l.text(f.rank), profile.MaxRanks), -1
		l.named[f.kind] = max(l.named[f.kind], rank+1, size)
	}
	if f.isHeading {
		l.heading = rank
	}
	if rank >= 0 && f.pid.to > 0 {
		l.readProcess(rank, l.text(f.pid))
	}
	if rank < 0 || !slices.ContainsFunc(f.figures, func(x formFigure) bool { return x.series == nil || x.series.role != labelRole }) {
		return nil
	}
	step, isUsed := int32(noStep), false
	if f.step.to > 0 {
		step = l.stepNames.id(l.text(f.step))
	}
	for i := range f.figures {
		x := &f.figures[i]
		value, err := l.readFigure(x)
		if x.series != nil && x.series.role == labelRole {
			continue
		}
		if err := cmp.Or(err, numbers.err, l.claim(rank, l.text(f.host))); err != nil {
			return err
		}
		if value < 0 && l.negative == nil {
			l.negative = x.series.errNegative(rank, value)
		}
		if l.isOpen && bytes.HasSuffix(l.line, l.text(x.span)) {
			l.endsInFigure = true
			if x.series.rows > 1 && table.LacksDigits(l.text(x.span), x.least/x.column.Unit.ToBase(1)) {
				return table.ErrCutShort(l.text(x.span))
			}
		}
		x.series.add(rank, step, value)
		if value < x.least || x.least == 0 {
			x.least = value
		}
		isUsed = true
	}
	if isUsed && l.jobSize != 0 && size != l.jobSize {
		return fmt.Errorf("the job has %d ranks here and %d above; %w", size, l.jobSize, errOneRun)
	}
	if isUsed && step != noStep {
		l.stepSource = "the step on each line"
	}
	if isUsed {
		l.used, l.isUsed[f.kind], l.jobSize = l.used+1, true, size
	}
	return nil
}

// readFigure returns a figure in seconds or bytes, since each line has its own unit.
func (l *rankLog) readFigure(x *formFigure) (value float64, err error) {
	cell := l.text(x.span)
	if last := cell[len(cell)-1]; last == ']' || last == ')' {
		cell = []byte(unitBrackets.Replace(string(cell)))
	}
	value, err = x.column.Number(cell)
	if x.series == nil {
		s := series{Column: x.column, isUnnamed: x.isUnnamed, source: len(l.series)}
		s.Name = strings.ToLower(cmp.Or(strings.Join(x.column.Words, " "), "number"))
		s.Unit.Scale, s.keepsSamples = 1, true
		s.role, s.byUser = l.userRole(x.column.Key)
		s.role = cmp.Or(s.role, x.role)
		if !s.role.isTime() && s.role != sizeRole {
			s.role, x.series = labelRole, &s
			if x.follows != "" && !s.byUser {
				l.doubt = fmt.Sprintf("more numbers follow %s, and have no name; --pattern names them", x.follows)
			}
			if strings.ContainsFunc(x.column.Name, isLetter) {
				l.leaveOut(s.Name)
			}
			return 0, nil
		}
		if s.Unit.Measures == table.Size && s.Name != "size" && !strings.HasSuffix(s.Name, "bytes") {
			s.Name += " bytes"
		}
		x.series = l.seriesOf(s)
	}
	return x.column.Unit.ToBase(value), err
}

var errNoLine = errors.New(`no line names a rank and a time or an amount; --pattern describes such a line, and "outlierprobe run" measures each rank`)

func (l *rankLog) finish() (*profile.Profile, error) {
	l.Ranks = max(l.Ranks, l.jobSize)
	given := l.ranksGiven()
	switch {
	case l.used == 0 && l.pattern != nil:
		return nil, errors.New("no line matches the pattern")
	case given < 2 && l.hasRange:
		return nil, errNoRanks
	case l.used == 0 && len(l.leftOut) > 0:
		return nil, l.errNothingToJudge()
	case l.used == 0:
		return nil, errNoLine
	case given < 2 && l.jobSize != 1:
		return nil, fmt.Errorf(`only one rank prints %s, so there is nothing to compare; "outlierprobe run" measures each`, namesIn(l.series, ", "))
	case 2*given < l.Ranks && l.jobSize == 0 && l.pattern == nil:
		return nil, fmt.Errorf("the lines name %d ranks from 0 to %d, so those may be no ranks; --pattern describes a line", given, l.Ranks-1)
	case l.negative != nil:
		return nil, l.negative
	}
	l.Source, l.Ranks = "log", l.allRanks()
	l.roundsMayBeRuns = !l.hasStepHeadings && !slices.ContainsFunc(l.leftOut, func(label string) bool {
		return name(strings.Fields(label)).has(slices.Concat(namesOf[itemRole], []string{"batch", "level", "job"})...)
	})
	return l.profile(fmt.Sprintf("a log, by %d of its %d lines", l.used, l.all))
}

// sizeOfJob returns how many ranks the lines speak of, in a job of which so many are known.
func (l *rankLog) sizeOfJob(known int) int {
	if l.hinted <= 2*known {
		return max(known, l.stated, l.hinted)
	}
	return max(known, l.stated)
}

// allRanks counts also the last ranks, if they printed no figure.
func (l *rankLog) allRanks() int {
	// Where each rank has a file, their names differ only in a number.
	stem := digitRun.ReplaceAllString(l.sections.names[slices.Max(append(l.owners, 1))], "")
	rankFiles := slices.DeleteFunc(slices.Clone(l.sections.names[1:]), func(name string) bool { return digitRun.ReplaceAllString(name, "") != stem })
	ranks := max(l.sizeOfJob(l.Ranks), l.sizeAsRanks(), len(rankFiles))
	for kind, named := range l.named {
		if (l.isUsed[kind] || kind == byRankWord) && named <= 2*l.Ranks { // a far higher number is a process's or the like
			ranks = max(ranks, named)
		}
	}
	return ranks
}
