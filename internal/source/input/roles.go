package input

import (
	"regexp"
	"slices"
	"strings"

	"github.com/outlierprobe/outlierprobe/internal/text/table"
)

// role is what a column of a table, or a figure of a log, is.
type role string

const (
	rankRole    role = "rank"
	peerRole    role = "peer"
	hostRole    role = "host"
	groupRole   role = "group"
	stepRole    role = "step"
	runRole     role = "run"
	ranksRole   role = "ranks" // how many the job has
	timerRole   role = "timer" // its cells name the row's time
	itemRole    role = "item"  // its cells tell a rank's rows apart, which are then no steps
	workRole    role = "work"
	waitingRole role = "waiting"
	elapsedRole role = "elapsed"
	timeRole    role = "time" // any other
	sizeRole    role = "size"
	labelRole   role = "label"
)

var roles = []role{workRole, waitingRole, elapsedRole, timeRole, sizeRole, labelRole, rankRole, hostRole, groupRole, peerRole, stepRole, timerRole, itemRole, runRole, ranksRole}

func (r role) isTime() bool { return slices.Contains(roles[:4], r) }

// namesOf has the whole names of the columns that say whose or which a row is, the surest first.
var namesOf = map[role][]string{
	rankRole: strings.Fields(`rank mpirank worldrank globalrank rankid myrank myid mype mpitask proc procid process processid
		processor pe task taskid src source from sender srcrank sourcerank fromrank`),
	peerRole:  strings.Fields("dst dest destination to receiver peer dstrank destrank torank"),
	hostRole:  strings.Fields("host hosts hostname node nodename nodeid machine processorname"),
	groupRole: strings.Fields("group"),
	stepRole:  strings.Fields("step timestep tstep istep iter iteration it epoch round cycle stepid iterationid globalstep"),
	runRole:   strings.Fields("run runid job jobid trial rep repeat repetition experiment config case"),
	ranksRole: strings.Fields("ranks nranks numranks nprocs nproc numprocs np procs processes numprocesses worldsize commsize mpisize ntasks"),
	timerRole: strings.Fields("timer phase region section function routine kernel operation op event stage metric category name label"),
	itemRole:  strings.Fields("thread threadid tid task taskid item block tile patch chunk file tag"),
}

// The words of other names.
var (
	timeWords    = strings.Fields("time times timing timings timers durations t wtime dt duration took takes taken spent latency second seconds")
	workWords    = strings.Fields("compute comp computation computations computational computing computed calc calculation calculating busy useful work working worked")
	waitingWords = strings.Fields("wait waits waiting waited waitall idle barrier barriers sync synch synchronize synchronized synchronizing synchronization synchronisation ibarrier fence stall blocked slack")
	messageWords = strings.Fields(`mpi comm comms communication communications communicating send isend sending sent recv irecv receive receiving received sendrecv
		halo ghost exchange xchg p2p nccl bcast ibcast broadcast broadcasting reduce reduction allreduce iallreduce gather gatherv allgather allgatherv
		scatter scatterv alltoall alltoallv alltoallw collective network`)
	elapsedWords = strings.Fields("elapsed wall wallclock clock total overall global real runtime app")
	phaseWords   = strings.Fields("init setup assembly solve solver update force forces kernel io read write output forward backward user sys")
	denialWords  = strings.Fields("non not no outside without excluding excl")
	countWords   = strings.Fields(`size sizes count counts n num number calls messages msgs bytes volume memory mem rss load weight cells elements
		particles atoms points items rows tasks blocks vertices edges nodes dofs nnz nonzeros nlocal ncells natoms nparticles samples iterations`)
	// These name an amount in a table, but as often a result in a log.
	loadWords   = strings.Fields("cost costs amount value values length len sends sent received tokens flop ops operations work workload faults switches percent")
	resultWords = strings.Fields(`temperature temp energy pressure velocity density momentum mass entropy enthalpy vorticity voltage power frequency freq
		residual error err norm loss accuracy acc lr checksum result sum sums residuals integral pi cfl courant`)
	clockWords   = strings.Fields("start started begin end ended stop timestamp stamp date unix timeout limit deadline remaining")
	rateWords    = strings.Fields("rate throughput bandwidth speed speedup efficiency flops gflops mflops")
	spareWords   = strings.Fields("free available avail unused spare") // the most of these is no load
	idWords      = strings.Fields("id idx index row no pid rank cpu gpu device core numa socket thread threads offset seed x y z")
	extremeWords = strings.Fields("min minimum max maximum std stddev")
	plainWords   = slices.Concat(timeWords, namesOf[stepRole], strings.Fields("local rank loop execution exec run"))
	knownNames   = slices.Concat(namesOf[rankRole], namesOf[peerRole], namesOf[hostRole], namesOf[stepRole], namesOf[runRole],
		strings.Fields("index id size sizes message_size bytes bytes_sent load time seconds value timer elapsed wall_time compute compute_time mpi_time comm_time total_time wait_time"))
)

