// The recorder is preloaded into MPI programs and counts their calls. It judges nothing,
// prints nothing, and never makes a call fail: what it cannot count, it leaves uncounted.
#pragma once
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "abi.h"
#include "format.h"

#if !defined __linux__ || !defined __LP64__ || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "the recorder needs 64-bit little-endian Linux"
#endif

#pragma GCC visibility push(hidden)
#define EXPORT __attribute__((visibility("default")))
#define unlikely(x) __builtin_expect(!!(x), 0)

// For what every call runs: one copy of the function, with all that it calls inlined.
#define HOT __attribute__((noinline, flatten))

typedef int (*mpi_function)(word, ...);

static inline double clamp(double x, double low, double high) { return x < low ? low : x > high ? high : x; }

// The output function of SplitMix64.
static inline uint64_t mix(uint64_t x) {
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9u;
    x = (x ^ x >> 27) * 0x94D049BB133111EBu;
    return x ^ x >> 31;
}

// Returns the length, which is 0 if the file cannot be read. It may run in the program's calls, so it is no cancellation point.
static inline size_t read_small_file(const char *path, char *text, size_t size) {
    int saved = errno, fd = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    long length = fd < 0 ? 0 : syscall(SYS_read, fd, text, size - 1);
    if (fd >= 0) syscall(SYS_close, fd);
    if (length < 0) length = 0;
    text[length] = '\0';
    errno = saved;
    return length;
}

// ---- library.c: the program's MPI, found at run time.
// The recorder is not linked to it, since launchers and shells load the recorder too.

void *find_function(const char *name);
void *find_variable(const char *name);
void *open_library(void);
bool library_has(void *library, const char *name);
const char *library_path(void);

#define FOUND(find, name) ({ static void *found; found ? found : (found = find(name)); })
#define REAL(function) ((__typeof__(&function))FOUND(find_function, #function))

// A target is the function that one exported symbol stands in for.
struct target {
    mpi_function function;
    const char *name;
    unsigned call;
};
mpi_function resolve(struct target *target);

static inline mpi_function next(struct target *target) {
    return unlikely(!target->function) ? resolve(target) : target->function;
}

// ---- wrappers.c, which is generated.

extern struct target targets[]; // MPI_NAME, then PMPI_NAME, for each function
extern const unsigned target_count;
extern char call_names[]; // has room for all

// ---- exports.c

// Leaves only the functions that the program's MPI has: it numbers them, and lists them in call_names.
void fit_to_library(void);
extern unsigned call_count;

// ---- map.c: from words to pointers. A null value is an absent key.

struct map {
    struct slot { word key; void *value; bool taken; } *slots;
    size_t mask, taken;
};
bool map_put(struct map *map, word key, void *value);
void map_clear(struct map *map);

static inline struct slot *map_slot(const struct map *map, word key) {
    for (size_t i = key * 0x9E3779B97F4A7C15u >> 32;; i++) {
        struct slot *slot = &map->slots[i & map->mask];
        if (!slot->taken || slot->key == key) return slot;
    }
}

static inline void *map_get(const struct map *map, word key) {
    return map->slots ? map_slot(map, key)->value : NULL;
}

// ---- store.c: the memory that holds the counters.

extern struct header *header;
bool folder_is_local(void);      // whether the run's temporary folder is on a disk of this host
const char *shared_folder(void); // FOLDER/JOB for a folder of the run's that this host sees, or NULL
bool store_open(int rank);
void *store_block(uint64_t kind, size_t *size);
bool store_is_on_disk(void);
bool store_write(const char *prefix);
void *store_snapshot(size_t *size);

static inline void raise_flag(uint64_t flag) { __atomic_fetch_or(&header->flags, flag, __ATOMIC_RELAXED); }

// ---- deliver.c: counters that are not on disk go to the collector.

void meet_collector(bool through_mpi);
void meet_collector_at_last(void);
void deliver(void);

// ---- identity.c

void describe_process(void);

// ---- clock.c

struct moment { uint64_t ticks, nanos; }; // of the monotonic clock
extern bool clock_is_tsc;
struct moment read_both_clocks(void);
void clock_start(void);
double clock_seconds_per_tick(void);

