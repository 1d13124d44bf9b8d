/* The log in a bare loop. */
#include "logic.h"
#include "snug.h"
#include "vendor.h"

#include <stdlib.h>

static uint8_t heap[4096];

int main(void)
{
    const enum snug_status status = snug_init(heap, sizeof heap);

    if (status != SNUG_OK) {
        vendor_print(snug_status_text(status));
        return 1;
    }
    for (int32_t reading = 0; reading < 1000; reading++) {
        if (!log_add(reading)) {
            return 1;
        }
    }

    void *const block = malloc(8);
    vendor_print(snug_size(block) ? "Snug's malloc, " : "stock malloc, ");
    free(block);
    vendor_print(log_sum() == 9945 && snug_stats().collections > 0 ? "right\n" : "wrong\n");
    return 0;
}
