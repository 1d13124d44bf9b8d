/* Every way to allocate, resize, pin and queue, preempted at each instruction. */
#include <string.h>

#include "nodes.h"
#include "probe.h"
#include "snug_reserve.h"

struct pair {
    struct node *left, *right;
    void *undeclared;
};
SNUG_TYPE(pair, struct pair, left, right);

enum {
    LIST_NODES = 2,
    LARGE_BYTES = 4100,
    CUT_SLOTS = 260,
    HOLES = 3,
    FILL = 0x33,
};

static struct node *list;
SNUG_ROOT(list);

/* Addresses as they were after `prepare`. */
static uintptr_t fences[HOLES], old_address;
static uint32_t collections_before;

static void prepare_list(void)
{
    list = new_list(1, LIST_NODES);
    collections_before = snug_stats().collections;
}

/* ---- The sweep itself ---- */

/* The driver trusts the clock. This checks it against addresses, which cannot be mistaken. */
static uint32_t sled_landings;

static void land_on_sled(uintptr_t pc)
{
    const uintptr_t index = (pc - ((uintptr_t)probe_sled & ~1U)) / PROBE_SLED_STEP_BYTES;

    if (index < PROBE_SLED_INSTRUCTIONS) {
        EXPECT(index == sled_landings++);
    }
}

static void prepare_to_move(void)
{
    prepare_list();
    old_address = (uintptr_t)list;
}

static void check_list(void)
{
    EXPECT(is_list(list, 1, LIST_NODES));
}

static void check_moved(void)
{
    check_list();
    EXPECT(snug_stats().slides == 0 || (uintptr_t)list > old_address);
}

/* ---- Allocation ---- */

static void store_pair(struct pair *made)
{
    EXPECT(made && !made->left && !made->right && !made->undeclared);
    made->left = list;
    made->right = list->next;
    results[0] = made;
}

static void check_pair(void)
{
    const struct pair *const made = results[0];

    check_list();
    EXPECT(snug_size(made) == sizeof *made);
    EXPECT(made->left == list && made->right == list->next);
}

static void store_bytes(size_t index, void *made, size_t size_bytes)
{
    EXPECT(made);
    results[index] = memset(made, FILL, size_bytes);
}

static void confirm_no_collection(void)
{
    EXPECT(snug_stats().collections == collections_before);
}

static void new_simple(void)
{
    store_pair(snug_new(pair));
}

static void new_compound(void)
{
    store_pair(snug_new_array(pair, 1));
}

static void try_new(void)
{
    struct pair *const made = snug_try_new(pair);

    store_pair(made ? made : snug_new(pair));
}

static void each_kind(void)
{
    static volatile size_t unknown_bytes = 28;

    store_bytes(0, snug_bytes(unknown_bytes), 28);
    results[1] = snug_alloc(20);
    results[2] = snug_refs(3);
    results[3] = snug_alloc(unknown_bytes);
    results[4] = snug_refs(unknown_bytes);
}

static void check_each_kind(void)
{
    check_list();
    EXPECT(is_filled(results[0], FILL, 28) && is_filled(results[1], 0, 20));
    EXPECT(is_filled(results[2], 0, 12) && is_filled(results[3], 0, 28));
    EXPECT(is_filled(results[4], 0, 28 * sizeof(void *)));
}

static void large_cleared(void)
{
    results[0] = snug_alloc(LARGE_BYTES);
}

static void check_large(void)
{
    check_list();
    EXPECT(is_filled(results[0], 0, LARGE_BYTES));
}

/* Leaves holes of about 40, 100 and 200 bytes, each above a fence, and the rest below them. */
static __attribute__((noinline)) void lay_out_holes(void)
{
    static const uint8_t hole_bytes[HOLES] = {36, 100, 204};

    prepare_list();
    for (size_t i = 0; i < HOLES; i++) {
        EXPECT(snug_bytes(hole_bytes[i]));
        scanned[i] = snug_bytes(4);
        fences[i] = ~(uintptr_t)scanned[i];
    }
}