static inline double nanos_between(uint64_t from_ticks, uint64_t to_ticks) { return 1e9 * header->seconds_per_tick * (int64_t)(to_ticks - from_ticks); }

#ifdef DRIVEN_CLOCK // by the program, so that a test can play a job of any length at once and exactly
__attribute__((visibility("default"))) uint64_t driven_nanos(clockid_t clock);
static inline uint64_t nanos(clockid_t clock) { return driven_nanos(clock); }
static inline uint64_t ticks(void) { return nanos(CLOCK_MONOTONIC); }
#else
static inline uint64_t nanos(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static inline uint64_t ticks(void) {
#ifdef __x86_64__
    if (!unlikely(!clock_is_tsc)) return __builtin_ia32_rdtsc();
#endif
    return nanos(CLOCK_MONOTONIC);
}
#endif

// ---- lifecycle.c

extern bool recording, calls_may_overlap;
extern MPI_Group world_group;
extern struct process *process;
void init_begins(void);
void world_started(void);
void world_ends(void);
void session_started(MPI_Session session);
void session_ends(void);
void finalize_ended(void);
void aborting(void);

// ---- phases.c

void mark_phase(int level, word argument);

#include "timeline.h"

// ---- thread.c: the time in calls. Each thread counts for itself, so none waits for another.

enum { MAX_INSPECTED_REQUESTS = 16, MAX_LOOPS = 32 };

struct thread {
    struct thread_totals *totals;
    struct timeline *line; // one for all threads, unless their calls may overlap
    void *frame;   // of the outermost wrapper in progress
    unsigned call; // the latest one

    // A run of polls.
    bool poll_missed;
    bool follows_poll, polls_nothing; // of this poll: the call before it was one that missed; all its requests are null
    unsigned tight_polls;
    uint64_t idle_ticks, cpu_mark_ticks, cpu_mark_nanos;

    // Loops of polls, each for one thing: a request, or a source and a tag.
    unsigned awaited_count, open_loops;
    uint64_t awaited[MAX_INSPECTED_REQUESTS]; // the things that this call needs
    bool receives, follows_find; // of this call: it takes a message or posts a receive; a poll has just found something
    uint64_t busy_ticks;         // of the pauses between calls that were neither tight nor idle, less any wait for a core
    uint64_t pauses, finds;      // how many pauses between calls were not tight, and how many polls have found something

    struct unlearnt { bool is_set, is_collective; MPI_Comm handle; } unlearnt; // the communicator of this call
    struct { MPI_Comm handle; struct comm *comm; } latest; // the entry of comms that was last asked for
    struct map comms, peers;
    uint64_t comms_epoch;
    struct peer_total *spare_peers;
    size_t spare_peer_count;
    struct plan **plan; // while a persistent request is made: where its messages are noted
    MPI_Request *requests; // those that are being started
    int request_capacity;

    struct thread *next_retired;
    struct loop {
        uint64_t thing, phase, site;
        uint64_t first, latest;      // the ticks of its polls
        uint64_t own_latest;         // by own_time, as are the end and the ticks of its pauses
        uint64_t pauses_seen, finds; // the thread's counts at the latest and at the first
        uint16_t call;
        int32_t polled;
        struct pauses { uint64_t start, end, count, ticks; } brief, slow; // stretches in which its pauses were mostly brief, or longer and alike
        uint64_t busy_before_brief;
        uint64_t pauses_since_access;    // to a window
    } loops[MAX_LOOPS];
};
void threads_start(void);
const struct snapshots *own_snapshots(void); // this thread's, or null
bool is_inside_mpi(void); // the calling thread
struct thread *enter(unsigned call, void *frame, void *site);
struct thread *enter_poll(unsigned call, void *frame, void *site);
void leave(struct thread *t);
void leave_poll(struct thread *t, bool found);

static inline void count_ticks(struct thread *t, uint64_t spent) {
    t->totals->calls[t->call].ticks += spent;
    t->totals->phases[header->phase].ticks += spent;
}

// ---- loops.c: loops that run between their polls.

enum { UNNAMED_THING = 0 }; // such as a flag in a window
void loops_start(void);
void end_last_loops(struct thread *t); // t may be null
void poll_in_loops(struct thread *t, bool found);
void call_in_loops(struct thread *t, uint64_t entered, uint64_t own_entered);
uint64_t flag_place(const void *variable, MPI_Count count, int rank, MPI_Aint displacement);
bool reads_again(uint64_t place);
void access_window(struct thread *t, uint64_t place); // t may be null

// ---- comm.c: what is known of a communicator.

struct comm {
    int rank, size;
    int peers; // the size of the remote group, if there is one
    bool inter, is_world;
    int *world_ranks; // of the peers, plus 2; 0 until asked for
    int degree, *neighbors;
    int slot; // in process->comms, where those with the same members share one
};
enum { NO_COMM_SLOT = -1, SLOT_OF_TWO_JOBS = -2 };
void comms_start(void);
void learn_world(void);
void comms_end(void);
struct comm *cached_comm(struct thread *t, MPI_Comm handle); // never calls MPI
struct comm *comm_of(struct thread *t, MPI_Comm handle);
int world_rank(struct comm *comm, MPI_Comm handle, int peer);

// ---- needs.c: which ranks a call needs.

struct need {
    int kind; // of a state
    union {
        int32_t peers[2];
        struct { uint32_t slot, sequence; };
    };
};
#define NEED(kind) ((struct need){kind})
struct need on_peers(struct thread *t, MPI_Comm comm, int dest, int source);
struct need on_members(struct thread *t, MPI_Comm comm, int kind);
void wait_for(struct thread *t, struct need need);
void wait_on_peers(struct thread *t, MPI_Comm comm, int dest, int source);
void wait_on_message(struct thread *t, MPI_Comm comm, int source, int tag);
void wait_on_members(struct thread *t, MPI_Comm comm, int kind);
void wait_for_requests(struct thread *t, int count, const struct handles *requests);
void post(const struct handles *request, struct need need);
void restart(struct thread *t, MPI_Request before, MPI_Request now);
void learn_comm(struct thread *t); // after a call that succeeded, if t->unlearnt is set

// ---- messages.c: the counting of messages, now or at each start of a persistent request.

void count_message(struct thread *t, uint64_t bytes, int world_peer);
void plan_begin(struct thread *t, struct plan **plan);
void plan_end(struct thread *t, const struct handles *request);
void remember_requests(struct thread *t, int count, const struct handles *requests);
void start_requests(struct thread *t, int count, const struct handles *requests);
void forget_request(const struct handles *request);

// ---- bytes.c: what each kind of call sends. These run only after the call succeeded,
// and look only at the arguments that the standard makes significant on this rank.

// A block of data for each peer. Where an array is null, all blocks have the same count or type.
struct blocks {
    int64_t count;
    const int *counts;
    const MPI_Count *large_counts;
    MPI_Datatype type;
    const struct handles *types;
};
#define BLOCKS(...) (&(const struct blocks){__VA_ARGS__})

void sent_to(struct thread *t, int64_t count, MPI_Datatype type, int dest, MPI_Comm comm);
void sent_to_window(struct thread *t, int64_t count, MPI_Datatype type, int target);
void sent_with_op(struct thread *t, int64_t count, MPI_Datatype type, int target, MPI_Op op);
void sent_whole(struct thread *t, const struct blocks *send);
void sent_from_root(struct thread *t, const struct blocks *send, int root, MPI_Comm comm);
void sent_to_root(struct thread *t, const struct blocks *send, int root);
void sent_scattered(struct thread *t, const struct blocks *send, int root, MPI_Comm comm);
void sent_gathered(struct thread *t, const void *buffer, const struct blocks *send, const struct blocks *recv, int root, MPI_Comm comm);
void sent_reduce_scattered(struct thread *t, const struct blocks *recv, MPI_Comm comm);
void sent_to_each(struct thread *t, const void *buffer, const struct blocks *send, const struct blocks *recv, MPI_Comm comm);
void sent_to_neighbors(struct thread *t, const struct blocks *send, MPI_Comm comm);
void sent_to_each_neighbor(struct thread *t, const struct blocks *send, MPI_Comm comm);

#pragma GCC visibility pop
