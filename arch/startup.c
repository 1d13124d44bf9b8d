/* From reset to `main`, on any processor. RAM holds garbage until this has run. */
#include "startup.h"

#include "board.h"
#include "snug_port.h"

#include <stdlib.h>
#ifdef __PICOLIBC__
#include <picotls.h>
#endif

extern uint32_t __data_start__[], __data_end__[], __bss_start__[], __bss_end__[], __tls_base[];
extern const uint32_t __data_load__[];
extern void (*const __init_array_start[])(void);
extern void (*const __init_array_end[])(void);

int main(void);

const char snug_board_name[] = SNUG_BOARD_NAME;

static size_t words_between(const void *from, const void *to)
{
    return ((uintptr_t)to - (uintptr_t)from) / sizeof(uint32_t);
}

static void prepare_static_data(void)
{
    for (size_t i = 0; i < words_between(__data_start__, __data_end__); i++) {
        __data_start__[i] = __data_load__[i];
    }
    for (size_t i = 0; i < words_between(__bss_start__, __bss_end__); i++) {
        __bss_start__[i] = 0;
    }
    /* The compiler cannot know that those stores reached every variable. */
    __asm__ volatile("" : : : "memory");
#ifdef __PICOLIBC__
    _set_tls(__tls_base);
#endif
}

__attribute__((used)) void snug_start(void)
{
    /* Volatile, so that link-time optimisation cannot move any of `main` ahead of this. */
    int (*volatile const program)(void) = main;

    prepare_static_data();
    snug_board_init();
    for (size_t i = 0; i < words_between(__init_array_start, __init_array_end); i++) {
        __init_array_start[i]();
    }
    exit(program());
}

/* Kept for the C library's glue, which may join the link after link-time optimisation. */
__attribute__((used)) void snug_board_exit(int status)
{
    (void)snug_port_mask();
#ifdef SNUG_BOARD_REAL
    (void)status;
#else
    /* SYS_EXIT_EXTENDED, with the reason ADP_Stopped_ApplicationExit. */
    snug_semihost(0x20, (const uint32_t[]){0x20026, (uint32_t)status});
#endif
    for (;;) {
        __asm__ volatile("wfi");
    }
}
