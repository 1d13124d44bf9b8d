/* Runs the cases in a bare loop, with a slide in every call of `step`. */
#include "check.h"
#include "snug.h"
#include "stage.h"

enum {
    SLIDES = 8, /* each has garbage of its own to close up */
    SCRUBBED_WORDS = 96,
};

static char region[6144];
static void *gaps[2 * SLIDES];
SNUG_ROOT(gaps);
static size_t gaps_made, slides;
static uint32_t checksum;

static void make_gap(void)
{
    for (size_t i = 0; i < SLIDES; i++) {
        gaps[gaps_made] = snug_bytes(12);
        CHECK(gaps[gaps_made++]);
    }
}

static void ignore(int a, int b, int c, int d)
{
    (void)a, (void)b, (void)c, (void)d;
}

/* Overwrites the dead frames below the caller, which would pin what they once held. */
static __attribute__((noinline)) void scrub_stack(void)
{
    static void (*volatile const fill_registers)(int, int, int, int) = ignore;
    volatile uintptr_t words[SCRUBBED_WORDS];

    for (size_t i = 0; i < SCRUBBED_WORDS; i++) {
        words[i] = 0;
    }
    /* Arm compilers push argument registers as padding. */
    fill_registers((int)words[0], 0, 0, 0);
}

static uint32_t slide(void)
{
    gaps[slides] = gaps[SLIDES + slides] = NULL;
    slides = (slides + 1) % SLIDES;
    scrub_stack();
    snug_collect();
    return count_step();
}

static __attribute__((noinline)) uint32_t run(const struct test_case *test,
                                              uint32_t (*in_call)(void))
{
    CHECK_EQ(snug_init(region, sizeof region), SNUG_OK);
    gaps_made = slides = 0;
    for (size_t i = 0; i < 2 * SLIDES; i++) {
        gaps[i] = NULL;
    }
    set_stage(test, make_gap);
    take_step = in_call;
    scrub_stack();
    return outcome(test, perform(test));
}

static bool survives(const struct test_case *test)
{
    const uint32_t expected = run(test, count_step);

    checksum = checksum * 31 + expected;
    scrub_stack();
    return run(test, slide) == expected;
}

int main(void)
{
    const int status = judge_cases(survives);

    check_note("checksum", checksum);
    return status;
}
