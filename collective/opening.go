package collective

import (
	"reflect"
	"sync"

	"github.com/outlierprobe/outlierprobe/collective/internal/raw"
	"github.com/outlierprobe/outlierprobe/outlier"
)

// call is what all ranks must agree on.
type call struct {
	name   string
	kind   reflect.Kind  // of the elements; Invalid when there are none
	digest uint64        // of the arguments
	args   func() string // the arguments in words, or nil
}

func callOn[T outlier.Number](name string) call {
	return call{name: name, kind: reflect.TypeFor[T]().Kind()}
}

func (c *call) describe() string {
	text := c.name
	if c.kind != reflect.Invalid {
		text += " on " + c.kind.String()
	}
	if c.args != nil {
		text += " with " + c.args()
	}
	return text
}

// Signatures that no call has, since a call's is odd.
const (
	faulted = 0 // the rank's input is bad
	mixed   = 2 // the ranks of a subtree differ
)

func (c *call) signature() uint64 {
	name := uint64(c.kind) << 32
	for i := range len(c.name) {
		name = (name ^ uint64(c.name[i])) * 0x100000001b3
	}
	return mix(c.digest, name) | 1
}

// mix folds a word into a digest. Unlike hash/maphash, it is the same in every process.
func mix(digest, word uint64) uint64 {
	digest = (digest ^ word) + 0x9e3779b97f4a7c15
	digest = (digest ^ digest>>30) * 0xbf58476d1ce4e5b9
	digest = (digest ^ digest>>27) * 0x94d049bb133111eb
	return digest ^ digest>>31
}

// header opens every call. Its size never varies, so that different calls
// still meet in a well-formed round and can be told apart.
type header struct {
	value     [1]uint64 // room for any number
	signature uint64
}

func newHeader[T outlier.Number](what call, value T, fault error) (h header) {
	if fault == nil {
		h.signature = what.signature()
		raw.As[T](h.value[:])[0] = value
	}
	return h
}

// headerBuffers are no scratch, or every call would keep the large buffers of an earlier one from being collected.
var headerBuffers = sync.Pool{New: func() any { return new([maxFlatRanks + 1]header) }}

// open runs a call's first round. If a rank has a fault or makes another call, it fails on all ranks.
func open(c Comm, what call, fault error) error {
	_, err := openWithTotal(c, what, 0, fault)
	return err
}

// openWithTotal is open that also adds up a count of every rank.
func openWithTotal(c Comm, what call, count int, fault error) (total int64, err error) {
	if c.Size() <= flatRanks {
		err = openWithValues(c, what, count, fault, func(counts []int) { total = sum(counts) })
		return total, err
	}
	own, t := newHeader(what, int64(count), fault), treeOf(c)
	merged := []header{own}
	err = t.reduce(merged, func(into, from []header) {
		into[0].value[0] += from[0].value[0]
		if into[0].signature != from[0].signature {
			into[0].signature = mixed
		}
	})
	if err != nil {
		return 0, err
	}
	if merged[0].signature == faulted || merged[0].signature == mixed {
		return 0, explainByTree(t, own, what, fault)
	}
	return int64(merged[0].value[0]), nil
}

// openWithValues is open that also passes every rank's value to use, which must not keep them.
func openWithValues[T outlier.Number](c Comm, what call, value T, fault error, use func(values []T)) error {
	size := c.Size()
	if size > flatRanks {
		values := make([]T, size)
		err := open(c, what, fault)
		if err == nil {
			err = c.Allgather(raw.Bytes([]T{value}), raw.Bytes(values))
		}
		if err == nil {
			use(values)
		}
		return err
	}
	buffer := headerBuffers.Get().(*[maxFlatRanks + 1]header)
	defer headerBuffers.Put(buffer)
	all, own := buffer[:size], buffer[size:size+1]
	own[0] = newHeader(what, value, fault)
	if err := c.Allgather(raw.Bytes(own), raw.Bytes(all)); err != nil {
		return err
	}
	for _, h := range all {
		if h.signature == faulted || h.signature != own[0].signature {
			return explain(c, findDissent(all), what, fault)
		}
	}
	// Each value moves down to where only headers that were already read lay.
	values, stride := raw.As[T](all), raw.Size[header]()/raw.Size[T]()
	for rank := range all {
		values[rank] = values[rank*stride]
	}
	use(values[:size])
	return nil
}

// Agree turns one rank's failure into every rank's. It returns nil if all ranks
// pass nil, and otherwise a [RankError] with the text of the lowest rank's error.
// Call it after work that can fail on some ranks only, such as reading a file.
func Agree(c Comm, err error) error {
	return open(c, call{name: "Agree"}, err)
}

// Same returns nil if all ranks pass the same settings, and otherwise an error
// that quotes those of the rank that differs from the majority.
func Same(c Comm, settings string) error {
	return open(c, call{name: settings}, nil)
}
