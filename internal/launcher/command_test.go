package launcher

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestForwardKeepsTheUsersList(t *testing.T) {
	const list, internal = "OMPI_MCA_mca_base_env_list", "OMPI_MCA_mca_base_env_list_internal"
	home := t.TempDir()
	t.Setenv("HOME", home)
	forwarded := func(command string) *Command {
		in := &Command{strings.Fields(command), map[string]string{"LD_PRELOAD": "r.so"}}
		in.Forward([]string{"LD_PRELOAD"}, func(list string) string { return list + ":r.so" })
		return in
	}
	assert.Equal(t, "LD_PRELOAD", forwarded("mpirun -x A app").Set[internal])
	assert.Equal(t, "A,LD_PRELOAD", forwarded("mpirun -genvlist A app").Args[2])
	assert.Equal(t, "LD_PRELOAD=x", forwarded("mpirun app LD_PRELOAD=x").Args[2], "the program's own argument")

	in := forwarded("mpirun --mca mca_base_env_list A app")
	assert.Equal(t, "A;LD_PRELOAD", in.Args[3])
	assert.NotContains(t, in.Set, internal)

	require.NoError(t, os.Mkdir(home+"/.openmpi", 0o700))
	require.NoError(t, os.WriteFile(home+"/.openmpi/mca-params.conf", []byte("# mca_base_env_list = X\nmca_base_env_list = B;C=1\n"), 0o600))
	assert.Equal(t, "B;C=1;LD_PRELOAD", forwarded("mpirun app").Set[list])

	t.Setenv(list, "D")
	in = forwarded("mpirun app")
	assert.Equal(t, "D;LD_PRELOAD", in.Set[list])
	assert.NotContains(t, in.Set, internal)
}

func TestForwardThroughSrun(t *testing.T) {
	setOnly(t, "SLURM_EXPORT_ENV=NONE")
	for command, want := range map[string]string{
		"srun -N2 --export=NONE /bin/sh":                     "srun -N2 --export=LD_PRELOAD,B /bin/sh",
		"srun -n 2 --export A=1 /bin/sh --export out.csv":    "srun -n 2 --export LD_PRELOAD,B,A=1 /bin/sh --export out.csv",
		"srun --export=ALL,LD_PRELOAD=x.so /bin/sh":          "srun --export=ALL,LD_PRELOAD=x.so:r.so /bin/sh",
		"srun /bin/sh --export=NONE : --export=none /bin/sh": "srun /bin/sh --export=NONE : --export=LD_PRELOAD,B /bin/sh",
		"mpirun ./not-under-slurm --export=NONE extra":       "mpirun ./not-under-slurm --export=NONE extra",
	} {
		c := &Command{strings.Fields(command), map[string]string{}}
		c.Forward([]string{"LD_PRELOAD", "B"}, func(list string) string { return list + ":r.so" })
		assert.Equal(t, want, strings.Join(c.Args, " "))
		assert.Equal(t, "LD_PRELOAD,B", c.Set["SLURM_EXPORT_ENV"])
	}
}
