#include "tests/unit/analysis/fake_engine.h"

#include <string.h>

#include "driver/analysis/registry.h"
#include "driver/decode/decoder.h"
#include "driver/symbols/elf/data_symbols.h"
#include "driver/symbols/functions/functions.h"

/* This code is never run. It gives the test's own executable the symbols and instructions that
 * events refer to. Every function has every instruction, and a call and a jump to every other. */
#define FUNCTIONS                                                                                  \
    "kernel, kernel.cold, second_kernel, helper, leaf, skipped, allocator, a, b, c, d, e, f, g, h"
__asm__(".pushsection .text\n"
        "fake_text:\n"
        ".irp name, " FUNCTIONS "\n"
        "    .type \\name, @function\n"
        "\\name:\n"
        "    .fill 8, 1, 0x90\n"
        "    jne \\name\n"
        "    movq (%rdi), %rax\n"
        "    movnti %rax, (%rdi)\n"
        "    addq %rax, (%rdi)\n"
        "    rep stosl\n"
        "    vmaskmovps (%rdi), %ymm1, %ymm0\n"
        "    ret\n"
        "    jmp *%rax\n"
        "    .irp target, " FUNCTIONS "\n"
        "        call \\target\n"
        "        jmp \\target\n"
        "    .endr\n"
        "    .size \\name, . - \\name\n"
        ".endr\n"
        ".data\n"
        ".irp name, first_global, second_global\n"
        "    .type \\name, @object\n"
        "    .size \\name, 16\n"
        "\\name: .zero 16\n"
        ".endr\n"
        "    .zero 16\n"
        ".popsection");
extern const uint8_t fake_text[] __attribute__((visibility("hidden")));

enum { THREADS = 3, MAX_DEPTH = 256, MAX_BATCH = 100, STACK_SIZE = 1 << 20, FRAME_SIZE = 32 };
#define BIAS UINT64_C(0x555500000000)

static const struct {
    const char *symbol;
    uint32_t roles;
} functions[] = {
    {"kernel", ROLE_CHOSEN},
    {"kernel.cold", ROLE_CHOSEN},
    {"second_kernel", ROLE_CHOSEN},
    {"helper"},
    {"leaf"},
    {"skipped", ROLE_SKIPPED},
    {"allocator", ROLE_ALLOCATOR},
    {"a"},
    {"b"},
    {"c"},
    {"d"},
    {"e"},
    {"f"},
    {"g"},
    {"h"},
};

typedef struct {
    const Function *function;
    uint64_t region; /* The region's id if this is its first frame, or 0. */
} FakeFrame;

typedef struct {
    bool started;
    uint32_t depth;
    FakeFrame frames[MAX_DEPTH];
} FakeThread;

struct FakeEngine {
    uint32_t batch_size;
    Binary *binary;
    Code *code;
    GPtrArray *sites;
    GHashTable *blocks; /* This maps a first site and a length, packed, to their BasicBlock. */
    Recorder *recorder;
    Profile *profile;
    bool satisfied;
    uint64_t regions;
    uint32_t current;
    FakeThread threads[THREADS + 1];
    uint32_t waiting;
    Run runs[MAX_BATCH];
    uint64_t values[MAX_BATCH][2];
};

static void clear(FakeEngine *engine)
{
    g_clear_pointer(&engine->profile, profile_free);
    g_clear_pointer(&engine->recorder, recorder_free);
    g_clear_pointer(&engine->blocks, g_hash_table_unref);
    g_clear_pointer(&engine->sites, g_ptr_array_unref);
    g_clear_pointer(&engine->code, code_free);
    *engine = (FakeEngine){.batch_size = engine->batch_size, .binary = engine->binary};
}

