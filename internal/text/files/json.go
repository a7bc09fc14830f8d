package files

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"

	"github.com/outlierprobe/outlierprobe/internal/text/display"
)

// JSON streams an input's JSON and knows which line it has reached.
// The decoder refuses a nesting deeper than 10,000.
type JSON struct {
	*jsontext.Decoder
	in       *Input
	source   io.Reader
	read     int64   // bytes taken from source
	line     int     // the one that newlines[0] ends
	newlines []int64 // the offsets of those that the decoder may not have passed
}

// JSON starts to decode in.
func (in *Input) JSON(options ...jsontext.Options) *JSON { return in.JSONFrom(in, 1, options...) }

// JSONFrom starts to decode a part of in that was set aside, and that began on the given line.
func (in *Input) JSONFrom(part io.Reader, line int, options ...jsontext.Options) *JSON {
	j := &JSON{in: in, source: part, line: line}
	j.Decoder = jsontext.NewDecoder((*newlineFinder)(j), append(options, jsontext.AllowInvalidUTF8(true))...)
	return j
}

// Line returns the line on which the last token ended.
func (j *JSON) Line() int { return j.lineAt(j.InputOffset()) }

func (j *JSON) lineAt(offset int64) int {
	for len(j.newlines) > 0 && j.newlines[0] < offset {
		j.line, j.newlines = j.line+1, j.newlines[1:]
	}
	return j.line
}

// Blame returns err with the file's name and the line before it, and a decoder's error in plain words.
func (j *JSON) Blame(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return j.in.At(j.lineAt(j.read), ErrTruncated)
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return j.in.At(j.lineAt(syntax.ByteOffset), fmt.Errorf("not valid JSON: %w", syntax.Err))
	}
	if meaning, ok := errors.AsType[*json.SemanticError](err); ok {
		place := display.Clip(string(meaning.JSONPointer), 80)
		err = fmt.Errorf("at %s: %w", place, cmp.Or(meaning.Err, fmt.Errorf("a JSON %v does not belong here", meaning.JSONKind)))
	}
	return j.in.At(j.Line(), err)
}

// End returns an error unless the input ends here.
func (j *JSON) End() error {
	switch _, err := j.ReadToken(); {
	case errors.Is(err, io.EOF):
		return nil
	case err != nil:
		return j.Blame(err)
	}
	return j.Blame(errors.New("more follows the end of the JSON value"))
}

// newlineFinder is the reader under a JSON's decoder.
type newlineFinder JSON

func (f *newlineFinder) Read(p []byte) (int, error) {
	(*JSON)(f).Line() // forgets the newlines that were passed
	n, err := f.source.Read(p)
	for at := 0; ; at++ {
		next := bytes.IndexByte(p[at:n], '\n')
		if next < 0 {
			break
		}
		at += next
		f.newlines = append(f.newlines, f.read+int64(at))
	}
	f.read += int64(n)
	return n, err
}
