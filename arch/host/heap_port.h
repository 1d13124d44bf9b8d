/* The heap's inline port for tests on a Linux host; see snug_port.h.
 *
 * One thread uses the heap, and signals play the part of interrupts. A handler that finds
 * `snug_host.masked` set leaves its work in `snug_host.pending`, which runs at the unmasking. */
#ifndef SNUG_HOST_HEAP_PORT_H
#define SNUG_HOST_HEAP_PORT_H

#include <stddef.h>
#include <stdint.h>

#define SNUG_PORT_UNMASKED 0U

struct snug_host {
    volatile uint32_t masked;
    volatile uint32_t interrupt_depth;
    void (*volatile pending)(void); /* clears this field itself */
};
extern struct snug_host snug_host;

static inline uint32_t snug_port_mask(void)
{
    const uint32_t state = snug_host.masked;

    snug_host.masked = 1;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return state;
}

static inline void snug_port_restore(uint32_t state)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    snug_host.masked = state;

    void (*const pending)(void) = snug_host.pending;
    if (pending && !state) {
        pending();
    }
}

static inline uint32_t snug_port_in_interrupt(void)
{
    return snug_host.interrupt_depth;
}

#endif
