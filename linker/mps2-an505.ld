/* Arm MPS2 with the AN505 image, through the Secure aliases. */
MEMORY
{
    FLASH (rx) : ORIGIN = 0x10000000, LENGTH = 4M
    RAM (rw) : ORIGIN = 0x38000000, LENGTH = 4M
}
INCLUDE sections.ld
