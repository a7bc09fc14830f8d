package monitor

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/outlierprobe/outlierprobe/collective"
	"github.com/outlierprobe/outlierprobe/collective/internal/raw"
	"github.com/outlierprobe/outlierprobe/internal/source/cores"
	"github.com/outlierprobe/outlierprobe/internal/text/files"
	"github.com/outlierprobe/outlierprobe/outlier"
	"github.com/outlierprobe/outlierprobe/profile"
)

const defaultEvery = 100

var errNothingRecorded = errors.New("no time or message has been recorded")

// Options configure a Monitor. Every and Rule must be the same on all ranks.
type Options struct {
	Every  int          // steps between verdicts; 0 means 100
	Rule   outlier.Rule // a zero Threshold means 1.2 for times, and 2 for bytes
	Logger *slog.Logger // rank 0 logs each verdict here; nil means slog.Default
}

// Monitor is one rank's part in watching a job. Step, Profile and Save are collective;
// the other methods may be called from any goroutine at any time.
type Monitor struct {
	comm     collective.Comm
	options  Options
	start    time.Time
	startCPU time.Duration
	steps    int64
	log      stepLog
	judge    *judge // on rank 0

	sharesCores, hasOwnProcess bool
	cores                      int // that the process can use

	unnamed *Phase
	work    sharedSpan   // recorded in all phases
	waited  atomic.Int64 // nanoseconds of all goroutines inside the Comm that Comm returns
	clocks  sync.Map     // a *computeClock by goroutine
	wrapped atomic.Bool

	stepClock  atomic.Pointer[computeClock] // of the goroutine that last called Step
	background background

	mu     sync.Mutex
	phases []*Phase // the first is the unnamed one
	fault  error    // the first misuse, which the next verdict returns on all ranks
}

// New starts to monitor the ranks of c, which all call it.
//
// Where up to 256 ranks of one process outnumber its cores, New locks the calling goroutine to its thread,
// to read the thread's clocks. Go does not let a later [iter.Pull] pass between such a goroutine and another.
// Until those goroutines end, about a fiftieth of the time goes into looking which of them are blocked.
func New(c collective.Comm, o Options) (*Monitor, error) {
	o.Every, o.Logger = cmp.Or(o.Every, defaultEvery), cmp.Or(o.Logger, slog.Default())
	if err := collective.Same(c, fmt.Sprintf("monitor.New with Every %d and Rule %v", o.Every, o.Rule)); err != nil {
		return nil, err
	}
	if o.Every < 0 {
		return nil, fmt.Errorf("monitor: Every must not be negative, as %d is", o.Every)
	}
	if _, err := o.Rule.Resolve(); err != nil {
		return nil, err
	}
	m := &Monitor{comm: c, options: o, cores: min(runtime.GOMAXPROCS(0), runtime.NumCPU())}
	locks, err := m.meet()
	if err != nil {
		return nil, err
	}
	m.start, m.startCPU, m.unnamed = time.Now(), readClock(processClock), m.Phase("")
	// The clock of testing/synctest has no monotonic reading, and does not run while a thread waits.
	m.sharesCores = m.sharesCores && m.start != m.start.Round(0)
	if m.sharesCores && locks {
		m.ownClock().crowded.lock()
		parkWatch.add(m.ownClock())
	}
	entries := min(max(maxJobSteps/c.Size(), minRankSteps), maxRankSteps)
	m.log = stepLog{merged: (o.Every-1)/entries + 1, reading: m.read(m.ownClock())}
	m.stepClock.Store(m.log.clock)
	return m, nil
}

// processID is unique across hosts and containers.
var processID = rand.Text()

// meet finds out where the ranks run, and whether each needs a thread. All ranks leave it together, or they
// would count waiting for rank 0 as their first step.
func (m *Monitor) meet() (locks bool, err error) {
	host, _ := os.Hostname() // "" stands for unknown
	var all [3][]string
	for i, own := range []string{host, string(allowedCores()), processID} {
		all[i], err = collective.GatherText(m.comm, own)
		if err != nil {
			return false, err
		}
	}
	var facts []bool
	if m.comm.Rank() == 0 {
		inOneProcess := slices.Contains(all[2][1:], processID)
		if inOneProcess { // Go may use fewer cores than it is allowed
			usable := make([]int, m.cores)
			for core := range usable {
				usable[core] = core
			}
			all[1] = slices.Repeat([]string{string(cores.Of(usable...))}, m.comm.Size())
		}
		m.judge = newJudge(m.options.Rule, all[0], all[1])
		sharesCores := m.judge.crowds != nil
		facts = []bool{sharesCores, !inOneProcess, sharesCores && inOneProcess && m.comm.Size() <= maxLockedRanks && !mayHaveCoroutine()}
	}
	shared, err := collective.Broadcast(m.comm, raw.Bytes(facts))
	if err != nil {
		return false, err
	}
	facts = raw.As[bool](shared)
	m.sharesCores, m.hasOwnProcess = facts[0], facts[1]
	return facts[2], nil
}

