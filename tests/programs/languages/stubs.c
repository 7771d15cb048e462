/* Calls through both kinds of PLT entry. A function whose address is taken gets the second kind. */
#include <unistd.h>

pid_t (*volatile taken)(void);

void work(void)
{
    getppid();
    getpid();
}

int main(void)
{
    taken = getpid;
    work();
    return 0;
}
