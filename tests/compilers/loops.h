/* Code that tempts an optimiser to keep only a pointer that lies outside its object. */
#ifndef SNUG_COMPILERS_LOOPS_H
#define SNUG_COMPILERS_LOOPS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct loop {
    const char *name;
    uint32_t (*sum)(void); /* reads the arrays that make_arrays left in declared roots */
    size_t element_bytes;
    bool calls; /* it calls loop_hook between its reads */
};

extern const struct loop loops[];
extern const size_t loop_count;

extern void (*volatile loop_hook)(void);

/* Makes the arrays for `loop`. `make_gap` allocates garbage, which goes below each. */
void make_arrays(const struct loop *loop, void (*make_gap)(void));

#endif
