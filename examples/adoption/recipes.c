/* The recipes of docs/malloc.md and docs/freertos.md. */
#include "check.h"
#include "snug_fixed.h"

#include <stdlib.h>
#include <string.h>

static uint64_t region[16384 / sizeof(uint64_t)];

enum snug_status snug_malloc_start(void)
{
    return snug_init(region, sizeof region);
}

static void dma_buffer_is_aligned(void)
{
    uint8_t *ring = snug_fixed_with(512, 32, false, 0); /* 32-byte cache lines, no pointers */

    CHECK(ring && (uintptr_t)ring % 32 == 0);
    snug_free(ring);
}

static void **retries;

static void reconnect_outlasts_a_full_retry_list(void)
{
    CHECK(snug_set_headroom(4096));
    for (void **retry; (retry = snug_alloc(100)); retries = retry) {
        *retry = retries;
    }

    void *session = snug_fixed(4000); /* still succeeds */
    CHECK(session);
    snug_free(session);
    retries = NULL;
    CHECK(snug_set_headroom(0));
}

/* Stands in for a stream buffer, which keeps bytes at any offset. */
static uint8_t stream[1 + sizeof(void *)];

static bool stream_send(const void *bytes, size_t count)
{
    return count < sizeof stream && memcpy(stream + 1, bytes, count);
}

static bool stream_receive(void *bytes, size_t count)
{
    return count < sizeof stream && memcpy(bytes, stream + 1, count);
}

static bool send_object(void *object)
{
    if (!snug_pin(object)) {
        return false;
    }
    if (!stream_send(&object, sizeof object)) {
        snug_unpin(object);
        return false;
    }
    return true;
}

static void *receive_object(void)
{
    void *object;

    return stream_receive(&object, sizeof object) && snug_unpin(object) ? object : NULL;
}

static __attribute__((noinline)) void send_greeting(void)
{
    char *const greeting = snug_bytes(6);

    CHECK(greeting && send_object(memcpy(greeting, "hello", 6)));
}

static void object_outlasts_a_stream(void)
{
    send_greeting();
    for (int i = 0; i < 1000; i++) {
        CHECK(snug_alloc(100));
    }

    const char *const greeting = receive_object();
    CHECK(greeting && strcmp(greeting, "hello") == 0);
}

int main(void)
{
    char *const first = strdup("the first malloc starts the heap");

    CHECK((uintptr_t)first - (uintptr_t)region < sizeof region);
    free(first);
    RUN(object_outlasts_a_stream);
    RUN(dma_buffer_is_aligned);
    RUN(reconnect_outlasts_a_full_retry_list);
    return check_summary();
}
