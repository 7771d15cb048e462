/* Tests the decoder of RV32GC and RV64GC. GNU as encodes the examples, and what they do is worked
 * out from the manual. */
#include <inttypes.h>

#include "tests/unit/decode/rows.h"

#define TRIPLE "riscv64-linux-gnu"

enum { SP = 2, A0 = 10, A1 = 11 };

static Decoder *decoder_for(uint32_t bits)
{
    Decoder *decoder = decoder_new(bits == 32 ? "riscv32" : "riscv64", NULL);
    assert_non_null(decoder);
    return decoder;
}

static void check(uint32_t bits, Formatter format, const Row *rows, size_t count)
{
    skip_without(TRIPLE "-as");
    g_autoptr(Decoder) decoder = decoder_for(bits);
    const Assembler assembler = {TRIPLE "-as",
                                 bits == 32 ? "-march=rv32gc" : "-march=rv64gc_zihintpause",
                                 ".option norelax"};
    check_rows(decoder, &assembler, format, rows, count);
}

#define CHECK(bits, format, ...) check(bits, format, ROWS(__VA_ARGS__))

static void test_accesses(void **state)
{
    CHECK(64, accesses_of, {"lb t0, -1(a0)", "R 0x9fff 1"}, {"lhu t0, 2047(a0)", "R 0xa7ff 2"},
          {"lwu t0, -2048(a0)", "R 0x9800 4"}, {"ld zero, 8(zero)", "R 0x8 8"},
          {"sb t0, -33(a1)", "W 0xafdf 1"}, {"sd t0, 1057(a1)", "W 0xb421 8"},
          {"flw ft0, 4(t0)", "R 0x5004 4"}, {"fsd ft0, -8(t0)", "W 0x4ff8 8"},
          {"c.lw a0, 68(a1)", "R 0xb044 4"}, {"c.sd a0, 136(s1)", "W 0x9088 8"},
          {"c.fld fa0, 72(a5)", "R 0xf048 8"}, {"c.lwsp ra, 164(sp)", "R 0x20a4 4"},
          {"c.ldsp ra, 328(sp)", "R 0x2148 8"}, {"c.swsp ra, 132(sp)", "W 0x2084 4"},
          {"c.fsdsp ft1, 264(sp)", "W 0x2108 8"}, {"amoadd.w.aqrl a0, a2, (a1)", "RW 0xb000 4"},
          {"amoswap.d zero, a2, (a1)", "RW 0xb000 8"}, {"lr.w a0, (a1)", "R 0xb000 4 reserving"},
          {"sc.d a0, a2, (a1)", "W 0xb000 8 if reserved"}, {"addi a0, a1, 8", ""}, {"fence", ""});
    /* These have the encodings of c.ld and c.sdsp, and an address that wraps. */
    CHECK(32, accesses_of, {"c.flw fa0, 68(a1)", "R 0xb044 4"},
          {"c.fswsp ft1, 132(sp)", "W 0x2084 4"}, {"lw a0, -4(zero)", "R 0xfffffffc 4"});
}

static void test_integer_operations(void **state)
{
    CHECK(64, operations_of, {"add a0, a1, a2", "integer: 1 add i64"},
          {"addiw a0, a0, -1", "integer: 1 add i32"}, {"negw a0, a1", "integer: 1 sub i32"},
          {"mulhsu a0, a1, a2", "integer: 1 mul i64"}, {"remuw a0, a1, a2", "integer: 1 div i32"},
          {"not a0, a1", "logic: 1 logic i64"}, {"c.or a0, a1", "logic: 1 logic i64"},
          {"sraiw a0, a1, 3", "logic: 1 shift i32"}, {"c.srai a0, 40", "logic: 1 shift i64"},
          {"seqz a0, a1", "compare: 1 compare i64"}, {"slt a0, a1, a2", "compare: 1 compare i64"},
          {"bltu a0, a1, .", "branch: 1 compare i64"}, {"mv a0, a1", "move"},
          {"li a0, 1000", "move"}, {"sext.w a0, a1", "move"}, {"add a0, zero, a1", "move"},
          {"lui a0, 1000", "move"}, {"nop", "nop"}, {"ori zero, a0, 1", "nop"}, {"pause", "nop"},
          {"amomaxu.w a0, a1, (a2)", "atomic: 1 minmax i32"},
          {"amoor.d a0, a1, (a2)", "atomic: 1 logic i64"}, {"sc.w a0, a1, (a2)", "atomic"},
          {"fence.tso", "atomic"}, {"rdcycle a0", "system"}, {"fsrmi 1", "system"});
    CHECK(32, operations_of, {"add a0, a1, a2", "integer: 1 add i32"},
          {"divu a0, a1, a2", "integer: 1 div i32"},
          {".insn i 0x03, 3, a0, 0(a1)", "undecoded"},  /* ld */
          {".insn i 0x13, 1, a0, a1, 32", "undecoded"}, /* slli by too much */
          {".insn r 0x3b, 0, 0, a0, a1, a2", "undecoded"} /* addw */);
}

