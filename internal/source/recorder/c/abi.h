// What mpi.h would have said. One build serves every library, so the constants are variables:
// abi.c sets them at MPI_Init, from the library that the program has loaded.
#pragma once
#include <stdbool.h>
#include <stdint.h>

// Every argument of an MPI call is an integer or a pointer, and so travels as one word.
typedef uintptr_t word;

// A handle is a pointer, or in MPICH's ABI an int. It is kept as a word whose unused bits are zero,
// so a variable into which MPI is to write one must start as 0.
typedef word MPI_Comm, MPI_Group, MPI_Datatype, MPI_Request, MPI_Op, MPI_Info, MPI_Errhandler, MPI_Session;
typedef int64_t MPI_Count, MPI_Aint;
// The program's own handles, one or several, which only handle_at can read.
struct handles;

enum { MPI_SUCCESS = 0, MPI_UNDEFINED = -32766, MPI_MAX_PORT_NAME = 1024 };

#pragma GCC visibility push(hidden)
extern struct abi {
    word handle_mask;
    int any_source, proc_null, root, cart, graph, dist_graph, thread_multiple;
    intptr_t in_place;
    word comm_world, comm_self, info_null, errors_return, no_op, request_null;
} abi;
// Sets abi, or says that the program's MPI has none of the known ABIs.
bool abi_bind(void);
#pragma GCC visibility pop

#define MPI_ANY_SOURCE abi.any_source
#define MPI_PROC_NULL abi.proc_null
#define MPI_ROOT abi.root
#define MPI_CART abi.cart
#define MPI_GRAPH abi.graph
#define MPI_DIST_GRAPH abi.dist_graph
#define MPI_THREAD_MULTIPLE abi.thread_multiple
#define MPI_IN_PLACE ((void *)abi.in_place)
#define MPI_COMM_WORLD abi.comm_world
#define MPI_COMM_SELF abi.comm_self
#define MPI_INFO_NULL abi.info_null
#define MPI_ERRORS_RETURN abi.errors_return
#define MPI_NO_OP abi.no_op
#define MPI_REQUEST_NULL abi.request_null

// The upper half of a register that holds an int is garbage.
static inline word handle_of(word argument) { return argument & abi.handle_mask; }

static inline word handle_at(const struct handles *handles, int i) {
    return abi.handle_mask == UINTPTR_MAX ? ((const word *)handles)[i] : ((const uint32_t *)handles)[i];
}

// The functions that the recorder calls itself, through REAL().
int PMPI_Abi_get_version(int *major, int *minor);
int PMPI_Get_library_version(char *version, int *length);
int PMPI_Query_thread(int *level);
int PMPI_Type_size_x(MPI_Datatype type, MPI_Count *size);

int PMPI_Comm_rank(MPI_Comm comm, int *rank);
int PMPI_Comm_size(MPI_Comm comm, int *size);
int PMPI_Comm_remote_size(MPI_Comm comm, int *size);
int PMPI_Comm_test_inter(MPI_Comm comm, int *flag);
int PMPI_Comm_group(MPI_Comm comm, MPI_Group *group);
int PMPI_Comm_remote_group(MPI_Comm comm, MPI_Group *group);
int PMPI_Comm_create_keyval(int (*copy)(MPI_Comm, int, void *, void *, void *, int *), int (*drop)(MPI_Comm, int, void *, void *),
                            int *keyval, void *state);
int PMPI_Comm_free_keyval(int *keyval);
int PMPI_Comm_get_attr(MPI_Comm comm, int keyval, void *value, int *flag);
int PMPI_Comm_set_attr(MPI_Comm comm, int keyval, void *value);
int PMPI_Comm_get_errhandler(MPI_Comm comm, MPI_Errhandler *handler);
int PMPI_Comm_set_errhandler(MPI_Comm comm, MPI_Errhandler handler);
int PMPI_Errhandler_free(MPI_Errhandler *handler);

int PMPI_Group_rank(MPI_Group group, int *rank);
int PMPI_Group_size(MPI_Group group, int *size);
int PMPI_Group_translate_ranks(MPI_Group from, int count, const int *ranks, MPI_Group to, int *translated);
int PMPI_Group_from_session_pset(MPI_Session session, const char *name, MPI_Group *group);
int PMPI_Group_free(MPI_Group *group);

int PMPI_Topo_test(MPI_Comm comm, int *topology);
int PMPI_Cartdim_get(MPI_Comm comm, int *dimensions);
int PMPI_Cart_shift(MPI_Comm comm, int direction, int displacement, int *source, int *dest);
int PMPI_Graph_neighbors_count(MPI_Comm comm, int rank, int *count);
int PMPI_Graph_neighbors(MPI_Comm comm, int rank, int count, int *neighbors);
int PMPI_Dist_graph_neighbors_count(MPI_Comm comm, int *sources, int *dests, int *weighted);
int PMPI_Dist_graph_neighbors(MPI_Comm comm, int sources, int *from, int *from_weights, int dests, int *to, int *to_weights);

int PMPI_Publish_name(const char *service, MPI_Info info, const char *port);
int PMPI_Lookup_name(const char *service, MPI_Info info, char *port);