static void prepare_holes(void)
{
    lay_out_holes();
    scrub_stack();
    snug_collect();
    for (size_t i = 0; i < HOLES; i++) {
        scanned[i] = NULL;
    }
    collections_before = snug_stats().collections;
}

/* Which hole `object` came from. */
static size_t hole_of(const void *object)
{
    size_t hole = 0;

    while (hole < HOLES && (uintptr_t)object < ~fences[hole]) {
        hole++;
    }
    return hole;
}

static void next_hole(void)
{
    store_bytes(1, snug_bytes(36), 36);
    new_simple();
}

static void try_next_hole(void)
{
    void *const made = snug_try_bytes(36);

    store_bytes(1, made ? made : snug_bytes(36), 36);
    try_new();
}

static void confirm_next_hole(void)
{
    confirm_no_collection();
    EXPECT(hole_of(results[1]) == 0 && hole_of(results[0]) == 1);
}

static void check_next_hole(void)
{
    check_pair();
    EXPECT(is_filled(results[1], FILL, 36));
}

/* The second allocation fits neither the run nor the next hole. */
static void pass_over_holes(void)
{
    new_simple();
    store_bytes(1, snug_bytes(204), 204);
    results[2] = snug_refs(35);
}

static void confirm_passed(void)
{
    confirm_no_collection();
    EXPECT(hole_of(results[0]) == 0 && hole_of(results[1]) >= 2 && hole_of(results[2]) == HOLES);
}

static void check_passed(void)
{
    check_pair();
    EXPECT(is_filled(results[1], FILL, 204) && is_filled(results[2], 0, 35 * sizeof(void *)));
}

/* Too large to give up the run for, so it is cut from a later hole under the lock. */
static void cut_from_a_hole(void)
{
    new_simple();
    results[1] = snug_refs(CUT_SLOTS);
}

static void confirm_cut(void)
{
    confirm_no_collection();
    EXPECT(hole_of(results[1]) == HOLES && hole_of(snug_bytes(4)) == 0);
}

static void check_cut(void)
{
    check_pair();
    EXPECT(is_filled(results[1], 0, CUT_SLOTS * sizeof(void *)));
}

/* ---- Resizing ---- */

static size_t slots_wanted;

static void prepare_array(bool has_room)
{
    prepare_list();

    void *const room = snug_bytes(has_room ? 260 : 60);
    struct node **const array = snug_refs(5);
    array[0] = list;
    array[1] = list->next;
    results[0] = array;
    old_address = ~(uintptr_t)array;
    EXPECT(!has_room || snug_discard(room));
}

static void prepare_array_below_a_hole(void)
{
    prepare_array(true);
}

static void prepare_inner_array(void)
{
    prepare_array(false);
    results[1] = new_node(9);
}

static void resize_to(size_t slots)
{
    slots_wanted = slots;
    results[0] = snug_resize(results[0], slots * sizeof(void *));
}

static void resize_up(void)
{
    resize_to(63); /* a smaller object would be copied */
}

static void resize_by_copy(void)
{
    resize_to(9);
}

static void resize_down(void)
{
    resize_to(2);
}

static void confirm_in_place(void)
{
    EXPECT((uintptr_t)results[0] == ~old_address);
}

static void confirm_copied(void)
{
    EXPECT((uintptr_t)results[0] != ~old_address);
}

static void check_resized(void)
{
    struct node *const *const array = results[0];

    check_list();
    EXPECT(snug_size(array) >= slots_wanted * sizeof(void *));
    EXPECT(array[0] == list && array[1] == list->next);
    EXPECT(is_filled(array + 2, 0, (slots_wanted - 2) * sizeof(void *)));
    EXPECT(!results[1] || is_node(results[1], 9));
}

/* ---- Discarding ---- */

static void discard_and_reuse(void)
{
    void *const array = results[0];

    results[0] = NULL;
    EXPECT(snug_discard(array));
    new_simple();
}

/* ---- Old objects ---- */

