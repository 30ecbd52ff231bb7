/* Arithmetic on slots, memory and GPUs. A task takes one slot at least. */
#pragma once

#include <glib.h>
#include <model.pb-c.h>
#include <stdbool.h>

/* How many tasks with these needs fit in the room. */
static inline uint32_t resources_fit(const Resources *needs, const Resources *room)
{
    uint64_t count = room->cpus / MAX(needs->cpus, 1);
    count = needs->mem_bytes ? MIN(count, room->mem_bytes / needs->mem_bytes) : count;
    return (uint32_t)(needs->gpus ? MIN(count, room->gpus / needs->gpus) : count);
}

/* Takes what `count` tasks need out of the room, or as much as the room has. */
static inline void resources_take(Resources *room, const Resources *needs, uint32_t count)
{
    room->cpus -= (uint32_t)MIN(room->cpus, (uint64_t)MAX(needs->cpus, 1) * count);
    room->gpus -= (uint32_t)MIN(room->gpus, (uint64_t)needs->gpus * count);
    bool has_memory = !needs->mem_bytes || room->mem_bytes / needs->mem_bytes >= count;
    room->mem_bytes = has_memory ? room->mem_bytes - needs->mem_bytes * count : 0;
}

/* Such a task may not fit where a slot is free. */
static inline bool resources_are_wide(const Resources *needs)
{
    return needs->cpus > 1 || needs->mem_bytes || needs->gpus;
}
