/* STM32F407VG. Only the core reaches the CCM. */
MEMORY
{
    FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 1M
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 128K
    CCM : ORIGIN = 0x10000000, LENGTH = 64K
}
__snug_fast_start = ORIGIN(CCM);
__snug_fast_end = ORIGIN(CCM) + LENGTH(CCM);
INCLUDE sections.ld
