#include "driver/tracer/remote/remote_platform.h"

#include <signal.h>
#include <sys/mman.h>

#include "driver/gdb/breakpoints.h"
#include "driver/gdb/launch.h"
#include "driver/gdb/linux/host.h"
#include "driver/gdb/registers.h"
#include "driver/gdb/remote/remote.h"
#include "driver/gdb/resume.h"
#include "driver/gdb/target.h"
#include "driver/program/image/image.h"
#include "driver/qemu/backend/backend.h"
#include "driver/symbols/elf/contents.h"
#include "driver/symbols/elf/mapping_symbols.h"
#include "driver/symbols/functions/functions.h"
#include "driver/tracer/hooks.h"
#include "driver/tracer/initial_stack.h"
#include "driver/tracer/loading.h"
#include "driver/tracer/nondeterminism.h"
#include "driver/tracer/options.h"
#include "driver/tracer/platform.h"
#include "driver/tracer/remote/modules.h"
#include "driver/tracer/remote/stacks.h"
#include "driver/tracer/state.h"
#include "driver/tracer/syscall_filter.h"
#include "driver/tracer/thread.h"

static ImageSource begin(Trace *trace)
{
    if (trace->whole_program && target_is_bare(trace->target))
        trace_note(trace, "interrupt handlers and an operating system's tasks are only counted if "
                          "--func names them");
    return (ImageSource){trace, trace_read_memory, remote_verify,
                         .is_firmware = target_is_bare(trace->target),
                         .splits_at_stack_moves = true};
}

static void give_up_at_exec(Trace *trace)
{
    trace_cut_short(trace,
                    "the program went on to run another, which a remote target cannot follow");
    trace->counting_ended = true;
}

static void end(Trace *trace)
{
    if (remote_was_lost(trace->target) && !trace->options->launch.board)
        give_up_at_exec(trace);
}

static void start_thread(Trace *trace, Thread *thread)
{
    trace_emit(trace, &(Event){.kind = EVENT_THREAD_START, .thread = thread->id});
}

static bool start_program(Trace *trace, Thread *thread, bool is_forked)
{
    loading_start_program(trace, thread, is_forked);
    const Launch *launch = &trace->options->launch;
    if (!launch->randomise && !launch->endpoint && !launch->board)
        initial_stack_move(trace, thread, NULL);
    const uint8_t sp = trace->convention->sp;
    const Registers *registers = target_registers(trace->target, thread->id, REGISTER_BIT(sp));
    if (registers)
        trace->first_sp = registers->general[sp];
    return registers != NULL;
}

static void hook_mprotect(Trace *trace, const Module *module)
{
    static const SyscallWrapper mprotect_wrapper = {SYS_mprotect};
    Hook *hook = module_is_c_library(module) ? hooks_at_symbol(trace, module, "mprotect") : NULL;
    if (!hook || hook->wrapper)
        return;
    hook->wrapper = &mprotect_wrapper;
    target_add_breakpoint(trace->target, hook->address);
}

static bool jumps_to_itself(const Trace *trace, const Module *module, uint64_t address)
{
    size_t size = 0;
    const uint8_t *bytes = binary_bytes_at(module->binary, address, &size);
    if (!bytes)
        return false;
    Decoder *decoder = code_decoder(trace->code);
    const bool is_thumb = decoder_has_modes(decoder) && binary_is_thumb(module->binary, address);
    Instruction first;
    decoder_decode_in(decoder, is_thumb ? DECODE_THUMB : 0, bytes, size, address, &first);
    return first.flow == FLOW_JUMP && !first.indirect && first.target == 0;
}

/* Without semihosting, a C library's _exit jumps to itself for ever. */
static void hook_endless_exit(Trace *trace, const Module *module)
{
    static const SyscallWrapper exit_wrapper = {SYS_exit_group};
    const Function *function = binary_function_by_symbol(module->binary, "_exit");
    if (!function || !jumps_to_itself(trace, module, function->address))
        return;
    Hook *hook = hooks_at(trace, module->bias + function->address);
    hook->wrapper = &exit_wrapper;
    target_add_breakpoint(trace->target, hook->address);
}

/* System calls cannot be seen, so the C library's functions stand in for them. */
static void hook_module(Trace *trace, const Module *module)
{
    if (!target_is_bare(trace->target))
        variation_hook_module(trace, module, module_is_c_library(module));
    if (trace->options->launch.board)
        hook_endless_exit(trace, module);
    const GPtrArray *modules = image_modules(trace->image);
    for (uint32_t i = 0; i < modules->len && loading_program_uses(trace, "mprotect"); i++)
        hook_mprotect(trace, modules->pdata[i]);
}

static bool enter_wrapper(Trace *trace, Thread *thread, const Hook *hook)
{
    const uint8_t *which = trace->convention->arguments;
    const Registers *registers =
        target_registers(trace->target, thread->id,
                         REGISTER_BIT(which[0]) | REGISTER_BIT(which[1]) | REGISTER_BIT(which[2]));
    if (!registers)
        return false;
    if (hook->wrapper->number == SYS_exit_group) {
        remote_end_firmware(trace->target, (uint8_t)registers->general[which[0]]);
        return false;
    }
    /* Code that the program may change or disable can no longer be taken from its file. */
    const uint64_t start = registers->general[which[0]];
    const uint64_t protection = registers->general[which[2]];
    if ((protection & (PROT_READ | PROT_WRITE | PROT_EXEC)) != (PROT_READ | PROT_EXEC))
        image_unfix(trace->image, start, start + registers->general[which[1]]);
    return true;
}

static bool take_stop(Trace *trace, Thread *thread, const Stop *stop)
{
    thread->stop = *stop;
    if (stop->kind == STOP_EXEC && trace->result->modules->len > 0) {
        give_up_at_exec(trace);
        trace_release(trace);
    }
    if (stop->kind == STOP_SIGNAL) {
        thread->signal.number = stop->signal;
        thread->signal.is_caught = stop->signal != SIGINT; /* GDB halts the target with SIGINT. */
    }
    return true;
}

static void release(Trace *trace)
{
    target_clear_breakpoints(trace->target, 0, UINT64_MAX);
}

static void run_freely(Trace *trace, Thread *thread)
{
    target_continue(trace->target, thread->id);
}

#define REMOTE_PLATFORM(its_backend)                                                               \
    {                                                                                              \
        .backend = &(its_backend), .may_be_under_way = true, .begin = begin, .end = end,           \
        .start_thread = start_thread, .start_program = start_program,                              \
        .find_modules = remote_find_modules, .hook_module = hook_module,                           \
        .enter_wrapper = enter_wrapper, .find_stack = stacks_extend_at_entry,                      \
        .is_handler_exit = host_is_handler_exit, .take_stop = take_stop, .release = release,       \
        .run_freely = run_freely                                                                   \
    }

const Platform remote_platform = REMOTE_PLATFORM(remote_backend);
const Platform interpreted_platform = REMOTE_PLATFORM(interpreted_backend);
