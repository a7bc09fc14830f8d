package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outlierprobe/outlierprobe/internal/source/input"
	"github.com/outlierprobe/outlierprobe/internal/testkit/testenv"
	"github.com/outlierprobe/outlierprobe/profile"
)

// runSuite holds what the tests of "run" on one MPI share, above all its compiled recorder.
type runSuite struct {
	mpi    testenv.MPI
	mpirun string
	dir    string // holds the cache and the programs
	job    string // testdata/run/job.c, compiled
}

func TestRun(t *testing.T) {
	testenv.EachMPI(t, func(t *testing.T, m testenv.MPI) {
		t.Parallel() // the jobs mostly sleep
		s := &runSuite{mpi: m, mpirun: m.Tool(t, "mpirun"), dir: t.TempDir()}
		s.job = s.compile(t, "mpicc", "job.c", "job")
		for _, test := range []struct {
			name string
			run  func(*testing.T)
		}{
			{"behind the launcher", s.testBehindLauncher}, // first, so that its ranks race to fill the cache
			{"bytes", s.testBytes},
			{"polls", s.testPolls},
			{"threads", s.testThreads},
			{"verdicts", s.testVerdicts},
			{"fortran", s.testFortran},
			{"other ways in", s.testOtherWaysIn},
			{"go", s.testGo},
			{"leaves the job alone", s.testLeavesJobAlone},
			{"unread report", s.testUnreadReport},
			{"other tools", s.testOtherTools},
			{"check", s.testCheck},
			{"missing rank", s.testMissingRank},
			{"nothing recorded", s.testNothingRecorded},
			{"abort", s.testAbort},
			{"hang", s.testHang},
			{"dies like its rank", s.testDiesLikeRank},
			{"signals arrive once", s.testSignalsArriveOnce},
			{"full disk", s.testFullDisk},
			{"two hosts", s.testTwoHosts},
		} {
			t.Run(test.name, test.run)
		}
		if m == testenv.OpenMPI { // Debian builds these for it alone
			t.Run("mpi4py", s.testMPI4Py)
			t.Run("lammps", s.testLAMMPS)
			t.Run("hpcc", s.testHPCC)
			t.Run("unprivileged", s.testUnprivileged)
		}
	})
}

func (s *runSuite) compile(t *testing.T, compiler, source, name string, flags ...string) string {
	t.Helper()
	program := filepath.Join(s.dir, name)
	args := append([]string{"-w", "-o", program, filepath.Join("testdata/run", source)}, flags...)
	out, err := exec.Command(s.mpi.Tool(t, compiler), args...).CombinedOutput()
	require.NoError(t, err, "%s", out)
	return program
}

// trial is one command, with a working folder and a temporary folder of its own.
type trial struct {
	*exec.Cmd
	t              *testing.T
	tmp            string
	stdout, stderr bytes.Buffer
}

// profiled returns the arguments of a run that saves its profile where trial.profile finds it.
func profiled(args ...string) []string {
	return append([]string{"outlierprobe", "run", "--save", "saved.json"}, args...)
}

// inFront prepares "outlierprobe run -- mpirun -n RANKS ARGS".
func (s *runSuite) inFront(t *testing.T, ranks int, args ...string) *trial {
	return s.trial(t, profiled(append([]string{"--", s.mpirun, "-n", strconv.Itoa(ranks)}, args...)...)...)
}

// behind prepares "mpirun -n RANKS outlierprobe run -- ARGS".
func (s *runSuite) behind(t *testing.T, ranks int, args ...string) *trial {
	return s.trial(t, slices.Concat([]string{s.mpirun, "-n", strconv.Itoa(ranks)}, profiled("--"), args)...)
}

func (s *runSuite) trial(t *testing.T, args ...string) *trial {
	t.Helper()
	r := &trial{Cmd: exec.Command(args[0], args[1:]...), t: t, tmp: testenv.ShortTempDir(t)}
	r.Dir, r.Stdout, r.Stderr, r.WaitDelay = t.TempDir(), &r.stdout, &r.stderr, time.Minute
	r.Env = append(testenv.Env(r.tmp), "XDG_CACHE_HOME="+s.dir, "GORACE=atexit_sleep_ms=0")
	return r
}

