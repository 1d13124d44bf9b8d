/* The checked build's reports: the mistake, the type and the task, in one line. */
#include "checked.h"

struct report_line {
    char text[160];
    size_t length;
};

static void append_to_report(struct report_line *line, const char *text)
{
    while (*text && line->length < sizeof line->text - 1) {
        line->text[line->length++] = *text++;
    }
    line->text[line->length] = '\0';
}

static const char *compose_report(struct report_line *line, const char *mistake, uint32_t origin)
{
    const char *const task = snug_running_task().name;

    line->length = 0;
    append_to_report(line, mistake);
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

void snug_report(const char *mistake, uint32_t origin, snug_address where)
{
    static struct report_line line; /* an interrupt's stack may be short */

    snug_panic(compose_report(&line, mistake, origin), (const void *)where);
}

void snug_report_doubt(const char *mistake, uint32_t origin, snug_address where)
{
    static struct report_line line; /* under the lock */

    snug_warn(compose_report(&line, mistake, origin), (const void *)where);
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

void snug_audit(void)
{
    struct snug_damage damage = snug_verify_structure();

    if (damage.what) {
        blame_for_structure(damage);
    }
    damage = snug_verify_guards();
    if (damage.what) {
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
