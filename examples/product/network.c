/* Reports over TCP and settings over UDP, with the far end of each. */
#include "product.h"

#include "cJSON.h"
#include "lwip/api.h"
#include "lwip/tcpip.h"

#include <stdio.h>
#include <string.h>

enum {
    REPORT_PORT = 8000,
    SETTINGS_PORT = 8001,
    REPORT_TICKS = 250,
    SETTINGS_TICKS = 170,
    FEWEST_REPORTED = 4,
    MOST_REPORTED = 16,
};

static const ip_addr_t loopback = IPADDR4_INIT_BYTES(127, 0, 0, 1);
static uint32_t reports_sent, reports_received, settings_sent, settings_received;

static void expect_ok(err_t error)
{
    if (error != ERR_OK) {
        product_fail(error == ERR_MEM ? "out of memory" : "the network failed");
    }
}

static char *print_and_delete(cJSON *document)
{
    char *const text = product_need(cJSON_PrintUnformatted(document));

    cJSON_Delete(document);
    return text;
}

static int32_t number_in(const cJSON *object, const char *name)
{
    return ((const cJSON *)product_need(cJSON_GetObjectItem(object, name)))->valueint;
}

static char *write_report(uint32_t count)
{
    cJSON *const report = product_need(cJSON_CreateArray());

    for (const struct reading *reading = oldest_reading(); reading && count > 0;
         reading = reading->next, count--) {
        cJSON *const item = product_need(cJSON_CreateObject());

        cJSON_AddItemToArray(report, item);
        product_need(cJSON_AddNumberToObject(item, "number", reading->number));
        product_need(cJSON_AddNumberToObject(item, "value", reading->value));
        product_need(cJSON_AddStringToObject(item, "label", reading->label));
    }
    return print_and_delete(report);
}

static void reporter_task(void *unused)
{
    (void)unused;
    for (os_sleep(REPORT_TICKS); !stopping; os_sleep(REPORT_TICKS)) {
        os_lock(shared);
        char *const text = write_report(FEWEST_REPORTED +
                                        reports_sent * 5 % (MOST_REPORTED - FEWEST_REPORTED + 1));
        os_unlock(shared);

        struct netconn *const connection = product_need(netconn_new(NETCONN_TCP));

        expect_ok(netconn_connect(connection, &loopback, REPORT_PORT));
        expect_ok(netconn_write(connection, text, strlen(text), NETCONN_COPY));
        cJSON_free(text);
        expect_ok(netconn_delete(connection));
        product_log("sent report", ++reports_sent);
    }
    os_sleep(OS_FOREVER);
}

/* All that arrives until the far end closes. */
static char *read_text(struct netconn *connection)
{
    char *text = NULL;
    size_t length = 0;

    for (struct pbuf *packet; netconn_recv_tcp_pbuf(connection, &packet) == ERR_OK;) {
        text = product_need(realloc(text, length + packet->tot_len + 1));
        length += pbuf_copy_partial(packet, text + length, packet->tot_len, 0);
        text[length] = '\0';
        pbuf_free(packet);
    }
    return product_need(text);
}

static void check_report(const char *text)
{
    cJSON *const report = product_need(cJSON_Parse(text));

    for (const cJSON *item = report->child; item; item = item->next) {
        if (!is_true_reading((uint32_t)number_in(item, "number"), number_in(item, "value"),
                             cJSON_GetStringValue(cJSON_GetObjectItem(item, "label")))) {
            product_fail("a report is damaged");
        }
    }
    reports_received += cJSON_GetArraySize(report) >= FEWEST_REPORTED;
    cJSON_Delete(report);
}

static void server_task(void *unused)
{
    struct netconn *const listener = product_need(netconn_new(NETCONN_TCP));

    (void)unused;
    expect_ok(netconn_bind(listener, &loopback, REPORT_PORT));
    expect_ok(netconn_listen(listener));
    for (;;) {
        struct netconn *connection;

        expect_ok(netconn_accept(listener, &connection));

        char *const text = read_text(connection);

        expect_ok(netconn_delete(connection));
        os_lock(shared);
        check_report(text);
        os_unlock(shared);
        free(text);
    }
}

static void operator_task(void *unused)
{
    struct netconn *const connection = product_need(netconn_new(NETCONN_UDP));

    (void)unused;
    for (os_sleep(SETTINGS_TICKS); !stopping; os_sleep(SETTINGS_TICKS)) {
        struct netbuf *const datagram = product_need(netbuf_new());
        cJSON *const settings = product_need(cJSON_CreateObject());

        os_lock(shared);
        product_need(cJSON_AddNumberToObject(settings, "set point", 3000 + ++settings_sent));
        char *const text = print_and_delete(settings);
        os_unlock(shared);

        const u16_t size = (u16_t)(strlen(text) + 1);

        memcpy(product_need(netbuf_alloc(datagram, size)), text, size);
        cJSON_free(text);
        expect_ok(netconn_sendto(connection, datagram, &loopback, SETTINGS_PORT));
        netbuf_delete(datagram);
    }
    os_sleep(OS_FOREVER);
}

static void settings_task(void *unused)
{
    struct netconn *const connection = product_need(netconn_new(NETCONN_UDP));

    (void)unused;
    expect_ok(netconn_bind(connection, &loopback, SETTINGS_PORT));
    for (;;) {
        struct netbuf *datagram;

        expect_ok(netconn_recv(connection, &datagram));
        os_lock(shared);

        cJSON *const settings = product_need(cJSON_Parse(datagram->p->payload));

        set_point = number_in(settings, "set point");
        cJSON_Delete(settings);
        os_unlock(shared);
        netbuf_delete(datagram);
        product_log("new settings", ++settings_received);
    }
}

#if PRODUCT_STEP >= 4
static void leave_to_the_collector(void *object)
{
    (void)object;
}
#endif

void network_start(void)
{
#if PRODUCT_STEP >= 4
    cJSON_InitHooks(&(cJSON_Hooks){snug_alloc, leave_to_the_collector});
#endif
    tcpip_init(NULL, NULL);
    os_spawn("server", server_task, 1792, 2);
    os_spawn("settings", settings_task, 1536, 2);
    os_spawn("reporter", reporter_task, 2304, 1);
    os_spawn("operator", operator_task, 2304, 1);
}

bool network_report(void)
{
    printf("reports: %lu\nsettings: %lu\n", (unsigned long)reports_received,
           (unsigned long)settings_received);
    return reports_sent > 0 && reports_received == reports_sent &&
           settings_received == settings_sent && set_point == 3000 + (int32_t)settings_sent;
}
