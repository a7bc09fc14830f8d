package empi

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/outlierprobe/outlierprobe/collective"
	"github.com/outlierprobe/outlierprobe/collective/internal/backend"
	"github.com/outlierprobe/outlierprobe/collective/internal/raw"
)

// agreement precedes each collective method, since empi hangs or leaves stale data where ranks differ.
type agreement struct {
	operation backend.Operation
	block     [16]byte // a short Allgather, such as the opening of a call, needs no round of its own
}

// agree checks that all ranks have called op, and gathers their send into recv on the way.
func (c *comm) agree(op backend.Operation, send, recv []byte) error {
	own, all := []agreement{{operation: op}}, make([]agreement, c.size)
	copy(own[0].block[:], send)
	if err := c.gather(raw.Bytes(own), raw.Bytes(all), slices.Repeat([]int{raw.Size[agreement]()}, c.size)); err != nil {
		return err
	}
	for rank, a := range all {
		if a.operation != all[0].operation {
			return backend.OperationsDiffer(c.inEmpi(rank), a.operation, c.inEmpi(0), all[0].operation)
		}
		recv = recv[copy(recv, a.block[:len(send)]):]
	}
	return nil
}

func (c *comm) Allgather(send, recv []byte) error {
	if err := backend.CheckAllgather(c, send, recv); err != nil {
		return err
	}
	if len(send) <= len(agreement{}.block) {
		return c.agree(backend.Operation{Kind: backend.Allgather, Bytes: len(recv)}, send, recv)
	}
	return c.Allgatherv(send, recv, slices.Repeat([]int{len(send)}, c.size))
}

func (c *comm) Allgatherv(send, recv []byte, counts []int) error {
	if err := backend.CheckAllgatherv(c, send, recv, counts); err != nil {
		return err
	}
	if err := c.agree(backend.AllgathervOf(counts), nil, nil); err != nil {
		return err
	}
	return c.gather(send, recv, counts)
}

// gather has no counterpart in empi. An Allgather moves the start of every
// block, padded to about twice the mean, and broadcasts move what is longer.
func (c *comm) gather(send, recv []byte, counts []int) error {
	if c.closed {
		return backend.ErrClosed
	}
	const slack = 256 // padding that costs less than one broadcast's latency
	width := min(slices.Max(counts), 2*len(recv)/c.size+slack, backend.MaxBytes/c.size)
	if c.members != nil {
		width = 0 // empi has no communicator of a part
	}
	start, starts := make([]byte, width), make([]byte, width*c.size)
	copy(start, send)
	if width > 0 {
		if err := c.call("AllGatherU8", func() error { return c.empi.AllGatherU8(starts, start) }); err != nil {
			return err
		}
	}
	for rank, count := range counts {
		block := recv[:count]
		if rank == c.rank {
			copy(block, send)
		}
		gathered := copy(block, starts[rank*width:][:width])
		if err := c.broadcast(block[gathered:], rank); err != nil {
			return err
		}
		recv = recv[count:]
	}
	return nil
}

// Pipelines spares collective.Allgatherv from separating what Allgatherv broadcasts anyway.
func (c *comm) Pipelines() (bool, error) { return true, nil }

func (c *comm) Bcast(buf []byte, root int) error {
	if err := backend.CheckPeer(c, root); err != nil {
		return err
	}
	if err := c.agree(backend.Operation{Kind: backend.Bcast, Detail: uint32(root), Bytes: len(buf)}, nil, nil); err != nil {
		return err
	}
	return c.broadcast(buf, root)
}

func (c *comm) broadcast(buf []byte, root int) error {
	if c.members == nil {
		return c.move("BcastU8", buf, c.rank == root, func(part []byte) error { return c.empi.BcastU8(root, part) })
	}
	// The ranks that have the data double in each step.
	place := (c.rank - root + c.size) % c.size
	for have := 1; have < c.size; have *= 2 {
		var err error
		switch {
		case place < have && place+have < c.size:
			err = c.transfer(transfer{from: c.rank, to: (c.rank + have) % c.size, data: buf})
		case place >= have && place < 2*have:
			err = c.transfer(transfer{from: (c.rank - have + c.size) % c.size, to: c.rank, data: buf})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

type transfer struct {
	from, to int
	data     []byte
}

// Exchange has only blocking calls to work with. They cannot deadlock, because all ranks take the transfers in one order.
func (c *comm) Exchange(sends, recvs []collective.Message) error {
	if c.closed {
		return backend.ErrClosed
	}
	if err := backend.CheckExchange(c, sends, recvs); err != nil {
		return err
	}
	backend.CopyOwn(c.rank, sends, recvs)
	var transfers []transfer
	for _, m := range sends {
		transfers = append(transfers, transfer{c.rank, m.Peer, m.Data})
	}
	for _, m := range recvs {
		transfers = append(transfers, transfer{m.Peer, c.rank, m.Data})
	}
	slices.SortStableFunc(transfers, func(a, b transfer) int { return cmp.Or(a.from-b.from, a.to-b.to) })
	var err error
	for _, t := range transfers {
		err = cmp.Or(err, c.transfer(t)) // the peers need the rest, also after a message that does not fit
	}
	return err
}

// transfer does the caller's side of t, unless it is on both. The length goes first, since empi tells none.
func (c *comm) transfer(t transfer) error {
	if t.from == t.to || len(t.data) == 0 {
		return nil
	}
	from, to := c.inEmpi(t.from), c.inEmpi(t.to)
	name, do := "RecvU8", func(part []byte) error { return c.empi.RecvU8(from, Tag, part) }
	if t.from == c.rank {
		name, do = "SendU8", func(part []byte) error { return c.empi.SendU8(to, Tag, part) }
	}
	sent := []int{len(t.data)}
	if err := c.move(name, raw.Bytes(sent), t.from == c.rank, do); err != nil {
		return err
	}
	if sent[0] != len(t.data) {
		return cmp.Or[error](c.move(name, make([]byte, sent[0]), false, do), backend.LengthsDiffer(from, strconv.Itoa(sent[0]), to, len(t.data)))
	}
	return c.move(name, t.data, t.from == c.rank, do)
}

// move passes data to one of empi's calls, outwards if the rank sends and otherwise inwards. It copies the data in parts:
// cgo panics on an address within an object that also holds a Go pointer, such as an array in a struct.
func (c *comm) move(name string, data []byte, sends bool, do func(part []byte) error) error {
	for part := range slices.Chunk(data, min(1<<20, backend.MaxBytes)) {
		c.staging = slices.Grow(c.staging[:0], len(part))
		staged := c.staging[:len(part)]
		if sends {
			copy(staged, part)
		}
		if err := c.call(name, func() error { return do(staged) }); err != nil {
			return err
		}
		if !sends {
			copy(part, staged)
		}
	}
	return nil
}
