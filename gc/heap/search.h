/* Finding items under the lock, at a pace, and the one walk over a space. */
#ifndef SNUG_HEAP_SEARCH_H
#define SNUG_HEAP_SEARCH_H

#include "state.h"

/* As snug_start_of and snug_end_of. In a collection, searches for starts take time linear in the
 * space plus their number, however far into large items they point. If marking is giving way, they
 * may stop early at an end of the space. */
snug_address snug_search_start(struct snug_space *space, snug_address address);
snug_address snug_search_end(const struct snug_space *space, snug_address address);

/* A collection calls this before it changes the map of starts, and before it ends; or, if it gave
 * way, as the next one begins. */
void snug_forget_searches(struct snug_space *space);

/* The item of `space` that starts at `start`; an empty one at the space's end. */
struct snug_extent snug_item_at(const struct snug_space *space, snug_address start);

/* Runs the statement for each item that starts in [start, stop). It may change the item. */
#define SNUG_EACH_ITEM(item, space, start, stop)                                         \
    for (struct snug_extent item = snug_item_at((space), (start)); (item).from < (stop); \
         (item) = snug_item_at((space), (item).to))

#endif
