#include "driver/tracer/loading.h"

#include <elf.h>
#include <string.h>

#include "driver/gdb/breakpoints.h"
#include "driver/gdb/memory.h"
#include "driver/gdb/registers.h"
#include "driver/gdb/target.h"
#include "driver/program/choice/known_allocators.h"
#include "driver/program/image/image.h"
#include "driver/symbols/elf/lazy_binding.h"
#include "driver/symbols/functions/functions.h"
#include "driver/tracer/engine.h"
#include "driver/tracer/hooks.h"
#include "driver/tracer/nondeterminism.h"
#include "driver/tracer/options.h"
#include "driver/tracer/platform.h"
#include "driver/tracer/resolvers.h"
#include "driver/tracer/scopes/switches.h"
#include "driver/tracer/scopes/windows.h"
#include "driver/tracer/state.h"
#include "driver/tracer/thread.h"
#include "driver/tracer/thread_calls.h"
#include "driver/util/compare.h"

/* With one of these, a function that is missing at the start may still turn up. */
static const char *const loading_symbols[] = {
    "dlopen", "dlmopen", "g_module_open", "execve",  "execv",   "execvp",
    "execl",  "execlp",  "execle",        "execvpe", "fexecve", "execveat",
};

/* For these functions, the C library loads converters, name services or the unwinder. */
static const char *const plugin_symbols[] = {
    "iconv_open",    "getpwnam",       "getpwnam_r",      "getpwuid",       "getpwuid_r",
    "getpwent",      "getgrnam",       "getgrnam_r",      "getgrgid",       "getgrgid_r",
    "getgrent",      "getgrouplist",   "initgroups",      "getspnam",       "getaddrinfo",
    "getnameinfo",   "gethostbyname",  "gethostbyname_r", "gethostbyname2", "gethostbyaddr",
    "getservbyname", "getprotobyname", "backtrace",       "pthread_cancel", "pthread_exit",
};

static void forget(const Trace *trace, uint64_t start, uint64_t end, bool is_gone)
{
    if (trace->engine->forget)
        trace->engine->forget(trace->engine, start, end, is_gone);
}

static void enter_at(Trace *trace, uint64_t address, bool is_call)
{
    Hook *hook = hooks_at(trace, address);
    hook->enters = true;
    hook->is_call |= is_call;
    trace->engine->arm(trace->engine, hook);
}

typedef struct {
    Trace *trace;
    const Module *module;
} AllocatorSearch;

static void hook_allocator(const Allocator *allocator, const Function *function, void *context)
{
    const AllocatorSearch *search = context;
    Trace *trace = search->trace;
    image_add_role(trace->image, search->module, function, ROLE_ALLOCATOR);
    Hook *hook = hooks_at(trace, search->module->bias + function->address);
    if (!hook->allocator) {
        hook->allocator = allocator;
        trace->engine->arm(trace->engine, hook);
    }
}

static void give_role(Trace *trace, Module *module, const Function *function, const Choice *choice)
{
    const Role role = choice->role;
    const uint64_t address = module->bias + function->address;
    if (function->kind == FUNCTION_RESOLVER) {
        Hook *hook = hooks_at(trace, address);
        hooks_watch(trace, hook, &hook->is_resolver, true);
        return;
    }
    if (role & (ROLE_OPENS | ROLE_CLOSES)) {
        windows_hook(trace, module, function, role);
        return;
    }
    image_add_role(trace->image, module, function, role);
    forget(trace, address, address + function->size, false);
    module->has_chosen |= role == ROLE_CHOSEN;
    if (role == ROLE_CHOSEN && function->kind != FUNCTION_COLD)
        enter_at(trace, address, function->kind != FUNCTION_OUTLINED);
    if (role == ROLE_ALLOCATOR && choice_keeps_arguments(function))
        hook_allocator(&choice->allocator, function, &(AllocatorSearch){trace, module});
}

static void hook_choice(Trace *trace, Module *module, Choice *choice)
{
    g_autoptr(GPtrArray) functions = choice_match(choice, module);
    for (uint32_t f = 0; f < functions->len; f++)
        give_role(trace, module, functions->pdata[f], choice);
}

/* Gives a module its inlined copies, and returns the set of functions that hold chosen ones. This
 * must come before any hook is armed, since arming decodes the module. */
