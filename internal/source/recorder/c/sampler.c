// Keeps an even draw from all samples of the run, in memory that does not grow.
#include "sampler.h"

#include <sys/auxv.h>
#include <sys/resource.h>

// All ranks together keep about JOB_SAMPLES, which the reader holds at once. The table of objects fills whole pages.
enum { JOB_SAMPLES = 3000000, LEAST_SAMPLES = 128, MOST_SAMPLES = 12000, LEAST_OBJECT_BYTES = 4000, MOST_OBJECT_BYTES = 32000 };
enum { LONGEST_INTERVAL_NANOS = 8 * SAMPLE_PERIOD_NANOS };

struct samples *samples;
uint64_t sample_interval_nanos = SAMPLE_PERIOD_NANOS;

enum { PATIENT_LOOKS = 32 };
static uint64_t looks_since_blocked = PATIENT_LOOKS;
static size_t sample_capacity;
static const struct snapshots *main_snapshots; // of the thread that started MPI, or null
static const struct source *sample_source;
static uint64_t collected_ticks, collected_process_nanos, looked_ticks, looked_cpu_nanos, sampler_random_state;

static uint64_t random_below(uint64_t limit) { return mix(sampler_random_state += 0x9E3779B97F4A7C15u) % limit; }

// Reservoir sampling: every sample so far is equally likely to be kept. Nothing is ever moved,
// so the block is right wherever a kill stops this.
static void keep_sample(uint64_t when, enum activity activity, uint64_t address) {
    uint64_t taken = samples->taken, index = taken < sample_capacity ? taken : random_below(taken + 1);
    if (index < sample_capacity) {
        samples->kept[index] = (struct sample){when, address << 8 >> 8 | (uint64_t)activity << ACTIVITY_SHIFT};
        if (address > FOR_MEMORY) want_object_at(address);
    }
    __atomic_store_n(&samples->taken, taken + 1, __ATOMIC_RELEASE);
}

// Each sample stands for one period. A part of a period makes a sample as often as it should on average.
void keep_samples(struct stretch s) {
    uint64_t count = (s.nanos + random_below(SAMPLE_PERIOD_NANOS)) / SAMPLE_PERIOD_NANOS;
    double step = s.to > s.from && count ? (double)(s.to - s.from) / count : 0;
    for (uint64_t i = 0; i < count; i++) keep_sample(s.to - (uint64_t)((count - i - 0.5) * step), s.activity, s.address);
}

static uint64_t new_kernel_nanos(void) {
    static uint64_t total;
    struct rusage usage;
    uint64_t before = total;
    if (getrusage(RUSAGE_SELF, &usage) == 0) total = usage.ru_stime.tv_sec * UINT64_C(1000000000) + usage.ru_stime.tv_usec * 1000;
    return total - before;
}

void sampler_start(const struct snapshots *own) {
    if (!samples) {
        main_snapshots = own;
        sample_capacity = clamp(JOB_SAMPLES / header->ranks, LEAST_SAMPLES, MOST_SAMPLES);
        size_t size = sizeof *samples + sample_capacity * sizeof *samples->kept;
        if (!begin_watching_threads() || !(samples = store_block(KIND_SAMPLES, &size))) return;
        sampler_random_state = header->instance;
        samples->period_nanos = SAMPLE_PERIOD_NANOS;
        open_objects(clamp(4 * sample_capacity, LEAST_OBJECT_BYTES, MOST_OBJECT_BYTES));
        want_object_at(getauxval(AT_ENTRY)); // a program that only waits may never be sampled
        list_threads();
        has_used_disk();
        new_blocks();
        new_kernel_nanos();
        advance_mark(&looked_cpu_nanos, known_threads[0].id, EXACT_TIME);
        collected_ticks = looked_ticks = ticks();
        collected_process_nanos = nanos(CLOCK_PROCESS_CPUTIME_ID);
    }
    heartbeat_thread = 0; // each start has a new one
    const char *wish = getenv("OUTLIERPROBE_SAMPLING");
    samples->method = wish && strcmp(wish, "off") == 0 ? SAMPLING_OFF : 0;
}

