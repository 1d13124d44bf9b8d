/* Real structs can be declared. This file is also compiled as C++, by declarations.cpp. */
#include "treatment.h"

#include "snug_pool.h"

struct link {
    struct device *next, *previous;
};

struct device {
    uint8_t id;
    struct link link;
    struct {
        uint16_t speed;
        const char *name;
    } ports[2];
    uint8_t *buffers[3];
    void *context; /* undeclared */
    struct node *const constant;
    struct node *volatile shared;
    double reading;
};
SNUG_TYPE(device, struct device, link.next, link.previous, ports[0].name, ports[1].name, buffers,
          constant, shared);

struct table {
    uint32_t counts[70];
    struct node *first;
    uintptr_t key;
    struct node *entries[40];
};
SNUG_TYPE(table, struct table, entries, first);
SNUG_EXACT_TYPE(exact_table, struct table, first, entries);

#pragma GCC diagnostic ignored "-Wpedantic" /* C++ has flexible arrays only as an extension */
struct message {
    struct message *next;
    uintptr_t key;
    void *parts[];
};
SNUG_FLEX_TYPE(message, parts, struct message, next);
SNUG_EXACT_FLEX_TYPE(exact_message, parts, struct message, next);

struct packet {
    struct packet *next;
    uint8_t length;
    uint8_t payload[];
};
SNUG_FLEX_TYPE(packet, payload, struct packet, next);
SNUG_EXACT_FLEX_TYPE(exact_packet, payload, struct packet, next);

struct sample {
    int16_t x, y, z;
};
SNUG_EXACT_TYPE(sample, struct sample);

struct many {
    void *p[32];
};
SNUG_EXACT_TYPE(many, struct many, p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7], p[8], p[9],
                p[10], p[11], p[12], p[13], p[14], p[15], p[16], p[17], p[18], p[19], p[20], p[21],
                p[22], p[23], p[24], p[25], p[26], p[27], p[28], p[29], p[30], p[31]);

static const char *single;
static struct {
    int count;
    struct node *members[2];
} registry;
SNUG_ROOT(single);
SNUG_ROOT(registry.members);

static void nested_structs_and_arrays_of_pointers(void)
{
    start_heap(8192);

    struct device *const devices = (struct device *)packed(snug_new_array(device, 3));
    for (struct device *device = devices; device < devices + 3; device++) {
        DECLARED(device->link.next);
        DECLARED(device->link.previous);
        DECLARED(device->ports[0].name);
        DECLARED(device->ports[1].name);
        DECLARED(device->buffers[0]);
        DECLARED(device->buffers[2]);
        DECLARED(device->constant);
        DECLARED(device->shared);
        SCANNED(device->id);
        SCANNED(device->ports[1].speed);
        SCANNED(device->context);
        SCANNED(device->reading);
    }
}

static void long_types_and_arrays_of_them(void)
{
    for (int exact = 0; exact < 2; exact++) {
        start_heap(8192);

        struct table *const tables = (struct table *)packed(exact ? snug_new_array(exact_table, 3)
                                                                  : snug_new_array(table, 3));
        for (struct table *table = tables; table < tables + 3; table++) {
            DECLARED(table->first);
            DECLARED(table->entries[0]);
            DECLARED(table->entries[39]);
            CHECK_EQ(treatment_of(&table->key), exact ? '-' : '?');
            CHECK_EQ(treatment_of(&table->counts[0]), exact ? '-' : '?');
        }
    }
}

static void a_flexible_array_of_pointers(void)
{
    for (int exact = 0; exact < 2; exact++) {
        start_heap(8192);

        struct message *const message = (struct message *)packed(
            exact ? snug_new_array(exact_message, 100) : snug_new_array(message, 100));
        CHECK_EQ(collect(), footprint(sizeof *message + 100 * sizeof(void *)));
        DECLARED(message->next);
        DECLARED(message->parts[0]);
        DECLARED(message->parts[99]);
        CHECK_EQ(treatment_of(&message->key), exact ? '-' : '?');
    }
}

static void a_flexible_array_of_data(void)
{
    for (int exact = 0; exact < 2; exact++) {
        start_heap(8192);

        struct packet *const packet = (struct packet *)packed(
            exact ? snug_new_array(exact_packet, 100) : snug_new_array(packet, 100));
        DECLARED(packet->next);
        CHECK_EQ(treatment_of(&packet->payload[2 * sizeof(void *) - 1]), exact ? '-' : '?');
    }
}

static void types_with_no_fields_and_with_32(void)
{
    start_heap(8192);

    struct sample *const samples = (struct sample *)packed(snug_new_array(sample, 10));
    UNREAD(samples[4]);

    struct many *const many = (struct many *)packed(snug_new(many));
    for (size_t i = 0; i < 32; i++) {
        DECLARED(many->p[i]);
    }
}

static void roots_that_are_pointers_arrays_and_members(void)
{
    start_heap(4096);
    DECLARED(single);
    DECLARED(registry.members[0]);
    DECLARED(registry.members[1]);
    SCANNED(registry.count);
}

struct twig {
    struct twig *children[2];
    const char *name;
    void *context;
};
SNUG_EXACT_POOL_TYPE(closed_twig, struct twig, children, name);
SNUG_EXACT_POOL_TYPE(open_twig, struct twig, children, context);
SNUG_POOL_TYPE(scanned_twig, struct twig, children);

static void cells_touch_only_if_they_lead_to_no_scanned_word(void)
{
    CHECK(!snug_pool_closed_twig.has_gaps);
    CHECK(snug_pool_open_twig.has_gaps && snug_pool_scanned_twig.has_gaps);
}

int main(void)
{
    RUN(cells_touch_only_if_they_lead_to_no_scanned_word);
    RUN(nested_structs_and_arrays_of_pointers);
    RUN(long_types_and_arrays_of_them);
    RUN(a_flexible_array_of_pointers);
    RUN(a_flexible_array_of_data);
    RUN(types_with_no_fields_and_with_32);
    RUN(roots_that_are_pointers_arrays_and_members);
    return check_summary();
}
