package profile

import (
	"cmp"
	"math"
	"slices"

	"github.com/outlierprobe/outlierprobe/outlier"
)

// Work is imbalanced from a lower ratio than sizes are, but only when
// balancing it would gain enough to stand out from noise.
const (
	workThreshold  = 1.2
	minGainShare   = 0.05
	minGainSeconds = 0.010
	minExcessShare = 0.01
	// Communication bounds a job whose busiest rank works for less than this share of the run.
	minBusyShare = 0.5
)

// Judged is the verdict on one metric. Its Outliers and Idle are world ranks.
type Judged struct {
	Metric
	outlier.Summary
	Cutoff float64 // no rank up to this value is an outlier, where all ranks are peers
	Counts bool    // false for a metric that is only for information, however uneven
}

// Timing says what the spread of the ranks' work u costs a run of T seconds.
type Timing struct {
	Elapsed float64 `json:"-"` // T; the longest work when the profile does not give it
	// Gain is what even work in every step would save if Stepwise, and otherwise what even totals would: max(u) - mean(u).
	Gain     float64 `json:"gain_seconds"`
	Stepwise bool    `json:"stepwise,omitzero"`
	AtMost   bool    `json:"gain_is_upper_bound,omitzero"`
	// Avoidable is what the run would save if the culprits' extra time ended, where that is no computing and so need not be spread; else 0.
	Avoidable float64 `json:"avoidable_seconds,omitzero"`
	// MayHideMore says that enough time in MPI is unattributed to change the verdict, or to hold an imbalance of its own.
	MayHideMore bool `json:"may_hide_more,omitzero"`
	// Unseen is the most by which ranks that take turns could raise a gain from even totals, where that would be an imbalance; else 0.
	Unseen float64 `json:"unseen_seconds,omitzero"`
	// Polling is the mean rank's [Steps.Polling], by which the gain is larger if that time is waiting.
	Polling float64 `json:"polling_seconds,omitzero"`
	// MayWait is the mean rank's [Usage.MayWait] where that leaves the verdict open; else 0.
	MayWait float64 `json:"may_wait_seconds,omitzero"`

	LoadBalance   float64 `json:"load_balance"`                      // mean(u) / max(u)
	Communication float64 `json:"communication_efficiency,omitzero"` // max(u) / T; 0 when the profile does not give T
	Threads       float64 `json:"thread_efficiency,omitzero"`        // the share of the cores held that is used; 0 for a job without threads
	Parallel      float64 `json:"parallel_efficiency,omitzero"`      // the product of those that are known
	Cores         *Cores  `json:"cores,omitzero"`

	// The mean rank's time in MPI, split as in [Steps]. All are 0 where that was not measured,
	// but for Unattributed, which is then the least that any rank's calls show it to wait.
	Waiting              float64 `json:"waiting_seconds,omitzero"`
	Transfer             float64 `json:"transfer_seconds,omitzero"`
	Files                float64 `json:"file_seconds,omitzero"`
	Unattributed         float64 `json:"unattributed_seconds,omitzero"`
	BoundByCommunication bool    `json:"bound_by_communication,omitzero"`
}

// judge gives the verdict on one metric, and the timing if that is work.
func (p *Profile) judge(m Metric, rule outlier.Rule) (Judged, *Timing, error) {
	if m.Role == Work {
		rule.Threshold = cmp.Or(rule.Threshold, workThreshold)
	}
	summary, err := summarize(m.Values, rule)
	j := Judged{Metric: m, Summary: summary, Cutoff: summary.Baseline * summary.Rule.Threshold}
	if err != nil || m.Role != Work {
		return j, nil, err
	}
	if p.MeanCompute > 0 {
		j.againstMean(p.MeanCompute)
	}
	timing := j.judgeWork(p.Elapsed)
	return j, timing, nil
}

// summarize judges the ranks that have a value, so that a missing one never counts as zero.
func summarize(values []float64, rule outlier.Rule) (outlier.Summary, error) {
	if !slices.ContainsFunc(values, math.IsNaN) {
		return outlier.Analyze(values, rule)
	}
	var present []float64
	var ranks []int
	for rank, value := range values {
		if !math.IsNaN(value) {
			present, ranks = append(present, value), append(ranks, rank)
		}
	}
	s, err := outlier.Analyze(present, rule)
	for _, indices := range [][]int{s.Outliers, s.Idle} {
		for i, index := range indices {
			indices[i] = ranks[index]
		}
	}
	return s, err
}

// againstMean makes the mean of all ranks the baseline, since the median of a known few says nothing.
// A quantile of 0 shows that.
func (j *Judged) againstMean(mean float64) {
	mean = min(mean, j.Max)
	j.Mean, j.Baseline, j.Rule.Quantile = mean, mean, 0
	j.Ratio, j.Balance = outlier.RatioOf(j.Max, mean), outlier.RatioOf(mean, j.Max)
	j.Imbalanced, j.Outliers, j.Idle = j.Ratio > j.Rule.Threshold, []int{slices.Index(j.Values, j.Max)}, nil
}

// judgeWork replaces the plain verdict by the one for work.
func (j *Judged) judgeWork(elapsed float64) *Timing {
	t := &Timing{Elapsed: max(elapsed, j.Max), Gain: j.Max - j.Mean, LoadBalance: j.Balance}
	if elapsed > 0 {
		t.Communication = j.Max / t.Elapsed
		t.Parallel = t.LoadBalance * t.Communication
		t.BoundByCommunication = t.Communication > 0 && t.Communication < minBusyShare
	}
	// The mean catches what the median misses: a minority of ranks with too little to do.
	uneven := j.Imbalanced || outlier.RatioOf(j.Max, j.Mean) > j.Rule.Threshold
	j.Imbalanced = uneven && t.Gain >= max(minGainShare*t.Elapsed, minGainSeconds)
	if !j.Imbalanced {
		j.Outliers = nil
	}
	// Over a baseline near zero, a rank can be an outlier by microseconds.
	j.Cutoff = max(j.Baseline*j.Rule.Threshold, j.Baseline+minExcessShare*t.Elapsed)
	for len(j.Outliers) > 1 && j.Values[j.Outliers[len(j.Outliers)-1]]-j.Baseline < minExcessShare*t.Elapsed {
		j.Outliers = j.Outliers[:len(j.Outliers)-1]
	}
	return t
}
