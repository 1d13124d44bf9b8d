/* The checked build: another task finds nothing wrong with a block that is half freed. */
#include <string.h>

#include "fixed/fixed.h"
#include "snug_walk.h"
#include "sweep.h"

enum {
    LARGE_BYTES = 94, /* its guard begins in the middle of a word */
    HEAP_BYTES = 1024,
};

static const char name[] = "named";
static void *block;

static void prepare_small(void)
{
    EXPECT((block = snug_fixed(2)));
}

static void prepare_named(void)
{
    EXPECT((block = snug_fixed(LARGE_BYTES)));
    snug_give_name((snug_address)block, name);
}

static void free_the_block(void)
{
    snug_free(block);
}

static bool check_name(const struct snug_item *item, void *context)
{
    (void)context;
    EXPECT(!item->fixed || item->type_name == name || strcmp(item->type_name, "untyped") == 0);
    return true;
}

static void check_names(void)
{
    snug_walk(check_name, NULL);
}

static void check_freed(void)
{
    EXPECT(!snug_space_of_block((snug_address)block));
}

int main(void)
{
    SWEEP(free_the_block, .prepare = prepare_small, .check = check_freed, .slide_only = true,
          .heap_bytes = HEAP_BYTES);
    SWEEP(free_the_block, .prepare = prepare_named, .check = check_freed, .slide_only = true,
          .heap_bytes = HEAP_BYTES, .in_intruder = check_names);
    return check_summary();
}
