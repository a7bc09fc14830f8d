package table

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/outlierprobe/outlierprobe/internal/text/files"
)

var (
	// Neither a title such as "[results]" is JSON, nor a line such as "[1] took 4 s" or "[1,0]<stdout>".
	startsJSON    = regexp.MustCompile(`^\s*(\{\s*["}]|\[\s*([\[\]{"\d-]|null|$))`)
	startsLog     = regexp.MustCompile(`^\s*\[[^\[\]{"\n]*\][ \t]*[^\s,\]]`)
	startsIndexed = regexp.MustCompile(`^\s*\{\s*"(rank[ _]?)?\d+"`)
	startsRows    = regexp.MustCompile(`^\[\s*\{`)
	// Looking for a key that comes twice would take a third of the time.
	unchecked = jsontext.AllowDuplicateNames(true)
)

func isJSON(text []byte) bool { return startsJSON.Match(text) && !startsLog.Match(text) }

// cursor walks a JSON value that gives some cells of each row.
type cursor struct {
	*files.JSON
	name  []byte        // of the column, where the elements are scalars
	close jsontext.Kind // ']', '}' where each element has an index as its key, or 0 for JSON lines
}

var closing = [256]jsontext.Kind{'[': ']', '{': '}'}

// jsonSource makes rows from cursors that advance together.
type jsonSource struct {
	cursors  []cursor
	names    []string // by column; a NUL starts that of a place in an array
	ordered  []string // the names of the places in an array
	fixed    bool     // the sample is over, and no column can be added
	cells    [][]byte
	key      []byte
	expected int // the column after the last that was read
}

func (r *Reader) startJSON(head []byte) (err error) {
	s, dec, ahead := &jsonSource{}, r.in.JSON(unchecked), r.in.JSONFrom(bytes.NewReader(head), 1)
	isArray := ahead.PeekKind() == '['
	switch {
	case ahead.SkipValue() == nil && ahead.PeekKind() != 0:
		s.cursors = []cursor{{JSON: dec}}
	case isArray || startsIndexed.Match(head):
		err = s.enter(dec, "")
	default:
		err = s.enterMembers(r.in, dec, bytes.Clone(head))
	}
	for err == nil && len(r.sample) < SampleRows {
		var next row
		err = s.next(&next)
		if err == nil {
			r.sample, s.cells = append(r.sample, next), make([][]byte, len(s.names))
		}
	}
	s.fixed, r.readRow = true, s.next
	if errors.Is(err, io.EOF) {
		r.readRow, err = func(*row) error { return io.EOF }, nil
	}
	if err != nil || len(s.names) == 0 {
		return cmp.Or(err, fmt.Errorf("%s: the JSON holds no values", r.in.Name))
	}
	var header row
	if strings.HasPrefix(s.names[0], "\x00") && len(r.sample) > 1 && count(r.sample[0].cells, Numbers) == 0 {
		header, r.sample = r.sample[0], r.sample[1:]
	}
	for i, name := range s.names {
		name, _, _ = strings.Cut(cmp.Or(string(header.cell(i)), name), "\x00")
		r.Columns, r.HasHeader = append(r.Columns, NewColumn(name)), r.HasHeader || name != ""
	}
	return nil
}

// enter adds a cursor on the array or object that dec is at.
func (s *jsonSource) enter(dec *files.JSON, name string) error {
	open, err := dec.ReadToken()
	s.cursors = append(s.cursors, cursor{dec, []byte(name), closing[open.Kind()]})
	return err
}

// enterMembers reads an object of columns, an object around an array of rows, or a lone row.
// Columns come one after another, so their text has to be kept until the last has begun.
func (s *jsonSource) enterMembers(in *files.Input, dec *files.JSON, head []byte) error {
	isRow, rows := false, []cursor(nil)
	err := readMembers(dec, func(int) error {
		key, err := dec.ReadToken()
		if err != nil {
			return err
		}
		name, line := key.String(), dec.Line()
		value, err := dec.ReadValue()
		isRow = isRow || name == "rank" && value.Kind() == '0'
		switch {
		case err != nil, name == "columns" && json.Unmarshal(value, &s.ordered) == nil:
		case len(s.cursors) == MaxColumns:
			err = errTooWide
		case value.Kind() == '[' && len(bytes.TrimSpace(value[1:])) > 1 || startsIndexed.Match(value):
			err = s.enter(in.JSONFrom(bytes.NewReader(value.Clone()), line, unchecked), name)
			if startsRows.Match(value) && (!isRow || bytes.Contains(value, []byte(`"rank"`))) {
				rows = append(rows, s.cursors[len(s.cursors)-1])
			}
		}
		return err
	})
	switch {
	case err != nil:
		return dec.Blame(err)
	case isRow && rows == nil || s.cursors == nil: // the lists of one rank are no columns
		s.cursors = []cursor{{JSON: in.JSONFrom(bytes.NewReader(head), 1)}}
	case rows != nil:
		s.cursors = rows
	}
	return dec.End()
}

