/* Times each public call, and three workloads unlike the yardstick's six.
 *
 * The heap holds a table of objects of about 24 bytes. A step works on a random slot of it, so an
 * object's age says nothing of its lifetime. With several tasks, each has its share of the slots.
 */
#include "timing.h"

#include "snug_banks.h"
#include "snug_check.h"
#include "snug_final.h"
#include "snug_fixed.h"
#include "snug_idle.h"
#include "snug_inspect.h"
#include "snug_linear.h"
#include "snug_reserve.h"
#include "snug_weak.h"

#include "heap/state.h"

SNUG_TYPE(item, struct item, next, data);
SNUG_EXACT_POOL_TYPE(cell, struct item, next, data);

enum {
    SLOT_BYTES = 24 + sizeof(void *), /* with its object */
    LEAST_STEPS = 4096,
    LEAST_COLLECTIONS = 4,
    MOST_TASKS = 8,
};

extern const struct {
    uint32_t call, heap_bytes, live_percent, tasks, static_bytes;
} setting __asm__("board_params");

/* What would otherwise be static data, and add to the cost of every collection. */
static struct spare {
    struct worker workers[MOST_TASKS];
    struct snug_range statics, ranges[MOST_TASKS];
    void *roots[MOST_TASKS], *queued[MOST_TASKS];
    struct snug_queue queue;
    struct snug_mutex mutex;
    struct snug_bank bank;
    uint32_t words[];
} *const spare = (struct spare *)((uintptr_t)board_region + SPARE_OFFSET);

static void **table;
SNUG_ROOT(table);
SNUG_RESERVE(reserve, MOST_TASKS, 20);
static uint32_t slots;

typedef void step(void **slot, struct worker *self);

static uint32_t below(struct worker *self, uint32_t bound)
{
    self->random = self->random * 1664525U + 1013904223U;
    return (uint32_t)((uint64_t)self->random * bound >> 32);
}

/* Defines a step, which is given a slot and the state of its task. */
#define STEP(name)                                        \
    static void name(__attribute__((unused)) void **slot, \
                     __attribute__((unused)) struct worker *self)

/* ---- Allocating ---- */

STEP(typed)
{
    *slot = TIMED(snug_new(item));
}

/* The same, with a pinned object at the top of the heap and a fixed block at the bottom. */
STEP(flanked)
{
    typed(slot, self);
}

STEP(untyped)
{
    const size_t bytes = 13 + below(self, 8);

    *slot = TIMED(snug_alloc(bytes));
}

STEP(bytes)
{
    const size_t bytes = 13 + below(self, 8);

    *slot = TIMED(snug_bytes(bytes));
}

STEP(refs)
{
    const size_t count = 4 + below(self, 2);

    *slot = TIMED(snug_refs(count));
}

STEP(array)
{
    *slot = TIMED(snug_new_array(item, 1));
}

STEP(trying)
{
    MARK(1);
    void *const object = snug_try_new(item);
    MARK(2);
    *slot = object ? object : needed((uintptr_t)snug_new(item));
}

STEP(waiting)
{
    *slot = TIMED(snug_new_waiting(item, 0, SNUG_ANY_LOCALS));
}

STEP(banked)
{
    *slot = TIMED(snug_new_in(SNUG_MEMORY_FAST, item));
}

STEP(pooled)
{
    *slot = TIMED(snug_new(cell));
}

STEP(resized)
{
    const size_t bytes = 4 + below(self, 25);

    *slot = TIMED(snug_resize(*slot, bytes));
}

STEP(fixed)
{
    const size_t bytes = 13 + below(self, 8);

    *slot = TIMED((snug_free(*slot), snug_fixed(bytes)));
}

STEP(fixed_resized)
{
    const size_t bytes = 4 + below(self, 25);

    *slot = TIMED(snug_fixed_resize(*slot, bytes));
}

STEP(aligned)
{
    *slot = TIMED((snug_free(*slot), snug_fixed_with(12, 16, false, 0)));
}

STEP(weak)
{
    TIMED(snug_weak_get(snug_weak(*slot)));
}

static void finalise(void *object)
{
    (void)object;
}

static bool run_finalisers(size_t size_bytes)
{
    (void)size_bytes;
    return snug_run_finalisers() > 0;
}

STEP(finalised)
{
    TIMED(snug_add_finaliser(snug_new(item), finalise) && (snug_run_finalisers(), true));
}

STEP(cancelled)
{
    TIMED(snug_cancel_finaliser(snug_add_finaliser(*slot, finalise)));
}

STEP(reserved)
{
    *slot = TIMED(({
        void *const buffer = snug_reserve_fill(&reserve) ? snug_reserve_take(&reserve) : NULL;

        snug_unpin(buffer) ? buffer : NULL;
    }));
}

STEP(idling)
{
    *slot = TIMED((snug_idle(), snug_new(item)));
}

/* ---- Workloads ---- */

