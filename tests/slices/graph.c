#include "graph.h"

#include "snug_fixed.h"

#include <string.h>

enum {
    MOST_OBJECTS = 1500,
    MOST_WORDS = 400,
    HOLDER_WORDS = 12,
    PINS = 4,
    /* The first numbers are those of the holders outside the collected objects. */
    DECLARED = 1,
    SCANNED,
    BLOCK,
    FIRST_OBJECT,
};

struct pair {
    uintptr_t scanned;
    void *first, *second;
};
SNUG_TYPE(pair, struct pair, first, second);

struct table {
    uintptr_t number;
    void *scanned;
    void *items[];
};
SNUG_FLEX_TYPE(table, items, struct table);

struct link {
    uint16_t number; /* 0 for a null pointer */
    uint16_t offset;
};

static struct model {
    struct entry {
        uint16_t words; /* 0 if the number is free */
        bool is_bytes, is_seen;
        uintptr_t address; /* at the last check */
        struct link links[MOST_WORDS];
    } entries[MOST_OBJECTS];
    uint16_t queue[MOST_OBJECTS];
    uintptr_t pinned[PINS]; /* nothing but the pin keeps these */
    size_t next_number, made, live_bytes, most_live_bytes;
} * model;

static uintptr_t scanned[HOLDER_WORDS];
static uintptr_t *block;
static void (*pause_now)(void);

static struct entry *entry_of(const uintptr_t *object)
{
    CHECK(object[0] < MOST_OBJECTS && model->entries[object[0]].words);
    return &model->entries[object[0]];
}

static uintptr_t *holder(size_t number)
{
    return number == DECLARED ? (uintptr_t *)roots : number == SCANNED ? scanned : block;
}

static uintptr_t *follow(const uintptr_t *object, size_t word)
{
    const struct link link = entry_of(object)->links[word];
    uintptr_t *const target = (uintptr_t *)(object[word] - link.offset);

    CHECK(link.number ? target && target[0] == link.number : !target);
    return target;
}

static size_t pick_word(const uintptr_t *object)
{
    return 1 + random_below(entry_of(object)->words - 1U);
}

/* A holder, or an object some way from one. */
static uintptr_t *pick(bool with_pointers)
{
    const uint32_t start = random_below(8);
    uintptr_t *object = start == 0 && model->pinned[0] ? (uintptr_t *)model->pinned[0]
                                                       : holder(start < 6 ? DECLARED : start - 4);

    object = entry_of(object)->is_bytes ? holder(DECLARED) : object;
    for (uint32_t hops = random_below(24); hops && !entry_of(object)->is_bytes; hops--) {
        uintptr_t *const next = follow(object, pick_word(object));

        object = next && !(with_pointers && entry_of(next)->is_bytes) ? next : object;
    }
    return object;
}

static void store(uintptr_t *object, size_t word, const uintptr_t *target)
{
    const size_t offset =
        target && !random_below(6) ? random_below(entry_of(target)->words * 4U + 1) : 0;

    target = target && target[0] >= FIRST_OBJECT ? target : NULL;
    entry_of(object)->links[word] =
        (struct link){target ? (uint16_t)target[0] : 0, target ? (uint16_t)offset : 0};
    ((volatile uintptr_t *)object)[word] = target ? (uintptr_t)target + offset : 0;
}

/* In an empty word if it soon finds one, so that the graph grows. */
static void attach(const uintptr_t *target)
{
    for (int tries = model->live_bytes < model->most_live_bytes ? 6 : 0;; tries--) {
        uintptr_t *const object = pick(true);
        const size_t word = pick_word(object);

        if (!tries || !object[word]) {
            store(object, word, target);
            return;
        }
    }
}

static void adopt(uintptr_t *object, size_t number, size_t words, bool is_bytes)
{
    struct entry *const entry = &model->entries[number];

    entry->words = (uint16_t)words;
    entry->is_bytes = is_bytes;
    memset(entry->links, 0, words * sizeof *entry->links);
    object[0] = number;
    for (size_t i = 1; i < words; i++) {
        CHECK(is_bytes || object[i] == 0);
        object[i] = is_bytes ? number ^ i : 0;
    }
}

static void make_object(void)
{
    const size_t words =
        3 + random_below(random_below(40) ? random_below(3) ? 6 : 60 : MOST_WORDS - 3);
    const uint32_t kind = random_below(8);
    uintptr_t *const object = kind == 0   ? snug_alloc(words * 4)
                              : kind == 1 ? snug_refs(words)
                              : kind == 2 ? (void *)snug_new_array(table, words - 2)
                              : kind == 3 ? (void *)snug_new_array(pair, words / 3)
                              : kind < 6  ? (void *)snug_new(pair)
                                          : snug_bytes(words * 4);

    CHECK(object);
    while (model->entries[model->next_number].words) {
        model->next_number =
            model->next_number + 1 < MOST_OBJECTS ? model->next_number + 1 : FIRST_OBJECT;
    }
    adopt(object, model->next_number,
          kind == 3                ? words / 3 * 3
          : kind == 4 || kind == 5 ? 3
                                   : words,
          kind >= 6);
    model->made++;
    if (kind < 6 && random_below(2)) {
        store(object, pick_word(object), pick(false));
    }
    pause_now();
    if (random_below(3)) {
        model->live_bytes += words * 4;
        attach(object);
    }
}

/* What a marker with no barrier loses. */
static void move_pointer(void)
{
    uintptr_t *const from = pick(true);
    const size_t word = pick_word(from);
    const uintptr_t *const target = follow(from, word);

    store(from, word, NULL);
    pause_now();
    if (target) {
        attach(target);
    }
}

