/* What a function returns, from its debug information. */
#pragma once

#include "driver/symbols/binary.h"

typedef struct {
    /* RESULT_OTHER is for structs, vectors and complex numbers, and where it is not known. */
    enum { RESULT_OTHER, RESULT_NOTHING, RESULT_INTEGER, RESULT_FLOAT } kind;
    uint32_t size; /* A pointer counts as an integer. */
} FunctionResult;

/* Describes the result of the function that holds the code at `address`. */
FunctionResult binary_function_result(Binary *binary, uint64_t address);
