/* A program with declarations that are right, and with some still to make. */
#include "snug.h"
#include "structs.h"

/* Clang describes this function before the variables that follow it. */
int scaled(int number);
int scaled(int number)
{
    static const int factor = 3;

    return factor * number;
}

SNUG_TYPE(reading, struct reading, next, label);
SNUG_TYPE(session, struct session, name);
SNUG_EXACT_FLEX_TYPE(vector, items, struct vector);
SNUG_EXACT_TYPE(hub, hub, list.first, last, ports[0].name, ports[1].name, lines, grid[0],
                grid[1][0], grid[1][1], grid[1][2]);

static struct reading *history;
SNUG_ROOT(history);
static struct {
    struct reading *head, *tail;
    void *context;
    void (*hook)(void);
} state;
SNUG_ROOT(state.head);
char *names[100];
static struct reading *volatile latest;
int16_t samples[600];
struct {
    void (*run)(void);
    int period;
} jobs[128];
uint32_t task_stack[512];
uint8_t little[16];

void keep(const volatile void *anything);

int main(void)
{
    static struct session *current;
    static struct session *previous;
    SNUG_ROOT(previous);
    const volatile void *const all[] = {&history, &state, names,    &latest,   samples,
                                        jobs,     little, &current, &previous, task_stack};

    keep(all);
    return 0;
}
