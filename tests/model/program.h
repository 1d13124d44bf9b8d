/* What the parts of a random program share. A function of no arguments and no result is an
 * action: one step, with its checks. */
#ifndef SNUG_MODEL_PROGRAM_H
#define SNUG_MODEL_PROGRAM_H

#include "model.h"

enum feature {
    EXTENDED_COLLECTOR = 1,
    FIXED_BLOCKS = 2,
    POOLS = 4,
    WEAK_REFERENCES = 8,
    FINALISERS = 16,
    LINEARISING = 32,
    ALL_FEATURES = 63
};

struct habits {
    size_t usual_bytes, most_bytes;
    size_t pinning_odds; /* a scanned word holds an address one time in this many; 0 for never */
    size_t linking_odds; /* the same for a slot of a new object */
    size_t keeping_odds; /* a new object is made reachable one time in this many */
    size_t full_eighths; /* with more of the heap live, pointers are cut at random */
    size_t move_budget;
    uint32_t shapes;
    unsigned features;
    bool settling; /* it builds what lasts first, and seldom causes a slide */
    bool stressed; /* the checked build moves everything at some allocations */
};
extern struct habits habits;

/* program.c */
void collect(void);

/* stores.c */
struct object *any_object(void); /* NULL if there is none */
uintptr_t pointer_into(const struct object *object);
uintptr_t any_address(void);
void fill(const struct object *object);
void attach(struct object *object);
/* Clears each declared slot that leads to an address in [from, to). */
void clear_slots_into(uintptr_t from, uintptr_t to);
void store_anywhere(void);
void drop_something(void);

/* allocating.c */
size_t any_size(void);
void check_zero(uintptr_t from, uintptr_t to);
void allocate(void);
void try_allocate(void);
void allocate_in_bank(void);
void allocate_the_largest(void);
void resize(void);
void grow_vector(void);
void discard(void);
void set_hook(void);
void use_reserve(void);
void drain_reserve(void);

/* fixed_blocks.c */
void allocate_fixed_block(void);
void free_fixed_block(void);
void resize_fixed_block(void);
void set_headroom(void);

/* watching.c */
/* Whether a weak reference leads to an address in [from, to). */
bool is_watched(uintptr_t from, uintptr_t to);
bool has_finaliser(const struct object *object);
void clear_weak_references(uintptr_t from, uintptr_t to);
void pass_finalisers(uintptr_t original, uintptr_t copy);
void make_weak_reference(void);
void add_finaliser(void);
void cancel_finaliser(void);
void run_finalisers(void);

#endif
