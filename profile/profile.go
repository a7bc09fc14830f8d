package profile

import "math/bits"

// MaxRanks is the most ranks that a profile may have.
const MaxRanks = 1 << 24

// Kind says what a profile measures. The zero value is a job's own run, or its sizes.
type Kind string

// HealthCheck is a fixed test of the hardware, which no balancing would shorten.
const HealthCheck Kind = "health_check"

// Profile is what is known of one run of a job. All but Ranks and Metrics is optional.
type Profile struct {
	Kind    Kind
	Title   string // the job's command, or the file's name
	Source  string // what measured it, such as "probe" or "mpiP"
	Ranks   int
	Elapsed float64  // seconds; 0 when unknown
	Records []Record // by rank; nil when nothing is known of any
	Masters []int    // the ranks that hand out work to the others
	Ignored []int    // ranks that the source itself says to leave out
	Metrics []Metric
	Speeds  []float64 // by rank, relative to the median rank; from the health check
	// MeanCompute is the mean work of all ranks, where the source gives values for only a few; else 0.
	MeanCompute float64

	Calls   []Call
	Traffic []Flow
	// OmittedTraffic is zero unless the job has more than [MaxPairs].
	OmittedTraffic OmittedTraffic
	MessageSizes   []SizeBin
	Phases         []Phase
	Steps          *Steps        // nil where only totals are known
	Explanations   []Explanation // of the ranks that hold up the others most
	Usage          *Usage
	// By rank, the seconds before MPI_Init and after MPI_Finalize, which are no part of Elapsed.
	BeforeInit, AfterFinalize []float64

	ExitStatus  int        // of the command, where it was run
	Interrupted string     // why the run or its record is incomplete; else ""
	LastCalls   []LastCall // where the ranks of an interrupted or running job were
	Notes       []string   // remarks for the reader, one sentence each

	// Where one command ran several jobs: this one's place among them, from 1, and the others.
	Job       int
	OtherJobs []*Profile
}

// Record says what a rank is. A field is "" where it is unknown.
type Record struct {
	Host    string
	Command string // only where the ranks run different ones
	Group   string // names the ranks that do the same kind of work; only where there are several kinds
}

// OnHosts returns the records of ranks of which only the hosts are known.
func OnHosts(hosts []string) []Record {
	if hosts == nil {
		return nil
	}
	records := make([]Record, len(hosts))
	for rank, host := range hosts {
		records[rank].Host = host
	}
	return records
}

// AllCalls is the name of a rank's only [Call] where the source does not tell the functions apart.
const AllCalls = "MPI"

// Call totals one rank's use of one MPI function.
type Call struct {
	Rank      int     `json:"rank"`
	Name      string  `json:"name"`
	Count     int64   `json:"count"`
	BytesSent int64   `json:"bytes_sent"`
	Seconds   float64 `json:"seconds"`
	// FastestSeconds is their total if each took as long as the shortest with the same caller or size. It is 0 if unknown.
	FastestSeconds float64 `json:"fastest_seconds,omitzero"`
}

// Flow totals the point-to-point and all-to-all messages from one world rank to another.
type Flow struct {
	From     int   `json:"from"`
	To       int   `json:"to"`
	Bytes    int64 `json:"bytes"`
	Messages int64 `json:"messages"`
}

// MaxPairs returns the most pairs of ranks that a recorded job's profile lists in Traffic.
// It leaves room for the neighbours in a grid, and not for all pairs of a large job.
func MaxPairs(ranks int) int { return max(200_000, 8*ranks) }

// OmittedTraffic totals the pairs of ranks that Traffic leaves out, which are those that sent the fewest bytes.
type OmittedTraffic struct {
	Pairs    int64 `json:"pairs"`
	Bytes    int64 `json:"bytes"`
	Messages int64 `json:"messages"`
}

// SizeBin counts all ranks' messages of MinBytes up to twice that, exclusive.
// MinBytes is a power of two, or 0 for empty messages.
type SizeBin struct {
	MinBytes int64 `json:"min_bytes"`
	Messages int64 `json:"messages"`
}

// SizeCounts counts messages by the [SizeIndex] of their size.
type SizeCounts [64]int64

// SizeIndex returns the number of bits in a size that is not negative.
func SizeIndex(bytes int64) int { return bits.Len64(uint64(bytes)) % len(SizeCounts{}) }

// Bins returns the bins that hold any message.
func (c *SizeCounts) Bins() []SizeBin {
	var bins []SizeBin
	for i, messages := range c {
		if messages > 0 {
			bins = append(bins, SizeBin{MinBytes: int64(uint64(1) << i >> 1), Messages: messages})
		}
	}
	return bins
}

// Phase is a named part of a run, which is judged as a profile of its own.
type Phase struct {
	Name    string
	Elapsed float64
	Metrics []Metric
}

// LastCall says where a rank was when its counters were read.
type LastCall struct {
	Rank    int     `json:"rank"`
	Name    string  `json:"name"`    // "" when the rank was outside MPI
	Seconds float64 `json:"seconds"` // how long it had been there
	// WaitsFor has some of the ranks that its call needs. Unattributed says that it needs any, and they are not known.
	WaitsFor     []int `json:"waits_for,omitempty"`
	Unattributed bool  `json:"unattributed,omitzero"`
}

// Values returns the metric of that measure's name by rank, or nil.
func (p *Profile) Values(of Measure) []float64 {
	for _, m := range p.Metrics {
		if m.Name == of.Name {
			return m.Values
		}
	}
	return nil
}

// Record returns what is known of a rank.
func (p *Profile) Record(rank int) Record {
	if rank >= 0 && rank < len(p.Records) {
		return p.Records[rank]
	}
	return Record{}
}