static void collect_samples(void) {
    uint64_t now = ticks(), process_nanos = nanos(CLOCK_PROCESS_CPUTIME_ID), used = process_nanos - collected_process_nanos;
    uint64_t seen = collect_from_threads(sample_source, collected_ticks, now);
    samples->cpu_nanos += used;
    samples->kernel_nanos += new_kernel_nanos();
    uint64_t site = main_snapshots ? __atomic_load_n(&main_snapshots->now.site, __ATOMIC_RELAXED) : 0;
    if (site) want_object_at(site);

    // CPU time that no known thread used is that of new threads, or of some that have come and gone.
    static int64_t unseen_nanos;
    unseen_nanos += used - seen;
    if (unseen_nanos > SAMPLE_PERIOD_NANOS / 4) {
        keep_samples((struct stretch){RUNS_UNSEEN | OF_OTHER_THREAD, 0, unseen_nanos, collected_ticks, now});
        unseen_nanos = 0;
        list_threads();
    }
    collected_ticks = now;
    collected_process_nanos = process_nanos;
}

// A look that finds the thread blocked stands for the time that it has not run since the last such look, or over the last few.
// It costs more than the clock that may show it to be needless.
static void look_for_blocking(uint64_t now) {
    enum { LOOKS_REMEMBERED = 4 };
    const double least_idle_share = 0.03;
    static double idle_nanos;
    double since = nanos_between(looked_ticks, now), idle = since - advance_mark(&looked_cpu_nanos, known_threads[0].id, EXACT_TIME);
    looked_ticks = now;
    looks_since_blocked++;
    // Sparse looks would miss short blocks, which the thread itself has counted by its next call.
    static uint64_t blocked_before;
    uint64_t blocked_ticks = main_snapshots ? __atomic_load_n(&main_snapshots->blocked, __ATOMIC_RELAXED) : 0;
    if (nanos_between(blocked_before, blocked_ticks) >= least_idle_share * since) looks_since_blocked = 0;
    blocked_before = blocked_ticks;
    if (idle < least_idle_share * since) {
        idle_nanos = 0;
        return;
    }
    idle_nanos = idle_nanos + idle < LOOKS_REMEMBERED * since ? idle_nanos + idle : LOOKS_REMEMBERED * since;
    uint64_t address;
    enum activity blocked = why_blocked(&address);
    // A wait for a fast disk is over before /proc can show it, but the bytes that it moved remain.
    if (has_used_disk() && !blocked) blocked = BLOCKED_ON_FILE, address = 0;
    if (!blocked) return;
    if (blocked == BLOCKED_ASLEEP) samples->times_blocked += new_blocks();
    keep_samples((struct stretch){blocked, address, idle_nanos, now, now});
    idle_nanos = looks_since_blocked = 0;
}

bool sampler_wants_more_beats(void) { return looks_since_blocked < PATIENT_LOOKS; }

void sampler_beat(void) {
    enum { LEAST_COLLECTION_NANOS = 20000000, COLLECTIONS_BETWEEN_LISTS = 32 };
    static unsigned collections;
    if (!samples) return;
    uint64_t now = ticks();
    if (!heartbeat_thread) heartbeat_thread = syscall(SYS_gettid);
    look_for_blocking(now);
    if (collections > 0 && nanos_between(collected_ticks, now) < LEAST_COLLECTION_NANOS) return;

    // A host's first perf event may take milliseconds to open, which the program is not made to wait for.
    if (!samples->method) {
        if (!(sample_source = perf_source())) sample_source = timer_source();
    } else if (timer_awaits_signal()) {
        if (samples->method == SAMPLING_PERF) begin_watching_calls();
        else sample_source = timer_source();
    }
    collect_samples();
    // Once most samples are dropped, the threads need not be interrupted as often.
    if (sample_source && sample_interval_nanos < LONGEST_INTERVAL_NANOS &&
        samples->taken / sample_capacity >= 2 * sample_interval_nanos / SAMPLE_PERIOD_NANOS) {
        detach_threads(sample_source);
        sample_interval_nanos *= 2;
        attach_busy_threads(sample_source);
    }
    // Threads that stay idle show in no CPU time.
    if (++collections % COLLECTIONS_BETWEEN_LISTS == 0) list_threads();
    note_mappings(false);
}

void sampler_stop(void) {
    if (!samples) return;
    collect_samples();
    list_threads();
    detach_threads(sample_source);
    sample_source = NULL;
    note_mappings(true);
}
