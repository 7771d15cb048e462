/* Does what its argument names: mostly, something that depends on the engine or on earlier runs. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile char global;

__attribute__((noipa)) void work(long turns, volatile char *byte)
{
    __asm__ volatile("turn: 1: loop 1b" : "+c"(turns));
    *byte = 1;
}

/* From 1. */
static long count_run(void)
{
    const int fd = open("runs", O_WRONLY | O_CREAT | O_APPEND, 0600);
    if (write(fd, ".", 1) != 1)
        abort();
    const long run = lseek(fd, 0, SEEK_CUR);
    close(fd);
    return run;
}

static int is_under_fast_engine(void)
{
    char line[4096];
    int found = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps))
        found |= strstr(line, "memfd:stepcount") != NULL;
    fclose(maps);
    return found;
}

#define MODE(name) (strcmp(argv[1], name) == 0)

int main(int argc, char **argv)
{
    const long run = count_run();
    long turns = 5;
    volatile char *byte = &global;
    char input[64];
    if (MODE("steady")) {
        fputs("to standard error\n", stderr);
        puts("to standard output");
    } else if (MODE("prints_run")) {
        printf("run %ld\n", run);
    } else if (MODE("reads")) {
        const long size = read(STDIN_FILENO, input, sizeof input);
        printf("read %ld\n", size);
        turns += size;
    } else if (MODE("spies")) {
        turns += is_under_fast_engine();
    } else if (MODE("spies_on_heap")) {
        byte = malloc(8 + is_under_fast_engine());
    } else if (MODE("spies_and_hides") && is_under_fast_engine()) {
        return 0;
    } else if (MODE("counts_runs")) {
        turns = run;
    } else if (MODE("warms_up")) {
        turns += run == 1;
    } else if (MODE("interrupts") && run == 2) {
        kill(getppid(), SIGTERM); /* stepcount */
        sleep(60);
    }
    work(turns, byte);
    return MODE("steady") ? 3 : 0;
}
