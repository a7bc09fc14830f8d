// The sampler notes what the rank's threads do, and at which address, up to 191 times a second.
// All but the timer's signal handler runs on the heartbeat's thread or while that is held up.
#pragma once
#include "recorder.h"
#include "sampler_format.h"

#include <sys/types.h>

#pragma GCC visibility push(hidden)

// ---- sampler.c. One thread at a time may call these.

void sampler_start(const struct snapshots *own); // on the thread that started MPI
void sampler_beat(void);
bool sampler_wants_more_beats(void); // the rank was blocked of late, and only beats see in what
void sampler_stop(void);

// ---- What the sampler's files share.

// The period is no simple fraction of a round time, so that it does not fall into step with a program.
enum { SAMPLE_PERIOD_NANOS = 5236068, MAX_SAMPLED_THREADS = 64 };

// A stretch of one thread's time. Its samples are spread evenly between the two ticks.
struct stretch {
    enum activity activity;
    uint64_t address, nanos, from, to;
};

// A source takes the samples of one thread at a time, each in a slot below MAX_SAMPLED_THREADS.
struct source {
    bool (*attach)(int slot, pid_t thread);
    int (*drain)(int slot, struct stretch *out); // returns how many it wrote
    void (*detach)(int slot);
};
enum { MAX_DRAINED = 256 };

extern struct samples *samples;
extern uint64_t sample_interval_nanos; // of the sources: a multiple of the period
void keep_samples(struct stretch stretch);

// ---- sampler_perf.c and sampler_timer.c. These return null where the source may not be used.

const struct source *perf_source(void);
const struct source *timer_source(void);
bool timer_awaits_signal(void); // the thread that started MPI blocked it at the last try, perhaps only to start another thread

// Perf events cannot see into the kernel. Beside them, a timer can note a thread's system calls.
void begin_watching_calls(void);
bool attach_timer(int slot, pid_t thread);
void retry_timer(int slot); // if attach_timer failed
void detach_timer(int slot);
bool timer_was_masked(int slot, uint64_t since); // its thread has blocked the signal since those ticks
uint64_t take_call(int slot, uint64_t from, uint64_t *nanos); // returns the address for up to *nanos in the kernel, and lowers that to fit

// ---- sampler_threads.c

struct thread_io { uint64_t read, written, reads, writes, disk_read, disk_written; }; // bytes and calls; all 0 if unknown

struct known_thread {
    pid_t id;
    int slot; // or NO_SLOT
    bool listed, is_worker, is_busy;
    uint64_t cpu_nanos;
    struct stretch unsampled;          // its CPU time since the last collection that had a sample
    struct thread_io io;               // as last read
    uint64_t file_io_credit;           // nanoseconds of kernel time that reads and writes can explain
    uint64_t user_nanos, ticked_nanos; // by the scheduler's ticks, without and with kernel time
};
enum { NO_SLOT = -1 };
extern struct known_thread *known_threads; // the first one started MPI
extern int known_thread_count;
extern pid_t heartbeat_thread;
bool begin_watching_threads(void);
void list_threads(void);
uint64_t collect_from_threads(const struct source *source, uint64_t from, uint64_t to);
void attach_busy_threads(const struct source *source);
void detach_threads(const struct source *source);
bool read_thread_file(pid_t thread, const char *name, char *text, size_t size);

struct thread_io read_thread_io(pid_t thread);

// Linux derives the number of a thread's CPU clock from the thread's.
enum cpu_clock { TICKED_TIME, TICKED_USER_TIME, EXACT_TIME };
static inline clockid_t thread_clock(pid_t thread, enum cpu_clock which) { return ~(unsigned)thread << 3 | 4 | which; }
uint64_t advance_mark(uint64_t *mark, pid_t thread, enum cpu_clock which);

// ---- sampler_blocked.c

bool has_used_disk(void); // whether the thread that started MPI has, since this was last asked
uint64_t new_blocks(void);
enum activity why_blocked(uint64_t *address); // 0 if the thread that started MPI is not blocked

// ---- sampler_objects.c

void open_objects(size_t size);
void want_object_at(uint64_t address);
void note_mappings(bool at_end);

// ---- mappings.c and sharing.c. One thread at a time may call these.

struct mapping {
    uint64_t start, end, offset, inode;
    char permissions[5];
    const char *path;
};
bool each_mapping(void (*visit)(const struct mapping *));
void learn_mpi_mappings(void); // as MPI has started
void note_sharing(const struct mapping *m);
void store_sharing(void);

#pragma GCC visibility pop
