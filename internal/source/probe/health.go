package probe

import (
	"math"
	"os"
	"time"

	"github.com/outlierprobe/outlierprobe/collective"
	"github.com/outlierprobe/outlierprobe/outlier"
	"github.com/outlierprobe/outlierprobe/profile"
)

// DefaultDuration is how long the health check measures.
const DefaultDuration = 1600 * time.Millisecond

// Health measures every rank's processor, memory and links for about the given
// time. It leaves Elapsed unknown, so that compute times are judged against
// their own maximum, and not against the time that the other tests took.
func Health(c collective.Comm, duration time.Duration) (*profile.Profile, error) {
	site, err := locate(c)
	if err != nil {
		return nil, err
	}
	metrics, err := measureCores(c, site, duration)
	if err != nil {
		return nil, err
	}
	if c.Size() > 1 {
		links, err := measureLinks(c, site, duration/4)
		if err != nil {
			return nil, err
		}
		metrics = append(metrics, links...)
	}
	return site.profile(metrics), nil
}

// measureCores returns the compute time and the cost of memory of every rank, and notes their quotas.
func measureCores(c collective.Comm, s *site, duration time.Duration) ([]profile.Metric, error) {
	if n, ok := s.ownCore(c.Rank()); ok {
		release := bind(n)
		defer release()
	}
	// All ranks run each test at once, as they would a job's own work.
	if err := barrier(c); err != nil {
		return nil, err
	}
	seconds, limit := measureCompute(duration * 5 / 8)
	compute, err := collective.Allgather(c, seconds)
	if err != nil {
		return nil, err
	}
	s.quotas, err = collective.AllgatherText(c, limit)
	if err != nil {
		return nil, err
	}
	stream := newStream(s.bufferBytes(streamBytes))
	if err := barrier(c); err != nil {
		return nil, err
	}
	memory, err := collective.Allgather(c, stream.secondsPerGB(duration/8))
	return []profile.Metric{profile.Compute.Of(compute...), profile.MemoryCost.Of(memory...)}, err
}

// measureCompute returns this rank's compute time, and the quota that slowed it, or "".
func measureCompute(duration time.Duration) (seconds float64, limit string) {
	throttling := watchQuotas(os.DirFS("/"))
	steady, mean := computeSeconds(duration)
	q := throttling()
	if q == (quota{}) {
		return steady, ""
	}
	// Slices can fit between the throttles of a quota with a longer period, and those are no passing disturbance.
	if q.period > computeSlice {
		return mean, q.String()
	}
	return steady, q.String()
}

func barrier(c collective.Comm) error { return collective.Agree(c, nil) }

// profile puts the measures together. The first of them is compute.
func (s *site) profile(metrics []profile.Metric) *profile.Profile {
	compute := metrics[0].Values
	for _, ranks := range s.interchangeable() {
		// A few ranks a core differ up to twofold as the scheduler favours some, and many by any amount.
		schedulingSpread := 2.2
		if len(ranks) > 4*s.cores[ranks[0]].Count() {
			schedulingSpread = math.Inf(1)
		}
		level(compute, ranks, schedulingSpread)
		for _, m := range metrics[1:] {
			level(m.Values, ranks, math.Inf(1))
		}
	}
	speeds, typical := make([]float64, len(compute)), median(compute)
	for rank, seconds := range compute {
		speeds[rank] = typical / seconds
	}
	return &profile.Profile{
		Kind: profile.HealthCheck, Title: "health check", Source: source, Ranks: len(compute),
		Records: profile.OnHosts(s.hosts), Metrics: metrics, Speeds: speeds, Notes: s.notes(),
	}
}

// level gives the ranks their median, except those above so many times it.
func level(values []float64, ranks []int, except float64) {
	group := make([]float64, len(ranks))
	for i, rank := range ranks {
		group[i] = values[rank]
	}
	typical := median(group)
	for _, rank := range ranks {
		if values[rank] <= except*typical {
			values[rank] = typical
		}
	}
}

// median returns the lower median of times, or NaN if there are none.
func median(times []float64) float64 { return quantile(times, 0.5) }

func quantile(times []float64, q float64) float64 {
	value, err := outlier.Quantile(times, q)
	if err != nil {
		return math.NaN()
	}
	return value
}
