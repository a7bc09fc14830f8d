// Finds the loops in which a thread polls and runs in between. Such a loop may work or only wait, which the user can say.
#include "recorder.h"

enum busy_loops busy_loops;
static uint64_t brief_pause; // up to so many ticks may be the bookkeeping of a loop that only waits, and more its delay
enum { MIN_BUSY_PAUSES = 2, UNLIKE_PAUSES = 4, TRUSTED_LOOPS = 4 };

void loops_start(void) {
    const char *polls = getenv("OUTLIERPROBE_POLLS");
    if (polls) busy_loops = strcmp(polls, "work") == 0 ? LOOPS_WORK : strcmp(polls, "wait") == 0 ? LOOPS_WAIT : LOOPS_IN_DOUBT;
    brief_pause = 1e-3 / header->seconds_per_tick;
}

// Says whether a pause dwarfs all those before it, or is dwarfed by them. A loop then starts anew.
static bool is_unlike(uint64_t pause, uint64_t pauses, uint64_t pause_ticks) {
    return pause > UNLIKE_PAUSES * pause_ticks || UNLIKE_PAUSES * pause * pauses < pause_ticks;
}

static uint8_t *trust_in(struct thread *t, uint64_t site) { return &t->trusted_loops[site * 0x9E3779B97F4A7C15u >> 58]; }

// ---- Loops within one burst

static __attribute__((noinline)) void extend_slow_loop(struct timeline *line, uint64_t pause) {
    struct busy_loop *loop = &line->slow_loop;
    if (is_unlike(pause, loop->pauses, loop->pause_ticks)) *loop = (struct busy_loop){line->since - pause, line->work - pause};
    loop->pauses++, loop->pause_ticks += pause, loop->latest_poll = line->since;
}

// Notes a pause in which the thread ran. The brief loop starts anew whenever longer ones have taken most of it.
void extend_busy_loop(struct timeline *line, uint64_t pause, void *site) {
    struct busy_loop *loop = &line->loop;
    if (!loop->start) *loop = line->slow_loop = (struct busy_loop){line->since - pause, line->work - pause};
    if (unlikely(pause > brief_pause / 2)) extend_slow_loop(line, pause); // the two overlap, so that no loop falls between them
    if (pause <= brief_pause) loop->pauses++, loop->pause_ticks += pause;
    if (line->work - loop->work_before > 2 * loop->pause_ticks) *loop = (struct busy_loop){line->since, line->work};
    line->loop_site = (word)site;
}

// Returns the longer of the busy loops that last until now, or NULL.
static const struct busy_loop *current_loop(const struct timeline *line) {
    const struct busy_loop *brief = line->loop.pauses >= MIN_BUSY_PAUSES ? &line->loop : NULL, *slow = &line->slow_loop;
    bool goes_on = slow->pauses >= MIN_BUSY_PAUSES && ticks_between(slow->latest_poll, line->since) <= 2 * slow->pause_ticks / slow->pauses;
    return goes_on && (!brief || slow->start < brief->start) ? slow : brief;
}

static void count_as_wait(struct thread *t, const struct busy_loop *loop) {
    struct timeline *line = t->line;
    mark_busy_loop(line, loop, false);
    count_ticks(t, loop->pause_ticks);
    line->work = loop->work_before;
    if (line->queued > line->work) line->queued = line->work;
}

// A loop that only waits goes on until it finds something, but for the odd timeout. One that often ends otherwise has work to do.
__attribute__((noinline)) void end_busy_loop(struct thread *t, bool found) {
    struct timeline *line = t->line;
    const struct busy_loop *loop = current_loop(line);
    uint8_t *trusted = trust_in(t, line->loop_site);
    if (!loop) return;
    if (busy_loops == LOOPS_WAIT) {
        if (found) count_as_wait(t, loop);
    } else if (!found) {
        if (*trusted <= UINT8_MAX - TRUSTED_LOOPS) *trusted += TRUSTED_LOOPS;
    } else if (*trusted > 0) {
        --*trusted;
    } else if (line->written > loop->start) {
        mark_busy_loop(line, loop, true); // it stays work in the totals
    }
}

// ---- Loops that break off to send something, such as a heartbeat

static bool is_in_sending_loop(const struct timeline *line) {
    return line->sending_loop.first.site == line->run.site && line->sending_loop.first.phase == line->run.phase;
}

static void add_period(struct sending_loop *loop, const struct run_of_polls *next) {
    if (is_unlike(ticks_between(loop->latest.work, next->work), loop->periods, ticks_between(loop->first.work, loop->latest.work)))
        loop->first = loop->latest, loop->periods = 0;
    loop->latest = *next, loop->periods++;
}

// Notes that another call has ended a run of polls that found nothing.
void break_off_loop(struct timeline *line) {
    struct sending_loop *loop = &line->sending_loop;
    if (is_in_sending_loop(line)) add_period(loop, &line->run);
    else *loop = (struct sending_loop){line->run, line->run, line->run.ticks};
    loop->receives = line->snapshots->receives;
}

// The last period is cut short by the message, so it may be much shorter than the others. It then does not count.
static bool has_enough_periods(uint64_t periods, uint64_t their_ticks, uint64_t last_period) {
    return last_period <= UNLIKE_PAUSES * their_ticks && periods + !is_unlike(last_period, periods, their_ticks) >= MIN_BUSY_PAUSES;
}

// Takes back the bursts that the loop's sends have ended, as all its work from the run first on was one wait.
static void count_bursts_as_wait(struct thread *t, const struct run_of_polls *first, uint64_t work) {
    struct timeline *line = t->line;
    for (struct burst *burst = line->bursts; burst < line->bursts + REMEMBERED_BURSTS; burst++)
        if (burst->end > first->ticks) burst->work = 0;
    line->burst_start = first->ticks - first->burst_work;
    count_as_wait(t, &(struct busy_loop){first->ticks, first->burst_work, 1, work});
    line->snapshots->queued = first->queued, line->snapshots->blocked = first->blocked;
}

// Ends the loop if it is the one whose poll has just found something.
__attribute__((noinline)) void end_sending_loop(struct thread *t) {
    struct timeline *line = t->line;
    if (!is_in_sending_loop(line)) return;
    struct sending_loop loop = line->sending_loop;
    forget_sending_loop(line);
    if (line->written > loop.start) prolong_polls(line, loop.start);
    if (busy_loops == LOOPS_WORK) return;
    add_period(&loop, &line->run);
    uint64_t before = ticks_between(loop.first.work, loop.latest.work);
    uint64_t last = ticks_between(loop.latest.work, line->earlier_work + line->work);
    if (!has_enough_periods(loop.periods, before, last + t->idle_ticks)) return;
    // Its periods were no busy loops that gave up, and the last is not to be counted again.
    *trust_in(t, line->loop_site) = 0;
    line->loop.start = 0;
    if (busy_loops == LOOPS_WAIT) count_bursts_as_wait(t, &loop.first, before + last);
    else if (line->written > loop.first.ticks) doubt_sending_loop(line, loop.first.ticks, (float)before / loop.periods);
}
