package input

import (
	"bufio"
	"bytes"
	"errors"
	"html"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/outlierprobe/outlierprobe/internal/text/files"
)

// tags scans the tags of IPM's output, which an XML parser would refuse: IPM
// writes a command line without escapes, and some builds leave tags open.
type tags struct {
	scanner    *bufio.Scanner
	line       int
	name       []byte // with the slash of an end tag
	attributes []byte
	body       []byte // the text up to the next tag
	whole      bool   // the tag has its ">"
}

func newTags(in *files.Input) *tags {
	scanner := bufio.NewScanner(in)
	scanner.Buffer(make([]byte, 64<<10), files.MaxLine)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if end := bytes.IndexByte(data, '<'); end >= 0 {
			return end + 1, data[:end], nil
		}
		if atEOF && len(data) > 0 {
			return len(data), data, nil
		}
		return 0, nil, nil
	})
	return &tags{scanner: scanner, line: 1}
}

func (t *tags) next() bool {
	inComment := false
	for {
		t.line += bytes.Count(t.scanner.Bytes(), []byte("\n"))
		if !t.scanner.Scan() {
			return false
		}
		text := t.scanner.Bytes()
		if inComment || bytes.HasPrefix(text, []byte("!--")) {
			inComment = !bytes.Contains(text, []byte("-->"))
			continue
		}
		t.name, t.body, t.whole = bytes.Cut(text, []byte(">"))
		t.attributes = nil
		if end := bytes.IndexAny(t.name, " \t\r\n"); end >= 0 {
			t.name, t.attributes = t.name[:end], t.name[end:]
		}
		return true
	}
}

func (t *tags) failure() error {
	if err := t.scanner.Err(); !errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	return files.ErrTruncated
}

// attribute returns the named attribute's value as written, or nil.
func (t *tags) attribute(name string) []byte {
	for rest := t.attributes; ; {
		key, after, _ := bytes.Cut(rest, []byte("="))
		after = bytes.TrimSpace(after)
		if len(after) == 0 {
			return nil
		}
		var value []byte
		value, rest, _ = bytes.Cut(after[1:], after[:1])
		if string(bytes.TrimSpace(key)) == name {
			return value
		}
	}
}

// decoded returns markup as text. IPM declares Latin-1 and copies whatever bytes it is given.
func decoded(markup []byte) string {
	if !utf8.Valid(markup) {
		markup, _ = charmap.ISO8859_1.NewDecoder().Bytes(markup) // every byte is valid
	}
	text := strings.TrimSpace(string(markup))
	if !strings.Contains(text, ";") {
		return text
	}
	return html.UnescapeString(text)
}
