// Command waiting measures how well "outlierprobe run" tells what even work would save, against twin runs that have it.
// Its real jobs need two idle cores, both MPI libraries and LAMMPS with its examples.
package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/outlierprobe/outlierprobe/bench/internal/harness"
	"github.com/outlierprobe/outlierprobe/internal/source/input"
	"github.com/outlierprobe/outlierprobe/profile"
)

type bench struct {
	dir       string
	libraries []string
	rounds    int
}

func main() {
	only := flag.String("only", "", "measure only twins, even, blame, lammps or simulated")
	libraries := flag.String("mpi", "openmpi,mpich", "the libraries, by Debian's names")
	rounds := flag.Int("rounds", 3, "runs of each job; the even ones get 20")
	flag.Parse()
	harness.Check(os.Setenv("OMPI_MCA_rmaps_base_oversubscribe", "1")) // some jobs have more ranks than cores

	b := bench{harness.Must(os.MkdirTemp("", "waiting-bench")), strings.Split(*libraries, ","), *rounds}
	defer func() { harness.Check(os.RemoveAll(b.dir)) }()
	if *only != "simulated" {
		harness.Build("cmd/outlierprobe", b.path("outlierprobe"))
		for _, mpi := range b.libraries {
			harness.Run("mpicc."+mpi, "-O2", "-o", b.path(mpi), "../cmd/outlierprobe/testdata/run/steps.c")
		}
	}
	for _, part := range []struct {
		name    string
		measure func()
	}{{"twins", b.twins}, {"even", b.even}, {"blame", b.blame}, {"lammps", b.lammps}, {"simulated", b.simulated}} {
		if *only == "" || *only == part.name {
			part.measure()
			fmt.Println()
		}
	}
}

func (b bench) path(name string) string { return filepath.Join(b.dir, name) }

// run profiles a job. Two ranks get a core each.
func (b bench) run(mpi string, ranks int, command ...string) *profile.Analysis {
	binding := "none"
	if ranks == 2 {
		binding = "core"
	}
	launch := []string{"run", "--save", b.path("run.json"), "--", "mpirun." + mpi, "-n", strconv.Itoa(ranks), "-bind-to", binding}
	harness.Run(b.path("outlierprobe"), slices.Concat(launch, command)...)
	return harness.Must(profile.Analyze(harness.Must(input.Read(b.path("run.json"))), profile.Options{}))
}

func (b bench) steps(mpi string, ranks int, args string) *profile.Analysis {
	return b.run(mpi, ranks, append([]string{b.path(mpi)}, strings.Fields(args)...)...)
}

func percentOfRun(a *profile.Analysis) float64 { return 100 * a.Timing.Gain / a.Profile.Elapsed }

// against returns the median percentage that the twin saves, and the median one that is predicted.
func (b bench) against(uneven, twin func() *profile.Analysis) (saved, predicted float64, last *profile.Analysis) {
	var predictions []float64
	times := harness.Interleave(b.rounds, func() float64 {
		last = uneven()
		predictions = append(predictions, percentOfRun(last))
		return last.Profile.Elapsed
	}, func() float64 { return twin().Profile.Elapsed })
	slices.Sort(predictions)
	return 100 * (1 - times[1]/times[0]), predictions[len(predictions)/2], last
}

func (b bench) twins() {
	fmt.Println("| MPI | Exchange | Step | Twin saves (%) | Predicted (%) |\n|---|---|--:|--:|--:|")
	for _, mpi := range b.libraries {
		for _, via := range []string{"allreduce", "halo"} {
			for _, step := range []float64{50e-6, 1e-3, 0.1} {
				args := fmt.Sprintf("load=rotate slow=3 via=%s step=%g steps=%d", via, step, max(2, int(0.1/step)))
				saved, predicted, _ := b.against(func() *profile.Analysis { return b.steps(mpi, 2, args) }, func() *profile.Analysis { return b.steps(mpi, 2, args+" twin=1") })
				fmt.Printf("| %s | %s | %g ms | %.1f | %.1f |\n", mpi, via, 1e3*step, saved, predicted)
			}
		}
	}
}

func (b bench) even() {
	const runs = 20
	fmt.Println("| MPI | Even job | False alarms in 20 | Highest gain (%) |\n|---|---|--:|--:|")
	for _, mpi := range b.libraries {
		for _, job := range []struct {
			name  string
			ranks int
			args  string
		}{
			{"work varies by 10%", 2, "via=halo step=0.0005 steps=400 jitter=0.1"},
			{"messages of 4 MB", 2, "via=halo step=0.0005 steps=200 bytes=4000000"},
			{"4 ranks on 2 cores", 4, "via=halo step=0.002 steps=40"},
		} {
			alarms, highest := 0, 0.0
			for range runs {
				a := b.steps(mpi, job.ranks, job.args)
				highest = max(highest, percentOfRun(a))
				if a.Imbalanced {
					alarms++
				}
			}
			fmt.Printf("| %s | %s | %d | %.1f |\n", mpi, job.name, alarms, highest)
		}
	}
}

// Eight ranks can have a core each only by sleeping in place of their work.
func (b bench) blame() {
	fmt.Println("| MPI | Blame on the one slow rank of 8 (%) |\n|---|--:|")
	for _, mpi := range b.libraries {
		a, share := b.steps(mpi, 8, "load=steady via=halo sleep=1 slow=3 step=0.02 steps=20"), 0.0
		if i := slices.IndexFunc(a.Culprits, func(c profile.Culprit) bool { return c.Rank == 1 }); i >= 0 {
			share = a.Culprits[i].Seconds / a.Timing.Gain
		}
		fmt.Printf("| %s | %.0f |\n", mpi, 100*share)
	}
}
