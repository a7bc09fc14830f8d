package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outlierprobe/outlierprobe/internal/source/input"
	"github.com/outlierprobe/outlierprobe/internal/testkit/testenv"
)

// TestRunIsSafe is about what a job on a shared machine must be able to count on.
func TestRunIsSafe(t *testing.T) {
	t.Parallel()
	cache := t.TempDir()
	testenv.EachMPI(t, func(t *testing.T, m testenv.MPI) {
		s := &runSuite{mpi: m, mpirun: m.Tool(t, "mpirun"), dir: cache}
		s.job = s.compile(t, "mpicc", "cluster.c", "ring")
		t.Run("one host", s.testOneHost)
		t.Run("secrets", s.testSecrets)
		t.Run("a later run that fails", s.testLaterRunFails)
		t.Run("wrapper scripts", s.testWrapperScripts)
	})
	t.Run("an unknown ABI", func(t *testing.T) { (&runSuite{dir: cache}).testUnknownABI(t) })
}

// whileAsleep runs testdata/run/cluster.c, whose last argument is to be "asleep", and calls look once it sleeps.
func (r *trial) whileAsleep(look func()) {
	r.t.Helper()
	require.NoError(r.t, r.Start())
	flag := filepath.Join(r.Dir, "asleep")
	require.Eventually(r.t, func() bool { return exists(flag) }, 2*time.Minute, 20*time.Millisecond)
	defer func() { assert.NoError(r.t, os.Remove(flag)) }()
	look()
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// processes returns the ids of the processes of the given name that work in the trial's folder.
func (r *trial) processes(name string) []string {
	var ids []string
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		cwd, _ := os.Readlink(dir + "/cwd")
		command, _ := os.ReadFile(dir + "/comm")
		if cwd == r.Dir && string(command) == name+"\n" {
			ids = append(ids, filepath.Base(dir))
		}
	}
	return ids
}

func (s *runSuite) testOneHost(t *testing.T) {
	ss := testenv.Tool(t, "ss")
	runs := map[string][]string{
		"in a script": profiled("--dir", "kept", "sh", "-c", s.mpirun+" -host localhost:2 -n 2 "+s.job+" asleep; true"),
		"behind":      append([]string{s.mpirun, "-n", "2"}, profiled("--dir", "kept", s.job, "asleep")...),
	}
	if s.mpi == testenv.MPICH {
		runs["behind -pmi-port"] = append([]string{s.mpirun, "-pmi-port", "-n", "2"}, profiled("--dir", "kept", s.job, "asleep")...)
	}
	for name, args := range runs {
		r := s.trial(t, args...)
		r.whileAsleep(func() {
			sockets, err := exec.Command(ss, "-Hltnp").Output()
			require.NoError(t, err)
			// A socket that has other users too is the launcher's, and only inherited.
			own := regexp.MustCompile(`(\S+):\d+ +\S+ +users:\(\("outlierprobe",pid=(` + strings.Join(r.processes("outlierprobe"), "|") + `),fd=\d+\)\)`)
			ports := own.FindAllStringSubmatch(string(sockets), -1)
			require.Len(t, ports, 1, name)
			assert.Equal(t, "127.0.0.1", ports[0][1], name)

			// A rank that had a file of --dir mapped would wait for that file system.
			ranks := r.processes("ring")
			require.Len(t, ranks, 2, name)
			for _, id := range ranks {
				mapped, err := os.ReadFile("/proc/" + id + "/maps")
				require.NoError(t, err)
				assert.Contains(t, string(mapped), ".counters", name)
				assert.NotRegexp(t, `/kept/.*\.counters`, string(mapped), name)
			}
			assert.Eventually(t, func() bool {
				live, err := input.Read(filepath.Join(r.Dir, "kept"))
				return err == nil && live.Interrupted == "the job is still running"
			}, time.Minute, 20*time.Millisecond, name)
		})
		assertRing(t, r.succeed(), 2)
		assertRing(t, saved(t, r.Dir, "kept"), 2)
		assert.Empty(t, saved(t, r.Dir, "kept").Interrupted, name)
	}
}

