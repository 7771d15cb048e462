#include "driver/cpu/ops/memory.h"

#include <string.h>

#include "driver/decode/bits.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

ALWAYS_INLINE uint64_t address_of(const Cpu *cpu, const Op *op)
{
    return (cpu->x[op->a] + (cpu->x[op->b] << op->shift) + op->constant) & cpu->address_mask;
}

ALWAYS_INLINE uint64_t misalignment(const Cpu *cpu, const Op *op, uint64_t address)
{
    return address & (op->alignment | (cpu->doubts_alignment & op->c));
}

/* Returns the TLB's tag for an access. An access that leaves its page or lacks its alignment gets
 * one that no entry has. */
ALWAYS_INLINE uint64_t tag_of(const Cpu *cpu, const Op *op, uint64_t address, uint32_t size)
{
    return guest_page_of(address + size - 1) | misalignment(cpu, op, address) << 1;
}

static bool refuse(Cpu *cpu, uint32_t kind, uint64_t address, uint64_t size)
{
    cpu->refused = (RefusedAccess){kind, address, (uint32_t)size};
    return false;
}

static bool load_slowly(Cpu *cpu, const Op *op, void *buffer)
{
    const uint64_t address = address_of(cpu, op);
    if (misalignment(cpu, op, address))
        return refuse(cpu, REFUSED_UNALIGNED, address, op->size);
    return guest_memory_load(cpu->memory, address, buffer, op->size) ||
           refuse(cpu, REFUSED_READ, address, op->size);
}

static bool store_slowly(Cpu *cpu, const Op *op, const void *buffer)
{
    const uint64_t address = address_of(cpu, op);
    if (misalignment(cpu, op, address))
        return refuse(cpu, REFUSED_UNALIGNED, address, op->size);
    return guest_memory_store(cpu->memory, address, buffer, op->size) ||
           refuse(cpu, REFUSED_WRITE, address, op->size);
}

/* Returns NULL unless the TLB has the access. */
ALWAYS_INLINE void *find_directly(const Cpu *cpu, const Op *op, uint32_t size, bool writes)
{
    const uint64_t address = address_of(cpu, op);
    const TlbEntry *entry = guest_memory_entry(cpu->memory, address);
    if (G_UNLIKELY((writes ? entry->write_tag : entry->read_tag) != tag_of(cpu, op, address, size)))
        return NULL;
    void *bytes = (void *)(address + entry->offset);
    if (!bytes)
        __builtin_unreachable();
    return bytes;
}

static G_GNUC_NO_INLINE bool load_register(Cpu *cpu, const Op *op, bool is_signed)
{
    uint64_t value = 0;
    if (!load_slowly(cpu, op, &value))
        return false;
    cpu->x[op->d] = (is_signed ? (uint64_t)bits_signed(value, 8U * op->size) : value) & op->mask;
    return true;
}

static G_GNUC_NO_INLINE bool load_vector(Cpu *cpu, const Op *op)
{
    uint8_t bytes[V_T1 - V_T0] = {0};
    if (!load_slowly(cpu, op, bytes))
        return false;
    memcpy(cpu->v + op->d, bytes, op->width);
    return true;
}

/* The slow paths are Ops of their own, so that the fast ones need no stack frame. */
static G_GNUC_NO_INLINE const Op *load_unsigned_slowly(Cpu *cpu, const Op *op)
{
    return load_register(cpu, op, false) ? op_next(cpu, op) : op;
}

static G_GNUC_NO_INLINE const Op *load_signed_slowly(Cpu *cpu, const Op *op)
{
    return load_register(cpu, op, true) ? op_next(cpu, op) : op;
}

static G_GNUC_NO_INLINE const Op *load_vector_slowly(Cpu *cpu, const Op *op)
{
    return load_vector(cpu, op) ? op_next(cpu, op) : op;
}

static G_GNUC_NO_INLINE const Op *store_x_slowly(Cpu *cpu, const Op *op)
{
    return store_slowly(cpu, op, &cpu->x[op->d]) ? op_next(cpu, op) : op;
}

static G_GNUC_NO_INLINE const Op *store_v_slowly(Cpu *cpu, const Op *op)
{
    return store_slowly(cpu, op, &cpu->v[op->d]) ? op_next(cpu, op) : op;
}

#define LOAD_OP(type, slow_path)                                                                   \
    static const Op *load_##type(Cpu *cpu, const Op *op)                                           \
    {                                                                                              \
        typedef type Unaligned __attribute__((aligned(1), may_alias));                             \
        const Unaligned *bytes = find_directly(cpu, op, sizeof(type), false);                      \
        if (!bytes)                                                                                \
            return slow_path(cpu, op);                                                             \
        cpu->x[op->d] = (uint64_t)*bytes & op->mask;                                               \
        return op_next(cpu, op);                                                                   \
    }

#define VECTOR_LOAD_OP(name, size, width)                                                          \
    static const Op *name(Cpu *cpu, const Op *op)                                                  \
    {                                                                                              \
        const void *bytes = find_directly(cpu, op, size, false);                                   \
        if (!bytes)                                                                                \
            return load_vector_slowly(cpu, op);                                                    \
        uint8_t *to = cpu->v + op->d;                                                              \
        const size_t padding = (width) - (size);                                                   \
        memcpy(to, bytes, size);                                                                   \
        if (padding)                                                                               \
            memset(to + (size), 0, padding);                                                       \
        return op_next(cpu, op);                                                                   \
    }

#define STORE_OP(name, file, size)                                                                 \
    static const Op *name(Cpu *cpu, const Op *op)                                                  \
    {                                                                                              \
        void *bytes = find_directly(cpu, op, size, true);                                          \
        if (!bytes)                                                                                \
            return store_##file##_slowly(cpu, op);                                                 \
        memcpy(bytes, &cpu->file[op->d], size);                                                    \
        return op_next(cpu, op);                                                                   \
    }