// readMembers reads an object or an array.
func readMembers(dec *files.JSON, readMember func(place int) error) error {
	open, err := dec.ReadToken()
	for i, end := 0, closing[open.Kind()]; err == nil && dec.PeekKind() != end; i++ {
		err = readMember(i)
	}
	if err == nil {
		_, err = dec.ReadToken()
	}
	return err
}

func (s *jsonSource) next(r *row) error {
	for i := range s.cells {
		s.cells[i] = s.cells[i][:0]
	}
	s.expected = 0
	first := &s.cursors[0]
	ended := first.PeekKind() == first.close
	for i := range s.cursors {
		c := &s.cursors[i]
		var err error
		switch {
		case i > 0 && (c.PeekKind() == c.close) != ended:
			err = fmt.Errorf("%q and %q differ in length", first.name, c.name)
		case !ended:
			err = s.readElement(c)
		case c.close != 0:
			_, err = c.ReadToken()
		}
		if err != nil {
			return c.Blame(err)
		}
	}
	if ended {
		return cmp.Or(first.End(), io.EOF)
	}
	r.cells, r.line = s.cells, s.cursors[len(s.cursors)-1].Line()
	return nil
}

func (s *jsonSource) readElement(c *cursor) error {
	if c.close == '}' {
		if err := s.readCell(c, []byte("index")); err != nil {
			return err
		}
	}
	kind := c.PeekKind()
	switch {
	case closing[kind] == 0 || s.names != nil && len(s.cursors) == 1 && s.names[0] == string(c.name):
		return s.readCell(c, c.name)
	case kind == '{':
		return s.readObject(c, 0)
	}
	return readMembers(c.JSON, func(place int) error {
		s.key = append(s.key[:0], 0, byte(place>>8), byte(place))
		if place < len(s.ordered) {
			s.key = append(s.key[:0], s.ordered[place]...)
		}
		return s.readCell(c, s.key)
	})
}

// readObject makes a column of each member, also of an object within it, as in "times.solve". Their names start with s.key[:prefix].
func (s *jsonSource) readObject(c *cursor, prefix int) error {
	_, err := c.ReadToken()
	for err == nil && c.PeekKind() != '}' {
		err = s.readMember(c, prefix)
	}
	if err == nil {
		_, err = c.ReadToken()
	}
	return err
}

func (s *jsonSource) readMember(c *cursor, prefix int) error {
	key, err := c.ReadValue()
	if err != nil {
		return err
	}
	s.key = appendCell(s.key[:prefix], key)
	if _, isIndex := Digits(s.key[prefix:]); isIndex && prefix > 0 { // figures by peer or by step are a list
		return cmp.Or(c.SkipValue(), s.setCell(s.key[:prefix-1], jsontext.Value("[]")))
	}
	if c.PeekKind() != '{' {
		return s.readCell(c, s.key)
	}
	s.key = append(s.key, '.')
	return s.readObject(c, len(s.key))
}

// readCell reads a value into the column of that name.
func (s *jsonSource) readCell(c *cursor, name []byte) error {
	value, err := c.ReadValue()
	if err != nil {
		return err
	}
	return s.setCell(name, value)
}

func (s *jsonSource) setCell(name []byte, value jsontext.Value) error {
	i := s.expected
	if i >= len(s.names) || s.names[i] != string(name) {
		i = slices.Index(s.names, string(name))
	}
	switch {
	case i < 0 && s.fixed && value.Kind() != '0':
		return nil
	case i < 0 && s.fixed:
		return fmt.Errorf("a column %q begins here that the first %d rows lack", string(name), SampleRows)
	case i < 0 && len(s.names) == MaxColumns:
		return errTooWide
	case i < 0:
		i, s.names, s.cells = len(s.names), append(s.names, string(name)), append(s.cells, nil)
	case len(s.cells[i]) > 0 && !bytes.Equal(appendCell(nil, value), s.cells[i]):
		return fmt.Errorf("the row's %s is both %s and %s", s.names[i], s.cells[i], value)
	}
	s.cells[i], s.expected = appendCell(s.cells[i][:0], value), i+1
	return nil
}

func appendCell(cell []byte, value jsontext.Value) []byte {
	switch {
	case value[0] == 'n':
		return cell
	case value[0] == '"' && !slices.Contains(value, '\\'): // quicker than bytes.IndexByte on so few
		return append(cell, bytes.TrimSpace(value[1:len(value)-1])...)
	case value[0] == '"':
		cell, _ = jsontext.AppendUnquote(cell, value) // the decoder has checked all but the encoding, which is mended
		return cell
	case closing[value[0]] != 0:
		return append(cell, value[0], '.', '.', '.')
	}
	return append(cell, value...)
}
