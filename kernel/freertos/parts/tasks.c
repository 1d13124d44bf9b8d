/* Lists the tasks by walking the kernel's lists. uxTaskGetSystemState would need an array, read
 * every unused stack word, hold up real-time tasks, and on some versions turn the round robin. */
enum {
    WAITING_LISTS = 3,
    BATCH_TASKS = 16,
    TRIES_WITH_INTERRUPTS = 3,
};

static List_t *waiting_lists[WAITING_LISTS], *ready_lists;

static bool enter_critical(void)
{
    const bool enters = may_switch() || gate.has_suspended;

    if (enters) {
        taskENTER_CRITICAL();
    }
    return enters;
}

static void leave_critical(bool entered)
{
    if (entered) {
        taskEXIT_CRITICAL();
    }
}

/* The lists are private to the kernel. This finds the one for a wait of `ticks`, by having the
 * kernel put the caller on it, and then putting the caller back where it was. */
static List_t *list_for(TickType_t ticks)
{
    const bool entered = enter_critical();
    ListItem_t *const item = STATE_ITEM(pxCurrentTCB);
    List_t *const home = LIST_OF(item);
    ListItem_t *const turn = (ListItem_t *)home->pxIndex;
    ListItem_t place;
    List_t event;

    vListInitialise(&event);
    vListInitialiseItem(&place);
    home->pxIndex = item;
    vListInsertEnd(home, &place);
    vTaskPlaceOnEventList(&event, ticks);

    List_t *const found = LIST_OF(item);

    (void)uxListRemove(EVENT_ITEM(pxCurrentTCB));
    (void)uxListRemove(item);
    home->pxIndex = &place;
    vListInsertEnd(home, item);
    (void)uxListRemove(&place);
    home->pxIndex = turn;
    leave_critical(entered);
    return found;
}

/* In the first two ticks no wait ends after the count wraps, so that list is empty and unknown. */
static void find_lists(void)
{
    waiting_lists[0] = list_for(1);
    waiting_lists[1] = list_for(portMAX_DELAY - 1);
    waiting_lists[2] = list_for(portMAX_DELAY);

    const bool entered = enter_critical();
    List_t *const home = LIST_OF(STATE_ITEM(pxCurrentTCB));

    /* A real-time task may have suspended the caller. */
    ready_lists = home == waiting_lists[2] ? NULL : home - FIELD(pxCurrentTCB, uxDummy5);
    leave_critical(entered);
}

/* The tasks whose serial numbers are the next BATCH_TASKS from `first`. */
struct batch {
    UBaseType_t first, next_first; /* the latter is 0 if no task is later */
    TaskHandle_t tasks[BATCH_TASKS];
};

/* False if an interrupt or a real-time task got in the way. An interrupt only ever makes tasks
 * ready, so the ready lists come last. */
static bool try_to_gather(struct batch *batch)
{
    const uint32_t switches = gate.switches;
    bool is_whole = true;

    *batch = (struct batch){.first = batch->first};
    for (size_t i = 0; i < WAITING_LISTS + (ready_lists ? configMAX_PRIORITIES : 0); i++) {
        volatile List_t *const list =
            i < WAITING_LISTS ? waiting_lists[i] : ready_lists + (i - WAITING_LISTS);
        const UBaseType_t count = list->uxNumberOfItems;
        const volatile ListItem_t *item = list->xListEnd.pxNext;

        for (UBaseType_t left = count; left && LIST_OF(item) == list; left--, item = item->pxNext) {
            const UBaseType_t number = FIELD(item->pvOwner, uxDummy10)[0];

            if (number - batch->first < BATCH_TASKS) {
                batch->tasks[number - batch->first] = item->pvOwner;
            } else if (number > batch->first && number - 1 < batch->next_first - 1) {
                batch->next_first = number;
            }
        }
        is_whole &= count == list->uxNumberOfItems;
    }
    return is_whole && switches == gate.switches;
}

static void gather(struct batch *batch)
{
    for (int tries = 0; !try_to_gather(batch); tries++) {
        if (tries == TRIES_WITH_INTERRUPTS) {
            const bool entered = enter_critical();

            (void)try_to_gather(batch);
            leave_critical(entered);
            return;
        }
    }
}

/* Its registers are then on the secure stack, which no code on this side can read. FreeRTOS sets
 * configENABLE_TRUSTZONE by default on every port, so this also asks for an Armv8-M one. */
static void refuse_secure_call(const uint32_t *context)
{
#if defined(portSVC_ALLOCATE_SECURE_CONTEXT) && configENABLE_TRUSTZONE == 1
    const uint32_t exc_return_prefix = 0xFFFFFF00, exc_return_secure = 0x40;

    while (*context < exc_return_prefix) {
        context++;
    }
    if (*context & exc_return_secure) {
        snug_panic("a task was preempted in a secure call: wrap those in vTaskSuspendAll", context);
    }
#endif
    (void)context;
}

static void show_task(TaskHandle_t task, snug_task_visitor *visit, void *context)
{
    struct snug_task_view view = {
        .name = (const char *)FIELD(task, ucDummy7),
        .stack = {FIELD(task, pxDummy6), (StackType_t *)(STACK_END(task) & ~(uintptr_t)1) + 1},
        .stack_pointer = FIELD(task, pxDummy1),
        .running = task == pxCurrentTCB,
    };
    const List_t *const list = LIST_OF(STATE_ITEM(task));

    if (!view.running && list != waiting_lists[0] && list != waiting_lists[1] &&
        !LIST_OF(EVENT_ITEM(task)) && !(STACK_END(task) & 1)) {
        refuse_secure_call(view.stack_pointer);
        view.registers = snug_registers_on_stack(&view);
    }
    visit(&view, context);
}

/* Until the scheduler starts, and once a task is deleted, its stack is scanned as other memory. */
static void list_tasks(snug_task_visitor *visit, void *context)
{
    struct batch batch = {.first = 0};

    if (xTaskGetSchedulerState() == taskSCHEDULER_NOT_STARTED) {
        return;
    }
    if (SNUG_CHECKED && snug_port_in_interrupt()) {
        show_task(pxCurrentTCB, visit, context);
        return;
    }
    if (!ready_lists || waiting_lists[0] == waiting_lists[1]) {
        find_lists();
    }
    do {
        gather(&batch);
        for (size_t i = 0; i < BATCH_TASKS; i++) {
            if (batch.tasks[i]) {
                show_task(batch.tasks[i], visit, context);
            }
        }
        batch.first = batch.next_first;
    } while (batch.first);
}
