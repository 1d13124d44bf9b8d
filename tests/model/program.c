/* A random program. It keeps the heap's rules and no others.
 *
 * Each program draws its own habits first, and leaves some actions out altogether: a heap with no
 * pins, or with nothing but, is as likely as one with a few. */
#include "program.h"

#include "snug_check.h"
#include "snug_idle.h"
#include "snug_linear.h"
#include "snug_pool.h"

enum {
    /* Places kept in the list of objects for a call in progress and the hook inside it. */
    SPARE_OBJECTS = 12
};

struct tally tally;
struct habits habits;
static uint32_t thinned_at;

/* ---- Collecting ---- */

void collect(void)
{
    snug_collect();
    CHECK(snug_stats().slides != world.stats.slides);
    CHECK(settle(NULL));
    compare_reports();
}

static void idle(void)
{
    world.patience = one_in(2) ? 1 + pick_scale(400) : 0;
    world.idling = true;

    const bool worked = snug_idle();
    const bool collected = settle(NULL);
    CHECK(worked || !collected);
    if (worked && !collected) {
        CHECK_EQ(world.patience, 1);
        compare(NULL);
        tally.gave_way++;
    }
    world.patience = 0;
    world.idling = false;
}

static void set_idle(void)
{
    habits.move_budget = 1 + pick_scale(habits.most_bytes);
    snug_set_idle(habits.move_budget, one_in(2) ? out_of_patience : NULL);
}

static void linearise(void)
{
    const uint32_t slides = world.stats.slides;

    world.reordering = true;

    const struct snug_linear_result result =
        snug_linearise(outside.roots[pick(COUNT_OF(outside.roots))]);
    CHECK(settle(NULL));
    world.reordering = false;
    CHECK(result.rounds > 0 && world.stats.slides - slides >= result.rounds);
    CHECK(result.placed_bytes <= world.stats.peak_live_bytes);
    compare_reports();
    tally.reorderings++;
}

static void shake(void)
{
    world.inexact = true;
    snug_checked_shake();
    CHECK_EQ(settle(NULL), SNUG_CHECKED);
    world.inexact = habits.stressed;
}

/* ---- Pins ---- */

static const void *somewhere_in(const struct object *object)
{
    return (const void *)(object->address + noise() % (object->data_bytes + !touches_next(object)));
}

static bool may_be_pinned_again(const struct object *object)
{
    size_t nested_cells = 0;

    for (size_t i = 0; object->cell && object->pins == 1 && i < world.count; i++) {
        nested_cells += world.objects[i].cell && world.objects[i].pins > 1;
    }
    return object->pins < 255 && nested_cells < SNUG_NESTED_CELLS;
}

static void pin(void)
{
    struct object *const object = any_object();

    for (size_t times = one_in(32) ? 300 : 1; object && times > 0; times--) {
        const bool room = may_be_pinned_again(object);

        CHECK_EQ(snug_pin(somewhere_in(object)), room);
        object->pins = (uint8_t)(object->pins + (room && !object->fixed));
    }
}

static void unpin_wholly(struct object *object)
{
    for (; object->pins > object->reserved; object->pins--) {
        CHECK(snug_unpin(somewhere_in(object)));
    }
}

static void unpin(void)
{
    const size_t first = pick(world.count + 1);

    for (size_t i = 0; i < world.count; i++) {
        struct object *const object = &world.objects[(first + i) % world.count];

        if (object->pins > object->reserved) {
            unpin_wholly(object);
            CHECK(object->pins || SNUG_CHECKED || !snug_unpin((const void *)object->address));
            return;
        }
    }
}

/* ---- Memory outside the heap, and questions ---- */

static void clear_slot_into_nothing(const struct object *holder, uintptr_t address, enum role role)
{
    const struct object *const object = object_at(*shadow_of(address));

    (void)holder;
    if (role == SLOT && !(object && *shadow_of(address) - object->address <= object->data_bytes)) {
        store(address, 0);
    }
}

