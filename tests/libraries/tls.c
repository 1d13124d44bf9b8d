/* Repeated TLS handshakes between two ends in memory, while two other tasks churn the heap. */
#include "heap.h"
#include "snug_kernel.h"

#include <mbedtls/certs.h>
#include <mbedtls/hmac_drbg.h>
#include <mbedtls/ssl.h>
#include <stdlib.h>
#include <string.h>

enum {
    HANDSHAKES = 3,
    KEPT_NOTES = 24,
};

struct pipe {
    unsigned char bytes[2048];
    size_t count;
};

struct end {
    mbedtls_ssl_config config;
    mbedtls_ssl_context session;
    mbedtls_x509_crt certificate;
    struct pipe *in, *out;
};

static mbedtls_hmac_drbg_context generator;
static volatile uint32_t handshakes, notes_made;

static int send_bytes(void *end, const unsigned char *bytes, size_t count)
{
    struct pipe *const pipe = ((struct end *)end)->out;

    CHECK(count <= sizeof pipe->bytes - pipe->count);
    memcpy(pipe->bytes + pipe->count, bytes, count);
    pipe->count += count;
    return (int)count;
}

static int receive_bytes(void *end, unsigned char *bytes, size_t count)
{
    struct pipe *const pipe = ((struct end *)end)->in;

    count = count < pipe->count ? count : pipe->count;
    memcpy(bytes, pipe->bytes, count);
    pipe->count -= count;
    memmove(pipe->bytes, pipe->bytes + count, pipe->count);
    return count ? (int)count : MBEDTLS_ERR_SSL_WANT_READ;
}

static void configure(struct end *end, int role, const char *certificate)
{
    mbedtls_ssl_config_init(&end->config);
    mbedtls_ssl_init(&end->session);
    mbedtls_x509_crt_init(&end->certificate);
    CHECK_EQ(mbedtls_ssl_config_defaults(&end->config, role, MBEDTLS_SSL_TRANSPORT_STREAM,
                                         MBEDTLS_SSL_PRESET_DEFAULT),
             0);
    mbedtls_ssl_conf_rng(&end->config, mbedtls_hmac_drbg_random, &generator);
    CHECK_EQ(mbedtls_x509_crt_parse(&end->certificate, (const unsigned char *)certificate,
                                    strlen(certificate) + 1),
             0);
}

static void open_end(struct end *end)
{
    CHECK_EQ(mbedtls_ssl_setup(&end->session, &end->config), 0);
    mbedtls_ssl_set_bio(&end->session, end, send_bytes, receive_bytes, NULL);
}

static bool is_connected(struct end *end)
{
    const int status = mbedtls_ssl_handshake(&end->session);

    CHECK_EQ(status == MBEDTLS_ERR_SSL_WANT_READ ? 0 : -status, 0);
    return status == 0;
}

static void pass_message(struct end *from, struct end *to)
{
    static const unsigned char message[] = "21.5 degrees";
    unsigned char received[sizeof message + 1];

    CHECK_EQ(mbedtls_ssl_write(&from->session, message, sizeof message), sizeof message);
    CHECK_EQ(mbedtls_ssl_read(&to->session, received, sizeof received), sizeof message);
    CHECK(memcmp(received, message, sizeof message) == 0);
}

static void close_end(struct end *end)
{
    mbedtls_ssl_free(&end->session);
    mbedtls_ssl_config_free(&end->config);
    mbedtls_x509_crt_free(&end->certificate);
}

static void connect_once(void)
{
    static struct pipe up, down;
    struct end client = {.in = &down, .out = &up};
    struct end server = {.in = &up, .out = &down};
    mbedtls_pk_context key;

    configure(&client, MBEDTLS_SSL_IS_CLIENT, mbedtls_test_ca_crt_ec);
    mbedtls_ssl_conf_ca_chain(&client.config, &client.certificate, NULL);
    configure(&server, MBEDTLS_SSL_IS_SERVER, mbedtls_test_srv_crt_ec);
    mbedtls_pk_init(&key);
    CHECK_EQ(mbedtls_pk_parse_key(&key, (const unsigned char *)mbedtls_test_srv_key_ec,
                                  mbedtls_test_srv_key_ec_len, NULL, 0),
             0);
    CHECK_EQ(mbedtls_ssl_conf_own_cert(&server.config, &server.certificate, &key), 0);
    open_end(&client);
    open_end(&server);
    CHECK_EQ(mbedtls_ssl_set_hostname(&client.session, "localhost"), 0);
    for (int flights = 0, ready = 0; ready < 2; flights++) {
        CHECK(flights < 10);
        ready = is_connected(&client);
        ready += is_connected(&server);
    }
    CHECK_EQ(mbedtls_ssl_get_verify_result(&client.session), 0);
    pass_message(&client, &server);
    pass_message(&server, &client);
    close_end(&client);
    close_end(&server);
    mbedtls_pk_free(&key);
}

static void connect_repeatedly(void *unused)
{
    static const unsigned char seed[] = "a fixed seed, so that every run is the same";

    (void)unused;
    mbedtls_hmac_drbg_init(&generator);
    CHECK_EQ(mbedtls_hmac_drbg_seed_buf(&generator, mbedtls_md_info_from_type(MBEDTLS_MD_SHA256),
                                        seed, sizeof seed),
             0);
    while (handshakes < HANDSHAKES) {
        connect_once();
        handshakes++;
    }
}

/* On Snug the notes are movable objects, which `free` leaves alone. */
static uint8_t *notes[2 * KEPT_NOTES];
SNUG_ROOT(notes);

static void churn(void *argument)
{
    uint8_t **const kept = argument;

    for (uint32_t round = 0; handshakes < HANDSHAKES; round++) {
        const size_t slot = round * round % 101 % KEPT_NOTES;
        const uint8_t size = (uint8_t)(round * 29 % 240 + 8);

        CHECK(!kept[slot] || kept[slot][kept[slot][0] - 1] == kept[slot][0]);
        free(kept[slot]);
        kept[slot] = NULL;
        kept[slot] = heap_is_snug ? snug_bytes(size) : malloc(size);
        CHECK(kept[slot]);
        memset(kept[slot], size, size);
        notes_made++;
        snug_task_sleep(3);
    }
}

static void start(size_t index, void (*entry)(void *), void *argument, void *stack, size_t bytes)
{
    static struct snug_task tasks[3];

    CHECK(snug_task_start(&tasks[index], &(struct snug_task_config){
                                             .name = argument ? "churn" : "tls",
                                             .entry = entry,
                                             .argument = argument,
                                             .stack = stack,
                                             .stack_bytes = bytes,
                                             .priority = argument ? 2 : 1,
                                         }));
}

static void handshakes_succeed_beside_churn(void)
{
    SNUG_STACK(large, 8192);
    SNUG_STACK(first, 1024);
    SNUG_STACK(second, 1024);

    start(0, connect_repeatedly, NULL, large, sizeof large);
    start(1, churn, notes, first, sizeof first);
    start(2, churn, notes + KEPT_NOTES, second, sizeof second);
    snug_kernel_run(NULL);
    check_note("notes", notes_made);
    CHECK(handshakes == HANDSHAKES && notes_made > 1000);
}

int main(void)
{
    heap_start(128 << 10);
    RUN(handshakes_succeed_beside_churn);
    RUN(heap_finish);
    return check_summary();
}
