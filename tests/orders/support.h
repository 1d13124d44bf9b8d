/* What the tests of pools, linearising, weak references and finalisers share. */
#ifndef SNUG_TEST_ORDERS_H
#define SNUG_TEST_ORDERS_H

#include "check.h"
#include "snug_banks.h"
#include "snug_check.h"
#include "snug_final.h"
#include "snug_linear.h"
#include "snug_pool.h"
#include "snug_weak.h"

/* Whatever such a function leaves on the stack, scrub_stack can remove. */
#define APART static __attribute__((noinline))

/* Starts an empty heap of `bytes`, in memory full of rubbish. All heaps share ARENA_BYTES. */
void start_heap(size_t bytes);

/* Adds a bank of `bytes`, above the last heap or bank. At most twice for one heap. */
struct snug_bank *add_bank(size_t bytes, uint8_t kinds);

void scrub_stack(void);

/* Collects with no stale words on the stack, and checks the heap. */
#define COLLECT() (scrub_stack(), snug_collect(), CHECK(snug_verify(NULL)))

/* Calls a function whose pointers must then be gone. It runs below a gap, since scrub_stack cannot
 * clear the padding at the top of its own frame. */
extern volatile size_t stack_gap_bytes;
#define DO(call)                       \
    do {                               \
        {                              \
            char gap[stack_gap_bytes]; \
            SNUG_KEEP(gap);            \
            (void)(call);              \
            SNUG_KEEP(gap);            \
        }                              \
        scrub_stack();                 \
    } while (0)

/* Allocates garbage until there has been a collection. */
void churn(void);

void seed_random(uint32_t seed);
uint32_t random_below(uint32_t bound);

/* An address in a form that pins nothing. */
uintptr_t hidden(void *const *slot);
#define HIDDEN(variable) hidden((void *const *)&(variable))

#endif