var numberedTime = regexp.MustCompile(`^(t\d+|time\d+|(phase|stage|part)\d*)$`)

// name is the words of a column's name.
type name []string

// wordsOf also parts such words as "comptime", and knows "all to all".
func wordsOf(c table.Column) (words name) {
	for _, word := range c.Words {
		if subject, cut := strings.CutSuffix(word, "time"); cut && len(subject) > 1 && word != "runtime" {
			words, word = append(words, subject), "time"
		}
		if word == "all" && words.has("all") {
			word = "alltoall"
		}
		words = append(words, word)
	}
	return words
}

func (n name) has(words ...string) bool {
	return slices.ContainsFunc(n, func(word string) bool { return slices.Contains(words, word) })
}

func (n name) isAmount() bool {
	return n.has(countWords...) || n.has(loadWords...)
}

func (n name) isNumbered() bool { return len(n) > 0 && numberedTime.MatchString(n[0]) }

// isPlainTime says whether the name says nothing but that it is a time, of the whole or of a step.
func (n name) isPlainTime() bool {
	return !slices.ContainsFunc(n, func(word string) bool { return !slices.Contains(plainWords, word) })
}

// roleOf gives a column of numbers its role by its words and its unit. besideTimes says that other columns are plainly times.
func roleOf(c table.Column, besideTimes bool) role {
	n := wordsOf(c)
	last := n[max(0, len(n)-1):]
	waits, works, sends := n.has(waitingWords...), n.has(workWords...), n.has(messageWords...) && c.Key != "mpiwtime"
	saysTime := c.Unit.Measures == table.Time || c.Unit.Measures == "" && !n.has("percent") && (n.has(timeWords...) || n.has("elapsed", "wall", "runtime"))
	saysAmount := c.Unit.Measures != "" || n.has(countWords...) || n.has("percent")
	impliesTime := waits || n.has("mpi", "comm", "communication") || works && c.Key != "work" || besideTimes && (works || n.has(elapsedWords...) || c.HasFractions && (sends || n.isNumbered() || n.has(phaseWords...)))
	switch {
	case (c.Key == "cpu" || c.Key == "gpu") && c.HasFractions && c.Unit.Measures == "":
		return timeRole
	case last.has(idWords...) && !n.has("per") && !saysTime && c.Unit.Measures == "",
		n.has(resultWords...) && !saysTime && !n.has(countWords...) && !waits && !sends && !works && (c.Unit.Measures == "" || n.has("temperature", "temp")), // (K) is no KiB
		n.has(rateWords...) || n.has("per") && last.has("s", "sec", "second"),
		n.has(clockWords...) && !n.has("to"), // but "end to end" is a time
		n.has(spareWords...) && !saysTime && (c.Unit.Measures != "" || n.has("bytes", "mem", "memory", "ram", "space", "disk")),
		n.has("unnamed"), c.Key == "eta", n.has("percent") && (waits || sends):
		return labelRole
	case !saysTime && (saysAmount || !impliesTime):
		return sizeRole
	case n.has(denialWords...) && (waits || sends), works && !waits && !sends:
		return workRole
	case waits, sends && !works:
		return waitingRole
	case works, n.has(elapsedWords...) && !n.has("cpu"):
		return elapsedRole
	}
	return timeRole
}
