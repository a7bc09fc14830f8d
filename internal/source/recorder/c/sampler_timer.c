// Samples by a timer on each thread's CPU clock: all of its time where perf events are forbidden, and else its system calls.
// The signal is SIGURG, which a program that resets its handlers ignores.
#include "sampler.h"

#include <dlfcn.h>
#include <signal.h>
#include <sys/utsname.h>
#include <ucontext.h>

enum { TIMER_RING_SIZE = 128 };
static const uint64_t STILL_MASKED = UINT64_MAX;

static struct timer_ring {
    bool armed;
    int timer;
    pid_t thread;
    uint64_t masked_until;  // the ticks at which its thread last unblocked the signal, or STILL_MASKED
    struct itimerspec left; // of the timer, while it is stopped for that
    uint64_t head, tail;
    struct timer_sample { uint64_t ticks, address; unsigned periods; bool in_kernel; } samples[TIMER_RING_SIZE];
} timer_rings[MAX_SAMPLED_THREADS];

static pthread_mutex_t timer_lock = PTHREAD_MUTEX_INITIALIZER; // over the timers and SIGURG's handler
static pid_t timer_process;
static bool handling_signal, program_wants_signal, notes_only_calls, found_signal_blocked;
static struct sigaction program_action;

// The oldest kernels that raise a CPU timer's signal only as the thread returns to user code
// (CONFIG_POSIX_CPU_TIMERS_TASK_WORK). Before them it could be pending as the thread went to sleep, and end the sleep.
#if defined __x86_64__
enum { SAFE_KERNEL = 5010 };
static uint64_t interrupted_address(const mcontext_t *c) { return c->gregs[REG_RIP]; }
// The syscall instruction leaves its return address in RCX.
static bool follows_system_call(const mcontext_t *c) { return c->gregs[REG_RCX] == c->gregs[REG_RIP]; }
// The call's number is gone, but only these calls begin with a page's address and a length, or return such an address.
static bool manages_memory(const mcontext_t *c) {
    return (c->gregs[REG_RDI] > 0 && c->gregs[REG_RDI] % 4096 == 0 && c->gregs[REG_RSI] >= 4096) ||
           (c->gregs[REG_RAX] > UINT32_MAX && c->gregs[REG_RAX] % 4096 == 0);
}
#elif defined __aarch64__
enum { SAFE_KERNEL = 5016 };
static uint64_t interrupted_address(const mcontext_t *c) { return c->pc; }
static bool follows_system_call(const mcontext_t *c) {
    const uint32_t svc = 0xD4000001;
    return c->pc % 4096 != 0 && ((const uint32_t *)c->pc)[-1] == svc;
}
static bool manages_memory(const mcontext_t *c) {
    uint64_t call = c->regs[8];
    return call == SYS_mmap || call == SYS_munmap || call == SYS_mremap || call == SYS_madvise || call == SYS_mprotect || call == SYS_brk;
}
#else
enum { SAFE_KERNEL = 1000000 };
static uint64_t interrupted_address(const mcontext_t *c) { return !c; }
static bool follows_system_call(const mcontext_t *c) { return !c; }
static bool manages_memory(const mcontext_t *c) { return !c; }
#endif

static bool has_handler(const struct sigaction *action) { return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN; }

static void take_timer_sample(int signal, siginfo_t *info, void *context) {
    struct timer_ring *ring = info->si_value.sival_ptr;
    const mcontext_t *c = &((ucontext_t *)context)->uc_mcontext;
    if (info->si_code == SI_TIMER && ring >= timer_rings && ring < timer_rings + MAX_SAMPLED_THREADS &&
        (follows_system_call(c) || !notes_only_calls) && ring->head - __atomic_load_n(&ring->tail, __ATOMIC_ACQUIRE) < TIMER_RING_SIZE) {
        // MPI's libraries make these calls through syscall(), so the function would not tell.
        uint64_t address = follows_system_call(c) && manages_memory(c) ? FOR_MEMORY : interrupted_address(c);
        ring->samples[ring->head % TIMER_RING_SIZE] = (struct timer_sample){ticks(), address, 1 + info->si_overrun, follows_system_call(c)};
        __atomic_store_n(&ring->head, ring->head + 1, __ATOMIC_RELEASE);
    }
    // Only Go's handler gets here. It is given the timer's signals too, since one of its own may have merged with them.
    if (has_handler(&program_action)) program_action.sa_sigaction(signal, info, context);
}

static void disarm(struct timer_ring *ring) {
    if (ring->armed) syscall(SYS_timer_delete, ring->timer);
    ring->armed = false;
}

// A thread that blocks the signal would get it from sigwait, or have a pselect ended by it.
static bool blocks_timer_signal(pid_t thread) {
    char status[4096];
    const char *blocked = read_thread_file(thread, "status", status, sizeof status) ? strstr(status, "SigBlk:") : NULL;
    return !blocked || strtoull(blocked + strlen("SigBlk:"), NULL, 16) >> (SIGURG - 1) & 1;
}

