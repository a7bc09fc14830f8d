package input

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/outlierprobe/outlierprobe/internal/text/display"
	"github.com/outlierprobe/outlierprobe/internal/text/files"
	"github.com/outlierprobe/outlierprobe/internal/text/table"
	"github.com/outlierprobe/outlierprobe/profile"
)

// fields reads the numbers of a line and keeps the first error, so that a reader checks once a line.
type fields struct{ err error }

// scan hands each line, without the spaces around it, to read, and then calls end. It stops at an error, and blames the line.
func (f *fields) scan(in *files.Input, read func(line []byte), end func() error) error {
	lines := in.Lines()
	for f.err == nil && lines.Scan() {
		read(bytes.TrimSpace(lines.Bytes()))
	}
	if f.err == nil && lines.Err() == nil {
		f.err = cmp.Or(end(), f.err)
	}
	if f.err != nil {
		return lines.Blame(f.err)
	}
	return lines.Err()
}

func (f *fields) fail(text []byte, want string) {
	if f.err == nil {
		f.err = fmt.Errorf(`expected %s, found "%s"`, want, display.Clip(string(text[:min(len(text), 200)]), 40))
	}
}

// amount reads a finite number that is not negative.
func (f *fields) amount(text []byte) float64 {
	value := table.PlainNumber(text)
	if !(value >= 0 && value <= math.MaxFloat64) {
		f.fail(text, "a number that is not negative")
		return 0
	}
	return value
}

func (f *fields) count(text []byte) int64 { return whole(f.amount(text)) }

// rank reads a whole number below limit.
func (f *fields) rank(text []byte, limit int) int {
	rank, isWhole := table.Digits(text)
	if !isWhole || rank >= int64(limit) {
		f.fail(text, fmt.Sprintf("a rank from 0 to %d", limit-1))
		return 0
	}
	return int(rank)
}

// whole and plus stop at the largest int64.
func whole(amount float64) int64 {
	if amount >= math.MaxInt64 {
		return math.MaxInt64
	}
	return int64(math.Round(amount))
}

func plus(a, b int64) int64 { return min(a, math.MaxInt64-b) + b }

// outsideMPI is a difference of rounded times, which can come out just below zero or with stray digits.
func outsideMPI(elapsed, inMPI float64) float64 {
	seconds := max(0, elapsed-inMPI)
	if seconds > 1e6 {
		return seconds
	}
	return math.Round(seconds*1e9) / 1e9
}

// extended returns s with at least n elements.
func extended[E any](s []E, n int) []E { return grown(s, n, 0) }

// interner keeps one copy of each name, and numbers them from 1. Number 0 is the empty name.
type interner struct {
	ids   map[string]int32
	names []string
	last  int32 // names come in runs
}

func (in *interner) id(name []byte) int32 {
	if in.ids == nil {
		in.ids, in.names = map[string]int32{"": 0}, []string{""}
	}
	if in.names[in.last] == string(name) {
		return in.last
	}
	id, ok := in.ids[string(name)]
	if !ok {
		id = int32(len(in.names))
		in.names = append(in.names, string(name))
		in.ids[in.names[id]] = id
	}
	in.last = id
	return id
}

func (in *interner) intern(name []byte) string {
	id := in.id(name)
	return in.names[id]
}

// maxFunctions is several times what MPI has. It bounds the search of a rank's list.
const maxFunctions = 4096

// callTally sums calls by rank and function, in a linked list for each rank.
type callTally struct {
	names   interner
	latest  []int32 // by rank: its last entry, counting from 1
	entries []callEntry
}

type callEntry struct {
	count, bytesSent int64
	seconds, fastest float64
	name, previous   int32
}

// of returns the entry for a rank's use of a function, which is valid until the next call.
func (t *callTally) of(rank int, name []byte, f *fields) *callEntry {
	id := t.names.id(name)
	if id > maxFunctions {
		f.err = fmt.Errorf("there are more MPI functions than the limit of %d", maxFunctions)
	}
	t.latest = extended(t.latest, rank+1)
	for at := t.latest[rank]; at > 0; at = t.entries[at-1].previous {
		if t.entries[at-1].name == id {
			return &t.entries[at-1]
		}
	}
	n := len(t.entries)
	t.entries = extended(t.entries, n+1)
	t.entries[n].name, t.entries[n].previous, t.latest[rank] = id, t.latest[rank], int32(n+1)
	return &t.entries[n]
}

