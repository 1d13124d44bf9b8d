/* What AddressSanitizer is told, if the program is linked with it. */
#include "checked.h"

#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define SNUG_IS_INSTRUMENTED
#endif
#endif
#if defined(__SANITIZE_ADDRESS__) || defined(SNUG_IS_INSTRUMENTED)
#pragma message "compile gc/ with -fno-sanitize=address, or AddressSanitizer cannot see objects"
#define SNUG_MAY_SHADOW false /* the heap's own accesses would be reported */
#else
#define SNUG_MAY_SHADOW true
#endif

void snug_asan_forbid(uintptr_t from, size_t bytes) __asm__("__asan_poison_memory_region")
    __attribute__((weak));
void snug_asan_allow(uintptr_t from, size_t bytes) __asm__("__asan_unpoison_memory_region")
    __attribute__((weak));

void snug_shadow(struct snug_extent item, size_t data_bytes)
{
    const snug_address top = (snug_address)snug_heap.stack.to;
    const snug_address limit = (snug_address)snug_heap.stack.from;
    /* A frame's memory is used again after its function returns, with no word to the heap. */
    const bool is_on_stack =
        item.from < top && item.from > (limit ? limit : (snug_address)__builtin_frame_address(0));

    if (SNUG_MAY_SHADOW && snug_asan_forbid && !is_on_stack) {
        /* The last granule of a space reaches past its region. */
        const size_t bytes =
            item.to - item.from - (snug_space_of(item.to) ? 0 : SNUG_GRANULE_BYTES);

        snug_asan_allow(item.from, data_bytes < bytes ? data_bytes : bytes);
        snug_asan_forbid(item.from + data_bytes, data_bytes < bytes ? bytes - data_bytes : 0);
    }
}
