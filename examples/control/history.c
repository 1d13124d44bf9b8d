/* What the tasks keep when the heap collects in slices: a few samples of the control task's, and
 * logs that fill about half of the heap. */
#include "control.h"

enum {
    SAMPLES = 16,
    LOGS = 64,
    ENTRIES_IN_A_LOG = 96,
    ENTRIES_IN_A_TICK = 5,
};

struct entry {
    struct entry *older;
    char *text;
    uint32_t number;
};
SNUG_TYPE(entry, struct entry, older, text);

static struct entry *samples, *logs[LOGS];
SNUG_ROOT(samples);
SNUG_ROOT(logs);

/* Adds an entry to a list, checks the others, and keeps the newest `most`. */
static bool add_entry(struct entry **list, size_t text_bytes, uint32_t most)
{
    struct entry *entry = snug_new(entry);

    if (!entry || !(entry->text = snug_bytes(text_bytes))) {
        return false;
    }
    entry->older = *list;
    entry->number = *list ? (*list)->number + 1 : 0;
    entry->text[0] = (char)entry->number;
    *list = entry;
    for (; entry->older && --most; entry = entry->older) {
        if (entry->older->text[0] != (char)(entry->number - 1)) {
            return false;
        }
    }
    entry->older = NULL;
    return true;
}

bool history_add_sample(void)
{
    return add_entry(&samples, sizeof(int32_t), SAMPLES);
}

bool history_add_logs(void)
{
    static uint32_t random = 1;
    bool good = true;

    for (int i = 0; i < ENTRIES_IN_A_TICK; i++) {
        random = random * 1664525U + 1013904223U;
        good &= add_entry(&logs[(random >> 24) % LOGS], 1 + (random >> 8) % 120, ENTRIES_IN_A_LOG);
    }
    return good;
}