func (r *trial) with(env ...string) *trial {
	r.Env = append(r.Env, env...)
	return r
}

// wait returns the exit status, having started the command if need be.
func (r *trial) wait() int {
	r.t.Helper()
	if r.Process == nil {
		require.NoError(r.t, r.Start())
	}
	_ = r.Wait() // the status tells
	return r.ProcessState.ExitCode()
}

// succeed runs the command to a clean end, and returns its profile.
func (r *trial) succeed() *profile.Profile {
	r.t.Helper()
	require.Equal(r.t, 0, r.wait(), "%s%s", &r.stdout, &r.stderr)
	assert.Empty(r.t, r.leftovers())
	p := r.profile()
	assert.Empty(r.t, p.Interrupted)
	return p
}

func (r *trial) profile() *profile.Profile {
	r.t.Helper()
	p, err := input.Read(filepath.Join(r.Dir, "saved.json"))
	require.NoError(r.t, err, "%s", &r.stderr)
	return p
}

func (r *trial) leftovers() []string {
	inTemporary, _ := filepath.Glob(filepath.Join(r.tmp, "*outlierprobe*"))
	inWorking, _ := filepath.Glob(filepath.Join(r.Dir, "*outlierprobe*"))
	return append(inTemporary, inWorking...)
}

// stall starts a job that reports that it has stalled, and returns the process id of its rank 0.
func (r *trial) stall() int {
	r.t.Helper()
	reader, writer := io.Pipe()
	r.Stdout = io.MultiWriter(&r.stdout, writer)
	require.NoError(r.t, r.Start())
	timeout := time.AfterFunc(2*time.Minute, func() { _ = writer.Close() })
	r.t.Cleanup(func() {
		timeout.Stop()
		_, _ = r.Process.Kill(), writer.Close() // after a failure
	})
	var pid int
	_, err := fmt.Fscanf(bufio.NewReader(reader), "stalled %d\n", &pid)
	require.NoError(r.t, err)
	go io.Copy(io.Discard, reader) //nolint:errcheck // until the pipe is closed
	return pid
}

func callOf(p *profile.Profile, rank int, name string) profile.Call {
	for _, call := range p.Calls {
		if call.Rank == rank && call.Name == name {
			return call
		}
	}
	return profile.Call{}
}

func verdictOn(t *testing.T, p *profile.Profile) *profile.Analysis {
	t.Helper()
	v, err := profile.Analyze(p, profile.Options{})
	require.NoError(t, err)
	return v
}

// assertRing checks the messages with which every mode of job.c begins.
func assertRing(t *testing.T, p *profile.Profile, ranks int) {
	t.Helper()
	var want []profile.Flow
	for rank := range ranks {
		want = append(want, profile.Flow{From: rank, To: (rank + 1) % ranks, Bytes: int64(4 * (rank + 1)), Messages: 1})
	}
	assert.Equal(t, ranks, p.Ranks)
	assert.Equal(t, want, p.Traffic)
}

func (s *runSuite) testBehindLauncher(t *testing.T) {
	r := s.behind(t, 4, s.job, "ring")
	assertRing(t, r.succeed(), 4)
	assert.Equal(t, 1, strings.Count(r.stderr.String(), "job ring: 4 ranks"), r.stderr.String())
	cached, err := os.ReadDir(filepath.Join(s.dir, "outlierprobe"))
	require.NoError(t, err)
	assert.Len(t, cached, 2, "the lock and one recorder")
}

