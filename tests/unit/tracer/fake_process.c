#include "tests/unit/tracer/fake_process.h"

#include <elf.h>
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include <cmocka.h>

#include "driver/gdb/breakpoints.h"
#include "driver/gdb/registers.h"
#include "driver/symbols/elf/contents.h"
#include "driver/symbols/functions/functions.h"

enum { MAX_INSTRUCTIONS = 10000, SIGNAL_FRAME_SIZE = 2048 };

typedef struct {
    Registers registers, interrupted;
    bool is_alive, is_running, has_signal;
    uint32_t steps_left; /* This is 0 for a thread that continues. */
} FakeThread;

static struct MiSession {
    Binary *program;
    Incident incident;
    uint64_t incident_address;
    Target *target;
    Decoder *decoder;
    GQueue records;
    FakeThread threads[MAX_THREADS + 1]; /* The index is GDB's id, which starts at 1. */
    uint8_t memory[AREA_COUNT * AREA_SIZE];
    bool has_gdb_ended;
    int exit_status, fatal_signal;
    ProcessFacts facts;
} fake;

const ProcessFacts *fake_process_prepare(Binary *program, Incident incident, uint64_t address)
{
    fake = (MiSession){program, incident, address};
    return &fake.facts;
}

static size_t read_memory(Target *target, uint64_t address, void *buffer, size_t size)
{
    const uint64_t offset = address - MEMORY_START;
    size_t left = sizeof fake.memory - offset;
    const uint8_t *bytes = offset < sizeof fake.memory
                               ? fake.memory + offset
                               : binary_bytes_at(fake.program, address, &left);
    if (!bytes)
        return 0;
    memcpy(buffer, bytes, MIN(size, left));
    return MIN(size, left);
}

static uint64_t load(uint64_t address)
{
    uint64_t word = 0;
    assert_int_equal(read_memory(NULL, address, &word, sizeof word), sizeof word);
    return word;
}

static void store(uint64_t address, uint64_t word)
{
    assert_in_range(address, MEMORY_START, MEMORY_START + sizeof fake.memory - sizeof word);
    memcpy(fake.memory + (address - MEMORY_START), &word, sizeof word);
}

G_GNUC_PRINTF(1, 2) static void announce(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_queue_push_tail(&fake.records, mi_parse(line, strlen(line)));
}

static void stop_thread(uint32_t id, const char *reason)
{
    fake.threads[id].is_running = false;
    announce("*stopped,reason=\"%s\",signal-name=\"SIGUSR1\",thread-id=\"%u\","
             "frame={addr=\"%#" PRIx64 "\"}",
             reason, id, fake.threads[id].registers.general[TARGET_PC]);
}

static void start_thread(uint32_t id, Registers registers)
{
    registers.general[X86_RAX] = 0;
    registers.general[X86_RSP] = MEMORY_START + (id + 1) * AREA_SIZE - 16;
    fake.threads[id] = (FakeThread){registers, .is_alive = true, .is_running = true};
    announce("=thread-created,id=\"%u\"", id);
}

static void end_thread(uint32_t id)
{
    if (!fake.threads[id].is_alive)
        return;
    fake.threads[id] = (FakeThread){0};
    announce("=thread-exited,id=\"%u\"", id);
    if (!fake.threads[1].is_alive && !fake.threads[2].is_alive)
        announce("=thread-group-exited");
}

static void make_system_call(uint32_t id)
{
    FakeThread *thread = &fake.threads[id];
    uint64_t *general = thread->registers.general;
    if (general[X86_RAX] == SYS_clone) {
        start_thread(2, thread->registers);
    } else if (general[X86_RAX] == SYS_rt_sigreturn) {
        thread->registers = thread->interrupted;
    } else {
        assert_int_equal(general[X86_RAX], SYS_exit);
        fake.exit_status = (int)general[X86_RDI];
        end_thread(id);
    }
}

static void apply_moves(const Instruction *instruction, const Registers *before, uint64_t address,
                        uint64_t *general)
{
    if (instruction->move_count == 0 && instruction->class != CLASS_NOP)
        fail_msg("the fake process cannot run '%s'", instruction->text);
    for (uint32_t i = 0; i < instruction->move_count; i++) {
        const Move *move = &instruction->moves[i];
        assert_int_equal(move->kind, MOVE_COPY);
        const uint64_t value = (uint64_t)move->constant + (move->from == REGISTER_NONE ? 0
                                                           : move->from == REGISTER_MEMORY
                                                               ? load(address)
                                                               : before->general[move->from]);
        if (move->to == REGISTER_MEMORY)
            store(address, value);
        else
            general[move->to] = value;
    }
}

