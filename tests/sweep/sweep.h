/* Preemption at every instruction.
 *
 * A scenario is run from a fresh heap once for each instruction of `act`. In run n, an interrupt
 * arrives before instruction n and wakes a more urgent task, the intruder. */
#ifndef SNUG_SWEEP_H
#define SNUG_SWEEP_H

#include "check.h"
#include "snug_kernel.h"

/* Any step but `act` and `check` may be NULL. */
struct scenario {
    const char *name;
    size_t heap_bytes;     /* 0 for SMALL_HEAP_BYTES */
    void (*prepare)(void); /* builds the heap from null roots; its locals then vanish */
    void (*act)(void);     /* the code that is swept, in a task of its own */
    void (*check)(void);   /* after `act` and the intruder, and again after another slide */
    void (*confirm)(void); /* after an undisturbed `act`: it took the path that it is named for */

    void (*in_interrupt)(void);
    void (*in_real_time)(void); /* in a real-time task, straight after the interrupt */
    void (*in_intruder)(void);  /* before the intruder turns on the heap */
    void (*in_partner)(void);   /* in a less urgent task, for an `act` that waits */

    /* Unless this is set, there is a second sweep in which the intruder only allocates. */
    bool slide_only;
    /* If not 0, only about one instruction in this many is tried. A sweep's time grows with the
     * square of the length of `act`, which is long if it collects. */
    uint32_t sampling;
    /* Told of each instruction of `act` that is interrupted. */
    void (*on_landing)(uintptr_t pc);
};

enum {
    SMALL_HEAP_BYTES = 2048,
    LARGE_HEAP_BYTES = 4864,
};

/* The `sampling` of the scenarios that collect. */
#ifndef SAMPLING
#define SAMPLING 0
#endif

/* Sweeps one scenario as a test case. Unless it samples, it fails if an instruction is missed. */
void sweep(const struct scenario *scenario);

#define SWEEP(function, ...)                                                                     \
    do { /* On the stack, it would be stale words until its turn. */                             \
        static const struct scenario each = {.name = #function, .act = (function), __VA_ARGS__}; \
        sweep(&each);                                                                            \
    } while (0)

/* CHECK, and on failure also says which instruction was interrupted. */
#define EXPECT(condition) ((condition) ? (void)0 : sweep_fail(__FILE__, __LINE__, #condition))
__attribute__((noreturn)) void sweep_fail(const char *file, int line, const char *text);

/* The only static data that collections scan. Other statics are invisible unless they are
 * declared roots, so a scenario may keep addresses in them without pinning anything. */
extern void *volatile scanned[4];

/* For `prepare`: allocates a small object that dies before `act`, so that a slide moves all that
 * is allocated after it. */
void add_spacer(void);

/* Overwrites the dead frames below the caller, which would pin what they once held. */
void scrub_stack(void);

/* Slides the heap, and overwrites all that is free, so that a stale pointer reads nonsense. */
void slide_and_scribble(void);

/* How many interrupts of this scenario have arrived inside a collection that slides, or not. */
uint32_t landings_in_collection(bool sliding);

#endif
