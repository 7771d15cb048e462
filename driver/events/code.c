#include "driver/events/code.h"

#include <string.h>

struct Code {
    bool addresses;
    GPtrArray *binaries, *modules, *sites, *blocks;
    GHashTable *slices; /* block id, first and length, packed → Block */
};

Code *code_new(bool addresses)
{
    Code *code = g_new(Code, 1);
    *code = (Code){
        .addresses = addresses,
        .binaries = g_ptr_array_new_with_free_func((GDestroyNotify)binary_free),
        .modules = g_ptr_array_new_with_free_func(g_free),
        .sites = g_ptr_array_new_with_free_func(g_free),
        .blocks = g_ptr_array_new_with_free_func(g_free),
        .slices = g_hash_table_new(NULL, NULL),
    };
    return code;
}

void code_free(Code *code)
{
    g_hash_table_unref(code->slices);
    g_ptr_array_unref(code->blocks);
    g_ptr_array_unref(code->sites);
    g_ptr_array_unref(code->modules);
    g_ptr_array_unref(code->binaries);
    g_free(code);
}

bool code_has_addresses(const Code *code)
{
    return code->addresses;
}

uint32_t code_block_count(const Code *code)
{
    return code->blocks->len;
}

void code_keep_binary(Code *code, Binary *binary)
{
    g_ptr_array_add(code->binaries, binary);
}

Module *code_add_module(Code *code, const Module *module)
{
    Module *copy = g_memdup2(module, sizeof *module);
    g_ptr_array_add(code->modules, copy);
    return copy;
}

Site *code_add_site(Code *code)
{
    Site *site = g_new0(Site, 1);
    site->id = code->sites->len;
    g_ptr_array_add(code->sites, site);
    return site;
}

const Block *code_add_block(Code *code, const Site *const *sites, uint32_t length)
{
    Block *block = g_malloc0(sizeof *block + length * sizeof *sites);
    block->id = code->blocks->len;
    block->length = (uint16_t)length;
    memcpy(block->sites, sites, length * sizeof *sites);

    const Instruction *last = &block_last(block)->instruction;
    block->irregular = last->shape != SHAPE_REGULAR;
    block->has_sp = last->flow == FLOW_CALL || last->flow == FLOW_RETURN ||
                    (last->flow == FLOW_JUMP && last->indirect);
    block->value_count = block->has_sp;
    for (uint32_t i = 0; i < length; i++)
        block->value_count += instruction_value_count(&sites[i]->instruction, code->addresses);
    g_ptr_array_add(code->blocks, block);
    return block;
}

const Block *code_slice(Code *code, const Block *block, uint32_t first, uint32_t length)
{
    if (length == block->length)
        return block;
    void *key = GSIZE_TO_POINTER((uint64_t)block->id << 16 | first << 8 | length);
    const Block *slice = g_hash_table_lookup(code->slices, key);
    if (!slice) {
        slice = code_add_block(code, block->sites + first, length);
        g_hash_table_insert(code->slices, key, (void *)slice);
    }
    return slice;
}
