/* Random graphs of every kind of object under every kind of root. For each, it prints the device's
 * answers, a snapshot and what a collection then finds; the Python tests hold them against each
 * other. It ends in a fault, for GDB to inspect. */
#include <string.h>

#include "board.h"
#include "orders/support.h"
#include "snug_banks.h"
#include "snug_fixed.h"
#include "snug_inspect.h"
#include "snug_kernel.h"
#include "snug_variant.h"

enum {
    ROUNDS = 8,
    OBJECTS = 160,
    QUESTIONS = 40,
    BANK_BYTES = 32768,
    STACK_BYTES = 2048 + SNUG_HEAP_STACK_BYTES
};

/* In each kind of object, words 0 to 2 can take a pointer. */
struct pair {
    void *left, *right;
    void *context;
};
SNUG_TYPE(pair, struct pair, left, right);
SNUG_EXACT_TYPE(exact, struct pair, left, context);
SNUG_POOL_TYPE(cell, struct pair, left, right);

struct wide {
    struct {
        void *peer;
    } ports[2];
    void *spare;
    char padding[300];
};
SNUG_TYPE(wide, struct wide, ports[1].peer, spare);

struct vector {
    void *owner;
    void *items[];
};
SNUG_FLEX_TYPE(vector, items, struct vector);

struct tagged {
    void *always, *if_one, *if_two;
    uint8_t spare, tag;
};
SNUG_VARIANT_TYPE(tagged, struct tagged, tag, (always), SNUG_WHEN(1, if_one), SNUG_WHEN(2, if_two));

static void *table[3];
SNUG_ROOT(table);
static struct {
    uint32_t flags;
    void *volatile buffers[2];
} driver;
static struct snug_weak *weak;
SNUG_ROOT(weak);

static uintptr_t objects[OBJECTS]; /* hidden */

static void *any_object(void)
{
    return (void *)~objects[random_below(OBJECTS)];
}

static void *new_tagged(void)
{
    struct tagged *const tagged = snug_new(tagged);

    tagged->tag = (uint8_t)random_below(3);
    return tagged;
}

static void *new_object(void)
{
    switch (random_below(12)) {
    case 0:
        return memset(snug_bytes(24 + random_below(60)), 0, 24);
    case 1:
        return snug_refs(3 + random_below(4));
    case 2:
        return snug_alloc(3 * sizeof(void *));
    case 3:
        return snug_new(exact);
    case 4:
        return random_below(3) ? (void *)snug_new_array(vector, 2) : (void *)snug_new(wide);
    case 5:
        return snug_new_array_in(SNUG_MEMORY_FAST, pair, 2);
    case 6:
        return random_below(6) ? snug_new(pair) : memset(snug_fixed(24), 0, 24);
    case 7:
    case 8:
        return snug_new(cell);
    case 9:
        return new_tagged();
    default:
        return snug_new(pair);
    }
}

static void finalise(void *object)
{
    (void)object;
}

APART void drop_finalised(void)
{
    struct pair *const pair = snug_new(pair);

    pair->left = snug_bytes(20);
    CHECK(snug_add_finaliser(pair, finalise));
}

APART void build(uint32_t density)
{
    static const char secret[] = "the quick brown secret";

    CHECK(memcpy(snug_bytes(sizeof secret), secret, sizeof secret));
    for (size_t i = 0; i < OBJECTS; i++) {
        objects[i] = ~(uintptr_t)new_object();
    }
    for (size_t i = 0; i < OBJECTS * 3; i++) {
        if (random_below(100) < density) {
            ((void **)~objects[i / 3])[i % 3] = (char *)any_object() + random_below(2) * 5;
        }
    }
    table[0] = any_object();
    table[2] = any_object();
    driver.buffers[1] = any_object();
    weak = snug_weak(any_object());
    CHECK(snug_pin(any_object()));
}

static struct snug_queue done;

static void sleep_on_stack(void *unused)
{
    void *volatile object = any_object();

    (void)unused;
    (void)snug_queue_receive(&done, SNUG_FOREVER);
    SNUG_KEEP(object);
}

static void sleep_declared(void *unused)
{
    void *object = any_object();

    (void)unused;
    (void)snug_queue_receive_holding(&done, SNUG_FOREVER, SNUG_LOCALS(object));
}

/* Where GDB stops. */
__attribute__((noinline)) void zoo_ready(void)
{
    __asm__ volatile("" : : : "memory");
}

APART void ask_paths(void)
{
    for (size_t i = 0; i < QUESTIONS; i++) {
        snug_print_path(snug_board_put, (const void *)~objects[i]);
        scrub_stack();
    }
}

static void report(void *is_last)
{
    snug_print_snapshot(snug_board_put, "<b>zoo</b> & \"co\" \xE2\x82\xAC");
    scrub_stack();
    zoo_ready();
    if (is_last) {
        __builtin_trap();
    }
    snug_print_census(snug_board_put);
    scrub_stack();
    snug_print_pins(snug_board_put);
    DO(ask_paths());
    COLLECT();
    snug_print_census(snug_board_put);
    check_note("live", snug_stats().live_bytes);
    CHECK(snug_queue_send(&done, &done, SNUG_FOREVER) &&
          snug_queue_send(&done, &done, SNUG_FOREVER));
}

static void run_tasks(bool is_last)
{
    static const char *const names[] = {"</script><img src=x onerror=alert(1)>", "tidy", "report"};
    static void (*const entries[])(void *) = {sleep_on_stack, sleep_declared, report};
    static struct snug_task tasks[3];
    static uintptr_t stacks[3][SNUG_STACK_BYTES(STACK_BYTES + 8192) / sizeof(uintptr_t)]
        __attribute__((aligned(SNUG_STACK_ALIGNMENT)));
    static void *slots[2];

    CHECK(snug_queue_init(&done, slots, 2));
    for (size_t i = 0; i < 3; i++) {
        CHECK(snug_task_start(&tasks[i], &(struct snug_task_config){
                                             .name = names[i],
                                             .entry = entries[i],
                                             .argument = is_last ? &done : NULL,
                                             .stack = stacks[i],
                                             .stack_bytes = sizeof stacks[i],
                                             .priority = (uint8_t)(3 - i),
                                         }));
    }
    snug_kernel_run(NULL);
    for (size_t i = 0; i < 3; i++) {
        CHECK(snug_task_join(&tasks[i], 0));
    }
    snug_queue_destroy(&done);
    memset(stacks, 0, sizeof stacks);
}

/* From here on the heap is kept, so these come last. */
APART void add_named_blocks(void)
{
    void **const block = snug_malloc_named(40, "lwip");

    CHECK(block && snug_malloc_named(9, "tls") && snug_malloc_named(40, "lwip"));
    block[1] = any_object();
}

int main(void)
{
    for (uint32_t round = 0; round <= ROUNDS; round++) {
        table[0] = table[2] = driver.buffers[1] = weak = NULL;
        start_heap(BANK_BYTES);
        add_bank(BANK_BYTES / 4, SNUG_MEMORY_FAST);
        seed_random(round + 1);
        DO(drop_finalised());
        COLLECT();
        DO(build(25 + 8 * (round % ROUNDS)));
        if (round == ROUNDS) {
            DO(add_named_blocks());
        }
        CHECK_EQ(snug_stats().collections, 1);
        run_tasks(round == ROUNDS);
    }
    return 1;
}
