/* Names data objects as the source does. The caller holds the SymbolLock. */
#pragma once

#include "driver/record/memory/address_map.h"
#include "driver/symbols/types/rust_containers.h"
#include "driver/symbols/variables/declaration.h"
#include "driver/typeinfer/type_inference.h"

typedef struct {
    const AllocationName *naming;
    GArray *backtrace;          /* OriginFrame */
    const OriginFrame *request; /* This is the user's call that asked for the blocks, or NULL. */
    char *name;                 /* The name is NULL if there is none. */
    RustContainerSearch container;
} HeapName;

HeapName heap_name_find(const Profile *profile, Origins *origins, TypeInference *inference,
                        const Origin *origin, const char *allocator);
void heap_name_clear(HeapName *name);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HeapName, heap_name_clear)

/* Returns the place of the request, or else the origin's site. */
ProfileFrame heap_name_frame(const HeapName *name, const Profile *profile, Origins *origins,
                             Origin *origin);

typedef struct {
    const char *name;
    const Declaration *declaration; /* This is NULL without debug information. */
    uint64_t bias; /* If the compiler split the variable, this piece is so far into it. */
} GlobalName;

GlobalName global_name_find(const Module *module, const Variable *variable);
/* Does the same for a thread-local variable. The name is NULL without debug information. */
GlobalName thread_local_name_find(const Module *module, const Variable *variable);

/* `declaration` may be NULL. `address` is that of a global in its file, or 0. */
ProfileFrame variable_frame(ProfileBuilder *builder, const Module *module,
                            const Declaration *declaration, uint64_t address);

/* Returns a frame's location in the form that --type takes, or NULL if it has none. The caller
 * frees it. */
char *object_location(const Profile *profile, const ProfileFrame *frame);
