// Starts and ends the recording, and keeps a sign of life in the counters.
#include "recorder.h"
#include "sampler.h"

#include <signal.h>

bool recording, calls_may_overlap;
MPI_Group world_group;
struct process *process;

static pthread_mutex_t state_lock = PTHREAD_MUTEX_INITIALIZER; // over beats and changes of state
static pid_t owner;
static bool world_is_up;
static int sessions;
static uint64_t loaded_nanos, init_nanos, finalized_nanos;

static double seconds_since(uint64_t then) { return (ticks() - then) * header->seconds_per_tick; }

static void beat(void) {
    header->seconds_per_tick = clock_seconds_per_tick();
    header->beat = ticks();
}

static void share_counters(void) {
    if (!store_is_on_disk()) deliver();
}

// All ranks wake at the same multiples of a power of two. A beat takes the core from its rank, and ranks that
// wait for each other would otherwise each lose the time of everybody's beats.
static void sleep_in_step(double about_seconds) {
    uint64_t period = UINT64_C(1) << (63 - __builtin_clzll(1.4e9 * about_seconds));
    usleep((period - nanos(CLOCK_REALTIME) % period) / 1000 + 1);
}

// A beat takes the core for some 30 microseconds, so it slows down as the run gets longer.
static double seconds_to_next_beat(void) {
    double run = seconds_since(header->start);
    return sampler_wants_more_beats() ? clamp(run / 500, 0.005, 0.25) : clamp(run / 16, 0.03, 0.25);
}

// A rank that is killed outside MPI leaves no other trace of how long it computed.
static void *heartbeat(void *unused) {
    uint64_t shared = 0;
    for (bool running = true; running;) {
        sleep_in_step(shared ? seconds_to_next_beat() : 0.005); // the first starts the sampling
        pthread_mutex_lock(&state_lock);
        running = header->state == STATE_RUNNING;
        if (running) {
            beat();
            sampler_beat();
            // All ranks together write to the collector or the file server at most 500 times a second.
            if (!shared || seconds_since(shared) > header->ranks / 500.0) {
                share_counters();
                shared = ticks();
            }
        }
        pthread_mutex_unlock(&state_lock);
    }
    return unused;
}

static void start_heartbeat(void) {
    // The program's signals must not be handled on a thread that it does not know.
    sigset_t all, before;
    sigfillset(&all);
    // A profiler's SIGPROF is for whichever thread runs. Blocked here, it would go to one that sleeps, and wake it.
    sigdelset(&all, SIGPROF);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    pthread_t thread;
    if (pthread_create(&thread, NULL, heartbeat, NULL) == 0) pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static bool open_counters(int rank, int ranks, uint64_t state, bool through_mpi) {
    clock_start();
    meet_collector(through_mpi);
    if (!store_open(rank)) return false;
    owner = getpid();
    header->ranks = ranks;
    header->state = state;
    describe_process();
    if (state == STATE_FOREIGN) snprintf(header->command, sizeof header->command, "%s", library_path());
    beat();
    header->start_unix_nanos = nanos(CLOCK_REALTIME);
    header->start = header->phase_since = header->beat;
    __atomic_thread_fence(__ATOMIC_RELEASE);
    memcpy(header->magic, MAGIC, sizeof header->magic);
    return true;
}

// Says whether to record. A library of an unknown ABI is reported, and its calls are only passed on.
static bool may_start(void) {
    fit_to_library();
    if (!getenv("OUTLIERPROBE_COUNTERS")) return false;
    if (header) return header->state != STATE_FOREIGN && owner == getpid();
    if (abi_bind()) return true;
    if (open_counters(0, 1, STATE_FOREIGN, false)) share_counters();
    return false;
}

static void note_exit_status(int status, void *unused) {
    if (owner == getpid()) process->exit_status = status & 0xFF;
}

static bool open_process(void) {
    size_t size = sizeof *process;
    if (!(process = store_block(KIND_PROCESS, &size))) return false;
    process->nanos_before_init = ticks_between(loaded_nanos, init_nanos);
    on_exit(note_exit_status, NULL);
    return true;
}

// Recording starts again when a program opens a session after it closed its last.
static void start(MPI_Group world) {
    int rank, ranks;
    REAL(PMPI_Group_rank)(world, &rank);
    REAL(PMPI_Group_size)(world, &ranks);
    if (!process) {
        learn_mpi_mappings();
        if (header || !open_counters(rank, ranks, STATE_RUNNING, world_is_up)) return;
        if (!open_process()) return;
        timelines_start();
        threads_start();
    }
    world_group = world;
    comms_start();
    header->state = STATE_RUNNING;
    sampler_start(own_snapshots());
    recording = true;
    start_heartbeat();
}

static void finish(uint64_t state) {
    if (!recording || owner != getpid()) return;
    recording = false;
    uint64_t end = ticks(); // before any wait for a beat that is being delivered
    // This may be a signal handler that interrupted the lock's holder, so the wait is bounded.
    struct timespec deadline = {time(NULL) + 15, 0};
    if (pthread_mutex_timedlock(&state_lock, &deadline) != 0) return;
    beat();
    header->beat = end;
    sampler_stop();
    header->state = state;
    if (state == STATE_FINALIZED && world_is_up) meet_collector_at_last();
    share_counters();
    pthread_mutex_unlock(&state_lock);
}

static void end_recording(void) {
    if (!recording) return;
    finish(STATE_FINALIZED);
    comms_end();
    REAL(PMPI_Group_free)(&world_group);
}

void world_started(void) {
    if (!may_start()) return;
    int level;
    REAL(PMPI_Query_thread)(&level);
    calls_may_overlap |= level == MPI_THREAD_MULTIPLE;
    world_is_up = true;
    if (recording) return;
    MPI_Group world = 0;
    REAL(PMPI_Comm_group)(MPI_COMM_WORLD, &world);
    start(world);
    if (recording) learn_world();
}

void world_ends(void) {
    if (sessions == 0) end_recording();
    world_is_up = false;
}

void session_started(MPI_Session session) {
    if (!may_start()) return;
    calls_may_overlap = true;
    __atomic_add_fetch(&sessions, 1, __ATOMIC_RELAXED);
    MPI_Group world = 0;
    if (!recording && REAL(PMPI_Group_from_session_pset)(session, "mpi://WORLD", &world) == MPI_SUCCESS) start(world);
}

void session_ends(void) {
    if (__atomic_sub_fetch(&sessions, 1, __ATOMIC_RELAXED) == 0 && !world_is_up) end_recording();
}

void aborting(void) { finish(STATE_ABORTED); }

__attribute__((constructor)) static void loading(void) { loaded_nanos = nanos(CLOCK_MONOTONIC); }

void init_begins(void) {
    if (!header) each_mapping(note_sharing); // all that is there by now is the program's
    init_nanos = nanos(CLOCK_MONOTONIC);
}

void finalize_ended(void) { finalized_nanos = nanos(CLOCK_MONOTONIC); }

__attribute__((destructor)) static void exiting(void) {
    enum { NOTABLE_NANOS = 100000000 };
    if (!process || owner != getpid()) return;
    if (recording || !finalized_nanos) {
        finish(STATE_EXITED);
        return;
    }
    process->nanos_after_finalize = nanos(CLOCK_MONOTONIC) - finalized_nanos;
    if (process->exit_status != 0 || process->nanos_after_finalize >= NOTABLE_NANOS) share_counters();
}
