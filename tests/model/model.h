/* Random programs, compared with a model of the heap after each collection.
 *
 * The model is a list of the objects that the program was given, and a shadow copy of every word
 * that it stored. It works out from those alone what must live, what must stay put and where the
 * rest must go. It shares no code with the collector.
 *
 * The program names all the static data and stack words that the collector may see, so no stray
 * word can excuse a survivor and the comparison is exact. */
#ifndef SNUG_MODEL_H
#define SNUG_MODEL_H

#include "check.h"
#include "snug.h"
#include "snug_banks.h"

typedef uintptr_t __attribute__((may_alias)) any_word;

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define WORD_BYTES sizeof(uintptr_t)
/* What the checked build adds to each request. */
#define CHECKED_BYTES (SNUG_CHECKED ? 8U : 0U)

/* ---- Choices (choices.c) ---- */

void choose_from_seed(uint32_t seed);
void choose_from_bytes(const uint8_t *bytes, size_t count);
bool choices_left(void);

/* A number below `bound`, which is not 0. */
size_t pick(size_t bound);
bool one_in(size_t odds);
/* A number up to `most`, each power of two as likely as the next. */
size_t pick_scale(size_t most);
/* Contents that decide nothing, so a fuzzer spends no input on them. */
uint32_t noise(void);

/* ---- Shapes (shapes.c) ---- */

/* What a collection is to make of a word. */
enum role {
    SLOT = 'S',
    SCANNED = '?',
    STACKED = 'k',
    IGNORED = '-',
    /* In a shape: a variant's tag, and the member that is a slot while that is odd. */
    TAG = 't',
    MEMBER = 'm'
};

enum way {
    WAY_ORDINARY,
    WAY_TRY,
    WAY_IN_BANK
};

/* An object takes `fixed_bytes + count * element_bytes`. */
struct shape {
    const char *name;
    const char *head, *tail; /* the role of each word; `tail` repeats */
    size_t fixed_bytes, element_bytes;
    size_t single; /* the count that a call without one stands for */
    void *(*allocate)(size_t count, enum way way, uint8_t kinds);
};

enum {
    SHAPE_WEAK, /* these two are the heap's own, and opaque */
    SHAPE_FINALISER,
    SHAPE_BYTES,
    SHAPE_UNTYPED,
    SHAPE_REFS,
    POOLED_SHAPES = 6 /* the last ones */
};
extern const struct shape shapes[];
extern const size_t shape_count;

/* ---- What the program holds (world.c) ---- */

struct object {
    uintptr_t address;
    uintptr_t target;  /* in a comparison: where it is now, or 0 if nothing leads to it */
    uintptr_t watched; /* by a weak reference or a finaliser */
    uint32_t data_bytes, usable_bytes, size_bytes;
    uint16_t next_to_trace;
    uint8_t shape, pins;
    bool stays : 1;  /* in a comparison: a pin or a scanned word holds it in place */
    bool strong : 1; /* in a comparison: it needs no finaliser to keep it */
    bool reserved : 1, fixed : 1, cell : 1;
    bool freed : 1; /* by the call being followed, after it collected */
};

struct bank {
    uintptr_t region, region_end;
    uintptr_t base, end; /* of its objects */
    uintptr_t slid_to;   /* the last slide was to move nothing from here up */
    uint8_t kinds;
};

enum {
    MAX_BANKS = 3,
    MAX_RANGES = 6,
    MAX_FINALISERS = 4,
    LOOSE_WORDS = 32,
    STATIC_WORDS = 16 /* the first of the loose ones */
};

/* Every word outside the heap that the collector could be shown. */
struct outside {
    void *finalisers[MAX_FINALISERS]; /* declared, and not stored to at random */
    void *root;
    void *roots[5];
    void *locals[3];
    uintptr_t stack[4];
    uintptr_t argument; /* on the stack too: the object that the current call was given */
    void *loose[LOOSE_WORDS];
};

struct range {
    struct snug_range record;
    uint8_t role; /* 0 unless it is registered */
    uint8_t from, to;
};

/* The state of one of `outside.finalisers`. Both count from 1. */
struct finaliser {
    uint32_t serial;
    uint32_t due_since; /* a collection; 0 while it waits */
};

