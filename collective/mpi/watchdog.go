package mpi

import (
	"time"

	"github.com/outlierprobe/outlierprobe/collective/internal/backend"
)

// Watchdog aborts the job when one MPI call of this package lasts for limit,
// as when a rank is stuck in its own code. It writes the rank, the call and the
// line that made it to standard error, and exits with status 1, upon which the
// launcher ends the other ranks. Start it before [Open] to cover MPI_Init too.
// A limit of 0 starts none.
func Watchdog(limit time.Duration) (stop func()) { return backend.Watchdog(limit) }
