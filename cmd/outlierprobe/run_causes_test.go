package main

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outlierprobe/outlierprobe/internal/source/input"
	"github.com/outlierprobe/outlierprobe/internal/testkit/testenv"
	"github.com/outlierprobe/outlierprobe/profile"
)

// The sampler does not depend on the MPI library, so one is enough.
func TestRunCauses(t *testing.T) {
	s := &runSuite{mpi: testenv.OpenMPI, mpirun: testenv.OpenMPI.Tool(t, "mpirun"), dir: t.TempDir()}
	s.job = s.compile(t, "mpicc", "causes.c", "causes", "-g", "-fopenmp")
	t.Run("planted", s.testPlantedCauses)
	t.Run("joined threads", s.testJoinIsNoCause)
	t.Run("shared core", s.testSharedCore)
	t.Run("between ticks", s.testWorkBetweenTicks)
	t.Run("idle threads", s.testIdleThreads)
	t.Run("harmless", s.testSamplingIsHarmless)
	t.Run("off", s.testNoSampling)
	t.Run("killed and rebuilt", s.testKilledAndRebuilt)
	t.Run("languages", s.testLanguages)
}

func (s *runSuite) planted(t *testing.T, words string) *trial {
	return s.inFront(t, 2, append([]string{s.job}, strings.Fields(words)...)...)
}

// slowRanksExplanation returns that of rank 1.
func slowRanksExplanation(t *testing.T, p *profile.Profile) profile.Explanation {
	t.Helper()
	i := slices.IndexFunc(p.Explanations, func(e profile.Explanation) bool { return e.Rank == 1 })
	require.GreaterOrEqual(t, i, 0, "rank 1 is not among %+v", p.Explanations)
	return p.Explanations[i]
}

// assertExplained checks rank 1's main cause and function. On a busy machine it is right that it also waits for a core.
func assertExplained(t *testing.T, p *profile.Profile, cause profile.Cause, function string) profile.Explanation {
	t.Helper()
	e := slowRanksExplanation(t, p)
	causes := maps.Clone(e.Causes)
	delete(causes, profile.CauseCore)
	require.NotEmpty(t, causes, "%+v", e)
	assert.Equal(t, cause, profile.CausesBySize(causes)[0], "%+v", e)
	if function != "" {
		require.NotEmpty(t, e.Functions, "%+v", e)
		assert.Contains(t, e.Functions[0].Name, function, "%+v", e)
	}
	return e
}

// lineOf returns the first line of a test program that has the text.
func lineOf(t *testing.T, file, text string) int {
	source, err := os.ReadFile(filepath.Join("testdata/run", file))
	require.NoError(t, err)
	before, _, found := strings.Cut(string(source), text)
	require.True(t, found)
	return 1 + strings.Count(before, "\n")
}

func (s *runSuite) testPlantedCauses(t *testing.T) {
	// The others wait while the slow rank is in even_work, which is not the function to name.
	e := assertExplained(t, s.planted(t, "25 compute").succeed(), profile.CauseCompute, "extra_work")
	assert.Equal(t, "causes.c", filepath.Base(e.Functions[0].File))
	assert.Equal(t, lineOf(t, "causes.c", "void extra_work"), e.Functions[0].Line)
	require.NotEmpty(t, e.WaitSites)
	site := e.WaitSites[0]
	assert.Equal(t, fmt.Sprint("MPI_Barrier main ", lineOf(t, "causes.c", "where the others wait")), fmt.Sprintf("%s %s %d", site.Call, site.Name, site.Line))

	for _, c := range []struct {
		words    string
		cause    profile.Cause
		function string
	}{
		{"sleep", profile.CauseSleep, "nanosleep"}, {"write", profile.CauseIO, ""}, {"mpiio", profile.CauseIO, "MPI_File_"},
		{"lock", profile.CauseLock, ""}, {"spin", profile.CauseLock, "pthread_spin_lock"}, {"thread", profile.CauseCompute, "extra_work"},
		{"+pages", profile.CauseCompute, "the kernel"}, // up to the end of the run
		{"compute +noperf +counted", profile.CauseCompute, "extra_work"}, {"write +noperf +counted", profile.CauseIO, ""},
		{"compute +noperf +counted +masked", profile.CauseCompute, "extra_work"}, // when the sampler starts
	} {
		t.Run(c.words, func(t *testing.T) {
			r := s.planted(t, "20 "+c.words)
			p := r.succeed()
			assertExplained(t, p, c.cause, c.function)
			if v := verdictOn(t, p); v.Imbalanced && v.Cause != profile.CauseCompute {
				assert.NotRegexp(t, `(?i)computes|rebalanc|move work`, r.stderr.String())
			}
		})
	}
}

// On crowded cores the timer misses most of the waiter's even_work, which is no excess of the slow rank for that.
func (s *runSuite) testWorkBetweenTicks(t *testing.T) {
	e := slowRanksExplanation(t, s.planted(t, "30 compute +noperf +crowded").succeed())
	share := 0.0
	for _, f := range e.Functions {
		if f.Name == "even_work" {
			share += f.Seconds / e.Seconds
		}
	}
	assert.Less(t, share, 0.2, "%+v", e)
}

