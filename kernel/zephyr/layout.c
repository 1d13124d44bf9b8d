/* Where Zephyr keeps its memory, in place of arch/linker_symbols.c. */
#include "zephyr_names.h"

#include "snug_port.h"

extern char ram_start[] __asm__("_image_ram_start");
extern char image_end[] __asm__("_image_ram_end");
extern char ram_end[] __asm__("__kernel_ram_end");
extern char tight_ram_start[] __asm__("__dtcm_start") __attribute__((weak));
extern char tight_ram_end[] __asm__("__dtcm_end") __attribute__((weak));

void snug_port_layout(struct snug_layout *layout)
{
    *layout = (struct snug_layout){
        .region = {image_end, ram_end},
        .data = {tight_ram_start, tight_ram_end},
        .bss = {ram_start, image_end},
    };
#if CONFIG_SNUG_HEAP_BYTES > 0
    static __noinit char region[CONFIG_SNUG_HEAP_BYTES];

    layout->region = (struct snug_span){region, region + sizeof region};
#endif
}

struct snug_span snug_port_libc_heap(void)
{
    return (struct snug_span){NULL, NULL};
}
