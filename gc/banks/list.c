/* Adding, suspending and resuming banks.
 *
 * A bank is a further space. To suspend it is to take it off the list of spaces, so that nothing
 * knows of its addresses. The pointers that lead out of it are first copied to an untyped object
 * elsewhere, whose words are scanned, and so keep their objects alive and in place. */
#include "../allocate/request.h"
#include "../collect/collect.h"
#include "../collect/trace.h"
#include "../heap/checks.h"
#include "../heap/features.h"
#include "../heap/holes.h"
#include "../heap/pace.h"
#include "../heap/roots.h"
#include "../heap/search.h"

#include "../snug_banks.h"

/* What a struct snug_bank holds. */
struct __attribute__((may_alias)) bank_record {
    struct snug_space space;
    struct snug_range region, self;
    struct bank_record *next; /* in the order of their adding, suspended or not */
    snug_word outward;        /* the copies, while it is suspended; else 0 */
    struct snug_hole *holes;  /* meanwhile, kept from a task that has already chosen the space */
};
_Static_assert(sizeof(struct bank_record) <= sizeof(struct snug_bank), "a bank holds its record");

enum {
    RECENT_COPIES = 8
};

static struct {
    struct snug_feature feature;
    struct bank_record *first;
    /* While pointers are copied out of a bank. */
    const struct bank_record *source;
    snug_word *copies; /* NULL to count them */
    size_t count;
    snug_word recent[RECENT_COPIES]; /* spares most copies of a pointer that many objects share */
} banks;

/* Links the spaces of the banks that are not suspended or `left_out`. The last is linked first,
 * so an interrupt that follows the list at any moment finds it whole. */
static void link_spaces(const struct bank_record *left_out)
{
    struct snug_space *next = NULL;

    for (const struct bank_record *done = NULL; done != banks.first;) {
        struct bank_record *bank = banks.first;

        while (bank->next != done) {
            bank = bank->next;
        }
        if (!bank->outward && bank != left_out) {
            bank->space.next = next;
            next = &bank->space;
            __atomic_signal_fence(__ATOMIC_RELEASE);
        }
        done = bank;
    }
    snug_heap.space.next = next;
}

/* One window over those of `space` and the spaces after it. */
SNUG_STEP struct window hull_from(const struct snug_space *space)
{
    struct snug_extent hull = {UINTPTR_MAX, 0};

    for (; space; space = space->next) {
        hull.from = space->from < hull.from ? space->from : hull.from;
        hull.to = space->from + space->span > hull.to ? space->from + space->span : hull.to;
    }
    return (struct window){NULL, hull.from, hull.to - hull.from, true};
}

static SNUG_FAST SNUG_UNCHECKED_READS uintptr_t trace_all_banks(struct snug_place *stopped,
                                                                uintptr_t credit)
{
    return trace_stack(hull_from(&snug_heap.space), stopped, credit);
}

static SNUG_FAST SNUG_UNCHECKED_READS int32_t push_old_for_all_banks(int32_t credit)
{
    return push_some_old(window_of(&snug_heap.space), hull_from(snug_heap.space.next), credit);
}

static void show_outward(const struct snug_visitor *visitor)
{
    for (struct bank_record *bank = banks.first; bank; bank = bank->next) {
        if (bank->outward) {
            snug_visit_slots(visitor, (snug_address)&bank->outward,
                             (snug_address)(&bank->outward + 1));
        }
    }
}

/* snug_init clears the roots that lead into any space, and reads only the records for that. */
static void relink_for_reset(enum snug_event event)
{
    (void)event;
    for (struct bank_record *bank = banks.first; bank; bank = bank->next) {
        bank->outward = 0;
    }
    link_spaces(NULL);
}

static bool overlaps_region(const struct snug_range *range, struct snug_span region)
{
    return (snug_address)region.from < range->to && range->from < (snug_address)region.to;
}