static void execute(uint32_t id)
{
    const Registers before = fake.threads[id].registers;
    uint64_t *general = fake.threads[id].registers.general;
    const uint64_t pc = general[TARGET_PC];
    uint8_t bytes[INSTRUCTION_MAX_BYTES];
    Instruction instruction;
    uint64_t addresses[INSTRUCTION_MAX_VALUES] = {0};
    decoder_decode(fake.decoder, bytes, read_memory(NULL, pc, bytes, sizeof bytes), pc,
                   &instruction);
    instruction_capture(&instruction, pc, &before, addresses);
    assert_true(++fake.facts.instructions < MAX_INSTRUCTIONS);

    general[TARGET_PC] += instruction.length;
    if (instruction.flow == FLOW_CALL)
        store(general[X86_RSP] -= 8, general[TARGET_PC]);
    if (instruction.flow == FLOW_NEXT) {
        apply_moves(&instruction, &before, addresses[0], general);
    } else if (instruction.flow == FLOW_SYSCALL) {
        make_system_call(id);
    } else if (instruction.flow == FLOW_RETURN) {
        general[TARGET_PC] = load(general[X86_RSP]);
        general[X86_RSP] += 8;
    } else if (instruction.indirect) {
        general[TARGET_PC] = before.general[__builtin_ctzll(instruction.reads)];
    } else if (instruction.flow != FLOW_BRANCH || general[X86_RCX] == 0) {
        general[TARGET_PC] = pc + (uint64_t)instruction.target;
    }
}

static void enter_handler(FakeThread *thread)
{
    uint64_t *general = thread->registers.general;
    thread->has_signal = false;
    thread->interrupted = thread->registers;
    const uint64_t context = general[X86_RSP] - SIGNAL_FRAME_SIZE;
    store(context + offsetof(ucontext_t, uc_mcontext.gregs[REG_RIP]), general[TARGET_PC]);
    general[X86_RSP] = context - 8;
    store(general[X86_RSP], binary_function_by_symbol(fake.program, "restorer")->address);
    general[TARGET_PC] = binary_function_by_symbol(fake.program, "handler")->address;
}

static void cause_incident(uint32_t id)
{
    const Incident incident = fake.incident;
    fake.incident = INCIDENT_NONE;
    if (incident == INCIDENT_SIGNAL) {
        fake.threads[id].has_signal = true;
        stop_thread(id, "signal-received");
    } else if (incident == INCIDENT_KILL) {
        fake.fatal_signal = SIGKILL;
        end_thread(1);
        end_thread(2);
    } else if (incident == INCIDENT_STRAY) {
        fake.threads[id].registers.general[TARGET_PC]++;
    } else {
        fake.has_gdb_ended = true;
    }
}

/* As under Linux, entering a handler takes a step of its own. */
static void take_turn(uint32_t id)
{
    FakeThread *thread = &fake.threads[id];
    const uint64_t *pc = &thread->registers.general[TARGET_PC];
    if (fake.incident != INCIDENT_NONE && *pc == fake.incident_address)
        cause_incident(id);
    if (!thread->is_running || fake.has_gdb_ended)
        return;
    if (thread->has_signal)
        enter_handler(thread);
    else
        execute(id);
    if (thread->is_alive && ((thread->steps_left && --thread->steps_left == 0) ||
                             target_has_breakpoint(fake.target, *pc)))
        stop_thread(id, "end-stepping-range");
}

MiRecord *mi_session_next(MiSession *session, int timeout_ms, int wake_fd, GError **error)
{
    while (g_queue_is_empty(&fake.records) && !fake.has_gdb_ended) {
        if (!fake.threads[1].is_running && !fake.threads[2].is_running)
            fail_msg("the tracer waits for a stop, but has left no thread running");
        for (uint32_t id = 1; id <= MAX_THREADS; id++)
            if (fake.threads[id].is_running)
                take_turn(id);
    }
    if (fake.has_gdb_ended)
        g_set_error_literal(error, MI_ERROR, MI_ERROR_LOST, "GDB ended");
    return fake.has_gdb_ended ? NULL : g_queue_pop_head(&fake.records);
}

