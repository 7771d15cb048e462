#include "driver/gdb/local/injection.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "driver/gdb/linux/host.h"
#include "driver/gdb/linux/seccomp.h"
#include "driver/gdb/local/state.h"
#include "driver/gdb/machines.h"
#include "driver/gdb/memory.h"
#include "driver/gdb/registers.h"
#include "driver/gdb/resume.h"
#include "driver/gdb/target.h"
#include "driver/gdb/target_private.h"
#include "driver/util/address_tree.h"
#include "driver/util/host_facts.h"

void target_set_scratch(Target *target, uint64_t address)
{
    target->local->scratch = address;
}

static void remember_scratch(Target *target)
{
    for (uint64_t at = target->local->scratch;
         target->launch->pid && at < target->local->scratch + TARGET_SCRATCH_SIZE; at++) {
        uint8_t byte = 0;
        if (!g_tree_lookup_node(target->local->used_scratch, GSIZE_TO_POINTER(at)) &&
            target_read(target, at, &byte, 1))
            g_tree_insert(target->local->used_scratch, GSIZE_TO_POINTER(at), g_memdup2(&byte, 1));
    }
}

void injection_clear_scratch(const Target *target, int memory)
{
    for (GTreeNode *node = g_tree_node_first(target->local->used_scratch);
         node && pwrite(memory, g_tree_node_value(node), 1, (off_t)address_tree_key(node)) == 1;)
        node = g_tree_node_next(node);
}

/* Runs `code` with the registers in `changed` set as in `during`, and puts the result in
 * `during`. */
static bool run_injected(Target *target, uint32_t thread, const uint8_t *code, size_t size,
                         RegisterSet changed, Registers *during)
{
    if (!target->local->scratch) {
        target_fail(target, "the program has no spare executable memory for stepcount to use");
        return false;
    }
    remember_scratch(target);
    changed |= REGISTER_BIT(TARGET_PC);
    const Registers *now = target_registers(target, thread, changed);
    if (!now || !target_write(target, target->local->scratch, code, size))
        return false;
    const Registers before = *now;
    during->general[TARGET_PC] = target->local->scratch;
    /* A SIGTRAP that is to be delivered waits until afterwards. */
    const bool takes_trap = target_thread(target, thread)->takes_trap;
    target_thread(target, thread)->takes_trap = false;
    const bool ran =
        target_set_registers(target, thread, changed, during) && target_step_now(target, thread);
    if (takes_trap && target_thread(target, thread))
        target_thread(target, thread)->takes_trap = true;
    const uint8_t result = target->convention->result;
    now = ran ? target_registers(target, thread, changed & REGISTER_BIT(result)) : NULL;
    if (now)
        during->general[result] = now->general[result];
    return target_set_registers(target, thread, changed, &before) && now;
}

bool target_must_inject(const Target *target, const WideRegister *wide)
{
    enum { AVX_REGISTERS = 16, AVX_BYTES = 32 };
    const bool is_in_avx =
        wide->kind == WIDE_VECTOR && wide->number < AVX_REGISTERS && wide->bytes <= AVX_BYTES;
    return target->local && strcmp(target_machine(target)->arch, "x86-64") == 0 && !is_in_avx;
}

bool target_read_wide(Target *target, uint32_t thread, const WideRegister *wide, uint8_t *bytes)
{
    const int32_t below = RED_ZONE_SIZE + WIDE_REGISTER_MAX_BYTES;
    uint8_t code[INSTRUCTION_MAX_BYTES];
    const uint32_t size = x86_encode_wide_store(wide, X86_RSP, -below, code);
    const Registers *registers = target_registers(target, thread, REGISTER_BIT(X86_RSP));
    if (!registers)
        return false;
    const uint64_t address = registers->general[X86_RSP] - below;
    Registers during = {0};
    return run_injected(target, thread, code, size, 0, &during) &&
           target_read(target, address, bytes, wide->bytes) == wide->bytes;
}

void target_add_filter(Target *target, uint64_t address)
{
    struct sock_fprog program = {0};
    target_read(target, address, &program, sizeof program);
    GArray *filter = g_array_new(FALSE, TRUE, sizeof *program.filter);
    g_array_set_size(filter, program.len);
    target_read(target, (uintptr_t)program.filter, filter->data,
                program.len * sizeof *program.filter);
    g_ptr_array_add(target->local->filters, filter);
}

void target_add_unknown_filter(Target *target)
{
    g_ptr_array_add(target->local->filters, g_array_new(FALSE, FALSE, sizeof(struct sock_filter)));
}

bool target_may_call(const Target *target, uint64_t number, const uint64_t arguments[6])
{
    struct seccomp_data call = {(int)number, host.audit_arch,
                                target->local->scratch + host.system_call.size};
    memcpy(call.args, arguments, sizeof call.args);
    for (uint32_t i = 0; i < target->local->filters->len; i++)
        if (!seccomp_allows(target->local->filters->pdata[i], &call))
            return false;
    return true;
}

bool target_system_call(Target *target, uint32_t thread, uint64_t number,
                        const uint64_t arguments[6], int64_t *result)
{
    if (!target_may_call(target, number, arguments)) {
        *result = -EPERM;
        return true;
    }
    const Convention *convention = target->convention;
    Registers during = {.general[TARGET_HOST_REGISTER] = UINT64_MAX};
    during.general[convention->system_call] = number;
    RegisterSet changed = REGISTER_BIT(convention->system_call) | REGISTER_BIT(convention->result) |
                          host.call_clobbers |
                          (host.notes_calls ? REGISTER_BIT(TARGET_HOST_REGISTER) : 0);
    for (size_t i = 0; i < G_N_ELEMENTS(host.call_arguments); i++) {
        during.general[host.call_arguments[i]] = arguments[i];
        changed |= REGISTER_BIT(host.call_arguments[i]);
    }
    if (!run_injected(target, thread, host.system_call.bytes, host.system_call.size, changed,
                      &during))
        return false;
    *result = (int64_t)during.general[convention->result];
    return true;
}

bool target_call_on_resume(Target *target, uint32_t thread, uint64_t number,
                           const uint64_t arguments[4], bool is_indirect)
{
    remember_scratch(target);
    target->local->calls_on_resume = true;
    return host_call_on_resume(target, thread, target->local->scratch + TARGET_SCRATCH_SIZE / 2,
                               number, arguments, is_indirect);
}
