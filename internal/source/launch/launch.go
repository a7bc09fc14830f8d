// Package launch runs an unmodified MPI job under the recorder, and gathers what its ranks count on all hosts.
//
// It works on either side of the launcher. In front of it, one process prepares the whole job.
// Behind it, every rank prepares itself, and the process in front of rank 0 reports.
package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"github.com/outlierprobe/outlierprobe/internal/launcher"
	"github.com/outlierprobe/outlierprobe/internal/source/recorder"
	"github.com/outlierprobe/outlierprobe/internal/source/recorder/counters"
	"github.com/outlierprobe/outlierprobe/profile"
)

// backupJobVariable tells the backup reporter which run was killed.
const backupJobVariable = "OUTLIERPROBE_BACKUP_JOB"

var errUnrecorded = errors.New("this job will run, but not be recorded")

// Job is a command to profile.
type Job struct {
	Command  []string
	Compiler string // of the recorder, where that is not ready-made; "" to find one
	Dir      string // a folder in which to keep the counters; "" for a temporary one
	// NoSampling turns off the sampling of which functions the ranks are in.
	NoSampling bool
	// Polls says what a loop does between its polls: "wait", "work", or "" for unknown.
	Polls string

	// Ready is called before anything else, in the one process that will call Report.
	Ready func() error
	// Report gets the profile, and the folder in which its counters stay, or "".
	Report func(p *profile.Profile, kept string) error

	rankKilledBy syscall.Signal // if the command is one rank, and died of a signal
}

// run is a job that is ready to start.
type run struct {
	options *Job
	role
	launcher.Command
	library *recorder.Library
	folder  *folder
	signals chan os.Signal
}

// Run runs the job and returns its exit status, which is valid beside an error too.
// For a rank that does not report it may not return: the process becomes the rank's program.
func (j *Job) Run() (status int, err error) {
	if job := os.Getenv(backupJobVariable); job != "" {
		return 0, j.reportKilledRun(job)
	}
	r := &run{options: j, role: findRole(j.Command), Args: slices.Clone(j.Command), Set: map[string]string{}}
	if r.folder, err = newFolder(j.Dir, r.job); err != nil {
		return 0, err
	}
	r.signals = catchSignals()
	defer signal.Stop(r.signals)
	if r.reports {
		if err := j.Ready(); err != nil {
			return 0, err
		}
		if err := r.folder.create(); err != nil {
			return 0, err
		}
	}
	if err = r.prepare(); err == nil {
		defer func() { err = errors.Join(err, r.library.Close()) }()
	}
	if len(r.signals) > 0 {
		status, err = signalStatus((<-r.signals).(syscall.Signal)), nil
	}
	switch {
	case errors.Is(err, errUnrecorded):
		return r.runUnrecorded(err)
	case (status != 0 || err != nil) && r.reports:
		return status, errors.Join(err, r.folder.discard())
	case status != 0 || err != nil:
		return status, err
	case r.reports:
		return r.supervise()
	case r.library.IsCached():
		return 0, execJob(&r.Command)
	}
	return r.runChild()
}

// runUnrecorded runs the job without a recorder: it may have waited for hours in a queue.
func (r *run) runUnrecorded(reason error) (int, error) {
	if !r.reports {
		return 0, execJob(&r.Command) // the rank that reports names those that are silent
	}
	warn("%v", reason)
	discarded := r.folder.discard()
	status, err := r.runChild()
	return status, errors.Join(cmp.Or(err, errors.New("the job was not recorded, so there is no report")), discarded)
}

func (r *run) findProgram() error {
	_, err := exec.LookPath(r.Args[0])
	// Launchers also find a program in the working folder.
	if _, local := exec.LookPath("./" + r.Args[0]); err != nil && local == nil && r.oneRank {
		r.Args[0], err = "./"+r.Args[0], nil
	}
	return err
}

