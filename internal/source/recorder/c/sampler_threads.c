// Finds the rank's threads, has the busy ones sampled, and notes how many cores they may use.
// Nothing here allocates after the start, since the recording may end in a signal handler.
#include "sampler.h"

#include <sched.h>

enum { MAX_KNOWN_THREADS = 512, BUSY_NANOS = 200000, WORKER_NANOS = 20000000 };
// Generous bounds on what the kernel needs to read or write.
enum { NANOS_PER_FILE_BYTE = 10, NANOS_PER_FILE_CALL = 5000 };

struct known_thread *known_threads;
int known_thread_count;
pid_t heartbeat_thread;

static bool slot_is_taken[MAX_SAMPLED_THREADS];

bool read_thread_file(pid_t thread, const char *name, char *text, size_t size) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/%s", thread, name);
    return read_small_file(path, text, size);
}

// Moves *mark up to the thread's clock and returns by how much. A thread that has ended has no clock.
uint64_t advance_mark(uint64_t *mark, pid_t thread, enum cpu_clock which) {
    struct timespec time;
    if (clock_gettime(thread_clock(thread, which), &time) != 0) return 0;
    uint64_t before = *mark;
    *mark = time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
    return *mark > before ? *mark - before : 0;
}

struct thread_io read_thread_io(pid_t thread) {
    char text[256];
    struct thread_io io = {0};
    if (read_thread_file(thread, "io", text, sizeof text))
        sscanf(text, "rchar: %lu wchar: %lu syscr: %lu syscw: %lu read_bytes: %lu write_bytes: %lu",
               &io.read, &io.written, &io.reads, &io.writes, &io.disk_read, &io.disk_written);
    return io;
}

// Returns how much kernel time the thread's reads and writes since the last call can explain.
static uint64_t new_file_io_cost(struct known_thread *t) {
    struct thread_io io = read_thread_io(t->id), before = t->io;
    if (!io.reads && !io.writes) return 0; // the thread has ended
    t->io = io;
    uint64_t read = io.read - before.read, written = io.written - before.written, reads = io.reads - before.reads;
    uint64_t bytes = read + written, calls = reads + io.writes - before.writes;
    samples->reads += reads;
    samples->writes += calls - reads;
    samples->bytes_read += read;
    samples->new_bytes += written + io.disk_read - before.disk_read;
    // Calls that mostly move nothing only poll.
    return bytes * NANOS_PER_FILE_BYTE + (calls <= bytes ? calls : 0) * NANOS_PER_FILE_CALL;
}

static struct known_thread *know_thread(pid_t id) {
    for (int i = 0; i < known_thread_count; i++)
        if (known_threads[i].id == id) return &known_threads[i];
    if (known_thread_count == MAX_KNOWN_THREADS) return NULL;
    struct known_thread *t = &known_threads[known_thread_count++];
    // Those that are there from the start may be MPI's own, and count as workers only once they work.
    *t = (struct known_thread){.id = id, .slot = NO_SLOT, .is_worker = known_thread_count == 1 || samples->threads > 0};
    advance_mark(&t->cpu_nanos, id, EXACT_TIME);
    advance_mark(&t->ticked_nanos, id, TICKED_TIME);
    advance_mark(&t->user_nanos, id, TICKED_USER_TIME);
    return t;
}

bool begin_watching_threads(void) {
    if (!(known_threads = calloc(MAX_KNOWN_THREADS, sizeof *known_threads))) return false;
    struct known_thread *first = know_thread(syscall(SYS_gettid));
    first->io = read_thread_io(first->id);
    return true;
}

static void add_affinity(pid_t thread) {
    uint64_t cpus[sizeof samples->cpus / sizeof *samples->cpus];
    if (sched_getaffinity(thread, sizeof cpus, (cpu_set_t *)cpus) != 0) return;
    for (size_t i = 0; i < sizeof cpus / sizeof *cpus; i++) samples->cpus[i] |= cpus[i];
}

