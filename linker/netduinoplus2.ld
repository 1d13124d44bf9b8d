/* STM32F405. QEMU 7.2 has no CCM for it. */
MEMORY
{
    FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 1M
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 128K
}
INCLUDE sections.ld
