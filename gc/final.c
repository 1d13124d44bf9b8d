/* Finalisers. The lists keep their records alive, and the due list keeps its objects too.
 *
 * Every dead object is found before any is revived, so cycles and chains fall due together. */
#include "snug_final.h"
#include "watch.h"

struct snug_finaliser {
    struct snug_watch watch; /* its target is NULL once it has started or is cancelled */
    void (*finalise)(void *object);
};

/* Under the lock. */
static struct {
    struct snug_extension extension;
    void (*wake)(void);
    size_t due;     /* the length of the due list */
    uint32_t kinds; /* the kind_bit of each object that has had a finaliser */
} finalisers;

static uint32_t kind_bit(uint32_t header)
{
    return 1U << (header >> SNUG_TYPE_SHIFT) % 32;
}

/* Moves the records of dead objects to the end of the due list, and drops cancelled ones. */
static void find_due(void)
{
    struct snug_veiled *link = &snug_watches.lists[SNUG_WAITING_LIST];
    struct snug_veiled *end = &snug_watches.lists[SNUG_DUE_LIST];

    for (struct snug_watch *watch; (watch = snug_unveil(end)); end = &watch->next) {
        snug_pace(20);
    }
    for (struct snug_watch *watch; (watch = snug_unveil(link));) {
        const void *const object = snug_watch_target(watch);

        if (snug_survives(object)) {
            link = &watch->next;
            continue;
        }
        *link = watch->next;
        if (object) {
            snug_veil(&watch->next, NULL);
            snug_veil(end, watch);
            end = &watch->next;
            finalisers.due++;
        }
    }
}

static void keep(enum snug_watch_list list, const struct snug_visitor *marker)
{
    for (struct snug_watch *watch = snug_first_watch(list); watch; watch = snug_next_watch(watch)) {
        void *slots[] = {watch, snug_watch_target(watch)};

        marker->slots(slots, slots + 2);
    }
}

static void revive(const struct snug_visitor *marker)
{
    find_due();
    keep(SNUG_WAITING_LIST, marker);
    keep(SNUG_DUE_LIST, marker);
    snug_heap.collector->drain();
}

/* Left with the old object, a finaliser would close what the copy still uses. */
static void follow_copy(uintptr_t object, uintptr_t copy)
{
    if (!(finalisers.kinds & kind_bit(*snug_header_of(copy)))) {
        return;
    }
    snug_lock();
    for (unsigned list = SNUG_WAITING_LIST; list <= SNUG_DUE_LIST; list++) {
        for (struct snug_watch *watch = snug_first_watch((enum snug_watch_list)list); watch;
             watch = snug_next_watch(watch)) {
            if ((uintptr_t)snug_watch_target(watch) == object) {
                snug_veil(&watch->target, (void *)copy);
            }
        }
    }
    snug_unlock();
}

static void on_event(enum snug_event event, const struct snug_visitor *visitor)
{
    (void)visitor;
    if (event == SNUG_EVENT_END && finalisers.due && finalisers.wake) {
        finalisers.wake();
    }
}

/* Under the lock. */
static void install(void)
{
    finalisers.extension.on = on_event;
    if (snug_extend(&finalisers.extension)) {
        finalisers.wake = NULL;
        finalisers.due = 0;
        finalisers.kinds = 0;
        snug_use_watches();
        snug_watches.steps[SNUG_REVIVE] = revive;
        snug_heap.on_copy = follow_copy;
    }
}

struct snug_finaliser *snug_add_finaliser(void *object, void (*finalise)(void *object))
{
    if (!snug_may_call() || !object || !finalise) {
        return NULL;
    }

    const struct snug_cell found = snug_watched(object);
    if (found.start != (uintptr_t)object || (found.header & SNUG_FIXED)) {
        return NULL;
    }

    struct snug_finaliser *const finaliser = snug_bytes(sizeof *finaliser);
    if (!finaliser) {
        return NULL;
    }
    snug_lock();
    install();
    finalisers.kinds |= kind_bit(found.header);
    finaliser->finalise = finalise;
    snug_add_watch(SNUG_WAITING_LIST, &finaliser->watch, object);
    snug_unlock();
    return finaliser;
}

bool snug_cancel_finaliser(struct snug_finaliser *finaliser)
{
    if (!finaliser || !snug_may_call()) {
        return false;
    }
    snug_lock();

    const bool stopped = snug_unveil(&finaliser->watch.target);
    snug_veil(&finaliser->watch.target, NULL);
    snug_unlock();
    return stopped;
}

/* Takes the first record off the due list, and returns whether its finaliser ran. */
static bool run_one(void)
{
    void (*finalise)(void *) = NULL;
    void *object = NULL;

    snug_lock();

    struct snug_watch *const watch = snug_first_watch(SNUG_DUE_LIST);
    if (watch) {
        snug_watches.lists[SNUG_DUE_LIST] = watch->next;
        finalisers.due--;
        finalise = ((struct snug_finaliser *)watch)->finalise;
        object = snug_watch_target(watch);
        snug_veil(&watch->target, NULL);
    }
    snug_unlock();
    if (object) {
        finalise(object);
    }
    return object;
}

size_t snug_run_finalisers(void)
{
    size_t ran = 0;

    if (!snug_may_call()) {
        return 0;
    }
    snug_lock();
    install();

    size_t turns = snug_heap.collecting ? 0 : finalisers.due;
    snug_unlock();
    while (turns--) {
        ran += run_one();
    }
    return ran;
}

void snug_on_finalisers_due(void (*wake)(void))
{
    if (snug_may_call()) {
        snug_lock();
        install();
        finalisers.wake = wake;
        snug_unlock();
    }
}
