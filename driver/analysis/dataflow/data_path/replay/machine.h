/* The state of the replay. It runs the micro-operations on tags in place of values, and adds a node
 * wherever a circuit would have to work. */
#pragma once

#include "driver/analysis/dataflow/data_path/replay/nodes.h"
#include "driver/analysis/dataflow/data_path/replay/tagged_memory.h"
#include "driver/util/hash.h"

enum { MAX_SCALAR_BYTES = 16, RECENT_NODES = 1 << 12, RECENT_WAYS = 4 };

/* A comparison that has set flags. It gets its node when a condition first reads them. */
typedef struct {
    LiftedSite *site;
    const MicroOperation *step;
    uint64_t serial;     /* This is Machine.serial at that instruction. */
    uint32_t difference; /* This is the subtraction that the instruction did too, or 0. */
    bool has_test;
    uint32_t test;
    Tag operands[2][MAX_SCALAR_BYTES];
} PendingFlags;

enum { WORD_BYTES = 4, RECENT_WORDS = 16 };

/* A recent operation of a 32-bit processor, with its inputs. */
typedef struct {
    uint32_t node;
    const MicroOperation *step;
    Tag from[2][WORD_BYTES];
} WordOperation;

enum { MAX_HOST_SLOTS = 32 };

/* Bytes that an inlined function has written in its host's frame, which outlasts the call. */
typedef struct {
    uint64_t address;
    uint32_t size;
} HostSlot;

/* A node that was made lately, so that the same work is not done twice. */
typedef struct {
    uint64_t key;
    uint32_t node;
} RecentNode;

typedef struct {
    LiftedCode *code;
    Nodes *nodes;
    TaggedMemory memory;
    Tag file[FILE_SIZE];
    PendingFlags flags[FLAG_GROUPS + 1];
    uint8_t flags_of_group[FLAG_GROUPS];
    RecentNode recent[RECENT_NODES];
    WordOperation word_operations[RECENT_WORDS]; /* This is a ring, for double_words.c. */
    uint32_t word_count;
    LiftedOperand *recent_loads[RECENT_NODES]; /* These are by a hash of their addresses. */

    HostSlot host_slots[MAX_HOST_SLOTS];
    uint32_t host_slot_count;
    uint64_t host_frame; /* This is the host's frame if the call is inlined, and otherwise 0. */

    /* These are about the instruction that is being replayed. */
    LiftedSite *site;
    const uint64_t *values, *captured;
    uint64_t serial; /* This counts the instructions. */
    bool counted;
    Slice condition;       /* Its MICRO_CONDITION wrote this. */
    uint32_t barrier;      /* Its operations wait for this test, unless that is 0. */
    uint32_t load_barrier; /* Its loads wait for this one. */
    uint32_t wait;         /* Its results wait for this test, unless that is 0. */

    uint64_t frame, call_sp; /* The function and the call were entered with these stack pointers. */
    /* An allocator was entered with this stack pointer, unless it is 0. Its work is not counted,
     * but is followed, as it may clear or copy the program's data. */
    uint64_t allocator_frame;
    uint32_t call_start;  /* This is the marker of the call. */
    uint32_t frame_start; /* There were this many nodes at the last call or return. */
    uint32_t turn_start;  /* This is the last marker of any kind. */
    uint32_t decision;    /* This node has all the tests that led here, or is 0. */
    /* The last branch on data had this region and this test, in the function with this frame. */
    const BranchRegion *last_region;
    uint32_t last_test;
    uint64_t last_frame;
    bool is_on_own_side;      /* Nothing but that region's own rows has run since. */
    uint32_t last_comparison; /* This is 0 if another operation has come since. */
    uint32_t zero_test;       /* This is the last comparison of a float with zero. */
    GArray *loops, *branches; /* control.c keeps these stacks. */
    uint32_t *open_entries;   /* Each loop is on its stack this often. */
} Machine;

static inline Tag *machine_tags(Machine *machine, Slice slice)
{
    return &machine->file[slice.start];
}

static inline bool machine_is_on_data_path(const Machine *machine)
{
    return machine->counted && machine->site->is_data;
}

/* Returns the index of the first of the RECENT_WAYS entries that may have a key. */
static inline size_t recent_set(uint64_t key)
{
    return hash_add(key, 0) % RECENT_NODES / RECENT_WAYS * RECENT_WAYS;
}

/* Returns the entry for a key. Its node is 0 unless that was made in this call. A new key takes the
 * place of the oldest in its set. */
static inline RecentNode *machine_recall(Machine *machine, uint64_t key)
{
    RecentNode *set = &machine->recent[recent_set(key)];
    RecentNode *oldest = set;
    for (RecentNode *each = set; each < set + RECENT_WAYS; each++) {
        if (each->key == key && each->node > machine->call_start)
            return each;
        oldest = each->node < oldest->node ? each : oldest;
    }
    *oldest = (RecentNode){key};
    return oldest;
}

/* The first part of a key says what the node is for. */
typedef enum { KEY_CHOICE = 1, KEY_SHIFT, KEY_SIGN, KEY_COMPARISON, KEY_LOW, KEY_HIGH } KeyPurpose;

static inline uint64_t hash_tags(uint64_t key, const Tag *tags, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        key = hash_add(key, tags[i]);
    return key;
}
