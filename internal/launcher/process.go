package launcher

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// Process is a running program. One of another user, or on a system without /proc, has only its PID and one empty argument.
type Process struct {
	PID     string
	Program string
	Args    []string
}

func arguments(pid string) []string {
	line, _ := os.ReadFile("/proc/" + pid + "/cmdline")
	return strings.Split(string(line), "\x00")
}

// Ancestors returns the ancestors, the parent first.
func Ancestors() []Process {
	var found []Process
	for pid := strconv.Itoa(os.Getppid()); pid != "0" && pid != ""; {
		program, _ := os.Readlink("/proc/" + pid + "/exe")
		found = append(found, Process{pid, program, arguments(pid)})
		status, _ := os.ReadFile("/proc/" + pid + "/status")
		_, rest, _ := strings.Cut(string(status), "\nPPid:\t")
		pid, _, _ = strings.Cut(rest, "\n")
	}
	return found
}

// children returns the ids of the processes that any thread of a process has started.
func children(pid string) []string {
	var found []string
	threads, _ := os.ReadDir("/proc/" + pid + "/task") // it may just have ended
	for _, thread := range threads {
		list, _ := os.ReadFile("/proc/" + pid + "/task/" + thread.Name() + "/children")
		found = append(found, strings.Fields(string(list))...)
	}
	return found
}

// stem returns a program's name without the suffix of mpirun.openmpi or mpirun-mpich-mp.
func stem(program string) string {
	name, _, _ := strings.Cut(strings.ReplaceAll(filepath.Base(program), "-", "."), ".")
	return name
}

func (k *Kind) has(program string) bool {
	return slices.Contains(k.commands, stem(program)) || slices.Contains(k.daemons, stem(program))
}

// IsLauncher says whether program is a launcher or its daemon.
func IsLauncher(program string) bool {
	return slices.ContainsFunc(kinds, func(k *Kind) bool { return k.has(program) })
}

// IsMPILauncher says whether program is a launcher, or its daemon, that is installed with one MPI.
func IsMPILauncher(program string) bool { return OpenMPI.has(program) || Hydra.has(program) }

// Stderr opens the standard error of the mpirun that this process descends from, or returns nil.
// A launcher that kills its ranks stops passing on what they write.
func Stderr(ancestors []Process) *os.File {
	for _, ancestor := range ancestors {
		if slices.Contains(slices.Concat(OpenMPI.commands, Hydra.commands), stem(ancestor.Program)) {
			// Without O_NONBLOCK, opening a pipe that nobody reads any more would hang.
			file, _ := os.OpenFile("/proc/"+ancestor.PID+"/fd/2", os.O_WRONLY|os.O_APPEND|syscall.O_NOCTTY|syscall.O_NONBLOCK, 0)
			return file
		}
	}
	return nil
}
