// Package cores tells which ranks of a host have to take turns on its cores.
package cores

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
)

// Set has a bit for each core, the lowest first, and no trailing zero byte. It is empty when unknown.
type Set string

// Of returns the set of the given cores.
func Of(cores ...int) Set {
	var mask []uint64
	for _, core := range cores {
		mask = append(mask, make([]uint64, max(0, core/64+1-len(mask)))...)
		mask[core/64] |= 1 << (core % 64)
	}
	return FromMask(mask)
}

// FromMask returns the set in an affinity mask.
func FromMask(mask []uint64) Set {
	bytes, _ := binary.Append(nil, binary.LittleEndian, mask) // words always encode
	return Set(strings.Clone(strings.TrimRight(string(bytes), "\x00")))
}

// Count returns the number of cores.
func (s Set) Count() (n int) {
	for i := range len(s) {
		n += bits.OnesCount8(s[i])
	}
	return n
}

func (s Set) contains(part Set) bool {
	for i := range len(part) {
		if i >= len(s) || part[i]&^s[i] != 0 {
			return false
		}
	}
	return true
}

// Bindings holds ranks by their host, and by the cores that they may run on.
type Bindings[Host comparable] map[Host]map[Set][]int

// Add adds a rank, unless its cores are unknown.
func (b Bindings[Host]) Add(rank int, host Host, cores Set) {
	if cores == "" {
		return
	}
	if b[host] == nil {
		b[host] = map[Set][]int{}
	}
	b[host][cores] = append(b[host][cores], rank)
}

// Crowd is a set of cores with more ranks confined to it than it has cores.
type Crowd struct {
	Cores Set
	Ranks []int // ascending
}

// Crowds returns the crowds of all hosts, which may overlap, in the order of their ranks.
func (b Bindings[Host]) Crowds() []Crowd {
	var crowds []Crowd
	for _, ofHost := range b {
		for cores := range ofHost {
			if confined := confinedTo(cores, ofHost); len(confined) > cores.Count() {
				crowds = append(crowds, Crowd{cores, confined})
			}
		}
	}
	slices.SortFunc(crowds, func(a, b Crowd) int { return slices.Compare(a.Ranks, b.Ranks) })
	return crowds
}

func confinedTo(cores Set, ofHost map[Set][]int) (confined []int) {
	for set, ranks := range ofHost {
		if cores.contains(set) {
			confined = append(confined, ranks...)
		}
	}
	slices.Sort(confined)
	return confined
}

// RanksIn returns the ranks that are in any of the crowds, ascending.
func RanksIn(crowds []Crowd) []int {
	var ranks []int
	for _, crowd := range crowds {
		ranks = append(ranks, crowd.Ranks...)
	}
	slices.Sort(ranks)
	return slices.Compact(ranks)
}
