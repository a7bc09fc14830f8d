package input

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/outlierprobe/outlierprobe/internal/text/table"
	"github.com/outlierprobe/outlierprobe/profile"
)

// profile turns the figures into metrics, the work first. form says what they were read from.
func (f *figures) profile(form string) (*profile.Profile, error) {
	for key := range f.roles {
		if !f.usedRoles[key] {
			return nil, fmt.Errorf("--column names %q, which is not in it; it has %s", key, namesIn(f.series, ", "))
		}
	}
	f.complete()
	for _, clock := range filter(f.series, f.isClock) {
		f.leaveOut(clock.Name + " (like a clock)")
		f.series = without(f.series, clock)
	}
	for _, position := range f.positions() {
		f.leaveOut(position.Name + " (like an index)")
		f.series = without(f.series, position)
	}
	f.correctRoles()
	t := f.times()
	sizes := filter(f.series, func(s *series) bool { return s.role == sizeRole && highestOf(s.values) > 0 })
	work, err := f.chooseReading(t, sizes)
	if err == nil && work.plus == nil {
		sizes, err = f.decidingSizes(sizes)
	}
	if err == nil && work.plus == nil {
		work, err = f.countInTurns(sizes), f.checkRuns(reading{plus: sizes[:1]})
	}
	deciding := work.plus
	if deciding == nil {
		deciding = sizes
	}
	for _, s := range deciding {
		err = cmp.Or(err, f.checkMeaning(s))
	}
	if err != nil {
		return nil, err
	}
	measure, others := profile.Compute, f.series
	if len(work.plus) == 1 && work.minus == nil {
		others = without(others, work.plus...)
		// Under a name that does not say so, the user's choice would be lost when a CSV report is read back.
		s := work.plus[0]
		isChosen := s.byUser || s.role == timeRole && len(t.waiting) > 0 && t.waiting[0].byUser
		if !isChosen || f.Judging.Metric != "" {
			measure = f.measureOf(s)
			measure.Role = profile.Work
		}
	}
	p := f.profileOf(t, work, measure)
	for _, s := range others {
		m := f.measureOf(s)
		if s.isUnknown() && !slices.Contains(sizes, s) {
			m.Role = profile.Label
		}
		if p.Values(m) == nil && (work.plus != nil || m.Role != profile.Work) {
			p.Metrics = append(p.Metrics, m.Of(s.values...))
		}
	}
	p.Notes = slices.Insert(p.Notes, 0, f.howRead(form, t, work, sizes, p))
	if first := p.Metrics[0].Values; math.IsNaN(first[0]) && !slices.ContainsFunc(first[1:], math.IsNaN) {
		p.Notes = append(p.Notes, "The ranks start at 1, and MPI counts from 0: if none is missing, subtract 1 from each.")
	}
	if len(work.plus) > 0 && work.plus[0].role == elapsedRole && !work.plus[0].byUser && p.Ranks > 1 && hidesWaiting(t, sizes) {
		f.doubt = fmt.Sprintf("%s is also the same where ranks wait for a slow one; if it has no waiting, add %s", work, flag(work.plus[0].Name, workRole))
	}
	if f.doubt != "" && len(t.work) == 0 && f.Judging.Metric == "" && !isImbalanced(p, f.Judging) {
		p.Interrupted = cmp.Or(p.Interrupted, f.doubt)
	}
	return p, nil
}

// hidesWaiting says whether the elapsed times are equal, and neither waiting, a load nor parts that make up half of them show what the ranks did.
func hidesWaiting(t times, sizes []*series) bool {
	elapsed := sumOf(t.elapsed)
	hasLoad := slices.ContainsFunc(sizes, func(s *series) bool { return !s.isUnknown() || !s.HasFractions })
	return areAlike(elapsed) && len(t.waiting) == 0 && !hasLoad && (len(t.parts) == 0 || 2*totalOf(sumOf(t.parts)) < totalOf(elapsed))
}

// areAlike says whether all values are within 1% of each other.
func areAlike(values []float64) bool { return slices.Min(values) >= 0.99*highestOf(values) }