int run_with_fake_engine(const struct CMUnitTest *tests, size_t count)
{
    g_autoptr(Binary) binary = binary_open("/proc/self/exe", NULL);
    g_autofree FakeEngine *engine = g_new0(FakeEngine, 1);
    g_autofree struct CMUnitTest *group = g_memdup2(tests, count * sizeof *tests);
    for (size_t i = 0; i < count; i++)
        group[i].initial_state = engine;
    engine->binary = binary;
    engine->batch_size = 1;
    int failures = _cmocka_run_group_tests("single runs", group, count, NULL, NULL);
    engine->batch_size = MAX_BATCH;
    failures += _cmocka_run_group_tests("batches", group, count, NULL, NULL);
    clear(engine);
    return failures;
}

static const Function *function_named(FakeEngine *engine, const char *symbol)
{
    const Function *function = binary_function_by_symbol(engine->binary, symbol);
    assert_non_null(function);
    return function;
}

static void decode_functions(FakeEngine *engine, const Module *module)
{
    Decoder *decoder = code_decoder(engine->code);
    const uint64_t text = function_named(engine, functions[0].symbol)->address;
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        const Function *function = function_named(engine, functions[i].symbol);
        const uint64_t end = function->address + function->size;
        for (uint64_t at = function->address; at < end;) {
            Site *site = code_add_site(engine->code);
            *site = (Site){site->id, functions[i].roles, BIAS + at, module, function};
            decoder_decode(decoder, fake_text + (at - text), end - at, at, &site->instruction);
            g_ptr_array_add(engine->sites, site);
            at += site->instruction.length;
        }
    }
}

static FakeEngine *start_recording(FakeEngine *engine, const RecorderOptions *options,
                                   bool addresses)
{
    clear(engine);
    engine->code = code_new(decoder_new("x86-64", NULL), addresses);
    engine->sites = g_ptr_array_new();
    engine->blocks = g_hash_table_new(NULL, NULL);
    engine->recorder = recorder_new(options, engine->code);
    const Module *module = code_add_module(
        engine->code, &(Module){engine->binary, BIAS, BIAS, BIAS + (1 << 28), .has_chosen = true});
    decode_functions(engine, module);
    switch_to(engine, 1);
    emit(engine, (Event){EVENT_MODULE_LOAD, .module = module});
    return engine;
}

FakeEngine *start(void **state, RecorderOptions options)
{
    options.analyses = analysis_registry;
    options.parts[PART_CALL_DETAILS] = options.parts[PART_EACH_CALL] = true;
    options.parts[PART_ADDRESSES] = options.parts[PART_CALLS] = options.skips = true;
    options.parts[PART_HEAP] = options.parts[PART_ORIGINS] = true;
    if (!options.max_allocations)
        options.max_allocations = 10000;
    return start_recording(*state, &options, true);
}

FakeEngine *start_counts_only(void **state)
{
    return start_recording(*state, &(RecorderOptions){analysis_registry}, false);
}

static void deliver(FakeEngine *engine, Event event)
{
    const EventSink sink = recorder_sink(engine->recorder);
    event.thread = engine->current;
    if (!engine->satisfied)
        engine->satisfied = !sink.deliver(sink.context, &event);
}

static void flush(FakeEngine *engine)
{
    if (engine->waiting)
        deliver(engine, (Event){EVENT_RUNS, .runs = {engine->runs, engine->waiting}});
    engine->waiting = 0;
}

void emit(FakeEngine *engine, Event event)
{
    flush(engine);
    deliver(engine, event);
}

Recorder *recorder_of(FakeEngine *engine)
{
    flush(engine);
    return engine->recorder;
}

bool wants_more(FakeEngine *engine)
{
    flush(engine);
    return !engine->satisfied;
}

const Profile *finish(FakeEngine *engine)
{
    return engine->profile = recorder_finish(recorder_of(engine));
}

static FakeThread *thread_of(FakeEngine *engine)
{
    return &engine->threads[engine->current];
}

static FakeFrame *top_frame(FakeEngine *engine)
{
    return &thread_of(engine)->frames[thread_of(engine)->depth - 1];
}

static uint64_t stack_top(const FakeEngine *engine)
{
    return STACK_TOP - (uint64_t)(engine->current - 1) * 2 * STACK_SIZE;
}

