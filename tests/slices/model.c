/* Random programs in a bare loop, with slices of random lengths at random points. */
#include "graph.h"

#ifndef FIRST_SEED
#define FIRST_SEED 1
#endif
#ifndef SEEDS
#define SEEDS 6
#endif

enum {
    ACTIONS = 2500
};

static uint32_t longest_slice, odds;
static struct snug_slice_stats tally;

static void maybe_run_slices(void)
{
    for (uint32_t count = random_below(odds) ? 0 : 1 + random_below(3); count; count--) {
        const unsigned stage = snug_slices.stage;

        steps_in_a_slice = 1 + random_below(longest_slice);
        (void)snug_slice();
        if (stage != snug_slices.stage || !random_below(200)) {
            check_heap();
        }
    }
}

static NOINLINE void run_program(size_t region_bytes)
{
    begin_graph(region_bytes / 5, maybe_run_slices);
    for (int action = 0; action < ACTIONS; action++) {
        change_graph();
        maybe_run_slices();
        if (snug_slices.stage == SNUG_RESTING && !random_below(20)) {
            (void)check_graph();
            snug_slices.wants_collection = true;
            snug_slices.wants_slide = random_below(2);
        }
        if (!random_below(1500)) {
            snug_collect();
        }
    }
    (void)check_graph();
    drop_graph();
}

static void random_programs_agree_with_the_model(void)
{
    for (uint32_t seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
        check_note("seed", seed);
        seed_random(seed * 2654435761U);

        const size_t region_bytes = (40 << 10) + random_below(60 << 10);
        longest_slice = 8U << random_below(4);
        odds = 1 + random_below(3);
        /* Some regions end where the barrier cannot. */
        start_plain_heap(region_bytes, seed % 2 ? 0 : 16384 - 4 * random_below(256));
        use_slices();
        run_program(region_bytes);

        const struct snug_slice_stats done = snug_slices_done();
        tally.collections += done.collections;
        tally.slides += done.slides;
        tally.faults += done.faults;
        tally.stalls += done.stalls;
        check_heap();
    }
    check_note("collections", tally.collections);
    check_note("slides", tally.slides);
    check_note("faults", tally.faults);
    check_note("stalls", tally.stalls);
    CHECK(tally.collections >= 2 * SEEDS && tally.slides >= SEEDS / 2);
}

int main(void)
{
    RUN(random_programs_agree_with_the_model);
    return check_summary();
}
