#include "driver/qemu/gdb_server.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* More unread replies than this could fill the socket's buffer, and block both sides. */
enum { MAX_POSTED = 64, CHUNK = 2000 };

struct GdbServer {
    int socket;
    bool can_queue, is_closed;
    bool owes_acknowledgement; /* It goes with the next packet, which spares QEMU a wakeup. */
    uint32_t posted;
    GString *input, *reply;
    GHashTable *registers; /* name → number + 1 */
    GHashTable *features;
    uint32_t next_register;
};

static void put(GdbServer *server, const char *bytes, size_t size)
{
    server->is_closed |=
        TEMP_FAILURE_RETRY(send(server->socket, bytes, size, MSG_NOSIGNAL)) != (ssize_t)size;
}

static void send_packet(GdbServer *server, const char *text)
{
    uint8_t sum = 0;
    for (const char *c = text; *c; c++)
        sum += (uint8_t)*c;
    g_autofree char *packet =
        g_strdup_printf("%s$%s#%02x", server->owes_acknowledgement ? "+" : "", text, sum);
    server->owes_acknowledgement = false;
    put(server, packet, strlen(packet));
}

/* Returns the # of the first packet that has come whole, or NULL. */
static const char *find_end(const GdbServer *server)
{
    const char *end = memchr(server->input->str, '#', server->input->len);
    return end && end + 3 <= server->input->str + server->input->len ? end : NULL;
}

static void fill(GdbServer *server)
{
    char bytes[8192];
    const ssize_t size = TEMP_FAILURE_RETRY(recv(server->socket, bytes, sizeof bytes, 0));
    server->is_closed |= size <= 0;
    g_string_append_len(server->input, bytes, MAX(size, 0));
}

static const char *receive_one(GdbServer *server)
{
    while (!find_end(server) && !server->is_closed)
        fill(server);
    g_string_truncate(server->reply, 0);
    const char *end = find_end(server), *start = strchr(server->input->str, '$');
    if (!end || !start)
        return "";
    for (const char *c = start + 1; c < end; c++)
        g_string_append_c(server->reply, (char)(*c == '}' ? *++c ^ 0x20 : *c));
    g_string_erase(server->input, 0, end + 3 - server->input->str);
    server->owes_acknowledgement = true;
    return server->reply->str;
}

void server_settle(GdbServer *server)
{
    for (; server->posted > 0; server->posted--)
        receive_one(server);
}

const char *server_receive(GdbServer *server)
{
    server_settle(server);
    return receive_one(server);
}

bool server_has_reply(GdbServer *server, int timeout_ms)
{
    server_settle(server);
    while (!find_end(server) && !server->is_closed &&
           poll(&(struct pollfd){server->socket, POLLIN}, 1, timeout_ms) > 0)
        fill(server);
    return find_end(server) || server->is_closed;
}

void server_send(GdbServer *server, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    send_packet(server, text);
}

const char *server_request(GdbServer *server, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    send_packet(server, text);
    return server_receive(server);
}

void server_interrupt(GdbServer *server)
{
    put(server, "\003", 1);
}

static void send_bytes(GdbServer *server, const char *prefix, const uint8_t *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    g_autoptr(GString) text = g_string_new(prefix);
    for (size_t i = 0; i < size; i++)
        g_string_append_c(g_string_append_c(text, digits[bytes[i] / 16]), digits[bytes[i] % 16]);
    send_packet(server, text->str);
}

void server_post(GdbServer *server, const char *prefix, const void *bytes, size_t size)
{
    send_bytes(server, prefix, bytes, size);
    if (++server->posted == MAX_POSTED || !server->can_queue)
        server_settle(server);
}

size_t server_decode(const char *reply, void *bytes, size_t size)
{
    size_t count = 0;
    for (; count < size && *reply != 'E' && reply[0] && reply[1]; reply += 2)
        ((uint8_t *)bytes)[count++] =
            (uint8_t)(16 * g_ascii_xdigit_value(reply[0]) + g_ascii_xdigit_value(reply[1]));
    return count;
}

