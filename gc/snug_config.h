/** @file
 * Compile-time options. Give every file of a program the same values, or it will not link. */
#ifndef SNUG_CONFIG_H
#define SNUG_CONFIG_H

#ifndef SNUG_MARK_STACK_DEPTH
/** The entries of the mark stack, which take one word of RAM each. An overflow costs time, and
 * never loses an object. Write a plain number, at least 1. */
#define SNUG_MARK_STACK_DEPTH 16
#endif
#if SNUG_MARK_STACK_DEPTH < 1
#error "SNUG_MARK_STACK_DEPTH must be at least 1"
#endif

#ifndef SNUG_CHECKED
/** 1 selects the checked build, which reports each misuse that it can see. It is many times slower,
 * and its objects are larger. snug_check.h describes it. */
#define SNUG_CHECKED 0
#endif
#if SNUG_CHECKED != 0 && SNUG_CHECKED != 1
#error "SNUG_CHECKED must be 0 or 1"
#endif

#ifndef SNUG_WIPE
/** 1 zeroes the memory that objects give up, so that no copy of a secret stays behind.
 *
 * That covers dead objects and old copies before each collection ends, whatever a free, a discard
 * or a shrink releases, and the region in snug_init(). Stacks are not wiped. A dropped key stays
 * until the next full collection, so call snug_collect() or clear it yourself.
 *
 * @cost Each collection also takes time linear in the free memory. */
#define SNUG_WIPE 0
#endif
#if SNUG_WIPE != 0 && SNUG_WIPE != 1
#error "SNUG_WIPE must be 0 or 1"
#endif

/** @cond INTERNAL */
/* Each option that differs from its default joins the names that the linker sees. So files that
 * disagree do not link, and the error names the option. */
#if SNUG_CHECKED
#define SNUG_CHECKED_SUFFIX "_with_SNUG_CHECKED"
#else
#define SNUG_CHECKED_SUFFIX
#endif
#if SNUG_WIPE
#define SNUG_WIPE_SUFFIX "_with_SNUG_WIPE"
#else
#define SNUG_WIPE_SUFFIX
#endif
#if SNUG_MARK_STACK_DEPTH != 16
#define SNUG_DEPTH_SUFFIX "_with_SNUG_MARK_STACK_DEPTH_" SNUG_TEXT(SNUG_MARK_STACK_DEPTH)
#else
#define SNUG_DEPTH_SUFFIX
#endif
#define SNUG_TEXT(number) SNUG_TEXT_(number)
#define SNUG_TEXT_(number) #number
#define SNUG_AS_BUILT(name) __asm__(#name SNUG_CHECKED_SUFFIX SNUG_WIPE_SUFFIX SNUG_DEPTH_SUFFIX)
/** @endcond */

#endif
