package collective

import (
	"slices"

	"github.com/outlierprobe/outlierprobe/collective/internal/raw"
)

// Up to flatRanks, a call opens with a header from every rank to every rank. On more, it goes up and down a tree.
const maxFlatRanks = 256

var flatRanks = maxFlatRanks // tests lower it

// fanOut is the base of the tree: seven ranks in eight are leaves, and 100,000 ranks make six levels.
const fanOut = 8

// tree is the caller's place in a tree of a Comm's ranks, whose root is rank 0.
// A rank's subtree is the run of ranks that starts with it, so gathering keeps the order of ranks.
type tree struct {
	comm     Comm
	rank     int
	parent   int   // of every rank but 0
	children []int // ascending
	end      int   // the first rank after the subtree
}

// treeOf finds a rank's parent by clearing the lowest digit that is not 0, in base fanOut.
func treeOf(c Comm) tree {
	t := tree{comm: c, rank: c.Rank()}
	size, span := c.Size(), 1
	for ; span < size && t.rank%(span*fanOut) == 0; span *= fanOut {
		for child := t.rank + span; child < min(t.rank+span*fanOut, size); child += span {
			t.children = append(t.children, child)
		}
	}
	t.parent, t.end = t.rank-t.rank%(span*fanOut), min(t.rank+span, size)
	return t
}

// withChildren returns a message for each child, by its index in t.children.
func (t tree) withChildren(data func(i int) []byte) []Message {
	messages := make([]Message, len(t.children))
	for i, child := range t.children {
		messages[i] = Message{Peer: child, Data: data(i)}
	}
	return messages
}

func (t tree) receiveFromChildren(room func(i int) []byte) error {
	if len(t.children) == 0 {
		return nil
	}
	return t.comm.Exchange(nil, t.withChildren(room))
}

func (t tree) sendToParent(data []byte) error {
	if t.rank == 0 {
		return nil
	}
	return t.comm.Exchange([]Message{{Peer: t.parent, Data: data}}, nil)
}

// broadcast copies rank 0's x into every other rank's, which has the same length.
func (t tree) broadcast[T any](x []T) error {
	data := raw.Bytes(x)
	if t.rank != 0 && len(x) > 0 {
		if err := t.comm.Exchange(nil, []Message{{Peer: t.parent, Data: data}}); err != nil {
			return err
		}
	}
	if len(t.children) == 0 {
		return nil
	}
	sends := t.withChildren(func(int) []byte { return data })
	slices.Reverse(sends) // the deepest subtree has the longest way to go
	return t.comm.Exchange(sends, nil)
}

// broadcastList returns rank 0's x, whose length only it knows.
func (t tree) broadcastList[T any](x []T) ([]T, error) {
	length := []int{len(x)}
	if err := t.broadcast(length); err != nil {
		return nil, err
	}
	if t.rank != 0 {
		x = make([]T, length[0])
	}
	return x, t.broadcast(x)
}

// reduce merges all ranks' x in the order of ranks, and gives every rank the result.
func (t tree) reduce[T any](x []T, merge func(into, from []T)) error {
	parts := make([]T, len(t.children)*len(x))
	part := func(i int) []T { return parts[i*len(x):][:len(x)] }
	if err := t.receiveFromChildren(func(i int) []byte { return raw.Bytes(part(i)) }); err != nil {
		return err
	}
	for i := range t.children {
		merge(x, part(i))
	}
	if err := t.sendToParent(raw.Bytes(x)); err != nil {
		return err
	}
	return t.broadcast(x)
}

// gather gives rank 0 every rank's value, and the other ranks nil.
func (t tree) gather[T any](own T) ([]T, error) {
	all := make([]T, t.end-t.rank)
	all[0] = own
	err := t.receiveFromChildren(func(i int) []byte {
		end := t.end
		if i+1 < len(t.children) {
			end = t.children[i+1]
		}
		return raw.Bytes(all[t.children[i]-t.rank : end-t.rank])
	})
	if err != nil {
		return nil, err
	}
	if t.rank == 0 {
		return all, nil
	}
	return nil, t.sendToParent(raw.Bytes(all))
}

// lists are several lists of values, end to end.
type lists[T any] struct {
	values  []T
	lengths []int
}

func (l *lists[T]) add(list ...T) {
	l.values, l.lengths = append(l.values, list...), append(l.lengths, len(list))
}

// next takes the first list off l.
func (l *lists[T]) next() []T {
	list := l.values[:l.lengths[0]]
	l.values, l.lengths = l.values[len(list):], l.lengths[1:]
	return list
}

// gatherLists joins the ranks' first lists, their second lists and so on, each in the order of ranks.
// All ranks have equally many. Only rank 0's result is whole.
func (t tree) gatherLists[T any](own lists[T]) (lists[T], error) {
	parts := make([]lists[T], len(t.children))
	err := t.receiveFromChildren(func(i int) []byte {
		parts[i].lengths = make([]int, len(own.lengths))
		return raw.Bytes(parts[i].lengths)
	})
	if err != nil {
		return own, err
	}
	err = t.receiveFromChildren(func(i int) []byte {
		parts[i].values = make([]T, sum(parts[i].lengths))
		return raw.Bytes(parts[i].values)
	})
	if err != nil {
		return own, err
	}
	joined := own
	if len(parts) > 0 {
		joined = joinLists(slices.Insert(parts, 0, own))
	}
	if err := t.sendToParent(raw.Bytes(joined.lengths)); err != nil {
		return own, err
	}
	return joined, t.sendToParent(raw.Bytes(joined.values))
}

func joinLists[T any](parts []lists[T]) lists[T] {
	total := 0
	for _, part := range parts {
		total += len(part.values)
	}
	joined := lists[T]{make([]T, 0, total), make([]int, len(parts[0].lengths))}
	for i := range joined.lengths {
		for p := range parts {
			list := parts[p].next()
			joined.values = append(joined.values, list...)
			joined.lengths[i] += len(list)
		}
	}
	return joined
}

func sum(counts []int) (total int64) {
	for _, count := range counts {
		total += int64(count)
	}
	return total
}
