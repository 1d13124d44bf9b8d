/* The layout that every board shares. A board's script names FLASH and RAM, and includes this.
 *
 *   FLASH  | vectors | code | constants, types, roots | initial data |
 *   RAM    | main stack | data | bss | C library's heap | Snug's heap, to the end |
 *
 * The stack comes first, so that an overflow runs off the start of RAM and not into data.
 * Set either size below in the board's script, or with -Wl,--defsym before -T. */

__stack_bytes = DEFINED(__stack_bytes) ? __stack_bytes :
                LENGTH(RAM) >= 1M ? 64K : LENGTH(RAM) > 32K ? 8K : 2K;
__snug_heap_min_bytes = DEFINED(__snug_heap_min_bytes) ? __snug_heap_min_bytes : 1K;

/* A second bank, for snug_board_add_banks. */
PROVIDE(__snug_fast_start = 0);
PROVIDE(__snug_fast_end = 0);

__flash_start = ORIGIN(FLASH);
__flash_end = ORIGIN(FLASH) + LENGTH(FLASH);

ENTRY(Reset_Handler)

SECTIONS
{
    .text : {
        KEEP(*(.vectors))
        *(.text .text.*)
    } > FLASH

    .rodata : ALIGN(8) {
        *(.rodata .rodata.* .srodata .srodata.*)
    } > FLASH

    .init_array (READONLY) : ALIGN(4) {
        __init_array_start = .;
        KEEP(*(.preinit_array))
        KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*) .init_array))
        __init_array_end = .;
    } > FLASH

    snug_types : ALIGN(8) {
        __start_snug_types = .;
        KEEP(*(snug_types))
        __stop_snug_types = .;
    } > FLASH

    snug_roots : ALIGN(8) {
        __start_snug_roots = .;
        KEEP(*(snug_roots))
        __stop_snug_roots = .;
    } > FLASH

    .ARM.extab : { *(.ARM.extab* .gcc_except_table*) } > FLASH
    .ARM.exidx : {
        __exidx_start = .;
        *(.ARM.exidx*)
        __exidx_end = .;
    } > FLASH

    .stack (NOLOAD) : ALIGN(16) {
        __StackLimit = .;
        . += __stack_bytes;
        . = ALIGN(16);
        __StackTop = .;
    } > RAM

    /* picolibc keeps errno in thread-local data, whose two halves join data to bss. */
    .data : ALIGN(8) {
        __data_start__ = .;
        *(.data .data.* .sdata .sdata.*)
        . = ALIGN(8);
    } > RAM AT > FLASH
    .tdata : ALIGN(8) {
        __tls_base = .;
        *(.tdata .tdata.*)
        . = ALIGN(8);
    } > RAM AT > FLASH
    .tbss (NOLOAD) : ALIGN(8) { *(.tbss .tbss.* .tcommon) } > RAM
    .bss (NOLOAD) : ALIGN(8) {
        __data_end__ = .;
        __bss_start__ = .;
        . += SIZEOF(.tbss);
        *(.sbss .sbss.* .bss .bss.* COMMON)
        . = ALIGN(8);
        __bss_end__ = .;
    } > RAM
    __data_load__ = LOADADDR(.data);
    __arm32_tls_tcb_offset = 8;

    /* Empty unless the C library's own malloc is linked. */
    .libc_heap (NOLOAD) : ALIGN(8) {
        end = .;
        _end = .;
        *(.libc_heap)
        . = ALIGN(8);
        __heap_end = .;
        __snug_heap_start = .;
    } > RAM
    __snug_heap_end = ORIGIN(RAM) + LENGTH(RAM);
}

ASSERT(__snug_heap_start + __snug_heap_min_bytes <= __snug_heap_end,
       "Too little RAM is left for Snug's heap: the main stack and static data leave less than __snug_heap_min_bytes (1 KiB unless set). Shrink static data, task stacks or __stack_bytes.")
