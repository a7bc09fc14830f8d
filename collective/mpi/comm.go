//go:build cgo

package mpi

// #include "binding.h"
import "C"

import (
	"slices"
	"unsafe"

	"github.com/outlierprobe/outlierprobe/collective"
	"github.com/outlierprobe/outlierprobe/collective/internal/backend"
	"github.com/outlierprobe/outlierprobe/collective/internal/shmring"
)

// Comm is a communicator of an MPI library. It implements [collective.Comm] and [collective.Starter].
type Comm struct {
	family     *family
	handle     C.op_handle
	longHandle C.op_handle // the same ranks again, for long messages
	rank, size int
	members    []int // by rank, in the family's first Comm; nil in that one
	closed     bool

	peers      []peer        // by rank
	peerCounts [gone + 1]int // by their state
	started    []*batch      // exchanges that have not been waited for, oldest first
	agreements uint64        // so far, which is the same on all ranks
	exchanged  bool          // since the last agreement by messages
	probing    batch         // the last probe for a deadlock
	hasLeft    bool
	barrier    *C.op_message // that ends the Comm, once the rank is in it

	rings      *shmring.Rings
	triedRings bool

	// Arguments in C's form, kept from call to call.
	counts, offsets []C.int
	batch           batch
}

var (
	_ collective.Comm    = (*Comm)(nil)
	_ collective.Starter = (*Comm)(nil)
)

// Rank is the caller's number, from 0.
func (c *Comm) Rank() int { return c.rank }

// Size is the number of ranks.
func (c *Comm) Size() int { return c.size }

// inFamily translates a rank into the number that errors give it.
func (c *Comm) inFamily(rank int) int {
	if c.members == nil {
		return rank
	}
	return c.members[rank]
}

// use runs do, which calls the library, if c may still communicate.
func (c *Comm) use(name string, do func() error) error {
	process.Lock()
	defer process.Unlock()
	if c.closed {
		return backend.ErrClosed
	}
	if c.family.failure != nil {
		return c.family.failure
	}
	return useLocked(name, do)
}

// call is use for one MPI function.
func (c *Comm) call(name string, function func() C.int) error {
	return c.use(name, func() error { return errorOf(name, function()) })
}

// address is typed, because cgo refuses an untyped pointer into an object that also holds pointers.
func address(buf []byte) *C.char { return (*C.char)(unsafe.Pointer(unsafe.SliceData(buf))) }

// Allgather implements [collective.Comm]. A result of more than 4 KiB takes MPI_Allgather.
func (c *Comm) Allgather(send, recv []byte) error {
	if err := backend.CheckAllgather(c, send, recv); err != nil {
		return err
	}
	op := backend.Operation{Kind: backend.Allgather, Bytes: len(recv)}
	if len(recv) <= carriedBytes {
		_, err := c.agree(op, send, recv)
		if err == nil && c.agreements >= minSharedCalls {
			_, err = c.sharedRings() // for the next
		}
		return err
	}
	if err := c.enter(op); err != nil {
		return err
	}
	if len(recv) > backend.MaxBytes {
		return c.gatherBlocks(send, recv, slices.Repeat([]int{len(send)}, c.size))
	}
	return c.call("MPI_Allgather", func() C.int {
		return C.op_allgather(c.handle, address(send), address(recv), C.int(len(send)))
	})
}

// Allgatherv implements [collective.Comm]. Ranks of one host move large results
// through shared memory; otherwise it is one MPI_Allgatherv for each GiB.
func (c *Comm) Allgatherv(send, recv []byte, counts []int) error {
	if err := backend.CheckAllgatherv(c, send, recv, counts); err != nil {
		return err
	}
	if err := c.enter(backend.AllgathervOf(counts)); err != nil {
		return err
	}
	return c.gatherBlocks(send, recv, counts)
}

func (c *Comm) gatherBlocks(send, recv []byte, counts []int) error {
	if len(recv) >= minSharedBytes {
		rings, err := c.sharedRings()
		if err != nil {
			return err
		}
		if rings != nil {
			return c.transfer(func() bool { return rings.Allgatherv(send, recv, counts, c.idle) })
		}
	}
	for done := 0; done < len(recv); done += backend.MaxBytes {
		window := recv[done:min(done+backend.MaxBytes, len(recv))]
		err := c.call("MPI_Allgatherv", func() C.int {
			c.clip(counts, done, len(window))
			part := send[:c.counts[c.rank]]
			send = send[len(part):]
			return C.op_allgatherv(c.handle, address(part), C.int(len(part)), address(window), &c.counts[0], &c.offsets[0])
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// clip sets c.counts and c.offsets to the parts of the blocks that lie in a window of the result.
func (c *Comm) clip(counts []int, start, length int) {
	c.counts, c.offsets = c.counts[:0], c.offsets[:0]
	inWindow := func(offset int) C.int { return C.int(min(max(offset-start, 0), length)) }
	offset := 0
	for _, count := range counts {
		c.offsets = append(c.offsets, inWindow(offset))
		c.counts = append(c.counts, inWindow(offset+count)-inWindow(offset))
		offset += count
	}
}

// Bcast implements [collective.Comm] with MPI_Bcast.
func (c *Comm) Bcast(buf []byte, root int) error {
	if err := backend.CheckPeer(c, root); err != nil {
		return err
	}
	if err := c.enter(backend.Operation{Kind: backend.Bcast, Detail: uint32(root), Bytes: len(buf)}); err != nil {
		return err
	}
	for part := range slices.Chunk(buf, backend.MaxBytes) {
		err := c.call("MPI_Bcast", func() C.int { return C.op_bcast(c.handle, address(part), C.int(len(part)), C.int(root)) })
		if err != nil {
			return err
		}
	}
	return nil
}

// Split implements [collective.Comm] with MPI_Comm_split. The result is a *Comm.
func (c *Comm) Split(color, key int) (collective.Comm, error) {
	if err := c.enter(backend.Operation{Kind: backend.Split}); err != nil {
		return nil, err
	}
	// Colors and keys may not fit C's int, so MPI gets the first member and the new rank instead.
	members, err := backend.Members(c, color, key)
	if err != nil {
		return nil, err
	}
	joins := members != nil
	if !joins {
		members = []int{c.rank}
	}
	var part *Comm
	err = c.use("MPI_Comm_split", func() error {
		// A job that splits and closes in a loop would run out of communicators.
		if err := c.family.freeClosed(); err != nil {
			return err
		}
		var handle C.op_handle
		rank := slices.Index(members, c.rank)
		if code := C.op_split(c.handle, C.int(members[0]), C.int(rank), &handle); code != 0 {
			return errorOf("MPI_Comm_split", code)
		}
		for i, member := range members {
			members[i] = c.inFamily(member)
		}
		part, err = c.family.add(handle, members)
		return err
	})
	if err != nil {
		return nil, err
	}
	if !joins {
		return nil, part.Close()
	}
	return part, nil
}
