/* What the files of the checked build share.
 *
 * Every object ends in a guard, and all free memory is poison. Both name a kind, so that a report
 * can say what was there even when the header is gone.
 *
 *   object   | header | data | 0xB5 ... | trailer |
 *   trailer  | 0xB5 | exempt:1 | kind:10 | 0x55:7 | the guard's bytes, with this word:6 |
 *   poison   | 0xDE | freed by hand:1 | kind:10 | check:13 |
 *
 * Neither is an address in RAM, and neither changes when an object moves. An *origin* is such a
 * kind, as in a header, with SNUG_FREED_BY_HAND. It is SNUG_KIND_FREE if nothing is known. */
#ifndef SNUG_DEBUG_CHECKED_H
#define SNUG_DEBUG_CHECKED_H

#include "../shared.h"

#include "../../heap/checks.h"
#include "../../heap/pace.h"
#include "../../heap/roots.h"
#include "../../heap/search.h"

#define SNUG_FREED_BY_HAND 1U

/* Under the lock. */
struct snug_checked_state {
    struct snug_feature feature;
    snug_word newborn;        /* the object that an allocation is about to return */
    unsigned since_stress;    /* allocations since everything was last moved */
    size_t queues_checked_at; /* the live bytes at the last look for linked queues */
    bool has_old_records;     /* free memory may hold the headers and records of earlier holes */
    bool may_hide_pointers;   /* the memory in hand is no stack */
    bool warns_of_dead;       /* the search for hidden pointers, of objects that die */
    bool warns_of_moves;      /* and of those that may move */
    snug_address searched_to; /* how far it has got in an object; 0 in the roots */
};
extern struct snug_checked_state snug_checked;

/* ---- poison.c ---- */

/* Whether `word` is poison; if so, `origin` gets what it was made from. */
bool snug_is_poison(uint32_t word, uint32_t *origin);

/* The first byte of an object's guard that has changed, or 0. */
snug_address snug_broken_guard(struct snug_extent object);

/* Whether snug_checked_exempt was called for `object`. */
bool snug_is_exempt(struct snug_extent object);

/* Poisons the fillers of `space`, and tells AddressSanitizer where its objects are. */
void snug_poison_space(const struct snug_space *space);

/* ---- sanitizer.c ---- */

/* Lets the program use the first `data_bytes` of `item`, and no more. */
void snug_shadow(struct snug_extent item, size_t data_bytes);

/* ---- report.c ---- */

#define SNUG_OVERRUN "write past the end of an object"
#define SNUG_STALE_WRITE "write to reclaimed memory"

/* The origin of the object at `address`, or of the one that was there last. It is safe on a damaged
 * heap. */
uint32_t snug_origin_at(snug_address address);

__attribute__((noreturn)) void snug_report(const char *mistake, uint32_t origin,
                                           snug_address where);
void snug_report_doubt(const char *mistake, uint32_t origin, snug_address where);

/* Under the lock: reports any damage to the heap's structure, guards or poison. */
void snug_audit(void);

/* Under the lock: as live data nears the size of the heap, warns if a linked queue is why. */
void snug_check_queues(void);

/* ---- pointers.c ---- */

/* After marking: checks the declared slots of roots and live objects. Warns of hidden pointers to
 * objects that are `dead`, and once pins are found, to those that may move. */
void snug_check_pointers(bool dead, bool moving);

#endif
