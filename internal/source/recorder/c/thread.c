// Times calls. This is what every call pays for, so the usual path has two reads of the clock and no lock.
#include "recorder.h"

#include <dlfcn.h>

static __thread struct thread *current __attribute__((tls_model("initial-exec")));
static struct thread *latest_caller;
static struct timeline *common_line; // while calls cannot overlap, the threads that make them are one line of work

// A thread that ends leaves its counters to the next one, so that short threads take no more room.
static pthread_key_t retirement;
static pthread_mutex_t retired_lock = PTHREAD_MUTEX_INITIALIZER;
static struct thread *retired;

// Pauses between polls, in ticks. One up to tight_pause is the loop's own overhead.
// One from long_pause is worth the system call that tells whether the thread ran in it.
static uint64_t tight_pause, long_pause;
// A pause is idle if the thread ran for under a tenth of it, or under half of it and at most this long.
static uint64_t wake_up_nanos;
enum { POLLS_THAT_PROVE_SPINNING = 64 };

static void retire(void *thread) {
    struct thread *t = thread;
    current = NULL;
    t->frame = NULL;
    t->totals->call = t->totals->poll = t->open_loops = 0;
    if (recording && t->line != common_line) timeline_suspend(t->line);
    pthread_mutex_lock(&retired_lock);
    t->next_retired = retired;
    retired = t;
    pthread_mutex_unlock(&retired_lock);
}

static __attribute__((noinline)) struct thread *adopt_thread(void) {
    pthread_mutex_lock(&retired_lock);
    struct thread *t = retired;
    if (t) retired = t->next_retired;
    pthread_mutex_unlock(&retired_lock);
    size_t size = sizeof(struct thread_totals) + call_count * sizeof(struct call_total);
    if (t && t->line != common_line) timeline_resume(t->line);
    if (!t && (!(t = calloc(1, sizeof *t)) || !(t->line = common_line ? common_line : timeline_new()) ||
               !(t->totals = store_block(KIND_THREAD, &size)))) {
        free(t);
        raise_flag(FLAG_OUT_OF_MEMORY);
        return NULL;
    }
    pthread_setspecific(retirement, t);
    return current = t;
}

void threads_start(void) {
    // One turn of an event loop in Python takes tens of microseconds.
    bool is_interpreted = dlsym(RTLD_DEFAULT, "Py_IsInitialized") != NULL;
    dlerror();
    tight_pause = (is_interpreted ? 100e-6 : 0.5e-6) / header->seconds_per_tick;
    long_pause = (is_interpreted ? 100e-6 : 25e-6) / header->seconds_per_tick;
    loops_start();
    wake_up_nanos = is_interpreted ? 500000 : 100000;
    pthread_key_create(&retirement, retire);
    struct thread *t = latest_caller = adopt_thread(); // readers take the first thread for the main one
    if (!t) return;
    t->line->core_mark = core_mark_now();
    if (!calls_may_overlap) common_line = t->line;
}

const struct snapshots *own_snapshots(void) { return current ? current->line->snapshots : NULL; }

// The first overlap of two calls is always with the call that began last.
static __attribute__((noinline)) void take_turn(struct thread *t) {
    if (t->line == common_line) t->line->core_mark.ticks = 0; // the mark was of another thread's clock
    if (header->flags & FLAG_OVERLAP) return;
    struct thread *other = __atomic_exchange_n(&latest_caller, t, __ATOMIC_ACQ_REL);
    if (other && other->totals->call) raise_flag(FLAG_OVERLAP);
}

// Returns the thread if this call is to be counted. Calls within a call are not: they come from
// a Fortran binding, another tool, a callback or the library itself. Comparing frames, unlike
// counting depth, recovers when an error handler leaves a call by longjmp or an exception.
static inline struct thread *claim(unsigned call, void *frame) {
    struct thread *t = current;
    if (unlikely(!recording) || (unlikely(!t) && !(t = adopt_thread())) || unlikely(frame < t->frame)) return NULL;
    if (unlikely(latest_caller != t)) take_turn(t);
    t->frame = frame;
    t->call = call;
    return t;
}

static inline void begin(struct thread *t, uint64_t now, void *site) {
    t->line->snapshots->now.call = t->call + 1;
    t->line->snapshots->now.site = (word)site;
    t->unlearnt.is_set = false;
    t->awaited_count = 0, t->receives = false;
    t->totals->since = now;
    __atomic_store_n(&t->totals->call, t->call + 1, __ATOMIC_RELEASE);
}

// The idle pauses of a loop that found nothing were work, such as reading a file.
static __attribute__((noinline)) void give_up_polls(struct thread *t) {
    struct timeline *line = t->line;
    end_polls(line, t->idle_ticks ? GAVE_UP_AFTER_WORK : GAVE_UP);
    line->work += t->idle_ticks, line->blocked += t->idle_ticks, line->snapshots->blocked += t->idle_ticks;
    if (t->tight_polls >= POLLS_THAT_PROVE_SPINNING) end_burst(line, line->polls_start);
}

static inline void end_busy_pause(struct thread *t, uint64_t now) {
    uint64_t own_start = own_time(t->line);
    work_ends(t->line, now);
    t->busy_ticks += ticks_between(own_start, own_time(t->line));
}

bool is_inside_mpi(void) { return current && current->frame; }