LOAD_OP(uint8_t, load_unsigned_slowly)
LOAD_OP(uint16_t, load_unsigned_slowly)
LOAD_OP(uint32_t, load_unsigned_slowly)
LOAD_OP(uint64_t, load_unsigned_slowly)
LOAD_OP(int8_t, load_signed_slowly)
LOAD_OP(int16_t, load_signed_slowly)
LOAD_OP(int32_t, load_signed_slowly)
VECTOR_LOAD_OP(load_4, 4, 4)
VECTOR_LOAD_OP(load_8, 8, 8)
VECTOR_LOAD_OP(load_16, 16, 16)
VECTOR_LOAD_OP(load_4_of_16, 4, 16)
VECTOR_LOAD_OP(load_8_of_16, 8, 16)
VECTOR_LOAD_OP(load_bytes, op->size, op->width)
STORE_OP(store_1, x, 1)
STORE_OP(store_2, x, 2)
STORE_OP(store_4, x, 4)
STORE_OP(store_8, x, 8)
STORE_OP(store_vector_4, v, 4)
STORE_OP(store_vector_8, v, 8)
STORE_OP(store_vector_16, v, 16)
STORE_OP(store_bytes, v, op->size)

OpFunction *op_load_of(uint32_t size, bool is_signed)
{
    static OpFunction *const loads[][2] = {{load_uint8_t, load_int8_t},
                                           {load_uint16_t, load_int16_t},
                                           {load_uint32_t, load_int32_t},
                                           {load_uint64_t, load_uint64_t}};
    return loads[__builtin_ctz(size)][is_signed];
}

OpFunction *op_store_of(uint32_t size)
{
    static OpFunction *const stores[] = {store_1, store_2, store_4, store_8};
    return stores[__builtin_ctz(size)];
}

OpFunction *op_vector_load_of(uint32_t size, uint32_t width)
{
    if (size == width)
        return size == 4 ? load_4 : size == 8 ? load_8 : size == 16 ? load_16 : load_bytes;
    return width != 16 ? load_bytes
           : size == 4 ? load_4_of_16
           : size == 8 ? load_8_of_16
                       : load_bytes;
}

OpFunction *op_vector_store_of(uint32_t size)
{
    return size == 4    ? store_vector_4
           : size == 8  ? store_vector_8
           : size == 16 ? store_vector_16
                        : store_bytes;
}

static bool check_rights(Cpu *cpu, const Op *op, uint64_t address, uint32_t size, uint32_t rights)
{
    if (address & op->alignment)
        return refuse(cpu, REFUSED_UNALIGNED, address, size);
    const uint32_t missing = rights & ~guest_memory_rights(cpu->memory, address, size);
    return !missing ||
           refuse(cpu, missing & PAGE_READ ? REFUSED_READ : REFUSED_WRITE, address, size);
}

const Op *op_check_rights(Cpu *cpu, const Op *op)
{
    if (find_directly(cpu, op, op->size, true) ||
        check_rights(cpu, op, address_of(cpu, op), op->size, op->flags))
        return op_next(cpu, op);
    return op;
}

const Op *op_zero_block(Cpu *cpu, const Op *op)
{
    static const uint8_t zeros[GUEST_PAGE];
    const uint64_t code = cpu->x[X_ZEROING_SIZE];
    if (!(cpu->known_system_registers & REGISTER_BIT(X_ZEROING_SIZE)) || code > 8)
        return op;
    const uint64_t size = 4U << code, address = cpu->x[op->a] & -size;
    if (guest_memory_store(cpu->memory, address, zeros, size) ||
        refuse(cpu, REFUSED_WRITE, address, size))
        return op_next(cpu, op);
    return op;
}

static unsigned __int128 exclusive_value(const Cpu *cpu, const Op *op)
{
    const uint64_t mask = bits_low(8U * op->size);
    const unsigned __int128 high = op->count == 2 ? cpu->x[op->c] & mask : 0;
    return high << 8 * op->size | (cpu->x[op->b] & mask);
}

const Op *op_open_monitor(Cpu *cpu, const Op *op)
{
    cpu->monitor.is_open = true;
    cpu->monitor.address = cpu->x[op->a];
    cpu->monitor.value = exclusive_value(cpu, op);
    return op_next(cpu, op);
}

const Op *op_close_monitor(Cpu *cpu, const Op *op)
{
    cpu->monitor.is_open = false;
    return op_next(cpu, op);
}

/* As in QEMU, the store succeeds if the memory still has the value that was loaded. */
static bool exchange(Cpu *cpu, uint64_t address, uint32_t size, unsigned __int128 value)
{
    GuestMemory *memory = cpu->memory;
    if (!(guest_memory_rights(memory, address, size) & PAGE_CACHED))
        return memory->source.exchange(memory->source.context, address, size,
                                       (uint64_t)cpu->monitor.value, (uint64_t)value);
    unsigned __int128 now = 0;
    return guest_memory_load(memory, address, &now, size) && now == cpu->monitor.value &&
           guest_memory_store(memory, address, &value, size);
}

const Op *op_store_exclusive(Cpu *cpu, const Op *op)
{
    const uint64_t address = cpu->x[op->a];
    const uint32_t size = op->size * op->count;
    const bool is_open = cpu->monitor.is_open && cpu->monitor.address == address;
    if (is_open && !check_rights(cpu, op, address, size, PAGE_READ | PAGE_WRITE))
        return op;
    cpu->x[op->d] = !(is_open && exchange(cpu, address, size, exclusive_value(cpu, op)));
    return op_next(cpu, op);
}