/* An event loop: temporaries that die at once. */
STEP(events)
{
    const size_t bytes = 1 + below(self, 64);
    struct item *const event = TIMED(snug_new(item));

    event->next = *slot;
    event->data = TIMED(snug_bytes(bytes));
}

/* An interpreter: cells are pushed on one stack, which now and then unwinds. */
STEP(lists)
{
    struct item *const top = TIMED(snug_new(item));
    struct item *const stack = table[self->number];

    top->data = *slot;
    top->next = below(self, 8) ? stack->next : NULL;
    stack->next = top;
}

/* A parser: only a pointer into the middle of each buffer is kept. */
STEP(cursors)
{
    *slot = (char *)TIMED(snug_bytes(20)) + below(self, 21);
}

/* ---- Calls that allocate nothing ---- */

STEP(sized)
{
    TIMED(snug_size(*slot));
}

STEP(pinned)
{
    TIMED(snug_pin(*slot) && snug_unpin(*slot));
}

STEP(ranged)
{
    struct snug_range *const range = &spare->ranges[self->number];

    TIMED(snug_add_roots(range, &spare->roots[self->number], 1) &&
          (snug_remove_range(range), true));
}

STEP(queued)
{
    TIMED(snug_queue_send(&spare->queue, *slot, 0) && snug_queue_receive(&spare->queue, 0));
}

STEP(locked)
{
    TIMED(snug_mutex_lock(&spare->mutex, SNUG_FOREVER) && (snug_mutex_unlock(&spare->mutex), true));
}

STEP(yielding)
{
    TIMED_VOID(snug_task_yield());
}

/* ---- Calls on the whole heap ---- */

static bool go_on(const struct snug_item *item, void *context)
{
    (void)item, (void)context;
    return true;
}

static void discard(char byte)
{
    (void)byte;
}

STEP(collected)
{
    TIMED_VOID(snug_collect());
}

STEP(spared)
{
    TIMED_VOID(snug_set_headroom(64));
}

/* One task at a time, and none uses the heap afterwards. */
STEP(restarted)
{
    needed(snug_mutex_lock(&spare->mutex, SNUG_FOREVER));
    TIMED(snug_init(board_region, setting.heap_bytes) == SNUG_OK);
    snug_mutex_unlock(&spare->mutex);
}

STEP(linearised)
{
    TIMED_VOID(snug_linearise(NULL));
}

STEP(counted)
{
    TIMED(snug_stats().total_bytes);
}

STEP(walked)
{
    TIMED_VOID(snug_walk(go_on, NULL));
}

STEP(in_the_way)
{
    TIMED_VOID(snug_pins_in_the_way(NULL, 0));
}

STEP(verified)
{
    struct snug_damage damage;

    TIMED(snug_verify(&damage));
}

STEP(mapped)
{
    TIMED_VOID((snug_print_map(discard, 64, 8), snug_print_census(discard)));
}

STEP(explained)
{
    TIMED_VOID((snug_print_path(discard, *slot), snug_print_pins(discard)));
}

STEP(blamed)
{
    TIMED_VOID(snug_print_out_of_memory(discard, setting.heap_bytes / 10 * 9));
}

STEP(dumped)
{
    TIMED_VOID(snug_print_snapshot(discard, NULL));
}

/* ---- Running them ---- */

enum rhythm {
    CHURN,   /* from the end of one collection to the end of a later one */
    BY_HAND, /* enough steps to replace most blocks */
    STEADY,  /* LEAST_STEPS */
    ONE_EACH /* a step for each task, in a heap that has been churned; counted for each slot */
};

/* wide.py reads this table. */
static const struct call {
    const char *name;
    step *step, *fill;
    enum rhythm rhythm;
} calls[] = {
    {"`snug_new`", typed, typed, CHURN},
    {"the same, between two pins", flanked, typed, CHURN},
    {"`snug_alloc`", untyped, untyped, CHURN},
    {"`snug_bytes`", bytes, bytes, CHURN},
    {"`snug_refs`", refs, refs, CHURN},
    {"`snug_new_array`", array, typed, CHURN},
    {"`snug_try_new`", trying, typed, CHURN},
    {"`snug_new_waiting`", waiting, typed, CHURN},
    {"`snug_new_in` a bank", banked, banked, CHURN},
    {"`snug_new` from a pool", pooled, pooled, CHURN},
    {"`snug_idle`, `snug_new`", idling, typed, CHURN},
    {"`snug_resize`", resized, resized, CHURN},
    {"`snug_free`, `snug_fixed`", fixed, fixed, BY_HAND},
    {"the same, aligned to 16", aligned, aligned, BY_HAND},
    {"`snug_fixed_resize`", fixed_resized, fixed_resized, BY_HAND},
    {"`snug_weak`, get", weak, typed, CHURN},
    {"`snug_new`, add a finaliser, run", finalised, typed, CHURN},
    {"add a finaliser, cancel", cancelled, typed, CHURN},
    {"fill a reserve, take, unpin", reserved, bytes, CHURN},
    {"an event loop's temporaries", events, typed, CHURN},
    {"an interpreter's stack", lists, typed, CHURN},
    {"buffers kept by inner pointers", cursors, cursors, CHURN},
    {"`snug_size`", sized, typed, STEADY},
    {"`snug_pin`, `snug_unpin`", pinned, typed, STEADY},
    {"the same, of a pool's cell", pinned, pooled, STEADY},
    {"add a range, remove", ranged, typed, STEADY},
    {"queue: send, receive", queued, typed, STEADY},
    {"mutex: lock, unlock", locked, typed, STEADY},
    {"`snug_task_yield`", yielding, typed, STEADY},
    {"`snug_collect`", collected, typed, ONE_EACH},
    {"`snug_set_headroom`", spared, typed, ONE_EACH},
    {"`snug_init`", restarted, typed, ONE_EACH},
    {"`snug_linearise`", linearised, typed, ONE_EACH},
    {"`snug_stats`", counted, typed, ONE_EACH},
    {"`snug_walk`", walked, typed, ONE_EACH},
    {"`snug_pins_in_the_way`", in_the_way, typed, ONE_EACH},
    {"`snug_verify`", verified, typed, ONE_EACH},
    {"print a map and a census", mapped, typed, ONE_EACH},
    {"print a path and the pins", explained, typed, ONE_EACH},
    {"print why memory is out", blamed, typed, ONE_EACH},
    {"print a snapshot", dumped, typed, ONE_EACH},
};

