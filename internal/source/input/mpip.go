package input

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/outlierprobe/outlierprobe/internal/text/files"
	"github.com/outlierprobe/outlierprobe/internal/text/table"
	"github.com/outlierprobe/outlierprobe/profile"
)

func isMpiP(head []byte) bool { return hasLine(head, "@ mpiP") }

// mpipReader follows the layout that report.c of mpiP prints: lines of facts, then sections of rows.
type mpipReader struct {
	fields
	title       string
	hosts       []string
	hostNames   interner
	times       *profile.Phase
	calls       callTally
	concise     map[string][][]byte // the rows of a concise report's statistics, by label
	start, stop time.Time
	overflowed  bool
	ended       bool
	row         [][]byte
	readRow     func(row [][]byte) // of the current section; nil in one that is skipped
	width       int                // the fewest fields in a row of it
}

func readMpiP(in *files.Input) (p *profile.Profile, err error) {
	r := &mpipReader{}
	err = r.scan(in, r.readLine, func() (err error) {
		switch {
		case !r.ended:
			return fmt.Errorf(`%w: there is no "End of Report"`, files.ErrTruncated)
		case r.times == nil:
			p, err = r.conciseProfile()
		default:
			p = r.profile()
		}
		if err == nil {
			p, err = r.markThreadSums(p)
		}
		return err
	})
	return p, err
}

func (r *mpipReader) readLine(line []byte) {
	switch {
	case len(line) == 0 || line[0] == '-':
	case r.ended && bytes.HasPrefix(line, []byte("@ mpiP")):
		r.err = errSecondRun
	case bytes.HasPrefix(line, []byte("@---")):
		r.startSection(string(bytes.Trim(line, "@- ")))
	case line[0] == '@':
		r.readFact(line[1:])
	case r.readRow != nil:
		r.row = table.Fields(r.row[:0], line)
		if len(r.row) < r.width {
			r.err = fmt.Errorf("the row has only %d of %d columns; is it cut short?", len(r.row), r.width)
		} else if label := string(r.row[0]); label != "Task" && label != "Name" && label != "*" {
			r.readRow(r.row)
		}
	}
}

const mpipClock = "2006 01 02 15:04:05"

// markThreadSums deals with times that are longer than the run was by the clock, which has whole seconds.
// mpiP sums them over the threads that call MPI, and does not say how many those are.
func (r *mpipReader) markThreadSums(p *profile.Profile) (*profile.Profile, error) {
	const rounding, preciseFrom = 1.005, 20 // of three digits; seconds
	clock := r.stop.Sub(r.start).Seconds()
	if r.start.IsZero() || clock < 0 || p.Elapsed <= rounding*(clock+1) {
		return p, nil
	}
	perThread := slices.Clone(p.Metrics[0].Values)
	for rank, compute := range perThread {
		perThread[rank] *= p.Elapsed / cmp.Or(compute+p.Metrics[1].Values[rank], 1)
	}
	if isImbalanced(p, profile.Options{}) && !isImbalanced(&profile.Profile{Ranks: p.Ranks, Elapsed: p.Elapsed, Metrics: []profile.Metric{profile.Compute.Of(perThread...)}}, profile.Options{}) && p.MeanCompute == 0 {
		return nil, errors.New(`mpiP summed the times of each rank's threads, so a longer AppTime may be more work or more threads; "outlierprobe run" tells them apart`)
	}
	// Without an elapsed time, a slight difference in compute would pass for a large share of the run.
	if clock >= preciseFrom || !isImbalanced(p, profile.Options{}) {
		scale := max(clock, 0.5) / p.Elapsed
		p.Elapsed, p.MeanCompute = scale*p.Elapsed, scale*p.MeanCompute
		for rank := range p.Ranks {
			p.Metrics[0].Values[rank] *= scale
			p.Metrics[1].Values[rank] *= scale
		}
		p.Notes = append(p.Notes, "mpiP summed the times of each rank's threads, so they are scaled to its clock, which has whole seconds.")
		return p, nil
	}
	p.Elapsed = 0
	p.Metrics[0].Measure = profile.Measure{Name: "compute_thread_seconds", Role: profile.Work}
	p.Metrics[1].Measure = profile.Measure{Name: "mpi_thread_seconds", Role: profile.Waiting}
	p.Notes = append(p.Notes, fmt.Sprintf("mpiP summed the times of each rank's threads: the run took under %g s, and the report does not say how long.", clock+1))
	return p, nil
}

