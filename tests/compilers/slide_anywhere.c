/* Runs each case in a task, once for each of its instructions, with a slide at that instruction. */
#include "stage.h"
#include "sweep/sweep.h"

static const struct test_case *current;
static uint32_t result, expected;
static bool is_undisturbed, is_right;

static void prepare(void)
{
    set_stage(current, add_spacer);
}

static void act(void)
{
    result = perform(current);
}

static void check(void)
{
    if (is_undisturbed) {
        expected = outcome(current, result);
        is_undisturbed = false;
    }
    is_right = is_right && outcome(current, result) == expected;
}

static bool survives(const struct test_case *test)
{
    current = test;
    is_undisturbed = is_right = true;
    sweep(&(struct scenario){
        .name = "swept",
        .heap_bytes = test->object_bytes[0] + test->object_bytes[1] > 320 ? LARGE_HEAP_BYTES : 1024,
        .prepare = prepare,
        .act = act,
        .check = check,
        .slide_only = true,
    });
    return is_right;
}

int main(void)
{
    return judge_cases(survives);
}
