/* Finalisers: a safety net for objects that own something outside the heap.
 *
 * They are not a timely close. An object's finaliser falls due when a collection finds it
 * unreachable, and runs when the program next calls snug_run_finalisers. */
#ifndef SNUG_FINAL_H
#define SNUG_FINAL_H

#include "snug.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A heap object of three pointers. Keep it only if you may want to cancel. */
struct snug_finaliser;

/* Has `finalise(object)` run once after `object` becomes unreachable. Until then the object and
 * all that it leads to stay intact, though weak references to them are cleared. An object may
 * have several finalisers. If snug_resize copies it, they pass to the copy. snug_init forgets them.
 *
 * Returns: NULL if memory is out, `finalise` is NULL, or `object` is not the start of a collected
 *          object.
 * Cost:    an allocation. Each collection then spends constant time on it. */
struct snug_finaliser *snug_add_finaliser(void *object, void (*finalise)(void *object));

/* Returns true if that stopped `finaliser` from running, and false if it has started, was
 * cancelled before or is NULL. Constant time. */
bool snug_cancel_finaliser(struct snug_finaliser *finaliser);

/* Runs the finalisers that are due, in the calling task and with no lock held. Of those that one
 * collection found, the newest runs first. A finaliser may allocate, collect, wait and store its
 * object somewhere; what falls due meanwhile is left for the next call.
 *
 * It collects first if objects that were given finalisers have taken most of the free memory.
 *
 * Returns: how many ran; 0 in an interrupt or inside a collection. */
size_t snug_run_finalisers(void);

/* For when a resource that finalisers release has run out, such as sockets: makes a full
 * collection, and then does as snug_run_finalisers. If any ran, ask for the resource again. */
size_t snug_finalise_now(void);

/* Has `wake` called at the end of each collection that leaves finalisers due, until the next
 * snug_init. It runs under the heap's lock, so it must not wait or allocate. NULL removes it. */
void snug_on_finalisers_due(void (*wake)(void));

/* An object can die at the last use of its pointer, while its socket is still in use. This keeps a
 * local pointer's object to the end of the block: `SNUG_SCOPED struct file *file = open_log();` */
#define SNUG_SCOPED __attribute__((cleanup(snug_end_scope)))

SNUG_INLINE void snug_end_scope(const void *variable)
{
    typedef void *__attribute__((may_alias)) any_pointer;

    SNUG_KEEP(*(const any_pointer *)variable);
}

#ifdef __cplusplus
}
#endif
#endif
