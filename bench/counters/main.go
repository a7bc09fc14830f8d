// Command counters measures how long a large job's counters take to collect or read, judge and save.
// No machine here runs such a job. One real rank is told that it has so many peers, which sizes its blocks,
// and its file is copied for every rank, with that rank's own traffic. That needs MPICH, and up to 15 GB of disk.
package main

import (
	"embed"
	"encoding/binary"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/outlierprobe/outlierprobe/bench/internal/harness"
)

//go:embed peer
var sources embed.FS

// Places in the header of internal/source/recorder/c/format.h, and in the blocks of samples and of peers.
const (
	totalAt, instanceAt, machineAt, rankAt = 24, 32, 48, 56
	hostAt, hostBytes, cpusAt, cpusBytes   = 144, 256, 656, 512
	lengthAt                               = 16
	kindSamples, takenAt, samplesAt        = 16, 32, 696
	kindPeers                              = 2
)

const ranksPerHost = 64

func main() {
	ranks := flag.Int("ranks", 3000, "the size of the job")
	stencil := flag.Bool("stencil", false, "give each rank six neighbours, and not all others")
	keep := flag.String("keep", "", "only write the counters, into this `folder`")
	send := flag.String("send", "", "only send the counters in this `folder`, under \"outlierprobe run\"")
	flag.Parse()
	if *send != "" {
		sendAll(*send)
		return
	}

	dir := harness.Must(os.MkdirTemp("", "counters-bench"))
	defer func() { harness.Check(os.RemoveAll(dir)) }()
	program, counters, saved := filepath.Join(dir, "outlierprobe"), filepath.Join(dir, "counters"), filepath.Join(dir, "saved.json")
	harness.Build("cmd/outlierprobe", program)
	if *keep != "" {
		counters = *keep
	}
	writeCounters(counters, withAllSamples(recordOneRank(dir, program, *ranks)), *ranks, *stencil)
	if *keep != "" {
		return
	}
	measure := func(name string, args ...string) {
		cost := harness.Measure(exec.Command(program, args...))
		fmt.Printf("%-14s %.1f s, %d MB of memory, %.1f MB of JSON\n", name, cost.Seconds, cost.PeakBytes/1e6, float64(harness.Must(os.Stat(saved)).Size())/1e6)
	}
	evict(counters)
	measure("analyze, cold", "analyze", counters, "--out", saved)
	measure("analyze", "analyze", counters, "--out", saved)
	measure("run", "run", "--out", dir+"/report", "--save", saved, harness.Must(os.Executable()), "-send", counters)
}

// evict takes the files in dir out of the page cache.
func evict(dir string) {
	unix.Sync()
	for _, entry := range harness.Must(os.ReadDir(dir)) {
		file := harness.Must(os.Open(filepath.Join(dir, entry.Name())))
		harness.Check(unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED))
		harness.Check(file.Close())
	}
}

func recordOneRank(dir, program string, ranks int) []byte {
	harness.Check(os.CopyFS(dir, sources))
	harness.Run("mpicc.mpich", "-o", dir+"/rank", dir+"/peer/rank.c")
	size := fmt.Sprintf("int PMPI_Group_size(int group, int *size) { *size = %d; return 0; }", ranks)
	harness.Check(os.WriteFile(dir+"/size.c", []byte(size), 0o600))
	harness.Run("cc", "-shared", "-fPIC", "-o", dir+"/size.so", dir+"/size.c")
	harness.Run(program, "run", "--out", dir+"/report", "--dir", dir+"/one", "sh", "-c", `LD_PRELOAD=$LD_PRELOAD:$0/size.so $0/rank`, dir)
	return harness.Must(os.ReadFile(harness.Must(filepath.Glob(dir + "/one/*.counters"))[0]))
}

// withAllSamples repeats the samples until their block is full, as it is after a long run.
func withAllSamples(file []byte) []byte {
	const sampleBytes = 16
	order := binary.LittleEndian
	for rest := file[order.Uint64(file[lengthAt:]):]; len(rest) > 0; rest = rest[order.Uint64(rest[8:]):] {
		if order.Uint64(rest) != kindSamples {
			continue
		}
		samples, taken := rest[samplesAt:order.Uint64(rest[8:])], int(order.Uint64(rest[takenAt:]))*sampleBytes
		for at := taken; at < len(samples); at++ {
			samples[at] = samples[at%taken]
		}
		order.PutUint64(rest[takenAt:], uint64(len(samples)/sampleBytes))
	}
	return file
}

func writeCounters(dir string, template []byte, ranks int, stencil bool) {
	harness.Check(os.MkdirAll(dir, 0o700))
	order, random := binary.LittleEndian, rand.New(rand.NewPCG(1, 2))
	distances := []int{1, ranks - 1, 50, ranks - 50, 2500, ranks - 2500}
	if !stencil {
		distances = random.Perm(ranks)
	}
	var data []byte
	for rank := range ranks {
		data = order.AppendUint64(order.AppendUint64(append(data[:0], template...), kindPeers), 0)
		for _, distance := range distances {
			if peer := (rank + distance) % ranks; peer != rank {
				data = order.AppendUint64(order.AppendUint64(order.AppendUint64(data, uint64(peer)), 1e6+random.Uint64N(1e6)), 1000)
			}
		}
		order.PutUint64(data[len(template)+8:], uint64(len(data)-len(template)))
		for at, value := range map[int]int{totalAt: len(data), instanceAt: rank, machineAt: rank / ranksPerHost, rankAt: rank} {
			order.PutUint64(data[at:], uint64(value))
		}
		copy(data[hostAt:hostAt+hostBytes], fmt.Sprintf("node%04d\x00", rank/ranksPerHost))
		copy(data[cpusAt:cpusAt+cpusBytes], strings.Repeat("\x00", cpusBytes))
		order.PutUint64(data[cpusAt:], 1<<(rank%ranksPerHost))
		harness.Check(os.WriteFile(filepath.Join(dir, fmt.Sprintf("%016x-%d-%016x.counters", 1, rank, rank)), data, 0o600))
	}
}
