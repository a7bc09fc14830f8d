// Package backend holds what the implementations of collective.Comm have in common.
package backend

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/outlierprobe/outlierprobe/collective"
	"github.com/outlierprobe/outlierprobe/collective/internal/raw"
)

// ErrClosed is returned by every operation on a closed Comm.
var ErrClosed = errors.New("the communicator is closed")

// MaxBytes is the most that one call hands to an MPI library, whose counts and
// displacements are 32-bit and wrap silently. Tests lower it.
var MaxBytes = 1 << 30

// Patience is how long a rank waits for a message before it looks for a deadlock. Tests lower it.
var Patience = 2 * time.Second

// CheckAllgather says whether the buffers fit an Allgather on c.
func CheckAllgather(c collective.Comm, send, recv []byte) error {
	if len(recv) != len(send)*c.Size() {
		return fmt.Errorf("rank %d: Allgather of %d bytes from each of %d ranks into %d bytes", c.Rank(), len(send), c.Size(), len(recv))
	}
	return nil
}

// CheckAllgatherv says whether the arguments fit an Allgatherv on c.
func CheckAllgatherv(c collective.Comm, send, recv []byte, counts []int) error {
	rank, rest := c.Rank(), len(recv)
	if len(counts) != c.Size() || counts[rank] != len(send) {
		return fmt.Errorf("rank %d: Allgatherv needs %d counts, and its own must be %d", rank, c.Size(), len(send))
	}
	for r, count := range counts {
		if count < 0 || count > rest || (r == len(counts)-1 && count != rest) {
			return fmt.Errorf("rank %d: Allgatherv's counts do not add up to the %d bytes of its buffer", rank, len(recv))
		}
		rest -= count
	}
	return nil
}

// CheckPeer says whether c has such a rank.
func CheckPeer(c collective.Comm, peer int) error {
	if peer < 0 || peer >= c.Size() {
		return fmt.Errorf("rank %d: there is no rank %d among %d", c.Rank(), peer, c.Size())
	}
	return nil
}

// CheckExchange says whether all peers exist, and the caller's messages to itself match.
func CheckExchange(c collective.Comm, sends, recvs []collective.Message) error {
	for _, messages := range [][]collective.Message{sends, recvs} {
		for _, m := range messages {
			if err := CheckPeer(c, m.Peer); err != nil {
				return err
			}
		}
	}
	if !pairOwn(c.Rank(), sends, recvs, func(_, _ []byte) int { return 0 }) {
		return fmt.Errorf("rank %d: its messages to itself do not match those from itself", c.Rank())
	}
	return nil
}

// pairOwn visits the messages from rank to itself, and reports whether all of them match.
func pairOwn(rank int, sends, recvs []collective.Message, visit func(to, from []byte) int) bool {
	isOwn := func(m collective.Message) bool { return m.Peer == rank && len(m.Data) > 0 }
	for {
		s, r := slices.IndexFunc(sends, isOwn), slices.IndexFunc(recvs, isOwn)
		if s < 0 || r < 0 {
			return s == r
		}
		if len(sends[s].Data) != len(recvs[r].Data) {
			return false
		}
		visit(recvs[r].Data, sends[s].Data)
		sends, recvs = sends[s+1:], recvs[r+1:]
	}
}

// CopyOwn delivers the messages from rank to itself.
func CopyOwn(rank int, sends, recvs []collective.Message) {
	pairOwn(rank, sends, recvs, raw.Copy)
}

// Members gathers a Split's arguments. It returns the ranks of c that share the
// caller's color, in their new order, or nil for a negative color.
func Members(c collective.Comm, color, key int) ([]int, error) {
	all := make([]Choice, c.Size())
	if err := c.Allgather(raw.Bytes([]Choice{{color, key}}), raw.Bytes(all)); err != nil {
		return nil, err
	}
	return Parts(all)[color], nil
}

// Choice is one rank's arguments to Split.
type Choice struct{ Color, Key int }

// Parts returns the ranks of each color that is not negative, in their new order.
func Parts(all []Choice) map[int][]int {
	parts := map[int][]int{}
	for rank, choice := range all {
		if choice.Color >= 0 {
			parts[choice.Color] = append(parts[choice.Color], rank)
		}
	}
	for _, members := range parts {
		slices.SortStableFunc(members, func(a, b int) int { return cmp.Compare(all[a].Key, all[b].Key) })
	}
	return parts
}
