/* Real-time threads under ThreadX. docs/freertos.md describes the whole adapter. */
#ifndef SNUG_THREADX_H
#define SNUG_THREADX_H

#ifdef __cplusplus
extern "C" {
#endif

/* Lets threads that are more urgent than `priority`, and so have a lower number, run during a
 * collection. In return they touch only explicitly pinned, fixed and reserve objects, as interrupt
 * handlers do, and delete no kernel object. That includes timers' functions. With 0, as at the
 * start, there are none. */
void snug_threadx_real_time_above(unsigned priority);

#ifdef __cplusplus
}
#endif
#endif
