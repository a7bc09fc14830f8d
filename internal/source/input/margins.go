package input

import (
	"bufio"
	"bytes"
	"fmt"
	"io"

	"github.com/outlierprobe/outlierprobe/internal/text/files"
	"github.com/outlierprobe/outlierprobe/internal/text/table"
)

// margins sees a file pass on its way to the reader, which shows only rows. It skims the text around them, and keeps the file's end.
type margins struct {
	text      *rankLog      // nil for a log, which reads all its text
	rows      *table.Reader // nil while it reads the titles and the sample
	tail      []byte        // the last block, after the end of the one before
	hasTitles bool          // tail may hold titles
	size      int
}

func watchMargins(in *files.Input, text *rankLog) *margins {
	m := &margins{text: text}
	in.Reader = bufio.NewReaderSize(io.TeeReader(in.Reader, m), in.Size())
	return m
}

// Write skims the last block, since only now has the reader found whether it has more than rows and comments.
func (m *margins) Write(block []byte) (int, error) {
	kept := block
	switch {
	case m.text == nil:
		kept = block[max(0, len(block)-maxLogLine):]
	case m.hasTitles || m.rows != nil && m.rows.FooterLine > 0:
		m.text.skim(m.tail)
	default:
		for _, rest, found := bytes.Cut(m.tail, []byte("#")); found; _, rest, found = bytes.Cut(rest, []byte("#")) {
			comment, _, _ := bytes.Cut(rest, []byte("\n"))
			m.text.skim(comment)
			rest = rest[len(comment):]
		}
	}
	m.tail = append(append(m.tail[:0], m.tail[max(0, len(m.tail)-maxLogLine):]...), kept...)
	m.size, m.hasTitles = m.size+len(block), m.rows == nil
	return len(block), nil
}

// checkEnd refuses a file that breaks off in a number: where an output buffer ends, or short of the edge of a column aligned to the right.
func (m *margins) checkEnd() error {
	const page, digits = 4096, "0123456789"
	var label, start, end [3]int // of the last three lines: where the text before the last number ends, and where that number lies
	rest := m.tail
	for i := range 3 {
		at := bytes.LastIndexByte(rest, '\n')
		line := bytes.TrimSuffix(rest[at+1:], []byte("\r"))
		before := bytes.TrimRight(line, digits)
		label[i], start[i], end[i] = len(bytes.TrimRight(before, " ")), len(before), len(line)
		rest = rest[:max(0, at)]
	}
	isShort := label[0] == label[1] && label[0]+1 < start[0] && start[0] != start[1] && end[0] < end[1] && end[1] == end[2]
	if start[0] == end[0] || bytes.HasSuffix(m.tail, []byte("\r")) || !isShort && m.size%page != 0 {
		return nil
	}
	return fmt.Errorf("%w: it seems to break off in its last number, which has no line end; add one if it is whole", files.ErrTruncated)
}
