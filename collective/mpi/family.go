//go:build cgo

package mpi

// #include "binding.h"
import "C"

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/outlierprobe/outlierprobe/collective"
)

// family is a Comm from Open and all that were split from it. Their first failure ends the communication of all.
//
// No rank waits for one that is gone. Two ranks greet each other before their first message on a Comm, and a rank
// that closes or fails bids farewell to all that it is in touch with, and to any that greets it later. The
// farewell matches whatever receive waits for that rank, whose owner then fails in turn.
type family struct {
	first   *Comm
	comms   []*Comm // that are not freed yet
	failure *collective.RankError
	reason  []byte         // the failure as it is sent
	pinner  runtime.Pinner // of reason
}

// peer is what a rank knows of another on one Comm.
type peer struct {
	state  peerState
	posted [2]uint32 // sends to it, and receives from it
}

type peerState uint8

const (
	unknown peerState = iota
	inTouch
	unheard // it has sent data that came after Close
	gone    // its farewell has come
)

func (c *Comm) setPeer(peer int, state peerState) {
	c.peerCounts[c.peers[peer].state]--
	c.peerCounts[state]++
	c.peers[peer].state = state
}

// maxReasonBytes keeps a reason short enough for any library to send it at once.
const maxReasonBytes = 1024

func (f *family) add(handle C.op_handle, members []int) (*Comm, error) {
	rank, size := placeIn(handle)
	c := &Comm{family: f, handle: handle, rank: rank, size: size, members: members, peers: make([]peer, size)}
	if code := C.op_dup(handle, &c.longHandle); code != 0 {
		return nil, errorOf("MPI_Comm_dup", code)
	}
	// The partners of agree need no greeting.
	for distance := 1; distance < size; distance *= 2 {
		after, before := c.neighbors(distance)
		c.setPeer(after, inTouch)
		c.setPeer(before, inTouch)
	}
	f.first, f.comms = cmp.Or(f.first, c), append(f.comms, c)
	return c, nil
}

// fail ends the family's communication, unless it has ended, and returns its first failure.
func (f *family) fail(failure *collective.RankError) error {
	if f.failure != nil {
		return f.failure
	}
	f.failure = failure
	f.reason = append(binary.AppendUvarint(nil, uint64(failure.Rank)), failure.Err.Error()...)
	f.reason = f.reason[:min(len(f.reason), maxReasonBytes)]
	f.pinner.Pin(&f.reason[0])
	for _, c := range f.comms {
		c.rings.Interrupt()
		c.leave()
	}
	return failure
}

// leave gives up the receives that are under way on c, and bids its peers farewell.
func (c *Comm) leave() {
	if c.hasLeft {
		return
	}
	c.hasLeft = true
	for _, b := range c.batches() {
		for i := range b.messages {
			if m := &b.messages[i]; m.is_receive != 0 {
				C.op_cancel(m)
				_ = c.hear(m) // only the first failure counts
			}
		}
	}
	for rank, p := range c.peers {
		if p.state != unknown {
			c.bidFarewell(rank)
		}
	}
}

// bidFarewell needs no wait, because the peer receives it before any rank's Close ends.
func (c *Comm) bidFarewell(peer int) {
	f := c.family
	farewell := messageOf(c.handle, nil, peer, C.OP_TAG_CLOSED, false)
	if f.failure != nil {
		reason := messageOf(c.longHandle, f.reason, peer, C.OP_TAG_FAILED, false) // it would not fit every receive
		C.op_send_unwatched(&reason)
		farewell.tag = C.OP_TAG_FAILED
	}
	C.op_send_unwatched(&farewell)
}

// hear notes a farewell, if a receive has met one that is new. It returns the peer's failure, if that is why it left.
func (c *Comm) hear(m *C.op_message) *collective.RankError {
	peer := int(m.peer)
	if m.got_tag != C.OP_TAG_CLOSED && m.got_tag != C.OP_TAG_FAILED || c.peers[peer].state == gone {
		return nil
	}
	c.setPeer(peer, gone)
	if m.got_tag == C.OP_TAG_CLOSED {
		return nil
	}
	reason := receive(C.op_message{comm: c.longHandle, peer: m.peer, tag: C.OP_TAG_FAILED, bytes: maxReasonBytes})
	rank, n := binary.Uvarint(reason)
	text, isMismatch := strings.CutPrefix(string(reason[n:]), collective.ErrMismatch.Error())
	if isMismatch {
		return &collective.RankError{Rank: int(rank), Err: fmt.Errorf("%w%s", collective.ErrMismatch, text)}
	}
	return &collective.RankError{Rank: int(rank), Err: errors.New(text)}
}

// receive returns a message that is known to come, and to have at most m's bytes.
func receive(m C.op_message) []byte {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	room := make([]byte, m.bytes+1)
	pinner.Pin(&room[0])
	m = messageOf(m.comm, room[:m.bytes], int(m.peer), m.tag, true)
	m.only_its_tag = 1
	C.op_exchange(&m, 1)
	for m.pending != 0 {
		C.op_wait(&m, 1)
	}
	return room[:max(m.got_bytes, 0)]
}
