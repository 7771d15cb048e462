/* The frames come from the C runtime's unwinder. This file also stands in for the allocators. */
#define _GNU_SOURCE
#include "witness.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <unwind.h>

enum { MAX_FRAMES = 14 };

typedef struct {
    int count;
    unsigned long pc[MAX_FRAMES], sp[MAX_FRAMES];
} Stack;

static const char *expected_name, *expected_type;
static int expected_count;

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *data)
{
    Stack *stack = data;
    if (stack->count == MAX_FRAMES || !_Unwind_GetIP(context))
        return _URC_END_OF_STACK;
    stack->pc[stack->count] = _Unwind_GetIP(context);
#ifdef __arm__ /* whose unwinder has no CFA while it only looks */
    stack->sp[stack->count++] = _Unwind_GetGR(context, 13);
#else
    stack->sp[stack->count++] = _Unwind_GetCFA(context);
#endif
    return _URC_NO_REASON;
}

static void print_place(unsigned long address)
{
    Dl_info info;
    struct link_map *map;
    dladdr1((void *)address, &info, (void **)&map, RTLD_DL_LINKMAP);
    printf("\t%s\t%lu\t%lu", info.dli_fname, map->l_addr, address);
}

static void print_slot(const char *name, const volatile void *address, size_t size,
                       unsigned long cfa, unsigned long pc)
{
    printf("slot\t%s\t%lu\t%zu\t%lu", name, (unsigned long)address, size, cfa);
    print_place(pc);
    puts("");
}

void witness_slot(const char *name, const volatile void *address, size_t size)
{
    Stack stack = {0};
    _Unwind_Backtrace(add_frame, &stack);
    print_slot(name, address, size, stack.sp[2], stack.pc[1] - 1);
}

void witness_leaf(const char *name, const volatile void *address, size_t size, void *function)
{
    Stack stack = {0};
    _Unwind_Backtrace(add_frame, &stack);
    print_slot(name, address, size, stack.sp[1], (unsigned long)function);
}

void witness_block(const char *name, const char *type, int frame_count)
{
    expected_name = name;
    expected_type = type;
    expected_count = frame_count;
}

static void print_block(int is_stored)
{
    const char *name = expected_name;
    if (!name)
        return;
    expected_name = NULL;
    Stack stack = {0};
    _Unwind_Backtrace(add_frame, &stack);
    printf("block\t%s\t%s\t%d\t%d", name, expected_type, expected_count, is_stored);
    for (int i = 2; i < stack.count; i++)
        print_place(stack.pc[i]);
    puts("");
}

void *malloc(size_t size)
{
    print_block(0);
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    print_block(0);
    return __libc_calloc(count, size);
}

int posix_memalign(void **block, size_t alignment, size_t size)
{
    print_block(1);
    *block = __libc_memalign(alignment, size);
    return 0;
}

/* operator new */
void *_Znwm(size_t size)
{
    print_block(0);
    return __libc_malloc(size);
}

void escape(const volatile void *pointer)
{
}

long many(long a, long b, long c, long d, long e, long f, ...)
{
    return a;
}
