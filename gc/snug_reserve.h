/* Buffers for interrupt handlers and real-time tasks, which cannot allocate.
 *
 * A task fills a reserve ahead of time. A handler takes a buffer, writes to it, sends it through a
 * queue and unpins it. From then on it is an ordinary bytes object. */
#ifndef SNUG_RESERVE_H
#define SNUG_RESERVE_H

#include "snug.h"

#ifdef __cplusplus
extern "C" {
#endif

struct snug_reserve {
    void **buffers; /* the first `count` are ready, and pinned once each; the rest are NULL */
    size_t capacity, size_bytes;
    /* Changed with interrupts masked. */
    volatile size_t count;
    volatile uint32_t misses; /* takes that found it empty; wraps */
};

/* Defines an empty static reserve for up to `count` buffers of `size_bytes` each. */
#define SNUG_RESERVE(name, count, size_bytes) \
    static void *snug_buffers_##name[count];  \
    static struct snug_reserve name = {snug_buffers_##name, (count), (size_bytes), 0, 0}

/* Allocates buffers until the reserve is full. Each is a pinned object until it is taken and
 * unpinned, so keep reserves small.
 *
 * Returns: false if the heap ran out; what it got so far is ready.
 * Context: any ordinary task. */
bool snug_reserve_fill(struct snug_reserve *reserve);

/* A buffer that is not cleared, and is pinned once: call snug_unpin when a queue or a task has it.
 *
 * Returns: NULL if the reserve is empty.
 * Context: any, also in the middle of a collection.
 * Cost:    constant. */
void *snug_reserve_take(struct snug_reserve *reserve);

/* Gives up the buffers that are left. Call it before snug_init replaces their heap. */
void snug_reserve_drain(struct snug_reserve *reserve);

#ifdef __cplusplus
}
#endif
#endif
