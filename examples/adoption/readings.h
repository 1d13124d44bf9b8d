/* A list of readings, which each step of docs/adopting.md keeps in its own way. */
#ifndef READINGS_H
#define READINGS_H

#include <stdbool.h>
#include <stdint.h>

struct reading {
    struct reading *next;
    char *label;
    int32_t value;
};

/* False if memory is out. */
bool record(int32_t value, const char *label);

/* Drops every reading below `least`. */
void prune(int32_t least);

const struct reading *newest(void);

#endif
