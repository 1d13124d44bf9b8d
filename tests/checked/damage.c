/* In a production build, a damaged header or link is harmless, or stops the program: in snug_panic,
 * or by a read where there is no memory. It never leads to an endless loop, or to a write outside
 * the regions, which lie between forbidden pages.
 *
 *   damage.elf [FIRST_SEED [COUNT [CASE]]] */
#include "check.h"
#include "heap/holes.h"
#include "random.h"
#include "snug_banks.h"
#include "snug_fixed.h"
#include "snug_idle.h"
#include "snug_linear.h"
#include "snug_pool.h"
#include "snug_walk.h"

#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>

enum {
    GUARD_BYTES = 64 << 20,
    SMALL_REGION_BYTES = 32 << 10,
    LARGE_REGION_BYTES = 256 << 10,
    BANK_BYTES = 16 << 10,
    SLOTS = 32,
};

struct node {
    struct node *next;
    void *loose;
};
SNUG_TYPE(node, struct node, next);
SNUG_POOL_TYPE(cell, struct node, next);

static void *kept[SLOTS];
SNUG_ROOT(kept);
static void *scanned[4], *blocks[4];

static char *region, *bank_region;
static size_t region_bytes;
static uint32_t seed, features;
static sigjmp_buf escape;

enum outcome {
    SURVIVED,
    PANICKED,
    MISREAD,
    LEFT_THE_REGION,
    LOOPED,
};

enum feature {
    PINS = 1,
    FIXED = 2,
    IDLE = 4,
    POOLS = 8,
    BANKS = 16,
    LINEARISING = 32,
};

/* Each seed adds its own choice of pins, fixed blocks and idle collection to `features`. */
static const struct trial {
    const char *name;
    size_t region_bytes;
    uint32_t features, seeds;
} trials[] = {
    {"damage_in_a_small_region", SMALL_REGION_BYTES, 0, 6000},
    {"damage_in_a_large_region", LARGE_REGION_BYTES, 0, 6000},
    {"damage_with_banks", BANK_BYTES, BANKS, 3000},
    {"damage_with_linearising", SMALL_REGION_BYTES, LINEARISING, 3000},
    {"damage_with_pools", SMALL_REGION_BYTES, POOLS, 3000},
    {"damage_with_all_three", LARGE_REGION_BYTES, POOLS | BANKS | LINEARISING, 3000},
};

void snug_panic(const char *what, const void *where)
{
    (void)what, (void)where;
    siglongjmp(escape, PANICKED);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    /* Bit 1 of the error code of an x86 page fault. */
    const bool is_write = ((const ucontext_t *)context)->uc_mcontext.gregs[REG_ERR] & 2;

    (void)info;
    siglongjmp(escape, number == SIGVTALRM ? LOOPED : is_write ? LEFT_THE_REGION : MISREAD);
}

static bool is_in_a_region(const char *from, size_t bytes)
{
    return (from >= region && from + bytes <= region + region_bytes) ||
           (from >= bank_region && from + bytes <= bank_region + BANK_BYTES);
}

static void *inside(void *object, size_t bytes)
{
    if (object && !is_in_a_region(object, bytes)) {
        siglongjmp(escape, LEFT_THE_REGION);
    }
    return object;
}

static void *make_cells(void)
{
    struct node *list = kept[random_below(SLOTS)];

    for (uint32_t count = 1 + random_below(24); count > 0; count--) {
        struct node *const cell = inside(snug_new(cell), sizeof *cell);

        if (cell && random_below(2)) {
            cell->next = list;
            list = cell;
        }
    }
    return list;
}

static void *make_object(void)
{
    const size_t bytes = random_below(random_below(16) ? 300 : 6000);

    if ((features & POOLS) && random_below(3) == 0) {
        return make_cells();
    }
    if ((features & BANKS) && random_below(3) == 0) {
        return inside(snug_alloc_in(SNUG_MEMORY_FAST, bytes), bytes);
    }
    switch (random_below(4)) {
    case 0:
        return inside(snug_bytes(bytes), bytes);
    case 1:
        return inside(snug_alloc(bytes), bytes);
    case 2:
        return inside(snug_refs(bytes / sizeof(void *)), bytes - bytes % sizeof(void *));
    default:
        break;
    }

    struct node *const node = inside(snug_new(node), sizeof *node);
    if (node) {
        node->next = kept[random_below(SLOTS)];
    }
    return node;
}

static void step(void)
{
    void **const slot = &kept[random_below(SLOTS)];
    const uint32_t choice = random_below(64);

    if (choice == 0) {
        snug_collect();
    } else if (choice == 1) {
        (void)snug_stats();
        (void)snug_pins_in_the_way(NULL, 0);
    } else if (choice == 2) {
        scanned[random_below(4)] = *slot;
    } else if (choice < 6) {
        *slot = inside(snug_resize(*slot, random_below(400)), 0);
    } else if (choice == 6 && (features & PINS)) {
        (void)snug_pin(*slot);
    } else if (choice < 10 && (features & IDLE)) {
        (void)snug_idle();
    } else if (choice < 20 && (features & FIXED)) {
        void **const block = &blocks[random_below(4)];
        const size_t bytes = random_below(random_below(8) ? 200 : 5000);

        snug_free(*block);
        *block = inside(snug_fixed(bytes), bytes);
    } else if (choice == 20 && (features & LINEARISING)) {
        (void)snug_linearise(*slot);
    } else {
        *slot = make_object();
    }
}

struct victim {
    bool free_only, slabs_only;
    uint32_t seen;
    uintptr_t address, other;
    size_t size_bytes;
};

