/* An object's size, and resizing: in place where the memory allows, else by a copy. */
#include "lookup.h"

size_t snug_size(const void *pointer)
{
    const uintptr_t address = (uintptr_t)pointer;
    const uintptr_t object = snug_look_up(address);

    if (!object) {
        return 0;
    }
    if (snug_is_slab(*snug_header_of(object))) {
        const struct snug_cell cell = snug_cells(object)->find(object, address);

        return cell.start ? cell.start + cell.size_bytes - address : 0;
    }

    const size_t size = snug_size_of(snug_home_of(object), object, *snug_header_of(object));
    const uintptr_t end =
        object + (SNUG_CHECKED ? snug_checked_data_bytes(object, size) : size - SNUG_HEADER_BYTES);
    return address < end ? end - address : 0;
}

/* The data that an object of `header`'s type needs for `data_bytes`: whole elements. */
static size_t whole_elements(uintptr_t object, uint32_t header, size_t data_bytes)
{
    const uint32_t kind = header & SNUG_TYPE_MASK;
    size_t element = kind == SNUG_KIND_REFS ? sizeof(void *) : 1;

    if (kind >= SNUG_KIND_DECLARED) {
        const struct snug_type *const type = snug_type_of(object, header);

        if (data_bytes <= type->size_bytes) {
            return type->size_bytes;
        }
        if (!type->flexible) {
            element = type->size_bytes;
        } else if (type->next_field(type, (uint32_t)data_bytes - 1).from < data_bytes) {
            element = sizeof(void *);
        }
    }
    return element == 1 ? data_bytes : (data_bytes + element - 1) / element * element;
}

/* Under the lock. Moves the end of `object` down, or up into the run. */
static bool resize_in_place(uintptr_t object, size_t data_bytes)
{
    struct snug_space *const space = snug_home_of(object);
    const uint32_t header = *snug_header_of(object);
    const uintptr_t old_end = object + snug_size_of(space, object, header);
    const uintptr_t end = object + snug_size_for(data_bytes);
    const bool before_run = old_end == snug_run_start() && old_end < snug_run_end();

    if (old_end > snug_space_end(space)) {
        snug_damaged(object);
    }
    if (end > (before_run ? snug_run_end() : old_end)) {
        return false;
    }
    if (SNUG_WIPE) {
        snug_wipe(object + data_bytes, old_end - SNUG_HEADER_BYTES);
    }
    if ((header & SNUG_TYPE_MASK) != SNUG_KIND_BYTES) {
        /* Stale pointers in the slack would keep objects alive, and come back on growth. */
        const uintptr_t kept = object + (data_bytes < old_end - object - SNUG_HEADER_BYTES
                                             ? data_bytes
                                             : old_end - object - SNUG_HEADER_BYTES);
        const uintptr_t aligned = (kept + 3) & ~(uintptr_t)3;

        for (uintptr_t byte = kept; byte < aligned; byte++) {
            *(volatile uint8_t *)byte = 0;
        }
        snug_clear(aligned, end - SNUG_HEADER_BYTES);
    }
    if (end == old_end) {
        return true;
    }
    if (before_run) {
        snug_clear_start(space->starts, old_end);
        snug_heap.cursor = end / SNUG_GRANULE_BYTES;
    } else {
        snug_write_header(space, end, old_end - end, SNUG_KIND_FREE);
    }
    snug_set_start(space->starts, end);
    if (end - object >= SNUG_LARGE_BYTES) {
        snug_write_pages(space, object, end - object, true);
    }

    /* An interrupt may be counting pins in the same word. */
    const uint32_t field = end - object < SNUG_LARGE_BYTES ? snug_size_field(end - object) : 0;
    const uint32_t interrupts = snug_port_mask();
    *snug_header_of(object) = (*snug_header_of(object) & ~(uint32_t)SNUG_SIZE_MASK) | field;
    snug_port_restore(interrupts);
    return true;
}

void snug_copy(void *to, const void *from, size_t bytes)
{
    volatile snug_word *const target = to;
    const volatile snug_word *const source = from;
    size_t i = 0;

    for (; i < bytes / sizeof(snug_word); i++) {
        target[i] = source[i];
    }
    for (i *= sizeof(snug_word); i < bytes; i++) {
        ((volatile uint8_t *)to)[i] = ((const volatile uint8_t *)from)[i];
    }
    SNUG_KEEP(from);
    SNUG_KEEP(to);
}

void *snug_resize(void *pointer, size_t size_bytes)
{
    const uintptr_t object = (uintptr_t)pointer;

    if (!pointer) {
        return snug_alloc(size_bytes);
    }

    const uintptr_t found = snug_may_call() ? snug_look_up(object) : 0;
    if (!found || size_bytes >= snug_heap.largest_space_bytes) {
        return NULL;
    }

    /* A cell cannot grow, so it becomes an ordinary array of its type. */
    const bool pooled = snug_is_slab(*snug_header_of(found));
    const struct snug_cell self = pooled ? snug_cells(found)->find(found, object)
                                         : (struct snug_cell){found, 0, *snug_header_of(found)};
    const uint32_t header = self.header;
    const uint32_t kind = header & SNUG_TYPE_MASK;
    if (self.start != object || (header & SNUG_FIXED)) {
        return NULL;
    }
    size_bytes = whole_elements(object, header, size_bytes);

    /* The checked build keeps a guard at the end of each object, so it always copies. */
    snug_lock();
    const bool done =
        pooled ? size_bytes <= self.size_bytes
               : !SNUG_CHECKED && !snug_heap.collecting && resize_in_place(object, size_bytes);
    snug_unlock();
    if (done) {
        return pointer;
    }

    const size_t old_bytes = snug_size(pointer);
    if (header >> SNUG_HOLDS_SHIFT) {
        return size_bytes <= old_bytes ? pointer : NULL;
    }

    void *const result = snug_heap.allocate_like ? snug_heap.allocate_like(object, size_bytes, kind)
                                                 : snug_allocate(size_bytes, kind);
    if (result) {
        snug_copy(result, pointer, old_bytes < size_bytes ? old_bytes : size_bytes);
        if (snug_heap.on_copy) {
            snug_heap.on_copy(object, (uintptr_t)result);
        }
    }
    return result;
}
