/* Pools: what they cost, how Two-Finger moves their cells, and what each call does with a cell. */
#include <string.h>

#include "board.h"
#include "snug_idle.h"
#include "support.h"

enum {
    HEAP_BYTES = 65536,
    COUNT = 1000,
    SLAB_CELLS = 32,
    SLAB_OWN_BYTES = 6 * sizeof(void *),
};

struct link {
    struct link *next;
    char *other;
    uint32_t values[2];
};
SNUG_EXACT_POOL_TYPE(link, struct link, next, other);

struct tiny {
    char text[3];
};
SNUG_EXACT_POOL_TYPE(tiny, struct tiny);

struct huge {
    char padding[SNUG_MAX_CELL_BYTES - 2 * sizeof(void *)];
    char *undeclared;
    struct huge *next;
};
SNUG_POOL_TYPE(huge, struct huge, next);

enum {
    SLAB_BYTES = SLAB_OWN_BYTES + SLAB_CELLS * sizeof(struct link)
};

static struct link *list;
static void *slots[COUNT];
static void *volatile scanned;
SNUG_ROOT(list);
SNUG_ROOT(slots);

APART void fill_slots(void)
{
    for (uint32_t i = 0; i < COUNT; i++) {
        struct link *const link = snug_new(link);

        CHECK(link && !link->next && !link->other && !link->values[0] && !link->values[1]);
        link->values[0] = link->values[1] = i;
        slots[i] = link;
    }
}

APART void expect_values(void)
{
    for (uint32_t i = 0; i < COUNT; i++) {
        const struct link *const link = slots[i];

        CHECK(!link || (link->values[0] == i && link->values[1] == i));
    }
}

APART void keep_every(size_t step)
{
    for (size_t i = 0; i < COUNT; i++) {
        slots[i] = step && i % step == step - 1 ? slots[i] : NULL;
    }
}

APART size_t fill_heap(void)
{
    size_t count = 0;

    for (struct link *link; (link = snug_new(link)); count++) {
        link->next = list;
        list = link;
    }
    return count;
}

static void a_slab_has_32_cells_and_a_few_words(void)
{
    DO(fill_slots());
    COLLECT();
    CHECK(snug_stats().live_bytes <= (COUNT / SLAB_CELLS + 1) * SLAB_BYTES);
    DO(expect_values());
}

APART void note_places(uintptr_t *places)
{
    for (size_t i = 0; i < COUNT; i++) {
        places[i] = HIDDEN(slots[i]);
    }
}

static void survivors_fill_the_holes_of_other_slabs(void)
{
    DO(fill_slots());
    COLLECT();
    DO(keep_every(2));
    COLLECT();
    CHECK(snug_stats().live_bytes <= (COUNT / 2 / SLAB_CELLS + 1) * SLAB_BYTES);
    DO(expect_values());
}

static void a_packed_pool_stays_where_it_is(void)
{
    static uintptr_t before[COUNT], after[COUNT];

    DO(fill_slots());
    DO(keep_every(3));
    COLLECT();
    DO(note_places(before));
    COLLECT();
    DO(note_places(after));
    CHECK(!memcmp(before, after, sizeof before));
}

static void short_allocations_get_back_what_a_burst_left(void)
{
    DO(fill_slots());
    DO(keep_every(SLAB_CELLS));
    DO(scanned = snug_bytes(snug_stats().free_bytes - 2000));
    CHECK(scanned);
    for (int i = 0; i < 3; i++) {
        DO(churn());
    }
    CHECK(snug_stats().free_bytes > COUNT * sizeof(struct link) * 3 / 4);
    DO(expect_values());
}

static void a_burst_goes_back_to_the_heap(void)
{
    DO(fill_slots());
    DO(keep_every(100));
    CHECK(snug_bytes(snug_stats().total_bytes - SLAB_BYTES - 8));
    DO(expect_values());
}

static void an_empty_pool_holds_nothing(void)
{
    DO(fill_slots());
    DO(keep_every(0));
    DO(churn());
    CHECK(snug_stats().slides == 0 && snug_stats().live_bytes < 1000);
    COLLECT();
    CHECK_EQ(snug_stats().live_bytes, 0);
    DO(fill_slots());
}

static void a_pool_of_an_earlier_heap_keeps_nothing(void)
{
    DO(fill_slots());
    DO(keep_every(0));
    DO(start_heap(HEAP_BYTES));
    DO(snug_bytes(snug_stats().total_bytes - 16));
    COLLECT();
    CHECK_EQ(snug_stats().live_bytes, 0);
}

