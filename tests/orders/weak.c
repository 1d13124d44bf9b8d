/* Weak references and finalisers. */
#include "board.h"
#include "snug_fixed.h"
#include "support.h"

enum {
    HEAP_BYTES = 32768,
    MANY = 200
};

struct thing {
    struct thing *left, *right;
    struct snug_weak *weak;
    uint32_t tag;
};
SNUG_EXACT_TYPE(thing, struct thing, left, right, weak);
SNUG_EXACT_POOL_TYPE(pooled, struct thing, left, right, weak);

static struct thing *root, *other;
static struct snug_weak *weaks[MANY];
static struct snug_finaliser *handle;
SNUG_ROOT(root);
SNUG_ROOT(other);
SNUG_ROOT(weaks);
SNUG_ROOT(handle);

static bool in_pool;
static uint32_t log_tags[MANY + 1];
static size_t logged;

/* With garbage above it, so that a collection moves it. */
APART struct thing *new_thing(uint32_t tag)
{
    struct thing *thing = NULL;

    for (int i = 0; i < 4; i++) {
        thing = in_pool ? snug_new(pooled) : snug_new(thing);
    }
    CHECK(thing);
    thing->tag = tag;
    return thing;
}

static void log_tag(void *object)
{
    CHECK(!snug_port_in_interrupt() && snug_verify(NULL));
    log_tags[logged++] = ((struct thing *)object)->tag;
}

APART void make_root(void)
{
    CHECK(snug_bytes(8));
    root = new_thing(7);
    weaks[0] = snug_weak(root);
    weaks[1] = snug_weak(&root->tag);
}

APART void expect_weaks_at_root(void)
{
    CHECK_EQ(snug_weak_get(weaks[0]), root);
    CHECK_EQ(snug_weak_get(weaks[1]), root ? &root->tag : NULL);
}

APART void add_finaliser_to_root(void (*finalise)(void *))
{
    CHECK(handle = snug_add_finaliser(root, finalise));
}

static void weak_follows_a_move_and_dies_with_its_object(void)
{
    DO(make_root());

    const uintptr_t before = HIDDEN(root);
    COLLECT();
    CHECK(HIDDEN(root) != before);
    DO(expect_weaks_at_root());
    root = NULL;
    COLLECT();
    DO(expect_weaks_at_root());
}

static void collection_that_only_sweeps_clears_too(void)
{
    DO(make_root());
    root = NULL;
    DO(churn());
    CHECK_EQ(snug_stats().slides, 0);
    DO(expect_weaks_at_root());
}

APART void make_weaks(void)
{
    root = new_thing(1);
    for (size_t i = 0; i < MANY; i++) {
        CHECK(weaks[i] = snug_weak(root));
    }
}

static void dropped_weaks_are_collected(void)
{
    DO(make_weaks());
    for (size_t i = 0; i < MANY; i++) {
        weaks[i] = NULL;
    }
    COLLECT();
    CHECK(snug_stats().live_bytes < (in_pool ? 1024 : 200));
    COLLECT();
}

static void targets_outside_the_heap_stay(void)
{
    static int outside;

    weaks[0] = snug_weak(&outside);
    weaks[1] = snug_weak(NULL);
    COLLECT();
    CHECK_EQ(snug_weak_get(weaks[0]), &outside);
    CHECK(weaks[1] && !snug_weak_get(weaks[1]) && !snug_weak_get(NULL));
}

static void unsuitable_objects_are_refused(void)
{
    static int outside;
    void *const block = snug_fixed(16);
    struct thing *const thing = new_thing(1);

    CHECK(block && !snug_weak(block) && !snug_add_finaliser(block, log_tag));
    CHECK(!snug_weak((char *)thing - HEAP_BYTES / 2));
    CHECK(!snug_add_finaliser(&outside, log_tag) && !snug_add_finaliser(NULL, log_tag));
    CHECK(!snug_add_finaliser(&thing->tag, log_tag) && !snug_add_finaliser(thing, NULL));
    CHECK(!snug_cancel_finaliser(NULL));
}

static void full_heap_refuses_and_loses_nothing(void)
{
    DO(make_root());
    for (struct thing *thing; (thing = snug_new(thing)); other = thing) {
        thing->left = other;
    }
    for (size_t i = 2; i < MANY && (weaks[i] = snug_weak(root)); i++) {
    }
    CHECK(!weaks[MANY - 1] && !snug_add_finaliser(root, log_tag));
    DO(expect_weaks_at_root());
}

