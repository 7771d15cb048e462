#include "driver/analysis/accesses/routes.h"

#include "driver/record/memory/inline_cache.h"

static void watch_lines(Route *route, const BasicBlock *block, const CacheLevel *i1)
{
    static const uint64_t no_line = UINT64_MAX;
    route->first_line = block->sites[0]->address >> i1->line_bits;
    route->last_line = (site_next(block_last(block)) - 1) >> i1->line_bits;
    route->first_way = i1->lines ? cache_set(i1, route->first_line) : &route->first_line;
    route->last_way = i1->lines ? cache_set(i1, route->last_line) : &route->last_line;
    /* Those never take the short way. */
    if (block->irregular || (i1->lines && route->last_line - route->first_line > 1))
        route->first_way = &no_line;
}

Route *route_new(const BasicBlock *block, const CacheLevel *i1)
{
    Route *route = g_malloc(sizeof *route + block->value_count * sizeof(Probe));
    route->end = route->probes;
    watch_lines(route, block, i1);
    for (uint32_t i = 0, value = 0; i < block->length; i++) {
        const Instruction *instruction = &block->sites[i]->instruction;
        for (int reads = 1; reads >= 0; reads--) {
            for (uint32_t o = 0; o < instruction->operand_count; o++) {
                const MemoryOperand *operand = &instruction->operands[o];
                const Tap tap = tap_for_operand(operand, value + o);
                if (operand->reads == reads)
                    *route->end++ = (Probe){tap, .position = (uint8_t)i, (uint8_t)o};
            }
        }
        value += instruction->operand_count;
    }
    return route;
}

void route_free(Route *route)
{
    for (Probe *probe = route->probes; probe != route->end; probe++)
        tap_close(&probe->tap);
    g_free(route);
}

bool route_fetch_if_held(const Route *route, CacheLevel *i1)
{
    for (uint64_t line = route->first_line; line <= route->last_line; line++)
        if (!cache_holds(i1, line))
            return false;
    cache_misses_lines(*i1, route->first_line, route->last_line);
    return true;
}