/* Returns the top frame's stack pointer at its entry, where its return address lies. */
static uint64_t entry_sp(FakeEngine *engine)
{
    return stack_top(engine) - (uint64_t)thread_of(engine)->depth * FRAME_SIZE;
}

void switch_to(FakeEngine *engine, uint32_t thread)
{
    flush(engine);
    engine->current = thread;
    if (thread_of(engine)->started)
        return;
    thread_of(engine)->started = true;
    emit(engine, (Event){EVENT_THREAD_START});
    const uint64_t top = stack_top(engine);
    emit(engine, (Event){EVENT_THREAD_STACK, .stack = {top - STACK_SIZE, top}});
}

static void push_frame(FakeEngine *engine, const char *function, uint64_t region)
{
    assert_true(thread_of(engine)->depth++ < MAX_DEPTH);
    *top_frame(engine) = (FakeFrame){function_named(engine, function), region};
}

static void signal_region(FakeEngine *engine, EventKind kind)
{
    const FakeFrame *frame = top_frame(engine);
    while (!frame->region)
        frame--;
    emit(engine,
         (Event){kind, .region = {frame->region, entry_sp(engine), kind == EVENT_REGION_ENTER}});
}

void enter(FakeEngine *engine, const char *function)
{
    push_frame(engine, function, ++engine->regions);
    signal_region(engine, EVENT_REGION_ENTER);
}

void suspend(FakeEngine *engine)
{
    signal_region(engine, EVENT_REGION_SUSPEND);
}

void resume(FakeEngine *engine)
{
    signal_region(engine, EVENT_REGION_RESUME);
}

/* Returns the basic block that starts at the current function's first instruction with this opcode.
 * With a `target`, the instruction must lead directly there. */
static const BasicBlock *find_block(FakeEngine *engine, const char *opcode, const char *target,
                                    uint32_t length)
{
    const Site *const *sites = (const Site *const *)engine->sites->pdata;
    const uint64_t address = target ? BIAS + function_named(engine, target)->address : 0;
    for (uint32_t i = 0; i < engine->sites->len; i++) {
        const Instruction *instruction = &sites[i]->instruction;
        if (sites[i]->function != top_frame(engine)->function ||
            strcmp(instruction->opcode, opcode) != 0 ||
            (target && (instruction->indirect || site_target(sites[i]) != address)))
            continue;
        void *key = GUINT_TO_POINTER(i << 8 | length);
        if (!g_hash_table_contains(engine->blocks, key))
            g_hash_table_insert(engine->blocks, key,
                                (void *)code_add_block(engine->code, sites + i, length));
        return g_hash_table_lookup(engine->blocks, key);
    }
    g_error("the engine has no %s", opcode);
}

/* The basic block uses as many of the two values as it needs. */
static Run *add_run(FakeEngine *engine, const BasicBlock *block, uint64_t first, uint64_t second)
{
    assert_true(code_has_addresses(engine->code));
    if (engine->waiting == engine->batch_size)
        flush(engine);
    uint64_t *values = engine->values[engine->waiting];
    values[0] = first;
    values[1] = second;
    engine->runs[engine->waiting] = run_make(block, values, false);
    return &engine->runs[engine->waiting++];
}

static Run *execute(FakeEngine *engine, const char *opcode, uint64_t first, uint64_t second)
{
    return add_run(engine, find_block(engine, opcode, NULL, 1), first, second);
}

void repeat(FakeEngine *engine, uint32_t count, int64_t step)
{
    enum { STRIDE = 2 };
    Run run = engine->runs[engine->waiting - 1];
    g_autofree uint64_t *values = g_new0(uint64_t, (size_t)count * STRIDE);
    for (size_t i = 0; i < count; i++)
        values[i * STRIDE] = run.values[0] + (i + 1) * (uint64_t)step;
    run.values = values;
    if (engine->batch_size > 1 && recorder_sink(engine->recorder).takes_repeats) {
        emit(engine, (Event){EVENT_REPEATS, .repeats = {&run, count, STRIDE}});
        return;
    }
    for (size_t i = 0; i < count; i++)
        add_run(engine, run.block, values[i * STRIDE], 0)->outcome = run.outcome;
}

