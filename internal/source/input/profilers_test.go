package input

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outlierprobe/outlierprobe/internal/report"
	"github.com/outlierprobe/outlierprobe/internal/testkit/testenv"
	"github.com/outlierprobe/outlierprobe/internal/text/files"
	"github.com/outlierprobe/outlierprobe/profile"
)

type knownAnswer struct {
	compute  []float64
	outliers []int
}

func (want knownAnswer) check(t *testing.T, path string) {
	t.Helper()
	p, err := Read(path)
	require.NoError(t, err)
	v, err := profile.Analyze(p, profile.Options{})
	require.NoError(t, err)
	assert.InDeltaSlice(t, want.compute, p.Values(profile.Compute), 0.005, path)
	assert.Equal(t, want.outliers, v.Decider.Outliers, path)
	assert.Equal(t, want.outliers != nil, v.Imbalanced, path)
	assert.NotEqual(t, profile.Incomplete, v.Status(), path)
	assert.True(t, v.Complete, path)
	assert.Equal(t, "node0", p.Record(0).Host, path)
}

var lammps = map[string]knownAnswer{
	"skewed.mpiP":        {[]float64{0, 0.59, 2.60, 0.56}, []int{2}},
	"balanced.mpiP":      {[]float64{1.04, 1.10, 1.14, 1.01}, nil},
	"skewed.ipm.xml":     {[]float64{0.079, 0.841, 3.040, 0.658}, []int{2, 1}},
	"talp.skewed.json":   {[]float64{0.007, 0.749, 2.938, 0.681}, []int{2}},
	"talp.balanced.json": {[]float64{1.084, 1.148, 1.128, 1.023}, nil},
}

func TestProfilesOfLAMMPS(t *testing.T) {
	for name, want := range lammps {
		want.check(t, profilers+name)
	}
}

func TestWholeAndThirdPartyProfiles(t *testing.T) {
	for name, want := range lammps {
		want.check(t, testenv.Sample(t, "profilers/"+name))
	}
	for name, want := range map[string]knownAnswer{
		"workload.mpiP":    {compute: []float64{0.022, 0.032, 0.044, 0.055}},
		"in-place.ipm.xml": {compute: []float64{0.035, 0.046, 0.051, 0.050}},
		"talp-3.5.json":    {compute: []float64{41.643, 41.235, 41.094, 41.012}},
	} {
		want.check(t, testenv.Sample(t, "profilers/public/"+name))
	}
}

func TestTruncatedProfileIsRefused(t *testing.T) {
	for _, name := range []string{"skewed.mpiP", "skewed.ipm.xml", "talp.skewed.json", "skewed.2.prof"} {
		text := fixture(t, name)
		if end := strings.Index(text, monitoringCollectives); end >= 0 {
			text = text[:end] // nothing that is read comes later
		}
		for cut := 40; cut < len(text)-160; cut += 1 + len(text)/150 {
			_, err := readText(text[:cut])
			require.Error(t, err, "%s cut at %d", name, cut)
			assert.Regexp(t, `^in:\d+: `, err.Error())
		}
		_, err := readText(text[:strings.LastIndex(text[:len(text)/2], "\n")+1])
		assert.ErrorIs(t, err, files.ErrTruncated, name)
	}
}

func TestTextAboveAProfileIsPassedOver(t *testing.T) {
	for _, name := range []string{"skewed.mpiP", "skewed.ipm.xml", "skewed.2.prof"} {
		assert.Equal(t, mustRead(t, fixture(t, name)).Calls, mustRead(t, "Step 100\n1 2 3\n"+fixture(t, name)).Calls)
		assert.NotEqual(t, "table", mustRead(t, "Step 100\n1 2 3\n"+fixture(t, name)).Source)
	}
}

func callOf(t *testing.T, p *profile.Profile, rank int, name string) profile.Call {
	t.Helper()
	for _, c := range p.Calls {
		if c.Rank == rank && c.Name == name {
			return c
		}
	}
	require.Failf(t, "no such call", "%s of rank %d", name, rank)
	return profile.Call{}
}

