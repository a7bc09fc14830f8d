package platform

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/outlierprobe/outlierprobe/profile"
)

// ParseSpeeds reads a list such as "1,1,0.5" or "15x1,0.5".
func ParseSpeeds(list string) ([]float64, error) {
	var speeds []float64
	for entry := range strings.SplitSeq(list, ",") {
		times, value, repeated := strings.Cut(strings.ToLower(entry), "x")
		if !repeated {
			times, value = "1", entry
		}
		count, countErr := strconv.Atoi(strings.TrimSpace(times))
		speed, speedErr := strconv.ParseFloat(strings.TrimSpace(value), 64)
		if countErr != nil || speedErr != nil || count < 1 || !isSpeed(speed) {
			return nil, fmt.Errorf("%q is not a speed: give numbers above 0 with commas between them, as in 1,1,0.5 or 15x1,0.5", entry)
		}
		if count > profile.MaxRanks-len(speeds) {
			return nil, fmt.Errorf("more than the limit of %d speeds", profile.MaxRanks)
		}
		speeds = append(speeds, slices.Repeat([]float64{speed}, count)...)
	}
	return speeds, nil
}

// SpeedsOf returns each rank's speed from a saved probe, which has been validated. The name is for messages.
func SpeedsOf(name string, p *profile.Profile) ([]float64, error) {
	if len(p.Speeds) == 0 {
		return nil, fmt.Errorf("%s: the profile has no speeds: measure them with %q, or give --speeds",
			name, "mpirun -n N outlierprobe --format json --out probe.json")
	}
	for rank, speed := range p.Speeds {
		if !isSpeed(speed) {
			return nil, fmt.Errorf("%s: rank %d has speed %v in the profile: it must be finite and above 0", name, rank, speed)
		}
	}
	return p.Speeds, nil
}

func isSpeed(speed float64) bool { return speed > 0 && speed <= math.MaxFloat64 }
