#pragma once

#define FUNCTION __attribute__((noinline))

/* Exactly that many FLOPs, however the rest is compiled. */
#define MULTIPLY(times) __asm__ volatile(".rept " #times "; mulsd %%xmm7, %%xmm7; .endr" ::: "xmm7")
