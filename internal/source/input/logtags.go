package input

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
)

var (
	// The tags of Open MPI's --tag-output and of MPICH's -l, and the word that follows.
	launcherTag = regexp.MustCompile(`(\[[^\s\[\]]*,\d+\](?:\[[^\]]*\])?<std\w+>:|\[\d+\] )([^\d\s\[]*)`)
	mpichStart  = regexp.MustCompile(`(?m)^\[\d+\] ([^\d\s\[]*)`)
)

// tagJoiner restores the ranks' lines. A launcher tags each piece that a rank writes, so pieces of several ranks may share a line.
type tagJoiner struct {
	unfinished map[string][]byte // by tag: the start of a line, from its tag on
	firstWords map[string]bool   // of the lines that MPICH tagged
}

func newTagJoiner(head []byte) *tagJoiner {
	j := &tagJoiner{map[string][]byte{}, map[string]bool{}}
	for _, m := range mpichStart.FindAllSubmatch(head, -1) {
		j.firstWords[string(m[1])] = true
	}
	return j
}

// join keeps the pieces of text, and returns the line that its last piece ends.
func (j *tagJoiner) join(text []byte) []byte {
	if len(j.unfinished) == 0 && bytes.Count(text, []byte("[")) < 2 {
		return text
	}
	tag, from := "", 0
	for _, m := range launcherTag.FindAllSubmatchIndex(text, -1) {
		next := string(text[m[2]:m[3]])
		// MPICH's tag looks like an index, as in "Epoch [3] took".
		isIndex := next[len(next)-1] == ' ' && m[0] > 0 && (tag == "" || m[3] < len(text) && j.unfinished[next] == nil && !j.firstWords[string(text[m[4]:m[5]])])
		if !isIndex {
			j.keep(tag, text[from:m[0]])
			tag, from = next, m[3]
		}
	}
	if tag == "" {
		return text
	}
	line := j.keep(tag, text[from:])
	delete(j.unfinished, tag)
	return line
}

func (j *tagJoiner) keep(tag string, piece []byte) []byte {
	if j.unfinished[tag] == nil {
		piece = append([]byte(tag), piece...)
	}
	if tag != "" {
		j.unfinished[tag] = append(j.unfinished[tag], piece...)
	}
	return j.unfinished[tag]
}

// rest returns the lines that were never ended.
func (j *tagJoiner) rest() [][]byte {
	return slices.SortedFunc(maps.Values(j.unfinished), bytes.Compare)
}
