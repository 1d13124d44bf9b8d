/* For a control: the program is told that slices are on, and gets whole collections. */
#include <stddef.h>

const char *pretend(void) __asm__("__wrap_snug_kernel_use_slices");

const char *pretend(void)
{
    return NULL;
}
