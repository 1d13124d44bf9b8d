/* The heap's one instance, its lock and its list of extensions. */
#include "snug_internal.h"

struct snug_state snug_heap;

void snug_set_scheduler(const struct snug_scheduler *scheduler)
{
    snug_heap.scheduler = scheduler;
}

void snug_lock(void)
{
    if (snug_heap.scheduler) {
        snug_heap.scheduler->lock();
    }
}

void snug_unlock(void)
{
    if (snug_heap.scheduler) {
        snug_heap.scheduler->unlock();
    }
}

bool snug_extend(struct snug_extension *extension)
{
    struct snug_extension **link = &snug_heap.extensions;

    for (; *link; link = &(*link)->next) {
        if (*link == extension) {
            return false;
        }
    }
    extension->next = NULL;
    *link = extension;
    return true;
}

void snug_notify(enum snug_event event, const struct snug_visitor *visitor)
{
    for (const struct snug_extension *each = snug_heap.extensions; each; each = each->next) {
        each->on(event, visitor);
    }
}

__attribute__((weak)) void snug_panic(const char *what, const void *where)
{
    snug_port_say(what, where);
    __builtin_trap();
}

void snug_damaged(uintptr_t where)
{
    if (SNUG_CHECKED) {
        snug_checked_diagnose();
    }
    snug_panic("damaged heap", (const void *)where);
}
