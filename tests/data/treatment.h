/* Tells from a slide how the heap treats a word of an object. */
#ifndef SNUG_TESTS_DATA_TREATMENT_H
#define SNUG_TESTS_DATA_TREATMENT_H

#include "gc/support.h"

#include <string.h>

/* Stores a pointer to a new node in the word, and tells from a slide how the heap treats it. */
static inline char treatment_of(void *word)
{
    const size_t before = collect();
    leave_garbage(8);

    void *const node = new_node(0);
    void *after = NULL;
    memcpy(word, &node, sizeof node);

    const size_t live_bytes = collect();
    memcpy(&after, word, sizeof after);
    memset(word, 0, sizeof after);
    return live_bytes == before ? '-' : after == node ? '?' : 'S';
}

static inline void *packed(void *object)
{
    roots[0] = object;
    collect();
    return roots[0];
}

#define DECLARED(field) CHECK_EQ(treatment_of((void *)&(field)), 'S')
#define SCANNED(field) CHECK_EQ(treatment_of((void *)&(field)), '?')
#define UNREAD(field) CHECK_EQ(treatment_of((void *)&(field)), '-')

#endif
