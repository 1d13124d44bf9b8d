/* Tasks that share the C library and the heap, and an interrupt that frees. */
#include "board.h"
#include "check.h"
#include "snug_check.h"
#include "snug_fixed.h"
#include "snug_kernel.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    TASKS = 4,
    ROUNDS = 150,
    HEAP_BYTES = 32768,
};

static struct snug_task tasks[TASKS];
SNUG_STACK(stacks, TASKS * 4096);

static const double numbers[] = {3.14159265358979, 1.0e22 / 3};
static const char *const texts[] = {"3.141592653590", "3333333333333333"};

/* While `capturing`, what the library sends to the console is checked in place of being shown. */
static bool capturing;
static char line[80];
static size_t line_length, lines;

void __real_snug_board_put_text(char byte);

void __wrap_snug_board_put_text(char byte)
{
    if (!capturing || snug_port_in_interrupt()) {
        __real_snug_board_put_text(byte);
        return;
    }
    capturing = line_length < sizeof line - 1;
    CHECK(capturing);
    line[line_length++] = byte;
    if (byte == '\n') {
        const int who = line[0] == '1';

        capturing = false;
        CHECK(line[0] == '0' + who && line[1] == ' ');
        CHECK(strncmp(line + 2, texts[who], 14) == 0 && line[line_length - 2] == line[0]);
        capturing = true;
        line_length = 0;
        lines++;
    }
}

static void print_floats(void *argument)
{
    const int who = (int)(intptr_t)argument;

    for (int round = 0; round < ROUNDS; round++) {
        char text[48];

        printf("%d %.12f %d\n", who, numbers[who], who);
        snprintf(text, sizeof text, "%%%.12f", numbers[who]);
        CHECK(strncmp(text + 1, texts[who], 14) == 0);

        const double ratio = strtod(text + 1, NULL) / numbers[who];
        CHECK(ratio > 0.999999999 && ratio < 1.000000001);
    }
}

static volatile uint32_t interrupt_frees;
static void *volatile for_interrupt;

static void churn_blocks(void *argument)
{
    uint8_t *blocks[8] = {NULL};

    for (size_t round = 0; round < ROUNDS * 40; round++) {
        const size_t slot = round * 5 % 8;
        const size_t size = 1 + round * 37 % 300;

        CHECK(!blocks[slot] || blocks[slot][snug_size(blocks[slot]) - 1] == slot);
        free(blocks[slot]);
        blocks[slot] = round % 3 ? malloc(size) : argument ? snug_alloc(size) : calloc(1, size);
        CHECK(blocks[slot]);
        memset(blocks[slot], (int)slot, snug_size(blocks[slot]));
        if (argument && !for_interrupt) {
            for_interrupt = malloc(size);
        }
    }
    for (size_t slot = 0; slot < 8; slot++) {
        free(blocks[slot]);
    }
}

static void keep_errno(void *argument)
{
    CHECK_EQ(errno, 0);
    for (int round = 0; round < 20; round++) {
        if (argument) {
            CHECK(!realloc(NULL, (size_t)argument));
        } else {
            (void)strtol("99999999999999999999", NULL, 10);
        }
        snug_task_sleep(1);
        CHECK_EQ(errno, argument ? ENOMEM : ERANGE);
    }
}

static void start(int index, void (*entry)(void *), uintptr_t argument)
{
    CHECK(snug_task_start(&tasks[index], &(struct snug_task_config){
                                             .name = "user",
                                             .entry = entry,
                                             .argument = (void *)argument,
                                             .stack = (char *)stacks + (size_t)index * 4096,
                                             .stack_bytes = 4096,
                                             .priority = 1,
                                         }));
}

static void run(int count)
{
    snug_kernel_run(NULL);
    for (int i = 0; i < count; i++) {
        CHECK(snug_task_join(&tasks[i], 0));
    }
}

static void each_task_has_its_errno(void)
{
    start(0, keep_errno, 0);
    start(1, keep_errno, 2 * HEAP_BYTES);
    errno = EDOM;
    run(2);
    CHECK_EQ(errno, EDOM);
}

static volatile uint32_t alarms_wanted;

static void on_alarm(void)
{
    if (for_interrupt) {
        free(for_interrupt);
        for_interrupt = NULL;
        interrupt_frees++;
    }
    if (alarms_wanted) {
        snug_board_set_alarm(snug_board_count_hz() / 1700, on_alarm);
    }
}

static void floats_print_whole_beside_malloc(void)
{
    capturing = true;
    start(0, print_floats, 0);
    start(1, print_floats, 1);
    start(2, churn_blocks, 0);
    start(3, churn_blocks, 1);
    alarms_wanted = 1;
    on_alarm();
    run(TASKS);
    alarms_wanted = 0;
    capturing = false;
    CHECK_EQ(lines, 2 * ROUNDS);
    CHECK(snug_stats().collections > 5 && interrupt_frees > 50 && snug_verify(NULL));

    /* What the interrupt freed has come back. */
    snug_collect();
    CHECK(snug_stats().live_bytes < 6000);
}

int main(void)
{
    static uint64_t region[HEAP_BYTES / sizeof(uint64_t)];

    CHECK_EQ(snug_init(region, sizeof region), SNUG_OK);
    RUN(each_task_has_its_errno);
    RUN(floats_print_whole_beside_malloc);
    return check_summary();
}
