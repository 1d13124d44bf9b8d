/* The causes of a refused request, and their cures. GDB and the report page read them from here
 * (tools/heapview/wording.py), so each is one macro of plain string literals. */
#ifndef SNUG_DEBUG_WORDING_H
#define SNUG_DEBUG_WORDING_H

#define SNUG_CAUSE_REQUEST "the request; it would not fit an empty heap"
#define SNUG_CAUSE_LIVE_DATA "live data; %s shows what keeps an object"
#define SNUG_CAUSE_BANKS "live data; no one bank has more than %zu bytes free"
#define SNUG_CAUSE_FULL_AND_PINS "live data, and pins that split what little is free"
#define SNUG_CAUSE_PINS "pins, which split the free memory"
#define SNUG_CAUSE_NONE "none now, unless it needs an alignment or a slab"
#define SNUG_CAUSE_QUEUE                                                                \
    "a stale word may be keeping %zu nodes that have left a linked queue; as you take " \
    "one off, set its link %s+%zu to NULL"

#define SNUG_CURE_FIELD                                                                      \
    "add the field at offset %zu to SNUG_TYPE(%s, ...), or use SNUG_EXACT_TYPE if it is no " \
    "pointer"
#define SNUG_CURE_UNTYPED "give its holder a SNUG_TYPE that names the field at offset %zu"
#define SNUG_CURE_STATIC "SNUG_ROOT(%s), or snug_add_skip if it is no pointer"
#define SNUG_CURE_STACK \
    "keep the pointer in a SNUG_ROOT or a declared field, or wait with SNUG_LOCALS"
#define SNUG_CURE_PIN "call snug_unpin sooner, or allocate it before anything that dies"
#define SNUG_CURE_FIXED "make it a collected object, or allocate it before anything that dies"
#define SNUG_CURE_OTHER "try again later"

#endif
