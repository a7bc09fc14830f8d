package launch

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/outlierprobe/outlierprobe/internal/launcher"
	"github.com/outlierprobe/outlierprobe/internal/source/recorder/counters"
	"github.com/outlierprobe/outlierprobe/internal/text/display"
)

const (
	// startPatience is how long ranks may stay silent before the user is told.
	startPatience = 5 * time.Second
	// A rank that finds the port closed at its end tries for 2 s; see ../recorder/c/deliver.c.
	watchInterval = time.Second
)

// What keeps a job, or some of its ranks, from being recorded.
const (
	noRankAdvice = "The program must get through MPI_Init, link MPI dynamically (a static program cannot be recorded), " +
		"and be started with LD_PRELOAD intact. " +
		"If the launcher drops the environment, put outlierprobe behind it: mpirun -n N outlierprobe run -- ./app"
	silentRanksAdvice = "Ranks are heard from only if they load the recorder and reach its folder or this host: " +
		"try --dir with a folder that all hosts share."
)

func warn(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "outlierprobe:", display.Text(strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", " ")))
}

// sleep says whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// warnOfSilence says at the start of a job, and not at its end, that it or some of its ranks are not being recorded.
func (f *folder) warnOfSilence(ctx context.Context, say func(format string, args ...any)) {
	if !sleep(ctx, startPatience) {
		return
	}
	size, silent := f.census()
	if size == 0 {
		say("after %s no rank is being recorded, which is normal if the job is still starting. %s", startPatience, noRankAdvice)
		for size == 0 && sleep(ctx, startPatience/5) {
			size, silent = f.census()
		}
		if size > 0 {
			say("the recording has begun.")
		}
	}
	// The ranks leave MPI_Init together, but a large job takes a while to be heard.
	if len(silent) > 0 && sleep(ctx, startPatience/2+time.Duration(size)*time.Millisecond) {
		if _, silent = f.census(); len(silent) > 0 {
			say("nothing has been heard from %s; if that lasts, the report will be incomplete. %s", display.Ranks(silent), silentRanksAdvice)
		}
	}
}

// census returns the size of the job, or 0 if no rank has been heard from, and the ranks that have not.
func (f *folder) census() (size int, silent []int) {
	f.mu.Lock()
	inMemory := slices.Collect(maps.Values(f.unwritten))
	f.mu.Unlock()
	return counters.Census(f.job, f.dirs(), inMemory)
}

// spansHosts says whether the job is by now known to have ranks on other hosts.
func (r *run) spansHosts() bool {
	if !r.oneRank {
		return launcher.AllocationSpansHosts() || launcher.ChildReachesOtherHosts(strconv.Itoa(os.Getpid()))
	}
	size := r.rank.Size
	if size == 0 {
		size, _ = r.folder.census()
	}
	return r.rank.SpansHosts(size)
}

// openWhenNeeded keeps the collector on the loopback for as long as the job is on one host.
func (r *run) openWhenNeeded(ctx context.Context, c *collector) {
	for pause := watchInterval / 64; ; pause = min(2*pause, watchInterval/4) {
		// A launcher has reached all its hosts before any rank is recorded, and from then on a look costs the ranks time.
		if len(counters.Names(r.folder.dir, r.job)) > 0 {
			pause = watchInterval
		}
		if r.spansHosts() {
			break
		}
		if !sleep(ctx, pause) {
			return
		}
	}
	c.openToOtherHosts()
}
