package input

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/outlierprobe/outlierprobe/internal/text/table"
	"github.com/outlierprobe/outlierprobe/profile"
)

// Options say how a table or a log is read. The zero value goes by the names in it.
type Options struct {
	roles   map[string]role // by a column's key, or its number from 1
	pattern *pattern
	// The caller chooses among the sizes itself, so they need not agree.
	keepsAllSizes bool
	// Judging is how the profile will be judged, which shows whether two readings of it agree.
	Judging profile.Options
}

// SetRole takes NAME=ROLE.
func (o *Options) SetRole(text string) error {
	name, given, _ := strings.CutLast(text, "=")
	if name == "" || !slices.Contains(roles, role(given)) {
		return fmt.Errorf("want a column's name or number and its role, as in solve_time=work; the roles are %s", strings.Trim(fmt.Sprint(roles), "[]"))
	}
	if o.roles == nil {
		o.roles = map[string]role{}
	}
	o.roles[table.NewColumn(name).Key] = role(given)
	return nil
}

// pattern is the user's form of a line.
type pattern struct {
	*regexp.Regexp
	names []string // of its groups
}

var patternPart = regexp.MustCompile(`\{[^{}]+\}|\*|\s+|\d+|.`)

// SetPattern takes a line in which {rank} stands for the rank, {NAME} for a figure, and * for any text.
func (o *Options) SetPattern(text string) error {
	p, expression := &pattern{}, ""
	for _, part := range patternPart.FindAllString(text, -1) {
		name := strings.Trim(part, "{}")
		switch {
		case len(part) > 2 && part[0] == '{':
			p.names = append(p.names, name)
			expression += `\s*(` + cmp.Or(map[string]string{"rank": `\d+`, "ranks": `\d+`, "step": `\S+`, "host": `[\w.-]+`}[name], `-?\.?\d(?:[\d.,:]*\d)?(?:[eEdD][-+]?\d+)?`) + ")"
		case part == "*":
			expression += ".*?"
		case strings.TrimSpace(part) == "":
			expression += `\s+`
		default:
			expression += regexp.QuoteMeta(part)
		}
	}
	if !slices.Contains(p.names, "rank") || len(p.names) < 2 {
		return errors.New("want the line with {rank} and a figure in it, as in 'P{rank} done in {time_ms}'")
	}
	var err error
	p.Regexp, err = regexp.Compile(expression)
	o.pattern = p
	return err
}

// form returns the form of the pattern's lines. Its spans count groups, from 1.
func (p *pattern) form() *form {
	f := &form{kind: byRankWord}
	for i, name := range p.names {
		if place := map[string]*span{"rank": &f.rank, "ranks": &f.ranks, "step": &f.step, "host": &f.host}[name]; place != nil {
			*place = span{i + 1, i + 1}
			continue
		}
		column := table.NewColumn(name)
		f.figures = append(f.figures, formFigure{span: span{i + 1, i + 1}, column: column, role: roleOf(column, true)})
	}
	return f
}
