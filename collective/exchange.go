package collective

import (
	"sync"

	"github.com/outlierprobe/outlierprobe/collective/internal/raw"
	"github.com/outlierprobe/outlierprobe/outlier"
)

// Block is the values that go to a peer, or the room for those that come from it.
type Block[T outlier.Number] struct {
	Peer int
	Data []T
}

// Exchange is the Exchange of a [Comm] on numbers. It concerns only the caller and its peers.
func Exchange[T outlier.Number](c Comm, sends, recvs []Block[T]) error {
	return c.Exchange(messagesOf(sends), messagesOf(recvs))
}

// Pending is an exchange that has been started.
type Pending struct{ wait func() error }

// StartExchange begins an [Exchange] and returns, so that the rank can compute
// meanwhile. Until Wait, it must not change what it sends or touch what it receives.
//
// Other calls may come before Wait, other exchanges included. Messages between
// two ranks match in the order in which they were started, and collective calls
// send messages too: if a rank starts before such a call, its peers must as well.
func StartExchange[T outlier.Number](c Comm, sends, recvs []Block[T]) (*Pending, error) {
	starter, ok := c.(Starter)
	if !ok {
		if err := Exchange(c, sends, recvs); err != nil {
			return nil, err
		}
		return &Pending{func() error { return nil }}, nil
	}
	wait, err := starter.StartExchange(messagesOf(sends), messagesOf(recvs))
	if err != nil {
		return nil, err
	}
	return &Pending{sync.OnceValue(wait)}, nil
}

// Wait returns when all of the exchange's messages have been sent and received. A second Wait returns the same.
func (p *Pending) Wait() error { return p.wait() }

func messagesOf[T outlier.Number](blocks []Block[T]) []Message {
	messages := make([]Message, len(blocks))
	for i, b := range blocks {
		messages[i] = Message{Peer: b.Peer, Data: raw.Bytes(b.Data)}
	}
	return messages
}

// withShortcut makes it part of a call whether c has a shortcut, which a wrapper on some ranks only would hide from those.
func withShortcut(c Comm, what call) call {
	if _, ok := c.(Shortcutter); !ok {
		what.name += " without a Shortcutter"
	}
	return what
}

// exchanger is Comm.Exchange, or shortcut.
type exchanger func(c Comm, sends, recvs []Message) error

// shortcut is the fastest Exchange for a call that has opened withShortcut.
func shortcut(c Comm, sends, recvs []Message) error {
	if shortcutter, ok := c.(Shortcutter); ok {
		return shortcutter.Shortcut(sends, recvs)
	}
	return c.Exchange(sends, recvs)
}
