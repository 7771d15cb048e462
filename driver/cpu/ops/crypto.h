/* Arm's instructions for AES, SHA-1 and SHA-256. */
#pragma once

#include "driver/cpu/op.h"

/* Each group is in the order of its encodings. */
typedef enum {
    AES_ENCRYPT,
    AES_DECRYPT,
    AES_MIX,
    AES_UNMIX,
    SHA1_CHOOSE,
    SHA1_PARITY,
    SHA1_MAJORITY,
    SHA1_SCHEDULE_0,
    SHA256_HASH,
    SHA256_HASH_2,
    SHA256_SCHEDULE_1,
    SHA1_ROTATE,
    SHA1_SCHEDULE_1,
    SHA256_SCHEDULE_0,
} CryptoKind;

/* This updates the 16 bytes at v[d] from v[a] and v[b], as the CryptoKind in `kind` says. */
OpFunction op_crypto;