static void a_pool_can_fill_the_heap_and_recover(void)
{
    const size_t count = fill_heap();

    CHECK(count * (sizeof(struct link) + 2) > snug_stats().total_bytes);
    CHECK_EQ(snug_stats().failed_bytes, sizeof(struct link));
    CHECK(snug_stats().collections < 20 && snug_verify(NULL));
    list = NULL;
    scrub_stack();
    CHECK_EQ(fill_heap(), count);
}

static void a_heap_with_no_room_for_a_slab_gives_objects(void)
{
    DO(start_heap(400));
    CHECK(fill_heap() > 5 && snug_stats().free_bytes < sizeof(struct link) + 8);
    CHECK(snug_verify(NULL));
}

APART void point_both_ways(void)
{
    for (size_t i = 1; i < COUNT; i += 2) {
        struct link *const link = slots[i];
        char **const box = snug_refs(1);

        (void)snug_bytes(4);
        *box = (char *)slots[COUNT - i] + i % sizeof *link;
        link->other = (char *)box + 1;
    }
}

APART void expect_both_ways(void)
{
    for (size_t i = 1; i < COUNT; i += 2) {
        const struct link *const link = slots[i];

        CHECK_EQ(*(char **)(void *)(link->other - 1), (char *)slots[COUNT - i] + i % sizeof *link);
    }
}

static void interior_pointers_follow_in_both_directions(void)
{
    DO(snug_bytes(1000));
    DO(fill_slots());
    DO(point_both_ways());
    DO(keep_every(2));
    COLLECT();
    DO(expect_both_ways());
    DO(expect_values());
}

/* The spine is in the last slot, which is traced first, so every tooth has to wait. */
APART void make_comb(void)
{
    for (size_t i = 0; i < COUNT; i += 2) {
        struct link *const spine = slots[i * 7 % COUNT];
        struct link *const tooth = slots[i + 1];

        CHECK(tooth->other = snug_bytes(1));
        *tooth->other = (char)i;
        spine->next = tooth;
        spine->other = (char *)list;
        list = spine;
    }
}

static void a_comb_that_overflows_every_stack_survives(void)
{
    size_t i = COUNT;

    DO(fill_slots());
    DO(make_comb());
    DO(keep_every(0));
    COLLECT();
    DO(churn());
    for (const struct link *spine = list; spine; spine = (struct link *)(void *)spine->other) {
        i -= 2;
        CHECK(spine->values[0] == i * 7 % COUNT && spine->next->values[0] == i + 1);
        CHECK(*spine->next->other == (char)i);
    }
    CHECK_EQ(i, 0);
}

/* Past the end of each slab, into dead cells, and deep into free memory. */
APART void point_astray(void)
{
    for (size_t i = 1; i < COUNT; i += 2) {
        struct link *const link = slots[i];

        link->next = link + 1;
        link->other = (char *)slots[0] - HEAP_BYTES * 3 / 4;
    }
}

static void stray_declared_pointers_harm_no_other_cell(void)
{
    DO(snug_bytes(1));
    DO(fill_slots());
    DO(point_astray());
    DO(keep_every(2));
    snug_collect();
    snug_collect();
    DO(expect_values());
}

static struct snug_weak *weaks[3];
SNUG_ROOT(weaks);

APART void watch_three(size_t first)
{
    for (size_t i = 0; i < 3; i++) {
        CHECK(weaks[i] = snug_weak(slots[first + i]));
    }
}

APART bool alive(size_t i)
{
    return snug_weak_get(weaks[i]);
}

APART void scan_slot(size_t i, size_t offset)
{
    scanned = (char *)slots[i] + offset;
}

static void scanned_word_on_a_boundary_keeps_and_pins_both_cells(void)
{
    DO(fill_slots());
    DO(watch_three(900));
    DO(scan_slot(900, sizeof(struct link)));
    DO(keep_every(0));
    COLLECT();
    CHECK(alive(0) && alive(1) && !alive(2));
    CHECK_EQ(snug_weak_get(weaks[1]), scanned);
    CHECK_EQ(((struct link *)scanned)[-1].values[0], 900);
}

static void declared_slot_on_a_boundary_keeps_the_cell_that_it_lies_in(void)
{
    DO(fill_slots());
    DO(watch_three(900));
    DO(keep_every(902));
    COLLECT();
    CHECK(!alive(0) && alive(1) && !alive(2));
}

