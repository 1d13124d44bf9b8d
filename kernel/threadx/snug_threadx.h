/** @file
 * Real-time threads under ThreadX. */
#ifndef SNUG_THREADX_H
#define SNUG_THREADX_H

#ifdef __cplusplus
extern "C" {
#endif

/** Lets threads that are more urgent than `priority`, and so have a lower number, run during a
 * collection.
 *
 * That includes timers' functions. In return they may touch only explicitly pinned objects, fixed
 * blocks and reserve buffers, like interrupt handlers, and must delete no kernel object. With 0,
 * the default, there are no such threads. */
void snug_threadx_real_time_above(unsigned priority);

#ifdef __cplusplus
}
#endif
#endif
