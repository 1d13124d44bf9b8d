/** @file
 * Printing what fills the heap, what keeps an object alive, and what pins it.
 *
 * These functions allocate nothing, and need 1.25 KiB of stack when optimised. Unless stated
 * otherwise, they neither free nor move anything, and cost one marking and a few walks over the
 * objects. Other tasks wait until the last byte is out.
 *
 * Any task may call them, and so may the out-of-memory hook. Before snug_init(), in an interrupt
 * handler and inside a collection, they only print a line that says so. */
#ifndef SNUG_INSPECT_H
#define SNUG_INSPECT_H

#include "snug_walk.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Takes the text one byte at a time. Lines end in a line feed. It runs under the heap's lock, so
 * it must not wait for another task or change a pointer to any object. It may feed a watchdog. */
typedef void snug_output(char byte);

/** Draws each bank in at most `rows` lines of `columns` characters, with a legend. */
void snug_print_map(snug_output *output, uint8_t columns, uint8_t rows);

/** Lists the live objects and bytes of each type, with the 12 largest first. Named fixed blocks are
 * listed by name.
 *
 * @cost One marking, and up to two walks for every 8 types in use. */
void snug_print_census(snug_output *output);

/** Prints a chain of pointers from a root to the object that `pointer` lies in.
 *
 * Words on the caller's own stack that point straight at the object do not count. The chain need
 * not be the shortest. After 40 lines or 24 branches, it skips to its last step.
 *
 * @cost Two markings for a list of any length, one more for each branch that the path takes off
 *     it, and never more than 27. */
void snug_print_path(snug_output *output, const void *pointer);

/** Checks that an object will be garbage once the caller lets go of it, and prints its path if not.
 *
 * @return True, with no output, if nothing else keeps the object or `pointer` is in no object.
 *     False if it is kept, or if the heap cannot be inspected. */
bool snug_check_dead(snug_output *output, const void *pointer);

/** Lists each word that would keep an object from moving now, and each explicit pin. */
void snug_print_pins(snug_output *output);

/** Says why a request for `size_bytes` fails.
 *
 * It first collects and compacts, as the request would. If live data is the cause, it names the
 * largest types. If pins are, it names each, and the declaration that would remove it. For the
 * size that was last refused, it counts only the kinds of memory that the request asked for. */
void snug_print_out_of_memory(snug_output *output, size_t size_bytes);

/** Installs an out-of-memory hook that calls snug_print_out_of_memory(), in place of any other. */
void snug_explain_out_of_memory(snug_output *output);

/** Prints the heap's structure, but no object's contents, for tools/snug_report.py. `label` names
 * the snapshot in the report, and may be NULL.
 *
 * @cost Four walks over the objects, and two passes over the roots. */
void snug_print_snapshot(snug_output *output, const char *label);

#ifdef __cplusplus
}
#endif
#endif