static void stale_word_does_not_bring_back_a_dead_cell(void)
{
    DO(fill_slots());

    const uintptr_t dead = HIDDEN(slots[900]);
    DO(scan_slot(901, 1));
    DO(keep_every(2));
    DO(churn());
    scanned = (char *)~dead + 1;
    DO(churn());
    CHECK_EQ(snug_size(scanned), 0);
    CHECK(!snug_pin(scanned) && !snug_weak(scanned));
}

static void wiping_reaches_a_dead_cell_in_a_live_slab(void)
{
    uintptr_t dead;

    DO(fill_slots());
    DO(dead = HIDDEN(slots[900]));
    DO(keep_every(2));
    DO(churn());
    CHECK_EQ(((const struct link *)~dead)->values[1], SNUG_WIPE ? 0 : 900);
}

APART void pin_slot(size_t i, bool expected)
{
    CHECK_EQ(snug_pin((char *)slots[i] + 1), expected);
}

APART void unpin_weak(size_t i, bool expected)
{
    CHECK_EQ(snug_unpin(snug_weak_get(weaks[i])), expected);
}

static void a_pin_keeps_its_cell_and_no_other(void)
{
    DO(fill_slots());
    DO(watch_three(900));
    DO(pin_slot(900, true));
    DO(pin_slot(900, true));
    DO(pin_slot(901, true));
    DO(unpin_weak(2, false));

    const uintptr_t place = HIDDEN(slots[900]);
    DO(keep_every(0));
    COLLECT();
    CHECK(alive(0) && alive(1) && !alive(2));
    DO(unpin_weak(1, true));
    DO(unpin_weak(0, true));
    COLLECT();
    CHECK(alive(0) && !alive(1));
    DO(slots[900] = snug_weak_get(weaks[0]));
    CHECK_EQ(HIDDEN(slots[900]), place);
    DO(expect_values());
    DO(unpin_weak(0, true));
    DO(unpin_weak(0, false));
    COLLECT();
    CHECK(HIDDEN(slots[900]) != place);
}

static void pins_have_their_stated_limits(void)
{
    DO(fill_slots());
    for (size_t i = 0; i < COUNT; i++) {
        pin_slot(i, true);
        pin_slot(i, i < SNUG_NESTED_CELLS);
    }
    for (int pins = 2; pins <= 255; pins++) {
        pin_slot(0, pins < 255);
    }
    COLLECT();
    for (size_t i = 0; i < COUNT; i++) {
        size_t pins = 0;

        while (snug_unpin(slots[i])) {
            pins++;
        }
        CHECK_EQ(pins, i == 0 ? 255 : 1 + (i < SNUG_NESTED_CELLS));
    }
}

static volatile uint32_t interrupted;

static void pin_in_hook(void)
{
    CHECK(!snug_pin(scanned));
    list = scanned;
}

static void a_cell_gets_no_first_pin_inside_a_collection(void)
{
    scanned = snug_new(link);
    snug_on_collecting(pin_in_hook);
    COLLECT();
    CHECK(list == scanned && !snug_unpin(scanned));
}

static void pin_in_interrupt(void)
{
    CHECK(!snug_pin(slots[1]) && snug_pin(slots[0]) && snug_size(slots[0]));
    CHECK(snug_unpin(slots[0]) && snug_unpin(slots[0]) && !snug_pin(slots[0]));
    interrupted = 1;
}

static void an_interrupt_may_count_the_pins_of_a_pinned_cell(void)
{
    DO(fill_slots());
    DO(pin_slot(0, true));
    snug_board_set_alarm(1, pin_in_interrupt);
    while (!interrupted) {
    }
    CHECK(snug_verify(NULL));
}

static void size_and_resize_see_one_cell(void)
{
    struct link *const link = snug_new(link);

    link->next = snug_new(link);
    link->values[1] = 5;
    CHECK_EQ(snug_size(link), sizeof *link);
    CHECK_EQ(snug_size(&link->values[1]), 4);
    CHECK_EQ(snug_resize(link, 1), link);
    CHECK(!snug_resize(&link->other, 100) && !snug_resize(link, SIZE_MAX));
    CHECK(snug_pin(link) && !snug_resize(link, 100) && snug_unpin(link));

    const struct link *const array = snug_resize(link, 3 * sizeof *link);
    CHECK(array && snug_size(array) >= 3 * sizeof *link);
    CHECK(array->next == link->next && array->values[1] == 5 && !array[2].next);
}

