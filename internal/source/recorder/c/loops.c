// Finds the loops in which a thread polls for one thing until it gets it, whatever else it does in between. Such a loop may work or only
// wait. The totals have it as work, and its snapshots are marked, so that the reader can tell whether the rank that it polls for works meanwhile.
#include "recorder.h"

static bool loops_work, loops_wait; // as the user says
static uint64_t brief_pause;        // up to so many ticks may be the bookkeeping of a loop that only waits, and more its delay
enum { MIN_PAUSES = 2, UNLIKE_PAUSES = 4, MIN_SERVED = 3, MIN_PAUSES_PER_ACCESS = 8, MAX_FLAG_ELEMENTS = 8 };
static __thread uint64_t latest_place __attribute__((tls_model("initial-exec")));

void loops_start(void) {
    const char *polls = getenv("OUTLIERPROBE_POLLS");
    loops_work = polls && strcmp(polls, "work") == 0;
    loops_wait = polls && strcmp(polls, "wait") == 0;
    if (loops_wait) raise_flag(FLAG_LOOPS_WAIT);
    if (loops_work) raise_flag(FLAG_LOOPS_WORK);
    brief_pause = 1e-3 / header->seconds_per_tick;
}

// Returns the one rank that a poll needs, NO_PEER for some of its partners, or ANY_RANK.
static int32_t polled_rank(const struct state *poll) {
    if (poll->kind != ON_PEERS) return poll->kind == ON_PARTNERS ? NO_PEER : ANY_RANK;
    return poll->peers[0] == NO_PEER || poll->peers[1] == NO_PEER ? poll->peers[poll->peers[0] == NO_PEER] : NO_PEER;
}

// The brief stretch starts anew whenever longer work has taken most of it, and the slow one at a pause that dwarfs all those
// before it, or is dwarfed by them. The two overlap, so that no loop falls between them. Both do at a pause that outlasts many others together.
static void add_pause(struct loop *loop, uint64_t now, uint64_t own_now, uint64_t busy_ticks) {
    uint64_t pause = ticks_between(loop->own_latest, own_now);
    struct pauses *brief = &loop->brief, *slow = &loop->slow;
    const struct pauses *longer = brief->ticks > slow->ticks ? brief : slow;
    bool outlasts = pause > brief_pause && pause > longer->ticks && longer->count > UNLIKE_PAUSES;
    brief->end = own_now; // an interruption does not end it
    if (pause <= brief_pause) brief->count++, brief->ticks += pause;
    if (outlasts || busy_ticks - loop->busy_before_brief > 2 * brief->ticks) *brief = (struct pauses){now, own_now}, loop->busy_before_brief = busy_ticks;
    if (pause <= brief_pause / 2) return;
    if (outlasts || pause > UNLIKE_PAUSES * slow->ticks || UNLIKE_PAUSES * pause * slow->count < slow->ticks) *slow = (struct pauses){loop->latest};
    *slow = (struct pauses){slow->start, own_now, slow->count + 1, slow->ticks + pause};
}

static bool lasts_until(const struct pauses *p, uint64_t own_now) {
    return p->count >= MIN_PAUSES && ticks_between(p->end, own_now) <= UNLIKE_PAUSES * p->ticks / p->count + long_stretch;
}

// Returns the longer of the loop's stretches that last until now, or NULL.
static const struct pauses *stretch_until(const struct loop *loop, uint64_t own_now) {
    const struct pauses *brief = lasts_until(&loop->brief, own_now) ? &loop->brief : NULL, *slow = &loop->slow;
    return lasts_until(slow, own_now) && (!brief || slow->start < brief->start) ? slow : brief;
}

static struct loop *open_loop_for(struct thread *t, uint64_t thing) {
    for (struct loop *loop = t->loops; loop < t->loops + t->open_loops; loop++)
        if (loop->thing == thing) return loop;
    return NULL;
}

static void forget_loop(struct thread *t, struct loop *loop) { *loop = t->loops[--t->open_loops]; }

// Ends a loop that has got its thing at the tick end, after polling for it until own_polled. Returns the ticks of its marked pauses.
static uint64_t end_loop(struct thread *t, struct loop *loop, uint64_t own_polled, uint64_t end) {
    uint64_t marked = 0;
    if (t->line->written > loop->first && loop->phase == header->phase) {
        prolong_polls(t->line, loop->first, end);
        const struct pauses *p = loops_work ? NULL : stretch_until(loop, own_polled);
        bool serves = t->finds - loop->finds >= MIN_SERVED;
        if (p) mark_loop(t->line, p->start, end, (struct loop_mark){loop->call, loop->site, loop->polled, (float)p->ticks / p->count, serves});
        marked = p ? p->ticks : 0;
    }
    forget_loop(t, loop);
    return marked;
}

static void end_at_latest_poll(struct thread *t, struct loop *loop) { end_loop(t, loop, loop->own_latest, loop->latest); }

