/* Matches the few forms that compilers use for a simple location. Nothing is evaluated, and a piece
 * with any other operation in it is skipped. */
#include "driver/symbols/dwarf/location_expression.h"

#include <dwarf.h>

#include "driver/symbols/binary.h"

static bool read_address(Dwarf_Attribute *attribute, const Dwarf_Op *operation, uint64_t *address)
{
    Dwarf_Attribute indexed;
    *address = operation->number;
    if (operation->atom != DW_OP_addr &&
        (dwarf_getlocation_attr(attribute, operation, &indexed) != 0 ||
         dwarf_formaddr(&indexed, address) != 0))
        return false;
    /* Linkers write these two addresses for a variable that they discard. */
    return *address != 0 && *address != UINT64_MAX;
}

static bool read_base(Dwarf_Attribute *attribute, const Dwarf_Op *operation,
                      SimpleLocation *location)
{
    const uint8_t atom = operation->atom;
    const uint64_t number = operation->number;
    if (atom >= DW_OP_reg0 && atom <= DW_OP_reg31)
        *location = (SimpleLocation){BASE_REGISTER, atom - DW_OP_reg0, .is_value = true};
    else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
        *location = (SimpleLocation){BASE_REGISTER, atom - DW_OP_breg0, number};
    else if (atom == DW_OP_regx && number <= UINT32_MAX)
        *location = (SimpleLocation){BASE_REGISTER, (uint32_t)number, .is_value = true};
    else if (atom == DW_OP_bregx && number <= UINT32_MAX)
        *location = (SimpleLocation){BASE_REGISTER, (uint32_t)number, operation->number2};
    else if (atom == DW_OP_fbreg)
        *location = (SimpleLocation){BASE_FRAME, .offset = number};
    else if (atom == DW_OP_call_frame_cfa)
        *location = (SimpleLocation){BASE_CFA};
    else if (atom == DW_OP_addr || atom == DW_OP_addrx || atom == DW_OP_GNU_addr_index)
        *location = (SimpleLocation){BASE_ADDRESS};
    else
        return false;
    return location->base != BASE_ADDRESS || read_address(attribute, operation, &location->offset);
}

static bool read_constant(const Dwarf_Op *operation, uint64_t *value)
{
    const bool is_literal = operation->atom >= DW_OP_lit0 && operation->atom <= DW_OP_lit31;
    *value = is_literal ? (uint64_t)(operation->atom - DW_OP_lit0) : operation->number;
    return is_literal || (operation->atom >= DW_OP_const1u && operation->atom <= DW_OP_consts);
}

/* A thread-local variable's offset is followed by an operation that adds the thread's base. */
static bool read_thread_local(Dwarf_Attribute *attribute, const Dwarf_Op *at, const Dwarf_Op *end,
                              SimpleLocation *location)
{
    if (end - at != 2 ||
        (at[1].atom != DW_OP_form_tls_address && at[1].atom != DW_OP_GNU_push_tls_address))
        return false;
    Dwarf_Attribute indexed;
    uint64_t offset = 0;
    if (!read_constant(at, &offset) && (dwarf_getlocation_attr(attribute, at, &indexed) != 0 ||
                                        dwarf_formudata(&indexed, &offset) != 0))
        return false;
    *location = (SimpleLocation){BASE_ADDRESS, .offset = THREAD_LOCAL_BASE + offset};
    return offset < THREAD_LOCAL_BASE;
}

static bool read_location(Dwarf_Attribute *attribute, const Dwarf_Op *at, const Dwarf_Op *end,
                          SimpleLocation *location)
{
    if (read_thread_local(attribute, at, end, location))
        return true;
    if (at == end || !read_base(attribute, at++, location))
        return false;
    for (uint64_t constant; at < end && !location->is_value; at++) {
        if (at->atom == DW_OP_stack_value)
            location->is_value = true;
        else if (at->atom == DW_OP_plus_uconst)
            location->offset += at->number;
        else if (at + 1 < end && read_constant(at, &constant) &&
                 (at[1].atom == DW_OP_plus || at[1].atom == DW_OP_minus))
            location->offset += (++at)->atom == DW_OP_plus ? constant : -constant;
        else
            return false;
    }
    return at == end;
}

bool expression_is_constant(const LocationExpression *expression, uint64_t *value)
{
    return expression->count == 2 && expression->operations[1].atom == DW_OP_stack_value &&
           read_constant(expression->operations, value);
}

bool expression_next_location(LocationExpression *expression, SimpleLocation *location)
{
    while (expression->count > 0) {
        Dwarf_Op *start = expression->operations, *end = start + expression->count, *piece = start;
        while (piece < end && piece->atom != DW_OP_piece && piece->atom != DW_OP_bit_piece)
            piece++;
        const uint64_t first_bit = expression->bits_passed;
        if (piece == end) {
            expression->count = 0;
            return first_bit == 0 && read_location(expression->attribute, start, end, location);
        }
        const bool in_bits = piece->atom == DW_OP_bit_piece;
        const uint64_t bits = in_bits ? piece->number : piece->number * 8;
        expression->operations = piece + 1;
        expression->count = (size_t)(end - piece - 1);
        expression->bits_passed += bits;
        if (bits == 0 || (first_bit | bits) % 8 || (in_bits && piece->number2) ||
            !read_location(expression->attribute, start, piece, location))
            continue;
        location->part_offset = first_bit / 8;
        location->part_size = bits / 8;
        return true;
    }
    return false;
}
