/* A second type with the same name, as another module may have. */
#include "snug.h"

struct node {
    _Alignas(8) struct node *next;
    _Alignas(8) struct node *other;
    _Alignas(8) void *loose;
};
SNUG_TYPE(type_a, struct node, next);

struct node *new_twin(void)
{
    return snug_new(type_a);
}
