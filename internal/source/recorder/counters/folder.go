// Package counters reads the files in which the recorder counts, one for each rank,
// and makes a profile of them. It can do so while the job runs, or after it was killed.
package counters

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/outlierprobe/outlierprobe/internal/text/display"
	"github.com/outlierprobe/outlierprobe/profile"
)

// A folder holds a file JOB.job for each run, with the time at which it began, and a file JOB-RANK-INSTANCE.counters for each process.
const (
	// MarkerSuffix ends the name of the file by which ranks know that they see the run's folder.
	MarkerSuffix = ".job"
	fileSuffix   = ".counters"
)

var markerName = regexp.MustCompile(`^[0-9a-f]{16}` + regexp.QuoteMeta(MarkerSuffix) + `$`)

// DeliveryPause is how long the copies of a job's counters may rest once it has run for so long; see ../c/deliver.c.
func DeliveryPause(run time.Duration) time.Duration { return min(run/50, 5*time.Second) }

// IsFolder says whether dir is a folder that a run has recorded into.
func IsFolder(dir string) bool {
	entries, _ := os.ReadDir(dir) // what cannot be listed is not such a folder
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool {
		return strings.HasSuffix(e.Name(), fileSuffix) || markerName.MatchString(e.Name())
	})
}

// Read returns the profile of the latest run in dir.
func Read(dir string) (*profile.Profile, error) {
	jobs, err := list(dir)
	if err != nil {
		return nil, err
	}
	var job string
	var records []*Record
	for name, paths := range jobs {
		found, err := load(paths)
		if err != nil {
			return nil, err
		}
		if len(found) > 0 && (records == nil || found[0].started.After(records[0].started)) {
			job, records = name, found
		}
	}
	if marker := laterEmptyRun(dir, jobs, records); marker != "" {
		return nil, fmt.Errorf("%s: the latest run has recorded nothing: it is still starting, or ended before MPI_Init. "+
			"To read the run before it, remove %s", dir, marker)
	}
	running, err := stillCounting(jobs[job], records)
	if err != nil {
		return nil, err
	}
	p, err := Assemble(records, running)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	if len(jobs) > 1 {
		p.Notes = append(p.Notes, fmt.Sprintf("The folder holds %s; this is the latest.", display.Count(len(jobs), "run")))
	}
	return p, nil
}

// Mark notes in dir that the job begins now.
func Mark(dir, job string) error {
	return os.WriteFile(filepath.Join(dir, job+MarkerSuffix), []byte(time.Now().Format(time.RFC3339Nano)), 0o666)
}

// markedAt returns when a run began. A marker is empty if the disk was full, or if the first release wrote it.
func markedAt(path string) time.Time {
	text, _ := os.ReadFile(path) // what cannot be read has no time
	if began, err := time.Parse(time.RFC3339Nano, string(text)); err == nil {
		return began
	}
	if info, err := os.Stat(path); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}

// laterEmptyRun returns the marker of a run that began after the one with these records, and has none; or "".
func laterEmptyRun(dir string, jobs map[string][]string, records []*Record) string {
	entries, _ := os.ReadDir(dir) // it has just been listed
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		isEmptyRun := markerName.MatchString(entry.Name()) && jobs[strings.TrimSuffix(entry.Name(), MarkerSuffix)] == nil
		if isEmptyRun && len(records) > 0 && markedAt(path).After(records[0].started) {
			return path
		}
	}
	return ""
}

// Names returns the names of the job's counters in dir, and none if it cannot be listed.
func Names(dir, job string) []string {
	jobs, _ := list(dir)
	names := jobs[job]
	for i, path := range names {
		names[i] = filepath.Base(path)
	}
	return names
}

// FileName returns the name that the recorder gives to the file with these contents, in the given job.
// Contents that were read while their rank was adding to them, or before it began, give an error.
func FileName(job string, data []byte) (string, error) {
	var f file
	if err := f.decodeHeader(data); err != nil {
		return "", err
	}
	return fmt.Sprintf("%s-%d-%016x%s", job, f.Rank, f.Instance, fileSuffix), nil
}

// pathsOf returns the job's counters. Of files with one name, that in the earliest of dirs counts.
func pathsOf(job string, dirs []string) []string {
	paths := map[string]string{}
	for _, dir := range slices.Backward(dirs) {
		for _, name := range Names(dir, job) {
			paths[name] = filepath.Join(dir, name)
		}
	}
	return slices.Sorted(maps.Values(paths))
}

