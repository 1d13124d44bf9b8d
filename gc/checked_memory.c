/* Guards and poison, which checked.h draws, and what AddressSanitizer is told of them. */
#include "checked.h"

#if SNUG_CHECKED

#define POISON 0xDE000000U
#define TRAILER 0xB5005540U

enum {
    GUARD_BYTE = 0xB5,
    UNSET_BYTE = 0xCD, /* fills a new bytes object */
    LENGTH_MASK = 0x3F,
    TRAILER_TYPE_SHIFT = 15 - SNUG_TYPE_SHIFT,
    POISON_TYPE_SHIFT = 14 - SNUG_TYPE_SHIFT,
    ORIGIN_BITS = SNUG_FIXED | SNUG_TYPE_MASK,
    SHADOWED_SPACES = 8,
};
_Static_assert(SNUG_FIXED == 1 << 23, "poison keeps this bit in place");

static const char overrun[] = "write past the end of an object";
static const char overrun_of_header[] = "write past the end of an object, into the next header";
static const char stale_write[] = "write to reclaimed memory";
static const struct snug_damage sound = {NULL, NULL};

/* ---- AddressSanitizer ---- */

#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define INSTRUMENTED
#endif
#endif
#if defined(__SANITIZE_ADDRESS__) || defined(INSTRUMENTED)
#pragma message "compile gc/ with -fno-sanitize=address, or AddressSanitizer cannot see objects"
#define MAY_SHADOW false /* the heap's own accesses would be reported */
#else
#define MAY_SHADOW true
#endif

void asan_forbid(uintptr_t from, size_t bytes) __asm__("__asan_poison_memory_region")
    __attribute__((weak));
void asan_allow(uintptr_t from, size_t bytes) __asm__("__asan_unpoison_memory_region")
    __attribute__((weak));

/* The spaces that the sanitizer knows of. Addresses are inverted, so that they pin nothing. */
static struct {
    uintptr_t inverse_base;
    size_t bytes;
} shadowed[SHADOWED_SPACES];
static size_t shadowed_count, adopted_count;

/* Allows the first `data_bytes` of the `size` at `object`, and forbids the rest. */
static void shadow(uintptr_t object, size_t data_bytes, size_t size)
{
    for (size_t i = 0; i < shadowed_count; i++) {
        if (object - ~shadowed[i].inverse_base < shadowed[i].bytes) {
            const size_t room = ~shadowed[i].inverse_base + shadowed[i].bytes - object;

            /* The last granule of a space reaches past its region. */
            size -= size == room ? SNUG_GRANULE_BYTES : 0;
            asan_allow(object, data_bytes);
            asan_forbid(object + data_bytes, size > data_bytes ? size - data_bytes : 0);
        }
    }
}

static void begin_shadow(const struct snug_space *space)
{
    /* A frame's memory is used again after its function returns, with no word to the heap. */
    const bool on_stack = space->base > (uintptr_t)__builtin_frame_address(0) &&
                          space->base < (uintptr_t)snug_heap.stack_top;

    if (MAY_SHADOW && asan_forbid && !on_stack && shadowed_count < SHADOWED_SPACES) {
        shadowed[shadowed_count].inverse_base = ~space->base;
        shadowed[shadowed_count++].bytes = space->bytes;
    }
}

static void end_shadows(void)
{
    while (shadowed_count) {
        shadowed_count--;
        asan_allow(~shadowed[shadowed_count].inverse_base,
                   shadowed[shadowed_count].bytes - SNUG_GRANULE_BYTES);
    }
}

/* ---- Words ---- */

static uint32_t poison_for(uint32_t origin)
{
    const uint32_t kind = origin & SNUG_TYPE_MASK;

    return POISON | (origin & SNUG_FIXED) | kind << POISON_TYPE_SHIFT |
           ((kind * 0x2F5 + 0x1EDE) & 0x3FFE);
}

