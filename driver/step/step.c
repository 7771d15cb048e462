/* Moves a followed thread one stretch of a block at a time, and reports each block when it is done.
 * A stop for a signal may come anywhere; the program counter then tells how far the thread got. */
#include "driver/step/step.h"

#include <inttypes.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include "driver/step/plan.h"
#include "driver/target/procfs.h"

#define SP REGISTER_BIT(X86_RSP)
#define RAX REGISTER_BIT(X86_RAX)

enum {
    TRAP_FLAG = 1 << 8,
    /* The kernel's private results for a system call that it will start again. */
    FIRST_RESTART_CODE = -516,
    LAST_RESTART_CODE = -512,
};

typedef struct {
    Engine engine;
    Trace *trace;
    uint64_t blocks_begun;
    GPtrArray *held; /* Thread */
} Stepper;

typedef struct {
    const Block *block; /* under way, or NULL */
    uint32_t done;      /* instructions of it */
    Plan plan;
    uint64_t values[BLOCK_MAX_VALUES];
    uint64_t system_call;
    uint64_t runs_to; /* a breakpoint of its own, or 0 */
    int signal;       /* to be delivered */
    bool entering_handler;
    uint64_t begun;   /* the number of its block, among those of all threads */
    uint64_t held_at; /* it is about to free memory, and waits for the blocks up to this one */
} Stepping;

static Stepping *stepping_of(Thread *thread)
{
    if (!thread->step_state)
        thread->step_state = g_new0(Stepping, 1);
    return thread->step_state;
}

/* Works out the values of those instructions in done..end that are, or are not, late. */
static void capture(const Trace *trace, Stepping *state, uint32_t end, bool late,
                    const Registers *registers)
{
    const bool addresses = code_has_addresses(trace->code);
    uint64_t *next = state->values;
    for (uint32_t i = 0; i < end; i++) {
        const Site *site = state->block->sites[i];
        const uint32_t count = instruction_value_count(&site->instruction, addresses);
        if (count > 0 && i >= state->done && (state->plan.late >> i & 1) == late) {
            uint64_t values[INSTRUCTION_MAX_VALUES];
            instruction_capture(&site->instruction, site->address, registers, values);
            /* A repeated instruction needs its addresses to tell how far it got. */
            memcpy(next, values, state->block->irregular ? sizeof values : count * sizeof *values);
        }
        next += count;
    }
}

/* Reports the instructions done, and forgets the block. */
static void report(Trace *trace, Thread *thread, bool taken)
{
    Stepping *state = stepping_of(thread);
    const Block *block = g_steal_pointer(&state->block);
    if (state->done == 0 || thread_mode(thread) != MODE_COUNTED)
        return;
    const Run run = {code_slice(trace->code, block, 0, state->done), state->values, taken};
    trace_emit(trace, &(Event){EVENT_RUNS, thread->id, .runs = {&run, 1}});
    if (block_last(run.block)->instruction.flow == FLOW_SYSCALL)
        trace_emit(trace,
                   &(Event){EVENT_SYSTEM_CALL, thread->id, .system_call = state->system_call});
}

static bool lose_track(Trace *trace, const Site *site, uint64_t pc)
{
    g_autofree char *place = image_describe(trace->image, site->address);
    target_fail(trace->target, "lost track of the program: '%s' in %s cannot lead to %#" PRIx64,
                site->instruction.text, place, pc);
    return false;
}

static bool can_lead_to(const Site *site, uint64_t pc)
{
    const Instruction *instruction = &site->instruction;
    if (instruction->flow == FLOW_NEXT || instruction->flow == FLOW_BRANCH)
        return pc == site_next(site) ||
               (instruction->flow == FLOW_BRANCH && pc == site_target(site));
    return (instruction->flow != FLOW_JUMP && instruction->flow != FLOW_CALL) ||
           instruction->indirect || pc == site_target(site);
}

/* The program would otherwise restore our trap flag later, and be killed by it. */
static void hide_trap_flag(Target *target, uint64_t address)
{
    uint16_t flags = 0;
    target_read(target, address, &flags, sizeof flags);
    flags &= ~TRAP_FLAG;
    target_write(target, address, &flags, sizeof flags);
}

