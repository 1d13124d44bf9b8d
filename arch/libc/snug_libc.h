/** @file
 * What arch/libc/locks.c needs of a scheduler. kernel/libc/tasks.c and the FreeRTOS adapter each
 * define both functions. */
#ifndef SNUG_LIBC_H
#define SNUG_LIBC_H

#ifdef __cplusplus
extern "C" {
#endif

/** Takes the recursive lock around the C library's shared state. No interrupt handler calls it. */
void snug_libc_lock(void);

/** Undoes one snug_libc_lock(). */
void snug_libc_unlock(void);

#ifdef __cplusplus
}
#endif
#endif