static GHashTable *mark_copies(const Trace *trace, Module *module)
{
    GHashTable *hosts = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) roles = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < trace->options->choices->len; i++) {
        Choice *choice = trace->options->choices->pdata[i];
        g_autoptr(GPtrArray) copies = choice_match_inlined(choice, module);
        if (choice->role & (ROLE_OPENS | ROLE_CLOSES) && copies->len > 0)
            target_fail(trace->target,
                        "'%s' was inlined, so --from and --to would miss some of its entries; "
                        "rebuild with __attribute__((noinline)) on it",
                        pattern_text(choice->pattern));
        for (uint32_t c = 0; choice->role & (ROLE_CHOSEN | ROLE_SKIPPED) && c < copies->len; c++) {
            InlinedCopy *copy = copies->pdata[c];
            const uint32_t known = GPOINTER_TO_UINT(g_hash_table_lookup(roles, copy));
            g_hash_table_insert(roles, copy, GUINT_TO_POINTER(known | choice->role));
            if (choice->role == ROLE_CHOSEN)
                g_hash_table_add(hosts, (void *)copy->host);
        }
    }
    code_add_copies(trace->code, module, roles);
    return hosts;
}

/* The engines follow a host from its start, and the gate picks the inlined copies out of its
 * runs. */
static void hook_hosts(Trace *trace, Module *module, GHashTable *hosts)
{
    size_t count = 0;
    const Function *functions = binary_functions(module->binary, &count);
    for (size_t i = 0; g_hash_table_size(hosts) > 0 && i < count; i++) {
        const uint64_t address = module->bias + functions[i].address;
        const Hook *hook = hooks_find(trace, address);
        if (!g_hash_table_remove(hosts, &functions[i]) || (hook && hook->enters))
            continue;
        image_add_role(trace->image, module, &functions[i], ROLE_HOST);
        module->has_chosen = trace->needs_order = true;
        enter_at(trace, address, false);
    }
}

/* A stub may have been loaded long before the function that it leads to. */
static void skip_stubs(Trace *trace, const Choice *choice)
{
    const GPtrArray *modules = image_modules(trace->image);
    for (uint32_t m = 0; g_hash_table_size(choice->stubs) > 0 && m < modules->len; m++) {
        Module *module = modules->pdata[m];
        size_t count = 0;
        const Function *functions = binary_functions(module->binary, &count);
        for (const Function *stub = functions; stub < functions + count; stub++)
            if (stub->kind == FUNCTION_STUB && g_hash_table_contains(choice->stubs, stub->symbol))
                give_role(trace, module, stub, choice);
    }
}

static void unmark_lazy_entry(void *address, void *hook, void *unused)
{
    ((Hook *)hook)->binds = false;
}

/* With an LD_AUDIT library that hooks returns, the dynamic linker calls each function itself, as if
 * within the lookup. */
static bool audits_returns(const Module *module)
{
    return binary_function_by_symbol(module->binary, "la_x86_64_gnu_pltexit") ||
           binary_function_by_symbol(module->binary, "la_aarch64_gnu_pltexit");
}

static void hook_lazy_entries(Trace *trace, const Module *module)
{
    if (audits_returns(module)) {
        trace_note(trace,
                   "%s audits calls through the PLT, so it and the dynamic linker are counted",
                   binary_path(module->binary));
        trace->counts_binding = true;
        g_hash_table_foreach(trace->hooks, unmark_lazy_entry, NULL);
        return;
    }
    g_autoptr(GArray) entries = binary_lazy_entries(module->binary);
    for (uint32_t i = 0; i < entries->len; i++)
        hooks_at(trace, module->bias + g_array_index(entries, uint64_t, i))->binds = true;
}

static void hook_module(Trace *trace, Module *module, uint64_t linker_base)
{
    Binary *binary = module->binary;
    /* glibc's dynamic linker has private copies of malloc, memset and more; musl's is its libc. */
    const bool is_linker =
        linker_base && module->start == linker_base && !binary_function_by_symbol(binary, "printf");
    if (is_linker)
        trace->linker = module;
    if (trace->engine->load)
        trace->engine->load(trace->engine, module);
    g_autoptr(GHashTable) hosts = mark_copies(trace, module);
    for (uint32_t i = 0; i < trace->options->choices->len; i++) {
        Choice *choice = trace->options->choices->pdata[i];
        if (!is_linker || choice->role == ROLE_SKIPPED)
            hook_choice(trace, module, choice);
    }
    hook_hosts(trace, module, hosts);
    if (!trace->counts_binding)
        hook_lazy_entries(trace, module);
    switches_hook_module(trace, module);
    thread_calls_hook_module(trace, module);
    /* The dynamic linker calls this empty function around each change to the list of libraries. */
    Hook *loader = hooks_at_symbol(trace, module, "_dl_debug_state");
    if (loader)
        hooks_watch(trace, loader, &loader->is_loader, true);
    trace->platform->hook_module(trace, module);
    if (trace->options->heap && !is_linker)
        allocators_find(binary, hook_allocator, &(AllocatorSearch){trace, module});
}

