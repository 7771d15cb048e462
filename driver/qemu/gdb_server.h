/* Talks to QEMU's GDB server in GDB's remote protocol. An exchange takes a tenth of the time that
 * it does through GDB. Once the connection has closed, every call fails. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct GdbServer GdbServer;

/* `can_queue` says that a packet may be sent before the last has been answered, which qemu-user
 * does not allow. Returns NULL, with errno set, on failure. */
GdbServer *server_connect(const char *socket, bool can_queue);
void server_close(GdbServer *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GdbServer, server_close)
bool server_is_closed(const GdbServer *server);

/* A reply is "" if there is none, and is valid until the next call. */
const char *server_request(GdbServer *server, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Sends a packet, whose reply is then to be received. */
void server_send(GdbServer *server, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *server_receive(GdbServer *server);
/* Returns whether a reply, or the connection's end, has come within that time. */
bool server_has_reply(GdbServer *server, int timeout_ms);
/* Asks a machine that is running to stop. */
void server_interrupt(GdbServer *server);
/* Returns the output of a command of QEMU's monitor, which the caller frees. */
char *server_monitor(GdbServer *server, const char *command);

/* Decodes up to `size` bytes, and returns their number. */
size_t server_decode(const char *reply, void *bytes, size_t size);
/* Sends a packet that is the prefix and then the bytes. Its reply is discarded. */
void server_post(GdbServer *server, const char *prefix, const void *bytes, size_t size);

/* Waits until all that was posted has been done. */
void server_settle(GdbServer *server);

/* These take up to a kilobyte. */
bool server_read(GdbServer *server, uint64_t address, void *buffer, size_t size);
void server_write(GdbServer *server, uint64_t address, const void *buffer, size_t size);

/* Returns the server's number for the register of that name, or -1. */
int server_register(const GdbServer *server, const char *name);
bool server_has_feature(const GdbServer *server, const char *name);
/* Returns 0 for a register that the server lacks. */
uint64_t server_read_register(GdbServer *server, const char *name);
void server_write_register(GdbServer *server, int number, const void *bytes, size_t size);
