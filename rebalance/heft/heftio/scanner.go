package heftio

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/outlierprobe/outlierprobe/internal/text/files"
	"github.com/outlierprobe/outlierprobe/rebalance/heft"
	"github.com/outlierprobe/outlierprobe/rebalance/internal/bulk"
)

// schema is the newest version of the native formats.
const schema = 1

// scanner walks through JSON. It keeps the first error, after which its methods return zeros.
type scanner struct {
	*files.JSON
	err  error
	name string // of the member being read, for messages
}

func (s *scanner) fail(err error) {
	if s.err == nil && err != nil {
		s.err = s.Blame(err)
	}
}

func (s *scanner) failf(format string, args ...any) { s.fail(fmt.Errorf(format, args...)) }

// value returns the next value as written. It is valid until the next read.
func (s *scanner) value() jsontext.Value {
	if s.err != nil {
		return nil
	}
	value, err := s.ReadValue()
	s.fail(err)
	return value
}

func (s *scanner) skip() { s.fail(s.SkipValue()) }

func (s *scanner) expected(what string, found jsontext.Value) {
	if s.name != "" {
		what += fmt.Sprintf(" in %q", s.name)
	}
	s.failf("expected %s, but found %.40s", what, bytes.Join(bytes.Fields(found[:min(len(found), 200)]), []byte(" ")))
}

// each calls item until the object or array that starts here has ended.
func (s *scanner) each(begin, end jsontext.Kind, what string, item func()) {
	if s.PeekKind() != begin {
		s.expected(what, s.value())
		return
	}
	_, err := s.ReadToken()
	s.fail(err)
	for s.err == nil && s.PeekKind() != end {
		item()
	}
	_, err = s.ReadToken()
	s.fail(err)
}

func (s *scanner) array(item func()) { s.each('[', ']', "a list", item) }

// neverNull are the members in which a null is likelier a failed measurement than a wish for the default.
var neverNull = []string{"data", "speed", "bandwidth", "latency"}

// members calls read for each member of an object that has one of the names, in any letter
// case, with the name as listed; and other for the rest. Most nulls count as no member.
func (s *scanner) members(names []string, read, other func(name string)) {
	outer, seen := s.name, 0
	s.each('{', '}', "an object", func() {
		key := s.unquote(s.value())
		i := slices.IndexFunc(names, func(name string) bool { return len(name) == len(key) && strings.EqualFold(name, string(key)) })
		handle := read
		switch {
		case i < 0:
			s.name, handle = string(key), other
		case seen&(1<<i) != 0:
			s.failf("%q is given twice", names[i])
		default:
			s.name, seen = names[i], seen|1<<i
		}
		if s.err != nil || s.PeekKind() == 'n' && !slices.Contains(neverNull, s.name) {
			s.skip()
		} else {
			handle(s.name)
		}
	})
	s.name = outer
}

// pick reads the named members of an object and skips all others.
func (s *scanner) pick(names []string, read func(name string)) {
	s.members(names, read, func(string) { s.skip() })
}

// only reads an object that has no other members, since a misspelt one would silently change the result.
func (s *scanner) only(names []string, read func(name string)) {
	s.members(names, read, func(name string) { s.unknown(name, names) })
}

func (s *scanner) unknown(name string, names []string) {
	if strings.EqualFold(name, "comment") || strings.EqualFold(name, "description") {
		s.skip()
	} else {
		s.failf("unknown member %.40q: the members here are %s", name, strings.Join(names, ", "))
	}
}

func (s *scanner) unquote(value jsontext.Value) []byte {
	if value.Kind() != '"' {
		return value
	}
	if bytes.IndexByte(value, '\\') < 0 {
		return value[1 : len(value)-1]
	}
	text, err := jsontext.AppendUnquote(nil, value)
	s.fail(err)
	return text
}

// id returns a string, or a number as written. It is valid until the next read.
func (s *scanner) id() []byte {
	value := s.value()
	if kind := value.Kind(); kind != '"' && kind != '0' || len(value) == 2 && kind == '"' {
		s.expected("a name", value)
	}
	return s.unquote(value)
}

func (s *scanner) number() float64 {
	value := s.value()
	number, err := strconv.ParseFloat(string(value), 64)
	if errors.Is(err, strconv.ErrRange) {
		s.failf("%.40s is too large a number", value)
	} else if err != nil {
		s.expected("a number", value)
	}
	return number
}

func (s *scanner) whole() int {
	number := s.number()
	if number != math.Trunc(number) || math.Abs(number) > math.MaxInt32 {
		s.expected("a whole number of at most 9 digits", fmt.Append(nil, number))
		return 0
	}
	return int(number)
}

func (s *scanner) checkSchema() {
	if version := s.whole(); version < 1 || version > schema {
		s.failf("the file has schema %d, and this release reads schema %d", version, schema)
	}
}

// finish returns the first error, if the JSON had one or anything follows it.
func (s *scanner) finish() error {
	if s.err != nil {
		return s.err
	}
	return s.End()
}

// source remembers the line of each entry of a file.
type source struct {
	name  string
	lines map[heft.Part]*[]int32
}

func open(name string, r io.Reader) (*files.Input, source, error) {
	in, err := files.AsInput(name, r)
	return in, source{name, map[heft.Part]*[]int32{}}, err
}

func (s source) note(part heft.Part, line int) {
	lines := s.lines[part]
	if lines == nil {
		lines = new([]int32)
		s.lines[part] = lines
	}
	*lines = bulk.Append(*lines, int32(line))
}

// locate returns err with the file's name and, if it blames an entry, that entry's line.
func (s source) locate(err error) error {
	if s.name == "" || err == nil {
		return err
	}
	if entry, ok := errors.AsType[*heft.EntryError](err); ok {
		if lines := s.lines[entry.Part]; lines != nil && entry.Index < len(*lines) {
			return fmt.Errorf("%s:%d: %w", s.name, (*lines)[entry.Index], err)
		}
	}
	return fmt.Errorf("%s: %w", s.name, err)
}

func (s source) blame(part heft.Part, index int, format string, args ...any) error {
	return s.locate(&heft.EntryError{Part: part, Index: index, Message: fmt.Sprintf(format, args...)})
}

// symbols numbers names as they come, so that one can be used before it is defined.
type symbols struct {
	numbers map[string]int32
	names   []string
	entries []int32 // by symbol: the entry that defines it, or undefined
}

const undefined = -1

func (t *symbols) of(name []byte) int {
	number, known := t.numbers[string(name)]
	if !known {
		if t.numbers == nil {
			t.numbers = map[string]int32{}
		}
		number = int32(len(t.names))
		t.names, t.entries = bulk.Append(t.names, string(name)), bulk.Append(t.entries, undefined)
		t.numbers[t.names[number]] = number
	}
	return int(number)
}

// define reads the name of an entry, which no other may have.
func (t *symbols) define(s *scanner, entry int) string {
	symbol := t.of(s.id())
	if t.entries[symbol] != undefined {
		s.failf("the name %.80q is used twice", t.names[symbol])
	}
	t.entries[symbol] = int32(entry)
	return t.names[symbol]
}