func (r *mpipReader) readFact(line []byte) {
	name, value, _ := bytes.Cut(line, []byte(":"))
	value = bytes.TrimSpace(value)
	switch string(bytes.TrimSpace(name)) {
	case "Command":
		r.title = string(value)
	case "Start time":
		r.start, _ = time.Parse(mpipClock, string(value)) // it stays unknown
	case "Stop time":
		r.stop, _ = time.Parse(mpipClock, string(value))
	case "MPI Task Assignment":
		number, host, _ := bytes.Cut(value, []byte(" "))
		rank := r.rank(number, profile.MaxRanks)
		if r.times != nil {
			r.err = errSecondRun
		}
		r.hosts = extended(r.hosts, rank+1)
		r.hosts[rank] = r.hostNames.intern(bytes.TrimSpace(host))
	}
}

func (r *mpipReader) startSection(heading string) {
	r.readRow = nil
	switch is := func(prefix string) bool { return strings.HasPrefix(heading, prefix) }; {
	case is("End of Report"):
		r.ended = true
	case is("MPI Time"):
		if r.times == nil {
			r.times = newTimes("", len(r.hosts))
		}
		if len(r.hosts) == 0 {
			r.err = errors.New(`no "MPI Task Assignment" line has said how many ranks there are`)
		}
		r.readRow, r.width = r.readTimes, 4
	case is("Task Time Statistics"):
		r.concise = map[string][][]byte{}
		r.readRow, r.width = r.keepStatistic, 3
	case r.times == nil:
	case is("Callsite Time statistics (all, "):
		r.readRow, r.width = r.readCallTime, 9
	case is("Callsite Message Sent statistics (all, "), is("Callsite RMA statistics (all, "):
		r.readRow, r.width = r.readCallBytes, 8
	}
}

// readTimes reads: task, AppTime, MPITime, MPI%.
func (r *mpipReader) readTimes(row [][]byte) {
	rank, elapsed, inMPI := r.rank(row[0], len(r.hosts)), r.amount(row[1]), r.amount(row[2])
	if r.err == nil && hasTimes(r.times, rank) {
		r.err = errTwice(rank)
	}
	addTimes(r.times, rank, elapsed, outsideMPI(elapsed, inMPI), inMPI)
}

// call returns the entry for a row that starts with name, site and rank, or nil for a site's total.
func (r *mpipReader) call(row [][]byte) *callEntry {
	if string(row[2]) == "*" || string(row[3]) == "0" {
		return nil
	}
	var name [64]byte
	return r.calls.of(r.rank(row[2], len(r.hosts)), append(append(name[:0], "MPI_"...), row[0]...), &r.fields)
}

// readCallTime reads: name, site, rank, count, max, mean and min in ms, App%, MPI%.
func (r *mpipReader) readCallTime(row [][]byte) {
	if c := r.call(row); c != nil {
		count := r.count(row[3])
		c.count, c.seconds = plus(c.count, count), c.seconds+float64(count)*r.amount(row[5])/1000
		c.fastest += float64(count) * r.amount(row[6]) / 1000
	}
}

// readCallBytes reads: name, site, rank, count, max, mean, min, sum.
func (r *mpipReader) readCallBytes(row [][]byte) {
	switch c := r.call(row); {
	case c == nil || string(row[0]) == "Get" || string(row[0]) == "Rget":
	case row[6][0] == '-' || row[7][0] == '-':
		r.overflowed = true
	default:
		c.bytesSent = plus(c.bytesSent, r.count(row[7]))
	}
}

func (r *mpipReader) profile() *profile.Profile {
	p := &profile.Profile{
		Title: r.title, Source: "mpiP", Ranks: len(r.hosts), Records: profile.OnHosts(r.hosts),
		Elapsed: r.times.Elapsed, Metrics: r.times.Metrics, Calls: r.calls.sorted(),
	}
	if r.overflowed {
		p.Notes = append(p.Notes, "Bytes sent are left out: mpiP's count overflowed on a message of 2 GiB or more.")
	} else if slices.ContainsFunc(p.Calls, func(c profile.Call) bool { return c.BytesSent > 0 }) {
		p.Metrics = append(p.Metrics, bytesSent(r.times, p.Calls))
	}
	return p
}
