package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outlierprobe/outlierprobe/internal/source/input"
	"github.com/outlierprobe/outlierprobe/internal/testkit/testenv"
	"github.com/outlierprobe/outlierprobe/profile"
)

// verdictSuite runs real jobs whose totals mislead. Their loads are sleeps and far apart, so that a busy machine
// changes no verdict; the recorder's played jobs hold the figures.
type verdictSuite struct {
	*runSuite
	steps, odd, outside string
}

func (s *runSuite) testVerdicts(t *testing.T) {
	v := verdictSuite{s, s.compile(t, "mpicc", "steps.c", "steps"), s.compile(t, "mpicc", "odd.c", "odd"), s.compile(t, "mpicc", "outside.c", "outside")}
	t.Run("every kind of call", v.testEveryKindOfCall)
	t.Run("patterns", v.testPatterns)
	t.Run("groups", v.testGroups)
	t.Run("threads and polls", v.testThreadsAndPolls)
	t.Run("busy loop", v.testBusyLoop)
	t.Run("waits outside MPI", v.testWaitsOutside)
	t.Run("nothing to poll", v.testNothingToPoll)
	t.Run("phases", v.testPhases)
	t.Run("failure", v.testFailure)
	t.Run("margins", v.testMargins)
	t.Run("several jobs", v.testSeveralJobs)
	t.Run("stalls", v.testStalls)
	if s.mpi == testenv.OpenMPI {
		t.Run("spawn", v.testSpawn)
		t.Run("event loop", v.testEventLoop)
		t.Run("drift", v.testDrift)
	}
}

// judged runs a job to its end, and returns the analysis and the report.
func (v verdictSuite) judged(t *testing.T, ranks int, program, args string) (*profile.Analysis, string) {
	t.Helper()
	r := v.inFront(t, ranks, append([]string{program}, strings.Fields(args)...)...)
	return verdictOn(t, r.succeed()), r.stderr.String()
}

func culpritsOf(a *profile.Analysis) (ranks []int) {
	for _, c := range a.Culprits {
		ranks = append(ranks, c.Rank)
	}
	return ranks
}

func (v verdictSuite) testEveryKindOfCall(t *testing.T) {
	for via := range strings.FieldsSeq("halo wildcard sendrecv ordered test doze persistent iallreduce rooted neighbors fence") {
		a, report := v.judged(t, 2, v.steps, "load=rotate sleep=1 step=0.005 slow=16 steps=4 via="+via)
		assert.True(t, a.Imbalanced, report)
		// On a busy machine the calls themselves can take long enough to part the steps into episodes.
		assert.Contains(t, []profile.Pattern{profile.Moving, profile.Episode}, a.Pattern, report)
		assert.ElementsMatch(t, []int{0, 1}, culpritsOf(a), report)
	}
}

func (v verdictSuite) testPatterns(t *testing.T) {
	for _, via := range []string{"allreduce", "grid"} {
		a, report := v.judged(t, 4, v.steps, "load=rotate sleep=1 step=0.009 slow=10 steps=8 via="+via)
		assert.Contains(t, report, "IMBALANCED  the slow rank changes")
		assert.NotContains(t, report, "Communication bounds")
		assert.ElementsMatch(t, []int{0, 1, 2, 3}, culpritsOf(a), report)
	}

	a, report := v.judged(t, 2, v.steps, "load=setup sleep=1 step=0.1 slow=3 steps=6")
	assert.Regexp(t, `IMBALANCED  rank 0 \S+ .*in an episode at the start`, report)
	assert.Equal(t, profile.Episode, a.Pattern)

	a, report = v.judged(t, 2, v.steps, "load=both sleep=1 step=0.02 slow=4 steps=6")
	assert.ElementsMatch(t, []int{0, 1}, culpritsOf(a), report)

	_, report = v.judged(t, 3, v.steps, "load=token sleep=1 step=0.1 steps=3")
	assert.Contains(t, report, "they run one after another")

	a, report = v.judged(t, 2, v.steps, "load=steady sleep=1 step=0.2 slow=1.18 steps=2")
	assert.Regexp(t, `would save (about|at most) \S+ m?s \(\d+%\)`, report)
	assert.Positive(t, a.Timing.Gain)

	_, report = v.judged(t, 2, v.steps, "load=even sleep=1 step=0.1 steps=6 bytes=4000000 via=halo")
	assert.Contains(t, report, "\nBALANCED")
}

func (v verdictSuite) testGroups(t *testing.T) {
	a, report := v.judged(t, 4, v.steps, "load=master sleep=1 step=0.08 steps=10")
	assert.False(t, a.Imbalanced, report)
	require.Len(t, a.Groups, 2, report)
	assert.Equal(t, []string{"workers", "master"}, []string{a.Groups[0].Name, a.Groups[1].Name})

	a, report = v.judged(t, 4, v.steps, "load=master sleep=1 step=0.01 feed=0.02 steps=8")
	assert.Equal(t, []int{0}, culpritsOf(a), report)

	other := v.compile(t, "mpicc", "steps.c", "other")
	a, report = v.judged(t, 2, v.steps, "sleep=1 step=0.08 steps=12 : -n 2 "+other+" sleep=1 step=0.02 steps=12")
	assert.Contains(t, report, "the groups differ: steps (ranks 0, 1) computes")
	assert.True(t, a.BetweenGroups)
	assert.Equal(t, "other sleep=1 step=0.02 steps=12", a.Profile.Records[3].Command)
}