static SNUG_APART enum snug_status append_bank(struct bank_record *bank, struct snug_span region,
                                               uint8_t kinds)
{
    static const struct snug_hooks hooks = {
        .on = relink_for_reset, .events = SNUG_EVENT(RESET), .roots = show_outward};
    static const struct snug_bank_loops loops = {trace_all_banks, push_old_for_all_banks};
    struct bank_record **link = &banks.first;
    bool is_in_use = overlaps_region(&snug_heap.region, region);

    for (; *link; link = &(*link)->next) {
        is_in_use |= *link == bank || overlaps_region(&(*link)->region, region);
    }
    if (is_in_use || snug_is_collecting()) {
        return is_in_use ? SNUG_REGION_IN_USE : SNUG_BAD_CONTEXT;
    }
    if (snug_slices_refuse("banks")) {
        return SNUG_NOT_WITH_SLICES;
    }
    snug_expect_sharing();
    (void)snug_attach(&banks.feature, sizeof banks, &hooks);
    snug_heap.bank_loops = &loops;
    snug_clear((snug_address)bank, (snug_address)(bank + 1));
    snug_format_space(&bank->space, region);
    bank->space.kinds = kinds;
    snug_insert_range(&bank->region, (snug_address)region.from, (snug_address)region.to,
                      SNUG_USE_REGION);
    /* The record's own addresses would pin the objects that come to lie at them. */
    snug_insert_range(&bank->self, (snug_address)bank, (snug_address)(bank + 1), SNUG_USE_SKIP);
    *link = bank;
    link_spaces(NULL);
    return SNUG_OK;
}

SNUG_APART enum snug_status snug_add_bank(struct snug_bank *bank, void *region, size_t size_bytes,
                                          uint8_t kinds)
{
    const struct snug_span span = {region, (const void *)((snug_address)region + size_bytes)};
    enum snug_status status = snug_may_call() ? snug_check_region(span) : SNUG_BAD_CONTEXT;

    if (status == SNUG_OK) {
        snug_lock();
        status = append_bank((struct bank_record *)bank, span, kinds);
        snug_unlock();
        snug_erase_tracks();
    }
    return status;
}

SNUG_APART void snug_set_first_kinds(uint8_t kinds)
{
    snug_heap.space.kinds = kinds;
}

/* ---- Suspending ---- */

/* Another bank counts even if it is suspended, since it may be resumed first. */
static bool leads_outward(snug_address word)
{
    bool leads = snug_in_space(&snug_heap.space, word);

    for (const struct bank_record *bank = banks.first; bank; bank = bank->next) {
        leads |= bank != banks.source && snug_in_space(&bank->space, word);
    }
    return leads;
}

static SNUG_UNCHECKED_READS void copy_outward_words(const snug_word *word, const snug_word *end)
{
    for (; word < end && snug_pace(2); word++) {
        snug_word *const recent = &banks.recent[*word / SNUG_GRANULE_BYTES % RECENT_COPIES];

        if (*word != *recent && leads_outward(*word)) {
            *recent = *word;
            if (banks.copies) {
                banks.copies[banks.count] = *word;
            }
            banks.count++;
        }
    }
}

static void copy_outward_slots(snug_word *slot, snug_word *end)
{
    copy_outward_words(slot, end);
}

static void copy_outward(const struct bank_record *bank, snug_word *copies)
{
    static const struct snug_visitor copier = {.words = copy_outward_words,
                                               .slots = copy_outward_slots};

    snug_clear((snug_address)&banks.source, (snug_address)(banks.recent + RECENT_COPIES));
    banks.source = bank;
    banks.copies = copies;
    SNUG_EACH_ITEM(item, &bank->space, bank->space.base, bank->space.end) {
        const uint32_t header = *snug_header_of(item.from);

        SNUG_ASSERT(snug_kind(header) != SNUG_KIND_CELLS); /* a slab's link makes its bank needed */
        if (snug_holds_pointers(header)) {
            snug_visit_pointers(&copier, header, item.from, snug_data_end(item));
        }
    }
}