bool snug_is_poison(uint32_t word, uint32_t *origin)
{
    const uint32_t claimed = (word & SNUG_FIXED) | (word >> POISON_TYPE_SHIFT & SNUG_TYPE_MASK);

    if (word != poison_for(claimed)) {
        return false;
    }
    *origin = claimed;
    return true;
}

static uint32_t trailer_for(uint32_t kind, size_t guard_bytes)
{
    return TRAILER | (kind & SNUG_TYPE_MASK) << TRAILER_TYPE_SHIFT | (uint32_t)guard_bytes;
}

static bool is_trailer(uint32_t word, uint32_t *origin)
{
    const uint32_t kind = word >> TRAILER_TYPE_SHIFT & SNUG_TYPE_MASK;

    if (word != trailer_for(kind, word & LENGTH_MASK)) {
        return false;
    }
    *origin = kind;
    return true;
}

static snug_header *trailer_of(uintptr_t object, size_t size)
{
    return snug_header_of(object + size) - 1;
}

static void fill(uintptr_t from, uintptr_t to, uint8_t value)
{
    while (from < to) {
        *(volatile uint8_t *)from++ = value;
    }
}

/* ---- Poison ---- */

/* Freeing a fixed block joins fillers, which leaves their headers and links in free memory. */
static bool is_old_header(uintptr_t address)
{
    const uint32_t word = *(const snug_header *)address;

    return address % SNUG_GRANULE_BYTES &&
           ((snug_is_free(word) && !(word & ~(uint32_t)SNUG_FILLER_BITS)) ||
            (word >> SNUG_FLAGS_SHIFT & 0x1F9F) == SNUG_FIXED >> SNUG_FLAGS_SHIFT);
}

/* A link of 8 bytes shares its upper half with the next header's place. So another old link may
 * follow it directly, and only its lower half can be recognised. */
static uintptr_t past_links(uintptr_t link, uintptr_t end)
{
    const struct snug_space *const space = snug_space_of(link);
    uintptr_t at = link + sizeof(snug_word);

    while (sizeof(snug_word) == SNUG_GRANULE_BYTES && at < end &&
           (!*(snug_header *)at || *(snug_header *)at - (uint32_t)space->base < space->bytes)) {
        at += sizeof(snug_word);
    }
    return at;
}

/* The first word of a filler or new object that is neither poison nor the heap's own; or 0. */
static uintptr_t broken_poison(uintptr_t object, size_t size)
{
    const uintptr_t end = object + size - SNUG_HEADER_BYTES;
    uint32_t expected = poison_for(NO_TYPE);
    uint32_t origin;

    for (uintptr_t at = past_links(object, end); at < end;) {
        const uint32_t word = *(const snug_header *)at;

        if (SNUG_LIKELY(word == expected) || snug_is_poison(word, &origin)) {
            expected = word;
            at += sizeof word;
        } else if (is_old_header(at)) {
            at = past_links(at + sizeof word, end);
        } else {
            return at;
        }
        snug_pace_collection(10);
    }
    return 0;
}

/* ---- Guards ---- */

/* A fixed block that is still being placed, or that an interrupt has freed, is all poison. */
static bool is_blank(uintptr_t object, size_t size)
{
    return (*snug_header_of(object) & SNUG_FIXED) && !broken_poison(object, size);
}

/* The first byte of the guard that has changed, or 0. */
static uintptr_t broken_guard(uintptr_t object, size_t size)
{
    const snug_header *const trailer = trailer_of(object, size);
    const size_t length = *trailer & LENGTH_MASK;

    if (*trailer != trailer_for(*snug_header_of(object), length) || length < GUARD_BYTES ||
        length > size - SNUG_HEADER_BYTES) {
        return (uintptr_t)trailer;
    }
    for (uintptr_t byte = (uintptr_t)(trailer + 1) - length; byte < (uintptr_t)trailer; byte++) {
        if (*(const uint8_t *)byte != GUARD_BYTE) {
            return byte;
        }
    }
    return 0;
}