static void change_range(void)
{
    static const uint8_t roles[] = {SLOT, SLOT, SCANNED, IGNORED};
    struct range *const range = &world.ranges[pick(MAX_RANGES)];

    if (range->role) {
        CHECK(!snug_add_scan(&range->record, outside.loose, sizeof outside.loose));
        snug_remove_range(&range->record);
        range->role = 0;
        return;
    }
    range->role = roles[pick(COUNT_OF(roles))];
    range->from = (uint8_t)pick(LOOSE_WORDS);
    range->to = (uint8_t)(range->from + pick(LOOSE_WORDS + 1U - range->from));

    void **const from = &outside.loose[range->from];
    const size_t words = (size_t)(range->to - range->from);
    if (range->role == SLOT) {
        each_word(NULL, clear_slot_into_nothing);
        CHECK(snug_add_roots(&range->record, from, words));
    } else if (range->role == SCANNED) {
        CHECK(snug_add_scan(&range->record, from, words * WORD_BYTES));
    } else {
        CHECK(snug_add_skip(&range->record, from, words * WORD_BYTES));
    }
}

static void ask_about_an_address(void)
{
    const uintptr_t address = any_address();
    const struct object *const object = object_at(address);
    const uintptr_t end = object ? object->address + object->usable_bytes : 0;

    /* The heap has some fixed blocks of its own. */
    if (world.has_blocks && !object) {
        return;
    }
    CHECK_EQ(snug_size((const void *)address), address < end ? end - address : 0);
    if (!object) {
        CHECK(!snug_pin((const void *)address));
    }
    if (address && (!object || object->address != address)) {
        CHECK(!snug_resize((void *)address, 8));
    }
}

static void compare_now(void)
{
    compare(NULL);
}

/* ---- The program ---- */

static void cut_at_random(const struct object *holder, uintptr_t address, enum role role)
{
    (void)holder;
    if (role != IGNORED && address - (uintptr_t)outside.finalisers >= sizeof outside.finalisers &&
        noise() % (role == SLOT ? world.count / 8 + 4 : 3) == 0) {
        store(address, 0);
    }
}

static void thin_out(void)
{
    each_word_anywhere(cut_at_random);
    for (size_t i = 0; i < world.count; i++) {
        if (noise() % 3 == 0) {
            unpin_wholly(&world.objects[i]);
        }
    }
    free_fixed_block();
    drop_something();
    thinned_at = world.stats.collections;
}

/* Keeps the heap from filling for good, and the list of objects from overflowing. */
static void make_room(void)
{
    if (world.stats.collections != thinned_at &&
        world.stats.live_bytes > world.stats.total_bytes / 8 * habits.full_eighths) {
        thin_out();
    }
    while (world.count + SPARE_OBJECTS >= world.capacity) {
        thin_out();
        collect();
    }
}

static const struct {
    void (*act)(void);
    uint8_t weight;
    uint8_t feature; /* that it brings in */
} actions[] = {
    {allocate, 100, 0},
    {store_anywhere, 40, 0},
    {try_allocate, 16, 0},
    {allocate_in_bank, 16, 0},
    {allocate_the_largest, 1, 0},
    {resize, 16, 0},
    {grow_vector, 8, 0},
    {discard, 4, 0},
    {use_reserve, 4, 0},
    {drop_something, 4, 0},
    {pin, 3, 0},
    {unpin, 6, 0},
    {change_range, 4, 0},
    {ask_about_an_address, 12, 0},
    {set_hook, 2, 0},
    {collect, 2, 0},
    {compare_now, 1, 0},
    {add_next_bank, 10, EXTENDED_COLLECTOR},
    {idle, 20, EXTENDED_COLLECTOR},
    {set_idle, 2, EXTENDED_COLLECTOR},
    {allocate_fixed_block, 16, FIXED_BLOCKS},
    {free_fixed_block, 16, FIXED_BLOCKS},
    {resize_fixed_block, 6, FIXED_BLOCKS},
    {set_headroom, 1, FIXED_BLOCKS},
    {make_weak_reference, 10, WEAK_REFERENCES},
    {add_finaliser, 8, FINALISERS},
    {cancel_finaliser, 1, FINALISERS},
    {run_finalisers, 4, FINALISERS},
    {linearise, 2, LINEARISING},
    {shake, 2, 0},
};

