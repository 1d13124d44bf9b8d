/* Waits under a declaration of locals, and allocations that wait.
 *
 * A declaration is recorded only while the task is inside one of these calls, where no code of
 * the program runs. So no return, goto, longjmp or exit can leave one behind. */
#include "kernel.h"
#include "snug_check.h"

enum {
    LONGEST_RETRY_TICKS = 32,
    CHECKED_SITES = 16,
    CHECKED_FIRST_WAITS = 8,
};

/* Calls `collect` as if the caller were waiting with `locals`. */
static void collect_holding(void (*collect)(void), void *const *locals)
{
    struct snug_task *const task = snug_kernel.current;
    struct snug_wait over = {.locals = locals};

    snug_kernel_lock_heap();
    task->wait = &over;
    collect();
    task->wait = NULL;
    snug_kernel_unlock_heap();
}

/* Checks a declaration, and returns what a wait should record of it. */
static void *const *declare(struct snug_locals locals)
{
    void *const *const addresses = locals.addresses;

    if (!addresses) {
        return NULL;
    }
    snug_kernel_require(snug_kernel.current != &snug_kernel.main || !snug_kernel.running,
                        "a declaration of locals in the idle hook");
    for (size_t i = 0; addresses[i]; i++) {
        snug_kernel_require(snug_on_own_stack(addresses[i]),
                            "SNUG_LOCALS of a variable that is not on the task's stack");
    }
    /* A real-time task may wake while its variables are being rewritten, so they must pin. */
    if (snug_kernel.current->real_time) {
        return addresses[0] ? NULL : addresses;
    }
    return addresses;
}

/* Whether this wait, called from `site`, is one of its first few or its 2^n-th. */
static bool due_for_check(const void *site)
{
    static struct {
        const void *site;
        uint32_t waits;
    } sites[CHECKED_SITES];

    for (size_t i = 0; i < CHECKED_SITES; i++) {
        if (!sites[i].site || sites[i].site == site) {
            const uint32_t waits = ++sites[i].waits;

            sites[i].site = site;
            return waits <= CHECKED_FIRST_WAITS || (waits & (waits - 1)) == 0;
        }
    }
    return true;
}

/* A stale word and a pointer that the task will use look the same. So the checked build moves
 * every object and poisons what it leaves, and the use gives itself away. */
static void *const *declare_and_test(struct snug_locals locals, const void *site)
{
    void *const *const declared = declare(locals);

    if (SNUG_CHECKED && declared && !snug_kernel.current->real_time && !snug_port_in_interrupt()) {
        snug_kernel_lock_heap();
        if (due_for_check(site)) {
            collect_holding(snug_checked_shake, declared);
        }
        snug_kernel_unlock_heap();
    }
    return declared;
}

void snug_task_sleep_holding(uint32_t ticks, struct snug_locals locals)
{
    struct snug_wait wait = {.start_tick = snug_kernel.ticks, .timeout_ticks = ticks};

    wait.locals = declare_and_test(locals, __builtin_return_address(0));
    (void)snug_kernel_wait(&wait);
}

void *snug_queue_receive_holding(struct snug_queue *queue, uint32_t timeout_ticks,
                                 struct snug_locals locals)
{
    return snug_kernel_receive(queue, timeout_ticks,
                               declare_and_test(locals, __builtin_return_address(0)));
}

void snug_kernel_run_holding(bool (*idle)(void), struct snug_locals locals)
{
    snug_kernel_adopt_main();
    snug_kernel_run_with(idle, declare(locals));
}

/* Under the lock from the slide to the allocation, so that no other task takes the room. */
static void *allocate_if_it_fits(size_t data_bytes, uint32_t kind, void *const *locals)
{
    snug_kernel_lock_heap();
    bool fits = snug_stats().largest_bytes >= data_bytes + !data_bytes;

    if (!fits) {
        collect_holding(snug_collect, locals);
        fits = snug_stats().largest_bytes >= data_bytes + !data_bytes;
    }
    void *const object = fits ? snug_allocate(data_bytes, kind) : NULL;

    snug_kernel_unlock_heap();
    return object;
}

void *snug_allocate_waiting(size_t data_bytes, uint32_t kind, uint32_t timeout_ticks,
                            struct snug_locals locals)
{
    const uint32_t start_tick = snug_kernel.ticks;

    if (snug_port_in_interrupt()) {
        return NULL;
    }
    snug_kernel_adopt_main();

    void *const *const declared = declare_and_test(locals, __builtin_return_address(0));
    void *const small = snug_try_allocate(data_bytes, kind);

    if (small || data_bytes >= snug_stats().total_bytes) {
        return small;
    }

    /* Nothing announces that an object has died, so the only way to find out is to look. */
    for (uint32_t pause = 1;; pause += pause < LONGEST_RETRY_TICKS ? pause : 0) {
        void *const object = allocate_if_it_fits(data_bytes, kind, declared);
        const uint32_t waited = snug_kernel.ticks - start_tick;
        const uint32_t left = timeout_ticks == SNUG_FOREVER ? pause : timeout_ticks - waited;

        if (object) {
            return object;
        }
        if (timeout_ticks != SNUG_FOREVER && waited >= timeout_ticks) {
            return snug_allocate(data_bytes, kind);
        }
        snug_task_sleep_holding(pause < left ? pause : left, locals);
    }
}
