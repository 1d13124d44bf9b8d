/* Compiled, not run: header_route.py compares the code that the pragma and the flags give. Each
 * function would show one option that the pragma had undone, or failed to set. */
#include <string.h>

static inline int from_an_earlier_header(int x)
{
    return x * x + 3;
}

#include "snug.h"

struct node {
    struct node *next;
    int value;
};
SNUG_TYPE(node, struct node, next);

void elsewhere(void);

struct node *allocates(struct node *next, int value)
{
    struct node *const made = snug_new(node);

    if (made) {
        *made = (struct node){next, from_an_earlier_header(value)};
    }
    return made;
}

void clears(int *values, int count)
{
    for (int i = 0; i < count; i++) {
        values[i] = 0;
    }
}

int wraps(int x)
{
    return x + 1 > x;
}

int aliases(int *number, float *real)
{
    *number = 1;
    *real = 2;
    return *number;
}

int loops(const char *bytes, unsigned base, unsigned count)
{
    int sum = 0;

    for (unsigned address = base; address < base + count; address++) {
        elsewhere();
        sum += bytes[address - base];
    }
    return sum;
}

int indexes(const char *bytes, int i)
{
    return bytes[i - 100000];
}
