/* A bare program that goes wrong in the way that FAULT names. The runner checks its last words. */
#include "board.h"
#include "snug.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

static inline void trap(void)
{
    __builtin_trap();
}

static inline void panic(void)
{
    snug_panic("planted", (const void *)0x1234);
}

static inline void assertion(void)
{
    assert(snug_board_name[0] == '\0');
}

/* NOLINTNEXTLINE(misc-no-recursion): that is the fault. */
static inline int descend(volatile const int *above)
{
    volatile int depth = *above + 1;

    return depth < 0 ? 0 : descend(&depth) + depth;
}

static inline void overflow(void)
{
    const int top = 0;

    (void)descend(&top);
}

static inline void status(void)
{
    printf("no newline");
    exit(3);
}

int main(void)
{
    FAULT();
    return 0;
}
