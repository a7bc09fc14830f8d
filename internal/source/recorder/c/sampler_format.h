// The layout of the sampler's blocks. ../counters/samples.go reads them and explains the fields.
#pragma once
#include <stdint.h>

enum { KIND_SAMPLES = 16, KIND_OBJECTS };

enum {
    SAMPLING_PERF = 1,
    SAMPLING_TIMER,
    SAMPLING_OFF,
    SAMPLING_OLD_KERNEL,   // no perf events, and a CPU timer could cut a sleep short
    SAMPLING_SIGNAL_TAKEN, // no perf events, and the program handles, blocks or waits for SIGURG
};

enum activity {
    RUNS_PROGRAM = 1,
    RUNS_KERNEL,
    RUNS_FILE_IO, // in the kernel, as when a write only fills the page cache
    RUNS_UNSEEN,  // CPU time that no source sampled
    BLOCKED_ON_FILE,
    BLOCKED_ASLEEP,
    BLOCKED_ON_LOCK,
    BLOCKED_ON_THREADS, // while another thread of the rank runs
    BLOCKED_OTHERWISE,
    BLOCKED_ON_CHILD,
};

enum { OF_OTHER_THREAD = 0x80 }; // added to the activity of all but the thread that started MPI

enum { FOR_MEMORY = 1 }; // the address of kernel time for page faults and mappings

enum { ACTIVITY_SHIFT = 56, BUILD_ID_BYTES = 32, SHARED_FILES = 8 };

struct sample { uint64_t ticks, place; }; // the place is an address, with the activity in its top byte

struct samples {
    uint64_t method, period_nanos, taken;
    uint64_t cpu_nanos, kernel_nanos, main_cpu_nanos, times_blocked, threads, threads_per_core;
    uint64_t reads, writes, bytes_read, new_bytes;
    uint64_t cpus[64], shared_files[SHARED_FILES];
    struct sample kept[];
};

struct object {
    uint64_t length; // with the path, and a multiple of 8; 0 ends the list
    uint64_t start, end, offset, inode, replaced;
    uint64_t file_size, modified_unix_nanos;
    uint64_t build_id_length;
    uint8_t build_id[BUILD_ID_BYTES];
    char path[];
};
