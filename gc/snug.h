/** @file
 * Starting the heap, declaring types, allocating, pinning and collecting.
 *
 * An object stays alive while a pointer into it, or just past its end, is held in a declared slot,
 * a stack, a register, static data or a scanned object. A collection may move an object whose
 * pointers are all in declared slots, and it then updates them. Any other pointer pins the object.
 *
 * Unless its contract says otherwise, a function may be called by any task but not by an interrupt
 * handler. */
#ifndef SNUG_H
#define SNUG_H

#include "snug_compiler.h"

#include "detail/declare.h"
#include "snug_port.h"

/** The version of Snug, as a string. */
#define SNUG_VERSION "0.3.0"

#ifdef __cplusplus
extern "C" {
#endif

/** @name Starting
 * @{ */

/** Why a heap or a bank could not be started. snug_status_text() explains each value. */
enum snug_status {
    SNUG_OK,               /**< Success. */
    SNUG_NO_REGION,        /**< No region was passed, and the linker script defines none. */
    SNUG_REGION_TOO_SMALL, /**< The region is smaller than 64 bytes. */
    SNUG_REGION_TOO_LARGE, /**< It is larger than 32 MiB, or reaches the last 4 KiB of memory. */
    SNUG_REGION_IN_USE,    /**< It is already in the heap, or malloc started the heap elsewhere. */
    SNUG_NO_STACK,         /**< The top of the stack is unknown; see snug_init_with(). */
    SNUG_NO_STATIC_DATA,   /**< The static data could not be found; see snug_init_with(). */
    SNUG_TOO_MANY_TYPES,   /**< More than 507 types are declared. */
    SNUG_BAD_ROOT,         /**< A SNUG_ROOT() is not aligned. */
    SNUG_BAD_CONTEXT,      /**< Called from an interrupt or a collection, or before snug_init(). */
    SNUG_BAD_SECTIONS,     /**< The sections `snug_types` and `snug_roots` were not loaded. */
    SNUG_NOT_WITH_SLICES,  /**< A heap that collects in slices cannot have banks. */
};

/** Makes an empty heap in `region`, which need not be aligned or cleared.
 *
 * If `region` is NULL, the heap takes the memory between the linker symbols `__snug_heap_start`
 * and `__snug_heap_end`. snug_port_layout() describes how the stack and static data are found.
 *
 * Any earlier heap is forgotten, together with all registered ranges and hooks, so install those
 * afterwards. Each SNUG_ROOT() that pointed into the earlier heap becomes NULL. However, a heap
 * that malloc has used or that started by itself is kept, and any other region is then refused.
 *
 * @return #SNUG_OK, or the reason why the heap cannot start. After a failure nothing has changed.
 * @context Before any other task uses the heap.
 * @cost Clears 3.3% of the region. */
enum snug_status snug_init(void *region, size_t size_bytes) SNUG_AS_BUILT(snug_init);

/** Like snug_init(), for a linker script whose symbols Snug does not know. Start from
 * snug_port_layout(), or from zeros, and fill in the rest of `layout`. */
enum snug_status snug_init_with(const struct snug_layout *layout) SNUG_AS_BUILT(snug_init_with);

/** Define this function to have the heap start by itself at the first allocation, even before
 * `main`. It should call snug_init() and return the result. A failure ends in snug_panic().
 *
 * If you do not define it, malloc and pvPortMalloc start the heap with `snug_init(NULL, 0)`, and
 * other allocations return NULL until you call snug_init(). */
enum snug_status snug_malloc_start(void);

/** Says what `status` means, and what to do about it.
 *
 * @context Any. */
const char *snug_status_text(enum snug_status status);

/** @} */
/** @name Declaring
 * @{ */

/** Declares a type for snug_new(). Write `SNUG_TYPE(name, C type, pointer fields...)` at file
 * scope.
 *
 * Each of up to 32 fields is a pointer or an array of pointers, and may be nested, as in
 * `link.next` or `ports[1].name`. It must always hold a real pointer or null. The struct's other
 * words are scanned, so a pointer that you leave out still keeps its object, and pins it.
 *
 * A field that is not a pointer or is not aligned does not compile. Neither does a member of a
 * union, in an optimised build. tools/snug_declare.py finds those at -O0 too, and also beside a
 * byte array, where GCC cannot.
 *
 * A declaration in a header counts once towards the program's limit of 507 types. Two modules may
 * use the same name. Types in headers are told apart by their name, their line and the header's
 * file name without its folder. If two agree in those but differ in layout, the program does not
 * link. */
#define SNUG_TYPE(name, ...) SNUG_DEFINE_PLAIN(name, false, SNUG_FIRST(__VA_ARGS__), __VA_ARGS__)

/** Like SNUG_TYPE(), and promises that the type holds no other heap pointers. Its other words are
 * not read, so an object that only such a word points to is freed. */
#define SNUG_EXACT_TYPE(name, ...) \
    SNUG_DEFINE_PLAIN(name, true, SNUG_FIRST(__VA_ARGS__), __VA_ARGS__)

/** Declares a struct that ends in the flexible array member `tail`. Write `SNUG_FLEX_TYPE(name,
 * tail, C type, pointer fields...)`, and allocate with snug_new_array(). If the elements of `tail`
 * are pointers, they are declared too. */
#define SNUG_FLEX_TYPE(name, tail, ...) \
    SNUG_DEFINE_FLEXIBLE(name, false, tail, SNUG_FIRST(__VA_ARGS__), __VA_ARGS__)

/** Like SNUG_FLEX_TYPE(), with the promise of SNUG_EXACT_TYPE(). */
#define SNUG_EXACT_FLEX_TYPE(name, tail, ...) \
    SNUG_DEFINE_FLEXIBLE(name, true, tail, SNUG_FIRST(__VA_ARGS__), __VA_ARGS__)

/** Declares a static pointer, or an array of pointers, so that its objects may move.
 *
 * @cost Four words of RAM. */
#define SNUG_ROOT(variable) SNUG_DEFINE_ROOT(variable, __COUNTER__)

/** @} */
/** @name Allocating
 *
 * Every object is aligned to 8 bytes, and a size of 0 gives a distinct object. An allocation takes
 * constant time, plus clearing. When no hole fits, it collects, and compacts if that is needed.
 *
 * It returns NULL if the object does not fit even then. It returns NULL at once if the object could
 * never fit, or if the caller is an interrupt handler. A failure leaves the heap intact.
 * @{ */

/** Allocates a zeroed object of the declared type `name`, or returns NULL. */
#define snug_new(name) ((snug_ctype_##name *)SNUG_NEW_ENTRY(snug_entry_##name)(&snug_type_##name))

/** Allocates a zeroed array of `count` objects of the declared type `name`, or returns NULL. For a
 * flexible type, it allocates one object with `count` elements. */
#define snug_new_array(name, count) \
    ((snug_ctype_##name *)snug_allocate(SNUG_ARRAY_REQUEST(name, count)))

/** Allocates a zeroed, untyped object, or returns NULL. Every word of it is scanned, so it can
 * replace any call of malloc. */
void *snug_alloc(size_t size_bytes) SNUG_AS_BUILT(snug_alloc);

/** Allocates an object that holds no heap pointers, or returns NULL. It is not zeroed. */
void *snug_bytes(size_t size_bytes) SNUG_AS_BUILT(snug_bytes);

/** Allocates an array of `count` declared slots, all null, or returns NULL. */
void *snug_refs(size_t count) SNUG_AS_BUILT(snug_refs);

/** Like snug_new(), for a task that cannot wait: it never collects or searches.
 *
 * @return NULL for more than #SNUG_SMALL_DATA_BYTES, or when neither the current hole nor the next
 *     one fits. Another try looks at another hole.
 * @cost Constant, plus clearing. */
#define snug_try_new(name) \
    ((snug_ctype_##name *)SNUG_TRY_ENTRY(snug_entry_##name)(&snug_type_##name))

/** Like snug_bytes(), with the limits of snug_try_new(). */
#define snug_try_bytes(size_bytes) snug_try_allocate((size_bytes), SNUG_KIND_BYTES)

/** The largest object that snug_try_new() and snug_try_bytes() allocate. */
#define SNUG_SMALL_DATA_BYTES 4084

/** Returns an object with the type and contents of `object`, and room for `size_bytes`. New space
 * is zeroed, except in a bytes object. If `object` is NULL, this is snug_alloc().
 *
 * Use the result from then on. If it is a copy, other pointers still lead to the old object, which
 * lives on unchanged until they are gone. Otherwise, pointers past the new end are invalid.
 *
 * @return NULL if there is no room, if `object` is not the start of a collected object, or if it
 *     is explicitly pinned and cannot grow where it is. The object is then intact.
 * @cost An allocation and a copy. There is no copy if the object shrinks, or if it grows to 256
 *     bytes or more and free memory follows it. */
void *snug_resize(void *object, size_t size_bytes);

/** Returns the usable bytes from `pointer` to the end of its object, or 0 if it is in none.
 *
 * @cost A step for each 256 bytes of the object. */
size_t snug_size(const void *pointer);

/** Frees `object` at once, even if stale copies of its address remain on a stack.
 *
 * As after free, no pointer to it may be used again, so first clear the fields and roots that lead
 * to it. Weak references to it become NULL.
 *
 * @return False, with nothing changed, if `object` is not the start of a collected object, is
 *     explicitly pinned or has a finaliser.
 * @cost Linear in the number of holes, weak references and finalisers. */
bool snug_discard(void *object);

/** @} */
/** @name Pinning
 * @{ */

/** Keeps the object that `pointer` lies in alive and in place until a matching snug_unpin().
 *
 * Use it for DMA, for interrupt handlers, and for pointers that are stored in pieces. Pins nest up
 * to 255 deep. A fixed block needs no pin, and both calls succeed on one.
 *
 * @return False, with nothing changed, if `pointer` is in no object or the object has 255 pins.
 * @context Any, but an interrupt handler or real-time task may pin only an object that is already
 *     pinned.
 * @cost Constant, plus a step for each 256 bytes from the object's start to `pointer`. */
bool snug_pin(const void *pointer);

/** Undoes one snug_pin().
 *
 * @return False if the object has no explicit pin. The checked build panics instead.
 * @context Any.
 * @cost As snug_pin(). */
bool snug_unpin(const void *pointer);

/** @} */
/** @name Memory outside the heap
 *
 * The caller supplies `range`, which must stay in place and untouched until snug_remove_range().
 * Ranges may overlap: skipping wins over scanning, and a slot that is declared twice is updated
 * once. The caller's stack is scanned anyway, so a request for it succeeds and registers nothing.
 *
 * Adding returns false if `range` is already registered, is on the stack or is in a collected
 * object. It also fails if the memory is in a collected object or wraps around the address space.
 * Each call takes time linear in the number of ranges.
 * @{ */

/** @struct snug_range
 * The heap's record of one registered range. Its fields are private. */

/** Declares `count` aligned slots at run time, as SNUG_ROOT() does at compile time. Use it for a
 * driver's context, or for a table in a pointer-free fixed block. */
bool snug_add_roots(struct snug_range *range, void *slots, size_t count);

/** Makes collections scan memory that they do not know of, such as another RAM bank. */
bool snug_add_scan(struct snug_range *range, const void *from, size_t size_bytes);

/** Promises that some static or scanned memory holds no heap pointers. Collections then skip it,
 * which saves time and stops its numbers from pinning objects. */
bool snug_add_skip(struct snug_range *range, const void *from, size_t size_bytes);

/** Undoes the call that registered `range`. Does nothing if it is not registered. */
void snug_remove_range(struct snug_range *range);

/** @} */
/** @name Collecting
 * @{ */

/** Runs a full collection and compacts the heap. Does nothing in an interrupt handler.
 *
 * @cost Linear in the objects, the live pointers, the bytes moved and the words scanned. */
void snug_collect(void);

/** Is called, with no lock held, when a request for `size_bytes` is about to fail.
 *
 * It may drop references and return true to have the allocation tried again, at most 8 times. It
 * may allocate and collect. While it runs, another failure does not call it, and is tried once
 * more instead. */
typedef bool snug_out_of_memory_hook(size_t size_bytes);

/** Installs the out-of-memory hook, until the next snug_init(). NULL removes it. If the heap
 * starts by itself, the hook may be installed before that. */
void snug_on_out_of_memory(snug_out_of_memory_hook *hook);

/** The heap's statistics. Sizes include headers, except in `largest_bytes` and `failed_bytes`.
 * Counters wrap around. */
struct snug_stats {
    size_t total_bytes;        /**< The room for objects. */
    size_t free_bytes;         /**< Known to be free. A collection may find more. */
    size_t largest_bytes;      /**< This much can be had now. It is exact after snug_collect(). */
    size_t live_bytes;         /**< What the last full collection kept. */
    size_t peak_live_bytes;    /**< The most that any full collection kept. */
    size_t pinned_bytes;       /**< What the last compaction was not allowed to move. */
    size_t failed_bytes;       /**< The last request that a full heap refused. */
    uint32_t pinned_objects;   /**< The number of objects in `pinned_bytes`. */
    uint32_t collections;      /**< Collections of every kind. */
    uint32_t slides;           /**< Compactions. One collection may make several. */
    uint32_t idle_collections; /**< Those that snug_idle() ran. */
    uint32_t rescans;          /**< Blocks of 256 bytes read again after mark stack overflows. */
    uint32_t longest_pause;    /**< By the clock given to snug_time_pauses(), or else 0. */
    uint16_t collecting_permille; /**< The recent share of time spent collecting, by that clock. */
    uint8_t failed_kinds;         /**< The kinds of memory that the last refused request named. */
};

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow" /* in C++, of the struct's constructor */
/** Returns the statistics, or all zeros in an interrupt handler.
 *
 * @cost Linear in the number of holes. */
struct snug_stats snug_stats(void);
#pragma GCC diagnostic pop

/** Finds the pinned objects that split the free memory, which are those with free memory just above
 * them. Call it after a failed allocation or snug_collect().
 *
 * @return How many there are. Up to `capacity` addresses are stored in `pins`, lowest first.
 * @cost Linear in the number of objects. */
size_t snug_pins_in_the_way(void **pins, size_t capacity);

/** Is called when the heap finds that it is damaged or misused. The default stops at a trap
 * instruction. Define this function to print `what` and reset instead. It must not return. */
__attribute__((noreturn)) void snug_panic(const char *what, const void *where);

/** @} */

#ifdef __cplusplus
}
#endif
#endif
