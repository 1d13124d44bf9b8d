/* The calls of snug_inspect.h, in a bare loop. zoo.c checks them against random graphs. */
#include <string.h>

#include "board.h"
#include "capture.h"
#include "snug_banks.h"
#include "snug_fixed.h"
#include "snug_idle.h"
#include "snug_scheduler.h"

enum {
    ROOMY = ARENA_BYTES > 16384,
    HEAP_BYTES = 4096
};

/* The same size at either word size: 24 bytes, or 32 with a header. */
struct node {
    _Alignas(8) struct node *next;
    _Alignas(8) struct node *other;
    _Alignas(8) void *loose;
};
SNUG_TYPE(node, struct node, next, other);
SNUG_EXACT_POOL_TYPE(cell, struct node, next, other);

static struct node *root;
SNUG_ROOT(root);
static void *held[4];
SNUG_ROOT(held);
static void *volatile undeclared;
static uintptr_t wanted, holder; /* hidden */

#define HIDE(address) (~(uintptr_t)(address))

static void start(size_t bytes)
{
    root = undeclared = NULL;
    for (size_t i = 0; i < 4; i++) {
        held[i] = NULL;
    }
    start_heap(bytes);
    start_capture();
}

APART void path_to_wanted(void)
{
    start_capture();
    snug_print_path(capture, (const void *)~wanted);
}

APART bool wanted_is_dead(void)
{
    start_capture();
    return snug_check_dead(capture, (const void *)~wanted);
}

APART void garbage(size_t bytes)
{
    /* In parts, since a large object would go to the far end of its hole. */
    for (; bytes > 600; bytes -= 504) {
        CHECK(snug_bytes(500));
    }
    CHECK(snug_bytes(bytes));
}

/* A list from `root`, whose last node is wanted. Each node has one of its own on the side. */
APART void make_list(size_t length, bool pooled)
{
    for (size_t i = 0; i < length; i++) {
        struct node *const node = pooled ? snug_new(cell) : snug_new(node);

        CHECK(node);
        node->next = root;
        node->other = pooled ? snug_new(cell) : snug_new(node);
        root = node;
        wanted = i ? wanted : HIDE(node);
    }
    holder = HIDE(root);
}

/* ---- Map and census ---- */

APART void fill_for_map(void)
{
    held[0] = snug_bytes(508);
    garbage(508);
    undeclared = snug_bytes(8);
    CHECK(snug_fixed(8));
}

static void map_shows_each_use_and_even_a_small_pin(void)
{
    start(HEAP_BYTES);
    DO(fill_for_map());
    snug_print_map(capture, 16, 1);
    EXPECT("\n  F..........P--##\n");
    start_capture();
    snug_print_map(capture, 0, 0);
    EXPECT("\n  P\n");
}

#define NUMBERED(n) SNUG_TYPE(type_##n, struct node, next)
NUMBERED(a);
NUMBERED(b);
NUMBERED(c);
NUMBERED(d);
NUMBERED(e);
NUMBERED(f);
NUMBERED(g);
NUMBERED(h);
NUMBERED(i);
NUMBERED(j);
NUMBERED(k);
NUMBERED(l);
NUMBERED(m);
NUMBERED(n);

/* In twin.c, which has a type of its own with the name "type_a". */
struct node *new_twin(void);

static void keep(struct node *node)
{
    node->next = root;
    root = node;
}

APART void make_many_types(void)
{
    const struct snug_type *const types[] = {
        &snug_type_type_n, &snug_type_type_m, &snug_type_type_l, &snug_type_type_k,
        &snug_type_type_j, &snug_type_type_i, &snug_type_type_h, &snug_type_type_g,
        &snug_type_type_f, &snug_type_type_e, &snug_type_type_d, &snug_type_type_c,
        &snug_type_type_b, &snug_type_type_a,
    };

    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        keep(snug_allocate(sizeof(struct node), snug_kind_of(types[i])));
    }
    keep(new_twin());
    keep(new_twin());
    keep(snug_new(type_n));
    keep(snug_new(type_n));
    garbage(100);
}

