/* llvm-mca misjudges three kinds of instruction.
 *
 * Pushes and pops: it has each wait for the stack pointer from the one before, for the whole
 * latency of a load or a store. A real processor's stack engine follows that pointer while
 * decoding. They become loads and stores whose address waits for nothing.
 *
 * Calls: it charges 100 cycles for the callee that it cannot see. They become a store and a jump.
 *
 * Gathers: it has the next use of the mask or of the destination register wait for the whole
 * latency, although the mask only ends as zero and the old destination is merged in last. Its
 * models of AMD's processors take a gather or a scatter for a single access. */
#include "reports/cpu/mca_x86.h"

#include <string.h>

#define STACK_SLOT "qword ptr [rip]"
/* Compilers leave the MMX registers unused, so this one can carry a value from memory to memory. */
#define SCRATCH "mm7"

static void append_copy(McaSource *source, const char *to, const char *from)
{
    if (strchr(to, '[') && strchr(from, '[')) {
        mca_source_add(source, "movq " SCRATCH ", qword ptr %s", strchr(from, '['));
        mca_source_add_extra(source, "movq qword ptr %s, " SCRATCH, strchr(to, '['));
    } else {
        mca_source_add(source, "mov %s, %s", to, from);
    }
}

static bool append_stack_operation(McaSource *source, const char *text)
{
    if (g_str_equal(text, "leave")) {
        mca_source_add_extra(source, "mov rsp, rbp");
        append_copy(source, "rbp", STACK_SLOT);
        return true;
    }
    const bool is_push = g_str_has_prefix(text, "push ");
    if (!is_push && !g_str_has_prefix(text, "pop "))
        return false;
    const char *operand = strchr(text, ' ') + 1;
    /* A register gives the access its size. */
    const char *slot = g_ascii_islower(*operand) ? "[rip]" : STACK_SLOT;
    if (g_str_has_prefix(operand, "0xffffffff"))
        operand = "-1";
    append_copy(source, is_push ? slot : operand, is_push ? operand : slot);
    return true;
}

static void append_call(McaSource *source, const char *text)
{
    const char *operand = strchr(text, ' ');
    g_autofree char *jump = g_strconcat("jmp", operand ? operand : " target", NULL);
    mca_source_add_extra(source, "mov " STACK_SLOT ", 0");
    mca_source_add_with_label(source, jump);
}

/* A gather or a scatter. The registers are names such as "ymm3", and `address` is in brackets. */
typedef struct {
    const char *mnemonic, *data, *address, *index, *mask;
} VectorAccess;

static uint32_t register_bytes(const char *name)
{
    return *name == 'z' ? 64 : *name == 'y' ? 32 : 16;
}

/* The mnemonic ends in the type of an index and then that of an element, as in "qd" and "dps". */
static uint32_t count_elements(const VectorAccess *access)
{
    const char *types = g_strrstr(access->mnemonic, "er") + strlen("er");
    const uint32_t index_size = *types == 'q' ? 8 : 4;
    const uint32_t size = g_str_equal(types + 1, "q") || g_str_equal(types + 1, "pd") ? 8 : 4;
    return MIN(register_bytes(access->index) / index_size, register_bytes(access->data) / size);
}

/* Gives a register a value that waits for nothing. llvm-mca does not know the zeroing idioms of
 * every processor. */
static void append_fresh_value(McaSource *source, const char *name)
{
    if (*name == 'k')
        mca_source_add_extra(source, "kmovw %s, esp", name);
    else
        mca_source_add_extra(source, "vmovd x%s, esp", name + 1);
}

