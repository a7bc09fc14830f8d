package report

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/outlierprobe/outlierprobe/profile"
)

// explained returns a job whose rank 1 costs 1 s, and whose explanation is in tenths of that.
func explained(causes map[profile.Cause]float64, functions ...profile.Function) *profile.Profile {
	p := of(profile.Compute, 1, 3)
	p.Elapsed = 3
	p.Explanations = []profile.Explanation{{Rank: 1, Seconds: 10, Causes: causes, Functions: functions, WaitSites: []profile.WaitSite{
		{Call: "MPI_Wait", Name: "halo(int)", File: "/src/halo.cpp", Line: 7, Seconds: 7}, {Call: "MPI_Barrier", Seconds: 3},
	}}}
	return p
}

func TestWhyAndWhere(t *testing.T) {
	p := explained(map[profile.Cause]float64{profile.CauseCompute: 9, profile.CauseCore: 1},
		profile.Function{Name: "LAMMPS_NS::PairLJCut::compute(int, int)", Library: "liblammps.so.0", Seconds: 7},
		profile.Function{Name: "<b>\x1b", File: "/src/a.c", Line: 12, Seconds: 1.7},
		profile.Function{Name: "small", Seconds: 0.4})
	report := text(t, p)
	assert.Contains(t, report, "rank 1 computes 3.0x as long as the median rank.")
	assert.Contains(t, report, "Move 33% of rank 1's work to the others.")
	assert.Contains(t, report, "\nrank 1            1.00 s  computing  PairLJCut::compute 70%, <b>\\x1b (a.c:12) 17%\n")
	assert.Contains(t, report, "\nthe others wait in MPI_Wait from halo (halo.cpp:7) 70%, MPI_Barrier 30%\n")

	page := render(t, HTML, p, profile.Options{})
	for _, want := range []string{"LAMMPS_NS::PairLJCut::compute(int, int)", "liblammps.so.0", "&lt;b&gt;", "small", "halo.cpp:7"} {
		assert.Contains(t, page, want)
	}
}

func TestLibrariesStandForManySmallFunctions(t *testing.T) {
	p := explained(map[profile.Cause]float64{profile.CauseCompute: 10},
		profile.Function{Name: "code in pw.x", Library: "pw.x", Seconds: 2},
		profile.Function{Name: "t2bv_10", Library: "libfftw3.so.3.6", Seconds: 1})
	p.Explanations[0].Libraries = []profile.Library{{Name: "libfftw3.so.3.6", Seconds: 6}, {Name: "pw.x", Seconds: 2}}
	assert.Contains(t, text(t, p), "computing  libfftw3 (t2bv_10, …) 60%, pw.x 20%\n")
}

func TestTheSentenceFollowsTheCause(t *testing.T) {
	for cause, want := range map[profile.Cause]string{
		profile.CauseIO: "on file I/O", profile.CauseSleep: "asleep", profile.CauseCore: "waiting for a core",
		profile.CauseLock: "waiting for a lock", profile.CauseBlocked: "blocked in the kernel", "a later word": "on a later word",
	} {
		report := text(t, explained(map[profile.Cause]float64{cause: 7, profile.CauseCompute: 3}))
		assert.Contains(t, report, "IMBALANCED  rank 1 holds up the job, and spends its extra time "+want+".\n")
		assert.Contains(t, report, "Spreading that time evenly would save about 1.00 s (33%), and ending it 2.00 s (67%).")
		assert.Contains(t, report, CauseWord(cause)+" 70%, computing 30%\n")
		assert.NotRegexp(t, `(?i)compute|rebalanc|even work|move work`, report)
	}
}

func TestIdleThreadsLowerTheEfficiency(t *testing.T) {
	p, none := of(profile.Compute, 2, 2), []float64{0, 0}
	p.Elapsed = 2
	p.Usage = &profile.Usage{Running: none, WaitingForCore: none, Blocked: none, Threads: []float64{4, 4}, CoresHeld: []float64{4, 4}, CoresUsed: []float64{1, 1.4}}
	report := text(t, p)
	assert.Contains(t, report, "load balance 1.00 × communication 1.00 × threads 0.30 = parallel efficiency 0.30\n")
	assert.Contains(t, report, "A rank has 4 threads, and uses 1.2 of the 4 cores that it holds. Its threads are often idle")
	assert.Contains(t, render(t, HTML, p, profile.Options{}), "1.2 of 4.0")
}

func TestShortName(t *testing.T) {
	for name, want := range map[string]string{
		"LAMMPS_NS::PairLJCut::compute(int, int)":                     "PairLJCut::compute",
		"void Foam::fvc::div<Foam::Vector<double> >(int (*)()) const": "fvc::div",
		"(anonymous namespace)::Grid::operator()(int) const":          "Grid::operator()",
		"bool mesh::Cell::operator<(mesh::Cell const&)":               "Cell::operator<",
		"operator new(unsigned long)":                                 "operator new",
		"solve(int (*)(double))":                                      "solve",
		"heat_solver::relax":                                          "heat_solver::relax",
		"example.com/app/mesh.(*Grid).Relax":                          "mesh.(*Grid).Relax",
		"example.com/app/mesh.Sum[example.com/app/unit.T]":            "mesh.Sum",
		"code in libblas.so.3":                                        "code in libblas.so.3",
		"the Python interpreter":                                      "the Python interpreter",
		"file I/O in the kernel":                                      "file I/O in the kernel",
	} {
		assert.Equal(t, want, ShortName(name))
	}
	rapid.Check(t, func(t *rapid.T) {
		parts := rapid.SliceOf(rapid.SampledFrom([]string{"operator", "(", ")", "<", ">", "::", " ", "é", "\x1b", "/", "."})).Draw(t, "parts")
		assert.NotContains(t, ShortName(strings.Join(parts, "")), "\x1b")
	})
}
