// The recorder wraps the functions of all MPI libraries, and withdraws those that the program's lacks.
// Otherwise a program that looks up symbols to learn what its MPI has, as mpi4py does, would call them.
#include "recorder.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

unsigned call_count;

struct withdrawal {
    word *wrappers, lowest, highest;
    size_t count;
};

static word page_of(word address) { return address & -(word)getpagesize(); }

static bool protect(word start, word end, int protection) { return mprotect((void *)page_of(start), end - page_of(start), protection) == 0; }

// The loader skips a symbol whose value is 0, so this hides a function from dlsym and from objects that are loaded later.
static void withdraw_symbols(struct withdrawal *w, void *library) {
    Dl_info self;
    if (!dladdr(&call_count, &self)) return;
    word base = (word)self.dli_fbase, tables[DT_NUM] = {0};
    for (const ElfW(Dyn) *entry = _DYNAMIC; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag < DT_NUM) tables[entry->d_tag] = entry->d_un.d_ptr + (entry->d_un.d_ptr < base ? base : 0); // not every loader adds it
    ElfW(Sym) *symbols = (void *)tables[DT_SYMTAB], *end = symbols + ((const Elf32_Word *)tables[DT_HASH])[1];
    // The table is in the first segment, which some linkers share with the code.
    const ElfW(Phdr) *segment = (const void *)(base + ((const ElfW(Ehdr) *)base)->e_phoff);
    while (segment->p_type != PT_LOAD) segment++;
    int protection = PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0);
    if (!protect((word)symbols, (word)end, protection | PROT_WRITE)) return;
    for (ElfW(Sym) *symbol = symbols; symbol < end; symbol++) {
        const char *name = (const char *)tables[DT_STRTAB] + symbol->st_name;
        if (!symbol->st_value || strncmp(name + (*name == 'P'), "MPI", 3) != 0 || library_has(library, name)) continue;
        word wrapper = w->wrappers[w->count++] = base + symbol->st_value;
        if (wrapper < w->lowest) w->lowest = wrapper;
        if (wrapper > w->highest) w->highest = wrapper;
        symbol->st_value = 0;
    }
    protect((word)symbols, (word)end, protection);
}

// A weak reference that is already bound is a word in its object's segment of relocated constants.
__attribute__((no_sanitize_address)) static int withdraw_references(struct dl_phdr_info *object, size_t size, void *data) {
    const struct withdrawal *w = data;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        if (segment->p_type != PT_GNU_RELRO) continue;
        word start = object->dlpi_addr + segment->p_vaddr, end = start + segment->p_filesz;
        for (word *at = (word *)(start & -sizeof *at); (word)(at + 1) <= end; at++) {
            for (size_t i = 0; *at >= w->lowest && *at <= w->highest && i < w->count; i++) {
                if (*at != w->wrappers[i] || !protect((word)at, (word)(at + 1), PROT_READ | PROT_WRITE)) continue;
                *at = 0;
                // The loader leaves a last, partial page writable.
                if ((word)at < page_of(start + segment->p_memsz)) protect((word)at, (word)(at + 1), PROT_READ);
            }
        }
    }
    return 0;
}

// Only the functions that the library has get a number, and so take room in the counters.
static void number_calls(void *library) {
    char *end = call_names;
    for (struct target *target = targets; target < targets + target_count; target += 2) {
        if (!library_has(library, target[0].name) && !library_has(library, target[1].name)) continue;
        target[0].call = target[1].call = call_count++;
        end = stpcpy(stpcpy(end, end == call_names ? "" : " "), target->name);
    }
}

static void fit(void) {
    void *library = open_library();
    number_calls(library);
    word wrappers[target_count];
    struct withdrawal w = {wrappers, UINTPTR_MAX, 0, 0};
    withdraw_symbols(&w, library);
    dl_iterate_phdr(withdraw_references, &w);
    dlerror(); // the program must not find our failures there
}

void fit_to_library(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fit);
}

// A program that loads its MPI later is served at MPI_Init.
__attribute__((constructor)) static void fit_to_linked_library(void) {
    if (dlsym(RTLD_NEXT, "PMPI_Init")) fit_to_library();
    dlerror();
}