void work(FakeEngine *engine, uint32_t instructions)
{
    add_run(engine, find_block(engine, "nop", NULL, instructions), 0, 0);
}

void work_total(FakeEngine *engine, uint32_t instructions, uint64_t times)
{
    emit(engine,
         (Event){EVENT_TOTAL, .total = {find_block(engine, "nop", NULL, instructions), times}});
}

void branch_total(FakeEngine *engine, uint64_t times, uint64_t taken)
{
    emit(engine, (Event){EVENT_TOTAL, .total = {find_block(engine, "jne", NULL, 1), times, taken}});
}

void call(FakeEngine *engine, const char *function)
{
    const BasicBlock *block = find_block(engine, "call", function, 1);
    push_frame(engine, function, 0);
    add_run(engine, block, entry_sp(engine), entry_sp(engine));
}

void ret(FakeEngine *engine)
{
    execute(engine, "ret", entry_sp(engine), entry_sp(engine) + 8);
    if (top_frame(engine)->region)
        signal_region(engine, EVENT_REGION_LEAVE);
    thread_of(engine)->depth--;
}

void jump(FakeEngine *engine, const char *function)
{
    add_run(engine, find_block(engine, "jmp", function, 1), 0, 0);
    top_frame(engine)->function = function_named(engine, function);
}

void jump_indirectly(FakeEngine *engine, const char *function)
{
    execute(engine, "jmp", entry_sp(engine), 0);
    top_frame(engine)->function = function_named(engine, function);
}

void long_jump(FakeEngine *engine, uint32_t frames_left)
{
    /* The stack pointer goes to where it would be once the outermost of those frames had
     * returned. */
    execute(engine, "jmp", entry_sp(engine) + (uint64_t)(frames_left - 1) * FRAME_SIZE + 8, 0);
    thread_of(engine)->depth -= frames_left;
}

void branch(FakeEngine *engine, bool taken)
{
    execute(engine, "jne", 0, 0)->outcome += taken;
}

void load(FakeEngine *engine, uint64_t address)
{
    execute(engine, "mov", address, 0);
}

void store(FakeEngine *engine, uint64_t address)
{
    execute(engine, "movnti", address, 0);
}

void update(FakeEngine *engine, uint64_t address)
{
    execute(engine, "add", address, 0);
}

void fill(FakeEngine *engine, uint64_t address, int64_t elements)
{
    execute(engine, "rep stosd", (uint64_t)elements, address);
}

void load_masked(FakeEngine *engine, uint64_t address, uint8_t lanes)
{
    execute(engine, "vmaskmovps", lanes, address);
}

void allocate(FakeEngine *engine, uint64_t address, uint64_t size)
{
    const uint64_t caller = return_address_in(engine, "helper");
    emit(engine, (Event){EVENT_ALLOCATE, .allocation = {"malloc", address, size, 0, 1, &caller}});
}

void reallocate(FakeEngine *engine, uint64_t old, uint64_t address, uint64_t size)
{
    const uint64_t caller = return_address_in(engine, "leaf");
    emit(engine, (Event){EVENT_RESIZE, .address = old});
    emit(engine,
         (Event){EVENT_ALLOCATE, .allocation = {"realloc", address, size, old, 1, &caller}});
}

void release(FakeEngine *engine, uint64_t address)
{
    emit(engine, (Event){EVENT_FREE, .address = address});
}

uint64_t address_of_global(FakeEngine *engine, const char *variable)
{
    for (uint64_t at = 0, low = 0, high = 0; high != UINT64_MAX; at = high) {
        const Variable *found = binary_variable_at(engine->binary, at, &low, &high);
        if (found && strcmp(found->symbol, variable) == 0)
            return BIAS + found->address;
    }
    g_error("the engine has no %s", variable);
}

uint64_t address_of_function(FakeEngine *engine, const char *function)
{
    return BIAS + function_named(engine, function)->address;
}

uint64_t return_address_in(FakeEngine *engine, const char *function)
{
    return BIAS + function_named(engine, function)->address + 1;
}
