/* The reasons why a heap cannot start, in words. */
#include "prelude.h"

SNUG_APART const char *snug_status_text(enum snug_status status)
{
    switch (status) {
    case SNUG_OK:
        return "no error";
    case SNUG_NO_REGION:
        return "no region: pass one, or have the linker define __snug_heap_start and "
               "__snug_heap_end";
    case SNUG_REGION_TOO_SMALL:
        return "the region is smaller than 64 bytes";
    case SNUG_REGION_TOO_LARGE:
        return "the region is larger than 32 MiB, or reaches the last 4 KiB of the address space; "
               "split it into banks";
    case SNUG_REGION_IN_USE:
        return "the region or its record is already part of the heap, or malloc has started the "
               "heap elsewhere: define snug_malloc_start";
    case SNUG_NO_STACK:
        return "cannot find the stack: call snug_init_with, and set stack_top in its layout";
    case SNUG_NO_STATIC_DATA:
        return "cannot find the static data: call snug_init_with, and set data and bss in its "
               "layout";
    case SNUG_TOO_MANY_TYPES:
        return "more than 507 types are declared; declare each once, in a header if files share it";
    case SNUG_BAD_ROOT:
        return "a SNUG_ROOT is not aligned; take it out of its packed struct";
    case SNUG_BAD_CONTEXT:
        return "called from an interrupt, or before snug_init";
    case SNUG_BAD_SECTIONS:
        return "the sections snug_types and snug_roots were not loaded: have the linker script put "
               "them in flash";
    case SNUG_NOT_WITH_SLICES:
        return "a heap that collects in slices has only one region";
    }
    return "unknown status";
}