static void census_has_a_row_for_each_type_and_the_largest_first(void)
{
    start(HEAP_BYTES);
    DO(make_many_types());
    snug_print_census(capture);
    EXPECT("snug: 576 bytes live, 104 garbage, ");
    EXPECT("type\n        96        3  type_n\n        64        2  type_a\n        32        1  ");
    EXPECT("        32        1  type_a\n");
    EXPECT("        32        1  type_m\n");
    CHECK_EQ(times_said('\n'), 2 + 15);
}

static void census_has_a_row_for_each_name_of_fixed_blocks(void)
{
    start(HEAP_BYTES);

    void *const blocks[] = {snug_malloc_named(100, "lwip"), snug_malloc_named(300, "tls"),
                            snug_malloc_named(100, "lwip"), snug_fixed(20)};
    snug_print_census(capture);
    EXPECT("        1  tls\n");
    EXPECT("        2  lwip\n");
    EXPECT("        1  untyped\n");
    snug_print_path(capture, blocks[1]);
    EXPECT("snug: tls at ");
}

/* ---- Paths ---- */

static void path_along_a_list_is_one_line(void)
{
    for (int pooled = 0; pooled < 2; pooled++) {
        start(ARENA_BYTES);
        DO(make_list(ROOMY ? 2002 : 32, pooled));
        path_to_wanted();
        EXPECT_AT("is kept by\n  declared root at @\n", HIDE(&root), 0);
        EXPECT_AT(pooled ? "\n  -> cell+0 of @, and " : "\n  -> node+0 of @, and ", holder, 0);
        EXPECT(ROOMY ? "and 2000 more like it\n" : "and 30 more like it\n");
        CHECK_EQ(times_said('\n'), 3);
        COLLECT();
    }
}

/* Only a walk that tries both fields of each node finds the way. */
APART void make_zigzag(size_t length)
{
    root = snug_new(node);
    wanted = HIDE(root);
    for (size_t i = 0; i < length; i++) {
        struct node *const node = snug_new(node);

        CHECK(node);
        *(i % 2 ? &node->next : &node->other) = root;
        *(i % 2 ? &node->other : &node->next) = snug_new(node);
        root = node;
        holder = i ? holder : HIDE(node);
    }
}

static void winding_path_is_whole_or_ends_with_its_last_step(void)
{
    start(HEAP_BYTES);
    DO(make_zigzag(20));
    path_to_wanted();
    CHECK_EQ(times_said('>'), 20);
    EXPECT_AT("  -> node+8 of @\n", holder, 0);

    start(HEAP_BYTES);
    DO(make_zigzag(55));
    path_to_wanted();
    EXPECT_AT("whole path)\n  -> node+8 of @\n", holder, 0);
    CHECK(times_said('\n') < 45);
}

APART void hold_loosely(void)
{
    root = snug_new(node);
    root->loose = snug_bytes(40);
    wanted = HIDE(root->loose);
    holder = HIDE(root);
}

APART void move_to_static(void)
{
    undeclared = (char *)root->loose + 40;
    root->loose = NULL;
}

APART void move_to_pin(void)
{
    CHECK(snug_pin(undeclared) && snug_pin(undeclared));
    undeclared = NULL;
}

APART void move_to_fixed_block(void)
{
    void **const block = snug_fixed(16);

    block[0] = (void *)~wanted;
    holder = HIDE(block);
    CHECK(snug_unpin(block[0]) && snug_unpin(block[0]));
}

static void expect_pin(const char *pattern, uintptr_t address)
{
    CHECK(!wanted_is_dead());
    start_capture();
    scrub_stack();
    snug_print_pins(capture);
    EXPECT_AT(pattern, wanted, address);
}

static void paths_and_pins_name_each_holder(void)
{
    start(HEAP_BYTES);
    scrub_stack();
    snug_print_pins(capture);
    EXPECT("\n  none\n");

    DO(hold_loosely());
    path_to_wanted();
    EXPECT_AT("  -> node+16 of @, undeclared\n", holder, 0);
    expect_pin("bytes at @ (48 bytes): undeclared word node+16 of @\n", holder);

    DO(move_to_static());
    expect_pin("@ (48 bytes): undeclared word in static data at @\n", HIDE(&undeclared));

    DO(move_to_pin());
    expect_pin("@ (48 bytes): snug_pin, 2 times\n", 0);

    DO(move_to_fixed_block());
    path_to_wanted();
    EXPECT_AT("  being a fixed block\n  -> untyped+0 of @, undeclared\n", holder, 0);
    expect_pin("@ (48 bytes): undeclared word untyped+0 of @\n", holder);
}

