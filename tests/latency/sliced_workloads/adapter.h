/* The yardstick's workloads at 200 KB/s: a millisecond passes for each 200 bytes, and then, if
 * SLICED, there is a call of snug_slice, as a kernel's tick would bring. */
#include "../../bench/snug/adapter.h"
#include "../timeline.h"
#include "slices/slices.h"

static __attribute__((noinline)) void pass_time(size_t bytes)
{
    static size_t unpaid_bytes;
    static uint32_t stalls;

    __asm__ volatile("dbg #2" : : : "memory"); /* this is no part of the allocation's span */
    for (unpaid_bytes += bytes + SNUG_HEADER_BYTES; unpaid_bytes >= 200; unpaid_bytes -= 200) {
        __asm__ volatile(".rept 64\n dbg %0\n .endr" : : "i"(MARK_TURN) : "memory");
        if (SLICED) {
            (void)snug_slice();
        }
    }
    if (stalls != snug_slices.done.stalls) {
        board_report("stalls", stalls = snug_slices.done.stalls);
    }
    __asm__ volatile("dbg #1" : : : "memory");
}

#undef HEAP_NEW
#undef heap_bytes
#undef heap_refs
#define HEAP_NEW(name) (pass_time(sizeof(struct name)), snug_new(name))
#define heap_bytes(count) (pass_time(count), snug_bytes(count))
#define heap_refs(count) (pass_time((count) * sizeof(void *)), snug_refs(count))
#define heap_setup(...)       \
    (heap_setup(__VA_ARGS__), \
     SLICED && snug_use_slices(read_cycles, LONGEST_PAUSE, PERCENT) ? board_exit(4) : (void)0)
