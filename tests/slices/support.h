/* What the tests of slices share. */
#ifndef SNUG_TESTS_SLICES_SUPPORT_H
#define SNUG_TESTS_SLICES_SUPPORT_H

#include "check.h"
#include "slices/slices.h"
#include "snug_check.h"

#define NOINLINE __attribute__((noinline))

struct node {
    uintptr_t value;
    struct node *next;
    void *other;
};

/* Declared, and null in each new heap. */
extern void *roots[16];

/* RAM that no collection scans and no region reaches. */
void *spare_memory(void);

/* A heap at the end of RAM, less `short_bytes`; and the same with slices. */
void start_plain_heap(size_t region_bytes, size_t short_bytes);
void start_heap(size_t region_bytes);

/* The clock of such a heap, which ends a slice once it has been read `steps_in_a_slice` times. */
uint32_t count_steps(void);
extern uint32_t steps_in_a_slice;
void use_slices(void);
void expect_no_refusal(const char *reason);

/* These run slices: until `stage`, asking for a collection and a slide if nothing is under way; and
 * until there is no more work. */
void run_to(enum snug_stage stage);
void run_to_rest(void);

struct node *new_node(uintptr_t value);
bool is_node(const struct node *node, uintptr_t value);
void check_heap(void);

/* Clears what earlier calls left below the stack pointer. */
void clear_dead_frames(void);

void seed_random(uint32_t seed);
uint32_t random_below(uint32_t bound);

#endif
