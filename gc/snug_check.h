/** @file
 * Finding mistakes: a check of the whole heap, and the controls of the checked build.
 *
 * The checked build (#SNUG_CHECKED) ends each object with a guard of at least 8 bytes, and fills
 * free memory with poison. It checks both at every collection. In it a resize always copies,
 * pooled types become ordinary objects, and snug_size() is exact.
 *
 * In a debugger, words `0xDExxxxxx` are poison, bytes `0xB5` are a guard, and bytes `0xCD` have
 * never been written. The heap must not lie at such addresses.
 *
 * On the host, a checked program that is built with `-fsanitize=address` stops at the very
 * instruction that uses a stale pointer. Compile Snug's own files with `-fno-sanitize=address`, as
 * the Makefile and CMake do. A region on the stack is not watched.
 *
 * In any build, a damaged header or link causes no endless loop and no write outside the region.
 * It ends in snug_panic() or in a fault on reading, or goes unnoticed if its value is wrong but
 * possible. */
#ifndef SNUG_CHECK_H
#define SNUG_CHECK_H

#include "snug.h"

#ifdef __cplusplus
extern "C" {
#endif

/** The first fault that snug_verify() found. */
struct snug_damage {
    const char *what;  /**< A description. */
    const void *where; /**< The object, hole or slot. */
};

/** Checks every header, table, hole and declared slot, and the checked build's guards and poison.
 *
 * It works in any build, changes nothing, and neither panics nor reads outside the heap, whatever
 * the damage. It cannot tell garbage from live data, so clear a declared slot when you free the
 * block that it points to, even in an object that you are dropping.
 *
 * @return True if the heap is sound. Otherwise `damage`, unless it is NULL, gets the first fault.
 *     It also returns false before snug_init(), in an interrupt handler and inside a collection.
 * @cost Linear in the size of the heap. Other tasks wait meanwhile. */
bool snug_verify(struct snug_damage *damage);

/* ---- The checked build. In other builds, these do nothing. ---- */

#ifndef SNUG_STRESS
/** The period that snug_checked_stress() starts with. Any but 0 needs #SNUG_CHECKED. */
#define SNUG_STRESS 0
#endif
#if SNUG_STRESS && !SNUG_CHECKED
#error "SNUG_STRESS needs SNUG_CHECKED=1"
#endif

/** Is called by the checked build for what looks like a mistake but could be chance.
 *
 * The default prints on the host, and does nothing in firmware. Define this function to replace
 * it. It may run under the heap's lock, so it must not wait or use the heap. The warnings are:
 *
 * - A pointer in pointer-free memory may have lost its object. A bytes object, an exact type or a
 *   skipped range holds the address of an object that dies or may move.
 * - A pointer at an unaligned offset may have lost its object, as in a packed struct.
 * - A declared slot points to freed memory. It outlived snug_free() or snug_discard(), and is set
 *   to `0xDE000000`.
 * - A declared pointer lies just past a cell of an exact pool. Other builds take it for the next
 *   cell.
 * - A stale word may be keeping nodes that have left a linked queue. */
void snug_warn(const char *what, const void *where);

/** @fn void snug_checked_shake(void)
 * Collects, moves every object that can move, and poisons the memory that each one leaves.
 *
 * An ordinary compaction leaves packed objects where they are, which hides stale pointers. In a
 * crowded heap, an old address may come to lie in another object instead of in poison. Outside the
 * checked build this does nothing.
 *
 * @cost Linear in the size of the heap and of the static data. */

/** @fn void snug_checked_stress(unsigned period)
 * Sets stress mode, which calls snug_checked_shake() at every Nth allocation, where N is `period`.
 *
 * 0 turns it off, and the setting survives snug_init(). The `snug_try_` allocations never shake.
 * snug_run_finalisers() counts as an allocation, so each finaliser runs at its first chance, which
 * exposes a missing #SNUG_SCOPED in an optimised build. Outside the checked build this does
 * nothing. */

#if SNUG_CHECKED
void snug_checked_shake(void);
void snug_checked_stress(unsigned period);
#else
SNUG_INLINE void snug_checked_shake(void)
{
}

SNUG_INLINE void snug_checked_stress(unsigned period)
{
    (void)period;
}
#endif

#ifdef __cplusplus
}
#endif
#endif
