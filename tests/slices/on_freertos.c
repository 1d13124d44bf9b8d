/* soak.h under FreeRTOS. */
#include "soak.h"

#include "board.h"
#include "snug_freertos_slices.h"

static volatile uint32_t lists_are_done;

enum snug_status snug_malloc_start(void)
{
    start_plain_heap(SOAK_HEAP_BYTES, 0);
    return SNUG_OK;
}

void vApplicationTickHook(void)
{
}

static TaskHandle_t start(TaskFunction_t entry, UBaseType_t priority)
{
    TaskHandle_t task = NULL;

    CHECK(xTaskCreate(entry, "tester", SOAK_STACK_BYTES / sizeof(StackType_t), NULL, priority,
                      &task) == pdPASS);
    return task;
}

static void change_the_lists(void *unused)
{
    (void)unused;
    for (;; vTaskDelay(2)) {
        lists_are_done = lists_are_done || !soak_lists();
    }
}

static void count_in_real_time(void *unused)
{
    (void)unused;
    for (;; vTaskDelay(2)) {
        (void)(lists_are_done || soak_real_time());
    }
}

static void change_the_graph(void *unused)
{
    (void)unused;
    begin_soak();
    (void)start(change_the_lists, 2);
    snug_freertos_real_time(start(count_in_real_time, 4));
    while (soak_graph() || !lists_are_done) {
    }
    end_soak();
    check_end();
    snug_board_exit(check_summary());
}

int main(void)
{
    check_begin("tasks_and_handlers_share_a_heap_in_slices");
    expect_no_refusal(snug_freertos_use_slices(snug_board_count, soak_pause(), SOAK_PERCENT, 3));
    (void)start(change_the_graph, 1);
    vTaskStartScheduler();
    return 1;
}