bool loading_program_uses(const Trace *trace, const char *symbol)
{
    const GPtrArray *modules = image_modules(trace->image);
    for (uint32_t m = 0; m < modules->len; m++) {
        const Module *module = modules->pdata[m];
        const bool is_static = module->is_executable && !binary_interpreter(module->binary);
        if (!module->is_system &&
            (is_static ? binary_function_by_symbol(module->binary, symbol) != NULL
                       : binary_imports(module->binary, symbol)))
            return true;
    }
    return false;
}

/* libstdc++ is passed over, as it only converts text for locales that few programs use. */
static bool may_load_for_others(const Module *module)
{
    Binary *binary = module->binary;
    if (binary_imports(binary, "dlopen"))
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(plugin_symbols); i++)
        if (binary_imports(binary, plugin_symbols[i]))
            return !module->is_system || !binary_function_by_symbol(binary, "__cxa_throw");
    return false;
}

static bool may_load_more(const Trace *trace)
{
    const GPtrArray *modules = image_modules(trace->image);
    for (uint32_t m = 0; m < modules->len; m++)
        if (may_load_for_others(modules->pdata[m]))
            return true;
    for (size_t i = 0; i < G_N_ELEMENTS(loading_symbols); i++)
        if (loading_program_uses(trace, loading_symbols[i]))
            return true;
    return trace->options->follow != NULL;
}

static gboolean is_in_module(void *address, void *hook, void *module)
{
    return module_contains(module, GPOINTER_TO_SIZE(address));
}

static void unhook_modules(Trace *trace, const GPtrArray *modules)
{
    for (uint32_t i = 0; i < modules->len; i++) {
        Module *module = modules->pdata[i];
        target_clear_breakpoints(trace->target, module->start, module->end);
        if (trace->platform->unhook_module)
            trace->platform->unhook_module(trace, module);
        forget(trace, module->start, module->end, true);
        g_hash_table_foreach_remove(trace->hooks, is_in_module, module);
        trace_emit(trace, &(Event){EVENT_MODULE_UNLOAD, .module = module});
    }
}

/* The user's modules come before the system's. */
static int compare_system(const void *a, const void *b)
{
    return COMPARE((*(Module *const *)a)->is_system, (*(Module *const *)b)->is_system);
}

/* `starting` is the thread if it stands at a new program's first instruction, and else NULL. */
static void refresh(Trace *trace, const Thread *thread, Thread *starting)
{
    g_autoptr(GPtrArray) loaded = g_ptr_array_new();
    g_autoptr(GPtrArray) unloaded = g_ptr_array_new();
    const uint32_t id = thread->id;
    trace->platform->find_modules(trace, thread, loaded, unloaded);
    g_ptr_array_sort(loaded, compare_system); /* The sort is stable. */
    unhook_modules(trace, unloaded);
    if (starting && trace->engine->start)
        trace->engine->start(trace->engine, starting);
    for (uint32_t i = 0; i < loaded->len; i++) {
        Module *module = loaded->pdata[i];
        g_ptr_array_insert(trace->result->modules, module->is_executable ? 0 : -1, module);
        hook_module(trace, module, target_auxv(trace->target, id, AT_BASE));
        trace_emit(trace, &(Event){EVENT_MODULE_LOAD, .module = module});
    }
    for (uint32_t i = 0; loaded->len > 0 && i < trace->options->choices->len; i++)
        skip_stubs(trace, trace->options->choices->pdata[i]);
}

void loading_refresh(Trace *trace, const Thread *thread)
{
    refresh(trace, thread, NULL);
}

void loading_end_program(Trace *trace)
{
    g_autoptr(GPtrArray) unloaded = g_ptr_array_new();
    image_clear(trace->image, unloaded);
    unhook_modules(trace, unloaded);
    g_hash_table_remove_all(trace->hooks);
    trace->linker = NULL;
    windows_end_program(trace);
    for (uint32_t i = 0; i < trace->options->choices->len; i++)
        ((Choice *)trace->options->choices->pdata[i])->in_user_code = false;
}

static bool is_being_attached(const Trace *trace)
{
    return trace->options->launch.pid && !trace->is_set_up;
}

static void check_choices(Trace *trace)
{
    for (uint32_t i = 0; i < trace->options->choices->len; i++) {
        Choice *choice = trace->options->choices->pdata[i];
        if (choice->functions->len == 0 && choice->copies->len == 0 && trace->linker) {
            hook_choice(trace, trace->linker, choice);
            if (choice->functions->len > 0)
                trace_note(trace, "'%s' is in the dynamic linker, whose start-up is not counted",
                           pattern_text(choice->pattern));
        }
        /* A misspelt name must not keep stepcount waiting in a process that never ends. */
        if (choice_is_found(choice) || (!is_being_attached(trace) && may_load_more(trace)))
            continue;
        g_autofree char *message =
            choice_explain_missing(choice, trace->result->modules, trace->options->launch.argv[0]);
        target_fail(trace->target, "%s", message);
    }
}