func (v verdictSuite) testThreadsAndPolls(t *testing.T) {
	a, report := v.judged(t, 2, v.odd, "threads")
	assert.Equal(t, []int{1}, a.Decider.Outliers, report)
	assert.Equal(t, []int{1}, culpritsOf(a), report)

	a, report = v.judged(t, 2, v.odd, "doze")
	assert.Equal(t, []int{1}, culpritsOf(a), report)
	assert.Greater(t, a.Profile.Steps.Caused[1], 0.7, "both sleeps between polls are waiting: %s", report)
	assert.False(t, a.Timing.BoundByCommunication, report)

	for _, job := range []string{"flags", "turns", "overlap"} {
		a, report = v.judged(t, 2, v.odd, job)
		assert.ElementsMatch(t, []int{0, 1}, culpritsOf(a), report)
	}
}

func (v verdictSuite) testWaitsOutside(t *testing.T) {
	for _, how := range []string{
		"pipe none", "poll none", "read none", "reread none", "path none thread", "masked none", "aligned none",
		"nap window", "spin window thread", "spin window", "count file", "timeout segment", "atomic window", "long window",
	} {
		a, report := v.judged(t, 2, v.outside, how)
		assert.Equal(t, profile.Incomplete, a.Status(), "%s: %s", how, report)
		assert.Contains(t, report, "may wait for each other outside MPI")
	}
}

// Work that only reads the clock would pass for waiting, if the ranks had anything to poll. Page faults are no polls.
func (v verdictSuite) testNothingToPoll(t *testing.T) {
	for _, job := range []string{"even none", "even files", "even fenced", "pages none"} {
		a, report := v.judged(t, 2, v.outside, job)
		assert.Zero(t, a.Timing.MayWait, "%s: %s", job, report)
	}
	r := v.trial(t, profiled("--polls", "work", "--", v.mpirun, "-n", "2", v.outside, "even", "window")...)
	assert.Zero(t, verdictOn(t, r.succeed()).Timing.MayWait, r.stderr.String())
}

func (v verdictSuite) testBusyLoop(t *testing.T) {
	for _, loop := range []string{"busy", "heartbeat"} {
		a, report := v.judged(t, 2, v.odd, loop)
		assert.NotEqual(t, profile.Balanced, a.Status(), report)
		assert.Equal(t, []int{0}, a.Pollers, report)

		r := v.trial(t, profiled("--polls", "wait", "--", v.mpirun, "-n", "2", v.odd, loop)...)
		a = verdictOn(t, r.succeed())
		assert.Equal(t, []int{1}, a.Decider.Outliers, r.stderr.String())
		assert.Empty(t, a.Pollers)
	}

	for _, loop := range []string{"timeout", "progress", "reply", "last-flag", "busy-flags fetch", "busy-flags get", "busy-flags accumulate", "busy-flags request", "busy-flags swap"} {
		a, report := v.judged(t, 2, v.odd, loop)
		assert.True(t, a.Imbalanced || a.Pollers != nil, "%s: %s", loop, report)
	}
	a, report := v.judged(t, 2, v.odd, "gets")
	assert.Empty(t, a.Pollers, report)

	p := v.trial(t, profiled("--polls", "wait", "--", v.mpirun, "-n", "2", v.odd, "timeout")...).succeed()
	work := phaseValues(p, 0, profile.Compute)
	assert.Less(t, work[0], work[1]/2, "the loop's time leaves its phase's work too")
	assert.Less(t, p.Usage.Blocked[0], p.Usage.Blocked[1]/2)
}

func (v verdictSuite) testEventLoop(t *testing.T) {
	for _, pause := range []string{"0", "0.01"} {
		r := v.inFront(t, 2, pythonWithMPI(t), "-c", `
import asyncio, time
from mpi4py import MPI
comm = MPI.COMM_WORLD
async def receive():
    request = comm.Irecv(bytearray(1), 1)
    while not request.Test():
        await asyncio.sleep(`+pause+`)
if comm.rank == 0:
    asyncio.run(receive())
else:
    time.sleep(1)
    comm.Send(bytes(1), 0)`)
		// On a busy machine, rank 0 takes long enough to end its interpreter to be a minor culprit.
		a := verdictOn(t, r.succeed())
		require.NotEmpty(t, a.Culprits, r.stderr.String())
		assert.Equal(t, 1, a.Culprits[0].Rank, r.stderr.String())
		assert.Greater(t, a.Culprits[0].Seconds, 0.75*a.Timing.Gain, r.stderr.String())
	}
}

