package collective

import "github.com/outlierprobe/outlierprobe/outlier"

// Gatherv gives rank 0 all ranks' values in rank order, and how many came from
// each. The other ranks get nil, and most of them receive next to nothing.
func Gatherv[T outlier.Number](c Comm, local []T) (all []T, counts []int, err error) {
	if err := open(c, callOn[T]("Gatherv"), nil); err != nil {
		return nil, nil, err
	}
	t := treeOf(c)
	counts, err = t.gather(len(local))
	if err != nil {
		return nil, nil, err
	}
	var own lists[T]
	own.add(local...)
	joined, err := t.gatherLists(own)
	if err != nil || t.rank != 0 {
		return nil, nil, err
	}
	return joined.values, counts, nil
}

// GatherText gives rank 0 every rank's text, by rank, and the other ranks nil.
func GatherText(c Comm, local string) ([]string, error) {
	joined, lengths, err := Gatherv(c, []byte(local))
	if err != nil || c.Rank() != 0 {
		return nil, err
	}
	return splitText(joined, lengths), nil
}

// Broadcast returns rank 0's values on every rank. The other ranks need not know how many there are, and their own argument is ignored.
func Broadcast[T outlier.Number](c Comm, values []T) ([]T, error) {
	if err := open(c, callOn[T]("Broadcast"), nil); err != nil {
		return nil, err
	}
	return treeOf(c).broadcastList(values)
}
