package rebalance

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/outlierprobe/outlierprobe/collective"
)

// Migrate carries out a plan. Every rank of c calls it with the same plan. It calls pack for each item
// that leaves the rank, and then unpack for each that arrives, both in the order of plan.Moves.
// An item's data has any length. pack may use its buffer again, and unpack may keep its data.
//
// pack must leave the item where it is. If Migrate returns nil, every item has arrived, and each rank
// drops those that it packed. If pack or unpack fails on any rank, all ranks get that error and still
// hold all their old items: each drops those that it unpacked. After an error of pack, there are none.
func Migrate(c collective.Comm, plan *Plan, pack func(id int) ([]byte, error), unpack func(id int, data []byte) error) error {
	if err := collective.Same(c, "rebalance.Migrate with "+summarize(plan)); err != nil {
		return err
	}
	if plan == nil {
		return errors.New("rebalance.Migrate needs a plan")
	}
	outgoing, err := packAll(c, plan.Moves, pack)
	if err := collective.Agree(c, err); err != nil {
		return err
	}
	incoming, err := collective.Alltoallv(c, outgoing)
	if err != nil {
		return err
	}
	return collective.Agree(c, unpackAll(c.Rank(), plan.Moves, incoming, unpack))
}

// summarize tells plans apart. Ranks with different moves would take one item's data for another's.
func summarize(plan *Plan) string {
	if plan == nil {
		return "no plan"
	}
	var text []byte
	for _, m := range plan.Moves {
		for _, number := range [...]int{m.Item, m.From, m.To} {
			text = binary.AppendVarint(text, int64(number))
		}
	}
	return fmt.Sprintf("plan %08x of %d moves", crc32.ChecksumIEEE(text), len(plan.Moves))
}

// packAll returns a block for each rank, in which each item's data follows its length.
func packAll(c collective.Comm, moves []Move, pack func(id int) ([]byte, error)) ([][]byte, error) {
	blocks := make([][]byte, c.Size())
	for _, m := range moves {
		if min(m.From, m.To) < 0 || max(m.From, m.To) >= c.Size() || m.From == m.To {
			return nil, &ItemError{m.Item, fmt.Errorf("cannot move from rank %d to rank %d in a job of %d", m.From, m.To, c.Size())}
		}
		if m.From != c.Rank() {
			continue
		}
		data, err := pack(m.Item)
		if err != nil {
			return nil, fmt.Errorf("packing item %d: %w", m.Item, err)
		}
		block := bytes.NewBuffer(blocks[m.To]) // doubles, where append would grow by a quarter
		block.Write(binary.AppendUvarint(block.AvailableBuffer(), uint64(len(data))))
		block.Write(data)
		blocks[m.To] = block.Bytes()
	}
	return blocks, nil
}

func unpackAll(rank int, moves []Move, blocks [][]byte, unpack func(id int, data []byte) error) error {
	for _, m := range moves {
		if m.To != rank {
			continue
		}
		length, start := binary.Uvarint(blocks[m.From])
		end := start + int(length)
		if err := unpack(m.Item, blocks[m.From][start:end:end]); err != nil {
			return fmt.Errorf("unpacking item %d from rank %d: %w", m.Item, m.From, err)
		}
		blocks[m.From] = blocks[m.From][end:]
	}
	return nil
}
