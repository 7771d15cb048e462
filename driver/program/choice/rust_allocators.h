/* Finds the entry points of a Rust program's global allocator. */
#pragma once

#include "driver/program/choice/allocator_signature.h"

/* This is the part of allocators_find() that knows Rust. */
void rust_allocators_find(Binary *binary, AllocatorVisitor *found, void *context);
