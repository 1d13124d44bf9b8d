/* Structs for the tool to declare. */
#ifndef SNUG_TESTS_STRUCTS_H
#define SNUG_TESTS_STRUCTS_H

#include <stdint.h>

struct reading {
    struct reading *next;
    const char *label;
    uint32_t time;
    unsigned flags : 3;
};

struct port {
    char *name;
    int number;
};

typedef struct {
    struct {
        struct reading *first;
    } list;
    struct {
        struct reading *last;
    };
    struct port ports[2];
    char *lines[40];
    char *grid[2][3];
    void (*on_data)(int byte);
} hub;

struct session {
    char *name;
    void *context;
    struct reading *volatile latest;
    uintptr_t cookie;
};

struct value {
    struct value *next;
    enum {
        VALUE_NUMBER,
        VALUE_STRING,
        VALUE_LIST
    } kind;
    union {
        int32_t number;
        char *string;
        char *key;
        struct {
            struct value *first, *last;
        } list;
    } as;
};

struct vector {
    uint32_t count;
    struct reading *items[];
};

struct ports {
    char *name;
    struct port each[];
};

struct __attribute__((packed)) frame {
    uint8_t kind;
    uint8_t *payload;
};

struct crowd {
    struct port ports[1000000];
};

struct line {
    _Alignas(32) char *text;
};

#endif
