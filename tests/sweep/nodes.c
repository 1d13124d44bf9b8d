/* See nodes.h. */
#include "nodes.h"

SNUG_EXACT_TYPE(node, struct node, next, label);

void *results[6];
SNUG_ROOT(results);

enum {
    LABEL_BASE = 0x4C000000
};

struct node *new_node(uint32_t id)
{
    add_spacer();

    struct node *const made = snug_new(node);
    EXPECT(made);
    made->id = id;
    made->label = snug_bytes(sizeof(uint32_t));
    EXPECT(made->label);
    *made->label = LABEL_BASE + id;
    return made;
}

bool is_node(const struct node *candidate, uint32_t id)
{
    return (uintptr_t)candidate % 8 == 0 && snug_size(candidate) == sizeof *candidate &&
           candidate->id == id && (uintptr_t)candidate->label % 8 == 0 &&
           snug_size(candidate->label) == sizeof(uint32_t) && *candidate->label == LABEL_BASE + id;
}

struct node *new_list(uint32_t first_id, uint32_t count)
{
    struct node *head = NULL;

    while (count-- > 0) {
        struct node *const made = new_node(first_id + count);

        made->next = head;
        head = made;
    }
    return head;
}

bool is_list(const struct node *head, uint32_t first_id, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++, head = head->next) {
        if (!is_node(head, first_id + i)) {
            return false;
        }
    }
    return !head;
}

bool is_filled(const void *object, uint8_t byte, size_t size_bytes)
{
    const uint32_t *const words = object;
    uint32_t difference = 0;

    if ((uintptr_t)object % 4 || snug_size(object) < size_bytes) {
        return false;
    }
    for (size_t i = 0; i < size_bytes / 4; i++) {
        difference |= words[i] ^ byte * 0x01010101U;
    }
    return !difference;
}
