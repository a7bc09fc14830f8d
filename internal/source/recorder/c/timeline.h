// What every call does to its thread's timeline. timeline.c has the rest, which runs only when an instant has passed or a stretch was long.
#pragma once

// ---- offcore.c

struct core_mark { uint64_t ticks, cpu_nanos, queued_nanos, times_blocked; }; // ticks is 0 while there is none
struct off_core { uint64_t queued, blocked; }; // ticks
struct core_mark core_mark_now(void);
struct off_core time_off_core(struct core_mark *mark, uint64_t now, uint64_t stretch);

// ---- timeline.c

enum { REMEMBERED_BURSTS = 16 };

// A burst is the work between two calls that may wait for another rank. All times are ticks.
struct timeline {
    struct snapshots *snapshots;
    uint64_t since; // the thread last entered or left MPI
    uint64_t due;   // an instant may have passed by then
    uint64_t clock_due; // the same, leaving out the anchored ones
    uint64_t burst_start, work, queued, blocked, in_file;
    uint64_t lacked_core; // in all, also inside MPI
    bool polling;
    uint64_t written;     // states have been written up to then
    uint64_t polls_start; // of the latest run of polls
    uint64_t capacity;
    struct core_mark core_mark;
    uint64_t burst_count;
    struct burst { uint64_t work, start, end; } bursts[REMEMBERED_BURSTS];
    struct anchored *anchored; // null but for the first timeline of a job that may have several hosts
    struct anchor { uint64_t sequence, ticks, time, next; } anchor; // the clock was set to time then, and no instant before next is left
};

// A reading of both clocks, from which nearby times are converted.
struct moment_in_run { uint64_t ticks, unix_nanos; };

extern uint64_t long_stretch; // from this many ticks, it is worth a system call to learn whether the thread ran
void timelines_start(void);
struct timeline *timeline_new(void);
void timeline_suspend(struct timeline *line);
void timeline_resume(struct timeline *line);
void note_work(struct timeline *line, uint64_t now);
void note_call(struct timeline *line, uint64_t now);
bool note_idle_pause(struct timeline *line, uint64_t now);
enum polls_end { FOUND, GAVE_UP, GAVE_UP_AFTER_WORK }; // in the last case, their idle pauses were no waiting
void close_polls(struct timeline *line, enum polls_end how);
void prolong_polls(struct timeline *line, uint64_t start, uint64_t end);
void leave_out_of_call(struct timeline *line, uint64_t entered, uint64_t work);
struct loop_mark { uint16_t call; uint64_t site; int32_t polled; float pause; bool serves; };
void mark_loop(struct timeline *line, uint64_t start, uint64_t end, struct loop_mark mark);

// ---- anchored.c

void anchored_start(struct timeline *line, size_t capacity, uint64_t shift);
void set_anchor(struct timeline *line, uint32_t sequence);
uint64_t write_anchored(struct timeline *line, const struct state *state, uint64_t since, uint64_t until, struct moment_in_run now);

// Returns a state that lasted from the tick since to the tick until, as seen from an instant.
static inline struct state state_at(const struct state *whole, uint64_t since, uint64_t until, double instant) {
    struct state state = *whole;
    state.since = instant > since ? instant - since : 0;
    state.until = until - instant;
    if ((state.kind & ~STATE_IS_OPEN) >= IN_LOCAL_CALL) state.earlier_end += state.since;
    return state;
}

static inline uint64_t ticks_between(uint64_t from, uint64_t to) { return to > from ? to - from : 0; }

// Returns when the thread last entered or left MPI, by a clock that stands still while it waits for a core.
static inline uint64_t own_time(const struct timeline *line) { return line->since - line->lacked_core; }

static inline void work_ends(struct timeline *line, uint64_t now) {
    uint64_t stretch = ticks_between(line->since, now);
    line->work += stretch;
    if (unlikely(stretch >= long_stretch || now >= line->due)) note_work(line, now);
    line->snapshots->now_work = line->work - line->queued;
    line->since = now;
}

// The stretch up to now was in MPI, or was a pause between polls that counts as such.
static inline void call_stretch_ends(struct timeline *line, uint64_t now) {
    uint64_t stretch = ticks_between(line->since, now);
    if (unlikely(line->snapshots->now.kind < IN_LOCAL_CALL)) line->work += stretch, line->in_file += stretch;
    if (unlikely(stretch >= long_stretch || now >= line->due)) note_call(line, now);
    line->since = now;
}

static inline void end_burst(struct timeline *line, uint64_t entered) {
    line->bursts[line->burst_count++ % REMEMBERED_BURSTS] = (struct burst){line->work - line->queued, line->burst_start, entered};
    line->burst_start = line->since;
    line->work = line->queued = line->blocked = line->in_file = 0;
}

static inline void begin_polls(struct timeline *line) { line->polling = true, line->polls_start = line->since; }

static inline void end_polls(struct timeline *line, enum polls_end how) {
    if (unlikely(line->written > line->polls_start)) close_polls(line, how);
    line->polling = false;
}
