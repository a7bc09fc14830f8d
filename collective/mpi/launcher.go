package mpi

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/outlierprobe/outlierprobe/internal/launcher"
)

// LibraryVariable is the environment variable that names the MPI library to load.
const LibraryVariable = "OUTLIERPROBE_LIBMPI"

// ErrNotRunning is returned by [Attach] when there is no MPI to attach to.
var ErrNotRunning = errors.New("no known MPI library is running in this process")

// Launcher is the program that started this process as a rank of a job.
type Launcher struct {
	Name       string // such as "Open MPI"
	Variable   string // the environment variable that shows it
	Rank, Size int    // as the launcher counts them; Size is 0 if it does not say, as under Hydra's -pmi-port
}

// Launched reports whether a launcher started this process, and which. A shell from
// salloc or "srun --pty" is no rank. It needs no cgo and does not start MPI.
func Launched() (Launcher, bool) {
	if l, ok := launcher.Current(); ok {
		return Launcher{Name: l.Name, Variable: l.Variable, Rank: l.Rank, Size: l.Size}, true
	}
	return Launcher{}, false
}

// Library describes a loaded MPI library.
type Library struct {
	Path    string
	Version string // the first line of MPI_Get_library_version
	ABI     string // "Open MPI", "MPICH" or "MPI-5 standard"
	Reason  string // why this one was taken
}

// candidate is a file for dlopen.
type candidate struct{ path, reason string }

// candidates lists the libraries to try, best first.
func candidates() []candidate {
	if path := os.Getenv(LibraryVariable); path != "" {
		return []candidate{{path, LibraryVariable + " names it"}}
	}
	patterns, reason := launcher.AllLibraries, "it is the first on the search path, and there is no launcher"
	var list []candidate
	if l, ok := launcher.Current(); ok {
		patterns, reason = l.Libraries, fmt.Sprintf("it is on the search path, and %s is set", l.Variable)
		list = beside(launcherProgram(), patterns)
	}
	// What a module has added comes before the system's MPI, whichever kind each is.
	for _, variable := range []string{"LD_LIBRARY_PATH", "CRAY_LD_LIBRARY_PATH"} {
		for _, dir := range filepath.SplitList(os.Getenv(variable)) {
			list = append(list, within(dir, patterns, "it is the first on "+variable)...)
		}
	}
	// Spack's and conda's installations show only on the PATH. The system's may be a default that nobody chose.
	mpirun, _ := exec.LookPath("mpirun")
	if dir := filepath.Dir(mpirun); dir != "/usr/bin" && dir != "/bin" {
		list = append(list, beside(mpirun, patterns)...)
	}
	for _, pattern := range patterns {
		if !strings.Contains(pattern, "*") {
			list = append(list, candidate{pattern, reason})
		}
	}
	return append(list, within("/opt/cray/pe/lib64", patterns, "it is the default of Cray's programming environment")...)
}

// beside lists the libraries that match a pattern and are installed with program.
func beside(program string, patterns []string) []candidate {
	if program == "" {
		return nil
	}
	var list []candidate
	for _, folder := range []string{"lib", "lib64", "lib/release"} {
		list = append(list, within(filepath.Join(program, "../..", folder), patterns, "it is installed beside "+program)...)
	}
	return list
}

// within lists the libraries in dir that match a pattern.
func within(dir string, patterns []string, reason string) []candidate {
	if dir == "" {
		return nil
	}
	var list []candidate
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are well formed
		for _, name := range names {
			list = append(list, candidate{filepath.Clean(dir) + "/" + name, reason})
		}
	}
	return list
}

// launcherProgram returns the path of the launcher or its daemon, or "". That is
// not always the parent: a shell, a profiler or "go run" may stand between.
func launcherProgram() string {
	for _, ancestor := range launcher.Ancestors() {
		if launcher.IsMPILauncher(ancestor.Program) {
			return ancestor.Program
		}
	}
	return ""
}
