/* Compilers place variables from the stack pointer of a function's body: after the prologue, and
 * with no arguments pushed. DWARF does not say what that is, and the code does not mark where the
 * prologue ends, since the padding below a call's arguments may be merged into its allocation.
 *
 * But the body's stack pointer is aligned, and that padding is less than the alignment. So each
 * call gives a bound: the stack pointer before its pushes, rounded up. A call that has pushes meets
 * the bound, as do all calls in a function that has none, so the highest is the answer. A function
 * without calls only ever lowers its stack pointer to the body's. Only x86-64 pushes arguments. */
#include "driver/typeinfer/frame_layout.h"

#include "driver/symbols/dwarf/unwind.h"
#include "driver/symbols/elf/mapping_symbols.h"
#include "driver/typeinfer/transfer.h"

typedef struct {
    IrInstruction *instruction;
    AbstractValue registers[REGISTER_COUNT];
    AbstractValue base_sp; /* This is the stack pointer without the arguments pushed last. */
    RegisterSet unsaved;   /* These preserved registers have not been saved yet. */
    bool is_allocated;     /* The stack pointer has moved for more than saving registers. */
    bool after_call; /* The last call may never return, in which case the code here is unrelated. */
    bool moved;      /* The last instruction changed the stack or frame pointer. */
} PathState;

typedef struct {
    ModuleContext *context;
    const Convention *convention;
    GArray *instructions;
    bool *seen;
    GArray *paths; /* These PathStates are still to be followed. */
    FrameLayout layout;
    AbstractValue at_calls, lowest, lowest_base_sp;
    bool in_doubt;
} FrameWalker;

static bool *seen(const FrameWalker *walker, const IrInstruction *instruction)
{
    return &walker->seen[instruction - (const IrInstruction *)(void *)walker->instructions->data];
}

/* Keeps the higher or the lower of two frame addresses. A realigned address always wins, since
 * realignment comes later in the prologue. */
static void keep_extreme(AbstractValue *kept, const AbstractValue *value, bool highest)
{
    if (!value_same_base(kept, value)) {
        if (!value_is_realigned(kept))
            *kept = *value;
    } else if ((value->offset > kept->offset) == highest) {
        *kept = *value;
    }
}

static AbstractValue body_sp(const FrameWalker *walker)
{
    if (value_same_base(&walker->at_calls, &walker->lowest))
        return walker->at_calls;
    return value_equal(&walker->lowest, &walker->lowest_base_sp) ? walker->lowest : UNKNOWN_VALUE;
}

static void restart(const FrameWalker *walker, PathState *path, AbstractValue sp)
{
    const Convention *convention = walker->convention;
    const AbstractValue entry = value_at_cfa(-convention->entry_depth);
    path->registers[convention->sp] = path->base_sp = sp;
    path->is_allocated = !value_equal(&sp, &entry);
    const RegisterSet link =
        has_link_register(walker->context) ? register_bit(convention->link) : 0;
    path->unsaved =
        path->is_allocated ? 0 : (convention->preserved | link) & ~register_bit(convention->sp);
}

/* Applies the unwinding rule at the path's instruction. Clang's rules may hold only at calls, and
 * lag behind in a prologue, so they do not override a stack pointer that was tracked all the
 * way. */
static void consult_rule(FrameWalker *walker, PathState *path, bool is_guess)
{
    const UnwindRule rule = binary_unwind_rule(walker->context->binary, path->instruction->address);
    const AbstractValue lvalue = value_at_cfa(-(int64_t)rule.offset);
    AbstractValue *fp = &path->registers[walker->layout.fp_number];
    const bool is_thumb = walker->layout.fp_number != walker->convention->fp;
    if (rule.kind == UNWIND_FROM_SP) {
        const AbstractValue *sp = &path->registers[walker->convention->sp];
        if ((is_guess || !value_in_frame(sp)) && !value_equal(sp, &lvalue))
            restart(walker, path, lvalue);
    } else if (rule.kind == (is_thumb ? UNWIND_FROM_SECOND_FP : UNWIND_FROM_FP)) {
        /* GCC's Thumb epilogues move the frame pointer before they copy it to the stack pointer. */
        if (!is_thumb || walker->layout.fp.kind == VALUE_NO_BASE)
            walker->layout.fp = lvalue;
        *fp = lvalue;
    } else if (rule.kind == UNWIND_THROUGH_FP) {
        if (walker->layout.fp.kind == VALUE_NO_BASE && value_in_frame(fp))
            walker->layout.fp = *fp;
        *fp = walker->layout.fp;
    }
}

