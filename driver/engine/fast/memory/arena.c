#include "driver/engine/fast/memory/arena.h"

#include <asm/hwcap2.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "driver/engine/fast/runtime/runtime.h"
#include "driver/engine/fast/runtime/shared.h"
#include "driver/gdb/breakpoints.h"
#include "driver/gdb/errors.h"
#include "driver/gdb/linux/procfs.h"
#include "driver/gdb/local/injection.h"
#include "driver/gdb/local/restoring.h"
#include "driver/gdb/memory.h"
#include "driver/gdb/registers.h"
#include "driver/gdb/target.h"
#include "driver/util/host_facts.h"

enum { NEAR_SIZE = 2 << 20, ALIGNMENT = 16, LAST_ERROR = 4095 };
enum { CONTEXT_GROWTH = 16 }; /* The room for contexts grows by one part in so many. */
#define FIXED_SIZE (ARENA_CONTEXTS - ARENA_CODE)
/* A forked child needs only the runtime, through which it passes at each hook. */
#define INHERITED_SIZE (64 << 10)
/* The file has room for 32,768 threads at once. It is sparse, and each context is mapped on
 * demand. */
#define FILE_SIZE (FIXED_SIZE + (INT64_C(1) << 15) * CONTEXT_SIZE)

/* Has the program make a system call. Returns false, with errno set, if the call fails. */
static bool call(Arena *arena, uint32_t thread, uint64_t number, const uint64_t arguments[6],
                 uint64_t *result)
{
    int64_t value = -EINTR;
    target_system_call(arena->target, thread, number, arguments, &value);
    errno = (int)-value;
    if (result)
        *result = (uint64_t)value;
    return value >= 0 || value < -LAST_ERROR;
}
#define CALL(arena, thread, result, number, ...)                                                   \
    call(arena, thread, number, (const uint64_t[6]){__VA_ARGS__}, result)

static bool map(Arena *arena, uint32_t thread, uint64_t file, uint64_t address, uint64_t size,
                int protection, uint64_t offset)
{
    return CALL(arena, thread, NULL, SYS_mmap, address, size, (uint64_t)protection,
                MAP_SHARED | MAP_FIXED_NOREPLACE, file, offset);
}

/* Maps the near spaces just below the executable and just above the libraries, where nothing
 * grows. */
static void map_near(Arena *arena, uint32_t thread, uint64_t file, const GArray *mappings)
{
    uint64_t places[ARENA_NEAR_SPACES] = {g_array_index(mappings, Mapping, 0).start - NEAR_SIZE};
    for (uint32_t i = 0; i < mappings->len; i++) {
        const Mapping *mapping = &g_array_index(mappings, Mapping, i);
        if (strcmp(mapping->path, "[stack]") == 0)
            break;
        places[1] = mapping->end;
    }
    for (size_t i = 0; i < ARENA_NEAR_SPACES; i++) {
        const uint64_t offset = ARENA_CODE_SIZE - (i + 1) * NEAR_SIZE;
        if (map(arena, thread, file, places[i], NEAR_SIZE, PROT_READ | PROT_EXEC, offset))
            arena->near[i] = (CodeSpace){places[i], arena->code + offset, NEAR_SIZE};
    }
}

static bool open_file(Arena *arena, uint64_t file)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", target_pid(arena->target), (int)file);
    arena->file = open(path, O_RDWR | O_CLOEXEC);
    if (arena->file >= 0 && limit.rlim_cur < FILE_SIZE) {
        errno = EFBIG; /* Growing the file past the limit would raise SIGXFSZ. */
        return false;
    }
    if (arena->file < 0 || ftruncate(arena->file, FILE_SIZE) != 0)
        return false;
    void *code = mmap(NULL, FIXED_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, arena->file, 0);
    arena->code = code == MAP_FAILED ? NULL : code;
    return arena->code != NULL;
}

