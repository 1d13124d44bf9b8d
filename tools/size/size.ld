/* For measuring only. The addresses are unlike any constant, so a stored one is a pointer. */
SECTIONS
{
    . = 0x13570000;
    .text : { *(.text .text.*) }
    .rodata : ALIGN(4) { *(.rodata .rodata.*) }
    .data : ALIGN(4) { *(.data .data.*) }
    .bss : { *(.bss .bss.* COMMON) }
}
