#include "driver/analysis/call_stack.h"

#include "driver/analysis/analysis.h"
#include "driver/analysis/cost.h"

/* A call from a site to a routine, or a region's start if there is no site; or, with `to`, an
 * indirect jump. */
typedef struct {
    const Site *from, *to;
    Routine *routine;
    uint64_t count;
    uint64_t calls; /* leaves out those between the parts of one function */
    Cost inclusive;
} Edge;

typedef struct Frame {
    Routine *routine;
    uint64_t sp; /* at its entry */
    uint32_t flags;
    Edge *edge;
    Cost at_entry;
} Frame;

struct CallGraph {
    bool self;
    GHashTable *edges;
    GArray *recent; /* by block id: the last call and the last jump from it, which mostly repeat */
    Edge *recent_start;
    GPtrArray *stacks, *spare;
};

static guint hash_edge(const void *data)
{
    const Edge *edge = data;
    return (edge->from ? edge->from->id : 0) * 2654435761U +
           (edge->to ? edge->to->id : edge->routine->id);
}

static gboolean edges_equal(const void *a, const void *b)
{
    const Edge *left = a;
    const Edge *right = b;
    return left->from == right->from && left->to == right->to && left->routine == right->routine;
}

static void free_stack(void *data)
{
    CallStack *stack = data;
    g_free(stack->frames);
    g_array_unref(stack->active);
    g_free(stack);
}

CallGraph *call_graph_new(bool self)
{
    CallGraph *graph = g_new(CallGraph, 1);
    *graph = (CallGraph){
        .self = self,
        .edges = g_hash_table_new_full(hash_edge, edges_equal, g_free, NULL),
        .recent = g_array_new(FALSE, TRUE, sizeof(Edge *)),
        .stacks = g_ptr_array_new_with_free_func(free_stack),
        .spare = g_ptr_array_new(),
    };
    return graph;
}

void call_graph_free(CallGraph *graph)
{
    g_hash_table_unref(graph->edges);
    g_array_unref(graph->recent);
    g_ptr_array_unref(graph->stacks);
    g_ptr_array_unref(graph->spare);
    g_free(graph);
}

static Edge *count_edge(CallGraph *graph, const Block *from, const Site *to, Routine *routine)
{
    Edge **recent = from ? ARRAY_SLOT(graph->recent, Edge *, 2 * from->id + (to != NULL))
                         : &graph->recent_start;
    if (!*recent || (*recent)->to != to || (*recent)->routine != routine) {
        const Edge key = {.from = from ? block_last(from) : NULL, .to = to, .routine = routine};
        *recent = g_hash_table_lookup(graph->edges, &key);
        if (!*recent) {
            *recent = g_memdup2(&key, sizeof key);
            g_hash_table_add(graph->edges, *recent);
        }
    }
    (*recent)->count++;
    return *recent;
}

CallStack *call_stack_open(CallGraph *graph, uint64_t sp, bool is_call)
{
    if (graph->spare->len == 0) {
        CallStack *fresh = g_new0(CallStack, 1);
        fresh->active = g_array_new(FALSE, TRUE, sizeof(uint32_t));
        g_ptr_array_add(graph->stacks, fresh);
        g_ptr_array_add(graph->spare, fresh);
    }
    CallStack *stack = g_ptr_array_steal_index_fast(graph->spare, graph->spare->len - 1);
    stack->flags = FRAME_COUNTED; /* with totals for runs, it may never get a frame */
    stack->routine = NULL;
    stack->last = NULL;
    stack->sp = sp;
    stack->is_call = is_call;
    return stack;
}

static void pop(CallStack *stack)
{
    const Frame *frame = &stack->frames[--stack->depth];
    /* Only the outermost frame of a recursion, so that nothing is counted twice. */
    if (--g_array_index(stack->active, uint32_t, frame->routine->id) == 0)
        cost_add_since(&frame->edge->inclusive, &stack->cost, &frame->at_entry);
}

void call_stack_close(CallGraph *graph, CallStack *stack)
{
    while (stack->depth > 0)
        pop(stack);
    g_ptr_array_add(graph->spare, stack);
}

/* The first frame stays until the region ends. */
static void pop_below(CallStack *stack, uint64_t sp)
{
    while (stack->depth > 1 && stack->frames[stack->depth - 1].sp < sp)
        pop(stack);
}

void call_stack_unwind(CallStack *stack, uint64_t sp)
{
    if (stack->last && stack->last->has_sp && stack->sp < sp)
        stack->last = NULL; /* a call that has been and gone */
    pop_below(stack, sp);
    stack->routine = NULL;
}

uint32_t call_stack_outside_allocator(const CallStack *stack)
{
    uint32_t depth = stack->depth;
    while (depth > 0 && stack->frames[depth - 1].flags & FRAME_IN_ALLOCATOR)
        depth--;
    return depth ? stack->frames[depth - 1].flags : 0;
}