static void test_floating_operations(void **state)
{
    CHECK(
        64, operations_of, {"fadd.s fa0, fa1, fa2", "float: 1 add f32"},
        {"fsub.d fa0, fa1, fa2", "float: 1 sub f64"}, {"fmul.d fa0, fa1, fa1", "float: 1 mul f64"},
        {"fdiv.s fa0, fa1, fa2, rtz", "float: 1 div f32"},
        {"fsqrt.d fa0, fa1", "float: 1 sqrt f64"},
        {"fnmsub.d fa0, fa1, fa2, fa3", "float: 1 fma f64"},
        {"fmax.s fa0, fa1, fa2", "float: 1 minmax f32"}, {"fabs.d fa0, fa1", "float: 1 abs f64"},
        {"fneg.s fa0, fa1", "float: 1 logic f32"}, {"fsgnj.d fa0, fa1, fa2", "float: 1 logic f64"},
        {"fmv.d fa0, fa1", "move"}, {"fmv.x.w a0, fa1", "move"}, {"fmv.d.x fa0, a1", "move"},
        {"flt.d a0, fa1, fa2", "compare: 1 compare f64"},
        {"fclass.s a0, fa1", "compare: 1 compare f32"},
        {"fcvt.s.d fa0, fa1", "convert: 1 convert f32"},
        {"fcvt.d.w fa0, a1", "convert: 1 convert f64"},
        {"fcvt.wu.d a0, fa1", "convert: 1 convert i32"},
        {"fcvt.l.s a0, fa1", "convert: 1 convert i64"});
}

static void test_flow_and_text(void **state)
{
    CHECK(64, flow_of, {"bge a0, a1, .-2050", "branch -2050: bge a0, a1, 0x3ff7fe"},
          {"c.bnez a0, .+170", "branch 170: bnez a0, 0x4000aa"},
          {"c.j .-1366", "jump -1366: j 0x3ffaaa"}, {"jal .+0x55554", "call 349524: jal 0x455554"},
          {"c.jalr a5", "indirect call 0: jalr a5"}, {"c.jr ra", "return 0: ret"},
          /* These jump into millicode and back, and out of a PLT entry. */
          {"jal t0, .+8", "jump 8: jal t0, 0x400008"}, {"jr t0", "indirect jump 0: jr t0"},
          {"jalr t1, t3", "indirect jump 0: jalr t1, t3, 0"},
          /* These follow auipc in a far call, a tail call and a far jump. */
          {"jalr ra, 0(ra)", "indirect call 0: jalr ra"},
          {"jalr zero, 16(t1)", "indirect jump 16: jalr zero, t1, 0x10"},
          {"jalr zero, 16(ra)", "indirect jump 16: jalr zero, ra, 0x10"},
          {"ecall", "syscall 0: ecall"}, {"c.ebreak", "trap 0: ebreak"},
          {"c.unimp", "trap 0: unimp"}, {"mret", "trap 0: mret"}, {"wfi", "next 0: wfi"},
          {"c.li a0, -3", "next 0: li a0, -3"}, {"c.mv a0, s1", "next 0: mv a0, s1"},
          {".insn r 0x0b, 0, 0, a0, a1, a2", "trap 0: (undecoded)"});
    CHECK(32, flow_of, {"c.jal .+682", "call 682: jal 0x4002aa"});
}

static char *text_of(Decoder *decoder, const Instruction *instruction)
{
    return g_strdup(instruction->text);
}

/* Each of `lines`, which semicolons separate, must come back as the text that GNU as was given. */
static void check_round_trip(uint32_t bits, const char *lines)
{
    skip_without(TRIPLE "-as");
    g_auto(GStrv) sources = g_strsplit(lines, "; ", 0);
    const uint32_t count = g_strv_length(sources);
    g_autofree Row *rows = g_new(Row, count);
    for (uint32_t i = 0; i < count; i++)
        rows[i] = (Row){sources[i], sources[i]};
    check(bits, text_of, rows, count);
}

