/* Snug: a garbage-collected, compacting heap with ordinary C pointers.
 *
 * An object lives while a pointer into it, or just past its end, is held in a declared slot, a
 * stack, a register, static data or an object that is scanned. A collection may move an object
 * whose pointers are all in declared slots, and rewrites those. Any other pointer pins it.
 *
 * Unless a contract says otherwise, a call may be made by any task and not by an interrupt. */
#ifndef SNUG_H
#define SNUG_H

#include "snug_compiler.h"

#include "detail/declare.h"
#include "snug_port.h"

#define SNUG_VERSION "0.2.0"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Starting ---- */

enum snug_status {
    SNUG_OK,
    SNUG_NO_REGION,
    SNUG_REGION_TOO_SMALL,
    SNUG_REGION_TOO_LARGE,
    SNUG_REGION_IN_USE,
    SNUG_NO_STACK,
    SNUG_NO_STATIC_DATA,
    SNUG_TOO_MANY_TYPES,
    SNUG_BAD_ROOT,
    SNUG_BAD_CONTEXT,
    SNUG_BAD_SECTIONS,
};

/* Makes an empty heap in `region`, which needs no alignment or clearing. NULL takes the region
 * between the linker's __snug_heap_start and __snug_heap_end. An earlier heap is forgotten, with
 * its ranges and hooks, and each SNUG_ROOT that led into it becomes NULL. But once malloc has used
 * it, it is kept, and any other region is refused.
 *
 * Returns: SNUG_OK, or why the heap cannot start; nothing has then changed.
 * Context: before any other task uses the heap.
 * Cost:    clears 3.3% of the region. */
enum snug_status snug_init(void *region, size_t size_bytes) SNUG_AS_BUILT(snug_init);

/* The same, for a linker script whose symbols Snug does not know. Start from snug_port_layout,
 * or from zeros, and fill in the rest. */
enum snug_status snug_init_with(const struct snug_layout *layout) SNUG_AS_BUILT(snug_init_with);

/* Define this to have the heap start by itself at the first allocation, as from a constructor. It
 * calls snug_init, and a failure is a panic. Without it, malloc and pvPortMalloc start the heap by
 * snug_init(NULL, 0), and other allocations return NULL until snug_init. */
enum snug_status snug_malloc_start(void);

/* What `status` means, and what to do about it. Any context. */
const char *snug_status_text(enum snug_status status);

/* ---- Declaring ---- */

/* SNUG_TYPE(name, C type, pointer fields...) declares a type for snug_new, at file scope.
 *
 * Each of up to 32 fields is a pointer or an array of pointers, and may be nested, as in
 * `link.next` or `ports[1].name`. It must always hold a real pointer or null. The struct's other
 * words are scanned, so a pointer that is left out pins its object. */
#define SNUG_TYPE(name, ...) SNUG_DEFINE_PLAIN(name, false, SNUG_FIRST(__VA_ARGS__), __VA_ARGS__)

/* The same, and states that the type holds no other pointers: its other words are not read. */
#define SNUG_EXACT_TYPE(name, ...) \
    SNUG_DEFINE_PLAIN(name, true, SNUG_FIRST(__VA_ARGS__), __VA_ARGS__)

/* SNUG_FLEX_TYPE(name, tail, C type, pointer fields...) is for a struct that ends in the flexible
 * array member `tail`. If its elements are pointers, they are declared. */
#define SNUG_FLEX_TYPE(name, tail, ...) \
    SNUG_DEFINE_FLEXIBLE(name, false, tail, SNUG_FIRST(__VA_ARGS__), __VA_ARGS__)
#define SNUG_EXACT_FLEX_TYPE(name, tail, ...) \
    SNUG_DEFINE_FLEXIBLE(name, true, tail, SNUG_FIRST(__VA_ARGS__), __VA_ARGS__)

/* Declares a static pointer, or array of pointers, so that its objects may move. Takes four
 * words of RAM. */
#define SNUG_ROOT(variable) SNUG_DEFINE_ROOT(variable, __COUNTER__)

/* ---- Allocating ----
 *
 * Each returns an object aligned to 8 bytes. A size of 0 gives a distinct object.
 *
 * Returns: NULL if it does not fit even after a slide; at once, with no collection, if it never
 *          could or the caller is an interrupt. The heap is then intact.
 * Cost:    constant, plus clearing. When no hole fits: a collection, and a slide if need be. */

/* A cleared object of a declared type. */
#define snug_new(name) ((snug_ctype_##name *)SNUG_NEW_ENTRY(snug_entry_##name)(&snug_type_##name))

