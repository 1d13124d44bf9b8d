/* What is particular to the FreeRTOS adapter: its heap's calls, and the kinds of queue. */
#include "board.h"
#include "check.h"
#include "checked/hide.h"
#include "snug_check.h"
#include "snug_freertos.h"

#include "queue.h"
#include "stream_buffer.h"

#include <string.h>

enum {
    SMALL_STACK_WORDS = 80,
    MANY_TASKS = 40,
    REGION_BYTES = 48 * 1024,
    MESSAGES = 9,
};

/* Hidden. */
static uintptr_t sent[MESSAGES];

static uint32_t *new_number(uint32_t number)
{
    uint32_t *const object = snug_bytes(40);

    CHECK(object && snug_bytes(16));
    *object = number;
    return object;
}

static void collect_and_scribble(void)
{
    snug_collect();

    const size_t bytes = snug_stats().largest_bytes;
    void *const all = snug_bytes(bytes);

    CHECK(all && snug_discard(memset(all, 0xDB, bytes)));
}

static void keep_argument(void *argument)
{
    void *volatile kept = argument;

    for (;;) {
        vTaskDelay(*(uint32_t *)kept % 2 ? portMAX_DELAY : 100000);
    }
}

static void any_number_of_tasks_keep_their_arguments(void)
{
    static StackType_t stacks[MANY_TASKS][SMALL_STACK_WORDS];
    static StaticTask_t records[MANY_TASKS];
    static uintptr_t arguments[MANY_TASKS];
    TaskHandle_t tasks[MANY_TASKS];

    for (uint32_t i = 0; i < MANY_TASKS; i++) {
        void *const number = new_number(i);

        arguments[i] = hide(number);
        if (i < 9) {
            CHECK(xTaskCreate(keep_argument, "many", SMALL_STACK_WORDS, number, i % 4, &tasks[i]));
        } else {
            tasks[i] = xTaskCreateStatic(keep_argument, "many", SMALL_STACK_WORDS, number, i % 4,
                                         stacks[i], &records[i]);
        }
    }
    apart(collect_and_scribble);
    for (uint32_t i = 0; i < MANY_TASKS; i++) {
        CHECK(snug_size(reveal(arguments[i])) && *(uint32_t *)reveal(arguments[i]) == i);
        vTaskDelete(tasks[i]);
    }
    CHECK(snug_verify(NULL));
}

/* With regions, this queue's record starts in the last granule of one. */
static struct {
    _Alignas(8) uint8_t region[REGION_BYTES + 4];
    StaticQueue_t record;
} neighbours;

static StreamBufferHandle_t stream;
static QueueHandle_t queue;

/* An odd size, so that the pointer lies at every offset in turn. */
struct __attribute__((packed)) message {
    uint8_t kind;
    uint32_t *number;
    uint16_t port;
};

static void send(uint32_t number)
{
    const struct message message = {1, new_number(number), 0};

    sent[number] = hide(message.number);
    CHECK(stream ? xStreamBufferSend(stream, &message, sizeof message, 0) == sizeof message
                 : xQueueSend(queue, &message, 0));
}

static void receive(uint32_t number)
{
    struct message message;

    CHECK(stream ? xStreamBufferReceive(stream, &message, sizeof message, 0) == sizeof message
                 : xQueueReceive(queue, &message, 0));
    CHECK(snug_size(message.number) && *message.number == number);
}

/* The four that are left wrap round the end of the storage; in a stream, within a pointer. */
static void pass_messages_through(void)
{
    for (uint32_t i = 0; i < MESSAGES; i++) {
        send(i);
        if (i >= 4) {
            receive(i - 4);
        }
    }
    CHECK(new_number(0));
}

static void receive_the_rest(void)
{
    for (uint32_t i = MESSAGES - 4; i < MESSAGES; i++) {
        receive(i);
    }
}

static void try_messages(bool is_exact)
{
    apart(pass_messages_through);
    apart(collect_and_scribble);
    apart(receive_the_rest);
    apart(snug_collect);
    for (uint32_t i = 0; is_exact && i < MESSAGES; i++) {
        CHECK_EQ(snug_size(reveal(sent[i])), 0);
    }
}

static void a_queue_keeps_pointers_at_any_offset(void)
{
    static uint8_t storage[1 + 6 * sizeof(struct message)];

    queue = xQueueCreate(6, sizeof(struct message));
    try_messages(true);
    queue = xQueueCreateStatic(6, sizeof(struct message), storage + 1, &neighbours.record);
    try_messages(false);
}

static void a_stream_buffer_keeps_pointers_at_any_offset(void)
{
    static uint8_t storage[45];
    static StaticStreamBuffer_t record;
    static struct snug_range skipped;

    stream = xStreamBufferCreate(sizeof storage - 1, 1);
    try_messages(true);
    stream = xStreamBufferCreateStatic(sizeof storage, 1, storage, &record);
    try_messages(false);
    CHECK(snug_add_skip(&skipped, storage, sizeof storage));
    try_messages(true);
}

