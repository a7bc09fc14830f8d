// Command recorder measures what "outlierprobe run" adds to each MPI call, to a job's start and end, and to LAMMPS.
// Its jobs have two ranks, so it needs two idle cores.
package main

import (
	_ "embed"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/outlierprobe/outlierprobe/bench/internal/harness"
)

//go:embed peer/calls.c
var driverSource []byte

var libraries = []string{"openmpi", "mpich"}

type bench struct {
	dir   string
	steps int
}

func main() {
	only := flag.String("only", "", "measure only calls, start or lammps")
	rounds := flag.Int("rounds", 15, "runs of each job, with and without the recorder")
	steps := flag.Int("steps", 900, "steps of LAMMPS, 600 of which take a second")
	flag.Parse()

	b := bench{harness.Must(os.MkdirTemp("", "recorder-bench")), *steps}
	defer func() { harness.Check(os.RemoveAll(b.dir)) }()
	harness.Build("cmd/outlierprobe", b.path("outlierprobe"))
	harness.Check(os.WriteFile(b.path("calls.c"), driverSource, 0o600))
	for _, mpi := range libraries {
		harness.Run("mpicc."+mpi, "-O2", "-o", b.path(mpi), b.path("calls.c"), "-ldl")
	}
	for _, part := range []struct {
		name    string
		measure func(rounds int)
	}{{"calls", b.calls}, {"start", b.start}, {"lammps", b.lammps}} {
		if *only == "" || *only == part.name {
			part.measure(*rounds)
			fmt.Println()
		}
	}
}

func (b bench) path(name string) string { return filepath.Join(b.dir, name) }

// run returns the output and the wall time of a job on two ranks.
func (b bench) run(mpi string, recorded bool, args ...string) (output string, seconds float64) {
	command := slices.Concat([]string{"mpirun." + mpi, "-n", "2", "-bind-to", "core"}, args)
	if recorded {
		command = append([]string{b.path("outlierprobe"), "run", "--"}, command...)
	}
	start := time.Now()
	out := harness.Run(command[0], command[1:]...)
	return string(out), time.Since(start).Seconds()
}

func number(text string) float64 {
	return harness.Must(strconv.ParseFloat(strings.TrimSpace(text), 64))
}

func (b bench) calls(int) {
	fmt.Println("| MPI | Call | Bare (ns) | Added (ns) | Two clock reads (ns) | Added / two reads |\n|---|---|--:|--:|--:|--:|")
	for _, mpi := range libraries {
		out, _ := b.run(mpi, true, b.path(mpi))
		for line := range strings.Lines(out) {
			fields := strings.Split(line, "\t")
			bare, added, floor := number(fields[1]), number(fields[2]), number(fields[3])
			fmt.Printf("| %s | %s | %.1f | %.1f | %.1f | %.2f |\n", mpi, fields[0], bare, added, floor, added/floor)
		}
	}
}

func (b bench) start(rounds int) {
	fmt.Println("| MPI | Empty job (ms) | Added (ms) | Added peak memory of a rank (kB) | Counters of a rank (kB) |\n|---|--:|--:|--:|--:|")
	for _, mpi := range libraries {
		// This also fills the cache.
		harness.Run(b.path("outlierprobe"), "run", "--dir", b.path("kept-"+mpi), "mpirun."+mpi, "-n", "2", b.path(mpi), "empty")
		memory := map[bool][]float64{}
		job := func(recorded bool) func() float64 {
			return func() float64 {
				out, seconds := b.run(mpi, recorded, b.path(mpi), "empty")
				memory[recorded] = append(memory[recorded], number(out))
				return seconds
			}
		}
		times := harness.Interleave(rounds, job(false), job(true))
		stored := harness.Must(os.Stat(harness.Must(filepath.Glob(b.path("kept-" + mpi + "/*.counters")))[0]))
		fmt.Printf("| %s | %.0f | %.0f | %.0f | %d |\n", mpi, 1e3*times[0], 1e3*(times[1]-times[0]),
			median(memory[true])-median(memory[false]), stored.Size()>>10)
	}
}

// lammps sums, over every 20 steps, the median time of all rounds. That leaves out the spells in which
// something else had the machine, and keeps what the recorder takes in every run.
func (b bench) lammps(rounds int) {
	deck := strings.NewReplacer("4 1 1", "2 1 1", "run             900",
		"thermo 20\nthermo_style custom step cpu\nthermo_modify format float %.6f\nrun "+strconv.Itoa(b.steps)).
		Replace(string(harness.Must(os.ReadFile("../testdata/lammps/in.balanced"))))
	harness.Check(os.WriteFile(b.path("in.lammps"), []byte(deck), 0o600))
	stamp := regexp.MustCompile(`(?m)^ +\d+ +([\d.]+) *$`)
	stretches := map[bool]map[int][]float64{false: {}, true: {}}
	job := func(recorded bool) func() float64 {
		return func() (seconds float64) {
			out, _ := b.run("openmpi", recorded, "lmp", "-in", b.path("in.lammps"), "-log", "none")
			for i, match := range stamp.FindAllStringSubmatch(out, -1) {
				stretches[recorded][i] = append(stretches[recorded][i], number(match[1])-seconds)
				seconds = number(match[1])
			}
			return seconds
		}
	}
	whole := harness.Interleave(rounds, job(false), job(true))
	sums := map[bool]float64{}
	for recorded, all := range stretches {
		for _, times := range all {
			sums[recorded] += median(times)
		}
	}
	fmt.Println("| LAMMPS loop (s) | Recorded, by stretches | Recorded, by whole runs |\n|--:|--:|--:|")
	fmt.Printf("| %.3f | %+.2f%% | %+.2f%% |\n", sums[false], 100*(sums[true]/sums[false]-1), 100*(whole[1]/whole[0]-1))
}

func median(x []float64) float64 { return slices.Sorted(slices.Values(x))[len(x)/2] }