// Counts the rank's CPUs that are hardware threads of the core that it is on.
static uint64_t count_threads_per_core(void) {
    char path[96], list[128];
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", sched_getcpu());
    if (!read_small_file(path, list, sizeof list)) return 1;
    uint64_t count = 0;
    for (char *at = list; *at >= '0' && *at <= '9'; at += *at == ',') {
        unsigned long first = strtoul(at, &at, 10), last = *at == '-' ? strtoul(at + 1, &at, 10) : first;
        for (unsigned long cpu = first; cpu <= last && cpu < 8 * sizeof samples->cpus; cpu++) count += samples->cpus[cpu / 64] >> cpu % 64 & 1;
    }
    return count ? count : 1;
}

void list_threads(void) {
    int fd = open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0) return;
    for (int i = 1; i < known_thread_count; i++) known_threads[i].listed = false;
    struct entry { uint64_t inode, offset; unsigned short length; char type, name[]; };
    uint64_t entries[512], workers = 0;
    for (long size; (size = syscall(SYS_getdents64, fd, entries, sizeof entries)) > 0;) {
        for (char *at = (char *)entries; at < (char *)entries + size; at += ((struct entry *)at)->length) {
            pid_t id = atoi(((struct entry *)at)->name);
            struct known_thread *t = id > 0 && id != heartbeat_thread ? know_thread(id) : NULL;
            if (!t) continue;
            t->listed = true;
            workers += t->is_worker;
            add_affinity(id);
        }
    }
    close(fd);
    // OpenMP's threads may be older than MPI's, and never work.
    const char *asked = getenv("OMP_NUM_THREADS");
    if (asked && atoi(asked) > (int)workers && atoi(asked) <= known_thread_count) workers = atoi(asked);
    if (workers <= samples->threads) return;
    samples->threads = workers;
    samples->threads_per_core = count_threads_per_core();
}

static void keep_kernel_time(const struct known_thread *t, struct stretch s, double file_share, unsigned whose) {
    while (s.nanos) {
        struct stretch part = s;
        if (t->slot != NO_SLOT && samples->method == SAMPLING_PERF) part.address = take_call(t->slot, s.from, &part.nanos);
        s.from += ticks_between(s.from, s.to) * ((double)part.nanos / s.nanos);
        s.nanos -= part.nanos;
        uint64_t file_nanos = file_share * part.nanos;
        keep_samples((struct stretch){RUNS_FILE_IO | whose, part.address, file_nanos, part.from, s.from});
        keep_samples((struct stretch){RUNS_KERNEL | whose, part.address, part.nanos - file_nanos, part.from, s.from});
    }
}

// An unprivileged process cannot see what the kernel does for it. Kernel time is taken for file I/O as far as
// the thread's reads and writes explain it. A call may be counted a beat before its time is, so the credit fades slowly.
static void keep_stretches(struct known_thread *t, struct stretch *stretches, int count) {
    uint64_t kernel_nanos = 0;
    for (int i = 0; i < count; i++)
        if (stretches[i].activity == RUNS_KERNEL) kernel_nanos += stretches[i].nanos;
    t->file_io_credit = t->file_io_credit / 2 + (kernel_nanos ? new_file_io_cost(t) : 0);
    unsigned whose = t == known_threads ? 0 : OF_OTHER_THREAD;
    double file_share = t->file_io_credit >= kernel_nanos ? 1 : (double)t->file_io_credit / kernel_nanos;
    for (struct stretch *s = stretches; s < stretches + count; s++) {
        if (s->activity == RUNS_KERNEL) keep_kernel_time(t, *s, file_share, whose);
        else keep_samples((struct stretch){s->activity | whose, s->address, s->nanos, s->from, s->to});
    }
    if (kernel_nanos && t->slot != NO_SLOT && samples->method == SAMPLING_PERF) retry_timer(t->slot);
}

static void detach_thread(const struct source *source, struct known_thread *t) {
    if (t->slot == NO_SLOT) return;
    // Perf events show time in the kernel only at the next sample, which will not come.
    if (samples->method == SAMPLING_PERF && t->unsampled.nanos > sample_interval_nanos) keep_stretches(t, &t->unsampled, 1);
    t->unsampled.nanos = 0;
    source->detach(t->slot);
    slot_is_taken[t->slot] = false;
    advance_mark(&t->ticked_nanos, t->id, TICKED_TIME);
    advance_mark(&t->user_nanos, t->id, TICKED_USER_TIME);
    t->slot = NO_SLOT;
}

