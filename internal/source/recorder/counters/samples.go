package counters

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sort"
	"time"
	"unique"

	"github.com/outlierprobe/outlierprobe/internal/source/recorder/symbols"
)

// The sampler's blocks mirror ../c/sampler_format.h.
const (
	kindSamples = 16
	kindObjects = 17
)

// How a rank's addresses were sampled, or why they were not. It is 0 for a rank that ended before its first beat.
const (
	samplingPerf = iota + 1
	samplingTimer
	samplingOff
	samplingOldKernel
	samplingSignalTaken
)

// activity is what a thread did when it was sampled. Only the thread that started MPI is sampled while it is blocked.
type activity uint8

const (
	runsProgram activity = iota + 1
	runsKernel
	runsFileIO
	runsUnseen
	blockedOnFile
	blockedAsleep
	blockedOnLock
	blockedOnThreads
	blockedOtherwise
	blockedOnChild

	activities
)

// samplesHead is followed by the samples that were kept, in no order.
type samplesHead struct {
	Method         uint64
	PeriodNanos    uint64 // the time of one thread that each sample stands for
	Taken          uint64 // those that were kept are an even draw from these
	CPUNanos       uint64 // of the process
	KernelNanos    uint64 // of those
	MainCPUNanos   uint64 // of the thread that started MPI
	TimesBlocked   uint64 // that thread, up to the last time that it was seen asleep
	Threads        uint64 // the most that there were at once, without MPI's own
	ThreadsPerCore uint64
	Reads, Writes  uint64 // calls of all threads
	BytesRead      uint64
	NewBytes       uint64     // written, or read from a disk
	CPUs           [64]uint64 // a bit for each CPU that any of the threads may run on
	SharedFiles    [8]uint64  // the inodes of files that the program has mapped for writing, and then zeros
}

// sample is a moment of one thread.
type sample struct {
	ticks uint64
	place uint64 // an address or 0, with the activity in the top byte
}

const (
	sampleBytes   = 16
	activityShift = 56
	forMemory     = 1       // the address of time in the kernel for page faults and mappings. That of another call is the call's, or 0 where they were not watched.
	ofOtherThread = 1 << 63 // than the one that started MPI
)

func (s sample) activity() activity { return activity(s.place &^ ofOtherThread >> activityShift) }
func (s sample) address() uint64    { return s.place & (1<<activityShift - 1) }

// objectHead is followed by the file's path.
type objectHead struct {
	Length            uint64 // with the path; 0 ends the list
	Start, End        uint64 // of the mapped code
	Offset, Inode     uint64 // of that code in the file, and of the file
	Replaced          uint64 // not 0 if other code was mapped there later
	FileSize          int64  // this and the next are set only where there is no build id
	ModifiedUnixNanos int64
	BuildIDLength     uint64
	BuildID           [32]byte
}

// mapping is a file's code in the memory of a rank.
type mapping struct {
	start, end, offset uint64
	file               unique.Handle[symbols.File] // one copy serves all ranks
}

func (m *mapping) holds(address uint64) bool { return address >= m.start && address < m.end }

// sampled is all that the sampler stored for one rank.
type sampled struct {
	samplesHead
	kept     []sample
	mappings []mapping

	startTicks     uint64
	secondsPerTick float64
	isSorted       bool
}

// The reader holds about this many samples of all ranks together, by an even draw from each.
const jobSamplesHeld, leastSamplesHeld = 2_000_000, 128

func (s *sampled) decodeSamples(body []byte, ranks uint64) error {
	n, err := decodeWords(body, &s.samplesHead)
	if err != nil {
		return err
	}
	if s.Method > samplingSignalTaken || s.PeriodNanos > uint64(time.Second) {
		return errors.New("the samples were taken in an unknown way")
	}
	body = body[n:]
	count := min(s.Taken, uint64(len(body)/sampleBytes))
	for count > 0 && binary.LittleEndian.Uint64(body[count*sampleBytes-8:]) == 0 { // the block has more room than is used
		count--
	}
	share := min(count, max(leastSamplesHeld, jobSamplesHeld/ranks))
	s.kept = make([]sample, 0, share)
	for at := range count {
		// Each is drawn with the chance of the room that is left among those that are left.
		if mix(at)%(count-at) >= share-uint64(len(s.kept)) {
			continue
		}
		words := body[at*sampleBytes:]
		next := sample{binary.LittleEndian.Uint64(words), binary.LittleEndian.Uint64(words[8:])}
		if next.activity() >= activities {
			return fmt.Errorf("sample %d has the unknown activity %d", at, next.activity())
		}
		// A running rank's count may have been read after its latest samples.
		if next.activity() != 0 {
			s.kept = append(s.kept, next)
		}
	}
	return nil
}

