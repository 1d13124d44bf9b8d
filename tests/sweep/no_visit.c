/* Stands in for gc/preempted.c, to show that the sweep notices its absence. */
#include "snug_scheduler.h"

void snug_visit_preempted(const struct snug_visitor *visitor, const void *from, const void *to)
{
    (void)visitor, (void)from, (void)to;
}
