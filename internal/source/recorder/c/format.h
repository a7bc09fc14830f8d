// The layout of a counters file. ../counters/format.go reads it and explains the fields.
#pragma once
#include <stdint.h>

#define MAGIC "OPCOUNT\n"
enum { FORMAT_VERSION = 2, MAX_PHASES = 128, SIZE_BINS = 64 };
enum { STATE_RUNNING = 1, STATE_FINALIZED, STATE_ABORTED, STATE_EXITED, STATE_FOREIGN };
enum {
    FLAG_OVERLAP = 1, FLAG_SPILLED = 2, FLAG_MANY_PHASES = 4, FLAG_OUT_OF_MEMORY = 8, FLAG_MANY_THREADS = 16,
    FLAG_LOOPS_WAIT = 32, FLAG_LOOPS_WORK = 64, FLAG_SHARES_MEMORY = 128,
};
enum { KIND_THREAD = 1, KIND_PEERS, KIND_PROCESS, KIND_PHASE_NAMES, KIND_SNAPSHOTS, KIND_ANCHORED };

struct header {
    char magic[8];
    uint64_t version, length, total;
    uint64_t instance, world, machine;
    uint64_t rank, ranks;
    uint64_t state, flags;
    int64_t start_unix_nanos;
    double seconds_per_tick;
    uint64_t start, beat;
    uint64_t phase, phase_since;
    uint64_t calls;
    char host[256], command[256];
    uint64_t cpus[64];
    struct { uint64_t level, ticks; } phases[MAX_PHASES];
    char names[];
};

struct block_head { uint64_t kind, length; };

struct call_total { uint64_t count, bytes, ticks; };

struct thread_totals {
    uint64_t call, since;
    uint64_t poll, poll_since;
    struct { uint64_t ticks, bytes; } phases[MAX_PHASES];
    uint64_t sizes[SIZE_BINS];
    struct call_total calls[];
};

struct peer_total { uint64_t rank, bytes, messages; };

enum { MAX_COMMS = 500, WORLD_KEY = 1, PHASE_NAME_SIZE = 63 };

struct process {
    uint64_t nanos_before_init, nanos_after_finalize, exit_status;
    struct { uint32_t key, collectives; } comms[MAX_COMMS];
};

struct phase_name { char text[PHASE_NAME_SIZE]; uint8_t holds; };

// What a thread is doing; ../waits/state.go explains the kinds and the fields. Times are ticks.
enum { WORKING = 2, IN_OWN_FILE, IN_SHARED_FILE, IN_LOCAL_CALL, ON_PEERS, ON_PARTNERS, ON_ANYONE, ON_ANOTHER_JOB, ON_MEMBERS, ON_ALL_MEMBERS, ON_MEMBERS_PROGRESS };
// A state is open while its run of polls goes on. Once that has given up, the loop around it may still go on.
enum { STATE_IS_OPEN = 0x80, STATE_DOZES = 0x40, STATE_MAY_GO_ON = 0x20, STATE_FLAGS = 0xe0 };
enum { STATE_IN_LOOP = STATE_DOZES, STATE_SERVES = STATE_MAY_GO_ON }; // the same bits, on a state of work
enum { MAX_PEERS = 4, NO_PEER = -1, ANY_RANK = -2, SITE_BITS = 9 };

struct state {
    uint8_t kind, phase;
    uint16_t call;
    float since, until, work;
    union { float queued, earlier; };
    union { float blocked, earlier_end; };
    union { float in_file, queued_in_call; };
    uint32_t comm, sequence;
    union { int32_t peers[MAX_PEERS]; struct loop_state { int32_t polled; float pause, since, until; } loop; };
    float longest_call;
    uint64_t site;
};

struct snapshots {
    uint64_t shift, first, count, capacity; // states[i] is at the instant of cell first + i, and a cell is 2^shift nanoseconds
    uint64_t is_doubling, has_ended;
    uint64_t queued, blocked; // ticks outside MPI, in all
    uint64_t receives, wildcards;
    uint64_t now_work; // the burst before the state now
    struct state now; // the call in progress, or else the latest
    uint32_t sites[1 << SITE_BITS]; // calls, by a hash of the function and of where it was called
    struct state states[];
};

struct anchored {
    uint64_t shift, count, capacity; // each time is a multiple of 2^shift
    struct anchored_state { uint64_t sequence, time, unix_nanos; struct state state; } states[];
};
