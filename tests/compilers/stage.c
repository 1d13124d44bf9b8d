/* See stage.h. */
#include "stage.h"

#include "check.h"
#include "snug.h"

void *objects[2];
SNUG_ROOT(objects);
char *cursors[2];
SNUG_ROOT(cursors);

uint32_t (*take_step)(void) = count_step;
static uint32_t steps;

uint32_t count_step(void)
{
    return ++steps * 0x01030507U;
}

/* It has no frame, in which a caller's dead register could be saved as padding. */
uint32_t step(void)
{
    return take_step();
}

void set_stage(const struct test_case *test, void (*make_gap)(void))
{
    uint32_t noise = 1;

    steps = 0;
    objects[0] = objects[1] = cursors[0] = cursors[1] = NULL;
    for (size_t i = 0; i < 2; i++) {
        make_gap();

        uint32_t *const words = snug_bytes(test->object_bytes[i]);
        CHECK(words);
        for (size_t at = 0; at < test->object_bytes[i] / sizeof *words; at++) {
            noise = noise * 1664525 + 1013904223;
            words[at] = noise;
        }
        objects[i] = words;
        cursors[i] = (char *)words + test->cursor_bytes[i];
    }
}

uint32_t perform(const struct test_case *test)
{
    const int *const with = test->arguments;

    return test->function(with[0], with[1], with[2], with[3], with[4], with[5]);
}

uint32_t outcome(const struct test_case *test, uint32_t result)
{
    for (size_t i = 0; i < 2; i++) {
        const uint32_t *const words = objects[i];

        for (size_t at = 0; at < test->object_bytes[i] / sizeof *words; at++) {
            result = result * 33 + words[at];
        }
    }
    return result;
}

/* Hides its pointer on purpose, to show that the program notices. */
static uint32_t hide(int mask, int b, int c, int d, int e, int f)
{
    volatile uintptr_t hidden = (uintptr_t)objects[0] ^ (uintptr_t)mask;

    (void)b, (void)c, (void)d, (void)e, (void)f;
    step();
    return *(uint32_t *)(hidden ^ (uintptr_t)mask);
}

int judge_cases(bool (*survives)(const struct test_case *test))
{
    static const struct test_case hidden = {hide, {-1}, {64, 64}, {0, 0}};
    size_t wrong = 0;

    CHECK(!survives(&hidden));
    for (size_t i = 0; i < case_count; i++) {
        check_note("case", i);
        if (!survives(&cases[i])) {
            check_note("wrong", i);
            wrong++;
        }
    }
    check_note("finished", case_count);
    return wrong != 0;
}
