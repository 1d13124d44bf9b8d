/* One heap over several RAM banks.
 *
 * Pointers may lead from any bank to any other. An object stays in its bank, and each bank slides
 * on its own. An ordinary allocation takes the first region while it has room, then the banks in
 * the order of their adding, and only then collects. */
#ifndef SNUG_BANKS_H
#define SNUG_BANKS_H

#include "snug.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What a bank's memory is good for. Bits up to 0x80 are the program's to name. */
enum snug_memory {
    SNUG_MEMORY_DMA = 1,
    SNUG_MEMORY_FAST = 2,
    SNUG_MEMORY_EXTERNAL = 4,
};

/* Opaque, and static or in a fixed block. */
struct snug_bank {
    uintptr_t opaque[26];
};

/* Adds `region`, whose memory is of the given `kinds`, until the next snug_init.
 *
 * Returns: SNUG_OK, or why not; nothing has then changed.
 * Cost:    as snug_init. Marking is slower once there is a bank. */
enum snug_status snug_add_bank(struct snug_bank *bank, void *region, size_t size_bytes,
                               uint8_t kinds);

/* States the kinds of the region given to snug_init, which has none until then. */
void snug_set_first_kinds(uint8_t kinds);

/* Stops the heap from reading or writing `bank`, so that its memory may sleep. Its objects are
 * kept, and what they point to elsewhere stays alive and in place. The program may keep pointers to
 * them, but must not follow those or pass them to the heap until snug_resume_bank.
 *
 * Returns: false, with the bank still in use, if other memory has no room for a word for each
 *          pointer that leads out of it, or if it holds what collections read; see docs/banks.md.
 * Cost:    snug_collect, and two passes over the bank's objects. */
bool snug_suspend_bank(struct snug_bank *bank);

/* Its contents must be as they were. Returns false if `bank` was never added. */
bool snug_resume_bank(struct snug_bank *bank);

/* As snug_stats, but `total_bytes`, `free_bytes` and `largest_bytes` count only memory that has
 * every one of `kinds`. Neither counts a suspended bank. */
struct snug_stats snug_stats_in(uint8_t kinds);

/* As the calls without `_in`, from a bank that has every one of `kinds`. NULL at once if no such
 * bank could hold the object. snug_resize keeps an object in memory of its bank's kinds. */
#define snug_new_in(kinds, name)                                      \
    ((snug_ctype_##name *)snug_allocate_in(sizeof(snug_ctype_##name), \
                                           snug_kind_of(&snug_type_##name), (kinds)))
#define snug_new_array_in(kinds, name, count) \
    ((snug_ctype_##name *)snug_allocate_in(SNUG_ARRAY_REQUEST(name, count), (kinds)))
#define snug_alloc_in(kinds, size_bytes) snug_allocate_in((size_bytes), SNUG_KIND_UNTYPED, (kinds))
#define snug_bytes_in(kinds, size_bytes) snug_allocate_in((size_bytes), SNUG_KIND_BYTES, (kinds))
#define snug_refs_in(kinds, count) \
    snug_allocate_in(snug_array_bytes(0, (count), sizeof(void *)), SNUG_KIND_REFS, (kinds))

void *snug_allocate_in(size_t data_bytes, uint32_t kind, uint8_t kinds);

#ifdef __cplusplus
}
#endif
#endif
