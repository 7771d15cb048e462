#include "driver/analysis/dataflow/data_path/replay/caller_code.h"

#include <string.h>

#include "driver/analysis/dataflow/data_path/replay/operands.h"
#include "driver/symbols/elf/contents.h"
#include "driver/symbols/functions/functions.h"

/* A search gives up after this many instructions. */
enum { MAX_SEARCHED = 512 };

typedef struct {
    uint64_t from, to;
} WayEnds;

typedef struct {
    GPtrArray *sites; /* The LiftedSites come last first. This is NULL if there is no way. */
    GArray *exposed;  /* These Moves of the caller's take an address in its frame. */
} Way;

typedef struct {
    Site site;
    uint32_t before; /* This is the index of the instruction that led here, or PROFILE_NONE. */
} Visit;

typedef struct {
    LiftedCode *code;
    GArray *visits;
    GHashTable *seen;
} Search;

static guint hash_ends(const void *key)
{
    const WayEnds *ends = key;
    return (guint)hash_add(ends->from, ends->to);
}

static gboolean ends_are_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(WayEnds)) == 0;
}

static void free_way(void *data)
{
    Way *way = data;
    g_clear_pointer(&way->sites, g_ptr_array_unref);
    g_array_unref(way->exposed);
    g_free(way);
}

void caller_code_init(CallerCode *caller)
{
    caller->ways = g_hash_table_new_full(hash_ends, ends_are_equal, g_free, free_way);
}

void caller_code_clear(CallerCode *caller)
{
    g_hash_table_unref(caller->ways);
}

static void visit(Search *search, Site site, uint64_t address, uint32_t before)
{
    const Module *module = site.module;
    if (!g_hash_table_add(search->seen, GSIZE_TO_POINTER(address)))
        return;
    size_t size = 0;
    const uint8_t *bytes = binary_bytes_at(module->binary, address - module->bias, &size);
    if (!bytes)
        return;
    site.address = address;
    decoder_decode_in(search->code->decoder, site.instruction.next_mode, bytes, size, address,
                      &site.instruction);
    g_array_append_vals(search->visits, &(Visit){site, before}, 1);
}

static void visit_successors(Search *search, Site site, uint32_t index)
{
    const Flow flow = site.instruction.flow;
    if (flow == FLOW_NEXT || flow == FLOW_BRANCH || flow == FLOW_CALL)
        visit(search, site, site_next(&site), index);
    if ((flow == FLOW_BRANCH || flow == FLOW_JUMP) && !site.instruction.indirect)
        visit(search, site, site_target(&site), index);
}

static GPtrArray *lift_way(const Search *search, uint32_t last)
{
    GPtrArray *way = g_ptr_array_new();
    for (uint32_t i = last; i != PROFILE_NONE; i = g_array_index(search->visits, Visit, i).before) {
        Site *site = slabs_take(&search->code->slabs, sizeof *site);
        *site = g_array_index(search->visits, Visit, i).site;
        g_ptr_array_add(way, lifted_code_lift(search->code, site));
    }
    return way;
}

static GPtrArray *find_sites(LiftedCode *code, const Site *start, WayEnds ends)
{
    g_autoptr(GArray) visits = g_array_new(FALSE, FALSE, sizeof(Visit));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    Search search = {code, visits, seen};
    visit(&search, *start, ends.from, PROFILE_NONE);
    for (uint32_t i = 0; i < MIN(visits->len, MAX_SEARCHED); i++) {
        const Visit *each = &g_array_index(visits, Visit, i);
        if (each->site.instruction.flow == FLOW_CALL && site_next(&each->site) == ends.to)
            return lift_way(&search, each->before);
        visit_successors(&search, each->site, i);
    }
    return NULL;
}

static void find_exposed(const LiftedCode *code, const Site *start, GArray *exposed)
{
    const Convention *convention = code->convention;
    Instruction instruction = start->instruction;
    size_t size = 0;
    const uint8_t *bytes = binary_bytes_at(start->module->binary, start->function->address, &size);
    for (size_t at = 0; bytes && at < MIN(size, start->function->size); at += instruction.length) {
        decoder_decode_in(code->decoder, instruction.next_mode, bytes + at, size - at, at,
                          &instruction);
        const Move *move = &instruction.moves[0];
        if (instruction.move_count && !instruction.operand_count && move->kind == MOVE_COPY &&
            (move->from == convention->sp || move->from == convention->fp))
            g_array_append_vals(exposed, move, 1);
    }
}

/* The caller is taken to be in the callee's mode of decoding. */
static Way *find_way(LiftedCode *code, const Site *callee, WayEnds ends)
{
    Way *way = g_new(Way, 1);
    *way = (Way){NULL, g_array_new(FALSE, FALSE, sizeof(Move))};
    Site start = *callee;
    const Module *module = start.module = memories_module_at(code->memories, ends.from);
    start.function = module && module->binary
                         ? binary_function_at(module->binary, ends.from - module->bias)
                         : NULL;
    way->sites = start.function ? find_sites(code, &start, ends) : NULL;
    if (way->sites)
        find_exposed(code, &start, way->exposed);
    return way;
}

