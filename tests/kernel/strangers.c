/* A collection on a stack that nobody has listed must stop before it reclaims anything. STRANGER
 * names the case. */
#include "snug_scheduler.h"
#include "tasks.h"

#include <string.h>

enum {
    STACK_BYTES = 2048
};

static uint64_t static_stack[STACK_BYTES / 8];
static char region[8192];
static const uint8_t *volatile *in_main;
static bool must_panic = true;

void snug_panic(const char *what, const void *where)
{
    (void)where;
    CHECK(must_panic && strstr(what, "unknown stack") && strstr(what, "snug_set_scheduler"));
    CHECK(parcel_is(*in_main, 1));
    check_end();
    snug_board_exit(check_summary());
}

/* The caller's stack pointer goes in `*left_at`. */
__attribute__((naked, noinline)) static void call_on(__attribute__((unused)) void *top,
                                                     __attribute__((unused)) void (*work)(void),
                                                     __attribute__((unused)) const void **left_at)
{
    __asm__("push {r3-r11, lr}\n mov r4, sp\n str r4, [r2]\n mov sp, r0\n blx r1\n"
            "mov sp, r4\n pop {r3-r11, pc}");
}

static const void *main_left_at;

static void churn(void)
{
    for (int i = 0; i < 400; i++) {
        memset(snug_bytes(60), 0xEE, 60);
    }
}

__attribute__((unused)) static void static_coroutine(void)
{
    call_on(&static_stack + 1, churn, &main_left_at);
}

/* As a second core's stack may be: in memory that Snug knows nothing of. */
__attribute__((unused)) static void other_ram(void)
{
    call_on((void *)0x21008000, churn, &main_left_at);
}

static void switch_within_a_task(void *unused)
{
    (void)unused;
    (void)snug_port_mask(); /* or the kernel would report an overflow first */
    static_coroutine();
}

__attribute__((unused)) static void coroutine_of_a_task(void)
{
    spawn(switch_within_a_task, LOW, NULL);
    run_tasks(NULL);
}

static void do_nothing(void)
{
}

static void list_both(snug_task_visitor *visit, void *context)
{
    struct snug_layout layout;

    snug_port_layout(&layout);
    visit(&(struct snug_task_view){"main", {NULL, layout.stack_top}, .stack_pointer = main_left_at},
          context);
    visit(&(struct snug_task_view){"other", {static_stack, &static_stack + 1}, .running = true},
          context);
}

/* The remedy that the panic names. */
__attribute__((unused)) static void listed_coroutine(void)
{
    static const struct snug_scheduler scheduler = {
        .lock = do_nothing, .unlock = do_nothing, .list_tasks = list_both};

    must_panic = false;
    snug_set_scheduler(&scheduler);
    static_coroutine();
}

int main(void)
{
    CHECK_EQ(snug_init(region, sizeof region), SNUG_OK);

    const uint8_t *volatile parcel = new_parcel(1);

    in_main = &parcel;
    check_begin("stranger");
    STRANGER();
    CHECK(!must_panic && parcel_is(parcel, 1) && snug_stats().collections > 0);
    check_end();
    in_main = NULL;
    return check_summary();
}