// Load returns what the processes of one job have counted in dirs.
func Load(job string, dirs ...string) ([]*Record, error) { return load(pathsOf(job, dirs)) }

// Census returns the number of the job's ranks, or 0 if none has counted anything, and those
// that have counters neither in dirs nor among others. It reads one file, however many there are.
func Census(job string, dirs []string, others []*Record) (ranks int, silent []int) {
	heard := map[int]bool{}
	for _, r := range others {
		ranks, heard[r.rank] = r.ranks, true
	}
	for _, path := range pathsOf(job, dirs) {
		number, _, _ := strings.Cut(strings.TrimPrefix(filepath.Base(path), job+"-"), "-")
		if rank, err := strconv.Atoi(number); err == nil {
			heard[rank] = true
		}
		if ranks > 0 {
			continue
		}
		if r, err := loadFile(path, new(bytes.Buffer)); err == nil && r.state != stateForeign {
			ranks = r.ranks
		}
	}
	for rank := range ranks {
		if !heard[rank] {
			silent = append(silent, rank)
		}
	}
	return ranks, silent
}

// list returns the paths of the counters in dir, by job.
func list(dir string) (map[string][]string, error) {
	entries, err := os.ReadDir(dir)
	jobs := map[string][]string{}
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, fileSuffix) && !strings.HasPrefix(name, ".") {
			job, _, _ := strings.Cut(name, "-")
			jobs[job] = append(jobs[job], filepath.Join(dir, name))
		}
	}
	return jobs, err
}

func load(paths []string) ([]*Record, error) {
	// A large job's records are most of the heap, and hold few pointers, so collecting early costs little and saves much.
	if len(paths) > 1000 {
		debug.SetGCPercent(30)
	}
	records := make([]*Record, len(paths))
	var traffic sieves
	var next atomic.Int64
	var group errgroup.Group
	for range 4 * runtime.GOMAXPROCS(0) { // a shared file system is slow to answer, not to deliver
		group.Go(func() error {
			var buffer bytes.Buffer
			for i := next.Add(1) - 1; i < int64(len(paths)); i = next.Add(1) - 1 {
				record, err := loadFile(paths[i], &buffer)
				if errors.Is(err, errUnwritten) {
					continue
				}
				if err != nil {
					return err
				}
				traffic.add(record)
				records[i] = record
			}
			return nil
		})
	}
	err := group.Wait()
	return slices.DeleteFunc(records, func(r *Record) bool { return r == nil }), err
}

// loadFile reads through buffer, of which the record keeps nothing.
func loadFile(path string, buffer *bytes.Buffer) (*Record, error) {
	// Without O_NONBLOCK, opening a pipe would hang.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > MaxFileSize {
		return nil, fmt.Errorf("%s: counters are a plain file of at most %d MiB", path, MaxFileSize>>20)
	}
	buffer.Reset()
	buffer.Grow(int(info.Size()) + bytes.MinRead)
	if _, err := buffer.ReadFrom(file); err != nil {
		return nil, err
	}
	record, err := Parse(buffer.Bytes())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return record, nil
}

// stillCounting tells a running job from one that was just killed: only its counters go on changing.
func stillCounting(paths []string, before []*Record) (bool, error) {
	// Generous, since the clocks of hosts differ and the ranks of a large job report seldom.
	const recent = time.Minute
	elapsed, longest := map[uint64]float64{}, 0.0
	for _, r := range before {
		if r.state == stateRunning && time.Since(r.started).Seconds()-r.whole.elapsed < recent.Seconds() {
			elapsed[r.instance], longest = r.whole.elapsed, max(longest, r.whole.elapsed)
		}
	}
	// Counters may be sent and then copied, and ranks take some 10 ms each to send theirs.
	patience := 2*time.Second + 2*DeliveryPause(time.Duration(longest*1e9)) + min(time.Duration(len(before))*10*time.Millisecond, recent/2)
	for start := time.Now(); len(elapsed) > 0 && time.Since(start) < patience; {
		time.Sleep(patience / 20)
		after, err := load(paths)
		if err != nil {
			return false, err
		}
		for _, r := range after {
			if was, watched := elapsed[r.instance]; watched && r.whole.elapsed != was {
				return true, nil
			}
		}
	}
	return false, nil
}
