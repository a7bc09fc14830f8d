package main

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outlierprobe/outlierprobe/internal/source/input"
	"github.com/outlierprobe/outlierprobe/internal/testkit/testenv"
	"github.com/outlierprobe/outlierprobe/profile"
)

// onSmallDisk prepares a run for which the folder small is a disk of the given size.
func (s *runSuite) onSmallDisk(t *testing.T, size string, args ...string) *trial {
	testenv.NeedNamespaces(t)
	script := "mkdir small && mount -t tmpfs -o size=" + size + ` none small && "$@" && find small -empty -name '*.counters*'`
	return s.trial(t, slices.Concat([]string{"unshare", "--mount", "sh", "-c", script, "sh"}, args)...)
}

func (s *runSuite) testFullDisk(t *testing.T) {
	// Room for no block of counters, and for only the first few.
	for _, size := range []string{"4k", "32k"} {
		r := s.onSmallDisk(t, size, profiled("--dir", "small", s.mpirun, "-n", "2", s.job, "ring")...)
		require.Equal(t, 0, r.wait(), &r.stderr)
		assertRing(t, r.profile(), 2)
		assert.Empty(t, r.stdout.String(), "empty files")
		assert.Regexp(t, "cannot keep counters in .*small: no space left", r.stderr.String())
		require.Len(t, r.leftovers(), 1)
		assert.Contains(t, r.stderr.String(), "kept in "+r.leftovers()[0])
		assertRing(t, saved(t, r.leftovers()[0]), 2)

		// The launcher keeps a temporary folder with room.
		job := profiled("--dir", "kept", "env", "TMPDIR="+testenv.ShortTempDir(t), s.mpirun, "-n", "2", s.job, "ring")
		r = s.onSmallDisk(t, size, append([]string{"env", "TMPDIR=small"}, job...)...)
		assertRing(t, r.succeed(), 2)
		assertRing(t, saved(t, r.Dir, "kept"), 2)
	}
}

func saved(t *testing.T, path ...string) *profile.Profile {
	t.Helper()
	p, err := input.Read(filepath.Join(path...))
	require.NoError(t, err)
	return p
}

// twoHosts is a pair of network namespaces, near and far, joined by a cable and to nothing else.
type twoHosts struct {
	*runSuite
	near, far string
}

const nearAddress, farAddress = "192.0.2.1", "192.0.2.2"

func (s *runSuite) newHosts(t *testing.T) *twoHosts {
	testenv.NeedNamespaces(t)
	ip := testenv.Tool(t, "ip")
	run := func(format string, args ...any) {
		out, err := exec.Command(ip, strings.Fields(fmt.Sprintf(format, args...))...).CombinedOutput()
		require.NoError(t, err, "%s", out)
	}
	name := "outlierprobe-test-" + rand.Text()[:8]
	h := &twoHosts{s, name + "-near", name + "-far"}
	for _, host := range []string{h.near, h.far} {
		run("netns add %s", host)
		t.Cleanup(func() { run("netns delete %s", host) })
	}
	run("link add eth0 netns %s type veth peer name eth0 netns %s", h.near, h.far)
	for host, address := range map[string]string{h.near: nearAddress, h.far: farAddress} {
		run("-n %s address add %s/24 dev eth0", host, address)
		run("-n %s link set eth0 up", host)
		run("-n %s link set lo up", host)
	}
	return h
}

// launch prepares before + mpirun + after on the near host, with one rank there and two on the far one.
// As over ssh, the far host gets none of the environment. It has a temporary folder and a cache of its own.
func (h *twoHosts) launch(t *testing.T, before, after []string) *trial {
	ssh := filepath.Join(t.TempDir(), "remote-shell")
	hosts := nearAddress + ":1," + farAddress + ":2"
	options := map[testenv.MPI][]string{
		testenv.OpenMPI: {"--host", hosts, "--mca", "plm_rsh_agent", ssh, "--mca", "btl", "tcp,self", "--bind-to", "none", "-x", "GORACE"},
		// Over TCP, MPICH 4.0 can hang while it closes its connections, so its own messages go through memory.
		testenv.MPICH: {"-hosts", hosts, "-launcher", "rsh", "-launcher-exec", ssh, "-localhost", nearAddress, "-genv", "UCX_TLS", "sysv,self"},
	}
	onNear := []string{"ip", "netns", "exec", h.near, "unshare", "--uts", "sh", "-c", `hostname ` + nearAddress + ` && exec "$@"`, "sh"}
	r := h.trial(t, slices.Concat(onNear, before, []string{h.mpirun}, options[h.mpi], []string{"-n", "3"}, after)...)
	script := fmt.Sprintf(`#!/bin/sh
while [ "$1" != %[1]s ]; do shift; done; shift
exec env -i PATH="$PATH" HOME="$HOME" TMPDIR=%[3]s XDG_CACHE_HOME=%[4]s ip netns exec %[2]s unshare --uts --mount sh -c \
	"hostname far && mount -t tmpfs none %[3]s && mount -t tmpfs none /dev/shm && $HIDE_CACHE $*"
`, farAddress, h.far, r.tmp, h.dir)
	require.NoError(t, os.WriteFile(ssh, []byte(script), 0o700))
	return r
}

