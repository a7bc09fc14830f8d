package collective

// Comm is a group of ranks and the few operations on bytes that this package needs.
//
// Rank, Size and Exchange concern only their caller and its peers. All ranks
// call the other methods together, and must pass arguments that agree; the
// functions of this package see to that, so prefer them. Buffers may be empty,
// or longer than 2 GiB. A rank makes one call at a time, over all of its Comms.
type Comm interface {
	// Rank is the caller's number, from 0.
	Rank() int
	// Size is the number of ranks.
	Size() int

	// Allgather fills recv with every rank's send, in rank order. All sends have
	// one length. send and recv do not overlap.
	Allgather(send, recv []byte) error
	// Allgatherv is Allgather where rank r sends counts[r] bytes.
	Allgatherv(send, recv []byte, counts []int) error
	// Bcast copies root's buf into every other rank's.
	Bcast(buf []byte, root int) error
	// Exchange sends and receives all the messages given. Each peer lists their
	// counterparts in one Exchange of its own, and then no order deadlocks.
	// Messages between two ranks match in order and must agree in length; an empty
	// one is skipped. A rank may be its own peer.
	Exchange(sends, recvs []Message) error

	// Split returns the Comm of the ranks that pass the same color, ordered by
	// key and then by their rank here. A negative color gives nil.
	Split(color, key int) (Comm, error)
	// Close releases the Comm. A second Close does nothing.
	Close() error
}

// Pipeliner is a Comm that can tell whether its Allgatherv copes with a huge
// block by itself. For any other Comm, [Allgatherv] assumes that it does not.
type Pipeliner interface {
	// Pipelines gives the same answer on all ranks, which call it together.
	Pipelines() (bool, error)
}

// Starter is a Comm whose Exchange can go on while the rank computes. On any
// other Comm, [StartExchange] returns when the exchange is done.
type Starter interface {
	// StartExchange begins an Exchange. The caller calls wait once, and until then leaves the messages' data alone.
	StartExchange(sends, recvs []Message) (wait func() error, err error)
}

// Shortcutter is a Comm with a faster Exchange for the ranks of a collective call, who are known
// to be there and to agree on every length. [Allreduce] and [Alltoallv] use it.
type Shortcutter interface {
	Shortcut(sends, recvs []Message) error
}

// Message is a [Block] of bytes.
type Message = Block[byte]
