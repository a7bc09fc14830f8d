package collective

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/outlierprobe/outlierprobe/collective/internal/raw"
	"github.com/outlierprobe/outlierprobe/outlier"
)

// Alltoallv sends send[r] to rank r, and returns what each rank has sent to the caller, by rank.
// send has a block for every rank. Blocks have any lengths, which the receivers need not know, and an empty one costs no message.
func Alltoallv[T outlier.Number](c Comm, send [][]T) ([][]T, error) {
	recv := make([][]T, c.Size())
	if err := AlltoallvInto(c, send, recv); err != nil {
		return nil, err
	}
	return recv, nil
}

// AlltoallvInto is [Alltoallv] for a loop: it puts the block from rank r in recv[r], and allocates only where that
// lacks the capacity, or for all blocks if one would overwrite another or what is sent. recv has an element for every rank.
func AlltoallvInto[T outlier.Number](c Comm, send, recv [][]T) error {
	s := newScratch()
	defer s.release()
	lengths, err := openAlltoallv(c, s, send, recv)
	if err == nil && slices.Contains(lengths, uneven) {
		err = transposeLengths(c, s, send, lengths)
	}
	if err != nil {
		return err
	}
	self, size := c.Rank(), c.Size()
	lengths[self] = len(send[self])
	// Each rank starts with the one after it, or all would send to rank 0 at once.
	s.messages = slices.Grow(s.messages[:0], 2*size)[:2*size]
	sends, recvs := s.messages[:size], s.messages[size:]
	for i := range size {
		to := (self + 1 + i) % size
		sends[i] = Message{to, raw.Bytes(send[to])}
	}
	makeRoom := func(reuses bool) {
		for i := range size {
			from := (self + size - 1 - i) % size
			if !reuses || cap(recv[from]) < lengths[from] {
				recv[from] = raw.Uncleared[T](max(lengths[from], min(cap(recv[from]), lengths[from])*5/4))
			}
			recv[from] = recv[from][:lengths[from]]
			recvs[i] = Message{from, raw.Bytes(recv[from])}
		}
	}
	makeRoom(true)
	if overwrites(s, sends, recvs) {
		makeRoom(false)
	}
	return shortcut(c, sends, recvs)
}

// overwrites reports whether any receive shares memory with another message.
func overwrites(s *scratch, sends, recvs []Message) bool {
	type extent struct {
		start, end uintptr
		isWritten  bool
	}
	extents := s.borrow[extent](len(sends) + len(recvs))[:0]
	for i, messages := range [][]Message{sends, recvs} {
		for _, m := range messages {
			if start := raw.Address(m.Data); len(m.Data) > 0 {
				extents = append(extents, extent{start, start + uintptr(len(m.Data)), i == 1})
			}
		}
	}
	slices.SortFunc(extents, func(a, b extent) int { return cmp.Compare(a.start, b.start) })
	var used, written uintptr // the ends so far
	for _, e := range extents {
		if e.start < written || e.isWritten && e.start < used {
			return true
		}
		used = max(used, e.end)
		if e.isWritten {
			written = e.end
		}
	}
	return false
}

// uneven stands for the length of a rank's blocks where they differ.
const uneven = -1

// openAlltoallv returns each rank's commonLength.
func openAlltoallv[T outlier.Number](c Comm, s *scratch, send, recv [][]T) ([]int, error) {
	self, size := c.Rank(), c.Size()
	var fault error
	length := 0
	if len(send) != size || len(recv) != size {
		fault = fmt.Errorf("Alltoallv needs a block for each of %d ranks, but has %d to send and %d to receive", size, len(send), len(recv))
	} else {
		length = commonLength(send, self)
	}
	lengths := s.borrow[int](size)
	return lengths, openWithValues(c, withShortcut(c, callOn[T]("Alltoallv")), length, fault, func(all []int) { copy(lengths, all) })
}

// commonLength returns the length of all blocks for other ranks, or uneven.
func commonLength[T outlier.Number](send [][]T, self int) int {
	length := len(send[(self+1)%len(send)])
	for rank, block := range send {
		if rank != self && len(block) != length {
			return uneven
		}
	}
	return length
}

// transposeLengths fills lengths with those of the blocks that come to the caller, in log P rounds (Bruck's algorithm).
// A length that must go d ranks further stays at index d, and makes one hop for each bit of d.
func transposeLengths[T outlier.Number](c Comm, s *scratch, send [][]T, lengths []int) error {
	self, size := c.Rank(), c.Size()
	byDistance, outgoing, incoming := s.borrow[int](size), s.borrow[int](size/2), s.borrow[int](size/2)
	for distance := range byDistance {
		byDistance[distance] = len(send[(self+distance)%size])
	}
	for hop := 1; hop < size; hop *= 2 {
		outgoing = outgoing[:0]
		for distance := hop; distance < size; distance = (distance + 1) | hop {
			outgoing = append(outgoing, byDistance[distance])
		}
		s.messages = append(s.messages[:0], Message{(self + hop) % size, raw.Bytes(outgoing)}, Message{(self + size - hop) % size, raw.Bytes(incoming[:len(outgoing)])})
		if err := shortcut(c, s.messages[:1], s.messages[1:]); err != nil {
			return err
		}
		for i, distance := 0, hop; distance < size; i, distance = i+1, (distance+1)|hop {
			byDistance[distance] = incoming[i]
		}
	}
	for distance, length := range byDistance {
		lengths[(self+size-distance)%size] = length
	}
	return nil
}
