/* A request that needs a slide moves no more than it must, and pins never make that refuse it. */
#include "support.h"

enum {
    REGION_BYTES = 8192,
    PIECE_BYTES = 60, /* the live and the dead take turns */
    PIECES = 56,
    WANTED_BYTES = 1200,
};

static uintptr_t places[PIECES]; /* inverted, so that they keep nothing */

static void **pieces(void)
{
    return roots[0];
}

static void fill_with_pieces_and_gaps(void)
{
    start_heap(REGION_BYTES);
    roots[0] = snug_refs(PIECES);
    for (unsigned i = 0; i < PIECES; i++) {
        void *const piece = snug_bytes(PIECE_BYTES);

        write_pattern(piece, PIECE_BYTES, i);
        pieces()[i] = piece;
        places[i] = ~(uintptr_t)piece;
        leave_garbage(PIECE_BYTES);
    }
    CHECK_EQ(snug_stats().collections, 0);
}

static unsigned count_moved(void)
{
    unsigned moved = 0;

    for (unsigned i = 0; i < PIECES; i++) {
        CHECK(has_pattern(pieces()[i], PIECE_BYTES, i));
        moved += (uintptr_t)pieces()[i] != ~places[i];
    }
    return moved;
}

static void a_slide_for_a_request_leaves_the_older_objects_alone(void)
{
    fill_with_pieces_and_gaps();
    CHECK(snug_bytes(WANTED_BYTES));
    CHECK_EQ(snug_stats().slides, 1);
    CHECK(count_moved() > 0 && count_moved() < PIECES * 2 / 3);
    CHECK_EQ((uintptr_t)pieces()[1], ~places[1]);
}

static void it_slides_everything_in_the_same_collection_if_pins_spoil_that_part(void)
{
    fill_with_pieces_and_gaps();
    CHECK(snug_pin(pieces()[PIECES - 4]) && snug_pin(pieces()[PIECES - 16]));
    CHECK(snug_bytes(WANTED_BYTES));
    CHECK_EQ(snug_stats().slides, 2);
    CHECK_EQ(snug_stats().collections, 1);
    CHECK(count_moved() > PIECES * 2 / 3);
}

int main(void)
{
    RUN(a_slide_for_a_request_leaves_the_older_objects_alone);
    RUN(it_slides_everything_in_the_same_collection_if_pins_spoil_that_part);
    return check_summary();
}
