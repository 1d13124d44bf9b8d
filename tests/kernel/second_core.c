/* The test that every call of the heap makes, built as if this were not the heap's core. */
#include "board.h"
#include "check.h"
#include "snug.h"

#include <string.h>

void snug_panic(const char *what, const void *where)
{
    (void)where;
    CHECK(strstr(what, "a second core"));
    check_end();
    snug_board_exit(check_summary());
}

int main(void)
{
    check_begin("a_second_core_is_stopped");
    return (int)snug_port_in_interrupt() + 1;
}
