package monitor

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/outlierprobe/outlierprobe/profile"
)

// unknown stands for a total that the rank has never recorded.
const unknown = -1

const nanosecond = 1e-9

// encodeReport returns what this rank tells rank 0, as varints: its totals since New, its work in each step since
// its last report, and then each phase's name, time and bytes.
func (m *Monitor) encodeReport() (report []byte, fault error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	appendIf := func(known bool, total int64) {
		if !known {
			total = unknown
		}
		report = binary.AppendVarint(report, total)
	}
	appendSpanIf := func(known bool, s span) {
		appendIf(known, int64(s.total))
		appendIf(true, int64(s.offCPU))
		appendIf(true, int64(s.asleep))
		appendIf(true, int64(s.parked))
		appendIf(true, int64(s.queued))
	}
	isTimed := slices.ContainsFunc(m.phases, func(p *Phase) bool { return p.timed.Load() })
	appendIf(true, int64(m.log.elapsed))
	appendIf(true, int64(readClock(processClock)-m.startCPU))
	appendIf(true, int64(m.log.clock.threadCPU()))
	appendIf(m.wrapped.Load(), int64(m.log.waited))
	appendSpanIf(m.wrapped.Load(), m.log.totalOutside)
	appendIf(isTimed, 0)
	steps := m.log.outside
	if isTimed {
		steps = m.log.timed
	}
	m.log.steps, m.log.timed, m.log.outside = 0, m.log.timed[:0], m.log.outside[:0]
	appendIf(true, int64(len(steps)))
	for _, work := range steps {
		appendSpanIf(true, work)
	}
	for _, p := range m.phases {
		report = append(append(report, byte(len(p.name))), p.name...)
		appendSpanIf(p.timed.Load(), p.time.load())
		sent := p.bytes.Load()
		appendIf(sent > 0 || p.messages[0].Load() > 0, sent)
	}
	fault, m.fault = m.fault, nil
	return report, fault
}

// column is one total of every rank. It is nil if no rank knows it, and otherwise 0 for those that do not.
type column []float64

func (c *column) add(rank, ranks int, total int64, unit float64) {
	if total == unknown {
		return
	}
	if *c == nil {
		*c = make(column, ranks)
	}
	(*c)[rank] += float64(total) * unit
}

// columns are the totals of a phase, or of the whole job.
type columns struct {
	compute, waited, bytes column
	measured               spans // from which compute follows
}

// settle adds the work since the reports before, which may be nil, to theirs.
func (c *columns) settle(before *columns, cores int) {
	before = cmp.Or(before, new(columns))
	c.compute = c.measured.since(before.measured).work(cores)
	floats.Add(c.compute[:len(before.compute)], before.compute)
}

func (c *columns) metrics() []profile.Metric {
	all := []profile.Metric{profile.Compute.Of(c.compute...), profile.MPI.Of(c.waited...), profile.BytesSent.Of(c.bytes...)}
	return slices.DeleteFunc(all, func(m profile.Metric) bool { return m.Values == nil })
}

// reports are those of all ranks at one time.
type reports struct {
	ranks, cores   int
	elapsed        float64
	whole, outside columns
	phases         map[string]*columns
	cpu, threadCPU column // of each rank's process, and of its goroutine if that is locked
	// The steps since the last reports, of ranks that have recorded times and of the others.
	timedSteps, outsideSteps []spans
}

// decodeReports needs the reports before, or nil, and the cores of the process.
func decodeReports(all []byte, lengths []int, before *reports, cores int) (*reports, error) {
	r := &reports{ranks: len(lengths), cores: cores, phases: map[string]*columns{}}
	for rank, length := range lengths {
		if err := r.decode(rank, bytes.NewBuffer(all[:length])); err != nil {
			return nil, err
		}
		all = all[length:]
	}
	before = cmp.Or(before, new(reports))
	r.outside.settle(&before.outside, cores)
	for _, name := range slices.Sorted(maps.Keys(r.phases)) {
		phase := r.phases[name]
		phase.settle(before.phases[name], cores)
		for rank, seconds := range phase.compute {
			r.whole.compute.add(rank, r.ranks, 1, seconds)
			r.whole.measured.add(rank, r.ranks, phase.measured[rank])
		}
	}
	return r, nil
}

func (r *reports) decode(rank int, report *bytes.Buffer) error {
	next := func() int64 {
		total, _ := binary.ReadVarint(report) // encodeReport wrote it
		return total
	}
	nextTime := func() time.Duration { return time.Duration(next()) }
	nextSpan := func() span { return span{nextTime(), nextTime(), nextTime(), nextTime(), nextTime()} }
	r.elapsed = max(r.elapsed, float64(next())*nanosecond)
	for _, c := range []*column{&r.cpu, &r.threadCPU, &r.whole.waited} {
		c.add(rank, r.ranks, next(), nanosecond)
	}
	r.outside.measured.add(rank, r.ranks, nextSpan())
	steps := &r.timedSteps
	if next() == unknown {
		steps = &r.outsideSteps
	}
	for step := range int(next()) {
		if step == len(*steps) {
			*steps = append(*steps, nil)
		}
		(*steps)[step].add(rank, r.ranks, nextSpan())
	}
	for report.Len() > 0 {
		name := string(report.Next(int(report.Next(1)[0])))
		if r.phases[name] == nil {
			if len(r.phases) > MaxPhases {
				return errTooManyPhases
			}
			r.phases[name] = new(columns)
		}
		r.phases[name].measured.add(rank, r.ranks, nextSpan())
		sent := next()
		r.phases[name].bytes.add(rank, r.ranks, sent, 1)
		r.whole.bytes.add(rank, r.ranks, sent, 1)
	}
	return nil
}

// isTimed reports whether any rank has recorded times. Those then count, and not the time outside the monitored Comm.
func (r *reports) isTimed() bool { return r.whole.compute != nil }

// steps returns each rank's work in each step, or nil if it is unknown.
func (r *reports) steps() []spans {
	switch {
	case r.isTimed():
		return r.timedSteps
	case r.outside.compute != nil:
		return r.outsideSteps
	}
	return nil
}

// of returns a phase's totals, or for "" the whole job's.
func (r *reports) of(phase string) columns {
	if phase != "" {
		return *r.phases[phase]
	}
	whole := r.whole
	if !r.isTimed() {
		whole.compute, whole.measured = r.outside.compute, r.outside.measured
	}
	return whole
}

// totals returns the run so far, without its steps.
func (r *reports) totals() *profile.Profile {
	whole := r.of("")
	p := &profile.Profile{Source: "monitor", Ranks: r.ranks, Elapsed: r.elapsed, Metrics: whole.metrics()}
	if whole.measured.hides(whole.compute) && floats.Sum(r.threadCPU) < r.cpu[0]/2 {
		p.Interrupted = whyUndecided
	}
	for _, name := range slices.Sorted(maps.Keys(r.phases)) {
		if metrics := r.phases[name].metrics(); name != "" && len(metrics) > 0 {
			p.Phases = append(p.Phases, profile.Phase{Name: name, Metrics: metrics})
		}
	}
	return p
}
