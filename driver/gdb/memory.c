#include "driver/gdb/memory.h"

#include <inttypes.h>

#include "driver/gdb/backend.h"
#include "driver/gdb/target.h"
#include "driver/gdb/target_private.h"

size_t target_read(Target *target, uint64_t address, void *buffer, size_t size)
{
    return target->backend->read(target, address, buffer, size);
}

bool target_write(Target *target, uint64_t address, const void *buffer, size_t size)
{
    return target->backend->write(target, address, buffer, size);
}

uint64_t target_auxv(Target *target, uint32_t thread, uint64_t type)
{
    return target->backend->auxv(target, thread, type);
}

size_t target_read_through_gdb(Target *target, uint64_t address, void *buffer, size_t size)
{
    if (target->error || target->exited)
        return 0;
    g_autofree char *command =
        g_strdup_printf("-data-read-memory-bytes %#" PRIx64 " %zu", address, size);
    g_autoptr(GError) cause = NULL;
    g_autoptr(MiRecord) result = mi_session_command(target->session, command, &cause);
    if (cause && cause->code != MI_ERROR_COMMAND)
        target_fail_with(target, cause);
    const MiValue *ranges = result ? mi_member(&result->results, "memory") : NULL;
    uint64_t begin = 0;
    if (!ranges || !mi_number(ranges->first, "begin", &begin) || begin != address)
        return 0;
    const char *digits = mi_text(ranges->first, "contents");
    size_t count = 0;
    for (; digits && digits[0] && digits[1] && count < size; digits += 2)
        ((uint8_t *)buffer)[count++] =
            (uint8_t)(g_ascii_xdigit_value(digits[0]) << 4 | g_ascii_xdigit_value(digits[1]));
    return count;
}

size_t target_read_afresh(Target *target, uint64_t address, void *buffer, size_t size)
{
    if (!target->session)
        return target_read(target, address, buffer, size);
    target_command(target, 0, "-gdb-set trust-readonly-sections off");
    const size_t count = target_read_through_gdb(target, address, buffer, size);
    target_command(target, 0, "-gdb-set trust-readonly-sections on");
    return count;
}

char *target_format_write(uint64_t address, const uint8_t *bytes, size_t size)
{
    GString *command = g_string_new(NULL);
    g_string_printf(command, "-data-write-memory-bytes %#" PRIx64 " ", address);
    for (size_t i = 0; i < size; i++)
        g_string_append_printf(command, "%02x", bytes[i]);
    return g_string_free(command, FALSE);
}
