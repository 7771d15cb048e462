#include "driver/analysis/dataflow/data_path/replay/control/value_numbers.h"

#include "driver/util/hash.h"

#define NO_PLACE UINT32_MAX

/* The x87's registers move about, so they are all one place. */
static const struct {
    uint32_t start, size, count;
} banks[] = {{FILE_GENERAL, 8, REGISTER_COUNT},
             {FILE_VECTORS, WIDE_REGISTER_MAX_BYTES, 32},
             {FILE_PREDICATES, 64, 8},
             {FILE_MMX, 8, 8},
             {FILE_X87, 8 * 16, 1}};

Slice value_numbers_register(uint32_t place)
{
    size_t bank = 0;
    for (; place >= banks[bank].count; bank++)
        place -= banks[bank].count;
    return (Slice){(uint16_t)(banks[bank].start + place * banks[bank].size),
                   (uint16_t)banks[bank].size};
}

static uint32_t place_of(Slice slice)
{
    for (uint32_t bank = 0, first = 0; slice.size && bank < G_N_ELEMENTS(banks);
         first += banks[bank++].count)
        if (slice.start < banks[bank].start + banks[bank].count * banks[bank].size)
            return first + (slice.start - banks[bank].start) / banks[bank].size;
    return NO_PLACE;
}

static ValueNumber combine(ValueNumber number, uint32_t part)
{
    return ((ValueNumber)hash_add(number >> 1, part) & ~NUMBER_CHOSEN) | (number & NUMBER_CHOSEN);
}

static ValueNumber combine_value(ValueNumber number, ValueNumber value)
{
    return combine(number, value) | (value & NUMBER_CHOSEN);
}

ValueNumbers *value_numbers_new(void)
{
    ValueNumbers *numbers = g_new(ValueNumbers, 1);
    for (uint32_t i = 0; i < G_N_ELEMENTS(numbers->of); i++)
        numbers->of[i] = combine(0, i + 1);
    return numbers;
}

void value_numbers_merge(ValueNumbers *numbers, const ValueNumbers *other, uint32_t row)
{
    for (uint32_t i = 0; i < G_N_ELEMENTS(numbers->of); i++)
        if (numbers->of[i] != other->of[i])
            numbers->of[i] = combine(combine(NUMBER_CHOSEN, row), i);
}

/* Returns NO_PLACE for an element of an array, and for a saved register. */
static uint32_t variable_of(Variables *variables, const LiftedSite *site, uint32_t operand)
{
    const LiftedOperand *own = &site->operands[operand];
    if (site->row == PROFILE_NONE)
        return own->twin ? variable_of(variables, own->twin, own->twin_operand) : NO_PLACE;
    const WatchedOperand *watched =
        memories_operand(variables->code->memories, site->site, operand);
    if (watched->state == OPERAND_UNSEEN ||
        (watched->state != OPERAND_SLOT && site->role.is_indexed))
        return NO_PLACE;
    const uint64_t key = watched->state == OPERAND_SLOT ? watched->offset : watched->first_address;
    uint32_t i = 0;
    while (i < variables->count && variables->all[i].key != key)
        i++;
    if (i == MAX_VARIABLES)
        return NO_PLACE;
    const MemoryOperand *memory = &site->site->instruction.operands[operand];
    if (i == variables->count || memory->writes) {
        variables->all[i].key = key;
        variables->all[i].value =
            (ChosenValue){{0, (uint16_t)MIN(memory->size, MEMORY_MAX_BYTES)}, site, operand};
    }
    variables->count = MAX(variables->count, i + 1);
    return FIRST_VARIABLE + i;
}

static ValueNumber loaded_number(const ValueNumbers *numbers, Variables *variables,
                                 const LiftedSite *site, uint32_t operand)
{
    const uint32_t variable = variable_of(variables, site, operand);
    if (variable != NO_PLACE)
        return numbers->of[variable];
    const MemoryOperand *memory = &site->site->instruction.operands[operand];
    ValueNumber number = combine(0, (uint32_t)memory->displacement + memory->scale);
    if (memory->base < REGISTER_COUNT)
        number = combine_value(number, numbers->of[memory->base]);
    return memory->index < REGISTER_COUNT ? combine_value(number, numbers->of[memory->index])
                                          : number;
}

