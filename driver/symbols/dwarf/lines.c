/* Runs a unit's line program (DWARF 5, section 6.2) into ranges of addresses.
 *
 * libdw's own table will not do: it sorts the rows of all sequences together. The rows of a large
 * function that the linker discarded, which count up from address 0, then lie among those of real
 * code and cannot be told from them. Here such a sequence is dropped whole. libdw still reads the
 * names of the files. */
#include "driver/symbols/dwarf/lines.h"

#include <dwarf.h>

#include "driver/symbols/dwarf/debug_info.h"

typedef struct {
    Span span;
    uint32_t file, line, column;
} LineSpan;

typedef struct {
    uint8_t instruction_size, line_range, first_special;
    int8_t line_base;
    /* This has an element for each standard opcode, from opcode 1. */
    const uint8_t *operand_counts;
} LineHeader;

typedef struct {
    uint64_t address;
    uint32_t file, line, column;
} LineRegisters;

typedef struct {
    const Binary *binary;
    GArray *lines;
    LineRegisters row, previous;
    enum { SEQUENCE_NONE, SEQUENCE_LIVE, SEQUENCE_DISCARDED } sequence;
} LineMachine;

static const LineRegisters FIRST_ROW = {.file = 1, .line = 1};

/* Reads the header of the line program at `cursor`, and narrows the cursor to the program's
 * opcodes. */
static bool read_header(ByteCursor *cursor, LineHeader *header)
{
    size_t offset_size;
    *cursor = cursor_take_unit(cursor, &offset_size);
    const uint64_t version = cursor_unsigned(cursor, 2);
    if (version >= 5)
        cursor_take(cursor, 2); /* Skip address_size and segment_selector_size. */

    ByteCursor fields = cursor_take(cursor, cursor_unsigned(cursor, offset_size));
    header->instruction_size = (uint8_t)cursor_unsigned(&fields, 1);
    if (version >= 4)
        cursor_take(&fields, 1); /* Skip maximum_operations_per_instruction, which is for VLIW. */
    cursor_take(&fields, 1);     /* Skip default_is_stmt. */
    header->line_base = (int8_t)cursor_unsigned(&fields, 1);
    header->line_range = (uint8_t)cursor_unsigned(&fields, 1);
    header->first_special = (uint8_t)cursor_unsigned(&fields, 1);
    header->operand_counts = cursor_take(&fields, header->first_special - UINT64_C(1)).at;
    return !fields.failed && version >= 2 && version <= 5 && header->line_range > 0;
}

/* A row holds until the next one, so of several at one address only the last covers anything. */
static void emit_row(LineMachine *machine)
{
    const LineRegisters *row = &machine->row, *previous = &machine->previous;
    if (machine->sequence == SEQUENCE_NONE) {
        const bool is_live = row->address != 0 && binary_code_at(machine->binary, row->address);
        machine->sequence = is_live ? SEQUENCE_LIVE : SEQUENCE_DISCARDED;
    } else if (machine->sequence == SEQUENCE_LIVE && previous->address < row->address) {
        const LineSpan line = {
            {previous->address, row->address}, previous->file, previous->line, previous->column};
        g_array_append_val(machine->lines, line);
    }
    machine->previous = *row;
}

static void run_extended(LineMachine *machine, ByteCursor *program)
{
    ByteCursor operands = cursor_take(program, cursor_leb128(program, false));
    const uint64_t opcode = cursor_unsigned(&operands, 1);
    if (opcode == DW_LNE_set_address) {
        machine->row.address = cursor_unsigned(&operands, cursor_left(&operands));
    } else if (opcode == DW_LNE_end_sequence) {
        emit_row(machine);
        machine->row = FIRST_ROW;
        machine->sequence = SEQUENCE_NONE;
    }
}

static uint64_t special_advance(const LineHeader *header, uint8_t opcode)
{
    return (uint64_t)((opcode - header->first_special) / header->line_range) *
           header->instruction_size;
}

static void run_opcode(LineMachine *machine, const LineHeader *header, ByteCursor *program)
{
    LineRegisters *row = &machine->row;
    const uint8_t opcode = (uint8_t)cursor_unsigned(program, 1);
    if (opcode >= header->first_special) {
        row->address += special_advance(header, opcode);
        row->line += header->line_base + (opcode - header->first_special) % header->line_range;
        emit_row(machine);
        return;
    }
    switch (opcode) {
    case 0:
        run_extended(machine, program);
        break;
    case DW_LNS_copy:
        emit_row(machine);
        break;
    case DW_LNS_advance_pc:
        row->address += cursor_leb128(program, false) * header->instruction_size;
        break;
    case DW_LNS_advance_line:
        row->line += (uint32_t)cursor_leb128(program, true);
        break;
    case DW_LNS_set_file:
        row->file = (uint32_t)cursor_leb128(program, false);
        break;
    case DW_LNS_set_column:
        row->column = (uint32_t)cursor_leb128(program, false);
        break;
    case DW_LNS_const_add_pc:
        row->address += special_advance(header, UINT8_MAX);
        break;
    case DW_LNS_fixed_advance_pc:
        row->address += cursor_unsigned(program, 2);
        break;
    default:
        for (uint8_t i = 0; i < header->operand_counts[opcode - 1]; i++)
            cursor_leb128(program, false);
    }
}

static GArray *read_lines(Binary *binary, DwarfUnit *unit)
{
    LineMachine machine = {
        .binary = binary, .lines = g_array_new(false, false, sizeof(LineSpan)), .row = FIRST_ROW};
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    if (dwarf_formudata(dwarf_attr(&unit->die, DW_AT_stmt_list, &attribute), &offset) != 0)
        return machine.lines;

    ByteCursor program = debug_info_of(binary)->line_programs;
    cursor_take(&program, offset);
    LineHeader header;
    if (read_header(&program, &header))
        while (cursor_left(&program) > 0)
            run_opcode(&machine, &header, &program);
    spans_sort(machine.lines);
    return machine.lines;
}

bool binary_line_at(Binary *binary, uint64_t address, SourceFrame *frame)
{
    *frame = (SourceFrame){0};
    DwarfUnit *unit = debug_info_unit_at(binary, address);
    if (!unit)
        return false;
    if (!unit->lines)
        unit->lines = read_lines(binary, unit);
    const LineSpan *line = spans_find(unit->lines, address);
    if (!line || line->line == 0)
        return false;
    frame->file = debug_info_numbered_file(binary, unit, line->file);
    frame->line = frame->file ? line->line : 0;
    frame->column = line->column;
    return frame->file != NULL;
}
