/* A program that runs until it is stopped, as a server does. Each request is hashed by handle(). */
#include <stdint.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { REQUEST_BYTES = 256 };

__attribute__((noinline)) uint32_t handle(const uint8_t *request)
{
    uint32_t hash = 2166136261U;
    for (int i = 0; i < REQUEST_BYTES; i++)
        hash = (hash ^ request[i]) * 16777619U;
    return hash;
}

int main(void)
{
    static uint8_t request[REQUEST_BYTES];
    /* Where kernel.yama.ptrace_scope is 1, only root could attach without this. */
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    for (uint32_t i = 0;; i++) {
        request[i % REQUEST_BYTES] = (uint8_t)handle(request);
        usleep(1000);
    }
}