/* An unwinding rule takes long to find in a large function, so one is sought only where it may
 * help. */
static bool needs_rule(const FrameWalker *walker, const PathState *path)
{
    const bool may_be_fp = walker->layout.fp.kind == VALUE_NO_BASE &&
                           value_in_frame(&path->registers[walker->layout.fp_number]);
    return path->after_call ||
           (path->moved &&
            (may_be_fp || !value_in_frame(&path->registers[walker->convention->sp])));
}

static void record_call(FrameWalker *walker, const PathState *path)
{
    const int64_t alignment = walker->convention->stack_alignment;
    const AbstractValue *sp = &path->instruction->sp;
    AbstractValue bound = path->base_sp;
    if (!value_in_frame(sp) || !value_in_frame(&bound)) {
        walker->in_doubt = true;
    } else if (sp->offset % alignment == 0) {
        bound = value_plus(bound, -bound.offset & (alignment - 1));
        keep_extreme(&walker->at_calls, &bound, true);
    }
}

static bool record_save(FrameWalker *walker, PathState *path)
{
    const IrInstruction *instruction = path->instruction;
    bool saves = false;
    for (uint32_t i = 0; i < instruction->move_count; i++) {
        const Move *move = &instruction->moves[i];
        if (move->to != REGISTER_MEMORY || !register_in(path->unsaved, move->from))
            continue;
        const AbstractValue lvalue =
            value_plus(transfer_address(walker->context, instruction,
                                        instruction->operand_count - 1U, path->registers),
                       instruction->distances[i]);
        if (value_in_frame(&lvalue)) {
            g_array_append_val(walker->layout.saves, lvalue);
            path->unsaved &= ~register_bit(move->from);
            saves = true;
        }
    }
    path->unsaved &= ~instruction->writes;
    return saves;
}

/* A push that saves no register is an argument, unless it aligns a frame that has only saves. */
static void record_sp(FrameWalker *walker, PathState *path, bool saves)
{
    const IrInstruction *instruction = path->instruction;
    const AbstractValue *sp = &path->registers[walker->convention->sp];
    const bool pushes = !has_link_register(walker->context) && instruction->operand_count &&
                        instruction->operands[instruction->operand_count - 1].writes;
    const bool aligns =
        !path->is_allocated && instruction->sp.offset % walker->convention->stack_alignment;
    if (!pushes || saves || aligns)
        path->base_sp = *sp;
    path->is_allocated |= !saves;
    walker->in_doubt |= sp->kind == VALUE_FRAME && !sp->is_exact;
}

/* Where paths join, only one is followed, and another may bring other constants. */
static void forget_numbers(PathState *path)
{
    for (uint32_t i = 0; i < REGISTER_COUNT; i++)
        if (path->registers[i].kind != VALUE_FRAME)
            path->registers[i] = UNKNOWN_VALUE;
}

static void visit_instruction(FrameWalker *walker, PathState *path)
{
    const Convention *convention = walker->convention;
    IrInstruction *instruction = path->instruction;
    if (instruction->is_target)
        forget_numbers(path);
    if (!instruction->is_nop) {
        if (needs_rule(walker, path))
            consult_rule(walker, path, path->after_call);
        path->after_call = instruction->flow == FLOW_CALL;
        path->moved = register_in(instruction->writes, convention->sp) ||
                      register_in(instruction->writes, walker->layout.fp_number);
    }
    *seen(walker, instruction) = true;
    instruction->sp = path->registers[convention->sp];
    instruction->fp = path->registers[walker->layout.fp_number];
    if (value_in_frame(&instruction->sp) && value_in_frame(&path->base_sp)) {
        keep_extreme(&walker->lowest, &instruction->sp, false);
        keep_extreme(&walker->lowest_base_sp, &path->base_sp, false);
    }
    if (instruction->flow == FLOW_CALL)
        record_call(walker, path);
    const bool saves = record_save(walker, path);
    transfer_apply(walker->context, instruction, path->registers, NULL);
    if (register_in(instruction->writes, convention->sp))
        record_sp(walker, path, saves);
}

