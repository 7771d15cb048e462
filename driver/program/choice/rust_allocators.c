/* Every allocation goes through a shim such as __rust_alloc, which calls a method of GlobalAlloc.
 * Where rustc inlines the shim, the program calls the method itself. Rust has no fixed calling
 * convention and drops unused arguments, so the method's arguments are learnt from the shim's code
 * or from the debug information. */
#include "driver/program/choice/rust_allocators.h"

#include <string.h>

#include "driver/decode/decoder.h"
#include "driver/symbols/elf/contents.h"
#include "driver/symbols/elf/got.h"
#include "driver/symbols/elf/mapping_symbols.h"
#include "driver/symbols/functions/functions.h"
#include "driver/symbols/variables/locals.h"

enum { SHIM_LENGTH_LIMIT = 32 }; /* A shim calls the method within so many instructions. */

static const Allocator shims[] = {
    {"alloc", "__rust_alloc", ALLOCATOR_RETURNS, .size = 1},
    {"alloc_zeroed", "__rust_alloc_zeroed", ALLOCATOR_RETURNS, .size = 1},
    {"realloc", "__rust_realloc", ALLOCATOR_RESIZES, .size = 4, .block = 1},
    {"dealloc", "__rust_dealloc", ALLOCATOR_FREES, .block = 1},
};

// clang-format off
#define METHOD(name, kind, at, from) {name, "GlobalAlloc::" name, kind, .size = (at), .block = (from)}
#define MAKES(at) \
    METHOD("alloc", ALLOCATOR_RETURNS, at, 0), METHOD("alloc_zeroed", ALLOCATOR_RETURNS, at, 0)
#define RESIZES(at) \
    METHOD("realloc", ALLOCATOR_RESIZES, at, 1), METHOD("realloc", ALLOCATOR_RESIZES, (at) + 1, 2)

/* These are all the places that the arguments can have, with or without `self` and the parts of the
 * Layout. */
static const Allocator methods[] = {
    MAKES(1), MAKES(2), MAKES(3),
    RESIZES(2), RESIZES(3), RESIZES(4),
    METHOD("dealloc", ALLOCATOR_FREES, 0, 1), METHOD("dealloc", ALLOCATOR_FREES, 0, 2),
};
// clang-format on

/* Returns whether the text is the mangled name, apart from a legacy hash or a suffix such as
 * .llvm.123. */
static bool ends_in(const char *text, const char *name)
{
    char length[8];
    g_snprintf(length, sizeof length, "%zu", strlen(name));
    if (!g_str_has_prefix(text, length) || !g_str_has_prefix(text + strlen(length), name))
        return false;
    const char *rest = text + strlen(length) + strlen(name);
    return !*rest || *rest == '.' || g_str_has_prefix(rest, "17h");
}

/* Newer compilers mangle the shims, as members of a crate named __rustc. */
static const Allocator *shim_named(const char *symbol)
{
    const char *plain = g_str_has_prefix(symbol, "_R") ? strstr(symbol, "___rust_") : NULL;
    plain = plain && strstr(symbol, "7___rustc") ? plain + 1 : symbol;
    for (size_t i = 0; g_str_has_prefix(plain, "__rust_") && i < G_N_ELEMENTS(shims); i++)
        if (strcspn(plain, ".") == strlen(shims[i].name) && g_str_has_prefix(plain, shims[i].name))
            return &shims[i];
    return NULL;
}

/* If the symbol names a method in an impl of GlobalAlloc, returns the shim that calls it. */
static const Allocator *shim_of_method(const char *symbol)
{
    const bool is_v0 = g_str_has_prefix(symbol, "_RNvX");
    const char *trait = is_v0 ? "6global11GlobalAlloc" : "core..alloc..global..GlobalAlloc$GT$";
    const char *at = is_v0 || g_str_has_prefix(symbol, "_ZN") ? strstr(symbol, trait) : NULL;
    for (size_t i = 0; at && i < G_N_ELEMENTS(shims); i++)
        if (ends_in(at + strlen(trait), shims[i].symbol))
            return &shims[i];
    return NULL;
}

/* A dealloc that does nothing is merged with every other empty function. */
static bool is_merged(Binary *binary, const Function *function)
{
    size_t count = 0;
    const Symbol *symbols = functions_symbols_of(binary, function, &count);
    for (size_t i = 0; i < count; i++)
        if (!shim_named(symbols[i].name) && !shim_of_method(symbols[i].name) &&
            !g_str_has_prefix(symbols[i].name, "__rg_"))
            return true;
    return false;
}

/* Returns the number, from 1, of the argument that a register passes, or 0 if it passes none. */
static uint8_t argument_in(const Convention *convention, uint8_t number)
{
    for (uint8_t i = 0; i < convention->argument_count; i++)
        if (convention->arguments[i] == number)
            return i + 1;
    return 0;
}

static uint64_t callee_of(Binary *binary, uint64_t address, const Instruction *instruction)
{
    const MemoryOperand *slot = &instruction->operands[0];
    uint64_t target = 0;
    if (!instruction->indirect)
        return address + (uint64_t)instruction->target;
    if (instruction->operand_count > 0 && slot->base == REGISTER_PC)
        binary_got_entry(binary, address + instruction->length + (uint64_t)slot->displacement,
                         &target);
    return target;
}

