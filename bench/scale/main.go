// Command scale times each command and public function on a tiny input, a usual
// one and one ten times larger, each in a process of its own.
package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/outlierprobe/outlierprobe/bench/internal/harness"
)

const tiny = 10

// function is a library call. prepare makes an input of size n, and returns the call on it.
type function struct {
	name, unit string
	usual      int
	prepare    func(n int) func()
}

// command is a command line. prepare writes its inputs of size n into the current folder, and returns its arguments.
type command struct {
	name, unit string
	usual      int
	prepare    func(n int) string
}

func main() {
	only := flag.String("only", "", "time only the rows that match this regular expression")
	child := flag.Int("n", 0, "serve the one row that -only names, at this size")
	flag.Parse()
	if *child > 0 {
		serve(*only, *child)
		return
	}
	self, folder := harness.Must(os.Executable()), harness.Must(os.MkdirTemp("", "scale"))
	program := filepath.Join(folder, "outlierprobe")
	harness.Build("cmd/outlierprobe", program)
	harness.Check(os.Chdir(folder))

	fmt.Printf("| Call | Usual size | Size %d | Usual | Ten times | Growth in time |\n|---|--:|--:|--:|--:|--:|\n", tiny)
	wanted := regexp.MustCompile(*only).MatchString
	for _, c := range commands {
		if wanted(c.name) {
			row(c.name, c.unit, c.usual, func(n int) harness.Cost {
				args := harness.Run(self, "-only", c.name, "-n", strconv.Itoa(n))
				return harness.Measure(exec.Command(program, strings.Fields(string(args))...))
			})
		}
	}
	for _, f := range functions {
		if wanted(f.name) {
			row(f.name, f.unit, f.usual, func(n int) harness.Cost {
				var out strings.Builder
				cmd := exec.Command(self, "-only", f.name, "-n", strconv.Itoa(n))
				cmd.Stdout = &out
				cost := harness.Measure(cmd)
				cost.Seconds = harness.Must(strconv.ParseFloat(out.String(), 64))
				return cost
			})
		}
	}
	harness.Check(os.RemoveAll(folder))
}

// serve prints a function's seconds, or a command's arguments once its inputs are written.
// That takes a process of its own, since a child's peak memory starts at its parent's.
func serve(name string, n int) {
	for _, c := range commands {
		if c.name == name {
			fmt.Print(c.prepare(n))
		}
	}
	for _, f := range functions {
		if f.name == name {
			fmt.Print(secondsOf(f.prepare(n)))
		}
	}
}

// secondsOf returns the mean time of as many calls as fill a tenth of a second. The first call,
// which pays for fresh pages, is left out: a large input would have no others to share that with.
func secondsOf(call func()) float64 {
	call()
	for calls := 2; ; calls *= 4 {
		start := time.Now()
		for range calls {
			call()
		}
		if elapsed := time.Since(start); elapsed > 100*time.Millisecond {
			return elapsed.Seconds() / float64(calls)
		}
	}
}

func row(name, unit string, usual int, measure func(n int) harness.Cost) {
	costs := []harness.Cost{measure(tiny), measure(usual), measure(10 * usual)}
	fmt.Printf("| `%s` | %d %s |", name, usual, unit)
	for _, c := range costs {
		rounded := harness.Must(strconv.ParseFloat(fmt.Sprintf("%.2g", c.Seconds), 64))
		fmt.Printf(" %v, %.0f MB |", time.Duration(rounded*1e9+0.5), float64(c.PeakBytes)/1e6)
	}
	fmt.Printf(" %.1fx |\n", costs[2].Seconds/costs[1].Seconds)
}
