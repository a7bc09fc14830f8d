package launch

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/outlierprobe/outlierprobe/internal/source/recorder/counters"
)

// While the job runs, the copies are paced to spare a shared file system and the ranks' cores.
const (
	mirrorRound          = time.Second // the least time between two copies of one file
	mirrorFilesPerSecond = 500
	mirrorBytesPerSecond = 10 << 20
	mirrorLastWriters    = 16 // at once, when the job has ended
)

// mirror copies a job's counters into the folder that the user chose.
type mirror struct {
	from, to, job string
	seed          maphash.Seed
	complain      sync.Once

	mu     sync.Mutex
	copied map[string]uint64 // a hash of each file's latest copy
	failed map[string]bool   // the files whose latest copy failed
}

func newMirror(from, to, job string) (*mirror, error) {
	to, err := filepath.Abs(to)
	return &mirror{from: from, to: to, job: job, seed: maphash.MakeSeed(), copied: map[string]uint64{}, failed: map[string]bool{}}, err
}

// create refuses a folder that can never work. A full one is no reason to lose a job that has waited in a queue.
func (m *mirror) create() error {
	err := os.MkdirAll(m.to, 0o777)
	if err == nil {
		err = beginRun(m.to, m.job)
	}
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		m.warnOnce(err)
	} else if err != nil {
		return fmt.Errorf("cannot keep counters in %s: %w", m.to, err)
	}
	return nil
}

func (m *mirror) warnOnce(err error) {
	if inner, ok := errors.AsType[syscall.Errno](err); ok {
		err = inner // without the name of a file that the user never sees
	}
	m.complain.Do(func() { warn("cannot keep counters in %s: %v. The job goes on, and so does its recording.", m.to, err) })
}

// follow copies one file after another until ctx ends.
func (m *mirror) follow(ctx context.Context) {
	for start := time.Now(); ctx.Err() == nil; {
		names := counters.Names(m.from, m.job)
		pause := max(mirrorRound, counters.DeliveryPause(time.Since(start))) / time.Duration(len(names)+1)
		for i := 0; sleep(ctx, pause) && i < len(names); i++ {
			size := m.copy(names[i])
			sleep(ctx, max(time.Second/mirrorFilesPerSecond, time.Duration(size)*time.Second/mirrorBytesPerSecond)-pause)
		}
	}
}

func (m *mirror) copyAll() {
	var writers errgroup.Group
	writers.SetLimit(mirrorLastWriters)
	for _, name := range counters.Names(m.from, m.job) {
		writers.Go(func() error {
			m.copy(name)
			return nil
		})
	}
	_ = writers.Wait() // failures are in m.failed
}

// copy returns the size of the file.
func (m *mirror) copy(name string) int {
	data, _ := os.ReadFile(filepath.Join(m.from, name)) // what is not whole has no name
	if _, err := counters.FileName(m.job, data); err == nil {
		_ = m.write(name, data) // it has been noted
	}
	return len(data)
}

func (m *mirror) write(name string, data []byte) error {
	sum := maphash.Bytes(m.seed, data)
	m.mu.Lock()
	unchanged := m.copied[name] == sum && !m.failed[name]
	m.mu.Unlock()
	if unchanged {
		return nil
	}
	err := replaceFile(filepath.Join(m.to, name), data, 0o666)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.copied[name] = sum
	delete(m.failed, name)
	if err != nil {
		m.failed[name] = true
		m.warnOnce(err)
	}
	return err
}

func (m *mirror) complete() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.failed) == 0
}
