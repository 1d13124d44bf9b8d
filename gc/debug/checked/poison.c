/* Guards and poison, which checked.h draws. */
#include "checked.h"

#define POISON_MARK 0xDE000000U
#define TRAILER_MARK 0xB5001540U

enum {
    GUARD_BYTE = 0xB5,
    UNWRITTEN_BYTE = 0xCD, /* fills a new bytes object */
    TRAILER_LENGTH = 0x3F,
    PATTERN_FLAG = 1 << 23, /* exempt in a trailer; freed by hand in poison */
    PATTERN_KIND_SHIFT = 9, /* from its place in a header */
};

static uint32_t poison_for(uint32_t origin)
{
    return POISON_MARK | (origin & SNUG_FREED_BY_HAND ? PATTERN_FLAG : 0) |
           snug_kind(origin) >> PATTERN_KIND_SHIFT |
           (((origin >> SNUG_KIND_SHIFT) * 0x2F5 + 0x1EDE) & 0x1FFE);
}

bool snug_is_poison(uint32_t word, uint32_t *origin)
{
    const uint32_t claimed =
        snug_kind(word << PATTERN_KIND_SHIFT) | (word & PATTERN_FLAG ? SNUG_FREED_BY_HAND : 0);
    const bool is_poison = word == poison_for(claimed);

    *origin = is_poison ? claimed : *origin;
    return is_poison;
}

static bool is_trailer_for(uint32_t word, uint32_t header)
{
    /* A block gets its name after its guard. */
    header = snug_kind(header) == SNUG_KIND_FIXED_NAMED ? SNUG_KIND_FIXED_SCANNED : header;
    return (word & ~(uint32_t)(PATTERN_FLAG | TRAILER_LENGTH)) ==
           (TRAILER_MARK | snug_kind(header) >> PATTERN_KIND_SHIFT);
}

static snug_header *trailer_of(struct snug_extent object)
{
    return snug_header_of(object.to) - 1;
}

/* ---- Free memory ---- */

/* The headroom makes chunks, and joins them, before there is any block. */
static bool has_old_records(void)
{
    return snug_checked.has_old_records || snug_heap.space.bins;
}

/* Joining free memory leaves the headers of its parts inside it, each with a record after it. */
static bool is_old_header(snug_address address)
{
    const uint32_t word = *(const snug_header *)address;

    return has_old_records() && address % SNUG_GRANULE_BYTES && !snug_is_flagged(word) &&
           (snug_is_free(word) || snug_is_fixed(word));
}

/* The first word of `item` from `record_end` on that is neither poison nor the heap's own; or 0. */
static snug_address broken_poison(struct snug_extent item, snug_address record_end)
{
    uint32_t expected = poison_for(SNUG_KIND_FREE);
    uint32_t origin = 0;

    for (snug_address at = item.from; at < snug_data_end(item); at += sizeof(snug_header)) {
        const uint32_t word = *(const snug_header *)at;

        if (SNUG_LIKELY(word == expected) || snug_is_poison(word, &origin)) {
            expected = word;
        } else if (is_old_header(at)) {
            record_end = at + sizeof word + sizeof(struct snug_hole);
        } else if (at >= record_end) {
            return at;
        }
        if (at % 64 == 0 && snug_is_collecting()) {
            (void)snug_pace(6);
        }
    }
    return 0;
}

void snug_checked_erase(struct snug_chunk *record)
{
    for (volatile snug_header *word = (snug_header *)record; word <= &record->footer;) {
        *word++ = poison_for(SNUG_KIND_FREE);
    }
}

static snug_address broken_filler(struct snug_extent item)
{
    if (snug_is_fixed(*snug_header_of(item.from))) {
        item.to -= sizeof(struct snug_chunk) - SNUG_HEADER_BYTES;
    }
    return broken_poison(item, item.from + sizeof(struct snug_hole));
}

/* From the top down, so that each dead object's trailer names the words below it. */
static void poison_filler(struct snug_extent filler)
{
    const snug_address from = snug_filler_data(filler);
    uint32_t origin = SNUG_KIND_FREE;
    uint32_t poison = poison_for(origin);

    for (snug_header *word = trailer_of(filler); (snug_address)word >= from; word--) {
        if (SNUG_UNLIKELY(*word != poison)) {
            if (is_trailer_for(*word, *word << PATTERN_KIND_SHIFT)) {
                origin = snug_kind(*word << PATTERN_KIND_SHIFT);
            }
            (void)snug_is_poison(*word, &origin);
            *word = poison = poison_for(origin);
        }
        if ((snug_address)word % 64 == 0 && snug_is_collecting()) {
            (void)snug_pace(6);
        }
    }
}

void snug_poison_space(const struct snug_space *space)
{
    SNUG_EACH_ITEM(item, space, space->base, space->end) {
        const uint32_t header = *snug_header_of(item.from);

        if (snug_is_free(header)) {
            poison_filler(item);
        }
        snug_shadow(item, snug_is_unused(header) ? 0 : snug_checked_data_bytes(item));
    }
}

void snug_checked_adopt(const struct snug_space *space)
{
    const struct snug_extent all = {space->base, space->end};

    snug_clear(snug_filler_data(all), snug_data_end(all)); /* an earlier heap's origins */
    poison_filler(all);
    snug_shadow(all, 0);
}

/* ---- Guards ---- */

/* The headroom is all poison, and so is a block that is being freed, but for a chunk's record. That
 * covers all of a small one, so there the record must look right. */
static bool is_blank_block(struct snug_extent item)
{
    const struct snug_chunk *const record = (const struct snug_chunk *)item.to - 1;
    uint32_t origin = 0;

    return snug_is_fixed(*snug_header_of(item.from)) && !broken_filler(item) &&
           (item.to - item.from > 2 * sizeof *record || snug_is_poison(record->footer, &origin) ||
            (snug_address)record->link == item.from);
}

