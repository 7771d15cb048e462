/* Preloaded into stepcount, this acts as Linux does with proc_mem.force_override=ptrace: only the
 * tracer, which is GDB, can write to a page through /proc that the program cannot write to. */
#include <errno.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

ssize_t pwrite(int file, const void *bytes, size_t size, off_t at)
{
    char link[64], path[64] = "";
    int pid = 0, end = 0;
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    if (readlink(link, path, sizeof path - 1) < 0 ||
        sscanf(path, "/proc/%d/mem%n", &pid, &end) != 1 || !end)
        return syscall(SYS_pwrite64, file, bytes, size, at);
    /* This call respects the page's protection. */
    const ssize_t written = process_vm_writev(pid, &(struct iovec){(void *)bytes, size}, 1,
                                              &(struct iovec){(void *)at, size}, 1, 0);
    errno = EIO;
    return written;
}
