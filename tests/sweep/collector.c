/* The collector, interrupted at each instruction by a handler and then a real-time task. Each
 * does all that it may: it takes from a reserve, fills, sends and unpins; receives a pinned
 * object; pins and unpins what is already pinned; writes a ring; and is refused an allocation.
 * An ordinary task then waits to slide the heap as soon as the lock is free. */
#include <string.h>

#include "heap/state.h"
#include "nodes.h"
#include "snug_idle.h"
#include "snug_reserve.h"

enum {
    LIST_NODES = 2,
    RING_BYTES = 300, /* longer than a word of the map of starts covers */
    BUFFER_BYTES = 12,
    CALLERS = 2,
    HEAP_BYTES = 1280,
};

SNUG_RESERVE(reserve, CALLERS, BUFFER_BYTES);

static struct node *list;
SNUG_ROOT(list);

static struct snug_queue inbox, outbox;
static void *inbox_slots[CALLERS + 1], *outbox_slots[CALLERS];

/* No collection sees these. */
static uint8_t *ring, *sent[CALLERS], *released[CALLERS];
static size_t calls;

static uint8_t *new_pinned(size_t size_bytes, uint8_t byte)
{
    add_spacer();

    uint8_t *const made = snug_bytes(size_bytes);
    EXPECT(made && snug_pin(made));
    return memset(made, byte, size_bytes);
}

static void prepare(void)
{
    calls = 0;
    reserve.count = 0;
    EXPECT(snug_queue_init(&inbox, inbox_slots, CALLERS + 1));
    EXPECT(snug_queue_init(&outbox, outbox_slots, CALLERS));
    /* Movers on both sides of the pins, and in the queue that the handler sends to. */
    EXPECT(snug_queue_send(&inbox, new_node(9), 0));
    ring = new_pinned(RING_BYTES, 0);
    EXPECT(snug_reserve_fill(&reserve));
    for (size_t i = 0; i < CALLERS; i++) {
        sent[i] = new_pinned(BUFFER_BYTES, 0x50);
        EXPECT(snug_queue_send(&outbox, sent[i], 0));
        released[i] = new_pinned(4, 0x70);
        scanned[CALLERS + i] = ring;
    }
    list = new_list(1, LIST_NODES);
}

static void do_all_that_is_allowed(void)
{
    const size_t call = calls++;
    uint8_t *const last = ring + RING_BYTES - 1;
    uint8_t *const buffer = snug_reserve_take(&reserve);

    EXPECT(buffer);
    memset(buffer, 0x40, BUFFER_BYTES);
    EXPECT(snug_queue_send(&inbox, buffer, 0) && snug_unpin(buffer));

    uint8_t *const outgoing = snug_queue_receive(&outbox, 0);
    EXPECT(outgoing == sent[call] && is_filled(outgoing, 0x50, BUFFER_BYTES));
    EXPECT(snug_unpin(outgoing + BUFFER_BYTES));

    /* A hand-over through scanned memory, which the collector may have passed already. */
    scanned[call] = released[call];
    EXPECT(snug_unpin(released[call]));
    scanned[CALLERS + call] = NULL; /* perhaps just as the collector looks at it */

    EXPECT(snug_size(last) == 1 && snug_pin(last) && snug_pin(ring) && snug_unpin(last));
    ring[0]++;
    ++*last;
}

static void be_refused(void)
{
    EXPECT(!snug_bytes(4) && !snug_refs(1) && !snug_try_bytes(4) && !snug_alloc(5000));
    EXPECT(!snug_idle() && snug_stats().total_bytes == 0);
    snug_collect();
}

static void in_interrupt(void)
{
    do_all_that_is_allowed();
    be_refused();
    EXPECT(!snug_resize(ring, 8));
}