func isImbalanced(p *profile.Profile, o profile.Options) bool {
	a, err := profile.Analyze(p, o)
	return err == nil && a.Imbalanced
}

// isClock tells the time at which something happened, and a simulation's own, from the time that it took.
// Steps may also take ever longer, so there the ranks must agree, and something else must be left to judge.
func (f *figures) isClock(s *series) bool {
	const enough, anyDate = 10, 1e9 // rises; seconds since 1970
	if s.byUser || s.role != timeRole && (!s.isUnknown() || !wordsOf(s.Column).isNumbered()) {
		return false
	}
	highest, rises := highestOf(s.values), s.rises()
	isSame := !slices.ContainsFunc(s.values, func(value float64) bool { return value < 0.9999*highest })
	switch {
	case isSame && highest > anyDate, isSame && len(f.series) > 1 && wordsOf(s.Column).has("dt", "sim", "simulated", "simulation", "physical"):
		return true
	case !slices.Contains([]string{"time", "t", "wtime"}, s.Key): // it must then have run long before the first row
		return rises >= enough && areAlike([]float64{s.samples[0].value, s.samples[len(s.samples)-1].value})
	case f.stepSource == "":
		return rises >= enough
	}
	return len(f.series) > 1 && (isSame && rises > 0 || rises >= enough && !f.judge(times{}, reading{plus: []*series{s}}).Imbalanced)
}

// sharedMeasure returns the profile's own measure if a series plainly is one.
func sharedMeasure(s *series) profile.Measure {
	subject := strings.TrimSuffix(s.Key, "time")
	switch {
	case s.role == workRole && (subject == "compute" || subject == "computation"):
		return profile.Compute
	case s.role == waitingRole && subject == "mpi":
		return profile.MPI
	case s.role == sizeRole && s.Key == "bytessent":
		return profile.BytesSent
	}
	return profile.Measure{}
}

// measureOf keeps any other's name, except for a unit that its values are no longer in.
func (f *figures) measureOf(s *series) profile.Measure {
	if m := sharedMeasure(s); m.Name != "" {
		return m
	}
	m := profile.MeasureNamed(s.Name)
	if s.byUser {
		m.Role = profile.Size
	}
	if s.role.isTime() {
		m.Unit, m.Role = profile.Seconds, cmp.Or(map[role]profile.Role{waitingRole: profile.Waiting, elapsedRole: profile.Elapsed}[s.role], profile.Work)
	} else if s.Unit == (table.Unit{Measures: table.Size, Scale: 1}) && m != profile.BareSize {
		m.Unit = profile.Bytes
	}
	if s.role.isTime() && table.NewColumn(s.Name).Unit.ToBase(1) != 1 && !strings.EqualFold(s.Name, f.Judging.Metric) {
		m.Name = strings.Join(s.Words, "_") + "_seconds"
	}
	return m
}

// profileOf returns a profile whose only metric is the reading, if there is one.
func (f *figures) profileOf(t times, r reading, measure profile.Measure) *profile.Profile {
	p := f.Profile
	if r.plus == nil {
		return &p
	}
	work := sumOf(r.plus)
	if r.minus != nil || r.perRow {
		work = slices.Clone(work)
	}
	if r.minus != nil {
		for rank, waiting := range sumOf(r.minus) {
			work[rank] = outsideMPI(work[rank], waiting)
		}
	}
	main := longest(r.plus)
	fewest, most, _ := main.rowRange()
	for rank := 0; r.perRow && rank < len(main.counts); rank++ {
		work[rank] *= float64(most) / float64(main.counts[rank])
	}
	p.Metrics = []profile.Metric{measure.Of(work...)}
	if len(t.elapsed) > 0 && (r.minus != nil || !slices.Contains(r.plus, t.elapsed[0])) {
		p.Elapsed = highestOf(sumOf(t.elapsed))
	} else if len(t.waiting) > 0 {
		for rank, waiting := range sumOf(t.waiting) {
			p.Elapsed = highestOf([]float64{p.Elapsed, work[rank] + waiting})
		}
	}
	if most > 1 && (f.stepSource != "" || fewest+1 >= most && !f.rowsAreItems) && measure.Role == profile.Work {
		p.Steps = stepsOf(r, f.Ranks)
	}
	for i := 0; i < len(r.plus) && len(r.plus) > 1 && !r.perRow && r.minus == nil; i++ {
		p.Phases = append(p.Phases, profile.Phase{Name: r.plus[i].Name, Metrics: []profile.Metric{measure.Of(r.plus[i].values...)}})
	}
	return &p
}

