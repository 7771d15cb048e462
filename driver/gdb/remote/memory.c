/* A remote target's memory, by way of GDB. */
#include <inttypes.h>

#include "driver/gdb/remote/remote.h"

size_t remote_read(Target *target, uint64_t address, void *buffer, size_t size)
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
    target_command(target, 0, "-gdb-set trust-readonly-sections off");
    const size_t count = remote_read(target, address, buffer, size);
    target_command(target, 0, "-gdb-set trust-readonly-sections on");
    return count;
}
