/* Prints two snapshots of a full 16 MiB heap, for timing the report. Usage: large
 * strings|tangle|chain */
#include <stdio.h>
#include <string.h>

#include "orders/support.h"
#include "snug_inspect.h"

struct node {
    struct node *next;
    void *other;
};
SNUG_TYPE(node, struct node, next, other);

struct link {
    struct link *next;
};
SNUG_TYPE(link, struct link, next);

static struct link *chain;
SNUG_ROOT(chain);
static struct node *list;
SNUG_ROOT(list);
static struct node *recent[4096];
SNUG_ROOT(recent);

static void put(char byte)
{
    putchar_unlocked(byte);
}

/* With its header. */
static size_t bytes_for(size_t data_bytes)
{
    return (data_bytes + SNUG_HEADER_BYTES + SNUG_GRANULE_BYTES - 1) & -(size_t)SNUG_GRANULE_BYTES;
}

/* As many objects as a heap can have. */
static void grow_chain(size_t bytes)
{
    for (size_t used = 0; used < bytes; used += bytes_for(sizeof *chain)) {
        struct link *const link = snug_new(link);

        CHECK(link);
        link->next = chain;
        chain = link;
    }
}

/* A list whose nodes each have a string, or also point to an earlier node at random. */
static void grow_list(size_t bytes, bool tangled)
{
    for (size_t used = 0; used < bytes; used += bytes_for(sizeof *list)) {
        const size_t data_bytes = 4 + random_below(60);
        struct node *const node = snug_new(node);

        CHECK(node);
        node->next = list;
        node->other = tangled ? (void *)recent[random_below(4096)] : snug_bytes(data_bytes);
        used += tangled ? 0 : bytes_for(data_bytes);
        recent[random_below(4096)] = list = node;
    }
}

static void grow(size_t bytes, const char *shape)
{
    if (strcmp(shape, "chain") == 0) {
        grow_chain(bytes);
    } else {
        grow_list(bytes, strcmp(shape, "tangle") == 0);
    }
}

int main(int count, char **arguments)
{
    CHECK_EQ(count, 2);
    start_heap(ARENA_BYTES);
    seed_random(1);
    grow(ARENA_BYTES / 100 * 48, arguments[1]);
    snug_print_snapshot(put, "half full");
    grow(ARENA_BYTES / 100 * 50, arguments[1]);
    snug_print_snapshot(put, "full");
    return 0;
}
