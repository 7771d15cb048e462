/* Operations that access memory, at x[a] + (x[b] << shift) + the constant. They decline an access
 * that the GuestMemory refuses, or that lacks its `alignment`. `c` is the alignment that some
 * processors ask for.*/
#pragma once

#include "driver/cpu/op.h"

/* These return the operation that loads x[d], or stores it. */
OpFunction *op_load_of(uint32_t size, bool is_signed);
OpFunction *op_store_of(uint32_t size);
/* These do the same for `size` bytes at v[d]. A load writes `width` bytes. */
OpFunction *op_vector_load_of(uint32_t size, uint32_t width);
OpFunction *op_vector_store_of(uint32_t size);

/* This declines unless `size` bytes have the PageRights in `flags`. */
OpFunction op_check_rights;
OpFunction op_zero_block; /* This is AArch64's dc zva. */

/* These take their address from x[a] alone, and a value from x[b] and, if `count` is 2, x[c]. Each
 * register stands for `size` bytes. The store sets x[d] to 0 if it succeeds, and else to 1. */
OpFunction op_open_monitor, op_store_exclusive;
OpFunction op_close_monitor;
