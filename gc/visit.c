/* The enumeration of an object's slots, for features that bring a visitor of their own. */
#define ONLY_VISITING
#include "phases/slots.h"

void snug_visit_pointers(const struct snug_visitor *visitor, uintptr_t object, uint32_t header,
                         uintptr_t end)
{
    struct pass pass = begin_pass();

    pass.visitor = visitor;
    each_pointer(&pass, VISITING, object, header, end);
}