static void draw_habits(size_t region_bytes)
{
    habits.most_bytes = region_bytes;
    habits.usual_bytes = region_bytes / 400 + 8 + pick_scale(region_bytes / 16);
    habits.usual_bytes = one_in(4) && region_bytes > 2048 ? 8 + pick(120) : habits.usual_bytes;
    habits.pinning_odds = one_in(3) ? 0 : (size_t)1 << pick(8);
    habits.linking_odds = 1 + pick(4);
    habits.keeping_odds = 1 + pick_scale(4);

    habits.features = world.planned_banks > 1 ? EXTENDED_COLLECTOR : 0;
    for (unsigned feature = 1; feature < ALL_FEATURES; feature *= 2) {
        habits.features |= one_in(4) ? feature : 0;
    }
    habits.features = world.planned_banks == 1 && one_in(6) ? 0 : habits.features;
    habits.shapes =
        (uint32_t)pick((size_t)1 << (shape_count - POOLED_SHAPES)) >> SHAPE_BYTES << SHAPE_BYTES;
    habits.shapes = (one_in(4) ? 0 : habits.shapes) | 1U << (SHAPE_REFS + pick(3));
    if (habits.features & POOLS) {
        habits.shapes |= (uint32_t)(1 + pick((1 << POOLED_SHAPES) - 1))
                         << (shape_count - POOLED_SHAPES);
        world.pooled = !SNUG_CHECKED;
    }
    world.has_blocks = habits.features & FIXED_BLOCKS;
    habits.settling = one_in(habits.features ? 4 : 2);
    habits.stressed = SNUG_CHECKED && one_in(4);
    snug_checked_stress(habits.stressed ? 1 + (unsigned)pick_scale(16) : 0);
    world.inexact = habits.stressed;
    habits.move_budget = 4096;
    habits.full_eighths = 2 + pick(6);
    thinned_at = 0;
}

/* As firmware does: objects that last come first, and most later ones die young. */
static void settle_down(void)
{
    habits.keeping_odds = 1;
    for (size_t i = 0; i < world.capacity / 2 && choices_left() &&
                       snug_stats().free_bytes > habits.most_bytes / 2;
         i++) {
        world.hook_calls = 0;
        allocate();
    }
    collect();
    habits.keeping_odds = 4 + pick(16);
    habits.full_eighths = 6;
    habits.usual_bytes = habits.most_bytes / 40 + 8;
}

void run_program(size_t region_bytes, size_t steps)
{
    uint16_t weights[COUNT_OF(actions)];
    size_t total = 0;

    begin_world(region_bytes);
    draw_habits(region_bytes);
    if (habits.settling) {
        settle_down();
    }
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        const bool unsettles = actions[i].act == collect || actions[i].act == allocate_the_largest;
        const size_t factor = i == 0                         ? 1 + 3U * habits.settling
                              : habits.settling && unsettles ? 0
                                                             : pick(3);

        weights[i] =
            actions[i].feature & ~habits.features ? 0 : (uint16_t)(actions[i].weight * factor);
        total += weights[i];
    }
    for (; steps > 0 && choices_left(); steps--) {
        size_t index = 0;

        make_room();
        for (size_t draw = pick(total); draw >= weights[index]; index++) {
            draw -= weights[index];
        }
        world.hook_calls = 0;
        actions[index].act();
    }
    collect();
    drain_reserve();
}
