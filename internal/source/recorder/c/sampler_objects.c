// Notes the files whose code the samples are in, and what tells each from a later build.
#include "sampler.h"

#include <elf.h>
#include <sys/stat.h>

enum { NOTABLE_ADDRESSES = 12, MAX_WANTED_ADDRESSES = 128 };

static char *object_table;
static size_t object_room, object_bytes;
static uint64_t wanted_addresses[MAX_WANTED_ADDRESSES];
static int wanted_count;

#define EACH_OBJECT(o) for (struct object *o = (void *)object_table; (char *)o < object_table + object_bytes; o = (void *)((char *)o + o->length))

void open_objects(size_t size) {
    if ((object_table = store_block(KIND_OBJECTS, &size))) object_room = size;
}

void want_object_at(uint64_t address) {
    EACH_OBJECT(o) if (address >= o->start && address < o->end) return;
    for (int i = NOTABLE_ADDRESSES; i < wanted_count; i++) // the first ones may repeat, since their number matters
        if (wanted_addresses[i] / 4096 == address / 4096) return;
    if (wanted_count < MAX_WANTED_ADDRESSES && object_room) wanted_addresses[wanted_count++] = address;
}

static void find_build_id(struct object *o, const char *notes, size_t size) {
    for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= size;) {
        Elf64_Nhdr note;
        memcpy(&note, notes + at, sizeof note);
        size_t name = at + sizeof note, value = name + ((note.n_namesz + 3ul) & ~3ul);
        at = value + ((note.n_descsz + 3ul) & ~3ul);
        if (at > size || note.n_type != NT_GNU_BUILD_ID || note.n_namesz != 4 || memcmp(notes + name, "GNU", 4) != 0) continue;
        o->build_id_length = note.n_descsz < BUILD_ID_BYTES ? note.n_descsz : BUILD_ID_BYTES;
        memcpy(o->build_id, notes + value, o->build_id_length);
    }
}

// The id is read from memory, since the file may have been replaced already, and through /proc,
// which fails where a plain read of a library that is being unloaded would crash.
static void read_build_id(struct object *o, uint64_t base) {
    int fd = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
    if (fd < 0) return;
    Elf64_Ehdr file;
    Elf64_Phdr segments[32];
    bool is_elf = pread(fd, &file, sizeof file, base) == sizeof file && memcmp(file.e_ident, ELFMAG, SELFMAG) == 0;
    ssize_t size = is_elf ? pread(fd, segments, sizeof segments, base + file.e_phoff) : 0;
    int count = size > 0 ? size / sizeof *segments : 0;
    if (count && count > file.e_phnum) count = file.e_phnum;
    uint64_t bias = base;
    for (int i = 0; i < count; i++)
        if (segments[i].p_type == PT_LOAD && segments[i].p_offset == 0) bias = base - segments[i].p_vaddr;
    for (int i = 0; i < count; i++) {
        if (segments[i].p_type != PT_NOTE) continue;
        char notes[512];
        size = pread(fd, notes, segments[i].p_filesz < sizeof notes ? segments[i].p_filesz : sizeof notes, bias + segments[i].p_vaddr);
        if (size > 0) find_build_id(o, notes, size);
    }
    close(fd);
}

static void add_object(const struct mapping *m, uint64_t base) {
    const char *path = m->path;
    size_t length = (sizeof(struct object) + strlen(path) + 8) & ~7ul;
    if (object_bytes + length > object_room) {
        object_room = 0;
        return;
    }
    struct object *o = (struct object *)(object_table + object_bytes);
    *o = (struct object){.start = m->start, .end = m->end, .offset = m->offset, .inode = m->inode};
    strcpy(o->path, path);
    if (base) read_build_id(o, base);
    // The path of a file that was replaced ends in " (deleted)", and so is not found.
    struct stat status;
    if (!o->build_id_length && path[0] == '/' && stat(path, &status) == 0) {
        o->file_size = status.st_size;
        o->modified_unix_nanos = status.st_mtim.tv_sec * UINT64_C(1000000000) + status.st_mtim.tv_nsec;
    }
    __atomic_store_n(&o->length, length, __ATOMIC_RELEASE);
    object_bytes += length;
}

static void consider_mapping(const struct mapping *m) {
    // A file's first mapping, which has its ELF header, is listed before those of its code.
    static uint64_t first_start, first_inode;
    note_sharing(m);
    if (m->offset == 0 && m->inode) first_start = m->start, first_inode = m->inode;
    if (m->permissions[2] != 'x') return;
    // Where one library has taken the place of another, there is no telling whose the samples are.
    EACH_OBJECT(o) if (o->start < m->end && m->start < o->end && o->inode != m->inode) o->replaced = 1;
    // A rank may wait for others through NCCL or SHMEM, and yet spin only in their transports or in a GPU's driver.
    const char *name = strrchr(m->path, '/');
    bool is_wanted = name && (strstr(name, "ccl") || strstr(name, "shmem"));
    EACH_OBJECT(o) is_wanted &= o->start != m->start;
    for (int i = 0; i < wanted_count; i++) is_wanted |= wanted_addresses[i] >= m->start && wanted_addresses[i] < m->end;
    if (is_wanted) add_object(m, m->inode && first_inode == m->inode ? first_start : 0);
}

// The maps of a large program take a millisecond to read, so a few samples in unknown code are left for later.
// They are read at growing intervals in any case, to see memory that is shared for only a part of the run.
void note_mappings(bool at_end) {
    const double least_interval_nanos = 4e8, interval_share = 0.25;
    static double due_nanos;
    double run_nanos = nanos_between(header->start, ticks());
    if (!at_end && wanted_count < NOTABLE_ADDRESSES && run_nanos < due_nanos + least_interval_nanos) return;
    due_nanos = run_nanos * (1 + interval_share);
    if (each_mapping(consider_mapping)) wanted_count = 0;
    store_sharing();
}
