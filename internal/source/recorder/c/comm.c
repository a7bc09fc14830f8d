// Knows communicators. What it has learnt hangs on each as an attribute,
// so that MPI says when one is freed and its handle may come to mean another.
#include "recorder.h"

static pthread_mutex_t comms_lock = PTHREAD_MUTEX_INITIALIZER;
static int keyval;
static struct comm *world_comm;
static uint64_t epoch; // counts freed communicators, and so tells threads to drop what they have cached

static int do_not_copy(MPI_Comm handle, int key, void *state, void *value, void *copy, int *flag) {
    *flag = 0;
    return MPI_SUCCESS;
}

static int forget(MPI_Comm handle, int key, void *value, void *state) {
    struct comm *comm = value;
    __atomic_add_fetch(&epoch, 1, __ATOMIC_RELEASE);
    if (comm == world_comm) world_comm = NULL;
    free(comm->world_ranks);
    free(comm->neighbors);
    free(comm);
    return MPI_SUCCESS;
}

void comms_start(void) { REAL(PMPI_Comm_create_keyval)(do_not_copy, forget, &keyval, NULL); }

void comms_end(void) { REAL(PMPI_Comm_free_keyval)(&keyval); }

// Lists the ranks that a neighbourhood collective sends to, in the order of its blocks.
static bool learn_neighbors(struct comm *comm, MPI_Comm handle) {
    int topology, sources = 0, weighted;
    REAL(PMPI_Topo_test)(handle, &topology);
    if (topology == MPI_CART) {
        REAL(PMPI_Cartdim_get)(handle, &comm->degree);
        comm->degree *= 2;
    } else if (topology == MPI_GRAPH) {
        REAL(PMPI_Graph_neighbors_count)(handle, comm->rank, &comm->degree);
    } else if (topology == MPI_DIST_GRAPH) {
        REAL(PMPI_Dist_graph_neighbors_count)(handle, &sources, &comm->degree, &weighted);
    }
    if (comm->degree == 0) return true;
    // A distributed graph also fills in its weights and sources, which go behind the neighbours.
    int *to = comm->neighbors = malloc(sizeof(int) * (2 * ((size_t)comm->degree + sources) + 1));
    if (!to) return false;
    if (topology == MPI_CART) {
        for (int i = 0; i < comm->degree; i += 2) REAL(PMPI_Cart_shift)(handle, i / 2, 1, &to[i], &to[i + 1]);
    } else if (topology == MPI_GRAPH) {
        REAL(PMPI_Graph_neighbors)(handle, comm->rank, comm->degree, to);
    } else {
        int *weights = to + comm->degree, *from = weights + comm->degree;
        REAL(PMPI_Dist_graph_neighbors)(handle, sources, from, from + sources, comm->degree, to, weights);
    }
    return true;
}

// Returns NO_PEER for a process of another job.
static int member_in_world(MPI_Comm handle, bool remote, int member) {
    MPI_Group group = 0;
    int rank;
    (remote ? REAL(PMPI_Comm_remote_group) : REAL(PMPI_Comm_group))(handle, &group);
    REAL(PMPI_Group_translate_ranks)(group, 1, &member, world_group, &rank);
    REAL(PMPI_Group_free)(&group);
    return rank == MPI_UNDEFINED ? NO_PEER : rank;
}

// All members derive the same key without a message. It is from a few of them only, as translating all takes quadratic time.
static uint32_t key_of_group(MPI_Comm handle, bool remote, int size, bool *has_strangers) {
    uint32_t key = size;
    int members[] = {0, size > 1, size / 2, size - 1};
    for (int i = 0; i < 4; i++) {
        int rank = member_in_world(handle, remote, members[i]);
        *has_strangers |= rank == NO_PEER;
        key = (key ^ rank) * 0x9E3779B1u;
        key ^= key >> 15;
    }
    return key;
}

