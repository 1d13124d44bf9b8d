/* A program's weak references and finalisers. */
#include "program.h"

#include "snug_final.h"
#include "snug_weak.h"

static uint32_t serials;
/* One more than the number of collections when the current call ran its first finaliser. */
static uint32_t first_run_at;

bool is_watched(uintptr_t from, uintptr_t to)
{
    for (size_t i = 0; i < world.count; i++) {
        if (world.objects[i].watched >= from && world.objects[i].watched < to) {
            return true;
        }
    }
    return false;
}

bool has_finaliser(const struct object *object)
{
    for (size_t i = 0; i < world.count; i++) {
        if (world.objects[i].shape == SHAPE_FINALISER &&
            world.objects[i].watched == object->address) {
            return true;
        }
    }
    return false;
}

void clear_weak_references(uintptr_t from, uintptr_t to)
{
    for (struct object *weak = world.objects; weak < world.objects + world.count; weak++) {
        if (weak->watched >= from && weak->watched < to) {
            CHECK(!snug_weak_get((const struct snug_weak *)weak->address));
            weak->watched = 0;
        }
    }
}

void pass_finalisers(uintptr_t original, uintptr_t copy)
{
    for (size_t i = 0; i < world.count; i++) {
        if (world.objects[i].shape == SHAPE_FINALISER && world.objects[i].watched == original) {
            world.objects[i].watched = copy;
        }
    }
}

/* Follows a call that returned `record` for `outside.argument`. */
static struct object *welcome_record(const void *record, size_t shape)
{
    const size_t bytes = shapes[shape].single * shapes[shape].element_bytes;
    const uintptr_t watched = outside.argument;

    settle(record);
    store((uintptr_t)&outside.argument, 0);
    if (!record) {
        const struct object *const object = object_at(watched);

        CHECK((object && object->fixed) || world.hook_calls ||
              largest_fit(0) < (ptrdiff_t)(bytes + world.headroom_bytes));
        return NULL;
    }

    struct object *const object = add_object((uintptr_t)record, shape, bytes);
    CHECK(!object_at(watched) || !object_at(watched)->fixed);
    object->watched = watched;
    return object;
}

void make_weak_reference(void)
{
    const struct object *const object = any_object();
    const uintptr_t target = object && !one_in(8) ? pointer_into(object) : (uintptr_t)&habits;

    store((uintptr_t)&outside.argument, target);

    struct object *const weak = welcome_record(snug_weak((const void *)target), SHAPE_WEAK);
    if (weak) {
        CHECK_EQ(snug_weak_get((const struct snug_weak *)weak->address), target);
        attach(weak);
    }
}

static struct object *record_of(size_t index)
{
    return object_at((uintptr_t)outside.finalisers[index]);
}

static void forget(size_t index)
{
    record_of(index)->watched = 0;
    store((uintptr_t)&outside.finalisers[index], 0);
    world.finalisers[index] = (struct finaliser){0, 0};
}

/* Earlier collections' first, and of one collection's the newest. MAX_FINALISERS if none is due. */
static size_t next_due(void)
{
    size_t next = MAX_FINALISERS;

    for (size_t i = 0; i < MAX_FINALISERS; i++) {
        const struct finaliser *const each = &world.finalisers[i];

        if (each->due_since &&
            (next == MAX_FINALISERS || each->due_since < world.finalisers[next].due_since ||
             (each->due_since == world.finalisers[next].due_since &&
              each->serial > world.finalisers[next].serial))) {
            next = i;
        }
    }
    return next;
}

/* One that is cancelled while it is due keeps its place in the queue. */
static void forget_cancelled(uint32_t due_by)
{
    for (size_t next; (next = next_due()) < MAX_FINALISERS && !record_of(next)->watched &&
                      world.finalisers[next].due_since <= due_by;) {
        forget(next);
    }
}

static void finalise(void *object)
{
    world.is_eager = false;
    (void)settle(NULL);
    first_run_at = first_run_at ? first_run_at : world.stats.collections + 1;
    forget_cancelled(UINT32_MAX);
    CHECK(next_due() < MAX_FINALISERS);
    CHECK_EQ(object, record_of(next_due())->watched);
    CHECK(!snug_cancel_finaliser(outside.finalisers[next_due()]));
    forget(next_due());
    tally.finalised++;
    if (one_in(4)) {
        attach(object_at((uintptr_t)object));
    }
    if (one_in(4)) {
        collect();
    }
}

void add_finaliser(void)
{
    const size_t index = pick(MAX_FINALISERS);
    const struct object *const object = any_object();

    if (!object || outside.finalisers[index]) {
        return;
    }
    store((uintptr_t)&outside.argument, object->address);

    const struct object *const record =
        welcome_record(snug_add_finaliser((void *)outside.argument, finalise), SHAPE_FINALISER);
    if (record) {
        store((uintptr_t)&outside.finalisers[index], record->address);
        world.finalisers[index].serial = ++serials;
    }
}

void cancel_finaliser(void)
{
    const size_t index = pick(MAX_FINALISERS);
    struct object *const record = record_of(index);

    CHECK_EQ(snug_cancel_finaliser(outside.finalisers[index]), record && record->watched);
    if (record) {
        record->watched = 0;
        if (!world.finalisers[index].due_since) {
            forget(index);
        }
    }
}

/* Either call may collect first. It runs all that are due by then. */
void run_finalisers(void)
{
    const uint32_t before = tally.finalised;

    first_run_at = 0;
    world.is_eager = true;

    const size_t ran = one_in(4) ? snug_finalise_now() : snug_run_finalisers();
    world.is_eager = false;
    (void)settle(NULL);
    CHECK_EQ(ran, tally.finalised - before);

    const uint32_t due_by = first_run_at ? first_run_at - 1 : world.stats.collections;
    forget_cancelled(due_by);
    CHECK(next_due() == MAX_FINALISERS || world.finalisers[next_due()].due_since > due_by);
}
