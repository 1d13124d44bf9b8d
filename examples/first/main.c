/* The README's example: a history of the latest readings, which never frees. */
#include <stdio.h>

#include "snug.h"

struct reading {
    struct reading *next;
    char *label;
    int value;
};
SNUG_TYPE(reading, struct reading, next, label);

static struct reading *history;
SNUG_ROOT(history);

int main(void)
{
    static char region[8192];

    if (snug_init(region, sizeof region) != SNUG_OK) {
        return 1;
    }
    for (int i = 0; i < 100000; i++) {
        struct reading *r = snug_new(reading); /* zeroed; NULL when memory is out */

        if (!r) {
            return 1;
        }
        r->label = snug_bytes(16); /* may collect; r stays valid */
        if (!r->label) {
            return 1;
        }
        snprintf(r->label, 16, "probe %d", i % 4);
        r->value = i;
        r->next = i % 50 ? history : NULL; /* drops the last 50 */
        history = r;
    }
    printf("%d readings, %u collections\n", history->value + 1, (unsigned)snug_stats().collections);
    return 0;
}
