/* A second descriptor of one name, as a SNUG_TYPE in a header gives. */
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