/* The intruder's second collection finds the top of the heap dense, and so makes it old, with the
 * victim's unfinished object in it. The garbage is in pieces, since a stale word may keep one. */
static void age_the_heap(void)
{
    for (const uint32_t before = snug_stats().collections; snug_stats().collections < before + 2;) {
        EXPECT(snug_bytes(SMALL_HEAP_BYTES / 8));
        scrub_stack();
    }
}

static void new_array_as_the_heap_ages(void)
{
    results[0] = snug_refs(3);
}

static __attribute__((noinline)) void store_a_young_node(void)
{
    struct node *const young = new_node(9);

    EXPECT(results[0]);
    ((struct node **)results[0])[2] = young;
}

static void check_that_it_keeps_the_young(void)
{
    store_a_young_node();
    scrub_stack();
    age_the_heap();
    EXPECT(is_node(((struct node **)results[0])[2], 9));
}

/* ---- Pins ---- */

static uintptr_t pinned_hidden;

/* The object lies next to the run, which the intruder may move to the other side of it. */
static void prepare_above_the_run(void)
{
    prepare_holes();
    results[0] = (void *)~fences[0];
    *(uint32_t *)results[0] = FILL * 0x01010101U;
    EXPECT(snug_bytes(4));
}

static void pin_and_let_go(void)
{
    char *const inside = (char *)results[0] + 1;

    results[0] = NULL;
    EXPECT(snug_size(inside) == 3);
    EXPECT(snug_pin(inside) && snug_pin(inside) && snug_unpin(inside));
    pinned_hidden = ~(uintptr_t)(inside - 1);
}

static void check_pinned(void)
{
    check_list();
    EXPECT(is_filled((void *)~pinned_hidden, FILL, 4));
}

static void prepare_pinned(void)
{
    prepare_list();
    pinned_hidden = ~(uintptr_t)new_node(7);
    EXPECT(snug_pin((void *)~pinned_hidden) && snug_pin((void *)~pinned_hidden));
}

static void take_back_and_unpin(void)
{
    void *const object = (void *)~pinned_hidden;

    EXPECT(snug_unpin(object));
    results[0] = object;
}

static void unpin_the_same(void)
{
    EXPECT(snug_unpin((void *)~pinned_hidden));
}

static void check_unpinned(void)
{
    EXPECT(is_node(results[0], 7) && !snug_unpin(results[0]));
}

/* ---- Ranges ---- */

static struct node *table[2];
static struct snug_range table_range;

static void add_and_remove_roots(void)
{
    table[0] = table[1] = NULL;
    EXPECT(snug_add_roots(&table_range, table, 2));
    table[1] = list;
    list = NULL;
    list = *(struct node *volatile *)&table[1];
    snug_remove_range(&table_range);
}

/* ---- Queues ---- */

static struct snug_queue queue;
static void *queue_slots[2];

static void prepare_queue(void)
{
    prepare_list();
    EXPECT(snug_queue_init(&queue, queue_slots, 2));
    EXPECT(snug_queue_send(&queue, new_node(10), 0));
    results[0] = new_node(11);
}

static void send_result(void)
{
    void *const item = results[0];

    results[0] = NULL;
    EXPECT(snug_queue_send(&queue, item, 0));
}

static void send_and_receive(void)
{
    send_result();
    results[1] = snug_queue_receive(&queue, 0);
    results[2] = snug_queue_receive(&queue, 0);
}

static void receive_waiting(void)
{
    results[1] = snug_queue_receive(&queue, 0);
    results[2] = snug_queue_receive(&queue, SNUG_FOREVER);
}

static void receive_holding(void)
{
    struct node *first = snug_queue_receive(&queue, 0);

    results[2] = snug_queue_receive_holding(&queue, SNUG_FOREVER, SNUG_LOCALS(first));
    results[1] = first;
}

static void check_received(void)
{
    check_list();
    EXPECT(is_node(results[1], 10) && is_node(results[2], 11) && !snug_queue_receive(&queue, 0));
}

