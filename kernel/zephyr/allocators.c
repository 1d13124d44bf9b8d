/* k_malloc and malloc on fixed blocks. Zephyr defines these names itself, in files that it needs
 * for other things, so the linker's --wrap sends their callers here. */
#include "zephyr_names.h"

#include "snug_fixed.h"

#include <errno.h>
#include <string.h>

/* Take no wrapper's address: GNU ld 2.40 crashes on the debug information for that. */
#define WRAPPER(name) __asm__("__wrap_" #name) __attribute__((used))
#define ORIGINAL(name) __asm__("__real_" #name) __attribute__((weak))

static inline size_t product(size_t count, size_t size)
{
    return size ? snug_array_bytes(0, count, size) : 0;
}

static inline void *cleared(void *block, size_t size)
{
    return block ? memset(block, 0, size) : NULL;
}

#ifdef CONFIG_SNUG_K_MALLOC

/* An interrupt cannot use Snug's heap, so it keeps to the kernel's, if there is one. So does
 * memory that the kernel takes for a thread, and frees with k_free. */
void *kernels_aligned_alloc(size_t alignment, size_t size) ORIGINAL(k_aligned_alloc);
void *kernels_realloc(void *block, size_t size) ORIGINAL(k_realloc);
void kernels_free(void *block) __asm__("__real_k_free");

void *kernel_aligned_alloc(size_t alignment, size_t size) WRAPPER(k_aligned_alloc);
void *kernel_malloc(size_t size) WRAPPER(k_malloc);
void *kernel_calloc(size_t count, size_t size) WRAPPER(k_calloc);
void *kernel_realloc(void *block, size_t size) WRAPPER(k_realloc);
void kernel_free(void *block) WRAPPER(k_free);

static bool is_kernels(const void *block)
{
    struct snug_layout layout;

    snug_port_layout(&layout);
    return (uintptr_t)block >= (uintptr_t)layout.bss.from &&
           (uintptr_t)block < (uintptr_t)layout.bss.to &&
           ((uintptr_t)block < (uintptr_t)layout.region.from ||
            (uintptr_t)block >= (uintptr_t)layout.region.to) &&
           !snug_size(block);
}

void *kernel_aligned_alloc(size_t alignment, size_t size)
{
    if (k_is_in_isr()) {
        return kernels_aligned_alloc ? kernels_aligned_alloc(alignment, size) : NULL;
    }
    return snug_malloc_with(size, alignment);
}

void *kernel_malloc(size_t size)
{
    return k_is_in_isr() ? kernel_aligned_alloc(sizeof(void *), size) : snug_malloc_with(size, 0);
}

void *kernel_calloc(size_t count, size_t size)
{
    return cleared(kernel_malloc(product(count, size)), count * size);
}

void kernel_free(void *block)
{
    (is_kernels(block) ? kernels_free : snug_free)(block);
}

void *kernel_realloc(void *block, size_t size)
{
    if (size == 0) {
        kernel_free(block);
        return NULL;
    }
    if (is_kernels(block)) {
        return kernels_realloc ? kernels_realloc(block, size) : NULL;
    }
    return block ? snug_fixed_resize(block, size) : kernel_malloc(size);
}

#endif

/* With newlib, arch/libc/malloc.c serves instead. */
#if defined(CONFIG_SNUG_MALLOC) && !defined(CONFIG_NEWLIB_LIBC)

void *library_malloc(size_t size) WRAPPER(malloc);
void *library_aligned_alloc(size_t alignment, size_t size) WRAPPER(aligned_alloc);
void *library_memalign(size_t alignment, size_t size) WRAPPER(memalign);
void *library_calloc(size_t count, size_t size) WRAPPER(calloc);
void *library_realloc(void *block, size_t size) WRAPPER(realloc);
void *library_reallocarray(void *block, size_t count, size_t size) WRAPPER(reallocarray);
void library_free(void *block) WRAPPER(free);

static void *or_no_memory(void *block)
{
    if (!block) {
        errno = ENOMEM;
    }
    return block;
}

void *library_malloc(size_t size)
{
    return or_no_memory(snug_malloc_with(size, 0));
}

void *library_aligned_alloc(size_t alignment, size_t size)
{
    return or_no_memory(snug_malloc_with(size, alignment));
}

void *library_memalign(size_t alignment, size_t size)
{
    return library_aligned_alloc(alignment, size);
}

void *library_calloc(size_t count, size_t size)
{
    return cleared(library_malloc(product(count, size)), count * size);
}

void *library_realloc(void *block, size_t size)
{
    if (block && size == 0) {
        snug_free(block);
        return NULL;
    }
    return or_no_memory(snug_fixed_resize(block, size));
}

void *library_reallocarray(void *block, size_t count, size_t size)
{
    return library_realloc(block, product(count, size));
}

void library_free(void *block)
{
    snug_free(block);
}

#endif
