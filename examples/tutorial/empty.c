/* The first step of docs/tutorial.md. */
#include <stdio.h>

#include "snug.h"

int main(void)
{
    static char region[16384];

    puts(snug_status_text(snug_init(region, sizeof region)));
    return 0;
}
