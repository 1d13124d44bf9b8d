/** @file
 * Collecting in slices: pauses that do not grow with the heap. It needs the MPU of Armv7-M or
 * Armv8-M Mainline, or the PMP of RV32. docs/slices.md says when to choose it. */
#ifndef SNUG_SLICES_H
#define SNUG_SLICES_H

#include "snug.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Has the heap collect in slices, until the next snug_init(). Something must then call
 * snug_slice(). A later call changes the three settings.
 *
 * Slices take the fault vectors, and up to six free regions of the MPU, which the program must then
 * leave alone. A fault that is not theirs goes on to the program's handler. Each stack must be
 * static or a fixed block. Weak references, finalisers, pools and banks are refused.
 *
 * @param now Reads a clock that counts up, and wraps at 2^32. It must not use the heap.
 * @param longest_pause The time for one slice, from 4 to 2^24 counts of that clock. Reading the
 *     roots is never divided, and may take longer.
 * @param percent The most of the processor's time that slices may take, from 1 to 100. The faults
 *     that a task's stores cause are extra.
 * @return NULL; or the reason for a refusal, and then the heap works as before.
 * @context A task or `main`: after snug_init() and after the program has set up the MPU, and before
 *     it makes fixed blocks.
 * @cost Takes 1.6% of the region and up to 1 KiB from the heap. */
const char *snug_use_slices(uint32_t (*now)(void), uint32_t longest_pause, unsigned percent);

/** Runs one slice, if there is work to do and the tasks have had their share of time. A bare loop
 * calls it on each turn. It also serves as an idle hook, in place of snug_idle().
 *
 * @return Whether there is more work. If not, the chip may sleep.
 * @context A task or `main`. Objects may move, as in any allocation. */
bool snug_slice(void);

/** Asks the coming slices for what snug_collect() does at once: a collection, and then a slide.
 *
 * The slide stops if another collection falls due. It leaves in place an object that is over 4 KiB,
 * or over 1 KiB with pointers, or that many others point to.
 *
 * @context Any. */
void snug_collect_in_slices(void);

/** What slices have done. Counters wrap. */
struct snug_slice_stats {
    uint32_t slices;      /**< Slices that were run. */
    uint32_t collections; /**< Collections that they finished. */
    uint32_t slides;      /**< Slides that they finished. */
    uint32_t faults;      /**< Stores that the barrier stopped and resumed. */
    uint32_t longest;     /**< The longest slice, in counts of the clock. */
    uint32_t waits;       /**< Allocations that had to wait for slices, while other tasks ran. */
    uint32_t stalls;      /**< Allocations that fell back to a whole collection. */
    const char *refused;  /**< The last feature that was refused because of slices, or NULL. */
};

/** Returns those figures, which are all zero unless slices are in use.
 *
 * @context Any. */
struct snug_slice_stats snug_slices_done(void);

#ifdef __cplusplus
}
#endif
#endif
