package launcher

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// AllocationSpansHosts says whether a batch system, or a file of hosts, gives launchers another host than this one.
func AllocationSpansHosts() bool {
	// The shell of salloc may be on a login node, which has no SLURMD_NODENAME.
	if isSet("SLURM_JOB_ID") && (number("SLURM_JOB_NUM_NODES") != 1 || !isSet("SLURMD_NODENAME")) {
		return true
	}
	here, _ := os.Hostname() // without it, every named host is another
	for _, variable := range hostFileVariables {
		list, _ := os.ReadFile(os.Getenv(variable)) // most are not set
		for line := range strings.Lines(string(list)) {
			host := shortName(line)
			if host != "" && host != "localhost" && host != shortName(here) {
				return true
			}
		}
	}
	return false
}

// shortName returns the host that starts a line, without its domain, its count of slots or a comment.
func shortName(line string) string {
	line = strings.TrimSpace(line) + " "
	return line[:strings.IndexAny(line, " \t.:#")]
}

// MayUseOtherHosts guesses, before command starts, whether it will put ranks on other hosts.
func MayUseOtherHosts(command []string) bool {
	options := slices.Concat(OpenMPI.hostOptions, Hydra.hostOptions)
	return AllocationSpansHosts() || slices.ContainsFunc(command, func(arg string) bool {
		option, _, _ := strings.Cut(strings.Replace(arg, "--", "-", 1), "=")
		return slices.Contains(options, option) || submitsJobs(arg)
	})
}

// submitsJobs says whether program has a batch system choose the hosts, beyond those of the present allocation.
func submitsJobs(program string) bool {
	return IsLauncher(program) && !IsMPILauncher(program) && !isSet("SLURM_JOB_ID")
}

// ChildReachesOtherHosts says whether a process that descends from the one with this id starts ranks on another host.
// Unlike a command line, that shows what a script does, and what a launcher's configuration makes it do.
func ChildReachesOtherHosts(pid string) bool { return childReachesOtherHosts(pid, false) }

func childReachesOtherHosts(parent string, parentIsLauncher bool) bool {
	daemons := slices.Concat(OpenMPI.daemons, Hydra.daemons)
	return slices.ContainsFunc(children(parent), func(pid string) bool {
		args := arguments(pid)
		if submitsJobs(args[0]) {
			return true
		}
		if slices.Contains(daemons, stem(args[0])) {
			return false // its children are ranks
		}
		// A remote shell, whatever its name, is told to start the launcher's daemon.
		for word := range strings.FieldsSeq(strings.Join(args[1:], " ")) {
			if slices.Contains(daemons, filepath.Base(strings.Trim(word, `"'`))) {
				return true
			}
		}
		isLauncher := IsMPILauncher(args[0])
		isRank := parentIsLauncher && !isLauncher
		return !isRank && childReachesOtherHosts(pid, isLauncher)
	})
}
