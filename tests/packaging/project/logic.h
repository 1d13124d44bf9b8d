/* Firmware logic that touches no hardware: a log of the latest readings. */
#ifndef LOGIC_H
#define LOGIC_H

#include <stdbool.h>
#include <stdint.h>

enum {
    LOG_CAPACITY = 10
};

/* False if memory is out. */
bool log_add(int32_t value);
int32_t log_sum(void);

#endif