static void a_freed_block_is_cleared(void)
{
    volatile char *const block = memset(pvPortMalloc(200), 'S', 200);

    vPortFree((void *)(uintptr_t)block);
    for (size_t i = 16; i < 192; i++) {
        CHECK(block[i] != 'S');
    }
}

static void a_collection_leaves_interrupts_masked(void)
{
    const uint32_t state = snug_port_mask();

    snug_collect();
    vPortFree(pvPortMalloc(8));

    const uint32_t after = snug_port_mask();

    snug_port_restore(state);
    CHECK(after != state);
}

static volatile uint32_t ticks_watched;
static volatile bool is_watching;

void vApplicationTickHook(void);
void vApplicationTickHook(void)
{
    if (is_watching) {
        const size_t free_bytes = xPortGetFreeHeapSize();

        CHECK(free_bytes > REGION_BYTES && free_bytes < 2 * REGION_BYTES);
        CHECK(xPortGetMinimumEverFreeHeapSize() <= free_bytes);
        ticks_watched++;
    }
}

static void statistics_hold_in_the_tick_hook_while_garbage_piles_up(void)
{
    const uint32_t until = snug_stats().collections + 3;

    is_watching = true;
    while (snug_stats().collections < until || ticks_watched < 20) {
        CHECK(snug_alloc(200));
        CHECK(xPortGetMinimumEverFreeHeapSize() <= xPortGetFreeHeapSize());
    }
    is_watching = false;
}

static void statistics_follow_blocks(void)
{
    HeapStats_t before, after;

    snug_collect();
    vPortGetHeapStats(&before);

    void *const block = pvPortMalloc(1000);

    CHECK(block && xPortGetFreeHeapSize() <= before.xAvailableHeapSpaceInBytes - 1000);
    vPortFree(block);
    CHECK(!pvPortMalloc(2 * REGION_BYTES) && !pvPortMalloc(0));
    vPortGetHeapStats(&after);
    CHECK_EQ(after.xNumberOfSuccessfulAllocations, before.xNumberOfSuccessfulAllocations + 1);
    CHECK_EQ(after.xNumberOfSuccessfulFrees, before.xNumberOfSuccessfulFrees + 1);
    CHECK(after.xNumberOfFreeBlocks > 0 &&
          after.xSizeOfSmallestFreeBlockInBytes <= after.xSizeOfLargestFreeBlockInBytes);
}

static void the_last_bytes_of_every_region_can_be_had(void)
{
    void **blocks = NULL;
    size_t taken = 0;

    for (size_t size = 4096; size >= 8; size /= 2) {
        for (void **block; (block = pvPortMalloc(size)); taken += size) {
            *block = blocks;
            blocks = block;
        }
    }
    CHECK(taken > REGION_BYTES && xPortGetFreeHeapSize() < 512);
    CHECK(xPortGetMinimumEverFreeHeapSize() <= xPortGetFreeHeapSize());
    while (blocks) {
        void **const block = blocks;

        blocks = *block;
        vPortFree(block);
    }
}

static volatile uint32_t turns[2];

static void take_turns(void *counter)
{
    for (;; ++*(volatile uint32_t *)counter) {
        snug_collect();
        taskYIELD();
    }
}

static void collections_leave_the_round_robin_alone(void)
{
    TaskHandle_t tasks[2];

    for (size_t i = 0; i < 2; i++) {
        CHECK(xTaskCreate(take_turns, "peer", 1024, (void *)(uintptr_t)&turns[i], 1, &tasks[i]));
    }
    while (turns[0] + turns[1] < 20) {
        vTaskDelay(50);
    }
    CHECK(turns[0] >= 5 && turns[1] >= 5);
    vTaskDelete(tasks[0]);
    vTaskDelete(tasks[1]);
}

static void run_cases(void *unused)
{
    (void)unused;
    RUN(a_collection_leaves_interrupts_masked);
    RUN(any_number_of_tasks_keep_their_arguments);
    RUN(a_queue_keeps_pointers_at_any_offset);
    RUN(a_stream_buffer_keeps_pointers_at_any_offset);
    RUN(a_freed_block_is_cleared);
    RUN(statistics_hold_in_the_tick_hook_while_garbage_piles_up);
    RUN(statistics_follow_blocks);
    RUN(collections_leave_the_round_robin_alone);
    RUN(the_last_bytes_of_every_region_can_be_had);
    snug_board_exit(check_summary());
}

static void a_collection_may_come_before_the_scheduler(void)
{
    const uint32_t *const number = new_number(7);

    collect_and_scribble();
    CHECK_EQ(*number, 7);
}

int main(void)
{
#ifdef WITH_REGIONS
    static uint8_t second[REGION_BYTES / 2], third[REGION_BYTES / 2];

    vPortDefineHeapRegions((const HeapRegion_t[]){{neighbours.region, sizeof neighbours.region},
                                                  {second, sizeof second},
                                                  {third, sizeof third},
                                                  {NULL, 0}});
#endif
    CHECK(xTaskCreate(run_cases, "cases", 2048, NULL, 2, NULL));
    RUN(a_collection_may_come_before_the_scheduler);
    vTaskStartScheduler();
    return 1;
}
