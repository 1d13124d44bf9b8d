/* What the files of the checked build share.
 *
 * Every object ends in a guard, and all free memory is poison. Both name a type, so that a report
 * can say what was there even when the header is gone.
 *
 *   object   | header | data | 0xB5 ... | trailer |
 *   trailer  | 0xB5 | type:9 | 0x155:9 | the guard's bytes, with this word:6 |
 *   poison   | 0xDE | was a fixed block:1 | type:9 | check:14 |
 *
 * Neither is an address in RAM, and neither changes when an object moves. */
#ifndef SNUG_CHECKED_H
#define SNUG_CHECKED_H

#include "vacancies.h"

enum {
    GUARD_BYTES = 8, /* at least */
    NO_TYPE = SNUG_KIND_FREE,
};

/* ---- checked_memory.c ----
 *
 * An `origin` is a header's type field and its SNUG_FIXED bit. */

/* Poisons the spaces that it has not seen yet; with `afresh`, all of them. */
void snug_checked_adopt(bool afresh);

/* Gives `object`, which was allocated as bytes with room for a guard, its guard and its `kind`. */
void snug_checked_dress(uintptr_t object, size_t data_bytes, uint32_t kind);

/* With the heap at rest: reports any damage to its structure, guards or poison. */
void snug_checked_audit(void);

/* After a collection: poisons what it vacated, and tells AddressSanitizer where objects are. */
void snug_checked_poison(void);

/* Whether `word` is poison; if so, `origin` gets what it was made from. */
bool snug_is_poison(uint32_t word, uint32_t *origin);

/* The origin of the object at `address`, or of the one that was there last; else NO_TYPE. It is
 * safe on a damaged heap. */
uint32_t snug_origin_at(uintptr_t address);

/* ---- checked_report.c ---- */

__attribute__((noreturn)) void snug_report(const char *mistake, uint32_t origin, uintptr_t where);
void snug_report_doubt(const char *mistake, uint32_t origin, uintptr_t where);

/* ---- checked_pointers.c ---- */

/* When marking is over: checks the slots of roots and live objects, and looks for pointers that
 * the collector could not see. */
void snug_checked_pointers(void);

/* ---- checked_shake.c ---- */

/* For `snug_extras.reorder`. */
void snug_checked_displace(const void *stack_pointer);

#endif
