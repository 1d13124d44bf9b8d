/* FE310-G002, on the HiFive1 Rev B. The first 64 KiB of flash hold SiFive's boot loader. */
MEMORY
{
    FLASH (rx) : ORIGIN = 0x20010000, LENGTH = 4032K
    RAM (rw) : ORIGIN = 0x80000000, LENGTH = 16K
}
INCLUDE sections.ld