/* Returns what could not be done, or NULL. */
static const char *map_all(Arena *arena, uint32_t thread, uint64_t file)
{
    const int32_t pid = target_pid(arena->target);
    const int32_t own_pid = procfs_own_id(pid);
    g_autoptr(GArray) mappings = procfs_mappings(pid);
    /* A forked child still has its parent's arena. */
    if (procfs_mapping_at(mappings, ARENA_PRIVATE))
        CALL(arena, thread, NULL, SYS_munmap, ARENA_PRIVATE, FILE_SIZE);
    if (mappings->len == 0 || !open_file(arena, file) ||
        !map(arena, thread, file, ARENA_SHARED, ARENA_CONTEXTS - ARENA_SHARED,
             PROT_READ | PROT_WRITE, ARENA_CODE_SIZE))
        return "share memory with the program";
    if (!map(arena, thread, file, ARENA_CODE, ARENA_CODE_SIZE, PROT_READ | PROT_EXEC, 0))
        return "map executable memory into the program";
    map_near(arena, thread, file, mappings);
    const uint64_t size = ARENA_CONTEXTS - ARENA_PRIVATE;
    target_note_own_page(arena->target, ARENA_PRIVATE);
    if (!CALL(arena, thread, NULL, SYS_mmap, ARENA_PRIVATE, MACHINE_PAGE, PROT_READ | PROT_WRITE,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, UINT64_MAX) ||
        !CALL(arena, thread, NULL, SYS_madvise, ARENA_PRIVATE, MACHINE_PAGE, MADV_WIPEONFORK) ||
        !CALL(arena, thread, NULL, SYS_madvise, ARENA_PRIVATE, size, MADV_DONTDUMP) ||
        !CALL(arena, thread, NULL, SYS_madvise, ARENA_PRIVATE + INHERITED_SIZE,
              size - INHERITED_SIZE, MADV_DONTFORK) ||
        !target_write(arena->target, ARENA_PRIVATE, &own_pid, sizeof own_pid))
        return "keep its memory from the program's children";
    return NULL;
}

static bool create(Arena *arena, uint32_t thread, GError **error)
{
    static const char name[] = SHARED_FILE_NAME;
    const Registers *registers = target_registers(arena->target, thread, REGISTER_BIT(X86_RSP));
    const uint64_t text = registers ? registers->general[X86_RSP] - RED_ZONE_SIZE - sizeof name : 0;
    const char *failed = "make a file in memory";
    uint64_t file = 0;
    const bool made = target_write(arena->target, text, name, sizeof name) &&
                      CALL(arena, thread, &file, SYS_memfd_create, text, MFD_CLOEXEC);
    if (made)
        failed = map_all(arena, thread, file);
    if (failed)
        g_set_error(error, TARGET_ERROR, TARGET_ERROR_FAILED, "it cannot %s (%s)", failed,
                    g_strerror(errno));
    if (made)
        CALL(arena, thread, NULL, SYS_close, file);
    return !failed;
}

static void fill(Arena *arena)
{
    const size_t size = runtime_address(runtime_end) - ARENA_CODE;
    g_assert(MACHINE_PAGE + size <= INHERITED_SIZE);
    memcpy(arena->code, runtime_start, size);
    arena->space =
        (CodeSpace){ARENA_CODE, arena->code, ARENA_CODE_SIZE - sizeof(char[2][NEAR_SIZE])};
    code_space_use(&arena->space, size);

    SharedState *shared = arena->shared = (SharedState *)(void *)arena_code_at(arena, ARENA_SHARED);
    for (size_t mode = 0; mode < G_N_ELEMENTS(shared->jump_tables); mode++)
        for (size_t i = 0; i < JUMP_TABLE_SIZE; i++)
            shared->jump_tables[mode][i] = runtime_address(runtime_miss);
    shared->epoch = 1;
    shared->headroom = UINT64_MAX;
}

