/* Bytes arrive by interrupt, whole and in order. The other end sends them when it reads "ready". */
#include "board.h"
#include "check.h"
#include "snug_port.h"

#include <stdio.h>

enum {
    BYTES = 64
};

static volatile uint8_t received[BYTES];
static volatile size_t count;

static void receive(char byte)
{
    CHECK(snug_port_in_interrupt());
    CHECK(count < BYTES);
    received[count++] = (uint8_t)byte;
}

static void every_byte_arrives(void)
{
    snug_board_on_receive(receive);
    puts("ready");
    while (count < BYTES) {
    }
    for (size_t i = 0; i < BYTES; i++) {
        CHECK_EQ(received[i], 4 * i);
    }
}

int main(void)
{
    RUN(every_byte_arrives);
    return check_summary();
}
