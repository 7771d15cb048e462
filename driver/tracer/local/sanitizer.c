#include "driver/tracer/local/sanitizer.h"

#include <string.h>

#include "driver/program/image/blocks.h"
#include "driver/program/image/image.h"
#include "driver/symbols/elf/contents.h"
#include "driver/symbols/functions/functions.h"
#include "driver/tracer/hooks.h"
#include "driver/tracer/options.h"
#include "driver/tracer/state.h"

static const char stop_the_world[] =
    "_ZN11__sanitizer12StopTheWorldEPFvRKNS_20SuspendedThreadsListEPvES3_";

/* In a stripped runtime, the check is the function that __lsan_do_leak_check jumps to. */
static Hook *find_check(Trace *trace, const Module *module)
{
    const Function *public = binary_function_by_symbol(module->binary, "__lsan_do_leak_check");
    Hook *hook = public ? hooks_at_symbol(trace, module, stop_the_world) : NULL;
    if (!public || hook)
        return hook;
    const uint64_t start = module->bias + public->address;
    const BasicBlock *block;
    for (uint64_t at = start;
         at - start < public->size && (block = image_block(trace->image, at));) {
        const Site *last = block_last(block);
        const Flow flow = last->instruction.flow;
        if ((flow == FLOW_JUMP || flow == FLOW_BRANCH) && !last->instruction.indirect &&
            site_target(last) - start >= public->size)
            return hooks_at(trace, site_target(last));
        at = site_next(last);
    }
    return NULL;
}

static gboolean checks_leaks(void *address, void *hook, void *unused)
{
    return ((const Hook *)hook)->checks_leaks;
}

bool sanitizer_will_check(const Trace *trace)
{
    return g_hash_table_find(trace->hooks, checks_leaks, NULL) != NULL;
}

/* A runtime that was linked in and then stripped can only be recognised by its messages. */
static bool has_stripped_runtime(const Module *module)
{
    static const char message[] = "LeakSanitizer has encountered a fatal error";
    size_t count = 0;
    const Segment *segments = binary_segments(module->binary, &count);
    if (!module->is_executable || !binary_imports(module->binary, "dlsym"))
        return false;
    for (const Segment *segment = segments; segment < segments + count; segment++) {
        size_t size = 0;
        const uint8_t *bytes = binary_bytes_at(module->binary, segment->address, &size);
        if (bytes && !segment->executable && memmem(bytes, size, message, strlen(message)))
            return true;
    }
    return false;
}

void sanitizer_hook_module(Trace *trace, const Module *module)
{
    const GPtrArray *modules = image_modules(trace->image);
    Hook *check = find_check(trace, module);
    const bool has_exit = binary_function_by_symbol(module->binary, "exit");
    if (has_exit && !sanitizer_will_check(trace) && has_stripped_runtime(modules->pdata[0])) {
        Hook *exit = hooks_at_symbol(trace, module, "exit");
        hooks_watch(trace, exit, &exit->checks_leaks, true);
        return;
    }
    if (check)
        hooks_watch(trace, check, &check->checks_leaks, true);
    if ((!check && !has_exit) || !sanitizer_will_check(trace))
        return;
    for (uint32_t i = 0; i < modules->len; i++) {
        Hook *exit = hooks_at_symbol(trace, modules->pdata[i], "exit");
        if (exit)
            hooks_watch(trace, exit, &exit->exits, true);
    }
}

void sanitizer_handle_hook(Trace *trace, const Hook *hook)
{
    trace->is_exiting |= hook->exits;
    if (!hook->checks_leaks)
        return;
    if (!trace->is_exiting || trace_is_in_region(trace))
        trace_cut_short(trace, "counting ended at LeakSanitizer's check, which cannot run under a "
                               "debugger; ASAN_OPTIONS=detect_leaks=0 leaves the check out");
    trace_detach(trace);
}
