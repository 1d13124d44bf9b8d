/* From the sensor's interrupt to the history. */
#include "board.h"
#include "product.h"

#include <stdio.h>
#include <string.h>

enum {
    FRAME_HZ = 100,
    SAMPLES = 56,
    WAITING_FRAMES = 16,
    LONGEST_LABEL = 27,
};

struct frame {
    uint32_t number;
    uint8_t samples[SAMPLES];
};

static struct os_queue *frames, *readings;
static struct reading *oldest, *newest;
static uint32_t frames_made, frames_lost, readings_kept;

#if PRODUCT_STEP >= 3

#include "snug_reserve.h"

SNUG_EXACT_TYPE(reading, struct reading, next, label);
SNUG_ROOT(oldest);
SNUG_ROOT(newest);
SNUG_RESERVE(spare_frames, WAITING_FRAMES, sizeof(struct frame));

#define TAKE_FRAME() snug_reserve_take(&spare_frames)
#define HANDED_OVER(frame) ((void)snug_unpin(frame))

static void refill(void)
{
    if (!snug_reserve_fill(&spare_frames)) {
        product_fail("out of memory");
    }
}

#else

static struct os_queue *spare_frames;

#define TAKE_FRAME() os_receive(spare_frames, 0)
#define HANDED_OVER(frame) ((void)(frame))

/* The first call makes them all, and each later one replaces the frame that was used. */
static void refill(void)
{
    const int count = spare_frames ? 1 : WAITING_FRAMES;

    spare_frames = spare_frames ? spare_frames : os_queue_new(WAITING_FRAMES);
    for (int i = 0; i < count; i++) {
        (void)os_send(spare_frames, NEW(frame), 0);
    }
}

#endif

static uint8_t sample(uint32_t number)
{
    return (uint8_t)(number * 2654435761U >> 24);
}

static size_t label_length(uint32_t number)
{
    return 4 + sample(number) % (LONGEST_LABEL - 3);
}

static char label_letter(uint32_t number, size_t index)
{
    return (char)('a' + (number + index) % 26);
}

bool is_true_reading(uint32_t number, int32_t value, const char *label)
{
    bool is_true = strlen(label) == label_length(number);

    for (size_t i = 0; is_true && label[i]; i++) {
        is_true = label[i] == label_letter(number, i);
    }
    return is_true && value == SAMPLES * sample(number);
}

static uint32_t frame_due;

static void on_sensor_interrupt(void)
{
    if (stopping) {
        return;
    }
    frame_due += snug_board_count_hz() / FRAME_HZ;
    snug_board_set_alarm(frame_due - snug_board_count(), on_sensor_interrupt);

    struct frame *const frame = TAKE_FRAME();

    if (!frame) {
        frames_lost++;
        return;
    }
    frame->number = frames_made++;
    memset(frame->samples, sample(frame->number), SAMPLES);
    frames_lost += !os_send(frames, frame, 0);
}

static struct reading *decode(const struct frame *frame)
{
    const size_t length = label_length(frame->number);
    struct reading *const reading = NEW(reading);

    reading->number = frame->number;
    for (size_t i = 0; i < sizeof frame->samples; i++) {
        reading->value += frame->samples[i];
    }
    reading->label = NEW_TEXT(length + 1);
    for (size_t i = 0; i < length; i++) {
        reading->label[i] = label_letter(frame->number, i);
    }
    reading->label[length] = '\0';
    return reading;
}

static void sensor_task(void *unused)
{
    (void)unused;
    refill();
    /* Frames come half way between ticks, so that the control task's delay is not their doing. */
    os_sleep(1);
    frame_due = snug_board_count() + snug_board_count_hz() / 2000;
    snug_board_set_alarm(frame_due - snug_board_count(), on_sensor_interrupt);
    for (;;) {
        struct frame *const frame = os_receive(frames, OS_FOREVER);

        HANDED_OVER(frame);
        (void)os_send(readings, decode(frame), OS_FOREVER);
        DROP(frame);
        refill();
    }
}

static void keep(struct reading *reading)
{
    *(oldest ? &newest->next : &oldest) = reading;
    newest = reading;
    if (++readings_kept > HISTORY_READINGS) {
        struct reading *const old = oldest;

        oldest = old->next;
        old->next = NULL;
        DROP(old->label);
        DROP(old);
    }
}

static void history_task(void *unused)
{
    (void)unused;
    for (;;) {
        struct reading *const reading = os_receive(readings, OS_FOREVER);

        os_lock(shared);
        keep(reading);
        os_unlock(shared);
    }
}

const struct reading *oldest_reading(void)
{
    return oldest;
}

void readings_start(void)
{
    frames = os_queue_new(WAITING_FRAMES);
    readings = os_queue_new(32);
    os_spawn("sensor", sensor_task, 896, 5);
    os_spawn("history", history_task, 896, 3);
}

bool readings_report(void)
{
    uint32_t intact = 0;

    for (const struct reading *reading = oldest; reading; reading = reading->next) {
        intact += reading->number == readings_kept - HISTORY_READINGS + intact &&
                  is_true_reading(reading->number, reading->value, reading->label);
    }
    printf("readings: %lu\nframes lost: %lu\n", (unsigned long)readings_kept,
           (unsigned long)frames_lost);
    return intact == HISTORY_READINGS && readings_kept == frames_made && frames_lost == 0;
}
