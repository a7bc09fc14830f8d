package counters

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/outlierprobe/outlierprobe/profile"
)

// A counters file is a header block, then other blocks in any order. A reader skips those of a kind that it does not know.
// The structs below mirror those in ../c/format.h: little-endian words without padding.
// Users keep these files, so a change of layout needs a new Version and a reader for the old one.
const (
	magic = "OPCOUNT\n"

	// Version is the version of the layout that the recorder writes.
	// Version 1 has only threads and peers.
	Version = 2
	// MaxFileSize is the most bytes that one rank's counters may take.
	MaxFileSize = 1 << 30

	maxPhases = 128
)

// How far a rank got.
const (
	stateRunning   = iota + 1
	stateFinalized // it reached MPI_Finalize
	stateAborted   // it called MPI_Abort
	stateExited    // it called exit without MPI_Finalize
	stateForeign   // its MPI library is not the recorder's, so nothing was counted
)

const (
	flagOverlap      = 1 << iota // two threads were inside MPI at once
	flagSpilled                  // the disk filled up, and later blocks are not in the file
	flagManyPhases               // there were more phases than fit
	flagOutOfMemory              // some calls or bytes went uncounted
	flagManyThreads              // some threads took no snapshots
	flagLoopsWait                // the user says that loops only wait between their polls
	flagLoopsWork                // or that they work
	flagSharesMemory             // the program made System V shared memory, or mapped more files than are listed
)

const (
	kindThread = iota + 1
	kindPeers
	kindProcess
	kindPhaseNames
	kindSnapshots
	kindAnchored
)

type header struct {
	Magic          [8]byte
	Version        uint64
	Length         uint64 // of this block, with the names that follow the struct
	Total          uint64 // of all blocks
	Instance       uint64 // tells processes of the same rank apart
	World          uint64 // the same for all ranks of one launch; 0 when unknown
	Machine        uint64 // the same for ranks under one kernel
	Rank, Ranks    uint64
	State, Flags   uint64
	StartUnixNanos int64
	SecondsPerTick float64
	Start, Beat    uint64 // ticks at the end of MPI_Init, and at the last sign of life
	Phase          uint64 // index of the current phase; 0 is outside all phases
	PhaseSince     uint64
	Calls          uint64 // number of names
	Host, Command  [256]byte
	CPUs           [64]uint64 // a bit for each CPU that the rank may run on
	Phases         [maxPhases]struct{ Level, Ticks uint64 }
}

type blockHead struct{ Kind, Length uint64 }

// threadHead is followed by one callTotal for each name.
type threadHead struct {
	Call, Since     uint64 // the call in progress, from 1, or 0; and since when that is so
	Poll, PollSince uint64 // the call of a run of polls that found nothing, and its start
	Phases          [maxPhases]struct{ Ticks, Bytes uint64 }
	Sizes           [len(profile.SizeCounts{})]uint64 // by the number of bits in the size
}

type callTotal struct{ Count, Bytes, Ticks uint64 }

// process is what a rank did outside its run, and the communicators of its collectives.
type process struct {
	NanosBeforeInit, NanosAfterFinalize, ExitStatus uint64
	Comms                                           [500]struct{ Key, Collectives uint32 }
}

// phaseName holds only if the program left the phase by it. Otherwise it is the garbage of a call without a name.
type phaseName struct {
	Text  [63]byte
	Holds bool
}

type thread struct {
	threadHead
	calls []callTotal
}

// file is one rank's counters as they are stored.
type file struct {
	header
	names   []string
	threads []thread // the first one started MPI
	peers   []profile.Flow

	process    *process // nil in version 1
	phaseNames []phaseName
	snapshots  []snapshots
	anchored   anchored
	sampled    sampled
}

// errUnwritten marks the file of a rank that died, or ran out of disk, before it could fill it.
var errUnwritten = errors.New("the counters were not written")