static uint32_t flags_for(const CallGraph *graph, uint32_t caller, uint32_t roles)
{
    uint32_t flags = caller & ~(uint32_t)FRAME_COUNTED;
    if (roles & ROLE_SKIPPED)
        flags |= FRAME_SKIPPED;
    if (roles & ROLE_ALLOCATOR)
        flags |= FRAME_IN_ALLOCATOR;
    if (!(flags & FRAME_SKIPPED) && (!graph->self || roles & ROLE_CHOSEN))
        flags |= FRAME_COUNTED;
    return flags;
}

static void push(CallGraph *graph, CallStack *stack, const Site *site, Routine *routine,
                 uint64_t sp)
{
    if (stack->depth == stack->capacity) {
        stack->capacity = 2 * stack->capacity + 16;
        stack->frames = g_renew(Frame, stack->frames, stack->capacity);
    }
    const Frame *caller = stack->depth ? &stack->frames[stack->depth - 1] : NULL;
    Frame *frame = &stack->frames[stack->depth++];
    frame->routine = routine;
    frame->sp = sp;
    frame->flags = flags_for(graph, caller ? caller->flags : 0, site->roles);
    frame->edge = count_edge(graph, stack->last, NULL, routine);
    if ((*ARRAY_SLOT(stack->active, uint32_t, routine->id))++ == 0)
        frame->at_entry = stack->cost;

    const FunctionKind kind = site->function ? site->function->kind : FUNCTION_PLAIN;
    const bool is_part = kind == FUNCTION_OUTLINED ||
                         (kind == FUNCTION_PART && caller && caller->routine == routine);
    frame->edge->calls += frame->flags & FRAME_COUNTED && (caller ? !is_part : stack->is_call);
}

/* Functions that jump to each other in a cycle would otherwise grow the stack for ever. */
static bool rejoin(CallGraph *graph, CallStack *stack, Routine *routine)
{
    const uint64_t sp = stack->frames[stack->depth - 1].sp;
    for (uint32_t i = stack->depth; i-- > 0 && stack->frames[i].sp == sp;) {
        if (stack->frames[i].routine != routine)
            continue;
        /* What a skipped function jumps to stays skipped. */
        if ((stack->frames[i].flags ^ stack->frames[stack->depth - 1].flags) & FRAME_SKIPPED)
            return false;
        while (stack->depth > i + 1)
            pop(stack);
        count_edge(graph, stack->last, NULL, routine)->calls +=
            (stack->frames[i].flags & FRAME_COUNTED) != 0;
        return true;
    }
    return false;
}

void call_stack_move(CallGraph *graph, CallStack *stack, const Block *block, Routine *routine)
{
    const Site *site = block->sites[0];
    const Flow flow =
        stack->last && stack->last->has_sp ? block_last(stack->last)->instruction.flow : FLOW_NEXT;
    if (flow != FLOW_NEXT)
        pop_below(stack, stack->sp + (flow == FLOW_CALL));
    if (flow == FLOW_JUMP && stack->flags & FRAME_COUNTED)
        count_edge(graph, stack->last, site, NULL);
    if (flow == FLOW_CALL || stack->depth == 0)
        push(graph, stack, site, routine, stack->sp);
    else if (stack->frames[stack->depth - 1].routine != routine && !rejoin(graph, stack, routine))
        push(graph, stack, site, routine, stack->frames[stack->depth - 1].sp);
    stack->flags = stack->frames[stack->depth - 1].flags;
    stack->routine = routine;
}

static int compare_calls(const void *a, const void *b)
{
    const ProfileCall *left = a;
    const ProfileCall *right = b;
    return left->from != right->from ? COMPARE(left->from, right->from)
                                     : COMPARE(left->function, right->function);
}

static void write_edge(void *key, void *value, void *catalog)
{
    const Edge *edge = key;
    Profile *profile = catalog_profile(catalog);
    const uint32_t from = edge->from ? catalog_instruction(catalog, edge->from) : PROFILE_NONE;
    if (edge->to) {
        catalog_add_jump(catalog, from, catalog_instruction(catalog, edge->to), edge->count);
        return;
    }
    if (edge->routine->row == PROFILE_NONE)
        return; /* none of it was counted */
    ProfileFunction *function =
        &g_array_index(profile->functions, ProfileFunction, edge->routine->row);
    function->calls += edge->calls;
    cost_add(&function->inclusive, &edge->inclusive);
    if (from != PROFILE_NONE)
        g_array_append_vals(profile->call_edges,
                            &(ProfileCall){from, edge->routine->row, edge->count, edge->inclusive},
                            1);
}

void call_graph_write(CallGraph *graph, Catalog *catalog)
{
    g_hash_table_foreach(graph->edges, write_edge, catalog);
    g_array_sort(catalog_profile(catalog)->call_edges, compare_calls);
}
