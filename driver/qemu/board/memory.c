#include "driver/qemu/board/memory.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "driver/decode/bits.h"

enum { MPU_GRANULE = GUEST_PAGE / 32 };
#define MPU_CTRL 0xe000ed94
#define SECURE_ALIAS 0x10000000

typedef struct {
    uint64_t first, last;
    /* The first byte has this place in a numbering of all memory, in which aliases coincide. */
    uint64_t place;
    bool is_writable;
    uint64_t host_address; /* Where QEMU has the first byte, or 0 if that is not known. */
} MemoryRange;

/* QEMU looks the address up as the board sees it. The processor may have other memory there. */
static uint64_t find_host_address(Board *board, uint64_t address, const char *region)
{
    g_autofree char *command = g_strdup_printf("gpa2hva %#" PRIx64, address);
    g_autofree char *answer = server_monitor(board->server, command);
    g_autofree char *expected = g_strdup_printf("(%s) is ", region);
    const char *found = strstr(answer, expected);
    return found ? g_ascii_strtoull(found + strlen(expected), NULL, 16) : 0;
}

/* A line is "FIRST-LAST (prio 0, KIND): NAME", and perhaps " @OFFSET". */
static void take_line(Board *board, char *line)
{
    MemoryRange range = {g_ascii_strtoull(line, &line, 16)};
    if (*line != '-')
        return;
    range.last = g_ascii_strtoull(line + 1, &line, 16);
    range.is_writable = strstr(line, ", ram): ") != NULL;
    char *name = strstr(line, "): "), *offset = strstr(line, " @");
    if (strstr(line, "): tz-mpc-upstream")) {
        /* This is memory behind one of TrustZone's protection controllers. */
        range.is_writable = true;
        range.place = range.first & ~(uint64_t)SECURE_ALIAS;
    } else if (range.is_writable || strstr(line, ", rom): ") || strstr(line, ", romd): ")) {
        g_autofree char *region = g_strndup(name + 3, strcspn(name + 3, "@\r"));
        g_strchomp(region);
        if (!strstr(line, ", romd): "))
            range.host_address = find_host_address(board, range.first, region);
        range.place = (uint64_t)g_quark_from_string(region) << 44 |
                      (offset ? g_ascii_strtoull(offset + 2, NULL, 16) : 0);
    } else {
        return;
    }
    g_array_append_val(board->ranges, range);
}

bool board_memory_survey(Board *board)
{
    g_autofree char *text = server_monitor(board->server, "info mtree -f");
    char *view = strstr(text, "AS \"cpu-memory-0\""), *rest = NULL;
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", target_pid(board->emulator.target));
    board->memory_file = open(path, O_RDONLY | O_CLOEXEC);
    board->ranges = g_array_new(FALSE, FALSE, sizeof(MemoryRange));
    for (char *line = view ? strtok_r(view, "\n", &rest) : NULL; line && !strstr(line, "FlatView");
         line = strtok_r(NULL, "\n", &rest))
        take_line(board, line);
    return board->ranges->len > 0;
}

static uint32_t find_granule(Board *board)
{
    static const char *const controls[] = {"SCTLR", "SCTLR_S", "SCTLR_EL1", "SCTLR_EL2",
                                           "SCTLR_EL3"};
    GdbServer *server = board->server;
    uint32_t control = 0;
    if (board->cpu.model.is_m_profile)
        return !server_read(server, MPU_CTRL, &control, sizeof control) || control & 1 ? MPU_GRANULE
                                                                                       : 0;
    for (size_t i = 0; i < G_N_ELEMENTS(controls); i++)
        if (server_read_register(server, controls[i]) & 1)
            return server_register(server, "MPUIR") < 0 ? GUEST_PAGE : MPU_GRANULE;
    if (server_read_register(server, "satp"))
        return GUEST_PAGE;
    return server_read_register(server, "pmpcfg0") ? MPU_GRANULE : 0;
}

void board_memory_reconsider(Board *board)
{
    board->granule = find_granule(board);
    g_hash_table_remove_all(board->allowed);
    g_hash_table_remove_all(board->executable);
    board->cpu.doubts_alignment = board->cpu.stack_floor = UINT64_MAX;
}

