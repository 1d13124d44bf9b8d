/* Giving a dead object's memory back without waiting for a collection. */
#include "../heap/checks.h"
#include "../heap/features.h"
#include "../heap/holes.h"

static bool features_let_go(snug_address object)
{
    SNUG_EACH_FEATURE(feature) {
        if (feature->hooks->replace && !feature->hooks->replace(object, 0)) {
            return false;
        }
    }
    return true;
}

static void free_object(snug_address start)
{
    struct snug_space *const space = snug_space_of(start);
    const struct snug_extent object = {start, snug_end_of(space, start)};

    if (SNUG_CHECKED) {
        snug_checked_free(object);
    } else if (SNUG_WIPE) {
        snug_clear(object.from, snug_data_end(object));
    }
    if (snug_is_between_slices()) {
        snug_tell_slices(start);
        *snug_header_of(start) = SNUG_KIND_FREE; /* for a sweep to list */
    } else {
        (void)snug_release(space, object);
    }
}

SNUG_APART bool snug_discard(void *pointer)
{
    const snug_address object = (snug_address)pointer;

    if (!pointer || !snug_may_call()) {
        return false;
    }
    snug_lock();

    const struct snug_cell found = snug_find(object);
    const bool ok = !snug_is_collecting() && found.extent.from == object &&
                    !snug_is_fixed(found.header) && !snug_pin_count(found.header) &&
                    features_let_go(object);
    if (ok && found.extent.to) {
        const snug_address owner = snug_object_at(object);

        snug_cell_hooks(owner)->discard(owner, object);
    } else if (ok) {
        free_object(object);
    }
    snug_unlock();
    return ok;
}
