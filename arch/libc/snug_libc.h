/* What locks.c in this folder needs of a scheduler. */
#ifndef SNUG_LIBC_H
#define SNUG_LIBC_H

#ifdef __cplusplus
extern "C" {
#endif

/* The recursive lock that locks.c holds around the library's shared state. kernel/libc/tasks.c and
 * kernel/freertos/snug_freertos.c each define the pair. Never called from an interrupt. */
void snug_libc_lock(void);
void snug_libc_unlock(void);

#ifdef __cplusplus
}
#endif
#endif
