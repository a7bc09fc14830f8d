package input

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/outlierprobe/outlierprobe/internal/text/files"
	"github.com/outlierprobe/outlierprobe/internal/text/table"
	"github.com/outlierprobe/outlierprobe/profile"
)

const maxRegionDepth = 64

func isXML(head []byte) bool {
	return bytes.HasPrefix(head, []byte("<?xml")) || bytes.Contains(head, []byte("<ipm_job_profile"))
}

// What IPM's bytes mean for a function follows its table etc/ipm_key_mpi.
var (
	ipmSends    = regexp.MustCompile(`^MPI_(Send|[SRB]send|I[srb]?send|Sendrecv|Sendrecv_replace)$`)
	ipmReceives = regexp.MustCompile(`^MPI_(Recv|Irecv|Wait.*|Test.*|Probe|Iprobe|Scatterv?|Get|File_.*)$`)
)

// ipmProcNull ends the key of a message to MPI_PROC_NULL, whose orank is 0: IPM_RANK_NULL in include/hashkey.h.
var ipmProcNull = []byte("3FFFFFFF")

type ipmFunction struct{ sends, receives bool }

// ipmReader follows the layout that src/report_xml.c of IPM prints: a task for each rank.
type ipmReader struct {
	fields
	*tags
	profile.Profile
	times     *profile.Phase
	task      int      // the current rank, or -1 between tasks
	regions   []string // the open ones, by their paths
	phases    map[string]*profile.Phase
	order     []*profile.Phase
	functions map[string]ipmFunction
	hostNames interner
	calls     callTally
	flows     flowTally
	sizes     profile.SizeCounts
	ended     bool
	// The task's elapsed time and its time in MPI, less those of its outermost regions so far.
	restElapsed, restInMPI float64
	callsHaveBytes         bool // IPM 0.98 has them only in its hash table
}

func readIPM(in *files.Input) (*profile.Profile, error) {
	r := &ipmReader{tags: newTags(in), task: -1, phases: map[string]*profile.Phase{}, functions: map[string]ipmFunction{}}
	isIPM := false
	for r.err == nil && r.next() {
		isIPM = isIPM || string(r.name) == "ipm_job_profile"
		if isIPM && r.whole {
			r.readTag()
		}
	}
	err := errors.Join(r.err, r.failure())
	switch {
	case err != nil:
	case !isIPM:
		err = errors.New("this XML is not an IPM profile: it has no <ipm_job_profile>")
	case !r.ended:
		err = fmt.Errorf("%w: there is no </ipm_job_profile>", files.ErrTruncated)
	case r.times == nil:
		err = errors.New("the IPM profile has no <task>")
	default:
		return r.finish(), nil
	}
	return nil, in.At(r.line, err)
}

func (r *ipmReader) readTag() {
	switch name := string(r.name); {
	case name == "/ipm_job_profile":
		r.ended = true
	case name == "task":
		r.startTask()
	case r.task < 0:
	case name == "hent":
		r.readMessages()
	case name == "func":
		r.readFunction()
	case name == "/task":
		r.task = -1
	case name == "host":
		r.Records[r.task].Host = r.hostNames.intern([]byte(decoded(r.body)))
	case name == "cmdline" && r.Title == "":
		r.Title = decoded(r.body)
	case name == "perf":
		r.restElapsed, r.restInMPI = r.readTimes(r.times)
	case name == "region":
		r.startRegion()
	case name == "/region" && len(r.regions) > 0:
		r.regions = r.regions[:len(r.regions)-1]
	}
}

func (r *ipmReader) startTask() {
	size := r.count(r.attribute("mpi_size"))
	switch {
	case r.err != nil:
	case size < 1 || size > profile.MaxRanks:
		r.err = fmt.Errorf("mpi_size is %d; it must be from 1 to %d", size, profile.MaxRanks)
	case r.ended || r.times != nil && int(size) != r.Ranks:
		r.err = errSecondRun
	default:
		if r.times == nil {
			r.Ranks, r.Records, r.times = int(size), make([]profile.Record, size), newTimes("", int(size))
		}
		r.task, r.regions = r.rank(r.attribute("mpi_rank"), r.Ranks), r.regions[:0]
		if r.err == nil && hasTimes(r.times, r.task) {
			r.err = errTwice(r.task)
		}
	}
}

func (r *ipmReader) readTimes(phase *profile.Phase) (elapsed, inMPI float64) {
	elapsed, inMPI = r.difference("wtime"), r.difference("mtime")
	// Some builds subtract the regions from nothing instead of from the job.
	if phase.Name == "ipm_noregion" && elapsed == 0 {
		elapsed, inMPI = max(0, r.restElapsed), max(0, r.restInMPI)
	}
	addTimes(phase, r.task, elapsed, outsideMPI(elapsed, inMPI), inMPI)
	return elapsed, inMPI
}

// difference reads a time that IPM may have got by subtraction, and so just below zero.
func (r *ipmReader) difference(attribute string) float64 {
	text := r.attribute(attribute)
	if len(r.regions) > 0 && bytes.HasPrefix(text, []byte("-")) {
		return 0
	}
	return r.amount(text)
}

