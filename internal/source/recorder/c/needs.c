// Says which ranks a call needs. That of a nonblocking call is kept under its request, for the call that completes it.
#include "recorder.h"

// A request that finds its place taken by a later one is forgotten, and a wait for it then needs anyone.
// Threads share the table without a lock: a torn entry can only name the wrong rank for one call.
enum { REQUEST_BITS = 10 };
static struct posted { MPI_Request request; struct need need; } posted[1 << REQUEST_BITS];

static inline struct posted *place_of(MPI_Request request) { return &posted[request * 0x9E3779B97F4A7C15u >> (64 - REQUEST_BITS)]; }

// Before a call has succeeded its communicator may be invalid, and asking about it would raise the program's error handler.
static inline struct comm *comm_if_safe(struct thread *t, MPI_Comm handle, bool is_collective) {
    struct comm *comm = t->frame ? cached_comm(t, handle) : comm_of(t, handle);
    if (unlikely(!comm) && t->frame) t->unlearnt = (struct unlearnt){true, is_collective, handle};
    return comm;
}

__attribute__((noinline)) void learn_comm(struct thread *t) {
    t->unlearnt.is_set = false;
    if (t->unlearnt.is_collective) on_members(t, t->unlearnt.handle, ON_MEMBERS);
    else comm_of(t, t->unlearnt.handle);
}

struct need on_peers(struct thread *t, MPI_Comm handle, int dest, int source) {
    struct snapshots *s = t->line->snapshots;
    s->receives += t->receives = source != MPI_PROC_NULL;
    if (unlikely(source == MPI_ANY_SOURCE)) {
        s->wildcards++;
        return NEED(ON_PARTNERS);
    }
    struct need need = {ON_PEERS, {{NO_PEER, NO_PEER}}};
    if (dest == MPI_PROC_NULL && source == MPI_PROC_NULL) return NEED(IN_LOCAL_CALL);
    struct comm *comm = comm_if_safe(t, handle, false);
    if (unlikely(!comm)) return NEED(ON_ANYONE);
    if (dest != MPI_PROC_NULL) need.peers[0] = world_rank(comm, handle, dest);
    if (source != MPI_PROC_NULL) need.peers[1] = world_rank(comm, handle, source);
    return unlikely(need.peers[0] == NO_PEER && need.peers[1] == NO_PEER) ? NEED(ON_ANOTHER_JOB) : need;
}

static inline struct need next_collective(struct thread *t, struct need need) {
    struct state *now = &t->line->snapshots->now;
    now->comm = process->comms[need.slot].key;
    now->sequence = need.sequence = ++process->comms[need.slot].collectives;
    return need;
}

struct need on_members(struct thread *t, MPI_Comm handle, int kind) {
    struct comm *comm = comm_if_safe(t, handle, true);
    if (unlikely(!comm || comm->slot < 0)) return NEED(comm && comm->slot == SLOT_OF_TWO_JOBS ? ON_ANOTHER_JOB : ON_ANYONE);
    return next_collective(t, (struct need){kind, {.slot = comm->slot}});
}

void post(const struct handles *request, struct need need) {
    MPI_Request handle = handle_at(request, 0);
    *place_of(handle) = (struct posted){handle, need};
}

void restart(struct thread *t, MPI_Request before, MPI_Request now) {
    struct posted entry = *place_of(before);
    t->receives = true; // it may be a receive
    if (entry.request != before) entry.need = NEED(ON_ANYONE);
    if (entry.need.kind >= ON_MEMBERS && entry.need.slot < MAX_COMMS) entry.need = next_collective(t, entry.need);
    *place_of(now) = (struct posted){now, entry.need};
}

static inline void add_peer(struct state *now, int *count, int32_t peer) {
    if (peer == NO_PEER) return;
    for (int i = 0; i < *count && i < MAX_PEERS; i++)
        if (now->peers[i] == peer) return;
    if (*count < MAX_PEERS) now->peers[*count] = peer;
    ++*count;
}

void wait_for(struct thread *t, struct need need) {
    struct state *now = &t->line->snapshots->now;
    now->kind = need.kind;
    if (need.kind == ON_PEERS) now->peers[0] = need.peers[0], now->peers[1] = need.peers[1], now->peers[2] = now->peers[3] = NO_PEER;
}

HOT void wait_on_peers(struct thread *t, MPI_Comm handle, int dest, int source) { wait_for(t, on_peers(t, handle, dest, source)); }

HOT void wait_on_message(struct thread *t, MPI_Comm handle, int source, int tag) {
    t->awaited[t->awaited_count++] = handle + ((uint64_t)source << 32 | (uint32_t)tag) * 0x9E3779B97F4A7C15u;
    wait_on_peers(t, handle, MPI_PROC_NULL, source);
}

HOT void wait_on_members(struct thread *t, MPI_Comm handle, int kind) { wait_for(t, on_members(t, handle, kind)); }

// The kinds are in the order of how many ranks they may need, so the highest covers the others.
void wait_for_requests(struct thread *t, int count, const struct handles *requests) {
    struct state *now = &t->line->snapshots->now;
    int kind = 0, peers = 0;
    for (int i = 0; requests && i < count && i < MAX_INSPECTED_REQUESTS; i++) {
        MPI_Request handle = handle_at(requests, i);
        if (handle == MPI_REQUEST_NULL) continue;
        t->awaited[t->awaited_count++] = handle;
        const struct posted *entry = place_of(handle);
        struct need need = entry->request == handle ? entry->need : NEED(ON_ANYONE);
        if (need.kind == ON_PEERS) {
            add_peer(now, &peers, need.peers[0]);
            add_peer(now, &peers, need.peers[1]);
        } else if (need.kind >= ON_MEMBERS && need.slot < MAX_COMMS) {
            now->comm = process->comms[need.slot].key, now->sequence = need.sequence;
        }
        if (need.kind > kind) kind = need.kind;
    }
    // A loop that tests each request in turn goes on testing those that are done. It still needs what its last poll did.
    t->polls_nothing = !kind && t->line->polling && t->follows_poll;
    if (t->polls_nothing) return;
    for (int i = peers; i < MAX_PEERS; i++) now->peers[i] = NO_PEER;
    if (kind >= ON_MEMBERS) kind = peers > 0 ? ON_ANYONE : ON_MEMBERS_PROGRESS;
    else if (kind < ON_PARTNERS && (peers > MAX_PEERS || count > MAX_INSPECTED_REQUESTS)) kind = ON_PARTNERS;
    now->kind = kind ? kind : IN_LOCAL_CALL;
}

static void *find_target(const char *name) {
    struct target *target = targets;
    while (strcmp(target->name, name) != 0) target++;
    return target;
}

// Package mpi polls, so that it can look for a deadlock meanwhile. All calls between these two count as one MPI_Wait.
EXPORT struct thread *outlierprobe_begin_wait(const struct handles *request) {
    const struct target *wait = FOUND(find_target, "MPI_Wait");
    struct thread *t = enter(wait->call, __builtin_frame_address(0), __builtin_return_address(0));
    if (!t) return NULL;
    wait_for_requests(t, 1, request);
    t->frame = (void *)UINTPTR_MAX; // so that every call seems to be within this one
    return t;
}

EXPORT void outlierprobe_end_wait(struct thread *t) { leave(t); }
