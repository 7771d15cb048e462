/* The programs of tests/programs/inference run, under QEMU if they must, and print where their
 * variables were and how their blocks were allocated. The inference must tell the same from their
 * files alone. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "driver/decode/decoder.h"
#include "driver/symbols/elf/contents.h"
#include "driver/symbols/elf/mapping_symbols.h"
#include "driver/symbols/functions/functions.h"
#include "driver/typeinfer/type_inference.h"

#define PROGRAMS "tests/programs/inference/"

enum { PLACE_WORDS = 3, MAX_FRAMES = 64 };

typedef struct {
    uint32_t frame_count;
    uint64_t frames[MAX_FRAMES];
    const Module *modules[MAX_FRAMES];
} Backtrace;

typedef struct {
    const char *compiler, *options, *source;
    uint32_t slots, blocks; /* The program prints this many facts of each kind. */
    /* These select QEMU and the cross tools, and are NULL for a native build. */
    const char *machine, *triple;
} Build;

typedef struct {
    Code *code;
    TypeInference *inference;
    GHashTable *modules; /* The key is a module's path. */
    GPtrArray *backtraces;
    bool has_debug_info;
    uint32_t failures;
} Subject;

static char *folder;

G_GNUC_PRINTF(1, 2) static char *run(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *command = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    char *output = NULL;
    g_autofree char *errors = NULL;
    int status = -1;
    g_spawn_command_line_sync(command, &output, &errors, &status, NULL);
    if (status != 0)
        fail_msg("%s failed: %s", command, errors);
    return output;
}

static int make_folder(void **state)
{
    folder = g_dir_make_tmp("stepcount-inference-XXXXXX", NULL);
    g_free(run("cc -O0 -fPIC -c " PROGRAMS "witness.c -o '%s/witness.o'", folder));
    return 0;
}

static int remove_folder(void **state)
{
    g_free(run("rm -r '%s'", folder));
    g_free(folder);
    return 0;
}

#define CHECK(subject, condition, format, ...)                                                     \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            print_error(format ": not " #condition "\n", __VA_ARGS__);                             \
            (subject)->failures++;                                                                 \
        }                                                                                          \
    } while (0)

static uint64_t number(const char *word)
{
    return g_ascii_strtoull(word, NULL, 10);
}

static const Module *module_of(Subject *subject, char **place)
{
    Module *module = g_hash_table_lookup(subject->modules, place[0]);
    if (module)
        return module;
    Binary *binary = binary_open(place[0], NULL);
    assert_non_null(binary);
    code_keep_binary(subject->code, binary);
    size_t count;
    const Segment *segments = binary_segments(binary, &count);
    const uint64_t bias = number(place[1]);
    module = code_add_module(
        subject->code, &(Module){binary, bias, bias + segments[0].address,
                                 bias + segments[count - 1].address + segments[count - 1].size,
                                 .is_system = !g_str_has_prefix(place[0], folder)});
    g_hash_table_insert(subject->modules, g_strdup(place[0]), module);
    return module;
}

static void check_slot(Subject *subject, char **words)
{
    const uint64_t address = number(words[2]), size = number(words[3]), cfa = number(words[4]);
    const Module *module = module_of(subject, words + 5);
    uint64_t pc = number(words[7]);
    const Function *holder = binary_function_at(module->binary, pc - module->bias);
    const char *function = holder->symbol;
    /* A leaf gives only its entry, with a bit for Thumb. Its variable is declared further on. */
    const uint64_t entry = module->bias + holder->address;
    const bool is_leaf = (pc | 1) == (entry | 1);
    while (is_leaf && pc + 1 < entry + holder->size &&
           inference_slots(subject->inference, module, pc)->len == 0)
        pc++;
    const GArray *slots = inference_slots(subject->inference, module, pc);
    assert_ptr_equal(inference_slots(subject->inference, module, pc), slots);
    uint32_t overlapping = 0;
    for (uint32_t i = 0; i < slots->len; i++) {
        const FrameSlot *slot = &g_array_index(slots, FrameSlot, i);
        const uint64_t start = frame_address_resolve(&slot->address, cfa);
        CHECK(subject, size || !g_str_equal(slot->variable->name, words[1]), "%s", function);
        if (start >= address + size || start + slot->part_size <= address)
            continue;
        overlapping++;
        CHECK(subject, g_str_equal(slot->variable->name, words[1]), "%s", function);
        CHECK(subject, start == address && slot->part_size == size, "%s", function);
    }
    CHECK(subject, overlapping == (size && subject->has_debug_info), "%s in %s", words[1],
          function);
}

