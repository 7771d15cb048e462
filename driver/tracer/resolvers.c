#include "driver/tracer/resolvers.h"

#include <elf.h>
#include <string.h>

#include "driver/gdb/memory.h"
#include "driver/gdb/registers.h"
#include "driver/gdb/resume.h"
#include "driver/gdb/target.h"
#include "driver/program/image/blocks.h"
#include "driver/program/image/image.h"
#include "driver/symbols/elf/mapping_symbols.h"
#include "driver/symbols/functions/functions.h"
#include "driver/tracer/options.h"
#include "driver/tracer/state.h"
#include "driver/tracer/thread.h"
#include "driver/util/host_facts.h"

enum {
    MAX_RESOLVER_STEPS = 10000,
    MAX_RESOLVER_SIZE = 1024,
    RESOLVER_RETURN = 4,
    ARM_THUMB_FLAG = 1 << 5
};

/* At a resolver, the arguments are the C library's own, which may tell more than AT_HWCAP does. */
static bool is_at_resolver(const Trace *trace, uint64_t pc)
{
    const Module *module = image_module_at(trace->image, pc);
    const Function *function =
        module->binary ? binary_function_at(module->binary, pc - module->bias) : NULL;
    return function && function->kind == FUNCTION_RESOLVER &&
           module->bias + function->address == pc;
}

static bool set_up_call(Trace *trace, uint64_t address, uint64_t returns_to, Registers *call)
{
    const Convention *convention = trace->convention;
    uint64_t *sp = &call->general[convention->sp];
    const uint64_t pc = call->general[TARGET_PC];
    call->general[TARGET_PC] = address;
    *sp = ((*sp - RED_ZONE_SIZE) & ~UINT64_C(15)) - convention->entry_depth;
    if (convention->link == REGISTER_NONE)
        return target_write(trace->target, *sp, &returns_to, sizeof returns_to);
    call->general[convention->link] = returns_to;
    if (!is_at_resolver(trace, pc))
        call->general[convention->arguments[0]] = target_auxv(trace->target, 0, AT_HWCAP);
    const Module *module = image_module_at(trace->image, address);
    if (decoder_has_modes(code_decoder(trace->code))) {
        call->general[convention->status] &= ~(uint64_t)ARM_THUMB_FLAG;
        if (binary_is_thumb(module->binary, address - module->bias))
            call->general[convention->status] |= ARM_THUMB_FLAG;
    }
    return true;
}

/* The resolver's last return is not run: it would fault on a shadow stack, which has no entry for
 * our call. */
static bool is_at_last_return(Trace *trace, const Thread *thread, uint64_t entry_sp)
{
    const uint8_t sp = trace->convention->sp;
    const BasicBlock *block = trace->convention->link == REGISTER_NONE
                                  ? image_block(trace->image, target_pc(trace->target, thread->id))
                                  : NULL;
    const Registers *registers = block && block->sites[0]->instruction.flow == FLOW_RETURN
                                     ? target_registers(trace->target, thread->id, REGISTER_BIT(sp))
                                     : NULL;
    return registers && registers->general[sp] == entry_sp;
}

bool resolvers_run(Trace *trace, const Thread *thread, uint64_t address, uint64_t *variant)
{
    Target *target = trace->target;
    const RegisterSet all = REGISTER_BIT(TARGET_PC + 1) - 1;
    const Registers *registers = target_registers(target, thread->id, all);
    if (!registers)
        return false;
    const Registers before = *registers;
    const uint64_t returns_to = RESOLVER_RETURN;
    Registers call = before;
    bool ok = set_up_call(trace, address, returns_to, &call) &&
              target_set_registers(target, thread->id, all, &call);
    for (uint32_t i = 0; ok && i < MAX_RESOLVER_STEPS; i++) {
        if (target_pc(target, thread->id) == returns_to ||
            is_at_last_return(trace, thread, call.general[trace->convention->sp]))
            break;
        ok = target_step_now(target, thread->id);
    }
    registers = ok ? target_registers(target, thread->id, all) : NULL;
    if (registers)
        *variant = registers->general[trace->convention->result] &
                   ~(uint64_t)decoder_has_modes(code_decoder(trace->code));
    return target_set_registers(target, thread->id, all, &before) && registers;
}

/* Returns whether the code's bytes hold the address, absolute or relative. This test spares running
 * every resolver. */
static bool may_refer_to(Trace *trace, uint64_t start, uint64_t size, uint64_t address)
{
    if (trace->convention->link != REGISTER_NONE)
        /* Here an address takes several instructions, and there are few resolvers anyway. */
        return true;
    uint8_t code[MAX_RESOLVER_SIZE];
    size = target_read(trace->target, start, code, MIN(size, sizeof code));
    int32_t value;
    for (size_t end = sizeof value; end <= size; end++) {
        memcpy(&value, code + end - sizeof value, sizeof value);
        if ((uint64_t)value == address || start + end + (uint64_t)value == address)
            return true;
    }
    return false;
}

void resolvers_find_aliases(Trace *trace, const Thread *thread, Choice *choice, const Module *home,
                            const Function *resolver, uint64_t variant)
{
    size_t count = 0;
    const Function *functions = binary_functions(home->binary, &count);
    for (const Function *other = functions; other < functions + count; other++) {
        const uint64_t start = home->bias + other->address;
        uint64_t picked = 0;
        if (other->kind == FUNCTION_RESOLVER && other != resolver &&
            may_refer_to(trace, start, other->size, variant) &&
            resolvers_run(trace, thread, start, &picked) && picked == variant)
            choice_add_aliases(choice, home, resolver, other);
    }
}
