/* Ordinary C that moves pointers about, preempted at each instruction. In every scenario the
 * slots that it moves them between are the only way to their objects. */
#include <stdlib.h>
#include <string.h>

#include "nodes.h"

enum {
    SLOTS = 12,
    FAR = 10, /* a slot that is well away from the start of its array */
    LIST_NODES = 5,
};

struct record {
    uint16_t flags, length;
    struct node *first;
    uint32_t number;
    struct node *second;
};
SNUG_EXACT_TYPE(record, struct record, first, second);

struct shelf {
    struct node *slots[SLOTS];
};

/* The same code runs on slots in the heap and on static ones. */
static struct shelf static_shelf;
SNUG_ROOT(static_shelf.slots);
static struct shelf *shelf, *spare;
SNUG_ROOT(shelf);
SNUG_ROOT(spare);
static struct record *records;
SNUG_ROOT(records);
static struct node *list;
SNUG_ROOT(list);

/* The id that each slot must end with, from 'a'; '.' is NULL. */
static const char *expected;

/* Hides a pointer's alignment and origin from the optimiser, as a container's interface does. */
static char *opaque(void *pointer)
{
    __asm__ volatile("" : "+r"(pointer));
    return pointer;
}

static size_t slot_bytes(size_t count)
{
    size_t bytes = count * sizeof(void *);

    __asm__ volatile("" : "+r"(bytes));
    return bytes;
}

static void fill_shelf(struct shelf *chosen)
{
    spare = snug_refs(SLOTS);
    shelf = chosen;
    for (uint32_t i = 0; i < SLOTS; i++) {
        shelf->slots[i] = new_node(i);
    }
}

static void prepare_in_heap(void)
{
    fill_shelf(snug_refs(SLOTS));
}

static void prepare_static(void)
{
    fill_shelf(&static_shelf);
}

static void check_shelf(void)
{
    for (size_t i = 0; i < SLOTS; i++) {
        EXPECT(expected[i] == '.' ? !shelf->slots[i]
                                  : is_node(shelf->slots[i], (uint32_t)(expected[i] - 'a')));
    }
}

/* ---- The library's functions, called ---- */

static void memmove_up(void)
{
    memmove(&shelf->slots[1], &shelf->slots[0], slot_bytes(SLOTS - 1));
}

static void memmove_down(void)
{
    memmove(&shelf->slots[0], &shelf->slots[1], slot_bytes(SLOTS - 1));
}

static void memcpy_called(void)
{
    memcpy(&shelf->slots[9], &shelf->slots[0], slot_bytes(3));
}

static void memset_called(void)
{
    memset(&shelf->slots[1], 0, slot_bytes(FAR));
}

static void through_the_stack(void)
{
    struct node *saved[3];

    memcpy(saved, shelf->slots, slot_bytes(3));
    memset(shelf->slots, 0, slot_bytes(3));
    memcpy(&shelf->slots[9], saved, slot_bytes(3));
}

static int by_falling_id(const void *a, const void *b)
{
    return (int)(*(struct node *const *)b)->id - (int)(*(struct node *const *)a)->id;
}

static void sort(void)
{
    qsort(&shelf->slots[2], 8, sizeof(void *), by_falling_id);
}

/* ---- The same with constant sizes, which compilers like to open-code ---- */

static __attribute__((noinline)) void copy_one(void *to, const void *from)
{
    memcpy(to, from, sizeof(void *));
}

static void memcpy_one(void)
{
    copy_one(opaque(&spare->slots[0]), opaque(&shelf->slots[0]));
    copy_one(opaque(&shelf->slots[FAR]), opaque(&spare->slots[0]));
}

static void memcpy_two_far(void)
{
    char *const bytes = opaque(shelf);

    memcpy(bytes + FAR * sizeof(void *), bytes, 2 * sizeof(void *));
}

static void memmove_two_far(void)
{
    char *const bytes = opaque(shelf);

    memmove(bytes + FAR * sizeof(void *), bytes + (FAR - 1) * sizeof(void *), 2 * sizeof(void *));
}

static void memset_one_far(void)
{
    memset(opaque(shelf) + FAR * sizeof(void *), 0, sizeof(void *));
}

static void swap_by_memcpy(void)
{
    char *const a = opaque(&shelf->slots[0]);
    char *const b = opaque(&shelf->slots[FAR]);
    char saved[sizeof(void *)];

    memcpy(saved, a, sizeof saved);
    memcpy(a, b, sizeof saved);
    memcpy(b, saved, sizeof saved);
}

/* ---- Assignments and loops, which compilers like to turn into calls ---- */

static void assign_shelf(void)
{
    *spare = *shelf;
    *shelf = (struct shelf){{NULL}};
    __asm__ volatile("" : : : "memory");
    *shelf = *spare;
    spare = NULL;
}

static void rotate_in_a_loop(void)
{
    struct node **const slots = shelf->slots;
    struct node *const last = slots[SLOTS - 1];

    for (size_t i = slot_bytes(SLOTS - 1) / sizeof(void *); i > 0; i--) {
        slots[i] = slots[i - 1];
    }
    slots[0] = last;
}

static void reverse_in_a_loop(void)
{
    struct node **low = shelf->slots;

    for (struct node **high = low + SLOTS; low < --high; low++) {
        struct node *const saved = *low;

        *low = *high;
        *high = saved;
    }
}

