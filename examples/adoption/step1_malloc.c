/* Step 1: code that was written for malloc, unchanged. */
#include "readings.h"

#include <stdlib.h>
#include <string.h>

static struct reading *history;

bool record(int32_t value, const char *label)
{
    struct reading *reading = malloc(sizeof *reading);
    char *copy = malloc(strlen(label) + 1);

    if (!reading || !copy) {
        free(reading);
        free(copy);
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
            free(reading->label);
            free(reading);
        }
    }
}

const struct reading *newest(void)
{
    return history;
}