/* Updates `holds`, which gives for each register the shim's argument that is in it, or 0. */
static void follow_moves(const Instruction *instruction, uint8_t holds[REGISTER_COUNT])
{
    uint8_t before[REGISTER_COUNT];
    memcpy(before, holds, sizeof before);
    for (uint32_t i = 0; i < REGISTER_COUNT; i++)
        holds[i] = instruction->writes >> i & 1 ? 0 : holds[i];
    for (uint32_t i = 0; i < instruction->move_count; i++) {
        const Move *move = &instruction->moves[i];
        if (move->kind == MOVE_COPY && move->constant == 0 && move->to < REGISTER_COUNT &&
            move->from < REGISTER_COUNT)
            holds[move->to] = before[move->from];
    }
}

/* Returns the first of the method's arguments that holds the shim's `argument`. If a later one
 * holds it too, that is only a leftover. */
static uint8_t passed_as(const Convention *convention, const uint8_t *holds, uint8_t argument)
{
    for (uint8_t i = 0; argument && i < convention->argument_count; i++)
        if (holds[convention->arguments[i]] == argument)
            return i + 1;
    return 0;
}

static bool learn_from_shim(Binary *binary, Decoder *decoder, const Function *shim,
                            const Function *method, Allocator *places)
{
    const Convention *convention = decoder_convention(decoder);
    uint8_t holds[REGISTER_COUNT];
    for (uint32_t i = 0; i < REGISTER_COUNT; i++)
        holds[i] = argument_in(convention, (uint8_t)i);
    const DecodeMode mode = binary_is_thumb(binary, shim->address) ? DECODE_THUMB : 0;
    uint64_t address = shim->address;
    for (uint32_t i = 0; i < SHIM_LENGTH_LIMIT && address < shim->address + shim->size; i++) {
        size_t size = 0;
        const uint8_t *bytes = binary_bytes_at(binary, address, &size);
        Instruction instruction;
        decoder_decode_in(decoder, mode, bytes, size, address, &instruction);
        if (instruction.flow != FLOW_NEXT && instruction.flow != FLOW_BRANCH) {
            if (callee_of(binary, address, &instruction) != method->address)
                return false;
            places->size = passed_as(convention, holds, places->size);
            places->block = passed_as(convention, holds, places->block);
            return true;
        }
        follow_moves(&instruction, holds);
        address += instruction.length;
    }
    return false;
}

/* Returns whether the location is that of the requested size. */
static bool holds_size(const Location *location, AllocatorKind kind)
{
    const Type *type = location->variable->type;
    if (kind == ALLOCATOR_RESIZES)
        return type->kind == KIND_SCALAR;
    for (uint32_t i = 0; kind == ALLOCATOR_RETURNS && i < type->member_count; i++)
        if (g_strcmp0(type->members[i].name, "size") == 0)
            return type->members[i].offset == location->part_offset;
    return false;
}

static bool holds_block(const Location *location, AllocatorKind kind)
{
    return kind != ALLOCATOR_RETURNS && location->variable->type->kind == KIND_POINTER &&
           g_strcmp0(location->variable->name, "self") != 0;
}

static void learn_from_dwarf(Binary *binary, const Convention *convention, const Function *method,
                             Allocator *places)
{
    places->size = places->block = 0;
    const Locals *locals = binary_locals_at(binary, method->address);
    const char *name = binary_function_name(binary, method);
    for (uint32_t i = 0; locals && i < locals->locations->len; i++) {
        const Location *location = &g_array_index(locals->locations, Location, i);
        if (location->span.low != method->address || location->kind != LOCATION_REGISTER ||
            location->offset != 0 || g_strcmp0(location->variable->declared.function, name) != 0)
            continue;
        const uint8_t argument =
            argument_in(convention, convention_register(convention, location->dwarf_register));
        if (holds_size(location, places->kind))
            places->size = MAX(places->size, argument);
        else if (holds_block(location, places->kind))
            places->block = argument;
    }
}

/* Returns NULL if the method's arguments cannot be found. `shim` is NULL if it was inlined away. */
static const Allocator *describe_method(Binary *binary, const Allocator *kind, const Function *shim,
                                        const Function *method)
{
    g_autoptr(Decoder) decoder = decoder_new(binary_arch(binary), NULL);
    if (!decoder)
        return NULL;
    Allocator places = *kind;
    if (!shim || !learn_from_shim(binary, decoder, shim, method, &places))
        learn_from_dwarf(binary, decoder_convention(decoder), method, &places);
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++)
        if (strcmp(methods[i].symbol, kind->symbol) == 0 && methods[i].size == places.size &&
            methods[i].block == places.block)
            return &methods[i];
    return NULL;
}

void rust_allocators_find(Binary *binary, AllocatorVisitor *found, void *context)
{
    const Function *functions[G_N_ELEMENTS(shims)] = {0};
    size_t count = 0;
    const Symbol *symbols = functions_symbols(binary, &count);
    for (const Symbol *symbol = symbols; symbol < symbols + count; symbol++) {
        const Allocator *shim = symbol->function ? shim_named(symbol->name) : NULL;
        if (!shim || is_merged(binary, symbol->function))
            continue;
        functions[shim - shims] = symbol->function;
        found(shim, symbol->function, context);
    }
    for (const Symbol *symbol = symbols; symbol < symbols + count; symbol++) {
        const Allocator *shim = symbol->function ? shim_of_method(symbol->name) : NULL;
        const Allocator *method =
            shim && !is_merged(binary, symbol->function)
                ? describe_method(binary, shim, functions[shim - shims], symbol->function)
                : NULL;
        if (method)
            found(method, symbol->function, context);
    }
}
