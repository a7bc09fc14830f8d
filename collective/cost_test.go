package collective_test

import (
	"fmt"
	"io"
	"log/slog"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outlierprobe/outlierprobe/collective"
	"github.com/outlierprobe/outlierprobe/collective/commtest"
	"github.com/outlierprobe/outlierprobe/collective/local"
	"github.com/outlierprobe/outlierprobe/collective/monitor"
	"github.com/outlierprobe/outlierprobe/outlier"
)

// metered counts a rank's collective rounds, and the bytes that they deliver to it.
type metered struct {
	collective.Comm
	rounds, bytes int
}

func (m *metered) count(recv []byte) { m.rounds, m.bytes = m.rounds+1, m.bytes+len(recv) }

func (m *metered) Allgather(send, recv []byte) error {
	m.count(recv)
	return m.Comm.Allgather(send, recv)
}

func (m *metered) Allgatherv(send, recv []byte, counts []int) error {
	m.count(recv)
	return m.Comm.Allgatherv(send, recv, counts)
}

func (m *metered) Bcast(buf []byte, root int) error {
	m.count(buf)
	return m.Comm.Bcast(buf, root)
}

func (m *metered) Exchange(sends, recvs []collective.Message) error {
	m.rounds++
	for _, message := range recvs {
		m.bytes += len(message.Data)
	}
	return m.Comm.Exchange(sends, recvs)
}

// typicalCost runs a call on every rank, and returns the medians of their rounds and of the bytes that they receive.
func typicalCost(t *testing.T, ranks int, call func(c collective.Comm) error) (rounds, bytes int) {
	t.Helper()
	allRounds, allBytes := make([]int, ranks), make([]int, ranks)
	require.NoError(t, local.Run(ranks, func(c collective.Comm) error {
		m := &metered{Comm: c}
		err := call(m)
		allRounds[c.Rank()], allBytes[c.Rank()] = m.rounds, m.bytes
		return err
	}))
	slices.Sort(allRounds)
	slices.Sort(allBytes)
	t.Logf("%d rounds, %d bytes; at most %d and %d", allRounds[ranks/2], allBytes[ranks/2], allRounds[ranks-1], allBytes[ranks-1])
	return allRounds[ranks/2], allBytes[ranks/2]
}

func costsAtMost(t *testing.T, ranks, rounds, bytes int, call func(c collective.Comm) error) {
	t.Helper()
	gotRounds, gotBytes := typicalCost(t, ranks, call)
	assert.LessOrEqual(t, gotRounds, rounds)
	assert.LessOrEqual(t, gotBytes, bytes)
}

// share returns a rank's part of the numbers from 0 to ranks*each-1, scrambled. Both are powers of two.
func share(rank, ranks, each int) []int64 {
	values := make([]int64, each)
	for i := range values {
		values[i] = int64(rank*each+i) * 0x9e3779b1 % int64(ranks*each)
	}
	return values
}

func TestATypicalOf4096RanksReceivesLittle(t *testing.T) {
	const ranks, total = 4096, 1 << 15
	own := func(c collective.Comm) []int64 { return share(c.Rank(), ranks, total/ranks) }

	t.Run("Check", func(t *testing.T) {
		costsAtMost(t, ranks, 5, 200, func(c collective.Comm) error {
			s, err := collective.Check(c, 100+map[int]int{300: 900}[c.Rank()], outlier.Rule{})
			assert.Equal(t, []int{300}, s.Outliers)
			return err
		})
	})
	t.Run("Agree", func(t *testing.T) {
		costsAtMost(t, ranks, 2, 16, func(c collective.Comm) error { return collective.Agree(c, nil) })
	})
	t.Run("Allreduce", func(t *testing.T) {
		costsAtMost(t, ranks, 4, 32, func(c collective.Comm) error {
			x := []int{1, c.Rank()}
			err := collective.Allreduce(c, x, collective.Sum)
			assert.Equal(t, []int{ranks, ranks * (ranks - 1) / 2}, x)
			return err
		})
	})
	t.Run("Select", func(t *testing.T) {
		costsAtMost(t, ranks, 10, 128, func(c collective.Comm) error {
			kth, err := collective.Select(c, own(c), 12345)
			assert.EqualValues(t, 12345, kth)
			return err
		})
	})
	t.Run("Ratio", func(t *testing.T) {
		costsAtMost(t, ranks, 14, 128, func(c collective.Comm) error {
			ratio, err := collective.Ratio(c, own(c), 0.25)
			assert.InEpsilon(t, float64(total-1)/(total/4-1), ratio, 1e-15)
			return err
		})
	})
	t.Run("Summarize", func(t *testing.T) {
		costsAtMost(t, ranks, 4, 64, func(c collective.Comm) error {
			s, err := collective.Summarize(c, own(c))
			assert.InEpsilon(t, math.Sqrt((total*total-1)/12.0), s.StdDev, 1e-12)
			assert.EqualValues(t, total, s.Count)
			return err
		})
	})
	t.Run("monitor", func(t *testing.T) {
		costsAtMost(t, ranks, 20, 1000, func(c collective.Comm) error {
			m, err := monitor.New(c, monitor.Options{Every: 1, Logger: slog.New(slog.DiscardHandler)})
			if err != nil {
				return err
			}
			meter := c.(*metered)
			meter.rounds, meter.bytes = 0, 0
			m.Time(time.Hour + map[int]time.Duration{300: time.Hour}[c.Rank()])
			v, err := m.Step()
			if err == nil {
				assert.Equal(t, []int{300}, v.Decider.Outliers)
			}
			return err
		})
	})
	t.Run("Allgatherv", func(t *testing.T) {
		want := make([]uint16, ranks/2)
		for i := range want {
			want[i] = uint16(2*i + 1)
		}
		costsAtMost(t, ranks, 4, 16+8*ranks+2*len(want), func(c collective.Comm) error {
			all, _, err := collective.Allgatherv(c, []uint16{uint16(c.Rank())}[:c.Rank()%2])
			assert.True(t, slices.Equal(want, all))
			return err
		})
	})
}

