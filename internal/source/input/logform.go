package input

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/outlierprobe/outlierprobe/internal/text/table"
)

// A line's shape is the line with a 0 for each run of digits. Lines of one shape have one
// form, so these expressions run once for each kind of line and not for each line.
var (
	// The prefixes of Open MPI's --tag-output, of srun -l, and of MPICH's -l and printf's like it.
	launcherPrefix = regexp.MustCompile(`^[^\[]*\[[^\s\]]*,(0)\](?:\[[^\]]*\])?<std\w+>:|^\s*(0)[:)]\s|^\s*[\[(]\s*(0)\s*(?:\]?/\[?\s*(0))?[\])]`)
	rankWord       = regexp.MustCompile(`(?i)(from |to |with |local[ _]|node[ _])?(?:\b|_)(?:(?:mpi|my|world|global)[ _]?)?(rank|processor|process|proc|pe|id|task|worker|node|p)(?:[ _]?id| no\.?| number)?(?:\s*[:=#]|\s+is|[_-])?\s*[\[(]?(0)\b[\])]?(?:\s*\(?(?:/|of|out of)\s*(0))?`)
	ranksStated    = regexp.MustCompile(`(?i)(?:^|[\s(])(0) +(?:mpi[ -]tasks|(?:mpi[ -])?(?:process(?:es|\(es\))|procs|ranks))(?:\W|$)|` +
		`\b(?:n(?:um)?_?(?:procs?|ranks)|(?:world|mpi).?size|(?:number of |total )(?:mpi )?(?:processes|procs|ranks)|mpi (?:processes|ranks|tasks))(?: is)?[\s:="]+(0)\b|` +
		`\b(?:on|with|using) +(0) +(?:tasks|processors|pes|workers)\b|` + // these last three may count other things
		`\b(?:np|slurm_n(?:tasks|procs)|comm.?size|n(?:um)?_?(?:tasks|pes)|number of (?:tasks|processors)|processes|procs|ranks)(?:\s*[:="]\s*)+(0)\b|\b(?:mpirun|mpiexec|srun)\b.*? -(?-i:np?|-ntasks)[ =]?(0)\b`)
	processID   = regexp.MustCompile(`(?i)\bpid\W{1,3}(0)|-(0)@0,0\]`)
	stepHeading = regexp.MustCompile(`(?i)^\W*(time ?)?(step|iter|iteration|epoch|round|cycle)\W*0`)
	index       = regexp.MustCompile(`(?i)((?:step|epoch|iter|iteration|round|cycle) ?)?\[0\]`)
	hostWord    = regexp.MustCompile(`(?i)^[\s,\]]*(?:(?:running )?on (?:host |node |processor )?|@\s*|\((?:host |node )?)([a-z][\w.-]*\w)(?:\)|[\s,:\]]|$)|\b(?:hostname|host|node)\s*[=:]\s*([a-z][\w.-]*\w)`)
	notAFigure  = regexp.MustCompile(`0[-/]0[-/]0[ T,]*(?:0:0:0(?:[.,]0)?)?|(?:^\W*|\bat )0:0:0(?:[.,]0)?|0\s*(?:-|to|\.\.)\s*0\b|[\[(]0(?:,\s*0)+[\])]`)
	figure      = regexp.MustCompile(`(?i)(?:^|[^\w.])(-?(?:0(?::0)+(?:\.0)?|` + severalUnits + `|(?:0(?:,0)*(?:\.0?)?|\.0)(?:[ed][-+]?0)?)(?:\s*[\[(]?(?:[nuµμm]?s(?:ecs?)?|(?:nano|micro|milli)?seconds?|minutes|hours|[kmgt]i?b|(?-i:B)|bytes)\b[\])]?|\s*%|\b|\B))(?:/0)?`)
	clauseEnd   = regexp.MustCompile(`[,;|]|\.\s|\sand\s|\s(?:in|after)\s*$`)
	fillerWords = strings.Fields("a an the is was are has have had i am my its it for on of in at to by and with from after info debug done finished completed")
)

// severalUnits matches "1h2m3.5s", "2 min 3 s" and "3 seconds 500 milliseconds".
const severalUnits = `(?:0 ?h(?:ours?)?,? ?)?0 ?m(?:in(?:ute)?s?)?,? ?(?:and )?0(?:\.0)? ?s(?:ec(?:ond)?s?)?\b|0 ?s(?:ec(?:ond)?s?)? (?:and )?0(?:\.0)? ?(?:ms|(?:milli|micro)seconds)\b`

// What may name a line's rank, the surest last.
const (
	byOtherWord = iota + 1
	byPrefix
	byProcessWord
	byRankWord
	rankKinds
)

var kindOfWord = map[string]int{"rank": byRankWord, "processor": byProcessWord, "process": byProcessWord, "proc": byProcessWord, "pe": byProcessWord}

