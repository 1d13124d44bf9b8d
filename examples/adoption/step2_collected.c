/* Step 2: collected objects, and no free. */
#include "readings.h"
#include "snug.h"

#include <string.h>

static struct reading *history;

bool record(int32_t value, const char *label)
{
    struct reading *reading = snug_alloc(sizeof *reading);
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