func TestMpiPCalls(t *testing.T) {
	p := mustRead(t, fixture(t, "skewed.mpiP"))
	assert.Equal(t, "lmp -in in.skewed -log skewed.mpip.log -screen none", p.Title)
	send := callOf(t, p, 2, "MPI_Send")
	assert.EqualValues(t, 3696, send.Count) // as IPM counts them
	assert.InDelta(t, 0.36, send.Seconds, 0.005)
	assert.InDelta(t, 0.0285, callOf(t, mustRead(t, fixture(t, "balanced.mpiP")), 0, "MPI_Send").FastestSeconds, 1e-4)
	assert.InEpsilonSlice(t, []float64{736, 44728176, 89890944, 44732368}, p.Values(profile.BytesSent), 1e-3)
}

func mpipReport(sections ...string) string {
	return "@ mpiP\n@ MPI Task Assignment : 0 a\n@ MPI Task Assignment : 1 b\n" + strings.Join(sections, "") + "@--- End of Report ---\n"
}

const (
	mpipTimes   = "@--- MPI Time (seconds) ---\nTask AppTime MPITime MPI%\n0 1.2e+03 1e+03 83.33\n1 1200.000 100.000 8.33\n* 2.4e+03 1.1e+03 45.83\n"
	mpipConcise = "@--- Task Time Statistics (seconds) ---\n AppTime MPITime MPI% App Task MPI Task\nMax 3.0 2.5 0 0\nMean 3.0 1.5\nMin 3.0 0.5 1 1\nStddev 0 1.4\nAggregate 6 3 50.00\n"
)

func TestMpiPVariants(t *testing.T) {
	p := mustRead(t, mpipReport(mpipTimes, "@--- Callsite RMA statistics (all, origin bytes) ---\nPut 1 0 2 8 8 8 16\nPut 1 * 2 8 8 8 16\nGet 2 1 1 9 9 9 9\n"))
	assert.Equal(t, []float64{200, 1100}, p.Values(profile.Compute))
	assert.Equal(t, []float64{16, 0}, p.Values(profile.BytesSent))

	p = mustRead(t, mpipReport(mpipTimes, "@--- Callsite Message Sent statistics (all, sent bytes) ---\nSend 1 0 1 -2e+09 -2e+09 -2e+09 -2e+09\nSend 1 1 1 8 8 8 8\n"))
	assert.Nil(t, p.Values(profile.BytesSent))
	assert.Contains(t, p.Notes[0], "overflowed")

	p = mustRead(t, mpipReport(mpipConcise))
	assert.Equal(t, []float64{0.5, 2.5}, p.Values(profile.Compute))
}

func TestAConciseMpiPReportIsJudgedByItsMean(t *testing.T) {
	const report = "@ mpiP\n@--- Task Time Statistics (seconds) ---\n AppTime MPITime MPI%% App Task MPI Task\n" +
		"Max 4.0 3.5 0 1\nMean 4.0 %v\nMin 4.0 1.0 3 6\nStddev 0 1\nAggregate 32 24 75.00\n@--- End of Report ---\n"
	p := mustRead(t, fmt.Sprintf(report, 3.0))
	assert.Equal(t, []float64{absent, 0.5, absent, absent, absent, absent, 3, absent}, values(p.Values(profile.Compute)))
	v, err := profile.Analyze(p, profile.Options{})
	require.NoError(t, err)
	assert.Equal(t, []int{6}, v.Decider.Outliers)
	assert.InDeltaSlice(t, []float64{3, 2}, []float64{v.Decider.Ratio, v.Timing.Gain}, 1e-9)

	// The two ranks alone differ sixfold, but nearly all others are as busy as the busiest.
	v, err = profile.Analyze(mustRead(t, fmt.Sprintf(report, 1.35)), profile.Options{})
	require.NoError(t, err)
	assert.False(t, v.Imbalanced)
	assert.False(t, v.Complete)
}

func TestIPMMessages(t *testing.T) {
	p := mustRead(t, fixture(t, "skewed.ipm.xml"))
	assert.Zero(t, callOf(t, p, 0, "MPI_Irecv").BytesSent)
	assert.Contains(t, p.Traffic, profile.Flow{From: 0, To: 1, Bytes: 368, Messages: 138})
	assert.Contains(t, p.MessageSizes, profile.SizeBin{MinBytes: 4, Messages: 736})
	assert.Empty(t, p.Phases)
	assert.InDelta(t, 1, callOf(t, mustRead(t, fixture(t, "version-0.98.ipm.xml")), 0, "MPI_Send").FastestSeconds, 1e-9)
}

