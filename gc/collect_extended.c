/* The same collector with banks, pools and pacing, linked only into programs that use one. */
#define EXTENDED 1
#include "phases/collect.h"

struct snug_extras snug_extras;

static bool pace_feature(int32_t cycles)
{
    return pace(cycles);
}

const struct snug_collector snug_extended_collector = {collect, drain, &marker};

void snug_use_extended(void)
{
    if (snug_heap.collector != &snug_extended_collector) {
        snug_clear((uintptr_t)&snug_extras, (uintptr_t)(&snug_extras + 1));
        snug_heap.collector = &snug_extended_collector;
        snug_heap.pace = pace_feature;
    }
}

void snug_extended_slide(const void *stack_pointer)
{
    slide(stack_pointer);
}

void snug_extended_sweep(struct snug_space *space)
{
    sweep(space);
}

void snug_extended_update(const void *stack_pointer)
{
    for (struct snug_space *space = &snug_heap.space; space; space = space->next) {
        space->slide_end = snug_space_end(space);
    }
    update(stack_pointer);
}