/* Returns NULL for an element of an array, and for a new variable unless `adds`. */
static CallerVariable *variable_of(CallerCode *caller, const Machine *machine, const Site *site,
                                   uint32_t operand, bool adds)
{
    const MemoryOperand *memory = &site->instruction.operands[operand];
    const Convention *convention = machine->code->convention;
    if (memory->index != REGISTER_NONE || site->instruction.class == CLASS_STACK ||
        (memory->base != REGISTER_PC && memory->base != convention->sp &&
         memory->base != convention->fp))
        return NULL;
    const uint64_t displacement =
        (uint64_t)memory->displacement + (memory->base == REGISTER_PC ? site_next(site) : 0);
    CallerVariable *variable = caller->variables, *end = variable + caller->variable_count;
    while (variable < end &&
           (variable->base != memory->base || variable->displacement != displacement))
        variable++;
    if (variable < end)
        return variable;
    if (!adds || caller->variable_count == MAX_CALLER_VARIABLES)
        return NULL;
    *variable = (CallerVariable){memory->base, displacement};
    caller->variable_count++;
    return variable;
}

/* The caller's own operations are not counted, but they pass dependences on. */
static void follow_step(CallerCode *caller, Machine *machine, const Site *site,
                        const MicroOperation *step)
{
    Tag *to = machine_tags(machine, step->to);
    const Tag *from = machine_tags(machine, step->from[0]);
    if (step->kind == MICRO_COPY) {
        memmove(to, from, step->to.size * sizeof *to);
    } else if (step->kind == MICRO_CONSTANT) {
        tags_constant(to, step->to.size, step->constant);
    } else if (step->kind == MICRO_SIGN) {
        tags_fill(to, step->to.size, tag_sign_of(*from));
    } else if (step->kind == MICRO_STORE) {
        CallerVariable *variable = variable_of(caller, machine, site, step->operand, true);
        if (variable && step->constant + step->from[0].size <= MAX_SCALAR_BYTES)
            memcpy(variable->tags + step->constant, from, step->from[0].size * sizeof *from);
    } else if (step->to.size && step->kind != MICRO_KEEP) {
        uint32_t node = 0;
        for (uint32_t i = 0; i < G_N_ELEMENTS(step->from); i++)
            node = nodes_join(machine->nodes, node,
                              operand_sources(machine, machine_tags(machine, step->from[i]),
                                              MIN(step->from[i].size, MEMORY_MAX_BYTES)));
        tags_derive(to, step->to.size, node);
    }
}

/* Another function may change a global, and a variable whose address the caller takes. */
static bool is_exposed(const Way *way, const CallerVariable *variable)
{
    for (uint32_t i = 0; i < way->exposed->len; i++) {
        const Move *move = &g_array_index(way->exposed, Move, i);
        if (move->from == variable->base &&
            variable->displacement - (uint64_t)move->constant < sizeof(uint64_t))
            return true;
    }
    return variable->base == REGISTER_PC;
}

/* The caller reads no register that the call may have changed, but for the results. */
static void follow_call(CallerCode *caller, Machine *machine, const Way *way)
{
    const Convention *convention = machine->code->convention;
    for (uint32_t i = 0; i < caller->variable_count; i++)
        if (is_exposed(way, &caller->variables[i]))
            tags_fill(caller->variables[i].tags, MAX_SCALAR_BYTES, 0);
    const Slice results[] = {slice_general(convention->result, 8),
                             slice_general(convention->second_result, 8),
                             slice_vector(convention->float_result, 16),
                             slice_vector(convention->float_result + 1U, 16)};
    for (size_t i = 0; i < G_N_ELEMENTS(results); i++)
        tags_derive(machine_tags(machine, results[i]), results[i].size, 0);
}

static void follow_instruction(CallerCode *caller, Machine *machine, const LiftedSite *lifted)
{
    const Site *site = lifted->site;
    for (uint32_t i = 0; lifted->reads_memory && i < site->instruction.operand_count; i++) {
        const uint32_t size = MIN(site->instruction.operands[i].size, MEMORY_MAX_BYTES);
        const CallerVariable *variable = variable_of(caller, machine, site, i, false);
        Tag *tags = machine_tags(machine, slice_memory(i, size));
        tags_derive(tags, size, 0);
        for (uint32_t k = 0; variable && k < MIN(size, MAX_SCALAR_BYTES); k++)
            tags[k] = tag_has_node(variable->tags[k]) ? variable->tags[k] : tags[k];
    }
    for (uint32_t i = 0; i < lifted->step_count; i++)
        follow_step(caller, machine, site, &lifted->steps[i]);
}

bool caller_code_follow(CallerCode *caller, Machine *machine, const Site *callee, uint64_t from,
                        uint64_t to)
{

    const WayEnds ends = {from, to};
    Way *way = g_hash_table_lookup(caller->ways, &ends);
    if (!way) {
        way = find_way(machine->code, callee, ends);
        g_hash_table_insert(caller->ways, g_memdup2(&ends, sizeof ends), way);
    }
    for (uint32_t i = way->sites ? way->sites->len : 0; i-- > 0;) {
        const LiftedSite *site = way->sites->pdata[i];
        follow_instruction(caller, machine, site);
        if (site->site->instruction.flow == FLOW_CALL)
            follow_call(caller, machine, way);
    }
    return way->sites != NULL;
}
