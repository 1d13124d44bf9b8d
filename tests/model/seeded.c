/* Runs the programs of consecutive seeds. On the host, `model.elf FIRST [COUNT]` chooses them; on a
 * board, CFLAGS=-DFIRST_SEED=N does. The last seed printed replays a failure. */
#include "model.h"

#include <stdlib.h>

#ifndef FIRST_SEED
#define FIRST_SEED 1
#endif
#ifndef SEEDS
#define SEEDS 60
#endif

enum {
    STEPS = 1500,
    /* Over this, a program takes fewer steps, since each costs more. */
    ROOMY_BYTES = 128 << 10,
};

/* Mostly small, where collections are frequent. One in 16 has from the whole arena down to 1/512
 * of it, where distances need every bit of a header's field. */
static size_t pick_region_bytes(uint32_t seed)
{
    const size_t most = arena_bytes();

    if (seed % 16 == 0) {
        const size_t scale = most >> (seed / 16 % 10);

        return scale == most && one_in(2) ? most : scale - pick(scale / 2);
    }

    const size_t scale = most < 32768 ? most : 32768U >> pick(5);
    return one_in(8) ? pick(1024) : scale - pick(scale / 2);
}

static void run_seed(uint32_t seed)
{
    check_note("seed", seed);
    choose_from_seed(seed);

    const size_t bytes = pick_region_bytes(seed);
    run_program(bytes, bytes > ROOMY_BYTES ? 60 + STEPS / (bytes / ROOMY_BYTES) : STEPS);
}

#define REACHED(count) (check_note(#count, tally.count), CHECK(tally.count > 0))

static void the_programs_reached_every_kind_of_collection(void)
{
    REACHED(objects);
    REACHED(sweeps);
    REACHED(slides);
    REACHED(gave_way);
    REACHED(moved);
    REACHED(stayed);
    REACHED(failures);
    REACHED(discarded);
    REACHED(copied);
    REACHED(fixed_blocks);
    REACHED(cleared_weak);
    REACHED(finalised);
    REACHED(reorderings);
    if (!SNUG_CHECKED) {
        REACHED(grown_in_place);
        REACHED(moved_cells);
    }
#if defined(__linux__) && !SNUG_CHECKED /* a board's few programs may have none */
    REACHED(minor_sweeps);
    REACHED(minor_slides);
    REACHED(held_members);
    REACHED(grown_vectors);
#endif
    check_note("rescans", tally.rescans);
    CHECK(tally.rescans > 0 || SNUG_MARK_STACK_DEPTH > 2);
}

static int run_seeds(uint32_t first, uint32_t count)
{
    check_begin("random_programs_agree_with_the_model");
    for (uint32_t i = 0; i < count; i++) {
        run_seed(first + i);
    }
    check_end();
    if (count >= SEEDS) {
        RUN(the_programs_reached_every_kind_of_collection);
    }
    return check_summary();
}

#ifdef __linux__
int main(int argc, char **argv)
{
    if (argc > 1) {
        return run_seeds((uint32_t)strtoul(argv[1], NULL, 0),
                         argc > 2 ? (uint32_t)strtoul(argv[2], NULL, 0) : 1);
    }
    return run_seeds(FIRST_SEED, SEEDS);
}
#else
int main(void)
{
    return run_seeds(FIRST_SEED, SEEDS);
}
#endif