static void check_children(void *object)
{
    const struct thing *const thing = object;

    /* Whatever was reclaimed is reused by now. */
    churn();
    snug_collect();
    CHECK(thing->left->tag == 1 && thing->right->tag == 3 && thing->right->left == thing);
    CHECK_EQ(snug_weak_get(thing->weak), other);
    log_tag(object);
}

APART void make_family(void)
{
    struct thing *const below = new_thing(1);

    root = new_thing(2);
    root->left = below;
    root->right = new_thing(3);
    root->right->left = root;
    other = new_thing(4);
    root->weak = snug_weak(other);
    weaks[0] = snug_weak(root);
    weaks[1] = snug_weak(below);
}

static void finaliser_runs_once_and_sees_its_children(void)
{
    DO(make_family());
    DO(add_finaliser_to_root(check_children));
    handle = NULL;
    COLLECT();
    CHECK_EQ(snug_run_finalisers(), 0);
    root = NULL;
    COLLECT();
    DO(expect_weaks_at_root());
    DO(churn());
    COLLECT();
    CHECK_EQ(logged, 0);
    CHECK_EQ(snug_run_finalisers(), 1);
    CHECK(logged == 1 && log_tags[0] == 2);
    other = NULL;
    weaks[0] = weaks[1] = NULL;
    COLLECT();
    CHECK_EQ(snug_run_finalisers(), 0);
    CHECK_EQ(snug_stats().live_bytes, 0);
}

static void weak_is_cleared_first_whichever_was_used_first(void)
{
    DO(root = new_thing(1));
    DO(add_finaliser_to_root(log_tag));
    DO(weaks[0] = snug_weak(root));
    root = NULL;
    COLLECT();
    DO(expect_weaks_at_root());
    CHECK_EQ(snug_run_finalisers(), 1);
}

APART void make_ring(void)
{
    struct thing *const first = new_thing(0);
    struct thing *last = first;

    CHECK(snug_add_finaliser(first, log_tag));
    for (uint32_t i = 1; i < MANY; i++) {
        last = last->left = new_thing(i);
        CHECK(snug_add_finaliser(last, log_tag));
    }
    last->left = first;
}

static void a_cycle_falls_due_together_newest_first(void)
{
    DO(make_ring());
    COLLECT();
    CHECK_EQ(snug_run_finalisers(), MANY);
    for (size_t i = 0; i < MANY; i++) {
        CHECK_EQ(log_tags[i], MANY - 1 - i);
    }
}

static void store_in_root(void *object)
{
    root = object;
}

static void revived_object_lives_on_and_is_not_finalised_again(void)
{
    DO(make_family());
    DO(add_finaliser_to_root(store_in_root));
    root = NULL;
    COLLECT();
    CHECK_EQ(snug_run_finalisers(), 1);
    CHECK(!snug_cancel_finaliser(handle));
    COLLECT();
    DO(check_children(root));
    root = NULL;
    COLLECT();
    CHECK_EQ(snug_run_finalisers(), 0);
}

APART void leave_an_heir(void *object)
{
    (void)object;
    DO(root = new_thing(1));
    DO(add_finaliser_to_root(leave_an_heir));
    root = NULL;
    COLLECT();
}

static void finalisers_that_breed_do_not_hang(void)
{
    DO(leave_an_heir(NULL));
    for (int i = 0; i < 3; i++) {
        COLLECT();
        CHECK_EQ(snug_run_finalisers(), 1);
    }
}

static void run_the_others(void *object)
{
    log_tag(object);
    CHECK_EQ(snug_run_finalisers(), MANY);
}

static void finaliser_may_run_the_others(void)
{
    DO(make_ring());
    DO(root = new_thing(MANY));
    DO(add_finaliser_to_root(run_the_others));
    root = NULL;
    COLLECT();
    CHECK(snug_run_finalisers() == 1 && logged == MANY + 1);
}

static void cancel_works_before_and_after_death(void)
{
    for (int late = 0; late < 2; late++) {
        DO(root = new_thing(1));
        DO(add_finaliser_to_root(log_tag));
        root = NULL;
        if (late) {
            COLLECT();
        }
        CHECK(snug_cancel_finaliser(handle) && !snug_cancel_finaliser(handle));
        handle = NULL;
        COLLECT();
        CHECK_EQ(snug_run_finalisers(), 0);
        COLLECT();
        CHECK_EQ(snug_stats().live_bytes, 0);
    }
}