// The system calls are made directly, since an older libc has their wrappers in a library of its own.
static bool arm(int slot, pid_t thread, uint64_t masked_until) {
    struct timer_ring *ring = &timer_rings[slot];
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGURG, .sigev_value.sival_ptr = ring};
    memcpy(&event.sigev_notify + 1, &thread, sizeof thread); // the field has no name that every libc knows
    struct itimerspec period = {{0, sample_interval_nanos}, {0, sample_interval_nanos}};
    ring->tail = ring->head;
    ring->thread = thread;
    ring->masked_until = masked_until;
    pthread_mutex_lock(&timer_lock);
    bool armed = ring->armed = handling_signal && !blocks_timer_signal(thread) &&
                               syscall(SYS_timer_create, thread_clock(thread, EXACT_TIME), &event, &ring->timer) == 0;
    if (armed) syscall(SYS_timer_settime, ring->timer, 0, &period, NULL);
    pthread_mutex_unlock(&timer_lock);
    return armed;
}

bool attach_timer(int slot, pid_t thread) { return arm(slot, thread, 0); }

void retry_timer(int slot) {
    if (!timer_rings[slot].armed) arm(slot, timer_rings[slot].thread, ticks());
}

void detach_timer(int slot) {
    pthread_mutex_lock(&timer_lock);
    disarm(&timer_rings[slot]);
    pthread_mutex_unlock(&timer_lock);
}

// Linux looks at CPU timers only at its ticks, which are as far apart as the coarse clock's.
static uint64_t periods_per_tick(void) {
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return 1 + tick.tv_nsec / sample_interval_nanos;
}

// A long system call ends in one signal for all its periods. So does a stretch between ticks on a shared core,
// whose code is unknown: a thread that reads its CPU clock is switched out there.
static int drain_timer(int slot, struct stretch *out) {
    struct timer_ring *ring = &timer_rings[slot];
    uint64_t head = __atomic_load_n(&ring->head, __ATOMIC_ACQUIRE), period_ticks = 1e-9 * sample_interval_nanos / header->seconds_per_tick;
    int count = 0;
    for (uint64_t i = ring->tail; i < head; i++) {
        struct timer_sample s = ring->samples[i % TIMER_RING_SIZE];
        enum activity activity = s.in_kernel ? RUNS_KERNEL : s.periods <= periods_per_tick() ? RUNS_PROGRAM : RUNS_UNSEEN;
        out[count++] = (struct stretch){activity, activity == RUNS_UNSEEN ? 0 : s.address,
                                        (uint64_t)s.periods * sample_interval_nanos, s.ticks - (s.periods - 1) * period_ticks, s.ticks};
    }
    __atomic_store_n(&ring->tail, head, __ATOMIC_RELEASE);
    return count;
}

bool timer_was_masked(int slot, uint64_t since) { return __atomic_load_n(&timer_rings[slot].masked_until, __ATOMIC_RELAXED) > since; }

// The two sources tick at the same rate, so calls that are left over now make up for those that are missing later.
uint64_t take_call(int slot, uint64_t from, uint64_t *nanos) {
    struct timer_ring *ring = &timer_rings[slot];
    if (ring->tail == __atomic_load_n(&ring->head, __ATOMIC_ACQUIRE)) return ring->armed && !timer_was_masked(slot, from) ? FOR_MEMORY : 0;
    struct timer_sample *call = &ring->samples[ring->tail % TIMER_RING_SIZE];
    uint64_t address = call->address, periods = clamp(*nanos / sample_interval_nanos, 1, call->periods);
    if (*nanos > periods * sample_interval_nanos) *nanos = periods * sample_interval_nanos;
    if ((call->periods -= periods) == 0) __atomic_store_n(&ring->tail, ring->tail + 1, __ATOMIC_RELEASE);
    return address;
}

static __typeof__(&sigaction) next_sigaction;
static __typeof__(&signal) next_signal, next___sysv_signal;
static __typeof__(&sigprocmask) next_sigprocmask, next_pthread_sigmask;

// These may be called in a signal handler, where dlsym may not. An earlier constructor may call them too.
__attribute__((constructor)) static void find_signal_functions(void) {
    if (next_sigaction) return;
    next_signal = (__typeof__(next_signal))dlsym(RTLD_NEXT, "signal");
    next___sysv_signal = (__typeof__(next_signal))dlsym(RTLD_NEXT, "__sysv_signal");
    next_sigprocmask = (__typeof__(next_sigprocmask))dlsym(RTLD_NEXT, "sigprocmask");
    next_pthread_sigmask = (__typeof__(next_sigprocmask))dlsym(RTLD_NEXT, "pthread_sigmask");
    next_sigaction = (__typeof__(next_sigaction))dlsym(RTLD_NEXT, "sigaction");
}

static int libc_sigaction(int signal, const struct sigaction *action, struct sigaction *previous) {
    find_signal_functions();
    return next_sigaction(signal, action, previous);
}

static bool kernel_is_safe(void) {
    struct utsname system;
    int major, minor;
    return uname(&system) == 0 && sscanf(system.release, "%d.%d", &major, &minor) == 2 && 1000 * major + minor >= SAFE_KERNEL;
}