// Step ends a step of the job. It returns nil and communicates nothing, except
// every Options.Every steps, when it returns the verdict and rank 0 logs it.
func (m *Monitor) Step() (*Verdict, error) {
	m.endStep()
	m.steps++
	if m.steps%int64(m.options.Every) != 0 {
		return nil, nil
	}
	// Waiting here for the straggler must not count as this rank's compute.
	defer m.leave(m.enter())
	if err := m.report("Step"); err != nil {
		return nil, err
	}
	findings, err := fromFirst(m.comm, m.judge.findings)
	if err != nil {
		return nil, err
	}
	v := newVerdict(m.steps, findings)
	if m.judge != nil {
		v.log(m.options.Logger)
	}
	return v, nil
}

// Profile gives every rank the whole run so far, for [profile.Analyze]. Its Values of [profile.Compute] are the ranks' loads.
// Unlike a verdict, it costs each rank memory in proportion to the number of ranks.
func (m *Monitor) Profile() (*profile.Profile, error) {
	m.endStep()
	defer m.leave(m.enter())
	sizes, err := m.reportWithSizes("Profile")
	if err != nil {
		return nil, err
	}
	return fromFirst(m.comm, func() (*profile.Profile, error) { return m.judge.profile(sizes) })
}

// Save has rank 0 write the whole run so far to path, as a profile that "outlierprobe analyze" reads.
func (m *Monitor) Save(path string) error {
	m.endStep()
	defer m.leave(m.enter())
	sizes, err := m.reportWithSizes("Save")
	if err != nil {
		return err
	}
	if m.judge != nil {
		err = m.save(path, sizes)
	}
	return collective.Agree(m.comm, err)
}

func (m *Monitor) save(path string, sizes *profile.SizeCounts) error {
	p, err := m.judge.profile(sizes)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	a, err := profile.Analyze(p, profile.Options{Rule: m.options.Rule})
	if err != nil {
		return err
	}
	return files.Write(path, nil, a.WriteJSON)
}

// report brings rank 0's judge up to date.
func (m *Monitor) report(caller string) error {
	own, fault := m.encodeReport()
	if err := collective.Same(m.comm, "monitor."+caller); err != nil {
		return err
	}
	all, lengths, err := collective.Gatherv(m.comm, own)
	if err != nil {
		return err
	}
	if m.judge != nil {
		var r *reports
		r, err = decodeReports(all, lengths, m.judge.latest, m.cores)
		if err == nil {
			m.judge.add(r)
		}
	}
	return collective.Agree(m.comm, cmp.Or(fault, err))
}

// reportWithSizes is report that also adds up all ranks' counts of messages by size.
func (m *Monitor) reportWithSizes(caller string) (*profile.SizeCounts, error) {
	if err := m.report(caller); err != nil {
		return nil, err
	}
	sizes := new(profile.SizeCounts)
	m.mu.Lock()
	for _, p := range m.phases {
		for bin := range sizes {
			sizes[bin] += p.messages[bin].Load()
		}
	}
	m.mu.Unlock()
	return sizes, collective.Allreduce(m.comm, sizes[:], collective.Sum)
}

// fromFirst gives every rank a copy of what produce returns on rank 0, or its error.
func fromFirst[T any](c collective.Comm, produce func() (T, error)) (result T, err error) {
	var encoded bytes.Buffer
	if c.Rank() == 0 {
		var produced T
		produced, err = produce()
		if err == nil {
			err = gob.NewEncoder(&encoded).Encode(produced)
		}
	}
	if err := collective.Agree(c, err); err != nil {
		return result, err
	}
	data, err := collective.Broadcast(c, encoded.Bytes())
	if err != nil {
		return result, err
	}
	err = gob.NewDecoder(bytes.NewReader(data)).Decode(&result)
	return result, err
}
