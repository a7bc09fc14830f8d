// Finds out whether the program itself shares memory with other processes, through which ranks may wait for each other.
#include "sampler.h"

#include <sys/shm.h>

// MPI maps some of its memory only when it needs it, under names that begin like those that it mapped as it started.
enum { STEM_BYTES = 6, MAX_STEMS = 32 };
static char mpi_stems[MAX_STEMS][STEM_BYTES + 1];
static int mpi_stem_count;
static uint64_t shared_files[SHARED_FILES];
static bool surely_shares;

// These may appear at any time: Open MPI's windows, file pointers and their locks, NCCL's rings, those of package collective, and the counters.
static const char *const other_owners[] = {"/osc_", "_cid-", "/sem.OMPIO", "/nccl-", "/memfd:outlierprobe-", ".counters"};

// Returns the file's name if the mapping may be the program's own shared memory. Devices and anonymous memory are not.
static const char *shared_file(const struct mapping *m) {
    const char *path = m->path;
    bool is_device = strncmp(path, "/dev/", 5) == 0 && strncmp(path, "/dev/shm/", 9) != 0 && strncmp(path, "/dev/hugepages/", 15) != 0;
    if (m->permissions[1] != 'w' || m->permissions[3] != 's' || path[0] != '/' || is_device) return NULL;
    for (size_t i = 0; i < sizeof other_owners / sizeof *other_owners; i++)
        if (strstr(path, other_owners[i])) return NULL;
    return strrchr(path, '/') + 1;
}

// Writes the name's stem behind those that are known. It ends before the first digit, since numbers tell ranks apart.
static bool has_new_stem(const char *name) {
    char *stem = mpi_stems[mpi_stem_count];
    snprintf(stem, STEM_BYTES + 1, "%.*s", (int)strcspn(name, "0123456789"), name);
    for (int i = 0; i < mpi_stem_count; i++)
        if (strcmp(mpi_stems[i], stem) == 0) return false;
    return true;
}

static void learn_stem(const struct mapping *m) {
    const char *name = shared_file(m);
    if (name && has_new_stem(name) && mpi_stem_count < MAX_STEMS - 1) mpi_stem_count++;
}

static void note_surely_shared(void) { __atomic_store_n(&surely_shares, true, __ATOMIC_RELAXED); }

// Only the reader can tell whether another rank has the same file. With more than there is room for, one is taken to.
void note_sharing(const struct mapping *m) {
    const char *name = shared_file(m);
    if (!name || !has_new_stem(name)) return;
    int at = 0;
    while (at < SHARED_FILES && shared_files[at] && shared_files[at] != m->inode) at++;
    if (at < SHARED_FILES) shared_files[at] = m->inode;
    else note_surely_shared();
}

void learn_mpi_mappings(void) { each_mapping(learn_stem); }

void store_sharing(void) {
    memcpy(samples->shared_files, shared_files, sizeof shared_files);
    if (__atomic_load_n(&surely_shares, __ATOMIC_RELAXED)) raise_flag(FLAG_SHARES_MEMORY);
}

// System V's segments have no names that would tell the program's from UCX's.
EXPORT int shmget(key_t key, size_t size, int flags) {
    if (recording && !is_inside_mpi()) note_surely_shared();
    return syscall(SYS_shmget, key, size, flags);
}