func TestTALPsCallsShowRanksThatTakeTurns(t *testing.T) {
	const header = "Region,Rank,PID,NodeId,Hostname,CpuSet,NumMpiCalls,ElapsedTime,UsefulTime,MPITime\n"
	for calls, want := range map[int]profile.Status{40: profile.Incomplete, 100_000: profile.Balanced} {
		const times = `"numMpiCalls": %[1]d, "elapsedTime": 1e10, "usefulTime": 6e9, "mpiTime": 4e9}`
		for _, report := range []string{
			`{"Process": {"Global": [{"rank": 0, ` + times + `, {"rank": 1, ` + times + `]}}`,
			header + "Global,0,7,0,a,0,%[1]d,1e10,6e9,4e9\nGlobal,1,8,0,a,1,%[1]d,1e10,6e9,4e9\n",
		} {
			a, err := profile.Analyze(mustRead(t, fmt.Sprintf(report, calls)), profile.Options{})
			require.NoError(t, err)
			assert.Equal(t, want, a.Status(), report)
		}
	}
}

func ipmTask(rank, size int, regions string) string {
	return fmt.Sprintf(`<task mpi_rank="%d" mpi_size='%d'><host>n&amp;%d</host><perf wtime="10" mtime="4"/><cmdline>a && b</cmdline><!-- <task> -->%s</task>`, rank, size, rank, regions)
}

func TestIPMRegions(t *testing.T) {
	const regions = `<regions><region label="solve" wtime="8" mtime="3"><func name="MPI_Send" count="5" bytes="50">2</func><func name="fopen" count="1">1</func>
		<regions><region label="halo" wtime="2" mtime="2"><func name="MPI_Send" count="4" bytes="40">1.5</func></region></regions></region>
		<region label="ipm_noregion" wtime="2" mtime="-1e-17"><func name="MPI_Send" count="1" bytes="10">1</func></region></regions>`
	p := mustRead(t, "<ipm_job_profile>"+ipmTask(2, 3, regions)+ipmTask(0, 3, "")+"</ipm_job_profile>")
	assert.Equal(t, "a && b", p.Title)
	assert.Equal(t, profile.OnHosts([]string{"n&0", "", "n&2"}), p.Records)
	assert.Equal(t, []float64{6, absent, 6}, values(p.Values(profile.Compute)))
	assert.Equal(t, []float64{0, absent, 60}, values(p.Values(profile.BytesSent)))
	assert.Equal(t, []profile.Call{{Rank: 2, Name: "MPI_Send", Count: 6, BytesSent: 60, Seconds: 3}}, p.Calls)
	require.Len(t, p.Phases, 3)
	assert.Equal(t, "solve/halo", p.Phases[1].Name)
	assert.Equal(t, []float64{absent, absent, 5}, values(p.Phases[0].Metrics[0].Values))
}

func TestIPMLimits(t *testing.T) {
	for task, want := range map[string]string{
		ipmTask(0, 1<<30, ""): "mpi_size is 1073741824",
		ipmTask(5, 2, ""):     "a rank from 0 to 1",
		ipmTask(0, 1, strings.Repeat(`<region label="a" wtime="1" mtime="1">`, 100)): "nested deeper than the limit",
	} {
		_, err := readText("<ipm_job_profile>" + task + "</ipm_job_profile>")
		require.ErrorContains(t, err, want)
	}
	_, err := readText(`<?xml version="1.0"?><other/>`)
	require.ErrorContains(t, err, "not an IPM profile")
}

