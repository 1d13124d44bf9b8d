/* Arm MPS3 with the AN547 image: its two tightly coupled memories. */
MEMORY
{
    FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 512K
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 512K
}
INCLUDE sections.ld