static void publish_contexts(const Arena *arena)
{
    const uint64_t end = ARENA_CONTEXTS + (uint64_t)arena->contexts->len * CONTEXT_SIZE;
    target_write(arena->target, ARENA_PRIVATE + PRIVATE_CONTEXTS_END, &end, sizeof end);
}

bool arena_clear_gs(const Arena *arena, uint32_t thread)
{
    const Registers *registers = target_registers(arena->target, thread, REGISTER_BIT(X86_GS_BASE));
    const uint64_t offset = registers ? registers->general[X86_GS_BASE] - ARENA_CONTEXTS : 0;
    return registers && (offset >= FILE_SIZE - FIXED_SIZE || offset % CONTEXT_SIZE != 0 ||
                         target_set_register(arena->target, thread, X86_GS_BASE, 0));
}

void arena_set_flag(const Arena *arena, uint32_t offset)
{
    target_write(arena->target, ARENA_PRIVATE + offset, &(bool){true}, sizeof(bool));
}

/* glibc turns the shadow stack on before the program's own code runs, if a tunable asks for
 * that. */
static bool will_have_shadow_stack(GPid pid)
{
    g_autofree char *processor = NULL;
    return procfs_has_shadow_stack(pid) ||
           (procfs_mentions(pid, "environ", "SHSTK") &&
            g_file_get_contents("/proc/cpuinfo", &processor, NULL, NULL) &&
            strstr(processor, " user_shstk"));
}

Arena *arena_new(Target *target, uint32_t thread, GError **error)
{
    if (will_have_shadow_stack(target_pid(target))) {
        g_set_error_literal(error, TARGET_ERROR, TARGET_ERROR_FAILED,
                            "its calls and returns would not match the program's shadow stack");
        return NULL;
    }
    if (!(getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE)) {
        g_set_error_literal(error, TARGET_ERROR, TARGET_ERROR_FAILED,
                            "it needs Linux 5.9 or later, and a processor with FSGSBASE");
        return NULL;
    }
    if (!target_may_call(target, SYS_memfd_create, (const uint64_t[6]){0, MFD_CLOEXEC})) {
        g_set_error_literal(error, TARGET_ERROR, TARGET_ERROR_FAILED,
                            "the program's seccomp filter may forbid the calls that it needs");
        return NULL;
    }
    Arena *arena = g_new(Arena, 1);
    *arena = (Arena){target, -1, .contexts = g_ptr_array_new(), .spare = g_ptr_array_new()};
    if (!create(arena, thread, error)) {
        arena_free(arena);
        return NULL;
    }
    fill(arena);
    publish_contexts(arena);
    target_add_breakpoint(target, ARENA_PRIVATE + PRIVATE_BREAKPOINT);
    arena_clear_gs(arena, thread);
    return arena;
}

void arena_free(Arena *arena)
{
    for (uint32_t i = 0; i < arena->contexts->len; i++)
        munmap(arena->contexts->pdata[i], CONTEXT_SIZE);
    if (arena->code)
        munmap(arena->code, FIXED_SIZE);
    if (arena->file >= 0)
        close(arena->file);
    g_ptr_array_unref(arena->contexts);
    g_ptr_array_unref(arena->spare);
    g_free(arena);
}

/* The program has closed the arena's file, but mremap can still make its mapping longer. That call
 * takes a step in GDB, so a program with many threads gets room for several more, unless its
 * address space is limited. */
static bool add_context_room(Arena *arena, uint32_t thread)
{
    struct rlimit limit;
    const bool is_unlimited = prlimit(target_pid(arena->target), RLIMIT_AS, NULL, &limit) == 0 &&
                              limit.rlim_cur == RLIM_INFINITY;
    const uint32_t more = is_unlimited ? MAX(arena->context_room / CONTEXT_GROWTH, 1) : 1;
    const uint64_t size =
        ARENA_CONTEXTS - ARENA_SHARED + (uint64_t)arena->context_room * CONTEXT_SIZE;
    if (!CALL(arena, thread, NULL, SYS_mremap, ARENA_SHARED, size,
              size + (uint64_t)more * CONTEXT_SIZE))
        return false;
    arena->context_room += more;
    return true;
}

