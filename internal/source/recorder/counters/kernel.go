package counters

import (
	"regexp"
	"strings"

	"github.com/outlierprobe/outlierprobe/internal/source/recorder/symbols"
)

// This file tells system calls that may only look for something from the rest of the time in the kernel.

// For each sample at its return, a brief system call has up to this many in the kernel. A short run may lack a few of the former.
const maxKernelPerReturn, returnsMissedByChance = 20, 2

// No call is watched until a rank's first perf event has opened, which can take this long.
const untilWatchedSeconds = 0.05

// A rank may be looking for a change if it reads in smaller pieces than this, or reads its data more often.
const minBytesPerRead, maxReadsOfData = 1024, 30

// A call takes the kernel about as long as this many bytes do.
const bytesPerCall = 4096

// callKind is what a function's system call is for.
type callKind uint8

const (
	looks      callKind = iota + 1 // for anything, as far as is known
	movesData                      // or, in a function that makes all kinds of calls, may do so
	passesTime                     // as a loop does that polls memory
	changes                        // memory, a file or a process, or is counted by its library
)

var (
	changingCalls = regexp.MustCompile(`(?i)map|brk|madvise|mprotect|write|sync|truncate|fallocate|unlink|fork|clone|spawn|random|futex|pthread_|sem_post`)
	timeCalls     = regexp.MustCompile(`(?i)clock|time|rusage|sleep|yield`)
	dataCalls     = regexp.MustCompile(`(?i)^$|read(v|64|v2|v64)?(_nocancel)?$|syscall|sendfile|copy_file`)
)

func callNamed(function string) callKind {
	function = function[strings.LastIndexByte(function, '.')+1:] // without Go's package
	switch {
	case changingCalls.MatchString(function):
		return changes
	case timeCalls.MatchString(function):
		return passesTime
	case dataCalls.MatchString(function):
		return movesData
	}
	return looks
}

func (e *explainer) callAt(address symbols.Address) callKind {
	kind, known := e.calls[address]
	if known {
		return kind
	}
	switch f := address.File; {
	case isClock(f):
		kind = passesTime
	case f.IsOpenMPRuntime() || f.IsGPUDriver():
		kind = changes
	default:
		kind = callNamed(e.resolver.Function(address).Name)
	}
	e.calls[address] = kind
	return kind
}

// shareRereading returns the part of a rank's reading and writing that may only look for a change.
func (s *samplesHead) shareRereading() float64 {
	if s.BytesRead >= minBytesPerRead*s.Reads && s.BytesRead <= maxReadsOfData*s.NewBytes {
		return 0
	}
	reading := float64(s.BytesRead + bytesPerCall*s.Reads)
	return reading / (reading + float64(s.NewBytes+bytesPerCall*s.Writes))
}

// secondsInCalls returns the time in the kernel in calls that may look for something, and in those that only pass it.
func (e *explainer) secondsInCalls(s *sampled, t tally, c channels) (looking, passing float64) {
	for at, seconds := range t {
		doing, kind := at.activity(), movesData
		if doing != runsKernel && doing != runsFileIO || at.address() == forMemory {
			continue
		}
		if at.address() != 0 {
			kind = e.callAt(s.locate(at.address()))
		}
		switch {
		case kind == passesTime:
			passing += seconds
		case kind == changes:
		case kind == movesData && doing == runsFileIO:
			looking += seconds * s.shareRereading()
		case at.address() == 0:
			looking += seconds * c.unwatchedShare
		default:
			looking += seconds
		}
	}
	return looking, passing
}

// shareOfUnwatched bounds the part of the time in the kernel that polls take where no timer could watch the calls.
// It goes by the samples at their returns, and is for the whole job, as one rank has too few of those.
func (e *explainer) shareOfUnwatched(w world) float64 {
	var unwatched, returning, each float64
	for _, r := range w {
		s, its := &r.sampled, 0.0
		for _, k := range s.kept {
			if k.activity() == runsKernel && k.address() == 0 {
				its += s.secondsPerSample()
			}
		}
		switch {
		case its < max(minLossShare*e.p.Elapsed, untilWatchedSeconds):
			continue
		case s.Method != samplingPerf: // nothing else samples the returns of calls that it does not watch
			return 1
		}
		unwatched, each = unwatched+its, max(each, s.secondsPerSample())
		for _, t := range []tally{s.tally(false), s.tally(true)} {
			for at, seconds := range t {
				if address := s.locate(at.address()); at.activity() == runsProgram && e.resolver.FollowsSystemCall(address) && e.callAt(address) != changes {
					returning += seconds
				}
			}
		}
	}
	if unwatched == 0 {
		return 0
	}
	return min(1, maxKernelPerReturn*(returning+returnsMissedByChance*each)/unwatched)
}