snug_address snug_broken_guard(struct snug_extent object)
{
    const snug_header *const trailer = trailer_of(object);
    const size_t length = *trailer & TRAILER_LENGTH;
    snug_address byte = (snug_address)trailer;

    if (is_trailer_for(*trailer, *snug_header_of(object.from)) && length >= SNUG_GUARD_BYTES &&
        length <= snug_data_end(object) - object.from) {
        for (byte = snug_data_end(object) - length; *(const uint8_t *)byte == GUARD_BYTE;) {
            if (++byte == (snug_address)trailer) {
                return 0;
            }
        }
    }
    /* In this order, since an interrupt may free the block meanwhile. */
    return is_blank_block(object) ? 0 : byte;
}

size_t snug_checked_data_bytes(struct snug_extent object)
{
    const uint32_t header = *snug_header_of(object.from);
    const uint32_t trailer = *trailer_of(object);
    const snug_address where = snug_broken_guard(object);

    if (where) {
        snug_report(SNUG_OVERRUN, snug_kind(header), where);
    }
    return is_trailer_for(trailer, header)
               ? snug_data_end(object) - object.from - (trailer & TRAILER_LENGTH)
               : 0;
}

struct snug_damage snug_verify_guards(void)
{
    SNUG_EACH_SPACE(space) {
        SNUG_EACH_ITEM(item, space, space->base, space->end) {
            const bool is_unused = snug_is_unused(*snug_header_of(item.from));
            const snug_address where = is_unused ? broken_filler(item) : snug_broken_guard(item);

            if (where) {
                return (struct snug_damage){is_unused ? SNUG_STALE_WRITE : SNUG_OVERRUN,
                                            (const void *)where};
            }
        }
    }
    return (struct snug_damage){NULL, NULL};
}

/* ---- An object's life ---- */

static struct snug_extent extent_at(snug_address object)
{
    return (struct snug_extent){object, snug_end_of(snug_space_of(object), object)};
}

/* Reports a write to the memory that `object` was just cut from. */
static void expect_poison(struct snug_extent object)
{
    const struct snug_space *const space = snug_space_of(object.from);
    snug_address where = broken_poison(object, 0);

    if (!where) {
        return;
    }

    const snug_address below =
        object.from > space->base ? snug_start_of(space, object.from - 1) : object.from;
    const bool is_split = snug_is_free(*snug_header_of(below)) && !has_old_records();
    where = broken_poison(object, (is_split ? below : object.from) + sizeof(struct snug_hole));
    if (where) {
        if (below != object.from && !snug_is_unused(*snug_header_of(below))) {
            (void)snug_checked_data_bytes((struct snug_extent){below, object.from});
        }
        *snug_header_of(object.from) = SNUG_KIND_FREE; /* so the report names what was there */
        snug_misuse(SNUG_STALE_WRITE, (const void *)where);
    }
}

void snug_checked_dress(snug_address start, size_t data_bytes, uint32_t kind)
{
    const struct snug_extent object = extent_at(start);
    const snug_address end = snug_data_end(object);
    const size_t slack = end - start - data_bytes;
    const snug_address guard = end - (slack < TRAILER_LENGTH ? slack : TRAILER_LENGTH);
    const bool is_bytes = snug_kind(kind & ~SNUG_KIND_COMPOUND) == SNUG_KIND_BYTES;

    SNUG_ASSERT(start + data_bytes + SNUG_GUARD_BYTES <= end);
    snug_checked.has_old_records |= snug_is_fixed(kind);
    expect_poison(object);
    for (snug_address byte = start; byte < end; byte++) {
        *(volatile uint8_t *)byte = byte >= guard ? GUARD_BYTE : is_bytes ? UNWRITTEN_BYTE : 0;
    }
    *trailer_of(object) =
        TRAILER_MARK | snug_kind(kind) >> PATTERN_KIND_SHIFT | (uint32_t)(end - guard);
    *snug_header_of(start) =
        snug_kind(kind) |
        (snug_is_fixed(kind) ? (uint32_t)((object.to - start) / SNUG_GRANULE_BYTES) : 0);
    snug_shadow(object, guard - start);
}

void snug_checked_exempt(const void *object)
{
    *trailer_of(extent_at((snug_address)object)) |= PATTERN_FLAG;
}

bool snug_is_exempt(struct snug_extent object)
{
    return *trailer_of(object) & PATTERN_FLAG;
}

/* Another task may look at a fixed block at any point in this. So the name goes first, and the
 * guard goes last and all at once. */
void snug_checked_free(struct snug_extent object)
{
    const uint32_t header = *snug_header_of(object.from);
    const uint32_t poison = poison_for(snug_kind(header) | SNUG_FREED_BY_HAND);
    const snug_address guard = object.from + snug_checked_data_bytes(object);
    volatile snug_header *word = (snug_header *)object.from;

    if (snug_kind(header) == SNUG_KIND_FIXED_NAMED) {
        *snug_header_of(object.from) -= SNUG_KIND_FIXED_NAMED - SNUG_KIND_FIXED_SCANNED;
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
    }
    snug_checked.has_old_records = true;
    snug_shadow(object, 0);
    while ((snug_address)(word + 1) <= guard) {
        *word++ = poison;
    }

    const uint32_t interrupts = snug_port_mask();
    while (word <= trailer_of(object)) {
        *word++ = poison;
    }
    snug_port_restore(interrupts);
    if (!snug_is_fixed(header)) {
        *snug_header_of(object.from) = SNUG_KIND_FREE;
    }
}
