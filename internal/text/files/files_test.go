package files

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/outlierprobe/outlierprobe/internal/testkit/testenv"
)

func init() { testenv.SeedProperties() }

func inputOf(t require.TestingT, r io.Reader) *Input {
	in, err := NewInput("in", r)
	require.NoError(t, err)
	return in
}

func TestLinesAgreeWithAPlainSplit(t *testing.T) {
	lineEnd := regexp.MustCompile(`\r\n|\r|\n`)
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SampledFrom([]string{"a", "\r", "\n", "\r\n", strings.Repeat("b", 254)})
		text := strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")
		// The pieces then lie across the end of the first buffer.
		text = strings.Repeat("c", rapid.SampledFrom([]int{0, bufferSize - 1, bufferSize - 3}).Draw(t, "padding")) + text
		want := lineEnd.Split(text, -1)
		if last := len(want) - 1; want[last] == "" {
			want = want[:last]
		}
		got := []string{}
		lines := inputOf(t, iotest.HalfReader(strings.NewReader(text))).Lines()
		for lines.Scan() {
			got = append(got, string(lines.Bytes()))
		}
		assert.Equal(t, len(got), lines.Number)
		require.NoError(t, lines.Err())
		assert.Equal(t, want, got)
	})
}

func TestByteOrderMarksAreDecoded(t *testing.T) {
	for _, encoded := range []string{"\xef\xbb\xbf1é", "\xff\xfe1\x00\xe9\x00", "\xfe\xff\x001\x00\xe9"} {
		head, err := inputOf(t, strings.NewReader(encoded)).Head()
		require.NoError(t, err)
		assert.Equal(t, "1é", string(head))
	}
}

func TestJSONKnowsItsLine(t *testing.T) {
	dec := inputOf(t, strings.NewReader("[\n"+strings.Repeat("1,\n", 50_000)+"\n\nx]")).JSON()
	for range 30_001 {
		_, err := dec.ReadToken()
		require.NoError(t, err)
	}
	assert.Equal(t, 30_001, dec.Line())
	var err error
	for err == nil {
		_, err = dec.ReadToken()
	}
	assert.ErrorContains(t, dec.Blame(err), "in:50004: not valid JSON")
}

func TestProgressIsShownAndErased(t *testing.T) {
	path := filepath.Join(t.TempDir(), "big")
	require.NoError(t, os.WriteFile(path, make([]byte, 4000), 0o600))
	for due, want := range map[time.Duration]string{-time.Hour: eraseLine + "reading big: 1.0 kB (25%)" + eraseLine, time.Hour: ""} {
		file, err := os.Open(path)
		require.NoError(t, err)
		var screen strings.Builder
		w := &watchedFile{file: file, name: "big", terminal: &screen, size: 4000, due: time.Now().Add(due)}
		_, err = w.Read(make([]byte, 1000))
		require.NoError(t, err)
		w.close()
		assert.Equal(t, want, screen.String())
	}
}

func writing(text string, failure error) func(io.Writer) error {
	return func(w io.Writer) error {
		fmt.Fprint(w, text)
		return failure
	}
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func TestWriteIsAllOrNothing(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "out")
	require.NoError(t, Write(path, nil, writing("old", nil)))
	failure := errors.New("failure")
	require.ErrorIs(t, Write(path, nil, writing(strings.Repeat("new", bufferSize), failure)), failure)
	assert.Equal(t, "old", contentOf(t, path))
	entries, err := os.ReadDir(folder)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

func TestWriteKeepsLinksAndPermissions(t *testing.T) {
	folder := t.TempDir()
	path, link := filepath.Join(folder, "out"), filepath.Join(folder, "link")
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	require.NoError(t, os.Symlink(path, link))
	require.NoError(t, Write(link, nil, writing("new", nil)))
	assert.Equal(t, "new", contentOf(t, path))
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
}

func TestWriteRefuses(t *testing.T) {
	folder := t.TempDir()
	input, link := filepath.Join(folder, "in"), filepath.Join(folder, "link")
	require.NoError(t, os.WriteFile(input, []byte("data"), 0o600))
	require.NoError(t, os.Link(input, link))
	for path, want := range map[string]string{
		input: "it is an input", link: "it is an input", folder: "it is a folder", filepath.Join(folder, "no", "out"): "no such file",
	} {
		require.ErrorContains(t, Write(path, []string{input}, writing("new", nil)), want)
	}
	assert.Equal(t, "data", contentOf(t, input))
}

func TestWritingToOwnStreamKeepsItsLog(t *testing.T) {
	path := filepath.Join(t.TempDir(), "job.log")
	log, err := os.Create(path)
	require.NoError(t, err)
	defer func(stderr *os.File) { os.Stderr = stderr }(os.Stderr)
	os.Stderr = log
	fmt.Fprint(log, "earlier, ")
	require.NoError(t, Write(path, nil, func(w io.Writer) error {
		_, err := io.WriteString(w, "report")
		return err
	}))
	require.NoError(t, log.Close())
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "earlier, report", string(text))
}
