/* Compilers place variables from the stack pointer of a function's body: after the prologue, and
 * with no arguments pushed. DWARF does not say what that is, and the code does not mark where the
 * prologue ends, since the padding below a call's arguments may be merged into its allocation.
 *
 * But the body's stack pointer is aligned, and that padding is less than the alignment. So each
 * call gives a bound: the stack pointer before its pushes, rounded up. A call that has pushes meets
 * the bound, as do all calls in a function that has none, so the highest is the answer. A function
 * without calls only ever lowers its stack pointer to the body's. Only x86-64 pushes arguments. */
#include "driver/typeinfer/frame.h"

#include "driver/symbols/dwarf/unwind.h"
#include "driver/symbols/elf/mapping_symbols.h"

typedef struct {
    Step *step;
    Value registers[REGISTER_COUNT];
    Value settled;       /* the stack pointer without the arguments that were pushed last */
    RegisterSet unsaved; /* preserved registers whose caller's value is nowhere else yet */
    bool is_allocated;   /* the stack pointer has moved for more than saving them */
    bool after_call;     /* which may never return, so that the code here is unrelated */
    bool moved;          /* the last step changed the stack or frame pointer */
} Path;

typedef struct {
    Ground *ground;
    const Convention *convention;
    GArray *steps;
    bool *seen;
    GArray *paths; /* Path: those still to follow */
    FrameShape shape;
    Value at_calls, lowest, lowest_settled;
    bool in_doubt;
} Tracer;

static bool *seen(const Tracer *tracer, const Step *step)
{
    return &tracer->seen[step - (const Step *)(void *)tracer->steps->data];
}

/* A realigned place is the later one, and is preferred either way. */
static void keep_extreme(Value *kept, const Value *value, bool highest)
{
    if (!value_same_base(kept, value)) {
        if (!value_is_realigned(kept))
            *kept = *value;
    } else if ((value->offset > kept->offset) == highest) {
        *kept = *value;
    }
}

static Value body_sp(const Tracer *tracer)
{
    if (value_same_base(&tracer->at_calls, &tracer->lowest))
        return tracer->at_calls;
    return value_equal(&tracer->lowest, &tracer->lowest_settled) ? tracer->lowest : NOTHING;
}

static void restart(const Tracer *tracer, Path *path, Value sp)
{
    const Convention *convention = tracer->convention;
    const Value entry = value_at_cfa(-convention->entry_depth);
    path->registers[convention->sp] = path->settled = sp;
    path->is_allocated = !value_equal(&sp, &entry);
    const RegisterSet link = ground_has_link(tracer->ground) ? register_bit(convention->link) : 0;
    path->unsaved =
        path->is_allocated ? 0 : (convention->preserved | link) & ~register_bit(convention->sp);
}

/* Clang's rules may hold only at calls, and lag behind in a prologue. So a stack pointer that has
 * been followed all the way stands. */
static void consult_rule(Tracer *tracer, Path *path, bool is_guess)
{
    const UnwindRule rule = binary_unwind_rule(tracer->ground->binary, path->step->address);
    const Value place = value_at_cfa(-(int64_t)rule.offset);
    Value *fp = &path->registers[tracer->shape.fp_number];
    const bool is_thumb = tracer->shape.fp_number != tracer->convention->fp;
    if (rule.kind == UNWIND_FROM_SP) {
        const Value *sp = &path->registers[tracer->convention->sp];
        if ((is_guess || !value_in_frame(sp)) && !value_equal(sp, &place))
            restart(tracer, path, place);
    } else if (rule.kind == (is_thumb ? UNWIND_FROM_SECOND_FP : UNWIND_FROM_FP)) {
        /* GCC's Thumb epilogues move it before they copy it to the stack pointer. */
        if (!is_thumb || tracer->shape.fp.kind == VALUE_NOTHING)
            tracer->shape.fp = place;
        *fp = place;
    } else if (rule.kind == UNWIND_THROUGH_FP) {
        if (tracer->shape.fp.kind == VALUE_NOTHING && value_in_frame(fp))
            tracer->shape.fp = *fp;
        *fp = tracer->shape.fp;
    }
}

