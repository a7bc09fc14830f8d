package rebalance

import (
	"errors"
	"fmt"

	"github.com/outlierprobe/outlierprobe/outlier"
	"github.com/outlierprobe/outlierprobe/rebalance/internal/bulk"
)

// idleShare of the usual load or time is too little to tell a speed from: overhead outweighs it.
const idleShare = 0.05

// MeasuredSpeeds returns each rank's speed, relative to the median rank, from the weight
// that it held in a run and the seconds that it spent computing. A rank that took twice as
// long over twice the weight is not slow. One with under 5% of the mean load, or of
// the median time, has shown no speed and gets the median.
func MeasuredSpeeds(loads, seconds []float64) ([]float64, error) {
	if len(loads) != len(seconds) {
		return nil, fmt.Errorf("there are %d loads but %d times", len(loads), len(seconds))
	}
	for rank := range loads {
		if err := errors.Join(checkAmount("load", loads[rank]), checkAmount("time", seconds[rank])); err != nil {
			return nil, fmt.Errorf("rank %d: %w", rank, err)
		}
	}
	usualTime, err := outlier.Quantile(seconds, 0.5)
	if err != nil {
		return nil, err
	}
	speeds := make([]float64, len(loads))
	var shown []float64
	idle := idleShare * bulk.Sum(loads) / float64(len(loads))
	for rank, load := range loads {
		if load > idle && seconds[rank] > idleShare*usualTime {
			speeds[rank] = load / seconds[rank]
			shown = append(shown, speeds[rank])
		}
	}
	if len(shown) == 0 {
		return nil, errors.New("no rank has both work and time, so no speed is known")
	}
	median, err := outlier.Quantile(shown, 0.5)
	if err != nil {
		return nil, err
	}
	for rank := range speeds {
		speeds[rank] /= median
		if speeds[rank] == 0 {
			speeds[rank] = 1
		}
	}
	return speeds, nil
}
