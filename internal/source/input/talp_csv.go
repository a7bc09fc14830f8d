package input

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"

	"github.com/outlierprobe/outlierprobe/internal/text/files"
	"github.com/outlierprobe/outlierprobe/internal/text/table"
	"github.com/outlierprobe/outlierprobe/profile"
)

// talpSummaryHeader starts the two reports that have no ranks.
var talpSummaryHeader = regexp.MustCompile(`(?i)^"?(Name\W.*ParallelEfficiency|NodeId\W+ProcessId\W+ProcessUsefulTime)`)

// isTALPTable knows the report by process by its columns' names, however a spreadsheet has saved them.
func isTALPTable(head []byte) bool {
	for line := range bytes.Lines(bytes.ReplaceAll(bytes.ToLower(head[:min(len(head), 4096)]), []byte(" "), nil)) {
		lacks := func(name string) bool { return !bytes.Contains(line, []byte(name)) }
		if !slices.ContainsFunc([]string{"region", "rank", "pid", "usefultime"}, lacks) {
			return true
		}
	}
	return talpSummaryHeader.Match(head)
}

// readTALPTable reads the CSV form, which has the fields of the JSON as its columns.
func readTALPTable(in *files.Input) (*profile.Profile, error) {
	r, err := table.New(in, "region", "rank")
	if err != nil {
		return nil, err
	}
	places := map[string]int{}
	for i, column := range r.Columns {
		places[column.Key] = i + 1
	}
	number := func(keys ...string) *float64 {
		for _, key := range keys {
			if at := places[key]; at > 0 {
				value, bad := r.Number(at - 1)
				err = cmp.Or(err, bad)
				return &value
			}
		}
		return nil
	}
	orZero := func(keys ...string) float64 { return *cmp.Or(number(keys...), new(float64)) }
	report := talpReport{Process: map[string][]talpProcess{}}
	for err == nil && places["rank"] > 0 && r.Next() {
		process := talpProcess{
			Rank: new(int), Host: r.Text(places["hostname"] - 1), CPUSet: r.Text(places["cpuset"] - 1), CPUs: orZero("numcpus"),
			Elapsed: orZero("elapsedtime"), Useful: number("usefultime"), MPI: orZero("mpitime"), WorkerIdle: number("mpiworkeridletime"),
			Imbalance: orZero("omploadimbalance", "omploadimbalancetime"), Scheduling: orZero("ompschedulingtime"),
			Serialization: orZero("ompserializationtime"), GPURuntime: orZero("gpuruntimetime"), Calls: orZero("nummpicalls"),
		}
		if err == nil {
			*process.Rank, err = r.Index(places["rank"]-1, profile.MaxRanks)
		}
		region := r.Text(places["region"] - 1)
		report.Process[region] = append(report.Process[region], process)
	}
	if err := cmp.Or(err, r.Err()); err != nil {
		return nil, err
	}
	return report.profile(in)
}