/* A rule takes long to find in a large function. */
static bool needs_rule(const Tracer *tracer, const Path *path)
{
    const bool may_be_fp = tracer->shape.fp.kind == VALUE_NOTHING &&
                           value_in_frame(&path->registers[tracer->shape.fp_number]);
    return path->after_call ||
           (path->moved &&
            (may_be_fp || !value_in_frame(&path->registers[tracer->convention->sp])));
}

static void note_call(Tracer *tracer, const Path *path)
{
    const int64_t alignment = tracer->convention->stack_alignment;
    const Value *sp = &path->step->sp;
    Value bound = path->settled;
    if (!value_in_frame(sp) || !value_in_frame(&bound)) {
        tracer->in_doubt = true;
    } else if (sp->offset % alignment == 0) {
        bound = value_plus(bound, -bound.offset & (alignment - 1));
        keep_extreme(&tracer->at_calls, &bound, true);
    }
}

static bool note_save(Tracer *tracer, Path *path)
{
    const Step *step = path->step;
    bool saves = false;
    for (uint32_t i = 0; i < step->move_count; i++) {
        const Move *move = &step->moves[i];
        if (move->to != REGISTER_MEMORY || !register_in(path->unsaved, move->from))
            continue;
        const Value place = value_plus(
            step_address(tracer->ground, step, step->operand_count - 1U, path->registers),
            step->distances[i]);
        if (value_in_frame(&place)) {
            g_array_append_val(tracer->shape.saves, place);
            path->unsaved &= ~register_bit(move->from);
            saves = true;
        }
    }
    path->unsaved &= ~step->writes;
    return saves;
}

/* A push that saves nothing is an argument, unless it is there to align a frame of saves alone. */
static void note_sp(Tracer *tracer, Path *path, bool saves)
{
    const Step *step = path->step;
    const Value *sp = &path->registers[tracer->convention->sp];
    const bool pushes = !ground_has_link(tracer->ground) && step->operand_count &&
                        step->operands[step->operand_count - 1].writes;
    const bool aligns =
        !path->is_allocated && step->sp.offset % tracer->convention->stack_alignment;
    if (!pushes || saves || aligns)
        path->settled = *sp;
    path->is_allocated |= !saves;
    tracer->in_doubt |= sp->kind == VALUE_FRAME && !sp->is_exact;
}

/* Only one of the paths that join is followed, and another may bring other numbers. */
static void forget_numbers(Path *path)
{
    for (uint32_t i = 0; i < REGISTER_COUNT; i++)
        if (path->registers[i].kind != VALUE_FRAME)
            path->registers[i] = NOTHING;
}

static void take_step(Tracer *tracer, Path *path)
{
    const Convention *convention = tracer->convention;
    Step *step = path->step;
    if (step->is_target)
        forget_numbers(path);
    if (!step->is_nop) {
        if (needs_rule(tracer, path))
            consult_rule(tracer, path, path->after_call);
        path->after_call = step->flow == FLOW_CALL;
        path->moved = register_in(step->writes, convention->sp) ||
                      register_in(step->writes, tracer->shape.fp_number);
    }
    *seen(tracer, step) = true;
    step->sp = path->registers[convention->sp];
    step->fp = path->registers[tracer->shape.fp_number];
    if (value_in_frame(&step->sp) && value_in_frame(&path->settled)) {
        keep_extreme(&tracer->lowest, &step->sp, false);
        keep_extreme(&tracer->lowest_settled, &path->settled, false);
    }
    if (step->flow == FLOW_CALL)
        note_call(tracer, path);
    const bool saves = note_save(tracer, path);
    step_apply(tracer->ground, step, path->registers, NULL);
    if (register_in(step->writes, convention->sp))
        note_sp(tracer, path, saves);
}

