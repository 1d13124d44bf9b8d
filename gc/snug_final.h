/** @file
 * Finalisers: a safety net for objects that own something outside the heap.
 *
 * A finaliser falls due when a collection finds its object unreachable, which may be long after
 * the object's last use. It runs when the program next calls snug_run_finalisers(), and the object
 * takes memory until then. */
#ifndef SNUG_FINAL_H
#define SNUG_FINAL_H

#include "snug.h"

#ifdef __cplusplus
extern "C" {
#endif

/** @struct snug_finaliser
 * A finaliser's record, which is a heap object of three pointers. Keep it only if you may want to
 * cancel. */
struct snug_finaliser;

/** Arranges for `finalise(object)` to run once, after `object` has become unreachable.
 *
 * Until then the object and all that it leads to stay intact, although weak references to them are
 * cleared. An object may have several finalisers. If snug_resize() copies it, they pass to the
 * copy. snug_init() forgets all finalisers without running them.
 *
 * @return NULL if memory is out, `finalise` is NULL, `object` is not the start of a collected
 *     object, or the heap collects in slices.
 * @cost An allocation, and then constant time in each collection. snug_discard() searches all
 *     finalisers, and so may snug_resize(). */
struct snug_finaliser *snug_add_finaliser(void *object, void (*finalise)(void *object));

/** Stops `finaliser` from running.
 *
 * @return False if it has already started, was cancelled before or is NULL.
 * @cost Constant. */
bool snug_cancel_finaliser(struct snug_finaliser *finaliser);

/** Runs the finalisers that are due, in the calling task and with no lock held.
 *
 * Call it from the main loop, or from a task that snug_on_finalisers_due() wakes. The
 * out-of-memory hook may call it too, if your finalisers are safe at every allocation. It collects
 * first if objects with new finalisers have taken most of the free memory.
 *
 * Of the finalisers that one collection found, the newest runs first. So add an owner's finaliser
 * after those of the things that it needs open. A finaliser may allocate, collect and wait, and
 * whatever falls due meanwhile is left for the next call. It may also store its object somewhere,
 * which then lives on without that finaliser.
 *
 * @return How many ran. That is 0 in an interrupt handler or inside a collection. */
size_t snug_run_finalisers(void);

/** Runs a full collection, and then snug_run_finalisers(). Call it when a resource that finalisers
 * release, such as sockets, has run out.
 *
 * @return How many ran. If any did, ask for the resource again. */
size_t snug_finalise_now(void);

/** Has `wake` called at the end of each collection that leaves finalisers due, until the next
 * snug_init(). It runs under the heap's lock, so it must not wait or allocate. NULL removes it. */
void snug_on_finalisers_due(void (*wake)(void));

/** Keeps a local pointer's object alive until the end of the block.
 *
 * Without it, an object can die at the last use of its pointer, while its socket is still in use.
 * Write `SNUG_SCOPED struct file *file = open_log();`. */
#define SNUG_SCOPED __attribute__((cleanup(snug_end_scope)))

/** @cond INTERNAL */
SNUG_INLINE void snug_end_scope(const void *variable)
{
    typedef void *__attribute__((may_alias)) any_pointer;

    SNUG_KEEP(*(const any_pointer *)variable);
}
/** @endcond */

#ifdef __cplusplus
}
#endif
#endif
