/* On the host, AddressSanitizer knows the bounds of objects and which memory is reclaimed. The
 * program ends by reading through a stale pointer, which the sanitizer must stop. */
#include "check.h"
#include "hide.h"
#include "snug_check.h"
#include "snug_fixed.h"

#include <sanitizer/asan_interface.h>
#include <string.h>

static uint64_t region[1024], other_region[1024];
static char *root;
SNUG_ROOT(root);
static uintptr_t hidden;

static void check_bounds(char *object, size_t size_bytes)
{
    CHECK(!__asan_region_is_poisoned(object, size_bytes));
    CHECK(__asan_address_is_poisoned(object + size_bytes));
    CHECK_EQ(snug_size(object), size_bytes);
}

static void bounds_are_exact(void)
{
    CHECK(snug_fixed(1)); /* the lowest header of all is not watched */
    for (size_t size_bytes = 0; size_bytes < 40; size_bytes++) {
        char *const block = snug_fixed(size_bytes);

        check_bounds(root = snug_bytes(size_bytes), size_bytes);
        check_bounds(block, size_bytes);
        CHECK(__asan_address_is_poisoned(block - 1));
        snug_free(block);
        CHECK(__asan_address_is_poisoned(block));
    }
}

static void allocate(void)
{
    root = snug_bytes(21);
    hidden = hide(root);
}

static void bounds_follow_a_move(void)
{
    apart(allocate);
    apart(snug_checked_shake);
    check_bounds(root, 21);
    CHECK(__asan_address_is_poisoned(reveal(hidden)));
}

static void a_forgotten_region_is_the_programs_again(void)
{
    root = NULL;
    CHECK_EQ(snug_init(other_region, sizeof other_region), SNUG_OK);
    memset(region, 0, sizeof region);
    CHECK(!__asan_region_is_poisoned(region, sizeof region));
}

int main(void)
{
    CHECK_EQ(snug_init(region, sizeof region), SNUG_OK);
    RUN(bounds_are_exact);
    RUN(bounds_follow_a_move);
    RUN(a_forgotten_region_is_the_programs_again);

    apart(allocate);
    apart(snug_checked_shake);
    check_note("reading through a stale pointer", 1);
    return *(volatile char *)reveal(hidden) & 0;
}
