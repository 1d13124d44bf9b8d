/* Times one phase in the life of a crowd of like things: adding them all, a collection, or removing
 * them all, oldest first. The heap grows with the crowd, and a dead object lies below each member.
 */
#include "timing.h"

#include "snug_final.h"
#include "snug_fixed.h"
#include "snug_weak.h"

SNUG_TYPE(item, struct item, next, data);
SNUG_EXACT_POOL_TYPE(cell, struct item, next, data);

enum {
    LARGE_BYTES = 4096
};

extern const struct {
    uint32_t crowd, count, phase;
} setting __asm__("board_params");

static struct range {
    struct snug_range range;
    void *slot;
} *const ranges = (struct range *)((uintptr_t)board_region + SPARE_OFFSET);

/* A member's object, and what goes with it. */
static struct member {
    void *object, *record;
} * members;
SNUG_TYPE(member, struct member, object, record);
SNUG_ROOT(members);

static void add_pin(size_t i)
{
    TIMED(snug_pin(members[i].object));
}

static void add_pinned_cell(size_t i)
{
    members[i].object = needed((uintptr_t)snug_new(cell));
    add_pin(i);
}

static void remove_pin(size_t i)
{
    TIMED(snug_unpin(members[i].object));
}

static void add_weak(size_t i)
{
    members[i].record = TIMED(snug_weak(members[i].object));
}

/* The first removal has them all die. */
static void drop_objects(size_t i)
{
    for (size_t j = 0; i == 0 && j < setting.count; j++) {
        members[j].object = NULL;
    }
    if (i == 0) {
        TIMED_VOID((snug_collect(), snug_run_finalisers()));
    }
}

static void finalise(void *object)
{
    (void)object;
}

static void add_finaliser(size_t i)
{
    members[i].record = TIMED(snug_add_finaliser(members[i].object, finalise));
}

static void grow(size_t i)
{
    members[i].object = TIMED(snug_resize(members[i].object, 2 * sizeof(struct item)));
}

static void add_small_block(size_t i)
{
    members[i].record = TIMED(snug_fixed(20));
}

static void add_large_block(size_t i)
{
    members[i].record = TIMED(snug_fixed_bytes(LARGE_BYTES));
}

/* Every other one first, which leaves the most holes. */
static void remove_block(size_t i)
{
    TIMED_VOID(snug_free(members[2 * i % setting.count + 2 * i / setting.count].record));
}

static void add_range(size_t i)
{
    ranges[i].slot = members[i].object;
    TIMED(snug_add_roots(&ranges[i].range, &ranges[i].slot, 1));
}

static void remove_range(size_t i)
{
    TIMED_VOID(snug_remove_range(&ranges[i].range));
}

static void end_at_once(void *worker)
{
    (void)worker;
}

static void add_task(size_t i)
{
    TIMED(start_worker(&workers()[i], end_at_once));
}

static void remove_task(size_t i)
{
    if (i == 0) {
        snug_kernel_run(NULL);
        (void)snug_port_mask(); /* the plugin expects a switch after each tick */
    }
    TIMED(snug_task_join(&workers()[i].task, 0));
}

/* wide.py reads this table. */
static const struct crowd {
    const char *name;
    void (*add)(size_t i), (*remove)(size_t i);
    size_t few, bytes_each;
} crowds[] = {
    {"pins", add_pin, remove_pin, 300, 128},
    {"pinned cells", add_pinned_cell, remove_pin, 300, 128},
    {"weak references", add_weak, drop_objects, 300, 128},
    {"finalisers", add_finaliser, drop_objects, 300, 128},
    {"finalisers, of objects that then grow", add_finaliser, grow, 300, 192},
    {"small fixed blocks", add_small_block, remove_block, 300, 128},
    {"large fixed blocks", add_large_block, remove_block, 150, 4608},
    {"ranges", add_range, remove_range, 100, 128},
    {"tasks", add_task, remove_task, 10, 128},
};

static void end_phase(void)
{
    static uint32_t phase;

    if (phase++ == setting.phase) {
        board_report("objects", setting.count);
        board_exit(0);
    }
    CLEAR();
}

int main(void)
{
    const struct crowd *const crowd = &crowds[setting.crowd];

    needed(snug_init(board_region, setting.count * crowd->bytes_each) == SNUG_OK);
    members = needed((uintptr_t)snug_new_array(member, setting.count));
    for (size_t i = 0; i < setting.count; i++) {
        needed((uintptr_t)snug_new(item));
        members[i].object = needed((uintptr_t)snug_new(item));
    }
    for (size_t i = 0; i < setting.count; i++) {
        crowd->add(i);
    }
    end_phase();
    TIMED_VOID(snug_collect());
    end_phase();
    for (size_t i = 0; i < setting.count; i++) {
        crowd->remove(i);
    }
    end_phase();
    return 1;
}
