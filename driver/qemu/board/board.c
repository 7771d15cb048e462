#include "driver/qemu/board/board.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "driver/gdb/breakpoints.h"
#include "driver/gdb/remote/state.h"
#include "driver/gdb/target_private.h"
#include "driver/qemu/assembler.h"
#include "driver/qemu/board/memory.h"
#include "driver/qemu/board/registers.h"

#define CPUID 0xe000ed00

static void free_board(Emulator *emulator)
{
    Board *board = (Board *)emulator;
    g_clear_pointer(&board->server, server_close);
    g_clear_pointer(&board->ranges, g_array_unref);
    g_hash_table_unref(board->planted);
    close(board->memory_file);
    g_hash_table_unref(board->allowed);
    g_hash_table_unref(board->executable);
    g_hash_table_unref(board->owners);
    emulator_clear(emulator);
    g_free(board);
}

static bool check_board(Board *board)
{
    Emulator *emulator = &board->emulator;
    GdbServer *server = board->server;
    server_request(server, "qfThreadInfo");
    if (*server_request(server, "qsThreadInfo") == 'm')
        return emulator_refuse(emulator, "the board has several processors");
    if (server_register(server, "z0") >= 0)
        return emulator_refuse(emulator, "the processor has SVE");
    if (!board_fetch_core(board))
        return emulator_refuse(emulator, "QEMU's GDB server has other registers than expected");
    return board_memory_survey(board) ||
           emulator_refuse(emulator, "QEMU does not say where the board has memory");
}

/* The part numbers of Armv8-M's processors start with D. */
static bool is_armv8_m(GdbServer *server)
{
    uint32_t id = 0;
    return server_read(server, CPUID, &id, sizeof id) && (id >> 12 & 15) == 0xd;
}

void board_start(Target *target)
{
    Board *board = g_new(Board, 1);
    *board = (Board){{.free = free_board},
                     .planted = g_hash_table_new(NULL, NULL),
                     .memory_file = -1,
                     .allowed = g_hash_table_new(NULL, NULL),
                     .executable = g_hash_table_new(NULL, NULL),
                     .owners = g_hash_table_new(NULL, NULL)};
    Emulator *emulator = &board->emulator;
    const MemorySource source = board_memory_source(board);
    emulator_init(emulator, target, &source);
    if (!(board->server = emulator_start(emulator)))
        return;
    emulator->model.is_m_profile = server_has_feature(board->server, "org.gnu.gdb.arm.m-profile");
    emulator->model.has_stack_limits = emulator->model.is_m_profile && is_armv8_m(board->server);
    emulator->model.may_sign_pointers = g_getenv("QEMU_CPU") != NULL;
    cpu_init(&board->cpu, emulator->model, emulator->memory);
    board->vectors = board_find_vectors(board->server, emulator->model.isa);
    if (!check_board(board))
        return;
    board_memory_reconsider(board);
    emulator_add_thread(emulator, &board->cpu);
}

static void hand_over(Board *board)
{
    guest_memory_sync(board->emulator.memory);
    board_send_registers(board);
}

/* Takes the reply that comes when the processor stops. */
static bool take_back(Board *board)
{
    const bool has_stopped = *server_receive(board->server) == 'T';
    board->is_running = false;
    guest_memory_sync(board->emulator.memory);
    if (has_stopped && board_fetch_core(board))
        return true;
    board->emulator.target->remote->unheard_from = g_get_monotonic_time();
    emulator_note_end(&board->emulator);
    return false;
}

/* The floating-point unit may have been switched off, or be waiting to save its registers. */
static void forget_system_state(Board *board)
{
    board->cpu.features &= ~(uint32_t)FEATURES_OF_VECTOR_REGISTERS;
    board->cpu.known_system_registers = 0;
    board->emulator.memory->code_epoch++;
}

/* QEMU reports a step as done, though nothing has run, if it had something else to attend to first.
 */
static bool step(Board *board)
{
    enum { MOST_TRIES = 16 };
    const CoreRegisters before = core_registers_of(&board->cpu);
    for (uint32_t i = 0; i < MOST_TRIES; i++) {
        server_send(board->server, "s");
        if (!take_back(board))
            return false;
        if (memcmp(before.bytes, core_registers_of(&board->cpu).bytes, before.size) != 0)
            break;
    }
    return true;
}

static bool writes_memory(const Instruction *instruction)
{
    return instruction->operand_count &&
           instruction->operands[instruction->operand_count - 1].writes;
}

static bool changes_system(const Cpu *cpu, const Instruction *instruction)
{
    static const char *const readers[] = {"mrs", "mrc", "vmrs", "vmsr", "csrr", NULL};
    /* What a Cortex-M has that is not decoded is for arithmetic and loops. */
    const bool may_change = instruction->class == CLASS_SYSTEM ||
                            instruction->class == CLASS_UNCLASSIFIED ||
                            (instruction->class == CLASS_UNDECODED && !cpu->model.is_m_profile);
    return (may_change && !g_strv_contains(readers, instruction->opcode) &&
            !g_str_has_prefix(instruction->opcode, "rd")) ||
           instruction->flow == FLOW_RETURN || instruction->indirect;
}

