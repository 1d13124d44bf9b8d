/* Tagged unions. The tag says which members are slots, but for a moment it may be wrong: between
 * the store of the tag and that of the member. So the members of a *held* object, which a stack or
 * a register points into or which is explicitly pinned, are also scanned. That keeps and pins all
 * that they lead to, and a slot whose object stays is never written. */
#include "../heap/features.h"
#include "../heap/pace.h"
#include "../heap/roots.h"
#include "../heap/search.h"

#include "../snug_variant.h"

enum {
    ELEMENT_STEPS = 6 /* to read one tag and find its arm */
};

static struct {
    struct snug_feature feature;
    const struct snug_visitor *visitor; /* that the members of held objects are shown to */
    snug_address last_held;
    bool missed_stacks; /* it attached after this collection had read them */
} variants;

/* Shows `visitor` each run in a set of the words from `at`. */
SNUG_STEP void show_runs(const struct snug_visitor *visitor, snug_word *at, uint32_t set,
                         bool declared)
{
    while (set) {
        const uint32_t gap = snug_port_leading_zeros(set);
        snug_word *const from = at += gap;

        for (set <<= gap; (int32_t)set < 0; set <<= 1) {
            at++;
        }
        if (declared) {
            visitor->slots(from, at);
        } else {
            visitor->words(from, at);
        }
    }
}

static SNUG_APART void show_members(const struct snug_type *type,
                                    const struct snug_visitor *visitor, snug_address from,
                                    snug_address to)
{
    const struct snug_variant *const variant = type->layout;

    for (; to - from >= type->size_bytes && snug_pace(2); from += type->size_bytes) {
        show_runs(visitor, (snug_word *)from, variant->members, false);
    }
}

static SNUG_UNCHECKED_READS void find_held_variants(const snug_word *word, const snug_word *end)
{
    for (; word < end && snug_pace(2); word++) {
        struct snug_space *const space = snug_space_of(*word);
        const snug_address item = space ? snug_search_start(space, *word) : 0;

        if (item && item != variants.last_held && snug_is_declared(*snug_header_of(item))) {
            const struct snug_type *const type = snug_type_of(item, *snug_header_of(item));

            if (type->visit == snug_visit_variant) {
                variants.last_held = item;
                show_members(type, variants.visitor, item,
                             snug_search_end(space, item) - SNUG_HEADER_BYTES);
            }
        }
    }
}

static void show_held_variants(const struct snug_visitor *visitor)
{
    static const struct snug_visitor finder = {.words = find_held_variants};

    if (visitor->words) {
        variants.visitor = visitor;
        variants.last_held = 0;
        variants.missed_stacks = false;
        snug_visit_stacks(&finder);
    }
}

SNUG_STEP uint32_t selected_members(const struct snug_variant *variant, snug_address element)
{
    const snug_address at = element + variant->tag_offset;
    const uint32_t tag = *(const snug_header *)(at - at % 4) >> at % 4 * 8;
    uint32_t slots = 0;

    for (const struct snug_arm *arm = variant->arms; arm < variant->arms_end; arm++) {
        if (!((tag ^ arm->tag) & variant->tag_mask)) {
            slots |= arm->slots;
        }
    }
    return slots;
}

static SNUG_APART uint32_t without_dangling(const struct snug_visitor *visitor,
                                            const snug_word *word, uint32_t slots)
{
    for (uint32_t bit = 1U << 31; bit; bit >>= 1, word++) {
        if (slots & bit && visitor->dangles(*word)) {
            slots ^= bit;
        }
    }
    return slots;
}

/* For a type that is not exact: all of one element but its `slots`. */
static SNUG_APART void show_other_words(const struct snug_visitor *visitor, snug_word *element,
                                        size_t words, uint32_t slots)
{
    show_runs(visitor, element, words < 32 ? ~(slots | ~0U >> words) : ~slots, false);
    if (words > 32) {
        visitor->words(element + 32, element + words);
    }
}

/* No allocation calls this file, so it attaches when marking first meets a variant. */
static SNUG_APART void attach_variants(void)
{
    static const struct snug_hooks hooks = {.roots = show_held_variants};

    if (snug_heap.phase == SNUG_MARKING) {
        variants.missed_stacks = snug_attach(&variants.feature, sizeof variants, &hooks);
    }
}

SNUG_FAST void snug_visit_variant(const struct snug_type *type, const struct snug_visitor *visitor,
                                  snug_address from, snug_address to)
{
    const struct snug_variant *const variant = type->layout;

    if (SNUG_UNLIKELY(!variants.feature.hooks)) {
        attach_variants();
    }
    if (SNUG_UNLIKELY(variants.missed_stacks ||
                      snug_has_flag(*snug_header_of(from), SNUG_PINNED)) &&
        visitor->words) {
        show_members(type, visitor, from, to);
    }
    for (; to - from >= type->size_bytes && snug_spend(&snug_heap.credit, ELEMENT_STEPS);
         from += type->size_bytes) {
        uint32_t slots = selected_members(variant, from);

        if (SNUG_UNLIKELY(visitor->dangles)) {
            slots = without_dangling(visitor, (const snug_word *)from, slots);
        }
        slots |= variant->fields;
        if (visitor->slots) {
            show_runs(visitor, (snug_word *)from, slots, true);
        }
        if (!(type->flags & SNUG_TYPE_IS_EXACT) && visitor->words) {
            show_other_words(visitor, (snug_word *)from, type->size_bytes / sizeof(snug_word),
                             slots);
        }
    }
}
