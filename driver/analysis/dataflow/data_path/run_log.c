#include "driver/analysis/dataflow/data_path/run_log.h"

#include <string.h>

#include "driver/symbols/files/cursor.h"
#include "driver/util/array_slot.h"

/* The first number of an entry is its kind, except that a run has its basic block's id plus
 * FIRST_BLOCK. A full log has room for a run and the entries of all its operands. */
enum { FIRST_BLOCK = LOG_MEMORY + 1, SPARE_BYTES = 32 * BLOCK_MAX_WORDS };

typedef struct {
    const BasicBlock *block;
    uint32_t first_value;
} LoggedBlock;

/* Only the pages that are written take memory. */
RunLog run_log_make(uint64_t most_instructions)
{
    return (RunLog){g_malloc(LOG_MAX_BYTES + SPARE_BYTES), .most_instructions = most_instructions,
                    .blocks = g_array_new(FALSE, TRUE, sizeof(LoggedBlock)),
                    .values = g_array_new(FALSE, TRUE, sizeof(uint64_t))};
}

void run_log_clear(RunLog *log)
{
    g_clear_pointer(&log->bytes, g_free);
    g_clear_pointer(&log->blocks, g_array_unref);
    g_clear_pointer(&log->values, g_array_unref);
}

static inline void put(RunLog *log, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        log->bytes[log->size++] = (uint8_t)(number | 0x80);
    log->bytes[log->size++] = (uint8_t)number;
}

static inline uint64_t get(RunLog *log)
{
    if (log->bytes[log->read] < 0x80)
        return log->bytes[log->read++];
    ByteCursor cursor = {log->bytes + log->read, log->bytes + log->size};
    const uint64_t number = cursor_leb128(&cursor, false);
    log->read = (size_t)(cursor.at - log->bytes);
    return number;
}

void run_log_add_run(RunLog *log, const Run *run, bool counted, uint64_t frame)
{
    if (log->counted != counted)
        run_log_add(log, LOG_COUNTED, log->counted = counted, 0);
    if (log->frame != frame)
        run_log_add(log, LOG_FRAME, log->frame = frame, 0);
    const uint32_t count = block_word_count(run->block);
    LoggedBlock *logged = ARRAY_SLOT(log->blocks, LoggedBlock, run_block_id(run));
    if (!logged->block) {
        *logged = (LoggedBlock){run->block, log->values->len};
        g_array_set_size(log->values, log->values->len + count + 1);
    }
    put(log, FIRST_BLOCK + (uint64_t)run_block_id(run));
    uint64_t *last = &g_array_index(log->values, uint64_t, logged->first_value);
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t difference = run->values[i] - last[i];
        put(log, difference << 1 ^ (0 - (difference >> 63)));
        last[i] = run->values[i];
    }
    log->instructions += run->block->length;
}

void run_log_add(RunLog *log, LogKind kind, uint64_t number, uint32_t operand)
{
    put(log, kind);
    put(log, number);
    put(log, operand);
}

void run_log_rewind(RunLog *log)
{
    log->read = 0;
    if (log->values->len)
        memset(log->values->data, 0, log->values->len * sizeof(uint64_t));
}

bool run_log_next(RunLog *log, LogEntry *entry)
{
    if (log->read == log->size)
        return false;
    const uint64_t first = get(log);
    if (first < FIRST_BLOCK) {
        *entry = (LogEntry){(LogKind)first, get(log)};
        entry->operand = (uint32_t)get(log);
        return true;
    }
    const LoggedBlock *logged = &g_array_index(log->blocks, LoggedBlock, first - FIRST_BLOCK);
    uint64_t *values = &g_array_index(log->values, uint64_t, logged->first_value);
    for (uint32_t i = 0, count = block_word_count(logged->block); i < count; i++) {
        const uint64_t number = get(log);
        values[i] += number >> 1 ^ (0 - (number & 1));
    }
    *entry = (LogEntry){LOG_RUN, .block = logged->block, .values = values};
    return true;
}
