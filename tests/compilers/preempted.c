/* The loops, with a slide at each of their instructions. */
#include "loops.h"
#include "sweep/sweep.h"

static const struct loop *loop;
static uint32_t expected, sum;

static void do_nothing(void)
{
}

static void prepare(void)
{
    make_arrays(loop, add_spacer);
    expected = loop->sum();
}

static void act(void)
{
    sum = loop->sum();
}

static void check(void)
{
    EXPECT(sum == expected);
}

int main(void)
{
    loop_hook = do_nothing;
    for (loop = loops; loop < loops + loop_count; loop++) {
        sweep(&(struct scenario){
            .name = loop->name,
            .heap_bytes = loop->element_bytes > 12 ? 4096 : 768,
            .prepare = prepare,
            .act = act,
            .check = check,
            .slide_only = true,
        });
    }
    return check_summary();
}