// prepare gets the recorder, and tells it where to count.
func (r *run) prepare() error {
	if err := r.findProgram(); err != nil {
		return err
	}
	if named := r.options.Compiler; named != "" {
		if _, err := exec.LookPath(named); err != nil {
			return fmt.Errorf("--mpicc must name a C compiler: %w", err)
		}
	}
	var err error
	if r.library, err = recorder.Load(r.options.Compiler); err != nil {
		return fmt.Errorf("%w: %w", errUnrecorded, err)
	}
	r.preload(r.library.Path)
	if r.nested {
		return nil
	}
	r.Set[countersVariable] = r.folder.prefix()
	if r.folder.mirror != nil {
		r.Set[keepVariable] = filepath.Join(r.folder.mirror.to, r.job)
	}
	if r.options.NoSampling {
		r.Set[samplingVariable] = "off"
	}
	if r.options.Polls != "" {
		r.Set[pollsVariable] = r.options.Polls
	}
	if r.oneRank {
		r.Set[contactVariable] = r.folder.contactFiles()
	}
	if r.mayBeOneOfManyHosts() && r.rank.NameService {
		r.Set[serviceVariable] = "outlierprobe-" + r.job
	}
	return nil
}

// supervise runs the job, gathers its counters and reports.
func (r *run) supervise() (status int, err error) {
	// Where no port can be had, the ranks that see a folder are still heard.
	collector, _ := listen(r.folder.store)
	if collector != nil {
		defer func() { err = errors.Join(err, collector.close()) }()
		r.Set[collectorVariable] = collector.contact()
	}
	if !r.oneRank {
		path := r.folder.shareLibrary(r.library.Path, launcher.MayUseOtherHosts(r.Args))
		r.preload(path)
		r.forward(path)
	} else if collector != nil {
		r.folder.shareContact(collector.contact(), !r.folder.usable || r.mayBeOneOfManyHosts())
	}
	backup := startBackupReporter(r.ancestors, backupJobVariable+"="+r.job)
	defer backup.stop()
	if status, err = r.runWatched(collector); err != nil {
		return 0, errors.Join(err, r.folder.removeShared(), r.folder.discard())
	}
	return status, r.options.conclude(r.folder, status)
}

// runWatched runs the job, and beside it all that has to happen meanwhile.
func (r *run) runWatched(c *collector) (status int, err error) {
	// A warning to a reader that has gone, such as head, must not end this process. Ignoring the signal would pass to the job.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	var watchers sync.WaitGroup
	defer watchers.Wait()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	watchers.Go(func() { r.folder.warnOfSilence(ctx, warn) })
	if c != nil {
		watchers.Go(func() { r.openWhenNeeded(ctx, c) })
	}
	if r.folder.mirror != nil && r.folder.usable {
		watchers.Go(func() { r.folder.mirror.follow(ctx) })
	}
	return r.runChild()
}

// reportKilledRun reports for a run that was killed.
func (j *Job) reportKilledRun(job string) error {
	folder, err := newFolder(j.Dir, job)
	if err != nil {
		return err
	}
	// Without the marker, the run had already reported.
	if _, err := os.Stat(folder.prefix() + counters.MarkerSuffix); err != nil {
		return folder.removeShared()
	}
	folder.usable = true
	if err := j.Ready(); err != nil {
		return err
	}
	return j.conclude(folder, 0)
}

// conclude reports, and removes the temporary counters unless they may be wanted again.
func (j *Job) conclude(folder *folder, status int) error {
	removed := folder.removeShared()
	records, err := folder.seal()
	if err != nil {
		return errors.Join(err, removed)
	}
	p, err := counters.Assemble(records, false)
	if errors.Is(err, counters.ErrNoCalls) {
		err = fmt.Errorf("%w, so there is no report. %s", err, noRankAdvice)
	}
	if err != nil {
		return errors.Join(err, removed, folder.discard())
	}
	if slices.ContainsFunc(p.Values(profile.Compute), math.IsNaN) && p.Interrupted == "" {
		p.Notes = append(p.Notes, silentRanksAdvice)
	}
	counters.NoteExit(p, status)
	whole, kept := folder.whole(), ""
	chosenFailed := folder.mirror != nil && whole != folder.mirror.to
	if p.Interrupted != "" || chosenFailed {
		kept = whole
	}
	if chosenFailed {
		p.Notes = append(p.Notes, fmt.Sprintf("Some counters could not be written to %s; this report has them all.", folder.mirror.to))
	}
	// A reader that has gone, such as head, must cost the job neither its exit status nor its cleanup.
	signal.Ignore(syscall.SIGPIPE)
	if err = j.Report(p, kept); err != nil && whole != "" {
		kept = whole
		err = fmt.Errorf("%w\nThe counters are kept: outlierprobe analyze %s", err, kept)
	}
	if kept == folder.dir {
		return errors.Join(err, removed)
	}
	return errors.Join(err, removed, folder.discard())
}
