package collective

import (
	"errors"
	"fmt"
	"slices"

	"github.com/outlierprobe/outlierprobe/collective/internal/raw"
)

// dissent is why a call could not open.
type dissent struct {
	rank   int // the lowest with a fault or, if none has one, with another call than most
	others int // how many more there are
	usual  int // the lowest rank that makes the call of most; -1 for a fault
}

func findDissent(all []header) dissent {
	votes := map[uint64]int{}
	for _, h := range all {
		votes[h.signature]++
	}
	if votes[faulted] > 0 {
		rank := slices.IndexFunc(all, func(h header) bool { return h.signature == faulted })
		return dissent{rank: rank, others: votes[faulted] - 1, usual: -1}
	}
	usual := 0
	for rank, h := range all {
		if votes[h.signature] > votes[all[usual].signature] {
			usual = rank
		}
	}
	rank := slices.IndexFunc(all, func(h header) bool { return h.signature != all[usual].signature })
	return dissent{rank: rank, others: len(all) - votes[all[usual].signature] - 1, usual: usual}
}

// explainByTree is explain where no rank has the others' headers yet.
func explainByTree(t tree, own header, what call, fault error) error {
	all, err := t.gather(own)
	if err != nil {
		return err
	}
	found := make([]dissent, 1)
	if t.rank == 0 {
		found[0] = findDissent(all)
	}
	if err := t.broadcast(found); err != nil {
		return err
	}
	return explain(t.comm, found[0], what, fault)
}

// explain asks the ranks concerned for their side, and gives all ranks one error.
func explain(c Comm, d dissent, what call, fault error) error {
	if d.usual < 0 {
		text, err := textOf(c, d.rank, fmt.Sprint(fault))
		if err != nil {
			return err
		}
		return &RankError{Rank: d.rank, Others: d.others, Err: errors.New(text)}
	}
	oddCall, err := textOf(c, d.rank, what.describe())
	if err != nil {
		return err
	}
	usualCall, err := textOf(c, d.usual, what.describe())
	if err != nil {
		return err
	}
	return &RankError{
		Rank: d.rank, Others: d.others,
		Err: fmt.Errorf("%w: it runs %s, but rank %d runs %s", ErrMismatch, oddCall, d.usual, usualCall),
	}
}

// textOf returns the text that root passes.
func textOf(c Comm, root int, text string) (string, error) {
	length := []int64{int64(len(text))}
	if err := c.Bcast(raw.Bytes(length), root); err != nil {
		return "", err
	}
	buf := make([]byte, length[0])
	copy(buf, text)
	err := c.Bcast(buf, root)
	return string(buf), err
}
