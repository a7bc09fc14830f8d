package probe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/outlierprobe/outlierprobe/collective"
	"github.com/outlierprobe/outlierprobe/internal/source/cores"
	"github.com/outlierprobe/outlierprobe/internal/text/display"
)

// site is where the ranks run.
type site struct {
	hosts   []string    // by rank
	cores   []cores.Set // by rank: the physical cores that it may run on
	quotas  []string    // by rank: the CPU quota that slowed it, or ""
	ranksOn map[string][]int
}

func locate(c collective.Comm) (*site, error) {
	hosts, err := collective.AllgatherText(c, hostname())
	if err != nil {
		return nil, err
	}
	sets, err := collective.AllgatherText(c, string(cores.Of(allowedCores()...)))
	return newSite(hosts, sets), err
}

func newSite(hosts, sets []string) *site {
	s := &site{hosts: hosts, quotas: make([]string, len(hosts)), ranksOn: map[string][]int{}}
	for rank, host := range hosts {
		s.cores, s.ranksOn[host] = append(s.cores, cores.Set(sets[rank])), append(s.ranksOn[host], rank)
	}
	return s
}

// byHost returns the ranks with those of each host together.
func (s *site) byHost() []int {
	order := make([]int, 0, len(s.hosts))
	for rank, host := range s.hosts {
		if ranks := s.ranksOn[host]; ranks[0] == rank {
			order = append(order, ranks...)
		}
	}
	return order
}

// ownCore numbers the ranks that are free to move among as many cores as they are. Each would otherwise measure a mix of them.
// Fewer ranks are left to the scheduler, which keeps them off the cores that others use.
func (s *site) ownCore(rank int) (n int, ok bool) {
	alike := slices.DeleteFunc(slices.Clone(s.ranksOn[s.hosts[rank]]), func(other int) bool { return s.cores[other] != s.cores[rank] })
	return slices.Index(alike, rank), len(alike) > 1 && len(alike) == s.cores[rank].Count()
}

// bufferBytes returns a size for all ranks: what is wanted, or less where a host has very many.
func (s *site) bufferBytes(wanted int) int {
	const hostBytes, floor = 4 << 30, 64 << 10
	size := wanted
	for _, ranks := range s.ranksOn {
		size = int(min(int64(size), hostBytes/int64(len(ranks))))
	}
	// Ranks that take turns on few cores would spend the check's time on page faults.
	for _, c := range s.crowds() {
		size = min(size, wanted*c.Cores.Count()/len(c.Ranks))
	}
	return max(size, floor)
}

// crowds returns them by their lowest rank.
func (s *site) crowds() []cores.Crowd {
	bindings := cores.Bindings[string]{}
	for rank, host := range s.hosts {
		bindings.Add(rank, host, s.cores[rank])
	}
	return bindings.Crowds()
}

// interchangeable returns the groups of ranks that take turns on the same cores, under the same quota.
// Which of them the scheduler favoured just now says nothing about the hardware.
func (s *site) interchangeable() [][]int {
	var groups [][]int
	for _, c := range s.crowds() {
		alike := slices.DeleteFunc(c.Ranks, func(rank int) bool { return s.cores[rank] != c.Cores })
		groups = append(groups, s.byQuota(alike)...)
	}
	return groups
}

// byQuota splits ranks by the quota that slowed them, in the order of each group's first rank.
func (s *site) byQuota(ranks []int) [][]int {
	var groups [][]int
	index := map[string]int{}
	for _, rank := range ranks {
		if _, known := index[s.quotas[rank]]; !known {
			index[s.quotas[rank]], groups = len(groups), append(groups, nil)
		}
		i := index[s.quotas[rank]]
		groups[i] = append(groups[i], rank)
	}
	return groups
}

// The notes of each kind name this many places, and count the rest.
const shown = 3

func (s *site) notes() (notes []string) {
	limited := s.byQuota(slices.DeleteFunc(count(len(s.hosts)), func(rank int) bool { return s.quotas[rank] == "" }))
	for _, ranks := range limited[:min(len(limited), shown)] {
		notes = append(notes, fmt.Sprintf("R%s ran into %s.", strings.TrimPrefix(display.Ranks(ranks), "r"), s.quotas[ranks[0]]))
	}
	if len(limited) > shown {
		notes = append(notes, fmt.Sprintf("Other ranks ran into %s.", display.Count(len(limited)-shown, "more quota")))
	}
	crowds := s.crowds()
	for _, c := range crowds[:min(len(crowds), shown)] {
		notes = append(notes, fmt.Sprintf("On %s, %s share %s and slow each other down. Those that take turns on the same cores show their median; "+
			"for a true check, run one rank on each core.",
			s.hosts[c.Ranks[0]], display.Ranks(c.Ranks), display.Count(c.Cores.Count(), "core")))
	}
	if len(crowds) > shown {
		notes = append(notes, fmt.Sprintf("Ranks share cores in %s.", display.Count(len(crowds)-shown, "more place")))
	}
	return notes
}

// count returns the numbers from 0 up to n, exclusive.
func count(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}
