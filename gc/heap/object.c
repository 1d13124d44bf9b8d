/* The steps on objects that are not inline. */
#include "checks.h"

static void store_flags(snug_address object, uint32_t header)
{
    SNUG_ASSERT(snug_is_flagged(*snug_header_of(object))); /* FLAGS */
    ((volatile uint8_t *)snug_header_of(object))[1] = (uint8_t)(header >> 8);
}

void snug_set_flag(snug_address object, enum snug_flag flag)
{
    const uint32_t header = *snug_header_of(object);

    SNUG_ASSERT(!snug_is_fixed(header));
    if (snug_is_flagged(header)) {
        store_flags(object, header | flag);
    } else {
        *snug_header_of(object) = snug_kind(header) | SNUG_FLAGGED | flag;
    }
}

void snug_clear_flag(snug_address object, enum snug_flag flag)
{
    const uint32_t header = *snug_header_of(object) & ~(uint32_t)flag;

    if (header & SNUG_ALL_FLAGS) {
        store_flags(object, header);
    } else {
        *snug_header_of(object) = snug_kind(header);
    }
}

const struct snug_type *snug_type_of(snug_address object, uint32_t header)
{
    const struct snug_type *const type =
        snug_numbered_type(snug_heap.types, header & ~SNUG_KIND_COMPOUND);

    SNUG_ASSERT(snug_is_declared(header));
    if ((uintptr_t)type >= (uintptr_t)snug_types_end) {
        snug_damaged(object);
    }
    return type;
}

/* The stores in these two are volatile, or the compiler would call the C library. */
SNUG_FAST void snug_clear(snug_address from, snug_address to)
{
    volatile snug_header *word = (volatile snug_header *)to;

    for (; (snug_address)word >= from + 4 * sizeof *word; word -= 4) {
        word[-1] = 0, word[-2] = 0, word[-3] = 0, word[-4] = 0;
    }
    SNUG_UNROLL(1)
    while ((snug_address)word >= from + sizeof *word) {
        *--word = 0;
    }
    SNUG_UNROLL(1)
    for (volatile uint8_t *byte = (volatile uint8_t *)word; (snug_address)byte > from;) {
        *--byte = 0;
    }
}

SNUG_FAST void snug_copy(void *to, const void *from, size_t bytes)
{
    volatile snug_word *const target = to;
    const volatile snug_word *const source = from;
    size_t i = 0;

    SNUG_UNROLL(2)
    for (; i < bytes / sizeof(snug_word); i++) {
        target[i] = source[i];
    }
    SNUG_UNROLL(1)
    for (i *= sizeof(snug_word); i < bytes; i++) {
        ((volatile uint8_t *)to)[i] = ((const volatile uint8_t *)from)[i];
    }
    SNUG_KEEP(from);
    SNUG_KEEP(to);
}

__attribute__((weak)) void snug_panic(const char *what, const void *where)
{
    snug_port_say(what, where);
    __builtin_trap();
}

void snug_damaged(snug_address where)
{
    if (SNUG_CHECKED) {
        snug_checked_diagnose();
    }
    snug_panic("damaged heap", (const void *)where);
}
