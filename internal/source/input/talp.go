package input

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/outlierprobe/outlierprobe/internal/text/files"
	"github.com/outlierprobe/outlierprobe/profile"
)

var talpKey = regexp.MustCompile(`"(process"\s*:\s*\[\s*\{|parallelEfficiency")`)

func isTALP(head []byte) bool {
	return hasMember(head, func(key string, value jsontext.Kind) bool {
		return key == "dlbVersion" || (key == "Application" || key == "Process") && value == '{' ||
			(key == "popMetrics" || key == "region" || key == "node") && value == '[' && talpKey.Match(head) // DLB 3.4 writes no version
	})
}

// talpReport follows src/talp/talp_output.c of DLB. 3.4 and early 3.5 builds write "region" for "Process".
type talpReport struct {
	Resources struct {
		Ranks int `json:"numMpiRanks"`
	} `json:"resources"`
	Process map[string][]talpProcess `json:"Process"`
	Regions []talpRegion             `json:"region"`
}

type talpRegion struct {
	Name      string        `json:"name"`
	Processes []talpProcess `json:"process"`
}

// talpProcess has times in nanoseconds. All but Elapsed are summed over the threads.
type talpProcess struct {
	Rank    *int    `json:"rank"`
	Host    string  `json:"hostname"`
	CPUSet  string  `json:"cpuset"`
	CPUs    float64 `json:"numCpus"`
	Elapsed float64 `json:"elapsedTime"`
	Calls   float64 `json:"numMpiCalls"`

	Useful     *float64 `json:"usefulTime"`
	OldUseful  *float64 `json:"useful"`
	MPI        float64  `json:"mpiTime"`
	OldMPI     float64  `json:"notUsefulMPI"`
	WorkerIdle *float64 `json:"mpiWorkerIdleTime"` // the other threads' time while one is in MPI

	Imbalance     float64 `json:"ompLoadImbalanceTime"`
	Scheduling    float64 `json:"ompSchedulingTime"`
	Serialization float64 `json:"ompSerializationTime"`
	GPURuntime    float64 `json:"gpuRuntimeTime"`
}

func readTALP(in *files.Input) (*profile.Profile, error) {
	dec := in.JSON()
	var report talpReport
	if err := json.UnmarshalDecode(dec.Decoder, &report); err != nil {
		return nil, dec.Blame(err)
	}
	if err := dec.End(); err != nil {
		return nil, err
	}
	return report.profile(in)
}

func (t *talpReport) profile(in *files.Input) (*profile.Profile, error) {
	regions := t.Regions
	for _, name := range slices.Sorted(maps.Keys(t.Process)) {
		regions = append(regions, talpRegion{name, t.Process[name]})
	}
	if len(regions) == 0 {
		return nil, fmt.Errorf("%s: the TALP report has no times by rank; run again with --talp-summary=process in DLB_ARGS", in.Name)
	}
	whole := wholeRun(regions)
	p := &profile.Profile{Source: "TALP", Ranks: cmp.Or(t.Resources.Ranks, len(regions[whole].Processes))}
	if err := checkSize(p.Ranks, len(regions), "region"); err != nil {
		return nil, fmt.Errorf("%s: %w", in.Name, err)
	}
	p.Records = make([]profile.Record, p.Ranks)
	for i, region := range regions {
		phase, err := region.times(p.Records)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s: region %q: %w", in.Name, region.Name, err)
		case i == whole:
			p.Elapsed, p.Metrics, p.Calls = phase.Elapsed, phase.Metrics, region.calls(phase)
		default:
			p.Phases = append(p.Phases, *phase)
		}
	}
	if name := regions[whole].Name; !isGlobalRegion(name) {
		p.Notes = append(p.Notes, fmt.Sprintf("The report has no global region, so the verdict is on its longest, %q.", name))
	}
	return p, nil
}

func isGlobalRegion(name string) bool {
	return name == "Global" || name == "Application" || name == "MPI Execution"
}

// wholeRun returns the place of the global region, or else of the longest.
func wholeRun(regions []talpRegion) int {
	longest, most := 0, 0.0
	for i, region := range regions {
		if isGlobalRegion(region.Name) {
			return i
		}
		for _, process := range region.Processes {
			if process.Elapsed > most {
				longest, most = i, process.Elapsed
			}
		}
	}
	return longest
}

// times returns the region as a phase, and fills in the hosts.
func (r talpRegion) times(records []profile.Record) (*profile.Phase, error) {
	phase := newTimes(r.Name, len(records))
	for _, t := range r.Processes {
		useful := cmp.Or(t.Useful, t.OldUseful)
		switch {
		case t.Rank == nil || useful == nil:
			return nil, errors.New("a process lacks its rank or its usefulTime")
		case t.Elapsed == 0 && *useful == 0: // the empty record of a rank that never entered the region
			continue
		case *t.Rank < 0 || *t.Rank >= len(records):
			return nil, fmt.Errorf("there is no rank %d in a job of %d", *t.Rank, len(records))
		case hasTimes(phase, *t.Rank):
			return nil, errTwice(*t.Rank)
		}
		compute, inMPI := *useful+t.GPURuntime, t.MPI+t.OldMPI
		// Only a report that sets this apart has OpenMP times free of the wait for MPI.
		if t.WorkerIdle != nil {
			compute, inMPI = compute+t.Imbalance+t.Scheduling+t.Serialization, inMPI+*t.WorkerIdle
		}
		nanoseconds := 1e9 * t.threads()
		// Elsewhere only the calling thread counts its time in MPI, and the useful time would hide a serial part.
		if t.WorkerIdle == nil && t.threads() > 1 && *useful <= 1.01*t.threads()*(t.Elapsed-inMPI) {
			compute, nanoseconds = t.Elapsed-inMPI, 1e9
		}
		addTimes(phase, *t.Rank, t.Elapsed/1e9, compute/nanoseconds, inMPI/nanoseconds)
		records[*t.Rank].Host = cmp.Or(records[*t.Rank].Host, t.Host)
	}
	return phase, nil
}

// calls returns all of each rank's as one, since the report does not name them.
func (r talpRegion) calls(times *profile.Phase) (calls []profile.Call) {
	for _, t := range r.Processes {
		if t.Calls > 0 && t.Elapsed > 0 {
			calls = append(calls, profile.Call{Rank: *t.Rank, Name: profile.AllCalls, Count: whole(t.Calls), Seconds: times.Metrics[1].Values[*t.Rank]})
		}
	}
	return calls
}

// threads returns how many threads the times are summed over. A rank that may
// run on many processors still has one if its times add up to the elapsed time.
func (t talpProcess) threads() float64 {
	total := t.MPI + t.OldMPI + t.Imbalance + t.Scheduling + t.Serialization + t.GPURuntime
	for _, time := range []*float64{t.Useful, t.OldUseful, t.WorkerIdle} {
		if time != nil {
			total += *time
		}
	}
	if total <= 1.01*t.Elapsed {
		return 1
	}
	cpus, _ := ParseRanks(t.CPUSet) // a list of the same form; without one, there is one processor
	return max(1, cmp.Or(t.CPUs, float64(len(cpus))))
}
