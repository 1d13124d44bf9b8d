/* The checked build's reports: the mistake, the type and the task, in one line. */
#include "checked.h"

#include "../inspect/inspect.h"

struct report_line {
    char text[192];
    size_t length;
};

static struct report_line doubt_line; /* under the lock */

static void append_to_report(struct report_line *line, const char *text)
{
    while (*text && line->length < sizeof line->text - 1) {
        line->text[line->length++] = *text++;
    }
    line->text[line->length] = '\0';
}

static const char *end_report(struct report_line *line, uint32_t origin, const char *task)
{
    append_to_report(line, " (");
    if (!snug_is_unused(origin) && snug_kind_name(origin)) {
        append_to_report(line, snug_is_fixed(origin) ? "fixed block of type " : "type ");
        append_to_report(line, snug_kind_name(origin));
        append_to_report(line, ", ");
    }
    append_to_report(line, snug_port_in_interrupt() ? "in an interrupt of task \"" : "in task \"");
    append_to_report(line, task ? task : "main");
    append_to_report(line, "\")");
    return line->text;
}

static const char *compose_report(struct report_line *line, const char *mistake, uint32_t origin)
{
    line->length = 0;
    append_to_report(line, mistake);
    return end_report(line, origin, snug_running_task().name);
}

void snug_report(const char *mistake, uint32_t origin, snug_address where)
{
    static struct report_line line; /* an interrupt's stack may be short */

    snug_panic(compose_report(&line, mistake, origin), (const void *)where);
}

void snug_report_doubt(const char *mistake, uint32_t origin, snug_address where)
{
    snug_warn(compose_report(&doubt_line, mistake, origin), (const void *)where);
}

__attribute__((weak)) void snug_warn(const char *what, const void *where)
{
    snug_port_say(what, where);
}

uint32_t snug_origin_at(snug_address address)
{
    const struct snug_space *const space = snug_space_of(address);
    const snug_address object = snug_object_at(address);
    uint32_t origin = object ? snug_kind(*snug_header_of(object)) : SNUG_KIND_FREE;

    /* The words of a dead object's guard follow its data, and are seldom written. */
    for (snug_address at = address & -sizeof(snug_header);
         space && !object && at < space->end - SNUG_HEADER_BYTES &&
         at < address + SNUG_BLOCK_BYTES && !snug_is_poison(*(const snug_header *)at, &origin);) {
        at += sizeof(snug_header);
    }
    return origin;
}

void snug_misuse(const char *mistake, const void *where)
{
    snug_report(mistake, snug_origin_at((snug_address)where), (snug_address)where);
}

/* Blames the neighbour below for a damaged header if its guard is broken, and a stale pointer for a
 * damaged link. */
static void blame_for_structure(struct snug_damage damage)
{
    const snug_address where = (snug_address)damage.where;
    const struct snug_space *const space = snug_space_of(where);
    const snug_address below = space && where > space->base ? snug_object_at(where - 1) : 0;

    if (below && snug_broken_guard((struct snug_extent){below, where})) {
        snug_report(SNUG_OVERRUN ", into the next header", snug_kind(*snug_header_of(below)),
                    where);
    }

    const bool is_link =
        space && snug_is_free(*snug_header_of(where)) && !snug_is_flagged(*snug_header_of(where));
    snug_misuse(is_link ? SNUG_STALE_WRITE : damage.what, damage.where);
}

/* Once an idle collection is giving way, searches of the map stop short and sizes look wrong. */
static bool is_real(struct snug_damage damage)
{
    return damage.what && snug_heap.phase != SNUG_GIVING_WAY;
}

void snug_audit(void)
{
    struct snug_damage damage = snug_verify_structure();

    if (is_real(damage)) {
        blame_for_structure(damage);
    }
    damage = snug_verify_guards();
    if (is_real(damage)) {
        snug_misuse(damage.what, damage.where);
    }
}

void snug_checked_diagnose(void)
{
    /* A collection has audited the heap already, and its headers are not at rest. */
    if (!snug_is_collecting() && !snug_port_in_interrupt()) {
        snug_lock();
        snug_audit();
        snug_unlock();
    }
}

void snug_checked_request(uint32_t kind)
{
    if (snug_port_in_interrupt() || !snug_has_started()) {
        snug_report(snug_port_in_interrupt() ? "allocation in an interrupt"
                                             : "allocation before snug_init",
                    snug_kind(kind), 0);
    }
}

static void append_byte_to_report(char byte)
{
    const char text[] = {byte, '\0'};

    append_to_report(snug_inspection()->context, text);
}

static bool warn_of_queue(uintptr_t unused)
{
    struct snug_edge word;

    (void)unused;
    doubt_line.length = 0;
    snug_inspection()->context = &doubt_line;

    const bool is_found = snug_diagnose_queue("", &word);
    if (is_found) {
        snug_warn(end_report(&doubt_line, SNUG_KIND_FREE, word.task), (const void *)word.slot);
    }
    return is_found;
}

void snug_check_queues(void)
{
    const size_t heap_bytes = snug_heap.space.end - snug_heap.space.base;
    const size_t live_bytes = snug_heap.live_bytes;

    SNUG_ASSERT_LOCKED();
    if (live_bytes < heap_bytes / 2) {
        snug_checked.queues_checked_at = 0;
    } else if (live_bytes - heap_bytes / 8 > snug_checked.queues_checked_at) {
        const bool has_warned = snug_inspect_locked(append_byte_to_report, warn_of_queue, 0);

        snug_checked.queues_checked_at = has_warned ? SIZE_MAX : live_bytes;
    }
}
