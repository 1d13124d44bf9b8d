/* The one enumeration of an object's slots, so that marking and updating cannot disagree.
 *
 * The including file defines what the pass that it runs does with each. */
#ifndef SNUG_PHASES_SLOTS_H
#define SNUG_PHASES_SLOTS_H

#include "common.h"

/* The first space's bounds and a pass's own state, copied so that they stay in registers. */
struct pass {
    uintptr_t base, starts;
    size_t bytes;
    uintptr_t *top, unreached;          /* marking */
    bool quick;                         /* marking: in `unreached` */
    uint32_t shift;                     /* updating */
    const struct snug_visitor *visitor; /* visiting */
};

enum pass_name {
    MARKING,
    UPDATING,
    VISITING
};

SNUG_INLINE struct pass begin_pass(void)
{
    const struct snug_space *const space = &snug_heap.space;
    const size_t skipped = QUICK ? snug_heap.unmarked_bytes : 0;

    return (struct pass){.base = space->base + skipped,
                         .starts = space->starts,
                         .bytes = space->bytes - skipped,
                         .top = snug_heap.mark_top,
                         .unreached = snug_heap.unreached,
                         .shift = space->forward_shift};
}

/* What each pass does with a declared slot, and what marking does with any other word. */
#ifndef ONLY_VISITING
static inline void mark_slot(struct pass *pass, uintptr_t pointer);
static inline void mark_word(struct pass *pass, uintptr_t word);
SNUG_HOT void update_slot(const struct pass *pass, snug_word *slot);
#else
#define mark_slot(pass, pointer) __builtin_unreachable()
#define mark_word(pass, word) __builtin_unreachable()
#define update_slot(pass, slot) __builtin_unreachable()
#endif

SNUG_INLINE void on_slot(struct pass *pass, enum pass_name name, snug_word *slot)
{
    if (name == MARKING) { /* NOLINT(bugprone-branch-clone): alike only under ONLY_VISITING */
        mark_slot(pass, *slot);
    } else if (name == UPDATING) {
        update_slot(pass, slot);
    } else {
        pass->visitor->slots((void **)slot, (void **)slot + 1);
    }
}

SNUG_INLINE SNUG_UNCHECKED_READS void on_word(struct pass *pass, enum pass_name name,
                                              const snug_word *word)
{
    if (name == MARKING) {
        mark_word(pass, *word);
    } else if (name == VISITING) {
        pass->visitor->words(word, word + 1);
    }
}

SNUG_INLINE void each_slot(struct pass *pass, enum pass_name name, snug_word *slot, uintptr_t end)
{
    for (; (uintptr_t)slot < end && pace(PACE_OBJECT); slot++) {
        on_slot(pass, name, slot);
    }
}

/* Steps over words whose value is not in [low, low + span), as most are not. It may stop early. */
SNUG_INLINE SNUG_UNCHECKED_READS const snug_word *skip_others(const snug_word *word, uintptr_t end,
                                                              uintptr_t low, size_t span)
{
    for (; TIMES(4) > 1 && (uintptr_t)(word + 4) < end; word += 4) {
        REPEAT(i, 4)
        {
            if (SNUG_UNLIKELY(word[i] - low < span)) {
                return word + i;
            }
        }
    }
    return word;
}

SNUG_INLINE SNUG_UNCHECKED_READS void each_word(struct pass *pass, enum pass_name name,
                                                const snug_word *word, uintptr_t end)
{
    for (; (uintptr_t)word < end && pace(PACE_WORD); word++) {
        word = name == MARKING ? skip_others(word, end, pass->base, pass->bytes) : word;
        on_word(pass, name, word);
    }
}

/* The slots at `first` that `bits` names, lowest first. */
SNUG_INLINE void each_bit(struct pass *pass, enum pass_name name, snug_word *first, uint32_t bits)
{
    for (; bits && pace(PACE_OBJECT); bits >>= 1, first++) {
        if (bits & 1) {
            on_slot(pass, name, first);
        }
    }
}

/* The same for scanned words. */
SNUG_INLINE SNUG_UNCHECKED_READS void each_word_bit(struct pass *pass, enum pass_name name,
                                                    const snug_word *first, uint32_t bits)
{
    for (; bits && pace(PACE_WORD); bits >>= 1, first++) {
        if (bits & 1) {
            on_word(pass, name, first);
        }
    }
}

