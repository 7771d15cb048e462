#include "reports/tables/system_calls.h"

static void tables_system_calls(Table *table, const Labels *labels)
{
    tables_list_counts(table, "Call", labels->profile->system_calls);
}

static void tables_vdso_calls(Table *table, const Labels *labels)
{
    tables_list_counts(table, "Call", labels->profile->vdso_calls);
    table->beside = "syscalls";
}

const TableKind system_call_tables[] = {
    {"syscalls", "System calls", tables_system_calls, .on_screen = tables_always,
     .chapter = "System"},
    {"vdso", "vDSO calls", tables_vdso_calls, .on_screen = tables_always},
    {0},
};