/* The lists have every mnemonic but those of branches, and every register. */
static void test_text_is_what_was_assembled(void **state)
{
    static const char *const common[] = {
        "lb ra, -1(sp); lh gp, 9(tp); lw t0, 0xa(t1); lbu t2, -0x800(s0); lhu s1, 0x7ff(a0); "
        "sb a1, 0(a2); sh a3, -0xa(a4); sw a5, 4(a6); lui a7, 0xfffff; auipc s2, 0; nop; "
        "li s3, -2048; mv s4, s5; addi s6, s7, -9; slti s8, s9, 1; seqz s10, s11; "
        "sltiu t3, t4, 2; not t5, t6; xori a0, a1, 1; ori a0, zero, 1; andi a0, a1, 0xff; "
        "slli a0, a1, 0x1f; srli a0, a1, 1; srai a0, a1, 2; ret; jr a0; jalr a0; jalr a0, a1, 4; "
        "add a0, a1, a2; neg a0, a1; sub a0, a1, a2; sll a0, a1, a2; sltz a0, a1; sgtz a0, a1; "
        "slt a0, a1, a2; snez a0, a1; sltu a0, a1, a2; xor a0, a1, a2; srl a0, a1, a2; "
        "sra a0, a1, a2; or a0, a1, a2; and a0, a1, a2; mul a0, a1, a2; mulh a0, a1, a2; "
        "mulhsu a0, a1, a2; mulhu a0, a1, a2; div a0, a1, a2; divu a0, a1, a2; rem a0, a1, a2; "
        "remu a0, a1, a2",

        "flw ft0, 4(a0); fld ft1, 8(a0); fsw ft2, 4(a0); fsd ft3, 8(a0); "
        "fmadd.s ft4, ft5, ft6, ft7; fmsub.d fs0, fs1, fa0, fa1, rne; "
        "fnmsub.s fa2, fa3, fa4, fa5, rtz; fnmadd.d fa6, fa7, fs2, fs3, rdn; "
        "fadd.s fs4, fs5, fs6, rup; fsub.d fs7, fs8, fs9, rmm; fmul.s fs10, fs11, ft8; "
        "fdiv.d ft9, ft10, ft11; fsqrt.s fa0, fa1; fsgnj.d fa0, fa1, fa2; fsgnjn.s fa0, fa1, fa2; "
        "fsgnjx.d fa0, fa1, fa2; fmv.d fa0, fa1; fneg.s fa0, fa1; fabs.d fa0, fa1; "
        "fmin.s fa0, fa1, fa1; fmax.d fa0, fa1, fa2; fle.s a0, fa1, fa2; flt.d a0, fa1, fa2; "
        "feq.s a0, fa1, fa2; fclass.d a0, fa1; fcvt.s.d fa0, fa1; fcvt.d.s fa0, fa1; "
        "fcvt.w.s a0, fa1, rtz; fcvt.wu.d a0, fa1; fcvt.s.w fa0, a1; fcvt.s.wu fa0, a1; "
        "fcvt.d.w fa0, a1; fcvt.d.wu fa0, a1; fmv.x.w a0, fa1; fmv.w.x fa0, a1",

        "amoadd.w.aqrl a0, a1, (a2); amoswap.w.aq a0, a1, (a2); lr.w a0, (a1); "
        "sc.w.rl a0, a1, (a2); amoxor.w a0, a1, (a2); amoor.w a0, a1, (a2); amoand.w a0, a1, (a2); "
        "amomin.w a0, a1, (a2); amomax.w a0, a1, (a2); amominu.w a0, a1, (a2); "
        "amomaxu.w a0, a1, (a2); fence; fence ir, ow; fence.tso; fence.i; ecall; ebreak; uret; "
        "sret; mret; wfi; sfence.vma; sfence.vma a0; sfence.vma a0, a1; unimp",

        "fsflags a0; fsflags a0, a1; fsrm a0; fsrm a0, a1; fscsr a0; fscsr a0, a1; frflags a0; "
        "frrm a0; frcsr a0; fsflagsi 1; fsflagsi a0, 0x1f; fsrmi 1; fsrmi a0, 1; rdcycle a0; "
        "rdtime a0; rdinstret a0; csrw mtvec, a0; csrrw a0, mscratch, a1; csrr a0, mhartid; "
        "csrs mstatus, a0; csrrs a0, mie, a1; csrc fflags, a0; csrrc a0, mip, a1; csrwi satp, 0; "
        "csrrwi a0, fcsr, 1; csrsi sstatus, 2; csrrsi a0, mepc, 3; csrci mcause, 4; "
        "csrrci a0, 1984, 5",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(common); i++) {
        check_round_trip(32, common[i]);
        check_round_trip(64, common[i]);
    }
    check_round_trip(32, "rdcycleh a0; rdtimeh a0; rdinstreth a0");
    check_round_trip(
        64,
        "ld a0, 8(a1); lwu a0, 4(a1); sd a0, 8(a1); srai a0, a1, 0x3f; sext.w a0, a1; "
        "addiw a0, a1, 1; slliw a0, a1, 1; srliw a0, a1, 2; sraiw a0, a1, 0x1f; addw a0, a1, a2; "
        "negw a0, a1; subw a0, a1, a2; sllw a0, a1, a2; srlw a0, a1, a2; sraw a0, a1, a2; "
        "mulw a0, a1, a2; divw a0, a1, a2; divuw a0, a1, a2; remw a0, a1, a2; remuw a0, a1, a2; "
        "fcvt.l.s a0, fa1; fcvt.lu.s a0, fa1; fcvt.l.d a0, fa1, rtz; fcvt.lu.d a0, fa1; "
        "fcvt.s.l fa0, a1; fcvt.s.lu fa0, a1; fcvt.d.l fa0, a1; fcvt.d.lu fa0, a1; "
        "fmv.x.d a0, fa1; fmv.d.x fa0, a1; lr.d.aq a0, (a1); amoadd.d a0, a1, (a2); pause");
}

