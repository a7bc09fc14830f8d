// Command outlierprobe finds the rank that holds up an MPI job, says what that costs, and plans what to move.
package main

import (
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/outlierprobe/outlierprobe/collective/mpi"
)

// version is set by the release build.
var version string

func main() { os.Exit(execute(os.Args[1:])) }

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "outlierprobe",
		Short: "Find the rank that holds up an MPI job, what it costs, and what to move",
		Long: `outlierprobe finds the rank that holds up an MPI job, says what that costs, in which code and why, and plans what to move.
Under a launcher and without a command, it runs "probe".

Exit status: 0 done, 1 error, 2 wrong usage, 3 imbalance or regression under --check.`,
		Example: `  outlierprobe run -- mpirun -n 4 ./app     profile an unmodified program
  mpirun -n 16 outlierprobe                 find slow ranks in an allocation
  outlierprobe analyze app.mpiP             judge saved measurements`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	cobra.EnableCommandSorting = false // help lists them in the order of use
	root.AddCommand(newRunCommand(), newProbeCommand(), newAnalyzeCommand(), newDiffCommand(),
		newRebalanceCommand(), newScheduleCommand(), newDoctorCommand())
	return root
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

// withCommand makes probe the command of a line that names none: a bare one under a launcher, or one that starts with a flag.
func withCommand(args []string) []string {
	_, implied := mpi.Launched()
	if len(args) > 0 {
		implied = strings.HasPrefix(args[0], "-") && !slices.Contains([]string{"-h", "--help", "-v", "--version"}, args[0])
	}
	if implied {
		return append([]string{"probe"}, args...)
	}
	return args
}

// execute runs a command line and returns its exit status.
func execute(args []string) int {
	root := newRootCommand()
	// Whatever cobra rejects before a command's RunE starts is wrong usage.
	started := false
	for _, cmd := range root.Commands() {
		if run := cmd.RunE; run != nil {
			cmd.RunE = func(cmd *cobra.Command, args []string) error {
				started = true
				return run(cmd, args)
			}
		}
	}
	root.SetArgs(withCommand(args))
	cmd, err := root.ExecuteC()
	if err != nil && !started {
		err = usageError{err}
	}
	return int(conclude(cmd, err, true))
}