func (s *runSuite) testLeavesJobAlone(t *testing.T) {
	r := s.trial(t, profiled("--dir", "kept", s.mpirun, "-n", "2", s.job, "echo")...).with("SOME_TOKEN=hunter2hunter2")
	r.Stdin = strings.NewReader("a line\n")
	assert.Equal(t, 5, r.wait())
	assert.Equal(t, "read a line\n", r.stdout.String())
	assert.Regexp(t, `(?s)its own complaint\n.*job echo: 2 ranks`, r.stderr.String())
	assertRing(t, r.profile(), 2)

	later, err := input.Read(filepath.Join(r.Dir, "kept"))
	require.NoError(t, err)
	assert.Equal(t, r.profile().Metrics, later.Metrics)
	stored, err := filepath.Glob(filepath.Join(r.Dir, "kept/*"))
	require.NoError(t, err)
	assert.Len(t, stored, 3, "a marker and two ranks")
	for _, path := range append(stored, filepath.Join(r.Dir, "saved.json")) {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.NotContains(t, string(data), "hunter2")
	}
}

func (s *runSuite) testUnreadReport(t *testing.T) {
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	require.NoError(t, reader.Close())
	r := s.inFront(t, 2, s.job, "ring")
	r.Stderr = writer
	assertRing(t, r.succeed(), 2)
	require.NoError(t, writer.Close())
}

func (s *runSuite) testOtherTools(t *testing.T) {
	tool := s.compile(t, "mpicc", "tool.c", "libtool.so", "-shared", "-fPIC")
	option := map[testenv.MPI][]string{testenv.OpenMPI: {"-x", "LD_PRELOAD=" + tool}, testenv.MPICH: {"-genv", "LD_PRELOAD", tool}}
	for name, r := range map[string]*trial{
		"preloaded":       s.inFront(t, 2, s.job, "ring").with("LD_PRELOAD=" + tool),
		"by the launcher": s.inFront(t, 2, append(option[s.mpi], s.job, "ring")...),
		"linked":          s.inFront(t, 2, s.compile(t, "mpicc", "job.c", "linked", tool), "ring"),
	} {
		p := r.succeed()
		assert.Equal(t, 2, strings.Count(r.stdout.String(), "the other tool saw a barrier"), name)
		assert.EqualValues(t, 1, callOf(p, 0, "MPI_Barrier").Count, name)
	}
}

func (s *runSuite) testCheck(t *testing.T) {
	// Rank 0 waits only in MPI_Finalize. The script's first job is the lesser.
	script := fmt.Sprintf("%[1]s -n 1 %[2]s ring; %[1]s -n 2 %[2]s skew", s.mpirun, s.job)
	r := s.trial(t, profiled("--check", "--mpicc", s.mpi.Tool(t, "mpicc"), "sh", "-c", script)...)
	assert.Equal(t, 3, r.wait())
	assert.Regexp(t, `(?s)job 2 of 2.*IMBALANCED +rank 1`, r.stderr.String())
	assert.Greater(t, callOf(r.profile(), 0, "MPI_Finalize").Seconds, 0.1)
	assert.Empty(t, r.leftovers())
}

func (s *runSuite) testMissingRank(t *testing.T) {
	for _, r := range []*trial{
		s.inFront(t, 2, s.job, "ring", ":", "-n", "1", "env", "-u", "LD_PRELOAD", s.job, "ring"),
		s.behind(t, 2, s.job, "ring", ":", "-n", "1", s.job, "ring"),
	} {
		v := verdictOn(t, r.succeed())
		assert.Equal(t, []int{2}, v.Missing)
		assert.False(t, v.Complete)
		assert.Contains(t, r.stderr.String(), "rank 2")
	}
}

func (s *runSuite) testNothingRecorded(t *testing.T) {
	static := filepath.Join(s.dir, "static")
	cc := exec.Command(testenv.Tool(t, "cc"), "-static", "-o", static, "-x", "c", "-")
	cc.Stdin = strings.NewReader("int main(void) { return 0; }")
	require.NoError(t, cc.Run())
	r := s.inFront(t, 2, static)
	// Hydra dies of SIGPIPE if it passes on the end of its input after such a short job is over.
	_, err := r.StdinPipe()
	require.NoError(t, err)
	assert.Equal(t, 1, r.wait())
	assert.Regexp(t, "no MPI call was seen.*static", r.stderr.String())
	assert.Empty(t, r.leftovers())
	assert.NoFileExists(t, filepath.Join(r.Dir, "saved.json"))
}
