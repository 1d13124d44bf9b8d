/* A device shadow: a JSON document under random updates. Every so often, one section of it is
 * printed into a new 8 KiB buffer, as if to be sent. */
#include "json.h"

#ifndef ROUNDS
#define ROUNDS 1000000
#endif

enum {
    SECTIONS = 12,
    KEYS = 24,          /* that a section may have */
    LONGEST_ARRAY = 8,  /* the oldest item makes way */
    LONGEST_TEXT = 160, /* most are far shorter */
    REPORT_PERIOD = 250,
    REPORT_BYTES = 8192,
};

static struct json *document;
SNUG_ROOT(document);

static uint32_t checksum;

static uint32_t random_below(uint32_t bound)
{
    static uint32_t state = 1;

    state = state * 1664525U + 1013904223U;
    return (state >> 8) % bound;
}

/* ---- Updates ---- */

static bool set_leaf(struct json *value)
{
    if (random_below(2)) {
        char text[LONGEST_TEXT + 1];
        const size_t length = random_below(1 + random_below(LONGEST_TEXT + 1));

        memset(text, 'a' + (int)random_below(26), length);
        text[length] = '\0';
        return json_set_text(value, text);
    }
    /* Milliseconds, 6.2 days after boot, look like addresses in a Cortex-M's RAM. */
    json_reset(value, JSON_NUMBER);
    value->as.number = 0x20000000U + random_below(0x10000);
    return true;
}

static bool log_leaf(struct json *value)
{
    if (value->kind != JSON_ARRAY) {
        json_reset(value, JSON_ARRAY);
    } else if (value->as.children.count == LONGEST_ARRAY) {
        json_remove(value, 0);
    }

    struct json *const item = json_add(value, NULL);
    return item && set_leaf(item);
}

static __attribute__((noinline)) bool update(void)
{
    struct json *const section = &document->as.children.items[random_below(SECTIONS)];
    const uint32_t number = random_below(KEYS);
    const uint32_t change = random_below(16);
    char key[] = "sensor_?";
    size_t index = 0;

    key[sizeof key - 2] = (char)('a' + number);
    while (index < section->as.children.count &&
           strcmp(section->as.children.items[index].key, key) != 0) {
        index++;
    }
    if (change == 0) {
        json_remove(section, index);
        return true;
    }

    struct json *const value = index < section->as.children.count
                                   ? &section->as.children.items[index]
                                   : json_add(section, key);
    if (value && change == 1) {
        json_reset(value, JSON_NULL);
        return true;
    }
    return value && (number % 4 == 0 ? log_leaf(value) : set_leaf(value));
}

/* ---- Reports ---- */

struct output {
    char *at, *end;
};

static void put(struct output *output, const char *before, const char *text, const char *after)
{
    const size_t room = (size_t)(output->end - output->at);
    const size_t length = (size_t)snprintf(output->at, room, "%s%s%s", before, text, after);

    output->at += length < room ? length : room;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the document, which is three levels */
static void print(struct output *output, const struct json *value)
{
    char digits[12];

    if (value->key) {
        put(output, "\"", value->key, "\":");
    }
    if (value->kind == JSON_NULL) {
        put(output, "", "null", "");
    } else if (value->kind == JSON_NUMBER) {
        snprintf(digits, sizeof digits, "%lu", (unsigned long)value->as.number);
        put(output, "", digits, "");
    } else if (value->kind == JSON_TEXT) {
        put(output, "\"", value->as.text, "\"");
    } else {
        put(output, "", value->kind == JSON_ARRAY ? "[" : "{", "");
        for (size_t i = 0; i < value->as.children.count; i++) {
            put(output, "", i ? "," : "", "");
            print(output, &value->as.children.items[i]);
        }
        put(output, "", value->kind == JSON_ARRAY ? "]" : "}", "");
    }
}

static void send_section(char *buffer, size_t size_bytes)
{
    struct output output = {buffer, buffer + size_bytes};

    print(&output, &document->as.children.items[random_below(SECTIONS)]);
    for (const char *at = buffer; at < output.at; at++) {
        checksum = checksum * 31 + (uint8_t)*at;
    }
}

/* What a value has asked the heap for, with none of the heap's own overhead. */
/* NOLINTNEXTLINE(misc-no-recursion): as above */
static size_t data_bytes(const struct json *value)
{
    size_t bytes = value->key ? strlen(value->key) + 1 : 0;

    if (value->kind == JSON_TEXT) {
        bytes += strlen(value->as.text) + 1;
    } else if (value->kind >= JSON_ARRAY) {
        bytes += value->as.children.capacity * sizeof *value;
        for (size_t i = 0; i < value->as.children.count; i++) {
            bytes += data_bytes(&value->as.children.items[i]);
        }
    }
    return bytes;
}

static __attribute__((noinline)) bool start(void)
{
    document = json_start();
    for (char name[] = "unit_a"; document && name[5] < 'a' + SECTIONS; name[5]++) {
        struct json *const section = json_add(document, name);

        if (!section) {
            return false;
        }
        json_reset(section, JSON_OBJECT);
    }
    return document != NULL;
}

int main(void)
{
    unsigned long refused = 0;
    unsigned long peak_bytes = 0;

    if (!start()) {
        return 1;
    }
    for (unsigned long round = 1; round <= ROUNDS; round++) {
        refused += !update();
        if (round % REPORT_PERIOD == 0) {
            const size_t live_bytes = data_bytes(document) + REPORT_BYTES;

            peak_bytes = live_bytes > peak_bytes ? live_bytes : peak_bytes;
            refused += !json_with_buffer(REPORT_BYTES, send_section);
        }
    }
    printf("%lu updates, %lu refused, checksum %08lx\n", (unsigned long)ROUNDS, refused,
           (unsigned long)checksum);
    printf("peak live data %lu bytes, heap %lu bytes (%lu%%)\n", peak_bytes,
           (unsigned long)json_heap_bytes(), (unsigned long)json_heap_bytes() * 100 / peak_bytes);
    return refused != 0;
}
