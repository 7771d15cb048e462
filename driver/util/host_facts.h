/* Facts of Linux on the host, and of x86-64. They are macros so that assembly can use them too. */
#pragma once

#ifdef __aarch64__
#define HOST_ARCH "aarch64"
#else
#define HOST_ARCH "x86-64"
#endif

/* This is the least size of a page; AArch64 may have larger ones. */
#define MACHINE_PAGE UINT64_C(4096)
#define RED_ZONE_SIZE 128
#define OPCODE_INT3 0xcc
/* The name of the memory that the fast engine maps into the program. */
#define SHARED_FILE_NAME "stepcount"