static uintptr_t registers[2]; /* of a preempted task */

static void do_nothing(void)
{
}

static void list_preempted_task(snug_task_visitor *visit, void *context)
{
    const struct snug_task_view task = {.name = "copier",
                                        .stack = {registers, registers + 2},
                                        .stack_pointer = registers,
                                        .registers = {registers, registers + 2}};

    visit(&task, context);
}

APART void start_copying(void)
{
    void **const slots = snug_refs(40);

    held[0] = slots;
    slots[30] = snug_bytes(20);
    wanted = HIDE(slots[30]);
    holder = HIDE(slots + 30);
    registers[0] = (uintptr_t)(slots + 30);
}

static void slot_that_a_preempted_task_points_to_pins(void)
{
    static const struct snug_scheduler scheduler = {
        .lock = do_nothing, .unlock = do_nothing, .list_tasks = list_preempted_task};

    start(HEAP_BYTES);
    DO(start_copying());
    path_to_wanted();
    EXPECT("  -> refs[30] of ");
    start_capture();
    snug_set_scheduler(&scheduler);
    snug_print_pins(capture);
    snug_set_scheduler(NULL);
    registers[0] = 0;
    EXPECT_AT("@ (24 bytes): slot at @, which a task may be writing or copying\n", wanted, holder);
    EXPECT_AT("stack of task \"copier\" at @\n", HIDE(registers), 0);
}

APART void drop_ring(void)
{
    struct node *const first = snug_new(node);

    first->next = snug_new(node);
    first->next->next = first;
    wanted = HIDE(first);
    held[0] = snug_weak(first);
}

APART void hold_the_other_half(void)
{
    void *volatile local = ((struct node *)~wanted)->next;

    CHECK(!wanted_is_dead());
    EXPECT("is kept by\n  stack of task \"main\" at ");
    SNUG_KEEP(local);
}

static void ring_and_weak_reference_keep_nothing(void)
{
    start(HEAP_BYTES);
    DO(drop_ring());
    CHECK(wanted_is_dead());
    CHECK_EQ(times_said('\n'), 0);
    scrub_stack();
    path_to_wanted();
    EXPECT("is kept by nothing but the caller's own pointer\n");
    DO(hold_the_other_half());
    CHECK(snug_weak_get(held[0]));
}

static void address_in_no_object_is_dead(void)
{
    start(HEAP_BYTES);
    CHECK(snug_check_dead(capture, NULL) && snug_check_dead(capture, &root));
    snug_print_path(capture, &root);
    EXPECT_AT("snug: @ is in no object\n", HIDE(&root), 0);
}

static void finalise(void *object)
{
    (void)object;
}

APART void drop_finalised(void)
{
    struct node *const node = snug_new(node);

    node->next = snug_new(node);
    wanted = HIDE(node->next);
    CHECK(snug_add_finaliser(node, finalise));
}

static void due_finaliser_keeps_its_children(void)
{
    start(HEAP_BYTES);
    DO(drop_finalised());
    CHECK(wanted_is_dead());
    COLLECT();
    CHECK(!wanted_is_dead());
    EXPECT("  a finaliser that has yet to run\n  -> node+0 of ");
}

APART void pin_one_cell(void)
{
    struct node *const before = snug_new(cell);
    struct node *const cell = snug_new(cell);

    CHECK(cell == before + 1 && snug_pin(cell));
    wanted = HIDE(cell);
    holder = HIDE(before);
}

static void pin_keeps_one_cell_and_a_word_on_a_boundary_keeps_two(void)
{
    start(HEAP_BYTES);
    DO(pin_one_cell());
    expect_pin("cell at @ (24 bytes): snug_pin\n", 0);
    CHECK_EQ(times_said('\n'), 2);

    const uintptr_t cell = wanted;
    wanted = holder;
    CHECK(wanted_is_dead());
    undeclared = (void *)~cell;
    expect_pin("cell at @ (24 bytes): undeclared word in static data at @\n", HIDE(&undeclared));
}

