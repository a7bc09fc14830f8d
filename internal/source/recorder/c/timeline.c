// Notes what a thread was doing at instants that all ranks derive from the clock alike, so that a reader can tell who waited for whom.
//
// Time is cut into cells, each with one pseudo-random instant. A thread writes the instants that have passed whenever it enters
// or leaves MPI. When its block is full the cells double, and each keeps the instant of one of its halves. ../counters/grid.go
// derives the same instants.
#include "recorder.h"

#include <stdlib.h>

enum { FINEST_SHIFT = 15, MAX_INSTANTS = 4096, MIN_INSTANTS = 128, MAX_TIMELINES = 5, RECENT_CALLS = 6 };

static const double MIN_FROZEN_SECONDS = 0.25;

uint64_t long_stretch;
static uint64_t unix_offset; // from the monotonic clock, which nobody can set
static unsigned timelines;

static uint64_t kept_half(uint64_t cell, uint64_t shift) { return 2 * cell + (mix(cell << 6 | shift) & 1); }

static uint64_t instant_of(uint64_t cell, uint64_t shift) {
    for (; shift > FINEST_SHIFT; shift--) cell = kept_half(cell, shift);
    return cell << FINEST_SHIFT | mix(cell << 6) >> (64 - FINEST_SHIFT);
}

static void double_cells(struct timeline *line) {
    struct snapshots *s = line->snapshots;
    uint64_t first = s->first / 2, count = 0;
    __atomic_store_n(&s->is_doubling, 1, __ATOMIC_SEQ_CST);
    for (uint64_t half; (half = kept_half(first + count, s->shift + 1)) < s->first + s->count; count++)
        s->states[count] = half < s->first ? (struct state){0} : s->states[half - s->first];
    s->first = first, s->count = count, s->shift++;
    __atomic_store_n(&s->is_doubling, 0, __ATOMIC_SEQ_CST);
}

static struct moment_in_run moment_now(void) {
    struct moment m = read_both_clocks();
    return (struct moment_in_run){m.ticks, m.nanos + unix_offset};
}

static double ticks_of(struct moment_in_run at, uint64_t unix_nanos) {
    return at.ticks + (int64_t)(unix_nanos - at.unix_nanos) * 1e-9 / header->seconds_per_tick;
}

// Writes state for each instant up to the tick until. The state began at the tick since.
static void write_states(struct timeline *line, struct state state, uint64_t since, uint64_t until) {
    struct snapshots *s = line->snapshots;
    struct moment_in_run now = moment_now();
    while ((now.unix_nanos >> s->shift) - s->first >= line->capacity - 1) double_cells(line);
    state.phase = header->phase;
    line->written = until;
    for (uint64_t i = s->count; i < line->capacity; i++) {
        double instant = ticks_of(now, instant_of(s->first + i, s->shift));
        if (instant > until) {
            // Not any earlier, or instants would mostly fall into the time that it takes to look for them.
            line->due = line->clock_due = instant;
            break;
        }
        s->states[i] = instant < header->start ? (struct state){0} : state_at(&state, since, until, instant);
        __atomic_store_n(&s->count, i + 1, __ATOMIC_RELEASE);
    }
    uint64_t anchored_due = line->anchored ? write_anchored(line, &state, since, until, now) : UINT64_MAX;
    if (anchored_due < line->due) line->due = anchored_due;
}

// Returns the burst so far as a state, in which the last call is kept only for its collective.
static struct state burst_state(const struct timeline *line, int kind) {
    struct state state = line->snapshots->now;
    state.kind = kind;
    state.work = line->work, state.queued = line->queued, state.blocked = line->blocked;
    if (kind == WORKING) state.call = 0;
    state.in_file = line->in_file;
    uint64_t longest = 0, next_start = line->burst_start;
    for (unsigned back = 1; back <= RECENT_CALLS && back <= line->burst_count; back++) {
        const struct burst *burst = &line->bursts[(line->burst_count - back) % REMEMBERED_BURSTS];
        if (ticks_between(burst->end, next_start) > longest) longest = ticks_between(burst->end, next_start);
        next_start = burst->start;
    }
    state.longest_call = longest;
    return state;
}

