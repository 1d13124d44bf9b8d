/* The checked build's reports: the mistake, the type and the task, in one line. */
#include "checked.h"

#if SNUG_CHECKED

struct line {
    char text[160];
    size_t length;
};

static void append(struct line *line, const char *text)
{
    while (*text && line->length < sizeof line->text - 1) {
        line->text[line->length++] = *text++;
    }
    line->text[line->length] = '\0';
}

static const char *compose(struct line *line, const char *mistake, uint32_t origin)
{
    const char *const task = snug_heap.scheduler ? snug_heap.scheduler->task_name() : "main";

    line->length = 0;
    append(line, mistake);
    append(line, " (");
    if (!snug_is_free(origin) && snug_names_a_type(origin)) {
        append(line, origin & SNUG_FIXED ? "fixed block of type " : "type ");
        append(line, snug_type_name(0, origin));
        append(line, ", ");
    }
    append(line, snug_port_in_interrupt() ? "in an interrupt of task \"" : "in task \"");
    append(line, task ? task : "?");
    append(line, "\")");
    return line->text;
}

void snug_report(const char *mistake, uint32_t origin, uintptr_t where)
{
    static struct line line; /* an interrupt's stack may be short */

    snug_panic(compose(&line, mistake, origin), (const void *)where);
}

void snug_report_doubt(const char *mistake, uint32_t origin, uintptr_t where)
{
    static struct line line; /* under the lock */

    snug_warn(compose(&line, mistake, origin), (const void *)where);
}

void snug_misuse(const char *mistake, const void *where)
{
    snug_report(mistake, snug_origin_at((uintptr_t)where), (uintptr_t)where);
}

__attribute__((weak)) void snug_warn(const char *what, const void *where)
{
    snug_port_say(what, where);
}

#endif
