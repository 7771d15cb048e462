#include "driver/gdb/registers.h"

#include <inttypes.h>
#include <string.h>

#include "driver/gdb/backend.h"
#include "driver/gdb/machines.h"
#include "driver/gdb/target.h"
#include "driver/gdb/target_private.h"

/* Finds GDB's number for a register. `names` lists the names that it may have, separated by |. */
static bool learn(Target *target, const MiValue *list, uint32_t which, const char *names)
{
    g_auto(GStrv) choices = g_strsplit(names, "|", -1);
    uint32_t number = 0;
    for (const MiValue *name = list->first; name; name = name->next, number++) {
        for (char **choice = choices; name->text && *choice; choice++) {
            if (g_ascii_strcasecmp(name->text, *choice) == 0) {
                target->registers[which].number = number;
                target->registers[which].name = g_intern_string(name->text);
                return true;
            }
        }
    }
    return false;
}

bool target_learn_registers(Target *target, const char *host_register)
{
    g_autoptr(MiRecord) result = target_query(target, 0, "-data-list-register-names");
    const MiValue *list = result ? mi_member(&result->results, "register-names") : NULL;
    for (uint32_t i = 0; list && i < REGISTER_COUNT; i++) {
        const char *names = i == TARGET_PC ? "rip|pc" : target->convention->names[i];
        if (i == TARGET_HOST_REGISTER && host_register)
            names = host_register;
        if (!names)
            continue;
        target->readable |= REGISTER_BIT(i);
        if (!learn(target, list, i, names))
            target_fail(target, "this GDB knows no register %s of the target", names);
    }
    return !target->error;
}

uint64_t target_pc(Target *target, uint32_t thread)
{
    const TargetThread *subject = target_thread(target, thread);
    return subject ? subject->registers.general[TARGET_PC] : 0;
}

const Registers *target_registers(Target *target, uint32_t thread, RegisterSet wanted)
{
    TargetThread *subject = target_thread(target, thread);
    if (!subject)
        return NULL;
    const RegisterSet missing = wanted & target->readable & ~subject->known;
    if (missing && !target->session) {
        target->backend->read_registers(target, thread, &subject->registers);
        subject->known = target->readable;
    }
    if (!missing || !target->session)
        return &subject->registers;

    g_autoptr(GString) numbers = g_string_new(NULL);
    for (uint32_t i = 0; i < REGISTER_COUNT; i++)
        if (missing & REGISTER_BIT(i))
            g_string_append_printf(numbers, " %u", target->registers[i].number);
    g_autoptr(MiRecord) result =
        target_query(target, thread, "-data-list-register-values --thread %u --frame 0 x%s", thread,
                     numbers->str);
    if (!result)
        return NULL;
    const MiValue *list = mi_member(&result->results, "register-values");
    const MiValue *item = list ? list->first : NULL;
    for (uint32_t i = 0; i < REGISTER_COUNT; i++) {
        if (!(missing & REGISTER_BIT(i)))
            continue;
        if (!item || !mi_number(item, "value", &subject->registers.general[i])) {
            target_fail(target, "GDB gave no value for register %s", target->registers[i].name);
            return NULL;
        }
        item = item->next;
    }
    subject->known |= missing;
    return &subject->registers;
}

/* Reads up to `size` bytes of a register. GDB sizes the array to fit it. */
static bool read_bytes(Target *target, uint32_t thread, const char *prefix, uint32_t number,
                       uint8_t *bytes, size_t size)
{
    g_autoptr(MiRecord) result = target_query(
        target, thread,
        "-data-evaluate-expression --thread %u --frame 0 --language c \"(unsigned short[])$%s%u\"",
        thread, prefix, number);
    if (!result)
        return false;
    const char *text = mi_text(&result->results, "value");
    if (!text || *text != '{') {
        target_fail(target, "GDB gave no value for register %s%u", prefix, number);
        return false;
    }
    for (size_t at = 0; at < size && (*text == '{' || *text == ','); at += sizeof(uint16_t)) {
        const uint16_t half = (uint16_t)g_ascii_strtoull(text + 1, (char **)&text, 0);
        memcpy(bytes + at, &half, MIN(sizeof half, size - at));
    }
    return true;
}

bool target_wide_register(Target *target, uint32_t thread, const WideRegister *wide, uint8_t *bytes)
{
    const char *arch = target_machine(target)->arch;
    const uint32_t number = wide->number, size = wide->bytes;
    if (strcmp(arch, "arm") == 0)
        return read_bytes(target, thread, "d", 2 * number, bytes, 8) &&
               (size <= 8 || read_bytes(target, thread, "d", 2 * number + 1, bytes + 8, 8));
    const char *prefix = strcmp(arch, "aarch64") == 0      ? "v"
                         : g_str_has_prefix(arch, "riscv") ? "f"
                         : wide->kind == WIDE_PREDICATE    ? "k"
                         : wide->kind == WIDE_MMX          ? "st"
                         : size <= 16                      ? "xmm"
                         : size <= 32                      ? "ymm"
                                                           : "zmm";
    return read_bytes(target, thread, prefix, number, bytes, size);
}

/* GDB takes an unknown name for a variable of its own, which is void. */
bool target_named_register(Target *target, uint32_t thread, const char *name, uint64_t *value)
{
    g_autoptr(MiRecord) result = target_query(target, thread,
                                              "-data-evaluate-expression --thread %u --frame 0 "
                                              "--language c \"$_isvoid($%s) ? 0 : (unsigned)$%s\"",
                                              thread, name, name);
    const char *text = result ? mi_text(&result->results, "value") : NULL;
    *value = text ? g_ascii_strtoull(text, NULL, 0) : 0;
    return result != NULL;
}

static bool assign(Target *target, uint32_t thread, RegisterSet which, const Registers *values)
{
    TargetThread *subject = target_thread(target, thread);
    if (!subject || (!target->session && !target_registers(target, thread, target->readable)))
        return false;
    g_autoptr(GString) assignments = g_string_new(NULL);
    for (uint32_t i = 0; i < REGISTER_COUNT; i++) {
        const uint64_t value = values->general[i];
        if (!(which & target->readable & REGISTER_BIT(i)) ||
            (subject->known & REGISTER_BIT(i) && subject->registers.general[i] == value))
            continue;
        g_string_append_printf(assignments, "$%s=%#" PRIx64 ",", target->registers[i].name, value);
        subject->registers.general[i] = value;
    }
    subject->known |= which;
    if (!target->session)
        target->backend->write_registers(target, thread, &subject->registers);
    return assignments->len == 0 || !target->session ||
           target_command(target, thread, "-data-evaluate-expression --thread %u --frame 0 %s0",
                          thread, assignments->str);
}

/* The stack and frame pointers are set in commands of their own. After an assignment GDB looks for
 * its frame again, and with another stack pointer it may choose the caller's. Any later assignment
 * in the same command would then be written into the stack. */
bool target_set_registers(Target *target, uint32_t thread, RegisterSet which,
                          const Registers *values)
{
    const RegisterSet sp = which & REGISTER_BIT(target->convention->sp);
    const RegisterSet fp = which & REGISTER_BIT(target->convention->fp);
    return assign(target, thread, which & ~(sp | fp), values) &&
           assign(target, thread, sp, values) && assign(target, thread, fp, values);
}

bool target_set_register(Target *target, uint32_t thread, uint32_t number, uint64_t value)
{
    Registers values = {0};
    values.general[number] = value;
    return target_set_registers(target, thread, REGISTER_BIT(number), &values);
}
