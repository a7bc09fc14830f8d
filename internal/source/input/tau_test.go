package input

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outlierprobe/outlierprobe/profile"
)

func tauProfile(waiting int) string {
	return fmt.Sprintf(`7 templated_functions_MULTI_TIME
# Name Calls Subrs Excl Incl ProfileCalls # <metadata><attribute><name>Command Line</name><value>./a &lt;in</value></attribute><attribute><name>Hostname</name><value>n1</value></attribute></metadata>
".TAU application" 1 4 10 1.1E+07 0 GROUP="TAU_USER"
"MPI_Init()  " 1 0 1000000 1000000 0 GROUP="MPI"
"MPI_Allreduce()  " 5 5 500000 %[2]d 0 GROUP="MPI"
"MPI Collective Sync  " 5 0 %[1]d %[1]d 0 GROUP="TAU_DEFAULT"
".TAU application => MPI_Allreduce()  " 5 5 500000 %[2]d 0 GROUP="TAU_CALLPATH|MPI"
"MPI_Finalize()  " 1 1 100000 500000 0 GROUP="MPI"
"MPI_File_open()" 1 0 400000 400000 0 GROUP="MPI"
0 aggregates
2 userevents
# eventname numevents max min mean sumsqr
"Message size sent to all nodes" 4 100 100 100 40000
"Message size sent to node 1" 4 100 100 100 40000
`, waiting, waiting+500000)
}

func TestTAU(t *testing.T) {
	p, err := Read(folderOf(t, "profile.0.0.0", tauProfile(7e6), "profile.2.0.0", tauProfile(0), "profile.2.0.1", tauProfile(5), "job.log", "done"))
	require.NoError(t, err)
	assert.Equal(t, "./a <in", p.Title)
	assert.InDelta(t, 10, p.Elapsed, 0)
	assert.Equal(t, []float64{2, absent, 9}, values(p.Values(profile.Compute)))
	assert.Equal(t, []float64{400, absent, 400}, values(p.Values(profile.BytesSent)))
	assert.Contains(t, p.Traffic, profile.Flow{From: 2, To: 1, Bytes: 400, Messages: 4})
	assert.EqualValues(t, 5, callOf(t, p, 0, "MPI_Allreduce").Count)

	for text, want := range map[string]string{
		tauProfile(0)[:400]: "truncated",
		strings.Replace(tauProfile(0), "_TIME", "_PAPI_FP_OPS", 1): "counts PAPI_FP_OPS",
		strings.ReplaceAll(tauProfile(0), "MPI", "my"):             "timed no MPI call",
	} {
		_, err := Read(folderOf(t, "profile.0.0.0", text))
		require.ErrorContains(t, err, want)
	}
	_, err = readText(tauProfile(0))
	require.ErrorContains(t, err, "keep the name")
}

func TestTAUWithoutItsLastFile(t *testing.T) {
	even := strings.ReplaceAll(tauProfile(0), "to node 1", "to node 0")
	for name, more := range map[string][]string{
		"a sender":   {"profile.1.0.0", even + `"Message size received from node 2" 1 8 8 8 64`},
		"a receiver": {"profile.1.0.0", even + `"Message size sent to node 2" 1 0 0 0 0`},
		"a thread":   {"profile.1.0.0", even, "profile.2.0.1", even},
		"all wait":   {"profile.0.0.0", tauProfile(7e6), "profile.1.0.0", tauProfile(7e6)},
		"metadata":   {"profile.1.0.0", strings.Replace(even, "Hostname</name><value>n1", "MPI Comm World Size</name><value>3", 1)},
		"none":       {"profile.1.0.0", even},
	} {
		p, err := Read(folderOf(t, append([]string{"profile.0.0.0", even}, more...)...))
		require.NoError(t, err, name)
		assert.Equal(t, name == "none", analysisOf(t, p).Status() == profile.Balanced, name)
	}
}

func TestTAUsThrottling(t *testing.T) {
	for function, complete := range map[string]bool{"MPI_Comm_rank": true, "MPI_Irecv": true, "MPI_Test": false} {
		p, err := Read(folderOf(t, "profile.0.0.0", strings.Replace(tauProfile(0), "MPI_File_open()", function+"()  [THROTTLED]", 1), "profile.1.0.0", tauProfile(0)))
		require.NoError(t, err)
		assert.Equal(t, complete, analysisOf(t, p).Complete, function)
	}
}