static bool settle_plain(Trace *trace, Thread *thread, uint64_t pc, bool interrupted)
{
    Stepping *state = stepping_of(thread);
    const Block *block = state->block;
    uint32_t end = interrupted ? state->done : state->plan.end;
    while (end < state->plan.end && block->sites[end]->address != pc)
        end++;
    if (end > state->done && !can_lead_to(block->sites[end - 1], pc))
        return lose_track(trace, block->sites[end - 1], pc);

    const Site *last = block_last(block);
    const bool whole = end == block->length;
    const bool wants_sp = whole && (block->has_sp || last->instruction.stores_flags);
    const bool branches = whole && last->instruction.flow == FLOW_BRANCH;
    const bool ambiguous = branches && site_target(last) == site_next(last);
    const RegisterSet tested = ambiguous ? REGISTER_BIT(X86_FLAGS) | REGISTER_BIT(X86_RCX) : 0;
    const Registers *registers = target_registers(trace->target, thread->id,
                                                  state->plan.after | tested | (wants_sp ? SP : 0));
    if (!registers)
        return false;
    capture(trace, state, end, true, registers);
    state->done = end;
    if (whole && block->has_sp)
        state->values[block->value_count - 1] = registers->general[X86_RSP];
    if (whole && last->instruction.stores_flags)
        hide_trap_flag(trace->target, registers->general[X86_RSP]);
    if (whole || interrupted)
        report(trace, thread,
               ambiguous ? x86_branch_was_taken(&last->instruction, registers)
                         : branches && pc != site_next(last));
    return !whole || !block->has_sp || last->instruction.flow == FLOW_CALL ||
           arrival_transfer(trace, thread, last);
}

static bool settle_repeated(Trace *trace, Thread *thread, uint64_t pc)
{
    Stepping *state = stepping_of(thread);
    const Site *site = state->block->sites[0];
    if (pc != site_next(site))
        return lose_track(trace, site, pc);
    const Registers *after = target_registers(trace->target, thread->id, site->instruction.needs);
    if (!after)
        return false;
    instruction_capture_end(&site->instruction, after, state->values);
    state->done = 1;
    report(trace, thread, false);
    return true;
}

static bool settle_system_call(Trace *trace, Thread *thread, uint64_t pc, bool interrupted)
{
    Stepping *state = stepping_of(thread);
    if (interrupted && pc == state->block->sites[0]->address) {
        state->block = NULL;
        return true;
    }
    const Registers *registers = target_registers(
        trace->target, thread->id, RAX | REGISTER_BIT(X86_R11) | REGISTER_BIT(TARGET_ORIG_RAX));
    if (!registers || !target_undo_interruption(trace->target, thread->id))
        return false;
    const int64_t result = (int64_t)registers->general[X86_RAX];
    if ((int64_t)registers->general[TARGET_ORIG_RAX] >= 0 && result >= FIRST_RESTART_CODE &&
        result <= LAST_RESTART_CODE)
        return true; /* still under way */
    state->done = 1;
    report(trace, thread, false);
    if (state->system_call == SYS_rt_sigreturn)
        return arrival_transfer(trace, thread, NULL);
    /* The instruction copies the flags there. */
    if (!target_set_register(trace->target, thread->id, X86_R11,
                             registers->general[X86_R11] & ~(uint64_t)TRAP_FLAG))
        return false;
    /* A SIGTRAP that the thread sent itself has taken the place of the step's. */
    const bool traps = !interrupted &&
                       (state->system_call == SYS_tgkill || state->system_call == SYS_tkill) &&
                       target_signal_code(trace->target, thread->id) == SI_TKILL;
    if (traps)
        target_raise_trap(trace->target, thread->id);
    return !traps;
}

/* A step with SIGTRAP blocked makes the kernel forget the program's handler for it. */
static void unblock_trap(Trace *trace, const Thread *thread, uint64_t sp)
{
    const uint64_t mask = UINT64_C(1) << (SIGTRAP - 1);
    const uint64_t arguments[6] = {SIG_UNBLOCK, sp - sizeof mask, 0, sizeof mask};
    int64_t result = 0;
    if (procfs_catches_signal(target_task(trace->target, thread->id), SIGTRAP) &&
        target_write(trace->target, arguments[1], &mask, sizeof mask))
        target_system_call(trace->target, thread->id, SYS_rt_sigprocmask, arguments, &result);
}

/* The thread stands at a handler's first instruction, below the context that the kernel saved. */
static bool settle_in_handler(Trace *trace, Thread *thread)
{
    Stepping *state = stepping_of(thread);
    const Registers *registers = target_registers(trace->target, thread->id, SP);
    if (!registers)
        return false;
    const uint64_t frame = registers->general[X86_RSP] + sizeof(uint64_t);
    ucontext_t context = {0};
    target_read(trace->target, frame, &context, offsetof(ucontext_t, uc_sigmask));
    /* An interrupted system call has either failed with EINTR, or will be made again. */
    if (state->block) {
        state->done =
            (uint64_t)context.uc_mcontext.gregs[REG_RIP] != state->block->sites[0]->address;
        report(trace, thread, false);
    }
    const uint64_t base = (uint64_t)context.uc_stack.ss_sp;
    scope_enter_handler(trace, thread, frame, frame - base < context.uc_stack.ss_size ? base : 0);
    unblock_trap(trace, thread, frame - sizeof frame);
    return true;
}

