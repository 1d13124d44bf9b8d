/* Functions that hold local pointers while the heap slides. generate.py writes them by the
 * hundred, and each must give the same result with slides as without.
 *
 * Only declared roots lead to the two objects. So one that a function does not visibly hold is
 * moved, and the function then reads or writes the wrong bytes. */
#ifndef SNUG_COMPILERS_CASES_H
#define SNUG_COMPILERS_CASES_H

#include <stddef.h>
#include <stdint.h>

#include "snug_compiler.h"

#ifdef __cplusplus
extern "C" {
#endif

struct test_case {
    uint32_t (*function)(int, int, int, int, int, int);
    int arguments[6];
    uint16_t object_bytes[2];
    uint16_t cursor_bytes[2]; /* how far into its object each cursor points */
};

extern const struct test_case cases[];
extern const size_t case_count;

extern void *objects[2];
extern char *cursors[2];

/* A call that may slide the heap. Returns a number that depends on how many came before. */
uint32_t step(void);

/* helpers.c has these, so only link-time optimisation sees into them. */
void *add_bytes(void *pointer, int bytes);
uint32_t read_after_step(const void *pointer, int index, int bias);
ptrdiff_t bytes_between(const void *from, const void *to);

#ifdef __cplusplus
}
#endif
#endif