static int slot_of(const struct comm *comm, MPI_Comm handle) {
    bool has_strangers = false;
    uint32_t key = comm->is_world ? 0 : key_of_group(handle, false, comm->size, &has_strangers);
    if (comm->inter) key ^= key_of_group(handle, true, comm->peers, &has_strangers);
    if (has_strangers) return SLOT_OF_TWO_JOBS;
    key = (uint64_t)comm->size + (comm->inter ? comm->peers : 0) == header->ranks ? WORLD_KEY : key | 1u << 31;
    for (int slot = 0; slot < MAX_COMMS; slot++) {
        if (process->comms[slot].key == 0) process->comms[slot].key = key;
        if (process->comms[slot].key == key) return slot;
    }
    return NO_COMM_SLOT;
}

static struct comm *learn(MPI_Comm handle) {
    struct comm *comm;
    int known, inter;
    if (REAL(PMPI_Comm_get_attr)(handle, keyval, &comm, &known) != MPI_SUCCESS) return NULL;
    if (known) return comm;
    if (!(comm = calloc(1, sizeof *comm))) return NULL;
    REAL(PMPI_Comm_rank)(handle, &comm->rank);
    REAL(PMPI_Comm_size)(handle, &comm->size);
    REAL(PMPI_Comm_test_inter)(handle, &inter);
    comm->peers = comm->size;
    if ((comm->inter = inter)) REAL(PMPI_Comm_remote_size)(handle, &comm->peers);
    comm->is_world = handle == MPI_COMM_WORLD;
    comm->slot = slot_of(comm, handle);
    if ((inter || learn_neighbors(comm, handle)) && REAL(PMPI_Comm_set_attr)(handle, keyval, comm) == MPI_SUCCESS) return comm;
    forget(handle, keyval, comm, NULL);
    return NULL;
}

static __attribute__((noinline)) struct comm *fetch(struct thread *t, MPI_Comm handle) {
    uint64_t now = __atomic_load_n(&epoch, __ATOMIC_ACQUIRE);
    if (t->comms_epoch != now) map_clear(&t->comms);
    t->comms_epoch = now;
    t->latest.comm = NULL;
    pthread_mutex_lock(&comms_lock);
    struct comm *comm = learn(handle);
    pthread_mutex_unlock(&comms_lock);
    if (comm) map_put(&t->comms, (word)handle, comm);
    else raise_flag(FLAG_OUT_OF_MEMORY);
    return comm;
}

struct comm *cached_comm(struct thread *t, MPI_Comm handle) {
    if (handle == MPI_COMM_WORLD && world_comm) return world_comm;
    if (unlikely(t->comms_epoch != __atomic_load_n(&epoch, __ATOMIC_ACQUIRE))) return NULL;
    if (unlikely(t->latest.handle != handle || !t->latest.comm)) t->latest.handle = handle, t->latest.comm = map_get(&t->comms, handle);
    return t->latest.comm;
}

struct comm *comm_of(struct thread *t, MPI_Comm handle) {
    struct comm *comm = cached_comm(t, handle);
    return unlikely(!comm) ? fetch(t, handle) : comm;
}

void learn_world(void) { world_comm = learn(MPI_COMM_WORLD); }

static __attribute__((noinline)) int translate(struct comm *comm, MPI_Comm handle, int peer) {
    int rank = member_in_world(handle, comm->inter, peer);
    pthread_mutex_lock(&comms_lock);
    // Pages of this table that hold no actual peer are never touched, and so take no memory.
    if (!comm->world_ranks) __atomic_store_n(&comm->world_ranks, calloc(comm->peers, sizeof(int)), __ATOMIC_RELEASE);
    if (comm->world_ranks) comm->world_ranks[peer] = rank + 2;
    pthread_mutex_unlock(&comms_lock);
    return rank;
}

int world_rank(struct comm *comm, MPI_Comm handle, int peer) {
    if (unlikely(peer < 0 || peer >= comm->peers)) return NO_PEER;
    if (comm->is_world) return peer;
    int *known = __atomic_load_n(&comm->world_ranks, __ATOMIC_ACQUIRE);
    return known && known[peer] ? known[peer] - 2 : translate(comm, handle, peer);
}
