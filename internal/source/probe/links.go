package probe

import (
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/outlierprobe/outlierprobe/collective"
	"github.com/outlierprobe/outlierprobe/profile"
)

const (
	maxPairings = 8
	pingBytes   = 8
	blockBytes  = 1 << 20
	minTrips    = 2 // the first may include setting up the connection
)

// measureLinks returns the latency and the cost of bandwidth of every rank.
func measureLinks(c collective.Comm, s *site, duration time.Duration) ([]profile.Metric, error) {
	partners := partnersOf(c.Rank(), s.byHost())
	block := touched(s.bufferBytes(blockBytes))
	var metrics []profile.Metric
	for _, test := range []struct {
		measure profile.Measure
		message []byte
		scale   float64
	}{
		{profile.Latency, block[:pingBytes], 1},
		{profile.LinkCost, block, 1e9 / float64(len(block))},
	} {
		var near, far []float64
		for _, partner := range partners {
			if partner == c.Rank() {
				continue
			}
			seconds, err := oneWay(c, partner, test.message, duration/time.Duration(2*len(partners)))
			if err != nil {
				return nil, err
			}
			if s.hosts[partner] == s.hosts[c.Rank()] {
				near = append(near, seconds*test.scale)
			} else {
				far = append(far, seconds*test.scale)
			}
		}
		values, err := collective.Allgather(c, ownShare(near, far, len(s.ranksOn) > 1))
		if err != nil {
			return nil, err
		}
		fillUnknown(values)
		metrics = append(metrics, test.measure.Of(values...))
	}
	return metrics, nil
}

// partnersOf returns the rank's partner in each pairing, or the rank itself
// where it sits one out. Places i and j of the order meet when i + j is the
// pairing's number, and those numbers are spread so that partners are on all hosts.
func partnersOf(rank int, order []int) []int {
	n, place := len(order), slices.Index(order, rank)
	partners := make([]int, min(n, maxPairings))
	for i := range partners {
		partners[i] = order[(i*n/len(partners)+n-place)%n]
	}
	return partners
}

// ownShare tells a rank's own slowness from its partners': a slow rank is slow
// with all of them, and a sound one only with the slow. Between hosts only the
// network counts, since a mix with shared memory would single out ranks by their placement.
func ownShare(near, far []float64, manyHosts bool) float64 {
	switch {
	case !manyHosts:
		return median(near) // the best partner may share a cache with this rank, and with few others
	case len(far) == 0:
		return math.NaN()
	}
	return slices.Min(far)
}

// fillUnknown gives the median to ranks that met no partner on another host.
func fillUnknown(values []float64) {
	typical := median(slices.DeleteFunc(slices.Clone(values), math.IsNaN))
	for rank, value := range values {
		if math.IsNaN(value) {
			values[rank] = typical
		}
	}
}

// oneWay bounces message between two ranks, and gives both half of the best round trip, in seconds.
// The lower rank keeps the time. A message that starts with a number other than 0 is the result, and the last.
func oneWay(c collective.Comm, partner int, message []byte, duration time.Duration) (float64, error) {
	messages := []collective.Message{{Peer: partner, Data: message}}
	if c.Rank() > partner {
		for {
			if err := c.Exchange(nil, messages); err != nil {
				return 0, err
			}
			if result := binary.NativeEndian.Uint64(message); result != 0 {
				return time.Duration(result).Seconds() / 2, nil
			}
			if err := c.Exchange(messages, nil); err != nil {
				return 0, err
			}
		}
	}
	binary.NativeEndian.PutUint64(message, 0)
	best := time.Duration(math.MaxInt64)
	var end time.Time
	for trip := 0; trip < minTrips || time.Now().Before(end); trip++ {
		start := time.Now()
		if err := c.Exchange(messages, nil); err != nil {
			return 0, err
		}
		if err := c.Exchange(nil, messages); err != nil {
			return 0, err
		}
		best = min(best, max(time.Since(start), 1))
		// The partner may have come late from its last pairing.
		if trip == 0 {
			end = time.Now().Add(duration)
		}
	}
	binary.NativeEndian.PutUint64(message, uint64(best))
	return best.Seconds() / 2, c.Exchange(messages, nil)
}