/* A move passes its value's number on, so that it does not matter which registers a way uses. */
static ValueNumber result_of(const ValueNumbers *numbers, Variables *variables,
                             const LiftedSite *site)
{
    ValueNumber number = 0, only = 0;
    bool is_move = true;
    for (const MicroOperation *step = site->steps; step < site->steps + site->step_count; step++) {
        number = combine(number, (uint32_t)(step->kind << 24 | step->operation << 16 |
                                            step->variant << 8 | step->to.size));
        number =
            combine(combine(number, (uint32_t)step->constant), (uint32_t)(step->constant >> 32));
        is_move &= step->kind == MICRO_COPY || step->kind == MICRO_STORE ||
                   (step->kind == MICRO_CONSTANT && !step->constant);
        if (step->kind == MICRO_CONDITION || step->kind == MICRO_CARRY)
            number = combine_value(number, numbers->of[PLACE_OF_FLAGS]);
        /* An address that is relative to the instruction has no inputs. */
        if (step->kind == MICRO_DERIVE && !step->from[0].size)
            number = combine(
                number, (uint32_t)(site->site->instruction.move_count
                                       ? site_next(site->site) +
                                             (uint64_t)site->site->instruction.moves[0].constant
                                       : 0));
        for (uint32_t i = 0; i < G_N_ELEMENTS(step->from); i++) {
            const Slice from = step->from[i];
            if (!from.size || from.start >= FILE_TEMPORARIES)
                continue;
            const ValueNumber value =
                from.start < FILE_MEMORY
                    ? numbers->of[place_of(from)]
                    : loaded_number(numbers, variables, site,
                                    (from.start - FILE_MEMORY) / MEMORY_MAX_BYTES);
            number = combine_value(number, value);
            is_move &= !only || only == value;
            only = value;
        }
    }
    return is_move && only ? only : number;
}

static void write_places(ValueNumbers *numbers, Variables *variables, const LiftedSite *site,
                         ValueNumber number)
{
    const Instruction *instruction = &site->site->instruction;
    for (const MicroOperation *step = site->steps; step < site->steps + site->step_count; step++) {
        const uint32_t place = step->kind == MICRO_STORE
                                   ? variable_of(variables, site, step->operand)
                               : step->kind == MICRO_SET_FLAGS ? PLACE_OF_FLAGS
                                                               : place_of(step->to);
        if (place != NO_PLACE)
            numbers->of[place] =
                instruction->is_predicated ? combine_value(number, numbers->of[place]) : number;
    }
    const Convention *convention = variables->code->convention;
    if (instruction->flow == FLOW_CALL)
        for (uint32_t i = 0; i < 2; i++) {
            numbers->of[i ? convention->second_result : convention->result] = number;
            numbers->of[place_of(slice_vector(convention->float_result + i, 1))] = number;
        }
}

/* What a call returns follows from its target and its arguments. */
ValueNumber value_numbers_apply(ValueNumbers *numbers, Variables *variables, const LiftedSite *site)
{
    const Convention *convention = variables->code->convention;
    ValueNumber number = result_of(numbers, variables, site);
    if (site->site->instruction.flow == FLOW_CALL) {
        number = combine(number, (uint32_t)site_target(site->site));
        for (uint32_t i = 0; i < convention->argument_count; i++)
            number =
                combine_value(combine_value(number, numbers->of[convention->arguments[i]]),
                              numbers->of[place_of(slice_vector(convention->float_result + i, 1))]);
    }
    write_places(numbers, variables, site, number);
    return number;
}

void value_numbers_mark_written(ValueNumbers *numbers, Variables *variables, const LiftedSite *site)
{
    write_places(numbers, variables, site, NUMBER_CHOSEN);
}
