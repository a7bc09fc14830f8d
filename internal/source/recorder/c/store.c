// The counters live in blocks of a mapped file, where they outlast any death of the process.
// Unless the run's folder is on a local disk with room, they live in plain memory: a program
// would stall at each touch of a page that a network file system is writing out.
#include "recorder.h"

#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>

struct header *header;

static pthread_mutex_t store_lock = PTHREAD_MUTEX_INITIALIZER;
static struct block { void *memory; size_t size; struct block *next; } *blocks, **last_block = &blocks;
static size_t total;
static char path[PATH_MAX];
static bool on_disk;

// A folder of the same name on another host is not the run's, and has no marker.
static bool is_marked(const char *prefix, struct statfs *system) {
    char marker[PATH_MAX];
    struct stat status;
    return prefix && snprintf(marker, sizeof marker, "%s.job", prefix) < (int)sizeof marker &&
           lstat(marker, &status) == 0 && status.st_uid == geteuid() && (!system || statfs(marker, system) == 0);
}

bool folder_is_local(void) {
    enum { ZFS_MAGIC = 0x2FC12FC1 };
    struct statfs status;
    if (!is_marked(getenv("OUTLIERPROBE_COUNTERS"), &status)) return false;
    unsigned kind = status.f_type;
    return kind == EXT4_SUPER_MAGIC || kind == XFS_SUPER_MAGIC || kind == BTRFS_SUPER_MAGIC || kind == ZFS_MAGIC ||
           kind == TMPFS_MAGIC || kind == RAMFS_MAGIC || kind == OVERLAYFS_SUPER_MAGIC;
}

const char *shared_folder(void) {
    const char *kept = getenv("OUTLIERPROBE_KEEP"), *temporary = getenv("OUTLIERPROBE_COUNTERS");
    return is_marked(kept, NULL) ? kept : is_marked(temporary, NULL) ? temporary : NULL;
}

static bool name_file(char name[PATH_MAX], const char *prefix, int rank, uint64_t instance) {
    return snprintf(name, PATH_MAX, "%s-%d-%016lx.counters", prefix, rank, instance) < PATH_MAX;
}

// Growing a file past the limit on file size raises SIGXFSZ.
static bool may_write(size_t size) {
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= size;
}

// The space is claimed first: a write to a hole on a full disk raises SIGBUS.
static void *extend_file(size_t size) {
    if (!may_write(total + size)) return MAP_FAILED;
    // No descriptor stays open, since the program may close or count them.
    int fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | (total == 0 ? O_CREAT | O_EXCL : 0), 0666);
    if (fd < 0) return MAP_FAILED;
    void *memory = posix_fallocate(fd, total, size) == 0
        ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, total) : MAP_FAILED;
    close(fd);
    if (memory == MAP_FAILED && total == 0) unlink(path);
    return memory;
}

static void *append_block(size_t *size) {
    size_t page = sysconf(_SC_PAGESIZE);
    *size = (*size + page - 1) / page * page;
    void *memory = on_disk ? extend_file(*size) : MAP_FAILED;
    if (memory == MAP_FAILED) {
        if (on_disk && header) raise_flag(FLAG_SPILLED);
        on_disk = false;
        memory = mmap(NULL, *size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    }
    if (memory == MAP_FAILED || !(*last_block = malloc(sizeof **last_block))) return NULL;
    **last_block = (struct block){memory, *size, NULL};
    last_block = &(*last_block)->next;
    total += *size;
    return memory;
}

// Makes the header, all but its magic: readers ignore the file until that is set.
bool store_open(int rank) {
    uint64_t instance = nanos(CLOCK_REALTIME) ^ (uint64_t)getpid() << 42 ^ (uint64_t)rank * 0x9E3779B97F4A7C15u;
    on_disk = folder_is_local() && name_file(path, getenv("OUTLIERPROBE_COUNTERS"), rank, instance);
    size_t size = sizeof *header + strlen(call_names) + 1;
    if (!(header = append_block(&size))) return false;
    header->version = FORMAT_VERSION;
    header->length = header->total = size;
    header->instance = instance;
    header->rank = rank;
    header->calls = call_count;
    strcpy(header->names, call_names);
    return true;
}

// Returns zeroed memory of at least *size bytes, and sets *size to what it has.
void *store_block(uint64_t kind, size_t *size) {
    size_t length = sizeof(struct block_head) + *size;
    pthread_mutex_lock(&store_lock);
    struct block_head *head = append_block(&length);
    if (head) {
        *head = (struct block_head){kind, length};
        __atomic_store_n(&header->total, total, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&store_lock);
    *size = length - sizeof *head;
    return head ? head + 1 : NULL;
}

bool store_is_on_disk(void) { return on_disk; }

// Returns a copy of what the file would hold, for the caller to free.
void *store_snapshot(size_t *size) {
    pthread_mutex_lock(&store_lock);
    char *copy = malloc(*size = total), *end = copy;
    for (struct block *block = blocks; copy && block; block = block->next) end = mempcpy(end, block->memory, block->size);
    pthread_mutex_unlock(&store_lock);
    return copy;
}

// Writes a snapshot as this process's file under prefix, whole or not at all.
bool store_write(const char *prefix) {
    char final[PATH_MAX], pending[PATH_MAX + sizeof ".new"];
    if (!name_file(final, prefix, header->rank, header->instance)) return false;
    snprintf(pending, sizeof pending, "%s.new", final);
    size_t size;
    char *snapshot = store_snapshot(&size);
    int fd = snapshot && may_write(size) ? open(pending, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666) : -1;
    bool written = fd >= 0 && write(fd, snapshot, size) == (ssize_t)size;
    free(snapshot);
    if (fd < 0) return false;
    written = close(fd) == 0 && written && rename(pending, final) == 0;
    if (!written) unlink(pending);
    return written;
}
