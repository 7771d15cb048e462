/* Built with -DCALLED, kernels are real functions. Otherwise they are inlined into their hosts. */
#pragma once

#ifndef CALLED
#define KERNEL static inline __attribute__((always_inline))
#elif defined __clang__
#define KERNEL __attribute__((noinline))
#else
#define KERNEL __attribute__((noipa))
#endif
#define HOST __attribute__((noinline)) void
