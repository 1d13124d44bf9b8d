/* The memory that a program runs in, its shadow, and the list of objects.
 *
 *   | list of objects | arena: guard, region, guard, region ... | shadow of the arena |
 */
#include "model.h"

#include "heap/state.h"
#include "orders/pool.h"
#include "snug_check.h"
#include "snug_walk.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_OBJECTS = 1000,
    LEAST_REGION_BYTES = 64,
    GUARD_BYTES = 16,
    GUARD = 0x0B,
    HOST_MEMORY_BYTES = 2 * SNUG_MAX_REGION_BYTES + (1 << 20),
};

struct world world;
struct outside outside;
SNUG_ROOT(outside.finalisers);
SNUG_ROOT(outside.root);
SNUG_ROOT(outside.roots);
SNUG_ROOT(outside.roots[2]);

static struct outside outside_shadow;
static struct snug_bank bank_records[MAX_BANKS];
static struct snug_span real_stack;
static struct {
    struct object *objects;
    size_t capacity;
    uintptr_t from;
    size_t bytes;
} arena;

/* ---- A scheduler whose only stack is `outside.stack` ---- */

static void lock(void)
{
    world.lock_depth++;
}

static void unlock(void)
{
    CHECK(world.lock_depth > 0);
    world.lock_depth--;
}

/* The running task's only pointers are its declared locals. */
static void list_tasks(snug_task_visitor *visit, void *context)
{
    static void *const locals[] = {&outside.locals[0], &outside.locals[1], &outside.locals[2],
                                   &outside.locals[1], NULL};
    const struct snug_task_view running = {
        .name = "model", .stack = real_stack, .locals = locals, .running = true};
    const struct snug_task_view waiting = {.name = "waiting",
                                           .stack = {outside.stack, &outside.argument + 1},
                                           .stack_pointer = outside.stack};

    visit(&running, context);
    visit(&waiting, context);
}

bool out_of_patience(void)
{
    if (world.patience > 1) {
        world.patience--;
    }
    return world.patience == 1;
}

/* One call may collect many times, and each collection is followed before the next begins. */
static void on_collection(bool begins)
{
    if (begins) {
        follow_collection();
    } else {
        snug_pools.idle_bytes = 0; /* or they might slide a new object that no stack here shows */
        world.old_from = snug_heap.effort == SNUG_MINOR ? snug_heap.young_end : 0;
        world.was_thorough = snug_heap.effort == SNUG_THOROUGH;
        for (struct bank *bank = world.banks; bank < world.banks + world.bank_count; bank++) {
            const struct snug_space *const space = snug_space_of(bank->base);

            bank->slid_to = space && !world.was_thorough ? space->from + space->span : bank->end;
        }
        if (world.is_eager) {
            follow_collection();
        }
    }
}

static const struct snug_scheduler scheduler = {.lock = lock,
                                                .unlock = unlock,
                                                .list_tasks = list_tasks,
                                                .task_waiting = out_of_patience,
                                                .on_collection = on_collection};

/* The program hides addresses on purpose. */
void snug_warn(const char *what, const void *where)
{
    (void)what, (void)where;
}

/* ---- Regions ---- */

/* The arena has the same alignment in every run, so that a seed replays. */
static void find_arena(void)
{
    struct snug_layout layout;

    snug_port_layout(&layout);
    real_stack = (struct snug_span){layout.stack_limit, layout.stack_top};

    size_t bytes = (uintptr_t)layout.region.to - (uintptr_t)layout.region.from;
    arena.objects = (struct object *)layout.region.from;
#ifdef __linux__
    bytes = HOST_MEMORY_BYTES;
    arena.objects = aligned_alloc(SNUG_PAGE_BYTES, bytes);
#endif
    CHECK(arena.objects);
    arena.capacity = bytes / 4 / sizeof(struct object);
    arena.capacity = arena.capacity < MOST_OBJECTS ? arena.capacity : MOST_OBJECTS;
    arena.from = (uintptr_t)(arena.objects + arena.capacity + 1) & ~(uintptr_t)7;
    arena.bytes = ((uintptr_t)arena.objects + bytes - arena.from) / 16 * 8;
}

size_t arena_bytes(void)
{
    if (!arena.objects) {
        find_arena();
    }

    const size_t bytes = arena.bytes - (size_t)MAX_BANKS * (2 * GUARD_BYTES + LEAST_REGION_BYTES);
    return bytes < SNUG_MAX_REGION_BYTES ? bytes : SNUG_MAX_REGION_BYTES;
}

