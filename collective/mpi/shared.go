//go:build cgo

package mpi

// #include "binding.h"
import "C"

import (
	"os"

	"github.com/outlierprobe/outlierprobe/collective"
	"github.com/outlierprobe/outlierprobe/collective/internal/backend"
	"github.com/outlierprobe/outlierprobe/collective/internal/shmring"
)

// sharedMemoryVariable, set to 0, leaves everything to the MPI library.
const sharedMemoryVariable = "OUTLIERPROBE_SHARED_MEMORY"

// Shared memory is set up for a gather of so many bytes, or after so many calls.
const (
	minSharedBytes = 32 << 10
	minSharedCalls = 100
)

// sharedRings returns the Comm's shared memory, or nil if its ranks have none. All ranks call it together.
func (c *Comm) sharedRings() (*shmring.Rings, error) {
	if c.triedRings || c.size == 1 {
		return c.rings, nil
	}
	c.triedRings = true
	var err error
	// A profiler sees only what goes through MPI, and would take the rest for computing.
	c.rings, err = shmring.Attach(c, os.Getenv(sharedMemoryVariable) != "0" && C.op_profiled() == 0)
	return c.rings, err
}

func (c *Comm) gatherShared(rings *shmring.Rings, send, recv []byte, counts []int) error {
	return c.call("Allgatherv through shared memory", func() C.int {
		// A peer may still wait in MPI for this rank, or need its core.
		rings.Allgatherv(send, recv, counts, func() { C.op_idle(c.handle) })
		return 0
	})
}

// Pipelines implements collective.Pipeliner. Shared memory moves large blocks
// in small pieces, and so does MPICH's ring.
func (c *Comm) Pipelines() (bool, error) {
	rings, err := c.sharedRings()
	if rings != nil || err != nil {
		return true, err
	}
	lib, err := Load()
	return lib.ABI == abiNames[C.OP_MPICH], err
}

// Shortcut implements [collective.Shortcutter] with shared memory, where all ranks are on one host.
func (c *Comm) Shortcut() (exchange func(sends, recvs []collective.Message) error, err error) {
	rings, err := c.sharedRings()
	if rings == nil {
		return nil, err
	}
	if c.shortcut == nil {
		c.shortcut = c.exchangeShared
	}
	return c.shortcut, nil
}

func (c *Comm) exchangeShared(sends, recvs []collective.Message) error {
	if err := backend.CheckExchange(c, sends, recvs); err != nil {
		return err
	}
	done := false
	err := c.use("Exchange through shared memory", func() error {
		done = c.rings.Exchange(sends, recvs, func() { C.op_idle(c.handle) })
		return nil
	})
	if done || err != nil {
		return err
	}
	// A rank has failed in the call's opening. Its farewell says why, and reaches all ranks within an agreement.
	return c.enter(backend.Operation{Kind: backend.Allgather})
}
