package probe

import (
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/outlierprobe/outlierprobe/collective"
	"github.com/outlierprobe/outlierprobe/collective/mpi"
	"github.com/outlierprobe/outlierprobe/internal/source/recorder"
	"github.com/outlierprobe/outlierprobe/internal/text/display"
	"github.com/outlierprobe/outlierprobe/selectk"
)

// Diagnose writes what this process finds around it. It does not start MPI.
func Diagnose(w io.Writer, version string) error {
	kernel, why := selectk.Kernel()
	return writeFindings(w, []finding{
		{"outlierprobe", fmt.Sprintf("%s, built with %s for %s/%s", version, runtime.Version(), runtime.GOOS, runtime.GOARCH)},
		{"vector path", kernel + ": " + why},
		{"processors", describeProcessors()},
		{"launcher", describeLauncher()},
		{"MPI library", describeLibrary()},
		{"mpirun", describeProgram("mpirun")},
		{"recorder", describeRecorder()},
	})
}

// DiagnoseJob has all ranks exchange a message, and rank 0 write how that went.
func DiagnoseJob(w io.Writer, c collective.Comm) error {
	s, err := locate(c)
	if err != nil || c.Rank() != 0 {
		return err
	}
	works := fmt.Sprintf("MPI works: %s on %s", display.Count(c.Size(), "rank"), display.Count(len(s.ranksOn), "host"))
	return writeFindings(w, []finding{{"job", strings.Join(append([]string{works}, s.notes()...), "\n")}})
}

// finding is a topic, and one or more lines about it.
type finding struct{ topic, text string }

func writeFindings(w io.Writer, findings []finding) error {
	for _, f := range findings {
		for line := range strings.SplitSeq(f.text, "\n") {
			if _, err := fmt.Fprintf(w, "%-13s %s\n", f.topic, display.Text(line)); err != nil {
				return err
			}
			f.topic = ""
		}
	}
	return nil
}

func describeProcessors() string {
	text := fmt.Sprintf("%d for this process, GOMAXPROCS %d", runtime.NumCPU(), runtime.GOMAXPROCS(0))
	if _, launched := mpi.Launched(); launched && runtime.NumCPU() == 1 {
		text += "\nthe rank is bound to one core, so its goroutines take turns; --bind-to none lifts that"
	}
	return text
}

func describeLauncher() string {
	l, launched := mpi.Launched()
	if !launched {
		return "none: this is not a rank of Open MPI, Hydra, Slurm, Flux or another PMI launcher"
	}
	if l.Size > 0 {
		l.Name += ", with " + display.Count(l.Size, "rank")
	}
	return fmt.Sprintf("%s: %s is set", l.Name, l.Variable)
}

func describeLibrary() string {
	lib, err := mpi.Load()
	if err != nil {
		return "none: " + err.Error()
	}
	return fmt.Sprintf("%s (%s ABI)\n%s: %s", lib.Version, lib.ABI, lib.Path, lib.Reason)
}

func describeRecorder() string {
	if recorder.IsReadyMade() {
		return "ready-made"
	}
	compiler, err := recorder.Compiler("")
	if err != nil {
		return "none unless it is cached: " + err.Error()
	}
	return "compiled on first use, with " + compiler
}

// describeProgram follows links, since on many systems only their end shows which MPI a program belongs to.
func describeProgram(name string) string {
	path, err := exec.LookPath(name)
	if err != nil {
		return "not on the PATH"
	}
	if target, err := filepath.EvalSymlinks(path); err == nil && target != path {
		return path + " -> " + target
	}
	return path
}
