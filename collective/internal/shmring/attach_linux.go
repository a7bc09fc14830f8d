package shmring

import (
	"crypto/rand"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/outlierprobe/outlierprobe/collective"
	"github.com/outlierprobe/outlierprobe/collective/internal/raw"
)

// maxRanks bounds the rings that a rank looks through.
const maxRanks = 1024

// offer tells the other ranks where rank 0's memory is.
type offer struct {
	pid, fd int64
	token   [16]byte
}

func (o *offer) name() string { return fmt.Sprintf("outlierprobe-%x", o.token) }

// Attach gives all ranks of c their Rings, or all of them nil if one is unwilling,
// on another host, or not allowed to. The memory is an anonymous file, so it
// needs no room in /dev/shm and a crash leaves nothing behind.
func Attach(c collective.Comm, willing bool) (*Rings, error) {
	if c.Size() > maxRanks {
		return nil, nil
	}
	offers := []offer{{fd: -1}}
	if c.Rank() == 0 && willing {
		if file := create(&offers[0], memoryBytes(c.Size())); file != nil {
			defer file.Close() //nolint:errcheck // the mapping outlives it
		}
	}
	if err := c.Bcast(raw.Bytes(offers), 0); err != nil {
		return nil, err
	}
	var r *Rings
	attached := []bool{false}
	if willing {
		if memory := mapOffer(&offers[0], memoryBytes(c.Size())); memory != nil {
			r, attached[0] = newRings(c.Rank(), c.Size(), memory), true
		}
	}
	all := make([]bool, c.Size())
	if err := c.Allgather(raw.Bytes(attached), raw.Bytes(all)); err != nil || slices.Contains(all, false) {
		r.Close()
		return nil, err
	}
	return r, nil
}

func create(o *offer, size int) *os.File {
	rand.Read(o.token[:])
	fd, err := unix.MemfdCreate(o.name(), unix.MFD_CLOEXEC)
	if err != nil {
		return nil
	}
	file := os.NewFile(uintptr(fd), o.name())
	if file.Truncate(int64(size)) == nil {
		o.pid, o.fd = int64(os.Getpid()), int64(fd)
	}
	return file
}

func mapOffer(o *offer, size int) []byte {
	// On another host the path is nothing, or something else: only the random name proves it.
	path := fmt.Sprintf("/proc/%d/fd/%d", o.pid, o.fd)
	if target, _ := os.Readlink(path); target != "/memfd:"+o.name()+" (deleted)" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil
	}
	defer file.Close() //nolint:errcheck // the mapping outlives it
	memory, _ := unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	return memory
}

// Close releases this rank's view. r may be nil.
func (r *Rings) Close() {
	if r != nil {
		_ = unix.Munmap(r.memory) // it fails only on what Mmap did not return
	}
}