static const MemoryRange *find_range(Board *board, uint64_t *page)
{
    if (board->granule == GUEST_PAGE) {
        g_autofree char *command = g_strdup_printf("gva2gpa %#" PRIx64, *page);
        g_autofree char *answer = server_monitor(board->server, command);
        if (!g_str_has_prefix(answer, "gpa: "))
            return NULL;
        *page = g_ascii_strtoull(answer + strlen("gpa: "), NULL, 16);
    }
    for (uint32_t i = 0; i < board->ranges->len; i++) {
        const MemoryRange *range = &g_array_index(board->ranges, MemoryRange, i);
        if (*page >= range->first && *page + GUEST_PAGE - 1 <= range->last)
            return range;
    }
    return NULL;
}

static uint64_t allowed_at(const Board *board, uint64_t address)
{
    return GPOINTER_TO_SIZE(
        g_hash_table_lookup(board->allowed, GSIZE_TO_POINTER(guest_page_of(address))));
}

/* Returns a bit for each MPU_GRANULE of a page that the bytes reach. */
static uint64_t granules_of(uint64_t address, size_t size)
{
    const uint32_t first = address % GUEST_PAGE;
    return bits_low((first + (uint32_t)size - 1) / MPU_GRANULE + 1) &
           ~bits_low(first / MPU_GRANULE);
}

static uint32_t check(void *context, uint64_t address, size_t size)
{
    const uint64_t missing = ~allowed_at(context, address), granules = granules_of(address, size);
    return (missing & granules ? 0 : PAGE_READ) | (missing >> 32 & granules ? 0 : PAGE_WRITE);
}

static uint32_t find_rights(void *context, uint64_t page)
{
    Board *board = context;
    uint64_t physical = page;
    const MemoryRange *range = board->is_running ? NULL : find_range(board, &physical);
    board->found.host_address = 0;
    if (!range)
        return 0;
    /* The same memory must not be cached under two addresses at once. */
    void *place = GSIZE_TO_POINTER(range->place + (physical - range->first)), *owner = NULL;
    if (g_hash_table_lookup_extended(board->owners, place, NULL, &owner) &&
        GPOINTER_TO_SIZE(owner) != page)
        guest_memory_sync(board->emulator.memory);
    board->found.page = page;
    board->found.host_address =
        range->host_address ? range->host_address + (physical - range->first) : 0;
    g_hash_table_insert(board->owners, place, GSIZE_TO_POINTER(page));
    const uint32_t rights = PAGE_READ | (range->is_writable ? PAGE_WRITE : 0);
    if (!board->granule)
        return PAGE_CACHED | rights;
    const uint64_t allowed = allowed_at(board, page);
    const bool is_whole = allowed == 0 || allowed == UINT32_MAX || allowed == UINT64_MAX;
    return PAGE_CACHED |
           (is_whole ? rights & check(board, page, GUEST_PAGE) : rights | PAGE_CHECKED);
}

static void allow(Board *board, uint64_t address, bool writes)
{
    const uint64_t granules = granules_of(address & -(uint64_t)board->granule, board->granule);
    g_hash_table_insert(
        board->allowed, GSIZE_TO_POINTER(guest_page_of(address)),
        GSIZE_TO_POINTER(allowed_at(board, address) | granules | (writes ? granules << 32 : 0)));
}

bool board_memory_note_access(Board *board, const RefusedAccess *access, bool writes)
{
    if (access->kind == REFUSED_UNALIGNED)
        board->cpu.doubts_alignment = 0;
    for (uint32_t i = 0; access->kind != REFUSED_NOTHING && board->granule && i < access->size; i++)
        allow(board, access->address + i, writes);
    uint64_t page = guest_page_of(access->address);
    return writes && (access->kind == REFUSED_NOTHING || !find_range(board, &page));
}

/* Reading QEMU's own memory is fifty times as fast as asking for it. Writes have to go through
 * QEMU, which may have translated the code there. */
static bool read_bytes(void *context, uint64_t address, void *buffer, size_t size)
{
    Board *board = context;
    if (board->is_running)
        return false; /* Any byte that is sent would stop the machine. */
    server_settle(board->server);
    if (address == board->found.page && board->found.host_address &&
        pread(board->memory_file, buffer, size, (off_t)board->found.host_address) == (ssize_t)size)
        return true;
    board->slow_reads++;
    return server_read(board->server, address, buffer, size);
}

static bool write_bytes(void *context, uint64_t address, const void *buffer, size_t size)
{
    server_write(((Board *)context)->server, address, buffer, size);
    return true;
}

MemorySource board_memory_source(Board *board)
{
    return (MemorySource){board, find_rights, read_bytes, write_bytes, .check = check};
}
