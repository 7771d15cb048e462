#include "driver/record/calls/stack_peak.h"

/* Of a longer chain, so many rows are kept at each end. */
enum { END_ROWS = 40 };

typedef struct {
    const Routine *routine;
    FramePosition position;
    uint64_t entered_at; /* The stack's count of instructions at the frame's entry. */
} PeakFrame;

struct StackPeak {
    uint64_t bytes, address;
    const CallStack *stack;
    GArray *frames; /* PeakFrame */
    bool has_other_stack;
};

StackPeak *stack_peak_new(void)
{
    StackPeak *peak = g_new0(StackPeak, 1);
    peak->frames = g_array_new(FALSE, FALSE, sizeof(PeakFrame));
    return peak;
}

void stack_peak_free(StackPeak *peak)
{
    g_array_unref(peak->frames);
    g_free(peak);
}

static uint64_t base_of(const CallStack *stack)
{
    return stack_pointer_of_level(stack->frames[0].position.sp);
}

void stack_peak_set_floor(const StackPeak *peak, CallStack *stack)
{
    const uint64_t base = base_of(stack);
    stack->floor = peak->stack ? base - MIN(base, peak->bytes) : UINT64_MAX;
}

/* A recursion reaches a new peak with each call, so only the frames that have changed are copied.
 */
static void copy_frames(StackPeak *peak, const CallStack *stack)
{
    const uint32_t known = peak->stack == stack ? peak->frames->len : 0;
    PeakFrame *copies = (PeakFrame *)(void *)g_array_set_size(peak->frames, stack->depth)->data;
    for (uint32_t i = stack->depth; i-- > 0;) {
        const Frame *frame = &stack->frames[i];
        const PeakFrame copy = {frame->routine, frame->position, frame->at_entry.instructions};
        if (i < known && frame->flags & FRAME_COUNTED &&
            memcmp(&copies[i], &copy, sizeof copy) == 0)
            break;
        copies[i] = copy;
    }
    peak->stack = stack;
}

void stack_peak_reach(StackPeak *peak, CallStack *stack, uint64_t address)
{
    const uint64_t bytes = base_of(stack) - address;
    if (stack->flags & FRAME_OUTSIDE || address > base_of(stack))
        return;
    if (bytes > stack->room) {
        peak->has_other_stack = true;
        return;
    }
    if (bytes > peak->bytes || !peak->stack) {
        peak->bytes = bytes;
        peak->address = address;
        copy_frames(peak, stack);
    }
    stack_peak_set_floor(peak, stack);
}

/* A region that begins within a function, as a new thread's does, may have frames above its start.
 */
static uint64_t depth_of(const StackPeak *peak, const PeakFrame *frame)
{
    const uint64_t base = peak->address + peak->bytes;
    return base - CLAMP(stack_pointer_of_level(frame->position.sp), peak->address, base);
}

static void add_frame(const StackPeak *peak, uint32_t index, ProfileBuilder *builder, GArray *rows)
{
    const PeakFrame *frame = &g_array_index(peak->frames, PeakFrame, index);
    const PeakFrame *callee = index + 1 < peak->frames->len ? frame + 1 : NULL;
    if (index == 0 || frame[-1].routine != frame->routine)
        g_array_append_vals(rows,
                            &(ProfileStackFrames){profile_string(builder_profile(builder),
                                                                 frame->routine->start.function),
                                                  PROFILE_NONE, PROFILE_NONE},
                            1);
    ProfileStackFrames *row = &g_array_index(rows, ProfileStackFrames, rows->len - 1);
    row->frames++;
    row->bytes += (callee ? depth_of(peak, callee) : peak->bytes) - depth_of(peak, frame);
    if (!callee || callee->routine == frame->routine || !callee->position.call ||
        callee->position.sp == frame->position.sp)
        return;
    const Site *call = block_last(callee->position.call);
    SourceFrame source;
    if (builder_frames(call->module, call->address, &source, 1) > 0 && source.file) {
        row->file = builder_line(builder, source.file, source.line);
        row->line = source.line;
    }
}

void stack_peak_write(const StackPeak *peak, ProfileBuilder *builder)
{
    Profile *profile = builder_profile(builder);
    GArray *rows = profile->call_details.stack_peak_calls;
    profile->call_details.stack_peak_bytes = peak->bytes;
    for (uint32_t i = 0; i < peak->frames->len; i++)
        add_frame(peak, i, builder, rows);
    if (peak->has_other_stack)
        profile_add_note(profile, "the stack's peak leaves out calls that ran on another stack");
    if (rows->len <= 2 * END_ROWS + 1)
        return;
    ProfileStackFrames middle = {NULL, PROFILE_NONE, PROFILE_NONE};
    for (uint32_t i = END_ROWS; i < rows->len - END_ROWS; i++) {
        middle.frames += g_array_index(rows, ProfileStackFrames, i).frames;
        middle.bytes += g_array_index(rows, ProfileStackFrames, i).bytes;
    }
    g_array_remove_range(rows, END_ROWS + 1, rows->len - 2 * END_ROWS - 1);
    g_array_index(rows, ProfileStackFrames, END_ROWS) = middle;
}