static void count_words_inside(const snug_word *word, const snug_word *end)
{
    banks.count += word < end && snug_in_space(&banks.source->space, (snug_address)word);
}

static void count_slots_inside(snug_word *slot, snug_word *end)
{
    count_words_inside(slot, end);
}

static void count_slots_leading_in(snug_word *slot, snug_word *end)
{
    for (; slot < end; slot++) {
        banks.count += snug_in_space(&banks.source->space, *slot);
    }
}

/* Whether collections must read the bank: it has a stack, a scanned block, a range or a feature's
 * record. Or whether a feature keeps an object there that it is yet to use. */
static bool is_needed(const struct bank_record *bank)
{
    static const struct snug_visitor rewritten = {.slots = count_slots_inside};
    static const struct snug_visitor scanned = {.words = count_words_inside};
    static const struct snug_visitor kept = {.words = count_words_inside,
                                             .slots = count_slots_leading_in};

    banks.source = bank;
    banks.count = 0;
    snug_visit_roots(&rewritten);
    snug_visit_roots(&scanned);
    for (const struct snug_range *range = snug_heap.ranges; range; range = range->next) {
        banks.count += snug_in_space(&bank->space, (snug_address)range);
    }
    SNUG_EACH_FEATURE(feature) {
        if (feature != &banks.feature && feature->hooks->roots) {
            feature->hooks->roots(&kept);
        }
    }
    return banks.count;
}

/* Under the lock. */
static void suspend(struct bank_record *bank)
{
    SNUG_ASSERT_LOCKED();
    /* The dead need no copies, and features give up the memory that they keep in hand. */
    snug_expect_objects();
    (void)snug_collect_for(SNUG_THOROUGH, 0, 0);
    if (is_needed(bank)) {
        return;
    }
    copy_outward(bank, NULL);

    const size_t bytes = banks.count * sizeof(snug_word);
    struct snug_request request = {.data_bytes = bytes,
                                   .granules = snug_granules_for(bytes + SNUG_GUARD_BYTES),
                                   .kind = SNUG_KIND_UNTYPED};

    link_spaces(bank);

    snug_word *const copies = snug_finish(snug_take_object(&request), bytes, request.kind);
    if (copies) {
        copy_outward(bank, copies);
        bank->outward = (snug_address)copies;
        bank->holes = bank->space.holes;
        bank->space.holes = NULL;
    }
    link_spaces(NULL);
}

static struct bank_record *added_bank(const struct snug_bank *bank)
{
    struct bank_record *record = banks.first;

    while (record && (const void *)record != bank) {
        record = record->next;
    }
    return record;
}

static void *suspend_locked(uintptr_t bank, uintptr_t unused, const void *stack_pointer)
{
    struct bank_record *const record = added_bank((const struct snug_bank *)bank);

    (void)unused;
    snug_lock();
    if (record && !record->outward && !snug_is_collecting()) {
        snug_heap.stack_pointer = stack_pointer;
        suspend(record);
    }
    snug_unlock();
    return record && record->outward ? record : NULL;
}

SNUG_APART bool snug_suspend_bank(struct snug_bank *bank)
{
    return snug_may_call() && snug_port_enter((uintptr_t)bank, 0, suspend_locked);
}

SNUG_APART bool snug_resume_bank(struct snug_bank *bank)
{
    struct bank_record *const record = snug_may_call() ? added_bank(bank) : NULL;

    if (record) {
        snug_lock();
        if (record->outward && !snug_is_collecting()) {
            record->space.holes = record->holes;
            record->outward = 0;
            link_spaces(NULL);
            snug_heap.has_stale_pins = true; /* collections may have passed its own by */
        }
        snug_unlock();
    }
    return record && !record->outward;
}
