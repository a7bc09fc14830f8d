package main

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"math"
	"math/rand/v2"
	"os"
	"slices"

	"github.com/outlierprobe/outlierprobe/bench/internal/harness"
	"github.com/outlierprobe/outlierprobe/internal/text/files"
	"github.com/outlierprobe/outlierprobe/profile"
)

var random = rand.New(rand.NewPCG(2027, 1))

// load is log-normal, as message sizes and task times tend to be.
func load() float64 { return math.Ceil(math.Exp(6 + random.NormFloat64())) }

func many[T any](n int, draw func(i int) T) []T {
	x := make([]T, n)
	for i := range x {
		x[i] = draw(i)
	}
	return x
}

func loads(n int) []float64 { return many(n, func(int) float64 { return load() }) }

// mesh lists the edges of a square grid of n vertices, each from the lower number.
func mesh(n int) iter.Seq2[int, int] {
	width := int(math.Sqrt(float64(n)))
	return func(yield func(int, int) bool) {
		for v := range n {
			if v%width > 0 && !yield(v-1, v) || v >= width && !yield(v-width, v) {
				return
			}
		}
	}
}

// dependencies lists three edges into each of n tasks but the first, from the thousand before it.
func dependencies(n int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for i := 3; i < 3*n; i++ {
			if task := i / 3; !yield(task-1-random.IntN(min(task, 1000)), task) {
				return
			}
		}
	}
}

// ranksFor is the size of a job with n items, and ownerOf deals them out in stripes of unequal width.
func ranksFor(n int) int { return min(64, n/3) }

func ownerOf(item, n int) int {
	share := float64(item) / float64(n)
	return int(share * (0.7 + 0.3*share) * float64(ranksFor(n)))
}

// jobProfile has 20 steps of a job whose ranks each use three MPI functions and send to two neighbours.
func jobProfile(ranks int) *profile.Profile {
	const steps = 20
	compute, tally, elapsed := make([]float64, ranks), profile.NewStepTally(ranks, 0), 0.0
	for range steps {
		work := many(ranks, func(int) float64 { return 1 + load()/1e4 })
		tally.AddStep(work)
		elapsed += slices.Max(work)
		for rank, seconds := range work {
			compute[rank] += seconds
		}
	}
	waiting := many(ranks, func(rank int) float64 { return elapsed - compute[rank] })
	p := &profile.Profile{
		Ranks: ranks, Elapsed: elapsed, Steps: tally.Steps(), Metrics: []profile.Metric{profile.Compute.Of(compute...), profile.MPI.Of(waiting...)},
		Records: profile.OnHosts(many(ranks, func(rank int) string { return fmt.Sprint("node", rank/128) })),
	}
	for rank := range ranks {
		for _, name := range []string{"MPI_Allreduce", "MPI_Isend", "MPI_Wait"} {
			p.Calls = append(p.Calls, profile.Call{Rank: rank, Name: name, Count: steps, Seconds: waiting[rank] / 3})
		}
		for _, to := range []int{rank + 1, rank + ranks - 1} {
			p.Traffic = append(p.Traffic, profile.Flow{From: rank, To: to % ranks, Bytes: int64(load()), Messages: steps})
		}
	}
	return p
}

func savedProfile(ranks int) []byte {
	var saved bytes.Buffer
	harness.Check(harness.Must(profile.Analyze(jobProfile(ranks), profile.Options{})).WriteJSON(&saved))
	return saved.Bytes()
}

func profileFile(name string, ranks int) string {
	harness.Check(os.WriteFile(name, savedProfile(ranks), 0o644))
	return name
}

// write makes a file of a header and n lines.
func write(name, header string, n int, line func(i int) string) string {
	harness.Check(files.Write(name, nil, func(w io.Writer) error {
		fmt.Fprint(w, header)
		for i := range n {
			fmt.Fprintln(w, line(i))
		}
		return nil
	}))
	return name
}
