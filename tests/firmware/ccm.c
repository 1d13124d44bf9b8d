/* One heap over the STM32F407's SRAM and its CCM. */
#include "board_banks.h"
#include "check.h"

struct node {
    struct node *next;
    uint32_t number;
};
SNUG_TYPE(node, struct node, next);

static struct node *list;
SNUG_ROOT(list);

static bool is_in_ccm(const void *object)
{
    return (uintptr_t)object >> 16 == 0x1000;
}

static void heap_takes_both_banks(void)
{
    CHECK_EQ(snug_init(NULL, 0), SNUG_OK);
    CHECK_EQ(snug_board_add_banks(), SNUG_OK);
    CHECK(snug_stats().total_bytes > 170 * 1024);
}

static void allocation_gets_the_kind_it_asks_for(void)
{
    uint8_t *frame = snug_bytes_in(SNUG_MEMORY_DMA, 1536);
    uint8_t *scratch = snug_bytes_in(SNUG_MEMORY_FAST, 4096);

    CHECK(frame && !is_in_ccm(frame));
    CHECK(is_in_ccm(scratch));
    CHECK(!snug_bytes_in(SNUG_MEMORY_FAST, 64 * 1024));
    CHECK(!snug_bytes_in(SNUG_MEMORY_FAST | SNUG_MEMORY_DMA, 8));
}

static void list_across_the_banks_survives_slides(void)
{
    uint32_t count = 0;

    while (count < 1000) {
        const uint8_t kind = count % 2 ? SNUG_MEMORY_FAST : SNUG_MEMORY_DMA;
        struct node *node = snug_new_in(kind, node);

        CHECK(node && !node->next && node->number == 0);
        *node = (struct node){list, count++};
        list = node;
        CHECK(snug_bytes_in(kind, 300));
    }
    snug_collect();
    CHECK(snug_stats().collections > 2);
    for (const struct node *node = list; node; node = node->next) {
        CHECK_EQ(node->number, --count);
        CHECK_EQ(is_in_ccm(node), count % 2);
    }
    CHECK_EQ(count, 0);
}

int main(void)
{
    RUN(heap_takes_both_banks);
    RUN(allocation_gets_the_kind_it_asks_for);
    RUN(list_across_the_banks_survives_slides);
    return check_summary();
}
