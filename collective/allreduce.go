package collective

import (
	"fmt"
	"math/bits"

	"github.com/outlierprobe/outlierprobe/collective/internal/raw"
	"github.com/outlierprobe/outlierprobe/collective/internal/vector"
	"github.com/outlierprobe/outlierprobe/outlier"
)

// Op is how [Allreduce] combines two numbers: as Go's +, min and max do. So integers wrap around, and NaN spreads.
type Op int

// The operations.
const (
	Sum Op = vector.Sum
	Min Op = vector.Min
	Max Op = vector.Max
)

func (op Op) String() string {
	if op < Sum || op > Max {
		return fmt.Sprintf("Op(%d)", int(op))
	}
	return [...]string{"Sum", "Min", "Max"}[op]
}

// Allreduce replaces each element of x by the sum, minimum or maximum of that
// element over all ranks, which pass equally many. All ranks get the same result, rounding included.
func Allreduce[T outlier.Number](c Comm, x []T, op Op) error {
	what := withShortcut(c, callOn[T]("Allreduce"))
	what.digest = mix(uint64(op), 0) + uint64(len(x))
	what.args = func() string { return fmt.Sprintf("%v of %d values", op, len(x)) }
	var fault error
	if op < Sum || op > Max {
		fault = fmt.Errorf("Allreduce has no %v: use Sum, Min or Max", op)
	}
	// One value fits in the opening.
	if len(x) == 1 && c.Size() <= flatRanks {
		return openWithValues(c, what, x[0], fault, func(all []T) {
			for rank := 1; rank < len(all); rank++ {
				vector.Combine(int(op), all[:1], all[rank:])
			}
			x[0] = all[0]
		})
	}
	if err := open(c, what, fault); err != nil {
		return err
	}
	return allreduce(c, shortcut, x, op)
}

// shortBytes is the size up to which a reduction's time is that of its rounds, and not of its bytes.
const shortBytes = 16 << 10

func allreduce[T outlier.Number](c Comm, exchange exchanger, x []T, op Op) error {
	if c.Size() == 1 || len(x) == 0 {
		return nil
	}
	if c.Size() > flatRanks && len(x)*raw.Size[T]() <= shortBytes {
		return treeOf(c).reduce(x, func(into, from []T) { vector.Combine(int(op), into, from) })
	}
	s := newScratch()
	defer s.release()
	b := butterfly[T]{comm: c, exchange: exchange, scratch: s, op: op, width: 1 << (bits.Len(uint(c.Size())) - 1)}
	b.incoming = s.borrow[T](min(len(x), pieceBytes/raw.Size[T]()))
	rank := c.Rank()
	switch {
	case rank >= b.width:
		b.swap(rank-b.width, x, nil, overwrite)
		b.swap(rank-b.width, nil, x, overwrite)
	case rank+b.width < c.Size():
		b.swap(rank+b.width, nil, x, combined)
		b.rounds(x, 1)
		b.swap(rank+b.width, x, nil, overwrite)
	default:
		b.rounds(x, 1)
	}
	return b.err
}

// butterfly reduces among a power of two of ranks. In each round a rank meets the one whose number differs in one
// bit. A long vector is halved from round to round and put together on the way back, so that a rank receives twice
// its length in all. A short one travels whole, in half as many rounds.
type butterfly[T outlier.Number] struct {
	comm     Comm
	exchange exchanger
	scratch  *scratch
	op       Op
	width    int // the ranks from here on leave their part to rank - width
	incoming []T
	err      error // the first, after which nothing is sent
}

// What becomes of the values that arrive.
const overwrite, combined = false, true

// rounds reduces x over the bits of the rank's number from bit upwards.
func (b *butterfly[T]) rounds(x []T, bit int) {
	rank := b.comm.Rank()
	for ; bit < b.width && len(x)*raw.Size[T]() <= shortBytes; bit *= 2 {
		b.swap(rank^bit, x, x, combined)
	}
	if bit == b.width {
		return
	}
	kept, given := x[:len(x)/2], x[len(x)/2:]
	if rank&bit != 0 {
		kept, given = given, kept
	}
	b.swap(rank^bit, given, kept, combined)
	b.rounds(kept, 2*bit)
	b.swap(rank^bit, kept, given, overwrite)
}

// pieceBytes is how much travels at a time, so that it is still in cache when it is combined.
const pieceBytes = 512 << 10

// swap sends and receives in pieces.
func (b *butterfly[T]) swap(peer int, send, recv []T, combines bool) {
	for n := pieceBytes / raw.Size[T](); len(send)+len(recv) > 0 && b.err == nil; {
		piece := cut(&recv, n)
		room := piece
		if combines {
			room = b.incoming[:len(piece)]
		}
		b.scratch.messages = append(b.scratch.messages[:0], Message{peer, raw.Bytes(cut(&send, n))}, Message{peer, raw.Bytes(room)})
		b.err = b.exchange(b.comm, b.scratch.messages[:1], b.scratch.messages[1:])
		if combines {
			vector.Combine(int(b.op), piece, room)
		}
	}
}

// cut takes up to n elements off the front of x.
func cut[T any](x *[]T, n int) []T {
	front := (*x)[:min(n, len(*x))]
	*x = (*x)[len(front):]
	return front
}