/* A branch's text has its target's address, so it differs from the source. */
static void test_text_of_branches(void **state)
{
    CHECK(64, text_of, {"beq a0, a1, .", "beq a0, a1, 0x400000"},
          {"bne a0, a1, .", "bne a0, a1, 0x400000"}, {"blt a0, a1, .", "blt a0, a1, 0x400000"},
          {"bltu a0, a1, .", "bltu a0, a1, 0x400000"}, {"bgeu a0, a1, .", "bgeu a0, a1, 0x400000"},
          {"beqz a0, .", "beqz a0, 0x400000"}, {"bltz a0, .", "bltz a0, 0x400000"},
          {"bgtz a0, .", "bgtz a0, 0x400000"}, {"blez a0, .", "blez a0, 0x400000"},
          {"bgez a0, .", "bgez a0, 0x400000"});
}

static void test_reserved_encodings(void **state)
{
    CHECK(64, operations_of,
          {".insn r 0x53, 5, 0, fa0, fa1, fa2", "undecoded"}, /* a reserved rounding mode */
          {".insn r 0x53, 0, 3, fa0, fa1, fa2", "undecoded"}, /* fadd.q */
          {".insn r 0x2f, 2, 8, a0, a1, a2", "undecoded"},    /* lr.w with an rs2 */
          {".insn r 0x33, 2, 16, a0, a1, a2", "undecoded"},   /* sh1add */
          {".insn i 0x1b, 1, a0, a1, 32", "undecoded"},       /* slliw by too much */
          {".insn i 0x03, 7, a0, 0(a1)", "undecoded"} /* a load of no known width */);
    CHECK(32, operations_of, {".insn r 0x2f, 3, 0, a0, a1, a2", "undecoded"}, /* amoadd.d */
          {".insn r 0x53, 0, 0x71, a0, fa1, f0", "undecoded"} /* fmv.x.d */);
}

/* Tells whether the branch is taken with (a0, a1) at (1, 1), (1, 2), (2, 1), (-1, 1) and (0, 1 <<
 * 31). */
static char *outcomes_of(Decoder *decoder, const Instruction *instruction)
{
    const uint64_t minus_one = instruction->is_32_bit ? UINT32_MAX : UINT64_MAX;
    const uint64_t pairs[][2] = {{1, 1}, {1, 2}, {2, 1}, {minus_one, 1}, {0, 1U << 31}};
    char *outcomes = g_malloc0(G_N_ELEMENTS(pairs) + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        const Registers registers = {.general = {0xbad, [A0] = pairs[i][0], [A1] = pairs[i][1]}};
        outcomes[i] = decoder_condition_holds(decoder, instruction, &registers) ? 'y' : 'n';
    }
    return outcomes;
}