// form is what the lines of one shape say. Its spans are places in the shape.
type form struct {
	rank, ranks, host, step span
	pid                     span // of the rank, or of its launcher
	stated, hinted          span // the number of ranks, as in "running on 4 processes"; perhaps that, as in "using 4 tasks"
	kind                    int  // what names the rank
	repeatsAt               int  // where another line of this form starts within it, or 0
	isHeading               bool // the line has nothing but its rank, which is then that of the indented lines below
	endsRun                 bool // as "Job finished" does
	figures                 []formFigure
}

type span struct{ from, to int }

type formFigure struct {
	span
	column    table.Column
	role      role
	isUnnamed bool
	follows   string  // the time before it, if it has no name of its own
	least     float64 // of its values so far
	series    *series // nil until a rank has the figure
}

// firstGroup returns the first of the given groups of a match that took part in it.
func firstGroup(match []int, groups ...int) span {
	for _, g := range groups {
		if match != nil && match[2*g] >= 0 {
			return span{match[2*g], match[2*g+1]}
		}
	}
	return span{}
}

// passedOver marks a date or a range in a shape. The words before it are its own.
const passedOver = 1

func blank(shape []byte, from, to int) { copy(shape[from:to], strings.Repeat(" ", to-from)) }

// formOf finds the rank, the host and the figures of a line.
func formOf(text string, isUnderHeading bool) *form {
	shape := []byte(asSpaces.Replace(text))
	size := ranksStated.FindSubmatchIndex(shape)
	f := &form{stated: firstGroup(size, 1, 2), hinted: firstGroup(size, 3, 4, 5)}
	if m := launcherPrefix.FindSubmatchIndex(shape); m != nil {
		f.rank, f.ranks, f.kind = firstGroup(m, 1, 2, 3), firstGroup(m, 4), byPrefix
		blank(shape, m[0], m[1])
	}
	f.findRank(shape)
	switch f.kind {
	case byRankWord:
		f.stated = cmp.Or(f.stated, f.ranks)
	case byProcessWord:
		f.hinted = cmp.Or(f.hinted, f.ranks)
	}
	if f.rank.to == 0 && !isUnderHeading {
		if size == nil {
			return nil
		}
		return f
	}
	f.pid = firstGroup(processID.FindStringSubmatchIndex(text), 1, 2)
	for _, m := range index.FindAllSubmatchIndex(shape, -1) {
		if m[2] < 0 {
			blank(shape, m[0], m[1])
		}
	}
	for _, m := range notAFigure.FindAllIndex(shape, -1) {
		blank(shape, m[0], m[1])
		shape[m[0]] = passedOver
	}
	f.findFigures(string(shape))
	hasRankWord := f.rank.to > 0 && f.kind != byPrefix
	f.isHeading = hasRankWord && len(f.figures) == 0 && len(table.NewColumn(string(shape)).Words) == 0
	if hasRankWord && len(f.figures) > 0 {
		start := text[:max(f.rank.to, f.figures[0].from+1)]
		if at := strings.Index(text[len(start):], start); at >= 0 {
			f.repeatsAt = len(start) + at
		}
	}
	return f
}

// findRank takes the surest word for a rank. Rank 0 often prints for all, so a line's own word outranks the launcher's prefix.
func (f *form) findRank(shape []byte) {
	var best []int
	bestScore := f.kind
	for _, m := range rankWord.FindAllSubmatchIndex(shape, -1) {
		word, before := strings.ToLower(string(shape[m[4]:m[5]])), strings.ToLower(string(shape[m[0]:max(m[0], m[3])]))
		kind := cmp.Or(kindOfWord[word], byOtherWord)
		score := kind
		if before == "from " { // as in "Hello from rank 3", unless the line has a better one
			score = byOtherWord
		}
		isHost := word == "node" && !strings.ContainsAny(string(shape[m[5]:m[6]]), " =")
		isTooShort := (word == "p" || word == "id") && strings.ContainsFunc(string(shape[:m[0]]), isLetter)
		if score > bestScore && (before == "" || before == "from ") && !isHost && !isTooShort {
			best, bestScore, f.kind = m, score, kind
		}
	}
	if best == nil {
		return
	}
	f.rank, f.ranks = firstGroup(best, 3), cmp.Or(firstGroup(best, 4), f.ranks)
	blank(shape, best[0], best[1])
	if m := hostWord.FindSubmatchIndex(shape[best[1]:]); m != nil {
		host := firstGroup(m, 1, 2)
		if column := table.NewColumn(string(shape[best[1]+host.from : best[1]+host.to])); roleOf(column, false) == sizeRole && column.Unit == (table.Unit{}) {
			f.host = span{best[1] + host.from, best[1] + host.to}
			blank(shape, best[1]+m[0], f.host.to)
		}
	}
}

func isLetter(r rune) bool { return r|' ' >= 'a' && r|' ' <= 'z' }