APART void grow_root(void)
{
    struct thing *const old = root;

    root = snug_resize(old, 10 * sizeof *root);
    CHECK(root && root != old);
    root->tag = 2;
}

static void finaliser_passes_to_a_resized_copy(void)
{
    DO(root = new_thing(1));
    DO(add_finaliser_to_root(log_tag));
    DO(grow_root());
    COLLECT();
    CHECK_EQ(snug_run_finalisers(), 0);
    root = NULL;
    COLLECT();
    CHECK(snug_run_finalisers() == 1 && log_tags[0] == 2);
}

static unsigned wakes;

static void wake(void)
{
    CHECK_EQ(snug_run_finalisers(), 0);
    wakes++;
}

static void wake_is_called_only_when_some_are_due(void)
{
    wakes = 0;
    snug_on_finalisers_due(wake);
    DO(root = new_thing(1));
    DO(add_finaliser_to_root(log_tag));
    COLLECT();
    CHECK_EQ(wakes, 0);
    root = NULL;
    COLLECT();
    CHECK(wakes == 1 && snug_run_finalisers() == 1);
    COLLECT();
    CHECK_EQ(wakes, 1);
}

static void count_only(void *object)
{
    (void)object;
    logged++;
}

static bool run_when_out_of_memory(size_t size_bytes)
{
    (void)size_bytes;
    return snug_run_finalisers() > 0;
}

static void out_of_memory_hook_can_release_what_is_due(void)
{
    snug_on_out_of_memory(run_when_out_of_memory);
    for (int i = 0; i < HEAP_BYTES / 4; i++) {
        CHECK(snug_add_finaliser(new_thing(1), count_only));
    }
    CHECK(logged > 0);
}

static void finalised_garbage_alone_does_not_fill_the_heap(void)
{
    for (int i = 0; i < HEAP_BYTES / 4; i++) {
        struct thing *const thing = in_pool ? snug_new(pooled) : snug_new(thing);

        CHECK(thing && snug_add_finaliser(thing, count_only));
        snug_run_finalisers();
    }
    CHECK(snug_stats().collections < 60);
}

APART void discard_root(bool expected)
{
    CHECK_EQ(snug_discard(root), expected);
    root = expected ? NULL : root;
}

static void discarding_clears_weaks_and_respects_finalisers(void)
{
    DO(make_root());
    DO(weaks[2] = snug_weak(other = new_thing(1)));
    DO(weaks[3] = snug_weak(other));
    DO(add_finaliser_to_root(log_tag));
    DO(discard_root(false));
    DO(expect_weaks_at_root());
    CHECK(!snug_discard(handle) && snug_cancel_finaliser(handle));
    DO(discard_root(true));
    DO(expect_weaks_at_root());
    CHECK(snug_discard(weaks[3]));
    weaks[3] = NULL;
    DO(churn());
    COLLECT();
    CHECK_EQ(snug_weak_get(weaks[2]), other);
}

APART void watch_a_young_object(void)
{
    struct thing *const thing = snug_new(thing);

    CHECK(thing && (weaks[0] = snug_weak(thing)) && snug_add_finaliser(thing, count_only));
}

/* Only a full collection updates `live_bytes`. */
static void minor_collections_go_on_and_settle_young_objects(void)
{
    unsigned minor = 0;

    DO(make_weaks());
    COLLECT();
    for (size_t round = 0; round < 20; round++) {
        const size_t before = snug_stats().live_bytes;

        DO(other = snug_bytes(8 * round));
        DO(watch_a_young_object());
        DO(churn());
        CHECK(!snug_weak_get(weaks[0]) && snug_run_finalisers() == 1);
        minor += snug_stats().live_bytes == before;
    }
    CHECK(minor > 10);
    CHECK_EQ(snug_weak_get(weaks[1]), root);
}

APART void make_root_in_a_bank(void)
{
    CHECK(root = snug_new_in(SNUG_MEMORY_EXTERNAL, thing));
    weaks[0] = snug_weak(root);
    weaks[1] = snug_weak(&root->tag);
    add_finaliser_to_root(log_tag);
}

