/* The regions of barrier.c on Armv8-M. They may not overlap, so they are the read-only stretches
 * between the windows, and a window is left to the default map. `settings` holds the windows. */
enum {
    COVER_REGIONS = 1,
    READ_ONLY = 3 << 1,
    ATTRIBUTE_INDEX = 7, /* the top byte of MPU_MAIR1 */
    ADDRESS_BITS = ~31,
};

static bool may_take(uint32_t region)
{
    (void)region;
    return true;
}

static bool region_overlaps(uint32_t base, uint32_t limit, uintptr_t from, uintptr_t to)
{
    return (base & (uint32_t)ADDRESS_BITS) < to && (limit | 31) >= from;
}

static uint32_t attributes_for(uintptr_t address)
{
    return is_write_back(address) ? 0xFF : 0xAA;
}

/* The register is unknown at reset, so what counts is whether a region uses it. */
static const char *check_attributes(uintptr_t address)
{
    for (uint32_t region = 0; region < (MPU_TYPE >> 8 & 0xFF); region++) {
        const uint32_t interrupts = snug_port_mask();

        MPU_RNR = region;

        const bool shares = (MPU_RASR & 0xF) == (ATTRIBUTE_INDEX << 1 | REGION_ON);
        snug_port_restore(interrupts);
        if (shares && MPU_MAIR1 >> 24 != attributes_for(address)) {
            return "slices need attribute 7 of the MPU";
        }
    }
    return NULL;
}

static void set_attributes(uintptr_t address)
{
    MPU_MAIR1 = (MPU_MAIR1 & 0xFFFFFFU) | attributes_for(address) << 24;
}

void snug_barrier_fit(struct snug_barrier *barrier, uintptr_t from, uintptr_t to)
{
    barrier->from = from;
    barrier->to = to;
}

/* The region is left off if there is nothing in [from, to). */
static void protect(uint32_t region, uintptr_t from, uintptr_t to)
{
    set_region(region, from | READ_ONLY,
               from < to ? (to - 32) | ATTRIBUTE_INDEX << 1 | REGION_ON : 0);
}

static void cover(struct snug_barrier *barrier)
{
    for (unsigned i = 0; i < barrier->windows; i++) {
        barrier->settings[i][0] = barrier->settings[i][1] = barrier->to;
    }
    protect(barrier->regions[0], barrier->from, barrier->to);
}

/* While the regions go off one by one, a store that another still stops must not bring any back. */
static void stop_opening(struct snug_barrier *barrier)
{
    *(volatile size_t *)&barrier->raised_bytes |= 1;
}

/* Where the read-only stretch from `from` ends: there already, if that lies in a window. */
static uintptr_t next_window(const struct snug_barrier *barrier, uintptr_t from)
{
    uintptr_t to = barrier->to;

    for (unsigned i = 0; i < barrier->windows; i++) {
        if (barrier->settings[i][1] > from && barrier->settings[i][0] < to) {
            to = barrier->settings[i][0];
        }
    }
    return to;
}

uintptr_t snug_barrier_open(struct snug_barrier *barrier, unsigned window, uintptr_t from,
                            uintptr_t to)
{
    barrier->settings[window][0] = from;
    barrier->settings[window][1] = to;
    for (unsigned i = 0; i <= barrier->windows; i++) {
        const uintptr_t start = i ? barrier->settings[i - 1][1] : barrier->from;
        bool is_needed = !(barrier->raised_bytes & 1);

        /* Two windows may end at one place. */
        for (unsigned earlier = 1; earlier < i; earlier++) {
            is_needed &= barrier->settings[earlier - 1][1] != start;
        }
        protect(barrier->regions[i], start, is_needed ? next_window(barrier, start) : start);
    }
    return from;
}
