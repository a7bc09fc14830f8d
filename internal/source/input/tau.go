package input

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/outlierprobe/outlierprobe/internal/text/files"
	"github.com/outlierprobe/outlierprobe/profile"
)

var (
	tauName      = regexp.MustCompile(`(?:^|/)profile\.(\d+)\.(\d+\.\d+)(?:\.gz)?$`) // rank, context and thread
	tauStart     = regexp.MustCompile(`^(\d+) templated_functions(?:_MULTI_(\S+))?`)
	tauTime      = regexp.MustCompile(`^$|TIME`)
	tauAttribute = regexp.MustCompile(`<name>(Hostname|Command Line|MPI Comm World Size)</name><value>([^<]*)<`)
	// Its name, its calls, and after the calls that it makes its exclusive and its inclusive microseconds.
	tauTimer = regexp.MustCompile(`^"(.*)" (\S+) \S+ (\S+) (\S+) \S+ GROUP=`)
	// With more in its name, a timer is a call path, a call site or a sample of the same function.
	tauCall = regexp.MustCompile(`^(MPI_\w+)\(\)(?: +C)? *(\[THROTTLED\])? *$`)
	mayWait = regexp.MustCompile(`(?i)^MPI_(Wait|Test|I?m?probe|[sr]?send|Recv|Barrier|Bcast|All|Reduce|Gather|Scatter|Scan|Neighbor|Win_)`)
	// Its direction and peer, the count, and after the maximum and the minimum the mean.
	tauMessages = regexp.MustCompile(`^"Message size (sent to|received from) (?:all nodes|node (\d+))" (\S+) \S+ \S+ (\S+)`)
)

// tau reads the files that TAU writes for each thread of each rank. It takes the first thread's.
type tau struct {
	fields
	profile.Profile
	byRank    []*tauRank
	calls     callTally
	flows     flowTally
	throttled bool
}

type tauRank struct {
	host                      string
	whole, init, inMPI, bytes float64 // the times in seconds
}

func newTAU(Options) assembler { return &tau{} }

func (t *tau) add(in *files.Input) error {
	name := tauName.FindStringSubmatch(filepath.ToSlash(in.Name))
	if name == nil {
		return fmt.Errorf("%s: only its name says which rank a TAU profile is of; keep the name profile.RANK.0.0", in.Name)
	}
	rank := t.rank([]byte(name[1]), profile.MaxRanks)
	t.byRank = extended(t.byRank, rank+1)
	if name[2] != "0.0" {
		return nil
	}
	if t.err == nil && t.byRank[rank] != nil {
		t.err = errTwice(rank)
	}
	t.byRank[rank] = &tauRank{}
	var timersLeft int64
	return t.scan(in, func(line []byte) {
		if start := tauStart.FindSubmatch(line); start != nil {
			timersLeft = t.count(start[1])
			if !tauTime.Match(start[2]) {
				t.err = fmt.Errorf("this profile counts %s; give the one of a time, as in the folder MULTI__TIME", start[2])
			}
		} else if timer := tauTimer.FindSubmatch(line); timer != nil {
			timersLeft--
			t.readTimer(rank, timer)
		} else {
			t.readFacts(rank, line)
		}
	}, func() error {
		if timersLeft != 0 {
			return fmt.Errorf("%w, or damaged: it lacks %d of its timers", files.ErrTruncated, timersLeft)
		}
		return nil
	})
}

// readTimer sums exclusive times, since one MPI function may call another.
func (t *tau) readTimer(rank int, timer [][]byte) {
	r, seconds := t.byRank[rank], t.amount(timer[3])/1e6
	r.whole = max(r.whole, t.amount(timer[4])/1e6)
	name := timer[1]
	if string(bytes.TrimSpace(name)) == "MPI Collective Sync" { // the barrier that TAU puts before a collective
		name = []byte("MPI_Barrier()")
	}
	switch call := tauCall.FindSubmatch(name); {
	case call == nil:
	case string(call[1]) == "MPI_Init" || string(call[1]) == "MPI_Init_thread":
		r.init += seconds
	default:
		c := t.calls.of(rank, call[1], &t.fields)
		c.count, c.seconds = plus(c.count, t.count(timer[2])), c.seconds+seconds
		r.inMPI += seconds
		t.throttled = t.throttled || call[2] != nil && mayWait.Match(call[1])
	}
}

func (t *tau) readFacts(rank int, line []byte) {
	r := t.byRank[rank]
	for _, attribute := range tauAttribute.FindAllSubmatch(line, -1) {
		switch string(attribute[1]) {
		case "Hostname":
			r.host = decoded(attribute[2])
		case "Command Line":
			t.Title = cmp.Or(t.Title, decoded(attribute[2]))
		default:
			t.byRank = extended(t.byRank, t.rank(attribute[2], profile.MaxRanks+1))
		}
	}
	m := tauMessages.FindSubmatch(line)
	if m == nil {
		return
	}
	size, isSent := t.amount(m[3])*t.amount(m[4]), m[1][0] == 's'
	if m[2] != nil {
		peer := t.rank(m[2], profile.MaxRanks)
		t.byRank = extended(t.byRank, peer+1)
		if isSent && size > 0 {
			t.flows.add(profile.Flow{From: rank, To: peer, Bytes: whole(size), Messages: t.count(m[3])})
		}
	} else if isSent {
		r.bytes = size
	}
}

func (t *tau) finish() (*profile.Profile, error) {
	p := &t.Profile
	p.Source, p.Ranks, p.Calls, p.Traffic = "TAU", len(t.byRank), t.calls.sorted(), t.flows.sorted()
	if len(p.Calls) == 0 {
		return nil, errors.New("TAU timed no MPI call in a file profile.RANK.0.0, so work cannot be told from waiting; run with tau_exec -T mpi")
	}
	times, sent := newTimes("", p.Ranks), profile.BytesSent.Unknown(p.Ranks)
	p.Records = make([]profile.Record, p.Ranks)
	for rank, r := range t.byRank {
		if r != nil {
			elapsed := max(0, r.whole-r.init)
			addTimes(times, rank, elapsed, outsideMPI(elapsed, r.inMPI), r.inMPI)
			p.Records[rank].Host, sent.Values[rank] = r.host, float64(whole(r.bytes))
		}
	}
	p.Elapsed, p.Metrics = times.Elapsed, times.Metrics
	if slices.ContainsFunc(sent.Values, func(bytes float64) bool { return bytes > 0 }) {
		p.Metrics = append(p.Metrics, sent)
	}
	if t.throttled {
		p.Interrupted = "TAU stopped timing a frequent MPI function, whose later calls count as compute; run with TAU_THROTTLE=0"
	}
	return p, nil
}
