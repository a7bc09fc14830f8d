package input

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/outlierprobe/outlierprobe/profile"
)

// keepStatistic keeps a row of a concise report: its label, AppTime and MPITime,
// and for Max and Min the tasks that have those two.
func (r *mpipReader) keepStatistic(row [][]byte) {
	r.concise[string(row[0])] = bytes.Fields(bytes.Join(row, []byte(" ")))
}

// conciseProfile has times only for the ranks that wait least and most, and the mean to judge them by.
func (r *mpipReader) conciseProfile() (*profile.Profile, error) {
	least, most, mean, total := r.concise["Min"], r.concise["Max"], r.concise["Mean"], r.concise["Aggregate"]
	if len(least) < 5 || len(most) < 5 || mean == nil || total == nil {
		return nil, errors.New(`the mpiP report has neither an "MPI Time" section nor whole "Task Time Statistics"`)
	}
	// The report does not state its number of ranks.
	meanElapsed := r.amount(mean[1])
	ranks := cmp.Or(float64(len(r.hosts)), math.Round(r.amount(total[1])/meanElapsed))
	if !(ranks >= 1 && ranks <= profile.MaxRanks) {
		return nil, cmp.Or(r.err, fmt.Errorf("the aggregate AppTime over its mean gives %v ranks; the limit is 1 to %d", ranks, profile.MaxRanks))
	}
	times := newTimes("", int(ranks))
	for _, row := range [][][]byte{least, most} {
		rank, inMPI, elapsed := r.rank(row[4], int(ranks)), r.amount(row[2]), meanElapsed
		for _, extreme := range [][][]byte{least, most} {
			if r.rank(extreme[3], int(ranks)) == rank {
				elapsed = r.amount(extreme[1])
			}
		}
		if !hasTimes(times, rank) {
			addTimes(times, rank, elapsed, outsideMPI(elapsed, inMPI), inMPI)
		}
	}
	p := &profile.Profile{
		Title: r.title, Source: "mpiP", Ranks: int(ranks), Records: profile.OnHosts(r.hosts), Elapsed: r.amount(most[1]), Metrics: times.Metrics,
	}
	if p.Ranks > 2 {
		p.MeanCompute = outsideMPI(meanElapsed, r.amount(mean[2]))
		p.Notes = []string{"A concise mpiP report has only the ranks that wait least and most, and the mean. For all ranks, drop -c from MPIP."}
	}
	return p, r.err
}
