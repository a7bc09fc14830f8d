// Finds the loops in which a thread polls and runs in between. Such a loop may work or only wait. The totals have it
// as work, and its snapshots are marked, so that the reader can tell whether the rank that it polls for works meanwhile.
#include "recorder.h"

bool loops_work;
static uint64_t brief_pause; // up to so many ticks may be the bookkeeping of a loop that only waits, and more its delay
enum { MIN_BUSY_PAUSES = 2, UNLIKE_PAUSES = 4, DENSE_PAUSES = 16 };

void loops_start(void) {
    const char *polls = getenv("OUTLIERPROBE_POLLS");
    loops_work = polls && strcmp(polls, "work") == 0;
    if (polls && strcmp(polls, "wait") == 0) raise_flag(FLAG_LOOPS_WAIT);
    brief_pause = 1e-3 / header->seconds_per_tick;
}

// Says whether a pause dwarfs all those before it, or is dwarfed by them. A loop then starts anew.
static bool is_unlike(uint64_t pause, uint64_t pauses, uint64_t pause_ticks) {
    return pause > UNLIKE_PAUSES * pause_ticks || UNLIKE_PAUSES * pause * pauses < pause_ticks;
}

// ---- Loops within one burst

static __attribute__((noinline)) void extend_slow_loop(struct timeline *line, uint64_t pause) {
    struct busy_loop *loop = &line->slow_loop;
    if (is_unlike(pause, loop->pauses, loop->pause_ticks)) *loop = (struct busy_loop){line->since - pause, line->work - pause};
    loop->pauses++, loop->pause_ticks += pause, loop->latest_poll = line->since;
}

// Notes a pause in which the thread ran. The brief loop starts anew whenever longer ones have taken most of it.
void extend_busy_loop(struct timeline *line, uint64_t pause) {
    struct busy_loop *loop = &line->loop;
    if (!loop->start) *loop = line->slow_loop = (struct busy_loop){line->since - pause, line->work - pause};
    if (unlikely(pause > brief_pause / 2)) extend_slow_loop(line, pause); // the two overlap, so that no loop falls between them
    if (pause <= brief_pause) loop->pauses++, loop->pause_ticks += pause;
    if (line->work - loop->work_before > 2 * loop->pause_ticks) *loop = (struct busy_loop){line->since, line->work};
}

// Returns the longer of the busy loops that last until now, or NULL.
static const struct busy_loop *current_loop(const struct timeline *line, uint64_t now) {
    if (!line->loop.start) return NULL;
    const struct busy_loop *brief = line->loop.pauses >= MIN_BUSY_PAUSES ? &line->loop : NULL, *slow = &line->slow_loop;
    bool goes_on = slow->pauses >= MIN_BUSY_PAUSES && ticks_between(slow->latest_poll, now) <= 2 * slow->pause_ticks / slow->pauses;
    return goes_on && (!brief || slow->start < brief->start) ? slow : brief;
}

// ---- Loops that break off for other calls, such as to send a heartbeat or to write a log

static bool is_in_broken_loop(const struct timeline *line) {
    return line->broken_loop.first.site == line->run.site && line->broken_loop.first.phase == line->run.phase;
}

static void add_period(struct broken_loop *loop, const struct run_of_polls *next) {
    if (is_unlike(ticks_between(loop->latest.work, next->work), loop->periods, ticks_between(loop->first.work, loop->latest.work)))
        loop->first = loop->latest, loop->periods = 0;
    loop->latest = *next, loop->periods++;
}

// Notes that a call which begins now has ended a run of polls that found nothing.
void break_off_loop(struct thread *t, uint64_t now) {
    struct timeline *line = t->line;
    if (!loops_work && t->idle_ticks > (line->loop.start ? line->loop.pause_ticks : 0)) { // its sleep now counts as work
        bool hardly_ran = UNLIKE_PAUSES * ticks_between(line->run.work, line->earlier_work + line->work) < t->idle_ticks;
        line->loop = (struct busy_loop){hardly_ran ? line->run.ticks : t->totals->poll_since, line->work, t->idle_pauses, t->idle_ticks};
        line->slow_loop.pauses = 0;
    }
    const struct busy_loop *busy = current_loop(line, line->since);
    uint64_t pause = busy ? busy->pause_ticks / busy->pauses : 0;
    if (ticks_between(line->since, now) > UNLIKE_PAUSES * pause + long_stretch) t->polled = 0; // the call is no part of the loop

    struct broken_loop *loop = &line->broken_loop;
    if (is_in_broken_loop(line)) add_period(loop, &line->run);
    else *loop = (struct broken_loop){line->run, line->run, line->run.ticks};
    loop->receives = line->snapshots->receives, loop->polled = only_peer(&line->snapshots->now);
    loop->dense_pause = busy && busy->pauses >= DENSE_PAUSES ? pause : 0;
}

// Forgets the loop if the call that has just ended may have heard from the rank that it polls for. The two then keep in step.
void pass_call_in_loop(struct timeline *line) {
    struct broken_loop *loop = &line->broken_loop;
    const struct snapshots *s = line->snapshots;
    int32_t source = s->now.kind == ON_PEERS ? s->now.peers[1] : NO_PEER;
    bool may_be_polled = source == NO_PEER || loop->polled == NO_PEER || source == loop->polled;
    if (s->now.kind >= ON_MEMBERS ? s->now.comm == WORLD_KEY : s->receives != loop->receives && may_be_polled) forget_broken_loop(line);
    loop->receives = s->receives;
}

// The last period is cut short by the message, so it may be much shorter than the others. It then does not count.
static bool has_enough_periods(uint64_t periods, uint64_t their_ticks, uint64_t last_period) {
    return last_period <= UNLIKE_PAUSES * their_ticks && periods + !is_unlike(last_period, periods, their_ticks) >= MIN_BUSY_PAUSES;
}

static void end_broken_loop(struct thread *t) {
    struct timeline *line = t->line;
    struct broken_loop loop = line->broken_loop;
    forget_broken_loop(line);
    if (line->written > loop.start) prolong_polls(line, loop.start);
    if (loops_work) return;
    if (loop.latest.ticks != line->run.ticks) add_period(&loop, &line->run);
    uint64_t before = ticks_between(loop.first.work, loop.latest.work);
    uint64_t last = ticks_between(loop.latest.work, line->earlier_work + line->work);
    if (!has_enough_periods(loop.periods, before, last + t->idle_ticks)) return;
    line->loop.start = 0; // the last period is not to be marked again
    if (line->written > loop.first.ticks) doubt_broken_loop(line, loop.first.ticks, loop.dense_pause ? loop.dense_pause : (float)before / loop.periods);
}

// Notes that the call that began at the tick entered has got what the latest run of polls looked for.
__attribute__((noinline)) void end_loops(struct thread *t, uint64_t entered) {
    if (is_in_broken_loop(t->line)) end_broken_loop(t);
    const struct busy_loop *loop = current_loop(t->line, entered);
    if (loop && t->line->written > loop->start) mark_busy_loop(t->line, loop);
}
