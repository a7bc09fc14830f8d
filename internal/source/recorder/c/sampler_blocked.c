// Says what a thread is blocked in, from the system call that /proc shows for it.
#include "sampler.h"

// The link is read, not followed: a file server that holds up the thread would hold up a stat too.
static enum activity blocked_on_descriptor(unsigned long fd) {
    char path[48], target[16] = "";
    snprintf(path, sizeof path, "/proc/self/fd/%d", (int)fd);
    bool is_file = readlink(path, target, sizeof target - 1) > 0 && target[0] == '/' && fcntl(fd, F_GETPIPE_SZ) < 0;
    return is_file && (strncmp(target, "/dev/", 5) != 0 || strncmp(target, "/dev/shm/", 9) == 0) ? BLOCKED_ON_FILE : BLOCKED_OTHERWISE;
}

static enum activity blocked_in_call(long number, const unsigned long *arguments, bool is_main) {
    unsigned long first = arguments[0], second = arguments[1];
    switch (number) {
    case SYS_read: case SYS_write: case SYS_readv: case SYS_writev: case SYS_sendfile:
        return blocked_on_descriptor(first);
    case SYS_pread64: case SYS_pwrite64: case SYS_preadv: case SYS_pwritev: case SYS_lseek:
    case SYS_fsync: case SYS_fdatasync: case SYS_sync: case SYS_syncfs: case SYS_msync:
    case SYS_openat: case SYS_close: case SYS_ftruncate: case SYS_truncate: case SYS_fallocate:
    case SYS_fstat: case SYS_newfstatat: case SYS_statfs: case SYS_faccessat: case SYS_getdents64:
    case SYS_unlinkat: case SYS_mkdirat: case SYS_io_getevents:
#ifdef __x86_64__
    case SYS_open: case SYS_creat: case SYS_stat: case SYS_lstat: case SYS_access:
    case SYS_unlink: case SYS_mkdir: case SYS_rename: case SYS_renameat: case SYS_sync_file_range:
#endif
        return BLOCKED_ON_FILE;
    case SYS_nanosleep: case SYS_clock_nanosleep:
        return BLOCKED_ASLEEP;
    // A wait for no descriptor is a sleep.
#ifdef __x86_64__
    case SYS_select:
#endif
    case SYS_pselect6:
        return (int)first == 0 ? BLOCKED_ASLEEP : BLOCKED_OTHERWISE;
#ifdef __x86_64__
    case SYS_poll:
#endif
    case SYS_ppoll:
        return second == 0 ? BLOCKED_ASLEEP : BLOCKED_OTHERWISE;
    // An event loop that waits for a time is how asyncio and Go sleep. MPI's own threads always wait so,
    // but only Go leaves out the size of the signal mask.
#ifdef __x86_64__
    case SYS_epoll_wait:
#endif
    case SYS_epoll_pwait:
        return (int)arguments[3] > 0 && (is_main || (number == SYS_epoll_pwait && arguments[5] == 0)) ? BLOCKED_ASLEEP : BLOCKED_OTHERWISE;
    case SYS_futex: case SYS_flock: case SYS_fcntl: case SYS_semtimedop:
        return BLOCKED_ON_LOCK;
    case SYS_wait4: case SYS_waitid:
        return BLOCKED_ON_CHILD;
    }
    return BLOCKED_OTHERWISE;
}

// The file has "running", or a call's number, six arguments, the stack pointer and the address,
// or -1 and those two for a thread that is stopped or waits for a page.
static enum activity activity_of(pid_t thread, uint64_t *address) {
    char text[256];
    long number;
    unsigned long a[6], last;
    if (!read_thread_file(thread, "syscall", text, sizeof text)) return 0;
    int fields = sscanf(text, "%ld %lx %lx %lx %lx %lx %lx %*x %lx", &number, a, a + 1, a + 2, a + 3, a + 4, a + 5, &last);
    if (fields < 3) return RUNS_PROGRAM;
    if (fields == 8) {
        *address = last;
        return blocked_in_call(number, a, thread == known_threads[0].id);
    }
    *address = a[1];
    const char *state = read_thread_file(thread, "stat", text, sizeof text) ? strrchr(text, ')') : NULL;
    return state && strncmp(state, ") D", 3) == 0 ? BLOCKED_ON_FILE : BLOCKED_OTHERWISE;
}

// Returns the most telling of what the rank's other threads do, or BLOCKED_ON_LOCK if they are all idle.
static enum activity activity_of_others(uint64_t *address) {
    enum { MOST_THREADS_ASKED = 12 };
    static const int tells[] = {[BLOCKED_OTHERWISE] = 1, [BLOCKED_ON_CHILD] = 2, [BLOCKED_ASLEEP] = 2, [BLOCKED_ON_FILE] = 3};
    enum activity activity = BLOCKED_ON_LOCK;
    // Busy threads are asked first, so that a large idle pool does not hide them.
    int asked = 0;
    for (int busy = 1; busy >= 0; busy--) {
        for (int i = 1; i < known_thread_count && asked < MOST_THREADS_ASKED; i++) {
            if (known_threads[i].is_busy != busy) continue;
            uint64_t its_address;
            enum activity its = activity_of(known_threads[i].id, &its_address);
            asked++;
            if (its == RUNS_PROGRAM) return BLOCKED_ON_THREADS;
            // MPI's own threads always wait for their sockets.
            if (tells[its] <= tells[activity] || (its == BLOCKED_OTHERWISE && !known_threads[i].is_worker)) continue;
            activity = its;
            *address = its_address;
        }
    }
    return activity;
}

// The recorder's own mapped counters count as written to the disk too, but with no call of write.
bool has_used_disk(void) {
    static struct thread_io before;
    struct thread_io now = read_thread_io(known_threads[0].id);
    bool has_used = now.disk_read > before.disk_read || (now.disk_written > before.disk_written && now.writes > before.writes);
    before = now;
    return has_used;
}

// Returns how often the thread that started MPI has given up its core since the last call.
uint64_t new_blocks(void) {
    static const char label[] = "\nvoluntary_ctxt_switches:";
    static char text[8192];
    static uint64_t count;
    const char *line = read_thread_file(known_threads[0].id, "status", text, sizeof text) ? strstr(text, label) : NULL;
    uint64_t before = count;
    if (line) count = strtoull(line + strlen(label), NULL, 10);
    return count - before;
}

// A thread that waits for a lock, a condition or a join waits for what the rank's other threads do.
enum activity why_blocked(uint64_t *address) {
    enum activity activity = activity_of(known_threads[0].id, address);
    if (activity != BLOCKED_ON_LOCK) return activity == RUNS_PROGRAM ? 0 : activity;
    activity = activity_of_others(address);
    if (activity != BLOCKED_ON_LOCK) return activity;
    // A thread that hardly runs has given no sign of itself.
    int known = known_thread_count;
    list_threads();
    return known_thread_count > known ? activity_of_others(address) : activity;
}
