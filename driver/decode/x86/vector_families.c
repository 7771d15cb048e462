/* The rules for MMX, SSE, AVX and AVX-512. Every name also stands for its form with a leading v,
 * and some exist only so. Instructions that EVEX can mask need their lanes even if they have no
 * operations. */
#include "driver/decode/x86/rules.h"

#define EACH(kind) ONE(kind, OF_SUFFIX)
#define LANE(bytes) .lane_bytes = (bytes)
#define ABSOLUTE_DIFFERENCES(count)                                                                \
    DOES(TIMES(count, SUB, I8), TIMES(count, ABS, I8), TIMES((count)-1, ADD, I16))

const X86Family x86_vector_families[] = {
    /* Moves */
    FAMILY(MOVE, "mova% movu% movnt% movl% movh% movmsk% movss movsd movsh movw movd movq movdqa "
                 "movdqu lddqu movntdq movntdqa movntq movq2dq movdq2q pmovmskb zeroupper zeroall "
                 "pmovm2# pmovb2m pmovw2m pmovd2m pmovq2m"),
    FAMILY(MOVE, "movdqu8", LANE(1)),
    FAMILY(MOVE, "movdqu16 pmovsxbw pmovzxbw pmovwb", LANE(2)),
    FAMILY(MOVE, "movdqa32 movdqu32 pmovsxbd pmovzxbd pmovsxwd pmovzxwd pmovdb pmovdw", LANE(4)),
    FAMILY(MOVE,
           "movdqa64 movdqu64 pmovsxbq pmovzxbq pmovsxwq pmovzxwq pmovsxdq pmovzxdq pmovqb pmovqw "
           "pmovqd",
           LANE(8)),
    FAMILY(MOVE, "maskmov% pmaskmov#", .traits = TRAIT_SIGN_MASKED),
    FAMILY(MOVE, "maskmovq maskmovdqu", LANE(1), .traits = TRAIT_SIGN_MASKED | TRAIT_WRITE_ONLY),
    FAMILY(MOVE, "gatherdps pgatherdd scatterdps pscatterdd", LANE(4)),
    FAMILY(MOVE,
           "gatherdpd gatherq% pgatherdq pgatherq# scatterdpd scatterq% pscatterdq pscatterq#",
           LANE(8)),
    FAMILY(SYSTEM, "ldmxcsr stmxcsr"),

    /* Shuffles */
    FAMILY(SHUFFLE, "shuf% unpckl% unpckh% perm% permil% permi2% permt2% pshuf# perm# permi2# "
                    "permt2# align# pinsr# pextr# insertps extractps movhlps movlhps pslldq psrldq "
                    "perm2f128 perm2i128 insertf128 inserti128 extractf128 extracti128 "
                    "broadcastf128 broadcasti128 pbroadcastmb2q pbroadcastmw2d extrq insertq"),
    FAMILY(SHUFFLE, "punpcklbw punpckhbw palignr", LANE(1)),
    FAMILY(SHUFFLE, "punpcklwd punpckhwd pshuflw pshufhw", LANE(2)),
    FAMILY(SHUFFLE,
           "punpckldq punpckhdq movsldup movshdup shuff32x4 shufi32x4 insertf32x4 inserti32x4 "
           "insertf32x8 inserti32x8",
           LANE(4)),
    FAMILY(SHUFFLE,
           "punpcklqdq punpckhqdq movddup shuff64x2 shufi64x2 insertf64x2 inserti64x2 insertf64x4 "
           "inserti64x4",
           LANE(8)),
    FAMILY(SHUFFLE, "extractf64x2 extracti64x2", .lanes = 2),
    FAMILY(SHUFFLE, "extractf32x4 extracti32x4 extractf64x4 extracti64x4", .lanes = 4),
    FAMILY(SHUFFLE, "extractf32x8 extracti32x8", .lanes = 8),
    FAMILY(SHUFFLE, "pbroadcast#", .traits = TRAIT_BROADCASTS),
    FAMILY(SHUFFLE,
           "broadcastss broadcastf32x2 broadcasti32x2 broadcastf32x4 broadcasti32x4 "
           "broadcastf32x8 broadcasti32x8",
           LANE(4), .traits = TRAIT_BROADCASTS),
    FAMILY(SHUFFLE, "broadcastsd broadcastf64x2 broadcasti64x2 broadcastf64x4 broadcasti64x4",
           LANE(8), .traits = TRAIT_BROADCASTS),
    FAMILY(SHUFFLE, "compress% expand% pcompress# pexpand#", .traits = TRAIT_PACKS),
    FAMILY(SHUFFLE, "blend% blendv% blendm% pblend# pblendv# pblendm#", EACH(SELECT)),
    FAMILY(SHUFFLE, "pshufbitqmb", LANE(1)),

    /* Floating point */
    FAMILY(FLOAT, "add% hadd%", EACH(ADD)),
    FAMILY(FLOAT, "sub% hsub%", EACH(SUB)),
    FAMILY(FLOAT, "mul%", EACH(MUL)),
    FAMILY(FLOAT, "div%", EACH(DIV)),
    FAMILY(FLOAT, "sqrt%", EACH(SQRT)),
    FAMILY(FLOAT,
           "fmadd% fmadd132% fmadd213% fmadd231% fmsub% fmsub132% fmsub213% fmsub231% "
           "fnmadd% fnmadd132% fnmadd213% fnmadd231% fnmsub% fnmsub132% fnmsub213% fnmsub231% "
           "fmaddsub% fmaddsub132% fmaddsub213% fmaddsub231% "
           "fmsubadd% fmsubadd132% fmsubadd213% fmsubadd231%",
           EACH(FMA)),
    FAMILY(FLOAT, "min% max% range%", EACH(MINMAX)),
    FAMILY(FLOAT, "round% rndscale%", EACH(ROUND)),
    FAMILY(FLOAT, "reduce%", DOES(TIMES(1, ROUND, OF_SUFFIX), TIMES(1, SUB, OF_SUFFIX))),
    FAMILY(FLOAT, "rcp% rcp14% rcp28% rsqrt% rsqrt14% rsqrt28%", EACH(ESTIMATE)),
    FAMILY(FLOAT, "exp2%", EACH(TRANSCENDENTAL)),
    FAMILY(FLOAT, "scalef%", EACH(SHIFT)),
    FAMILY(FLOAT, "getexp% getmant%", EACH(CONVERT)),
    FAMILY(FLOAT, "fixupimm%", EACH(SELECT)),
    FAMILY(FLOAT, "cmp%", EACH(COMPARE), .traits = TRAIT_ALIASED),
    FAMILY(FLOAT, "fpclass%", EACH(COMPARE)),
    FAMILY(COMPARE, "comi% ucomi% test%", EACH(COMPARE)),
    FAMILY(COMPARE, "ptest", LANE(8), ONE(COMPARE, I64)),
    FAMILY(LOGIC, "and% andn% or%", EACH(LOGIC)),
    FAMILY(LOGIC, "xor%", EACH(LOGIC), .traits = TRAIT_CANCELS),

    /* Floating point, with several elements in a lane. The counts of dpps and dppd are refined by
     * their immediate. */
    FAMILY(VECTOR_FLOAT, "addsubps", LANE(8), DOES(TIMES(1, ADD, F32), TIMES(1, SUB, F32))),
    FAMILY(VECTOR_FLOAT, "addsubpd", LANE(16), DOES(TIMES(1, ADD, F64), TIMES(1, SUB, F64))),
    FAMILY(VECTOR_FLOAT, "dpps", LANE(16), DOES(TIMES(4, MUL, F32), TIMES(3, ADD, F32))),
    FAMILY(VECTOR_FLOAT, "dppd", LANE(16), DOES(TIMES(2, MUL, F64), TIMES(1, ADD, F64))),
    FAMILY(VECTOR_FLOAT, "dpbf16ps", LANE(4), DOES(TIMES(2, FMA, BF16))),
    FAMILY(VECTOR_FLOAT, "fmulcph fcmulcph", LANE(4), DOES(TIMES(2, MUL, F16), TIMES(2, FMA, F16))),
    FAMILY(VECTOR_FLOAT, "fmaddcph fcmaddcph", LANE(4), DOES(TIMES(4, FMA, F16))),
    FAMILY(FLOAT, "fmulcsh fcmulcsh", DOES(TIMES(2, MUL, F16), TIMES(2, FMA, F16))),
    FAMILY(FLOAT, "fmaddcsh fcmaddcsh", DOES(TIMES(4, FMA, F16))),

    /* Conversions, typed by their result. A lane is as wide as the wider side. */
    FAMILY(CONVERT, "cvtsi2% cvtusi2% cvtss2% cvtsd2% cvtsh2%", EACH(CONVERT)),
    FAMILY(CONVERT,
           "cvtss2si cvtsd2si cvtsh2si cvttss2si cvttsd2si cvttsh2si cvtss2usi cvtsd2usi cvtsh2usi "
           "cvttss2usi cvttsd2usi cvttsh2usi",
           ONE(CONVERT, OF_FIRST_OPERAND)),
    FAMILY(CONVERT, "cvtpi2%", .lanes = 2, EACH(CONVERT)),
    FAMILY(CONVERT, "cvtps2pi cvtpd2pi cvttps2pi cvttpd2pi", .lanes = 2, ONE(CONVERT, I32)),
    FAMILY(CONVERT, "cvtw2ph cvtuw2ph", LANE(2), ONE(CONVERT, F16)),
    FAMILY(CONVERT, "cvtdq2ph cvtudq2ph cvtps2ph cvtps2phx", LANE(4), ONE(CONVERT, F16)),
    FAMILY(CONVERT, "cvtdq2ps cvtudq2ps cvtph2ps cvtph2psx", LANE(4), ONE(CONVERT, F32)),
    FAMILY(CONVERT, "cvtdq2pd cvtudq2pd cvtph2pd cvtps2pd", LANE(8), ONE(CONVERT, F64)),
    FAMILY(CONVERT, "cvtpd2% cvtqq2% cvtuqq2%", LANE(8), EACH(CONVERT)),
    FAMILY(CONVERT, "cvtneps2bf16", LANE(4), ONE(CONVERT, BF16)),
    FAMILY(CONVERT, "cvtne2ps2bf16", LANE(2), ONE(CONVERT, BF16), .traits = TRAIT_READS_ALL),
    FAMILY(CONVERT, "cvtph2w cvtph2uw cvttph2w cvttph2uw", LANE(2), ONE(CONVERT, I16)),
    FAMILY(CONVERT,
           "cvtph2dq cvtph2udq cvttph2dq cvttph2udq cvtps2dq cvtps2udq cvttps2dq cvttps2udq",
           LANE(4), ONE(CONVERT, I32)),
    FAMILY(CONVERT, "cvtpd2dq cvtpd2udq cvttpd2dq cvttpd2udq", LANE(8), ONE(CONVERT, I32)),
    FAMILY(CONVERT,
           "cvtph2qq cvtph2uqq cvttph2qq cvttph2uqq cvtps2qq cvtps2uqq cvttps2qq cvttps2uqq "
           "cvtpd2qq cvtpd2uqq cvttpd2qq cvttpd2uqq",
           LANE(8), ONE(CONVERT, I64)),

    /* Narrowing with saturation */
    FAMILY(CONVERT, "packssw# packusw# packssd# packusd#", EACH(CONVERT)),
    FAMILY(CONVERT, "pmovsw# pmovusw#", LANE(2), EACH(CONVERT)),
    FAMILY(CONVERT, "pmovsd# pmovusd#", LANE(4), EACH(CONVERT)),
    FAMILY(CONVERT, "pmovsq# pmovusq#", LANE(8), EACH(CONVERT)),

    /* Integers */
    FAMILY(VECTOR_INTEGER, "padd# padds# paddus# phadd# phadds#", EACH(ADD)),
    FAMILY(VECTOR_INTEGER, "psub# psubs# psubus#", EACH(SUB), .traits = TRAIT_CANCELS),
    FAMILY(VECTOR_INTEGER, "phsub# phsubs#", EACH(SUB)),
    FAMILY(VECTOR_INTEGER, "pmull# pmulh# pmulhu# pmulhrs#", EACH(MUL)),
    FAMILY(VECTOR_INTEGER, "pmuldq pmuludq", LANE(8), ONE(MUL, I32)),
    FAMILY(VECTOR_INTEGER, "pavg#", DOES(TIMES(1, ADD, OF_SUFFIX), TIMES(1, SHIFT, OF_SUFFIX))),
    FAMILY(VECTOR_INTEGER, "pmins# pminu# pmaxs# pmaxu#", EACH(MINMAX)),
    FAMILY(VECTOR_INTEGER, "pabs#", EACH(ABS)),
    FAMILY(VECTOR_INTEGER, "psign#", EACH(SELECT)),
    FAMILY(VECTOR_INTEGER, "pcmpeq# pcmpgt#", EACH(COMPARE), .traits = TRAIT_CANCELS),
    FAMILY(VECTOR_INTEGER, "pcmp# pcmpu#", EACH(COMPARE), .traits = TRAIT_ALIASED),
    FAMILY(VECTOR_INTEGER, "ptestm# ptestnm# pconflict# p2intersect#", EACH(COMPARE)),
    FAMILY(VECTOR_INTEGER, "pand pandn por", LANE(8), ONE(LOGIC, I64)),
    FAMILY(VECTOR_INTEGER, "pxor", LANE(8), ONE(LOGIC, I64), .traits = TRAIT_CANCELS),
    FAMILY(VECTOR_INTEGER, "pand# pandn# por# pternlog#", EACH(LOGIC)),
    FAMILY(VECTOR_INTEGER, "pxor#", EACH(LOGIC), .traits = TRAIT_CANCELS),
    FAMILY(VECTOR_INTEGER,
           "psll# psrl# psra# psllv# psrlv# psrav# prol# pror# prolv# prorv# pshld# pshrd# "
           "pshldv# pshrdv# pmultishiftq#",
           EACH(SHIFT)),
    FAMILY(VECTOR_INTEGER, "popcnt# plzcnt#", EACH(BITCOUNT)),

    /* Integers, with several elements in a lane. The string comparisons are refined by their
     * immediate. */
    FAMILY(VECTOR_INTEGER, "pmaddubsw", LANE(2), DOES(TIMES(2, MUL, I8), TIMES(1, ADD, I16))),
    FAMILY(VECTOR_INTEGER, "pmaddwd", LANE(4), DOES(TIMES(2, MUL, I16), TIMES(1, ADD, I32))),
    FAMILY(VECTOR_INTEGER, "pdpbusd pdpbusds", LANE(4),
           DOES(TIMES(4, MUL, I8), TIMES(4, ADD, I32))),
    FAMILY(VECTOR_INTEGER, "pdpwssd pdpwssds", LANE(4),
           DOES(TIMES(2, MUL, I16), TIMES(2, ADD, I32))),
    FAMILY(VECTOR_INTEGER, "pmadd52luq pmadd52huq", LANE(8),
           DOES(TIMES(1, MUL, I64), TIMES(1, ADD, I64))),
    FAMILY(VECTOR_INTEGER, "psadbw", LANE(8), ABSOLUTE_DIFFERENCES(8)),
    FAMILY(VECTOR_INTEGER, "mpsadbw dbpsadbw", LANE(2), ABSOLUTE_DIFFERENCES(4),
           .traits = TRAIT_READS_ALL),
    FAMILY(VECTOR_INTEGER, "phminposuw", DOES(TIMES(7, MINMAX, I16))),
    FAMILY(VECTOR_INTEGER, "pcmpestri pcmpestrm pcmpistri pcmpistrm", DOES(TIMES(16, COMPARE, I8))),

    /* Cryptography */
    FAMILY(CRYPTO,
           "aesenc aesenclast aesdec aesdeclast aesimc aeskeygenassist sha1msg1 sha1msg2 "
           "sha1nexte sha1rnds4 sha256msg1 sha256msg2 sha256rnds2",
           LANE(16), ONE(CRYPTO, I128)),
    FAMILY(CRYPTO, "pclmulqdq", LANE(16), ONE(CRYPTO, I64)),
    FAMILY(CRYPTO, "gf2p8mul#", EACH(CRYPTO)),
    FAMILY(CRYPTO, "gf2p8affineq# gf2p8affineinvq#", EACH(CRYPTO), .traits = TRAIT_READS_ALL),
    {0},
};
