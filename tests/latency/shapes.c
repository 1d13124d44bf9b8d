/* Heaps that each press on one term of the pause formula. */
#include "probe.h"

#include "heap/map.h"

struct node {
    struct node *left, *right;
    uint32_t payload;
};
SNUG_EXACT_TYPE(node, struct node, left, right);

/* Too long for the masks that describe short types. */
struct record {
    uint32_t before[16];
    struct record *next;
    uint32_t after[16];
};
SNUG_TYPE(record, struct record, next);

static void *root;
SNUG_ROOT(root);

/* Counting the room here is far cheaper than asking for it. */
static size_t room_bytes;

static size_t footprint(size_t data_bytes)
{
    return snug_granules_for(data_bytes) * SNUG_GRANULE_BYTES;
}

static bool room_for(size_t data_bytes)
{
    return room_bytes >= footprint(data_bytes) + 64;
}

static void *take(size_t data_bytes, uint32_t kind)
{
    void *const object = snug_allocate(data_bytes, kind);

    CHECK(object);
    room_bytes -= footprint(data_bytes);
    return object;
}

static void litter(void)
{
    (void)take(1, SNUG_KIND_BYTES);
}

static void *keep(struct census *census, size_t data_bytes, uint32_t kind, size_t pointers)
{
    census->objects++;
    census->pointers += pointers;
    census->live_bytes += footprint(data_bytes);
    return take(data_bytes, kind);
}

static struct node *keep_node(struct census *census)
{
    return keep(census, sizeof(struct node), snug_kind_of(&snug_type_node), 2);
}

static void **keep_refs(struct census *census, size_t count)
{
    return keep(census, count * sizeof(void *), SNUG_KIND_REFS, count);
}

/* Half of the heap is live: a list of nodes, each with a dead one after it. */
static void typical(struct census *census)
{
    while (room_for(2 * sizeof(struct node) + 128)) {
        struct node *const node = keep_node(census);

        node->left = root;
        node->right = keep(census, 8 + random_below(56), SNUG_KIND_BYTES, 0);
        root = node;
        (void)take(8 + random_below(96), SNUG_KIND_BYTES);
    }
}

/* The same, but that a third of the heap is one dead buffer. */
static void typical_with_room(struct census *census)
{
    (void)take(heap_bytes / 3, SNUG_KIND_BYTES);
    typical(census);
}

static void garbage(struct census *census)
{
    (void)census;
    while (room_for(1)) {
        litter();
    }
}

static void chain(struct census *census, bool sparse, bool pinned)
{
    while (room_for(16)) {
        void **const link = keep_refs(census, 1);

        *link = root;
        root = link;
        if (pinned && census->objects % 2) {
            CHECK(snug_pin(link));
            census->pins++;
        }
        if (sparse) {
            litter();
        }
    }
}

static void list(struct census *census)
{
    chain(census, false, false);
}

static void sparse_list(struct census *census)
{
    chain(census, true, false);
}

static void pinned_list(struct census *census)
{
    chain(census, true, true);
}

/* Each link points past the start of the next. */
static void inner_list(struct census *census)
{
    while (room_for(12)) {
        void **const link = keep_refs(census, 3);

        link[0] = link[1] = link[2] = root;
        root = link + 2;
        census->inner_pointers += 3;
    }
}

/* The longest objects that marking's inner loop takes whole, with every word a new object. */
static void wide(struct census *census)
{
    while (room_for(SNUG_SIMPLE_WORDS * 12 + 8)) {
        void **const array = keep_refs(census, SNUG_SIMPLE_WORDS);

        for (size_t i = 0; i < SNUG_SIMPLE_WORDS; i++) {
            array[i] = i == SNUG_SIMPLE_WORDS / 2 ? root : keep_refs(census, 1);
        }
        root = array;
    }
}

/* Each tooth waits on the mark stack while the spine goes on, on either side by turns. */
static void comb(struct census *census)
{
    for (bool left = false; room_for(2 * sizeof(struct node) + 8); left = !left) {
        struct node *const spine = keep_node(census);
        struct node *const tooth = keep_node(census);

        spine->left = left ? root : tooth;
        spine->right = left ? tooth : root;
        root = spine;
    }
}

