/** @file
 * One heap over several RAM banks.
 *
 * Pointers may lead from any bank to any other. An object stays in its bank, and each bank is
 * compacted on its own. An ordinary allocation takes the first region while that has room, then
 * the banks in the order in which they were added, and only then collects.
 *
 * A bank has *kinds*, which are bits that say what its memory is good for. The allocations that
 * end in `_in` use only a bank that has every kind that they name, and return NULL at once if no
 * such bank could hold the object. snug_resize() keeps an object in memory of its bank's kinds. */
#ifndef SNUG_BANKS_H
#define SNUG_BANKS_H

#include "snug.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Kinds of memory. The program may give its own meanings to the other bits, up to 0x80. */
enum snug_memory {
    SNUG_MEMORY_DMA = 1,      /**< DMA can reach it. */
    SNUG_MEMORY_FAST = 2,     /**< It is faster than other RAM. */
    SNUG_MEMORY_EXTERNAL = 4, /**< It is outside the chip. */
};

/** The heap's record of a bank. Make it static, or put it in a fixed block. */
struct snug_bank {
    uintptr_t opaque[26]; /**< Private. */
};

/** Adds `region`, whose memory is of the given `kinds`, to the heap until the next snug_init().
 *
 * @return #SNUG_OK, or the reason why not. After a failure nothing has changed.
 * @cost As snug_init(). Marking is slower once there is a bank. */
enum snug_status snug_add_bank(struct snug_bank *bank, void *region, size_t size_bytes,
                               uint8_t kinds);

/** Sets the kinds of the region that was given to snug_init(), which has none until then. */
void snug_set_first_kinds(uint8_t kinds);

/** Stops the heap from reading or writing `bank`, so that its memory may sleep.
 *
 * Its objects are all kept, and what they point to elsewhere stays alive and in place. The program
 * may keep pointers to them, but must not follow those or pass them to Snug until
 * snug_resume_bank().
 *
 * Ordinary allocations spill into any bank once the memory before it is full, and would sleep with
 * it. So add such a bank last, and use the `_in` allocations for what must stay awake.
 *
 * @return False, with the bank still in use, if other memory has no room for one word for each
 *     pointer that leads out of the bank. Also false if the bank holds something that collections
 *     must read: a stack, a scanned fixed block, a registered range, a pool, a weak reference, a
 *     finaliser or an object whose finaliser is due.
 * @cost snug_collect(), and two passes over the bank's objects. */
bool snug_suspend_bank(struct snug_bank *bank);

/** Puts a suspended bank back into use. Its contents must be unchanged.
 *
 * @return False if `bank` was never added. */
bool snug_resume_bank(struct snug_bank *bank);

/** Like snug_stats(), but `total_bytes`, `free_bytes` and `largest_bytes` count only memory that
 * has every one of `kinds`. Neither function counts a suspended bank. */
struct snug_stats snug_stats_in(uint8_t kinds);

/** Like snug_new(), from a bank that has all of `kinds`. */
#define snug_new_in(kinds, name)                                      \
    ((snug_ctype_##name *)snug_allocate_in(sizeof(snug_ctype_##name), \
                                           snug_kind_of(&snug_type_##name), (kinds)))

/** Like snug_new_array(), from a bank that has all of `kinds`. */
#define snug_new_array_in(kinds, name, count) \
    ((snug_ctype_##name *)snug_allocate_in(SNUG_ARRAY_REQUEST(name, count), (kinds)))

/** Like snug_alloc(), from a bank that has all of `kinds`. */
#define snug_alloc_in(kinds, size_bytes) snug_allocate_in((size_bytes), SNUG_KIND_UNTYPED, (kinds))

/** Like snug_bytes(), from a bank that has all of `kinds`. */
#define snug_bytes_in(kinds, size_bytes) snug_allocate_in((size_bytes), SNUG_KIND_BYTES, (kinds))

/** Like snug_refs(), from a bank that has all of `kinds`. */
#define snug_refs_in(kinds, count) \
    snug_allocate_in(snug_array_bytes(0, (count), sizeof(void *)), SNUG_KIND_REFS, (kinds))

/** @cond INTERNAL */
void *snug_allocate_in(size_t data_bytes, uint32_t kind, uint8_t kinds);
/** @endcond */

#ifdef __cplusplus
}
#endif
#endif