/* The accesses keep the base register, and a gather's result still waits for its indexes. */
static void append_elements(McaSource *source, const VectorAccess *access, bool is_gather)
{
    g_auto(GStrv) base = mca_match("^\\[([er][a-z0-9]+) ", access->address);
    const char *pointer = base ? base[1] : "rip", *data = access->data + 1;
    /* This instruction fails the basic block on a processor that has no AVX-512. */
    if (*access->mask == 'k')
        mca_source_add_extra(source, "vpord z%s, z%s, z%s", data, access->index + 1,
                             is_gather ? access->index + 1 : data);
    else
        mca_source_add_extra(source, "vmovaps x%s, x%s", data, access->index + 1);
    /* An insertion costs more than a plain load. With this many of them, Zen 3 gets 3, 6 and 10
     * cycles for 2, 4 and 8 elements, where timed loops take 4, 5, and 8 to 10. */
    const uint32_t count = count_elements(access), insertions = count / 2 + 2;
    for (uint32_t i = 0; i < count; i++)
        if (!is_gather)
            mca_source_add_extra(source, "vpextrd dword ptr [%s], x%s, 1", pointer, data);
        else if (i < insertions)
            mca_source_add_extra(source, "vpinsrd x%s, x%s, dword ptr [%s], 1", data, data,
                                 pointer);
        else
            mca_source_add_extra(source, "vorps x%s, x%s, xmmword ptr [%s]", data, data, pointer);
}

/* The address goes without a size, since LLVM's versions do not agree on which one it has. */
static bool append_gather(McaSource *source, const char *text)
{
    g_auto(GStrv) parts = mca_match("^(vp?gather[dq]\\w+) ([xyz]mm\\d+)(?: ?\\{(k\\d)\\})?, "
                                    "[^[]*(\\[.*([xyz]mm\\d+).*\\])(?:, ([xy]mm\\d+))?$",
                                    text);
    if (!parts || !*parts[3] == !*parts[6])
        return false;
    const VectorAccess access = {parts[1], parts[2], parts[4], parts[5], parts[*parts[3] ? 3 : 6]};
    if (source->fails_probe) {
        append_elements(source, &access, true);
        return true;
    }
    append_fresh_value(source, access.data);
    if (*access.mask == 'k')
        mca_source_add(source, "%s %s {%s}, %s", access.mnemonic, access.data, access.mask,
                       access.address);
    else
        mca_source_add(source, "%s %s, %s, %s", access.mnemonic, access.data, access.address,
                       access.mask);
    append_fresh_value(source, access.mask);
    return true;
}

static bool append_scatter(McaSource *source, const char *text)
{
    g_auto(GStrv) parts = mca_match("^(vp?scatter[dq]\\w+) [^[]*(\\[.*([xyz]mm\\d+).*\\]) ?"
                                    "\\{(k\\d)\\}, ([xyz]mm\\d+)$",
                                    text);
    if (!parts)
        return false;
    const VectorAccess access = {parts[1], parts[5], parts[2], parts[3], parts[4]};
    if (source->fails_probe) {
        append_elements(source, &access, false);
        return true;
    }
    mca_source_add(source, "%s %s {%s}, %s", access.mnemonic, access.address, access.mask,
                   access.data);
    append_fresh_value(source, access.mask);
    return true;
}

/* These prefixes of a jump cost nothing, and LLVM rejects them or counts them as instructions. */
static const char *skip_hints(const ProfileInstruction *row)
{
    const char *text = row->text;
    while (g_str_has_prefix(text, "bnd ") || g_str_has_prefix(text, "notrack ") ||
           (instruction_is_of(row, "return") && g_str_has_prefix(text, "rep") && strchr(text, ' ')))
        text = strchr(text, ' ') + 1;
    return text;
}

void mca_x86_append(McaSource *source, const ProfileInstruction *row)
{
    const char *text = skip_hints(row);
    if (instruction_is_of(row, "call"))
        append_call(source, text);
    else if (!append_stack_operation(source, text) &&
             !(strstr(text, "gather") && append_gather(source, text)) &&
             !(strstr(text, "scatter") && append_scatter(source, text)))
        mca_source_add_plain(source, row, text);
}