// findFigures names each number by the words before it, and by those after it that end a clause.
func (f *form) findFigures(shape string) {
	matches := figure.FindAllStringSubmatchIndex(shape, table.MaxColumns)
	var subject string // of the line, which a bare "took" refers to
	lead := shape
	if len(matches) > 0 {
		lead = shape[:matches[0][2]]
	}
	for i, m := range matches {
		trail, next := shape[m[1]:], ""
		if i+1 < len(matches) {
			gap := shape[m[1]:matches[i+1][2]]
			ends := clauseEnd.FindAllStringIndex(gap, -1)
			switch {
			case ends != nil:
				trail, next = gap[:ends[0][0]], gap[ends[0][1]:]
			case nameOf(lead) == "" && !strings.ContainsAny(gap, ":=") || strings.HasPrefix(strings.TrimSpace(gap), "to "):
				trail = gap
			default:
				trail, next = "", gap
			}
		}
		f.addFigure(span{m[2], m[3]}, shape[m[2]:m[3]], nameOf(lead), nameOf(trail), &subject)
		lead = next
	}
	if len(f.figures) == 1 && f.figures[0].column.Name == "" {
		f.figures[0].column, f.figures[0].role, f.figures[0].isUnnamed = table.NewColumn("size"), sizeRole, true
	}
}

var (
	took         = regexp.MustCompile(`(?i)\b(time )?(took|takes|taken|spent)\b`)
	digitsInWord = regexp.MustCompile(`\w*0\w*`)
	asSpaces     = strings.NewReplacer("\u00a0", "  ", "'", " ") // of the same length; Python quotes a dictionary's keys
	unitBrackets = strings.NewReplacer("(", "", ")", "", "[", "", "]", "")
)

func nameOf(text string) string {
	text = text[strings.LastIndexByte(text, passedOver)+1:]
	words := strings.FieldsFunc(digitsInWord.ReplaceAllString(text, ""), func(r rune) bool { return r < 128 && !isLetter(r) && r != '/' })
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return slices.Contains(fillerWords, strings.ToLower(word)) }), " ")
}

// addFigure names a number and gives it its role. subject is what the line is about, as "MPI_Send" is in "MPI_Send of 8 B took 1 s".
func (f *form) addFigure(at span, text, lead, trail string, subject *string) {
	var unit table.Column
	_, _ = unit.Number([]byte(unitBrackets.Replace(strings.ReplaceAll(text, ":0", ":00")))) // only to learn its unit
	leadWords, hasFraction := name(table.NewColumn(lead).Words), strings.Contains(text, ".")
	if n := len(leadWords); n > 0 && leadWords[n-1:].has(namesOf[stepRole]...) && !leadWords.has("per") && !hasFraction && unit.Unit.Measures == "" {
		if f.step.to > 0 && len(f.figures) == 0 && (f.rank.to < f.step.from || f.rank.from > at.to) { // as in "epoch 2, step 7"
			at.from = f.step.from
		}
		f.step = at
		return
	}
	title := took.ReplaceAllString(strings.TrimSpace(lead+" "+trail), "time")
	if strings.HasPrefix(trail, "/") { // as in MB/s
		title += " rate"
	}
	r := f.figureRole(title, unit.Unit, hasFraction)
	switch {
	case r == timeRole && wordsOf(table.NewColumn(title)).isPlainTime():
		title = cmp.Or(strings.TrimSpace(*subject+" "+title), "time")
	case !r.isTime() && len(f.figures) == 0:
		telling := slices.Concat(workWords, waitingWords, messageWords)
		*subject = strings.Join(slices.DeleteFunc(leadWords, func(word string) bool { return !slices.Contains(telling, word) }), " ")
	}
	follows := ""
	if n := len(f.figures); n > 0 && title == "" && unit.Unit.Measures == "" && f.figures[n-1].role.isTime() {
		follows = f.figures[n-1].column.Name
	}
	if slices.ContainsFunc(f.figures, func(other formFigure) bool { return other.column.Name == title }) {
		title = fmt.Sprint(len(f.figures)+1, " ", title)
	}
	f.figures = append(f.figures, formFigure{span: at, follows: follows, column: table.NewColumn(title), role: f.figureRole(title, unit.Unit, hasFraction)})
}

// figureRole asks for more than roleOf does. A program prints all sorts of numbers, so one that is not plainly a time or an amount is a label.
func (f *form) figureRole(title string, unit table.Unit, hasFraction bool) role {
	column := table.NewColumn(title)
	column.Unit = cmp.Or(unit, column.Unit)
	besideTimes := column.Key == "work" || slices.ContainsFunc(f.figures, func(x formFigure) bool { return x.role.isTime() })
	r, words := roleOf(column, hasFraction && besideTimes), wordsOf(column)
	isAmount := column.Unit.Measures == table.Size || words.has(countWords...) && len(words) <= 4 && (!hasFraction || words[len(words)-1:].has(countWords...)) || column.Key == "work"
	isTime := column.Unit.Measures == table.Time || words.has(timeWords...) || words.has("elapsed") || hasFraction
	if r == sizeRole && !isAmount || r.isTime() && !isTime {
		return labelRole
	}
	return r
}
