package input

import (
	"bytes"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/outlierprobe/outlierprobe/internal/report"
	"github.com/outlierprobe/outlierprobe/internal/text/files"
	"github.com/outlierprobe/outlierprobe/profile"
)

// A legal rank of millions makes a case take seconds, and finds nothing more.
const maxFuzzedRanks = 5000

var longNumber = regexp.MustCompile(`\d{6}|\d[eEdD]\+?0*[5-7]\b`)

// fuzz checks that a reader either refuses a file by name, or gives a profile
// that every report can show and that saving keeps.
func fuzz(f *testing.F, seeds ...string) {
	for _, seed := range seeds {
		f.Add(longNumber.ReplaceAllString(seed, "7"))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if longNumber.MatchString(text) {
			t.Skip()
		}
		p, err := readText(text)
		if err != nil {
			require.Regexp(t, `^in:`, err.Error())
			return
		}
		v, err := profile.Analyze(p, profile.Options{})
		if err != nil || p.Ranks > maxFuzzedRanks {
			return
		}
		for _, format := range []report.Format{report.Text, report.CSV, report.HTML} {
			require.NoError(t, report.Write(io.Discard, format, v))
		}
		var saved bytes.Buffer
		require.NoError(t, v.WriteJSON(&saved))
		again, err := readText(saved.String())
		require.NoError(t, err)
		require.Len(t, again.Metrics, len(p.Metrics))
		for i, m := range p.Metrics {
			require.Equal(t, values(m.Values), values(again.Metrics[i].Values))
		}
	})
}

func FuzzTextTable(f *testing.F) {
	fuzz(f, "rank,host,compute (ms),mpi_time\n0,\"a\nb\",1.5,2\n1,b,NA,3\nTotal,,4,5\n", "Title\n# rank size\n0 4 KiB\n1 1.5D+03\n",
		"sep=;\n;x\n1;1.234,5\n2;7\n", "src\tdst\tbytes\n-\t-\tB\n0\t1\t5\n", "| a | b |\n|---|---|\n| 0 | 1 |\n| 1 | 9 |", "1 2 3", "size\n1,5\n\"\"\n2")
}

func FuzzJSONTable(f *testing.F) {
	fuzz(f, "[1, null, 3]", `[["rank","size"],[0,1]]`, "{\"rank\":0,\"size\":\"1 kB\"}\n{\"rank\":1,\"size\":2}", `{"0":{"a":1},"1":{"a":2}}`,
		`{"columns":["a"],"index":[0,1],"data":[[1],[2]]}`, `{"a":{"0":1},"b":{"0":2}}`, `{"rank":0,"size":1}`)
}

func FuzzSaved(f *testing.F) {
	fuzz(f, `{"schema":1,"ranks":2,"elapsed_seconds":3,"hosts":["a","b"],"speeds":[1,null],"interrupted":"x","notes":["y"],
		"metrics":{"compute_seconds":{"values":[1,2.5]},"mpi_seconds":{"values":[null,0]}},"calls":[{"rank":1,"name":"A","count":1,"seconds":1}],
		"traffic":[{"from":0,"to":1,"bytes":1}],"message_sizes":[{"min_bytes":4,"messages":200}],"last_calls":[{"rank":0,"name":"","seconds":1}],
		"phases":[{"name":"p","metrics":{"compute_seconds":{"values":[0,1e308]}}}]}`)
}

func FuzzMpiP(f *testing.F) {
	fuzz(f, mpipReport(mpipConcise), mpipReport(mpipTimes, "@--- Callsite Time statistics (all, milliseconds): 1\nSend 1 0 2 3 2 1 0.1 0.2\n",
		"@--- Callsite Message Sent statistics (all, sent bytes)\nSend 1 0 2 8 8 8 16\n"))
}

func FuzzIPM(f *testing.F) {
	fuzz(f, "<ipm_job_profile>"+ipmTask(0, 2, `<region label="a" wtime="2" mtime="1"><func name="MPI_Send" count="1" bytes="8">1</func></region>
		<hent call="MPI_Send" bytes="8" orank="1" count="1">0</hent>`)+ipmTask(1, 2, "")+"</ipm_job_profile>")
}

func FuzzTALP(f *testing.F) {
	fuzz(f, `{"dlbVersion":"3","resources":{"numMpiRanks":2},"Process":{"Global":[{"rank":1,"numCpus":2,"elapsedTime":4e9,"usefulTime":6e9,"mpiTime":1e9,"mpiWorkerIdleTime":1}]},
		"region":[{"name":"a","process":[{"rank":0,"hostname":"h","cpuset":"0-3,5","elapsedTime":1,"useful":3,"notUsefulMPI":1}]}]}`)
}

func FuzzMonitoring(f *testing.F) {
	fuzz(f, "# POINT TO POINT\nE\t0\t1\t9 bytes\t2 msgs sent\t1,0,1\n# OSC\nS\t0\t1\t4 bytes\t1 msgs sent\nR\t0\t1\t4 bytes\t1 msgs sent\n"+
		"# COLLECTIVES\nC\t0\t1\t4 bytes\t1 msgs sent\nD\tMPI_COMM_WORLD\tprocs: 0,1\nA2A\t0\t4 bytes\t1 msgs sent\nD\tMPI_COMM_SELF\tprocs: 0\n")
}

func FuzzMadeUpFiles(f *testing.F) {
	for _, name := range []string{"tables.txtar", "logs.txtar"} {
		for _, file := range madeUpFiles(f, name) {
			f.Add(longNumber.ReplaceAllString(string(file.Data), "7"))
		}
	}
	fuzz(f, meshLog("air", 1, 2), strings.ReplaceAll(petscLog, "e+08", "."), fixture(f, "talp-3.7.csv"))
}

func FuzzTAU(f *testing.F) {
	f.Add(tauProfile(5))
	f.Fuzz(func(t *testing.T, text string) {
		in, err := files.NewInput("profile.0.0.0", strings.NewReader(text))
		if err != nil || regexp.MustCompile(`node \d{5}`).MatchString(text) || !tauStart.MatchString(text) {
			t.Skip()
		}
		p, err := ReadOpen(in)
		if err == nil {
			_, err = profile.Analyze(p, profile.Options{})
			require.NoError(t, err)
		}
	})
}
