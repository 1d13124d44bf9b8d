/* The out-of-memory hook of a program that has used nothing but malloc. */
#include "check.h"
#include "snug.h"

#include <stdlib.h>

static unsigned hook_calls;
static void *volatile ballast;

static bool make_an_object_in_vain(size_t size_bytes)
{
    (void)size_bytes;
    CHECK(++hook_calls != 3 || snug_bytes(4));
    return true;
}

static void a_first_object_gives_the_hook_no_more_turns(void)
{
    free(ballast = malloc(4));

    const size_t bytes = snug_stats().total_bytes / 3 * 2;
    CHECK((ballast = malloc(bytes)));
    snug_on_out_of_memory(make_an_object_in_vain);

    void *volatile const refused = malloc(bytes);
    CHECK(!refused);
    CHECK_EQ(hook_calls, 8);
}

int main(void)
{
    RUN(a_first_object_gives_the_hook_no_more_turns);
    return check_summary();
}
