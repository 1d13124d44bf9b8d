/* The regions of barrier.c on Armv7-M (ARMv7-M ARM, B3.5). Each is a power of two, aligned to its
 * size, with eight subregions. Two make the cover, and each window is a higher one, which wins. */
enum {
    COVER_REGIONS = 2,
    READ_ONLY = 6 << 24,
    READ_WRITE = 3 << 24,
    WRITE_BACK = 1 << 19 | 3 << 16,
    WRITE_THROUGH = 2 << 16,
    WINDOW_ORDER = 11, /* its subregions are cards */
};

/* Snug's kernel has the stack guards in these two, and may start later. */
static bool may_take(uint32_t region)
{
    return region != 6 && region != 7;
}

static bool region_overlaps(uint32_t base, uint32_t rest, uintptr_t from, uintptr_t to)
{
    const uint32_t order = (rest >> 1 & 31) + 1;
    const uint32_t eighth = 1U << (order - 3);

    base &= -eighth << 3;
    for (unsigned i = 0; i < 8; i++, base += eighth) {
        if (!(rest >> (8 + i) & 1) && base < to && base + (eighth - 1) >= from) {
            return true;
        }
    }
    return false;
}

static const char *check_attributes(uintptr_t address)
{
    (void)address;
    return NULL;
}

static void set_attributes(uintptr_t address)
{
    (void)address;
}

/* MPU_RASR for the subregions [from, to) of the region of 2^order bytes that holds them. */
static uint32_t region_for(uintptr_t from, uintptr_t to, uint32_t order, uint32_t access)
{
    const uint32_t enabled = ((1U << ((to - from) >> (order - 3))) - 1)
                             << (from >> (order - 3)) % 8;

    return access | (is_write_back(from) ? WRITE_BACK : WRITE_THROUGH) | (~enabled & 0xFF) << 8 |
           (order - 1) << 1 | REGION_ON;
}

/* Widens the span by the region that adds the most, at either end, within [from, to). */
static void widen_cover(struct snug_barrier *barrier, uintptr_t *setting, uintptr_t from,
                        uintptr_t to)
{
    const uintptr_t low = barrier->from;
    const uintptr_t high = barrier->to;

    setting[0] = setting[1] = 0;
    for (uint32_t order = WINDOW_ORDER; 1U << (order - 3) <= to - from; order++) {
        const uintptr_t size = 1U << order;
        const uintptr_t lowest = (from + size / 8 - 1) & -(size / 8);
        const uintptr_t highest = to & -(size / 8);

        for (int side = 0; side < 2; side++) {
            const uintptr_t base = (side ? high : low - 1) & -size;
            const uintptr_t start = base > lowest ? base : lowest;
            const uintptr_t end = base + size < highest ? base + size : highest;
            const uintptr_t new_from = start < low ? start : low;
            const uintptr_t new_to = end > high ? end : high;

            if (start < end && start <= high && end >= low &&
                new_to - new_from > barrier->to - barrier->from) {
                barrier->from = new_from;
                barrier->to = new_to;
                setting[0] = base;
                setting[1] = region_for(start, end, order, READ_ONLY);
            }
        }
    }
}

void snug_barrier_fit(struct snug_barrier *barrier, uintptr_t from, uintptr_t to)
{
    /* From the roundest address, which no region can straddle. */
    barrier->from = barrier->to = to & ~0U << (31 - snug_port_leading_zeros((from ^ to) | 1));
    for (int i = 0; i < COVER_REGIONS; i++) {
        widen_cover(barrier, barrier->settings[i], from, to);
    }
}

static void cover(const struct snug_barrier *barrier)
{
    for (int i = 0; i < COVER_REGIONS; i++) {
        set_region(barrier->regions[i], barrier->settings[i][0], barrier->settings[i][1]);
    }
}

static void stop_opening(const struct snug_barrier *barrier)
{
    (void)barrier;
}

uintptr_t snug_barrier_open(struct snug_barrier *barrier, unsigned window, uintptr_t from,
                            uintptr_t to)
{
    const uintptr_t base = (to - 1) & -(1U << WINDOW_ORDER);

    from = from > base ? from : base;
    set_region(barrier->regions[COVER_REGIONS + window], base,
               region_for(from, to, WINDOW_ORDER, READ_WRITE));
    return from;
}