static bool settle_block(Trace *trace, Thread *thread, bool interrupted)
{
    Stepping *state = stepping_of(thread);
    const Site *site = state->block->sites[0];
    const Instruction *first = &site->instruction;
    const uint64_t pc = target_pc(trace->target, thread->id);
    if (pc == site->address && (first->shape == SHAPE_REPEATED || first->shape == SHAPE_GATHER)) {
        thread->unfinished.site = site;
        memcpy(thread->unfinished.values, state->values, sizeof thread->unfinished.values);
        state->block = NULL;
        return true;
    }
    if (first->shape == SHAPE_REPEATED)
        return settle_repeated(trace, thread, pc);
    if (first->flow == FLOW_SYSCALL)
        return settle_system_call(trace, thread, pc, interrupted);
    return settle_plain(trace, thread, pc, interrupted);
}

static gboolean holds_up(void *id, void *other, void *last)
{
    const Stepping *state = stepping_of(other);
    return state->block && state->begun <= *(const uint64_t *)last &&
           state->block->sites[0]->instruction.flow != FLOW_SYSCALL;
}

/* Another thread may have made its last access to the memory, in a block that is not reported yet.
 */
static bool must_wait(Stepper *stepper, Thread *thread)
{
    Stepping *state = stepping_of(thread);
    const Trace *trace = stepper->trace;
    const Hook *hook = hooks_find(trace, target_pc(trace->target, thread->id));
    if (state->held_at || !hook || !hook->allocator || !hook->allocator->block ||
        !g_hash_table_find(trace->threads, holds_up, &stepper->blocks_begun)) {
        state->held_at = 0;
        return false;
    }
    state->held_at = stepper->blocks_begun;
    g_ptr_array_add(stepper->held, thread);
    return true;
}

static int serve(Engine *engine, bool wholly)
{
    Stepper *stepper = (Stepper *)engine;
    const Trace *trace = stepper->trace;
    while (stepper->held->len > 0) {
        Thread *thread = stepper->held->pdata[0];
        Stepping *state = stepping_of(thread);
        if (!trace->satisfied && g_hash_table_find(trace->threads, holds_up, &state->held_at))
            break;
        target_repeat_stop(trace->target, &thread->stop);
        g_ptr_array_remove_index(stepper->held, 0);
    }
    return INT_MAX;
}

static bool settle(Engine *engine, Thread *thread, const Stop *stop)
{
    Trace *trace = ((Stepper *)engine)->trace;
    Stepping *state = stepping_of(thread);
    if (state->runs_to)
        target_remove_breakpoint(trace->target, state->runs_to);
    state->runs_to = 0;
    state->signal = stop->kind == STOP_SIGNAL ? stop->signal : 0;

    /* If the kernel cannot build the handler's frame, it raises another signal instead. */
    const bool in_handler = state->entering_handler && stop->kind == STOP_REACHED;
    state->entering_handler = false;
    if (in_handler ? !settle_in_handler(trace, thread)
                   : state->block && !settle_block(trace, thread, stop->kind == STOP_SIGNAL))
        return false;
    return state->block || (!must_wait((Stepper *)engine, thread) && arrival_begin(trace, thread));
}

/* Has the thread stop where its allocators, or the vDSO, return. */
static void run_natively(Trace *trace, const Thread *thread)
{
    for (uint32_t i = thread->scopes->len; i-- > 0;) {
        Scope *scope = &g_array_index(thread->scopes, Scope, i);
        if (!scope->return_address)
            break;
        if (!scope->has_breakpoint)
            target_add_breakpoint(trace->target, scope->return_address);
        scope->has_breakpoint = true;
    }
    target_continue(trace->target, thread->id);
}

static bool capture_before(Trace *trace, Thread *thread)
{
    Stepping *state = stepping_of(thread);
    const Instruction *first = &state->block->sites[0]->instruction;
    const bool is_system_call = first->flow == FLOW_SYSCALL;
    const Registers *read =
        target_registers(trace->target, thread->id, is_system_call ? RAX : state->plan.before);
    if (!read)
        return false;
    Registers registers = *read;
    if ((first->mask.kind != WIDE_NONE &&
         !target_read_wide(trace->target, thread->id, &first->mask, registers.mask)) ||
        (first->gather_index.kind != WIDE_NONE && code_has_addresses(trace->code) &&
         !target_read_wide(trace->target, thread->id, &first->gather_index,
                           registers.gather_index)))
        return false;
    capture(trace, state, state->plan.end, false, &registers);
    if (g_steal_pointer(&thread->unfinished.site) == state->block->sites[0])
        memcpy(state->values, thread->unfinished.values, sizeof thread->unfinished.values);
    state->system_call = registers.general[X86_RAX];
    if (is_system_call && (state->system_call == SYS_clone || state->system_call == SYS_clone3))
        hooks_expect_thread(trace, site_next(state->block->sites[0]));
    return !is_system_call || state->system_call != SYS_rt_sigreturn ||
           signals_leave_handler(trace, thread);
}

