//go:build cgo

package mpi

// #include "binding.h"
import "C"

import (
	"fmt"
	"slices"
	"time"

	"github.com/outlierprobe/outlierprobe/collective/internal/backend"
)

// waiting is a rank's wait for one message, and its part in the search for a deadlock by edge chasing.
//
// A rank that has waited for long sends a probe to its peer. The peer passes it on only if it has not posted that
// message's counterpart, and has itself waited for long. So a probe ends at a rank that computes or whose message is
// under way, however slowly. One that passes a rank twice in one wait has gone round a circle that nothing can break.
type waiting struct {
	comm      *Comm
	message   *C.op_message
	operation string
	since     time.Time
	probes    int      // that the rank has started, each after twice the wait of the last
	newest    [2]int64 // of the labels that it has sent; dropping older ones spares a slow rank a probe from every other
}

// probe says what its sender waits for.
type probe struct {
	label     [2]int64 // when it was started, and by which rank of the job
	sender    int
	operation string
	comm      *Comm // on which it has come
}

func (w *waiting) lookForDeadlock() error {
	if time.Since(w.since) > backend.Patience<<w.probes {
		if err := w.comm.family.checkMessages(); err != nil {
			return err
		}
		w.probes++
		w.passOn([2]int64{time.Now().UnixNano(), int64(process.rank)})
	}
	for _, p := range unansweredProbes() {
		if w.probes == 0 || w.message.pending == 0 {
			break
		}
		if c := w.comm; p.label == w.newest {
			return c.family.fail(backend.Mismatch(c.inFamily(c.rank), "deadlock: it waits in %s for rank %d, while rank %d waits for it in %s",
				w.operation, c.inFamily(int(w.message.peer)), p.sender, p.operation))
		}
		w.passOn(p.label)
	}
	return nil
}

// checkMessages finds a mistake in any message under way. Its peer may be stuck in it, although both have done their part.
func (f *family) checkMessages() error {
	for _, c := range f.comms {
		for _, b := range c.batches() {
			for i := range b.messages {
				if C.op_poll(&b.messages[i]) == 0 {
					return c.failOn(&b.messages[i], "Exchange")
				}
			}
		}
	}
	return nil
}

// unansweredProbes takes all that have come, and returns those whose senders wait for what the rank has yet to post.
func unansweredProbes() (probes []probe) {
	for _, f := range process.families {
		for _, c := range f.comms {
			next := C.op_message{comm: c.longHandle, tag: C.OP_TAG_PROBE, only_its_tag: 1}
			for C.op_probe(&next, 0) == 0 && next.tag == C.OP_TAG_PROBE {
				p := probe{comm: c, sender: c.inFamily(int(next.peer))}
				var number uint32
				var isReceive int
				_, _ = fmt.Sscan(string(receive(next)), &p.label[0], &p.label[1], &number, &isReceive, &p.operation) // passOn wrote it
				if int32(number-c.peers[next.peer].posted[1-isReceive]) > 0 {
					probes = append(probes, p)
				}
			}
		}
	}
	return probes
}

// passOn sends a probe to the rank that is waited for, unless it is old or the last one is still under way.
func (w *waiting) passOn(label [2]int64) {
	b := &w.comm.probing
	if slices.Compare(label[:], w.newest[:]) <= 0 || b.isPending() {
		return
	}
	w.newest = label
	text := fmt.Appendln(nil, label[0], label[1], w.message.number, w.message.is_receive, w.operation)
	b.pinner.Unpin()
	b.pinner.Pin(&text[0])
	b.messages = append(b.messages[:0], messageOf(w.comm.longHandle, text, int(w.message.peer), C.OP_TAG_PROBE, false))
	C.op_post(&b.messages[0], 1)
}
