/* The rules for VFP and NEON. docs/operations.md has the conventions. */
#include "driver/decode/arm/rules.h"

#define ONE(kind) ARM_OP(1, kind, ARM_SAME)
#define WIDE(kind) ARM_OP(1, kind, ARM_TWICE)

enum {
    WIDE_SUM = ARM_WIDENS | ARM_ACCUMULATES,
    EXCHANGE = ARM_TWO_RESULTS | ARM_ACCUMULATES,
    LOAD_LIST = ARM_LOADS | ARM_LIST,
    STORE_LIST = ARM_STORES | ARM_LIST,
};

const ArmRule arm_vector_rules[] = {
    {"vmov", CLASS_MOVE, ARM_TWO_IF_PAIR},
    {"vmovl vmovn vmovx", CLASS_MOVE},
    {"vswp", CLASS_MOVE, EXCHANGE},
    {"vmrs vmsr", CLASS_SYSTEM},
    {"vldr", CLASS_MOVE, ARM_LOADS},
    {"vstr", CLASS_MOVE, ARM_STORES},
    {"vldmia vpop", CLASS_MOVE, LOAD_LIST},
    {"vldmdb", CLASS_MOVE, LOAD_LIST | ARM_DOWNWARDS},
    {"vstmia", CLASS_MOVE, STORE_LIST},
    {"vstmdb vpush", CLASS_MOVE, STORE_LIST | ARM_DOWNWARDS},
    {"fldmiax", CLASS_MOVE, LOAD_LIST | ARM_PADDED},
    {"fldmdbx", CLASS_MOVE, LOAD_LIST | ARM_PADDED | ARM_DOWNWARDS},
    {"fstmiax", CLASS_MOVE, STORE_LIST | ARM_PADDED},
    {"fstmdbx", CLASS_MOVE, STORE_LIST | ARM_PADDED | ARM_DOWNWARDS},
    {"vld1 vld2 vld3 vld4", CLASS_MOVE, ARM_LOADS | ARM_STRUCTURES},
    {"vst1 vst2 vst3 vst4", CLASS_MOVE, ARM_STORES | ARM_STRUCTURES},

    {"vadd vqadd vpadd", CLASS_FLOAT, 0, {ONE(ADD)}},
    {"vsub vqsub", CLASS_FLOAT, ARM_SELF_CANCELS, {ONE(SUB)}},
    {"vneg vqneg", CLASS_FLOAT, 0, {ONE(SUB)}},
    {"vabs vqabs", CLASS_FLOAT, 0, {ONE(ABS)}},
    {"vmul vnmul vqdmulh vqrdmulh", CLASS_FLOAT, 0, {ONE(MUL)}},
    {"vdiv", CLASS_FLOAT, 0, {ONE(DIV)}},
    {"vsqrt", CLASS_FLOAT, 0, {ONE(SQRT)}},
    {"vmla vqrdmlah", CLASS_FLOAT, ARM_ACCUMULATES, {ONE(MUL), ONE(ADD)}},
    {"vmls vnmla vnmls vqrdmlsh", CLASS_FLOAT, ARM_ACCUMULATES, {ONE(MUL), ONE(SUB)}},
    {"vfma vfms vfnma vfnms", CLASS_FLOAT, ARM_ACCUMULATES, {ONE(FMA)}},
    {"vmax vmin vpmax vpmin vmaxnm vminnm", CLASS_FLOAT, 0, {ONE(MINMAX)}},
    {"vrecpe vrsqrte", CLASS_FLOAT, 0, {ONE(ESTIMATE)}},
    {"vrecps vrsqrts", CLASS_FLOAT, 0, {ONE(MUL), ONE(SUB)}},
    {"vrinta vrintm vrintn vrintp vrintr vrintx vrintz", CLASS_FLOAT, 0, {ONE(ROUND)}},
    {"vcmp vcmpe", CLASS_COMPARE, ARM_NO_RESULT, {ONE(COMPARE)}},
    {"vceq vcge vcgt", CLASS_FLOAT, ARM_SELF_CANCELS, {ONE(COMPARE)}},
    {"vcle vclt vacge vacgt vtst", CLASS_FLOAT, 0, {ONE(COMPARE)}},
    {"vseleq vselge vselgt vselvs", CLASS_MOVE, 0, {ONE(SELECT)}},
    {"vcvt vcvta vcvtm vcvtn vcvtp vcvtr", CLASS_CONVERT, 0, {ONE(CONVERT)}},
    {"vcvtb vcvtt", CLASS_CONVERT, 0, {ONE(CONVERT)}},

    {"vabd", CLASS_FLOAT, 0, {ONE(SUB), ONE(ABS)}},
    {"vaba", CLASS_FLOAT, ARM_ACCUMULATES, {ONE(SUB), ONE(ABS), ONE(ADD)}},
    {"vhadd vrhadd", CLASS_FLOAT, 0, {ONE(ADD), ONE(SHIFT)}},
    {"vhsub", CLASS_FLOAT, 0, {ONE(SUB), ONE(SHIFT)}},
    {"vshl vshr vrshl vrshr vqshl vqshlu vqrshl", CLASS_FLOAT, 0, {ONE(SHIFT)}},
    {"vsli vsri", CLASS_FLOAT, ARM_ACCUMULATES, {ONE(SHIFT)}},
    {"vsra vrsra", CLASS_FLOAT, ARM_ACCUMULATES, {ONE(SHIFT), ONE(ADD)}},
    {"vcnt vclz vcls", CLASS_FLOAT, 0, {ONE(BITCOUNT)}},
    {"vsdot vudot", CLASS_FLOAT, ARM_ACCUMULATES, {ONE(MUL), ARM_OP(1, ADD, TYPE_I32)}},

    {"vand vorn vmvn", CLASS_FLOAT, ARM_BITWISE, {ONE(LOGIC)}},
    {"vorr vbic", CLASS_FLOAT, ARM_BITWISE | ARM_BINARY, {ONE(LOGIC)}},
    {"veor", CLASS_FLOAT, ARM_BITWISE | ARM_SELF_CANCELS, {ONE(LOGIC)}},
    {"vbsl vbit vbif", CLASS_FLOAT, ARM_BITWISE | ARM_ACCUMULATES, {ONE(SELECT)}},

    {"vaddl vaddw vpaddl", CLASS_FLOAT, ARM_WIDENS, {WIDE(ADD)}},
    {"vsubl vsubw", CLASS_FLOAT, ARM_WIDENS, {WIDE(SUB)}},
    {"vpadal", CLASS_FLOAT, WIDE_SUM, {ARM_OP(2, ADD, ARM_TWICE)}},
    {"vabdl", CLASS_FLOAT, ARM_WIDENS, {ONE(SUB), ONE(ABS)}},
    {"vabal", CLASS_FLOAT, WIDE_SUM, {ONE(SUB), ONE(ABS), WIDE(ADD)}},
    {"vmull vqdmull", CLASS_FLOAT, ARM_WIDENS, {ONE(MUL)}},
    {"vmlal vqdmlal", CLASS_FLOAT, WIDE_SUM, {ONE(MUL), WIDE(ADD)}},
    {"vmlsl vqdmlsl", CLASS_FLOAT, WIDE_SUM, {ONE(MUL), WIDE(SUB)}},
    {"vshll", CLASS_FLOAT, ARM_WIDENS, {WIDE(SHIFT)}},

    {"vaddhn vraddhn", CLASS_FLOAT, ARM_NARROWS, {ONE(ADD), ONE(SHIFT)}},
    {"vsubhn vrsubhn", CLASS_FLOAT, ARM_NARROWS, {ONE(SUB), ONE(SHIFT)}},
    {"vshrn vrshrn vqshrn vqshrun vqrshrn vqrshrun", CLASS_FLOAT, ARM_NARROWS, {ONE(SHIFT)}},
    {"vqmovn vqmovun", CLASS_CONVERT, ARM_NARROWS, {ARM_OP(1, CONVERT, ARM_HALF)}},

    {"vdup vext vrev16 vrev32 vrev64 vtbl", CLASS_SHUFFLE},
    {"vtbx vins", CLASS_SHUFFLE, ARM_ACCUMULATES},
    {"vtrn vzip vuzp", CLASS_SHUFFLE, EXCHANGE},

    {"aesmc aesimc sha1h", CLASS_CRYPTO, 0, {ARM_OP(1, CRYPTO, TYPE_I128)}},
    {"aese aesd sha1c sha1m sha1p sha1su0 sha1su1 sha256h sha256h2 sha256su0 sha256su1",
     CLASS_CRYPTO,
     ARM_ACCUMULATES,
     {ARM_OP(1, CRYPTO, TYPE_I128)}},
    {0},
};
