/* Seeing inside the heap: what fills it, what keeps an object, and what pins it.
 *
 * These calls allocate nothing and use a bounded stack. They find what is live with the
 * collector's own marker and, unless stated, neither reclaim nor move anything. Other tasks are
 * held up until they return. snug_walk.h has the walk over all objects.
 *
 * Context: any task, and the out-of-memory hook. Before snug_init, in an interrupt and inside a
 *          collection they print one line that says so.
 * Cost:    one marking and a few walks over the objects, plus the output, unless stated. */
#ifndef SNUG_INSPECT_H
#define SNUG_INSPECT_H

#include "snug_walk.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Takes the text a byte at a time; lines end in '\n'. It runs under the heap's lock, so it must
 * not wait for another task or change a pointer to any object. It may feed a watchdog. */
typedef void snug_output(char byte);

/* Draws each bank in at most `rows` lines of `columns` characters, and a legend. */
void snug_print_map(snug_output *output, uint8_t columns, uint8_t rows);

/* Lists the live objects and bytes of each type, the 12 largest first.
 *
 * Cost: one marking, and up to two walks for every 8 types in use. */
void snug_print_census(snug_output *output);

/* Prints a chain of pointers from a root to the object that `pointer` lies in. The caller needs a
 * pointer to ask, so words on its own stack that point straight at the object do not count.
 *
 * Cost: two markings for a list of any length, one more for each branch that the path takes off
 *       it, and never more than 27. */
void snug_print_path(snug_output *output, const void *pointer);

/* Checks that the object is garbage once the caller lets go of it, and prints the path if not.
 *
 * Returns: true, with no output, if nothing else keeps it or `pointer` is in no object. False if
 *          it is kept, or if the heap cannot be inspected. */
bool snug_check_dead(snug_output *output, const void *pointer);

/* Lists each word that would keep an object from moving now, and each explicit pin. */
void snug_print_pins(snug_output *output);

/* Says why a request for `size_bytes` fails: the largest types if live data is the cause; the
 * pins in the way and the declaration that would lift each, if they are. It first collects and
 * slides, as the request would. For the size that was last refused, it looks only at the kinds of
 * memory that the request asked for. */
void snug_print_out_of_memory(snug_output *output, size_t size_bytes);

/* Installs an out-of-memory hook that does just that, in place of any other. */
void snug_explain_out_of_memory(snug_output *output);

/* Prints the heap's structure, and no object's contents, for tools/snug_report.py. `label` names
 * the snapshot in the report, and may be NULL.
 *
 * Cost: four walks over the objects, and two passes over the roots. */
void snug_print_snapshot(snug_output *output, const char *label);

#ifdef __cplusplus
}
#endif
#endif
