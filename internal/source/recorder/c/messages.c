// Counts messages. A persistent request's are noted in a plan, and counted each time that it starts.
#include "recorder.h"

struct plan {
    size_t length, capacity;
    struct { uint64_t bytes; int peer; } messages[];
};

static struct map plans; // by request
static pthread_mutex_t plans_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_plans(void) {
    if (calls_may_overlap) pthread_mutex_lock(&plans_lock);
}

static void unlock_plans(void) {
    if (calls_may_overlap) pthread_mutex_unlock(&plans_lock);
}

static __attribute__((noinline)) struct peer_total *new_peer(struct thread *t, int rank) {
    if (t->spare_peer_count == 0) {
        size_t size = (t->peers.taken + 1) * sizeof(struct peer_total);
        if ((t->spare_peers = store_block(KIND_PEERS, &size))) t->spare_peer_count = size / sizeof(struct peer_total);
    }
    if (!t->spare_peers || !map_put(&t->peers, rank, t->spare_peers)) {
        raise_flag(FLAG_OUT_OF_MEMORY);
        return NULL;
    }
    t->spare_peer_count--;
    t->spare_peers->rank = rank;
    return t->spare_peers++;
}

static __attribute__((noinline)) void note_message(struct plan **place, uint64_t bytes, int peer) {
    struct plan *plan = *place;
    size_t length = plan ? plan->length : 0;
    if (!plan || length == plan->capacity) {
        if (!(plan = realloc(plan, sizeof *plan + (2 * length + 1) * sizeof plan->messages[0]))) {
            raise_flag(FLAG_OUT_OF_MEMORY);
            return;
        }
        plan->capacity = 2 * length + 1;
        *place = plan;
    }
    plan->messages[length].bytes = bytes;
    plan->messages[length].peer = peer;
    plan->length = length + 1;
}

void count_message(struct thread *t, uint64_t bytes, int world_peer) {
    if (unlikely(t->plan)) {
        note_message(t->plan, bytes, world_peer);
        return;
    }
    struct thread_totals *totals = t->totals;
    totals->calls[t->call].bytes += bytes;
    totals->phases[header->phase].bytes += bytes;
    totals->sizes[63 - __builtin_clzll(bytes << 1 | 1)]++;
    if (world_peer == NO_PEER || (uint64_t)world_peer == header->rank) return;
    struct peer_total *peer = map_get(&t->peers, world_peer);
    if (unlikely(!peer) && !(peer = new_peer(t, world_peer))) return;
    peer->bytes += bytes;
    peer->messages++;
}

static void set_plan(MPI_Request request, struct plan *plan) {
    lock_plans();
    free(map_get(&plans, request));
    if (!map_put(&plans, request, plan)) {
        free(plan);
        raise_flag(FLAG_OUT_OF_MEMORY);
    }
    unlock_plans();
}

void plan_begin(struct thread *t, struct plan **plan) { t->plan = plan; }

void plan_end(struct thread *t, const struct handles *request) {
    set_plan(handle_at(request, 0), *t->plan);
    t->plan = NULL;
}

void forget_request(const struct handles *request) {
    if (recording && request) set_plan(handle_at(request, 0), NULL);
}

// Open MPI swaps a request for a new one if it is started while the library still works on its
// last message. So plans are looked up by the handles from before the call, and move with them.
void remember_requests(struct thread *t, int count, const struct handles *requests) {
    if (!t || !requests) return;
    if (unlikely(count > t->request_capacity)) {
        free(t->requests);
        t->requests = malloc(sizeof *t->requests * count);
        t->request_capacity = t->requests ? count : 0;
    }
    for (int i = 0; t->requests && i < count; i++) t->requests[i] = handle_at(requests, i);
}

void start_requests(struct thread *t, int count, const struct handles *requests) {
    lock_plans();
    for (int i = 0; i < count; i++) {
        MPI_Request now = handle_at(requests, i), before = t->requests ? t->requests[i] : now;
        struct plan *plan = map_get(&plans, before);
        for (size_t m = 0; plan && m < plan->length; m++) count_message(t, plan->messages[m].bytes, plan->messages[m].peer);
        restart(t, before, now);
        if (unlikely(before != now)) {
            map_put(&plans, before, NULL);
            map_put(&plans, now, plan);
        }
    }
    unlock_plans();
}
