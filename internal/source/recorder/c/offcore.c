// Tells for how much of a stretch the calling thread did not run, and whether it was then waiting for a core or blocked.
#include "recorder.h"

#include <sys/resource.h>

// Less than this is interrupts, and not worth reading a file for.
enum { MIN_OFF_CORE_NANOS = 20000, MIN_OFF_CORE_PART = 32 };

// Returns the second number in schedstat, or 0 on a kernel without it.
static uint64_t queued_nanos(void) {
    char text[80];
    read_small_file("/proc/thread-self/schedstat", text, sizeof text);
    const char *space = strchr(text, ' ');
    return space ? strtoull(space, NULL, 10) : 0;
}

static uint64_t times_blocked(void) {
    struct rusage usage;
    return getrusage(RUSAGE_THREAD, &usage) == 0 ? usage.ru_nvcsw : 0;
}

struct core_mark core_mark_now(void) { return (struct core_mark){ticks(), nanos(CLOCK_THREAD_CPUTIME_ID), queued_nanos(), times_blocked()}; }

// All that the thread did not run since the mark is put down to the stretch that ends now: the shorter ones before it cannot hold much.
struct off_core time_off_core(struct core_mark *mark, uint64_t now, uint64_t stretch) {
    if (mark->ticks == 0) {
        *mark = core_mark_now();
        return (struct off_core){0};
    }
    double nanos_per_tick = 1e9 * header->seconds_per_tick;
    uint64_t cpu = nanos(CLOCK_THREAD_CPUTIME_ID);
    double off = ticks_between(mark->ticks, now) * nanos_per_tick - ticks_between(mark->cpu_nanos, cpu), length = stretch * nanos_per_tick;
    mark->ticks = now, mark->cpu_nanos = cpu;
    if (stretch < long_stretch || off < MIN_OFF_CORE_NANOS || off < length / MIN_OFF_CORE_PART) return (struct off_core){0};
    struct core_mark before = *mark;
    mark->queued_nanos = queued_nanos(), mark->times_blocked = times_blocked();
    double queued = ticks_between(before.queued_nanos, mark->queued_nanos);
    if (off > length) off = length;
    // A thread that never blocked has lacked a core. Its kernel does not count what a hypervisor takes away.
    if (queued > off || (before.times_blocked > 0 && before.times_blocked == mark->times_blocked)) queued = off;
    return (struct off_core){queued / nanos_per_tick, (off - queued) / nanos_per_tick};
}
