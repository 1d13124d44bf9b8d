/* Runs the cases in a bare loop, with a slide in every call of `step`. */
#include "check.h"
#include "heap/holes.h"
#include "snug_walk.h"
#include "stage.h"

#include <string.h>

enum {
    SLIDES = 8, /* each has garbage of its own to close up */
    SCRUBBED_WORDS = 96,
    GAP_BYTES = 12,
    POISON = 0xDB, /* wherever an object has been, so that a read from there goes wrong */
};

static char region[6144];
static void *gaps[2 * SLIDES];
SNUG_ROOT(gaps);
static size_t gaps_made, slides;
static uint32_t checksum;

static void make_gap(void)
{
    for (size_t i = 0; i < SLIDES; i++) {
        gaps[gaps_made] = snug_bytes(GAP_BYTES);
        CHECK(gaps[gaps_made]);
        memset(gaps[gaps_made++], POISON, GAP_BYTES);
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

static bool poison_if_free(const struct snug_item *item, void *unused)
{
    const size_t kept_bytes = SNUG_HEADER_BYTES + sizeof(struct snug_hole);

    (void)unused;
    if (item->free && item->size_bytes > kept_bytes) {
        memset((struct snug_hole *)(uintptr_t)item->address + 1, POISON,
               item->size_bytes - kept_bytes);
    }
    return true;
}

static uint32_t slide(void)
{
    gaps[slides] = gaps[SLIDES + slides] = NULL;
    slides = (slides + 1) % SLIDES;
    scrub_stack();
    snug_collect();
    snug_walk(poison_if_free, NULL);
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