/* Cuts `bytes` into regions of any alignment. The first to be used need not be the lowest. */
static void plan_banks(size_t bytes)
{
    const size_t spare = arena_bytes() - bytes;
    uintptr_t at = arena.from + pick((spare < SNUG_PAGE_BYTES ? spare : SNUG_PAGE_BYTES) + 1);

    world.planned_banks = one_in(3) ? 1 + pick(MAX_BANKS) : 1;

    const size_t first = pick(world.planned_banks);
    for (size_t i = 0; i < world.planned_banks; i++) {
        struct bank *const bank = &world.banks[(first + i) % world.planned_banks];
        const size_t share = i + 1 < world.planned_banks ? pick(bytes + 1) : bytes;

        bytes -= share;
        bank->region = at + GUARD_BYTES;
        bank->region_end = bank->region + (share > LEAST_REGION_BYTES ? share : LEAST_REGION_BYTES);
        bank->kinds = (uint8_t)pick(4);

        at = bank->region_end + GUARD_BYTES;
    }
}

static void write_guards(void)
{
    for (const struct bank *bank = world.banks; bank < world.banks + world.planned_banks; bank++) {
        memset((void *)(bank->region - GUARD_BYTES), GUARD, GUARD_BYTES);
        memset((void *)bank->region_end, GUARD, GUARD_BYTES);
    }
}

void check_guards(void)
{
    for (const struct bank *bank = world.banks; bank < world.banks + world.planned_banks; bank++) {
        for (size_t i = 0; i < GUARD_BYTES; i++) {
            CHECK_EQ(*(const uint8_t *)(bank->region - 1 - i), GUARD);
            CHECK_EQ(*(const uint8_t *)(bank->region_end + i), GUARD);
        }
    }
}

/* An empty bank is one free item, and the newest bank is walked last. */
static bool note_extent(const struct snug_item *item, void *context)
{
    struct bank *const bank = context;

    bank->base = (uintptr_t)item->address;
    bank->end = bank->base + item->size_bytes;
    return true;
}

static void measure_new_bank(void)
{
    struct bank *const bank = &world.banks[world.bank_count++];
    const size_t region_bytes = bank->region_end - bank->region;

    snug_walk(note_extent, bank);
    CHECK(bank->base >= bank->region + 4 && bank->end - 4 <= bank->region_end);
    CHECK(region_bytes - (bank->end - bank->base) <= region_bytes / 30 + 52);
}

void begin_world(size_t region_bytes)
{
    (void)arena_bytes();
    world = (struct world){.objects = arena.objects, .capacity = arena.capacity};
    memset(&outside, 0, sizeof outside);
    outside_shadow = outside;
    plan_banks(region_bytes);

    const struct snug_layout layout = {
        .region = {(void *)world.banks[0].region, (void *)world.banks[0].region_end},
        .data = {outside.loose, outside.loose + STATIC_WORDS},
        .bss = {&snug_heap, &snug_heap + 1},
    };
    snug_set_scheduler(&scheduler);
    CHECK_EQ(snug_init_with(&layout), SNUG_OK);
    write_guards();
    snug_set_first_kinds(world.banks[0].kinds);
    measure_new_bank();
}

void add_next_bank(void)
{
    if (world.bank_count < world.planned_banks) {
        const struct bank *const bank = &world.banks[world.bank_count];

        CHECK_EQ(snug_add_bank(&bank_records[world.bank_count], (void *)bank->region,
                               bank->region_end - bank->region, bank->kinds),
                 SNUG_OK);
        measure_new_bank();
    }
}

const struct bank *bank_of(uintptr_t address)
{
    for (const struct bank *bank = world.banks; bank < world.banks + world.bank_count; bank++) {
        if (address >= bank->base && address < bank->end) {
            return bank;
        }
    }
    return NULL;
}

/* ---- Words ---- */

uintptr_t *shadow_of(uintptr_t address)
{
    const size_t offset = address - (uintptr_t)&outside;

    return (uintptr_t *)(offset < sizeof outside ? (uintptr_t)&outside_shadow + offset
                                                 : address + arena.bytes);
}

void store(uintptr_t address, uintptr_t value)
{
    *(any_word *)address = value;
    *(any_word *)shadow_of(address) = value;
}

void remember(uintptr_t address, size_t bytes)
{
    memcpy(shadow_of(address), (const void *)address, bytes);
}

static enum role role_in_shape(const struct shape *shape, size_t offset)
{
    const size_t word = offset / WORD_BYTES;
    const size_t head = strlen(shape->head);

    /* No pointer lies across two elements of an array. */
    if (shape->element_bytes > 1 &&
        offset % shape->element_bytes + WORD_BYTES > shape->element_bytes) {
        return IGNORED;
    }
    return (enum role)(word < head ? shape->head[word]
                                   : shape->tail[(word - head) % strlen(shape->tail)]);
}

bool is_member(const struct object *object, size_t offset)
{
    return role_in_shape(&shapes[object->shape], offset) == MEMBER;
}

enum role role_in(const struct object *object, size_t offset)
{
    if (is_member(object, offset)) {
        return *shadow_of(object->address + offset - 2 * WORD_BYTES) % 2 ? SLOT : SCANNED;
    }
    return role_in_shape(&shapes[object->shape], offset);
}