func TestTALPVariants(t *testing.T) {
	for name, report := range map[string]string{
		"old keys":    `"region": [{"name": "Application", "process": [{"rank": 0, "cpuset": "0-2,8", "elapsedTime": 4e9, "useful": 12e9, "notUsefulMPI": 4e9}]}]`,
		"3.5":         `"Process": {"Global": [{"rank": 0, "numCpus": 4, "elapsedTime": 4e9, "usefulTime": 12e9, "mpiTime": 4e9}]}`,
		"unbound":     `"Process": {"Global": [{"rank": 0, "cpuset": "0-63", "elapsedTime": 4e9, "usefulTime": 3e9, "mpiTime": 1e9}]}`,
		"serial part": `"Process": {"Global": [{"rank": 0, "numCpus": 4, "elapsedTime": 4e9, "usefulTime": 3e9, "ompSerializationTime": 9e9, "mpiTime": 1e9, "mpiWorkerIdleTime": 3e9}]}`,
	} {
		p := mustRead(t, `{"dlbVersion": "3", `+report+`}`)
		assert.Equal(t, []profile.Metric{profile.Compute.Of(3), profile.MPI.Of(1)}, p.Metrics, name)
	}

	const process = `{"rank": 1, "elapsedTime": 2e9, "usefulTime": 2e9}`
	p := mustRead(t, `{"resources": {"numMpiRanks": 2}, "Process": {"Assemble": [{"rank": 0, "usefulTime": 0}, `+process+`], "Global": [`+process+`]}}`)
	assert.Equal(t, []float64{absent, 2}, values(p.Values(profile.Compute)))
	require.Len(t, p.Phases, 1)
	assert.Equal(t, []float64{absent, 2}, values(p.Phases[0].Metrics[0].Values))

	_, err := readText(`{"dlbVersion": "3.5", "Application": {"Global": {}}}`)
	require.ErrorContains(t, err, "--talp-summary=process")
}

func TestMonitoringOneSided(t *testing.T) {
	p, err := Read(profilers + "one-sided")
	require.NoError(t, err)
	assert.Equal(t, []float64{24000, 20000, 21025}, p.Values(profile.BytesSent))
	assert.Contains(t, p.Traffic, profile.Flow{From: 0, To: 1, Bytes: 14000, Messages: 2})
	assert.Contains(t, p.Traffic, profile.Flow{From: 2, To: 1, Bytes: 10900, Messages: 2})
	assert.Contains(t, p.MessageSizes, profile.SizeBin{MinBytes: 1, Messages: 1})
	assert.Contains(t, p.MessageSizes, profile.SizeBin{MinBytes: 1024, Messages: 1})
}

func TestMonitoringOfCollectivesAlone(t *testing.T) {
	const dump = "# POINT TO POINT\nI\t%d\t%d\t9 bytes\t1 msgs sent\n# OSC\n# COLLECTIVES\nC\t%[1]d\t%[2]d\t%d bytes\t1 msgs sent\n"
	p := mustRead(t, fmt.Sprintf(dump, 0, 1, 800)+fmt.Sprintf(dump, 1, 0, 8))
	assert.Equal(t, []float64{800, 8}, p.Values(profile.BytesSent))
	assert.Contains(t, p.Notes[0], "collectives")
}

func analysisOf(t *testing.T, p *profile.Profile) *profile.Analysis {
	t.Helper()
	a, err := profile.Analyze(p, profile.Options{})
	require.NoError(t, err)
	return a
}

func TestTALPOfOtherReleases(t *testing.T) {
	for name, want := range map[string][2]float64{"talp-3.4-all.json": {1.97, 0.81}, "talp-3.4-process.json": {2.94, 0.76}, "talp-3.7.csv": {2.84, 0.69}} {
		p := mustRead(t, fixture(t, name))
		a := analysisOf(t, p)
		assert.Equal(t, []int{1}, a.Decider.Outliers, name)
		assert.InDelta(t, want[0], a.Decider.Ratio, 0.005, name)
		assert.InDelta(t, want[1], p.Elapsed, 0.005, name)
		assert.Empty(t, p.Notes, name)
	}
	for _, text := range []string{`{"popMetrics": [{"name": "a", "parallelEfficiency": 0.7}]}`, "name,elapsedTime,parallelEfficiency\na,5,0.7\nb,1,0.9\n"} {
		_, err := readText(text)
		require.ErrorContains(t, err, "--talp-summary=process")
	}
}

func TestTALPsTableSavedByASpreadsheet(t *testing.T) {
	text := fixture(t, "talp-3.7.csv")
	want := mustRead(t, text)
	for _, saved := range []string{strings.ReplaceAll(text, ",", ";"), strings.ReplaceAll(text, ",", "\t"), "Run of Monday\n\n" + text} {
		assert.Equal(t, want.Metrics, mustRead(t, saved).Metrics)
	}
}

