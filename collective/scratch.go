package collective

import (
	"sync"

	"github.com/outlierprobe/outlierprobe/collective/internal/raw"
)

// scratch is a call's working memory, which later calls use again: new memory costs as much as a pass over it.
type scratch struct {
	buffers  [][]uint64 // words, so that they are aligned for any number
	lent     int        // how many of them the call has
	messages []Message
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func newScratch() *scratch { return scratches.Get().(*scratch) }

func (s *scratch) release() {
	clear(s.messages)
	s.lent, s.messages = 0, s.messages[:0]
	scratches.Put(s)
}

// borrow returns n elements of arbitrary content, and any further room as capacity.
func (s *scratch) borrow[T any](n int) []T {
	if s.lent == len(s.buffers) {
		s.buffers = append(s.buffers, nil)
	}
	buffer := &s.buffers[s.lent]
	s.lent++
	if words := (n*raw.Size[T]() + 7) / 8; words > len(*buffer) {
		*buffer = make([]uint64, words+words/8)
	}
	return raw.As[T](*buffer)[:n]
}
