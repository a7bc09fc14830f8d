package counters

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/outlierprobe/outlierprobe/profile"
)

const (
	// Ranks are of two kinds if less than this share of either's calls come from places that the other uses.
	maxCommonShare = 0.25
	// A rank uses a place if it calls from there at least a tenth as often as the other.
	usedRatio = 10
	// Fewer calls say nothing of a rank's kind.
	minCallsForKind = 8
	// More kinds than this are no grouping.
	maxKinds = 16
	// A master takes at least this share of its messages from any source, and its workers take at most the rest so.
	masterWildcardShare = 0.8
)

// siteCount is how often a rank called MPI from the places that hash to one slot.
type siteCount struct{ slot, calls uint32 }

// habits is what tells kinds of rank apart.
type habits struct {
	sites               []siteCount
	receives, wildcards float64
}

func (f *file) habits() (h habits) {
	for slot := range uint32(siteSlots) {
		count := siteCount{slot: slot}
		for _, s := range f.snapshots {
			count.calls += binary.LittleEndian.Uint32(s.sites[4*slot:])
		}
		if count.calls > 0 {
			h.sites = append(h.sites, count)
		}
	}
	for _, s := range f.snapshots {
		h.receives, h.wildcards = h.receives+float64(s.Receives), h.wildcards+float64(s.Wildcards)
	}
	return h
}

// kind is ranks that run one program and call MPI from the same places.
type kind struct {
	program string
	sites   [siteSlots]float64 // the most calls of any member
	ranks   []int
}

// programOf takes an interpreter's script for the program.
func programOf(command string) string {
	words := strings.Fields(command + " -")
	if script := slices.IndexFunc(words, func(word string) bool { return strings.HasSuffix(word, ".py") }); script > 0 && strings.HasPrefix(words[0], "python") {
		return words[script]
	}
	return words[0]
}

func (k *kind) resembles(other *kind) bool {
	if k.program != other.program {
		return false
	}
	var calls, common [2]float64
	for slot, own := range k.sites {
		theirs := other.sites[slot]
		calls[0], calls[1] = calls[0]+own, calls[1]+theirs
		if usedRatio*theirs >= own {
			common[0] += own
		}
		if usedRatio*own >= theirs {
			common[1] += theirs
		}
	}
	return min(calls[0], calls[1]) < minCallsForKind || max(common[0]/calls[0], common[1]/calls[1]) >= maxCommonShare
}

func (k *kind) absorb(other *kind) {
	k.ranks = append(k.ranks, other.ranks...)
	for slot, calls := range other.sites {
		k.sites[slot] = max(k.sites[slot], calls)
	}
}

// kinds returns nil if there are too many.
func (w world) kinds() []*kind {
	var kinds []*kind
	own := new(kind)
	for _, r := range w {
		*own = kind{program: programOf(r.command), ranks: []int{r.rank}}
		for _, site := range r.habits.sites {
			own.sites[site.slot] = float64(site.calls)
		}
		// A rank in the middle of a chain makes the calls of both ends, and so joins their kinds.
		var joined *kind
		kinds = slices.DeleteFunc(kinds, func(k *kind) bool {
			if !k.resembles(own) {
				return false
			}
			if joined != nil {
				joined.absorb(k)
				return true
			}
			joined = k
			return false
		})
		if joined != nil {
			joined.absorb(own)
		} else {
			kinds, own = append(kinds, own), new(kind)
		}
		if len(kinds) > maxKinds {
			return nil
		}
	}
	return kinds
}

// masters returns the ranks that take requests from any of the others, if all of those name their source.
// This tells a master where call sites cannot, as all calls of a Fortran or Python program come from its binding.
func (w world) masters() []int {
	masters := w.ranksWhere(func(r *Record) bool {
		return r.habits.wildcards >= max(minCallsForKind, masterWildcardShare*r.habits.receives)
	})
	workers := w.ranksWhere(func(r *Record) bool { return r.habits.wildcards <= (1-masterWildcardShare)*r.habits.receives })
	if len(masters)+len(workers) < len(w) || len(workers) < 2*len(masters) {
		return nil
	}
	return masters
}

// addGroups names each rank's kind, and gives its command, where they differ.
func (w world) addGroups(p *profile.Profile) {
	kinds, masters, records := w.kinds(), w.masters(), p.Records
	p.Masters = masters
	programs := map[string]int{}
	for _, k := range kinds {
		programs[k.program]++
	}
	for i, k := range kinds {
		name := fmt.Sprintf("group %c", 'A'+i)
		switch {
		case len(kinds) == 1 && masters == nil:
			name = ""
		case len(programs) > 1 && programs[k.program] == 1:
			name = k.program
		case masters != nil && len(kinds) <= 2:
			name = "workers"
		}
		for _, rank := range k.ranks {
			records[rank].Group = name
		}
	}
	for _, rank := range masters {
		if len(programs) == 1 {
			records[rank].Group = "master"
		}
	}
	if slices.ContainsFunc(w, func(r *Record) bool { return r.command != w[0].command }) {
		for _, r := range w {
			records[r.rank].Command = r.command
		}
	}
}