static void check_guard(uintptr_t object, size_t size)
{
    const uintptr_t where = broken_guard(object, size);

    if (where) {
        snug_report(overrun, *snug_header_of(object) & ORIGIN_BITS, where);
    }
}

size_t snug_checked_data_bytes(uintptr_t object, size_t size)
{
    if (is_blank(object, size)) {
        return 0;
    }
    check_guard(object, size);
    return size - SNUG_HEADER_BYTES - (*trailer_of(object, size) & LENGTH_MASK);
}

size_t snug_checked_largest(size_t size)
{
    return size < SNUG_HEADER_BYTES + GUARD_BYTES ? 0 : size - SNUG_HEADER_BYTES - GUARD_BYTES;
}

/* ---- Free memory ---- */

/* From the top down, so that each dead object's trailer names the words below it. */
static void poison_vacancy(uintptr_t from, uintptr_t to)
{
    uint32_t origin = NO_TYPE;
    uint32_t poison = poison_for(origin);

    for (snug_header *word = (snug_header *)to; (uintptr_t)word-- > from;) {
        if (SNUG_UNLIKELY(*word != poison)) {
            if (snug_is_poison(*word, &origin) || is_trailer(*word, &origin)) {
                poison = poison_for(origin);
            }
            *word = poison;
        }
        snug_pace_collection(10);
    }
}

static void poison_space(const struct snug_space *space)
{
    snug_each_vacancy(space, poison_vacancy);
    for (uintptr_t next = space->base; shadowed_count && next < snug_space_end(space);) {
        const uintptr_t object = next;
        const uint32_t header = *snug_header_of(object);
        const size_t size = snug_size_of(space, object, header);

        shadow(object, snug_is_free(header) ? 0 : snug_checked_data_bytes(object, size), size);
        next += size;
    }
}

void snug_checked_poison(void)
{
    for (const struct snug_space *space = &snug_heap.space; space; space = space->next) {
        poison_space(space);
    }
}

void snug_checked_adopt(bool afresh)
{
    size_t index = 0;

    if (afresh) {
        end_shadows();
        adopted_count = 0;
    }
    for (const struct snug_space *space = &snug_heap.space; space; space = space->next) {
        if (index++ == adopted_count) {
            adopted_count++;
            begin_shadow(space);
            poison_space(space);
        }
    }
}

/* ---- An object's life ---- */

void snug_checked_dress(uintptr_t object, size_t data_bytes, uint32_t kind)
{
    const size_t size = snug_size_of(snug_space_of(object), object, *snug_header_of(object));
    const uintptr_t end = object + size - SNUG_HEADER_BYTES;
    const size_t slack = end - object - data_bytes;
    const uintptr_t guard = end - (slack < LENGTH_MASK ? slack : LENGTH_MASK);
    const uintptr_t stale = broken_poison(object, size);

    if (stale) {
        uint32_t origin = NO_TYPE;
        const uintptr_t below =
            object > snug_space_of(object)->base ? snug_object_at(object - 1) : 0;

        if (below && !is_blank(below, object - below)) {
            check_guard(below, object - below);
        }
        for (uintptr_t at = stale; at < end && !snug_is_poison(*(snug_header *)at, &origin);) {
            at += sizeof(snug_header);
        }
        snug_report(stale_write, origin, stale);
    }
    fill(object, guard, kind == SNUG_KIND_BYTES ? UNSET_BYTE : 0);
    fill(guard, end, GUARD_BYTE);
    *trailer_of(object, size) = trailer_for(kind, end - guard);
    *snug_header_of(object) = (*snug_header_of(object) & ~(uint32_t)SNUG_TYPE_MASK) | kind;
    shadow(object, guard - object, size);
}

void snug_checked_retype(uintptr_t object)
{
    const uint32_t header = *snug_header_of(object);
    snug_header *const trailer =
        trailer_of(object, snug_size_of(snug_space_of(object), object, header));
    uint32_t origin;

    /* A broken guard stays broken. */
    if (is_trailer(*trailer, &origin)) {
        *trailer = trailer_for(header, *trailer & LENGTH_MASK);
    }
}

