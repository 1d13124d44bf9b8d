/* Logs a burst of readings, keeps the few high ones, and then needs a large buffer. */
#include "readings.h"
#include "snug.h"

#include <stdio.h>
#include <string.h>

static uint64_t region[32768 / sizeof(uint64_t)];

static const char label[] = "boiler outlet temperature";

/* Not inlined, so that `main` holds no pointer that would pin a reading. */
static __attribute__((noinline)) int log_burst(void)
{
    int kept = 0;

    for (int32_t i = 0; i < 600; i++) {
        if (!record(i % 20, label)) {
            return 0;
        }
    }
    prune(19);
    for (const struct reading *reading = newest(); reading; reading = reading->next) {
        kept += strcmp(reading->label, label) == 0;
    }
    return kept;
}

int main(void)
{
    if (snug_init(region, sizeof region) != SNUG_OK) {
        return 1;
    }

    const int kept = log_burst();
    snug_collect();

    const struct snug_stats stats = snug_stats();
    printf("%d readings kept, %lu bytes free, %lu in one piece\n", kept,
           (unsigned long)stats.free_bytes, (unsigned long)stats.largest_bytes);
    printf("A 16 KiB buffer %s\n", snug_bytes(16384) ? "fits" : "does not fit");
    return 0;
}
