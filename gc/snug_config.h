/* Compile-time options. Give every file of a program the same values. */
#ifndef SNUG_CONFIG_H
#define SNUG_CONFIG_H

/* Mark stack entries, one word of RAM each. Overflow costs a rescan, never an object. */
#ifndef SNUG_MARK_STACK_DEPTH
#define SNUG_MARK_STACK_DEPTH 24
#endif
#if SNUG_MARK_STACK_DEPTH < 1
#error "SNUG_MARK_STACK_DEPTH must be at least 1"
#endif

/* 1 selects the checked build, which names each misuse that it can see. It is many times slower,
 * and objects are larger. */
#ifndef SNUG_CHECKED
#define SNUG_CHECKED 0
#endif
#if SNUG_CHECKED != 0 && SNUG_CHECKED != 1
#error "SNUG_CHECKED must be 0 or 1"
#endif

/* 1 overwrites what a collection, a shrink or a free gives up, so that no copy of a secret stays
 * behind. Each collection then also takes time linear in the free memory. */
#ifndef SNUG_WIPE
#define SNUG_WIPE 0
#endif
#if SNUG_WIPE != 0 && SNUG_WIPE != 1
#error "SNUG_WIPE must be 0 or 1"
#endif

#endif
