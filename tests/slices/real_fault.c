/* A fault that is not the barrier's comes while that is up. The test's pattern judges the report.
 */
#include "support.h"

#include "snug_kernel.h"

static volatile bool descending = true;

/* NOLINTNEXTLINE(misc-no-recursion): it is meant to run out of stack */
static NOINLINE void descend(void)
{
    volatile uintptr_t frame[4] = {1, 2, 3, 4};

    if (descending) {
        descend();
    }
    (void)frame[0];
}

static void commit_fault(void *unused)
{
    (void)unused;
    roots[0] = new_node(1);
    run_to(SNUG_SNAPSHOT);
    ((struct node *)roots[0])->value = 2;
    check_note("resumed", snug_slices_done().faults);
    if (IN_A_TASK) {
        descend();
    }
    __builtin_trap();
}

int main(void)
{
    start_heap(16 << 10);
#if IN_A_TASK
    SNUG_STACK(stack, 2048);
    static struct snug_task task;

    CHECK(snug_task_start(&task, &(struct snug_task_config){"culprit", commit_fault, NULL, stack,
                                                            sizeof stack, 1, false}));
    snug_kernel_run(NULL);
#else
    commit_fault(NULL);
#endif
    return 1;
}