HOT struct thread *enter(unsigned call, void *frame, void *site) {
    struct thread *t = claim(call, frame);
    if (!t) return NULL;
    uint64_t now = ticks();
    if (unlikely(t->line->polling)) give_up_polls(t);
    t->totals->poll = 0, t->pauses++;
    t->follows_find &= now - t->line->since < long_stretch;
    end_busy_pause(t, now);
    begin(t, now, site);
    return t;
}

static inline bool end_call(struct thread *t) {
    struct thread_totals *totals = t->totals;
    t->frame = NULL;
    // The end of the recording has fixed the counters, with its own call still open.
    if (unlikely(!recording)) return false;
    uint64_t now = ticks(), spent = ticks_between(totals->since, now);
    call_stretch_ends(t->line, now);
    totals->call = 0;
    __atomic_signal_fence(__ATOMIC_SEQ_CST); // a kill from here on must not count the call twice
    totals->since = now;
    totals->calls[t->call].count++;
    count_ticks(t, spent);
    return true;
}

// Addresses differ between processes, but not within their page.
static inline void count_site(struct thread *t) {
    struct snapshots *s = t->line->snapshots;
    s->sites[((uint32_t)s->now.site % 4096 << 12 | t->call) * 0x9E3779B1u >> (32 - SITE_BITS)]++;
}

HOT void leave(struct thread *t) {
    uint64_t entered = t->line->since, own_entered = own_time(t->line);
    if (!end_call(t)) return;
    count_site(t);
    const struct state *now = &t->line->snapshots->now;
    if (unlikely(t->open_loops)) call_in_loops(t, entered, own_entered);
    t->follows_find = false;
    if (now->kind <= IN_LOCAL_CALL) return;
    if (t->line->anchored && now->kind == ON_ALL_MEMBERS && now->comm == WORLD_KEY) set_anchor(t->line, now->sequence);
    end_burst(t->line, entered);
}

// Returns the nanoseconds of CPU that the thread has used since the mark before.
static __attribute__((noinline)) uint64_t mark_cpu(struct thread *t, uint64_t now) {
    uint64_t before = t->cpu_mark_nanos;
    t->cpu_mark_nanos = nanos(CLOCK_THREAD_CPUTIME_ID), t->cpu_mark_ticks = now;
    return t->cpu_mark_nanos - before;
}

// Says whether the thread used next to no CPU in the pause that ends now: it slept, or was descheduled.
static __attribute__((noinline)) bool was_idle(struct thread *t, uint64_t pause, uint64_t now) {
    uint64_t used = mark_cpu(t, now);
    double length = 1e9 * header->seconds_per_tick * pause;
    return pause >= long_pause && (used < length / 10 || (used < wake_up_nanos && used < length / 2));
}

// A rank that polls in a loop is waiting between the polls too, unless it works there. A tight pause
// is waiting. An idle one may be work as well, such as reading a file, so it is set aside until
// the loop proves to be a wait: by spinning on, or by finding what it polled for.
HOT struct thread *enter_poll(unsigned call, void *frame, void *site) {
    struct thread *t = claim(call, frame);
    if (!t) return NULL;
    uint64_t now = ticks(), pause = ticks_between(t->totals->since, now);
    struct timeline *line = t->line;
    bool worked = true;
    if (t->totals->poll) {
        bool idle = unlikely(now - t->cpu_mark_ticks >= long_pause) && was_idle(t, pause, now);
        if (pause <= tight_pause) {
            count_ticks(t, pause);
            t->tight_polls++;
            if (line->polling) call_stretch_ends(line, now), worked = false;
        } else {
            bool interrupted = pause < long_pause;
            if (idle && t->poll_missed) {
                t->idle_ticks += pause;
                if (line->polling) interrupted = note_idle_pause(line, now), worked = false;
            } else if (!t->poll_missed) {
                t->totals->poll = 0;
            } else if (pause >= long_pause && t->tight_polls < POLLS_THAT_PROVE_SPINNING) {
                t->totals->poll_since = now;
            }
            t->poll_missed = false;
            // A long spin outlasts an interruption, which is when a flag is most likely to be set.
            t->tight_polls = interrupted && t->tight_polls > POLLS_THAT_PROVE_SPINNING ? t->tight_polls - POLLS_THAT_PROVE_SPINNING : 0;
        }
    }
    if (worked) end_busy_pause(t, now);
    t->follows_poll = line->polling, t->polls_nothing = false;
    t->pauses += pause > tight_pause;
    if (!line->polling) begin_polls(line);
    begin(t, now, site);
    return t;
}

HOT void leave_poll(struct thread *t, bool found) {
    if (!end_call(t)) return;
    struct thread_totals *totals = t->totals;
    found = found && !t->polls_nothing;
    if (found) {
        end_polls(t->line, FOUND);
        count_site(t);
    }
    if (!t->polls_nothing && t->line->snapshots->now.kind > IN_LOCAL_CALL) {
        poll_in_loops(t, found);
        if (found) end_burst(t->line, t->line->polls_start);
    }
    t->follows_find = found;
    if (unlikely(!totals->poll)) {
        if (found) return;
        totals->poll_since = totals->since;
        t->idle_ticks = t->tight_polls = 0;
        // The work before the loop is no part of its first pause.
        if (totals->since - t->cpu_mark_ticks >= long_pause) mark_cpu(t, totals->since);
    }
    if (!found) {
        totals->poll = t->call + 1;
        t->poll_missed = true;
    }
    if (unlikely(t->idle_ticks) && (found || t->tight_polls >= POLLS_THAT_PROVE_SPINNING)) {
        count_ticks(t, t->idle_ticks);
        t->idle_ticks = 0;
    }
}
