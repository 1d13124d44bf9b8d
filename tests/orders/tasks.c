/* Tasks share a pool, weak references, finalisers and the pins of one cell, while a more urgent
 * task breaks in at random moments to collect, and an interrupt counts pins too. */
#include "board.h"
#include "snug_kernel.h"
#include "support.h"

enum {
    WORKERS = 3,
    LENGTH = 40,
    INTRUSIONS = 200,
};

struct link {
    struct link *next;
    struct snug_weak *self;
    uint32_t owner, place;
};
SNUG_EXACT_POOL_TYPE(link, struct link, next, self);

static struct link *lists[WORKERS + 1];
SNUG_ROOT(lists);

static struct link *shared;
static struct snug_task tasks[WORKERS + 1];
static struct snug_queue alarms;
static volatile uint32_t intrusions;
static uint32_t added[WORKERS + 1], finalised[WORKERS + 1];
static struct snug_mutex counting;

static void finalise(void *object)
{
    const struct link *const link = object;

    CHECK(!snug_weak_get(link->self) && (!link->place || link->next->place == link->place - 1));
    CHECK(snug_mutex_lock(&counting, SNUG_FOREVER));
    finalised[link->owner]++;
    snug_mutex_unlock(&counting);
}

APART void replace_list(uint32_t owner)
{
    lists[owner] = NULL;
    for (uint32_t place = 0; place < LENGTH; place++) {
        struct link *const link = snug_new(link);

        CHECK(link && !link->next && !link->self && !link->owner && !link->place);
        CHECK(snug_new(link) && snug_pin(link) && snug_pin(shared));
        *link = (struct link){lists[owner], place % 4 ? NULL : snug_weak(link), owner, place};
        lists[owner] = link;
        CHECK(snug_unpin(link) && snug_unpin(shared));
    }
    CHECK(snug_add_finaliser(lists[owner], finalise));
    added[owner]++;
}

APART void check_list(uint32_t owner)
{
    uint32_t place = LENGTH;

    for (const struct link *link = lists[owner]; link; link = link->next) {
        CHECK(link->owner == owner && link->place == --place && snug_size(link) == sizeof *link);
        CHECK_EQ(snug_weak_get(link->self), place % 4 ? NULL : link);
    }
    CHECK_EQ(place, 0);
}

static void work(void *owner)
{
    while (intrusions < INTRUSIONS) {
        replace_list((uint32_t)(uintptr_t)owner);
        snug_run_finalisers();
        check_list((uint32_t)(uintptr_t)owner);
    }
}

static void ring(void)
{
    CHECK(snug_pin(shared) && snug_unpin(shared) && snug_queue_send(&alarms, &alarms, 0));
}

static void intrude(void *unused)
{
    (void)unused;
    for (; intrusions < INTRUSIONS; intrusions++) {
        snug_board_set_alarm(1 + random_below(snug_board_count_hz() / 2000), ring);
        CHECK(snug_queue_receive(&alarms, SNUG_FOREVER) && snug_new(link));
        if (intrusions % 8) {
            snug_collect();
        } else {
            CHECK(snug_linearise(NULL).complete && snug_verify(NULL));
        }
    }
}

static void preemption_loses_nothing(void)
{
    SNUG_STACK(first, 256 + SNUG_HEAP_STACK_BYTES);
    SNUG_STACK(second, 256 + SNUG_HEAP_STACK_BYTES);
    SNUG_STACK(third, 256 + SNUG_HEAP_STACK_BYTES);
    SNUG_STACK(fourth, 256 + SNUG_HEAP_STACK_BYTES);
    void *const stacks[] = {first, second, third, fourth};
    static void *slot;

    seed_random(1);
    start_heap(65536);
    shared = snug_new(link);
    CHECK(snug_pin(shared) && snug_queue_init(&alarms, &slot, 1));
    for (uintptr_t i = 0; i <= WORKERS; i++) {
        CHECK(snug_task_start(&tasks[i], &(struct snug_task_config){
                                             .name = i ? "worker" : "intruder",
                                             .entry = i ? work : intrude,
                                             .argument = (void *)i,
                                             .stack = stacks[i],
                                             .stack_bytes = sizeof first,
                                             .priority = i ? 1 : 2,
                                         }));
    }
    snug_kernel_run(NULL);
    CHECK(snug_unpin(shared) && !snug_unpin(shared));
    for (size_t i = 0; i <= WORKERS; i++) {
        CHECK(snug_task_join(&tasks[i], 0));
        lists[i] = NULL;
    }
    COLLECT();
    snug_run_finalisers();
    for (size_t i = 1; i <= WORKERS; i++) {
        /* `shared` is a scanned word, and so keeps the cell before it. */
        CHECK(added[i] > 0 && finalised[i] <= added[i] && finalised[i] + 1 >= added[i]);
    }
}

int main(void)
{
    RUN(preemption_loses_nothing);
    return check_summary();
}
