package commtest

import (
	"errors"
	"fmt"
	"slices"

	"github.com/outlierprobe/outlierprobe/collective"
)

// Mistake is something that a job can get wrong with a Comm's own methods, and that plain MPI answers with a hang or
// with stale data. It may end the Comm's communication, so each needs a new one.
type Mistake struct {
	Name string
	// commit returns the rank's first error. The last rank is the one that errs.
	commit func(r *rank) error
	kind   mistakeKind
}

type mistakeKind int

const (
	lastIsBlamed   mistakeKind = iota
	lastReturns                // and is blamed
	eitherIsBlamed             // two ranks differ, and neither knows what the others do
)

// Mistakes lists those that every back end of this module turns into an error.
func Mistakes() []Mistake {
	return []Mistake{
		{"a short message", sendsToFirst(10, 100), lastIsBlamed},
		{"a long message", sendsToFirst(100, 10), lastIsBlamed},
		{"a large message that is short", sendsToFirst(large, 2*large), lastIsBlamed},
		{"a large message that is long", sendsToFirst(2*large, large), lastIsBlamed},
		{"a large message with one byte more", sendsToFirst(large+1, large), lastIsBlamed},
		{"a message in several parts that is long", sendsToFirst(16<<20, 8<<20), lastIsBlamed},
		{"waiting for a message that nobody sends", waitsInVain, eitherIsBlamed},
		{"a message that is sent before a Bcast and received after it", strayMessage, eitherIsBlamed},
		{"a message that is sent before Allreduce and received after it", strayBeforeAllreduce, eitherIsBlamed},
		{"another length in Bcast", func(r *rank) error { return r.Bcast(make([]byte, r.onLast(100, 10)), 0) }, eitherIsBlamed},
		{"another root in Bcast", func(r *rank) error { return r.Bcast(make([]byte, 10), r.onLast(1, 0)) }, eitherIsBlamed},
		{"other counts in Allgatherv", otherCounts, eitherIsBlamed},
		{"Split for a collective call", splitAlone, eitherIsBlamed},
		{"returning before Agree", unlessLast(func(*rank) error { return nil }), lastReturns},
		{"returning before Bcast", unlessLast(func(r *rank) error { return r.Bcast(make([]byte, large), r.size-1) }), lastReturns},
		{"returning before Split", unlessLast(func(r *rank) error { return errorOf(r.Split(0, 0)) }), lastReturns},
		{"returning before a receive", unlessLast(func(r *rank) error { return r.Exchange(nil, toLast(r, 10, 10)) }), lastReturns},
		{"returning before an exchange", unlessLast(func(r *rank) error { return r.Exchange(toLast(r, large), toLast(r, large)) }), lastReturns},
		{"returning before two started exchanges", unlessLast(waitsInReverse), lastReturns},
		{"returning before a call on a part", leavesPart(false), lastReturns},
		{"returning before a call on a part, which it closes", leavesPart(true), lastReturns},
	}
}

// Run makes the mistake on c, which has at least two ranks, and closes c. All ranks call it. It returns nil if the
// caller is told of the mistake by its next collective calls at the latest, or is the rank that returns early.
func (m Mistake) Run(c collective.Comm) error {
	r := &rank{Comm: c, self: c.Rank(), size: c.Size()}
	err := m.commit(r)
	if m.kind != lastReturns || r.self != r.size-1 {
		// A rank may finish one call that another has failed in.
		for calls := 0; calls < 2 && err == nil; calls++ {
			err = collective.Agree(c, nil)
		}
		r.fails("the mistake", err, collective.ErrMismatch)
		if m.kind != eitherIsBlamed {
			r.blames(err, r.size-1, "")
		}
	}
	if err := errors.Join(r.failure, c.Close()); err != nil {
		return fmt.Errorf("%s: rank %d: %w", m.Name, r.self, err)
	}
	return nil
}

func errorOf[T any](_ T, err error) error { return err }

func unlessLast(call func(*rank) error) func(*rank) error {
	return func(r *rank) error {
		if r.self == r.size-1 {
			return nil
		}
		return call(r)
	}
}

func toLast(r *rank, lengths ...int) (messages []collective.Message) {
	for _, n := range lengths {
		messages = append(messages, collective.Message{Peer: r.size - 1, Data: make([]byte, n)})
	}
	return messages
}

func sendsToFirst(sent, expected int) func(*rank) error {
	return func(r *rank) error {
		switch r.self {
		case r.size - 1:
			return r.Exchange([]collective.Message{{Peer: 0, Data: pattern(1, sent)}}, nil)
		case 0:
			room := make([]byte, expected+sent)
			err := r.Exchange(nil, []collective.Message{{Peer: r.size - 1, Data: room[:expected]}})
			r.expect(err != nil, "%d bytes passed for %d", sent, expected)
			r.sameBytes("the memory after the receive", room[expected:], make([]byte, sent))
			return err
		}
		return nil
	}
}

func strayMessage(r *rank) error {
	if r.self == r.size-1 {
		if err := r.Exchange([]collective.Message{{Peer: 0, Data: []byte{1}}}, nil); err != nil {
			return err
		}
	}
	if err := r.Bcast(make([]byte, large), 0); err != nil || r.self != 0 {
		return err
	}
	return r.Exchange(nil, toLast(r, 1))
}

// strayBeforeAllreduce sends in the second step, when a Comm may have set up a shortcut.
func strayBeforeAllreduce(r *rank) error {
	x := make([]int, 5000)
	err := collective.Allreduce(r.Comm, x, collective.Sum)
	if r.self == r.size-1 && err == nil {
		err = r.Exchange([]collective.Message{{Peer: r.size - 2, Data: []byte{1}}}, nil)
	}
	if err == nil {
		err = collective.Allreduce(r.Comm, x, collective.Sum)
	}
	if err != nil || r.self != r.size-2 {
		return err
	}
	return r.Exchange(nil, toLast(r, 1))
}

func otherCounts(r *rank) error {
	counts := slices.Repeat([]int{2}, r.size)
	if r.self == r.size-1 {
		counts[0], counts[1] = 1, 3
	}
	return r.Allgatherv(make([]byte, counts[r.self]), make([]byte, 2*r.size), counts)
}

func splitAlone(r *rank) error {
	if r.self == r.size-1 {
		return errorOf(r.Split(0, 0))
	}
	return nil
}

// waitsInVain has the last rank wait on a part, so that no message of the others' next call can reach its receive.
func waitsInVain(r *rank) error {
	part, err := r.Split(0, 0)
	if err != nil || r.self != r.size-1 {
		return err
	}
	return part.Exchange(nil, []collective.Message{{Peer: 0, Data: make([]byte, 1)}})
}

func waitsInReverse(r *rank) error {
	var started [2]*collective.Pending
	for i := range started {
		var err error
		started[i], err = collective.StartExchange(r.Comm, nil, []collective.Block[int]{{Peer: r.size - 1, Data: make([]int, 1)}})
		if err != nil {
			return err
		}
	}
	return errors.Join(started[1].Wait(), started[0].Wait())
}

func leavesPart(closes bool) func(*rank) error {
	return func(r *rank) error {
		part, err := r.Split(0, -r.self)
		switch {
		case err != nil:
			return err
		case r.self < r.size-1:
			return collective.Agree(part, nil)
		case closes:
			r.succeeds("Close", part.Close())
		}
		return nil
	}
}
