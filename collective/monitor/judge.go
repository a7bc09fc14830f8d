package monitor

import (
	"os"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/outlierprobe/outlierprobe/internal/source/cores"
	"github.com/outlierprobe/outlierprobe/outlier"
	"github.com/outlierprobe/outlierprobe/profile"
)

// judge is rank 0's part of a monitor. It makes profiles of the ranks' reports, and leaves the judgement to [profile.Analyze].
type judge struct {
	rule   outlier.Rule
	hosts  []string
	crowds []cores.Crowd // nil unless all ranks are in one; only then is waiting for a core no rank's fault
	trends map[subject]*trend

	latest *reports
	run    *profile.StepTally // all steps so far
}

// newJudge takes each rank's host and allowed cores.
func newJudge(rule outlier.Rule, hosts, coreSets []string) *judge {
	j := &judge{rule: rule, hosts: hosts, trends: map[subject]*trend{}}
	bindings := cores.Bindings[string]{}
	for rank, host := range hosts {
		bindings.Add(rank, host, cores.Set(coreSets[rank]))
	}
	if crowds := bindings.Crowds(); len(cores.RanksIn(crowds)) == len(hosts) {
		j.crowds = crowds
	}
	return j
}

// clockSlack is how far the ranks' times may exceed the elapsed time only because their clocks start apart.
const clockSlack = 1.1

var wholeTime = subject{measure: Time}

// add takes in the steps of new reports.
func (j *judge) add(r *reports) {
	// Recorded times take over from the wrapped Comm's, and start from 0.
	if j.latest == nil || r.isTimed() != j.latest.isTimed() {
		j.run = profile.NewStepTally(r.ranks, 0)
		delete(j.trends, wholeTime)
	}
	j.latest = r
	for _, step := range r.steps() {
		work := step.work(r.cores)
		j.run.AddStep(work)
		j.trendOf(wholeTime).addStep(work)
	}
}

func (j *judge) trendOf(s subject) *trend {
	if j.trends[s] == nil {
		j.trends[s] = newTrend(len(j.hosts))
	}
	return j.trends[s]
}

// findings judges each subject since its last conclusive finding.
func (j *judge) findings() ([]Finding, error) {
	p := j.latest.totals()
	var findings []Finding
	for _, phase := range slices.Insert(p.Phases, 0, profile.Phase{Metrics: p.Metrics}) {
		for _, metric := range phase.Metrics {
			if metric.Role == profile.Waiting {
				continue
			}
			key := subject{phase.Name, Measure(metric.Name)}
			t, now := j.trendOf(key), mark{metric.Values, j.latest.cpu, p.Elapsed, j.latest.of(phase.Name).measured}
			grown := now.since(t.start)
			window := &profile.Profile{Ranks: p.Ranks, Elapsed: grown.elapsed, Metrics: []profile.Metric{metric.Of(grown.loads...)}}
			if t.steps != nil {
				j.addSteps(window, t.steps, grown.cpu)
			}
			a, err := profile.Analyze(window, profile.Options{Rule: j.rule})
			if err != nil {
				return nil, err
			}
			f := t.update(a, now)
			f.Phase, f.Measure, f.Host = key.phase, key.measure, j.hosts[f.Rank]
			if f.Measure == Time && !f.Imbalanced && (p.Interrupted != "" || j.isUnevenAsSeen(grown.measured, grown.elapsed)) {
				f.Pattern = Undecided
			}
			findings = append(findings, f)
		}
	}
	return findings, nil
}

// isUnevenAsSeen reports whether a rank may stand out by being blocked while the others fill the cores.
func (j *judge) isUnevenAsSeen(measured spans, elapsed float64) bool {
	work := measured.asSeen()
	if work == nil {
		return false
	}
	a, err := profile.Analyze(&profile.Profile{Ranks: len(work), Elapsed: elapsed, Metrics: []profile.Metric{profile.Compute.Of(work...)}}, profile.Options{Rule: j.rule})
	return err != nil || a.Imbalanced
}

// addSteps gives p the steps of its work, in which its ranks' processes have used so much CPU time.
func (j *judge) addSteps(p *profile.Profile, tally *profile.StepTally, cpu []float64) {
	work := p.Values(profile.Compute)
	p.Steps = tally.Steps()
	// Times that add up to more than has passed come from many goroutines or from a model, and the clock says nothing of them.
	if slices.Max(work) > clockSlack*p.Elapsed {
		p.Elapsed = 0
		return
	}
	if len(j.crowds) > 0 {
		p.Steps.SharedCores = true
		limitGain(p.Steps, j.gainOnSharedCores(p, work, cpu))
	}
}

// gainOnSharedCores returns the most that p's steps may claim. Ranks that take turns on a core look slow in turn.
func (j *judge) gainOnSharedCores(p *profile.Profile, work, cpu []float64) float64 {
	// Where the steps leave most of the waiting unexplained, the ranks wait for cores, and times that the job has measured itself include that.
	if stat.Mean(p.Steps.Caused, nil) < (p.Elapsed-stat.Mean(work, nil))/2 {
		return 0
	}
	// However even their work, the cores need the time to do all of it.
	least := 0.0
	for _, crowd := range j.crowds {
		busy := 0.0
		for _, rank := range crowd.Ranks {
			busy += min(work[rank], cpu[rank])
		}
		least = max(least, busy/float64(crowd.Cores.Count()))
	}
	return max(p.Elapsed-least, 0)
}

// limitGain scales the losses down until the mean rank's is at most limit.
func limitGain(s *profile.Steps, limit float64) {
	gain := stat.Mean(s.Caused, nil)
	if gain <= limit {
		return
	}
	floats.Scale(limit/gain, s.Caused)
	floats.Scale(limit/gain, s.Lost)
	for i := range s.Delays {
		s.Delays[i].Seconds *= limit / gain
	}
	s.Delays = slices.DeleteFunc(s.Delays, func(d profile.Delay) bool { return d.Seconds == 0 })
}

// profile returns the whole run so far.
func (j *judge) profile(sizes *profile.SizeCounts) (*profile.Profile, error) {
	p := j.latest.totals()
	if len(p.Metrics) == 0 {
		return nil, errNothingRecorded
	}
	p.Title, p.Records, p.MessageSizes = filepath.Base(os.Args[0]), profile.OnHosts(j.hosts), sizes.Bins()
	if p.Values(profile.Compute) == nil {
		return p, nil
	}
	// Without steps the analysis takes each phase for one, which finds ranks that take turns within a step.
	byPhases, err := profile.Analyze(p, profile.Options{Rule: j.rule})
	if err != nil {
		return nil, err
	}
	if !byPhases.Imbalanced && j.isUnevenAsSeen(j.latest.of("").measured, p.Elapsed) {
		p.Interrupted = whyUndecided
	}
	withSteps := *p
	j.addSteps(&withSteps, j.run, j.latest.cpu)
	bySteps, err := profile.Analyze(&withSteps, profile.Options{Rule: j.rule})
	if err != nil || byPhases.Imbalanced && !bySteps.Imbalanced {
		return p, err
	}
	return &withSteps, nil
}