/* ---- Reserves ---- */

SNUG_RESERVE(reserve, 2, 12);
static uint32_t *taken;

static void prepare_reserve(void)
{
    prepare_list();
    reserve.count = 0;
    taken = NULL;
}

static void fill_reserve(void)
{
    EXPECT(snug_reserve_fill(&reserve));
}

static void take_from_reserve(void)
{
    taken = snug_reserve_take(&reserve);
    if (taken) {
        memset(taken, FILL, 12);
    }
}

static void check_reserve(void)
{
    check_list();
    EXPECT(reserve.count + (taken != NULL) >= 2 && (!taken || is_filled(taken, FILL, 12)));
    for (size_t i = 0; i < reserve.count; i++) {
        EXPECT(reserve.buffers[i] != taken && snug_size(reserve.buffers[i]) == 12);
        EXPECT(snug_pin(reserve.buffers[i]) && snug_unpin(reserve.buffers[i]));
    }
}

static void sweep_allocations(void)
{
    SWEEP(new_simple, .prepare = prepare_list, .check = check_pair,
          .confirm = confirm_no_collection);
    SWEEP(new_compound, .prepare = prepare_list, .check = check_pair);
    SWEEP(try_new, .prepare = prepare_list, .check = check_pair);
    SWEEP(each_kind, .prepare = prepare_list, .check = check_each_kind);
    SWEEP(next_hole, .prepare = prepare_holes, .check = check_next_hole,
          .confirm = confirm_next_hole);
    SWEEP(try_next_hole, .prepare = prepare_holes, .check = check_next_hole,
          .confirm = confirm_next_hole);
    SWEEP(pass_over_holes, .prepare = prepare_holes, .check = check_passed,
          .confirm = confirm_passed);
    SWEEP(cut_from_a_hole, .prepare = prepare_holes, .check = check_cut, .confirm = confirm_cut,
          .heap_bytes = LARGE_HEAP_BYTES);
    SWEEP(large_cleared, .prepare = prepare_list, .check = check_large,
          .heap_bytes = LARGE_HEAP_BYTES, .slide_only = true);
}

int main(void)
{
    SWEEP(probe_sled, .prepare = prepare_to_move, .check = check_moved, .slide_only = true,
          .on_landing = land_on_sled);
    CHECK_EQ(sled_landings, PROBE_SLED_INSTRUCTIONS);
    sweep_allocations();
    SWEEP(resize_up, .prepare = prepare_array_below_a_hole, .check = check_resized,
          .confirm = confirm_in_place);
    SWEEP(resize_down, .prepare = prepare_inner_array, .check = check_resized,
          .confirm = confirm_in_place);
    SWEEP(resize_by_copy, .prepare = prepare_inner_array, .check = check_resized,
          .confirm = confirm_copied);
    SWEEP(discard_and_reuse, .prepare = prepare_array_below_a_hole, .check = check_pair);
    SWEEP(new_array_as_the_heap_ages, .prepare = prepare_list,
          .check = check_that_it_keeps_the_young, .in_intruder = age_the_heap);
    SWEEP(pin_and_let_go, .prepare = prepare_above_the_run, .check = check_pinned);
    SWEEP(take_back_and_unpin, .prepare = prepare_pinned, .check = check_unpinned,
          .in_interrupt = unpin_the_same);
    SWEEP(add_and_remove_roots, .prepare = prepare_list, .check = check_list, .slide_only = true);
    SWEEP(send_and_receive, .prepare = prepare_queue, .check = check_received, .slide_only = true);
    SWEEP(receive_waiting, .prepare = prepare_queue, .check = check_received,
          .in_partner = send_result, .slide_only = true);
    SWEEP(receive_holding, .prepare = prepare_queue, .check = check_received,
          .in_partner = send_result, .slide_only = true);
    SWEEP(fill_reserve, .prepare = prepare_reserve, .check = check_reserve,
          .in_interrupt = take_from_reserve, .slide_only = true);
    return check_summary();
}
