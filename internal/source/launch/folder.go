package launch

import (
	"crypto/rand"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/outlierprobe/outlierprobe/internal/source/recorder"
	"github.com/outlierprobe/outlierprobe/internal/source/recorder/counters"
)

// folder is where the counters of one job gather. It lies in the temporary folder, so
// that no rank waits for a shared file system; the user's own folder gets copies.
type folder struct {
	dir, job string
	usable   bool
	mirror   *mirror // nil without --dir

	sealing sync.RWMutex // each store holds it for reading
	sealed  bool

	mu        sync.Mutex
	unwritten map[string]*counters.Record // those that found no room, by file name
}

func newFolder(chosen, job string) (*folder, error) {
	dir, err := filepath.Abs(filepath.Join(os.TempDir(), "outlierprobe-run-"+job))
	f := &folder{dir: dir, job: job, unwritten: map[string]*counters.Record{}}
	if err == nil && chosen != "" {
		f.mirror, err = newMirror(dir, chosen, job)
	}
	return f, err
}

func (f *folder) prefix() string { return filepath.Join(f.dir, f.job) }

// create makes the folders and the markers that ranks look for. Only the user's folder has to
// exist: without the other, as on a full disk, all ranks send their counters to the collector.
func (f *folder) create() error {
	if f.mirror != nil {
		if err := f.mirror.create(); err != nil {
			return err
		}
	}
	f.usable = recorder.MakePrivate(f.dir) == nil && beginRun(f.dir, f.job) == nil
	return nil
}

// beginRun marks dir as the job's. A launcher may give a name twice, so an earlier run's files get another.
func beginRun(dir, job string) error {
	entries, err := os.ReadDir(dir)
	earlier := jobID(rand.Text())
	for _, entry := range entries {
		if rest, ok := strings.CutPrefix(entry.Name(), job); ok {
			err = errors.Join(err, os.Rename(filepath.Join(dir, entry.Name()), filepath.Join(dir, earlier+rest)))
		}
	}
	return errors.Join(err, counters.Mark(dir, job))
}

// store replaces a process's file by a snapshot of its counters. It keeps nothing of the slice.
func (f *folder) store(snapshot []byte) error {
	name, err := counters.FileName(f.job, snapshot)
	if err != nil {
		return err
	}
	f.sealing.RLock()
	defer f.sealing.RUnlock()
	if f.sealed {
		return errors.New("the job has ended")
	}
	if f.write(name, snapshot) {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.unwritten, name)
		return nil
	}
	record, err := counters.Parse(snapshot)
	if err != nil {
		return err
	}
	record.Trim()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.unwritten[name] = record
	return nil
}

// write says whether either folder had room.
func (f *folder) write(name string, snapshot []byte) bool {
	if f.usable {
		path := filepath.Join(f.dir, name)
		if replaceFile(path, snapshot, 0o666) == nil {
			return true
		}
		_ = os.Remove(path) // an older one, if there is any, must not be taken for the last
	}
	return f.mirror != nil && f.mirror.write(name, snapshot) == nil
}

// replaceFile does not wait for the disk: a rank waits for it, and the ranks' own files are no safer.
func replaceFile(path string, data []byte, mode os.FileMode) error {
	pending := path + "." + rand.Text()
	err := os.WriteFile(pending, data, mode)
	if err == nil {
		err = os.Rename(pending, path)
	}
	if err != nil {
		_ = os.Remove(pending) // it may not have come to exist
	}
	return err
}

// dirs returns the folders that hold counters, the one with the latest first. A rank
// that cannot reach the collector writes into the user's folder by itself.
func (f *folder) dirs() []string {
	if !f.usable {
		return f.chosenDirs()
	}
	return append([]string{f.dir}, f.chosenDirs()...)
}

// seal takes no more snapshots, completes the copies, and returns all records.
func (f *folder) seal() ([]*counters.Record, error) {
	f.sealing.Lock()
	defer f.sealing.Unlock()
	f.sealed = true
	if f.mirror != nil && f.usable {
		f.mirror.copyAll()
	}
	records, err := counters.Load(f.job, f.dirs()...)
	return slices.AppendSeq(records, maps.Values(f.unwritten)), err
}

// whole returns a folder that holds all the counters, the user's if it does; or "".
func (f *folder) whole() string {
	switch {
	case len(f.unwritten) > 0:
		return ""
	case f.mirror != nil && f.mirror.complete():
		return f.mirror.to
	case f.usable:
		return f.dir
	}
	return ""
}

// discard removes the temporary folder. The marker in the user's stays, to say that there was a run.
func (f *folder) discard() error {
	if f.usable {
		return os.RemoveAll(f.dir)
	}
	_ = os.Remove(f.prefix() + counters.MarkerSuffix) // if these were made, they hold nothing
	_ = os.Remove(f.dir)
	return nil
}
