// Calls are timed in ticks of the time-stamp counter, which is cheaper to read than any clock.
// The length of a tick is measured over the whole run.
#include "recorder.h"

bool clock_is_tsc;

static struct moment origin;

// The process may be descheduled between two reads, so the tightest of a few pairs counts.
struct moment read_both_clocks(void) {
    struct moment best = {0};
    uint64_t narrowest = UINT64_MAX;
    for (int attempt = 0; attempt < 4; attempt++) {
        uint64_t before = ticks(), now = nanos(CLOCK_MONOTONIC), width = ticks() - before;
        if (width < narrowest) {
            narrowest = width;
            best = (struct moment){before + width / 2, now};
        }
    }
    return best;
}

// The kernel withdraws the counter as a clock source when its rate varies or cores disagree.
static bool kernel_trusts_tsc(void) {
    char sources[256];
    read_small_file("/sys/devices/system/clocksource/clocksource0/available_clocksource", sources, sizeof sources);
    return strstr(sources, "tsc ");
}

void clock_start(void) {
    clock_is_tsc = kernel_trusts_tsc();
    origin = read_both_clocks();
}

double clock_seconds_per_tick(void) {
    struct moment now = read_both_clocks();
    return now.ticks > origin.ticks ? 1e-9 * (now.nanos - origin.nanos) / (now.ticks - origin.ticks) : 1e-9;
}
