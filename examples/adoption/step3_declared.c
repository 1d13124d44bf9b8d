/* Step 3: a declared type and root, so that readings can move. */
#include "readings.h"
#include "snug.h"

#include <string.h>

SNUG_TYPE(reading, struct reading, next, label);
static struct reading *history;
SNUG_ROOT(history);

bool record(int32_t value, const char *label)
{
    struct reading *reading = snug_new(reading);
    char *copy = snug_bytes(strlen(label) + 1);

    if (!reading || !copy) {
        return false;
    }
    reading->value = value;
    reading->label = memcpy(copy, label, strlen(label) + 1);
    reading->next = history;
    history = reading;
    return true;
}

void prune(int32_t least)
{
    for (struct reading **link = &history, *reading; (reading = *link);) {
        if (reading->value >= least) {
            link = &reading->next;
        } else {
            *link = reading->next;
            reading->next = NULL;
        }
    }
}

const struct reading *newest(void)
{
    return history;
}
