/* A heap that sees no stack, so that no stale word can decide a test. */
#ifndef SNUG_TESTS_TIMING_SUPPORT_H
#define SNUG_TESTS_TIMING_SUPPORT_H

#include "check.h"
#include "snug.h"

#include "snug_banks.h"

enum {
    MEMORY_BYTES = 96 << 10
};

struct link {
    struct link *next;
    void *other;
    uintptr_t number; /* undeclared */
};

/* No scan reads `memory`, or any static data but `held`, which is declared. */
extern char memory[MEMORY_BYTES];
extern void *held[8];
extern struct snug_bank test_banks[2];
extern unsigned lock_depth;
extern bool task_is_waiting;

/* Starts a heap in the first `bytes` of `memory`. */
void new_heap(size_t bytes);

/* Puts a new link, in memory of `kinds`, at the head of the list in `held[list]`. */
struct link *push_link(size_t list, uint8_t kinds);

/* The length of a list that push_link made. It checks each link's number. */
size_t list_length(size_t list);

/* Collects, checks the heap, and returns the live bytes. */
size_t live_bytes(void);

#endif
