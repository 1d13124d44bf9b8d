/* What the inspection calls say of holders that only a pretended scheduler can arrange, and of a
 * heap that an interrupt changes while they print. */
#include "support.h"

#include "snug_banks.h"
#include "snug_fixed.h"
#include "snug_inspect.h"
#include "snug_pool.h"

#include <string.h>

SNUG_POOL_TYPE(cell, struct node, next, other);

static size_t length;
static void (*meanwhile)(void);

/* Outside the static data, which is scanned. */
static char *text(void)
{
    return memory() + (1 << 20);
}

static void output(char byte)
{
    text()[length++] = byte;
    text()[length] = '\0';
    if (meanwhile) {
        meanwhile();
    }
}

static void start(void)
{
    start_heap(8192);
    length = 0;
    text()[0] = '\0';
    meanwhile = NULL;
}

#define EXPECT(words) (strstr(text(), (words)) ? (void)0 : check_fail(__FILE__, __LINE__, text()))

/* Splits the free memory in two, at the node that it returns. */
static struct node *split_the_heap(void)
{
    start();
    for (size_t i = 0; i < 8; i++) {
        leave_garbage(500);
    }
    return new_node(0);
}

static void a_slot_that_is_being_copied_needs_only_patience(void)
{
    void *const node = split_the_heap();

    roots[3] = node;
    pretence.registers[0] = (uintptr_t)&roots[3];
    snug_print_out_of_memory(output, 6000);
    EXPECT("which a task may be writing or copying\n      to let it move: try again later");
}

static void a_fixed_block_in_the_way_is_named_once(void)
{
    const void *const node = split_the_heap();

    CHECK(snug_pin(node));
    statics[1] = (uintptr_t)snug_fixed_bytes(8);
    snug_print_out_of_memory(output, 6000);
    snug_print_pins(output);
    EXPECT("make it a collected object");
    CHECK(!strstr(text(), "static data"));
}

static void a_word_in_a_scanned_range_is_named(void)
{
    const void **const word = (const void **)(memory() + 8192);

    *word = split_the_heap();
    CHECK(snug_add_scan(&ranges[0], word, sizeof *word));
    snug_print_pins(output);
    EXPECT("undeclared word in a scanned range");
}

static void let_go(void)
{
    statics[0] = 0;
}

static void a_pin_may_be_gone_before_it_is_named(void)
{
    const void *const node = split_the_heap();

    statics[0] = (uintptr_t)node;
    meanwhile = let_go;
    snug_print_out_of_memory(output, 6000);
    EXPECT("what pinned it has let go");
}

static void a_heap_with_no_free_byte_is_explained(void)
{
    start();
    roots[0] = snug_bytes(snug_stats().largest_bytes);
    snug_print_out_of_memory(output, 0);
    EXPECT("0 free, 0 in the largest piece\n  cause: live data");
}

static void a_snapshot_escapes_its_label_and_groups_its_roots(void)
{
    struct node *const node = split_the_heap();

    pretence.stack[0] = pretence.stack[1] = (uintptr_t)node;
    roots[0] = roots[1] = node;
    node->value = (uintptr_t)new_node(0);
    /* A word that leads to a slab, and to no cell. */
    statics[0] = (uintptr_t)snug_new(cell) - 1;
    snug_print_snapshot(output, "A_1 <b>");
    EXPECT("'A_1%20%3cb%3e");
    EXPECT("roots stack 1");
    EXPECT("roots declared 0");
    EXPECT("words ");
    CHECK(!strstr(text(), "roots static"));
}

/* Too long for the search from the goal, with a leaf or a way back at each step. */
static struct node *make_chain(void)
{
    start();

    struct node *last = roots[0] = new_node(0);
    for (size_t i = 0; i < 60; i++) {
        struct node *const node = new_node(0);

        *(i % 2 ? (void **)&last->next : &last->other) = node;
        *(i % 2 ? (void **)&node->next : &node->other) = i % 3 ? (void *)last : snug_bytes(4);
        last = node;
    }
    return last;
}

static void a_long_path_passes_leaves_and_ways_back(void)
{
    snug_print_path(output, make_chain());
    EXPECT("declared root");
    EXPECT("->");
}

static void cut_the_chain(void)
{
    if (strstr(text(), "declared root")) {
        ((struct node *)roots[0])->other = NULL;
    }
}

static void a_path_that_is_cut_while_it_is_printed_ends(void)
{
    const void *const goal = make_chain();

    meanwhile = cut_the_chain;
    snug_print_path(output, goal);
    EXPECT("-> ...");
}

static void a_refusal_names_the_kinds_of_memory(void)
{
    enum {
        KINDS = SNUG_MEMORY_FAST | SNUG_MEMORY_EXTERNAL | 0x40
    };

    start();
    snug_set_first_kinds(KINDS);
    snug_explain_out_of_memory(output);
    roots[0] = snug_bytes(5000);
    CHECK(!snug_bytes_in(KINDS, 5000));
    EXPECT("out of fast external memory of kinds 0x46");
}

static void a_snapshot_numbers_each_name_of_blocks_once(void)
{
    static const char *const names[] = {"lwip", "tls", "lwip"};

    start();
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        CHECK(snug_malloc_named(40, names[i]));
    }
    snug_print_snapshot(output, "blocks");
    EXPECT("tls");
    EXPECT("lwip");
    CHECK(!strstr(strstr(text(), "lwip") + 1, "lwip"));
}

int main(void)
{
    RUN(a_refusal_names_the_kinds_of_memory);
    RUN(a_slot_that_is_being_copied_needs_only_patience);
    RUN(a_fixed_block_in_the_way_is_named_once);
    RUN(a_word_in_a_scanned_range_is_named);
    RUN(a_pin_may_be_gone_before_it_is_named);
    RUN(a_heap_with_no_free_byte_is_explained);
    RUN(a_snapshot_escapes_its_label_and_groups_its_roots);
    RUN(a_long_path_passes_leaves_and_ways_back);
    RUN(a_path_that_is_cut_while_it_is_printed_ends);
    RUN(a_snapshot_numbers_each_name_of_blocks_once); /* last, since malloc keeps its heap */
    return check_summary();
}
