/* Arm MPS2 with the AN385, AN386 or AN500 image. */
MEMORY
{
    FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 4M
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 4M
}
INCLUDE sections.ld