static bool take_signal(void) {
    // Go preempts its threads with SIGURG, and expects to get it for no reason. No other handler may.
    bool is_go = dlsym(RTLD_DEFAULT, "_cgo_topofstack");
    __atomic_store_n(&timer_process, getpid(), __ATOMIC_SEQ_CST);
    pthread_mutex_lock(&timer_lock);
    found_signal_blocked = !handling_signal && blocks_timer_signal(known_threads[0].id);
    if (!handling_signal && !found_signal_blocked && libc_sigaction(SIGURG, NULL, &program_action) == 0 &&
        (is_go ? program_action.sa_flags & SA_SIGINFO : !has_handler(&program_action) && !__atomic_load_n(&program_wants_signal, __ATOMIC_SEQ_CST))) {
        struct sigaction action = {.sa_sigaction = take_timer_sample, .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
        sigfillset(&action.sa_mask);
        handling_signal = libc_sigaction(SIGURG, &action, NULL) == 0;
    }
    bool taken = handling_signal;
    if (!notes_only_calls) samples->method = taken ? SAMPLING_TIMER : SAMPLING_SIGNAL_TAKEN;
    pthread_mutex_unlock(&timer_lock);
    return taken;
}

const struct source *timer_source(void) {
    static const struct source source = {attach_timer, drain_timer, detach_timer};
    if (kernel_is_safe()) return take_signal() ? &source : NULL;
    samples->method = SAMPLING_OLD_KERNEL;
    return NULL;
}

bool timer_awaits_signal(void) { return found_signal_blocked; }

void begin_watching_calls(void) {
    notes_only_calls = true;
    if (kernel_is_safe()) take_signal();
}

// A program may give every signal a handler that ends it. So the timers stop before SIGURG changes hands,
// and the program finds the action that it left. A forked child has no timers, and may share this memory.
static void give_up_signal(int signal) {
    if (signal != SIGURG) return;
    __atomic_store_n(&program_wants_signal, true, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&timer_process, __ATOMIC_SEQ_CST) != getpid()) return;
    pthread_mutex_lock(&timer_lock);
    if (handling_signal) {
        for (int slot = 0; slot < MAX_SAMPLED_THREADS; slot++) disarm(&timer_rings[slot]);
        libc_sigaction(SIGURG, &(struct sigaction){.sa_handler = SIG_IGN}, NULL); // drops those that are pending
        libc_sigaction(SIGURG, &program_action, NULL);
        handling_signal = false;
        if (header->state == STATE_RUNNING && !notes_only_calls) samples->method = SAMPLING_SIGNAL_TAKEN;
    }
    pthread_mutex_unlock(&timer_lock);
}

EXPORT int sigaction(int signal, const struct sigaction *action, struct sigaction *previous) {
    if (action && has_handler(action)) give_up_signal(signal);
    return libc_sigaction(signal, action, previous);
}

// libc's own functions do not call sigaction by its public name. In strict C, signal is the second of these.
#define SETS_HANDLER(function)                                                     \
    EXPORT void (*function(int number, void (*handler)(int)))(int) {               \
        find_signal_functions();                                                   \
        if (handler != SIG_DFL && handler != SIG_IGN) give_up_signal(number);      \
        return next_##function(number, handler);                                   \
    }
SETS_HANDLER(signal)
SETS_HANDLER(__sysv_signal)

static struct timer_ring *own_ring(void) {
    if (!__atomic_load_n(&handling_signal, __ATOMIC_RELAXED)) return NULL;
    pid_t thread = syscall(SYS_gettid);
    for (struct timer_ring *ring = timer_rings; ring < timer_rings + MAX_SAMPLED_THREADS; ring++)
        if (ring->armed && ring->thread == thread) return ring;
    return NULL;
}

// A thread's timer stands still while it blocks the signal, so that none is left pending. This may run in a handler, and takes no lock.
static int change_mask(__typeof__(&sigprocmask) next, int how, const sigset_t *set, sigset_t *previous) {
    bool has_signal = set && sigismember(set, SIGURG), blocks = has_signal && how != SIG_UNBLOCK;
    struct timer_ring *ring = has_signal || (set && how == SIG_SETMASK) ? own_ring() : NULL;
    if (ring && blocks && ring->masked_until != STILL_MASKED) {
        syscall(SYS_timer_settime, ring->timer, 0, &(struct itimerspec){0}, &ring->left);
        __atomic_store_n(&ring->masked_until, STILL_MASKED, __ATOMIC_RELAXED);
    }
    int result = next(how, set, previous);
    if (ring && !blocks && ring->masked_until == STILL_MASKED) {
        __atomic_store_n(&ring->masked_until, ticks(), __ATOMIC_RELAXED);
        ring->left.it_value.tv_nsec |= 1; // 0 would leave it stopped
        syscall(SYS_timer_settime, ring->timer, 0, &ring->left, NULL);
    }
    return result;
}

#define SETS_MASK(function)                                                    \
    EXPORT int function(int how, const sigset_t *set, sigset_t *previous) {    \
        find_signal_functions();                                               \
        return change_mask(next_##function, how, set, previous);               \
    }
SETS_MASK(sigprocmask)
SETS_MASK(pthread_sigmask)
