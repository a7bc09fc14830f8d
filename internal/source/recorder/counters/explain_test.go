package counters

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unique"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/outlierprobe/outlierprobe/internal/source/recorder/symbols"
	"github.com/outlierprobe/outlierprobe/internal/source/recorder/waits"
	"github.com/outlierprobe/outlierprobe/profile"
)

// Each simulated library has one page, and is named in place of its functions since its file is not there.
var simulatedLibraries = []string{"/none/libmpi.so.40", "/none/even.so", "/none/extra.so"}

const (
	inMPI = (iota + 1) << 12
	inEven
	inExtra
)

// simulatedJob is two ranks for 100 s. In each step one of them sleeps for a fifth of it, does extra
// work for another two fifths, and then does what the other did at the start before it began to wait.
type simulatedJob struct {
	step   float64
	slowIn func(step int) int
}

const simulatedLength, simulatedInstants, simulatedSamples = 100.0, 4000, 12000

func (j simulatedJob) sampleAt(rank int, time float64) sample {
	step, part := math.Modf(time / j.step)
	doing, address := runsProgram, uint64(inEven)
	switch slow := j.slowIn(int(step)) == rank; {
	case slow && part < 0.2:
		doing, address = blockedAsleep, 0
	case slow && part < 0.6:
		address = inExtra
	case !slow && part > 0.4:
		address = inMPI
	}
	return sample{uint64(time * 1e9), uint64(doing)<<activityShift | address}
}

func (j simulatedJob) record(rank int, random *rand.Rand) *Record {
	f := newFile(rank, 2, simulatedLength*1e9)
	f.SecondsPerTick = 1e-9
	f.sampled.samplesHead = samplesHead{Method: samplingPerf, PeriodNanos: 5e6, Taken: simulatedLength / 5e-3}
	for i, path := range simulatedLibraries {
		f.sampled.mappings = append(f.sampled.mappings, mapping{start: uint64(i+1) << 12, end: uint64(i+2) << 12, file: unique.Make(symbols.File{Path: path})})
	}
	for range simulatedSamples {
		f.sampled.kept = append(f.sampled.kept, j.sampleAt(rank, simulatedLength*random.Float64()))
	}
	r := &Record{rank: rank, ranks: 2, state: stateFinalized, whole: span{elapsed: simulatedLength, mpi: 30}}
	r.readSamples(f)
	return r
}

func (j simulatedJob) explain(change func(w world)) *profile.Profile {
	random := rand.New(rand.NewPCG(1, 2))
	w := world{j.record(0, random), j.record(1, random)}
	change(w)
	job := &waits.Job{Ranks: make([]waits.Rank, 2), Length: simulatedLength}
	p := &profile.Profile{Ranks: 2, Elapsed: simulatedLength, Metrics: []profile.Metric{profile.Compute.Of(70, 70)}}
	tally, length := profile.NewStepTally(2, simulatedLength), float32(j.step)
	var holdups []waits.Holdup
	for i := range int32(simulatedInstants) {
		time := (float64(i) + random.Float64()) * simulatedLength / simulatedInstants
		step, part := math.Modf(time / j.step)
		slow := int32(j.slowIn(int(step)))
		job.Instants = append(job.Instants, time)
		job.Ranks[slow].States = append(job.Ranks[slow].States,
			waits.State{Kind: waits.Working, Since: float32(part) * length, Until: float32(1-part) * length, Work: length, Blocked: 0.2 * length})
		job.Ranks[1-slow].States = append(job.Ranks[1-slow].States, waits.State{Kind: waits.OnAllMembers, Call: test, Site: inEven + 8, Work: 0.4 * length})
		if part > 0.4 {
			holdups = append(holdups, waits.Holdup{Instant: i, Culprit: slow, AnyWaiter: 1 - slow, Seconds: simulatedLength / simulatedInstants})
			tally.Blame(int(slow), 0, 0, simulatedLength/simulatedInstants)
		}
	}
	p.Steps = tally.Steps()
	w.explain(p, job, holdups)
	return p
}

func TestExplainSimulatedJobs(t *testing.T) {
	steady, rotating := func(int) int { return 1 }, func(step int) int { return step % 2 }
	for name, j := range map[string]simulatedJob{
		"long steps": {0.1, steady}, "long steps in rotation": {0.1, rotating}, "short steps": {20e-6, steady}, "short steps in rotation": {0.01, rotating},
	} {
		p := j.explain(func(world) {})
		require.NoError(t, p.Validate())
		e := p.Explanations[slices.IndexFunc(p.Explanations, func(e profile.Explanation) bool { return e.Rank == 1 })]
		assert.InDelta(t, 2.0/3, e.Causes[profile.CauseCompute]/e.Seconds, 0.01, name)
		assert.InDelta(t, 1.0/3, e.Causes[profile.CauseSleep]/e.Seconds, 0.01, name)
		assert.Equal(t, "code in extra.so", e.Functions[0].Name, name)
		assert.InDelta(t, 2.0/3, e.Functions[0].Seconds/e.Seconds, 0.05, name)
		assert.Equal(t, []profile.WaitSite{{Call: "MPI_Test", Name: "code in even.so", Library: "even.so", Seconds: e.WaitSites[0].Seconds}}, e.WaitSites, name)
		assert.Contains(t, p.Notes[0], "even.so, extra.so: the file that ran is not here")
	}
}

