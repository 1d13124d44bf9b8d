/* Constructors allocate before main, and one on collected objects runs before one on malloc. */
#include "check.h"
#include "snug_fixed.h"

#include <stdlib.h>
#include <string.h>

static uint64_t region[2048];
static char *volatile object, *volatile block;

enum snug_status snug_malloc_start(void)
{
    return snug_init(region, sizeof region);
}

__attribute__((constructor(201))) static void make_object(void)
{
    object = snug_alloc(64);
}

__attribute__((constructor(202))) static void make_block(void)
{
    block = malloc(64);
}

static void both_outlast_snug_init(void)
{
    CHECK(object && block);
    CHECK_EQ(snug_init(region, sizeof region), SNUG_OK);
    snug_collect();
    CHECK(snug_size(object) >= 64 && snug_size(block) >= 64);
}

/* In a bare loop malloc skips the lock, and must still clear. */
static void a_recycled_block_keeps_nothing(void)
{
    for (size_t size = 1; size < 700; size += 7) {
        free(memset(block = malloc(size), 0xFF, size));
        block = malloc(size);
        for (size_t i = 0; i < size; i++) {
            CHECK_EQ(block[i], 0); /* NOLINT(clang-analyzer-core.CallAndMessage): the point */
        }
        free(block);
    }
}

int main(void)
{
    RUN(both_outlast_snug_init);
    RUN(a_recycled_block_keeps_nothing);
    return check_summary();
}