static uint32_t number_in(const char *word)
{
    return (uint32_t)g_ascii_strtoull(word, NULL, 10);
}

MiRecord *mi_session_command(MiSession *session, const char *command, GError **error)
{
    g_auto(GStrv) words = g_strsplit(command, " ", -1);
    g_autoptr(GString) answer = g_string_new("^done");
    if (g_str_has_prefix(command, "-exec-")) { /* -exec-... --thread ID [STEPS] */
        FakeThread *thread = &fake.threads[number_in(words[2])];
        assert_false(thread->is_running);
        thread->is_running = thread->is_alive;
        thread->steps_left = words[3] ? number_in(words[3]) : 0;
        fake.facts.step_commands += words[3] != NULL;
    } else if (g_str_has_prefix(command, "-data-list-register-values")) {
        const FakeThread *thread = &fake.threads[number_in(words[2])];
        assert_false(thread->is_running);
        g_string_append(answer, ",register-values=[");
        for (char **word = words + 6; *word; word++) /* These follow --thread ID --frame 0 x. */
            g_string_append_printf(answer, "{value=\"%" PRIu64 "\"}%s",
                                   thread->registers.general[number_in(*word)],
                                   word[1] ? "," : "]");
    } else if (!g_str_has_prefix(command, "-gdb-set") && strcmp(words[0], "-thread-info") != 0 &&
               !strstr(command, "\"handle SIG")) {
        fail_msg("the fake GDB does not know '%s'", command);
    }
    return mi_parse(answer->str, answer->len);
}

MiSession *mi_session_start(const char *program, const char *const *arguments, int death_signal,
                            GError **error)
{
    fake.decoder = decoder_new("x86-64", NULL);
    return &fake;
}

void mi_session_free(MiSession *session)
{
    g_queue_clear_full(&fake.records, (GDestroyNotify)mi_record_free);
    decoder_free(fake.decoder);
}

GPid mi_session_pid(const MiSession *session)
{
    return 0;
}

void mi_session_set_patience(MiSession *session, uint32_t seconds)
{
}

G_DEFINE_QUARK(mi_error, mi_error)

static void connect_target(Target *target, const char *gdb)
{
    fake.target = target;
    target->readable = UINT64_MAX;
    for (uint32_t i = 0; i < REGISTER_COUNT; i++)
        target->registers[i].number = i;
    start_thread(1, (Registers){.general[TARGET_PC] = binary_entry(fake.program)});
    stop_thread(1, "exec");
}

static void disconnect_target(Target *target, bool kill)
{
    fake.facts.was_killed |= kill;
    if (kill && (fake.threads[1].is_alive || fake.threads[2].is_alive))
        fake.fatal_signal = SIGKILL;
}

static int finish(Target *target, bool kill, int *signal_number)
{
    *signal_number = fake.fatal_signal;
    return fake.fatal_signal ? 128 + fake.fatal_signal : fake.exit_status;
}

static bool note_record(Target *target, const MiRecord *record)
{
    target->exited = mi_record_is(record, MI_NOTIFY, "thread-group-exited");
    if (target->exited)
        target_repeat_stop(target, &(Stop){STOP_EXIT});
    return target->exited;
}

static bool note_stop(Target *target, Stop *stop)
{
    return true;
}

static uint32_t prepare_resume(Target *target, uint32_t thread, uint32_t steps,
                               const uint64_t *addresses, size_t count)
{
    return steps;
}

static bool insert_breakpoint(Target *target, uint64_t address, Breakpoint *breakpoint)
{
    fake.facts.breakpoints++;
    return true;
}

static void delete_breakpoint(Target *target, uint64_t address, Breakpoint *breakpoint)
{
    fake.facts.breakpoints--;
}

static uint64_t auxv(Target *target, uint32_t thread, uint64_t type)
{
    return type == AT_ENTRY ? binary_entry(fake.program) : 0;
}

static void do_nothing(Target *target)
{
}

static void report_stop(Target *target, const Stop *stop)
{
}

const Backend fake_backend = {
    .connect = connect_target,
    .disconnect = disconnect_target,
    .finish = finish,
    .free = do_nothing,
    .note_record = note_record,
    .note_stop = note_stop,
    .check = do_nothing,
    .report_stop = report_stop,
    .prepare_resume = prepare_resume,
    .read = read_memory,
    .insert_breakpoint = insert_breakpoint,
    .delete_breakpoint = delete_breakpoint,
    .auxv = auxv,
};
