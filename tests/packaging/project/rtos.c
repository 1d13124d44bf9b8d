/* The log in a task, with Snug as the heap of the kernel and of a C library that tasks share. */
#include "logic.h"
#include "semphr.h"
#include "snug.h"
#include "task.h"
#include "vendor.h"

#include <stdio.h>
#include <stdlib.h>

static void log_readings(void *argument)
{
    void *const block = malloc(8);
    bool ok = snug_size(block);

    (void)argument;
    free(block);
    for (int32_t reading = 0; reading < 10000; reading++) {
        ok = ok && log_add(reading);
    }
    vendor_print(ok && log_sum() == 99945 && snug_stats().collections > 0 ? "right" : "wrong");
    (void)fflush(stdout);
    vendor_print(mutex_takes && mutex_gives == mutex_takes ? ", locked\n" : "\n");
    vendor_exit(0);
}

int main(void)
{
    static void (*const vectors[])(void)
        __attribute__((aligned(128))) = {[14] = PendSV_Handler, SysTick_Handler};

    *(const void *volatile *)0xE000ED08U = vectors; /* VTOR */
    (void)xTaskCreate(log_readings, "log", 1024, NULL, 1, NULL);
    vTaskStartScheduler();
    return 1;
}