func (s *sampled) decodeObjects(body []byte) error {
	for {
		var head objectHead
		n, err := decodeWords(body, &head)
		if err != nil || head.Length == 0 {
			return nil // the block is full, or the list ends
		}
		if head.Length < uint64(n) || head.Length > uint64(len(body)) || head.BuildIDLength > uint64(len(head.BuildID)) {
			return fmt.Errorf("object %d is damaged", len(s.mappings))
		}
		if head.Replaced == 0 {
			s.mappings = append(s.mappings, mapping{head.Start, head.End, head.Offset, unique.Make(symbols.File{
				Path: text(body[n:head.Length]), BuildID: string(head.BuildID[:head.BuildIDLength]),
				Size: head.FileSize, ModifiedUnixNanos: head.ModifiedUnixNanos,
			})})
		}
		body = body[head.Length:]
	}
}

// secondsPerSample returns the time of one thread that each kept sample stands for.
func (s *sampled) secondsPerSample() float64 {
	if len(s.kept) == 0 {
		return 0
	}
	return 1e-9 * float64(s.PeriodNanos) * float64(s.Taken) / float64(len(s.kept))
}

// secondsIn returns how long all threads together run the code of some files.
func (s *sampled) secondsIn(isWanted func(symbols.File) bool) (seconds float64) {
	for _, m := range s.mappings {
		if !isWanted(m.file.Value()) {
			continue
		}
		for _, sample := range s.kept {
			if sample.activity() == runsProgram && m.holds(sample.address()) {
				seconds += s.secondsPerSample()
			}
		}
	}
	return seconds
}

// hasAddresses says whether running threads were sampled.
func (s *sampled) hasAddresses() bool { return s.Method == samplingPerf || s.Method == samplingTimer }

// tally has the seconds of each activity at each address. Its samples have no time.
type tally map[sample]float64

// tally is of the thread that started MPI, or of all others.
func (s *sampled) tally(ofOthers bool) tally {
	t, each := tally{}, s.secondsPerSample()
	for _, k := range s.kept {
		if k.place&ofOtherThread != 0 == ofOthers {
			t[sample{place: k.place}] += each
		}
	}
	return t
}

func (s *sampled) secondsOf(t tally, doing activity, isWanted func(symbols.File) bool) (seconds float64) {
	for k, its := range t {
		if k.activity() == doing && isWanted(s.locate(k.address()).File) {
			seconds += its
		}
	}
	return seconds
}

// between returns the samples from start up to end, in seconds since the rank's own start. Only the few ranks that are asked get sorted.
func (s *sampled) between(start, end float64) []sample {
	if !s.isSorted {
		slices.SortFunc(s.kept, func(a, b sample) int { return cmp.Compare(a.ticks, b.ticks) })
		s.isSorted = true
	}
	index := func(seconds float64) int {
		return sort.Search(len(s.kept), func(i int) bool {
			return float64(ticksBetween(s.startTicks, s.kept[i].ticks))*s.secondsPerTick >= seconds
		})
	}
	return s.kept[index(start):index(max(start, end))]
}

// locate turns an address of this rank into one that means the same on all ranks. Its file is empty if it is unknown.
func (s *sampled) locate(address uint64) symbols.Address {
	for _, m := range s.mappings {
		if m.holds(address) {
			return symbols.Address{File: m.file.Value(), Offset: address - m.start + m.offset}
		}
	}
	return symbols.Address{}
}

func (r *Record) readSamples(f *file) {
	r.sampled = f.sampled
	r.sampled.startTicks, r.sampled.secondsPerTick = f.Start, f.SecondsPerTick
	r.callNames = f.names
}

// callName returns the name of a call, from 1, or "".
func (r *Record) callName(call uint16) string {
	if call == 0 || int(call) > len(r.callNames) {
		return ""
	}
	return r.callNames[call-1]
}