/* A step would do one element of a repeated instruction. After a step through popf, the kernel
 * takes its own trap flag for the program's, and leaves it set. */
static void run_to_next(Trace *trace, Thread *thread, const Site *site)
{
    Stepping *state = stepping_of(thread);
    state->runs_to = site_next(site);
    target_add_breakpoint(trace->target, state->runs_to);
    target_continue(trace->target, thread->id);
}

/* GDB would take the trap of the program's own int3 for the end of the step. */
static void run_int3(Trace *trace, Thread *thread, const Site *site)
{
    stepping_of(thread)->done = 1;
    report(trace, thread, false);
    if (target_set_register(trace->target, thread->id, TARGET_PC, site_next(site)))
        target_raise_trap(trace->target, thread->id);
}

static void step_block(Stepper *stepper, Thread *thread)
{
    Trace *trace = stepper->trace;
    Stepping *state = stepping_of(thread);
    const bool restarts = state->block && state->block->sites[0]->instruction.flow == FLOW_SYSCALL;
    if (!state->block) {
        state->block = image_block(trace->image, target_pc(trace->target, thread->id));
        state->done = 0;
        state->begun = ++stepper->blocks_begun;
    }
    /* With no code to read there, the step will raise the program's own fault. */
    if (restarts || !state->block) {
        target_step(trace->target, thread->id, 1);
        return;
    }
    const bool addresses = code_has_addresses(trace->code) && thread_mode(thread) == MODE_COUNTED;
    state->plan = plan_steps(state->block, state->done, addresses);
    const Site *first = state->block->sites[0];
    if (!capture_before(trace, thread))
        state->block = NULL;
    else if (first->instruction.shape == SHAPE_REPEATED || first->instruction.loads_flags)
        run_to_next(trace, thread, first);
    else if (strcmp(first->instruction.opcode, "int3") == 0)
        run_int3(trace, thread, first);
    else
        state->plan.end =
            state->done + target_step(trace->target, thread->id, state->plan.end - state->done);
}

static bool will_enter_handler(Thread *thread)
{
    return stepping_of(thread)->signal && thread->signal.is_caught;
}

bool step_is_busy(Thread *thread)
{
    return stepping_of(thread)->block || thread->unfinished.site || will_enter_handler(thread);
}

void step_adopt_system_call(Thread *thread, const Block *block, uint64_t number)
{
    Stepping *state = stepping_of(thread);
    state->block = block;
    state->done = 0;
    state->system_call = number;
}

static void advance(Engine *engine, Thread *thread)
{
    Trace *trace = ((Stepper *)engine)->trace;
    Stepping *state = stepping_of(thread);
    if (thread_mode(thread) == MODE_NATIVE &&
        !(will_enter_handler(thread) && thread->signal.is_flood)) {
        run_natively(trace, thread);
        return;
    }
    signals_hear_all(trace);
    state->entering_handler = will_enter_handler(thread);
    if (state->entering_handler)
        target_step(trace->target, thread->id, 1);
    else if (thread_top_scope(thread)->kind == SCOPE_VDSO && !state->block)
        run_natively(trace, thread); /* its clocks retry for ever when stepped */
    else
        step_block((Stepper *)engine, thread);
}

static void retire(Engine *engine, Thread *thread)
{
    Trace *trace = ((Stepper *)engine)->trace;
    Stepping *state = stepping_of(thread);
    /* A system call that ends the thread has done its work, though it never returns. */
    if (state->block && state->block->sites[0]->instruction.flow == FLOW_SYSCALL)
        state->done = state->system_call == SYS_exit || state->system_call == SYS_exit_group ||
                      state->system_call == SYS_execve || state->system_call == SYS_execveat;
    if (state->block)
        report(trace, thread, false);
    g_ptr_array_remove(((Stepper *)engine)->held, thread);
    g_clear_pointer(&thread->step_state, g_free);
}

static void arm(Engine *engine, const Hook *hook)
{
    target_add_breakpoint(((Stepper *)engine)->trace->target, hook->address);
}

static void free_engine(Engine *engine)
{
    g_ptr_array_unref(((Stepper *)engine)->held);
    g_free(engine);
}

Engine *step_engine_new(Trace *trace)
{
    Stepper *stepper = g_new(Stepper, 1);
    *stepper = (Stepper){{"step", free_engine, arm, settle, advance, retire, serve, .wake_fd = -1},
                         trace,
                         .held = g_ptr_array_new()};
    return &stepper->engine;
}