// Only the program knows when a flag in a window is set, so a loop for one has got it if it stops for long.
static bool has_got_flag(const struct loop *loop, uint64_t own_now) {
    const struct pauses *p = loop->thing == UNNAMED_THING ? stretch_until(loop, loop->own_latest) : NULL;
    return p && !lasts_until(p, own_now) && ticks_between(loop->own_latest, own_now) > p->ticks / UNLIKE_PAUSES;
}

static void start_loop(struct thread *t, uint64_t thing, uint64_t first) {
    uint64_t now = t->line->since, own_now = own_time(t->line);
    const struct state *poll = &t->line->snapshots->now;
    struct loop *loop = &t->loops[t->open_loops < MAX_LOOPS ? t->open_loops++ : now % MAX_LOOPS];
    *loop = (struct loop){thing, header->phase, poll->site, first, now, own_now, t->pauses, t->finds, poll->call, polled_rank(poll), {now, own_now}};
    loop->busy_before_brief = t->busy_ticks;
}

static void poll_for(struct thread *t, uint64_t thing, bool found) {
    uint64_t now = t->line->since, own_now = own_time(t->line);
    struct loop *loop = open_loop_for(t, thing);
    if (loop && (loop->phase != header->phase || has_got_flag(loop, own_now))) end_at_latest_poll(t, loop), loop = NULL;
    if (loop) {
        if (loop->pauses_seen != t->pauses) add_pause(loop, now, own_now, t->busy_ticks), loop->pauses_since_access++;
        loop->latest = now, loop->own_latest = own_now, loop->pauses_seen = t->pauses;
        if (found) end_loop(t, loop, own_now, now);
    } else if (!found) {
        start_loop(t, thing, t->line->polls_start);
    }
}

static bool meets_all(const struct state *call) { return call->kind >= ON_MEMBERS && call->comm == WORLD_KEY; }

// Drops the loops that poll for a rank with which the thread has just shown to keep in step. NO_PEER stands for any.
static void keep_in_step(struct thread *t, int32_t rank) {
    for (unsigned i = t->open_loops; i-- > 0;) {
        struct loop *loop = &t->loops[i];
        if (loop->thing == UNNAMED_THING) end_at_latest_poll(t, loop);
        else if (rank == NO_PEER || loop->polled < 0 || loop->polled == rank) forget_loop(t, loop);
    }
}

void end_last_loops(struct thread *t) {
    if (t) keep_in_step(t, NO_PEER);
}

// Notes a poll that has just ended.
void poll_in_loops(struct thread *t, bool found) {
    bool flushes_read = latest_place && t->line->snapshots->now.kind == ON_ANYONE; // which does not say whether the flag is set
    if (t->awaited_count == 0) poll_for(t, UNNAMED_THING, found && !flushes_read);
    for (unsigned i = 0; i < t->awaited_count; i++) poll_for(t, t->awaited[i], found);
    t->finds += found && t->awaited_count > 0;
    if (found && meets_all(&t->line->snapshots->now)) keep_in_step(t, NO_PEER);
}

// Notes a call that is no poll and has just ended. It may block for what a loop has polled for until a timeout.
__attribute__((noinline)) void call_in_loops(struct thread *t, uint64_t entered, uint64_t own_entered) {
    const struct state *call = &t->line->snapshots->now;
    uint64_t longest = 0;
    for (unsigned i = 0; i < t->awaited_count; i++) {
        struct loop *loop = open_loop_for(t, t->awaited[i]);
        uint64_t marked = loop ? end_loop(t, loop, own_entered, t->line->since) : 0;
        if (marked > longest) longest = marked;
    }
    if (loops_wait && longest) leave_out_of_call(t->line, entered, longest);
    if (meets_all(call)) keep_in_step(t, NO_PEER);
    else if (t->receives && !t->follows_find) keep_in_step(t, call->kind == ON_PEERS ? call->peers[1] : NO_PEER);
}

// Names what a read of a window fetches and where it keeps that, or returns 0 for more than a flag.
uint64_t flag_place(const void *variable, MPI_Count count, int rank, MPI_Aint displacement) {
    return count <= MAX_FLAG_ELEMENTS ? mix(mix(mix((word)variable) + rank) + displacement) : 0;
}

bool reads_again(uint64_t place) { return place && place == latest_place; }

// A program that gets and puts data as it works also synchronizes its windows, so only a rare access leaves a loop for a flag open.
void access_window(struct thread *t, uint64_t place) {
    latest_place = place;
    struct loop *loop = t ? open_loop_for(t, UNNAMED_THING) : NULL;
    if (loop && loop->pauses_since_access < MIN_PAUSES_PER_ACCESS) end_at_latest_poll(t, loop), loop = NULL;
    if (loop) loop->pauses_since_access = 0;
    else if (t && place) start_loop(t, UNNAMED_THING, t->line->since);
}
