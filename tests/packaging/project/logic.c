/* See logic.h. */
#include "logic.h"

#include "snug.h"

#ifndef SNUG_COMPILER_FLAGS_SET
#error "Snug's compiler settings did not reach this file"
#endif

struct entry {
    struct entry *older;
    int32_t value;
};
SNUG_TYPE(entry, struct entry, older);

static struct entry *newest;
SNUG_ROOT(newest);

bool log_add(int32_t value)
{
    struct entry *entry = snug_new(entry);

    if (!entry) {
        return false;
    }
    entry->older = newest;
    entry->value = value;
    newest = entry;
    for (int kept = 1; kept < LOG_CAPACITY && entry->older; kept++) {
        entry = entry->older;
    }
    entry->older = NULL;
    return true;
}

int32_t log_sum(void)
{
    int32_t sum = 0;

    for (const struct entry *entry = newest; entry; entry = entry->older) {
        sum += entry->value;
    }
    return sum;
}