APART void make_extremes(void)
{
    for (size_t i = 0; i < 100; i++) {
        struct tiny *const tiny = snug_new(tiny);
        struct huge *const huge = snug_new(huge);

        CHECK(tiny && huge && !tiny->text[2] && !huge->undeclared && !huge->next);
        tiny->text[2] = huge->padding[0] = (char)i;
        huge->undeclared = snug_bytes(1);
        *huge->undeclared = (char)i;
        huge->next = huge;
        slots[2 * i] = i % 3 ? NULL : tiny;
        slots[2 * i + 1] = i % 3 ? NULL : huge;
    }
}

static void smallest_and_largest_cells_work(void)
{
    DO(make_extremes());
    COLLECT();
    DO(churn());
    for (size_t i = 0; i < 100; i += 3) {
        const struct huge *const huge = slots[2 * i + 1];

        CHECK_EQ(((struct tiny *)slots[2 * i])->text[2], i);
        CHECK(huge->padding[0] == (char)i && *huge->undeclared == (char)i && huge->next == huge);
    }
}

static void try_new_never_collects(void)
{
    size_t count = 0;

    while (snug_try_new(link)) {
        count++;
    }
    CHECK(count > HEAP_BYTES / sizeof(struct link) * 7 / 8 && snug_stats().collections == 0);
}

static void a_pool_spreads_over_banks_and_packs_across_them(void)
{
    start_heap(4096);
    add_bank(8192, 0);
    add_bank(32768, 0);
    DO(fill_slots());
    DO(keep_every(10));
    COLLECT();
    CHECK(snug_stats().largest_bytes > 31000 && snug_stats().live_bytes < 4096);
    DO(expect_values());
}

/* A timer's context leads back to its owner, from the owner itself or from an object of its own. */
struct client {
    void *timer;
    void *context;
};
SNUG_POOL_TYPE(client, struct client, timer);
SNUG_EXACT_POOL_TYPE(exact_client, struct client, timer);

APART void open_clients(bool exact)
{
    for (size_t i = 0; i < 10 * COUNT; i++) {
        struct client *const client = exact ? snug_new(exact_client) : snug_new(client);

        CHECK(client && (client->timer = snug_alloc(200)));
        *(exact ? (void **)client->timer : &client->context) = client;
        slots[i % 16] = client;
    }
}

static void a_cell_that_leads_to_itself_keeps_no_neighbour(void)
{
    for (int exact = 0; exact < 2; exact++) {
        DO(open_clients(exact));
        COLLECT();
        CHECK(snug_stats().live_bytes < 16 * 208 + 2 * 1024);
    }
}

struct text {
    char letters[8];
};
SNUG_POOL_TYPE(text, struct text);

APART void keep_ends_of_texts(void)
{
    for (size_t i = 0; i < COUNT; i++) {
        struct text *const text = snug_new(text);

        CHECK(text);
        text->letters[7] = (char)i;
        slots[i] = i % 3 ? NULL : text + 1;
    }
}

static void a_slot_may_point_just_past_a_cell_that_is_not_exact(void)
{
    DO(keep_ends_of_texts());
    COLLECT();
    CHECK(snug_stats().live_bytes < COUNT * sizeof(struct text));
    DO(churn());
    for (size_t i = 0; i < COUNT; i += 3) {
        CHECK(((char *)slots[i])[-1] == (char)i);
    }
}

/* Each is kept only by its end, in an untyped object that an earlier cell's slab comes before. */
APART void keep_ends_in_objects(void)
{
    for (uint32_t i = 0; i < COUNT; i++) {
        struct link *const link = snug_new(link);
        struct link **const end = i % 3 ? NULL : snug_alloc(sizeof *end);

        CHECK(link && (end || i % 3));
        link->values[1] = i;
        if (end) {
            struct link *const holder = snug_new(link);

            *end = link + 1;
            holder->other = (char *)end;
            holder->next = list;
            list = holder;
        }
    }
}

static void a_scanned_word_just_past_a_cell_keeps_it_wherever_it_lies(void)
{
    uint32_t expected = COUNT - 1;

    DO(keep_ends_in_objects());
    COLLECT();
    DO(churn());
    for (const struct link *holder = list; holder; holder = holder->next, expected -= 3) {
        const struct link *const link = *(struct link **)(void *)holder->other - 1;

        CHECK(snug_size(link) == sizeof *link && link->values[1] == expected);
    }
}

struct aligned {
    _Alignas(8) char bytes[8];
};
SNUG_POOL_TYPE(aligned, struct aligned);

