/* The serial line. Its interrupt fills buffers from a reserve, in the middle of a collection or
 * not, and a task keeps them as ordinary objects. Byte n of the stream is n modulo 251. */
#include "board.h"
#include "control.h"
#include "snug_reserve.h"

#include <stdio.h>

enum {
    BYTES_PER_SECOND = 4000,
    FRAME_BYTES = 96,
    FRAMES = CONTROL_WIRED ? 40 : 100,
    /* Enough for the frames that arrive during the longest pause. */
    FRAMES_IN_FLIGHT = 6,
    FRAMES_KEPT = 4,
};

SNUG_RESERVE(reserve, FRAMES_IN_FLIGHT, FRAME_BYTES);
static struct snug_queue frames;
static volatile uint32_t bytes_lost;
static uint32_t bytes_good, bytes_bad;

static uint8_t *recent[FRAMES_KEPT];
SNUG_ROOT(recent);

static void on_byte(char byte)
{
    static uint8_t *frame;
    static size_t length;

    if (!frame) {
        frame = snug_reserve_take(&reserve);
    }
    if (!frame) {
        bytes_lost++;
        return;
    }
    frame[length++] = (uint8_t)byte;
    if (length == FRAME_BYTES) {
        bytes_lost += snug_queue_send(&frames, frame, 0) ? 0 : FRAME_BYTES;
        (void)snug_unpin(frame);
        frame = NULL;
        length = 0;
    }
}

/* Like a UART with a one-byte register: the next byte overwrites one that was not read. */
static void on_line_timer(uint32_t due)
{
    static uint8_t next;

    if (snug_board_count() - due < snug_board_count_hz() / BYTES_PER_SECOND) {
        on_byte((char)next);
    } else {
        bytes_lost++;
    }
    next = next == 250 ? 0 : next + 1;
}

static void check_frame(const uint8_t *frame, uint32_t number)
{
    uint32_t expected = number * FRAME_BYTES % 251;

    for (uint32_t i = 0; i < FRAME_BYTES; i++, expected = expected == 250 ? 0 : expected + 1) {
        *(frame[i] == expected ? &bytes_good : &bytes_bad) += 1;
    }
}

static void acknowledge(void)
{
    if (CONTROL_WIRED) {
        snug_board_put('.');
    }
}

void serial_task(void *unused)
{
    static void *slots[FRAMES_IN_FLIGHT];

    (void)unused;
    if (snug_queue_init(&frames, slots, FRAMES_IN_FLIGHT) && snug_reserve_fill(&reserve)) {
        if (CONTROL_WIRED) {
            snug_board_on_receive(on_byte);
        } else {
            timer_start(LINE_TIMER, BYTES_PER_SECOND, on_line_timer);
        }
        acknowledge();
        /* Each frame is checked only after it has lived, and moved, for a while. */
        for (uint32_t number = 0; number < FRAMES + FRAMES_KEPT; number++) {
            uint8_t **const place = &recent[number % FRAMES_KEPT];

            if (number >= FRAMES_KEPT) {
                check_frame(*place, number - FRAMES_KEPT);
            }
            if (number < FRAMES) {
                *place = snug_queue_receive_holding(&frames, SNUG_FOREVER, SNUG_NO_LOCALS);
                (void)snug_reserve_fill(&reserve);
                acknowledge();
            }
        }
    }
    timer_stop(LINE_TIMER);
    stopping = 1;
}

bool serial_report(void)
{
    printf("Serial line: %lu bytes arrived intact, %lu were wrong, %lu were lost\n",
           (unsigned long)bytes_good, (unsigned long)bytes_bad, (unsigned long)bytes_lost);
    return bytes_good == FRAMES * FRAME_BYTES && bytes_lost == 0;
}