func decode(data []byte) (*file, error) {
	f := new(file)
	if err := f.decodeHeader(data); err != nil {
		return nil, err
	}
	for at := f.Length; at < f.Total; {
		var head blockHead
		n, err := decodeWords(data[at:f.Total], &head)
		if err != nil || head.Length < uint64(n) || head.Length > f.Total-at {
			return nil, fmt.Errorf("the block at byte %d is damaged", at)
		}
		body := data[at+uint64(n) : at+head.Length]
		switch head.Kind {
		case kindThread:
			err = f.decodeThread(body)
		case kindPeers:
			err = f.decodePeers(body)
		case kindSamples:
			err = f.sampled.decodeSamples(body, f.Ranks)
		case kindObjects:
			err = f.sampled.decodeObjects(body)
		case kindProcess:
			f.process = new(process)
			_, err = decodeWords(body, f.process)
		case kindPhaseNames:
			f.phaseNames = make([]phaseName, maxPhases)
			_, err = binary.Decode(body, binary.LittleEndian, f.phaseNames)
		case kindSnapshots:
			err = f.decodeSnapshots(body)
		case kindAnchored:
			err = f.decodeAnchored(body)
		}
		if err != nil {
			return nil, fmt.Errorf("the block at byte %d is damaged: %w", at, err)
		}
		at += head.Length
	}
	return f, nil
}

func (f *file) decodeHeader(data []byte) error {
	start := data[:min(len(data), len(magic))]
	if len(bytes.Trim(start, "\x00")) == 0 {
		return errUnwritten
	}
	if string(start) != magic {
		return errors.New("not a file of counters")
	}
	if len(data) >= 16 {
		if version := binary.LittleEndian.Uint64(data[8:]); version < 1 || version > Version {
			return fmt.Errorf("the counters have format %d, and this outlierprobe reads up to %d: use a newer one", version, Version)
		}
	}
	n, err := decodeWords(data, &f.header)
	switch {
	case err == nil && f.Total > uint64(len(data)) && f.Flags&flagSpilled != 0:
		return errUnwritten
	case err != nil || f.Total > uint64(len(data)):
		return fmt.Errorf("the file is cut short at %d bytes", len(data))
	case f.Ranks > profile.MaxRanks:
		return fmt.Errorf("%d ranks are more than the limit of %d", f.Ranks, profile.MaxRanks)
	case f.Rank >= f.Ranks:
		return fmt.Errorf("there is no rank %d among %d", f.Rank, f.Ranks)
	case f.Length < uint64(n) || f.Length > f.Total || f.State < stateRunning || f.State > stateForeign ||
		f.Phase >= maxPhases || !(f.SecondsPerTick >= 0 && f.SecondsPerTick <= 1):
		return errors.New("the header is damaged")
	}
	f.names = splitNames(data[n:f.Length])
	if uint64(len(f.names)) != f.Calls {
		return fmt.Errorf("the header names %d calls, not %d", len(f.names), f.Calls)
	}
	return nil
}

// lastNames spares a large job the splitting of the same list for each rank.
var lastNames atomic.Pointer[nameList]

type nameList struct {
	field string
	names []string
}

func splitNames(field []byte) []string {
	list := lastNames.Load()
	if list == nil || list.field != string(field) {
		list = &nameList{string(field), strings.Fields(text(field))}
		lastNames.Store(list)
	}
	return list.names
}

func (f *file) decodeThread(body []byte) error {
	var t thread
	n, err := decodeWords(body, &t.threadHead)
	if err != nil {
		return err
	}
	if t.Call > f.Calls || t.Poll > f.Calls {
		return errors.New("the call in progress has no name")
	}
	t.calls = make([]callTotal, len(f.names))
	for i := range t.calls {
		size, err := decodeWords(body[n:], &t.calls[i])
		if err != nil {
			return err
		}
		n += size
	}
	f.threads = append(f.threads, t)
	return nil
}

// decodeWords is binary.Decode for a struct of numbers without padding, less the reflection that would take most of the time for a large job.
func decodeWords[T any](data []byte, into *T) (int, error) {
	memory := unsafe.Slice((*byte)(unsafe.Pointer(into)), unsafe.Sizeof(*into))
	if cpu.IsBigEndian || len(data) < len(memory) {
		return binary.Decode(data, binary.LittleEndian, into)
	}
	return copy(memory, data), nil
}

// text returns the C string in field.
func text(field []byte) string {
	field, _, _ = bytes.Cut(field, []byte{0})
	return string(field)
}

// add sums counts, stopping at the largest that a profile can hold.
func add(sum int64, n uint64) int64 {
	return sum + int64(min(n, uint64(math.MaxInt64-sum)))
}
