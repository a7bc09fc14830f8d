//go:build cgo

package mpi_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outlierprobe/outlierprobe/collective/mpi"
	"github.com/outlierprobe/outlierprobe/internal/testkit/testenv"
	"github.com/outlierprobe/outlierprobe/profile"
)

const noSharedMemory = "OUTLIERPROBE_SHARED_MEMORY=0"

var libraryOf = map[testenv.MPI]string{testenv.OpenMPI: "libmpi.so.40", testenv.MPICH: "libmpich.so.12"}

func run(cmd *exec.Cmd, env ...string) (string, error) {
	// Otherwise the race detector and Open MPI each wait a second at the end.
	cmd.Env = append(append(cmd.Environ(), "GORACE=atexit_sleep_ms=0", "OMPI_MCA_odls_base_sigkill_timeout=0"), env...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func runJob(t *testing.T, m testenv.MPI, ranks int, job string, env ...string) (string, error) {
	t.Helper()
	return run(m.Command(t, ranks, os.Args[0], "job", job), env...)
}

func passes(t *testing.T, m testenv.MPI, ranks int, job string, env ...string) string {
	t.Helper()
	out, err := runJob(t, m, ranks, job, env...)
	require.NoError(t, err, out)
	require.Equal(t, ranks, strings.Count(out, passed), out)
	return out
}

func TestConformance(t *testing.T) {
	testenv.EachMPI(t, func(t *testing.T, m testenv.MPI) {
		// MPICH spins while it waits, so more ranks than cores crawl.
		ranks := map[testenv.MPI]int{testenv.OpenMPI: 5, testenv.MPICH: 3}[m]
		passes(t, m, ranks, "conformance")
		passes(t, m, 2, "low count limit", noSharedMemory)
	})
}

func TestSignalsErrorsAndThreads(t *testing.T) {
	testenv.EachMPI(t, func(t *testing.T, m testenv.MPI) { passes(t, m, 2, "hazards") })
}

func TestOneRankCannotHangTheOthers(t *testing.T) {
	testenv.EachMPI(t, func(t *testing.T, m testenv.MPI) {
		assert.Contains(t, passes(t, m, 2, "return early"), "rank 1: the ranks disagree: it has returned or closed its Comm while rank 0 still needs it")
		// On 6 ranks the first that a rank hears of some others is their greeting.
		passes(t, m, map[testenv.MPI]int{testenv.OpenMPI: 6, testenv.MPICH: 2}[m], "mistakes")

		passes(t, m, map[testenv.MPI]int{testenv.OpenMPI: 7, testenv.MPICH: 3}[m], "deadlocks")

		out, err := runJob(t, m, 2, "lost message")
		require.Error(t, err)
		assert.Contains(t, out, "rank 1: the ranks disagree: it has closed its Comm without receiving a message from rank 0. Aborting")

		out, err = runJob(t, m, 2, "panic")
		require.Error(t, err)
		assert.Contains(t, out, "panic: boom")

		out, err = runJob(t, m, 2, "stuck")
		require.Error(t, err)
		assert.Regexp(t, `rank 0 \(.*\) has waited 200ms in Allgather, under collective.Check at jobs_test.go:\d+`, out)
	})
}

func TestOpenAfterTheEndIsAnError(t *testing.T) {
	out, _ := runJob(t, testenv.MPICH, 1, "reopen")
	assert.Contains(t, out, "MPI has been finalized")
}

func TestALibraryThatDoesNotMatchTheLauncher(t *testing.T) {
	for launcher, other := range map[testenv.MPI]testenv.MPI{testenv.OpenMPI: testenv.MPICH, testenv.MPICH: testenv.OpenMPI} {
		other.Tool(t, "mpirun")
		out, err := run(launcher.Command(t, 2, testenv.Apart(os.Args[0], "job", "check")...), mpi.LibraryVariable+"="+libraryOf[other])
		require.Error(t, err)
		assert.Contains(t, out, "does not match the launcher")
	}
}

func TestAttachLeavesMPIRunning(t *testing.T) {
	testenv.OpenMPI.Tool(t, "mpirun")
	program := testenv.Build(t, "collective/mpi/testdata/attach")
	testenv.EachMPI(t, func(t *testing.T, m testenv.MPI) {
		out, err := run(m.Command(t, 2, program, libraryOf[m]), mpi.LibraryVariable+"=/ignored")
		require.NoError(t, err, out)
		assert.Contains(t, out, "[0 1] <nil> <nil>, finalized 0, the process had already loaded it; MPI was started below MPI_THREAD_SERIALIZED")
	})
}

// recorded runs a job under "outlierprobe run".
func recorded(t *testing.T, m testenv.MPI, outlierprobe string, ranks int, name string) *profile.Profile {
	t.Helper()
	saved := filepath.Join(t.TempDir(), "profile.json")
	job := m.Command(t, ranks, os.Args[0], "job", name)
	job.Path, job.Args = outlierprobe, append([]string{outlierprobe, "run", "--out", saved, "--"}, job.Args...)
	out, err := run(job)
	require.NoError(t, err, out)
	require.Equal(t, ranks, strings.Count(out, passed), out)
	data, err := os.ReadFile(saved)
	require.NoError(t, err)
	p, err := profile.Read(bytes.NewReader(data))
	require.NoError(t, err)
	return p
}

func TestUnderTheRecorder(t *testing.T) {
	testenv.OpenMPI.Tool(t, "mpirun")
	outlierprobe := testenv.Build(t, "cmd/outlierprobe")
	testenv.EachMPI(t, func(t *testing.T, m testenv.MPI) {
		// Shared memory would hide them: 1 MiB in the gather, and two halves of 1 MiB in the sum.
		assert.InDeltaSlice(t, []float64{2 << 20, 2 << 20}, recorded(t, m, outlierprobe, 2, "gather").Values(profile.BytesSent), 1000)
		recorded(t, m, outlierprobe, 3, "deadlocks")
	})
}

// sharedLibrary compiles C source and returns the library's path.
func sharedLibrary(t *testing.T, compiler, path, source string) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
	cmd := exec.Command(compiler, "-shared", "-fPIC", "-Wl,--as-needed", "-o", path, "-x", "c", "-")
	cmd.Stdin = strings.NewReader(source)
	out, err := run(cmd)
	require.NoError(t, err, out)
	return path
}

func TestPMPIToolsSeeTheCalls(t *testing.T) {
	testenv.EachMPI(t, func(t *testing.T, m testenv.MPI) {
		tool := sharedLibrary(t, m.Tool(t, "mpicc"), filepath.Join(t.TempDir(), "tool.so"), `
			#include <mpi.h>
			#include <unistd.h>
			int MPI_Comm_dup(MPI_Comm comm, MPI_Comm *made) {
				write(1, "intercepted\n", 12);
				return PMPI_Comm_dup(comm, made);
			}`)
		out, err := run(m.Command(t, 1, "env", "LD_PRELOAD="+tool, os.Args[0], "job", "check"))
		require.NoError(t, err, out)
		assert.Contains(t, out, "intercepted")
	})
}

// mockMPI is the source of a library with that version, and a do-nothing function for each that the binding needs.
func mockMPI(t *testing.T, version, extra string) string {
	t.Helper()
	binding, err := os.ReadFile("abi.h")
	require.NoError(t, err)
	source := "#include <string.h>\nint PMPI_Get_library_version(char *text, int *n) { strcpy(text, \"" + version + "\"); return 0; }\n" + extra
	for _, name := range regexp.MustCompile(`\tX\((\w+),`).FindAllSubmatch(binding, -1) {
		source += "\nint MPI_" + string(name[1]) + "() { return 0; }"
	}
	return source
}

func TestLoadTellsABIsApart(t *testing.T) {
	cc := testenv.Tool(t, "cc")
	abiVersion := func(major string) string {
		return "int MPI_Abi_get_version(int *major, int *minor) { *major = " + major + "; return 0; }"
	}
	for want, source := range map[string]string{
		"ABI:MPICH":                 mockMPI(t, "MPICH Version: 5.0", abiVersion("-1")),
		"ABI:MPI-5 standard":        mockMPI(t, "MPICH Version: 5.0", abiVersion("1")),
		"(Acme MPI) has an unknown": mockMPI(t, "Acme MPI", ""),
		"lacks ompi_mpi_byte":       mockMPI(t, "Open MPI", "int ompi_mpi_comm_world;"),
		"is not a library of MPI":   "int nothing;",
	} {
		path := sharedLibrary(t, cc, filepath.Join(t.TempDir(), "libmock.so"), source)
		out, _ := run(exec.Command(os.Args[0], "job", "load"), mpi.LibraryVariable+"="+path)
		assert.Contains(t, out, want)
	}
	out, _ := run(exec.Command(os.Args[0], "job", "load"), mpi.LibraryVariable+"=/no/libmpi.so")
	assert.Contains(t, out, "/no/libmpi.so")
}

func TestAFullyStaticProgramGetsAnError(t *testing.T) {
	testenv.MPICH.Tool(t, "mpirun")
	t.Setenv("GOFLAGS", "-ldflags=-extldflags=-static")
	out, _ := run(exec.Command(testenv.Build(t, "examples/check")))
	assert.Contains(t, out, "the program is fully static")
}

func TestLoadLooksBesideTheLauncher(t *testing.T) {
	prefix := t.TempDir()
	sharedLibrary(t, testenv.Tool(t, "cc"), filepath.Join(prefix, "lib/libmpi.so.12"), mockMPI(t, "MPICH beside", ""))
	shell, err := os.ReadFile(testenv.Tool(t, "sh"))
	require.NoError(t, err)
	launcher := filepath.Join(prefix, "bin/hydra_pmi_proxy")
	require.NoError(t, os.Mkdir(filepath.Dir(launcher), 0o777))
	require.NoError(t, os.WriteFile(launcher, shell, 0o777))

	// A second shell stands between the launcher and the rank.
	out, err := run(exec.Command(launcher, "-c", `sh -c '"$0" job load; true' "$0"; true`, os.Args[0]), "PMI_SIZE=2")
	require.NoError(t, err, out)
	assert.Contains(t, out, "Version:MPICH beside")
}

func TestCloseRunsTheLibrarysExitHandlers(t *testing.T) {
	source := strings.NewReplacer(
		"MPI_Init_thread() {", "MPI_Init_thread() { atexit(leave);",
		"MPI_Query_thread() {", "MPI_Query_thread(int *level) { *level = 3;",
	).Replace(mockMPI(t, "MPICH", "#include <stdlib.h>\n#include <unistd.h>\nstatic void leave(void) { write(1, \"goodbye\\n\", 8); }"))
	path := sharedLibrary(t, testenv.Tool(t, "cc"), filepath.Join(t.TempDir(), "libmock.so"), source)
	// The mock's world is empty, so Open ends MPI at once.
	out, _ := run(exec.Command(os.Args[0], "job", "check"), mpi.LibraryVariable+"="+path, "PMI_SIZE=2")
	assert.Regexp(t, `goodbye\n.*does not match`, out)
}
