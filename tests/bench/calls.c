/* Times each public call that the yardstick does not, and three workloads unlike its six. It runs
 * on the yardstick's board: `workload` picks a case, and `scale` is the percentage that is live. */
#include "board.h"
#include "snug.h"
#include "snug_fixed.h"
#include "snug_pool.h"
#include "snug_weak.h"

#define TIMED(call)                                          \
    ({                                                       \
        __asm__ volatile("dbg #1" ::: "memory");             \
        const uintptr_t result = (uintptr_t)(call);          \
        __asm__ volatile("dbg #2" ::"r"(result) : "memory"); \
        counted(result);                                     \
    })

struct item {
    struct item *next;
    void *data;
    uint32_t key, value;
};
SNUG_TYPE(item, struct item, next, data);
SNUG_EXACT_POOL_TYPE(cell, struct item, next, data);

enum {
    ITEM_BYTES = 24 + sizeof(void *),
    STATIC_BYTES = 32768
};

static void **table;
SNUG_ROOT(table);
static uint32_t calls, random_state;

static void *counted(uintptr_t result)
{
    if (!result) {
        board_exit(2);
    }
    calls++;
    return (void *)result;
}

static uint32_t below(uint32_t bound)
{
    random_state = random_state * 1664525U + 1013904223U;
    return (random_state >> 8) % bound;
}

/* Each of these replaces a random one of the live objects, so age says nothing of lifetime. */

static void typed(void **slot)
{
    *slot = TIMED(snug_new(item));
}

static void untyped(void **slot)
{
    *slot = TIMED(snug_alloc(13 + below(8)));
}

static void pooled(void **slot)
{
    *slot = TIMED(snug_new(cell));
}

static void resized(void **slot)
{
    *slot = TIMED(snug_resize(*slot, 4 + below(25)));
}

static void pinned(void **slot)
{
    TIMED(snug_pin(*slot) && snug_unpin(*slot));
}

static void fixed(void **slot)
{
    *slot = TIMED((snug_free(*slot), snug_fixed(13 + below(8))));
}

static void weak(void **slot)
{
    TIMED(snug_weak_get(snug_weak(*slot)));
}

/* An event loop: temporaries that die at once. */
static void events(void **slot)
{
    struct item *const event = TIMED(snug_new(item));

    event->next = *slot;
    event->data = TIMED(snug_bytes(1 + below(64)));
}

/* An interpreter: cells are pushed on one stack, which now and then unwinds. */
static void lists(void **slot)
{
    struct item *const top = TIMED(snug_new(item));

    top->data = *slot;
    top->next = below(8) ? ((struct item *)table[0])->next : NULL;
    ((struct item *)table[0])->next = top;
}

/* A parser: only a pointer into the middle of each buffer is kept. */
static void cursors(void **slot)
{
    *slot = (char *)TIMED(snug_bytes(20)) + below(21);
}

int main(void)
{
    static void (*const cases[])(void **) = {typed, untyped, pooled, resized, pinned, fixed,
                                             weak,  events,  lists,  cursors, typed};
    static struct snug_range statics;
    void (*const step)(void **) = cases[board_params.workload];
    const uint32_t heap_bytes = board_params.heap_bytes;

    random_state = board_params.seed;
    const uint32_t slots = heap_bytes / 100 * board_params.scale / ITEM_BYTES;
    if (!slots || snug_init(board_region, heap_bytes) != SNUG_OK) {
        return 4;
    }
    if (board_params.workload == sizeof cases / sizeof *cases - 1) {
        snug_add_scan(&statics, board_region + heap_bytes, STATIC_BYTES);
    }
    table = counted((uintptr_t)snug_refs(slots));
    for (uint32_t i = 0; i < slots; i++) {
        if (step == fixed || step == pooled || step == untyped || step == resized) {
            step(&table[i]);
        } else {
            typed(&table[i]);
        }
    }
    __asm__ volatile("dbg #0" ::: "memory");
    calls = 0;
    /* Enough to fill the free memory several times. */
    for (uint32_t i = 2000 + heap_bytes / 2400 * (100 - board_params.scale) * 3; i; i--) {
        step(&table[below(slots)]);
    }
    board_report("objects", calls);
    return 0;
}