static void rotate_words(void)
{
    uintptr_t *const object = pick(true);
    struct entry *const entry = entry_of(object);
    const uintptr_t *const first = follow(object, 1);

    memmove(object + 1, object + 2, (entry->words - 2U) * sizeof *object);
    memmove(entry->links + 1, entry->links + 2, (entry->words - 2U) * sizeof *entry->links);
    store(object, entry->words - 1U, first);
}

static void change_pin(void)
{
    uintptr_t *const place = &model->pinned[random_below(PINS)];
    const uintptr_t *const object = *place ? (uintptr_t *)*place : pick(false);

    if (*place) {
        CHECK(snug_unpin(object));
        *place = 0;
        pause_now();
        attach(object);
    } else if (object[0] >= FIRST_OBJECT) {
        CHECK(snug_pin(object));
        *place = (uintptr_t)object;
    }
}

/* An array that nothing else leads to takes a pointer, changes its size, and gives that back. */
static void resize_or_discard(void)
{
    uintptr_t *const from = pick(true);
    const size_t word = pick_word(from);
    const size_t words = 2 + random_below(MOST_WORDS);
    void *volatile *array = snug_refs(words);

    CHECK(array);
    array[words - 1] = follow(from, word);
    store(from, word, NULL);
    pause_now();
    if (random_below(2)) {
        CHECK((array = snug_resize((void *)(uintptr_t)array, (words + random_below(200)) * 4)));
        pause_now();
    }

    const uintptr_t *const target = array[words - 1];
    CHECK(random_below(2) ? snug_discard((void *)(uintptr_t)array)
                          : snug_resize((void *)(uintptr_t)array, 4) == array);
    pause_now();
    if (target) {
        attach(target);
    }
}

static void replace_block(void)
{
    uintptr_t *const copy = snug_fixed(HOLDER_WORDS * 4 + random_below(600));

    CHECK(copy);
    memcpy(copy, block, HOLDER_WORDS * 4);
    snug_free(block);
    block = copy;
}

void change_graph(void)
{
    const uint32_t choice = random_below(100);

    if (choice < 50) {
        make_object();
    } else if (choice < 80) {
        move_pointer();
    } else if (choice < 85) {
        attach(pick(false));
    } else if (choice < 91) {
        rotate_words();
    } else if (choice < 95) {
        change_pin();
    } else if (choice < 99) {
        resize_or_discard();
    } else {
        replace_block();
    }
    if (model->made >= 100) {
        (void)check_graph();
    }
}

static void enqueue(size_t *count, const uintptr_t *object)
{
    struct entry *const entry = entry_of(object);

    if (entry->is_seen) {
        CHECK_EQ(object, entry->address);
        return;
    }
    if (object[0] >= FIRST_OBJECT) {
        CHECK_EQ(snug_object_at((snug_address)object), object);
        CHECK(snug_size(object) - entry->words * 4U < 16);
    }
    entry->is_seen = true;
    entry->address = (uintptr_t)object;
    model->queue[(*count)++] = (uint16_t)object[0];
}

/* Under the lock, since it keeps addresses where no collection sees them. */
size_t check_graph(void)
{
    size_t count = 0;

    snug_lock();
    model->live_bytes = model->made = 0;
    for (size_t number = DECLARED; number < FIRST_OBJECT; number++) {
        enqueue(&count, holder(number));
    }
    for (size_t i = 0; i < PINS; i++) {
        if (model->pinned[i]) {
            enqueue(&count, (uintptr_t *)model->pinned[i]);
        }
    }
    for (size_t i = 0; i < count; i++) {
        const struct entry *const entry = &model->entries[model->queue[i]];
        const uintptr_t *const object = (uintptr_t *)entry->address;

        model->live_bytes += entry->words * 4U + 8;
        for (size_t word = 1; word < entry->words; word++) {
            if (entry->is_bytes) {
                CHECK_EQ(object[word], object[0] ^ word);
            } else if (object[word] || entry->links[word].number) {
                enqueue(&count, follow(object, word));
            }
        }
    }
    for (struct entry *entry = model->entries + 1; entry < model->entries + MOST_OBJECTS; entry++) {
        entry->words = entry->is_seen ? entry->words : 0;
        entry->is_seen = false;
    }
    snug_unlock();
    /* Too much is live, so a part goes. */
    if (model->live_bytes > model->most_live_bytes * 5 / 4 || count > MOST_OBJECTS - 300) {
        for (int i = 0; i < 40; i++) {
            uintptr_t *const object = pick(true);

            store(object, pick_word(object), NULL);
        }
    }
    return model->live_bytes;
}

void drop_graph(void)
{
    for (size_t i = 0; i < PINS; i++) {
        CHECK(!model->pinned[i] || snug_unpin((void *)model->pinned[i]));
        model->pinned[i] = 0;
    }
    for (size_t number = DECLARED; number < FIRST_OBJECT; number++) {
        memset(holder(number), 0, HOLDER_WORDS * 4);
        adopt(holder(number), number, HOLDER_WORDS, false);
    }
}

void begin_graph(size_t most_live_bytes, void (*pause)(void))
{
    model = spare_memory();
    for (size_t i = 0; i < MOST_OBJECTS; i++) {
        model->entries[i].words = 0;
        model->entries[i].is_seen = false;
    }
    memset(model->pinned, 0, sizeof model->pinned);
    model->next_number = FIRST_OBJECT;
    model->made = model->live_bytes = 0;
    model->most_live_bytes = most_live_bytes;
    pause_now = pause;
    CHECK((block = snug_fixed(HOLDER_WORDS * 4)));
    drop_graph();
}
