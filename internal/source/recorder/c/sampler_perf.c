// Samples by perf events: the kernel writes into a ring, on any kernel and whatever the program does with signals.
// Only user code is sampled, which needs no privilege up to perf_event_paranoid 2.
#include "sampler.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/prctl.h>

// A ring of one page holds two thirds of a second.
static struct perf_ring {
    struct perf_event_mmap_page *control; // the ring is the next page
    uint64_t cpu_nanos, ticks;            // of the latest sample
    bool lost_some;
} perf_rings[MAX_SAMPLED_THREADS];

static int open_perf_event(pid_t thread) {
    struct perf_event_attr event = {
        .type = PERF_TYPE_SOFTWARE, .size = PERF_ATTR_SIZE_VER3, .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = sample_interval_nanos, .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TIME | PERF_SAMPLE_READ,
        .exclude_kernel = 1, .exclude_hv = 1, .use_clockid = 1, .clockid = CLOCK_MONOTONIC,
    };
    return syscall(SYS_perf_event_open, &event, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

// The mapping keeps the event alive, so no descriptor stays open for the program to close or count.
static bool attach_perf(int slot, pid_t thread) {
    int fd = open_perf_event(thread);
    if (fd < 0) return false;
    void *memory = mmap(NULL, 2 * getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    perf_rings[slot] = (struct perf_ring){.control = memory, .ticks = ticks()};
    if (memory == MAP_FAILED) return false;
    attach_timer(slot, thread);
    return true;
}

static void detach_perf(int slot) {
    munmap(perf_rings[slot].control, 2 * getpagesize());
    detach_timer(slot);
}

static uint64_t ring_word(const struct perf_ring *ring, uint64_t position, int index) {
    const uint64_t *words = (const uint64_t *)((const char *)ring->control + getpagesize());
    return words[(position / 8 + index) % (getpagesize() / 8)];
}

// A period that ends in the kernel makes no sample. Each sample carries the thread's CPU time, which shows those gaps.
static int drain_perf(int slot, struct stretch *out) {
    struct perf_ring *ring = &perf_rings[slot];
    uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE), tail = ring->control->data_tail;
    uint64_t now_nanos = nanos(CLOCK_MONOTONIC), now = ticks();
    int count = 0;
    while (tail < head && count + 2 <= MAX_DRAINED) {
        union { uint64_t word; struct perf_event_header header; } record = {ring_word(ring, tail, 0)};
        if (record.header.type == PERF_RECORD_SAMPLE) {
            uint64_t address = ring_word(ring, tail, 1), time = ring_word(ring, tail, 2), cpu_nanos = ring_word(ring, tail, 3);
            uint64_t when = now - (int64_t)(1e-9 * (int64_t)(now_nanos - time) / header->seconds_per_tick);
            uint64_t periods = (cpu_nanos - ring->cpu_nanos + sample_interval_nanos / 2) / sample_interval_nanos;
            if (periods > 1) {
                enum activity gap = ring->lost_some ? RUNS_UNSEEN : RUNS_KERNEL;
                uint64_t half_step = when > ring->ticks ? (when - ring->ticks) / periods / 2 : 0;
                out[count++] = (struct stretch){gap, 0, (periods - 1) * sample_interval_nanos, ring->ticks + half_step, when - half_step};
            }
            out[count++] = (struct stretch){RUNS_PROGRAM, address, sample_interval_nanos, when, when};
            *ring = (struct perf_ring){ring->control, cpu_nanos, when, false};
        } else {
            ring->lost_some = true;
        }
        tail += record.header.size;
    }
    __atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
    return count;
}

const struct source *perf_source(void) {
    static const struct source source = {attach_perf, drain_perf, detach_perf};
    // A seccomp filter may answer a call that it forbids by killing the process, as systemd's do.
    if (prctl(PR_GET_SECCOMP, 0, 0, 0, 0) > 0 || !attach_perf(0, known_threads[0].id)) return NULL;
    detach_perf(0);
    samples->method = SAMPLING_PERF;
    begin_watching_calls();
    return &source;
}