/* A cleared array of `count` objects; for a flexible type, one object with `count` elements. */
#define snug_new_array(name, count) \
    ((snug_ctype_##name *)snug_allocate(SNUG_ARRAY_REQUEST(name, count)))

/* A cleared, untyped object, in place of malloc. Every word of it is scanned. */
void *snug_alloc(size_t size_bytes) SNUG_AS_BUILT(snug_alloc);

/* An object that holds no pointers. It is not cleared. */
void *snug_bytes(size_t size_bytes) SNUG_AS_BUILT(snug_bytes);

/* An array of `count` declared slots, all null. */
void *snug_refs(size_t count) SNUG_AS_BUILT(snug_refs);

/* For a task that cannot wait: these never collect or search, and take constant time apart from
 * clearing. They return NULL for more than SNUG_SMALL_DATA_BYTES, and when neither the current
 * hole nor the next one fits; another try looks at another hole. */
#define snug_try_new(name) \
    ((snug_ctype_##name *)SNUG_TRY_ENTRY(snug_entry_##name)(&snug_type_##name))
#define snug_try_bytes(size_bytes) snug_try_allocate((size_bytes), SNUG_KIND_BYTES)

/* An object of the same type and contents as `object`, with room for `size_bytes`. New space is
 * cleared, except in a bytes object. NULL for `object` means snug_alloc.
 *
 * Use the result from then on. If it is a copy, other pointers still lead to the old object,
 * which lives on unchanged until they are gone. If not, those past the new end are invalid.
 *
 * Returns: NULL, with `object` intact, if there is no room, if it is not the start of a collected
 *          object, or if it is explicitly pinned and cannot grow where it is.
 * Cost:    no copy when it shrinks or free memory follows it; else an allocation and a copy. */
void *snug_resize(void *object, size_t size_bytes);

/* The usable bytes from `pointer` to the end of its object, or 0 if it is in none.
 *
 * Cost: a step for each 256 bytes of the object. */
size_t snug_size(const void *pointer);

/* States that `object` is dead. Its memory is free at once, and it keeps nothing else alive,
 * whatever stale copies of its address remain on stacks. As after free, no pointer to it may be
 * used again, so clear the fields and roots that lead to it. Weak references to it become NULL.
 *
 * Returns: false, with nothing changed, if `object` is not the start of a collected object, or is
 *          explicitly pinned or has a finaliser.
 * Cost:    linear in the number of holes. */
bool snug_discard(void *object);

/* ---- Pinning ---- */

/* Keeps the object that `pointer` lies in alive and in place until a matching snug_unpin, for
 * DMA, interrupts and pointers that are stored in pieces. Pins nest up to 255 deep.
 *
 * Returns: false, with nothing changed, if `pointer` is in no object or the count would leave its
 *          range. A fixed block needs no pin, and both calls succeed on one.
 * Context: any; an interrupt or real-time task only for an object that is already pinned.
 * Cost:    constant, and a step for each 256 bytes from the object's start to `pointer`. */
bool snug_pin(const void *pointer);
bool snug_unpin(const void *pointer);

/* ---- Memory outside the heap ----
 *
 * The caller supplies `range`, which must stay put and untouched until snug_remove_range. Ranges
 * may overlap; skipping wins over scanning, and a slot declared twice is rewritten once. Memory
 * on the caller's stack is scanned anyway, so a request for it succeeds and registers nothing.
 *
 * Returns: false if `range` is already registered, is on the stack or in a movable object; if the
 *          memory is in a movable object, or wraps; or if slots are misaligned.
 * Cost:    linear in the number of ranges. */

/* Declares `count` slots, such as a driver's context or a table in a pointer-free fixed block. */
bool snug_add_roots(struct snug_range *range, void *slots, size_t count);
/* Has collections scan memory that they do not know of, such as another RAM bank. */
bool snug_add_scan(struct snug_range *range, const void *from, size_t size_bytes);
/* States that static or scanned memory holds no pointers, which saves time and false pins. */
bool snug_add_skip(struct snug_range *range, const void *from, size_t size_bytes);
/* Does nothing if `range` is not registered. */
void snug_remove_range(struct snug_range *range);

/* ---- Collecting ---- */

/* Collects, and slides the survivors together. Does nothing in an interrupt.
 *
 * Cost: linear in the objects, the live pointers, the bytes moved and the words scanned. */
void snug_collect(void);

/* Called, with no lock held, when an allocation is about to fail. It may drop references and
 * return true to have the allocation tried again, at most 8 times. It may allocate and collect;
 * while it runs, no failure calls it again. NULL removes the hook. */
typedef bool snug_out_of_memory_hook(size_t size_bytes);
void snug_on_out_of_memory(snug_out_of_memory_hook *hook);

/* Sizes count headers, except `largest_bytes` and `failed_bytes`. Counters wrap. */
struct snug_stats {
    size_t total_bytes;     /* for objects */
    size_t free_bytes;      /* known to be free; a collection may find more */
    size_t largest_bytes;   /* a request of this size succeeds now; exact after snug_collect */
    size_t live_bytes;      /* after the last full collection */
    size_t peak_live_bytes; /* the most after any */
    size_t pinned_bytes;    /* what the last slide was not allowed to move */
    size_t failed_bytes;    /* the last request that a full heap refused */
    uint32_t pinned_objects;
    uint32_t collections, slides; /* a slide counts as both */
    uint32_t idle_collections;    /* those that snug_idle ran */
    uint32_t rescans;             /* blocks of 256 bytes searched after mark stack overflows */
    uint32_t longest_pause;       /* in counts of the clock given to snug_time_pauses, else 0 */
    uint16_t collecting_permille; /* the recent share of time spent collecting, by that clock */
    uint8_t failed_kinds;         /* of memory, that the last refused request asked for */
};

/* Cost: linear in the number of holes. All zero in an interrupt. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow" /* in C++, of the struct's constructor */
struct snug_stats snug_stats(void);
#pragma GCC diagnostic pop

/* After a failure or snug_collect: the pinned objects that have free memory just above them, and
 * so split it. Stores up to `capacity` addresses, lowest first, and returns how many there are.
 *
 * Cost: linear in the number of objects. */
size_t snug_pins_in_the_way(void **pins, size_t capacity);

/* Called when the heap finds itself damaged. The default stops at a trap instruction; define this
 * function to replace it. It must not return. */
__attribute__((noreturn)) void snug_panic(const char *what, const void *where);

#ifdef __cplusplus
}
#endif
#endif
