/* A reservation made by LR may outlive mret (privileged manual, "Trap-Return Instructions"). The
 * code that is resumed could then complete an SC over a store by a handler or by another task. */
#ifndef SNUG_RISCV_RESERVATION_H
#define SNUG_RISCV_RESERVATION_H

/* For before each mret: any SC ends the reservation. It may clear the word at `scratch`. */
#if defined(__riscv_atomic) || defined(__riscv_zalrsc)
#define SNUG_RISCV_DROP_RESERVATION(scratch) "sc.w zero, zero, (" scratch ")\n"
#else
#define SNUG_RISCV_DROP_RESERVATION(scratch) ""
#endif

#endif
