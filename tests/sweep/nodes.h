/* Objects that can tell whether a pointer still leads to them. */
#ifndef SNUG_SWEEP_NODES_H
#define SNUG_SWEEP_NODES_H

#include "sweep.h"

struct node {
    struct node *next;
    uint32_t *label; /* a bytes object that repeats the id */
    uint32_t id;
};

/* Where `act` leaves its results: a declared root. */
extern void *results[6];

/* A node and its label, below a spacer. */
struct node *new_node(uint32_t id);
bool is_node(const struct node *candidate, uint32_t id);

/* `count` nodes, linked in the order of their ids from `first_id`. */
struct node *new_list(uint32_t first_id, uint32_t count);
bool is_list(const struct node *head, uint32_t first_id, uint32_t count);

bool is_filled(const void *object, uint8_t byte, size_t size_bytes);

#endif