static void test_conditions(void **state)
{
    CHECK(64, outcomes_of, {"beq a0, a1, .", "ynnnn"}, {"bne a0, a1, .", "nyyyy"},
          {"blt a0, a1, .", "nynyy"}, {"bge a0, a1, .", "ynynn"}, {"bltu a0, a1, .", "nynny"},
          {"bgeu a0, a1, .", "ynyyn"}, {"c.beqz a0, .", "nnnny"});
    CHECK(32, outcomes_of, {"blt a0, a1, .", "nynyn"}, {"bltu a0, a1, .", "nynny"});
}

static void test_moves(void **state)
{
    CHECK(64, moves_of, {"ld a0, 8(sp)", "a0 = copy memory 0 0"}, {"lw a0, 8(sp)", ""},
          {"sd zero, 8(sp)", "memory = copy 0 0 0"}, {"c.addi16sp sp, -336", "sp = copy sp 0 -336"},
          {"c.addi4spn a0, sp, 676", "a0 = copy sp 0 676"},
          {"c.lui a0, 0xfffe1", "a0 = copy 0 0 -126976"}, {"auipc a0, 1", "a0 = copy next 0 4092"},
          {"add a0, a1, a2", "a0 = sum a1 a2 0"}, {"sub a0, a1, a2", "a0 = difference a1 a2 0"},
          {"mul a0, a1, a2", ""}, {"andi sp, sp, -64", "sp = mask sp 0 -64"},
          {"addiw a0, a1, 1", ""}, {"beqz a0, .", "a0 is 0"}, {"bne zero, a1, .", "a1 is not 0"},
          {"beq a0, a1, .", ""});
    CHECK(32, moves_of, {"lw a0, 8(sp)", "a0 = copy memory 0 0"},
          {"lui a0, 0x80000", "a0 = copy 0 0 2147483648"});
}

static void append_cells(GString *text, const char *title, const uint8_t *cells, uint32_t count)
{
    g_string_append(text, count ? title : "");
    for (uint32_t i = 0; i < count; i++)
        if (cells[i] >= CELL_OWN)
            g_string_append_printf(text, " f%d", cells[i] - CELL_OWN);
        else if (cells[i] % CELLS_PER_REGISTER == 0)
            g_string_append_printf(text, " x%d", cells[i] / CELLS_PER_REGISTER);
}

static char *dependences_of(Decoder *decoder, const Instruction *instruction)
{
    const Dependences dependences = decoder_dependences(decoder, instruction);
    GString *text = g_string_new("");
    append_cells(text, "", dependences.outputs, dependences.output_count);
    append_cells(text, " from", dependences.inputs, dependences.input_count);
    append_cells(text, " at", dependences.addresses, dependences.address_count);
    g_string_append_printf(text, "%s; reads %" PRIx64 ", writes %" PRIx64,
                           dependences.uses_sp ? " with sp" : "", instruction->reads,
                           instruction->writes);
    return g_strchug(g_string_free(text, false));
}

static void test_registers_and_dependences(void **state)
{
    CHECK(64, dependences_of, {"sub x4, x5, x6", "x4 from x5 x6; reads 60, writes 10"},
          {"neg x4, x5", "x4 from x5; reads 20, writes 10"},
          {"fmadd.d f1, f2, f3, f31", "f1 from f2 f3 f31; reads 0, writes 0"},
          {"feq.s x4, f0, f5", "x4 from f0 f5; reads 0, writes 10"},
          {"fcvt.d.lu f4, x5", "f4 from x5; reads 20, writes 0"},
          {"fsd f4, 8(x5)", "from f4 at x5; reads 20, writes 0"},
          {"ld x4, 8(sp)", "x4; reads 4, writes 10"},
          {"addi x4, sp, 8", "x4 with sp; reads 4, writes 10"},
          {"amoadd.w x4, x5, (x6)", "x4 from x5 at x6; reads 60, writes 10"},
          {"csrrw x4, fcsr, x5", "x4 from x5; reads 20, writes 10"},
          {"csrrwi x4, fcsr, 5", "x4; reads 0, writes 10"},
          {"jalr x5, x6", "x5 from x6; reads 40, writes 20"},
          {"ecall", "x10 from x17 x10 x11 x12; reads fffffffe, writes fffffffe"});
}