/* Without optimisation a loop keeps its addresses in its frame, where nothing looks near them. */
#ifdef __OPTIMIZE__
#define LOOPS_USE_REGISTERS true
#else
#define LOOPS_USE_REGISTERS false
#endif

/* Code that Snug's settings have not reached, such as a vendor's library, may copy like this. */
static __attribute__((noinline)) void copy_by_bytes(volatile char *to, const volatile char *from,
                                                    size_t bytes)
{
#pragma GCC unroll 1
    for (size_t i = 0; i < bytes; i++) {
        to[i] = from[i];
    }
    SNUG_KEEP(to);
    SNUG_KEEP(from);
}

static void byte_loop(void)
{
    copy_by_bytes(opaque(spare), opaque(shelf), slot_bytes(SLOTS));
    memset(shelf, 0, sizeof *shelf);
    shelf = spare;
}

static void sweep_shelf(const char *name, void (*act)(void), const char *result)
{
    struct scenario scenario = {.name = name, .act = act, .check = check_shelf, .slide_only = true};

    expected = result;
    scenario.prepare = prepare_in_heap;
    sweep(&scenario);
    scenario.prepare = prepare_static;
    sweep(&scenario);
}
#define SWEEP_SHELF(function, result) sweep_shelf(#function, function, result)

/* ---- Structs that mix numbers and pointers ---- */

static void prepare_records(void)
{
    records = snug_new_array(record, 3);
    for (uint32_t i = 0; i < 3; i++) {
        records[i] = (struct record){1, 2, new_node(i), i, new_node(10 + i)};
    }
}

static void swap_records(void)
{
    const struct record saved = records[0];

    records[0] = records[2];
    __asm__ volatile("" : : : "memory");
    records[2] = saved;
}

static int by_falling_number(const void *a, const void *b)
{
    return (int)((const struct record *)b)->number - (int)((const struct record *)a)->number;
}

static void sort_records(void)
{
    qsort(records, 3, sizeof *records, by_falling_number);
}

/* A copy that starts between two words, and so tempts a compiler to straddle the pointers. */
static void copy_from_an_odd_start(void)
{
    const size_t start = offsetof(struct record, length);
    const struct record saved = records[0];

    memcpy(opaque(&records[0]) + start, opaque(&records[2]) + start, sizeof saved - start);
    records[2] = saved;
}

static void check_records(void)
{
    for (uint32_t i = 0; i < 3; i++) {
        EXPECT(records[2 - i].number == i && is_node(records[2 - i].first, i));
        EXPECT(is_node(records[2 - i].second, 10 + i));
    }
}

/* ---- Lists ---- */

static void prepare_list(void)
{
    list = new_list(1, LIST_NODES);
}

static void reverse_list(void)
{
    struct node *rest = list;
    struct node *reversed = NULL;

    list = NULL;
    while (rest) {
        struct node *const taken = rest;

        rest = taken->next;
        taken->next = reversed;
        reversed = taken;
    }
    list = reversed;
}

/* Sorts by insertion, through pointers to the links. */
static void sort_list(void)
{
    struct node *rest = list;

    for (list = NULL; rest;) {
        struct node *const taken = rest;
        struct node **link = &list;

        rest = taken->next;
        while (*link && *(*link)->label < *taken->label) {
            link = &(*link)->next;
        }
        taken->next = *link;
        *link = taken;
    }
}

static void list_surgery(void)
{
    struct node *const second = list->next;

    list->next = second->next;
    second->next = list;
    list = second;
    reverse_list();
    sort_list();
    reverse_list();
    reverse_list();
}

static void check_list(void)
{
    EXPECT(is_list(list, 1, LIST_NODES));
}

int main(void)
{
    SWEEP_SHELF(memmove_up, "aabcdefghijk");
    SWEEP_SHELF(memmove_down, "bcdefghijkll");
    SWEEP_SHELF(memcpy_called, "abcdefghiabc");
    SWEEP_SHELF(memset_called, "a..........l");
    SWEEP_SHELF(through_the_stack, "...defghiabc");
    SWEEP_SHELF(sort, "abjihgfedckl");
    SWEEP_SHELF(memcpy_one, "abcdefghijal");
    SWEEP_SHELF(memcpy_two_far, "abcdefghijab");
    SWEEP_SHELF(memmove_two_far, "abcdefghijjk");
    SWEEP_SHELF(memset_one_far, "abcdefghij.l");
    SWEEP_SHELF(swap_by_memcpy, "kbcdefghijal");
    SWEEP_SHELF(assign_shelf, "abcdefghijkl");
    SWEEP_SHELF(rotate_in_a_loop, "labcdefghijk");
    SWEEP_SHELF(reverse_in_a_loop, "lkjihgfedcba");
    SWEEP(swap_records, .prepare = prepare_records, .check = check_records, .slide_only = true);
    SWEEP(sort_records, .prepare = prepare_records, .check = check_records, .slide_only = true);
    SWEEP(copy_from_an_odd_start, .prepare = prepare_records, .check = check_records,
          .slide_only = true);
    SWEEP(list_surgery, .prepare = prepare_list, .check = check_list, .slide_only = true);
    if (LOOPS_USE_REGISTERS) {
        SWEEP_SHELF(byte_loop, "abcdefghijkl");
    }
    return check_summary();
}
