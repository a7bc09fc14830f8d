package counters

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/outlierprobe/outlierprobe/internal/source/recorder/symbols"
	"github.com/outlierprobe/outlierprobe/profile"
)

// An excess is taken for real from this many standard deviations of the counts.
const clearDeviations = 2

const noWaiter = -1

// window is a time, in seconds of the run, in which a culprit's samples are set against those of a rank that waits for it.
type window struct {
	start, end float64
	waiter     int
}

// merged sorts windows, and cuts each so that it begins after the one before.
func merged(windows []window) (apart []window) {
	slices.SortStableFunc(windows, func(a, b window) int { return cmp.Compare(a.start, b.start) })
	covered := math.Inf(-1)
	for _, w := range windows {
		if w.end > max(covered, w.start) {
			apart, covered = append(apart, window{max(w.start, covered), w.end, w.waiter}), w.end
		}
	}
	return apart
}

// without cuts holes out of windows. Both are in order and do not overlap.
func without(windows, holes []window) (left []window) {
	for _, w := range windows {
		for len(holes) > 0 && holes[0].end <= w.start {
			holes = holes[1:]
		}
		for i := 0; i < len(holes) && holes[i].start < w.end; i++ {
			left = append(left, window{w.start, holes[i].start, w.waiter})
			w.start = holes[i].end
		}
		left = append(left, w)
	}
	return slices.DeleteFunc(left, func(w window) bool { return w.end <= w.start })
}

// place is what samples have in common if they count as the same.
type place struct {
	activity activity // 0 for a sample that counts for nothing
	profile.Code
}

// surplus is by how much a culprit's samples at one place exceed its waiters'.
type surplus struct {
	seconds, samples float64
	addresses        map[symbols.Address]float64 // its samples, where a line of source may be known
}

// excess has the places at which a culprit spends more time than its waiters. What
// it runs at places where the difference may be chance is summed under one without a name for each library.
type excess map[place]surplus

func (x excess) where(keep func(place) bool) excess {
	kept := maps.Clone(x)
	maps.DeleteFunc(kept, func(p place, _ surplus) bool { return !keep(p) })
	return kept
}

func (x excess) total() (seconds float64) {
	for _, s := range x {
		seconds += s.seconds
	}
	return seconds
}

func (x excess) namedSamples() (samples float64) {
	for p, s := range x {
		if p.Name != "" {
			samples += s.samples
		}
	}
	return samples
}

// side counts the samples of the culprit, or those of its waiters.
type side struct {
	at  excess
	all float64
}

// variance is that of the seconds at a place, whose count is binomial. The ends of the windows add about one sample.
func (s side) variance(p place) float64 {
	at := s.at[p]
	if at.samples == 0 {
		return 0
	}
	each := at.seconds / at.samples
	return each * each * (at.samples*(1-at.samples/s.all) + 1)
}

func (s side) unseenSeconds() float64 {
	return s.at.where(func(p place) bool { return p.activity == runsUnseen }).total()
}

func (e *explainer) count(into *side, rank int, w window) {
	r := e.records[rank]
	for _, sample := range e.samplesIn(r, w.start, w.end) {
		into.all++
		address := r.sampled.locate(sample.address())
		p := e.placeOf(sample.activity(), address, r.sampled.hasAddresses())
		// On shared cores, ranks wait in the kernel by yielding to each other.
		if p.activity == 0 || p.activity == runsKernel && e.job.SharedCores {
			continue
		}
		s := into.at[p]
		s.seconds, s.samples = s.seconds+r.sampled.secondsPerSample(), s.samples+1
		if p.activity == runsProgram && address.File.Interprets() == "" {
			if s.addresses == nil {
				s.addresses = map[symbols.Address]float64{}
			}
			s.addresses[address]++
		}
		into.at[p] = s
	}
}