func (t *callTally) sorted() []profile.Call {
	calls := slices.Grow([]profile.Call(nil), len(t.entries))
	for rank, at := range t.latest {
		first := len(calls)
		for ; at > 0; at = t.entries[at-1].previous {
			e := t.entries[at-1]
			calls = append(calls, profile.Call{
				Rank: rank, Name: t.names.names[e.name], Count: e.count, BytesSent: e.bytesSent, Seconds: e.seconds, FastestSeconds: e.fastest,
			})
		}
		slices.Reverse(calls[first:]) // mpiP's are now in order, which is quick to sort
		slices.SortFunc(calls[first:], func(a, b profile.Call) int { return cmp.Compare(a.Name, b.Name) })
	}
	return calls
}

// flowTally sums the traffic between pairs of ranks. It merges whenever it has
// grown fourfold, so its size follows the number of pairs and not that of messages.
type flowTally struct {
	flows    []profile.Flow
	merged   int
	expected int // a guess
}

func (t *flowTally) add(f profile.Flow) {
	if f.From == f.To {
		return
	}
	t.flows = grown(t.flows, len(t.flows)+1, t.expected)
	t.flows[len(t.flows)-1] = f
	if len(t.flows) > 4*t.merged+1<<16 {
		t.sorted()
	}
}

func (t *flowTally) sorted() []profile.Flow {
	slices.SortFunc(t.flows, func(a, b profile.Flow) int { return cmp.Or(a.From-b.From, a.To-b.To) })
	merged := t.flows[:0]
	for _, f := range t.flows {
		if n := len(merged); n > 0 && merged[n-1].From == f.From && merged[n-1].To == f.To {
			merged[n-1].Bytes, merged[n-1].Messages = plus(merged[n-1].Bytes, f.Bytes), plus(merged[n-1].Messages, f.Messages)
		} else {
			merged = append(merged, f)
		}
	}
	t.flows, t.merged = merged, len(merged)
	return merged
}

// maxValues bounds ranks times regions, or times columns, which a few lines of a file could set at will.
const maxValues = 1 << 26

func checkSize(ranks, series int, noun string) error {
	if ranks < 1 || ranks > profile.MaxRanks || ranks*series > maxValues {
		return fmt.Errorf("%s and %s pass the limit of 1 to %d ranks, or %d for their product", display.Count(ranks, "rank"), display.Count(series, noun), profile.MaxRanks, maxValues)
	}
	return nil
}

// newTimes returns a phase with compute and MPI times, in which every rank is still missing.
func newTimes(name string, ranks int) *profile.Phase {
	return &profile.Phase{Name: name, Metrics: []profile.Metric{profile.Compute.Unknown(ranks), profile.MPI.Unknown(ranks)}}
}

func hasTimes(phase *profile.Phase, rank int) bool { return !math.IsNaN(phase.Metrics[0].Values[rank]) }

// addTimes adds a rank's times to a phase from newTimes.
func addTimes(phase *profile.Phase, rank int, elapsed, compute, inMPI float64) {
	computes, waits := phase.Metrics[0].Values, phase.Metrics[1].Values
	if hasTimes(phase, rank) {
		elapsed += computes[rank] + waits[rank]
		compute, inMPI = compute+computes[rank], inMPI+waits[rank]
	}
	computes[rank], waits[rank], phase.Elapsed = compute, inMPI, max(phase.Elapsed, elapsed)
}

// bytesSent sums the calls' bytes for each rank that has times in whole.
func bytesSent(whole *profile.Phase, calls []profile.Call) profile.Metric {
	sent := profile.BytesSent.Unknown(len(whole.Metrics[0].Values))
	for rank := range sent.Values {
		if hasTimes(whole, rank) {
			sent.Values[rank] = 0
		}
	}
	for _, c := range calls {
		sent.Values[c.Rank] += float64(c.BytesSent)
	}
	return sent
}

func errTwice(rank int) error { return fmt.Errorf("rank %d comes a second time; %w", rank, errOneRun) }

var errSecondRun = fmt.Errorf("another run starts here; %w", errOneRun)
