/* The examples of docs/types.md. */
#include "gc/support.h"

#include "snug_data.h"
#include "snug_variant.h"

struct reading {
    struct reading *next;
    char *labels[2];
    uint32_t milliseconds;
};
SNUG_EXACT_TYPE(reading, struct reading, next, labels);

struct packet {
    struct packet *next;
    uint8_t payload[];
};
SNUG_EXACT_FLEX_TYPE(packet, payload, struct packet, next);

static struct reading *history;
SNUG_ROOT(history);

static struct packet *queue[4];

static bool start_driver(void)
{
    static struct snug_range range;

    return snug_add_roots(&range, queue, 4);
}

enum setting_kind {
    NUMBER,
    TEXT
};

struct setting {
    char *name;
    enum setting_kind kind;
    union {
        int number;
        char *text;
    } as;
};
SNUG_EXACT_VARIANT_TYPE(setting, struct setting, kind, (name), SNUG_WHEN(TEXT, as.text));

static SNUG_VECTOR(struct setting) settings;
SNUG_ROOT(settings.items);

static bool add_port(int number)
{
    char *const name = snug_format("port%d", number);
    struct setting *const setting = name ? snug_vector_new(setting, &settings) : NULL;

    if (setting) {
        setting->name = name;
        setting->as.number = number;
    }
    return setting != NULL;
}

static void every_example_moves_and_survives(void)
{
    start_heap(4096);
    CHECK(start_driver());
    leave_garbage(100);
    history = snug_new(reading);
    history->labels[1] = snug_strdup("kitchen");
    queue[3] = snug_new_array(packet, 100);
    queue[3]->payload[99] = 7;
    CHECK(add_port(80) && add_port(443));
    settings.items[0].kind = TEXT;
    settings.items[0].as.text = snug_strdup("closed");

    const struct reading *const before = history;
    collect();
    CHECK(history != before && snug_stats().pinned_objects == 0);
    CHECK(strcmp(history->labels[1], "kitchen") == 0 && queue[3]->payload[99] == 7);
    CHECK(strcmp(settings.items[0].as.text, "closed") == 0);
    CHECK(strcmp(settings.items[1].name, "port443") == 0 && settings.items[1].as.number == 443);
}

int main(void)
{
    RUN(every_example_moves_and_survives);
    return check_summary();
}
