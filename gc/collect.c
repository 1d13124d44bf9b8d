/* The plain collector, which every program starts with. */
#define EXTENDED 0
#include "phases/collect.h"

const struct snug_collector snug_plain_collector = {collect, drain, &marker};
