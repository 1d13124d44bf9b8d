/* The log's unit test, on the host. */
#include "logic.h"
#include "snug_check.h"

#include <stdio.h>

int main(void)
{
    static uint8_t heap[4096];
    bool ok = snug_init(heap, sizeof heap) == SNUG_OK;

    snug_checked_stress(1);
    for (int32_t value = 1; value <= 20; value++) {
        ok = ok && log_add(value);
    }
    ok = ok && log_sum() == 155 && snug_verify(NULL);
    printf("%s after %u collections\n", ok ? "right" : "wrong", (unsigned)snug_stats().collections);
    return !ok;
}
