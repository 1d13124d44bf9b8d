/* Calls nothing in the C library, which start-up code then needs only for `exit`. */
#include "startup.h"

int main(void)
{
    snug_board_print("bare\n");
    return 0;
}
