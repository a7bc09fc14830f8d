// Package testenv finds what tests need from outside Go. A test that lacks
// something skips with a message, except in CI, where it fails.
package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Missing ends a test that cannot run without what.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("OUTLIERPROBE_NO_SKIP") != "" {
		t.Fatalf("needs %s, and OUTLIERPROBE_NO_SKIP is set", what)
	}
	t.Skipf("needs %s", what)
}

// Tool returns the path of a program on the PATH.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name+" on the PATH")
	}
	return path
}

// Sample returns the path of a file in the folder of third-party samples.
func Sample(t testing.TB, name string) string {
	t.Helper()
	folder := os.Getenv("OUTLIERPROBE_SAMPLES")
	if folder == "" {
		Missing(t, "the samples folder that OUTLIERPROBE_SAMPLES names")
	}
	return filepath.Join(folder, name)
}

// Build compiles a main package of this module, such as "cmd/outlierprobe", and returns the program's path.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), filepath.Base(pkg))
	out, err := exec.Command(Tool(t, "go"), "build", "-o", program, "github.com/outlierprobe/outlierprobe/"+pkg).CombinedOutput()
	require.NoError(t, err, "%s", out)
	return program
}

// MPI is an installed MPI library, by the suffix that Debian gives its programs or by the folder that holds its bin and lib.
type MPI string

// The libraries that the tests run on.
const (
	OpenMPI MPI = "openmpi"
	MPICH   MPI = "mpich"
)

// EachMPI runs test once for each library.
func EachMPI(t *testing.T, test func(t *testing.T, m MPI)) {
	t.Helper()
	for _, m := range []MPI{OpenMPI, MPICH} {
		t.Run(string(m), func(t *testing.T) { test(t, m) })
	}
}

// EachInstallation runs test once for each mpirun that OUTLIERPROBE_LAUNCHERS lists, as PATH lists folders,
// in the environment that the installation's module would give.
func EachInstallation(t *testing.T, test func(t *testing.T, m MPI)) {
	t.Helper()
	launchers := filepath.SplitList(os.Getenv("OUTLIERPROBE_LAUNCHERS"))
	if len(launchers) == 0 {
		Missing(t, "the paths of other installations' mpirun in OUTLIERPROBE_LAUNCHERS")
	}
	for _, mpirun := range launchers {
		prefix := filepath.Dir(filepath.Dir(mpirun))
		t.Run(filepath.Base(prefix), func(t *testing.T) {
			for name, value := range map[string]string{
				"PATH": filepath.Dir(mpirun) + string(filepath.ListSeparator) + os.Getenv("PATH"),
				// Conda's wrappers name a compiler that is a package of its own.
				"OMPI_CC": "cc", "MPICH_CC": "cc", "LD_RUN_PATH": filepath.Join(prefix, "lib"),
				"PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe", "I_MPI_ROOT": prefix, "I_MPI_FABRICS": "shm",
			} {
				t.Setenv(name, value)
			}
			test(t, MPI(prefix))
		})
	}
}

// Tool returns the path of the library's own mpirun, mpicc and so on.
func (m MPI) Tool(t testing.TB, name string) string {
	t.Helper()
	if !filepath.IsAbs(string(m)) {
		return Tool(t, name+"."+string(m))
	}
	path := filepath.Join(string(m), "bin", name)
	if _, err := os.Stat(path); err != nil && name == "mpicc" {
		// Intel's runtime comes without headers, and has MPICH's ABI.
		path = filepath.Join(t.TempDir(), name)
		script := fmt.Sprintf("#!/bin/sh\nexec cc $(%s -show -c | grep -o -- '-I[^ ]*') \"$@\" -L%[2]s/lib -Wl,-rpath,%[2]s/lib -lmpi", MPICH.Tool(t, name), m)
		require.NoError(t, os.WriteFile(path, []byte(script), 0o700))
	}
	return Tool(t, path)
}

// StandardABI returns an installation whose mpicc is this one's mpicc_abi, if it has that.
func (m MPI) StandardABI(t testing.TB) (MPI, bool) {
	compiler, err := exec.LookPath(filepath.Join(string(m), "bin/mpicc_abi"))
	if err != nil {
		return "", false
	}
	prefix := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(prefix, "bin"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(prefix, "bin/mpicc"), []byte("#!/bin/sh\nexec "+compiler+` "$@"`), 0o700))
	return MPI(prefix), true
}

// Env is this process's environment, plus what lets a launcher run as root and
// on few cores, and makes it end a job that hangs. Its temporary folder is tmp, which
// no other job may share: an Open MPI job that ends removes the folder that one that starts has just made.
func Env(tmp string) []string {
	return append(os.Environ(), "TMPDIR="+tmp, "OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
		"OMPI_MCA_rmaps_base_oversubscribe=1", "MPIEXEC_TIMEOUT=180",
		// Open MPI starts and stops sooner without probing for fabrics or waiting for killed ranks.
		"OMPI_MCA_mtl=^psm,psm2,ofi", "OMPI_MCA_odls_base_sigkill_timeout=0")
}

// Apart wraps a command for another library's launcher, under which each rank is a job and needs its own temporary folder.
func Apart(args ...string) []string {
	return append([]string{"sh", "-c", `TMPDIR=$(mktemp -d) exec "$@"`, "sh"}, args...)
}

// ShortTempDir is like t.TempDir, but short enough for the sockets of a launcher.
func ShortTempDir(t testing.TB) string {
	t.Helper()
	tmp, err := os.MkdirTemp("", "job")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(tmp)) })
	return tmp
}

// Command returns the command that runs args on the given number of ranks.
func (m MPI) Command(t testing.TB, ranks int, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(m.Tool(t, "mpirun"), append([]string{"-n", strconv.Itoa(ranks)}, args...)...)
	cmd.Env = Env(ShortTempDir(t))
	return cmd
}