func (s *runSuite) testSecrets(t *testing.T) {
	r := s.trial(t, profiled("--dir", "kept", s.mpirun, "-n", "1", s.job, "--token=hunter2", "-n", "4", "-p", "hunter2")...)
	assert.Equal(t, "ring --token=*** -n 4 -p ***", r.succeed().Title)
	assert.NotContains(t, r.stderr.String(), "hunter2")
	grep := exec.Command("grep", "-r", "hunter2", r.Dir)
	assert.EqualError(t, grep.Run(), "exit status 1", "no file has it")
}

func (s *runSuite) testLaterRunFails(t *testing.T) {
	kept := t.TempDir()
	for _, failing := range []string{"false", "no-such-program"} {
		s.trial(t, profiled("--dir", kept, s.mpirun, "-n", "2", s.job)...).succeed()
		assertRing(t, saved(t, kept), 2)
		assert.Equal(t, 1, s.trial(t, profiled("--dir", kept, failing)...).wait())
		_, err := input.Read(kept)
		assert.ErrorContains(t, err, "the latest run has recorded nothing", failing)
	}
}

// testWrapperScripts hides both the launcher and the program, and every compiler once the recorder is cached.
func (s *runSuite) testWrapperScripts(t *testing.T) {
	bin := t.TempDir()
	for name, script := range map[string]string{"mpirun": "PATH=/usr/bin:/bin " + s.mpirun + ` "$@"; exit`, "app": s.job + "; exit"} {
		require.NoError(t, os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\n"+script), 0o700))
	}
	s.inFront(t, 1, s.job).succeed()
	r := s.trial(t, profiled("mpirun", "-n", "2", bin+"/app")...).with("PATH=" + bin)
	assertRing(t, r.succeed(), 2)

	other := map[testenv.MPI]testenv.MPI{testenv.OpenMPI: testenv.MPICH, testenv.MPICH: testenv.OpenMPI}[s.mpi]
	r = s.trial(t, append(profiled(other.Tool(t, "mpirun"), "-n", "2"), testenv.Apart(s.job)...)...)
	r.wait()
	assert.Contains(t, r.stderr.String(), "the launcher belongs to another MPI")
}

func (s *runSuite) testUnknownABI(t *testing.T) {
	dir := t.TempDir()
	for name, source := range map[string]string{
		"libacme.so": "int MPI_Init(void) { return 0; } int PMPI_Init(void) { return 0; } int MPI_Barrier(long comm) { return comm; }",
		"job":        "int MPI_Init(void), MPI_Barrier(long); int main(void) { return MPI_Init() + MPI_Barrier(7) - 7; }",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name+".c"), []byte(source), 0o600))
	}
	build := exec.Command("sh", "-c", fmt.Sprintf("%[1]s -shared -fPIC -o libacme.so libacme.so.c && %[1]s -o job job.c $PWD/libacme.so", testenv.Tool(t, "cc")))
	build.Dir = dir
	require.NoError(t, build.Run())
	r := s.trial(t, profiled("sh", "-c", dir+"/job && echo the job ran")...)
	assert.Equal(t, 1, r.wait())
	assert.Equal(t, "the job ran\n", r.stdout.String())
	assert.Contains(t, r.stderr.String(), "libacme.so, whose ABI is not")
}

func TestRunWithoutACompiler(t *testing.T) {
	s := &runSuite{dir: t.TempDir()}
	r := s.trial(t, profiled("/bin/sh", "-c", "echo the job ran >&2")...).with("PATH="+t.TempDir(), "CC=")
	assert.Equal(t, 1, r.wait())
	assert.Regexp(t, "^outlierprobe: this job will run, but not be recorded: .*no C compiler.*\nthe job ran\n.*no report\n$", r.stderr.String())
	assert.NotContains(t, fmt.Sprint(r.leftovers()), "outlierprobe-run")
}
