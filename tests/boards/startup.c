/* What `main` may assume. */
#include "check.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static volatile uint32_t initialised[3] = {1, 0xDEADBEEF, 3};
static volatile uint32_t cleared[64];
static volatile int constructed;

__attribute__((constructor)) static void construct(void)
{
    constructed++;
}

static void static_data_is_ready(void)
{
    CHECK(initialised[0] == 1 && initialised[1] == 0xDEADBEEF && initialised[2] == 3);
    for (size_t i = 0; i < sizeof cleared / sizeof *cleared; i++) {
        CHECK_EQ(cleared[i], 0);
    }
    CHECK_EQ(constructed, 1);
}

static void errno_has_a_home_of_its_own(void)
{
    errno = 0;
    CHECK_EQ(strtol("99999999999999999999999", NULL, 10), LONG_MAX);
    CHECK_EQ(errno, ERANGE);
    static_data_is_ready();
}

static void printf_prints(void)
{
    CHECK_EQ(printf("%s %d\n", "answer", 42), 10);
}

static void floating_point_works(void)
{
    volatile float half = 0.5F;

    CHECK_EQ((int)(half * 84.0F), 42);
}

int main(void)
{
    RUN(static_data_is_ready);
    RUN(errno_has_a_home_of_its_own);
    RUN(printf_prints);
    RUN(floating_point_works);
    return check_summary();
}
