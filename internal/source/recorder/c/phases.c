// Marks phases by MPI_Pcontrol, in two forms. Numbered: n above 0 starts phase n, and any other ends it.
// Named, as for IPM: (1, "name") enters a phase, and (-1, "name") goes back to the one around it.
//
// In the numbered form the second argument is garbage, which may well point to some text. So it is read by a system call that
// cannot fault, and a name holds only once its phase has been left under the same name. Until then the phase is number 1.
#include "recorder.h"

#include <sys/uio.h>

enum { MAX_NESTING = 16 };

static pthread_mutex_t phase_lock = PTHREAD_MUTEX_INITIALIZER;
static struct phase_name *phase_names; // by phase
static uint64_t around[MAX_NESTING];
static int nesting;
static bool has_named, is_numbered; // each once the program has shown it

static bool read_name(word address, char name[PHASE_NAME_SIZE]) {
    // The text may end just before a page that is not mapped, and a piece is read whole or not at all.
    size_t first = 4096 - address % 4096 < PHASE_NAME_SIZE ? 4096 - address % 4096 : PHASE_NAME_SIZE;
    struct iovec to = {name, PHASE_NAME_SIZE}, from[] = {{(void *)address, first}, {(void *)(address + first), PHASE_NAME_SIZE - first}};
    int saved = errno;
    ssize_t got = syscall(SYS_process_vm_readv, getpid(), &to, 1, from, 2, 0);
    errno = saved;
    if (got == PHASE_NAME_SIZE) name[got - 1] = '\0';
    if (got <= 0 || !memchr(name, '\0', got)) return false;
    for (const char *c = name; *c; c++)
        if ((unsigned char)*c < ' ') return false;
    return name[0] != '\0';
}

static uint64_t phase_of(uint64_t level, const char *name) {
    for (uint64_t phase = 1; phase < MAX_PHASES; phase++) {
        if (header->phases[phase].level == 0) {
            if (name[0]) strcpy(phase_names[phase].text, name);
            header->phases[phase].level = level;
        }
        if (header->phases[phase].level == level && strcmp(phase_names ? phase_names[phase].text : "", name) == 0) return phase;
    }
    raise_flag(FLAG_MANY_PHASES);
    return 0;
}

static uint64_t next_phase(int level, word argument) {
    char name[PHASE_NAME_SIZE];
    if (!is_numbered && (level == 1 || level == -1) && read_name(argument, name)) {
        size_t size = MAX_PHASES * sizeof *phase_names;
        if (level == 1 && nesting < MAX_NESTING && (phase_names || (phase_names = store_block(KIND_PHASE_NAMES, &size)))) {
            around[nesting++] = header->phase;
            return phase_of(1, name);
        }
        if (level == -1 && nesting > 0 && (has_named || strcmp(phase_names[header->phase].text, name) == 0)) {
            phase_names[header->phase].holds = has_named = true;
            return around[--nesting];
        }
    }
    if (has_named && level == 0) return header->phase; // IPM's mark of an event
    is_numbered |= !has_named && (nesting > 0 || level == 1);
    nesting = 0;
    return level > 0 ? phase_of(level, "") : 0;
}

void mark_phase(int level, word argument) {
    pthread_mutex_lock(&phase_lock);
    uint64_t now = ticks();
    header->phases[header->phase].ticks += now - header->phase_since;
    header->phase_since = now;
    header->phase = next_phase(level, argument);
    pthread_mutex_unlock(&phase_lock);
}