static bool disagrees(const Tracer *tracer, const Path *path, const Step *step)
{
    const Value *sp = &path->registers[tracer->convention->sp];
    return value_in_frame(sp) && value_in_frame(&step->sp) && !value_equal(sp, &step->sp);
}

/* A loop that probes a large frame page by page ends when the stack pointer has come down to the
 * register that it is compared with. */
static bool end_probes(const Tracer *tracer, Path *path, const Step *target)
{
    const uint8_t sp = tracer->convention->sp;
    if (path->step->flow != FLOW_BRANCH || target >= path->step ||
        !register_in(path->step[-1].reads, sp))
        return false;
    for (uint32_t i = 0; i < REGISTER_COUNT; i++) {
        if (i != sp && register_in(path->step[-1].reads, (uint8_t)i) &&
            value_in_frame(&path->registers[i])) {
            path->registers[sp] = path->settled = path->registers[i];
            return true;
        }
    }
    return false;
}

static void follow(Tracer *tracer, Path *path)
{
    for (; path->step; path->step = steps_next(tracer->steps, path->step)) {
        if (*seen(tracer, path->step)) {
            tracer->in_doubt |= !path->after_call && disagrees(tracer, path, path->step);
            return;
        }
        take_step(tracer, path);
        Step *target = steps_target(tracer->steps, path->step);
        if (!target || (*seen(tracer, target) && disagrees(tracer, path, target) &&
                        end_probes(tracer, path, target)))
            continue;
        g_array_append_vals(tracer->paths, path, 1);
        g_array_index(tracer->paths, Path, tracer->paths->len - 1).step = target;
    }
}

static void start_at(Tracer *tracer, Step *step, Value sp)
{
    Path path = {step};
    restart(tracer, &path, sp);
    consult_rule(tracer, &path, true);
    follow(tracer, &path);
    while (tracer->paths->len) {
        path = g_array_index(tracer->paths, Path, tracer->paths->len - 1);
        g_array_set_size(tracer->paths, tracer->paths->len - 1);
        follow(tracer, &path);
    }
}

static bool lies_below_saves(const Value *sp, const GArray *saves)
{
    for (uint32_t i = 0; i < saves->len; i++) {
        const Value *save = &g_array_index(saves, Value, i);
        if (value_same_base(sp, save) && save->offset < sp->offset)
            return false;
    }
    return true;
}

FrameShape frame_trace(Ground *ground, GArray *steps, uint64_t entry)
{
    g_autofree bool *flags = g_new0(bool, steps->len + 1);
    g_autoptr(GArray) paths = g_array_new(FALSE, FALSE, sizeof(Path));
    Tracer tracer = {ground, ground->convention,
                     steps,  flags,
                     paths,  .shape.saves = g_array_new(FALSE, FALSE, sizeof(Value))};
    tracer.shape.fp_number = binary_is_thumb(ground->binary, entry)
                                 ? convention_register(ground->convention, UNWIND_SECOND_FP)
                                 : ground->convention->fp;
    const Value entry_sp = value_at_cfa(-ground->convention->entry_depth);
    if (entry_sp.offset)
        g_array_append_val(tracer.shape.saves, entry_sp);

    Step *first = steps_find(steps, entry);
    if (first)
        start_at(&tracer, first, entry_sp);
    /* The rest is reached through jump tables or by exceptions, or is padding. */
    for (uint32_t i = 0; i < steps->len; i++) {
        Step *step = &g_array_index(steps, Step, i);
        if (!flags[i] && !step->is_nop && step->flow != FLOW_TRAP)
            start_at(&tracer, step, tracer.in_doubt ? NOTHING : body_sp(&tracer));
    }
    const Value sp = body_sp(&tracer);
    if (!tracer.in_doubt && lies_below_saves(&sp, tracer.shape.saves))
        tracer.shape.sp = sp;
    return tracer.shape;
}
