package launch

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outlierprobe/outlierprobe/internal/source/recorder/counters"
	"github.com/outlierprobe/outlierprobe/internal/testkit/testenv"
)

func TestRoles(t *testing.T) {
	t.Setenv("SLURM_JOB_ID", "7")
	t.Setenv("SLURM_PROCID", "0")
	assert.False(t, findRole([]string{"./job.sh"}).oneRank, "a batch script")

	t.Setenv("SLURM_STEP_ID", "0")
	t.Setenv("SLURM_STEP_NUM_TASKS", "4")
	assert.False(t, findRole([]string{"mpirun", "./app"}).oneRank, "an interactive step")
	first := findRole([]string{"./app", "flux"})
	t.Setenv("SLURM_PROCID", "3")
	other := findRole([]string{"./other"})
	assert.True(t, first.oneRank && first.reports)
	assert.True(t, other.oneRank && !other.reports)
	assert.Equal(t, first.job, other.job)

	t.Setenv("SLURM_STEP_ID", "1")
	assert.NotEqual(t, first.job, findRole([]string{"./app"}).job)

	t.Setenv("SLURM_PROCID", "0")
	t.Setenv(countersVariable, "/outer/run")
	assert.False(t, findRole([]string{"./app"}).reports)
}

func TestWithRecorderReplacesAnother(t *testing.T) {
	assert.Equal(t, "a.so:b.so:new.so", withRecorder("a.so /x/.outlierprobe-recorder-1.so:b.so", "new.so"))
}

func TestCollectorWantsThePassword(t *testing.T) {
	stored := make(chan string, 2)
	c, err := listen(func(snapshot []byte) error {
		stored <- string(snapshot)
		return nil
	})
	require.NoError(t, err)
	defer func() { assert.NoError(t, c.close()) }()
	assert.LessOrEqual(t, len(c.contact()), maxContact)
	send := func(text string) string {
		conn, err := net.DialTCP("tcp", nil, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: c.listeners[0].Addr().(*net.TCPAddr).Port})
		require.NoError(t, err)
		defer func() { assert.NoError(t, conn.Close()) }()
		_, err = io.WriteString(conn, text)
		require.NoError(t, err)
		_ = conn.CloseWrite()         // a refusal may have reset the connection
		answer, _ := io.ReadAll(conn) // likewise
		return string(answer)
	}
	assert.NotContains(t, send(strings.Repeat("x", len(c.password))+"stray"), "\x01")
	assert.Equal(t, c.greeting+"\x01\x01", send(c.password+"counters"))
	assert.Equal(t, "counters", <-stored)
	assert.Empty(t, stored)
}

// Launchers and MPI bind their connections to one address of the host, for which a second one of the loopback stands here.
func TestCollectorsPortIsFreeAtEveryAddress(t *testing.T) {
	other := net.IPv4(127, 0, 0, 2)
	for range 500 {
		taken, err := net.ListenTCP("tcp", &net.TCPAddr{IP: other})
		if err != nil {
			testenv.Missing(t, "500 ports at "+other.String())
		}
		t.Cleanup(func() { assert.NoError(t, taken.Close()) })
	}
	for range 200 {
		c, err := listen(nil)
		require.NoError(t, err)
		own := c.listeners[0].Addr().(*net.TCPAddr)
		late := net.Dialer{LocalAddr: &net.TCPAddr{IP: other, Port: own.Port}}
		_, err = late.Dial("tcp", own.String())
		require.ErrorIs(t, err, syscall.EADDRINUSE, "nobody gets it before the port is opened")
		require.NoError(t, c.serve(other.String()))
		require.NoError(t, c.close())
	}
}

func TestAJobWhoseNameWasUsedKeepsTheEarlierCounters(t *testing.T) {
	dir, job := t.TempDir(), jobID("the same again")
	require.NoError(t, os.WriteFile(filepath.Join(dir, job+"-0-1.counters"), []byte("earlier"), 0o600))
	require.NoError(t, beginRun(dir, job))
	assert.Empty(t, counters.Names(dir, job))
	kept, err := filepath.Glob(filepath.Join(dir, "*-0-1.counters"))
	require.NoError(t, err)
	assert.Len(t, kept, 1)
}

func TestSilenceIsReportedAtTheStart(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	ranks, err := filepath.Glob("../recorder/counters/testdata/version1/*-0-*.counters")
	require.NoError(t, err)
	firstRank, err := os.ReadFile(ranks[0])
	require.NoError(t, err)
	synctest.Test(t, func(t *testing.T) {
		f, err := newFolder("", jobID("silent"))
		require.NoError(t, err)
		require.NoError(t, f.create())
		time.AfterFunc(time.Minute, func() { assert.NoError(t, f.store(firstRank)) })
		var said []string
		start := time.Now()
		f.warnOfSilence(t.Context(), func(format string, args ...any) {
			said = append(said, fmt.Sprint(time.Since(start).Round(10*time.Second), " ", fmt.Sprintf(format, args...)))
		})
		assert.Regexp(t, `^10s after 5s no rank is being recorded.*\n1m0s the recording has begun.\n1m0s nothing has been heard from ranks? 1`, strings.Join(said, "\n"))
	})
}
