package main

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outlierprobe/outlierprobe/internal/source/input"
	"github.com/outlierprobe/outlierprobe/profile"
)

func lastCallNames(p *profile.Profile) []string {
	var names []string
	for _, call := range p.LastCalls {
		names = append(names, call.Name)
	}
	return names
}

func (s *runSuite) testAbort(t *testing.T) {
	r := s.inFront(t, 3, s.job, "abort")
	assert.Equal(t, 7, r.wait())
	p := r.profile()
	assert.Equal(t, "rank 0 called MPI_Abort", p.Interrupted)
	assert.Equal(t, []string{"MPI_Abort", "MPI_Recv", "MPI_Iprobe"}, lastCallNames(p))
	assert.False(t, verdictOn(t, p).Complete)
	require.Len(t, r.leftovers(), 1)
	assert.Contains(t, r.stderr.String(), r.leftovers()[0])

	// The launcher may kill the process that reports, and not wait for the backup reporter.
	r = s.behind(t, 2, s.job, "abort")
	assert.Equal(t, 7, r.wait())
	assert.Contains(t, r.stderr.String(), "rank 0 called MPI_Abort")
	assert.Equal(t, "rank 0 called MPI_Abort", r.profile().Interrupted)

	r = s.inFront(t, 1, s.job, "exit")
	r.wait() // launchers differ on whether that is a failure
	assert.Equal(t, "rank 0 exited without MPI_Finalize", r.profile().Interrupted)
}

func (s *runSuite) testHang(t *testing.T) {
	for name, end := range map[string]func(r *trial, rank int) error{
		"SIGTERM":           func(r *trial, _ int) error { return r.Process.Signal(syscall.SIGTERM) },
		"SIGKILL to a rank": func(_ *trial, rank int) error { return syscall.Kill(rank, syscall.SIGKILL) },
		"SIGKILL to all": func(r *trial, _ int) error {
			return syscall.Kill(-r.Process.Pid, syscall.SIGKILL)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := s.inFront(t, 3, s.job, "hang")
			r.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			rank := r.stall()
			require.Len(t, r.leftovers(), 1)
			live, err := input.Read(r.leftovers()[0])
			require.NoError(t, err)
			assert.Equal(t, "the job is still running", live.Interrupted)

			require.NoError(t, end(r, rank))
			r.wait() // Hydra reports some of these as success
			p := r.profile()
			assert.Equal(t, "ranks 0-2 did not reach MPI_Finalize", p.Interrupted)
			assert.Equal(t, []string{"", "MPI_Recv", "MPI_Iprobe"}, lastCallNames(p))
			assert.Greater(t, p.Values(profile.Compute)[0], 0.4, "time since a rank's last call counts")
			assertRingIn(t, p)
			assert.Contains(t, r.stderr.String(), "INCOMPLETE")
		})
	}
}

// testDiesLikeRank stands in for a launcher, which must see how a rank ended.
func (s *runSuite) testDiesLikeRank(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSEGV, syscall.SIGABRT, syscall.SIGTERM, syscall.SIGPIPE} {
		crash := profiled("sh", "-c", fmt.Sprintf("ulimit -c 0; kill -%d $$", signal))
		rank := s.trial(t, crash...).with("PMI_RANK=0", "PMI_SIZE=1")
		rank.wait()
		assert.Equal(t, signal, rank.ProcessState.Sys().(syscall.WaitStatus).Signal())
		assert.Contains(t, rank.stderr.String(), "no MPI call was seen")
		assert.Equal(t, 128+int(signal), s.trial(t, crash...).wait(), "in front of the launcher")
	}
}

func assertRingIn(t *testing.T, p *profile.Profile) {
	t.Helper()
	assert.Equal(t, flows{{0, 1}: 4, {1, 2}: 8, {2, 0}: 12}, flowsOf(p))
}

func (s *runSuite) testSignalsArriveOnce(t *testing.T) {
	for name, sign := range map[string]int{"to the process": 1, "to its group": -1} {
		r := s.trial(t, profiled(s.job, "signals")...)
		r.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		r.stall()
		require.NoError(t, syscall.Kill(sign*r.Process.Pid, syscall.SIGUSR1))
		r.succeed()
		assert.Contains(t, r.stdout.String(), "\n1 signals\n", name)
	}
}