func (s *runSuite) testJoinIsNoCause(t *testing.T) {
	assertExplained(t, s.inFront(t, 2, s.compile(t, "mpicc", "odd.c", "odd", "-pthread"), "threads").succeed(), profile.CauseSleep, "")
}

func (s *runSuite) testSharedCore(t *testing.T) {
	if runtime.NumCPU() < 2 {
		testenv.Missing(t, "two cores")
	}
	p := s.planted(t, "20 +neighbours").succeed()
	assert.Greater(t, p.Usage.WaitingForCore[1], p.Usage.Running[1], "it has two neighbours")
	// Other work on the machine may crowd rank 0's core even more.
	if p.Usage.WaitingForCore[1] > 2*p.Usage.WaitingForCore[0] {
		assert.Equal(t, profile.CauseCore, profile.CausesBySize(slowRanksExplanation(t, p).Causes)[0])
	}
}

func (s *runSuite) testIdleThreads(t *testing.T) {
	for _, policy := range []string{"passive", "active"} {
		r := s.inFront(t, 1, "--bind-to", "none", s.job, "50", "+idle").with("OMP_WAIT_POLICY=" + policy)
		timing := verdictOn(t, r.succeed()).Timing
		require.NotNil(t, timing.Cores)
		assert.InDelta(t, 4, timing.Cores.Threads, 1e-9)
		assert.Less(t, timing.Cores.Used, 1.5, policy)
		assert.Regexp(t, `A rank has 4 threads, and uses [01]\.\d of the \d cores? that it holds\.`, r.stderr.String())
		assert.Less(t, timing.Parallel, 1.5/timing.Cores.Held)
	}
}

// The job fails if a sleep is cut short, if its handler or the filter on perf events kills it, or if its own profiler gets no signal.
func (s *runSuite) testSamplingIsHarmless(t *testing.T) {
	for _, words := range []string{"15 naps", "15 naps +noperf", "10 compute +noperf +defaults", "15 compute sleep +profiler", "15 write naps", "10 write +handlers"} {
		s.planted(t, words).succeed()
	}
	p := s.planted(t, "10 compute +noperf +handlers").succeed()
	assert.Contains(t, p.Notes, "Functions could not be sampled on ranks 0, 1: perf events are forbidden, and the program handles or blocks the timer's signal, SIGURG.")

	masked := s.inFront(t, 2, s.job, "exec", "+noperf", s.compile(t, "mpicc", "outside.c", "masked"), "masked", "none")
	assert.Positive(t, verdictOn(t, masked.succeed()).Timing.MayWait, masked.stderr.String())
}

func (s *runSuite) testNoSampling(t *testing.T) {
	p := s.trial(t, profiled("--no-sampling", "--", s.mpirun, "-n", "2", s.job, "20", "compute")...).succeed()
	for _, f := range assertExplained(t, p, profile.CauseCompute, "").Functions {
		assert.Empty(t, f.Library, "no address was sampled")
	}
}

func (s *runSuite) testKilledAndRebuilt(t *testing.T) {
	program, dir := s.compile(t, "mpicc", "causes.c", "changing", "-fopenmp"), t.TempDir()
	r := s.trial(t, profiled("--dir", dir, "--", s.mpirun, "-n", "2", program, "20", "compute", "+kill")...)
	require.NotEqual(t, 0, r.wait())
	names := func(p *profile.Profile) (names []string) {
		for _, f := range slowRanksExplanation(t, p).Functions {
			names = append(names, f.Name)
		}
		return names
	}
	assert.Contains(t, names(r.profile()), "extra_work")
	assert.Positive(t, slowRanksExplanation(t, r.profile()).Causes[profile.CauseSleep], "it was killed after a sleep that no MPI call ended")

	s.compile(t, "mpicc", "causes.c", "changing", "-fopenmp", "-O2")
	p, err := input.Read(dir)
	require.NoError(t, err)
	assert.Contains(t, names(p), "code in changing")
	assert.NotContains(t, names(p), "extra_work")
	assert.Contains(t, p.Notes, "No function is named in changing: the file that ran is not here, or has changed since.")
}

func (s *runSuite) testLanguages(t *testing.T) {
	assertExplained(t, s.inFront(t, 2, s.compile(t, "mpifort", "relax.f90", "relax", "-J", s.dir)).succeed(), profile.CauseCompute, "heat::relax")

	gowork := testenv.Build(t, "cmd/outlierprobe/testdata/run/gowork")
	assertExplained(t, s.inFront(t, 2, gowork).succeed(), profile.CauseCompute, "main.churn")
	assertExplained(t, s.inFront(t, 2, s.job, "exec", "+noperf", gowork).succeed(), profile.CauseCompute, "main.churn")
	assertExplained(t, s.inFront(t, 2, gowork, "sleep").succeed(), profile.CauseSleep, "")

	const python = "/usr/bin/python3" // Debian's mpi4py is installed for no other
	if exec.Command(python, "-c", "import mpi4py").Run() != nil {
		testenv.Missing(t, "mpi4py")
	}
	assertExplained(t, s.inFront(t, 2, s.job, "exec", "+noperf", python, "-c", `
from mpi4py import MPI
for step in range(20):
    sum(i * i for i in range(800000 * MPI.COMM_WORLD.rank))
    MPI.COMM_WORLD.Barrier()`).succeed(), profile.CauseCompute, "the Python interpreter")
}