func TestIPMOddities(t *testing.T) {
	assert.Equal(t, []float64{90000, 10000}, mustRead(t, fixture(t, "version-0.98.ipm.xml")).Values(profile.BytesSent))

	rest := mustRead(t, fixture(t, "negative-region.ipm.xml")).Phases[1]
	assert.Equal(t, "ipm_noregion", rest.Name)
	assert.Equal(t, []float64{6, 2}, rest.Metrics[0].Values)

	p := mustRead(t, fixture(t, "open-ends.ipm.xml"))
	assert.Len(t, p.Traffic, 6)
	assert.NotContains(t, p.Traffic, profile.Flow{From: 3, To: 0, Bytes: 10 << 20, Messages: 10})
	assert.InEpsilonSlice(t, []float64{10 << 20, 20 << 20, 20 << 20, 10 << 20}, p.Values(profile.BytesSent), 1e-3)
}

func TestIPMIsNotBalancedWhereInitMayHideAnImbalance(t *testing.T) {
	const task = `<task mpi_rank="%d" mpi_size="%d"><perf wtime="%v" mtime="%v"/></task>`
	status := func(ranks int, elapsed, waiting float64) profile.Status {
		tasks := []string{fmt.Sprintf(task, 0, ranks, elapsed, 0)}
		for rank := 1; rank < ranks; rank++ {
			tasks = append(tasks, fmt.Sprintf(task, rank, ranks, elapsed, waiting))
		}
		return analysisOf(t, mustRead(t, "<ipm_job_profile>"+strings.Join(tasks, "")+"</ipm_job_profile>")).Status()
	}
	assert.Equal(t, profile.Incomplete, status(2, 0.58, 0.08))
	assert.Equal(t, profile.Balanced, status(2, 58, 8))
	assert.Equal(t, profile.Imbalanced, status(2, 0.58, 0.4))
	assert.Equal(t, profile.Balanced, status(16, 20, 1.5))
	assert.Equal(t, profile.Incomplete, status(1024, 20, 1.5), "a large job takes longer to start")
}

func TestMpiPsThreadSumsAreScaledToItsClock(t *testing.T) {
	read := func(stop string, inMPI0, inMPI1 int) *profile.Analysis {
		return analysisOf(t, mustRead(t, mpipReport("@ Start time : 2027 01 02 10:00:00\n@ Stop time : 2027 01 02 10:00:"+stop+"\n",
			fmt.Sprintf("@--- MPI Time (seconds) ---\n0 120 %d 0\n1 120 %d 0\n", inMPI0, inMPI1))))
	}
	long := read("30", 80, 0)
	assert.Equal(t, []float64{10, 30}, long.Profile.Values(profile.Compute))
	assert.InDelta(t, 10, long.Timing.Gain, 1e-9)
	assert.Equal(t, profile.Balanced, read("03", 118, 116).Status(), "twice the compute, but 1% of the run")
}

func TestMpiPWithMoreThreadsOnOneRank(t *testing.T) {
	_, err := readText(mpipReport("@ Start time : 2027 01 02 10:00:00\n@ Stop time : 2027 01 02 10:00:30\n", "@--- MPI Time (seconds) ---\n0 60 2 0\n1 30 1 0\n"))
	require.ErrorContains(t, err, "more work or more threads")
}

func TestTALPSeesASerialPart(t *testing.T) {
	p := mustRead(t, `{"dlbVersion": "3.5", "Process": {"Global": [
		{"rank": 0, "numCpus": 4, "elapsedTime": 4e9, "usefulTime": 7e9, "ompSerializationTime": 9e9},
		{"rank": 1, "numCpus": 4, "elapsedTime": 4e9, "usefulTime": 7e9, "ompSerializationTime": 6.75e9, "mpiTime": 2.25e9}]}}`)
	assert.Equal(t, []profile.Metric{profile.Compute.Of(4, 1.75), profile.MPI.Of(0, 2.25)}, p.Metrics)
}

func TestMonitoringOfMostlyCollectives(t *testing.T) {
	const dump = "# POINT TO POINT\nE\t%d\t%d\t9 bytes\t1 msgs sent\n# COLLECTIVES\nC\t%[1]d\t%[2]d\t%d bytes\t1 msgs sent\n"
	assert.Equal(t, profile.Balanced, analysisOf(t, mustRead(t, fmt.Sprintf(dump, 0, 1, 800)+fmt.Sprintf(dump, 1, 0, 700))).Status())
	folder := folderOf(t, "in", fmt.Sprintf(dump, 0, 1, 800)+fmt.Sprintf(dump, 1, 0, 8))
	_, err := Options{}.Read(folder)
	require.ErrorContains(t, err, "--metric collective_bytes")
	p, err := optionsOf(t, "--metric", "collective_bytes").Read(folder)
	require.NoError(t, err)
	assert.Equal(t, []float64{800, 8}, p.Values(collectiveBytes))
}