/* A short cut for builds for speed. An object is *simple* if it is one short struct or a few words.
 * Its neighbours tend to be alike, so a pass keeps the last one's shape. */
enum {
    SIMPLE_WORDS = 8
};

struct shape {
    uint32_t header;
    uint32_t slots, words; /* a bit for each, lowest first */
};
#define NO_SHAPE ((struct shape){SNUG_KIND_FREE | SNUG_MARKED, 0, 0})

/* Whether an object that is not bytes is simple. If so, `shape` becomes its shape. */
SNUG_INLINE bool is_simple(const struct pass *pass, struct shape *shape, uint32_t header)
{
    if (SNUG_LIKELY(header == shape->header)) {
        return true;
    }

    const uint32_t kind = header & SNUG_TYPE_MASK;
    const size_t size = snug_small_size(header);
    uint32_t slots = 0;
    uint32_t words = 0;
    if (kind >= SNUG_KIND_DECLARED) {
        const struct snug_type *const type = snug_type_of(0, header);

        if (type->stride_bytes && snug_size_for(type->stride_bytes) == size) {
            slots = type->declared;
            words = type->scanned;
        }
    } else if (size - 1 < (SIMPLE_WORDS + 1) * sizeof(snug_word)) {
        const uint32_t all = (1U << (size / sizeof(snug_word) - 1)) - 1;

        slots = kind == SNUG_KIND_REFS ? all : 0;
        words = kind == SNUG_KIND_UNTYPED ? all : 0;
    }
    if ((slots | words) - 1 >= (1U << SIMPLE_WORDS) - 1) {
        return false;
    }
    /* Scanned words differ from slots only in a slide, and at the edge of a cell. */
    const bool alike = pass->quick || !(snug_heap.sliding || (EXTENDED && snug_heap.cells));
    *shape =
        alike ? (struct shape){header, slots | words, 0} : (struct shape){header, slots, words};
    return true;
}

/* The slots go without a loop. */
SNUG_INLINE SNUG_UNCHECKED_READS void each_simple(struct pass *pass, enum pass_name name,
                                                  snug_word *first, const struct shape *shape)
{
    const uint32_t bits = shape->slots;

    if (SNUG_UNLIKELY(name != UPDATING && !pass->quick && shape->words)) {
        each_word_bit(pass, name, first, shape->words);
    }
#pragma GCC unroll 8
    for (unsigned i = 0; i < SIMPLE_WORDS; i++) {
        if (SNUG_LIKELY(bits & 1U << i)) {
            on_slot(pass, name, first + i);
            if (i && bits < 2U << i) {
                return;
            }
        } else if (i == 1 && bits < 2) {
            return;
        }
    }
}

/* An object or array of a type that bit masks describe. */
SNUG_INLINE void each_by_mask(struct pass *pass, enum pass_name name, const struct snug_type *type,
                              uintptr_t element, uintptr_t end)
{
    for (; element + type->stride_bytes <= end && pace(PACE_OBJECT);
         element += type->stride_bytes) {
        each_bit(pass, name, (snug_word *)element, type->declared);
        each_word_bit(pass, name, (snug_word *)element, name != UPDATING ? type->scanned : 0);
    }
}

/* Visits the object at [object, end), which is not bytes, a filler or a slab. */
SNUG_INLINE void each_pointer(struct pass *pass, enum pass_name name, uintptr_t object,
                              uint32_t header, uintptr_t end)
{
    const uint32_t kind = header & SNUG_TYPE_MASK;
    const struct snug_type *type = NULL;

    if (kind >= SNUG_KIND_DECLARED) {
        type = snug_type_of(object, header);
        if (SNUG_LIKELY(type->stride_bytes)) {
            each_by_mask(pass, name, type, object, end);
            return;
        }
    }
    /* Anything else is runs of scanned words and runs of slots, by turns. */
    for (uintptr_t at = object; at < end && pace(PACE_SEARCH);) {
        uintptr_t from = kind == SNUG_KIND_REFS ? object : end;
        uintptr_t to = end;

        if (type) {
            const struct snug_field field = type->next_field(type, (uint32_t)(at - object));

            from = field.from < end - object ? object + field.from : end;
            to = field.to < end - object ? object + field.to : end;
        }
        if (name != UPDATING && !(type && type->exact)) {
            each_word(pass, name, (const snug_word *)at, from);
        }
        each_slot(pass, name, (snug_word *)from, to);
        at = to;
    }
}

#endif
