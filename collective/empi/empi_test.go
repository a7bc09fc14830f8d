package empi_test

import (
	"bytes"
	"fmt"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outlierprobe/outlierprobe/collective"
	"github.com/outlierprobe/outlierprobe/collective/commtest"
	"github.com/outlierprobe/outlierprobe/collective/empi"
	"github.com/outlierprobe/outlierprobe/collective/empi/testdata/cgocall"
	"github.com/outlierprobe/outlierprobe/collective/internal/backend"
	"github.com/outlierprobe/outlierprobe/collective/local"
	"github.com/outlierprobe/outlierprobe/internal/testkit/testenv"
	"github.com/outlierprobe/outlierprobe/outlier"
)

// fake stands in for empi's communicator, and panics wherever empi would panic,
// corrupt memory or break MPI's rules. Its sends wait for their receives.
type fake struct {
	ranks     collective.Comm
	goroutine string
}

func newFake(c collective.Comm) *fake { return &fake{c, goroutine()} }

func goroutine() string { return string(bytes.Fields(debug.Stack())[1]) }

func (f *fake) trap(buffers ...[]uint8) {
	if goroutine() != f.goroutine {
		panic("MPI_THREAD_SINGLE allows no other goroutine")
	}
	for _, buf := range buffers {
		cgocall.Pass(buf)
		if len(buf) > backend.MaxBytes {
			panic("the count overflows")
		}
	}
}

func (f *fake) Rank() int { return f.ranks.Rank() }
func (f *fake) Size() int { return f.ranks.Size() }

func (f *fake) AllGatherU8(dest, orig []uint8) error {
	f.trap(dest, orig)
	return f.ranks.Allgather(orig, dest[:len(orig)*f.Size():len(dest)])
}

func (f *fake) BcastU8(from int, vals []uint8) error {
	f.trap(vals)
	return f.ranks.Bcast(vals, from)
}

func (f *fake) SendU8(to, _ int, vals []uint8) error {
	f.trap(vals)
	return f.ranks.Exchange([]collective.Message{{Peer: to, Data: vals}}, nil)
}

func (f *fake) RecvU8(from, _ int, vals []uint8) error {
	f.trap(vals)
	return f.ranks.Exchange(nil, []collective.Message{{Peer: from, Data: vals}})
}

func ExampleWrap() {
	err := local.Run(3, func(rank collective.Comm) error {
		world, err := empi.Wrap(newFake(rank)) // in a job, pass what empi's NewComm returns
		if err != nil {
			return err
		}
		summary, err := collective.Check(world, []int{10, 50, 10}[world.Rank()], outlier.Rule{})
		if world.Rank() == 0 {
			fmt.Println(summary.Outliers)
		}
		return err
	})
	fmt.Println(err)
	// Output:
	// [1]
	// <nil>
}

func conform(c collective.Comm) error {
	wrapped, err := empi.Wrap(newFake(c))
	if err != nil {
		return err
	}
	return commtest.Run(wrapped)
}

func TestConformance(t *testing.T) {
	for _, ranks := range []int{1, 2, 7} {
		require.NoError(t, local.Run(ranks, conform), "%d ranks", ranks)
	}
}

func TestRanksThatDisagreeGetNoStaleData(t *testing.T) {
	for want, commit := range map[string]func(c collective.Comm, odd int) error{
		"rank 2: the ranks disagree: it runs Bcast of 11 bytes from rank 0": func(c collective.Comm, odd int) error { return c.Bcast(make([]byte, 10+odd), 0) },
		"rank 2: the ranks disagree: it runs Bcast of 10 bytes from rank 1": func(c collective.Comm, odd int) error { return c.Bcast(make([]byte, 10), odd) },
		"rank 2: the ranks disagree: it runs Allgatherv of 51 bytes": func(c collective.Comm, odd int) error {
			return c.Allgather(make([]byte, 16+odd), make([]byte, 48+3*odd))
		},
		"rank 2: the ranks disagree: its counts": func(c collective.Comm, odd int) error {
			return c.Allgatherv(make([]byte, 2), make([]byte, 6), []int{2 - odd, 2 + odd, 2})
		},
		"rank 2: the ranks disagree: it sends 10 bytes, but rank 0 expects 100": func(c collective.Comm, odd int) error {
			return collective.Agree(c, c.Exchange([]collective.Message{{Peer: (c.Rank() + 1) % 3, Data: make([]byte, 100-90*odd)}},
				[]collective.Message{{Peer: (c.Rank() + 2) % 3, Data: make([]byte, 100)}}))
		},
	} {
		require.NoError(t, local.Run(3, func(c collective.Comm) error {
			world, err := empi.Wrap(newFake(c))
			if err != nil {
				return err
			}
			assert.ErrorContains(t, commit(world, c.Rank()/2), want)
			part, err := world.Split(0, 0)
			if err == nil {
				assert.ErrorContains(t, commit(part, c.Rank()/2), want)
			}
			return err
		}))
	}
}

func TestOnALinkedLibrary(t *testing.T) {
	testenv.EachMPI(t, func(t *testing.T, m testenv.MPI) {
		t.Setenv("CC", m.Tool(t, "mpicc"))
		program := testenv.Build(t, "collective/empi/testdata/linked")
		out, err := m.Command(t, 2, program).CombinedOutput()
		require.NoError(t, err, "%s", out)
		assert.Equal(t, 2, strings.Count(string(out), "world: <nil>"), "%s", out)
		assert.Contains(t, string(out), "rank 1 alone, on rank 0: empi: this process is not a member of the communicator")
		assert.Contains(t, string(out), "rank 1 alone, on rank 1: <nil>")
		assert.Contains(t, string(out), "left open: rank 1: the ranks disagree: it has returned or closed its Comm")

		other := map[testenv.MPI]testenv.MPI{testenv.OpenMPI: testenv.MPICH, testenv.MPICH: testenv.OpenMPI}[m]
		out, _ = other.Command(t, 2, testenv.Apart(program)...).CombinedOutput()
		assert.Contains(t, string(out), "does not match the launcher")
	})
}

func TestAStaticLibraryIsReachedToo(t *testing.T) {
	t.Setenv("CC", testenv.MPICH.Tool(t, "mpicc")+" -static-mpi")
	out, err := testenv.MPICH.Command(t, 2, testenv.Build(t, "collective/empi/testdata/linked")).CombinedOutput()
	require.NoError(t, err, "%s", out)
	assert.Equal(t, 2, strings.Count(string(out), "world: <nil>"), "%s", out)
}

func TestBuffersPastTheCountLimitAreSplit(t *testing.T) {
	defer func(limit int) { backend.MaxBytes = limit }(backend.MaxBytes)
	backend.MaxBytes = 50_000
	assert.NoError(t, local.Run(3, conform))
}

// stub is empi without its mpi build tag.
type stub struct{ empi.Communicator }

func (stub) Rank() int                      { return 0 }
func (stub) Size() int                      { return 1 }
func (stub) AllGatherU8(_, _ []uint8) error { return nil }

func TestWrapRefusesWhatCannotCommunicate(t *testing.T) {
	_, err := empi.Wrap(stub{})
	require.ErrorIs(t, err, empi.ErrStub)
	_, err = empi.Wrap(nil)
	assert.Error(t, err)
}
