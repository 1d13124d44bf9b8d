#include "support.h"

#include "snug_check.h"
#include "snug_scheduler.h"

SNUG_TYPE(link, struct link, next, other);

_Alignas(8192) char memory[MEMORY_BYTES];
void *held[8];
SNUG_ROOT(held);
struct snug_bank test_banks[2];
unsigned lock_depth;
bool task_is_waiting;

static void lock(void)
{
    lock_depth++;
}

static void unlock(void)
{
    lock_depth--;
}

/* It declares that it has no local pointers. */
static void list_the_task(snug_task_visitor *visit, void *context)
{
    static void *const none[] = {NULL};
    struct snug_layout layout;

    snug_port_layout(&layout);

    const struct snug_task_view task = {
        .stack = {layout.stack_limit, layout.stack_top}, .locals = none, .running = true};
    visit(&task, context);
}

static bool task_waiting(void)
{
    return task_is_waiting;
}

void new_heap(size_t bytes)
{
    static const struct snug_scheduler scheduler = {
        .lock = lock, .unlock = unlock, .list_tasks = list_the_task, .task_waiting = task_waiting};
    static struct snug_range skipped[2];
    struct snug_layout layout;

    snug_port_layout(&layout);
    layout.region = (struct snug_span){memory, memory + bytes};
    snug_set_scheduler(&scheduler);
    CHECK_EQ(snug_init_with(&layout), SNUG_OK);
    CHECK(snug_add_skip(&skipped[0], layout.bss.from,
                        (uintptr_t)layout.bss.to - (uintptr_t)layout.bss.from));
    (void)snug_add_skip(&skipped[1], layout.data.from,
                        (uintptr_t)layout.data.to - (uintptr_t)layout.data.from);
    task_is_waiting = false;
}

struct link *push_link(size_t list, uint8_t kinds)
{
    struct link *const link = kinds ? snug_new_in(kinds, link) : snug_new(link);

    CHECK(link);
    link->next = held[list];
    link->number = link->next ? link->next->number + 1 : 1;
    held[list] = link;
    return link;
}

size_t list_length(size_t list)
{
    size_t length = 0;

    for (const struct link *link = held[list]; link; link = link->next) {
        CHECK_EQ(link->number, link->next ? link->next->number + 1 : 1);
        length++;
    }
    return length;
}

size_t live_bytes(void)
{
    snug_collect();
    CHECK(snug_verify(NULL));
    return snug_stats().live_bytes;
}
