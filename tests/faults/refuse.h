/* Included ahead of each of the gateway's sources: makes one of its allocations fail, and gives it
 * the heap of the smallest board so that a run is short. */
#ifndef SNUG_FAULTS_REFUSE_H
#define SNUG_FAULTS_REFUSE_H

#include "snug_kernel.h"

/* Counts an allocation, and is true for the one that $REFUSE names. */
bool refuses(const char *file, int line);
enum snug_status start_small_heap(const struct snug_layout *layout);

#define UNLESS_REFUSED(call) (refuses(__FILE__, __LINE__) ? NULL : (call))

#undef snug_new
#define snug_new(name) ((snug_ctype_##name *)UNLESS_REFUSED(snug_new_any(&snug_type_##name)))
#define snug_bytes(...) UNLESS_REFUSED(snug_bytes(__VA_ARGS__))
#define snug_resize(...) UNLESS_REFUSED(snug_resize(__VA_ARGS__))
#define snug_allocate_waiting(...) UNLESS_REFUSED(snug_allocate_waiting(__VA_ARGS__))
#define snug_init_with(layout) start_small_heap(layout)

#endif
