// An MPI with MPICH's ABI that moves no data, and a clock that only the player and its calls advance.
#include <stdint.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

int world_rank, world_size;
uint64_t clock_now, clock_offset, call_ends, stolen_percent, stolen_nanos;

uint64_t driven_nanos(clockid_t clock) {
    uint64_t now = __atomic_load_n(&clock_now, __ATOMIC_RELAXED);
    if (clock == CLOCK_THREAD_CPUTIME_ID) return now - now / 100 * stolen_percent - stolen_nanos;
    return clock == CLOCK_REALTIME ? now + clock_offset : now;
}

// A played rank blocks only at its start.
int getrusage(int who, struct rusage *usage) { return *usage = (struct rusage){.ru_nvcsw = 1}, 0; }

static int block(void) {
    __atomic_store_n(&clock_now, call_ends, __ATOMIC_RELAXED);
    return 0;
}

#define SET(place, value) (*(place) = (value), 0)
static int requests;
static void *attribute;

int PMPI_Init() { return 0; }
int MPI_Init() { return 0; }
int MPI_Finalize() { return 0; }
int MPI_Allreduce() { return block(); }
int MPI_Send() { return block(); }
int MPI_Recv() { return block(); }
int MPI_Waitall() { return block(); }
int MPI_Isend(void *b, int n, int type, int dest, int tag, int comm, int *request) { return SET(request, ++requests % 4); }
int MPI_Irecv(void *b, int n, int type, int source, int tag, int comm, int *request) { return SET(request, ++requests % 4); }
int MPI_Iprobe(int source, int tag, int comm, int *flag, void *status) { return SET(flag, clock_now >= call_ends); }

int PMPI_Get_library_version(char *text, int *length) { return SET(length, strlen(strcpy(text, "MPICH"))); }
int PMPI_Type_size_x(int type, int64_t *size) { return SET(size, 1); }
int PMPI_Query_thread(int *level) { return SET(level, 0); }
int PMPI_Comm_group(int comm, int *group) { return SET(group, 1); }
int PMPI_Group_rank(int group, int *rank) { return SET(rank, world_rank); }
int PMPI_Group_size(int group, int *size) { return SET(size, world_size); }
int PMPI_Comm_rank(int comm, int *rank) { return SET(rank, world_rank); }
int PMPI_Comm_size(int comm, int *size) { return SET(size, world_size); }
int PMPI_Comm_test_inter(int comm, int *flag) { return SET(flag, 0); }
int PMPI_Topo_test(int comm, int *topology) { return SET(topology, -32766); }
int PMPI_Comm_set_attr(int comm, int key, void *value) { return SET(&attribute, value); }
int PMPI_Comm_get_attr(int comm, int key, void **value, int *flag) { return *value = attribute, SET(flag, attribute != NULL); }
int PMPI_Comm_create_keyval() { return 0; }
int PMPI_Comm_free_keyval() { return 0; }
int PMPI_Group_free() { return 0; }
