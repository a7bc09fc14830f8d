// Package shmring gathers and exchanges blocks between ranks of one host through shared memory.
//
// Each rank streams its data through a small ring of slots that stays in cache, and its
// peers copy it out at the same time. That overlaps every copy, and avoids the
// kernel's cross-process copy, which runs at half the speed of memory.
package shmring

import (
	"slices"
	"sync/atomic"

	"github.com/outlierprobe/outlierprobe/collective"
	"github.com/outlierprobe/outlierprobe/collective/internal/backend"
	"github.com/outlierprobe/outlierprobe/collective/internal/raw"
)

const (
	chunkBytes = 32 << 10
	slots      = 16

	// spinsBeforeIdle is about the time that a running peer takes for a few chunks.
	spinsBeforeIdle = 1024
)

// ring holds the chunks that one rank has sent.
type ring struct {
	labels  [slots]atomic.Uint64 // 0 for a free slot; the rank fills them in, and a chunk's last reader clears them
	readers [slots]struct {      // that have had a chunk for everyone, in cache lines of their own
		atomic.Int64
		_ [120]byte
	}
	interrupted atomic.Bool // only rank 0's is used
	_           [124]byte   // the chunks start on a cache line
	chunks      [slots][chunkBytes]byte
}

// Rings is one rank's view of the memory that all ranks share: a ring for each, and two meetings.
type Rings struct {
	rank, size int
	memory     []byte
	rings      []ring
	meetings   []meeting
	met        uint64 // how often Meet has been called

	sent         []uint32 // chunks so far, by addressee; the last is everyone
	senders      []sender
	sends, recvs []collective.Message // what remains of them
	round        uint64               // of looking for chunks
}

type sender struct {
	direct, toAll uint32 // chunks so far
	tried         uint64 // the last round that looked in its ring
}

func memoryBytes(size int) int { return size*raw.Size[ring]() + 2*raw.Size[meeting]() }

func newRings(rank, size int, memory []byte) *Rings {
	return &Rings{
		rank: rank, size: size, memory: memory, rings: raw.As[ring](memory), meetings: raw.As[meeting](memory[size*raw.Size[ring]():]),
		sent: make([]uint32, size+1), senders: make([]sender, size),
	}
}

// labelOf tells a chunk from all others in a ring.
func labelOf(to int, sequence uint32) uint64 { return uint64(to+1)<<32 | uint64(sequence) }

func (r *ring) find(label uint64) int {
	for slot := range r.labels {
		if r.labels[slot].Load() == label {
			return slot
		}
	}
	return -1
}

// Interrupt ends every rank's transfer that would wait, now and later. r may be nil.
func (r *Rings) Interrupt() {
	if r != nil {
		r.rings[0].interrupted.Store(true)
	}
}

// Exchange is that of collective.Comm for ranks that agree on all lengths and on the order of their calls. It
// calls idle while it is kept waiting, and returns false if it is interrupted.
func (r *Rings) Exchange(sends, recvs []collective.Message, idle func()) bool {
	backend.CopyOwn(r.rank, sends, recvs)
	isOwn := func(m collective.Message) bool { return m.Peer == r.rank }
	r.sends, r.recvs = slices.DeleteFunc(append(r.sends, sends...), isOwn), slices.DeleteFunc(append(r.recvs, recvs...), isOwn)
	return r.transfer(false, nil, idle)
}

// Allgatherv is that of collective.Comm, and otherwise as Exchange.
func (r *Rings) Allgatherv(send, recv []byte, counts []int, idle func()) bool {
	r.sends = append(r.sends, collective.Message{Peer: r.size, Data: send})
	var own []byte
	for rank, count := range counts {
		if rank == r.rank {
			own = recv[:count]
		} else {
			r.recvs = append(r.recvs, collective.Message{Peer: rank, Data: recv[:count]})
		}
		recv = recv[count:]
	}
	return r.transfer(true, own, idle)
}

// transfer also copies what it sends to own, while that is in cache.
func (r *Rings) transfer(toAll bool, own []byte, idle func()) bool {
	isDone := func(m collective.Message) bool { return len(m.Data) == 0 }
	for spins := 0; ; spins++ {
		r.sends, r.recvs = slices.DeleteFunc(r.sends, isDone), slices.DeleteFunc(r.recvs, isDone)
		if len(r.sends)+len(r.recvs) == 0 {
			return true
		}
		if len(r.sends) > 0 {
			if chunk := r.send(&r.sends[0]); chunk != nil {
				spins, own = 0, own[raw.Copy(own, chunk):]
			}
		}
		r.round++
		for i := range r.recvs {
			if r.receive(&r.recvs[i], toAll) {
				spins = 0
			}
		}
		if spins*max(len(r.recvs), 1) > spinsBeforeIdle {
			if r.rings[0].interrupted.Load() {
				return false
			}
			idle()
		}
	}
}

// send puts the next chunk of m in the rank's ring, if that has room, and returns it.
func (r *Rings) send(m *collective.Message) (chunk []byte) {
	own := &r.rings[r.rank]
	slot := own.find(0)
	if slot < 0 {
		return nil
	}
	n := raw.Copy(own.chunks[slot][:], m.Data)
	chunk, m.Data = m.Data[:n], m.Data[n:]
	own.labels[slot].Store(labelOf(m.Peer, r.sent[m.Peer]))
	r.sent[m.Peer]++
	return chunk
}

// receive takes the next chunk of m, if that is there. Messages from one peer come in order, so only its first may.
func (r *Rings) receive(m *collective.Message, toAll bool) bool {
	theirs, from := &r.rings[m.Peer], &r.senders[m.Peer]
	addressee, sequence := r.rank, &from.direct
	if toAll {
		addressee, sequence = r.size, &from.toAll
	}
	slot, isFirst := theirs.find(labelOf(addressee, *sequence)), from.tried != r.round
	from.tried = r.round
	if slot < 0 || !isFirst {
		return false
	}
	m.Data = m.Data[raw.Copy(m.Data, theirs.chunks[slot][:]):]
	*sequence++
	if !toAll || theirs.readers[slot].Add(1)%int64(r.size-1) == 0 {
		theirs.labels[slot].Store(0)
	}
	return true
}
