package backend

import (
	"fmt"

	"github.com/outlierprobe/outlierprobe/collective"
)

// Kind is one of a Comm's collective methods.
type Kind uint32

// The kinds.
const (
	Allgather Kind = iota
	Allgatherv
	Bcast
	Split
)

func (k Kind) String() string {
	return [...]string{"Allgather", "Allgatherv", "Bcast", "Split", "another call"}[min(k, Split+1)]
}

// Operation is what all ranks must agree on when they call a collective method. It holds no pointer, so that it can travel.
type Operation struct {
	Kind   Kind
	Detail uint32 // the root of a Bcast, or a digest of an Allgatherv's counts
	Bytes  int    // that each rank ends up with
}

// AllgathervOf returns the Operation of an Allgatherv.
func AllgathervOf(counts []int) Operation {
	op := Operation{Kind: Allgatherv}
	for _, count := range counts {
		op.Bytes += count
		op.Detail = (op.Detail ^ uint32(count) ^ uint32(uint64(count)>>32)) * 16777619
	}
	return op
}

// Digest tells operations apart in one word.
func (o Operation) Digest() uint64 {
	return uint64(o.Bytes)*0x9e3779b97f4a7c15 ^ uint64(o.Detail)<<32 ^ uint64(o.Kind)
}

func (o Operation) String() string {
	switch o.Kind {
	case Split:
		return o.Kind.String()
	case Bcast:
		return fmt.Sprintf("Bcast of %d bytes from rank %d", o.Bytes, o.Detail)
	}
	return fmt.Sprintf("%v of %d bytes", o.Kind, o.Bytes)
}

// The errors below word a rank's mistake, the same on every back end.

// OperationsDiffer blames rank for another operation than other's.
func OperationsDiffer(rank int, its Operation, other int, others Operation) *collective.RankError {
	if its.Kind == Allgatherv && its.String() == others.String() {
		return Mismatch(rank, "its counts for %v are not those of rank %d", its, other)
	}
	return Mismatch(rank, "it runs %v, but rank %d runs %v", its, other, others)
}

// LengthsDiffer blames a sender for a message that does not fit. sent is a number, or words for one.
func LengthsDiffer(sender int, sent string, receiver, expected int) *collective.RankError {
	return Mismatch(sender, "it sends %s bytes, but rank %d expects %d", sent, receiver, expected)
}

// LeftEarly blames a rank that another still waits for.
func LeftEarly(rank, waiter int, operation string) *collective.RankError {
	return Mismatch(rank, "it has returned or closed its Comm while rank %d still needs it in %s", waiter, operation)
}

// Mismatch blames a rank with an error that is a [collective.ErrMismatch].
func Mismatch(rank int, format string, args ...any) *collective.RankError {
	return &collective.RankError{Rank: rank, Err: fmt.Errorf("%w: %s", collective.ErrMismatch, fmt.Sprintf(format, args...))}
}
