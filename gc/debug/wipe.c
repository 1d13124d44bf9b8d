/* SNUG_WIPE: after each collection, free memory holds nothing of any object. */
#include "shared.h"

#include "../heap/checks.h"
#include "../heap/holes.h"
#include "../heap/pace.h"
#include "../heap/search.h"

enum {
    WIPE_PART_BYTES = 256 /* between calls of the pacer */
};

static void wipe_fillers(enum snug_event event)
{
    (void)event;
    SNUG_EACH_SPACE(space) {
        SNUG_EACH_ITEM(item, space, space->base, space->end) {
            const uint32_t header = *snug_header_of(item.from);
            const snug_address end = snug_data_end(item);

            if (!snug_is_free(header) || snug_heap.phase == SNUG_GIVING_WAY) {
                continue;
            }
            for (snug_address at = snug_filler_data(item); at < end; at += WIPE_PART_BYTES) {
                snug_clear(at, end - at > WIPE_PART_BYTES ? at + WIPE_PART_BYTES : end);
                (void)snug_pace(WIPE_PART_BYTES / 32);
            }
        }
    }
}

void snug_wipe_init(void)
{
    static const struct snug_hooks hooks = {.on = wipe_fillers, .events = SNUG_EVENT(END)};
    static struct snug_feature feature;

    snug_lock();
    (void)snug_attach(&feature, sizeof feature, &hooks);
    wipe_fillers(SNUG_ON_END); /* an earlier heap may have been here */
    snug_unlock();
}
