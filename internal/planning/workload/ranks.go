package workload

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/outlierprobe/outlierprobe/internal/text/display"
	"github.com/outlierprobe/outlierprobe/profile"
	"github.com/outlierprobe/outlierprobe/rebalance"
)

// rankName returns what the user's files call a rank of the problem.
func (w *Workload) rankName(rank int) string { return strconv.Itoa(w.firstRank + rank) }

// numberRanks finds out whether the files count ranks from 0 or from 1, unless given says so, and makes the owners
// count from 0. source says how many ranks there are; it is "" where nothing does.
func (w *Workload) numberRanks(given *int, ranks int, source string) error {
	lowest, highest := slices.Min(w.Owners), slices.Max(w.Owners)
	switch {
	case given != nil:
		w.firstRank = *given
	case lowest == 0:
	case source == "" || highest >= ranks:
		w.firstRank = 1
		w.note("No item is on rank 0, so ranks are taken to count from 1. If rank 0 exists and should get work, give --first-rank 0.")
	default:
		return fmt.Errorf("%s: no item is on rank 0, so the %d ranks of %s may count from 0 or from 1: give --first-rank 0 or --first-rank 1",
			w.owners.file, ranks, source)
	}
	for item, rank := range w.Owners {
		if rank < w.firstRank {
			return w.owners.blame(item, errors.New("there is no rank 0, since --first-rank is 1"))
		}
		if source != "" && rank-w.firstRank >= ranks {
			return w.owners.blame(item, fmt.Errorf("there is no rank %d: %s has %s, numbered from %d, and the items need %d",
				rank, source, display.Count(ranks, "rank"), w.firstRank, highest+1-w.firstRank))
		}
		w.Owners[item] -= w.firstRank
	}
	used := highest + 1 - w.firstRank
	if used < ranks {
		w.note("%s has %d ranks, and only the first %d own items now.", source, ranks, used)
	}
	if source == "" && lowest == highest {
		w.note("All items are on one rank. --speeds gives the number of ranks: --speeds 8x1 shares the items among 8.")
	}
	return nil
}

// measureSpeeds takes p to be a run of this workload: a rank's speed is its weight over its compute time.
func (w *Workload) measureSpeeds(p *profile.Profile, source string) (err error) {
	seconds := p.Values(profile.Compute)
	if seconds == nil {
		return fmt.Errorf("%s has neither speeds nor compute times: save a probe or a run, or give --speeds", source)
	}
	if rank := slices.IndexFunc(seconds, math.IsNaN); rank >= 0 {
		return fmt.Errorf("%s has no compute time for rank %d, so its speed is unknown: give --speeds", source, rank)
	}
	loads := make([]float64, p.Ranks)
	for item, rank := range w.Owners {
		loads[rank] += w.Weights[item]
	}
	w.Speeds, err = rebalance.MeasuredSpeeds(loads, seconds)
	if err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	w.note("Speeds are each rank's weight over its compute time in %s, taken to be a run of these items on these ranks.", source)
	if p.Interrupted != "" {
		w.note("That run was interrupted, so its times may not cover equal steps of the work.")
	}
	return nil
}