// Returns the call in progress as a state, with the work that led up to it. The latest burst alone may be small, such as the
// packing of a message, so the largest recent burst is noted apart.
static struct state call_state(const struct timeline *line, uint64_t work, uint64_t since, uint64_t until) {
    struct state state = line->snapshots->now;
    uint64_t length = until - since, sum = ticks_between(line->queued, work), largest = sum;
    state.work = sum;
    state.earlier = state.earlier_end = state.queued_in_call = 0;
    for (unsigned back = 1; back <= REMEMBERED_BURSTS && back <= line->burst_count; back++) {
        const struct burst *burst = &line->bursts[(line->burst_count - back) % REMEMBERED_BURSTS];
        uint64_t age = ticks_between(burst->end, since);
        if (burst->work > largest + largest / 2 && age < 2 * burst->work + length) {
            state.earlier = sum + burst->work, state.earlier_end = age;
            largest = burst->work;
        }
        sum += burst->work;
    }
    return state;
}

static struct off_core off_core_until(struct timeline *line, uint64_t now) {
    struct off_core off = time_off_core(&line->core_mark, now, ticks_between(line->since, now));
    line->lacked_core += off.queued;
    return off;
}

__attribute__((noinline)) void note_work(struct timeline *line, uint64_t now) {
    struct off_core off = off_core_until(line, now);
    line->queued += off.queued, line->snapshots->queued += off.queued;
    line->blocked += off.blocked, line->snapshots->blocked += off.blocked;
    if (now >= line->due) write_states(line, burst_state(line, WORKING), line->burst_start, now);
}

__attribute__((noinline)) void note_call(struct timeline *line, uint64_t now) {
    int kind = line->snapshots->now.kind;
    struct off_core off = off_core_until(line, now);
    if (now < line->due) return;
    if (kind < IN_LOCAL_CALL) {
        write_states(line, burst_state(line, kind), line->burst_start, now);
        return;
    }
    uint64_t since = line->polling ? line->polls_start : line->since;
    struct state state = call_state(line, line->work, since, now);
    // A rank that was frozen was kept from its core as well. A shorter sleep may be the library's.
    state.queued_in_call = off.queued + (off.blocked * header->seconds_per_tick >= MIN_FROZEN_SECONDS ? off.blocked : 0);
    if (line->polling) state.kind |= STATE_IS_OPEN;
    write_states(line, state, since, now);
}

// Until the run of polls ends, a pause in which the thread did not run is noted as blocked work. Says whether it only lacked a core.
__attribute__((noinline)) bool note_idle_pause(struct timeline *line, uint64_t now) {
    uint64_t pause = ticks_between(line->since, now);
    struct off_core off = off_core_until(line, now);
    if (now >= line->due) {
        struct state state = burst_state(line, WORKING | STATE_IS_OPEN);
        state.work = state.blocked = ticks_between(line->polls_start, now);
        write_states(line, state, line->polls_start, now);
    }
    line->since = now;
    return off.queued > pause / 2;
}

// Goes back through the states from the tick since on, and perhaps a few earlier ones: the length of a tick is only an estimate.
struct walk { struct timeline *line; struct moment_in_run at; double earliest, instant; uint64_t left, anchored_left; };

static struct walk walk_back_to(struct timeline *line, uint64_t since) {
    struct moment_in_run at = moment_now();
    double earliest = since - ticks_between(since, at.ticks) / 64.0 - long_stretch;
    return (struct walk){line, at, earliest, 0, line->snapshots->count, line->anchored ? line->anchored->count : 0};
}

static struct state *previous_state(struct walk *w) {
    struct snapshots *s = w->line->snapshots;
    if (w->left > 0 && w->left <= w->line->capacity) {
        w->instant = ticks_of(w->at, instant_of(s->first + --w->left, s->shift));
        if (w->instant >= w->earliest) return &s->states[w->left];
    }
    w->left = 0;
    if (w->anchored_left == 0) return NULL;
    struct anchored_state *anchored = &w->line->anchored->states[--w->anchored_left];
    w->instant = ticks_of(w->at, anchored->unix_nanos);
    return w->instant >= w->earliest ? &anchored->state : NULL;
}

static void end_as_call(struct state *state, const struct state *call, double until) {
    state->until = until > 0 ? until : 0;
    state->work = call->work, state->earlier = call->earlier, state->earlier_end = call->earlier_end + state->since;
}

// Gives the states of a run of polls their end.
__attribute__((noinline)) void close_polls(struct timeline *line, enum polls_end how) {
    struct state call = call_state(line, line->work, line->polls_start, line->since), *state;
    for (struct walk w = walk_back_to(line, line->polls_start); (state = previous_state(&w));) {
        if (!(state->kind & STATE_IS_OPEN)) continue;
        state->kind &= ~STATE_IS_OPEN;
        if (state->kind == WORKING && how == GAVE_UP_AFTER_WORK) continue;
        if (state->kind == WORKING) {
            state->kind = (call.kind < IN_LOCAL_CALL ? ON_ANYONE : call.kind) | STATE_DOZES;
            state->queued_in_call = 0; // as work, it had another field there
        }
        if (how != FOUND) state->kind |= STATE_MAY_GO_ON;
        end_as_call(state, &call, line->since - w.instant);
    }
}