struct world {
    struct object *objects; /* in address order */
    size_t count, capacity;
    struct bank banks[MAX_BANKS];
    size_t bank_count, planned_banks;
    struct range ranges[MAX_RANGES];
    struct finaliser finalisers[MAX_FINALISERS];
    struct snug_stats stats; /* at the last comparison */
    bool was_thorough;       /* the last collection had to slide everything */
    bool idling;             /* the call being followed is an idle step */
    uintptr_t old_from;      /* the last collection took the first bank to be live from here up */
    size_t headroom_bytes;   /* the most that it can keep from collected objects */
    /* The call being followed may have collected while it held memory that the model has not seen,
     * so the survivors' places and the byte counts cannot be foretold. */
    bool inexact;
    bool reordering; /* its slides may choose any order */
    bool pooled;     /* the heap may have slabs, of which the model knows only the cells */
    bool has_blocks; /* it may have chunks and records of its own beside the fixed blocks */
    bool is_eager;   /* each collection is followed as soon as it ends */
    bool collected;  /* since the last `settle` */
    uintptr_t newest;
    unsigned hook_calls; /* in this action */
    unsigned lock_depth;
    size_t patience; /* polls until a task is waiting; 0 for never */
};

extern struct world world;
extern struct outside outside;

#define EACH_OBJECT(name)                                                         \
    struct object *name = world.objects; /* NOLINT(bugprone-macro-parentheses) */ \
    (name) < world.objects + world.count;                                         \
    (name)++

/* The most bytes that one program's regions can have. */
size_t arena_bytes(void);
void begin_world(size_t region_bytes);
void add_next_bank(void);
void check_guards(void);
bool out_of_patience(void);

uintptr_t *shadow_of(uintptr_t address);
/* Stores a word in memory and in its shadow. */
void store(uintptr_t address, uintptr_t value);
/* Copies memory to its shadow. */
void remember(uintptr_t address, size_t bytes);

enum role role_in(const struct object *object, size_t offset);
bool is_member(const struct object *object, size_t offset);
enum role role_outside(uintptr_t address);

/* Calls `visit` for each word in the shadow of `holder` whose value is an address in or near a
 * region. NULL for `holder` means `outside`. */
typedef void word_visitor(const struct object *holder, uintptr_t address, enum role role);
void each_word(const struct object *holder, word_visitor *visit);
void each_word_anywhere(word_visitor *visit);

/* The object that `address` lies in, or NULL. Valid until the list changes. */
struct object *object_at(uintptr_t address);
const struct bank *bank_of(uintptr_t address);
struct object *add_object(uintptr_t address, size_t shape, size_t data_bytes);
struct object *add_cell(uintptr_t address, size_t shape);
struct object *add_fixed_block(uintptr_t address, size_t shape, size_t data_bytes);
void remove_object(struct object *object);
void set_size(struct object *object, size_t data_bytes);

/* Whether `object` is a cell with no gap before the next. */
bool touches_next(const struct object *object);

/* ---- The comparison (oracle.c) ---- */

/* Compares what the last collection did, unless that is done, and brings the model up to date. */
void follow_collection(void);
/* Follows a call that may have collected. `fresh` is what it allocated afterwards, or NULL.
 * Returns whether it collected. */
bool settle(const void *fresh);

/* ---- The heap at rest (census.c) ---- */

/* Checks that the memory at `now` holds what the program stored in `object`. */
void check_object(const struct object *object, uintptr_t now);
/* Checks that a walk finds just the model's objects, and `fresh`. */
void take_census(const void *fresh);
/* Checks that the heap holds just what the model does. */
void compare(const void *fresh);
/* Checks what statistics and reports promise straight after snug_collect. */
void compare_reports(void);
/* The most data that fits between the objects of a bank with all of `kinds`; -1 if not even 0. */
ptrdiff_t largest_fit(uint8_t kinds);

/* ---- The program (program.c) ---- */

/* What the programs so far have reached, so that a run can show that it was not idle. */
struct tally {
    uint32_t sweeps, minor_sweeps, slides, minor_slides, gave_way, rescans;
    uint32_t objects, moved, stayed, failures, grown_in_place, copied, discarded;
    uint32_t held_members, grown_vectors;
    uint32_t fixed_blocks, moved_cells, cleared_weak, finalised, reorderings;
};
extern struct tally tally;

void run_program(size_t region_bytes, size_t steps);

#endif