char *server_monitor(GdbServer *server, const char *command)
{
    GString *output = g_string_new(NULL);
    send_bytes(server, "qRcmd,", (const uint8_t *)command, strlen(command));
    for (const char *reply; *(reply = server_receive(server)) == 'O' && reply[1] != 'K';) {
        const size_t start = output->len, size = strlen(reply) / 2;
        server_decode(reply + 1, g_string_set_size(output, start + size)->str + start, size);
    }
    return g_string_free(output, FALSE);
}

bool server_read(GdbServer *server, uint64_t address, void *buffer, size_t size)
{
    return server_decode(server_request(server, "m%" PRIx64 ",%zx", address, size), buffer, size) ==
           size;
}

void server_write(GdbServer *server, uint64_t address, const void *buffer, size_t size)
{
    g_autofree char *prefix = g_strdup_printf("M%" PRIx64 ",%zx:", address, size);
    server_post(server, prefix, buffer, size);
}

int server_register(const GdbServer *server, const char *name)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(server->registers, name)) - 1;
}

bool server_has_feature(const GdbServer *server, const char *name)
{
    return g_hash_table_contains(server->features, name);
}

uint64_t server_read_register(GdbServer *server, const char *name)
{
    const int number = server_register(server, name);
    uint64_t value = 0;
    if (number >= 0)
        server_decode(server_request(server, "p%x", (unsigned)number), &value, sizeof value);
    return value;
}

void server_write_register(GdbServer *server, int number, const void *bytes, size_t size)
{
    g_autofree char *prefix = g_strdup_printf("P%x=", (unsigned)number);
    server_post(server, prefix, bytes, size);
}

static const char *attribute(const char **names, const char **values, const char *name)
{
    for (; *names; names++, values++)
        if (strcmp(*names, name) == 0)
            return *values;
    return NULL;
}

static void read_description(GdbServer *server, const char *annex);

/* A register without a number has the one after that of the register before it. */
static void take_element(GMarkupParseContext *context, const char *element, const char **names,
                         const char **values, void *data, GError **error)
{
    GdbServer *server = data;
    const char *name = attribute(names, values, "name"),
               *number = attribute(names, values, "regnum");
    if (attribute(names, values, "href"))
        read_description(server, attribute(names, values, "href"));
    if (name && strcmp(element, "feature") == 0)
        g_hash_table_add(server->features, g_strdup(name));
    if (name && strcmp(element, "reg") == 0) {
        server->next_register =
            1 + (number ? (uint32_t)g_ascii_strtoull(number, NULL, 10) : server->next_register);
        g_hash_table_insert(server->registers, g_strdup(name),
                            GUINT_TO_POINTER(server->next_register));
    }
}

static void read_description(GdbServer *server, const char *annex)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (char kind = 'm'; kind == 'm';) {
        const char *reply =
            server_request(server, "qXfer:features:read:%s:%zx,%x", annex, text->len, CHUNK);
        kind = *reply;
        g_string_append(text, reply + (kind != '\0'));
    }
    static const GMarkupParser parser = {take_element};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, server, NULL);
    g_markup_parse_context_parse(context, text->str, (gssize)text->len, NULL);
}

GdbServer *server_connect(const char *socket_path, bool can_queue)
{
    struct sockaddr_un address = {AF_UNIX};
    g_strlcpy(address.sun_path, socket_path, sizeof address.sun_path);
    const int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (descriptor < 0)
        return NULL;
    if (connect(descriptor, (struct sockaddr *)&address, sizeof address) != 0) {
        close(descriptor);
        return NULL;
    }
    GdbServer *server = g_new(GdbServer, 1);
    *server = (GdbServer){descriptor,
                          can_queue,
                          .input = g_string_new(NULL),
                          g_string_new(NULL),
                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    read_description(server, "target.xml");
    return server;
}

bool server_is_closed(const GdbServer *server)
{
    return server->is_closed;
}

void server_close(GdbServer *server)
{
    server_settle(server);
    if (server->owes_acknowledgement)
        put(server, "+", 1);
    close(server->socket);
    g_string_free(server->input, TRUE);
    g_string_free(server->reply, TRUE);
    g_hash_table_unref(server->registers);
    g_hash_table_unref(server->features);
    g_free(server);
}