// Lets the polls that have given up since start last until end, when their loop got what it polled for.
void prolong_polls(struct timeline *line, uint64_t start, uint64_t end) {
    struct state *state;
    for (struct walk w = walk_back_to(line, start); (state = previous_state(&w));)
        if (state->kind & STATE_MAY_GO_ON && !(state->kind & STATE_IN_LOOP) && w.instant >= start && w.instant + state->until < end)
            state->until = end - w.instant;
}

// Takes work off the burst that led up to the call which has just ended.
void leave_out_of_call(struct timeline *line, uint64_t entered, uint64_t work) {
    struct state *state;
    for (struct walk w = walk_back_to(line, entered); (state = previous_state(&w));)
        if ((state->kind & ~STATE_FLAGS) >= IN_LOCAL_CALL && w.instant >= entered) state->work = ticks_between(work, state->work);
}

// Notes on the work from start to end that it was in a loop that then got what it polled for. That takes the place of
// a loop within it, unless that polled far more often: a look for a word to stop in every step makes no waiting loop.
void mark_loop(struct timeline *line, uint64_t start, uint64_t end, struct loop_mark mark) {
    struct state *state;
    for (struct walk w = walk_back_to(line, start); (state = previous_state(&w));) {
        if ((state->kind & ~STATE_FLAGS) != WORKING || w.instant < start || w.instant >= end) continue;
        if (state->kind & STATE_IN_LOOP && mark.pause > 4 * state->loop.pause) continue;
        state->kind = WORKING | STATE_IN_LOOP | (mark.serves ? STATE_SERVES : 0);
        state->call = mark.call, state->site = mark.site;
        state->loop = (struct loop_state){mark.polled, mark.pause, w.instant - start, end - w.instant};
    }
}

// What a thread did before its first call is not known. It counts as one burst, which its CPU clock splits.
void timeline_resume(struct timeline *line) {
    line->core_mark = (struct core_mark){.ticks = line->since};
    line->snapshots->has_ended = false;
}

void timeline_suspend(struct timeline *line) {
    uint64_t now = ticks();
    if (line->polling) end_polls(line, GAVE_UP_AFTER_WORK);
    work_ends(line, now);
    end_burst(line, now);
    line->snapshots->has_ended = true;
}

// The reader holds all ranks' instants. Their number may grow to 2^21, or to 2^23 where a rank would have fewer than 512.
static uint64_t instants_to_keep(void) {
    uint64_t instants = MAX_INSTANTS;
    while (instants > MIN_INSTANTS && instants * header->ranks > (instants > 512 ? 1 << 21 : 1 << 23)) instants /= 2;
    return instants;
}

// Past the limit, a thread gets a timeline that takes no snapshots.
struct timeline *timeline_new(void) {
    unsigned earlier = __atomic_fetch_add(&timelines, 1, __ATOMIC_RELAXED);
    bool is_kept = earlier < MAX_TIMELINES;
    size_t capacity = is_kept ? instants_to_keep() : 0, size = sizeof(struct snapshots) + capacity * sizeof(struct state);
    struct timeline *line = calloc(1, sizeof *line);
    if (!line || !(line->snapshots = is_kept ? store_block(KIND_SNAPSHOTS, &size) : calloc(1, size))) {
        free(line);
        return NULL;
    }
    if (!is_kept) raise_flag(FLAG_MANY_THREADS);
    line->capacity = line->snapshots->capacity = capacity;
    line->due = is_kept ? 0 : UINT64_MAX;
    line->since = line->burst_start = header->start;
    line->snapshots->shift = FINEST_SHIFT;
    line->snapshots->first = header->start_unix_nanos >> FINEST_SHIFT;
    if (earlier == 0) anchored_start(line, capacity / (capacity > MIN_INSTANTS ? 4 : 2), FINEST_SHIFT);
    timeline_resume(line);
    return line;
}

void timelines_start(void) {
    long_stretch = 100e-6 / header->seconds_per_tick;
    // The process may be descheduled between two reads, so the tightest of a few counts.
    uint64_t narrowest = UINT64_MAX;
    for (int attempt = 0; attempt < 4; attempt++) {
        uint64_t before = nanos(CLOCK_MONOTONIC), real = nanos(CLOCK_REALTIME), width = nanos(CLOCK_MONOTONIC) - before;
        if (width < narrowest) narrowest = width, unix_offset = real - before - width / 2;
    }
}