static void check(void)
{
    EXPECT(calls == CALLERS && is_list(list, 1, LIST_NODES));
    EXPECT(snug_size(ring) == RING_BYTES && ring[0] == CALLERS && ring[RING_BYTES - 1] == CALLERS);
    EXPECT(inbox.count == CALLERS + 1 && outbox.count == 0 && is_node(inbox_slots[0], 9));
    for (size_t i = 0; i < CALLERS; i++) {
        EXPECT(is_filled(inbox_slots[1 + i], 0x40, BUFFER_BYTES) &&
               !snug_unpin(inbox_slots[1 + i]));
        EXPECT(is_filled(scanned[i], 0x70, 4) && !snug_unpin(scanned[i]));
    }
    /* No count was lost to a store of the collector's. */
    for (size_t i = 0; i <= CALLERS; i++) {
        EXPECT(snug_unpin(ring));
    }
    EXPECT(!snug_unpin(ring));
    for (size_t i = 0; i <= CALLERS; i++) {
        EXPECT(snug_pin(ring));
    }
}

static void slide(void)
{
    snug_collect();
}

/* In small pieces, since a task that is preempted inside the heap may pin the lowest. */
static void fill_with_garbage(void)
{
    for (size_t bytes; (bytes = snug_stats().largest_bytes) > 0;) {
        EXPECT(snug_bytes(bytes < 100 ? bytes : 100));
    }
}

static void prepare_full(void)
{
    prepare();
    fill_with_garbage();
}

static void allocate_by_sweeping(void)
{
    results[0] = snug_refs(3);
    EXPECT(results[0]);
}

static void confirm_swept(void)
{
    EXPECT(snug_stats().collections == 1 && snug_stats().slides == 0);
}

/* Two sweeps that find the top of the heap all live make the next collection a minor one. */
static void prepare_old(void)
{
    list = new_list(1, LIST_NODES);
    fill_with_garbage();
    for (int i = 0; i < 2; i++) {
        scrub_stack();
        EXPECT(snug_bytes(4));
        /* A young node, which only an old one will lead to. */
        results[1] = i == 1 ? new_node(9) : NULL;
        fill_with_garbage();
    }
}

static void allocate_by_a_minor_sweep(void)
{
    list->next->next = results[1];
    results[1] = NULL;
    allocate_by_sweeping();
}

static void check_old(void)
{
    EXPECT(is_node(list, 1) && is_node(list->next, 2) && is_node(list->next->next, 9));
}

static void confirm_minor(void)
{
    EXPECT(snug_stats().collections == 3 && snug_heap.effort == SNUG_MINOR);
}

static void prepare_for_idle(void)
{
    snug_set_idle(32, NULL);
    prepare_full();
}

/* Marking gives way to the intruder, which must then cope with the marks that are left. */
static void collect_in_idle_time(void)
{
    (void)snug_idle();
}

static void resize_the_ring(void)
{
    EXPECT(snug_resize(ring, RING_BYTES) == ring);
}

#define SWEEP_INTERRUPTED(function, ...)                                                          \
    SWEEP(function, .check = check, .in_interrupt = in_interrupt, .slide_only = true,             \
          .sampling = SAMPLING, .in_real_time = do_all_that_is_allowed, .heap_bytes = HEAP_BYTES, \
          __VA_ARGS__)

int main(void)
{
    SWEEP_INTERRUPTED(slide, .prepare = prepare);
    CHECK(landings_in_collection(true) > 0);
    SWEEP_INTERRUPTED(allocate_by_sweeping, .prepare = prepare_full, .confirm = confirm_swept);
    CHECK(landings_in_collection(false) > 0);
    SWEEP(allocate_by_a_minor_sweep, .prepare = prepare_old, .check = check_old,
          .confirm = confirm_minor, .in_interrupt = be_refused, .slide_only = true,
          .sampling = SAMPLING, .heap_bytes = HEAP_BYTES);
    SWEEP_INTERRUPTED(collect_in_idle_time, .prepare = prepare_for_idle, .confirm = confirm_swept);
    CHECK(landings_in_collection(false) > 0);
    SWEEP_INTERRUPTED(resize_the_ring, .prepare = prepare);
    return check_summary();
}