/* ---- Out of memory ---- */

APART void request(size_t bytes)
{
    start_capture();
    CHECK(!snug_bytes(bytes));
}

APART void split_the_heap(void)
{
    root = snug_new(node);
    garbage(1200);
    root->loose = snug_bytes(4);
    garbage(1300);
    undeclared = snug_bytes(4);
    wanted = HIDE(root->loose);
    holder = HIDE(root);
}

static void failure_names_the_pins_and_their_remedies(void)
{
    start(HEAP_BYTES);
    snug_explain_out_of_memory(capture);
    DO(split_the_heap());
    DO(request(2004));
    EXPECT("snug: out of memory for 2004 bytes: 48 live, ");
    EXPECT("cause: pins, which split the free memory\n  1304 free bytes lie above ");
    EXPECT("to let it move: SNUG_ROOT(...)");
    EXPECT_AT("bytes at @ (8 bytes) is pinned by undeclared word node+16 of @\n"
              "      to let it move: add the field at offset 16 to SNUG_TYPE(node, ...)",
              wanted, holder);

    undeclared = NULL;
    start_capture();
    scrub_stack();
    snug_print_out_of_memory(capture, 2004);
    EXPECT("cause: none now");
}

static void failure_names_live_data_or_the_request(void)
{
    start(HEAP_BYTES);
    snug_explain_out_of_memory(capture);
    DO(make_list(50, false));
    DO(request(1004));
    EXPECT("1004 bytes: 3200 live, ");
    EXPECT("cause: live data; snug_print_path");
    EXPECT("      3200      100  node\n");
    snug_print_out_of_memory(capture, SIZE_MAX);
    EXPECT("cause: the request");
}

/* Eight pins, each below a wider gap than the one before. */
APART void pin_in_every_way(void **on_stack)
{
    void *pins[8];

    held[0] = snug_alloc(5 * sizeof(void *));
    held[1] = snug_new_array(node, 3);
    for (size_t i = 0; i < 8; i++) {
        garbage(200 + 16 * i);
        pins[i] = snug_bytes(20);
    }
    CHECK(snug_pin(pins[0]) && snug_pin(pins[1]) && snug_pin(pins[2]) && snug_pin(pins[3]));
    for (size_t i = 0; i < 5; i++) {
        ((void **)held[0])[i] = pins[4];
    }
    ((struct node *)held[1])[2].loose = pins[5];
    undeclared = pins[6];
    *on_stack = pins[7];
}

static void failure_has_a_remedy_for_each_holder_and_lists_the_widest_gaps(void)
{
    void *on_stack;

    start(HEAP_BYTES);
    DO(pin_in_every_way(&on_stack));
    snug_print_out_of_memory(capture, 2500);
    EXPECT("to let it move: keep the pointer in a SNUG_ROOT or a declared field");
    EXPECT("is pinned by undeclared word node[2]+16 of ");
    EXPECT("give its holder a SNUG_TYPE that names the field at offset 0\n");
    EXPECT("\n    and by 2 more\n");
    EXPECT("call snug_unpin sooner");
    EXPECT("\n  and 2 smaller pieces\n");
    SNUG_KEEP(&on_stack);
}

APART void half_fill_two_banks(void)
{
    held[0] = snug_bytes(1200);
    held[1] = snug_bytes_in(SNUG_MEMORY_FAST, 1200);
}

static void failure_tells_when_free_memory_is_in_several_banks(void)
{
    start(2048);
    add_bank(2048, SNUG_MEMORY_FAST);
    snug_explain_out_of_memory(capture);
    DO(half_fill_two_banks());
    DO(request(1000));
    EXPECT("no one bank has more than ");
}

static void failure_for_a_kind_of_memory_looks_only_at_that_kind(void)
{
    start(2048);
    add_bank(1024, SNUG_MEMORY_DMA);
    snug_explain_out_of_memory(capture);
    held[0] = snug_new(node);
    held[1] = snug_bytes_in(SNUG_MEMORY_DMA, 596);
    start_capture();
    CHECK(!snug_bytes_in(SNUG_MEMORY_DMA, 500));
    EXPECT("snug: out of DMA memory for 500 bytes: 600 live, ");
    EXPECT("cause: live data; snug_print_path");
    CHECK(!said("node", 0, 0));
}

