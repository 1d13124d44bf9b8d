/* Starting the heap leaves no address in the caller's frame or below it. One that did would keep
 * whatever came to lie there, and with a queue's node, every later node. */
#include "check.h"
#include "snug.h"
#include "snug_banks.h"

enum {
    UNSET_WORDS = 96,
    DEPTH = 4,
    MESSAGES = 3000,
    SIZES = 8,
};

struct message {
    struct message *next;
    uint32_t id;
};
SNUG_TYPE(message, struct message, next);

static struct message *head, *tail;
SNUG_ROOT(head);
SNUG_ROOT(tail);
static uint64_t region[256], second_region[128];
static struct snug_bank bank;

/* Like a task's main loop, it has a buffer that it never fills. Returns the messages passed. */
static __attribute__((noinline)) uint32_t pass_messages(void)
{
    uintptr_t unset[UNSET_WORDS];
    uint32_t id = 0;

    __asm__ volatile("" : : "r"(unset) : "memory");
    for (struct message *message; id < MESSAGES && (message = snug_new(message)); id++) {
        *(id ? &tail->next : &head) = message;
        tail = message;
        head = id < DEPTH ? head : head->next;
    }
    __asm__ volatile("" : : "r"(unset) : "memory");
    return id;
}

/* Forgets what the last run's collections left on the stack. */
static __attribute__((noinline)) void scrub_stack(void)
{
    volatile uintptr_t words[3 * UNSET_WORDS];

    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        words[i] = 0;
    }
}

static void a_queue_runs_for_ever_in_a_new_heap(void)
{
    for (size_t i = 0; i < 2 * SIZES; i++) {
        const size_t less_bytes = i % SIZES * sizeof *region;

        scrub_stack();
        CHECK_EQ(snug_init(region, sizeof region - less_bytes), SNUG_OK);
        if (i >= SIZES) {
            CHECK_EQ(snug_add_bank(&bank, second_region, sizeof second_region - less_bytes, 0),
                     SNUG_OK);
        }
        CHECK_EQ(pass_messages(), MESSAGES);
    }
}

int main(void)
{
    RUN(a_queue_runs_for_ever_in_a_new_heap);
    return check_summary();
}