static bool offers(const AllocationName *allocation, const char *type)
{
    for (uint32_t i = 0; i < allocation->pointers->len; i++)
        if (g_str_equal(g_array_index(allocation->pointers, TypedPointer, i).target->name, type))
            return true;
    return false;
}

static bool is_listed(const char *name, const char *list)
{
    g_auto(GStrv) names = g_strsplit(list, "|", 0);
    return g_strv_contains((const char *const *)names, name);
}

static void check_block(Subject *subject, char **words)
{
    Backtrace *backtrace = g_new0(Backtrace, 1);
    g_ptr_array_add(subject->backtraces, backtrace);
    for (char **place = words + 5; *place; place += PLACE_WORDS) {
        backtrace->modules[backtrace->frame_count] = module_of(subject, place);
        backtrace->frames[backtrace->frame_count++] = number(place[2]);
    }
    const AllocationName *allocation = inference_allocation_name(
        subject->inference,
        &(AllocationFrames){backtrace->frame_count, backtrace->frames, backtrace->modules},
        number(words[4]));
    const char *name = allocation->name ? allocation->name : "-", *type = words[2];
    if (!subject->has_debug_info) {
        CHECK(subject, !allocation->name && allocation->pointers->len == 0, "%s", words[1]);
        CHECK(subject, allocation->frame_count >= number(words[3]), "%s", words[1]);
        return;
    }
    CHECK(subject, is_listed(name, words[1]), "%s for %s", name, words[1]);
    CHECK(subject, !number(words[3]) || allocation->frame_count == number(words[3]),
          "%s, in %u frames", words[1], allocation->frame_count);
    if (*type == '-')
        CHECK(subject, allocation->pointers->len == 0, "%s", words[1]);
    else if (*type == '!')
        CHECK(subject, !offers(allocation, type + 1), "%s", words[1]);
    else
        CHECK(subject, offers(allocation, type), "%s, %s", words[1], type);
}

/* Returns the PointerUse of the function's first access of two bytes. */
static const PointerUse *find_use(Subject *subject, const Module *module, const char *symbol)
{
    g_autoptr(Decoder) decoder = decoder_new(binary_arch(module->binary), NULL);
    const Function *function = binary_function_by_symbol(module->binary, symbol);
    for (uint64_t at = function->address; at < function->address + function->size;) {
        Site *site = code_add_site(subject->code);
        site->module = module;
        site->address = module->bias + at;
        size_t size;
        const uint8_t *bytes = binary_bytes_at(module->binary, at, &size);
        decoder_decode_in(decoder, binary_is_thumb(module->binary, at) ? DECODE_THUMB : 0, bytes,
                          size, at, &site->instruction);
        if (site->instruction.operand_count && site->instruction.operands[0].size == 2)
            return inference_use(subject->inference, site, 0);
        at += site->instruction.length;
    }
    fail_msg("%s has no such access", symbol);
    return NULL;
}

static void check_uses(Subject *subject, const Module *module)
{
    static const struct {
        const char *function, *name;
        bool is_exact;
    } rows[] = {
        {"use_parameter", "node", true},
        {"use_index", "nodes", false},
        {"use_chain", "table->buckets[]->next", true},
        {"use_global", "*current->buckets", true},
        {"use_result", "make_node()", true},
        {"use_loop", "nodes", false},
        {"use_untyped", NULL},
    };
    const int64_t long_size = g_str_equal(binary_arch(module->binary), "arm") ? 4 : 8;
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const char *function = rows[i].function;
        const PointerUse *use = find_use(subject, module, function);
        CHECK(subject, !use == !(rows[i].name && subject->has_debug_info), "%s", function);
        if (!use || !rows[i].name)
            continue;
        const TypedPointer *pointer = &use->pointer;
        CHECK(subject, g_str_equal(pointer->name, rows[i].name), "%s", pointer->name);
        CHECK(subject, g_str_equal(pointer->target->name, "struct node"), "%s", function);
        CHECK(subject, g_str_equal(pointer->place.function, function), "%s", function);
        CHECK(subject, use->is_exact == rows[i].is_exact, "%s", function);
        CHECK(subject, !use->is_exact || use->offset == long_size, "%s", function);
    }
}

static bool has_tool(const char *prefix, const char *suffix)
{
    g_autofree char *name = g_strconcat(prefix, suffix, NULL);
    g_autofree char *path = g_find_program_in_path(name);
    return path != NULL;
}