func selectsFromShares(t *testing.T, ranks, each int) func(collective.Comm) error {
	return func(c collective.Comm) error {
		k := int64(ranks * each / 3)
		kth, err := collective.Select(c, share(c.Rank(), ranks, each), k)
		assert.Equal(t, k, kth)
		return err
	}
}

func TestSelectMovesLittleOfLargeData(t *testing.T) {
	const ranks, each = 2, 1 << 21
	costsAtMost(t, ranks, 16, 8*ranks*each/100, selectsFromShares(t, ranks, each))
}

func TestSelectStaysBoundedWhenEverySampleFails(t *testing.T) {
	collective.SpoilSampling(t)
	const ranks, each = 16, 1 << 15
	// Two steps of ten exchanges each discard at least a quarter.
	steps := int(math.Ceil(math.Log(ranks*each/8192) / math.Log(4.0/3)))
	costsAtMost(t, ranks, 2+20*steps, 10_000, selectsFromShares(t, ranks, each))
}

func percentiles(n int) []float64 {
	qs := make([]float64, n)
	for i := range qs {
		qs[i] = float64(i+1) / float64(n+1)
	}
	return qs
}

func TestQuantilesShareTheirRounds(t *testing.T) {
	const ranks, each = 4, 1 << 18
	roundsFor := func(places int) int {
		rounds, _ := typicalCost(t, ranks, func(c collective.Comm) error {
			_, err := collective.Quantiles(c, share(c.Rank(), ranks, each), percentiles(places))
			return err
		})
		return rounds
	}
	one := roundsFor(1)
	assert.LessOrEqual(t, roundsFor(5), one)
	assert.LessOrEqual(t, roundsFor(99), one)
}

func TestTheTreeGivesTheSameResultsAndErrors(t *testing.T) {
	outcomes := func(ranks int) (all []string) {
		require.NoError(t, local.Run(ranks, func(c collective.Comm) error {
			rank := c.Rank()
			own := []string{
				fmt.Sprint(collective.Same(c, fmt.Sprint("version ", min(rank, 3)))),
				fmt.Sprint(collective.Agree(c, map[int]error{2: assert.AnError, ranks - 1: io.EOF}[rank])),
			}
			for _, load := range []float64{1, float64(rank * rank), float64(2 - rank)} {
				s, err := collective.Check(c, load, outlier.Rule{})
				own = append(own, fmt.Sprintf("%#v %v", s, err))
			}
			gathered, err := collective.GatherText(c, strings.Join(own, "\n"))
			if rank == 0 {
				all = gathered
			}
			return err
		}))
		return all
	}
	flat := outcomes(70)
	collective.UseTree(t)
	assert.Equal(t, slices.Repeat(flat[:1], 70), outcomes(70))
	for _, ranks := range []int{1, 2, 10} {
		assert.NoError(t, local.Run(ranks, commtest.Run), "%d ranks", ranks)
	}
}

type pipelining struct{ collective.Comm }

func (pipelining) Pipelines() (bool, error) { return true, nil }

func TestTheRatioChoosesTheRoute(t *testing.T) {
	const mb = 1 << 20
	for name, test := range map[string]struct {
		ranks, usual int
		huge         map[int]int
		pipelines    bool
		want         []int
	}{
		"one outlier":                {ranks: 8, usual: 1000, huge: map[int]int{5: 8 * mb}, want: []int{5}},
		"two, largest first":         {ranks: 16, huge: map[int]int{2: 4 * mb, 9: 8 * mb}, want: []int{9, 2}},
		"even blocks":                {ranks: 8, usual: mb},
		"a small outlier":            {ranks: 8, usual: 10, huge: map[int]int{5: mb}},
		"a ring of two ranks":        {ranks: 2, huge: map[int]int{0: 8 * mb}},
		"too many for so few hops":   {ranks: 6, huge: map[int]int{0: 8 * mb, 1: 8 * mb}},
		"a Comm that copes unhelped": {ranks: 8, huge: map[int]int{5: 8 * mb}, pipelines: true},
	} {
		require.NoError(t, local.Run(test.ranks, func(c collective.Comm) error {
			if test.pipelines {
				c = pipelining{c}
			}
			plan, err := collective.NewPlan[byte](c, test.usual+test.huge[c.Rank()])
			if err == nil {
				assert.Equal(t, test.want, plan.Separated(), name)
			}
			return err
		}))
	}
}

func TestPlanRefusesOneRanksBadArguments(t *testing.T) {
	err := local.Run(3, func(c collective.Comm) error {
		_, err := collective.NewPlan[int](c, 1-c.Rank())
		return err
	})
	require.EqualError(t, err, "rank 2: a count of -1 is negative")

	err = local.Run(2, func(c collective.Comm) error {
		plan, err := collective.NewPlan[int](c, 1)
		if err != nil {
			return err
		}
		buf := make([]int, 3)
		return plan.Run(buf[2-c.Rank():][:1], buf[:2])
	})
	assert.ErrorContains(t, err, "rank 1: the values to send overlap")
}