static bool resolve(Trace *trace, const Thread *thread, Hook *hook)
{
    uint64_t address = 0;
    if (!resolvers_run(trace, thread, hook->address, &address))
        return false;
    hooks_watch(trace, hook, &hook->is_resolver, false);
    const Module *home = image_module_at(trace->image, hook->address);
    const Function *resolver = binary_function_at(home->binary, hook->address - home->bias);
    Module *module = image_module_at(trace->image, address);
    const Function *variant = module->binary && !module->is_vdso
                                  ? binary_function_at(module->binary, address - module->bias)
                                  : NULL;
    if (!variant && module == home)
        target_fail(trace->target,
                    "the variant of '%s' that this processor runs has neither a symbol nor an "
                    "unwinding table in %s; link statically, or choose its caller",
                    resolver->symbol, binary_path(home->binary));
    for (uint32_t i = 0; variant && i < trace->options->choices->len; i++) {
        Choice *choice = trace->options->choices->pdata[i];
        if (g_ptr_array_find(choice->functions, resolver, NULL)) {
            resolvers_find_aliases(trace, thread, choice, home, resolver, address);
            g_ptr_array_add(choice->functions, (void *)variant);
            give_role(trace, module, variant, choice);
        }
    }
    return true;
}

static void resolve_all(Trace *trace, const Thread *thread)
{
    g_autoptr(GList) hooks = g_hash_table_get_values(trace->hooks);
    for (const GList *item = hooks; item; item = item->next)
        if (((Hook *)item->data)->is_resolver)
            resolve(trace, thread, item->data);
}

/* The libraries are loaded and the program's own code has not run, so this is the last moment to
 * refuse a name that matches nothing. */
static void reach_program_entry(Trace *trace, const Thread *thread, Hook *hook)
{
    loading_refresh(trace, thread);
    hooks_watch(trace, hook, &hook->is_program_entry, false);
    if (trace->whole_program && !trace->windows.are_used) {
        hook->enters = true;
        hook->is_call = trace->regions == 0;
    }
    /* The resolvers are run now, for two reasons. A remote target's libraries are only seen once
     * theirs have run. And one that waited for a first call would have its variant patched while
     * threads are running. */
    if (trace->linker)
        resolve_all(trace, thread);
    check_choices(trace);
}

/* A server may have attached to a running process. */
static bool is_under_way(const Trace *trace, uint64_t pc, uint64_t entry)
{
    const Module *linker = trace->linker;
    return trace->platform->may_be_under_way &&
           pc != (linker ? (linker->bias + binary_entry(linker->binary)) & ~UINT64_C(1) : entry);
}

void loading_start_program(Trace *trace, Thread *thread, bool is_forked)
{
    refresh(trace, thread, thread);
    const uint64_t pc = target_pc(trace->target, thread->id);
    /* On Arm, the entry point's low bit marks Thumb code. */
    const uint64_t entry = target_auxv(trace->target, 0, AT_ENTRY) &
                           ~(uint64_t)decoder_has_modes(code_decoder(trace->code));
    const Module *executable = image_module_at(trace->image, entry);
    if (target_is_bare(trace->target)) {
        check_choices(trace);
        if (trace->whole_program)
            hooks_at(trace, pc)->enters = hooks_at(trace, pc)->is_call = true;
        return;
    }
    if (!executable->binary ||
        strcmp(binary_arch(executable->binary), code_arch(trace->code)) != 0) {
        target_fail(trace->target,
                    "the program went on to run another that is not a readable %s executable",
                    code_arch(trace->code));
        return;
    }
    if (is_forked || is_being_attached(trace) || is_under_way(trace, pc, entry)) {
        resolve_all(trace, thread);
        if (!is_forked)
            check_choices(trace);
        if (trace->whole_program && !is_being_attached(trace))
            hooks_at(trace, pc)->enters = true;
        return;
    }
    Hook *hook = hooks_at(trace, entry);
    hooks_watch(trace, hook, &hook->is_program_entry, true);
}

bool loading_handle_hook(Trace *trace, Thread *thread)
{
    Hook *hook =
        g_hash_table_lookup(trace->hooks, GSIZE_TO_POINTER(target_pc(trace->target, thread->id)));
    if (hook && trace->platform->handle_hook && !trace->platform->handle_hook(trace, thread, hook))
        return false;
    if (hook && !thread_calls_handle_hook(trace, thread, hook))
        return false;
    if (hook && hook->is_loader)
        loading_refresh(trace, thread);
    if (hook && hook->is_program_entry)
        reach_program_entry(trace, thread, hook);
    if (hook)
        variation_handle_hook(trace, thread, hook);
    return !hook || !hook->is_resolver || resolve(trace, thread, hook);
}
