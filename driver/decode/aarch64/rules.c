#include "driver/decode/aarch64/rules.h"

/* `names` is a regular expression. A mnemonic belongs to the first family that matches all of
 * it. */
typedef struct {
    const char *names;
    A64Rule rule;
} Family;

/* clang-format off */
#define FAMILY(class_, names, ...) {names, {.class = CLASS_##class_, __VA_ARGS__}}
#define TIMES(count, kind, type) {OPERATION_##kind, TYPE_##type, count}
/* clang-format on */
#define DOES(...) .operations = {__VA_ARGS__}
#define AN(kind) TIMES(1, kind, RESULT)
#define ON_SOURCE(kind) TIMES(1, kind, SOURCE)
#define ONE(kind) DOES(AN(kind))
#define REAL(kind) DOES(TIMES(1, kind, FLOAT_RESULT))
#define UPDATING .direction = UPDATES_FIRST
#define NO_RESULT .direction = WRITES_NONE
#define LOADING(traits_) .direction = WRITES_ALL, .traits = A64_LOADS | (traits_)
#define STORING(traits_) NO_RESULT, .traits = A64_STORES | (traits_)
#define BOTH_WAYS .traits = (A64_LOADS | A64_STORES)
#define ALL_FLAGS .traits = (A64_READS_FLAGS | A64_SETS_FLAGS)
#define ORDER_AND_SIZE "a?l?[bh]?"
#define ATOMIC(names, kind)                                                                        \
    FAMILY(ATOMIC, "ld(" names ")" ORDER_AND_SIZE, .direction = WRITES_SECOND, BOTH_WAYS,          \
           ONE(kind)),                                                                             \
        FAMILY(ATOMIC, "st(" names ")l?[bh]?", NO_RESULT, BOTH_WAYS, ONE(kind))

