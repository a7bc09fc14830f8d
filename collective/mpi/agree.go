//go:build cgo

package mpi

// #include "binding.h"
import "C"

import (
	"unsafe"

	"github.com/outlierprobe/outlierprobe/collective/internal/backend"
)

// carriedBytes is the longest result of an Allgather that agree carries along: the opening of a call on 256 ranks.
const carriedBytes = 4 << 10

// agreement is a message of agree.
type agreement struct {
	operation backend.Operation
	exchanged bool // some rank has made an exchange since the last agreement by messages
	blocks    [carriedBytes]byte
}

// agreementBuffers are the message that goes out and the one that comes in. They are in C's memory so as to need no
// pinning, and the process's lock guards them.
var agreementBuffers = (*[2]agreement)(C.malloc(C.size_t(unsafe.Sizeof([2]agreement{}))))

// withBlocks returns the message as far as the first n bytes of its blocks.
func (a *agreement) withBlocks(n int) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(a)), int(unsafe.Offsetof(a.blocks))+n)
}

// enter returns nil once all ranks are known to go on to op. MPI's collective calls cannot be interrupted,
// and hang or mix up data when a rank is gone or in another one, so each is preceded by this.
func (c *Comm) enter(op backend.Operation) error {
	afterExchange, err := c.agree(op, nil, nil)
	// A stray message may have failed one rank in the last round, when the others had heard from it already.
	if afterExchange && err == nil {
		_, err = c.agree(op, nil, nil)
	}
	return err
}

// agree checks that all ranks have called op, and gathers their send into recv on the way. Unless they meet in
// shared memory, it is Bruck's allgather, in log P rounds of plain messages, where a farewell or any other surprise shows.
func (c *Comm) agree(op backend.Operation, send, recv []byte) (afterExchange bool, err error) {
	err = c.use(op.Kind.String(), func() error {
		c.agreements++
		if c.rings.Meet(op.Digest(), send, recv) {
			return nil
		}
		own, theirs := &agreementBuffers[0], &agreementBuffers[1]
		own.operation, own.exchanged, c.exchanged = op, c.exchanged, false
		gathered := copy(own.blocks[:], send)
		for distance := 1; distance < c.size; distance *= 2 {
			n := min(gathered, len(recv)-gathered)
			from, to := c.neighbors(distance)
			if err := c.swapAgreements(from, theirs.withBlocks(carriedBytes), to, own.withBlocks(n), op); err != nil {
				return err
			}
			if theirs.operation != op {
				return c.family.fail(backend.OperationsDiffer(c.inFamily(from), theirs.operation, c.inFamily(c.rank), op))
			}
			own.exchanged = own.exchanged || theirs.exchanged
			gathered += copy(own.blocks[gathered:], theirs.blocks[:n])
		}
		// The blocks start with the caller's own.
		fromOwn := copy(recv[c.rank*len(send):], own.blocks[:])
		copy(recv, own.blocks[fromOwn:gathered])
		afterExchange = own.exchanged
		return nil
	})
	return afterExchange, err
}

// neighbors returns the ranks at a distance after and before the caller, around the ring.
func (c *Comm) neighbors(distance int) (after, before int) {
	return (c.rank + distance) % c.size, (c.rank + c.size - distance) % c.size
}

func (c *Comm) swapAgreements(from int, room []byte, to int, data []byte, op backend.Operation) error {
	b := &c.batch
	b.messages = b.messages[:0]
	c.add(b, messageOf(c.handle, data, to, C.OP_TAG_OPERATION, false))
	c.add(b, messageOf(c.handle, room, from, C.OP_TAG_OPERATION, true))
	if len(c.started) > 0 {
		C.op_post(&b.messages[0], 2)
	} else if C.op_exchange(&b.messages[0], 2) == 2 {
		return nil
	}
	return c.wait(b, op.Kind.String())
}