func (s *runSuite) testTwoHosts(t *testing.T) {
	h := s.newHosts(t)
	cache := filepath.Join(s.dir, "outlierprobe")
	require.NoError(t, os.MkdirAll(cache, 0o700))
	hiddenCache := "HIDE_CACHE=mount -t tmpfs -o mode=700 none " + cache + " &&"
	nothingShared := func(r *trial) *trial { return r.with(hiddenCache + " mount -t tmpfs none " + r.Dir + " &&") }
	ring := []string{s.job, "ring"}
	late := s.compile(t, "mpicc", "job.c", "late-job", "-Wl,--no-as-needed", s.compile(t, "mpicc", "late.c", "liblate.so", "-shared", "-fPIC"))
	for name, prepare := range map[string]func(t *testing.T) *trial{
		"no shared folder": func(t *testing.T) *trial { return h.launch(t, profiled(), ring).with(hiddenCache) },
		"a shared folder":  func(t *testing.T) *trial { return h.launch(t, profiled("--dir", "kept"), ring).with(hiddenCache) },
		"a shared folder, and a firewall": func(t *testing.T) *trial {
			return h.launch(t, profiled("--dir", "kept"), []string{"env", "-u", "OUTLIERPROBE_COLLECTOR", s.job, "ring"})
		},
		"behind, no shared folder": func(t *testing.T) *trial {
			return nothingShared(h.launch(t, nil, profiled(ring...)))
		},
		"behind, no shared folder, and rank 0 is late": func(t *testing.T) *trial {
			return nothingShared(h.launch(t, nil, profiled(late, "ring")))
		},
		"behind, a shared folder": func(t *testing.T) *trial {
			return h.launch(t, nil, profiled("--dir", "kept", s.job, "ring"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := prepare(t)
			p := r.succeed()
			assertRing(t, p, 3)
			assert.Equal(t, profile.OnHosts([]string{nearAddress, "far", "far"}), p.Records)
			assert.Equal(t, 1, strings.Count(r.stderr.String(), "job ring: 3 ranks"), r.stderr.String())
			assert.NotContains(t, r.stderr.String(), "ld.so")
		})
	}
	t.Run("killed", func(t *testing.T) {
		r := h.launch(t, profiled(), []string{s.job, "hang"})
		require.NoError(t, syscall.Kill(r.stall(), syscall.SIGKILL))
		assert.NotZero(t, r.wait())
		assert.Equal(t, []string{"", "MPI_Recv", "MPI_Iprobe"}, lastCallNames(r.profile()))
		assert.Greater(t, r.profile().Values(profile.MPI)[1], 0.2)
	})
	t.Run("killed behind, and rank 0 is late", func(t *testing.T) {
		r := h.launch(t, nil, profiled(late, "hang"))
		require.NoError(t, syscall.Kill(r.stall(), syscall.SIGKILL))
		assert.NotZero(t, r.wait())
		assertRingIn(t, r.profile())
		assert.Equal(t, profile.OnHosts([]string{nearAddress, "far", "far"}), r.profile().Records)
	})
}

// testUnprivileged runs as a user whose home folder is read-only.
func (s *runSuite) testUnprivileged(t *testing.T) {
	if os.Geteuid() != 0 {
		testenv.Missing(t, "root, to become another user")
	}
	const nobody = testenv.Nobody
	r := s.trial(t, "/bin/sh", "-c", "./outlierprobe run --save saved.json "+s.mpirun+" -n 2 ./job ring")
	r.Dir, r.SysProcAttr = filepath.Join(r.tmp, "work"), &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	require.NoError(t, os.Chmod(r.tmp, 0o777|os.ModeSticky))
	require.NoError(t, os.Mkdir(r.Dir, 0o755))
	require.NoError(t, exec.Command("cp", testenv.Tool(t, "outlierprobe"), s.job, r.Dir).Run())
	require.NoError(t, os.Chown(r.Dir, nobody, nobody))
	home := filepath.Join(r.tmp, "home")
	require.NoError(t, os.Mkdir(home, 0o555))
	r.with("HOME="+home, "XDG_CACHE_HOME=", "GOCOVERDIR="+r.Dir)

	require.Equal(t, 0, r.wait(), r.stderr.String())
	assertRing(t, r.profile(), 2)
	cache := filepath.Join(r.tmp, "outlierprobe-65534")
	assert.Equal(t, []string{cache, filepath.Join(r.Dir, "outlierprobe")}, r.leftovers())
	info, err := os.Stat(cache)
	require.NoError(t, err)
	assert.Equal(t, os.ModeDir|0o700, info.Mode())
}
