/* Where the options SNUG_CHECKED and SNUG_WIPE join the heap. debug/ defines these functions, and
 * each call is under a test of its option. */
#ifndef SNUG_HEAP_CHECKS_H
#define SNUG_HEAP_CHECKS_H

#include "state.h"

/* The checked build ends each object with a guard of at least this size. */
#define SNUG_GUARD_BYTES (SNUG_CHECKED ? 8U : 0U)

__attribute__((noreturn)) void snug_misuse(const char *mistake, const void *where);
void snug_checked_init(void);
/* Poisons a space that was just laid out. */
void snug_checked_adopt(const struct snug_space *space);
/* Reports the mistake behind a damaged header, if it can find one. */
void snug_checked_diagnose(void);
/* Reports an allocation from an interrupt, or before snug_init. */
void snug_checked_request(uint32_t kind);
/* Under the lock or masked: checks a new bytes object's poison, and gives it its contents, its
 * guard and the `kind` in its header. */
void snug_checked_dress(snug_address object, size_t data_bytes, uint32_t kind);
/* Under the lock, after an allocation or a failure: stress mode may move everything, `object`
 * included. */
void *snug_checked_allocated(void *object);
/* With no lock held: counts as an allocation for stress mode. */
void snug_checked_stress_point(void);
/* States that a bytes object holds pointers that a feature keeps right. */
void snug_checked_exempt(const void *object);
/* The usable bytes of an object, whose guard it checks. */
size_t snug_checked_data_bytes(struct snug_extent object);
/* Checks the guard of an object that is freed by hand, and poisons it. Any context. */
void snug_checked_free(struct snug_extent object);

/* Poisons the record of a chunk that has left its list. */
void snug_checked_erase(struct snug_chunk *record);

/* Of an object whose guard, if it has one, is to be checked. */
SNUG_INLINE size_t snug_data_bytes(struct snug_extent object)
{
    return SNUG_CHECKED ? snug_checked_data_bytes(object) : snug_data_end(object) - object.from;
}

/* Where a block of the kind SNUG_KIND_FIXED_NAMED keeps its name. */
SNUG_INLINE const char **snug_name_slot(struct snug_extent block)
{
    return (const char **)(block.from + (snug_data_bytes(block) & -sizeof(char *))) - 1;
}

void snug_wipe_init(void);

/* Whether the caller may use the heap. The checked build reports it if not. */
SNUG_INLINE bool snug_may_call(void)
{
    if (SNUG_CHECKED && snug_port_in_interrupt()) {
        snug_misuse("call from an interrupt", NULL);
    }

    const bool may =
        !snug_port_in_interrupt() && (snug_has_started() || snug_start_by_itself(NULL));
    if (SNUG_CHECKED && !may) {
        snug_misuse("call before snug_init", NULL);
    }
    return may;
}

#endif
