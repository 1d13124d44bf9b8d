/* SNUG_WIPE: after each collection, free memory holds nothing of any object. */
#include "vacancies.h"

enum {
    STEP_BYTES = 256 /* between calls of the pacer */
};

/* `to` ends an object or a cell, so it is aligned. */
void snug_wipe(uintptr_t from, uintptr_t to)
{
    while (from < to && from % sizeof(snug_header)) {
        *(volatile uint8_t *)from++ = 0;
    }
    snug_clear(from, to);
}

static void wipe_vacancy(uintptr_t from, uintptr_t to)
{
    for (; from < to; from += STEP_BYTES) {
        snug_clear(from, to - from > STEP_BYTES ? from + STEP_BYTES : to);
        snug_pace_collection(STEP_BYTES);
    }
}

static void on_event(enum snug_event event, const struct snug_visitor *visitor)
{
    (void)visitor;
    if (event == SNUG_EVENT_END && snug_collection_completed()) {
        for (const struct snug_space *space = &snug_heap.space; space; space = space->next) {
            snug_each_vacancy(space, wipe_vacancy);
        }
    }
}

void snug_wipe_init(void)
{
    static struct snug_extension extension = {.on = on_event};

    /* The checked build's poison does the same job. */
    if (!SNUG_CHECKED) {
        snug_extend(&extension);
        on_event(SNUG_EVENT_END, NULL); /* an earlier heap may have been here */
    }
}