static ThreadContext *map_context(Arena *arena, uint32_t thread)
{
    const uint64_t self = ARENA_CONTEXTS + (uint64_t)arena->contexts->len * CONTEXT_SIZE;
    ThreadContext *context = MAP_FAILED;
    if (arena->contexts->len < arena->context_room || add_context_room(arena, thread))
        context = mmap(NULL, CONTEXT_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, arena->file,
                       (off_t)(self - ARENA_CODE));
    if (context == MAP_FAILED) {
        if (errno != EINTR)
            target_fail(arena->target,
                        "no memory for another of the program's threads (%s); try --engine step",
                        g_strerror(errno));
        return NULL;
    }
    context->self = self;
    context->owner = UINT64_MAX;
    context->rseq_cs_address = self + offsetof(ThreadContext, system_call);
    context->cursor = context->read = self + CONTEXT_RING + SEGMENT_START;
    g_ptr_array_add(arena->contexts, context);
    publish_contexts(arena);
    return context;
}

void arena_reserve_contexts(Arena *arena, uint32_t thread, uint32_t count)
{
    for (ThreadContext *context;
         arena->spare->len < count && (context = map_context(arena, thread));)
        g_ptr_array_add(arena->spare, context);
}

ThreadContext *arena_take_context(Arena *arena, uint32_t thread)
{
    if (arena->spare->len == 0)
        return map_context(arena, thread);
    return g_ptr_array_steal_index(arena->spare, arena->spare->len - 1);
}

void arena_return_context(Arena *arena, ThreadContext *context)
{
    context->owner = UINT64_MAX;
    context->request = context->waiting = 0;
    g_ptr_array_add(arena->spare, context);
}

void arena_wake(ThreadContext *context)
{
    if (SHARED_SWAP(context->waiting, 0))
        syscall(SYS_futex, &context->waiting, FUTEX_WAKE, 1);
}

void code_space_use(CodeSpace *space, uint64_t size)
{
    size = MIN((size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT, space->left);
    *space = (CodeSpace){space->address + size, space->bytes + size, space->left - size};
}

bool arena_has_room(Arena *arena, uint64_t size)
{
    if (arena->space.left < size)
        target_fail(arena->target,
                    "the program has run more code than the fast engine's %d MB can hold; choose "
                    "fewer functions",
                    ARENA_CODE_SIZE >> 20);
    return arena->space.left >= size;
}

DirectoryValue arena_look_up(const Arena *arena, uint32_t topic, uint64_t address)
{
    const DirectoryNode *node = directory_node(arena->shared, arena->code, topic, address);
    return (DirectoryValue){node ? node->value : 0};
}

void arena_publish(Arena *arena, uint32_t topic, uint64_t address, DirectoryValue value)
{
    DirectoryNode *node = directory_node(arena->shared, arena->code, topic, address);
    if (node) {
        SHARED_STORE(node->value, value.bits);
    } else if (arena_has_room(arena, sizeof *node)) {
        uint32_t *first = &arena->shared->directory[directory_bucket(topic, address)];
        *(DirectoryNode *)(void *)arena->space.bytes =
            (DirectoryNode){address, value.bits, topic, *first};
        SHARED_STORE(*first, (uint32_t)(arena->space.address - ARENA_CODE));
        code_space_use(&arena->space, sizeof *node);
    }
}

void arena_withdraw(Arena *arena, uint64_t start, uint64_t end)
{
    for (size_t i = 0; i < DIRECTORY_BUCKETS; i++) {
        for (uint32_t at = arena->shared->directory[i]; at;) {
            DirectoryNode *node = (DirectoryNode *)(void *)(arena->code + at);
            if (node->address >= start && node->address < end)
                SHARED_STORE(node->value, 0);
            at = node->next;
        }
    }
}
