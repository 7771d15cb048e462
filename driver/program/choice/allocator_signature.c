#include "driver/program/choice/allocator_signature.h"

#include <string.h>

/* Returns the number in a text such as "arg2", or 0 if the text is something else. */
static uint8_t parse_argument(const char *text)
{
    guint64 number = 0;
    if (g_str_has_prefix(text, "arg"))
        g_ascii_string_to_unsigned(text + strlen("arg"), 10, 1, ALLOCATOR_ARGUMENTS, &number, NULL);
    return (uint8_t)number;
}

static bool parse_factor(const char *text, Allocator *allocator)
{
    const uint8_t argument = parse_argument(text);
    if (argument)
        *(allocator->size ? &allocator->count : &allocator->size) = argument;
    guint64 bytes = 1;
    if (!argument && !g_ascii_string_to_unsigned(text, 10, 1, UINT32_MAX, &bytes, NULL))
        return false;
    allocator->unit *= bytes;
    return true;
}

bool allocator_parse(const char *text, AllocatorKind kind, Allocator *allocator)
{
    *allocator = (Allocator){.kind = kind, .is_pool = true, .unit = 1};
    if (kind == ALLOCATOR_FREES) {
        allocator->block = parse_argument(text);
        return allocator->block != 0;
    }
    g_auto(GStrv) factors = g_strsplit(text, "*", 2);
    return factors[0] && parse_factor(factors[0], allocator) &&
           (!factors[1] || parse_factor(factors[1], allocator));
}

static uint64_t factor(const uint64_t *arguments, uint8_t number)
{
    return number ? arguments[number - 1] : 1;
}

uint64_t allocator_size(const Allocator *allocator, const uint64_t *arguments, uint64_t result)
{
    const uint64_t size = factor(arguments, allocator->size);
    const uint64_t count = factor(arguments, allocator->count);
    if (allocator->kind == ALLOCATOR_STRETCHES)
        return result < size ? size : size + MIN(count, result - size);
    return size * count * (allocator->is_pool ? allocator->unit : 1);
}

uint64_t allocator_address(const Allocator *allocator, const uint64_t *arguments, uint64_t result)
{
    if (allocator->kind != ALLOCATOR_STRETCHES)
        return result;
    return result >= arguments[allocator->size - 1] ? arguments[allocator->block - 1] : 0;
}