static void check_invariants(Decoder *decoder, const Instruction *instruction)
{
    assert_int_equal(instruction->length == 2, (instruction->bytes[0] & 3) != 3);
    assert_int_not_equal(instruction->class, CLASS_UNCLASSIFIED);
    assert_int_equal((instruction->reads | instruction->writes) & ~UINT64_C(0xfffffffe), 0);
    assert_int_equal(instruction->needs & ~instruction->reads, 0);
    assert_int_equal(instruction->overwrites & ~instruction->writes, 0);
    assert_true(g_str_has_prefix(instruction->text, instruction->opcode));
    assert_true(instruction->flow != FLOW_CALL || instruction->writes == 1U << 1);
    for (uint32_t i = 0; i < instruction->move_count; i++)
        assert_true(instruction->moves[i].to == REGISTER_MEMORY ||
                    instruction->writes >> instruction->moves[i].to & 1);

    const Dependences dependences = decoder_dependences(decoder, instruction);
    for (uint32_t i = 0; i < dependences.output_count; i++) {
        const uint32_t number = dependences.outputs[i] / CELLS_PER_REGISTER;
        assert_true(dependences.outputs[i] >= CELL_OWN ||
                    (number != SP && instruction->writes >> number & 1));
    }
}

/* Decodes every compressed encoding, each followed by random bytes. */
static void test_any_bytes(void **state)
{
    for (uint32_t bits = 32; bits <= 64; bits *= 2) {
        g_autoptr(Decoder) decoder = decoder_for(bits);
        g_autoptr(GRand) random = g_rand_new_with_seed(bits);
        for (uint32_t first = 0; first <= UINT16_MAX; first++) {
            const uint32_t word = GUINT32_TO_LE(g_rand_int(random) << 16 | first);
            Instruction instruction;
            decoder_decode(decoder, (const uint8_t *)&word, sizeof word, 0, &instruction);
            check_invariants(decoder, &instruction);
            decoder_decode(decoder, (const uint8_t *)&word, 1, 0, &instruction);
            assert_int_equal(instruction.class, CLASS_UNDECODED);
        }
    }
}

/* tests/unit/cpu/test_lifting.c checks the values. */
static void test_lifting(void **state)
{
    CHECK(64, lifted_of, {"addw a0, a1, a2", "add i32"}, {"neg a0, a1", "sub i64"},
          {"sext.w a0, a1", ""}, {"andi a0, a1, 255", ""}, {"lui a0, 5", ""}, {"lb a0, 1(a1)", ""},
          {"auipc a0, 5", "derive"}, {"mulhu a0, a1, a2", "mul i64"},
          {"remw a0, a1, a2", "div i32"}, {"sraiw a0, a1, 15", "shift i32"},
          {"seqz a0, a1", "compare i64"}, {"fsw fa0, 0(a0)", "store"},
          {"fmsub.s fa0, fa1, fa2, fa3", "fused mul f32, fused sub f32"},
          {"fnmadd.d fa0, fa1, fa2, fa3", "logic f64, fused mul f64, fused sub f64"},
          {"flt.d a0, fa0, fa1", "compare f64"}, {"fmax.s fa0, fa0, fa1", "minmax f32"},
          {"fcvt.w.s a0, fa0", "convert i32"}, {"fcvt.d.l fa0, a0", "convert f64"},
          {"fmv.x.w a0, fa0", ""}, {"fneg.s fa0, fa1", "logic f32"},
          {"bltu a0, a1, .", "compare i64, branch"}, {"jalr a0", "branch, derive"}, {"ret", ""},
          {"jal .", "derive"}, {"ecall", "derive"});
    CHECK(32, lifted_of, {"mul a0, a1, a2", "mul i32"}, {"beqz a0, .", "compare i32, branch"});
}

static void test_census(void **state)
{
    g_autoptr(Decoder) decoder = decoder_for(64);
    take_cross_census(decoder, TRIPLE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_accesses),
        cmocka_unit_test(test_integer_operations),
        cmocka_unit_test(test_floating_operations),
        cmocka_unit_test(test_flow_and_text),
        cmocka_unit_test(test_text_is_what_was_assembled),
        cmocka_unit_test(test_text_of_branches),
        cmocka_unit_test(test_reserved_encodings),
        cmocka_unit_test(test_conditions),
        cmocka_unit_test(test_moves),
        cmocka_unit_test(test_registers_and_dependences),
        cmocka_unit_test(test_any_bytes),
        cmocka_unit_test(test_lifting),
        cmocka_unit_test(test_census),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
