package input

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/outlierprobe/outlierprobe/internal/text/files"
	"github.com/outlierprobe/outlierprobe/internal/text/table"
	"github.com/outlierprobe/outlierprobe/profile"
)

// userText reads users' own files. The first decides whether they are tables or logs.
type userText struct {
	options Options
	table   *rankTable
	log     *rankLog
	around  *rankLog // the text around the tables
}

func newUserText(o Options) assembler { return &userText{options: o} }

func (u *userText) newFigures() *figures {
	return &figures{Options: u.options, named: map[string]*series{}, usedRoles: map[string]bool{}}
}

// add takes a file for a table if a header names its rank, and for a log if its first lines name theirs.
// Those lines may also come late, so a file that fails as a table is read again as a log.
func (u *userText) add(in *files.Input) error {
	if u.log == nil && u.options.pattern != nil {
		u.log = newRankLog(u.newFigures())
	}
	if u.log != nil {
		return u.log.read(in)
	}
	if u.table != nil {
		_, err := u.readTable(in, false)
		return err
	}
	u.table = &rankTable{figures: u.newFigures()}
	replay := in.Record()
	u.around = newRankLog(u.newFigures())
	isTable, tableErr := u.readTable(in, u.around.startsLog(in))
	if isTable || !replay() {
		return tableErr
	}
	u.log = newRankLog(u.newFigures())
	err := u.log.read(in)
	const formsOfProse = 20 // a damaged table has fewer kinds of line
	switch {
	case tableErr == nil || u.log.hasRange || len(u.log.series)+len(u.log.leftOut) > 0:
		return err
	case len(u.log.forms) > formsOfProse && err == nil:
		return fmt.Errorf("%s: %w\nas a table: %w", in.Name, errNoLine, tableErr)
	case u.log.all < 2:
		return tableErr
	}
	return fmt.Errorf("%w\nas a log: %w", tableErr, errNoLine)
}

// startsLog says whether the first lines are those of a log.
func (l *rankLog) startsLog(in *files.Input) bool {
	head, _ := in.Head() // it has been read before
	l.skim(head)
	return l.all > 1 || l.all == 1 && bytes.Count(bytes.TrimSpace(head), []byte("\n")) == 0
}

// skim reads only the remarks and the job's size, and counts the lines with a rank's figure.
func (l *rankLog) skim(text []byte) {
	for line := range bytes.Lines(text) {
		l.heading = -1
		f := l.formOfText(bytes.TrimRight(line, "\r\n"))
		if f == nil {
			continue
		}
		l.readSize(f)
		if f.rank.to > 0 && len(f.figures) > 0 {
			l.all++
		}
	}
}

func (u *userText) readTable(in *files.Input, mayBeLog bool) (isTable bool, err error) {
	m := watchMargins(in, u.around)
	r, err := table.New(in, slices.AppendSeq(slices.Clone(knownNames), maps.Keys(u.options.roles))...)
	if err != nil {
		return false, err
	}
	c, err := u.table.findColumns(r)
	// A title such as "Time per rank" may pass for a header, but its rank column is then none.
	namesRank := c.rankIsNamed && !r.Columns[c.rank].HasFractions && !slices.Contains(namesOf[rankRole], table.NewColumn(firstCell(r, 0)).Key)
	isTable = r.Separator == 0 || r.HasHeader && (namesRank || c.host >= 0 && len(c.measured) > 0)
	if mayBeLog && !isTable {
		return false, nil
	}
	if err != nil {
		return isTable, fmt.Errorf("%s: %w", in.Name, err)
	}
	m.rows = r
	if err := u.table.read(in, r, c); err != nil {
		return isTable, err
	}
	u.around.skim(m.tail)
	if err := m.checkEnd(); err != nil && r.FooterLine == 0 {
		return true, r.Blame(err)
	}
	return true, nil
}

func (u *userText) finish() (*profile.Profile, error) {
	if u.log != nil {
		return u.log.finish()
	}
	return u.table.finish(u.around)
}