static bool disagrees(const FrameWalker *walker, const PathState *path,
                      const IrInstruction *instruction)
{
    const AbstractValue *sp = &path->registers[walker->convention->sp];
    return value_in_frame(sp) && value_in_frame(&instruction->sp) &&
           !value_equal(sp, &instruction->sp);
}

/* A loop that probes a large frame page by page ends when the stack pointer has come down to the
 * register that it is compared with. */
static bool end_probes(const FrameWalker *walker, PathState *path, const IrInstruction *target)
{
    const uint8_t sp = walker->convention->sp;
    if (path->instruction->flow != FLOW_BRANCH || target >= path->instruction ||
        !register_in(path->instruction[-1].reads, sp))
        return false;
    for (uint32_t i = 0; i < REGISTER_COUNT; i++) {
        if (i != sp && register_in(path->instruction[-1].reads, (uint8_t)i) &&
            value_in_frame(&path->registers[i])) {
            path->registers[sp] = path->base_sp = path->registers[i];
            return true;
        }
    }
    return false;
}

static void follow(FrameWalker *walker, PathState *path)
{
    for (; path->instruction;
         path->instruction = ir_next(walker->instructions, path->instruction)) {
        if (*seen(walker, path->instruction)) {
            walker->in_doubt |= !path->after_call && disagrees(walker, path, path->instruction);
            return;
        }
        visit_instruction(walker, path);
        IrInstruction *target = ir_target(walker->instructions, path->instruction);
        if (!target || (*seen(walker, target) && disagrees(walker, path, target) &&
                        end_probes(walker, path, target)))
            continue;
        g_array_append_vals(walker->paths, path, 1);
        g_array_index(walker->paths, PathState, walker->paths->len - 1).instruction = target;
    }
}

static void start_at(FrameWalker *walker, IrInstruction *instruction, AbstractValue sp)
{
    PathState path = {instruction};
    restart(walker, &path, sp);
    consult_rule(walker, &path, true);
    follow(walker, &path);
    while (walker->paths->len) {
        path = g_array_index(walker->paths, PathState, walker->paths->len - 1);
        g_array_set_size(walker->paths, walker->paths->len - 1);
        follow(walker, &path);
    }
}

static bool lies_below_saves(const AbstractValue *sp, const GArray *saves)
{
    for (uint32_t i = 0; i < saves->len; i++) {
        const AbstractValue *save = &g_array_index(saves, AbstractValue, i);
        if (value_same_base(sp, save) && save->offset < sp->offset)
            return false;
    }
    return true;
}

FrameLayout frame_layout_find(ModuleContext *context, GArray *instructions, uint64_t entry)
{
    g_autofree bool *flags = g_new0(bool, instructions->len + 1);
    g_autoptr(GArray) paths = g_array_new(FALSE, FALSE, sizeof(PathState));
    FrameWalker walker = {
        context,      context->convention,
        instructions, flags,
        paths,        .layout.saves = g_array_new(FALSE, FALSE, sizeof(AbstractValue))};
    walker.layout.fp_number = binary_is_thumb(context->binary, entry)
                                  ? convention_register(context->convention, UNWIND_SECOND_FP)
                                  : context->convention->fp;
    const AbstractValue entry_sp = value_at_cfa(-context->convention->entry_depth);
    if (entry_sp.offset)
        g_array_append_val(walker.layout.saves, entry_sp);

    IrInstruction *first = ir_find(instructions, entry);
    if (first)
        start_at(&walker, first, entry_sp);
    /* The remaining code is reached through jump tables or by exceptions, or is padding. */
    for (uint32_t i = 0; i < instructions->len; i++) {
        IrInstruction *instruction = &g_array_index(instructions, IrInstruction, i);
        if (!flags[i] && !instruction->is_nop && instruction->flow != FLOW_TRAP)
            start_at(&walker, instruction, walker.in_doubt ? UNKNOWN_VALUE : body_sp(&walker));
    }
    const AbstractValue sp = body_sp(&walker);
    if (!walker.in_doubt && lies_below_saves(&sp, walker.layout.saves))
        walker.layout.sp = sp;
    return walker.layout;
}
