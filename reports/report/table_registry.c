#include "reports/report/table_registry.h"

#include "reports/findings/findings.h"
#include "reports/tables/branch.h"
#include "reports/tables/cache.h"
#include "reports/tables/calls/call_tree.h"
#include "reports/tables/calls/callers.h"
#include "reports/tables/calls/constant_time.h"
#include "reports/tables/calls/per_call.h"
#include "reports/tables/code_locations.h"
#include "reports/tables/cpu.h"
#include "reports/tables/dataflow.h"
#include "reports/tables/hardware.h"
#include "reports/tables/instruction_mix.h"
#include "reports/tables/loops.h"
#include "reports/tables/memory/areas.h"
#include "reports/tables/memory/fields.h"
#include "reports/tables/memory/heap.h"
#include "reports/tables/memory/layout.h"
#include "reports/tables/memory/objects.h"
#include "reports/tables/memory/reuse.h"
#include "reports/tables/memory/sharing.h"
#include "reports/tables/memory/strides.h"
#include "reports/tables/memory/tlb.h"
#include "reports/tables/ranges.h"
#include "reports/tables/schedule.h"
#include "reports/tables/stalls.h"
#include "reports/tables/summary.h"
#include "reports/tables/system_calls.h"

// clang-format off
static const TableKind *const registry[] = {
    finding_tables,
    summary_tables,
    constant_time_tables,
    instruction_mix_tables,
    code_location_tables,
    loop_tables,
    caller_tables,
    call_tree_tables,
    per_call_tables,
    area_tables,
    heap_tables,
    system_call_tables,
    branch_tables,
    stall_tables,
    cache_tables,
    object_tables,
    stride_tables,
    field_tables,
    layout_tables,
    tlb_tables,
    sharing_tables,
    reuse_tables,
    dataflow_tables,
    hardware_tables,
    schedule_tables,
    cpu_tables,
    range_tables,
};
// clang-format on

const TableKind *table_registry_at(size_t index)
{
    for (size_t i = 0; i < G_N_ELEMENTS(registry); i++)
        for (const TableKind *kind = registry[i]; kind->name; kind++)
            if (index-- == 0)
                return kind;
    return NULL;
}

const TableKind *table_registry_find(const char *name)
{
    const TableKind *kind;
    for (size_t i = 0; (kind = table_registry_at(i)); i++)
        if (g_str_equal(kind->name, name))
            return kind;
    return NULL;
}

const char *table_registry_chapter(const TableKind *kind)
{
    const char *chapter = NULL;
    const TableKind *earlier;
    for (size_t i = 0; !kind->chapter && (earlier = table_registry_at(i)) != kind; i++)
        chapter = earlier->chapter ? earlier->chapter : chapter;
    return kind->chapter ? kind->chapter : chapter;
}