// The waiter may have run any of the culprit's code for as long.
func TestNoCodeIsNamedAgainstAnUnsampledWaiter(t *testing.T) {
	for _, method := range []uint64{samplingSignalTaken, samplingTimer} {
		p := simulatedJob{20e-6, func(int) int { return 1 }}.explain(func(w world) {
			w[0].sampled.Method = method
			for i := range w[0].sampled.kept {
				w[0].sampled.kept[i].place = uint64(runsUnseen) << activityShift
			}
		})
		e := p.Explanations[0]
		assert.InDelta(t, 2.0/3, e.Causes[profile.CauseCompute]/e.Seconds, 0.01)
		assert.Empty(t, e.Functions)
		assert.Empty(t, e.Libraries)
	}
}

// Each rank spends a fifth of the run in the third library, and a tenth asleep.
func TestWhatMayBeWaitingOutsideMPI(t *testing.T) {
	for libraries, want := range map[[2]string]float64{
		{"libcuda.so.1", "libblas.so.3"}: 0, {"libcuda.so.1", "libnccl.so.2"}: 30, {"liboshmem.so.40", "libblas.so.3"}: 30, {"extra.so", "libnccl.so.2"}: 10,
	} {
		p := simulatedJob{0.1, func(step int) int { return step % 2 }}.explain(func(w world) {
			for _, r := range w {
				r.blocked, r.sampled.mappings[2].file = 10, unique.Make(symbols.File{Path: libraries[0]})
				r.sampled.mappings = append(r.sampled.mappings, mapping{file: unique.Make(symbols.File{Path: libraries[1]})})
			}
		})
		assert.InDelta(t, want, sum(p.Usage.MayWait)/2, 1.5, libraries)
	}
}

// Each rank is blocked for a tenth of the run, in 500 bursts.
func TestRanksThatAreBlockedAlikeMayTakeTurns(t *testing.T) {
	for name, c := range map[string]struct {
		doing         activity
		times         uint64
		library       string
		blocked, want float64
	}{
		"a sleep in each burst": {blockedAsleep, 500, "extra.so", 10, 0},
		"many naps":             {blockedAsleep, 5000, "extra.so", 10, 10},
		"a pipe":                {blockedOtherwise, 0, "extra.so", 10, 10},
		"a lock":                {blockedOnLock, 0, "extra.so", 10, 10},
		"a file":                {blockedOnFile, 0, "extra.so", 10, 0},
		"a child":               {blockedOnChild, 0, "extra.so", 10, 0},
		"a pipe beside a GPU":   {blockedOtherwise, 0, "libamdhip64.so.6", 10, 10},
		"while nobody runs":     {blockedOtherwise, 0, "extra.so", 70, 0},
	} {
		p := simulatedJob{0.1, func(step int) int { return step % 2 }}.explain(func(w world) {
			for _, r := range w {
				r.blocked, r.sampled.TimesBlocked, r.sampled.mappings[2].file = c.blocked, c.times, unique.Make(symbols.File{Path: c.library})
				for i, s := range r.sampled.kept {
					if s.activity() == blockedAsleep {
						r.sampled.kept[i].place = uint64(c.doing) << activityShift
					}
				}
			}
		})
		assert.InDelta(t, c.want, sum(p.Usage.MayWait)/2, 0.1, name)
	}
}

func TestWaitsOutsideMPIOnABusyHost(t *testing.T) {
	busyHost := func(blocked float64, library string) float64 {
		p := simulatedJob{0.1, func(step int) int { return step % 2 }}.explain(func(w world) {
			for _, r := range w {
				r.blocked, r.queued, r.sampled.TimesBlocked = blocked, (70-blocked)*0.8, 5000
				r.sampled.Taken /= 5
				r.sampled.mappings[2].file = unique.Make(symbols.File{Path: library})
			}
		})
		return sum(p.Usage.MayWait) / 2
	}
	assert.InDelta(t, 20, busyHost(20, "extra.so"), 0.1, "the other rank's turn includes its wait for a core")
	assert.InDelta(t, 20, busyHost(0, "liboshmem.so.40"), 1.5, "so does spinning")
}

func TestOnlyUnusualWaitingForACoreCounts(t *testing.T) {
	burst := split{running: 3, queued: 3}
	assert.Equal(t, split{running: 2}, burst.beyond(split{running: 10, queued: 10}, 1, false), "the waiter has as little of its core")
	assert.Equal(t, split{queued: 3}, burst.beyond(split{running: 10}, 3, false))
	assert.Equal(t, split{running: 3}, burst.beyond(split{running: 10}, 3, true), "they work in turn")
}

