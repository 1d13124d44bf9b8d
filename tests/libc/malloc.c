/* The malloc family on fixed blocks: the standard's edge cases, and starting the heap. */
#include "check.h"
#include "heap/object.h"
#include "snug_check.h"
#include "snug_fixed.h"

#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Called through these, the compiler cannot reason a call away. */
static void *(*volatile get)(size_t) = malloc;
static void *(*volatile get_cleared)(size_t, size_t) = calloc;
static void *(*volatile regrow)(void *, size_t) = realloc;
static void *(*volatile get_aligned)(size_t, size_t) = aligned_alloc;
static void (*volatile give)(void *) = free;

static char *early;
static unsigned bad_frees;

void snug_bad_free(const char *what, const void *pointer)
{
    (void)what, (void)pointer;
    bad_frees++;
}

static bool is_fixed(const void *block)
{
    return snug_size(block) && snug_is_fixed(*snug_header_of((uintptr_t)block));
}

__attribute__((constructor)) static void allocate_before_main(void)
{
    early = strdup("before main");
}

static void init_keeps_earlier_blocks(void)
{
    static uint64_t other[32];

    CHECK(is_fixed(early));
    CHECK_EQ(snug_init(NULL, 0), SNUG_OK);
    CHECK_EQ(snug_init(other, sizeof other), SNUG_REGION_IN_USE);
    for (int i = 0; i < 100; i++) {
        CHECK(snug_alloc(200));
    }
    snug_collect();
    CHECK(is_fixed(early) && strcmp(early, "before main") == 0);
}

static void zero_sizes_give_distinct_blocks(void)
{
    void *const blocks[] = {get(0), get(0), get_cleared(0, 4), get_cleared(4, 0), regrow(NULL, 0)};

    for (size_t i = 0; i < sizeof blocks / sizeof blocks[0]; i++) {
        CHECK(is_fixed(blocks[i]) && (uintptr_t)blocks[i] % _Alignof(max_align_t) == 0);
        give(blocks[i]);
    }
    give(NULL);
    CHECK_EQ(bad_frees, 0);
}

static bool is_refused(const void *result, int error)
{
    const bool refused = !result && errno == error;

    errno = 0;
    return refused;
}

static void failures_set_errno_and_lose_nothing(void)
{
    char *const block = strdup("kept");
    const size_t total = mallinfo().arena;
    void *result = block;

    errno = 0;
    CHECK(is_refused(get(SIZE_MAX), ENOMEM) && is_refused(get(SIZE_MAX - 7), ENOMEM));
    CHECK(is_refused(get(total - 16), ENOMEM));
    CHECK(is_refused(get_cleared(0x10000, 0x10001), ENOMEM));
    CHECK(is_refused(regrow(block, SIZE_MAX), ENOMEM));
    CHECK(is_refused(regrow(block, total - 16), ENOMEM));
    CHECK(is_refused(get_aligned(64, SIZE_MAX - 32), ENOMEM));
    CHECK(is_refused(get_aligned(48, 96), EINVAL) && is_refused(get_aligned(0, 8), EINVAL));
    CHECK(is_refused(pvalloc(SIZE_MAX - 100), ENOMEM));
    CHECK_EQ(posix_memalign(&result, 2, 8), EINVAL);
    CHECK_EQ(posix_memalign(&result, 24, 8), EINVAL);
    CHECK_EQ(posix_memalign(&result, 8, total), ENOMEM);
    CHECK(result == block && errno == 0 && strcmp(block, "kept") == 0);
    give(block);
}

static void calloc_clears_a_recycled_block(void)
{
    give(memset(get(300), 0xFF, 300));

    const char *const block = get_cleared(100, 3);
    for (int i = 0; i < 300; i++) {
        CHECK_EQ(block[i], 0);
    }
    give((void *)block);
}

static void realloc_grows_shrinks_and_frees(void)
{
    char *block = strdup("text");

    for (size_t size = 5; size < 3000; size += size / 2) {
        block = regrow(block, size);
        CHECK(malloc_usable_size(block) >= size && strcmp(block, "text") == 0);
    }
    CHECK(regrow(block, 5) == block && malloc_usable_size(block) < 32);
    CHECK(!regrow(block, 0) && !snug_size(block));
    CHECK_EQ(malloc_usable_size(NULL), 0);
}

static void every_size_is_aligned_for_any_type(void)
{
    void *blocks[24];

    for (size_t i = 0; i < 24; i++) {
        blocks[i] = regrow(get(i * 3), i * 5 + 1);
        CHECK(blocks[i] && (uintptr_t)blocks[i] % _Alignof(max_align_t) == 0);
    }
    for (size_t i = 0; i < 24; i++) {
        give(blocks[i]);
    }
}

static void aligned_forms_align(void)
{
    void *blocks[] = {get_aligned(256, 256), memalign(256, 1), valloc(1), NULL};

    CHECK_EQ(posix_memalign(&blocks[3], 256, 10), 0);
    CHECK_EQ((uintptr_t)blocks[2] % 4096, 0);
    for (size_t i = 0; i < sizeof blocks / sizeof blocks[0]; i++) {
        CHECK(is_fixed(blocks[i]) && (uintptr_t)blocks[i] % 256 == 0);
        give(blocks[i]);
    }
}

static void half_converted_code_runs(void)
{
    char **const holder = get(sizeof *holder);

    *holder = memcpy(snug_alloc(8), "object", 7);
    give(*holder);
    *holder = regrow(*holder, 500);
    snug_collect();
    CHECK(snug_size(*holder) >= 500 && !is_fixed(*holder) && strcmp(*holder, "object") == 0);
    CHECK_EQ(bad_frees, 0);
    give(holder);
    give(holder);
    CHECK_EQ(bad_frees, 1);
}

static void mallinfo_follows_the_heap(void)
{
    snug_collect();
    give(get(1000)); /* aligning memory that comes from the objects may leave slivers */

    const size_t before = mallinfo().uordblks;
    void *const block = get(1000);
    const size_t taken = mallinfo().uordblks - before;
    CHECK(taken >= 1000 && taken < 1032);
    give(block);
    CHECK_EQ(mallinfo().uordblks, before);
    CHECK_EQ(mallinfo().arena, snug_stats().total_bytes);
    CHECK(mallopt(0, 0) == 0);
    malloc_stats();
}

static void library_blocks_outlive_collections(void)
{
    CHECK_EQ(printf("%s", "one line, "), 10);
    snug_collect();
    CHECK_EQ(printf("%d parts\n", 2), 8);
    CHECK(snug_verify(NULL));
    CHECK(!snug_port_libc_heap().from);
}

int main(void)
{
    RUN(init_keeps_earlier_blocks);
    RUN(zero_sizes_give_distinct_blocks);
    RUN(failures_set_errno_and_lose_nothing);
    RUN(calloc_clears_a_recycled_block);
    RUN(realloc_grows_shrinks_and_frees);
    RUN(every_size_is_aligned_for_any_type);
    RUN(aligned_forms_align);
    RUN(half_converted_code_runs);
    RUN(mallinfo_follows_the_heap);
    RUN(library_blocks_outlive_collections);
    return check_summary();
}
