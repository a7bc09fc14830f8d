package main

import (
	"fmt"
	"math"
	"strconv"
)

var commands = []command{
	{"outlierprobe probe --local", "ranks", 400, func(n int) string { return fmt.Sprint("probe --local ", n, " --sizes ", timesFile("a.csv", n)) }},
	{"outlierprobe analyze", "ranks", 100_000, func(n int) string { return "analyze " + timesFile("a.csv", n) }},
	{"outlierprobe analyze --format html", "ranks", 100_000, func(n int) string { return "analyze --format html " + timesFile("a.csv", n) }},
	{"outlierprobe analyze --format json", "ranks", 100_000, func(n int) string { return "analyze --format json " + timesFile("a.csv", n) }},
	{"outlierprobe analyze --format csv", "ranks", 100_000, func(n int) string { return "analyze --format csv " + timesFile("a.csv", n) }},
	{"outlierprobe diff", "ranks", 100_000, func(n int) string { return "diff " + timesFile("a.csv", n) + " " + timesFile("b.csv", n) }},
	{"outlierprobe analyze, a log of 10 steps", "ranks", 10_000, func(n int) string {
		return "analyze " + write("job.log", "", 10*n, func(i int) string { return fmt.Sprintf("[rank %d] step %d took %.4f s", i%n, i/n, load()/100) })
	}},
	{"outlierprobe analyze, a saved profile", "ranks", 10_000, func(n int) string { return "analyze " + profileFile("a.json", n) }},
	{"outlierprobe analyze --format html, a saved profile", "ranks", 10_000, func(n int) string { return "analyze --format html " + profileFile("a.json", n) }},
	{"outlierprobe diff, saved profiles", "ranks", 10_000, func(n int) string { return "diff " + profileFile("a.json", n) + " " + profileFile("b.json", n) }},
	{"outlierprobe schedule", "tasks", 10_000, func(n int) string { return "schedule --speeds 6x1,2x0.5 " + tasksFile(n) }},
	{"outlierprobe schedule --algorithm heft", "tasks", 10_000, func(n int) string { return "schedule --algorithm heft --speeds 6x1,2x0.5 " + tasksFile(n) }},
	{"outlierprobe rebalance --items", "items", 100_000, func(n int) string {
		return "rebalance --out new.csv --items " + write("items.csv", "item,rank,weight\n", n, func(i int) string {
			return fmt.Sprintf("block%d,%d,%v", i, ownerOf(i, n), load())
		})
	}},
	{"outlierprobe rebalance --graph", "items", 100_000, func(n int) string {
		return "rebalance --out new.part --graph " + meshFile(n) + " --parts " + write("mesh.part", "", n, func(i int) string { return strconv.Itoa(ownerOf(i, n)) })
	}},
}

func timesFile(name string, ranks int) string {
	return write(name, "rank,host,compute_seconds,bytes_sent\n", ranks, func(rank int) string {
		return fmt.Sprintf("%d,node%d,%.4f,%.0f", rank, rank/128, load()/100, load())
	})
}

func tasksFile(n int) string {
	return write("tasks.json", `{"tasks": [{"id": 0, "work": 1}`, 2*n, func(i int) string {
		switch task := i%n + 1; {
		case i == n-1:
			return `], "edges": [{"from": 0, "to": 1}`
		case i == 2*n-1:
			return "]}"
		case i < n:
			return fmt.Sprintf(`, {"id": %d, "work": %v}`, task, load())
		default:
			return fmt.Sprintf(`, {"from": %d, "to": %d, "data": %v}`, task-1-random.IntN(min(task, 50)), task, load())
		}
	})
}

// meshFile writes the graph of mesh in METIS's format.
func meshFile(n int) string {
	width, edges := int(math.Sqrt(float64(n))), 0
	for range mesh(n) {
		edges++
	}
	return write("mesh.graph", fmt.Sprintln(n, edges), n, func(v int) (line string) {
		for _, u := range []int{v - width, v - 1, v + 1, v + width} {
			if u >= 0 && u < n && (u/width == v/width || u%width == v%width) {
				line += " " + strconv.Itoa(u+1)
			}
		}
		return line
	})
}
