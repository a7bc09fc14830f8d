// Feeds the sampler of one of RANKS ranks a day of samples, the first third of them asleep. Prints the bytes
// of its blocks, the share of the kept samples that are asleep, and the share from the first half of the day.
#include "../c/mappings.c"
#include "../c/sampler.c"
#include "../c/sampler_blocked.c"
#include "../c/sampler_objects.c"
#include "../c/sampler_perf.c"
#include "../c/sampler_threads.c"
#include "../c/sampler_timer.c"
#include "../c/sharing.c"

struct header *header = &(struct header){0};
bool clock_is_tsc, recording;
static size_t stored;

bool is_inside_mpi(void) { return false; }

void *store_block(uint64_t kind, size_t *size) {
    stored += sizeof(struct block_head) + *size;
    return calloc(1, *size);
}

int main(int argc, char **argv) {
    const uint64_t day = 86400e9;
    header->ranks = atoi(argv[1]);
    sampler_start(NULL);
    keep_samples((struct stretch){BLOCKED_ASLEEP, 0, day / 3, 0, day / 3});
    keep_samples((struct stretch){RUNS_PROGRAM, 0, day - day / 3, day / 3, day});
    double asleep = 0, early = 0;
    for (size_t i = 0; i < sample_capacity; i++) {
        asleep += samples->kept[i].place >> ACTIVITY_SHIFT == BLOCKED_ASLEEP;
        early += samples->kept[i].ticks < day / 2;
    }
    printf("%zu %f %f\n", stored, asleep / sample_capacity, early / sample_capacity);
}
