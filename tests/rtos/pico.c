/* The Pico SDK has static variables outside .data and .bss. rtos.mk says where these lie. */
#include "check.h"
#include "checked/hide.h"
#include "snug.h"

extern void *volatile uninitialised __asm__("ram_vector_table");
extern void *volatile in_scratch_x __asm__("__scratch_x_start__");
extern void *volatile in_scratch_y __asm__("__scratch_y_start__");

static void *volatile *variable;

static void store_an_object(void)
{
    CHECK(snug_bytes(40));
    *variable = snug_bytes(100);
    CHECK(snug_bytes(40));
}

static void every_static_variable_keeps_its_object(void)
{
    void *volatile *const variables[] = {&uninitialised, &in_scratch_x, &in_scratch_y};

    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        variable = variables[i];
        apart(store_an_object);
        apart(snug_collect);
        CHECK(snug_size(*variable) >= 100);
    }
}

int main(void)
{
    CHECK_EQ(snug_init(NULL, 0), SNUG_OK);
    RUN(every_static_variable_keeps_its_object);
    return check_summary();
}
