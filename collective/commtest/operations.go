package commtest

import (
	"bytes"
	"math/rand/v2"
	"slices"

	"github.com/outlierprobe/outlierprobe/collective"
)

// large is past the size up to which MPI libraries buffer a message.
const large = 300_001

// pattern returns n bytes that depend on seed and do not repeat.
func pattern(seed, n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8), byte(seed >> 16)}).Read(data) // it never fails
	return data
}

func (r *rank) sameBytes(what string, got, want []byte) {
	r.expect(bytes.Equal(got, want), "%s: the %d bytes received are not the %d sent", what, len(got), len(want))
}

func allgather(r *rank) {
	for _, n := range []int{0, 1, 13, large / r.size} {
		blocks := r.everyRank(func(rank int) []byte { return pattern(rank, n) })
		recv := make([]byte, n*r.size)
		r.succeeds("Allgather", r.Allgather(blocks[r.self], recv))
		r.sameBytes("Allgather", recv, slices.Concat(blocks...))
	}
}

func allgatherv(r *rank) {
	for _, sizeOf := range []func(rank int) int{
		func(int) int { return 0 },
		func(rank int) int { return rank },
		func(rank int) int { return rank % 2 * large / r.size },
		func(rank int) int { return 3 + rank/max(r.size-1, 1)*4*large },
	} {
		blocks := r.everyRank(func(rank int) []byte { return pattern(rank, sizeOf(rank)) })
		want := slices.Concat(blocks...)
		recv := make([]byte, len(want))
		r.succeeds("Allgatherv", r.Allgatherv(blocks[r.self], recv, r.everyRank(sizeOf)))
		r.sameBytes("Allgatherv", recv, want)
	}
}

func bcast(r *rank) {
	for i, n := range []int{0, 5, large} {
		root, buf := i%r.size, make([]byte, n)
		if r.self == root {
			buf = pattern(root, n)
		}
		r.succeeds("Bcast", r.Bcast(buf, root))
		r.sameBytes("Bcast", buf, pattern(root, n))
	}
}

// exchange has every rank send several messages to every rank, itself included.
func exchange(r *rank) {
	sizes := []int{large / r.size, 0, 7, 7}
	content := func(from, to, i int) []byte { return pattern((from*r.size+to)*len(sizes)+i, sizes[i]) }
	var sends, recvs []collective.Message
	for i, n := range sizes {
		for peer := range r.size {
			sends = append(sends, collective.Message{Peer: peer, Data: content(r.self, peer, i)})
			recvs = append(recvs, collective.Message{Peer: r.size - 1 - peer, Data: make([]byte, n)})
		}
	}
	r.succeeds("Exchange", r.Exchange(sends, recvs))
	for i, m := range recvs {
		r.sameBytes("Exchange", m.Data, content(m.Peer, r.self, i/r.size))
	}
	r.succeeds("Exchange of nothing", r.Exchange(nil, nil))
}

// embeddedBuffers uses arrays that share an object with a Go pointer, which cgo refuses to pass to C unless it knows their type.
func embeddedBuffers(r *rank) {
	state := &struct {
		sent, received [4]byte
		all            []byte
	}{sent: [4]byte{1, 2, 3, 4}, all: make([]byte, 4*r.size)}
	r.succeeds("Allgather", r.Allgather(state.sent[:], state.all))
	r.sameBytes("Allgather", state.all, bytes.Repeat(state.sent[:], r.size))
	next, previous := (r.self+1)%r.size, (r.self+r.size-1)%r.size
	r.succeeds("Exchange", r.Exchange([]collective.Message{{Peer: next, Data: state.sent[:]}}, []collective.Message{{Peer: previous, Data: state.received[:]}}))
	r.sameBytes("Exchange", state.received[:], state.sent[:])
	state.received[0] = byte(r.self + 1)
	r.succeeds("Bcast", r.Bcast(state.received[:], 0))
	r.sameBytes("Bcast", state.received[:], state.sent[:])
}

// badArguments are the same on all ranks, so each can refuse them without waiting.
func badArguments(r *rank) {
	one, ones := []byte{1}, slices.Repeat([]int{1}, r.size)
	for what, err := range map[string]error{
		"a short result of Allgather":  r.Allgather(one, make([]byte, r.size-1)),
		"a short result of Allgatherv": r.Allgatherv(one, make([]byte, r.size-1), ones),
		"too few counts":               r.Allgatherv(one, make([]byte, r.size), ones[1:]),
		"a root past the last rank":    r.Bcast(one, r.size),
		"a negative peer":              r.Exchange([]collective.Message{{Peer: -1, Data: one}}, nil),
		"an unreceived own message":    r.Exchange([]collective.Message{{Peer: r.self, Data: one}}, nil),
	} {
		r.expect(err != nil, "%s is accepted", what)
	}
}

func split(r *rank) {
	// Even and odd ranks, in reverse, with colors that do not fit 32 bits.
	part, err := r.Split(r.self%2*(int(^uint(0)>>2)+1), -r.self)
	if !r.succeeds("Split", err) {
		return
	}
	var members []int
	for rank := r.size - 1; rank >= 0; rank-- {
		if rank%2 == r.self%2 {
			members = append(members, rank)
		}
	}
	r.equal("rank and size in the part", []int{part.Rank(), part.Size()}, []int{slices.Index(members, r.self), len(members)})
	got, err := collective.Allgather(part, r.self)
	r.succeeds("Allgather in the part", err)
	r.equal("members of the part", got, members)

	inPart := &rank{Comm: part, self: part.Rank(), size: part.Size()}
	for _, test := range []func(*rank){allgatherv, bcast, exchange, check, splitOffFirst} {
		test(inPart)
	}
	inPart.selectsRight("in a part", func(rank int) []int64 { return randomInts(rank, 9000) }, 0.5)
	r.succeeds("in a part", inPart.failure)

	r.succeeds("Close", part.Close())
	r.succeeds("a second Close", part.Close())
	_, err = collective.Allgather(part, 1)
	r.expect(err != nil, "a closed Comm still works")
}

func splitOffFirst(r *rank) {
	rest, err := r.Split(min(r.self-1, 0), 0)
	if !r.succeeds("Split", err) || !r.expect((rest == nil) == (r.self == 0), "only a negative color must give nil") || rest == nil {
		return
	}
	got, err := collective.Allgather(rest, r.self)
	r.succeeds("Allgather without the first rank", err)
	r.equal("ranks after the first", got, r.everyRank(func(rank int) int { return rank })[1:])
	r.succeeds("Close", rest.Close())
}
