// A hash table with linear probing, at most half full.
#include "recorder.h"

// Keys whose value is null are dropped here, so the size follows the live keys.
static bool rebuild(struct map *map) {
    size_t old_size = map->slots ? map->mask + 1 : 0, live = 0, size = 16;
    for (size_t i = 0; i < old_size; i++) live += map->slots[i].value != NULL;
    while (size < 3 * live) size *= 2;
    struct map fresh = {calloc(size, sizeof *fresh.slots), size - 1, live};
    if (!fresh.slots) return false;
    for (size_t i = 0; i < old_size; i++)
        if (map->slots[i].value) *map_slot(&fresh, map->slots[i].key) = map->slots[i];
    free(map->slots);
    *map = fresh;
    return true;
}

bool map_put(struct map *map, word key, void *value) {
    if (!map->slots || !map_slot(map, key)->taken) {
        if (!value) return true;
        if (2 * map->taken >= map->mask && !rebuild(map)) return false;
        map->taken++;
    }
    *map_slot(map, key) = (struct slot){key, value, true};
    return true;
}

void map_clear(struct map *map) {
    free(map->slots);
    *map = (struct map){0};
}