static void an_object_in_a_suspended_bank_is_not_taken_for_dead(void)
{
    struct snug_bank *const bank = add_bank(4096, SNUG_MEMORY_EXTERNAL);

    DO(make_root_in_a_bank());
    CHECK(snug_suspend_bank(bank));
    CHECK_EQ(snug_finalise_now(), 0);
    CHECK(snug_resume_bank(bank));
    DO(expect_weaks_at_root());
}

static void free_block(void *object)
{
    struct thing *const thing = object;
    void *const block = thing->left;

    thing->left = NULL;
    snug_free(block);
}

APART void make_block_owner(void)
{
    root = new_thing(1);
    CHECK(root->left = snug_fixed_bytes(HEAP_BYTES / 2));
    add_finaliser_to_root(free_block);
    root = NULL;
}

static void finaliser_can_free_a_fixed_block(void)
{
    for (int i = 0; i < 3; i++) {
        DO(make_block_owner());
        COLLECT();
        CHECK_EQ(snug_run_finalisers(), 1);
    }
}

static void init_forgets_them(void)
{
    DO(make_root());
    DO(add_finaliser_to_root(log_tag));
    root = NULL;
    COLLECT();
    weaks[0] = weaks[1] = NULL;
    handle = NULL;
    start_heap(HEAP_BYTES);
    CHECK_EQ(snug_run_finalisers(), 0);
    weak_follows_a_move_and_dies_with_its_object();
}

static volatile uint32_t interrupted;

static void try_in_interrupt(void)
{
    CHECK(!snug_weak(NULL) && !snug_run_finalisers() && !snug_new(pooled));
    CHECK(!snug_linearise(NULL).rounds);
    interrupted = 1;
}

static void an_interrupt_is_refused(void)
{
    DO(root = new_thing(1));
    DO(add_finaliser_to_root(log_tag));
    root = NULL;
    COLLECT();
    DO(root = new_thing(2));
    interrupted = 0;
    snug_board_set_alarm(1, try_in_interrupt);
    while (!interrupted) {
    }
    CHECK_EQ(snug_run_finalisers(), 1);
}

static void run_fresh(const char *name, void (*test)(void))
{
    root = other = NULL;
    handle = NULL;
    logged = 0;
    for (size_t i = 0; i < MANY; i++) {
        weaks[i] = NULL;
    }
    DO(start_heap(HEAP_BYTES));
    check_run(name, test);
}
#define RUN_FRESH(test) run_fresh(in_pool ? #test ", in a pool" : #test, test)

static void run_all(void)
{
    RUN_FRESH(weak_follows_a_move_and_dies_with_its_object);
    RUN_FRESH(collection_that_only_sweeps_clears_too);
    RUN_FRESH(dropped_weaks_are_collected);
    RUN_FRESH(targets_outside_the_heap_stay);
    RUN_FRESH(full_heap_refuses_and_loses_nothing);
    RUN_FRESH(finaliser_runs_once_and_sees_its_children);
    RUN_FRESH(weak_is_cleared_first_whichever_was_used_first);
    RUN_FRESH(a_cycle_falls_due_together_newest_first);
    RUN_FRESH(revived_object_lives_on_and_is_not_finalised_again);
    RUN_FRESH(finalisers_that_breed_do_not_hang);
    RUN_FRESH(finaliser_may_run_the_others);
    RUN_FRESH(cancel_works_before_and_after_death);
    RUN_FRESH(finaliser_passes_to_a_resized_copy);
    RUN_FRESH(wake_is_called_only_when_some_are_due);
    RUN_FRESH(out_of_memory_hook_can_release_what_is_due);
    RUN_FRESH(finalised_garbage_alone_does_not_fill_the_heap);
    RUN_FRESH(discarding_clears_weaks_and_respects_finalisers);
    RUN_FRESH(init_forgets_them);
    RUN_FRESH(an_interrupt_is_refused);
}

int main(void)
{
    run_all();
    RUN_FRESH(minor_collections_go_on_and_settle_young_objects);
    RUN_FRESH(an_object_in_a_suspended_bank_is_not_taken_for_dead);
    in_pool = true;
    run_all();
    /* Last, since what fixed blocks leave in static data would pin objects of a later heap. */
    RUN_FRESH(finaliser_can_free_a_fixed_block);
    RUN_FRESH(unsuitable_objects_are_refused);
    return check_summary();
}
