package launcher

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// setOnly leaves the test no variable of a launcher but those in settings.
func setOnly(t *testing.T, settings string) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); name != "PATH" && name != "TMPDIR" {
			t.Setenv(name, "")
		}
	}
	for setting := range strings.FieldsSeq(settings) {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
}

func TestCurrent(t *testing.T) {
	const step = "SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=2 SLURM_PROCID=1 SLURM_STEP_NUM_NODES=1 "
	for settings, want := range map[string]string{
		step:                            "Slurm 1/2, one host, 7//0",
		step + "SLURM_STEP_NUM_NODES=2": "Slurm 1/2, many hosts, 7//0",
		step + "PMI_SIZE=2 PMI_RANK=1":  "Slurm with PMI-2 1/2, one host, 7//0",
		step + "PMI_SIZE=1 PMI_RANK=0 PMI_JOBID=7.3":                                                     "Slurm 1/2, one host, 7//0",
		step + "SLURM_PTY_PORT=4000":                                                                     "",
		step + "SLURM_PTY_PORT=4000 PMI_SIZE=2 PMI_RANK=1":                                               "",
		step + "SLURM_PTY_PORT=4000 SLURM_TASK_PID=" + strconv.Itoa(os.Getpid()):                         "Slurm 1/2, one host, 7//0",
		step + "OMPI_COMM_WORLD_SIZE=8 OMPI_COMM_WORLD_LOCAL_SIZE=4 PMIX_NAMESPACE=n":                    "Open MPI 0/8, many hosts, n",
		step + "SLURM_PTY_PORT=4000 PMI_SIZE=2 PMI_RANK=1 MPI_LOCALNRANKS=1 I_MPI_HYDRA_UUID=u":          "Hydra, of MPICH, MVAPICH or Intel MPI 1/2, many hosts, u",
		step + "FLUX_JOB_SIZE=4 FLUX_TASK_RANK=3 FLUX_JOB_NNODES=2 FLUX_JOB_ID=f2 PMI_SIZE=4 PMI_RANK=3": "Flux 3/4, many hosts, f2",
		"PMI_PORT=host:1 PMI_ID=3 MPI_LOCALNRANKS=2":                                                     "Hydra with -pmi-port 3/0, one host, ",
		"PMI_SIZE=4 PMI_RANK=2 PMI_LOCAL_SIZE=4 PALS_APID=a":                                             "a PMI launcher 2/4, one host, a",
	} {
		t.Run(want, func(t *testing.T) {
			setOnly(t, settings)
			got := ""
			if r, launched := Current(); launched {
				hosts := map[bool]string{false: "one host", true: "many hosts"}[r.SpansHosts(r.Size)]
				got = fmt.Sprintf("%s %d/%d, %s, %s", r.Name, r.Rank, r.Size, hosts, r.JobName(nil))
			}
			assert.Equal(t, want, got, settings)
		})
	}
}

func TestJobsOfAnUnnamingLauncherDiffer(t *testing.T) {
	setOnly(t, "PMI_SIZE=2 MPI_LOCALNRANKS=2")
	r, _ := Current()
	name := func(pid string) string { return r.JobName([]Process{{PID: pid, Program: "/opt/bin/pmi_proxy"}}) }
	assert.NotEqual(t, name("10"), name("11"))
}

func TestAllocationSpansHosts(t *testing.T) {
	here, err := os.Hostname()
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(dir+"/here", []byte("# hosts\n"+here+" slots=4\r\nlocalhost:2\n\n"), 0o600))
	require.NoError(t, os.WriteFile(dir+"/there", []byte(here+"\nanother"), 0o600))
	for settings, want := range map[string]bool{
		"": false,
		"SLURM_JOB_ID=7 SLURM_JOB_NUM_NODES=1 SLURMD_NODENAME=n1": false,
		"SLURM_JOB_ID=7 SLURM_JOB_NUM_NODES=2 SLURMD_NODENAME=n1": true,
		"SLURM_JOB_ID=7 SLURM_JOB_NUM_NODES=1":                    true, // from a login node
		"PBS_NODEFILE=" + dir + "/here":                           false,
		"PBS_NODEFILE=" + dir + "/there":                          true,
	} {
		setOnly(t, settings)
		assert.Equal(t, want, AllocationSpansHosts(), settings)
	}
}

func TestChildReachesOtherHosts(t *testing.T) {
	if lists, _ := filepath.Glob("/proc/self/task/*/children"); lists == nil {
		t.Skip("needs a /proc that lists children")
	}
	start := func(arg string) {
		cmd := exec.Command("/bin/sh", "-c", "read line", arg)
		input, err := cmd.StdinPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		t.Cleanup(func() { _, _ = input.Close(), cmd.Wait() })
	}
	reaches := func() bool { return ChildReachesOtherHosts(strconv.Itoa(os.Getpid())) }
	start("node1 ./app")
	assert.False(t, reaches())
	start(`node1 "/opt/bin/hydra_pmi_proxy" --control-port`)
	assert.Eventually(t, reaches, time.Minute, time.Millisecond)
}
