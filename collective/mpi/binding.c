//go:build cgo

#define _GNU_SOURCE
#include "abi.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#ifdef __linux__
#include <link.h>
#endif

struct functions op_mpi;
struct constants op_abi;
struct recorder op_recorder;

static const struct constants mpich = {1, 2, -2, -1, 14, 2, 0x44000000, 0x44000001, 0x4c00010d, 0x54000001};
static const struct constants standard = {0, 2048, -1, -2, 15, 0, 0x101, 0x102, 0x247, 0x143};
static const struct constants open_mpi = {0, 2, -1, -1, 15, 0, 0, 0, 0, 0}; // its handles are symbols

// The global scope, unlike a library's own handle, has preloaded PMPI tools first.
static void *symbol(const char *name) { return dlsym(RTLD_DEFAULT, name); }

// A handle as the library reads and writes it through a pointer.
typedef union {
	int small;
	op_handle large;
} stored_handle;

static op_handle load(stored_handle h) { return op_abi.int_handles ? h.small : h.large; }

static stored_handle store(op_handle h) {
	return op_abi.int_handles ? (stored_handle){.small = (int)h} : (stored_handle){.large = h};
}

// UCX and Open MPI install signal handlers as they load and start. Go needs its
// own: with theirs, a nil dereference that it would recover from kills the process.
typedef struct {
	struct sigaction actions[NSIG];
	int known[NSIG];
	stack_t stack;
} signals;

static void save_signals(signals *saved) {
	for (int s = 1; s < NSIG; s++) saved->known[s] = sigaction(s, NULL, &saved->actions[s]) == 0;
	sigaltstack(NULL, &saved->stack);
}

static void restore_signals(const signals *saved) {
	for (int s = 1; s < NSIG; s++)
		if (saved->known[s]) sigaction(s, &saved->actions[s], NULL);
	sigaltstack(&saved->stack, NULL);
}

// Tools define MPI_ functions too, but only a library defines this one.
#define LIBRARY_MARK "PMPI_Get_library_version"

#ifdef __linux__
// If the program links MPI statically, this makes the linker take these functions too. Otherwise it does nothing.
#define LINK(name, ...) __asm__(".globl MPI_" #name);
FUNCTIONS(LINK)
__asm__(".globl " LIBRARY_MARK);
#endif

int op_loaded(void) { return symbol(LIBRARY_MARK) != NULL; }

const char *op_dlopen(const char *path) {
	static char reason[1024];
	if (!symbol("malloc")) return "the program is fully static, and would crash in a library that it loads";
	signals saved;
	save_signals(&saved);
	void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
	if (!library) snprintf(reason, sizeof reason, "%s", dlerror());
	restore_signals(&saved);
	return library ? NULL : reason;
}

const char *op_path(void) {
	Dl_info info;
	return dladdr(symbol(LIBRARY_MARK), &info) ? info.dli_fname : "";
}

int op_identify(char *version) {
	int (*get_version)(char *, int *) = symbol(LIBRARY_MARK);
	int (*get_abi)(int *, int *) = symbol("MPI_Abi_get_version");
	int length, major = 0, minor = 0;
	get_version(version, &length);
	// MPICH 5's native library has this function too, and answers -1.
	if (get_abi && get_abi(&major, &minor) == 0 && major > 0) return major == 1 ? OP_STANDARD : OP_UNKNOWN;
	if (symbol("ompi_mpi_comm_world")) return OP_OPEN_MPI;
	if (strstr(version, "MPICH") || strstr(version, "MVAPICH") || strstr(version, "Intel(R) MPI")) return OP_MPICH;
	return OP_UNKNOWN;
}

static int profiled;

int op_profiled(void) { return profiled; }

const char *op_bind(int kind) {
#define BIND(name, ...) \
	if (!(op_mpi.name = symbol("MPI_" #name))) return "MPI_" #name;
	FUNCTIONS(BIND)
	Dl_info wait;
	profiled = dladdr(op_mpi.Wait, &wait) && strcmp(wait.dli_fname, op_path()) != 0;
	op_recorder.begin_wait = symbol("outlierprobe_begin_wait"), op_recorder.end_wait = symbol("outlierprobe_end_wait");
	op_abi = kind == OP_MPICH ? mpich : kind == OP_STANDARD ? standard : open_mpi;
#define BIND_HANDLE(field, name) \
	if (kind == OP_OPEN_MPI && !(op_abi.field = (op_handle)symbol(name))) return name;
	BIND_HANDLE(world, "ompi_mpi_comm_world")
	BIND_HANDLE(byte, "ompi_mpi_byte")
	BIND_HANDLE(self, "ompi_mpi_comm_self")
	BIND_HANDLE(errors_return, "ompi_mpi_errors_return")
	return NULL;
}

int op_state(int *initialized, int *finalized) {
	TRY(op_mpi.Initialized(initialized));
	return op_mpi.Finalized(finalized);
}

int op_init(void) {
	signals saved;
	int provided;
	save_signals(&saved);
	int code = op_mpi.Init_thread(NULL, NULL, op_abi.thread_serialized, &provided);
	restore_signals(&saved);
	return code;
}

#ifdef __linux__
void __cxa_finalize(void *dso_handle);

// A shared object files its exit handlers under its __dso_handle, which it does
// not export. That is a word of its data that holds its own address; any other
// such word has no handlers filed under it.
static int run_exit_handlers_of(struct dl_phdr_info *object, size_t size, void *path) {
	(void)size;
	if (!*object->dlpi_name || strcmp(object->dlpi_name, path) != 0) return 0;
	for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W)) continue;
		uintptr_t start = object->dlpi_addr + segment->p_vaddr, end = start + segment->p_filesz;
		for (void **word = (void **)(start & -sizeof *word); (uintptr_t)(word + 1) <= end; word++)
			if (*word == word) __cxa_finalize(word);
	}
	return 1;
}
#endif

