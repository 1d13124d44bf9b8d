/** @file
 * Buffers for interrupt handlers and real-time tasks, which cannot allocate.
 *
 * A task fills a reserve ahead of time. A handler takes a buffer, writes to it, sends it through a
 * queue and unpins it. From then on it is an ordinary bytes object. */
#ifndef SNUG_RESERVE_H
#define SNUG_RESERVE_H

#include "snug.h"

#ifdef __cplusplus
extern "C" {
#endif

/** A reserve. Define one with SNUG_RESERVE(), and only read its fields. */
struct snug_reserve {
    void **buffers;    /**< The first `count` are ready, and pinned once each. The rest are NULL. */
    size_t capacity;   /**< The most buffers that it holds. */
    size_t size_bytes; /**< The size of each buffer. */
    /* Changed with interrupts masked. */
    volatile size_t count;    /**< The buffers that are ready. */
    volatile uint32_t misses; /**< How often a take found it empty. It wraps around. */
};

/** Defines an empty static reserve for up to `count` buffers of `size_bytes` each. */
#define SNUG_RESERVE(name, count, size_bytes) \
    static void *snug_buffers_##name[count];  \
    static struct snug_reserve name = {snug_buffers_##name, (count), (size_bytes), 0, 0}

/** Allocates buffers until the reserve is full. Each is pinned until it has been taken and
 * unpinned, so keep reserves small.
 *
 * @return False if the heap ran out. The buffers that it got are ready all the same.
 * @context Any ordinary task. */
bool snug_reserve_fill(struct snug_reserve *reserve);

/** Takes a buffer, which is pinned once and not zeroed. Call snug_unpin() once a queue or a task
 * has it.
 *
 * @return NULL if the reserve is empty.
 * @context Any, even in the middle of a collection.
 * @cost Constant. */
void *snug_reserve_take(struct snug_reserve *reserve);

/** Gives up the buffers that are left. Call it before snug_init() replaces their heap. */
void snug_reserve_drain(struct snug_reserve *reserve);

#ifdef __cplusplus
}
#endif
#endif
