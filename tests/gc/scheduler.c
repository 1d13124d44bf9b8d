/* What a kernel may tell the heap beside its tasks: queues, pools of its own, and only a lock. */
#include "support.h"

#include "heap/state.h"
#include "snug_fixed.h"

#include <string.h>

enum {
    WORD = sizeof(void *),
    PLACES = 4,
};

static struct snug_scheduler kernel;
static struct snug_queue_view ring;
static unsigned tasks_needed;

static bool find_queue(struct snug_span span, bool in_heap, struct snug_queue_view *queue)
{
    *queue = ring;
    if (span.from > ring.skip.from || span.to < ring.skip.to) {
        return false;
    }
    CHECK_EQ(in_heap, ring.skip.from != statics);
    return true;
}

static void start_kernel(void)
{
    start_heap(8192);
    kernel = *snug_heap.scheduler;
    snug_set_scheduler(&kernel);
}

static void put(char *storage, size_t size_bytes, size_t at, const void *pointer)
{
    for (size_t i = 0; i < WORD; i++) {
        storage[(at + i) % size_bytes] = (char)((uintptr_t)pointer >> 8 * i);
    }
}

/* Every place of the ring has had a message, and two are still held. */
static void try_ring(char *storage, size_t item_bytes, size_t oldest)
{
    const size_t size_bytes = PLACES * item_bytes;
    const struct node *nodes[PLACES];

    memset(storage, 0, size_bytes);
    for (size_t i = 0; i < PLACES; i++) {
        leave_garbage(40);
        nodes[i] = new_node(i + 1);
        put(storage, size_bytes, (oldest + i) * item_bytes + item_bytes - WORD, nodes[i]);
    }
    ring.storage = (struct snug_span){storage, storage + size_bytes};
    ring.oldest = storage + oldest * item_bytes;
    ring.held_bytes = 2 * item_bytes;
    ring.item_bytes = item_bytes;
    kernel.find_queue = find_queue;
    (void)collect();
    CHECK_EQ(snug_stats().pinned_objects, 2);
    CHECK(nodes[0]->value == 1 && nodes[1]->value == 2);

    const size_t with_two = snug_stats().live_bytes;
    ring.held_bytes = 0;
    CHECK_EQ(with_two - collect(), 2 * NODE_BYTES);
}

static void a_queue_keeps_only_what_it_holds_at_any_alignment(void)
{
    for (size_t item_bytes = WORD; item_bytes <= WORD + 3; item_bytes += 3) {
        for (size_t oldest = 0; oldest <= PLACES; oldest++) {
            start_kernel();

            char *const storage = snug_fixed(PLACES * item_bytes);
            ring.skip = (struct snug_span){storage, storage + PLACES * item_bytes};
            try_ring(storage, item_bytes, oldest);
        }
    }
}

static void a_queues_storage_may_lie_apart_from_its_record(void)
{
    static uintptr_t storage[PLACES];

    start_kernel();
    CHECK(snug_add_skip(&ranges[0], storage, sizeof storage));
    ring.skip = (struct snug_span){statics, statics + 2};
    try_ring((char *)storage, WORD, 3);
}

/* Static data may look like a queue by chance. */
static void storage_that_is_in_no_known_memory_is_not_read(void)
{
    start_kernel();
    ring = (struct snug_queue_view){.storage = {(void *)16, (void *)64},
                                    .held_bytes = 48,
                                    .item_bytes = WORD,
                                    .skip = {statics, statics + 2}};
    kernel.find_queue = find_queue;
    statics[2] = (uintptr_t)new_node(0);
    CHECK_EQ(collect(), NODE_BYTES);
}

static uintptr_t kernels_pool[2];

static void list_memory(snug_memory_visitor *visit, void *context)
{
    visit(kernels_pool, sizeof kernels_pool, context);
}

static void a_kernels_pool_is_scanned_unless_the_program_says_otherwise(void)
{
    start_kernel();
    kernel.list_memory = list_memory;
    kernels_pool[1] = (uintptr_t)new_node(0);
    CHECK_EQ(collect(), NODE_BYTES);
    CHECK(snug_add_skip(&ranges[0], kernels_pool, sizeof kernels_pool));
    CHECK_EQ(collect(), 0);
}

void snug_tasks_needed(void)
{
    tasks_needed++;
    snug_set_scheduler(&kernel);
}

static void tasks_are_asked_for_once_there_are_objects_to_collect(void)
{
    start_kernel();
    snug_set_lock(&kernel);
    snug_free(snug_fixed(100));
    CHECK_EQ(tasks_needed, 0);
    pretence.stack[0] = (uintptr_t)new_node(7);
    (void)collect();
    (void)collect();
    CHECK_EQ(tasks_needed, 1);
    CHECK_EQ(snug_stats().pinned_objects, 1);
}

int main(void)
{
    RUN(a_queue_keeps_only_what_it_holds_at_any_alignment);
    RUN(a_queues_storage_may_lie_apart_from_its_record);
    RUN(storage_that_is_in_no_known_memory_is_not_read);
    RUN(a_kernels_pool_is_scanned_unless_the_program_says_otherwise);
    RUN(tasks_are_asked_for_once_there_are_objects_to_collect);
    return check_summary();
}
