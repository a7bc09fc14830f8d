package counters

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/outlierprobe/outlierprobe/internal/source/recorder/waits"
	"github.com/outlierprobe/outlierprobe/profile"
)

// A rank that yields its core while it waits is kept from it only inside MPI.
func TestARankCanStarveInsideMPIAlone(t *testing.T) {
	w, job := world{}, &waits.Job{Length: 4, Ranks: make([]waits.Rank, 2)}
	for rank, queued := range []float32{0, 0.003} {
		w = append(w, &Record{rank: rank, whole: span{elapsed: 4, mpi: 2}})
		step := []waits.State{{Kind: waits.Working}, {Kind: waits.OnAllMembers, Since: 0.001, Until: 0.002, QueuedInCall: queued}}
		job.Ranks[rank].States = slices.Repeat(step, 50)
	}
	assert.Equal(t, []int{1}, w.starved(job))

	p := &profile.Profile{Ranks: 2, Metrics: []profile.Metric{profile.Compute.Of(2, 2), profile.MPI.Of(2, 2)}, Calls: []profile.Call{{Rank: 1, Seconds: 2}}}
	job.Ranks[1].QueuedInMPI = 1.5
	w.moveQueuedTime(p, job)
	assert.Equal(t, []profile.Metric{profile.Compute.Of(2, 3.5), profile.MPI.Of(2, 0.5)}, p.Metrics)
	assert.InDelta(t, 0.5, p.Calls[0].Seconds, 1e-9)

	job.SharedCores = true
	assert.Empty(t, w.starved(job))
}
