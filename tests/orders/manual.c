/* The examples of docs/orders.md and docs/weak.md. */
#include <string.h>

#include "support.h"

struct sample {
    struct sample *next;
    uint32_t time, channel, value;
};
SNUG_EXACT_POOL_TYPE(sample, struct sample, next); /* was SNUG_EXACT_TYPE */

static struct sample *samples;
SNUG_ROOT(samples);

static bool record(uint32_t value)
{
    struct sample *const sample = snug_new(sample);

    if (sample) {
        sample->value = value;
        sample->next = samples;
        samples = sample;
    }
    return sample != NULL;
}

static void a_pool_holds_samples(void)
{
    for (uint32_t i = 0; i < 100; i++) {
        CHECK(record(i));
    }
    COLLECT();
    CHECK(samples->value == 99 && samples->next->value == 98);
}

static unsigned warnings;

void snug_warn(const char *what, const void *where)
{
    CHECK(strstr(what, "just past a cell") && where);
    warnings++;
}

APART void store_the_end_of_a_sample(bool is_declared)
{
    struct sample **const holder = is_declared ? snug_refs(1) : snug_alloc(sizeof(void *));

    CHECK(holder);
    *holder = samples + 1;
    snug_collect();
    SNUG_KEEP(holder);
    *holder = NULL;
}

static void the_checked_build_warns_of_a_pointer_past_an_exact_cell(void)
{
    DO(store_the_end_of_a_sample(false));
    CHECK_EQ(warnings, 0);
    DO(store_the_end_of_a_sample(true));
    CHECK(warnings);
}

struct route {
    struct route *next;
    uint32_t prefix;
};
SNUG_TYPE(route, struct route, next);

static struct route *routes;
SNUG_ROOT(routes);
static unsigned partial_layouts;

static void after_loading_routes(void)
{
    const struct snug_linear_result result = snug_linearise(routes);

    if (!result.complete) {
        partial_layouts++; /* only the first result.placed_bytes are in order */
    }
}

APART void load_routes(void)
{
    for (uint32_t i = 0; i < 100; i++) {
        struct route *const route = snug_new(route);

        CHECK(route);
        *route = (struct route){routes, i};
        routes = route;
    }
}

static void routes_are_put_in_order(void)
{
    size_t ascending = 0;

    DO(load_routes());
    after_loading_routes();
    for (const struct route *route = routes; route->next; route = route->next) {
        ascending += route->next > route;
    }
    CHECK(!partial_layouts && ascending > 90);
}

static unsigned renders;

static uint8_t *render(uint8_t code)
{
    uint8_t *const bitmap = snug_bytes(32);

    CHECK(bitmap);
    bitmap[0] = code;
    renders++;
    return bitmap;
}

static struct snug_weak *glyphs[256];
SNUG_ROOT(glyphs);

static const uint8_t *glyph(uint8_t code)
{
    const uint8_t *bitmap = snug_weak_get(glyphs[code]);

    if (!bitmap) {
        bitmap = render(code);
        glyphs[code] = snug_weak(bitmap); /* NULL, if memory is out, is an empty entry */
    }
    return bitmap;
}

APART void draw_twice(void)
{
    const uint8_t *const first = glyph('a');

    CHECK(first[0] == 'a' && glyph('a') == first);
}

static void a_cache_forgets_what_is_not_in_use(void)
{
    DO(draw_twice());
    CHECK_EQ(renders, 1);
    COLLECT();
    DO(draw_twice());
    CHECK_EQ(renders, 2);
}

enum {
    SOCKETS = 16
};
static bool is_open[SOCKETS];

static int socket_open(void)
{
    for (int socket = 0; socket < SOCKETS; socket++) {
        if (!is_open[socket]) {
            is_open[socket] = true;
            return socket;
        }
    }
    return -1;
}

static void socket_close(int socket)
{
    CHECK(socket >= 0 && is_open[socket]);
    is_open[socket] = false;
}

static bool collects_during_download;

/* Meanwhile another task, say, runs the finalisers. Returns whether the socket stayed open. */
APART bool download(int socket)
{
    scrub_stack();
    if (collects_during_download) {
        churn();
    }
    snug_run_finalisers();
    return is_open[socket];
}

struct connection {
    struct snug_finaliser *finaliser;
    int socket;
};
SNUG_TYPE(connection, struct connection, finaliser);

static void release(void *object)
{
    const struct connection *const connection = object;

    if (connection->socket >= 0) {
        socket_close(connection->socket);
    }
}

static struct connection *connection_open(void)
{
    struct connection *const connection = snug_new(connection);

    if (!connection || !(connection->finaliser = snug_add_finaliser(connection, release))) {
        return NULL;
    }
    connection->socket = socket_open();
    if (connection->socket < 0 && snug_finalise_now()) {
        connection->socket = socket_open(); /* a forgotten one may have been closed */
    }
    return connection;
}

static bool fetch(void)
{
    SNUG_SCOPED struct connection *const connection = connection_open();

    return connection && connection->socket >= 0 && download(connection->socket);
}

static void connection_close(struct connection *connection)
{
    if (snug_cancel_finaliser(connection->finaliser)) {
        release(connection);
    }
}

APART void close_one_and_forget_one(void)
{
    struct connection *const closed = connection_open();

    CHECK(closed && connection_open());
    connection_close(closed);
    connection_close(closed);
}

static void a_forgotten_connection_is_closed(void)
{
    DO(close_one_and_forget_one());
    CHECK(!is_open[0] && is_open[1]);
    CHECK(snug_finalise_now() == 1 && !is_open[1]);
}

APART void serve_request(bool forgets)
{
    struct connection *const connection = connection_open();

    CHECK(connection && connection->socket >= 0);
    if (!forgets) {
        connection_close(connection);
    }
}

static void running_out_of_sockets_brings_on_a_collection(void)
{
    const uint32_t before = snug_stats().collections;

    for (int i = 0; i < 1000; i++) {
        DO(serve_request(i % 10 == 0));
    }
    CHECK(snug_stats().collections - before <= 10);
    DO(snug_finalise_now());
}

APART bool fetch_and_forget_the_scope(void)
{
    struct connection *const connection = connection_open();

    return connection && download(connection->socket);
}

/* Calls them through a pointer, so that no register of this frame has the connection. */
static bool survives(bool (*volatile attempt)(void))
{
    bool result;

    DO(result = attempt());
    DO(snug_finalise_now());
    CHECK(!is_open[0]);
    return result;
}

static void a_scoped_connection_stays_open_to_the_end_of_its_block(void)
{
    collects_during_download = true;
    CHECK(survives(fetch) && !survives(fetch_and_forget_the_scope));
    collects_during_download = false;
}

static void stress_mode_exposes_a_forgotten_scope(void)
{
    CHECK(survives(fetch_and_forget_the_scope));
    snug_checked_stress(1);
    CHECK(survives(fetch) && !survives(fetch_and_forget_the_scope));
    snug_checked_stress(0);
}

int main(void)
{
    DO(start_heap(65536));
    RUN(a_cache_forgets_what_is_not_in_use);
    RUN(a_forgotten_connection_is_closed);
    RUN(running_out_of_sockets_brings_on_a_collection);
    RUN(a_scoped_connection_stays_open_to_the_end_of_its_block);
    RUN(a_pool_holds_samples);
    if (SNUG_CHECKED) {
        RUN(the_checked_build_warns_of_a_pointer_past_an_exact_cell);
        RUN(stress_mode_exposes_a_forgotten_scope);
    }
    RUN(routes_are_put_in_order);
    return check_summary();
}