/* One array that overflows the mark stack with objects in random order. */
static void fan(struct census *census)
{
    const size_t count = (room_bytes - 128) / (8 + sizeof(void *));
    void **const array = root = keep_refs(census, count);

    for (size_t i = 0; i < count; i++) {
        const size_t other = random_below((uint32_t)i + 1);

        array[i] = array[other];
        array[other] = keep_refs(census, 1);
        *(void **)array[other] = array;
    }
}

/* So far into an object that the search for its start crosses pages.
 */
static char *awkward_address(struct census *census)
{
    const size_t size = SNUG_PAGE_BYTES * 4;

    return (char *)keep(census, size, SNUG_KIND_BYTES, 0) + size - 1;
}

static void fill_words(struct census *census, void *target, uint32_t kind, size_t *counter)
{
    const size_t count = (room_bytes - 128) / sizeof(void *);
    void **const array = root = keep(census, count * sizeof(void *), kind, 0);

    for (size_t i = 0; i < count; i++) {
        array[i] = target;
    }
    *counter += count;
}

static void pointers(struct census *census)
{
    fill_words(census, keep_node(census), SNUG_KIND_REFS, &census->pointers);
}

static void inner_pointers(struct census *census)
{
    const size_t before = census->pointers;

    fill_words(census, awkward_address(census), SNUG_KIND_REFS, &census->pointers);
    census->inner_pointers = census->pointers - before;
}

static void untyped(struct census *census)
{
    fill_words(census, awkward_address(census), SNUG_KIND_UNTYPED, &census->scanned_words);
    census->inner_pointers = census->scanned_words;
}

static void records(struct census *census)
{
    while (room_for(sizeof(struct record))) {
        struct record *const record =
            keep(census, sizeof *record, snug_kind_of(&snug_type_record), 1);

        for (size_t i = 0; i < 16; i++) {
            record->before[i] = record->after[i] = (uint32_t)(uintptr_t)root;
        }
        record->next = root;
        root = record;
        census->scanned_words += 32;
    }
}

static void buffers(struct census *census)
{
    void **const array = root = keep_refs(census, 32);
    const size_t size_bytes = (room_bytes - 1024) / 32;

    for (size_t i = 0; i < 32; i++) {
        array[i] = keep(census, size_bytes, SNUG_KIND_BYTES, 0);
        litter();
    }
}

const struct shape shapes[SHAPE_COUNT] = {
    {"typical", typical},
    {"typical_with_room", typical_with_room},
    {"garbage", garbage},
    {"wide", wide},
    {"inner_list", inner_list},
    {"list", list},
    {"sparse_list", sparse_list},
    {"comb", comb},
    {"pinned_list", pinned_list},
    {"fan", fan},
    {"pointers", pointers},
    {"untyped", untyped},
    {"inner_pointers", inner_pointers},
    {"records", records},
    {"buffers", buffers},
};

void start_heap(void)
{
    struct snug_layout layout;

    snug_port_layout(&layout);
    root = NULL;
    CHECK_EQ(snug_init((void *)(uintptr_t)layout.region.from, heap_bytes), SNUG_OK);
}

__attribute__((noinline)) static void scrub_stack(void)
{
    volatile uintptr_t words[256];

    for (size_t i = 0; i < sizeof words / sizeof words[0]; i++) {
        words[i] = 0;
    }
}

static size_t words_in(struct snug_span span)
{
    return span.from ? ((uintptr_t)span.to - (uintptr_t)span.from) / sizeof(void *) : 0;
}

struct census build(const struct shape *shape)
{
    struct census census = {0};
    struct snug_layout layout;

    start_heap();
    litter();
    litter();
    litter();
    room_bytes = snug_stats().largest_bytes;
    shape->build(&census);
    CHECK_EQ(snug_stats().collections, 0);
    scrub_stack();

    snug_port_layout(&layout);
    census.scanned_words += words_in(layout.data) + words_in(layout.bss) +
                            words_in(snug_port_libc_heap()) +
                            words_in((struct snug_span){&layout, layout.stack_top});
    return census;
}
