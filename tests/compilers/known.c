/* Cases in which some compiler is known to hide a pointer, unless Snug's defences stop it. */
#include "cases.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters): every case has the same type */
#define CASE(name) static uint32_t name(int a, int b, int c, int d, int e, int f)

CASE(index_minus_constant)
{
    struct {
        uint32_t count, values[10];
    } *const table = objects[0];

    if (table->values[a - '0']) {
        table->values[a - '0'] = step();
    }
    return 0;
}

CASE(index_plus_bias)
{
    const uint32_t *const samples = objects[0];
    uint32_t sum = 0;

    for (int i = a; i < a + b; i++) {
        sum += step();
        sum += samples[i + c];
    }
    return sum;
}

CASE(room_left)
{
    const char *const start = objects[0];
    uint32_t *const rooms = objects[1];

    for (int i = 0; i < a; i++) {
        step();
        rooms[i] = (uint32_t)(1000 - ((uintptr_t)cursors[0] - (uintptr_t)start));
    }
    return 0;
}

CASE(length_so_far)
{
    const char *const start = objects[0];
    uint32_t *const lengths = objects[1];

    for (int i = 0; i < a; i++) {
        step();
        lengths[i] = (uint32_t)(cursors[0] - start + 4);
    }
    return 0;
}

CASE(constant_minus_index)
{
    const uint8_t *const bytes = objects[0];
    const uint32_t before = bytes[(unsigned)(17 - a)];

    step();
    return before + bytes[(unsigned)(17 - a)];
}

CASE(far_field)
{
    struct {
        uint8_t buffer[2100];
        uint32_t head, tail;
    } *const port = objects[0];
    const uint32_t head = port->head;

    step();
    return head + port->tail;
}
/* NOLINTEND(misc-unused-parameters) */

const struct test_case cases[] = {
    {index_minus_constant, {'3'}, {44, 4}, {0, 0}},
    {index_plus_bias, {1000, 3, -1000}, {64, 4}, {0, 0}},
    {room_left, {3}, {100, 12}, {10, 0}},
    {length_so_far, {3}, {100, 12}, {10, 0}},
    {constant_minus_index, {14}, {8, 4}, {0, 0}},
    {far_field, {0}, {2108, 4}, {0, 0}},
};
const size_t case_count = sizeof cases / sizeof cases[0];