static struct node *tail;
SNUG_ROOT(tail);

APART bool enqueue(bool pooled)
{
    struct node *const node = pooled ? snug_new(cell) : snug_new(node);

    if (node) {
        *(tail ? &tail->other : &root) = node;
        tail = node;
    }
    return node;
}

/* Serves a queue from `root` to `tail`, whose first node stays in `stale`. */
APART bool serve_queue(void *volatile *stale, bool pooled, bool dequeues, bool clears_link)
{
    tail = NULL;
    snug_explain_out_of_memory(capture);
    CHECK(enqueue(pooled) && enqueue(pooled));
    *stale = root;
    wanted = HIDE(root);
    for (size_t i = 0; i < 500; i++) {
        struct node *const first = root;

        if (!enqueue(pooled)) {
            return false;
        }
        root = dequeues ? first->other : first;
        first->other = clears_link ? NULL : first->other;
    }
    return true;
}

static void failure_names_a_queue_whose_removed_nodes_keep_their_links(void)
{
    void *volatile on_stack;

    for (int pooled = 0; pooled < 2; pooled++) {
        start(HEAP_BYTES);
        CHECK(!serve_queue(&on_stack, pooled, true, false));
        EXPECT(" nodes that have left a linked queue; as you take one off, set its link ");
        EXPECT(pooled ? "cell+8 to NULL\n" : "node+8 to NULL\n");
        EXPECT("    the word: stack of task \"main\" at ");
        EXPECT_AT(" at @ (", wanted, 0);
    }
    on_stack = NULL;
    start(HEAP_BYTES);
    scrub_stack();
    CHECK(!serve_queue(&undeclared, false, true, false));
    EXPECT_AT("the word: undeclared word in static data at @, which points to node at @",
              HIDE(&undeclared), wanted);

    start(HEAP_BYTES);
    CHECK(serve_queue(&on_stack, false, true, true));

    /* One that is merely too long. */
    start(HEAP_BYTES);
    CHECK(!serve_queue(&on_stack, false, false, false));
    CHECK(said("cause: live data", 0, 0) && !said("queue", 0, 0));
    tail = NULL;
}

/* ---- Leaving the heap as it was ---- */

static void discard(char byte)
{
    (void)byte;
}

static void allocating_output(char byte)
{
    (void)byte;
    CHECK(!snug_bytes(4) && !snug_new(cell) && !snug_fixed(4));
    snug_collect();
}

APART void inspect_all(snug_output *output)
{
    snug_print_map(output, 20, 2);
    snug_print_census(output);
    snug_print_pins(output);
    snug_print_path(output, (const void *)~wanted);
    snug_print_snapshot(output, NULL);
}

static void inspection_changes_nothing_even_if_its_output_allocates(void)
{
    start(HEAP_BYTES);
    DO(make_list(5, true));
    DO(make_list(5, false));
    snug_free(snug_fixed(4));

    const struct snug_stats before = snug_stats();
    DO(inspect_all(allocating_output));
    inspect_all(NULL);
    CHECK(snug_verify(NULL));
    CHECK_EQ(snug_stats().collections, before.collections);
    CHECK_EQ(snug_stats().free_bytes, before.free_bytes);
    CHECK(snug_new(node) && snug_new(cell));

    /* The block that waited in a bin must still be one that collections keep. */
    wanted = HIDE(snug_fixed(4));
    COLLECT();
    CHECK(snug_size((const void *)~wanted) >= 4);
}