static char *run_native(const Build *build, const char *app)
{
    g_free(run("%s %s " PROGRAMS "%s '%s/witness.o' -ldl -o '%s'", build->compiler, build->options,
               build->source, folder, app));
    return run("'%s'", app);
}

static char *run_foreign(const Build *build, const char *app)
{
    const char *triple = build->triple;
    g_free(run("%s-gcc -O0 -fPIC -funwind-tables -c " PROGRAMS "witness.c -o '%s.o'", triple, app));
    const bool is_clang = g_str_has_prefix(build->compiler, "clang");
    g_autofree char *compiler = is_clang
                                    ? g_strdup_printf("%s --target=%s", build->compiler, triple)
                                    : g_strdup_printf("%s-%s", triple, build->compiler);
    g_free(run("%s %s -funwind-tables " PROGRAMS "%s '%s.o' -ldl -o '%s'", compiler, build->options,
               build->source, app, app));
    return run("qemu-%s -L /usr/%s -E LD_LIBRARY_PATH=/usr/%s/lib '%s'", build->machine, triple,
               triple, app);
}

static void test_build(void **state)
{
    const Build *build = *state;
    if (!has_tool(build->compiler, "") ||
        (build->triple && !(has_tool(build->triple, "-gcc") && has_tool("qemu-", build->machine))))
        skip();
    g_autofree char *app = g_build_filename(folder, "app", NULL);
    g_autofree char *output = build->triple ? run_foreign(build, app) : run_native(build, app);

    g_autoptr(Code) code = code_new(decoder_new("x86-64", NULL), true);
    g_autoptr(GHashTable) modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) backtraces = g_ptr_array_new_with_free_func(g_free);
    Subject subject = {code, inference_new(), modules, backtraces,
                       strstr(build->options, "-g") != NULL};
    g_auto(GStrv) lines = g_strsplit(g_strchomp(output), "\n", 0);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) words = g_strsplit(*line, "\t", 0);
        (g_str_equal(words[0], "slot") ? check_slot : check_block)(&subject, words);
    }
    if (g_str_equal(build->source, "plain.c"))
        check_uses(&subject, g_hash_table_lookup(modules, app));
    inference_free(subject.inference);
    assert_int_equal(subject.failures, 0);
    assert_int_equal(backtraces->len, build->blocks);
    assert_int_equal(g_strv_length(lines), build->slots + build->blocks);
}

#define BUILD(compiler, options, ...)                                                              \
    {                                                                                              \
        compiler " " options " " #__VA_ARGS__, test_build, NULL, NULL, &(Build)                    \
        {                                                                                          \
            compiler, options, __VA_ARGS__                                                         \
        }                                                                                          \
    }
#define PLAIN "plain.c", 18, 18
#define CLASSES "classes.cpp", 1, 5
#define AARCH64 "plain.c", 17, 18, "aarch64", "aarch64-linux-gnu"
#define ARM "plain.c", 18, 17, "arm", "arm-linux-gnueabihf"
#define RISCV "plain.c", 17, 17, "riscv64", "riscv64-linux-gnu"

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUILD("gcc", "-O0 -gdwarf-4 -fno-pie -no-pie", PLAIN),
        BUILD("gcc", "-O2 -gdwarf-5 -fstack-clash-protection", PLAIN),
        BUILD("gcc", "-O2", PLAIN),
        BUILD("clang", "-O0 -gdwarf-5", PLAIN),
        BUILD("clang", "-O2 -gdwarf-4 -fstack-clash-protection -fno-pie -no-pie", PLAIN),
        BUILD("g++", "-O0 -gdwarf-5", CLASSES),
        BUILD("g++", "-O2 -gdwarf-4 -fno-pie -no-pie", CLASSES),
        BUILD("clang++", "-O0 -gdwarf-4", CLASSES),
        BUILD("clang++", "-O2 -gdwarf-5", CLASSES),
        BUILD("gcc", "-O0 -g", AARCH64),
        BUILD("clang", "-O2 -g -fno-pie -no-pie", AARCH64),
        BUILD("gcc", "-O0 -g -mthumb", ARM),
        BUILD("gcc", "-O2 -g -marm -fno-pie -no-pie", ARM),
        BUILD("clang", "-O2 -g -mthumb", ARM),
        BUILD("gcc", "-O2 -g -fno-pie -no-pie", RISCV),
        BUILD("clang", "-O0 -gdwarf-4 -mno-relax", RISCV),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