func (v verdictSuite) testPhases(t *testing.T) {
	names := func(a *profile.Analysis) (names []string) {
		for _, phase := range a.Profile.Phases {
			names = append(names, phase.Name)
		}
		return names
	}
	a, report := v.judged(t, 2, v.odd, "named")
	require.Equal(t, []string{"force", "output", "step"}, names(a))
	assert.GreaterOrEqual(t, phaseValues(a.Profile, 0, profile.Compute)[0], 0.3)
	assert.GreaterOrEqual(t, phaseValues(a.Profile, 1, profile.Compute)[1], 0.3)
	assert.ElementsMatch(t, []int{0, 1}, culpritsOf(a), report)

	a, _ = v.judged(t, 3, v.odd, "garbage")
	assert.Equal(t, []string{"MPI_Pcontrol(1)", "MPI_Pcontrol(2)"}, names(a))
}

func (v verdictSuite) testFailure(t *testing.T) {
	r := v.trial(t, profiled("--dir", "kept", v.mpirun, "-n", "2", v.odd, "fail")...)
	assert.Equal(t, 1, r.wait())
	assert.Equal(t, 1, r.profile().ExitStatus)
	assert.Regexp(t, "INCOMPLETE  rank.* exited with status 1", r.stderr.String())
	later, err := input.Read(filepath.Join(r.Dir, "kept"))
	require.NoError(t, err)
	assert.Contains(t, later.Interrupted, "exited with status 1")
	assert.Contains(t, string(output(t, "diff", stored+"lammps.json", filepath.Join(r.Dir, "saved.json"))), "INCONCLUSIVE")

	r = v.trial(t, profiled("sh", "-c", fmt.Sprintf("%s -n 2 %s quiet; exit 4", v.mpirun, v.odd))...)
	assert.Equal(t, 4, r.wait())
	assert.Equal(t, "the command exited with status 4", r.profile().Interrupted)
}

func (v verdictSuite) testMargins(t *testing.T) {
	_, report := v.judged(t, 1, v.odd, "margins : -n 1 "+v.odd+" margins late")
	assert.Regexp(t, `rank 1 \S+ takes \S+ s longer than the others before MPI_Init`, report)
	assert.Regexp(t, `rank 0 \S+ takes \S+ s longer than the others after MPI_Finalize`, report)
}

func (v verdictSuite) testSeveralJobs(t *testing.T) {
	script := func(text string) *trial {
		text = strings.NewReplacer("STEPS", v.mpirun+" -n 2 "+v.steps+" sleep=1 steps=2", "ODD", v.mpirun+" -n 1 "+v.odd).Replace(text)
		return v.trial(t, profiled("--check", "sh", "-c", text)...)
	}
	r := script("STEPS load=steady step=0.02 slow=8; STEPS step=0.3")
	assert.Equal(t, 3, r.wait(), r.stderr.String())
	assert.Regexp(t, `(?s)\n +1 .* imbalanced.*\n +2 .* balanced`, r.stderr.String())

	// It has one rank, since on a busy host a second would hold up so short a job.
	r = script("ODD abort; STEPS step=0.3")
	assert.Equal(t, 1, r.wait(), r.stderr.String())
	assert.Contains(t, r.stderr.String(), "called MPI_Abort")

	if v.mpi == testenv.MPICH { // whose launcher gives its jobs no name
		r = script("for bytes in 1 2 3 4; do STEPS step=0.3 bytes=$bytes & done; wait")
		r.wait()
		jobs := verdictOn(t, r.profile()).Jobs
		require.Len(t, jobs, 4, r.stderr.String())
		for _, job := range jobs {
			sent := job.Profile.Values(profile.BytesSent)
			assert.InDelta(t, sent[0], sent[1], 0, "the ranks of different jobs are mixed")
		}
	}
}

func (v verdictSuite) testSpawn(t *testing.T) {
	a, report := v.judged(t, 1, v.odd, "spawn")
	assert.Len(t, a.Jobs, 2, report)
	assert.Equal(t, "odd child", a.Profile.Title)
	assert.Equal(t, []int{1}, culpritsOf(a), report)
}

func (v verdictSuite) testStalls(t *testing.T) {
	for mode, want := range map[string]string{"chain": `The others wait for rank 3 `, "cycle": "in a cycle: 1 → 2 → 3 → 1."} {
		r := v.inFront(t, 4, v.odd, mode)
		r.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		r.stall()
		require.NoError(t, syscall.Kill(-r.Process.Pid, syscall.SIGKILL))
		r.wait()
		assert.Contains(t, r.stderr.String(), want)
	}
}

func (v verdictSuite) testDrift(t *testing.T) {
	deck, err := filepath.Abs("../../testdata/lammps/in.drift")
	require.NoError(t, err)
	a, report := v.judged(t, 2, testenv.Tool(t, "lmp"), "-screen none -log none -in "+deck)
	assert.Equal(t, profile.Moving, a.Pattern, report)
	assert.ElementsMatch(t, []int{0, 1}, culpritsOf(a), report)
}

// pythonWithMPI returns Debian's Python, as its mpi4py is installed for no other.
func pythonWithMPI(t *testing.T) string {
	const python = "/usr/bin/python3"
	if exec.Command(python, "-c", "import mpi4py").Run() != nil {
		testenv.Missing(t, "mpi4py")
	}
	return python
}
