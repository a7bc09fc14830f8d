// The loaded library, as binding.c finds it and messages.c uses it.
#include "binding.h"

#define FUNCTIONS(X)                                                                             \
	X(Initialized, int *)                                                                        \
	X(Finalized, int *)                                                                          \
	X(Init_thread, int *, char ***, int, int *)                                                  \
	X(Finalize, void)                                                                            \
	X(Query_thread, int *)                                                                       \
	X(Is_thread_main, int *)                                                                     \
	X(Error_string, int, char *, int *)                                                          \
	X(Error_class, int, int *)                                                                   \
	X(Errhandler_free, void *)                                                                   \
	X(Comm_get_errhandler, op_handle, void *)                                                    \
	X(Comm_create_keyval, void *, void *, int *, void *)                                         \
	X(Comm_set_attr, op_handle, int, void *)                                                     \
	X(Comm_group, op_handle, void *)                                                             \
	X(Group_incl, op_handle, int, const int *, void *)                                           \
	X(Group_free, void *)                                                                        \
	X(Comm_create_group, op_handle, op_handle, int, void *)                                      \
	X(Comm_dup, op_handle, void *)                                                               \
	X(Comm_split, op_handle, int, int, void *)                                                   \
	X(Comm_set_errhandler, op_handle, op_handle)                                                 \
	X(Comm_rank, op_handle, int *)                                                               \
	X(Comm_size, op_handle, int *)                                                               \
	X(Comm_free, void *)                                                                         \
	X(Allgather, const void *, int, op_handle, void *, int, op_handle, op_handle)                \
	X(Allgatherv, const void *, int, op_handle, void *, const int *, const int *, op_handle, op_handle) \
	X(Bcast, void *, int, op_handle, int, op_handle)                                             \
	X(Isend, const void *, int, op_handle, int, int, op_handle, void *)                          \
	X(Irecv, void *, int, op_handle, int, int, op_handle, void *)                                \
	X(Iprobe, int, int, op_handle, int *, void *)                                                \
	X(Probe, int, int, op_handle, void *)                                                        \
	X(Ibarrier, op_handle, void *)                                                               \
	X(Get_count, const void *, op_handle, int *)                                                 \
	X(Cancel, void *)                                                                            \
	X(Test_cancelled, const void *, int *)                                                       \
	X(Request_free, void *)                                                                      \
	X(Test, void *, int *, void *)                                                               \
	X(Wait, void *, void *)

#define DECLARE(name, ...) int (*name)(__VA_ARGS__);
struct functions { FUNCTIONS(DECLARE) };

// What mpi.h would have said.
struct constants {
	int int_handles, thread_serialized, any_source, any_tag, truncated;
	int source_index; // among the ints of a status, where the tag is the next
	op_handle world, self, byte, errors_return;
};

// Room for the MPI_Status of any ABI.
typedef struct {
	_Alignas(8) int fields[8];
} status;

#define TRY(call)              \
	do {                       \
		int code = (call);     \
		if (code) return code; \
	} while (0)

// The recorder of "outlierprobe run" counts all calls between these two as one MPI_Wait. NULL without it.
struct recorder {
	void *(*begin_wait)(op_handle *request);
	void (*end_wait)(void *wait);
};

#pragma GCC visibility push(hidden)
extern struct functions op_mpi;
extern struct constants op_abi;
extern struct recorder op_recorder;

// Makes a communicator return its errors, and gives the handler to restore.
op_handle op_return_errors_of(op_handle comm);
void op_restore_errors_of(op_handle comm, op_handle handler);
#pragma GCC visibility pop
