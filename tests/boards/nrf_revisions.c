/* Each revision of an nRF chip gets its own start-up writes and no others. Runs on the host. */
#include "check.h"

#include <stddef.h>

static struct {
    uint32_t address, value;
} registers[8];
static size_t registers_used;

static uint32_t *find_register(uint32_t address)
{
    for (size_t i = 0; i < registers_used; i++) {
        if (registers[i].address == address) {
            return &registers[i].value;
        }
    }
    CHECK(registers_used < sizeof registers / sizeof *registers);
    registers[registers_used].address = address;
    registers[registers_used].value = 0;
    return &registers[registers_used++].value;
}

#define SNUG_REGISTER(address) (*find_register(address))
#include "boards/nrf_revisions.h"

static void only_the_first_nrf51s_get_the_writes_for_anomaly_26(void)
{
    static const char affected[] = "yy-y------------";

    for (uint32_t part = 1; part <= 2; part++) {
        for (uint32_t revision = 0; revision < 16; revision++) {
            const int needs_them = part == 1 && affected[revision] == 'y';

            registers_used = 0;
            SNUG_REGISTER(0xF0000FE0) = 0xAB00 | part;
            SNUG_REGISTER(0xF0000FE8) = 0xAB0C | revision << 4;
            snug_nrf51_power_peripherals();
            CHECK_EQ(registers_used, needs_them ? 4 : 2);
            CHECK_EQ(SNUG_REGISTER(0x40000504), needs_them ? 0xC007FFDF : 0);
            CHECK_EQ(SNUG_REGISTER(0x40006C18), needs_them ? 0x8000 : 0);
        }
    }
}

static void later_nrf52840s_open_the_debug_port_as_uicr_says(void)
{
    static const uint32_t settings[] = {0xFFFFFF5A, 0xFFFFFFFF, 0xFFFFFF00};

    for (uint32_t variant = 0; variant < 8; variant++) {
        for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
            registers_used = 0;
            SNUG_REGISTER(0x10000130) = 8;
            SNUG_REGISTER(0x10000134) = variant;
            SNUG_REGISTER(0x10001208) = settings[i];
            snug_nrf52840_open_debug_port();
            CHECK_EQ(registers_used, variant >= 5 ? 4 : 3);
            CHECK_EQ(SNUG_REGISTER(0x40000558), variant >= 5 ? settings[i] : 0);
            CHECK_EQ(SNUG_REGISTER(0x10001208), settings[i]);
        }
    }
}

int main(void)
{
    RUN(only_the_first_nrf51s_get_the_writes_for_anomaly_26);
    RUN(later_nrf52840s_open_the_debug_port_as_uicr_says);
    return check_summary();
}