static void cells_are_aligned_as_their_type(void)
{
    for (size_t i = 0; i < 100; i++) {
        CHECK_EQ((uintptr_t)snug_new(aligned) % 8, 0);
    }
}

APART void discard_and_replace(void)
{
    for (size_t i = 0; i < COUNT; i++) {
        const uint32_t victim = random_below(COUNT);
        struct link *link = slots[victim];

        CHECK(snug_discard(link) && !snug_discard(link) && !snug_size(link));
        CHECK((link = snug_new(link)) && !link->values[0]);
        link->values[0] = link->values[1] = victim;
        slots[victim] = link;
    }
}

static void a_discarded_cell_is_used_again(void)
{
    seed_random(1);
    DO(fill_slots());

    const size_t free_bytes = snug_stats().free_bytes;
    DO(discard_and_replace());
    CHECK(snug_stats().free_bytes == free_bytes && !snug_stats().collections);
    DO(expect_values());
}

APART void give_each_cell_a_new_object(char value)
{
    for (size_t i = 0; i < COUNT; i += 10) {
        struct link *const link = slots[i];

        CHECK(!link->other || *link->other == value - 1);
        CHECK(link->other = snug_bytes(1));
        *link->other = value;
    }
}

/* Only a full collection updates `live_bytes`. */
static void minor_collections_go_on_and_trace_old_cells(void)
{
    unsigned minor = 0;

    DO(fill_slots());
    COLLECT();
    for (char round = 0; round < 20; round++) {
        const size_t before = snug_stats().live_bytes;

        DO(give_each_cell_a_new_object(round));
        DO(scanned = snug_bytes(8 * (size_t)round));
        DO(churn());
        CHECK(snug_verify(NULL));
        minor += snug_stats().live_bytes == before;
    }
    CHECK(minor > 10);
    DO(expect_values());
}

static void run_fresh(const char *name, void (*test)(void))
{
    list = scanned = NULL;
    weaks[0] = weaks[1] = weaks[2] = NULL;
    DO(keep_every(0));
    DO(start_heap(HEAP_BYTES));
    check_run(name, test);
}
#define RUN_FRESH(test) run_fresh(#test, test)

int main(void)
{
    RUN_FRESH(a_slab_has_32_cells_and_a_few_words);
    RUN_FRESH(survivors_fill_the_holes_of_other_slabs);
    RUN_FRESH(a_packed_pool_stays_where_it_is);
    RUN_FRESH(short_allocations_get_back_what_a_burst_left);
    RUN_FRESH(a_burst_goes_back_to_the_heap);
    RUN_FRESH(an_empty_pool_holds_nothing);
    RUN_FRESH(a_pool_of_an_earlier_heap_keeps_nothing);
    RUN_FRESH(a_pool_can_fill_the_heap_and_recover);
    RUN_FRESH(a_heap_with_no_room_for_a_slab_gives_objects);
    RUN_FRESH(interior_pointers_follow_in_both_directions);
    RUN_FRESH(a_comb_that_overflows_every_stack_survives);
    RUN_FRESH(stray_declared_pointers_harm_no_other_cell);
    RUN_FRESH(scanned_word_on_a_boundary_keeps_and_pins_both_cells);
    RUN_FRESH(declared_slot_on_a_boundary_keeps_the_cell_that_it_lies_in);
    RUN_FRESH(stale_word_does_not_bring_back_a_dead_cell);
    RUN_FRESH(wiping_reaches_a_dead_cell_in_a_live_slab);
    RUN_FRESH(a_pin_keeps_its_cell_and_no_other);
    RUN_FRESH(pins_have_their_stated_limits);
    RUN_FRESH(a_cell_gets_no_first_pin_inside_a_collection);
    RUN_FRESH(an_interrupt_may_count_the_pins_of_a_pinned_cell);
    RUN_FRESH(size_and_resize_see_one_cell);
    RUN_FRESH(smallest_and_largest_cells_work);
    RUN_FRESH(try_new_never_collects);
    RUN_FRESH(a_pool_spreads_over_banks_and_packs_across_them);
    RUN_FRESH(a_cell_that_leads_to_itself_keeps_no_neighbour);
    RUN_FRESH(a_slot_may_point_just_past_a_cell_that_is_not_exact);
    RUN_FRESH(a_scanned_word_just_past_a_cell_keeps_it_wherever_it_lies);
    RUN_FRESH(cells_are_aligned_as_their_type);
    RUN_FRESH(a_discarded_cell_is_used_again);
    RUN_FRESH(minor_collections_go_on_and_trace_old_cells);
    return check_summary();
}
