/* Where firmware keeps its memory, by the names that common linker scripts and C libraries use. A
 * name that the program does not define reads as NULL. */
#include "snug_port.h"

#ifndef SNUG_PORT_HOST

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator */
#define SYMBOL(name, symbol) extern char name[] __asm__(symbol) __attribute__((weak))

SYMBOL(heap_start, "__snug_heap_start");
SYMBOL(heap_end, "__snug_heap_end");

SYMBOL(cmsis_data_start, "__data_start__");
SYMBOL(cmsis_data_end, "__data_end__");
SYMBOL(cmsis_stack_top, "__StackTop");

SYMBOL(second_core_stack_top, "__StackOneTop"); /* the Pico SDK's */

SYMBOL(cube_data_start, "_sdata");
SYMBOL(cube_data_end, "_edata");
SYMBOL(cube_stack_top, "_estack");

#ifdef SNUG_PICO_SDK
/* Uninitialised variables follow the vector table. Others may be in two scratch banks, with the
 * second core's stack in between. */
SYMBOL(ram_start, "ram_vector_table");
SYMBOL(bank_start, "__scratch_x_start__");
SYMBOL(scratch_x_end, "__scratch_x_end__");
SYMBOL(scratch_y_start, "__scratch_y_start__");
SYMBOL(scratch_y_end, "__scratch_y_end__");
#define BANK_END \
    ((uintptr_t)scratch_y_end > (uintptr_t)scratch_y_start ? scratch_y_end : scratch_x_end)
#else
/* The first is CMSIS's, and the others are STM32Cube's. */
SYMBOL(ram_start, "__RAM_BASE");
SYMBOL(bank_start, "_sccmram");
SYMBOL(ccm_end, "_eccmram");
#define BANK_END ccm_end
#endif

/* Both conventions have these. The last is where the C library's heap starts. */
SYMBOL(bss_start, "__bss_start__");
SYMBOL(bss_end, "__bss_end__");
SYMBOL(static_end, "end");

/* The first address that each allocator got from sbrk. */
extern char *newlib_heap __asm__("__malloc_sbrk_base") __attribute__((weak));
extern char *nano_heap __asm__("__malloc_sbrk_start") __attribute__((weak));
void *system_sbrk(ptrdiff_t change) __asm__("_sbrk") __attribute__((weak));
void *plain_sbrk(ptrdiff_t change) __asm__("sbrk") __attribute__((weak));

/* A shorter gap between two symbols is taken for sections that have none, such as .noinit. A
 * longer one is taken for the way to another bank, where a read might fault. */
static bool leads_to(const char *from, const char *to)
{
    return from && (uintptr_t)to - (uintptr_t)from < 256 * 1024;
}

void snug_port_layout(struct snug_layout *layout)
{
    const char *const data_start = cmsis_data_start ? cmsis_data_start : cube_data_start;
    const char *const data_end = cmsis_data_start ? cmsis_data_end : cube_data_end;

    layout->region.from = heap_start;
    layout->region.to = heap_end;
    layout->stack_top = cmsis_stack_top ? cmsis_stack_top : cube_stack_top;
    layout->stack_limit = (uintptr_t)second_core_stack_top < (uintptr_t)layout->stack_top
                              ? second_core_stack_top
                              : NULL;
    layout->data.from = leads_to(ram_start, data_start) ? ram_start : data_start;
    layout->data.to = data_end;
    layout->bss.from = bss_start;
    layout->bss.to = leads_to(bss_end, static_end) ? static_end : bss_end;

    if (leads_to(data_end, bss_start)) {
        layout->bss.from = layout->data.from;
        layout->data.from = bank_start;
        layout->data.to = BANK_END;
    } else if (!data_end || (uintptr_t)BANK_END > (uintptr_t)bank_start) {
        layout->bss.to = NULL; /* some static data would be missed, so have snug_init refuse */
    }
}

struct snug_span snug_port_libc_heap(void)
{
    char *const *const start = &newlib_heap ? &newlib_heap : &nano_heap;
    void *(*const sbrk)(ptrdiff_t) = system_sbrk ? system_sbrk : plain_sbrk;

    /* Before its first allocation, newlib's is -1 and the others' are NULL. */
    if (!start || !sbrk || (uintptr_t)*start + 1 <= 1) {
        return (struct snug_span){NULL, NULL};
    }
    return (struct snug_span){*start, sbrk(0)};
}

#endif