/* Sanitizers make frames larger on the host, so only boards run this. */
static void stack_is_bounded_however_long_the_path(void)
{
    enum {
        PAINTED_WORDS = 1400 / sizeof(uint32_t),
        SPARED_WORDS = 32 /* this function's own */
    };
    volatile uint32_t *const top = __builtin_frame_address(0);
    volatile uint32_t *lowest = top - PAINTED_WORDS;

    start(HEAP_BYTES);
    make_zigzag(20);
    root->loose = snug_new(cell);
    for (volatile uint32_t *word = lowest; word < top - SPARED_WORDS; word++) {
        *word = 0xA5A5A5A5U;
    }
    inspect_all(discard);
    start(HEAP_BYTES);
    split_the_heap();
    snug_print_out_of_memory(discard, 2004);
    while (*lowest == 0xA5A5A5A5U) {
        lowest++;
    }
    check_note("stack bytes", (uintptr_t)top - (uintptr_t)lowest);
    CHECK((uintptr_t)top - (uintptr_t)lowest <= 1280);
}

static unsigned polls;

static bool work_soon(void)
{
    return ++polls > 12;
}

static void marks_of_an_abandoned_collection_are_not_believed(void)
{
    start(ARENA_BYTES);
    snug_set_idle(4096, work_soon);
    DO(make_list(ARENA_BYTES / 100, false));
    polls = 0;
    CHECK(snug_idle());
    CHECK_EQ(snug_stats().collections, 0);
    root = NULL;
    scrub_stack();
    snug_print_census(capture);
    EXPECT("snug: 0 bytes live");
    COLLECT();
}

static void inspect_again(char byte)
{
    if (byte == '\n' && !times_said('\n')) {
        CHECK(!snug_check_dead(capture, NULL));
    }
}

static volatile uint32_t interrupted;

static void inspect_in_interrupt(void)
{
    snug_print_out_of_memory(capture, 1);
    interrupted = 1;
}

static void wrong_context_is_refused(void)
{
    snug_print_census(capture);
    EXPECT("cannot be inspected before snug_init\n");
    start(HEAP_BYTES);
    snug_print_census(inspect_again);
    EXPECT("cannot be inspected inside a collection\n");
    snug_board_set_alarm(100, inspect_in_interrupt);
    while (!interrupted) {
    }
    EXPECT("cannot be inspected in an interrupt\n");
    inspect_all(discard);
}

static void expect_sound_heap(void)
{
    struct snug_damage damage;

    if (!snug_verify(&damage)) {
        check_note("damage at", (uintptr_t)damage.where);
        check_fail(__FILE__, __LINE__, damage.what);
    }
}

#define RUN_CLEAN(function) (scrub_stack(), RUN(function), expect_sound_heap())

int main(void)
{
    RUN_CLEAN(wrong_context_is_refused);
    RUN_CLEAN(marks_of_an_abandoned_collection_are_not_believed);
    RUN_CLEAN(map_shows_each_use_and_even_a_small_pin);
    RUN_CLEAN(census_has_a_row_for_each_type_and_the_largest_first);
    RUN_CLEAN(path_along_a_list_is_one_line);
    RUN_CLEAN(winding_path_is_whole_or_ends_with_its_last_step);
    RUN_CLEAN(paths_and_pins_name_each_holder);
    RUN_CLEAN(slot_that_a_preempted_task_points_to_pins);
    RUN_CLEAN(failure_has_a_remedy_for_each_holder_and_lists_the_widest_gaps);
    RUN_CLEAN(ring_and_weak_reference_keep_nothing);
    RUN_CLEAN(address_in_no_object_is_dead);
    RUN_CLEAN(due_finaliser_keeps_its_children);
    RUN_CLEAN(pin_keeps_one_cell_and_a_word_on_a_boundary_keeps_two);
    RUN_CLEAN(failure_names_the_pins_and_their_remedies);
    RUN_CLEAN(failure_names_live_data_or_the_request);
    RUN_CLEAN(failure_tells_when_free_memory_is_in_several_banks);
    RUN_CLEAN(failure_for_a_kind_of_memory_looks_only_at_that_kind);
    RUN_CLEAN(failure_names_a_queue_whose_removed_nodes_keep_their_links);
    RUN_CLEAN(inspection_changes_nothing_even_if_its_output_allocates);
    if (strncmp(snug_board_name, "host", 4) != 0) {
        RUN_CLEAN(stack_is_bounded_however_long_the_path);
    }
    RUN_CLEAN(census_has_a_row_for_each_name_of_fixed_blocks); /* last: the heap is then kept */
    return check_summary();
}
