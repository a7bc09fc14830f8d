package launch

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/outlierprobe/outlierprobe/internal/launcher"
)

// catchSignals diverts the signals that a user or a batch system may mean for the job.
// Those that were ignored, as under nohup, stay so for the job too.
func catchSignals() chan os.Signal {
	signals := make(chan os.Signal, 16)
	signal.Notify(signals, slices.DeleteFunc([]os.Signal{
		syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM,
		syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM, syscall.SIGXCPU,
	}, signal.Ignored)...)
	return signals
}

// signalStatus is the exit status that a shell gives to a death by s.
func signalStatus(s syscall.Signal) int { return 128 + int(s) }

// runChild runs the job with this process's streams, passes signals on, and returns its exit status.
func (r *run) runChild() (int, error) {
	cmd := exec.Command(r.Args[0], r.Args[1:]...)
	cmd.Env, cmd.SysProcAttr = r.Environ(), diesWithParent()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	// The kernel takes the thread that started a process for its parent.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	detector := startGroupSignalDetector()
	defer func() { detector.stop() }()
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case s := <-r.signals:
			group, _ := syscall.Getpgid(cmd.Process.Pid)
			if !detector.hasDied() || group != syscall.Getpgrp() {
				_ = cmd.Process.Signal(s) // it may just have ended
			}
			detector.stop()
			detector = startGroupSignalDetector()
		case err := <-done:
			if cmd.ProcessState == nil {
				return 0, err
			}
			if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
				if r.oneRank {
					r.options.rankKilledBy = status.Signal()
				}
				return signalStatus(status.Signal()), nil
			}
			return cmd.ProcessState.ExitCode(), nil
		}
	}
}

// DieLikeRank ends this process by the signal that killed the rank for which it stands, and returns if there was none.
// Hydra leaves the ranks on other hosts waiting for one that merely exits.
func (j *Job) DieLikeRank() {
	if s := j.rankKilledBy; s != 0 {
		signal.Notify(make(chan os.Signal, 1), s) // or, if it is ignored here, the shell could not die of it
		// Go's runtime turns most signals into a stack dump and an exit status.
		script := fmt.Sprintf("ulimit -c 0; kill -%d $$; exit %d", s, signalStatus(s))
		_ = execJob(&launcher.Command{Args: []string{"/bin/sh", "-c", script}}) // the exit status is the next best
	}
}

// idleShell is a shell that waits for a line from this process, and so costs next to nothing.
type idleShell struct {
	line  io.WriteCloser
	ended chan struct{}
}

// startIdleShell returns nil if cmd cannot start; the job matters more than these helpers.
func startIdleShell(cmd *exec.Cmd) *idleShell {
	line, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		return nil
	}
	s := &idleShell{line, make(chan struct{})}
	go func() {
		_ = cmd.Wait() // only its end matters
		close(s.ended)
	}()
	return s
}

func (s *idleShell) stop() {
	if s != nil {
		_, _ = io.WriteString(s.line, "\n") // it may be dead already
		<-s.ended
	}
}

// startGroupSignalDetector starts a process that dies of any signal to the whole process group, such as Ctrl-C.
// The job has such a signal already, and mpirun takes a second one as an order to skip its cleanup.
func startGroupSignalDetector() *idleShell {
	return startIdleShell(exec.Command("/bin/sh", "-c", "ulimit -c 0; read line"))
}

func (s *idleShell) hasDied() bool {
	if s == nil {
		return false
	}
	select {
	case <-s.ended:
		return true
	case <-time.After(100 * time.Millisecond):
		return false
	}
}

// startBackupReporter starts a process that runs this command line again, with env added, if this one is killed.
// It has a session of its own, since launchers end a job by SIGKILL to each rank's process group.
func startBackupReporter(ancestors []launcher.Process, env ...string) *idleShell {
	self, err := os.Executable()
	if err != nil {
		return nil
	}
	cmd := exec.Command("/bin/sh", append([]string{"-c", `read line || exec "$@"`, "outlierprobe", self}, os.Args[1:]...)...)
	cmd.Env, cmd.SysProcAttr = append(os.Environ(), env...), &syscall.SysProcAttr{Setsid: true}
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if stderr := launcher.Stderr(ancestors); stderr != nil {
		defer stderr.Close() //nolint:errcheck // only the backup reporter writes to it
		cmd.Stderr = stderr
	}
	return startIdleShell(cmd)
}

// execJob replaces this process by the job, which so keeps its process id and gets its signals directly.
func execJob(job *launcher.Command) error {
	path, err := exec.LookPath(job.Args[0])
	if err != nil {
		return err
	}
	return &os.PathError{Op: "exec", Path: path, Err: syscall.Exec(path, job.Args, job.Environ())}
}