// stepsOf returns nil where most ranks take no part in most steps.
func stepsOf(r reading, ranks int) *profile.Steps {
	steps, samples := 0, 0
	for _, s := range slices.Concat(r.plus, r.minus) {
		for _, x := range s.samples {
			steps, samples = max(steps, int(x.step)+1), samples+1
		}
	}
	if steps*ranks > 4*samples {
		return nil
	}
	work := profile.Compute.Unknown(steps * ranks).Values
	for i, s := range slices.Concat(r.plus, r.minus) {
		for _, x := range s.samples {
			at, value := int(x.step)*ranks+int(x.rank), s.Unit.ToBase(x.value)
			switch {
			case i >= len(r.plus):
				work[at] = max(0, work[at]-value)
			case isKnown(work[at]):
				work[at] += value
			default:
				work[at] = value
			}
		}
	}
	tally := profile.NewStepTally(ranks, 0)
	for step := range slices.Chunk(work, ranks) {
		tally.AddStep(step)
	}
	return tally.Steps()
}

// stepsOfCosts returns steps that have the culprits and the gain of a CSV report, which holds only totals besides.
func stepsOfCosts(p *profile.Profile, costs []float64) *profile.Steps {
	work := slices.DeleteFunc(slices.Clone(p.Metrics[0].Values), math.IsNaN)
	steps := &profile.Steps{Lost: make([]float64, p.Ranks), Caused: make([]float64, p.Ranks), Length: totalOf(work)/float64(len(work)) + totalOf(costs)}
	for rank := range costs {
		steps.Caused[rank] = totalOf(costs[rank:rank+1]) * float64(len(work)-len(p.Ignored))
	}
	return steps
}

// howRead says in one line what decides, what never does, and what was left out.
func (f *figures) howRead(form string, t times, work reading, sizes []*series, p *profile.Profile) string {
	line := fmt.Sprintf("Read as %s: ", form)
	switch {
	case work.plus == nil && len(sizes) == 1:
		line += sizes[0].Name + " decides"
	case work.plus == nil:
		line += "the most uneven of " + namesIn(sizes, ", ") + " decides"
	case work.minus == nil && work.plus[0].role == elapsedRole:
		line += work.String() + " is the work, with any waiting that it hides"
	case work.plus[0].Unit.Measures != table.Time && work.plus[0].role.isTime():
		line += work.String() + " is the work, taken as seconds"
	default:
		line += work.String() + " is the work"
	}
	if f.Judging.Metric != "" && !strings.EqualFold(f.Judging.Metric, p.Metrics[0].Name) {
		line = fmt.Sprintf("Read as %s: %s decides, by --metric", form, f.Judging.Metric)
	}
	if _, most, _ := longest(f.series).rowRange(); p.Steps != nil {
		line += ", step by step by " + cmp.Or(f.stepSource, "the order of each rank's rows")
	} else if most > 1 {
		line += ", summed over each rank's rows"
	}
	if waits := without(t.waiting, work.minus...); len(waits) > 0 {
		line += "; waiting: " + namesIn(waits, ", ")
	}
	unused := without(f.series, slices.Concat(work.plus, work.minus, t.waiting)...)
	if work.plus == nil {
		unused = without(unused, sizes...)
	}
	if len(unused) > 0 {
		line += "; not deciding: " + namesIn(unused, ", ")
	}
	if len(f.leftOut) > 0 {
		line += "; left out: " + joinSome(f.leftOut, ", ")
	}
	return line + "."
}
