/* A quick way through one object, for passes that take objects one at a time. */
#ifndef SNUG_ORDERS_VISIT_H
#define SNUG_ORDERS_VISIT_H

#include "../heap/visitor.h"

/* As snug_visit_pointers, for one object or cell of `type`. It may pass over a word that leads to
 * no space. The caller paces the words that it passes over. */
void snug_visit_one(const struct snug_visitor *visitor, const struct snug_type *type,
                    snug_address object);

#endif
