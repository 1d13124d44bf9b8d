/* Start-up steps that some revisions of Nordic's chips need, and that would harm the others.
 * Revisions and registers: nrfx's nrf51_erratas.h, nrf52_erratas.h and nrf52840.h.
 * The includer defines SNUG_REGISTER. */
#ifndef SNUG_NRF_REVISIONS_H
#define SNUG_NRF_REVISIONS_H

#include <stdint.h>

/* Anomaly 26: the first nRF51s leave their peripherals off. On later ones these writes would
 * switch off the peripherals that were added since, such as LPCOMP. */
static inline void snug_nrf51_power_peripherals(void)
{
    const uint32_t part = SNUG_REGISTER(0xF0000FE0) & 0xFF;
    const uint32_t revision = SNUG_REGISTER(0xF0000FE8) >> 4 & 0xF;

    if (part == 1 && (revision <= 1 || revision == 3)) {
        SNUG_REGISTER(0x40000504) = 0xC007FFDF;
        SNUG_REGISTER(0x40006C18) = 0x00008000;
    }
}

/* From revision 3, which calls itself variant 5, an nRF52840 locks its debug port at power-up
 * unless both UICR.APPROTECT and the firmware open it. Copying the one to APPROTECT.DISABLE leaves
 * the choice with whoever programs UICR: see nrf52840dk.cfg. */
static inline void snug_nrf52840_open_debug_port(void)
{
    const uint32_t part = SNUG_REGISTER(0x10000130);
    const uint32_t variant = SNUG_REGISTER(0x10000134);

    if (part == 8 && variant >= 5) {
        SNUG_REGISTER(0x40000558) = SNUG_REGISTER(0x10001208);
    }
}

#endif
