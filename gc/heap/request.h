/* A request for memory that may have to wait for a collection; see allocate/request.h. */
#ifndef SNUG_HEAP_REQUEST_H
#define SNUG_HEAP_REQUEST_H

#include "state.h"

struct snug_request {
    size_t data_bytes; /* as the program asked, for the hook and the statistics */
    size_t granules;   /* the hole that it needs */
    uint32_t kind;
    uint8_t kinds;    /* of memory */
    uint8_t failures; /* so far */
    /* Under the lock: takes the memory without collecting, or returns NULL. */
    void *(*take)(struct snug_request *request);
    const void *stack_pointer; /* from snug_port_enter */
};

/* Whether any space could meet `request`, were it empty. */
bool snug_could_fit(const struct snug_request *request);

/* With no lock held: notes that `request` has failed, and tells the out-of-memory hook. Returns
 * whether to try again, which it never does once the hook has had all its turns. */
bool snug_ask_hook(struct snug_request *request);

#endif
