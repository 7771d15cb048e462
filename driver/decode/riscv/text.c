/* A compressed instruction comes here as what it expands to, so that both forms have one name, as
 * in objdump's listings. */
#include "driver/decode/riscv/text.h"

#include <inttypes.h>

#include "driver/decode/instruction_text.h"
#include "driver/decode/riscv/encoding.h"
#include "driver/decode/riscv/mnemonics.h"

enum { DYNAMIC_ROUNDING = 7 };

static const char *const general_names[RISCV_REGISTER_COUNT] = {
    "zero", "ra", "sp", "gp", "tp",  "t0",  "t1", "t2", "s0", "s1", "a0",
    "a1",   "a2", "a3", "a4", "a5",  "a6",  "a7", "s2", "s3", "s4", "s5",
    "s6",   "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6",
};

static const char *const float_names[RISCV_REGISTER_COUNT] = {
    "ft0", "ft1", "ft2", "ft3", "ft4",  "ft5",  "ft6", "ft7", "fs0",  "fs1",  "fa0",
    "fa1", "fa2", "fa3", "fa4", "fa5",  "fa6",  "fa7", "fs2", "fs3",  "fs4",  "fs5",
    "fs6", "fs7", "fs8", "fs9", "fs10", "fs11", "ft8", "ft9", "ft10", "ft11",
};

/* These are the CSRs that programs and start-up code commonly use. */
static const struct {
    uint16_t number;
    const char *name;
} csrs[] = {
    {0x001, "fflags"},   {0x002, "frm"},       {0x003, "fcsr"},       {0x100, "sstatus"},
    {0x104, "sie"},      {0x105, "stvec"},     {0x106, "scounteren"}, {0x140, "sscratch"},
    {0x141, "sepc"},     {0x142, "scause"},    {0x143, "stval"},      {0x144, "sip"},
    {0x180, "satp"},     {0x300, "mstatus"},   {0x301, "misa"},       {0x302, "medeleg"},
    {0x303, "mideleg"},  {0x304, "mie"},       {0x305, "mtvec"},      {0x306, "mcounteren"},
    {0x340, "mscratch"}, {0x341, "mepc"},      {0x342, "mcause"},     {0x343, "mtval"},
    {0x344, "mip"},      {0x3a0, "pmpcfg0"},   {0x3b0, "pmpaddr0"},   {0xb00, "mcycle"},
    {0xb02, "minstret"}, {0xb80, "mcycleh"},   {0xb82, "minstreth"},  {0xc00, "cycle"},
    {0xc01, "time"},     {0xc02, "instret"},   {0xc80, "cycleh"},     {0xc81, "timeh"},
    {0xc82, "instreth"}, {0xf11, "mvendorid"}, {0xf12, "marchid"},    {0xf13, "mimpid"},
    {0xf14, "mhartid"},
};

/* A number of more than one digit is in hexadecimal, as in the text of other instruction sets. */
static void append_number(GString *text, int64_t number)
{
    if (ABS(number) < 10)
        g_string_append_printf(text, "%" PRId64, number);
    else
        g_string_append_printf(text, "%s0x%" PRIx64, number < 0 ? "-" : "", (uint64_t)ABS(number));
}

static void append_csr(GString *text, uint32_t number)
{
    for (size_t i = 0; i < G_N_ELEMENTS(csrs); i++) {
        if (csrs[i].number == number) {
            g_string_append(text, csrs[i].name);
            return;
        }
    }
    g_string_append_printf(text, "%" PRIu32, number);
}

/* From the highest, the four bits stand for device input, device output, reads and writes. */
static void append_accesses(GString *text, uint32_t set)
{
    if (!set)
        g_string_append(text, "unknown");
    for (uint32_t i = 0; i < 4; i++)
        if (set & 8U >> i)
            g_string_append_c(text, "iorw"[i]);
}

/* `letter` is one of RiscvMnemonic.operands. */
static void append_operand(GString *text, char letter, uint32_t word, uint64_t target)
{
    static const char *const roundings[] = {"rne", "rtz", "rdn", "rup", "rmm"};
    const char *const *names = g_ascii_isupper(letter) ? float_names : general_names;
    switch (letter) {
    case 'd':
    case 'D':
        g_string_append(text, names[riscv_rd(word)]);
        break;
    case 's':
    case 'S':
    case 't':
    case 'T':
    case 'U':
        g_string_append(text, names[riscv_source(word, (uint32_t)(g_ascii_toupper(letter) - 'S'))]);
        break;
    case 'i':
        append_number(text, riscv_immediate(word));
        break;
    case 'n':
        g_string_append_printf(text, "%" PRId64, riscv_immediate(word));
        break;
    case 'h':
        append_number(text, riscv_bits(word, 25, 20));
        break;
    case 'u':
        append_number(text, word >> 12);
        break;
    case 'k':
        append_number(text, riscv_source(word, 0));
        break;
    case 'm':
        append_number(text, riscv_immediate(word));
        G_GNUC_FALLTHROUGH;
    case 'a':
        g_string_append_printf(text, "(%s)", names[riscv_source(word, 0)]);
        break;
    case 'j':
        g_string_append_printf(text, "0x%" PRIx64, target);
        break;
    case 'c':
        append_csr(text, word >> 20);
        break;
    case 'p':
        append_accesses(text, riscv_bits(word, 27, 24));
        break;
    case 'q':
        append_accesses(text, riscv_bits(word, 23, 20));
        break;
    case 'r':
        g_string_append(text, roundings[riscv_funct3(word)]);
        break;
    default:
        g_assert_not_reached();
    }
}

bool riscv_describe_text(uint32_t word, bool is_32_bit, uint64_t address, GStringChunk *strings,
                         Instruction *instruction)
{
    static const char *const orderings[] = {"", ".rl", ".aq", ".aqrl"};
    const RiscvMnemonic *mnemonic = riscv_mnemonic(word, is_32_bit);
    if (!mnemonic)
        return false;

    const uint32_t ordering = riscv_major(word) == RISCV_AMO ? riscv_bits(word, 26, 25) : 0;
    g_autofree char *name = g_strconcat(mnemonic->name, orderings[ordering], NULL);
    const uint64_t target =
        (address + (uint64_t)riscv_immediate(word)) & bits_low(is_32_bit ? 32 : 64);
    g_autoptr(GString) operands = g_string_new("");
    for (const char *letter = mnemonic->operands; *letter; letter++) {
        /* Assemblers take the dynamic rounding mode when none is written. */
        if (*letter == 'r' && riscv_funct3(word) == DYNAMIC_ROUNDING)
            continue;
        g_string_append(operands, operands->len ? ", " : "");
        append_operand(operands, *letter, word, target);
    }
    instruction_set_opcode(instruction, strings, name);
    instruction_set_text(instruction, strings, name, operands->str);
    return true;
}
