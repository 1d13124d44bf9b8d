/* The linker's layout, and the bounds of the C library's own heap. */
#include "board_banks.h"
#include "check.h"

#include <stdlib.h>

static struct snug_layout layout;

static bool holds(struct snug_span span, const void *address)
{
    return (uintptr_t)span.from <= (uintptr_t)address && (uintptr_t)address < (uintptr_t)span.to;
}

static void parts_of_ram_are_in_order(void)
{
    static const char *volatile text = "initialised";

    snug_port_layout(&layout);
    CHECK((uintptr_t)__builtin_frame_address(0) < (uintptr_t)layout.stack_top);
    CHECK((uintptr_t)layout.stack_top <= (uintptr_t)layout.bss.from);
    /* One span covers both, and whatever lies between them. */
    CHECK(holds(layout.bss, (const void *)&text) && holds(layout.bss, &layout));
    CHECK((uintptr_t)layout.bss.to <= (uintptr_t)layout.region.from);
}

static void heap_reaches_the_end_of_ram(void)
{
    volatile uint32_t *const last = (volatile uint32_t *)layout.region.to - 1;

    *last = 0x600DF00D;
    CHECK_EQ(*last, 0x600DF00D);
    CHECK_EQ((uintptr_t)layout.region.to % (16 * 1024), 0);
}

static void stock_malloc_stops_short_of_the_heap(void)
{
    static void *blocks;
    size_t count = 0;

    for (void **block; (block = malloc(100)) != NULL; count++) {
        CHECK((uintptr_t)block + 100 <= (uintptr_t)layout.region.from);
        CHECK(holds(snug_port_libc_heap(), block));
        *block = blocks;
        blocks = block;
    }
    CHECK(count >= 10);
}

static void only_bank_is_good_for_dma(void)
{
    CHECK_EQ(snug_init(NULL, 0), SNUG_OK);
    CHECK_EQ(snug_board_add_banks(), SNUG_OK);
    CHECK(holds(layout.region, snug_bytes_in(SNUG_MEMORY_DMA, 100)));
    CHECK(!snug_bytes_in(SNUG_MEMORY_FAST, 100));
}

int main(void)
{
    RUN(parts_of_ram_are_in_order);
    RUN(heap_reaches_the_end_of_ram);
    RUN(stock_malloc_stops_short_of_the_heap);
    RUN(only_bank_is_good_for_dma);
    return check_summary();
}