static const Family families[] = {
    /* Memory */
    FAMILY(MOVE, "ld[ut]?r(s?[bh]|sw)?|ldn?p|ldpsw|ldra[ab]|ld1", LOADING(0)),
    FAMILY(MOVE, "st[ut]?r[bh]?|stn?p|st1|dc zva", STORING(0)),
    FAMILY(MOVE, "ld[234]", LOADING(A64_INTERLEAVES)),
    FAMILY(MOVE, "st[234]", STORING(A64_INTERLEAVES)),
    FAMILY(MOVE, "ld[1234]r", LOADING(A64_REPLICATES)),
    FAMILY(ATOMIC, "ld(ar|lar|apr|apur)(s?[bh]|sw)?", LOADING(0)),
    FAMILY(ATOMIC, "stl[lu]?r[bh]?", STORING(0)),
    FAMILY(ATOMIC, "lda?x(r[bh]?|p)", LOADING(A64_EXCLUSIVE)),
    FAMILY(ATOMIC, "stl?x(r[bh]?|p)", .traits = A64_STORES | A64_EXCLUSIVE),
    ATOMIC("add", ADD),
    ATOMIC("clr|eor|set", LOGIC),
    ATOMIC("[su]m(ax|in)", MINMAX),
    FAMILY(ATOMIC, "swp" ORDER_AND_SIZE, .direction = WRITES_SECOND, BOTH_WAYS),
    FAMILY(ATOMIC, "cas" ORDER_AND_SIZE, UPDATING, BOTH_WAYS, ONE(COMPARE)),
    FAMILY(ATOMIC, "caspa?l?", .direction = UPDATES_TWO, BOTH_WAYS, ONE(COMPARE)),
    FAMILY(ATOMIC, "dmb|dsb|dfb|isb|p?ssbb|sb|clrex", NO_RESULT),

    /* Control */
    FAMILY(BRANCH, "bc?\\...", NO_RESULT, .traits = A64_READS_FLAGS),
    FAMILY(BRANCH, "[ct]bn?z", NO_RESULT, ONE(COMPARE)),
    FAMILY(JUMP, "b|br|bra[ab]z?", NO_RESULT),
    FAMILY(CALL, "bl|blr|blra[ab]z?", NO_RESULT),
    FAMILY(RETURN, "ret", NO_RESULT),
    FAMILY(RETURN, "reta[ab]", .traits = A64_READS_LINK | A64_READS_SP),
    FAMILY(SYSTEM, "svc|msr", NO_RESULT),
    FAMILY(SYSTEM, "mrs"),
    FAMILY(SYSTEM, "brk|udf|hlt|hvc|smc|eret(a[ab])?|drps|dcps[123]", .traits = A64_TRAPS),
    FAMILY(NOP, "nop|hint|yield|wf[ei]|sevl?|bti|esb|[pt]sb|csdb|dgh|prfu?m", NO_RESULT),
    FAMILY(NOP, "dc (cva(c|u|p|dp)|civac)|ic ivau", NO_RESULT),
    FAMILY(NOP, "(pac|aut)i[ab]sp", .traits = A64_SIGNS_LINK | A64_READS_SP),
    FAMILY(NOP, "(pac|aut)i[ab]z|xpaclri", .traits = A64_SIGNS_LINK),
    FAMILY(NOP, "(pac|aut)i[ab]1716", .traits = A64_SIGNS_X17),
    FAMILY(SYSTEM, "(pac|aut)[id]z?[ab]|xpac[id]", UPDATING),
    FAMILY(SYSTEM, "pacga"),
    FAMILY(LOGIC, "cfinv|axflag|xaflag|rmif|setf(8|16)", NO_RESULT, ALL_FLAGS),

    /* Moves and selections */
    FAMILY(MOVE, "f?mov|movi|mvni|adrp?|[su]xt[bhw]|[su]mov"),
    FAMILY(MOVE, "movk", UPDATING),
    FAMILY(MOVE, "xtn2?", .traits = A64_NARROWS),
    FAMILY(MOVE, "csetm?", .traits = A64_READS_FLAGS),
    FAMILY(MOVE, "csel", .traits = A64_READS_FLAGS, ONE(SELECT)),
    FAMILY(MOVE, "fcsel", .traits = A64_READS_FLAGS, REAL(SELECT)),
    FAMILY(INTEGER, "cs?inc", .traits = A64_READS_FLAGS, DOES(AN(ADD), AN(SELECT))),
    FAMILY(INTEGER, "cs?neg", .traits = A64_READS_FLAGS, DOES(AN(SUB), AN(SELECT))),
    FAMILY(LOGIC, "cs?inv", .traits = A64_READS_FLAGS, DOES(AN(LOGIC), AN(SELECT))),
    FAMILY(SHUFFLE, "rev(16|32|64)?|dup|ext|tbl|(zip|uzp|trn)[12]"),
    FAMILY(SHUFFLE, "tbx", UPDATING),

    /* Integers, in general registers or vectors */
    FAMILY(INTEGER, "addp?|[su]qadd|[su]add[lw]2?|[su]addlp", ONE(ADD)),
    FAMILY(INTEGER, "adds", .traits = A64_SETS_FLAGS, ONE(ADD)),
    FAMILY(INTEGER, "adc", .traits = A64_READS_FLAGS, ONE(ADD)),
    FAMILY(INTEGER, "adcs", ALL_FLAGS, ONE(ADD)),
    FAMILY(INTEGER, "sub", .traits = A64_CANCELS, ONE(SUB)),
    FAMILY(INTEGER, "(sq)?neg|[su]qsub|[su]sub[lw]2?", ONE(SUB)),
    FAMILY(INTEGER, "subs|negs", .traits = A64_SETS_FLAGS, ONE(SUB)),
    FAMILY(INTEGER, "sbc|ngc", .traits = A64_READS_FLAGS, ONE(SUB)),
    FAMILY(INTEGER, "sbcs|ngcs", ALL_FLAGS, ONE(SUB)),
    FAMILY(INTEGER, "mul|[su]mulh|([su]|sqd)mull2?|sqr?dmulh", DOES(ON_SOURCE(MUL))),
    FAMILY(INTEGER, "madd|[su]maddl", DOES(ON_SOURCE(MUL), AN(ADD))),
    FAMILY(INTEGER, "msub|mneg|[su]m(sub|neg)l", DOES(ON_SOURCE(MUL), AN(SUB))),
    FAMILY(INTEGER, "[su]div", ONE(DIV)),
    FAMILY(COMPARE, "cmp|cmn|tst", NO_RESULT, .traits = A64_SETS_FLAGS, ONE(COMPARE)),
    FAMILY(COMPARE, "ccm[pn]", NO_RESULT, ALL_FLAGS, ONE(COMPARE)),
    FAMILY(LOGIC, "and|orr|orn|eon|bic|mvn|eor3|bcax", .traits = A64_BITWISE, ONE(LOGIC)),
    FAMILY(LOGIC, "eor", .traits = A64_BITWISE | A64_CANCELS, ONE(LOGIC)),
    FAMILY(LOGIC, "ands|bics", .traits = A64_SETS_FLAGS, ONE(LOGIC)),
    FAMILY(LOGIC, "[su]bfx|rbit", ONE(LOGIC)),
    FAMILY(LOGIC, "bfi|bfxil|bfc", UPDATING, ONE(LOGIC)),
    FAMILY(LOGIC, "ls[lr]|asr|ror|extr|[su]bfiz", ONE(SHIFT)),
    FAMILY(LOGIC, "cl[sz]|cnt", ONE(BITCOUNT)),

    /* Integers, in vectors alone */
    FAMILY(INTEGER, "(su|us)qadd", UPDATING, ONE(ADD)),
    FAMILY(INTEGER, "[su]adalp", UPDATING, DOES(TIMES(2, ADD, RESULT))),
    FAMILY(INTEGER, "addv|[su]addlv", .traits = A64_REDUCES, ONE(ADD)),
    FAMILY(INTEGER, "[su]r?hadd", DOES(AN(ADD), AN(SHIFT))),
    FAMILY(INTEGER, "[su]hsub", DOES(AN(SUB), AN(SHIFT))),
    FAMILY(INTEGER, "r?addhn2?", .traits = A64_NARROWS, DOES(ON_SOURCE(ADD), ON_SOURCE(SHIFT))),
    FAMILY(INTEGER, "r?subhn2?", .traits = A64_NARROWS, DOES(ON_SOURCE(SUB), ON_SOURCE(SHIFT))),
    FAMILY(INTEGER, "mla|([su]|sqd)mlal2?|sqrdmlah", UPDATING, DOES(ON_SOURCE(MUL), AN(ADD))),
    FAMILY(INTEGER, "mls|([su]|sqd)mlsl2?|sqrdmlsh", UPDATING, DOES(ON_SOURCE(MUL), AN(SUB))),
    FAMILY(INTEGER, "(s|u|su|us)dot", UPDATING, DOES(TIMES(4, MUL, I8), TIMES(4, ADD, I32))),
    FAMILY(INTEGER, "(s|u|us)mmla", UPDATING, DOES(TIMES(8, MUL, I8), TIMES(8, ADD, I32))),
    FAMILY(INTEGER, "(sq)?abs", ONE(ABS)),
    FAMILY(INTEGER, "[su]abd(l2?)?", DOES(ON_SOURCE(SUB), ON_SOURCE(ABS))),
    FAMILY(INTEGER, "[su]aba(l2?)?", UPDATING, DOES(ON_SOURCE(SUB), ON_SOURCE(ABS), AN(ADD))),
    FAMILY(INTEGER, "[su]m(ax|in)p?", ONE(MINMAX)),
    FAMILY(INTEGER, "[su]m(ax|in)v", .traits = A64_REDUCES, ONE(MINMAX)),
    FAMILY(INTEGER, "cm(eq|g[et]|h[is])", .traits = A64_CANCELS, ONE(COMPARE)),
    FAMILY(INTEGER, "cm(l[et]|tst)", ONE(COMPARE)),
    FAMILY(INTEGER, "u(recpe|rsqrte)", ONE(ESTIMATE)),
    FAMILY(LOGIC, "bsl|bi[tf]", UPDATING, .traits = A64_BITWISE, ONE(SELECT)),
    FAMILY(LOGIC, "shl|[su]q?r?shl|sqshlu|[su]r?shr|[su]?shll2?", ONE(SHIFT)),
    FAMILY(LOGIC, "([su]q)?r?shru?n2?", .traits = A64_NARROWS, DOES(ON_SOURCE(SHIFT))),
    FAMILY(LOGIC, "s[lr]i", UPDATING, ONE(SHIFT)),
    FAMILY(LOGIC, "[su]r?sra", UPDATING, DOES(AN(SHIFT), AN(ADD))),
    FAMILY(LOGIC, "rax1|xar", DOES(AN(LOGIC), AN(SHIFT))),
    FAMILY(CONVERT, "[su]qxtu?n2?", .traits = A64_NARROWS, ONE(CONVERT)),

    /* Floating point */
    FAMILY(FLOAT, "faddp?", REAL(ADD)),
    FAMILY(FLOAT, "fsub", REAL(SUB)),
    FAMILY(FLOAT, "fn?mul|fmulx", REAL(MUL)),
    FAMILY(FLOAT, "fdiv", REAL(DIV)),
    FAMILY(FLOAT, "fsqrt", REAL(SQRT)),
    FAMILY(FLOAT, "fn?m(add|sub)|frecps|frsqrts", REAL(FMA)),
    FAMILY(FLOAT, "fml[as]", UPDATING, REAL(FMA)),
    FAMILY(FLOAT, "fml[as]l", UPDATING, DOES(TIMES(1, FMA, F16))),
    FAMILY(FLOAT, "fml[as]l2", UPDATING, .traits = A64_READS_WHOLE, DOES(TIMES(1, FMA, F16))),
    FAMILY(FLOAT, "bfmlal[bt]", UPDATING, DOES(TIMES(1, FMA, BF16))),
    FAMILY(FLOAT, "bfdot", UPDATING, DOES(TIMES(2, FMA, BF16))),
    FAMILY(FLOAT, "bfmmla", UPDATING, DOES(TIMES(4, FMA, BF16))),
    FAMILY(FLOAT, "fcmla", UPDATING, .traits = A64_READS_WHOLE, REAL(FMA)),
    FAMILY(FLOAT, "fcadd", .traits = A64_COMPLEX,
           DOES(TIMES(1, ADD, FLOAT_RESULT), TIMES(1, SUB, FLOAT_RESULT))),
    FAMILY(FLOAT, "fabs", REAL(ABS)),
    FAMILY(FLOAT, "fabd", DOES(TIMES(1, SUB, FLOAT_RESULT), TIMES(1, ABS, FLOAT_RESULT))),
    FAMILY(FLOAT, "fneg", REAL(LOGIC)),
    FAMILY(FLOAT, "fm(ax|in)(nm)?p?", REAL(MINMAX)),
    FAMILY(FLOAT, "fm(ax|in)(nm)?v", .traits = A64_REDUCES, REAL(MINMAX)),
    FAMILY(FLOAT, "frint([aimnpxz]|(32|64)[xz])", REAL(ROUND)),
    FAMILY(FLOAT, "frecp[ex]|frsqrte", REAL(ESTIMATE)),
    FAMILY(FLOAT, "fcm(eq|[gl][et])|facg[et]", REAL(COMPARE)),
    FAMILY(COMPARE, "fcmpe?", NO_RESULT, .traits = A64_SETS_FLAGS, REAL(COMPARE)),
    FAMILY(COMPARE, "fccmpe?", NO_RESULT, ALL_FLAGS, REAL(COMPARE)),
    FAMILY(CONVERT, "fcvt|fcvtl2?|[su]cvtf", REAL(CONVERT)),
    FAMILY(CONVERT, "fcvtx?n2?", .traits = A64_NARROWS, REAL(CONVERT)),
    FAMILY(CONVERT, "bfcvt(n2?)?", .traits = A64_NARROWS, DOES(TIMES(1, CONVERT, BF16))),
    FAMILY(CONVERT, "fcvt[amnpz][su]", ONE(CONVERT)),
    FAMILY(CONVERT, "fjcvtzs", .traits = A64_SETS_FLAGS, ONE(CONVERT)),

    /* Cryptography */
    FAMILY(CRYPTO, "aesi?mc|sha1h|sm3ss1|sm4ekey", DOES(TIMES(1, CRYPTO, I128))),
    FAMILY(CRYPTO, "aes[de]|sha(1|256|512)\\w+|sm3\\w+|sm4e", UPDATING,
           DOES(TIMES(1, CRYPTO, I128))),
    FAMILY(CRYPTO, "pmul(l2?)?", DOES(ON_SOURCE(CRYPTO))),
    FAMILY(CRYPTO, "crc32c?b", DOES(TIMES(1, CRYPTO, I8))),
    FAMILY(CRYPTO, "crc32c?h", DOES(TIMES(1, CRYPTO, I16))),
    FAMILY(CRYPTO, "crc32c?w", DOES(TIMES(1, CRYPTO, I32))),
    FAMILY(CRYPTO, "crc32c?x", DOES(TIMES(1, CRYPTO, I64))),

    FAMILY(UNCLASSIFIED, ".*"),
};

A64Rules a64_rules_make(void)
{
    const A64Rules rules = {g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref),
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
        g_autofree char *whole = g_strdup_printf("^(%s)$", families[i].names);
        g_ptr_array_add(rules.patterns, g_regex_new(whole, G_REGEX_RAW, 0, NULL));
    }
    return rules;
}

void a64_rules_clear(A64Rules *rules)
{
    g_ptr_array_unref(rules->patterns);
    g_hash_table_unref(rules->found);
}

const A64Rule *a64_rules_find(A64Rules *rules, const char *name)
{
    const A64Rule *rule = g_hash_table_lookup(rules->found, name);
    if (rule)
        return rule;
    uint32_t i = 0;
    while (!g_regex_match(rules->patterns->pdata[i], name, 0, NULL))
        i++;
    g_hash_table_insert(rules->found, g_strdup(name), (void *)&families[i].rule);
    return &families[i].rule;
}
