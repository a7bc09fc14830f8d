package probe

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outlierprobe/outlierprobe/collective"
	"github.com/outlierprobe/outlierprobe/collective/local"
	"github.com/outlierprobe/outlierprobe/internal/source/cores"
	"github.com/outlierprobe/outlierprobe/profile"
)

func coreSet(ids ...int) string { return string(cores.Of(ids...)) }

// cluster is a site of ranks that each have a core of their own.
func cluster(ranks int, hostOf func(rank int) int) *site {
	var hosts, cores []string
	for rank := range ranks {
		hosts, cores = append(hosts, fmt.Sprint("node", hostOf(rank))), append(cores, coreSet(rank))
	}
	return newSite(hosts, cores)
}

// delayed makes each message take a given time on the fake clock.
type delayed struct {
	collective.Comm
	delay func(a, b int) time.Duration
}

func (c delayed) Exchange(sends, recvs []collective.Message) error {
	for _, m := range sends {
		time.Sleep(c.delay(c.Rank(), m.Peer))
	}
	return c.Comm.Exchange(sends, recvs)
}

func TestLinksTellASlowRankFromItsPartners(t *testing.T) {
	oneHost := func(int) int { return 0 }
	for name, test := range map[string]struct {
		ranks  int
		hostOf func(rank int) int
		slow   []int
	}{
		"three ranks":              {3, oneHost, []int{1}},
		"one host":                 {11, oneHost, []int{0}},
		"a rank among many hosts":  {24, func(rank int) int { return rank / 4 }, []int{13}},
		"a whole host":             {12, func(rank int) int { return rank / 4 }, []int{4, 5, 6, 7}},
		"ranks dealt round-robin":  {32, func(rank int) int { return rank % 4 }, []int{6}},
		"sound, with a lone rank":  {20, func(rank int) int { return rank / 19 }, nil},
		"sound, with uneven hosts": {13, func(rank int) int { return rank / 5 }, nil},
	} {
		s := cluster(test.ranks, test.hostOf)
		delay := func(a, b int) time.Duration {
			d := time.Millisecond
			if s.hosts[a] != s.hosts[b] {
				d *= 10
			}
			if slices.Contains(test.slow, a) || slices.Contains(test.slow, b) {
				d *= 5
			}
			return d
		}
		synctest.Test(t, func(t *testing.T) {
			require.NoError(t, local.Run(test.ranks, func(c collective.Comm) error {
				metrics, err := measureLinks(delayed{c, delay}, s, time.Millisecond)
				if err != nil || c.Rank() != 0 {
					return err
				}
				v, err := profile.Analyze(&profile.Profile{Ranks: test.ranks, Metrics: metrics}, profile.Options{})
				if err == nil {
					assert.True(t, v.Complete, name)
					assert.ElementsMatch(t, test.slow, v.Metrics[0].Outliers, name)
					assert.ElementsMatch(t, test.slow, v.Metrics[1].Outliers, name)
				}
				return err
			}))
		})
	}
}

func TestPartnersAreMutualAndDistinct(t *testing.T) {
	for ranks := 1; ranks < 70; ranks++ {
		order := cluster(ranks, func(rank int) int { return rank % 3 }).byHost()
		for rank := range ranks {
			partners := partnersOf(rank, order)
			require.Len(t, slices.Compact(slices.Sorted(slices.Values(partners))), min(ranks, maxPairings))
			for i, partner := range partners {
				require.Equal(t, rank, partnersOf(partner, order)[i])
			}
		}
	}
}

func TestSharedCores(t *testing.T) {
	both := coreSet(0, 1)
	for name, test := range map[string]struct {
		cores    []string
		compute  []float64
		outliers []int
		note     string
	}{
		"bound apart, one slow":   {[]string{coreSet(0), coreSet(1), coreSet(200)}, []float64{0.4, 0.8, 0.4}, []int{1}, ""},
		"unbound, with room":      {[]string{both, both}, []float64{0.4, 0.41}, nil, ""},
		"the scheduler's doing":   {[]string{both, both, both}, []float64{0.45, 0.8, 0.5}, nil, "ranks 0-2 share 2 cores"},
		"slow even for a crowd":   {[]string{both, both, both}, []float64{0.6, 0.6, 2}, []int{2}, "ranks 0-2 share 2 cores"},
		"too many to tell":        {slices.Repeat([]string{coreSet(0)}, 5), []float64{2, 2, 2, 2, 9}, nil, "ranks 0-4 share 1 core"},
		"two bound to one core":   {[]string{coreSet(0), coreSet(3), coreSet(1), coreSet(3), coreSet(2)}, []float64{0.4, 0.8, 0.4, 0.8, 0.4}, []int{1, 3}, "ranks 1, 3 share 1 core"},
		"one floats over the two": {[]string{coreSet(0), coreSet(1), both}, []float64{0.6, 0.6, 0.6}, nil, "ranks 0-2 share 2 cores"},
	} {
		p := newSite(slices.Repeat([]string{"node"}, len(test.cores)), test.cores).profile([]profile.Metric{profile.Compute.Of(test.compute...)})
		v, err := profile.Analyze(p, profile.Options{})
		require.NoError(t, err)
		assert.Equal(t, test.outliers, v.Decider.Outliers, name)
		if test.note == "" {
			assert.Empty(t, p.Notes, name)
		} else {
			assert.Contains(t, fmt.Sprint(p.Notes), test.note, name)
		}
	}
	assert.Empty(t, newSite([]string{"a", "b"}, []string{coreSet(0), coreSet(0)}).notes(), "the same core of two hosts")
}

func TestSpeedsAreRelativeToTheMedianRank(t *testing.T) {
	p := cluster(3, func(int) int { return 0 }).profile([]profile.Metric{profile.Compute.Of(1, 4, 2)})
	assert.Equal(t, []float64{2, 0.5, 1}, p.Speeds)
}

func TestHealthMeasuresEveryRank(t *testing.T) {
	for ranks, metrics := range map[int]int{1: 2, 3: 4} {
		require.NoError(t, local.Run(ranks, func(c collective.Comm) error {
			p, err := Health(c, 10*time.Millisecond)
			if err != nil {
				return err
			}
			assert.Len(t, p.Metrics, metrics)
			for _, m := range p.Metrics {
				assert.Len(t, m.Values, ranks)
				assert.True(t, slices.Min(m.Values) > 0 && slices.Max(m.Values) < math.Inf(1), "%v", m)
			}
			return nil
		}))
	}
}

func TestRanksThatFillTheirCoresGetOneEach(t *testing.T) {
	two, three := coreSet(0, 1), coreSet(2, 3, 4)
	s := newSite([]string{"a", "b", "a", "a", "a", "b", "b", "a"}, []string{two, two, two, three, three, two, two, coreSet(5)})
	bound := map[int]int{}
	for rank := range s.hosts {
		if n, ok := s.ownCore(rank); ok {
			bound[rank] = n
		}
	}
	assert.Equal(t, map[int]int{0: 0, 2: 1}, bound)
}
