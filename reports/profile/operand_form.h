/* Works out an instruction's operand form, such as "mov r64, m64", from its text. */
#pragma once

#include "reports/profile/profile.h"

typedef struct OperandForms OperandForms;

OperandForms *operand_forms_new(const char *arch);
void operand_forms_free(OperandForms *forms);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OperandForms, operand_forms_free)

/* The caller frees the result. */
char *operand_forms_describe(OperandForms *forms, const ProfileInstruction *instruction);
