/* The one enumeration of an object's pointers, so that no two passes can disagree about them. */
#ifndef SNUG_HEAP_VISITOR_H
#define SNUG_HEAP_VISITOR_H

#include "state.h"

/* What holds the pointers that a pass over the roots shows next. */
enum snug_holder {
    SNUG_HELD_BY_STATIC, /* slots are declared roots; words are other static data */
    SNUG_HELD_BY_STACK,  /* slots are declared locals; words are the stack and registers */
    SNUG_HELD_BY_COPY,   /* a preempted task may be copying them */
    SNUG_HELD_BY_PIN,
    SNUG_HELD_BY_BLOCK, /* they lie in a fixed block */
    SNUG_HELD_BY_FINALISER,
    SNUG_HELD_BY_FEATURE,
};

/* A pass over pointers. Each range is whole, aligned words. */
struct snug_visitor {
    /* Words that may be pointers, and are never rewritten. NULL for a pass that ignores them. */
    void (*words)(const snug_word *from, const snug_word *to);
    /* Declared slots, each shown once. NULL for a pass that ignores them. */
    void (*slots)(snug_word *from, snug_word *to);
    /* Optional, for reports. `task` is a name, or NULL. */
    void (*holder)(enum snug_holder holder, const char *task);
    /* Optional, for reports: `word` keeps an `object` that it does not point into. If this is NULL,
     * `words` is shown a word that does. */
    void (*near)(const snug_word *word, snug_address object);
    /* Optional, for checks: whether `word` leads nowhere. A variant's member is then not shown as a
     * slot, since its tag may have been stored ahead of it. */
    bool (*dangles)(snug_address word);
};

/* Shows `visitor` the whole words in [from, to), as words or as slots. */
void snug_visit_words(const struct snug_visitor *visitor, snug_address from, snug_address to);
void snug_visit_slots(const struct snug_visitor *visitor, snug_address from, snug_address to);

/* Shows `visitor` the pointers in an object or cell with `header`, whose data is [from, to). */
void snug_visit_pointers(const struct snug_visitor *visitor, uint32_t header, snug_address from,
                         snug_address to);

#endif
