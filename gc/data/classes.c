/* The records of C++ classes, which snug.hpp writes in assembly and so cannot name. */
#include "../heap/state.h"

#include "../detail/data.h"

const struct snug_type *snug_find_class(const char *name, size_t size_bytes, uint32_t slots)
{
    for (const struct snug_type *type = snug_first_type; type < snug_types_end; type++) {
        size_t same = 0;

        while (name[same] && name[same] == type->name[same]) {
            same++;
        }
        if (name[same] == type->name[same] && !type->visit && !type->pool &&
            type->size_bytes == size_bytes && (uint32_t)type->slots == slots) {
            return type;
        }
    }
    snug_panic("the linker dropped a class's record: KEEP the section snug_types", name);
}