func (e *explainer) excess(culprit int, windows []window) excess {
	own, theirs := side{at: excess{}}, side{at: excess{}}
	for _, w := range windows {
		e.count(&own, culprit, w)
		if w.waiter != noWaiter {
			e.count(&theirs, w.waiter, w)
		}
	}
	places := maps.Clone(theirs.at)
	maps.Copy(places, own.at)
	// What the waiters ran unseen may have been at any of the culprit's places.
	x, hidden := excess{}, max(0, theirs.unseenSeconds()-own.unseenSeconds())
	for p := range places {
		s, less := own.at[p], theirs.at[p]
		s.seconds, s.samples = s.seconds-less.seconds, s.samples-less.samples
		chance := clearDeviations * math.Sqrt(own.variance(p)+theirs.variance(p))
		isChance := math.Abs(s.seconds) <= chance
		unnamed := place{runsUnseen, profile.Code{Library: p.Library}}
		if p.activity == runsProgram && hidden > chance && s.seconds <= hidden+chance {
			isChance, unnamed.Library = true, ""
		}
		if p == unnamed || isChance && p.activity < blockedOnFile {
			x[unnamed] = surplus{seconds: x[unnamed].seconds + s.seconds}
			continue
		}
		for address := range s.addresses {
			s.addresses[address] -= less.addresses[address]
		}
		x[p] = s
	}
	maps.DeleteFunc(x, func(_ place, s surplus) bool { return s.seconds <= 0 })
	return x
}

// samplesIn returns a rank's samples between two times of the run.
func (e *explainer) samplesIn(r *Record, start, end float64) []sample {
	return r.sampled.between(start+e.job.Ranks[r.rank].Ahead, end+e.job.Ranks[r.rank].Ahead)
}

// namer names addresses, and remembers the files in which it could not.
type namer struct {
	resolver symbols.Resolver
	places   map[symbols.Address]place
	changed  map[string]bool
	stripped map[string]bool
}

func (n *namer) placeOf(doing activity, address symbols.Address, hasAddresses bool) place {
	switch doing {
	case runsKernel:
		return place{doing, profile.Code{Name: "the kernel"}}
	case runsFileIO:
		return place{doing, profile.Code{Name: "reading or writing in the kernel"}}
	case runsUnseen:
		if !hasAddresses {
			return place{activity: doing}
		}
		return place{doing, profile.Code{Name: "code that was not sampled"}}
	}
	p, known := n.places[address]
	if !known {
		p.Code = n.code(address)
		// Ranks spin in these while they wait, which is no work of theirs.
		if !address.File.IsOfMPI() && !address.File.IsOpenMPRuntime() {
			p.activity = runsProgram
		}
		n.places[address] = p
	}
	switch {
	case doing == runsProgram:
	case address.File.Name() == "" || n.resolver.IsGoProgram(address.File): // Go makes all its system calls in one function
		return place{activity: doing}
	default:
		p.activity = doing
	}
	return p
}

func (n *namer) code(address symbols.Address) profile.Code {
	library, language := address.File.Name(), address.File.Interprets()
	switch {
	case language != "":
		return profile.Code{Name: "the " + language + " interpreter", Library: library}
	case library == "[vdso]":
		return profile.Code{Name: "reading the clock", Library: library}
	case library == "":
		return profile.Code{Name: "code in no known file"}
	case address.File.IsOfMPI():
		return profile.Code{Name: unnamedCode(library), Library: library}
	}
	f := n.resolver.Function(address)
	if f.Changed {
		n.changed[library] = true
	} else if f.Name == "" {
		n.stripped[library] = true
	}
	return profile.Code{Name: cmp.Or(f.Name, unnamedCode(library)), Library: library}
}

// unnamedCode leaves out a library's version, so that diff matches it across an upgrade.
func unnamedCode(library string) string {
	name, _, isShared := strings.Cut(library, ".so.")
	if isShared {
		name += ".so"
	}
	return "code in " + name
}

// caller returns the code that called MPI, or nothing if that is only a language's binding.
func (n *namer) caller(address symbols.Address) profile.Code {
	if address.File.Name() == "" || address.File.IsOfMPI() || address.File.Interprets() != "" || n.resolver.IsGoProgram(address.File) {
		return profile.Code{}
	}
	code, line := n.code(address), n.resolver.Line(address)
	code.File, code.Line = line.File, line.Number
	return code
}

// busiestLine goes by the addresses with most samples. The C library's lines would help nobody, and are slow to read.
func (n *namer) busiestLine(samples map[symbols.Address]float64) (file string, number int) {
	lines := map[symbols.Line]float64{}
	for _, address := range largest(samples, 0, func(a, b symbols.Address) int { return cmp.Compare(a.Offset, b.Offset) }) {
		if name := address.File.Name(); !strings.HasPrefix(name, "libc.so") && !strings.HasPrefix(name, "libm.so") && n.resolver.Function(address).Name != "" {
			lines[n.resolver.Line(address)] += samples[address]
		}
	}
	for _, line := range largest(lines, 0, func(a, b symbols.Line) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Number-b.Number) }) {
		return line.File, line.Number
	}
	return "", 0
}