bool board_step(Board *board, const Instruction *instruction, uint32_t features)
{
    Cpu *cpu = &board->cpu;
    const uint64_t next = cpu_pc(cpu) + instruction->length;
    hand_over(board);
    if (!step(board))
        return false;
    const bool has_run = cpu_pc(cpu) == next;
    const bool has_written =
        has_run && board_memory_note_access(board, &cpu->refused, writes_memory(instruction));
    const bool has_changed = has_written || (!features && changes_system(cpu, instruction));
    if (has_run)
        cpu->features |= board->vectors.first < 0
                             ? features & ~(uint32_t)FEATURES_OF_VECTOR_REGISTERS
                             : features;
    if (has_run)
        cpu->stack_floor = MIN(cpu->stack_floor, cpu->x[board->emulator.convention->sp]);
    if (has_changed)
        forget_system_state(board);
    /* A Cortex-M has its protection in the registers of its System Control Space. */
    if (has_changed && (!has_written || cpu->refused.address >> 20 == 0xe00))
        board_memory_reconsider(board);
    const MemoryOperand *operand = instruction->operands;
    const bool is_plain =
        cpu->refused.kind &&
        (!operand->reads || instruction->writes & ~REGISTER_BIT(operand->base % 64));
    if (cpu->features & FEATURES_OF_VECTOR_REGISTERS && (features || !is_plain))
        board_fetch_vectors(board);
    return has_changed;
}

static void set_breakpoint(Board *board, uint64_t address, bool is_wanted)
{
    g_autofree char *packet = g_strdup_printf("%c0,%" PRIx64 ",2", is_wanted ? 'Z' : 'z', address);
    server_post(board->server, packet, NULL, 0);
}

static gboolean add_address(void *address, void *breakpoint, void *set)
{
    g_hash_table_add(set, address);
    return FALSE;
}

static void plant(Board *board, const uint64_t *also, bool spares_pc)
{
    GHashTable *wanted = g_hash_table_new(NULL, NULL);
    g_tree_foreach(board->emulator.target->breakpoints, add_address, wanted);
    if (spares_pc)
        g_hash_table_remove(wanted, GSIZE_TO_POINTER(cpu_pc(&board->cpu)));
    if (also)
        g_hash_table_add(wanted, GSIZE_TO_POINTER(*also));
    GHashTableIter all;
    g_hash_table_iter_init(&all, wanted);
    for (void *address; g_hash_table_iter_next(&all, &address, NULL);)
        if (!g_hash_table_remove(board->planted, address))
            set_breakpoint(board, GPOINTER_TO_SIZE(address), true);
    g_hash_table_iter_init(&all, board->planted);
    for (void *address; g_hash_table_iter_next(&all, &address, NULL);)
        set_breakpoint(board, GPOINTER_TO_SIZE(address), false);
    g_hash_table_unref(board->planted);
    board->planted = wanted;
}

static void resume(Board *board, const uint64_t *also, bool spares_pc)
{
    hand_over(board);
    plant(board, also, spares_pc);
    server_send(board->server, "c");
    forget_system_state(board);
    board->cpu.monitor.is_open = false;
    board->is_running = true;
}

void board_resume(Board *board, const uint64_t *also)
{
    resume(board, also, false);
}

/* A step through a wait would never end, as steps hold interrupts off. */
void board_run_through(Board *board, const Instruction *instruction, const uint64_t *also)
{
    const bool has_breakpoint = target_has_breakpoint(board->emulator.target, cpu_pc(&board->cpu));
    const bool waits = g_str_has_prefix(instruction->opcode, "wf");
    if (has_breakpoint && !waits)
        board_step(board, instruction, 0);
    if (emulator_may_run(&board->emulator))
        resume(board, also, has_breakpoint && waits);
}

bool board_await(Board *board, int timeout_ms)
{
    return server_has_reply(board->server, timeout_ms) && take_back(board);
}

typedef struct {
    uint64_t pc;
    Assembly original;
} Replaced;

/* Puts an endless loop where the Cpu stands. Returns false if there is no memory. */
static bool plant_loop(Board *board, Replaced *replaced)
{
    Assembly loop = {board->cpu.model.isa};
    assemble_endless_loop(&loop, cpu_mode(&board->cpu));
    *replaced = (Replaced){cpu_pc(&board->cpu), loop};
    hand_over(board);
    if (!server_read(board->server, replaced->pc, replaced->original.bytes, loop.size))
        return false;
    server_write(board->server, replaced->pc, loop.bytes, loop.size);
    return true;
}

/* Takes the processor back, and the loop out. */
static void remove_loop(Board *board, const Replaced *replaced)
{
    if (take_back(board))
        server_write(board->server, replaced->pc, replaced->original.bytes,
                     replaced->original.size);
}

/* QEMU steps a jump to itself there, which changes nothing unless it faults. */
bool board_may_execute(Board *board, bool is_fixed)
{
    const uint64_t location = board->cpu.location;
    /* A linker does not put the code that may run in one page with code that may not. */
    void *granule =
        GSIZE_TO_POINTER(cpu_pc(&board->cpu) & -(uint64_t)(is_fixed ? GUEST_PAGE : board->granule));
    Replaced replaced;
    if (!board->granule || cpu_mode(&board->cpu) > DECODE_THUMB ||
        g_hash_table_contains(board->executable, granule) || !plant_loop(board, &replaced))
        return true;
    server_send(board->server, "s");
    remove_loop(board, &replaced);
    if (board->cpu.location == location)
        return g_hash_table_add(board->executable, granule);
    forget_system_state(board);
    board_memory_reconsider(board);
    return false;
}

void board_idle(Board *board)
{
    Replaced replaced;
    if (!plant_loop(board, &replaced))
        return;
    board_resume(board, NULL);
    if (!server_has_reply(board->server, 1))
        server_interrupt(board->server);
    remove_loop(board, &replaced);
}