static bool is_in_range(size_t index, enum role role)
{
    for (const struct range *range = world.ranges; range < world.ranges + MAX_RANGES; range++) {
        if (range->role == role && index >= range->from && index < range->to) {
            return true;
        }
    }
    return false;
}

enum role role_outside(uintptr_t address)
{
    if (address < (uintptr_t)outside.loose) {
        return address < (uintptr_t)outside.stack ? SLOT : STACKED;
    }

    const size_t index = (address - (uintptr_t)outside.loose) / WORD_BYTES;
    if (is_in_range(index, SLOT)) {
        return SLOT;
    }
    if (is_in_range(index, IGNORED)) {
        return IGNORED;
    }
    return index < STATIC_WORDS || is_in_range(index, SCANNED) ? SCANNED : IGNORED;
}

void each_word(const struct object *holder, word_visitor *visit)
{
    const uintptr_t from = holder ? holder->address : (uintptr_t)&outside;
    const size_t words = (holder ? holder->usable_bytes : sizeof outside) / WORD_BYTES;
    const any_word *const shadow = shadow_of(from);

    if (holder && holder->shape <= SHAPE_BYTES) {
        return;
    }
    for (size_t i = 0; i < words; i++) {
        const uintptr_t address = from + i * WORD_BYTES;

        if (shadow[i] - arena.from < arena.bytes) {
            visit(holder, address,
                  holder ? role_in(holder, i * WORD_BYTES) : role_outside(address));
        }
    }
}

void each_word_anywhere(word_visitor *visit)
{
    each_word(NULL, visit);
    for (size_t i = 0; i < world.count; i++) {
        each_word(&world.objects[i], visit);
    }
}

/* ---- Objects ---- */

static size_t objects_up_to(uintptr_t address)
{
    size_t low = 0;

    for (size_t high = world.count; low < high;) {
        const size_t middle = (low + high) / 2;

        if (world.objects[middle].address <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

struct object *object_at(uintptr_t address)
{
    const size_t count = objects_up_to(address);
    struct object *const object = count ? &world.objects[count - 1] : NULL;

    return object && address - object->address < object->size_bytes ? object : NULL;
}

bool touches_next(const struct object *object)
{
    return object->cell && strcmp(shapes[object->shape].name, "exact_node_cell") == 0;
}

static bool note_size(const struct snug_item *item, void *context)
{
    struct object *const object = context;

    object->size_bytes = (uint32_t)item->size_bytes;
    return (uintptr_t)item->address != object->address;
}

/* An object costs a header of 4 bytes, is aligned to 8, and overlaps no other. */
void set_size(struct object *object, size_t data_bytes)
{
    const struct bank *const bank = bank_of(object->address);
    const size_t usable_bytes = snug_size((const void *)object->address);
    const size_t least_bytes = (data_bytes + CHECKED_BYTES + 4 + 7) / 8 * 8;

    object->data_bytes = (uint32_t)data_bytes;
    object->usable_bytes = (uint32_t)usable_bytes;
    object->size_bytes =
        (uint32_t)(!object->cell ? least_bytes
                                 : data_bytes + (touches_next(object) ? 0 : WORD_BYTES));
    if (object->fixed) {
        snug_walk(note_size, object);
        CHECK(object->size_bytes - least_bytes <= 8 * WORD_BYTES + 8);
    }
    CHECK_EQ(usable_bytes, object->cell || SNUG_CHECKED ? data_bytes : object->size_bytes - 4);

    const uintptr_t end = object->address + object->size_bytes;
    CHECK(bank && end <= bank->end && object->address % (object->cell ? WORD_BYTES : 8) == 0);
    CHECK(object + 1 == world.objects + world.count || end <= object[1].address);
}

static struct object *add(uintptr_t address, size_t shape, size_t data_bytes, bool fixed, bool cell)
{
    const size_t index = objects_up_to(address);
    struct object *const object = &world.objects[index];

    CHECK(world.count < world.capacity && !object_at(address));
    memmove(object + 1, object, (world.count++ - index) * sizeof *object);
    *object =
        (struct object){.address = address, .shape = (uint8_t)shape, .fixed = fixed, .cell = cell};
    set_size(object, data_bytes);
    return object;
}

struct object *add_object(uintptr_t address, size_t shape, size_t data_bytes)
{
    tally.objects++;
    return add(address, shape, data_bytes, false, false);
}

struct object *add_cell(uintptr_t address, size_t shape)
{
    return add(address, shape, shapes[shape].element_bytes, false, true);
}

struct object *add_fixed_block(uintptr_t address, size_t shape, size_t data_bytes)
{
    tally.fixed_blocks++;
    return add(address, shape, data_bytes, true, false);
}

void remove_object(struct object *object)
{
    memmove(object, object + 1, (size_t)(world.objects + --world.count - object) * sizeof *object);
}
