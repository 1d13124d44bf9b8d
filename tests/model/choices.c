/* Where a program's decisions come from: a seed, or a fuzzer's bytes. */
#include "model.h"

static uint32_t decisions, contents;
static const uint8_t *input, *input_end;

/* A Weyl sequence through the finaliser of MurmurHash3, so that neighbouring seeds differ. */
static uint32_t next(uint32_t *state)
{
    uint32_t x = *state += 0x9E3779B9U;

    x = (x ^ x >> 16) * 0x85EBCA6BU;
    x = (x ^ x >> 13) * 0xC2B2AE35U;
    return x ^ x >> 16;
}

void choose_from_seed(uint32_t seed)
{
    contents = seed;
    decisions = next(&contents);
    input = input_end = NULL;
}

void choose_from_bytes(const uint8_t *bytes, size_t count)
{
    choose_from_seed(0);
    input = bytes;
    input_end = bytes + count;
}

bool choices_left(void)
{
    return !input || input < input_end;
}

size_t pick(size_t bound)
{
    size_t value = 0;

    if (input == input_end) {
        return next(&decisions) % bound;
    }
    for (size_t rest = bound - 1; rest && input < input_end; rest >>= 8) {
        value = value << 8 | *input++;
    }
    return value % bound;
}

bool one_in(size_t odds)
{
    return pick(odds) == odds - 1;
}

size_t pick_scale(size_t most)
{
    size_t bits = 0;

    while (most >> bits) {
        bits++;
    }
    return pick((most >> pick(bits + 1)) + 1);
}

uint32_t noise(void)
{
    return next(&contents);
}