void snug_checked_free(uintptr_t block)
{
    const uint32_t header = *snug_header_of(block);
    const size_t size = snug_size_of(snug_space_of(block), block, header);

    check_guard(block, size);
    shadow(block, 0, size);
    for (volatile snug_header *word = (snug_header *)block; word <= trailer_of(block, size);) {
        *word++ = poison_for(header);
    }
}

/* ---- Finding damage ---- */

uint32_t snug_origin_at(uintptr_t address)
{
    const struct snug_space *const space = snug_space_of(address);
    const uintptr_t object = space ? snug_find_start(space, address) : 0;
    const bool in_run = address >= snug_run_start() && address < snug_run_end();
    uint32_t origin = NO_TYPE;

    if (object && !in_run && !snug_is_free(*snug_header_of(object))) {
        return *snug_header_of(object) & ORIGIN_BITS;
    }
    /* The words of a dead object's guard follow its data, and are seldom written. */
    for (uintptr_t at = address & ~(uintptr_t)3;
         space && at < snug_space_end(space) - SNUG_HEADER_BYTES &&
         at < address + SNUG_BLOCK_BYTES && !snug_is_poison(*(const snug_header *)at, &origin);) {
        at += sizeof(snug_header);
    }
    return origin;
}

static struct snug_damage inspect_space(const struct snug_space *space)
{
    for (uintptr_t next = space->base; next < snug_space_end(space);) {
        const uintptr_t object = next;
        const bool run = object == snug_run_start() && object < snug_run_end();
        const uint32_t header = run ? SNUG_KIND_FREE : *snug_header_of(object);
        const size_t size = run ? snug_run_end() - object : snug_size_of(space, object, header);
        const bool free = snug_is_free(header);
        const uintptr_t where = free ? broken_poison(object, size) : broken_guard(object, size);

        /* In this order, since an interrupt may free the block meanwhile. */
        if (where && (free || !is_blank(object, size))) {
            return (struct snug_damage){free ? stale_write : overrun, (const void *)where};
        }
        next += size;
        snug_pace_collection(100);
    }
    return sound;
}

struct snug_damage snug_checked_inspect(void)
{
    struct snug_damage damage = sound;

    snug_checked_adopt(false);
    for (const struct snug_space *space = &snug_heap.space; space && !damage.what;
         space = space->next) {
        damage = inspect_space(space);
    }
    return damage;
}

/* Blames the neighbour below for a damaged header if its guard is broken, and a stale pointer for
 * a damaged link. */
static void explain(struct snug_damage damage)
{
    const uintptr_t where = (uintptr_t)damage.where;
    const struct snug_space *const space = snug_space_of(where);
    const uintptr_t below = space && where > space->base ? snug_find_start(space, where - 1) : 0;

    if (below && below != snug_run_start() && !snug_is_free(*snug_header_of(below)) &&
        !is_blank(below, where - below) && broken_guard(below, where - below)) {
        snug_report(overrun_of_header, *snug_header_of(below) & ORIGIN_BITS, where);
    }
    if (space && snug_is_free(*snug_header_of(where)) &&
        !(*snug_header_of(where) & ~(uint32_t)SNUG_FILLER_BITS)) {
        snug_misuse(stale_write, damage.where);
    }
    snug_misuse(damage.what, damage.where);
}

void snug_checked_audit(void)
{
    struct snug_damage damage = snug_verify_structure();

    if (damage.what) {
        explain(damage);
    }
    damage = snug_checked_inspect();
    if (damage.what) {
        snug_misuse(damage.what, damage.where);
    }
}

void snug_checked_diagnose(void)
{
    /* A collection has audited the heap already, and its headers are not at rest. */
    if (!snug_heap.collecting && !snug_port_in_interrupt()) {
        snug_checked_audit();
    }
}

#endif
