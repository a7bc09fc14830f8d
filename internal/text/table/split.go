package table

import (
	"bytes"
	"regexp"
)

const (
	spaces         = ' '  // as a separator: any run of spaces and tabs
	noSeparator    = '\n' // for a single column, whose commas belong to its numbers
	maxQuotedCell  = 1 << 20
	tooManyColumns = MaxColumns + 1
	tooManyValues  = 1<<24 + 1 // for a list
)

// isBlank says whether a row is to be skipped. A lone "" is not: it is how pandas writes a missing value.
func isBlank(cells [][]byte, text []byte) bool {
	return len(trimmed(cells)) == 0 && (len(cells) != 1 || !bytes.Contains(text, []byte(`"`)))
}

// isDecoration says whether a line is empty, a comment, a rule, a code fence or Excel's hint.
func isDecoration(line []byte) bool {
	line = bytes.TrimSpace(line)
	return len(line) == 0 || isComment(line) || bytes.HasPrefix(line, []byte("```")) || bytes.HasPrefix(line, []byte("sep=")) || string(line) == "\x1a" ||
		len(bytes.Trim(line, "-=+|: \t")) == 0 && (bytes.Contains(line, []byte("---")) || bytes.Contains(line, []byte("===")))
}

// A spreadsheet's error, such as #N/A, is a value and no comment.
var cellError = regexp.MustCompile(`(?i)^#(n/a|div/0!|value!|ref!|num!|name\?|null!)`)

func isComment(text []byte) bool { return len(text) > 0 && text[0] == '#' && !cellError.Match(text) }

// split appends the cells of a record to cells until there are about most, and says whether the record ends inside quotes.
func split(cells [][]byte, text []byte, separator byte, most int) (_ [][]byte, open bool) {
	if separator == spaces {
		return splitAligned(cells, text, most)
	}
	start := 0
	for i := 0; i < len(text) && len(cells) < most; i++ {
		switch b := text[i]; {
		case b == separator:
			cells, start = append(cells, bytes.TrimSpace(text[start:i])), i+1
		case b == '"' && len(bytes.TrimSpace(text[start:i])) == 0:
			cell, rest, closed := unquote(text[i:])
			if !closed {
				return append(cells, cell), true
			}
			tail, rest, more := bytes.Cut(rest, []byte{separator})
			if len(bytes.TrimSpace(tail)) > 0 {
				cell = append(cell[:len(cell):len(cell)], tail...)
			}
			cells = append(cells, bytes.TrimSpace(cell))
			if !more {
				return cells, false
			}
			start = len(text) - len(rest)
			i = start - 1
		}
	}
	return append(cells, bytes.TrimSpace(text[start:])), false
}

// Fields appends to cells the parts of text between spaces and tabs.
func Fields(cells [][]byte, text []byte) [][]byte {
	for i := 0; i < len(text); i++ {
		start := i
		for i < len(text) && text[i] > ' ' {
			i++
		}
		if i > start {
			cells = append(cells, text[start:i])
		}
	}
	return cells
}

// splitAligned splits at spaces, but keeps a number with its unit and stops at a comment.
func splitAligned(cells [][]byte, text []byte, most int) (_ [][]byte, open bool) {
	previous := -1 // where the last cell starts, if a unit may follow it
	for i := 0; i < len(text) && len(cells) < most; {
		switch b := text[i]; {
		case b == ' ' || b == '\t':
			i++
			continue
		case b == '"':
			cell, rest, closed := unquote(text[i:])
			cells = append(cells, bytes.TrimSpace(cell))
			if !closed {
				return cells, true
			}
			i, previous = len(text)-len(rest), -1
			continue
		case b == '#' && len(cells) > 0 && isComment(text[i:]):
			return cells, false
		}
		start := i
		for i < len(text) && text[i] != ' ' && text[i] != '\t' {
			i++
		}
		if word := text[start:i]; previous >= 0 && !isDigit(word[0]) && belongsTo(cells[len(cells)-1], word) {
			cells[len(cells)-1], previous = text[previous:i], -1
		} else {
			cells, previous = append(cells, word), start
		}
	}
	return cells, false
}

// belongsTo says whether word is the unit of the number, or of the column's name, before it.
func belongsTo(before, word []byte) bool {
	name := bytes.Trim(word, "()[]")
	return (len(name) < len(word) || isDigit(before[0]) && isDigit(before[len(before)-1])) && unitNamed(name) != Unit{}
}

// unquote reads the quoted cell that text starts with.
func unquote(text []byte) (cell, rest []byte, closed bool) {
	cell, rest, closed = bytes.Cut(text[1:], []byte(`"`))
	for closed && bytes.HasPrefix(rest, []byte(`"`)) { // two quotes stand for one
		_, rest, closed = bytes.Cut(rest[1:], []byte(`"`))
		cell = text[1 : len(text)-len(rest)-1]
	}
	if bytes.IndexByte(cell, '"') >= 0 {
		cell = bytes.ReplaceAll(cell, []byte(`""`), []byte(`"`))
	}
	return cell, rest, closed
}

// trimmed returns cells without the empty ones at the end.
func trimmed(cells [][]byte) [][]byte {
	for len(cells) > 0 && len(cells[len(cells)-1]) == 0 {
		cells = cells[:len(cells)-1]
	}
	return cells
}