// Newer MPICH takes leave of the launcher in an exit handler, and Go exits
// without running those. The launcher would see a crash and kill the other ranks.
static void run_exit_handlers(void) {
#ifdef __linux__
	if (!symbol("ompi_mpi_comm_world")) dl_iterate_phdr(run_exit_handlers_of, (void *)op_path());
#endif
}

int op_finalize(void) {
	signals saved;
	save_signals(&saved);
	int code = op_mpi.Finalize();
	run_exit_handlers();
	restore_signals(&saved);
	return code;
}

static int copy_nothing(op_handle comm, int key, void *extra, void *value, void *copy, int *copied) {
	(void)comm, (void)key, (void)extra, (void)value, (void)copy;
	return *copied = 0;
}

static int on_finalize(op_handle comm, int key, void *value, void *extra) {
	(void)comm, (void)key, (void)value, (void)extra;
	outlierprobe_close_all();
	return 0;
}

// MPI_Finalize first deletes the attributes of MPI_COMM_SELF, while all of MPI still works.
int op_close_at_finalize(void) {
	int key;
	TRY(op_mpi.Comm_create_keyval(copy_nothing, on_finalize, &key, NULL));
	return op_mpi.Comm_set_attr(op_abi.self, key, NULL);
}

int op_threads(int *any_thread, int *on_main) {
	int level;
	TRY(op_mpi.Query_thread(&level));
	*any_thread = level >= op_abi.thread_serialized;
	return op_mpi.Is_thread_main(on_main);
}

int op_error_string(int code, char *text) {
	int length;
	return op_mpi.Error_string(code, text, &length);
}

op_handle op_return_errors_of(op_handle comm) {
	stored_handle before;
	op_mpi.Comm_get_errhandler(comm, &before);
	op_mpi.Comm_set_errhandler(comm, op_abi.errors_return);
	return load(before);
}

void op_restore_errors_of(op_handle comm, op_handle handler) {
	stored_handle before = store(handler);
	op_mpi.Comm_set_errhandler(comm, handler);
	op_mpi.Errhandler_free(&before);
}

// An error without a communicator goes to MPI_COMM_WORLD up to MPI 3, and to MPI_COMM_SELF from MPI 4.
void op_return_errors(op_handle saved[2]) { saved[0] = op_return_errors_of(op_abi.world), saved[1] = op_return_errors_of(op_abi.self); }

void op_restore_errors(const op_handle saved[2]) { op_restore_errors_of(op_abi.world, saved[0]), op_restore_errors_of(op_abi.self, saved[1]); }

op_handle op_world(void) { return op_abi.world; }

int op_dup(op_handle comm, op_handle *copy) {
	stored_handle made;
	TRY(op_mpi.Comm_dup(comm, &made));
	*copy = load(made);
	return op_mpi.Comm_set_errhandler(*copy, op_abi.errors_return);
}

int op_create(const int *world_ranks, int count, op_handle *comm) {
	stored_handle everyone, members, made;
	TRY(op_mpi.Comm_group(op_abi.world, &everyone));
	TRY(op_mpi.Group_incl(load(everyone), count, world_ranks, &members));
	int tag = 32767; // the highest that every MPI allows, and so the least likely to be in use
	TRY(op_mpi.Comm_create_group(op_abi.world, load(members), tag, &made));
	op_mpi.Group_free(&everyone), op_mpi.Group_free(&members);
	*comm = load(made);
	return op_mpi.Comm_set_errhandler(*comm, op_abi.errors_return);
}

// The part inherits the error handler.
int op_split(op_handle comm, int color, int key, op_handle *part) {
	stored_handle made;
	TRY(op_mpi.Comm_split(comm, color, key, &made));
	*part = load(made);
	return 0;
}

int op_place(op_handle comm, int *rank, int *size) {
	TRY(op_mpi.Comm_rank(comm, rank));
	return op_mpi.Comm_size(comm, size);
}

int op_free(op_handle comm) {
	stored_handle freed = store(comm);
	return op_mpi.Comm_free(&freed);
}

int op_allgather(op_handle comm, const char *send, char *recv, int bytes) {
	return op_mpi.Allgather(send, bytes, op_abi.byte, recv, bytes, op_abi.byte, comm);
}

int op_allgatherv(op_handle comm, const char *send, int bytes, char *recv, const int *counts, const int *offsets) {
	return op_mpi.Allgatherv(send, bytes, op_abi.byte, recv, counts, offsets, op_abi.byte, comm);
}

int op_bcast(op_handle comm, char *buf, int bytes, int root) { return op_mpi.Bcast(buf, bytes, op_abi.byte, root, comm); }
