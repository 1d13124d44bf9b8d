/* Small steps of the heap's inner loops, in C. A port's header may have defined its own. */
#ifndef SNUG_GENERIC_STEPS_H
#define SNUG_GENERIC_STEPS_H

#ifndef SNUG_PORT_HAS_ADMIT
/* While masked: lets waiting interrupts run, if `state` allows them, and masks again. */
static inline __attribute__((always_inline)) void snug_port_admit(uint32_t state)
{
    snug_port_restore(state);
    (void)snug_port_mask();
}
#endif

/* `bits` is not 0. */
static inline __attribute__((always_inline)) uint32_t snug_port_leading_zeros(uint32_t bits)
{
#if defined(__ARM_FEATURE_CLZ) || defined(__riscv_zbb) || defined(SNUG_PORT_HOST)
    return (uint32_t)__builtin_clz(bits);
#else
    /* The run-time library's would be a call. */
    uint32_t zeros = 0;

    if (!(bits >> 16)) {
        zeros += 16, bits <<= 16;
    }
    if (!(bits >> 24)) {
        zeros += 8, bits <<= 8;
    }
    if (!(bits >> 28)) {
        zeros += 4, bits <<= 4;
    }
    return zeros + (0x55ACU >> (bits >> 28 << 1) & 3); /* two bits for each value of a nibble */
#endif
}

#ifndef SNUG_PORT_HAS_STEPS
static inline __attribute__((always_inline)) uint32_t snug_port_top_bit_right(size_t n)
{
    return 0x80000000U >> n % 32;
}

/* A zero that the compiler has not kept in a register from earlier. */
static inline __attribute__((always_inline)) uint32_t snug_port_fresh_zero(void)
{
    return 0;
}

/* Copies the four words below `*from` to below `*to`, highest first, and steps both down. */
static inline __attribute__((always_inline)) void
snug_port_copy_four_down(volatile snug_port_word **to, const snug_port_word **from)
{
    (*to)[-1] = (*from)[-1];
    (*to)[-2] = (*from)[-2];
    (*to)[-3] = (*from)[-3];
    (*to)[-4] = (*from)[-4];
    *to -= 4;
    *from -= 4;
}

/* Reads the four words below `*from`, whatever they belong to, and steps it down. */
static inline __attribute__((always_inline, no_sanitize_address)) struct snug_port_four
snug_port_read_four_down(uintptr_t *from)
{
    typedef uintptr_t __attribute__((may_alias)) any_word;
    const any_word *const words = (const any_word *)(*from -= 4 * sizeof(any_word));
    const struct snug_port_four four = {words[0], words[1], words[2], words[3]};

    return four;
}
#endif

#endif