static struct {
    step *step;
    uint32_t steps;       /* for each task */
    uint32_t collections; /* the count at which it may end, or 0 */
    volatile bool over;
} round;

static void take_step(struct worker *self)
{
    round.step(&table[below(self, slots / setting.tasks) * setting.tasks + self->number], self);
}

static void work(void *self)
{
    for (uint32_t i = 0; i < round.steps; i++) {
        take_step(self);
    }

    const uint32_t next = snug_heap.collections + 1;
    const uint32_t last = next > round.collections ? next : round.collections;
    while (round.collections && !round.over && snug_heap.collections < last) {
        take_step(self);
    }
    round.over = true;
}

/* At least `steps`. With any `collections`, at least that many too, and it ends with one. */
static void run_round(step *each, uint32_t steps, uint32_t collections)
{
    round.step = each;
    round.steps = steps / setting.tasks;
    round.collections = collections ? snug_heap.collections + collections : 0;
    round.over = false;
    if (setting.tasks == 1 && each != yielding) {
        work(spare->workers);
        return;
    }
    for (uint32_t i = 0; i < setting.tasks; i++) {
        needed(start_worker(&spare->workers[i], work));
    }
    snug_kernel_on_switch(announce_task);
    snug_kernel_run(NULL);
}

static void start_heap(const struct call *call)
{
    const size_t first_bytes = call->step == banked ? 256 : setting.heap_bytes;

    needed(snug_init(board_region, first_bytes) == SNUG_OK);
    if (call->step == banked) {
        needed(snug_add_bank(&spare->bank, board_region + first_bytes, setting.heap_bytes,
                             SNUG_MEMORY_FAST) == SNUG_OK);
    }
    if (call->step == flanked) {
        needed(snug_pin(snug_bytes(8)) && snug_fixed_bytes(8));
    }
    if (call->step == finalised) {
        snug_on_out_of_memory(run_finalisers);
    }
    if (call->step == idling) {
        snug_set_idle(setting.heap_bytes / 16, NULL); /* in 64 KiB, the default */
    }
    if (call->step == queued) {
        needed(snug_queue_init(&spare->queue, spare->queued, MOST_TASKS));
    }
    for (uint32_t i = 0; i < MOST_TASKS; i++) {
        spare->workers[i].number = i;
        spare->workers[i].random = i + 1;
    }
    if (setting.static_bytes) {
        for (size_t i = 0; i < setting.static_bytes / sizeof(uint32_t); i++) {
            spare->words[i] = below(spare->workers, UINT32_MAX);
        }
        needed(snug_add_scan(&spare->statics, spare->words, setting.static_bytes));
    }
}

int main(void)
{
    const struct call *const call = &calls[setting.call];

    start_heap(call);
    slots = setting.heap_bytes / 100 * setting.live_percent / SLOT_BYTES;
    table = needed((uintptr_t)snug_refs(slots));
    for (uint32_t i = 0; i < slots; i++) {
        call->fill(&table[i], spare->workers);
    }
    if (call->rhythm == ONE_EACH) {
        run_round(call->fill, LEAST_STEPS, 2);
        CLEAR();
        run_round(call->step, setting.tasks, 0);
        board_report("objects", slots * setting.tasks);
        return 0;
    }

    /* The first round settles the heap. */
    for (int i = 0; i < 2; i++) {
        CLEAR();
        run_round(call->step, LEAST_STEPS + (call->rhythm == BY_HAND ? 2 * slots : 0),
                  call->rhythm == CHURN ? LEAST_COLLECTIONS : 0);
    }
    return 0;
}
