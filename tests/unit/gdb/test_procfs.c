/* Looks up this process's own mappings, with and without the kernel's query for one of them. */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cmocka.h>

#include "driver/gdb/linux/procfs.h"

static bool is_old_kernel;

/* This takes the place of the C library's function. */
int ioctl(int file, unsigned long request, void *argument);
int ioctl(int file, unsigned long request, void *argument)
{
    errno = ENOTTY;
    return is_old_kernel ? -1 : (int)syscall(SYS_ioctl, file, request, argument);
}

static void check_lookups(void)
{
    const size_t page = (size_t)getpagesize();
    char *pages = mmap(NULL, 4 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const uint64_t start = (uintptr_t)pages + page;
    assert_int_equal(mprotect(pages + page, 2 * page, PROT_READ), 0);
    Mapping mapping;
    for (uint64_t address = start; address < start + 2 * page; address += 2 * page - 1) {
        assert_true(procfs_find_mapping(getpid(), address, &mapping));
        assert_int_equal(mapping.start, start);
        assert_int_equal(mapping.end, start + 2 * page);
        assert_true(mapping.readable && !mapping.executable);
        assert_string_equal(mapping.path, "");
        g_free(mapping.path);
    }
    munmap(pages, 4 * page);

    assert_true(procfs_find_mapping(getpid(), (uintptr_t)__builtin_frame_address(0), &mapping));
    assert_string_equal(mapping.path, "[stack]");
    g_free(mapping.path);
    assert_false(procfs_find_mapping(getpid(), 0, &mapping));
}

static void a_mapping_is_found_by_any_of_its_addresses(void **state)
{
    is_old_kernel = false;
    check_lookups();
}

static void a_kernel_without_the_query_gives_the_same(void **state)
{
    is_old_kernel = true;
    check_lookups();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mapping_is_found_by_any_of_its_addresses),
        cmocka_unit_test(a_kernel_without_the_query_gives_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