func (r *ipmReader) startRegion() {
	path := decoded(r.attribute("label"))
	if depth := len(r.regions); depth == maxRegionDepth {
		r.err = fmt.Errorf("regions are nested deeper than the limit of %d", maxRegionDepth)
		return
	} else if depth > 0 {
		path = r.regions[depth-1] + "/" + path
	}
	if r.phases[path] == nil {
		r.err = checkSize(r.Ranks, len(r.order)+1, "region")
		if r.err != nil {
			return
		}
		r.phases[path] = newTimes(path, r.Ranks)
		r.order = append(r.order, r.phases[path])
	}
	r.regions = append(r.regions, path)
	elapsed, inMPI := r.readTimes(r.phases[path])
	if len(r.regions) == 1 {
		r.restElapsed, r.restInMPI = r.restElapsed-elapsed, r.restInMPI-inMPI
	}
	if bytes.HasSuffix(r.attributes, []byte("/")) {
		r.regions = r.regions[:len(r.regions)-1]
	}
}

func (r *ipmReader) function(name []byte) ipmFunction {
	f, ok := r.functions[string(name)]
	if !ok {
		f = ipmFunction{ipmSends.Match(name), ipmReceives.Match(name)}
		r.functions[string(name)] = f
	}
	return f
}

// readFunction counts the outermost regions only, because they include those within them.
func (r *ipmReader) readFunction() {
	name := r.attribute("name")
	if len(r.regions) > 1 || !bytes.HasPrefix(name, []byte("MPI_")) {
		return
	}
	c := r.calls.of(r.task, name, &r.fields)
	c.count, c.seconds = plus(c.count, r.count(r.attribute("count"))), c.seconds+r.amount(bytes.TrimSpace(r.body))
	size := r.attribute("bytes")
	r.callsHaveBytes = r.callsHaveBytes || size != nil
	if size != nil && !r.function(name).receives {
		c.bytesSent = plus(c.bytesSent, r.count(size))
	}
}

// readMessages reads an entry of the hash table, which has the calls with one size and one peer: their total, least and most seconds.
func (r *ipmReader) readMessages() {
	name := r.attribute("call")
	function := r.function(name)
	if !bytes.HasPrefix(name, []byte("MPI_")) {
		return
	}
	c, count := r.calls.of(r.task, name, &r.fields), r.count(r.attribute("count"))
	var room [3][]byte
	if times := table.Fields(room[:0], r.body); len(times) == len(room) {
		c.fastest += float64(count) * r.amount(times[1])
	}
	if function.receives || r.callsHaveBytes && !function.sends {
		return
	}
	size := r.count(r.attribute("bytes"))
	sent := whole(float64(size) * float64(count))
	peer, isRank := table.Digits(r.attribute("orank"))
	goesNowhere := function.sends && (!isRank || peer >= int64(r.Ranks) || bytes.HasSuffix(r.attribute("key"), ipmProcNull))
	switch {
	case goesNowhere && r.callsHaveBytes: // which include these
		c.bytesSent = max(0, c.bytesSent-sent)
	case !goesNowhere && !r.callsHaveBytes:
		c.bytesSent = plus(c.bytesSent, sent)
	}
	if function.sends && !goesNowhere {
		r.sizes[profile.SizeIndex(size)] = plus(r.sizes[profile.SizeIndex(size)], count)
		r.flows.add(profile.Flow{From: r.task, To: int(peer), Bytes: sent, Messages: count})
	}
}

func (r *ipmReader) finish() *profile.Profile {
	p := r.Profile
	p.Source, p.Elapsed, p.Metrics = "IPM", r.times.Elapsed, r.times.Metrics
	p.Calls, p.Traffic, p.MessageSizes = r.calls.sorted(), r.flows.sorted(), r.sizes.Bins()
	if len(p.Calls) > 0 {
		p.Metrics = append(p.Metrics, bytesSent(r.times, p.Calls))
	}
	if initMayHideImbalance(&p) {
		p.Interrupted = `IPM counts MPI_Init as compute, which in so short a run may hide an imbalance; "outlierprobe run" leaves it out`
	}
	if len(p.Traffic) > 0 {
		p.Notes = append(p.Notes, "IPM rounds the size of each message down, so its bytes are a little low.")
	}
	// Without regions of the program's own, the one that IPM adds is the whole run again.
	if len(r.order) > 1 || len(r.order) == 1 && !strings.HasPrefix(r.order[0].Name, "ipm_") {
		for _, phase := range r.order {
			p.Phases = append(p.Phases, *phase)
		}
	}
	return &p
}

// initMayHideImbalance judges p again, without as much of each rank's compute time as MPI_Init could have taken.
func initMayHideImbalance(p *profile.Profile) bool {
	compute := slices.Clone(p.Values(profile.Compute))
	// A generous guess: 2 s for a small job, 8 s for 1,000 ranks and 25 s for 10,000.
	initSeconds := min(max(2, math.Sqrt(float64(p.Ranks))/4), slices.Min(compute))
	for rank := range compute {
		compute[rank] -= initSeconds
	}
	shorter := &profile.Profile{Ranks: p.Ranks, Elapsed: max(0, p.Elapsed-initSeconds), Metrics: []profile.Metric{profile.Compute.Of(compute...)}}
	return isImbalanced(shorter, profile.Options{}) && !isImbalanced(p, profile.Options{})
}
