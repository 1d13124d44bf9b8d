/* A program's fixed blocks, among its collected objects. */
#include "program.h"

#include "snug_fixed.h"

#include <string.h>

/* The most by which a block, or a gap that is to hold one, may exceed the request. */
#define SLACK_BYTES (6 * WORD_BYTES + 8 + CHECKED_BYTES)
/* What the first block in a later bank brings with it. */
#define BINS_BYTES (40 * WORD_BYTES)

static struct object *any_fixed_block(void)
{
    const size_t first = pick(world.count + 1);

    for (size_t i = 0; i < world.count; i++) {
        if (world.objects[(first + i) % world.count].fixed) {
            return &world.objects[(first + i) % world.count];
        }
    }
    return NULL;
}

/* Looking for a better place, a call holds one block while it slides. */
static void begin_call(void)
{
    world.inexact = true;
}

static void end_call(const void *fresh)
{
    settle(fresh);
    world.inexact = habits.stressed;
}

/* Whatever a block holds from `offset` on, it must keep nothing alive. */
static void check_harmless(const struct object *block, size_t offset)
{
    const any_word *const words = (const any_word *)block->address;

    for (size_t i = (offset + WORD_BYTES - 1) / WORD_BYTES;
         block->shape == SHAPE_UNTYPED && i < block->usable_bytes / WORD_BYTES; i++) {
        const struct object *const object = words[i] ? object_at(words[i]) : NULL;

        CHECK(!object || object->fixed);
    }
    remember(block->address, block->usable_bytes);
}

void allocate_fixed_block(void)
{
    const size_t bytes = any_size();
    const bool scanned = one_in(2);
    const bool plain = !one_in(3);
    const size_t alignment = plain ? 8 : (size_t)1 << pick(10);
    const uint8_t kinds = plain ? 0 : (uint8_t)pick(4);
    begin_call();

    const void *const fresh = !plain    ? snug_fixed_with(bytes, alignment, scanned, kinds)
                              : scanned ? snug_fixed(bytes)
                                        : snug_fixed_bytes(bytes);

    end_call(fresh);
    if (!fresh) {
        CHECK(world.hook_calls ||
              largest_fit(kinds) < (ptrdiff_t)(bytes + alignment + 2 * SLACK_BYTES +
                                               (world.bank_count > 1) * BINS_BYTES));
        return;
    }

    struct object *const block =
        add_fixed_block((uintptr_t)fresh, scanned ? SHAPE_UNTYPED : SHAPE_BYTES, bytes);
    CHECK(block->address % alignment == 0 && !(kinds & ~bank_of(block->address)->kinds));
    check_harmless(block, 0);
    fill(block);
    attach(block);
}

void free_fixed_block(void)
{
    struct object *const block = any_fixed_block();

    if (block) {
        clear_slots_into(block->address, block->address + block->size_bytes);
        snug_free((void *)block->address);
        remove_object(block);
        CHECK(!settle(NULL));
    }
}

void resize_fixed_block(void)
{
    if (!any_fixed_block()) {
        return;
    }

    const struct object was = *any_fixed_block();
    const size_t bytes = any_size();
    const size_t kept = bytes < was.data_bytes ? bytes : was.data_bytes;

    /* The hook could store a new pointer to the block, which would dangle if that moved. */
    snug_on_out_of_memory(NULL);
    clear_slots_into(was.address, was.address + was.size_bytes);

    begin_call();

    const void *const result = snug_fixed_resize((void *)was.address, bytes);
    const bool moved = result && (uintptr_t)result != was.address;
    CHECK(!result || memcmp(result, shadow_of(was.address), kept) == 0);
    object_at(was.address)->freed = moved;
    end_call(moved ? result : NULL);
    if (!result) {
        CHECK(bytes > was.usable_bytes || SNUG_CHECKED); /* which always copies */
        return;
    }

    struct object *block = object_at(was.address);
    if (moved) {
        if (block && block->freed) {
            remove_object(block);
        }
        block = add_fixed_block((uintptr_t)result, was.shape, bytes);
        CHECK(!(bank_of(was.address)->kinds & ~bank_of(block->address)->kinds));
    } else if (!SNUG_CHECKED) {
        set_size(block, bytes);
    }
    check_harmless(block, !moved && SNUG_CHECKED     ? was.usable_bytes
                          : bytes < was.usable_bytes ? bytes
                                                     : was.usable_bytes);
}

void set_headroom(void)
{
    const size_t bytes = one_in(2) ? 0 : pick_scale(habits.most_bytes / 4);
    const size_t first_bytes = world.banks[0].end - world.banks[0].base;
    const bool kept = snug_set_headroom(bytes);

    if (bytes >= first_bytes) {
        CHECK(!kept && !settle(NULL));
        return;
    }
    /* It takes memory in pieces of a 32nd of the bank. */
    world.headroom_bytes = bytes ? bytes + 2 * SLACK_BYTES + first_bytes / 32 : 0;
    CHECK(settle(NULL));
    CHECK(kept || world.bank_count > 1 || largest_fit(0) < (ptrdiff_t)world.headroom_bytes);
}
