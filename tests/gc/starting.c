/* Starting a heap, and starting again. */
#include "support.h"

#include <string.h>

enum {
    REGION_BYTES = 2048
};

static void every_small_region_works_or_is_refused(void)
{
    char *const guarded = memory() + 16;

    start_heap(REGION_BYTES);
    for (size_t bytes = 0; bytes <= 256; bytes++) {
        for (char *region = guarded; region < guarded + 8; region += 1 + bytes % 2) {
            write_pattern(region - 16, 16, 1);
            write_pattern(region + bytes, 16, 2);
            roots[0] = NULL;
            CHECK_EQ(snug_init(region, bytes), bytes < 64 ? SNUG_REGION_TOO_SMALL : SNUG_OK);
            if (bytes >= 64) {
                const size_t largest = snug_stats().largest_bytes;

                leave_garbage(largest);
                roots[0] = snug_alloc(largest);
                CHECK(roots[0] && largest + 52 >= bytes && !snug_bytes(0));
                CHECK_EQ(collect(), largest + 4);
            }
            CHECK(has_pattern(region - 16, 16, 1) && has_pattern(region + bytes, 16, 2));
        }
    }
}

static void an_unusable_layout_is_refused_and_the_old_heap_goes_on(void)
{
    struct snug_layout good;
    struct snug_layout bad;

    start_heap_with_stack(REGION_BYTES);
    roots[0] = new_node(7);
    CHECK_EQ(snug_init(memory(), (size_t)SNUG_MAX_REGION_BYTES + 1), SNUG_REGION_TOO_LARGE);
    CHECK_EQ(snug_init(memory(), SIZE_MAX), SNUG_REGION_TOO_LARGE);
    CHECK_EQ(snug_init((void *)(UINTPTR_MAX - 1023), 1024), SNUG_REGION_TOO_LARGE);

    snug_port_layout(&good);
    good.region = (struct snug_span){memory(), memory() + REGION_BYTES};
    bad = good;
    bad.region.from = NULL;
    CHECK_EQ(snug_init_with(&bad), SNUG_NO_REGION);
    bad = good;
    bad.stack_top = NULL;
    CHECK_EQ(snug_init_with(&bad), SNUG_NO_STACK);
    bad = good;
    bad.bss.to = bad.bss.from;
    CHECK_EQ(snug_init_with(&bad), SNUG_NO_STATIC_DATA);
    bad = good;
    bad.bss.from = bad.bss.to;
    CHECK_EQ(snug_init_with(&bad), SNUG_NO_STATIC_DATA);
    bad = good;
    bad.data = (struct snug_span){statics + 1, statics};
    CHECK_EQ(snug_init_with(&bad), SNUG_NO_STATIC_DATA);
    CHECK(collect() > 0 && ((struct node *)roots[0])->value == 7);

    roots[0] = NULL;
    CHECK_EQ(snug_init(NULL, 0), ON_HOST ? SNUG_NO_REGION : SNUG_OK);
    CHECK(ON_HOST || snug_stats().total_bytes > memory_bytes() / 30 * 29 - 40);
}

static void each_status_has_words_of_its_own(void)
{
    for (int status = SNUG_OK; status <= SNUG_NOT_WITH_SLICES + 1; status++) {
        for (int earlier = SNUG_OK; earlier < status; earlier++) {
            CHECK(strcmp(snug_status_text((enum snug_status)status),
                         snug_status_text((enum snug_status)earlier)) != 0);
        }
    }
}

static void a_soft_reset_clears_the_roots_that_led_into_the_old_heap(void)
{
    for (size_t elsewhere = 0; elsewhere < 2; elsewhere++) {
        start_heap_with_stack(REGION_BYTES);
        roots[0] = new_node(0);
        roots[1] = statics;
        roots[7] = (char *)snug_bytes(44) + 44;
        CHECK(snug_pin(roots[0]) && snug_add_scan(&ranges[0], statics, sizeof statics));
        CHECK_EQ(snug_init(memory() + elsewhere * REGION_BYTES, REGION_BYTES), SNUG_OK);
        CHECK(!roots[0] && roots[1] == statics && !roots[7]);
        CHECK(snug_add_scan(&ranges[0], statics, sizeof statics));
        CHECK_EQ(collect(), 0);
    }
}

int main(void)
{
    RUN(every_small_region_works_or_is_refused);
    RUN(an_unusable_layout_is_refused_and_the_old_heap_goes_on);
    RUN(each_status_has_words_of_its_own);
    RUN(a_soft_reset_clears_the_roots_that_led_into_the_old_heap);
    return check_summary();
}
