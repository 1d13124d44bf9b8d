/* A sensor hub with a leak in it. docs/inspecting.md finds it.
 *
 * Clients connect, send a few readings and leave. The hub keeps a table of its clients and a short
 * log, so its live data should stay level. */
#include <string.h>

#include "snug_inspect.h"
#include "startup.h"

enum {
    HEAP_BYTES = 48 * 1024,
    CLIENTS = 12,
    READINGS_PER_VISIT = 5,
    LOG_LINES = 24,
    NAME_BYTES = 16,
    LINE_BYTES = 48,
    KEY_BYTES = 32,
};

struct reading {
    struct reading *next;
    int32_t value;
    uint32_t time;
};
SNUG_TYPE(reading, struct reading, next);

struct session {
    char *name;
    struct reading *readings;
    uint8_t *inbox;
    void *key; /* of a secure session; not declared, so it pins */
    uint32_t id;
};
SNUG_TYPE(session, struct session, name, readings, inbox);

struct timeout {
    struct timeout *next;
    struct session *session;
    uint32_t due;
};
SNUG_TYPE(timeout, struct timeout, next, session);

static struct session *clients[CLIENTS];
SNUG_ROOT(clients);
static char *log_lines[LOG_LINES];
SNUG_ROOT(log_lines);
static struct timeout *timeouts;
SNUG_ROOT(timeouts);

static uint32_t now;

static bool log_visit(const struct session *session)
{
    char *const line = snug_bytes(LINE_BYTES);

    if (line) {
        memcpy(line, session->name, NAME_BYTES);
        log_lines[now % LOG_LINES] = line;
    }
    return line;
}

static bool start_timeout(struct session *session)
{
    struct timeout *const timeout = snug_new(timeout);

    if (timeout) {
        *timeout = (struct timeout){.next = timeouts, .session = session, .due = now + 1000};
        timeouts = timeout;
    }
    return timeout;
}

static void cancel_timeout(const struct session *session)
{
    for (struct timeout **link = &timeouts; *link; link = &(*link)->next) {
        struct timeout *const timeout = *link;

        if (timeout->session == session) {
            *link = timeout->next;
            /* Or a stale word that points to the timeout would keep both. */
            timeout->next = NULL;
            timeout->session = NULL;
            return;
        }
    }
}

static bool connect(struct session **client)
{
    struct session *const session = snug_new(session);

    if (!session) {
        return false;
    }
    session->id = now;
    session->name = snug_bytes(NAME_BYTES);
    session->inbox = snug_bytes(64 + now % 4 * 32);
    session->key = now % 30 == 0 ? snug_bytes(KEY_BYTES) : NULL;
    if (!session->name || !session->inbox) {
        return false;
    }
    strncpy(session->name, "sensor", NAME_BYTES);
    for (int32_t i = 0; i < READINGS_PER_VISIT; i++) {
        struct reading *const reading = snug_new(reading);

        if (!reading) {
            return false;
        }
        *reading = (struct reading){.next = session->readings, .value = i, .time = now};
        session->readings = reading;
    }
    *client = session;
    return start_timeout(session) && log_visit(session);
}

static struct session *disconnect(struct session **client)
{
    struct session *const session = *client;
    const bool said_goodbye = session && session->id % 5 != 0;

    *client = NULL;
    if (said_goodbye) {
        cancel_timeout(session);
    }
    return session;
}

/* Each visit takes the place of the oldest client. False once memory is out. */
static __attribute__((noinline)) bool serve(unsigned visits)
{
    for (; visits > 0; visits--, now++) {
        (void)disconnect(&clients[now % CLIENTS]);
        if (!connect(&clients[now % CLIENTS])) {
            return false;
        }
    }
    return true;
}

int main(void)
{
    static uint64_t region[HEAP_BYTES / sizeof(uint64_t)];
    snug_output *const uart = snug_board_put_text;

    if (snug_init(region, sizeof region) != SNUG_OK || !serve(100)) {
        return 1;
    }
    snug_print_snapshot(uart, "after 100 visits");
    if (!serve(412)) {
        return 1;
    }
    snug_print_snapshot(uart, "after 512 visits");

    snug_print_map(uart, 64, 6);
    snug_print_census(uart);

    const struct session *const gone = disconnect(&clients[now % CLIENTS]);
    if (!snug_check_dead(uart, gone)) {
        snug_board_print("a session has outlived its connection\n");
    }

    snug_explain_out_of_memory(uart);
    if (serve(10000)) {
        snug_board_print("10,000 more visits, and memory has not run out\n");
    }
    return 0;
}