func TestCoresAreSharedOutByBinding(t *testing.T) {
	bound := func(rank int, machine, mask, threadsPerCore uint64) *Record {
		r := &Record{rank: rank, machine: machine}
		r.sampled.CPUs[1], r.sampled.ThreadsPerCore = mask, threadsPerCore
		return r
	}
	w := world{bound(0, 1, 0xff, 1), bound(1, 1, 0x0f, 1), bound(2, 2, 0xff, 2)}
	assert.Equal(t, map[int]float64{0: 6, 1: 2, 2: 4}, w.coreShares())
}

func TestWindowsCoverWhatTheyShould(t *testing.T) {
	some := rapid.SliceOf(rapid.Custom(func(t *rapid.T) window {
		return window{start: float64(rapid.IntRange(0, 20).Draw(t, "start")), end: float64(rapid.IntRange(0, 20).Draw(t, "end"))}
	}))
	covering := func(windows []window, time float64) int {
		return len(slices.DeleteFunc(slices.Clone(windows), func(w window) bool { return time < w.start || time > w.end }))
	}
	rapid.Check(t, func(t *rapid.T) {
		windows, holes := some.Draw(t, "windows"), some.Draw(t, "holes")
		left := without(merged(windows), merged(holes))
		for time := 0.5; time < 20; time++ {
			assert.Equal(t, min(1, covering(windows, time))*(1-min(1, covering(holes, time))), covering(left, time))
		}
	})
}

func encodedObject(start uint64, replaced uint64, path string) []byte {
	head := objectHead{Length: uint64(len(appended(nil, objectHead{})) + len(path)), Start: start, End: start + 4096, Offset: 8192, Replaced: replaced, BuildIDLength: 2}
	copy(head.BuildID[:], "idle")
	return append(appended(nil, head), path...)
}

func TestDecodeSampled(t *testing.T) {
	var s sampled
	require.NoError(t, s.decodeSamples(appended(appended(nil, samplesHead{PeriodNanos: 1e6, Taken: 1000}), []uint64{5, 1<<56 | inEven + 3, 0, 0, 7, 6 << 56}), 2))
	assert.InDelta(t, 0.5, s.secondsPerSample(), 1e-12)
	require.NoError(t, s.decodeObjects(slices.Concat(encodedObject(inEven, 0, "/a\x00"), encodedObject(inExtra, 1, "/b\x00"), make([]byte, 200))))
	assert.Equal(t, symbols.Address{File: symbols.File{Path: "/a", BuildID: "id"}, Offset: 8195}, s.locate(s.kept[0].address()))
	assert.Zero(t, s.locate(inExtra), "another library took its place")

	require.Error(t, s.decodeSamples(appended(appended(nil, samplesHead{Taken: 1}), []uint64{0, 99 << 56}), 2))
	require.Error(t, s.decodeObjects(encodedObject(0, 0, "/cut short")[:110]))
}

func FuzzSampled(f *testing.F) {
	head := samplesHead{Method: samplingTimer, PeriodNanos: 5e6, Taken: 3, Threads: 2, CPUNanos: 1e9, CPUs: [64]uint64{3}}
	f.Add(appended(appended(nil, head), []uint64{5e9, 1<<56 | inEven, 6e9, 3 << 56, 7e9, 8 << 56}), encodedObject(inEven, 0, "libgomp.so\x00"))
	f.Fuzz(func(t *testing.T, samples, objects []byte) {
		s := sampled{secondsPerTick: 1e-9}
		if s.decodeSamples(samples, 2) != nil || s.decodeObjects(objects) != nil {
			return
		}
		p := simulatedJob{1, func(int) int { return 1 }}.explain(func(w world) { w[1].sampled = s })
		_, err := profile.Analyze(p, profile.Options{})
		require.NoError(t, err)
	})
}

func TestATurnHasTheCauseOfItsWholeBurst(t *testing.T) {
	nap := waits.State{Kind: waits.Working, Work: 1.05, Blocked: 1, Queued: 0.05}
	e := &explainer{
		p:   &profile.Profile{Steps: &profile.Steps{}, Usage: &profile.Usage{Running: []float64{0, 0}, WaitingForCore: []float64{0, 0}, Blocked: []float64{1, 1}}},
		job: &waits.Job{Ranks: []waits.Rank{{States: []waits.State{nap}}, {States: []waits.State{{Kind: waits.OnPeers, Work: 1}}}}},
	}
	s := e.stratum([]burst{{AnyWaiter: 1, Seconds: 1.05, InTurn: true, end: 1, state: &nap}}, false)
	assert.InDelta(t, 1, s.blocked, 1e-6)
	assert.InDelta(t, 0.05, s.queued, 1e-6)
}
