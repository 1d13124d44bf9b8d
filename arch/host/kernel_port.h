/* The kernel's inline port for a Linux host; see snug_kernel_port.h. */
#ifndef SNUG_HOST_KERNEL_PORT_H
#define SNUG_HOST_KERNEL_PORT_H

#include <stdbool.h>
#include <stdint.h>

/* Frames are far larger under a sanitizer, and signals and the C library use the task's stack. */
#define SNUG_STACK_GUARD_BYTES 16384U
#define SNUG_STACK_ALIGNMENT 16U
#define SNUG_STACK_BYTES(bytes) (16U * (bytes) + SNUG_STACK_GUARD_BYTES + 98304U)

/* The host's board plays the interrupt controller. It calls `handler` once interrupts are
 * unmasked and all other handlers have returned. */
void snug_host_pend(void (*handler)(void));
void snug_host_switch(void);

static inline void snug_port_request_switch(void)
{
    snug_host_pend(snug_host_switch);
}

static inline bool snug_port_was_masked(uint32_t state)
{
    return state != 0;
}

/* Moves the board's clock on to its next interrupt. */
void snug_port_sleep(void);

#endif