void detach_threads(const struct source *source) {
    for (int i = 0; i < known_thread_count; i++) detach_thread(source, &known_threads[i]);
}

// When all slots are taken, an idle thread gives up its own.
static int vacant_slot(const struct source *source) {
    for (int slot = 0; slot < MAX_SAMPLED_THREADS; slot++)
        if (!slot_is_taken[slot]) return slot;
    for (int i = 1; i < known_thread_count; i++) {
        int slot = known_threads[i].slot;
        if (slot == NO_SLOT || known_threads[i].is_busy) continue;
        detach_thread(source, &known_threads[i]);
        return slot;
    }
    return NO_SLOT;
}

void attach_busy_threads(const struct source *source) {
    for (int i = 0; i < known_thread_count; i++) {
        struct known_thread *t = &known_threads[i];
        int slot = t->slot == NO_SLOT && (t->is_busy || i == 0) ? vacant_slot(source) : NO_SLOT;
        if (slot == NO_SLOT || !source->attach(slot, t->id)) continue;
        slot_is_taken[slot] = true;
        t->slot = slot;
    }
}

// Of a thread without a source, only the split between the program and the kernel is known.
static int estimate_stretches(struct known_thread *t, uint64_t used, uint64_t from, uint64_t to, struct stretch *out) {
    uint64_t ticked = advance_mark(&t->ticked_nanos, t->id, TICKED_TIME), user = advance_mark(&t->user_nanos, t->id, TICKED_USER_TIME);
    uint64_t kernel_nanos = ticked > user ? (double)used * (ticked - user) / ticked : 0;
    out[0] = (struct stretch){RUNS_KERNEL, 0, kernel_nanos, from, to};
    out[1] = (struct stretch){RUNS_UNSEEN, 0, used - kernel_nanos, from, to};
    return 2;
}

// A timer that stood still for several periods leaves no fair draw of the thread's time.
static bool timer_missed_time(const struct known_thread *t, int samples_drained, uint64_t used, uint64_t from) {
    return samples->method == SAMPLING_TIMER && timer_was_masked(t->slot, from) && (samples_drained + 3) * sample_interval_nanos < used;
}

static uint64_t collect_from_thread(const struct source *source, struct known_thread *t, uint64_t from, uint64_t to) {
    static struct stretch stretches[MAX_DRAINED];
    uint64_t used = advance_mark(&t->cpu_nanos, t->id, EXACT_TIME);
    t->is_busy = used >= BUSY_NANOS;
    t->is_worker |= t->is_busy && t->cpu_nanos >= WORKER_NANOS && nanos_between(from, to) < 4.0 * used;
    if (t->slot != NO_SLOT) {
        int count = source->drain(t->slot, stretches);
        if (timer_missed_time(t, count, used, from)) count = estimate_stretches(t, used, from, to, stretches);
        keep_stretches(t, stretches, count);
        t->unsampled = (struct stretch){RUNS_KERNEL, 0, count ? 0 : t->unsampled.nanos + used, t->unsampled.nanos ? t->unsampled.from : from, to};
    } else if (used) {
        keep_stretches(t, stretches, estimate_stretches(t, used, from, to, stretches));
    }
    return used;
}

// Keeps the samples of all known threads, and returns the CPU time that they and the heartbeat used.
uint64_t collect_from_threads(const struct source *source, uint64_t from, uint64_t to) {
    static uint64_t heartbeat_nanos;
    uint64_t used = heartbeat_thread ? advance_mark(&heartbeat_nanos, heartbeat_thread, EXACT_TIME) : 0;
    for (int i = known_thread_count - 1; i >= 0; i--) {
        struct known_thread *t = &known_threads[i];
        uint64_t its_nanos = collect_from_thread(source, t, from, to);
        used += its_nanos;
        if (i == 0) samples->main_cpu_nanos += its_nanos;
        if (t->listed || i == 0) continue;
        detach_thread(source, t);
        *t = known_threads[--known_thread_count];
    }
    if (source) attach_busy_threads(source);
    return used;
}