func TestMpiPSumsOverThreads(t *testing.T) {
	p := mustRead(t, fixture(t, "threads.mpiP"))
	a := analysisOf(t, p)
	assert.Equal(t, []int{1}, a.Decider.Outliers)
	assert.Zero(t, p.Elapsed)
	var saved, text strings.Builder
	require.NoError(t, a.WriteJSON(&saved))
	assert.NotContains(t, saved.String(), "gain_seconds")
	require.NoError(t, report.Write(&text, report.Text, a))
	assert.Contains(t, text.String(), "would save about 22%.")
}

func TestMonitoringOfNothing(t *testing.T) {
	_, err := readText("# POINT TO POINT\n# OSC\n# COLLECTIVES\nC\t0\t1\t0 bytes\t4 msgs sent\n")
	require.ErrorContains(t, err, "nothing was measured")
}

const petscLog = `Stage Name,Event Name,Rank,Count,Time,Num Messages,Message Length,Num Reductions,FLOP,dof0,e0,2
Main Stage,summary,0,1,0.4,4.,96.,18.,1e+08
Main Stage,MatMult,0,600,0.15,4.,96.,1.,1e+08
Solve,summary,0,1,0.4,4.,96.,18.,1e+08
Main Stage,summary,1,1,0.4,4.,96.,18.,1e+08
Solve,summary,1,1,0.4,4.,96.,18.,5e+08
Solve,MatMult,1,600,0.15,4.,96.,1.,5e+08
`

func TestPETSc(t *testing.T) {
	a := analysisOf(t, mustRead(t, petscLog))
	assert.Equal(t, []float64{2e8, 6e8}, a.Decider.Values)
	assert.Equal(t, []int{1}, a.Decider.Outliers)
	for cut := strings.Index(petscLog, "Main"); cut < strings.LastIndex(petscLog, "Solve"); cut++ {
		_, err := readText(petscLog[:cut])
		require.Error(t, err, petscLog[:cut])
	}
	assert.Equal(t, a.Profile.Metrics, mustRead(t, strings.ReplaceAll(petscLog, ",", "; ")).Metrics)
	_, err := readText(petscLog + petscLog)
	require.ErrorIs(t, err, errOneRun)
}

func meshLog(region string, cells ...int) string {
	text := "Exec   : decomposePar -allRegions\n\nDecomposing mesh " + region + "\n"
	for rank, n := range cells {
		text += fmt.Sprintf("\nProcessor %d\n    Number of cells = %d\n    Number of faces shared with processor 9 = %d\n    Number of processor faces = %[3]d\n", rank, n, 1+10*rank)
	}
	return text + "\nNumber of processor faces = 99\nMax number of cells = 1 (2% above average 1)\nProcessor 0: field transfer\n"
}

func TestDecomposePar(t *testing.T) {
	p := mustRead(t, meshLog("air", 100, 160, 100)+meshLog("wall", 10, 10, 20))
	assert.Equal(t, []profile.Metric{meshCells.Of(110, 170, 120), sharedFaces.Of(2, 22, 42)}, p.Metrics)
	assert.Equal(t, []int{1}, analysisOf(t, p).Decider.Outliers)
	assert.Len(t, p.Phases, 2)

	for _, cells := range [][]int{{100, 160, 100}, {100, 100, 100}} {
		a := analysisOf(t, mustRead(t, meshLog("air", cells...)))
		var sheet strings.Builder
		require.NoError(t, report.Write(&sheet, report.CSV, a))
		assert.Equal(t, cells[1] > 100, analysisOf(t, mustRead(t, sheet.String())).Imbalanced)
	}
	assert.Equal(t, mustRead(t, meshLog("air", 1, 2)).Metrics, mustRead(t, "Build\r"+strings.ReplaceAll(meshLog("air", 1, 2), "\n", "\r")).Metrics)
	_, err := readText(meshLog("air", 1, 2, 3)[:200])
	require.ErrorIs(t, err, files.ErrTruncated)
	_, err = readText(meshLog("air", 1, 2) + meshLog("air", 1, 2))
	require.ErrorIs(t, err, errOneRun)
}
