/* What the heap's tests share. */
#ifndef SNUG_TESTS_GC_SUPPORT_H
#define SNUG_TESTS_GC_SUPPORT_H

#include "check.h"
#include "snug.h"

#ifdef __cplusplus
extern "C" {
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define NOINLINE __attribute__((noinline))

#define NODE_BYTES footprint(sizeof(struct node))

#ifdef __linux__
#define ON_HOST 1
#else
#define ON_HOST 0
#endif

struct node {
    struct node *next;
    void *other;
    uintptr_t value; /* undeclared */
};

/* Static data that every new heap finds cleared. */
extern void *roots[8]; /* declared */
extern uintptr_t statics[4];
extern struct snug_range ranges[3];

/* Memory for regions, which no collection scans: at least 8 KiB, and 33 MiB on the host. */
char *memory(void);
size_t memory_bytes(void);
size_t at_most(size_t bytes, size_t limit);

/* A new heap that sees no stack, so that no stale word can decide a test. Its objects must be held
 * in `roots` across anything that may collect. Over 4 KiB, where some constant could lie in the
 * region by chance, it also sees no static data but `statics`. */
void start_heap(size_t region_bytes);
/* A new heap as a bare loop has it. */
void start_heap_with_stack(size_t region_bytes);
/* What the first kind of heap is shown as a stack, and as a preempted task's registers. */
extern struct pretence {
    uintptr_t stack[2], registers[2];
    unsigned lock_depth;
    void (*on_visit)(void); /* called whenever the heap lists the tasks */
} pretence;

struct node *new_node(uintptr_t value);
/* An object that dies at once, and so gives those after it somewhere to move to: allocation runs
 * down, and slides go up. */
void leave_garbage(size_t bytes);
/* The size of an object with `data_bytes` of data. */
size_t footprint(size_t data_bytes);
/* Collects, checks the heap, and returns the live bytes. */
size_t collect(void);

/* Allocates garbage until the heap has collected by itself. */
void turn_over(void);

/* Clears what earlier calls left below the stack pointer. */
void scrub_stack(void);

/* Bytes that are a function of `seed`, and never spell an address. */
void write_pattern(void *bytes, size_t count, unsigned seed);
bool has_pattern(const void *bytes, size_t count, unsigned seed);
bool is_zero(const void *bytes, size_t count);

/* A number below `bound`, from the same sequence in every run. */
size_t random_below(size_t bound);

/* Runs `handler` in an interrupt, and waits for it. */
void in_interrupt(void (*handler)(void));

/* On the host: checks that `call` stops at a trap instruction, and goes on with interrupts
 * unmasked and the lock free. */
void expect_trap(void (*call)(void));

#ifdef __cplusplus
}
#endif
#endif