static bool consider(const struct snug_item *item, void *context)
{
    struct victim *const victim = context;
    const bool is_wanted = victim->slabs_only ? strcmp(item->type_name, "pool") == 0
                                              : item->free || !victim->free_only;

    if (is_wanted && random_below(++victim->seen) == 0) {
        victim->other = victim->address;
        victim->address = (uintptr_t)item->address;
        victim->size_bytes = item->size_bytes;
    }
    return true;
}

static void damage(void)
{
    struct victim victim = {.free_only = random_below(2)};

    victim.slabs_only = (features & POOLS) && random_below(2);
    snug_walk(consider, &victim);
    if (!victim.address) {
        return;
    }

    snug_header *const header = snug_header_of(victim.address);
    const uint32_t headers[] = {
        random_word(),
        0,
        UINT32_MAX,
        *header ^ 1U << random_below(32),
        *header ^ (random_word() & SNUG_FIELD_MASK),
        *header ^ (random_word() & 0xFF),
        (*header & SNUG_FIELD_MASK) | (random_word() & SNUG_KIND_COMPOUND) |
            random_below(8) << SNUG_KIND_SHIFT,
    };
    const uintptr_t links[] = {
        random_word(),
        victim.address,
        victim.other,
        (uintptr_t)region + random_below((uint32_t)region_bytes),
        (uintptr_t)region + random_below((uint32_t)region_bytes / 8) * 8,
        (uintptr_t)region + region_bytes - random_below(16),
    };
    const bool has_link = (victim.free_only || victim.slabs_only) &&
                          is_in_a_region((const char *)victim.address, sizeof(snug_word));
    if (has_link && random_below(2)) {
        /* A hole's link is at its start, and the two of a chunk are at its end. */
        snug_word *const link =
            snug_is_fixed(*header)
                ? (snug_word *)((struct snug_chunk *)(victim.address + victim.size_bytes) - 1) +
                      random_below(2)
                : (snug_word *)victim.address;

        *link = links[random_below(6)];
    } else {
        *header = headers[random_below(7)];
    }
}

static void play(const struct trial *trial)
{
    static struct snug_bank bank;

    memset(kept, 0, sizeof kept);
    memset(scanned, 0, sizeof scanned);
    memset(blocks, 0, sizeof blocks);
    memset(region, 0, region_bytes);
    random_seed(seed);
    snug_heap.phase = SNUG_AT_REST; /* a panic may have cut a collection short */
    features = trial->features | (random_below(2) ? random_below(POOLS) : 0);
    CHECK_EQ(snug_init(region, region_bytes), SNUG_OK);
    if (features & BANKS) {
        memset(bank_region, 0, BANK_BYTES);
        CHECK_EQ(snug_add_bank(&bank, bank_region, BANK_BYTES, SNUG_MEMORY_FAST), SNUG_OK);
    }
    for (uint32_t steps = 20 + random_below(300); steps > 0; steps--) {
        step();
    }
    damage();
    for (unsigned steps = 0; steps < 300; steps++) {
        step();
    }
}

static enum outcome try_seed(const struct trial *trial)
{
    const struct itimerval limit = {.it_value = {.tv_usec = 200000}};
    const int outcome = sigsetjmp(escape, 1);

    if (!outcome) {
        CHECK_EQ(setitimer(ITIMER_VIRTUAL, &limit, NULL), 0);
        play(trial);
    }
    snug_port_restore(0);
    return (enum outcome)outcome;
}

static char *map_between_forbidden_pages(size_t bytes)
{
    char *const zone =
        mmap(NULL, bytes + 2 * (size_t)GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    CHECK(zone != MAP_FAILED);
    CHECK_EQ(mprotect(zone + GUARD_BYTES + bytes, 4096, PROT_READ), 0);
    CHECK_EQ(mprotect(zone + GUARD_BYTES, bytes, PROT_READ | PROT_WRITE), 0);
    return zone + GUARD_BYTES;
}

static void try_seeds(const struct trial *trial, uint32_t first, uint32_t count)
{
    unsigned outcomes[LOOPED + 1] = {0};

    check_begin(trial->name);
    region_bytes = trial->region_bytes;
    region = map_between_forbidden_pages(region_bytes);
    for (seed = first; seed - first < count && outcomes[LOOPED] < 5; seed++) {
        const enum outcome outcome = try_seed(trial);

        if (outcomes[outcome]++ < 10 && outcome > MISREAD) {
            check_note(outcome == LOOPED ? "looped with seed" : "left the region with seed", seed);
        }
    }
    check_note("panics", outcomes[PANICKED]);
    check_note("faults on reading", outcomes[MISREAD]);
    CHECK_EQ(outcomes[LEFT_THE_REGION] + outcomes[LOOPED], 0);
    CHECK(outcomes[PANICKED] > 0 || count < 100);
    check_end();
}

int main(int argc, char **argv)
{
    const uint32_t first = argc > 1 ? (uint32_t)strtoul(argv[1], NULL, 0) : 1;
    const uint32_t count = argc > 2 ? (uint32_t)strtoul(argv[2], NULL, 0) : argc > 1;
    const struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};

    CHECK_EQ(sigaction(SIGSEGV, &action, NULL), 0);
    CHECK_EQ(sigaction(SIGVTALRM, &action, NULL), 0);
    bank_region = map_between_forbidden_pages(BANK_BYTES);
    for (const struct trial *trial = trials; trial < trials + sizeof trials / sizeof *trials;
         trial++) {
        if (argc < 4 || strstr(trial->name, argv[3])) {
            try_seeds(trial, first, count ? count : trial->seeds);
        }
    }
    return check_summary();
}
