/* Readings: three objects each, of sizes that vary. */
#include "gateway.h"

#include <string.h>

SNUG_EXACT_TYPE(reading, struct reading, older, label, samples);

static const char *const labels[SENSORS] = {
    "boiler/flow", "boiler/return", "pump/vibration", "tank/level",
    "roof/wind",   "door",          "mains/current",  "cellar/humidity",
};

static uint32_t scramble(uint32_t value)
{
    value *= 0x9E3779B1U;
    return value ^ value >> 15;
}

static uint16_t sample_count_of(uint32_t serial)
{
    return (uint16_t)(8 + (scramble(serial) >> 8) % (heap_bytes / 256));
}

struct reading *reading_make(uint32_t serial)
{
    struct reading *reading = snug_new(reading);

    if (!reading) {
        return NULL;
    }
    reading->serial = serial;
    reading->sensor = (uint16_t)(scramble(serial) % SENSORS);
    reading->sample_count = sample_count_of(serial);

    const size_t label_bytes = strlen(labels[reading->sensor]) + 1;

    reading->label = snug_bytes(label_bytes); /* may collect; `reading` stays valid */
    reading->samples = snug_bytes(reading->sample_count);
    if (!reading->label || !reading->samples) {
        return NULL; /* and there is nothing to undo */
    }
    memcpy(reading->label, labels[reading->sensor], label_bytes);
    for (uint32_t i = 0; i < reading->sample_count; i++) {
        reading->samples[i] = (uint8_t)(serial + i);
    }
    return reading;
}

void reading_check(const struct reading *reading)
{
    const uint32_t serial = reading->serial;
    bool good = reading->sensor == scramble(serial) % SENSORS &&
                reading->sample_count == sample_count_of(serial) &&
                strcmp(reading->label, labels[reading->sensor]) == 0;

    for (uint32_t i = 0; good && i < reading->sample_count; i++) {
        good = reading->samples[i] == (uint8_t)(serial + i);
    }
    if (!good) {
        fail("a reading has changed");
    }
}

size_t reading_bytes(const struct reading *reading)
{
    return sizeof *reading + strlen(reading->label) + 1 + reading->sample_count;
}
